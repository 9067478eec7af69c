//! A class that has been judged, and can be marked again and again: at the desk, and as a part of
//! its course.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use engine::assignment::{Decisions, MarkingKeys};
use grades::marks::{
    CourseContext, FileLines, Journal, Ledger, LedgerUpdate, MarkedClass, MarkingScheme, accept,
    mark_class,
};
use grades::report::OutputFolder;
use lms::{SheetOptions, Worksheet};
use model::log::OrLog;
use model::storage::{Durability, Privacy, write_atomically};
use model::text::{head_of, shown};
use model::{AutoReport, Points, Report, SubmissionReport};
use serde::{Deserialize, Serialize};

/// In the hidden folder of the reports.
const FILE_NAME: &str = "unmarked.json";
/// Of a file with comments. A notebook is that large with its saved outputs.
const MAX_COMMENTED_BYTES: u64 = 256 << 20;

pub(super) struct UnmarkedClass {
    pub auto: AutoReport,
    /// The assignment folder.
    pub root: PathBuf,
    pub scheme: MarkingScheme,
    pub worksheet: Option<Worksheet>,
    pub judged_with: BTreeMap<String, SourceChoice>,
}

/// The decisions that change which of a student's files are judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceChoice {
    main: Option<String>,
    folder: Option<String>,
}

/// What is kept of an [`UnmarkedClass`] beside its reports.
#[derive(Serialize, Deserialize)]
struct StoredClass {
    /// Without the results of single cases.
    report: Report,
    max_score: Points,
    #[serde(default)]
    max_extra_credit: Points,
    judged_with: BTreeMap<String, SourceChoice>,
    /// Its paths name copies that lie beside the file, as downloads get deleted.
    sheet: Option<SheetOptions>,
}

impl UnmarkedClass {
    /// `sheet` says where its worksheet is from.
    pub fn save(&self, reports: &Path, mut sheet: Option<SheetOptions>) -> Result<()> {
        let folder = OutputFolder::state_of(reports);
        for (index, path) in sheet.iter_mut().flat_map(SheetOptions::paths).enumerate() {
            let name = format!("sheet-{index}");
            let bytes = fs::read(&*path).with_context(|| format!("cannot read {}", shown(path)))?;
            write(&folder.join(&name), &bytes)?;
            *path = name.into();
        }
        let mut report = self.auto.unmarked.clone();
        report.cases.clear();
        for student in &mut report.submissions {
            (student.cases, student.builds, student.edits) = Default::default();
        }
        let stored = StoredClass {
            report,
            max_score: self.scheme.max_score,
            max_extra_credit: self.scheme.max_extra_credit,
            judged_with: self.judged_with.clone(),
            sheet,
        };
        write(&folder.join(FILE_NAME), &serde_json::to_vec(&stored)?)
    }

    /// The class that was last saved with these reports, under the present settings.
    pub fn load(
        root: &Path,
        reports: &Path,
        keys: &MarkingKeys,
        course: CourseContext,
    ) -> Result<Option<Self>> {
        let folder = OutputFolder::state_of(reports);
        let path = folder.join(FILE_NAME);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", shown(&path)))?,
        };
        let mut stored: StoredClass = serde_json::from_slice(&bytes)
            .with_context(|| format!("{} is damaged; grade the class again", shown(&path)))?;
        let scheme = MarkingScheme {
            max_score: stored.max_score,
            max_extra_credit: stored.max_extra_credit,
            manual: keys.manual.clone(),
            deadline: keys.deadline.clone(),
            course: Some(course),
        };
        for path in stored.sheet.iter_mut().flat_map(SheetOptions::paths) {
            *path = folder.join(&*path);
        }
        let load_sheet = |sheet| Worksheet::load(sheet, scheme.max_grade());
        Ok(Some(Self {
            auto: AutoReport {
                unmarked: stored.report,
                obstacles: Vec::new(),
            },
            root: root.to_owned(),
            worksheet: stored.sheet.as_ref().map(load_sheet).transpose()?,
            scheme,
            judged_with: stored.judged_with,
        }))
    }

    /// Marks the class from the staff's files as they are now. It writes nothing.
    pub fn mark(&self, journal: Arc<Journal>) -> Result<MarkedClass> {
        let ledger = Ledger::with_journal(&self.root, &self.scheme.manual, journal)?;
        self.ensure_judged_as_decided(ledger.decisions())?;
        mark_class(&self.auto, &self.scheme, &ledger, self.worksheet.as_ref())
    }

    /// Also extends `marks.csv`, and writes what is `accepted` into `decisions.toml`. The bindings
    /// of the update are left to be saved with the report. A shard gets no marks and no update.
    ///
    /// `sources` are the students' folders, in their order.
    pub fn report_to_publish(
        &self,
        accepted: &[String],
        sources: &[Option<PathBuf>],
    ) -> Result<(Report, Option<LedgerUpdate>)> {
        if self.auto.unmarked.shard.is_some() {
            return Ok((self.auto.unmarked.clone(), None));
        }
        let journal = Arc::new(self.journal_for(sources));
        let mut marked = self.mark(Arc::clone(&journal))?;
        marked.update.extend_sheet()?;
        if !accepted.is_empty() {
            let notes = accept(&self.root, &marked, accepted)?;
            marked = self.mark(journal)?;
            marked.report.notes.extend(notes);
        }
        tracing::info!(
            students = marked.report.submissions.len(),
            "marked the class"
        );
        Ok((marked.report, Some(marked.update)))
    }

    /// The journal, with each comment at its line in these folders.
    fn journal_for(&self, sources: &[Option<PathBuf>]) -> Journal {
        let students = &self.auto.unmarked.submissions;
        let ids = students.iter().map(|student| &student.id);
        let folders: HashMap<_, _> = ids.zip(sources).collect();
        let mut journal = Journal::read(&self.root);
        journal.follow_comments(students, &|student, name| {
            read_lines(folders.get(&student.id)?.as_ref()?, name).map(Arc::new)
        });
        journal
    }

    /// The TA may have changed `decisions.toml` during a long run, or while the desk is open.
    fn ensure_judged_as_decided(&self, decisions: &Decisions) -> Result<()> {
        let students = &self.auto.unmarked.submissions;
        decisions.check_class(students)?;
        for student in students {
            let wanted = SourceChoice::of(student, decisions);
            let judged_with = self.judged_with.get(&student.id);
            ensure!(
                judged_with.is_some_and(|earlier| wanted.is_met_by(earlier, student)),
                "{}: the `main` or `folder` of {} changed after the judging; run `grade` again, or its shards",
                Decisions::FILE_NAME,
                student.who()
            );
        }
        Ok(())
    }
}

