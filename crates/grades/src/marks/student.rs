//! Settles one student: their review, manual marks, lateness and grade.

use anyhow::{Result, ensure};
use engine::assignment::deadline::Deadline;
use engine::assignment::{Decision, Decisions};
use model::{Cause, Comment, Mark, Origin, Points, SlipDays, Status, SubmissionReport};

use super::bindings::{Binding, Outdated};
use super::course::{Allowances, Person, Untied};
use super::lateness::{Arrival, LatePolicy, LmsRecords};
use super::ledger::StudentRecords;
use super::own_deadline::OwnDeadline;
use super::record::Record;
use super::review::{NewWork, settle_review};
use super::rubric::{PartMark, Rubric};
use super::scheme::MarkingScheme;
use super::sheet::SHEET_NAME;
use super::uncertainty::Uncertainty;

const DECISIONS: &str = Decisions::FILE_NAME;

/// All that one student's grade depends on, besides the result of judging their work.
pub(super) struct StudentInputs<'a> {
    /// Whether only some cases were run. Then no review is settled, and there is no grade.
    pub is_filtered: bool,
    pub scheme: &'a MarkingScheme,
    pub rubric: &'a Rubric,
    pub records: &'a StudentRecords<'a>,
    pub lms: &'a LmsRecords<'a>,
    pub allowances: &'a Allowances,
}

pub(super) struct Grade {
    /// With its `mark`, and with its review settled or reopened.
    pub student: SubmissionReport,
    pub details: GradeDetails,
    /// To be stored once the staff can see this grade.
    pub binding: Binding,
    /// What the staff should know about this student.
    pub remarks: Vec<String>,
}

/// What is known of a grade, besides what is in the report.
#[derive(Default)]
pub struct GradeDetails {
    /// One for each manual part.
    pub parts: Vec<PartMark>,
    /// The keys of the records that were made for other work, even if a marker has confirmed them.
    pub outdated_keys: Vec<String>,
    pub deadline: Option<OwnDeadline>,
    /// Those of the course whose work it is.
    pub people: Vec<Person>,
    /// Why there are none, in a course.
    pub untied: Option<Untied>,
    /// Set while the grade waits for it to be known how late the work is, or what that costs.
    pub(super) lateness_doubt: Option<Uncertainty>,
}

impl GradeDetails {
    /// Whether another attempt may count than the one that was judged.
    pub fn needs_regrade(&self) -> bool {
        self.lateness_doubt == Some(Uncertainty::ChoiceIsOutdated)
    }
}

/// Settles one student, who comes as they were judged. The result depends on nothing but the
/// arguments. It fails only if the staff have set a score or grade above its maximum.
pub(super) fn grade_student(
    mut student: SubmissionReport,
    inputs: &StudentInputs<'_>,
) -> Result<Grade> {
    let mut remarks = Vec::new();
    let (mut binding, outdated) = inputs.bind_records(&student, &mut remarks);
    let unconfirmed = inputs.unconfirmed(&student, &outdated);
    // The decisions apply even to new work, whose review then proposes their result.
    let new_work = NewWork::of(&student, inputs.decision(), &unconfirmed);
    let mut decisions = inputs.apply_decisions(&mut student, &mut remarks)?;
    if let Some(new_work) = new_work {
        new_work.reopen_review(&mut student);
        decisions.clear();
        if inputs.is_filtered {
            student.proposal = None;
        }
    }

    // Marks from the desk do not count for a student who has handed in nothing.
    let is_missing = student.status == Status::Missing;
    let desk = if is_missing { &[] } else { inputs.records.desk };
    let parts = inputs.mark_parts(desk, &mut remarks);
    // Comments on earlier work would mislead the student.
    let desk_comments = if unconfirmed.is_empty() { desk } else { &[] };
    let mut mark = Mark {
        manual: parts.iter().map(|part| part.mark.clone()).collect(),
        decisions,
        comments: comments(desk_comments, &inputs.records.sheet_comments),
        max_grade: inputs.scheme.max_grade(),
        ..Mark::default()
    };
    let deadline = inputs.scheme.deadline.as_ref();
    let origin = student.origin.clone();
    let policy = deadline.map(|deadline| inputs.late_policy(deadline, &origin, &mut binding));
    let lateness_doubt = inputs.add_up(&mut student, &mut mark, policy.as_ref(), &mut remarks);
    student.mark = Some(mark);

    Ok(Grade {
        student,
        details: GradeDetails {
            parts,
            outdated_keys: outdated.into_iter().map(|entry| entry.key).collect(),
            deadline: policy.map(|policy| policy.own),
            people: inputs.allowances.people.clone(),
            untied: inputs.allowances.untied.clone(),
            lateness_doubt,
        },
        binding,
        remarks,
    })
}

