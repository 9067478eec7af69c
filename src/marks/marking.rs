//! From automatic scores to grades.

use std::path::Path;

use anyhow::{Result, ensure};

use super::lateness::Arrival;
use super::remarks::Remarks;
use super::sheet::{self, Marks, SHEET_NAME, Sheet};
use super::{Deadline, Decision, Decisions, ManualItem, Worksheet};
use crate::model::{
    AutoReport, Lateness, ManualMark, Mark, Points, Report, Status, SubmissionReport,
};
use crate::text::listed;

const DECISIONS: &str = Decisions::FILE_NAME;

#[derive(Clone, Copy, Debug)]
pub struct Marking<'a> {
    /// The assignment folder.
    pub root: &'a Path,
    pub manual: &'a [ManualItem],
    pub deadline: Option<&'a Deadline>,
    pub decisions: &'a Decisions,
    pub worksheet: Option<&'a Worksheet>,
    /// The most that the automatic part gives.
    pub max_score: Points,
}

impl Marking<'_> {
    pub fn max_grade(&self) -> Points {
        self.max_score + self.manual.iter().map(|item| item.points).sum()
    }

    /// Finds the faults of the marks sheet before a long run. It writes nothing.
    pub fn preflight(&self) -> Result<()> {
        if !self.manual.is_empty() {
            Sheet::read(self.root, self.manual)?;
        }
        Ok(())
    }

    /// The class with every student's mark, and with those who handed in nothing.
    pub fn mark(&self, auto: &AutoReport) -> Result<Report> {
        let mut report = auto.unmarked.clone();
        let mut remarks = Remarks::default();
        let is_whole_score = report.filter.is_empty();
        let mut entries = vec![None; report.submissions.len()];
        if let Some(worksheet) = self.worksheet {
            entries = worksheet.enrol(&mut report, self.max_score, &mut remarks)?;
        }

        let students = &mut report.submissions;
        let identities = (students.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        let unused_keys = self.decisions.check_unambiguous(identities)?;
        let decisions: Vec<_> = (students.iter())
            .map(|it| {
                self.decisions
                    .for_student(&it.id, &it.name, &it.origin.aliases)
            })
            .collect();
        for (student, decision) in students.iter_mut().zip(&decisions) {
            if let Some(decision) = decision.filter(|_| is_whole_score) {
                self.settle(student, decision, &mut remarks)?;
            }
        }

        let (manual, unclaimed) = self.manual_marks(students)?;
        let facts = entries.into_iter().zip(decisions).zip(manual);
        for (student, ((entry, decision), manual)) in students.iter_mut().zip(facts) {
            let origin = student.origin.clone();
            let arrival = Arrival {
                lms: report.lms,
                origin: &origin,
                entry,
                decision,
            };
            let mut mark = self.mark_of(student, &arrival, manual, &mut remarks);
            mark.grade = mark.grade.filter(|_| is_whole_score);
            student.mark = Some(mark);
        }

        let strays = [
            (
                DECISIONS,
                "keys that fit no student, and have no effect",
                unused_keys,
            ),
            (
                SHEET_NAME,
                "marks under ids that are no graded student's",
                unclaimed,
            ),
        ];
        for (file, what, strays) in strays {
            if !strays.is_empty() {
                report
                    .notes
                    .push(format!("{file} has {what}: {}", listed(&strays)));
            }
        }
        report.notes.extend(remarks.into_notes());
        Ok(report)
    }

    fn settle(
        &self,
        student: &mut SubmissionReport,
        decision: &Decision,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let set = [
            ("score", decision.score, self.max_score),
            ("grade", decision.grade, self.max_grade()),
        ];
        for (what, points, most) in set {
            ensure!(
                points.is_none_or(|points| points <= most),
                "{DECISIONS}, [{:?}]: the {what} is above its maximum of {most}; `score` sets the automatic part, and `grade` the whole mark",
                decision.key
            );
        }
        if decision.score.is_some() || decision.grade.is_some() {
            let is_all_automatic = self.manual.is_empty();
            student.score =
                (decision.score.or(student.score)).or(decision.grade.filter(|_| is_all_automatic));
            student.status = Status::Graded;
            student.review_reason = None;
        }
        if student.status == Status::Missing && decision.folder.is_some() {
            let remark = "A mended folder is not graded for those who are not in the download; add their work to it";
            remarks.add(remark, student);
        }
        if self.deadline.is_none() && (decision.extension.is_some() || decision.days_late.is_some())
        {
            let remark =
                "An extension or days_late has no effect, as autograde.toml has no [deadline]";
            remarks.add(remark, student);
        }
        Ok(())
    }

    /// Each student's manual marks, and the rows of the sheet that are nobody's.
    fn manual_marks(&self, students: &[SubmissionReport]) -> Result<(Vec<Marks>, Vec<String>)> {
        let mut marks = vec![vec![None; self.manual.len()]; students.len()];
        if self.manual.is_empty() {
            return Ok((marks, Vec::new()));
        }
        let (indices, present): (Vec<_>, Vec<_>) = (students.iter().enumerate())
            .filter(|(_, student)| student.status != Status::Missing)
            .unzip();
        let typed = sheet::read_and_extend(self.root, self.manual, &present)?;
        for (index, typed) in indices.into_iter().zip(typed.marks) {
            marks[index] = typed;
        }
        Ok((marks, typed.unclaimed))
    }

    fn mark_of(
        &self,
        student: &mut SubmissionReport,
        arrival: &Arrival,
        manual: Marks,
        remarks: &mut Remarks,
    ) -> Mark {
        let item_mark = |(item, &score): (&ManualItem, _)| ManualMark {
            name: item.name.clone(),
            score,
            max_score: item.points,
        };
        let mut mark = Mark {
            manual: self.manual.iter().zip(&manual).map(item_mark).collect(),
            decisions: arrival
                .decision
                .and_then(Decision::in_words)
                .into_iter()
                .collect(),
            max_grade: self.max_grade(),
            ..Mark::default()
        };
        if let (Some(deadline), [time]) = (self.deadline, arrival.possible_times()) {
            mark.submitted_at = deadline.time_zone.to_timestamp(*time).ok();
        }
        if student.status == Status::Missing {
            return mark;
        }
        mark.grade = arrival.decision.and_then(|decision| decision.grade);
        if mark.grade.is_some() {
            return mark;
        }

        let is_graded = student.status == Status::Graded;
        let parts = || {
            manual
                .iter()
                .copied()
                .chain([student.score.filter(|_| is_graded)])
        };
        let earned = Points(parts().flatten().sum::<Points>().0.max(0.0));
        let mut is_final = parts().all(|part| part.is_some());
        let mut penalty = Points::ZERO;
        if let Some(deadline) = self.deadline {
            match deadline.days_late(arrival) {
                Ok(0) => {}
                Ok(days) => {
                    penalty = deadline.penalty(days, earned, mark.max_grade);
                    mark.late = Some(Lateness { days, penalty });
                }
                Err(cause) if deadline.has_penalty() => {
                    is_final = false;
                    let remark =
                        format!("No final grade yet, as {cause}; set days_late in {DECISIONS}");
                    remarks.add(remark, student);
                    let note = "No final grade yet: the staff must check whether this was on time.";
                    student.notes.push(note.to_owned());
                }
                Err(cause) if arrival.origin.flagged_late => remarks.add(cause, student),
                Err(_) => {}
            }
        }
        mark.grade = is_final.then(|| earned - penalty);
        mark
    }
}