impl SourceChoice {
    pub fn of(student: &SubmissionReport, decisions: &Decisions) -> Self {
        match decisions.of(student) {
            Some(decision) => Self {
                main: decision.main,
                folder: decision.typed_folder,
            },
            None => Self::default(),
        }
    }

    /// Whether a student who was judged with `earlier` needs no new judging.
    fn is_met_by(&self, earlier: &Self, student: &SubmissionReport) -> bool {
        // A review that proposes a main file has judged that file.
        let proposed = student.proposal.as_ref().map(|proposal| &proposal.main);
        let is_proposed = self.main.is_some() && proposed == Some(&self.main);
        self.folder == earlier.folder && (self.main == earlier.main || is_proposed)
    }
}

/// `name` is from a journal, and must not lead out of the folder.
fn read_lines(folder: &Path, name: &str) -> Option<FileLines> {
    let mut components = Path::new(name).components();
    if !components.all(|component| matches!(component, Component::Normal(_))) {
        return None;
    }
    let bytes = head_of(&folder.join(name), MAX_COMMENTED_BYTES).or_log("read a commented file")?;
    Some(FileLines::new(name, &bytes))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, bytes, Privacy::Usual, Durability::Crash)
        .with_context(|| format!("cannot write {}", shown(path)))
}

#[cfg(test)]
mod tests {
    use model::Cause;
    use tempfile::TempDir;

    use super::*;
    use crate::app::test_class::{class_of, student};

    /// Ada was judged with no decision. Her review proposes `b.c` as the main file.
    fn judged() -> (TempDir, UnmarkedClass) {
        let folder = tempfile::tempdir().unwrap();
        let mut ada = student("ada", 7.0);
        let reasons = [(Cause::Main, "two programs".to_owned())];
        ada.propose(reasons.into(), Some("b.c".to_owned()));
        let class = UnmarkedClass {
            auto: AutoReport {
                unmarked: class_of([ada]),
                obstacles: vec![None],
            },
            root: folder.path().to_owned(),
            scheme: MarkingScheme {
                max_score: Points(10.0),
                max_extra_credit: Points::ZERO,
                manual: Vec::new(),
                deadline: None,
                course: None,
            },
            worksheet: None,
            judged_with: [("ada".to_owned(), SourceChoice::default())].into(),
        };
        (folder, class)
    }

    fn grade_in(report: &Report) -> Option<Points> {
        report.submissions[0].mark.as_ref().unwrap().grade
    }

    #[test]
    fn only_the_main_file_that_was_judged_can_be_chosen_afterwards() {
        let (folder, class) = judged();
        fs::create_dir(folder.path().join("fixed")).unwrap();
        let mark_with = |line: &str| {
            let path = folder.path().join("decisions.toml");
            fs::write(path, format!("[ada]\n{line}")).unwrap();
            class.mark(Arc::default()).map(|it| grade_in(&it.report))
        };
        assert_eq!(mark_with("").unwrap(), None);
        assert_eq!(mark_with("main = 'b.c'").unwrap(), Some(Points(7.0)));
        for line in ["main = 'a.c'", "folder = 'fixed'"] {
            let error = mark_with(line).unwrap_err().to_string();
            assert!(error.contains("changed after the judging"), "{error}");
        }
    }

    #[test]
    fn what_is_accepted_counts_in_the_same_run() {
        let (folder, class) = judged();
        let (report, _) = class.report_to_publish(&["main".to_owned()], &[]).unwrap();
        assert_eq!(grade_in(&report), Some(Points(7.0)));
        let written = fs::read_to_string(folder.path().join("decisions.toml")).unwrap();
        assert_eq!(written, "[\"id:ada\"]\nmain = \"b.c\"\n");
    }
}
