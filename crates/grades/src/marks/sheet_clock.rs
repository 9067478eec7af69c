//! Whether a Moodle worksheet's times are on the course's clocks.
//!
//! Moodle writes times in the zone of whoever downloads them, and does not name it. But it shows
//! where its own due date lies: in a column, or by how late it calls each student. If that is some
//! hours from the course's deadline, either the zone or the deadline is another.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use lms::{Enrolment, Punctuality};

use super::Deadline;

/// The offsets of the world's time zones from UTC, and the step between them, in minutes.
const ZONES: std::ops::RangeInclusive<i64> = -12 * 60..=14 * 60;
const ZONE_STEP: i64 = 15;

/// One way to read the worksheet.
#[derive(Clone, Copy)]
pub(super) struct SheetClock {
    /// How far its clocks are ahead of the course's.
    pub ahead: SignedDuration,
    column: DueColumn,
}

#[derive(Clone, Copy)]
enum DueColumn {
    Counts,
    CountsIfLater,
    Ignored,
}

impl SheetClock {
    /// Every reading that `rows` allow. The first is on the course's clocks.
    pub fn all_of(rows: &[Enrolment], deadline: &Deadline) -> Vec<Self> {
        let clock = |minutes, column| Self {
            ahead: SignedDuration::from_mins(minutes),
            column,
        };
        let due = deadline.due.0;
        let instant = deadline.time_zone.to_timestamp(due).unwrap_or_default();
        let own_zone = i64::from(deadline.time_zone.to_offset(instant).seconds()) / 60;
        let is_moodles_due = |minutes: &i64| {
            let candidate = due.saturating_add(SignedDuration::from_mins(*minutes));
            if !rows.is_empty() && rows.iter().all(|row| !row.due_at.is_empty()) {
                rows.iter().any(|row| row.due_at.contains(&candidate))
            } else {
                rows.iter().all(|row| fits(row, candidate, deadline))
            }
        };
        let differences = ZONES.map(|zone| zone - own_zone).filter(is_moodles_due);
        let mut shifts = Vec::from_iter(differences.map(nearest_zone_step));
        shifts.dedup();
        if shifts.contains(&0) {
            return vec![clock(0, DueColumn::Counts)];
        }
        let mut clocks = vec![
            clock(0, DueColumn::Ignored),
            clock(0, DueColumn::CountsIfLater),
        ];
        clocks.extend(shifts.iter().map(|&shift| clock(shift, DueColumn::Counts)));
        clocks
    }

    /// The deadline of one row, with its override and its extension. All are on the sheet's clocks.
    pub fn due_of(self, row: &Enrolment, usual: DateTime) -> DateTime {
        let is_usual = |due: &DateTime| nearest_zone_step(due.duration_since(usual).as_mins()) == 0;
        let due = match (&row.due_at[..], self.column) {
            (&[own], DueColumn::Counts) if !is_usual(&own) => own,
            (&[own], DueColumn::CountsIfLater) => own.max(usual),
            _ => usual,
        };
        let extension = row.extended_to.iter().flatten().min();
        extension.map_or(due, |&end| end.max(due))
    }
}

/// One person's 23:59 is another's 23:55 or 00:00.
fn nearest_zone_step(minutes: i64) -> i64 {
    (minutes + ZONE_STEP / 2).div_euclid(ZONE_STEP) * ZONE_STEP
}

/// Whether Moodle would give the row its status, were `due` the assignment's due date.
fn fits(row: &Enrolment, due: DateTime, deadline: &Deadline) -> bool {
    let has_own_date = row.extended_to.is_some() || !row.due_at.is_empty();
    let (&[submitted], false) = (&row.submitted_at[..], has_own_date) else {
        return true;
    };
    let instant = |time| deadline.time_zone.to_timestamp(time);
    let (Ok(submitted), Ok(due)) = (instant(submitted), instant(due)) else {
        return true;
    };
    let late = submitted.duration_since(due).as_mins();
    match &row.punctuality {
        Punctuality::Unstated => true,
        Punctuality::OnTime => late <= 0,
        // Moodle gives the largest unit, and the next unless it is 0. The sheet hides the seconds.
        Punctuality::Late(numbers) => match (late / (24 * 60), late / 60 % 24, late % 60) {
            _ if late < 0 => false,
            (0, 0, 0) => numbers.len() == 1,
            (0, 0, minutes) => numbers.first() == Some(&minutes),
            (0, large, 0) | (large @ 1.., 0, _) => *numbers == [large],
            (0, large, small) | (large, small, _) => *numbers == [large, small],
        },
    }
}
