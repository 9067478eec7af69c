//! How late work is, and what that costs.

use std::fmt;

use engine::assignment::marks::{DailyPenalty, Deadline, PercentOf};
use engine::assignment::{Decision, Extension};
use jiff::Timestamp;
use jiff::civil::DateTime;
use lms::download::SubmissionTimes;
use lms::{Enrolment, Lms};
use model::{Added, LateDates, Lateness, Origin, Points};

use super::bindings::Mismatch;
use super::sheet_clock::SheetClock;

const MINUTES_PER_DAY: u64 = 24 * 60;

/// What the LMS's worksheet says about one student.
pub(super) struct LmsRecords<'a> {
    /// Where the class came from.
    pub source: &'static Lms,
    /// The student's row, or the rows of all members of their group.
    pub rows: Option<Vec<&'a Enrolment>>,
    /// The ways to read the worksheet's times. With a deadline, there is at least one.
    pub clocks: &'a [SheetClock],
    /// The decisions that extend the deadline of the people in those rows.
    pub member_extensions: Vec<Decision>,
}

/// What is known of when one student's work came in.
pub(super) struct Arrival<'a> {
    pub origin: &'a Origin,
    pub lms: &'a LmsRecords<'a>,
    pub decision: Option<&'a Decision>,
    pub mismatch: Option<Mismatch>,
}

/// The assignment's `[deadline]`, applied to one student's work.
pub(super) struct LatePolicy<'a> {
    pub deadline: &'a Deadline,
    pub arrival: Arrival<'a>,
}

/// Why it is not known how many days late work is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Uncertainty {
    AddedByHand,
    TimeIsFromBeforeAdding,
    /// With the name of the LMS.
    OnlyFlaggedLate(&'static str),
    UnreadableTime,
    NoTimeInWorksheet,
    NoWorksheetRow,
    AmbiguousDate,
    OtherTimeZone,
    UnclearDueDate,
    SourcesCameEarlier,
    NewWorkAtOldTime,
    OldWorkAtNewTime,
    OnlyLastAttemptTooLate,
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AddedByHand => "the work was added with --add, and nothing says when it came in",
            Self::TimeIsFromBeforeAdding => "the worksheet gives the time of the work before the --add (a new download of it will do)",
            Self::OnlyFlaggedLate(lms) => return write!(f, "{lms} flags the work as late, but not by how much"),
            Self::UnreadableTime => "the worksheet's time is unreadable (one downloaded in English and not saved again will do)",
            Self::NoTimeInWorksheet => "the worksheet does not say when the work came in",
            Self::NoWorksheetRow => "nothing says when the work came in (a Moodle worksheet does, with --worksheet)",
            Self::AmbiguousDate => "the worksheet's date could be day first or month first (one that was not saved again will do)",
            Self::OtherTimeZone => "the worksheet shows another due date than [deadline], so it may be in another time zone (download it with a Moodle profile in the course's zone, or make the two dates agree)",
            Self::UnclearDueDate => "the work is late, but the worksheet shows an extension or a due date that is not clear",
            Self::SourcesCameEarlier => "the sources came in earlier, and a late attempt changed only other files",
            Self::NewWorkAtOldTime => "the work has changed, but the worksheet still gives the time of the earlier work (a new download of it will do)",
            Self::OldWorkAtNewTime => "the same work was in earlier than the worksheet now says (it was handed in again, or the class must be downloaded anew)",
            Self::OnlyLastAttemptTooLate => "the last attempt is past max_days_late, but an earlier one is not (to grade that one, name it as the `folder`)",
        })
    }
}

