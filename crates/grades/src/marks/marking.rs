//! From automatic scores to grades.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use engine::assignment::DESK_FOLDER;
use lms::{Lms, Worksheet};
use model::text::listed;
use model::{AutoReport, Cause, Comment, Lateness, Mark, Points, Report, Status, SubmissionReport};

use super::bindings::{Outdated, Value};
use super::journal::{Journal, Record, Says};
use super::lateness::{Arrival, LatePolicy, extensions_of};
use super::remarks::Remarks;
use super::rubric::{Rubric, Tally};
use super::settlement::{end_review, hold_back, settle_review, unconfirmed};
use super::sheet::{self, Marks, SHEET_NAME, Sheet};
use super::sheet_clock::SheetClock;
use super::{Bindings, Deadline, Decision, Decisions, ManualItem};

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

pub struct Marked {
    pub report: Report,
    /// To be saved with the report.
    pub bindings: Bindings,
    /// For each student, one per manual item.
    pub tallies: Vec<Vec<Tally>>,
    /// For each student, what was made for other work, even if a marker has confirmed it.
    pub outdated: Vec<Vec<String>>,
}

impl Marking<'_> {
    pub fn max_grade(&self) -> Points {
        self.max_score + self.manual.iter().map(|item| item.points).sum()
    }

    /// Finds the faults of the marks sheet and the bindings before a long run. It writes nothing.
    pub fn preflight(&self) -> Result<()> {
        if !self.manual.is_empty() {
            Sheet::check(self.root, self.manual)?;
        }
        Journal::read(self.root).check()?;
        Bindings::load(self.root, &[]).map(drop)
    }

    /// The class with every student's mark, and with those who handed in nothing. The bindings
    /// are to be saved with the report.
    pub fn mark(&self, auto: &AutoReport) -> Result<(Report, Bindings)> {
        let marked = self.mark_with(auto, &Journal::read(self.root))?;
        Ok((marked.report, marked.bindings))
    }

    pub fn mark_with(&self, auto: &AutoReport, journal: &Journal) -> Result<Marked> {
        journal.check()?;
        let rubric = Rubric::new(self.manual, journal);
        let (mut all_tallies, mut all_outdated) = (Vec::new(), Vec::new());
        let mut report = auto.unmarked.clone();
        let mut remarks = Remarks::default();
        let is_whole_score = report.filter.is_empty();
        let mut entries = vec![None; report.submissions.len()];
        if let Some(worksheet) = self.worksheet {
            let enrolled = worksheet.enrol(&mut report, self.max_score)?;
            entries = enrolled.rows;
            for remark in enrolled.remarks {
                remarks.add(remark.text, &report.submissions[remark.student]);
            }
        }
        let lms = Lms::of(&report);

        let students = &mut report.submissions;
        let identities = (students.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        let mut unused_keys = self.decisions.check_unambiguous(identities)?;
        let decisions: Vec<_> = (students.iter())
            .map(|it| {
                self.decisions
                    .for_student(&it.id, &it.name, &it.origin.aliases)
            })
            .collect();

        let by_id = students.iter().map(|it| (&*it.id, it)).collect();
        let extensions = (entries.iter())
            .map(|rows| extensions_of(rows.as_deref().unwrap_or_default(), &by_id, self.decisions));
        let extensions: Vec<_> = extensions.collect();
        unused_keys.retain(|key| extensions.iter().flatten().all(|it| it.key != *key));

        let rows = self.worksheet.map(Worksheet::rows).unwrap_or_default();
        let clocks = self
            .deadline
            .map(|deadline| SheetClock::all_of(rows, deadline));
        let clocks = clocks.unwrap_or_default();
        let mut bindings = Bindings::load(self.root, students)?;
        let (manual, unclaimed) = self.manual_marks(students)?;
        let facts = entries
            .into_iter()
            .zip(extensions)
            .zip(&decisions)
            .zip(manual);
        for (student, (((entry, extensions), decision), manual)) in students.iter_mut().zip(facts) {
            let decision = decision.as_ref();
            let records = journal.of_student(&student.id);
            let earlier = self.outdated(
                student,
                decision,
                &manual,
                records,
                &mut bindings,
                &mut remarks,
            );
            let outdated = unconfirmed(student, records, &earlier);
            all_outdated.push(earlier.iter().map(|value| value.key.clone()).collect());
            let judged = (student.score).or(student.proposal.as_ref().map(|it| it.score));
            let mut words = Vec::from_iter(decision.and_then(Decision::in_words));
            if let Some(decision) = decision.filter(|_| is_whole_score) {
                self.settle(student, decision, &mut remarks)?;
            }
            if is_whole_score {
                words.extend(settle_review(student, decision, records, &mut remarks));
            }
            if !outdated.is_empty() {
                let is_mended = decision.is_some_and(|it| it.folder.is_some());
                hold_back(student, &outdated, judged, is_mended);
                student.proposal.take_if(|_| !is_whole_score);
                words.clear();
            }
            let origin = student.origin.clone();
            let mut arrival = Arrival {
                lms,
                origin: &origin,
                entry,
                clocks: &clocks,
                mismatch: None,
                decision,
                members_extensions: extensions.iter().filter_map(|it| it.extension).collect(),
            };
            if let Some(time) = self
                .deadline
                .and_then(|deadline| arrival.time_in_moodle(deadline))
            {
                arrival.mismatch = bindings.date(student, time);
            }
            let counted = if student.status == Status::Missing {
                &[]
            } else {
                records
            };
            let parts = self.manual.iter().zip(&manual);
            let tallies =
                Vec::from_iter(parts.map(|(part, &typed)| rubric.tally(part, counted, typed)));
            remark_on(&tallies, student, &mut remarks);
            let mut mark = self.mark_of(student, &arrival, &tallies, &mut remarks);
            if outdated.is_empty() {
                mark.comments.extend(comments(counted));
            }
            all_tallies.push(tallies);
            mark.grade = mark.grade.filter(|_| is_whole_score);
            mark.decisions = words;
            student.mark = Some(mark);
        }

        // A group's folder has the very shape of a student's, and it may have any name.
        if lms.ids_are_ambiguous(self.worksheet) {
            let handed_in = students
                .iter_mut()
                .filter(|it| it.status != Status::Missing);
            handed_in.for_each(|it| it.origin.has_ambiguous_id = true);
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
            (
                DESK_FOLDER,
                "marks for ids or [[manual]] items that are not in this class",
                self.strays(journal, students),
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
        Ok(Marked {
            report,
            bindings,
            tallies: all_tallies,
            outdated: all_outdated,
        })
    }

    fn strays(&self, journal: &Journal, students: &[SubmissionReport]) -> Vec<String> {
        let mut by_student = journal.by_student();
        let known = students.iter().filter_map(|it| by_student.remove(&*it.id));
        let parts = known.flatten().filter_map(|it| match &it.says {
            Some(Says::Part(marks)) => Some(marks.part.as_str()),
            _ => None,
        });
        let mut strays = BTreeSet::from_iter(parts);
        strays.retain(|name| self.manual.iter().all(|it| it.name != *name));
        strays.extend(by_student.keys());
        strays.iter().map(|it| format!("{it:?}")).collect()
    }

    /// The decisions and marks that were made for other work than the student's present one.
    fn outdated(
        &self,
        student: &SubmissionReport,
        decision: Option<&Decision>,
        manual: &Marks,
        records: &[Record],
        bindings: &mut Bindings,
        remarks: &mut Remarks,
    ) -> Vec<Outdated> {
        let mut values = decision.map(Value::all_of).unwrap_or_default();
        for (item, mark) in self.manual.iter().zip(manual) {
            values.extend(mark.map(|points| Value::Mark(points, &item.name)));
        }
        for record in records {
            if let Some(work) = &record.work
                && Some(work) != student.upload_digest.as_ref()
                && !matches!(record.says, Some(Says::Review(_)))
            {
                values.push(Value::Desk {
                    id: &record.id,
                    work,
                });
            }
        }
        let accepted = decision.iter().flat_map(|it| &it.accept);
        let confirmations = accepted.filter(|it| **it == Cause::NewWork).count();
        let standing = bindings.bind(student, &values, self.manual, confirmations);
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
        tallies: &[Tally],
        remarks: &mut Remarks,
    ) -> Mark {
        let mut mark = Mark {
            manual: tallies.iter().map(|it| it.mark.clone()).collect(),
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
            (tallies.iter().map(|it| it.mark.score)).chain([student.score.filter(|_| is_graded)])
        };
        let earned = Points(parts().flatten().sum::<Points>().0.max(0.0));
        let mut is_final = parts().all(|part| part.is_some());
        let mut penalty = Points::ZERO;
        if let Some(deadline) = self.deadline {
            let policy = LatePolicy { deadline };
            match policy.days_late(arrival) {
                Ok(0) => {}
                Ok(days) => {
                    penalty = policy.penalty(days, earned, mark.max_grade);
                    let dates = policy.dates(arrival);
                    mark.late = Some(Lateness {
                        days,
                        penalty,
                        dates,
                    });
                }
                Err(cause) if policy.has_penalty() => {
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

fn remark_on(tallies: &[Tally], student: &SubmissionReport, remarks: &mut Remarks) {
    for Tally {
        mark,
        dispute,
        is_overruled,
        ..
    } in tallies
    {
        let name = &mark.name;
        if let Some(why) = dispute.map(|it| it.in_words()) {
            let remark = format!("No mark for {name} yet, as {why}; choose in `autograde mark`");
            remarks.add(remark, student);
        } else if *is_overruled {
            let remark =
                format!("For {name}, a marker chose the desk's mark over that in {SHEET_NAME}");
            remarks.add(remark, student);
        }
    }
}

/// Those on the whole first, then by place, and each once.
fn comments(records: &[Record]) -> Vec<Comment> {
    let mut comments = Vec::new();
    for record in records {
        if let Some(Says::Comment(comment)) = &record.says
            && !comments.contains(comment)
        {
            comments.push(comment.clone());
        }
    }
    comments.sort_by_cached_key(|it| (it.file.clone(), it.line));
    comments
}
