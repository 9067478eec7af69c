//! The class in a reports folder: who must not be lost, and whose grade a new report changes.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::Assignment;
use model::text::{listed, plural, shown};
use model::{Mark, Points, Report, ReportKind, ShardStamp, Status, SubmissionReport, Verdict};
use serde::Deserialize;

/// Of those who had no grade before.
const MOST_FIRST_GRADES: usize = 10;

/// The little of a `report.json` that is needed here, which is quick to read.
#[derive(Deserialize)]
pub struct LastReport {
    kind: ReportKind,
    filter: Vec<String>,
    shard: Option<ShardStamp>,
    submissions: Vec<Row>,
}

#[derive(Deserialize)]
pub struct Row {
    id: String,
    name: String,
    status: Status,
    score: Option<Points>,
    pub mark: Option<Mark>,
    pub upload_digest: Option<String>,
    cases: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    verdict: Verdict,
}

impl Row {
    fn who(&self) -> String {
        let known = SubmissionReport {
            id: self.id.clone(),
            name: self.name.clone(),
            ..SubmissionReport::default()
        };
        known.who()
    }
}

impl LastReport {
    pub fn path(reports: &Path) -> PathBuf {
        reports.join("report.json")
    }

    /// Nothing, unless the folder holds a whole class.
    pub fn read(reports: &Path) -> Option<Self> {
        let last: Self = serde_json::from_slice(&fs::read(Self::path(reports)).ok()?).ok()?;
        (last.kind == ReportKind::Class && last.filter.is_empty() && last.shard.is_none())
            .then_some(last)
    }

    /// Whether it has the same work and verdicts as a report that is not yet marked.
    pub fn agrees_with(&self, report: &Report) -> bool {
        let handed_in = self
            .submissions
            .iter()
            .filter(|it| it.upload_digest.is_some());
        handed_in.count() == report.submissions.len()
            && self
                .ensure_others_unchanged(report, &HashSet::new())
                .is_ok()
    }

    /// The whole class that the assignment's reports hold, if they hold one. It is no report to
    /// compare with a shard or a filtered one, so those get a folder of their own below it.
    pub fn read_or_redirect(assignment: &mut Assignment, shard: Option<u32>) -> Option<Self> {
        let last = Self::read(&assignment.reports)?;
        let part = match shard {
            Some(index) => format!("shard-{index}"),
            None if assignment.filter.is_empty() => return Some(last),
            None => "filtered".to_owned(),
        };
        assignment.reports.extend(["partial", &part]);
        None
    }

    pub fn row(&self, id: &str) -> Option<&Row> {
        self.submissions.iter().find(|it| it.id == id)
    }

    /// Fails if somebody who handed in work has none of `ids`.
    pub fn ensure_nobody_is_lost<'a>(
        &self,
        ids: impl Iterator<Item = &'a String>,
        reports: &Path,
    ) -> Result<()> {
        let ids: HashSet<_> = ids.collect();
        let handed_in = (self.submissions.iter()).filter(|it| it.upload_digest.is_some());
        let lost = handed_in.clone().filter(|it| !ids.contains(&it.id));
        let lost = Vec::from_iter(lost.map(Row::who));
        ensure!(
            lost.is_empty(),
            "{} holds the work of {}, and this class lacks {} of them: {}\n  \
             To add late work or a second download to that class: autograde grade --add PATH\n  \
             To grade this apart: --reports DIR\n  \
             To drop those who are lacking: --replace",
            shown(reports),
            plural(handed_in.count(), "student"),
            lost.len(),
            listed(&lost)
        );
        Ok(())
    }

    /// Fails if the work or a verdict of anybody but `chosen` is not as it was.
    pub fn ensure_others_unchanged(&self, report: &Report, chosen: &HashSet<String>) -> Result<()> {
        let rows = self.by_id();
        let is_kept = |student: &SubmissionReport| {
            rows.get(&*student.id).is_some_and(|row| {
                let verdicts = student.cases.iter().map(|it| it.verdict);
                // A review's results are not stored, and so may come out otherwise.
                row.upload_digest == student.upload_digest
                    && (row.status == Status::Review
                        || verdicts.eq(row.cases.iter().map(|it| it.verdict)))
            })
        };
        let others = (report.submissions.iter()).filter(|it| !chosen.contains(&it.id));
        let changed = Vec::from_iter(others.filter(|it| !is_kept(it)).map(SubmissionReport::who));
        ensure!(
            changed.is_empty(),
            "--only cannot keep the rows of the others, as the work or the verdicts of {} have changed too: {}; leave it out to regrade the class",
            plural(changed.len(), "student"),
            listed(&changed)
        );
        Ok(())
    }

    /// A line for each student who stands otherwise in `report`.
    pub fn changes(&self, report: &Report) -> Vec<String> {
        const ABSENT: &str = "not in the class";
        let mut rows = self.by_id();
        let (mut lines, mut firsts) = (Vec::new(), Vec::new());
        for student in &report.submissions {
            let row = rows.remove(&*student.id);
            let was = row.map_or(ABSENT.into(), |it| standing(it.status, it.score, &it.mark));
            let is = standing(student.status, student.score, &student.mark);
            if was == is || row.is_none() && student.status == Status::Missing {
                continue;
            }
            let is_first = row.is_some_and(|it| {
                it.status == Status::Graded
                    && it.score == student.score
                    && grade(&it.mark).is_none()
            });
            let list = if is_first { &mut firsts } else { &mut lines };
            list.push(format!("{}: {was} → {is}", student.who()));
        }
        let gone = self
            .submissions
            .iter()
            .filter(|it| rows.contains_key(&*it.id));
        lines.extend(gone.filter(|it| it.status != Status::Missing).map(|it| {
            let was = standing(it.status, it.score, &it.mark);
            format!("{}: {was} → {ABSENT}", it.who())
        }));
        match firsts.len() {
            ..=MOST_FIRST_GRADES => lines.extend(firsts),
            count => lines.push(format!("{count} students have their first grade")),
        }
        lines
    }

    fn by_id(&self) -> HashMap<&str, &Row> {
        self.submissions.iter().map(|it| (&*it.id, it)).collect()
    }
}

fn grade(mark: &Option<Mark>) -> Option<Points> {
    mark.as_ref()?.grade
}

fn standing(status: Status, score: Option<Points>, mark: &Option<Mark>) -> String {
    match (status, grade(mark), score) {
        (Status::Missing, ..) => "missing".into(),
        (Status::Review, ..) => "review".into(),
        (_, Some(grade), _) => grade.to_string(),
        (_, None, Some(score)) => format!("no grade yet (score {score})"),
        (_, None, None) => "no grade yet".into(),
    }
}
