//! How late work is, and what that costs.

use std::collections::HashMap;

use jiff::civil::DateTime;

use super::worksheet::Enrolment;
use crate::assignment::marks::{DailyPenalty, Deadline, PercentOf};
use crate::assignment::{Decision, Decisions, Extension};
use crate::model::{Added, LateDates, Lms, Origin, Points, SubmissionReport};

const MINUTES_PER_DAY: u64 = 24 * 60;

/// What is known of when one student's work came in.
pub(super) struct Arrival<'a> {
    pub lms: Option<Lms>,
    pub origin: &'a Origin,
    /// The worksheet's row, or those of all the members of a group.
    pub entry: Option<Vec<&'a Enrolment>>,
    pub decision: Option<&'a Decision>,
    /// What was granted to single members of the group.
    pub members_extensions: Vec<Extension>,
}

/// The decisions that extend the deadline of one of `members`, the rows of a student's group.
pub(super) fn extensions_of(
    members: &[&Enrolment],
    students: &HashMap<&str, &SubmissionReport>,
    decisions: &Decisions,
) -> Vec<Decision> {
    let of_member = |row: &&Enrolment| {
        let by_name = || decisions.for_student("", &row.name, &row.other_ids);
        let decision = match students.get(&*row.id) {
            // That key means the group which has the same number.
            Some(other) if other.origin.is_group => by_name(),
            Some(own) => {
                (decisions.for_student(&own.id, &own.name, &own.origin.aliases)).or_else(by_name)
            }
            None => decisions.for_student(&row.id, &row.name, &row.other_ids),
        };
        decision.filter(|it| it.extension.is_some())
    };
    members.iter().filter_map(of_member).collect()
}

impl Arrival<'_> {
    /// More than one where the worksheet's date is ambiguous.
    pub fn possible_times(&self) -> &[DateTime] {
        match (
            &self.origin.submitted_at,
            self.rows().find(|it| it.states_time),
        ) {
            (None, Some(entry)) if self.why_no_time().is_none() => &entry.submitted_at,
            (time, _) => time.as_slice(),
        }
    }

    /// Why what the LMS says is not about this work.
    fn why_no_time(&self) -> Option<&'static str> {
        match self.origin.added? {
            Added::ByHand => {
                Some("the work was added with --add, and nothing says when it came in")
            }
            Added::Download { outdated_time } => {
                let time = outdated_time?;
                (self.rows().any(|it| it.submitted_at.contains(&time))).then_some(
                    "the worksheet gives the time of the work before the --add (a new download of it will do)",
                )
            }
        }
    }

    fn rows(&self) -> impl Iterator<Item = &Enrolment> {
        self.entry.iter().flatten().copied()
    }
}

impl Deadline {
    pub(super) fn has_penalty(&self) -> bool {
        self.penalty_per_day.is_some() || self.max_days_late.is_some()
    }

    /// Started days after the student's own deadline. The error says why they are not known.
    pub(super) fn days_late(&self, arrival: &Arrival) -> Result<u32, &'static str> {
        if let Some(days) = arrival.decision.and_then(|decision| decision.days_late) {
            return Ok(days.into());
        }
        let extension = arrival.decision.and_then(|decision| decision.extension);
        let due = self.due_for(arrival);
        let mut days = (arrival.possible_times().iter()).map(|&time| self.days_after(due, time));
        let Some(first) = days.next() else {
            return match &arrival.entry {
                _ if let Some(cause) = arrival.why_no_time() => Err(cause),
                _ if arrival.origin.flagged_late => {
                    Err("Canvas flags the work as late, but not by how much")
                }
                _ if arrival.lms == Some(Lms::Canvas) => Ok(0),
                Some(rows) if rows.iter().any(|it| it.states_time) => Err(
                    "the worksheet's time is unreadable (one downloaded in English and not saved again will do)",
                ),
                Some(_) => Err("the worksheet does not say when the work came in"),
                None => Err(
                    "nothing says when the work came in (a Moodle worksheet does, with --worksheet)",
                ),
            };
        };
        if days.any(|other| other != first) {
            return Err(
                "the worksheet's date could be day first or month first (one that was not saved again will do)",
            );
        }
        let lms_gives_longer = arrival.rows().any(|entry| {
            entry
                .extended_to
                .as_ref()
                .is_some_and(|ends| ends.len() != 1)
                || entry
                    .due_at
                    .iter()
                    .any(|&own| self.days_after(due, own) > 0)
        });
        if first > 0 && extension.is_none() && lms_gives_longer {
            return Err(
                "the work is late, but the worksheet shows an extension whose end is not clear, or a later due date",
            );
        }
        Ok(first)
    }

    fn due_for(&self, arrival: &Arrival) -> DateTime {
        let extension = arrival.decision.and_then(|decision| decision.extension);
        let end_of = |extension| match extension {
            Extension::By(span) => self.due.0.saturating_add(span),
            Extension::Until(time) => time,
        };
        // A group has the longest time that any of its members has.
        let in_lms = arrival
            .rows()
            .filter_map(|it| it.extended_to.as_ref()?.iter().min().copied());
        let granted = arrival.members_extensions.iter().copied().map(end_of);
        let own = extension.map_or_else(|| in_lms.fold(self.due.0, DateTime::max), end_of);
        granted.fold(own, DateTime::max)
    }

    /// The times that [`Self::days_late`] counted between, if there are just two.
    pub(super) fn dates(&self, arrival: &Arrival) -> Option<LateDates> {
        let is_decided = arrival.decision.is_some_and(|it| it.days_late.is_some());
        let (&[submitted], false) = (arrival.possible_times(), is_decided) else {
            return None;
        };
        Some(LateDates {
            due: self.due_for(arrival),
            submitted,
            time_zone: self.time_zone.iana_name().map(str::to_owned),
        })
    }

    /// Both are wall-clock times, so a day that changes the clocks counts as one day.
    fn days_after(&self, due: DateTime, time: DateTime) -> u32 {
        let minute = |time: DateTime| time.date().at(time.hour(), time.minute(), 0, 0);
        let minutes = minute(time).duration_since(minute(due)).as_mins();
        match u64::try_from(minutes) {
            Ok(minutes) if minutes > self.grace_minutes.into() => {
                minutes.div_ceil(MINUTES_PER_DAY) as u32
            }
            _ => 0,
        }
    }

    /// Never more than what was earned.
    pub(super) fn penalty(&self, days: u32, earned: Points, max_grade: Points) -> Points {
        if self.max_days_late.is_some_and(|most| days > most.into()) {
            return earned;
        }
        let per_day = match (self.penalty_per_day, self.percent_of) {
            (None, _) => Points::ZERO,
            (Some(DailyPenalty::Points(points)), _) => points,
            (Some(DailyPenalty::Percent(percent)), PercentOf::Maximum) => {
                max_grade * (percent / 100.0)
            }
            (Some(DailyPenalty::Percent(percent)), PercentOf::Earned) => earned * (percent / 100.0),
        };
        // Adding rounds away the noise of the multiplications.
        Points((per_day * f64::from(days)).0.min(earned.0)) + Points::ZERO
    }
}
