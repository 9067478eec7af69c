//! The report that a new one will replace: who must not be lost, and whose grade changes.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::Assignment;
use model::log::OrLog;
use model::text::{listed, plural, shown};
use model::{Mark, Points, Report, ReportKind, ShardStamp, Status, SubmissionReport, Verdict};
use serde::Deserialize;

/// More students than this who get their first grade are only counted.
const MAX_FIRST_GRADES_LISTED: usize = 10;
const ABSENT: &str = "not in the class";

/// The few fields of a `report.json` that are needed here, which are quick to read.
#[derive(Deserialize)]
pub struct LastReport {
    kind: ReportKind,
    filter: Vec<String>,
    shard: Option<ShardStamp>,
    submissions: Vec<LastResult>,
}

/// A student in the last report.
#[derive(Deserialize)]
pub struct LastResult {
    id: String,
    name: String,
    status: Status,
    score: Option<Points>,
    pub mark: Option<Mark>,
    pub upload_digest: Option<String>,
    cases: Vec<LastCase>,
}

#[derive(Deserialize)]
struct LastCase {
    verdict: Verdict,
}

impl LastReport {
    pub fn path(reports: &Path) -> PathBuf {
        reports.join("report.json")
    }

    /// It is `None` unless the file holds a whole class.
    pub fn read(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).or_log("read the last report")?;
        let last: Self = serde_json::from_slice(&bytes).or_log("parse the last report")?;
        let is_whole = last.filter.is_empty() && last.shard.is_none();
        (last.kind == ReportKind::Class && is_whole).then_some(last)
    }

    /// Reads the whole class that the assignment's reports hold, if they hold one.
    ///
    /// A shard or a filtered run must not replace it. So for those, the assignment's reports are
    /// redirected to a folder below it, and the result is `None`.
    pub fn read_or_redirect(assignment: &mut Assignment, shard: Option<u32>) -> Option<Self> {
        let last = Self::read(&Self::path(&assignment.reports))?;
        let part = match shard {
            Some(index) => format!("shard-{index}"),
            None if assignment.filter.is_empty() => return Some(last),
            None => "filtered".to_owned(),
        };
        assignment.reports.extend(["partial", &part]);
        tracing::debug!(folder = %assignment.reports.display(), "a partial report is kept apart");
        None
    }

    pub fn student(&self, id: &str) -> Option<&LastResult> {
        self.submissions.iter().find(|student| student.id == id)
    }

    pub fn marks_by_id(&self) -> HashMap<&str, &Mark> {
        let students = self.submissions.iter();
        students
            .filter_map(|student| Some((&*student.id, student.mark.as_ref()?)))
            .collect()
    }

    /// Whether it has the same work and verdicts as a report that is not yet marked.
    pub fn agrees_with(&self, report: &Report) -> bool {
        let students = report.submissions.iter();
        let with_work = students.filter(|student| student.status != Status::Missing);
        self.with_work().count() == with_work.count() && self.changed_in(report).is_empty()
    }

    /// Fails if somebody who handed in work has none of `ids`.
    pub fn ensure_nobody_is_lost<'a>(
        &self,
        ids: impl Iterator<Item = &'a String>,
        reports: &Path,
    ) -> Result<()> {
        let ids: HashSet<_> = ids.collect();
        let lost: Vec<String> = self
            .with_work()
            .filter(|student| !ids.contains(&student.id))
            .map(LastResult::who)
            .collect();
        ensure!(
            lost.is_empty(),
            "{} holds the work of {}, and this class lacks {} of them: {}\n  \
             To add late work or a second download to that class: autograde grade --add PATH\n  \
             To grade this apart: --reports DIR\n  \
             To drop those who are lacking: --replace",
            shown(reports),
            plural(self.with_work().count(), "student"),
            lost.len(),
            listed(&lost)
        );
        Ok(())
    }

    /// Fails if the work or a verdict of anybody but `chosen` is not as it was.
    pub fn ensure_others_unchanged(&self, report: &Report, chosen: &HashSet<String>) -> Result<()> {
        let mut changed = self.changed_in(report);
        changed.retain(|student| !chosen.contains(&student.id));
        ensure!(
            changed.is_empty(),
            "--only cannot keep the rows of the others, as the work or the verdicts of {} have changed too: {}; leave it out to regrade the class",
            plural(changed.len(), "student"),
            listed(changed.iter().map(|student| student.who()))
        );
        Ok(())
    }

    /// A line for each student whose grade or status is another in `report`.
    pub fn changes(&self, report: &Report) -> Vec<String> {
        let mut earlier = self.by_id();
        let mut lines = Vec::new();
        let mut first_grades = Vec::new();
        for student in &report.submissions {
            let last = earlier.remove(&*student.id);
            let was = last.map_or(ABSENT.to_owned(), LastResult::summary);
            let is = summary(student.status, student.score, student.mark.as_ref());
            if was == is || (last.is_none() && student.status == Status::Missing) {
                continue;
            }
            let line = format!("{}: {was} → {is}", student.who());
            if last.is_some_and(|last| last.only_awaited_grade(student)) {
                first_grades.push(line);
            } else {
                lines.push(line);
            }
        }
        for last in &self.submissions {
            if earlier.contains_key(&*last.id) && last.status != Status::Missing {
                lines.push(format!("{}: {} → {ABSENT}", last.who(), last.summary()));
            }
        }
        if first_grades.len() <= MAX_FIRST_GRADES_LISTED {
            lines.extend(first_grades);
        } else {
            let count = first_grades.len();
            lines.push(format!("{count} students have their first grade"));
        }
        lines
    }

    /// The students of `report` who are new, or have other work or verdicts.
    fn changed_in<'r>(&self, report: &'r Report) -> Vec<&'r SubmissionReport> {
        let earlier = self.by_id();
        let is_changed = |student: &&SubmissionReport| match earlier.get(&*student.id) {
            Some(last) => !last.has_work_and_verdicts_of(student),
            None => true,
        };
        report.submissions.iter().filter(is_changed).collect()
    }

    fn with_work(&self) -> impl Iterator<Item = &LastResult> {
        let students = self.submissions.iter();
        students.filter(|student| student.upload_digest.is_some())
    }

    fn by_id(&self) -> HashMap<&str, &LastResult> {
        let students = self.submissions.iter();
        students.map(|student| (&*student.id, student)).collect()
    }
}