impl StudentInputs<'_> {
    fn decision(&self) -> Option<&Decision> {
        self.records.decision.as_ref()
    }

    /// Returns the student's new binding, and the records that were made for other work.
    fn bind_records(
        &self,
        student: &SubmissionReport,
        remarks: &mut Vec<String>,
    ) -> (Binding, Vec<Outdated>) {
        let (records, manual) = (self.records, &self.scheme.manual);
        let entries = records.entries(manual, student.upload_digest.as_deref());
        let accepted = records.accepted_causes().iter();
        let confirmations = accepted.filter(|&&cause| cause == Cause::NewWork).count();
        let previous = &records.binding;
        let (binding, outdated) = previous.renewed(student, &entries, manual, confirmations);

        // An open spreadsheet may still hold unsaved marks for the earlier work.
        let has_blank_mark = records.sheet_marks.contains(&None);
        if previous.saw_other_work(student) && outdated.is_empty() && has_blank_mark {
            let remark = "The work has changed since the last report; marks saved from now on count for the new work";
            remarks.push(remark.to_owned());
        }
        (binding, outdated)
    }

    /// Those of `outdated` that no marker has confirmed for the present work.
    fn unconfirmed<'o>(
        &self,
        student: &SubmissionReport,
        outdated: &'o [Outdated],
    ) -> Vec<&'o Outdated> {
        let settlements = self.records.settlements(student.upload_digest.as_deref());
        let is_confirmed = |key| settlements.iter().any(|it| it.confirms.contains(key));
        let entries = outdated.iter();
        entries.filter(|entry| !is_confirmed(&entry.key)).collect()
    }

    /// Settles the review and sets the score as the staff have decided. Returns that in words.
    fn apply_decisions(
        &self,
        student: &mut SubmissionReport,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let mut words = Vec::from_iter(self.decision().and_then(Decision::in_words));
        if self.is_filtered {
            return Ok(words);
        }
        if let Some(decision) = self.decision() {
            self.check_decision(student, decision, remarks)?;
        }
        words.extend(settle_review(student, self.records, self.scheme, remarks));
        Ok(words)
    }

    /// Fails if the decision gives too many points, and remarks on any part that has no effect.
    fn check_decision(
        &self,
        student: &SubmissionReport,
        decision: &Decision,
        remarks: &mut Vec<String>,
    ) -> Result<()> {
        let overrides = [
            ("score", decision.score, self.scheme.max_score),
            ("grade", decision.grade, self.scheme.max_grade()),
        ];
        for (what, points, maximum) in overrides {
            ensure!(
                points.is_none_or(|points| points <= maximum),
                "{DECISIONS}, [{:?}]: the {what} is above its maximum of {maximum}; `score` sets the automatic part, and `grade` the whole mark",
                decision.key
            );
        }
        let stays_missing = student.status == Status::Missing && !decision.sets_points();
        if stays_missing && decision.folder.is_some() {
            let remark = "A corrected folder is not graded for those who are not in the download; add their work to it";
            remarks.push(remark.to_owned());
        }
        let is_about_time = decision.extension.is_some()
            || decision.days_late.is_some()
            || decision.attempt.is_some();
        if is_about_time && self.scheme.deadline.is_none() {
            let remark = "An extension, attempt or days_late has no effect, as autograde.toml has no [deadline]";
            remarks.push(remark.to_owned());
        }
        Ok(())
    }

    /// The mark in each manual part, from `desk` and from `marks.csv`.
    fn mark_parts(&self, desk: &[Record], remarks: &mut Vec<String>) -> Vec<PartMark> {
        let mut marks = Vec::new();
        for (part, &typed) in self.scheme.manual.iter().zip(&self.records.sheet_marks) {
            let mark = self.rubric.mark_part(part, desk, typed);
            let name = &part.name;
            if let Some(conflict) = mark.conflict {
                remarks.push(format!(
                    "No mark for {name} yet, as {conflict}; choose in `autograde mark`"
                ));
            } else if mark.overrules_sheet {
                remarks.push(format!(
                    "For {name}, a marker chose the desk's mark over that in {SHEET_NAME}"
                ));
            }
            marks.push(mark);
        }
        marks
    }

    /// Fills in the mark's time of submission, its lateness, its slip days and its grade. Returns
    /// the doubt about its lateness that the grade waits for.
    fn add_up(
        &self,
        student: &mut SubmissionReport,
        mark: &mut Mark,
        policy: Option<&LatePolicy<'_>>,
        remarks: &mut Vec<String>,
    ) -> Option<Uncertainty> {
        mark.submitted_at = policy.and_then(LatePolicy::submitted_at);
        if student.status == Status::Missing {
            return None;
        }
        mark.slip_days = self.slip_days_after(0);
        let is_graded = student.status == Status::Graded;
        if is_graded && let Some(grade) = self.decision().and_then(|decision| decision.grade) {
            if !self.is_filtered {
                mark.grade = Some(grade);
            }
            return None;
        }

        let mut scores: Vec<_> = mark.manual.iter().map(|part| part.score).collect();
        scores.push(if is_graded { student.score } else { None });
        let sum: Points = scores.iter().flatten().copied().sum();
        let earned = Points(sum.0.max(0.0));
        if let Some(policy) = policy {
            match policy.delay() {
                Ok(delay) => {
                    if policy.leaves_out_late_work() {
                        remarks.push("Later work does not count, as it was not on time".to_owned());
                    }
                    mark.late = policy.lateness(delay, earned);
                    mark.slip_days = self.slip_days_after(policy.own.slip_days_for(delay));
                }
                Err(reason) if policy.depends_on(&reason) => {
                    let remedy = reason.remedy();
                    remarks.push(format!("No final grade yet, as {reason}; {remedy}"));
                    let note = "No final grade yet: the staff must check whether this was on time.";
                    student.notes.push(note.to_owned());
                    mark.slip_days = None;
                    return Some(reason);
                }
                Err(reason) if student.origin.flagged_late => remarks.push(reason.to_string()),
                Err(_) => {}
            }
        }
        if !self.is_filtered && !scores.contains(&None) {
            let penalty = mark.late.as_ref().map_or(Points::ZERO, |late| late.penalty);
            mark.grade = Some(earned - penalty);
        }
        None
    }

    fn slip_days_after(&self, used: u16) -> Option<SlipDays> {
        let left = self.allowances.slip_days.as_ref()?.certain();
        let left = left.map(|left| left.saturating_sub(used));
        Some(SlipDays { used, left })
    }

    /// Also notes in `binding` the time that the worksheet gives for the present work.
    fn late_policy<'s>(
        &'s self,
        deadline: &'s Deadline,
        origin: &'s Origin,
        binding: &mut Binding,
    ) -> LatePolicy<'s> {
        let mut arrival = Arrival {
            origin,
            lms: self.lms,
            decision: self.decision(),
            allowances: self.allowances,
            mismatch: None,
        };
        if let Some(time) = arrival.worksheet_time(deadline) {
            arrival.mismatch = binding.record_time(time);
        }
        LatePolicy::new(deadline, arrival, self.scheme.max_grade())
    }
}

/// The desk's general comments, its comments by file and line, and then those of the sheet.
/// Each is there once.
fn comments(desk: &[Record], from_sheet: &[Comment]) -> Vec<Comment> {
    let mut from_desk: Vec<&Comment> = desk.iter().filter_map(Record::comment).collect();
    from_desk.sort_by_key(|&comment| (&comment.file, comment.line));
    let mut comments = Vec::new();
    for comment in from_desk.into_iter().chain(from_sheet) {
        if !comments.contains(comment) {
            comments.push(comment.clone());
        }
    }
    comments
}
