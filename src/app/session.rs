//! A marker's sitting with a graded class.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Decisions, Needs, SETTINGS_FILE};
use engine::runner::Listener;
use grades::marks::{Journal, Marked, Record, Rubric, SHEET_NAME, WORKBOOK_NAME};
use grades::report::{SOURCES, student_stems};
use jiff::Timestamp;
use lms::SheetOptions;
use model::Report;

use super::grade::{GradeOptions, grade};
use super::history::{ADDED_FOLDER, added_entries};
use super::last_report::LastReport;
use super::marking::{Basis, ClassOutcome};
use super::options::Options;

const MOST_NAME_CHARS: usize = 40;

#[derive(Clone, Debug)]
pub struct Marker {
    pub name: String,
    /// With the machine's name, so that two computers never write one file.
    stem: String,
}

pub struct Session {
    pub marker: Marker,
    /// As they were given, with the class's reports folder.
    options: Options,
    call: GradeOptions,
    basis: Basis,
    settings_read: Option<Stamp>,
    reports: PathBuf,
    /// What `added-work/` held when the class was graded.
    added: Vec<PathBuf>,
    /// The stamp of the report when it was last looked at, and whether it had other work or verdicts.
    report_read: (Option<Stamp>, bool),
}

/// What the last `grade` wrote.
pub struct Graded {
    pub report: Report,
    pub folder: PathBuf,
    /// The folder of each student's files.
    pub sources: Vec<PathBuf>,
    pub uploads: Vec<PathBuf>,
    pub advice: Vec<String>,
    pub faults: Vec<String>,
}

/// Changes when a file does.
type Stamp = [i64; 4];

fn stamp(path: &Path) -> Option<Stamp> {
    let it = fs::metadata(path).ok()?;
    Some([
        it.ino() as i64,
        it.len() as i64,
        it.ctime(),
        it.ctime_nsec(),
    ])
}

impl Marker {
    pub fn new(name: Option<&str>) -> Result<Self> {
        let login = || env::var("USER").or_else(|_| env::var("LOGNAME")).ok();
        let name = (name.map(str::to_owned).or_else(login))
            .unwrap_or_else(|| format!("user-{}", rustix::process::getuid().as_raw()));
        let plain = |text: &str| -> String {
            let kept = |it: char| if it.is_alphanumeric() { it } else { '-' };
            text.trim()
                .chars()
                .take(MOST_NAME_CHARS)
                .map(kept)
                .collect()
        };
        ensure!(
            name.contains(char::is_alphanumeric),
            "{name:?} cannot name a marker; write a name, like --marker ada"
        );
        let system = rustix::system::uname();
        let host = system.nodename().to_string_lossy();
        let host = host.split('.').next().unwrap_or_default();
        Ok(Self {
            stem: format!("{}@{}", plain(&name), plain(host)).to_lowercase(),
            name,
        })
    }
}

impl Session {
    /// Grades the class, or else the one that was graded last.
    pub fn open(
        mut options: Options,
        class: Option<PathBuf>,
        sheet: Option<SheetOptions>,
        marker: Marker,
        listener: &Listener<'_>,
    ) -> Result<(Self, Graded)> {
        ensure!(
            options.overrides.filter.is_empty(),
            "a filtered run gives no grades; use `mark` without --filter"
        );
        let last = GradeOptions::remembered(&options)?;
        let mut call = match class {
            None => last.context(
                "no class has been graded here yet; name one, as in `autograde mark download.zip`",
            )?,
            Some(class) => {
                let is_same =
                    |it: &GradeOptions| it.class.canonicalize().ok() == class.canonicalize().ok();
                let mut call = last.filter(is_same).unwrap_or_else(|| GradeOptions {
                    options: options.clone(),
                    ..GradeOptions::default()
                });
                call.class = class;
                call
            }
        };
        call.sheet = sheet.or(call.sheet);
        let (basis, graded) = split(grade(&call, listener)?);
        options.overrides.reports = Some(graded.folder.clone());
        let session = Self {
            marker,
            options,
            call,
            settings_read: stamp(&basis.root.join(SETTINGS_FILE)),
            reports: graded.folder.clone(),
            added: added_entries(&basis.root),
            report_read: (stamp(&LastReport::path(&graded.folder)), false),
            basis,
        };
        Ok((session, graded))
    }

    pub fn root(&self) -> &Path {
        &self.basis.root
    }

    pub fn own_file(&self) -> PathBuf {
        Journal::path(self.root(), &self.marker.stem)
    }

    /// Changes when any file does that the marks follow from.
    pub fn stamps(&self) -> Vec<Option<Stamp>> {
        let named = [
            SETTINGS_FILE,
            Decisions::FILE_NAME,
            SHEET_NAME,
            WORKBOOK_NAME,
            ADDED_FOLDER,
        ]
        .map(|it| self.root().join(it));
        let markers = Journal::files(self.root()).unwrap_or_default();
        let report = LastReport::path(&self.reports);
        named
            .iter()
            .chain(&markers)
            .chain([&report])
            .map(|it| stamp(it))
            .collect()
    }

    /// Whether work has been added, or another `grade` has found other work or verdicts.
    pub fn is_behind(&mut self) -> bool {
        let now = stamp(&LastReport::path(&self.reports));
        if now != self.report_read.0 {
            let last = LastReport::read(&self.reports);
            self.report_read = (
                now,
                last.is_some_and(|it| !it.agrees_with(self.basis.unmarked())),
            );
        }
        self.report_read.1 || added_entries(self.root()) != self.added
    }

    pub fn save(&self, mut records: Vec<Record>) -> Result<()> {
        let now = Timestamp::now();
        for record in &mut records {
            (record.by, record.at) = (self.marker.name.clone(), now);
        }
        Journal::append(self.root(), &self.marker.stem, &records)
    }

    /// Marks the class from the files as they are now.
    pub fn mark(&mut self, journal: &Journal) -> Result<Marked> {
        let settings = stamp(&self.root().join(SETTINGS_FILE));
        if settings != self.settings_read {
            let assignment = self.call.options.load(Needs::Nothing)?;
            (self.basis.manual, self.basis.deadline) = (assignment.manual, assignment.deadline);
            self.settings_read = settings;
        }
        self.basis.mark(journal)
    }

    pub fn rubric(&self, journal: &Journal) -> Rubric {
        Rubric::new(&self.basis.manual, journal)
    }

    /// A job that grades the class again. It may be long, so it borrows nothing.
    pub fn regrading(&self) -> impl FnOnce() -> Result<ClassOutcome> + use<> {
        let (options, own) = (self.options.clone(), self.call.clone());
        // Somebody may have graded a newer download since the desk opened.
        move || grade(&GradeOptions::remembered(&options)?.unwrap_or(own), &|_| {})
    }

    pub fn adopt(&mut self, outcome: ClassOutcome) -> Graded {
        let graded;
        (self.basis, graded) = split(outcome);
        self.added = added_entries(self.root());
        self.report_read = (stamp(&LastReport::path(&self.reports)), false);
        graded
    }
}

fn split(outcome: ClassOutcome) -> (Basis, Graded) {
    let sources = outcome.folder.join(SOURCES);
    let stems = student_stems(&outcome.report);
    let graded = Graded {
        sources: stems.iter().map(|it| sources.join(it)).collect(),
        report: outcome.report,
        folder: outcome.folder,
        uploads: outcome.uploads,
        advice: outcome.advice,
        faults: outcome.faults,
    };
    (*outcome.basis, graded)
}