impl Arrival<'_> {
    /// The time that the worksheet gives for the work in the download, if that is certain.
    pub fn worksheet_time(&self, deadline: &Deadline) -> Option<Timestamp> {
        let is_downloaded = self.lms.source.download.times == SubmissionTimes::InWorksheet
            && self.origin.added.is_none();
        let is_in_zone = self.lms.clocks.iter().all(|clock| clock.ahead.is_zero());
        if is_downloaded && is_in_zone {
            self.timestamp(deadline)
        } else {
            None
        }
    }

    fn timestamp(&self, deadline: &Deadline) -> Option<Timestamp> {
        match self.possible_times() {
            &[time] => deadline.time_zone.to_timestamp(time).ok(),
            _ => None,
        }
    }

    /// The download's time, or else the worksheet's. There are several if its date is ambiguous.
    fn possible_times(&self) -> &[DateTime] {
        if self.origin.submitted_at.is_some() || self.doubt_about_added_work().is_some() {
            return self.origin.submitted_at.as_slice();
        }
        match self.rows().find(|row| row.states_time) {
            Some(row) => &row.submitted_at,
            None => &[],
        }
    }

    /// Why the worksheet's time is not that of work from `--add`.
    fn doubt_about_added_work(&self) -> Option<Uncertainty> {
        match self.origin.added? {
            Added::ByHand => Some(Uncertainty::AddedByHand),
            Added::Download { outdated_time } => {
                let time = outdated_time?;
                let is_outdated = self.rows().any(|row| row.submitted_at.contains(&time));
                is_outdated.then_some(Uncertainty::TimeIsFromBeforeAdding)
            }
        }
    }

    /// For work without a time: fails unless the LMS would have flagged it if it were late.
    fn check_on_time_without_time(&self) -> Result<(), Uncertainty> {
        if let Some(doubt) = self.doubt_about_added_work() {
            Err(doubt)
        } else if self.origin.flagged_late {
            Err(Uncertainty::OnlyFlaggedLate(self.lms.source.name))
        } else if self.lms.source.download.times == SubmissionTimes::LateFlagOnly {
            Ok(())
        } else if self.rows().any(|row| row.states_time) {
            Err(Uncertainty::UnreadableTime)
        } else if self.lms.rows.is_some() {
            Err(Uncertainty::NoTimeInWorksheet)
        } else {
            Err(Uncertainty::NoWorksheetRow)
        }
    }

    fn rows(&self) -> impl Iterator<Item = &Enrolment> {
        self.lms.rows.iter().flatten().copied()
    }

    fn decided_days(&self) -> Option<u16> {
        self.decision?.days_late
    }

    fn extension(&self) -> Option<Extension> {
        self.decision?.extension
    }
}

