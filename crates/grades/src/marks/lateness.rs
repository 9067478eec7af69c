//! How late work is, and what that costs.

use std::collections::HashMap;

use engine::assignment::marks::{DailyPenalty, Deadline, PercentOf};
use engine::assignment::{Decision, Decisions, Extension};
use jiff::Timestamp;
use jiff::civil::DateTime;
use lms::download::SubmissionTimes;
use lms::{Enrolment, Lms};
use model::{Added, LateDates, Origin, Points, SubmissionReport};

use super::bindings::Mismatch;
use super::sheet_clock::SheetClock;

const MINUTES_PER_DAY: u64 = 24 * 60;

/// What is known of when one student's work came in.
pub(super) struct Arrival<'a> {
    pub lms: &'a Lms,
    pub origin: &'a Origin,
    /// The worksheet's row, or those of all the members of a group.
    pub entry: Option<Vec<&'a Enrolment>>,
    /// The ways in which the worksheet's times can be read. There is at least one.
    pub clocks: &'a [SheetClock],
    pub mismatch: Option<Mismatch>,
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
            Some(other) if other.origin.is_worksheet_group => by_name(),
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

    /// What a worksheet says for certain of the work in Moodle's download.
    pub fn time_in_moodle(&self, deadline: &Deadline) -> Option<Timestamp> {
        let is_downloaded =
            self.lms.download.times == SubmissionTimes::InWorksheet && self.origin.added.is_none();
        let is_in_zone = self.clocks.iter().all(|clock| clock.ahead.is_zero());
        match self.possible_times() {
            &[time] if is_downloaded && is_in_zone => deadline.time_zone.to_timestamp(time).ok(),
            _ => None,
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

/// Applies the assignment's `[deadline]`.
pub(super) struct LatePolicy<'a> {
    pub deadline: &'a Deadline,
}

impl LatePolicy<'_> {
    pub(super) fn has_penalty(&self) -> bool {
        self.deadline.penalty_per_day.is_some() || self.deadline.max_days_late.is_some()
    }

    /// Started days after the student's own deadline. The error says why they are not known.
    pub(super) fn days_late(&self, arrival: &Arrival) -> Result<u32, &'static str> {
        if let Some(days) = arrival.decision.and_then(|decision| decision.days_late) {
            return Ok(days.into());
        }
        let Some(&time) = arrival.possible_times().first() else {
            return match &arrival.entry {
                _ if let Some(cause) = arrival.why_no_time() => Err(cause),
                _ if arrival.origin.flagged_late => {
                    Err("Canvas flags the work as late, but not by how much")
                }
                _ if arrival.lms.download.times == SubmissionTimes::LateFlagOnly => Ok(0),
                Some(rows) if rows.iter().any(|it| it.states_time) => Err(
                    "the worksheet's time is unreadable (one downloaded in English and not saved again will do)",
                ),
                Some(_) => Err("the worksheet does not say when the work came in"),
                None => Err(
                    "nothing says when the work came in (a Moodle worksheet does, with --worksheet)",
                ),
            };
        };
        let due = self.due_for(arrival, arrival.clocks[0]);
        let days = self.days_after(due, time);
        let differs = |time: &DateTime| self.days_after(due, *time) != days;
        if arrival.possible_times().iter().any(differs) {
            return Err(
                "the worksheet's date could be day first or month first (one that was not saved again will do)",
            );
        }
        let mut other_dues = arrival
            .clocks
            .iter()
            .map(|&clock| self.due_for(arrival, clock));
        if other_dues.any(|due| self.days_after(due, time) != days) {
            return Err(
                "the worksheet shows another due date than [deadline], so it may be in another time zone (download it with a Moodle profile in the course's zone, or make the two dates agree)",
            );
        }
        let has_unclear_date = |row: &Enrolment| {
            row.extended_to.as_ref().is_some_and(|ends| ends.len() != 1)
                || row.due_at.len() > 1 && !row.due_at.contains(&self.deadline.due.0)
        };
        let has_extension = arrival.decision.is_some_and(|it| it.extension.is_some());
        if days > 0 && !has_extension && arrival.rows().any(has_unclear_date) {
            return Err(
                "the work is late, but the worksheet shows an extension or a due date that is not clear",
            );
        }
        if arrival
            .origin
            .sources_submitted_at
            .as_ref()
            .is_some_and(differs)
        {
            return Err("the sources came in earlier, and a late attempt changed only other files");
        }
        match arrival.mismatch {
            Some(Mismatch::NewWorkAtOldTime) => {
                return Err(
                    "the work has changed, but the worksheet still gives the time of the earlier work (a new download of it will do)",
                );
            }
            Some(Mismatch::OldWorkAtNewTime { first })
                if differs(&self.deadline.time_zone.to_datetime(first)) =>
            {
                return Err(
                    "the same work was in earlier than the worksheet now says (it was handed in again, or the class must be downloaded anew)",
                );
            }
            _ => {}
        }
        let mut earlier = arrival.origin.earlier_attempts.iter();
        if self.is_too_late(days)
            && earlier.any(|&time| !self.is_too_late(self.days_after(due, time)))
        {
            return Err(
                "the last attempt is past max_days_late, but an earlier one is not (to grade that one, name it as the `folder`)",
            );
        }
        Ok(days)
    }

    fn is_too_late(&self, days: u32) -> bool {
        self.deadline
            .max_days_late
            .is_some_and(|most| days > most.into())
    }

    /// On the worksheet's clocks. A group has the longest time that any of its members has.
    fn due_for(&self, arrival: &Arrival, clock: SheetClock) -> DateTime {
        let usual = self.deadline.due.0.saturating_add(clock.ahead);
        let end_of = |extension| match extension {
            Extension::By(span) => usual.saturating_add(span),
            Extension::Until(time) => time.saturating_add(clock.ahead),
        };
        let in_lms = arrival.rows().map(|row| clock.due_of(row, usual)).max();
        let decided = arrival.decision.and_then(|decision| decision.extension);
        let own = decided.map(end_of).or(in_lms).unwrap_or(usual);
        let granted = arrival.members_extensions.iter().copied().map(end_of);
        granted.fold(own, DateTime::max)
    }

    /// The times that [`Self::days_late`] counted between, if there are just two.
    pub(super) fn dates(&self, arrival: &Arrival) -> Option<LateDates> {
        let is_decided = arrival.decision.is_some_and(|it| it.days_late.is_some());
        let (&[submitted], false) = (arrival.possible_times(), is_decided) else {
            return None;
        };
        Some(LateDates {
            due: self.due_for(arrival, arrival.clocks[0]),
            submitted,
            time_zone: self.deadline.time_zone.iana_name().map(str::to_owned),
        })
    }

    /// Both are wall-clock times, so a day that changes the clocks counts as one day.
    fn days_after(&self, due: DateTime, time: DateTime) -> u32 {
        let minute = |time: DateTime| time.date().at(time.hour(), time.minute(), 0, 0);
        let minutes = minute(time).duration_since(minute(due)).as_mins();
        match u64::try_from(minutes) {
            Ok(minutes) if minutes > self.deadline.grace_minutes.into() => {
                minutes.div_ceil(MINUTES_PER_DAY) as u32
            }
            _ => 0,
        }
    }

    /// Never more than what was earned.
    pub(super) fn penalty(&self, days: u32, earned: Points, max_grade: Points) -> Points {
        if self.is_too_late(days) {
            return earned;
        }
        let per_day = match (self.deadline.penalty_per_day, self.deadline.percent_of) {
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
