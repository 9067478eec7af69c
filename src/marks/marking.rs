//! From automatic scores to grades.

use std::path::Path;

use anyhow::{Result, ensure};

use super::lateness::{Arrival, extensions_of};
use super::remarks::Remarks;
use super::sheet::{self, Marks, SHEET_NAME, Sheet};
use super::{Bindings, Deadline, Decision, Decisions, ManualItem, Worksheet};
use crate::model::{
    AutoReport, Cause, Lateness, ManualMark, Mark, Points, Proposal, Report, Status,
    SubmissionReport,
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

    /// Finds the faults of the marks sheet and the bindings before a long run. It writes nothing.
    pub fn preflight(&self) -> Result<()> {
        if !self.manual.is_empty() {
            Sheet::read(self.root, self.manual)?;
        }
        Bindings::load(self.root, &[]).map(drop)
    }

    /// The class with every student's mark, and with those who handed in nothing. The bindings
    /// are to be saved with the report.
    pub fn mark(&self, auto: &AutoReport) -> Result<(Report, Bindings)> {
        let mut report = auto.unmarked.clone();
        let mut remarks = Remarks::default();
        let is_whole_score = report.filter.is_empty();
        let mut entries = vec![None; report.submissions.len()];
        if let Some(worksheet) = self.worksheet {
            entries = worksheet.enrol(&mut report, self.max_score, &mut remarks)?;
        }

        let students = &mut report.submissions;
        let identities = (students.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        let mut unused_keys = self.decisions.check_unambiguous(identities)?;
        let decisions: Vec<_> = (students.iter())
            .map(|it| {
                self.decisions
                    .for_student(&it.id, &it.name, &it.origin.aliases)
            })
            .collect();

        let extensions = (entries.iter()).map(|rows| {
            extensions_of(
                rows.as_deref().unwrap_or_default(),
                students,
                self.decisions,
            )
        });
        let extensions: Vec<_> = extensions.collect();
        unused_keys.retain(|key| extensions.iter().flatten().all(|it| it.key != *key));

        let mut bindings = Bindings::load(self.root, students)?;
        let (manual, unclaimed) = self.manual_marks(students)?;
        let facts = entries
            .into_iter()
            .zip(extensions)
            .zip(&decisions)
            .zip(manual);
        for (student, (((entry, extensions), decision), manual)) in students.iter_mut().zip(facts) {
            let decision = decision.as_ref();
            let outdated = self.outdated(student, decision, &manual, &mut bindings, &mut remarks);
            let judged = (student.score).or(student.proposal.as_ref().map(|it| it.score));
            let mut words = Vec::from_iter(decision.and_then(Decision::in_words));
            if let Some(decision) = decision.filter(|_| is_whole_score) {
                self.settle(student, decision, &mut remarks)?;
                words.extend(accept_proposal(student, decision, &mut remarks));
            }
            if !outdated.is_empty() {
                let is_mended = decision.is_some_and(|it| it.folder.is_some());
                hold_back(student, &outdated, judged, is_mended);
                student.proposal.take_if(|_| !is_whole_score);
                words.clear();
            }
            let origin = student.origin.clone();
            let arrival = Arrival {
                lms: report.lms,
                origin: &origin,
                entry,
                decision,
                members_extensions: extensions.iter().filter_map(|it| it.extension).collect(),
            };
            let mut mark = self.mark_of(student, &arrival, manual, &mut remarks);
            mark.grade = mark.grade.filter(|_| is_whole_score);
            mark.decisions = words;
            student.mark = Some(mark);
        }

        report
            .notes
            .extend(sheet::add_feedback(self.root, self.manual, students)?);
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
        Ok((report, bindings))
    }

    /// The decisions and marks that were made for other work than the student's present one.
    fn outdated(
        &self,
        student: &SubmissionReport,
        decision: Option<&Decision>,
        manual: &Marks,
        bindings: &mut Bindings,
        remarks: &mut Remarks,
    ) -> Vec<String> {
        let mut values = decision.map(Decision::bound_values).unwrap_or_default();
        let marks = self.manual.iter().zip(manual);
        values.extend(
            marks.filter_map(|(item, &mark)| Some(format!("mark {} for {}", mark?.0, item.name))),
        );
        let accepted = decision.iter().flat_map(|it| &it.accept);
        let confirmations = accepted.filter(|it| **it == Cause::NewWork).count();
        let standing = bindings.bind(student, values, confirmations);
        // A spreadsheet may still hold marks for the earlier work.
        if standing.is_changed && standing.outdated.is_empty() && manual.contains(&None) {
            let remark = "The work has changed since the last report; marks saved from now on count for the new work";
            remarks.add(remark, student);
        }
        standing.outdated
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
            let score =
                (decision.score.or(student.score)).or(decision.grade.filter(|_| is_all_automatic));
            end_review(student, score);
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
            rubric: Vec::new(),
            name: item.name.clone(),
            score,
            max_score: item.points,
        };
        let mut mark = Mark {
            comments: Vec::new(),
            manual: self.manual.iter().zip(&manual).map(item_mark).collect(),
            max_grade: self.max_grade(),
            ..Mark::default()
        };
        if let (Some(deadline), [time]) = (self.deadline, arrival.possible_times()) {
            mark.submitted_at = deadline.time_zone.to_timestamp(*time).ok();
        }
        if student.status == Status::Missing {
            return mark;
        }
        let is_graded = student.status == Status::Graded;
        mark.grade = arrival
            .decision
            .and_then(|it| it.grade.filter(|_| is_graded));
        if mark.grade.is_some() {
            return mark;
        }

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
                    let dates = deadline.dates(arrival);
                    mark.late = Some(Lateness {
                        days,
                        penalty,
                        dates,
                    });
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

fn end_review(student: &mut SubmissionReport, score: Option<Points>) {
    (student.status, student.score) = (Status::Graded, score);
    (student.review_cause, student.review_reason) = (None, None);
    student.proposal = None;
}

/// Settles a review whose proposal the decision agrees to. Returns what was accepted, in words.
fn accept_proposal(
    student: &mut SubmissionReport,
    decision: &Decision,
    remarks: &mut Remarks,
) -> Option<String> {
    let open = student.review_cause.zip(student.proposal.clone());
    let open = open.filter(|(cause, _)| *cause != Cause::Grader);
    let is_open = |cause: Cause| open.as_ref().is_some_and(|(own, _)| *own == cause);
    for &cause in &decision.accept {
        if cause != Cause::NewWork && !is_open(cause) {
            let remark = format!(
                "accept = \"{cause}\" has no effect, as no review with that cause proposes a score"
            );
            remarks.add(remark, student);
        }
    }
    let is_confirmed = decision.accept.contains(&Cause::NewWork);
    let mut words = Vec::from_iter(is_confirmed.then(|| "confirmed for new work".to_owned()));
    if let Some((cause, proposal)) = open {
        if decision.accept.contains(&cause) {
            end_review(student, Some(proposal.score));
            words.push(format!(
                "the score is accepted as judged, although {}",
                cause.meaning()
            ));
        } else if proposal.main.is_some() && proposal.main == decision.main {
            // It was decided after the judging, which tried this very file.
            end_review(student, Some(proposal.score));
        }
    }
    (!words.is_empty()).then(|| words.join("; "))
}

/// Turns a settled student into a review that proposes that settlement.
fn hold_back(
    student: &mut SubmissionReport,
    outdated: &[String],
    judged: Option<Points>,
    is_mended: bool,
) {
    // Students read the reason, and a folder's path is the staff's.
    let shown = |value: &'_ String| match value.starts_with("folder ") {
        true => "a mended folder".to_owned(),
        false => value.clone(),
    };
    let decided = Vec::from_iter(outdated.iter().map(shown)).join(", ");
    let notes = &mut student.staff_notes;
    match judged {
        _ if student.upload_digest.is_none() => {
            notes.push("The download has no work of theirs".to_owned())
        }
        _ if is_mended => notes.push(format!(
            "The mended copy was judged; to judge the new work, take `folder` out of {DECISIONS}"
        )),
        Some(score) => notes.push(format!("As judged, the new work scores {score}")),
        None => {}
    }
    notes.extend((student.review_reason.take()).map(|it| format!("Also for review: {it}")));
    student.proposal = student.score.map(|score| Proposal { score, main: None });
    let reason = format!("the work has changed since this was decided for it: {decided}");
    student.set_aside(Cause::NewWork, &reason);
}