impl LatePolicy<'_> {
    pub fn has_penalty(&self) -> bool {
        self.deadline.penalty_per_day.is_some() || self.deadline.max_days_late.is_some()
    }

    pub fn submitted_at(&self) -> Option<Timestamp> {
        self.arrival.timestamp(self.deadline)
    }

    /// It is `None` for work that is on time.
    pub fn lateness(
        &self,
        earned: Points,
        max_grade: Points,
    ) -> Result<Option<Lateness>, Uncertainty> {
        let days = self.days_late()?;
        if days == 0 {
            return Ok(None);
        }
        Ok(Some(Lateness {
            days,
            penalty: self.penalty(days, earned, max_grade),
            dates: self.dates(),
        }))
    }

    /// The started days after the student's own deadline.
    fn days_late(&self) -> Result<u32, Uncertainty> {
        if let Some(days) = self.arrival.decided_days() {
            return Ok(days.into());
        }
        let Some(&time) = self.arrival.possible_times().first() else {
            self.arrival.check_on_time_without_time()?;
            return Ok(0);
        };
        let days = self.days_after(self.due(), time);
        self.check_worksheet(time, days)?;
        self.check_history(days)?;
        Ok(days)
    }

    /// Fails if another reading of the worksheet would not give `days`.
    fn check_worksheet(&self, time: DateTime, days: u32) -> Result<(), Uncertainty> {
        let (arrival, due) = (&self.arrival, self.due());
        for &other_time in arrival.possible_times() {
            if self.days_after(due, other_time) != days {
                return Err(Uncertainty::AmbiguousDate);
            }
        }
        for &clock in arrival.lms.clocks {
            if self.days_after(self.due_on(clock), time) != days {
                return Err(Uncertainty::OtherTimeZone);
            }
        }
        let has_unclear_date = |row: &Enrolment| {
            let unclear_extension = row.extended_to.as_ref().is_some_and(|ends| ends.len() != 1);
            let unclear_due = row.due_at.len() > 1 && !row.due_at.contains(&self.deadline.due.0);
            unclear_extension || unclear_due
        };
        if days > 0 && arrival.extension().is_none() && arrival.rows().any(has_unclear_date) {
            return Err(Uncertainty::UnclearDueDate);
        }
        Ok(())
    }

    /// Fails if an earlier attempt or an earlier download casts doubt on `days`.
    fn check_history(&self, days: u32) -> Result<(), Uncertainty> {
        let (origin, due) = (self.arrival.origin, self.due());
        let gives_other_days = |time| self.days_after(due, time) != days;
        if origin.sources_submitted_at.is_some_and(gives_other_days) {
            return Err(Uncertainty::SourcesCameEarlier);
        }
        match self.arrival.mismatch {
            Some(Mismatch::NewWorkAtOldTime) => return Err(Uncertainty::NewWorkAtOldTime),
            Some(Mismatch::OldWorkAtNewTime { first })
                if gives_other_days(self.deadline.time_zone.to_datetime(first)) =>
            {
                return Err(Uncertainty::OldWorkAtNewTime);
            }
            _ => {}
        }
        let would_count = |&time: &DateTime| !self.is_too_late(self.days_after(due, time));
        if self.is_too_late(days) && origin.earlier_attempts.iter().any(would_count) {
            return Err(Uncertainty::OnlyLastAttemptTooLate);
        }
        Ok(())
    }

    fn is_too_late(&self, days: u32) -> bool {
        let limit = self.deadline.max_days_late;
        limit.is_some_and(|limit| days > limit.into())
    }

    /// The student's own deadline, if the worksheet is in the course's time zone.
    fn due(&self) -> DateTime {
        self.due_on(self.arrival.lms.clocks[0])
    }

    /// The student's own deadline, as the worksheet would show it. An extension in
    /// `decisions.toml` wins over the LMS's, and a group has the latest deadline of its members.
    fn due_on(&self, clock: SheetClock) -> DateTime {
        let usual = self.deadline.due.0.saturating_add(clock.ahead);
        let end_of = |extension| match extension {
            Extension::By(span) => usual.saturating_add(span),
            Extension::Until(time) => time.saturating_add(clock.ahead),
        };
        let in_lms = self
            .arrival
            .rows()
            .map(|row| clock.due_of(row, usual))
            .max();
        let decided = self.arrival.extension().map(end_of);
        let mut due = decided.or(in_lms).unwrap_or(usual);
        for decision in &self.arrival.lms.member_extensions {
            if let Some(extension) = decision.extension {
                due = due.max(end_of(extension));
            }
        }
        due
    }

    /// The two times that the days were counted between, unless the staff have set the days.
    fn dates(&self) -> Option<LateDates> {
        if self.arrival.decided_days().is_some() {
            return None;
        }
        let &[submitted] = self.arrival.possible_times() else {
            return None;
        };
        Some(LateDates {
            due: self.due(),
            submitted,
            time_zone: self.deadline.time_zone.iana_name().map(str::to_owned),
        })
    }

    /// Both are wall-clock times, so a day on which the clocks change counts as one day.
    fn days_after(&self, due: DateTime, time: DateTime) -> u32 {
        let to_minute = |time: DateTime| time.date().at(time.hour(), time.minute(), 0, 0);
        let minutes = to_minute(time).duration_since(to_minute(due)).as_mins();
        match u64::try_from(minutes) {
            Ok(minutes) if minutes > self.deadline.grace_minutes.into() => {
                minutes.div_ceil(MINUTES_PER_DAY) as u32
            }
            _ => 0,
        }
    }

    /// It is never more than what was earned.
    fn penalty(&self, days: u32, earned: Points, max_grade: Points) -> Points {
        if self.is_too_late(days) {
            return earned;
        }
        let base = match self.deadline.percent_of {
            PercentOf::Maximum => max_grade,
            PercentOf::Earned => earned,
        };
        let per_day = match self.deadline.penalty_per_day {
            None => Points::ZERO,
            Some(DailyPenalty::Points(points)) => points,
            Some(DailyPenalty::Percent(percent)) => base * (percent / 100.0),
        };
        let penalty = Points((per_day * f64::from(days)).0.min(earned.0));
        // Adding points rounds them, which removes the error of the multiplications.
        penalty + Points::ZERO
    }
}
