//! A marker's session with a graded class. The desk is its user interface.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use engine::assignment::{COURSE_FILE, Decisions, Needs, SETTINGS_FILE};
use engine::runner::Listener;
use grades::marks::{Journal, MarkedClass, Record, Rubric, SHEET_NAME, WORKBOOK_NAME};
use grades::report::{SOURCES, student_stems};
use jiff::Timestamp;
use lms::SheetOptions;
use model::Report;
use model::log::OrLog;

use super::added::{ADDED_FOLDER, added_paths};
use super::grade::{GradeOptions, grade};
use super::last_report::LastReport;
use super::marker::Marker;
use super::marking::ClassOutcome;
use super::options::Options;
use super::term::Term;
use super::unmarked::UnmarkedClass;

pub struct Session {
    pub marker: Marker,
    /// As they were given, with the class's reports folder.
    options: Options,
    /// How the class was graded when the session opened.
    request: GradeOptions,
    class: UnmarkedClass,
    /// Of the settings' files, when the class's marking scheme was read from them.
    settings_stamps: Vec<Option<FileStamp>>,
    /// What `added-work/` held when the class was graded.
    added_paths: Vec<PathBuf>,
    report_path: PathBuf,
    /// Of `report.json`, when it was last compared with the class.
    report_stamp: Option<FileStamp>,
    /// Whether it then had other work or verdicts.
    report_differs: bool,
}

/// What the last `grade` wrote.
pub struct GradedClass {
    pub report: Report,
    pub folder: PathBuf,
    /// The folder of each student's files.
    pub sources: Vec<PathBuf>,
    pub uploads: Vec<PathBuf>,
    pub advice: Vec<String>,
    pub faults: Vec<String>,
}

/// Changes whenever its file does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileStamp {
    inode: u64,
    size: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl FileStamp {
    /// It is `None` for a file that does not exist.
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed_seconds: metadata.ctime(),
            changed_nanoseconds: metadata.ctime_nsec(),
        })
    }
}

impl Session {
    /// Grades `download`, or else the class that was graded last.
    pub fn open(
        mut options: Options,
        download: Option<PathBuf>,
        sheet: Option<SheetOptions>,
        marker: Marker,
        listener: &Listener<'_>,
    ) -> Result<(Self, GradedClass)> {
        ensure!(
            options.overrides.filter.is_empty(),
            "a filtered run gives no grades; use `mark` without --filter"
        );
        let mut request = request_for(download, &options)?;
        request.sheet = sheet.or(request.sheet);
        let (class, graded) = split(grade(&request, listener)?);
        options.overrides.reports = Some(graded.folder.clone());
        let report_path = LastReport::path(&graded.folder);
        let session = Self {
            marker,
            options,
            request,
            settings_stamps: settings_stamps(&class),
            added_paths: added_paths(&class.root)?,
            class,
            report_stamp: FileStamp::of(&report_path),
            report_path,
            report_differs: false,
        };
        Ok((session, graded))
    }

