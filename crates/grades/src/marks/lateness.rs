//! How late work is, as far as the download, the worksheet and the staff make that certain.

use engine::assignment::deadline::Deadline;
use engine::assignment::{Decision, Extension};
use jiff::Timestamp;
use jiff::civil::DateTime;
use lms::download::SubmissionTimes;
use lms::{Enrolment, Lms};
use model::{Added, AttemptKind, LateDates, Lateness, Origin, Points, TimeDoubt, zone_name};

use super::bindings::Mismatch;
use super::course::Allowances;
use super::own_deadline::{Delay, OwnDeadline};
use super::sheet_clock::SheetClock;
use super::uncertainty::Uncertainty;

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
    pub allowances: &'a Allowances,
    pub mismatch: Option<Mismatch>,
}

/// The assignment's `[deadline]`, applied to one student's work.
pub(super) struct LatePolicy<'a> {
    pub own: OwnDeadline,
    arrival: Arrival<'a>,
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
        let attempt = self.origin.attempt.as_ref();
        if let Some(doubt) = self.doubt_about_added_work() {
            Err(doubt)
        } else if attempt.is_some_and(|attempt| attempt.kind == AttemptKind::Uncommitted) {
            Err(Uncertainty::Uncommitted)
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

    /// The student's own deadline, as the worksheet would show it. An extension in
    /// `decisions.toml` wins over the LMS's. Of that, a standing accommodation and those of a
    /// group's members, the latest counts.
    fn due_on(&self, clock: SheetClock, deadline: &Deadline) -> DateTime {
        let usual = deadline.due.0.saturating_add(clock.ahead);
        let end_of = |extension| match extension {
            Extension::By(span) => usual.saturating_add(span),
            Extension::Until(time) => time.saturating_add(clock.ahead),
        };
        let pulled = self.origin.lms_due.filter(|due| due.is_own);
        let pulled = pulled.map(|due| deadline.time_zone.to_datetime(due.at));
        let in_lms = pulled.or(self.rows().map(|row| clock.due_of(row, usual)).max());
        let due = self.extension().map(end_of).or(in_lms).unwrap_or(usual);

        let of_members = self.lms.member_extensions.iter();
        let of_members = of_members.filter_map(|decision| decision.extension);
        let standing = self
            .allowances
            .extensions
            .iter()
            .copied()
            .map(Extension::By);
        of_members.chain(standing).map(end_of).fold(due, Ord::max)
    }
}

impl<'a> LatePolicy<'a> {
    pub fn new(deadline: &Deadline, arrival: Arrival<'a>, max_grade: Points) -> Self {
        let slip_days = match &arrival.allowances.slip_days {
            Some(left) if deadline.takes_slip_days() => left.at_most,
            _ => 0,
        };
        let own = OwnDeadline {
            deadline: deadline.clone(),
            // As if the worksheet were in the course's time zone.
            due: arrival.due_on(arrival.lms.clocks[0], deadline),
            slip_days: slip_days.min(deadline.max_slip_days.unwrap_or(u16::MAX)),
            max_grade,
            decided_attempt: arrival.decision.and_then(|it| it.attempt.clone()),
            has_decided_days: arrival.decided_days().is_some(),
        };
        Self { own, arrival }
    }

    /// Whether the grade must wait for this to be cleared up.
    pub fn depends_on(&self, doubt: &Uncertainty) -> bool {
        let has_history = self.arrival.origin.attempt.is_some();
        self.own.deadline.penalises()
            || *doubt == Uncertainty::ChoiceIsOutdated
            || (has_history && self.own.counts_only_timely_work())
    }

    pub fn leaves_out_late_work(&self) -> bool {
        let (origin, own) = (self.arrival.origin, &self.own);
        let choice = origin.attempt.as_ref().and_then(|it| it.choice.as_ref());
        own.counts_only_timely_work()
            && origin.submitted_at.is_some_and(|time| own.is_on_time(time))
            && choice.is_some_and(|choice| !own.is_on_time(choice.last_at))
    }

    pub fn submitted_at(&self) -> Option<Timestamp> {
        self.arrival.timestamp(&self.own.deadline)
    }

    /// It is `None` for work that is on time.
    pub fn lateness(&self, delay: Delay, earned: Points) -> Option<Lateness> {
        delay.is_late().then(|| Lateness {
            days: delay.days,
            hours: delay.hours,
            penalty: self.own.penalty(delay, earned),
            dates: self.dates(),
        })
    }

    /// How long after the student's own deadline the work came in.
    pub fn delay(&self) -> Result<Delay, Uncertainty> {
        self.check_choice()?;
        let delay = if let Some(days) = self.arrival.decided_days() {
            Delay::of_days(days.into(), &self.own.deadline)
        } else if let Some(&time) = self.arrival.possible_times().first() {
            let delay = self.own.delay_at(time);
            self.check_worksheet(time, delay)?;
            self.check_own_deadline(time)?;
            self.check_history(delay)?;
            delay
        } else {
            self.arrival.check_on_time_without_time()?;
            Delay::default()
        };
        if delay.is_late() {
            self.check_slip_days()?;
        }
        Ok(delay)
    }