impl LastResult {
    fn who(&self) -> String {
        model::name_and_id(&self.name, &self.id)
    }

    fn summary(&self) -> String {
        summary(self.status, self.score, self.mark.as_ref())
    }

    fn has_work_and_verdicts_of(&self, student: &SubmissionReport) -> bool {
        let before = self.cases.iter().map(|case| case.verdict);
        let now = student.cases.iter().map(|case| case.verdict);
        // A review's results are not stored, so judging it again may give others.
        self.upload_digest == student.upload_digest
            && (self.status == Status::Review || before.eq(now))
    }

    /// Whether it had the score that `student` has now, and no grade yet.
    fn only_awaited_grade(&self, student: &SubmissionReport) -> bool {
        let has_grade = self.mark.as_ref().is_some_and(|mark| mark.grade.is_some());
        self.status == Status::Graded && self.score == student.score && !has_grade
    }
}

fn summary(status: Status, score: Option<Points>, mark: Option<&Mark>) -> String {
    match (status, mark.and_then(|mark| mark.grade), score) {
        (Status::Missing, ..) => "missing".into(),
        (Status::Review, ..) => "review".into(),
        (Status::Graded, Some(grade), _) => grade.to_string(),
        (Status::Graded, None, Some(score)) => format!("no grade yet (score {score})"),
        (Status::Graded, None, None) => "no grade yet".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::test_class::{class_of, student};

    fn stored(report: &Report) -> Option<LastReport> {
        let file = tempfile::NamedTempFile::new().unwrap();
        serde_json::to_writer(&file, report).unwrap();
        LastReport::read(file.path())
    }

    fn graded(id: &str, grade: f64) -> SubmissionReport {
        let mut student = student(id, grade);
        student.mark.get_or_insert_default().grade = Some(Points(grade));
        student
    }

    #[test]
    fn a_filtered_report_is_no_last_report() {
        let mut report = class_of([student("ada", 1.0)]);
        assert!(stored(&report).is_some());
        report.filter.push("sample/*".to_owned());
        assert!(stored(&report).is_none());
    }

    #[test]
    fn changed_new_and_lost_students_are_listed() {
        let before = [graded("ada", 5.0), graded("bob", 6.0), graded("cy", 7.0)];
        let after = [graded("ada", 5.0), graded("bob", 8.0), student("dee", 9.0)];
        assert_eq!(
            stored(&class_of(before)).unwrap().changes(&class_of(after)),
            [
                "bob: 6 → 8",
                "dee: not in the class → no grade yet (score 9)",
                "cy: 7 → not in the class"
            ]
        );
    }

    #[test]
    fn many_first_grades_are_only_counted() {
        let changes = |count: usize| {
            let ids = || (0..count).map(|id| id.to_string());
            let last = stored(&class_of(ids().map(|id| student(&id, 5.0)))).unwrap();
            last.changes(&class_of(ids().map(|id| graded(&id, 5.0))))
        };
        assert_eq!(changes(10).len(), 10);
        assert_eq!(changes(11), ["11 students have their first grade"]);
    }

    #[test]
    fn only_a_student_with_work_can_be_lost() {
        let mut absent = student("cy", 0.0);
        absent.upload_digest = None;
        let last = stored(&class_of([
            student("ada", 1.0),
            student("bob", 1.0),
            absent,
        ]))
        .unwrap();
        let ids = ["ada".to_owned(), "bob".to_owned()];
        let check = |ids: &[String]| last.ensure_nobody_is_lost(ids.iter(), "reports".as_ref());
        check(&ids).unwrap();
        let error = check(&ids[..1]).unwrap_err().to_string();
        assert!(error.contains("lacks 1 of them: bob"), "{error}");
    }

    #[test]
    fn new_work_is_allowed_only_for_those_who_are_chosen() {
        let mut report = class_of([student("ada", 1.0), student("bob", 1.0)]);
        let last = stored(&report).unwrap();
        assert!(last.agrees_with(&report));
        report.submissions[1].upload_digest = Some("new".to_owned());
        assert!(!last.agrees_with(&report));
        let choosing = |id: &str| last.ensure_others_unchanged(&report, &[id.to_owned()].into());
        assert!(choosing("bob").is_ok() && choosing("ada").is_err());
    }
}