    /// The assignment folder.
    pub fn root(&self) -> &Path {
        &self.class.root
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The marker's journal.
    pub fn own_file(&self) -> PathBuf {
        Journal::path(self.root(), &self.marker.file_stem)
    }

    /// The stamps of all files that the marks depend on.
    pub fn file_stamps(&self) -> Vec<Option<FileStamp>> {
        let names = [
            Decisions::FILE_NAME,
            SHEET_NAME,
            WORKBOOK_NAME,
            ADDED_FOLDER,
        ];
        let mut paths = Vec::from(names.map(|name| self.root().join(name)));
        let journals = Journal::files(self.root()).or_log("list the journals");
        paths.extend(journals.unwrap_or_default());
        paths.push(self.report_path.clone());
        let stamps = paths.iter().map(|path| FileStamp::of(path));
        stamps.chain(settings_stamps(&self.class)).collect()
    }

    /// Whether work has been added, or another `grade` has found other work or verdicts.
    pub fn needs_regrade(&mut self) -> bool {
        let stamp = FileStamp::of(&self.report_path);
        if stamp != self.report_stamp {
            self.report_stamp = stamp;
            self.report_differs = LastReport::read(&self.report_path)
                .is_some_and(|last| !last.agrees_with(&self.class.auto.unmarked));
        }
        let is_same = added_paths(self.root()).is_ok_and(|paths| paths == self.added_paths);
        self.report_differs || !is_same
    }

    /// Signs the records, and adds them to the marker's journal.
    pub fn save(&self, mut records: Vec<Record>) -> Result<()> {
        let now = Timestamp::now();
        for record in &mut records {
            record.by.clone_from(&self.marker.name);
            record.at = now;
        }
        Journal::append(self.root(), &self.marker.file_stem, &records)
    }

    /// Marks the class from the files as they are now, and keeps `marks.csv` complete. Bindings
    /// are saved only with a report.
    pub fn refresh_marks(&mut self, journal: Arc<Journal>) -> Result<MarkedClass> {
        let stamps = settings_stamps(&self.class);
        if stamps != self.settings_stamps {
            tracing::debug!("the settings have changed");
            // The maximum of the automatic part stays that of the judging.
            let assignment = self.request.options.load(Needs::Nothing)?;
            self.class.scheme.manual = assignment.manual;
            self.class.scheme.deadline = assignment.deadline;
            self.class.scheme.course = Term::context_of(&assignment.root)?;
            self.settings_stamps = stamps;
        }
        let marked = self.class.mark(journal)?;
        marked.update.extend_sheet()?;
        Ok(marked)
    }

    pub fn rubric(&self, journal: &Journal) -> Rubric {
        Rubric::new(&self.class.scheme.manual, journal)
    }

    /// A job that grades the class again. It may take long, so it borrows nothing.
    pub fn regrade_job(&self) -> impl FnOnce() -> Result<ClassOutcome> + use<> {
        let (options, own_request) = (self.options.clone(), self.request.clone());
        move || {
            // Somebody may have graded a newer download since the desk opened.
            let request = GradeOptions::remembered(&options)?.unwrap_or(own_request);
            grade(&request, &|_| {})
        }
    }

    /// Goes on with the class that [`Self::regrade_job`] has given.
    pub fn adopt(&mut self, outcome: ClassOutcome) -> GradedClass {
        let (class, graded) = split(outcome);
        self.class = class;
        // The class has just been graded with them, so they can be read.
        self.added_paths = added_paths(self.root()).unwrap_or_default();
        self.report_stamp = FileStamp::of(&self.report_path);
        self.report_differs = false;
        graded
    }
}

/// Of `autograde.toml`, `course.toml`, the roster, and what decides earlier slip days.
fn settings_stamps(class: &UnmarkedClass) -> Vec<Option<FileStamp>> {
    let root = &class.root;
    let mut paths = vec![root.join(SETTINGS_FILE), root.with_file_name(COURSE_FILE)];
    if let Some(course) = &class.scheme.course {
        paths.extend(course.rules.course().roster.clone());
        for spending in &course.earlier {
            let earlier = root.with_file_name(&spending.assignment);
            paths.extend([SETTINGS_FILE, Decisions::FILE_NAME].map(|name| earlier.join(name)));
            paths.push(LastReport::path(&earlier.join("reports")));
        }
    }
    paths.iter().map(|path| FileStamp::of(path)).collect()
}

/// The last call of `grade`, unless `download` is another class.
fn request_for(download: Option<PathBuf>, options: &Options) -> Result<GradeOptions> {
    let last = GradeOptions::remembered(options)?;
    let Some(class) = download else {
        return last.context(
            "no class has been graded here yet; name one, as in `autograde mark download.zip`",
        );
    };
    Ok(match last {
        Some(last) if last.class.canonicalize().ok() == class.canonicalize().ok() => {
            GradeOptions { class, ..last }
        }
        _ => GradeOptions {
            class,
            options: options.clone(),
            ..GradeOptions::default()
        },
    })
}

fn split(outcome: ClassOutcome) -> (UnmarkedClass, GradedClass) {
    let sources = outcome.folder.join(SOURCES);
    let stems = student_stems(&outcome.report);
    let graded = GradedClass {
        sources: stems.iter().map(|stem| sources.join(stem)).collect(),
        report: outcome.report,
        folder: outcome.folder,
        uploads: outcome.uploads,
        advice: outcome.advice,
        faults: outcome.faults,
    };
    (*outcome.unmarked, graded)
}