    /// Fails unless the attempt that was judged is surely the one that counts.
    fn check_choice(&self) -> Result<(), Uncertainty> {
        let Some(attempt) = &self.arrival.origin.attempt else {
            return Ok(());
        };
        if attempt.time_zone != Some(zone_name(&self.own.deadline.time_zone)) {
            return Err(Uncertainty::ChoiceIsOutdated);
        }
        let Some(stamp) = &attempt.choice else {
            return Ok(());
        };
        if self.own.choice_weighs_lateness(stamp.last_at) {
            self.check_slip_days()?;
            if self.own.decided_attempt.is_none() {
                self.check_own_deadline(stamp.last_at)?;
                let counted = self.arrival.origin.submitted_at.unwrap_or(stamp.last_at);
                if self.arrival.decision.is_some_and(|it| it.folder.is_some())
                    && self.own.delay_at(counted) != self.own.delay_at(stamp.last_at)
                {
                    return Err(Uncertainty::CopyOfUnknownAttempt);
                }
                if attempt.doubt == Some(TimeDoubt::ImplausibleDate) {
                    return Err(Uncertainty::Commit(TimeDoubt::ImplausibleDate));
                }
            }
        }
        if *stamp != self.own.choice_stamp(stamp.last_at) {
            return Err(Uncertainty::ChoiceIsOutdated);
        }
        Ok(())
    }

    fn check_slip_days(&self) -> Result<(), Uncertainty> {
        let left = self.arrival.allowances.slip_days.as_ref();
        match left.and_then(|left| left.open_in.clone()) {
            Some(assignment) if self.own.slip_days > 0 => {
                Err(Uncertainty::SlipDaysOpen(assignment))
            }
            _ => Ok(()),
        }
    }

    /// Fails if the student may have had more or less time than their deadline says.
    fn check_own_deadline(&self, time: DateTime) -> Result<(), Uncertainty> {
        let (arrival, delay) = (&self.arrival, self.own.delay_at(time));
        if delay.is_late() && arrival.allowances.is_unknown {
            return Err(Uncertainty::UnknownStudent);
        }
        // Staff may give more time than the LMS shows, but never silently less.
        if let Some(due) = arrival.origin.lms_due
            && arrival.extension().is_none()
            && self.delay_after(self.own.deadline.time_zone.to_datetime(due.at), time) < delay
        {
            return Err(Uncertainty::LaterDueInLms);
        }
        Ok(())
    }

    fn delay_after(&self, due: DateTime, time: DateTime) -> Delay {
        Delay::between(due, time, &self.own.deadline)
    }

    /// Fails if another reading of the worksheet would not give `delay`.
    fn check_worksheet(&self, time: DateTime, delay: Delay) -> Result<(), Uncertainty> {
        let (arrival, deadline) = (&self.arrival, &self.own.deadline);
        for &other_time in arrival.possible_times() {
            if self.own.delay_at(other_time) != delay {
                return Err(Uncertainty::AmbiguousDate);
            }
        }
        for &clock in arrival.lms.clocks {
            if self.delay_after(arrival.due_on(clock, deadline), time) != delay {
                return Err(Uncertainty::OtherTimeZone);
            }
        }
        let has_unclear_date = |row: &Enrolment| {
            let unclear_extension = row.extended_to.as_ref().is_some_and(|ends| ends.len() != 1);
            let unclear_due = row.due_at.len() > 1 && !row.due_at.contains(&deadline.due.0);
            unclear_extension || unclear_due
        };
        if delay.is_late() && arrival.extension().is_none() && arrival.rows().any(has_unclear_date)
        {
            return Err(Uncertainty::UnclearDueDate);
        }
        Ok(())
    }

    /// Fails if an earlier attempt or an earlier download casts doubt on `delay`.
    fn check_history(&self, delay: Delay) -> Result<(), Uncertainty> {
        let (origin, own) = (self.arrival.origin, &self.own);
        let gives_other_delay = |time| own.delay_at(time) != delay;
        match self.arrival.mismatch {
            Some(Mismatch::NewWorkAtOldTime) => return Err(Uncertainty::NewWorkAtOldTime),
            Some(Mismatch::OldWorkAtNewTime { first })
                if gives_other_delay(own.deadline.time_zone.to_datetime(first)) =>
            {
                return Err(Uncertainty::OldWorkAtNewTime);
            }
            _ => {}
        }
        if own.decided_attempt.is_some() || !delay.is_late() {
            return Ok(());
        }
        if let Some(doubt) = origin.attempt.as_ref().and_then(|attempt| attempt.doubt) {
            return Err(Uncertainty::Commit(doubt));
        }
        if origin.sources_submitted_at.is_some_and(gives_other_delay) {
            return Err(Uncertainty::SourcesCameEarlier);
        }
        self.check_slip_days()?;
        let would_count = |&time: &DateTime| !own.is_too_late(own.delay_at(time));
        if own.is_too_late(delay) && origin.earlier_attempts.iter().any(would_count) {
            return Err(Uncertainty::OnlyLastAttemptTooLate);
        }
        Ok(())
    }

    /// The two times that the delay was counted between, unless the staff have set the days.
    fn dates(&self) -> Option<LateDates> {
        if self.arrival.decided_days().is_some() {
            return None;
        }
        let &[submitted] = self.arrival.possible_times() else {
            return None;
        };
        Some(LateDates {
            due: self.own.due,
            submitted,
            time_zone: self.own.deadline.time_zone.iana_name().map(str::to_owned),
        })
    }
}
