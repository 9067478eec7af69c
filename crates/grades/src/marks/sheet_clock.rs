//! Works out whether a worksheet's times are in the course's time zone.
//!
//! Moodle writes times in the zone of whoever downloads them, and does not name it. But it shows
//! its own due date: in a column, or by how late it calls each student. If that is some hours from
//! the course's deadline, either the zone or the deadline differs.

use std::ops::RangeInclusive;

use engine::assignment::deadline::Deadline;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use lms::Enrolment;

/// The offsets of the world's time zones from UTC.
const ZONE_MINUTES: RangeInclusive<i64> = -12 * 60..=14 * 60;
/// Every zone's offset is a multiple of this.
const ZONE_STEP_MINUTES: i64 = 15;

/// One way to read the worksheet's times.
#[derive(Clone, Copy)]
pub(super) struct SheetClock {
    /// How far its times are ahead of the course's.
    pub ahead: SignedDuration,
    due_column: DueColumn,
}

/// Whether the due date in a student's row is that student's deadline.
#[derive(Clone, Copy)]
enum DueColumn {
    Counts,
    CountsIfLater,
    Ignored,
}

impl SheetClock {
    /// Every reading that `rows` allow. The first is in the course's time zone.
    pub fn all_of(rows: &[Enrolment], deadline: &Deadline) -> Vec<Self> {
        let clock = |minutes, due_column| Self {
            ahead: SignedDuration::from_mins(minutes),
            due_column,
        };
        let shifts = possible_shifts(rows, deadline);
        if shifts.contains(&0) {
            return vec![clock(0, DueColumn::Counts)];
        }
        // Either the LMS has another deadline than the course, or its times are shifted.
        let mut clocks = vec![
            clock(0, DueColumn::Ignored),
            clock(0, DueColumn::CountsIfLater),
        ];
        clocks.extend(shifts.iter().map(|&shift| clock(shift, DueColumn::Counts)));
        clocks
    }

    /// The deadline of one row, with its override and its extension. `usual` is the course's
    /// deadline. Both are as the worksheet would show them.
    pub fn due_of(self, row: &Enrolment, usual: DateTime) -> DateTime {
        let is_usual = |due: DateTime| nearest_zone_step(due.duration_since(usual).as_mins()) == 0;
        let due = match (&row.due_at[..], self.due_column) {
            (&[own], DueColumn::Counts) if !is_usual(own) => own,
            (&[own], DueColumn::CountsIfLater) => own.max(usual),
            _ => usual,
        };
        match row.extended_to.iter().flatten().min() {
            Some(&extended) => extended.max(due),
            None => due,
        }
    }
}

/// By how many minutes the worksheet's due date may be after the course's, as far as another time
/// zone could explain that.
fn possible_shifts(rows: &[Enrolment], deadline: &Deadline) -> Vec<i64> {
    let due = deadline.due.0;
    let instant = deadline.instant();
    let own_zone = i64::from(deadline.time_zone.to_offset(instant).seconds()) / 60;
    let has_due_column = !rows.is_empty() && rows.iter().all(|row| !row.due_at.is_empty());

    let mut shifts = Vec::new();
    for zone in ZONE_MINUTES {
        let shift = zone - own_zone;
        let shifted = due.saturating_add(SignedDuration::from_mins(shift));
        let is_possible = if has_due_column {
            rows.iter().any(|row| row.due_at.contains(&shifted))
        } else {
            rows.iter().all(|row| status_fits(row, shifted, deadline))
        };
        if is_possible {
            shifts.push(nearest_zone_step(shift));
        }
    }
    shifts.dedup();
    shifts
}

/// Rounds, as one person's 23:59 is another's 23:55 or 00:00.
fn nearest_zone_step(minutes: i64) -> i64 {
    (minutes + ZONE_STEP_MINUTES / 2).div_euclid(ZONE_STEP_MINUTES) * ZONE_STEP_MINUTES
}

/// Whether the row could have its status if `due` were the assignment's due date.
fn status_fits(row: &Enrolment, due: DateTime, deadline: &Deadline) -> bool {
    let has_own_date = row.extended_to.is_some() || !row.due_at.is_empty();
    let submitted = match row.submitted_at[..] {
        [submitted] if !has_own_date => submitted,
        _ => return true,
    };
    let instant = |time| deadline.time_zone.to_timestamp(time);
    let (Ok(submitted), Ok(due)) = (instant(submitted), instant(due)) else {
        return true;
    };
    row.punctuality.agrees_with(submitted.duration_since(due))
}
