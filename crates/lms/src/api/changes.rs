//! What earlier pulls knew of a submission, and the LMS no longer says.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::pulled::{PulledAttempt, PulledSubmission};

const REPLACED_LATE: &str =
    "Work that was on time has been replaced by late work, and lies in pulled/.earlier/";
const OTHER_MEMBERS: &str = "The group's members have changed since its work was first pulled";

/// `due` is the class's date.
pub(super) fn recall(
    earlier: &[PulledSubmission],
    submissions: &mut [PulledSubmission],
    due: Option<Timestamp>,
) {
    let by_id: HashMap<_, _> = earlier.iter().map(|old| (&old.id, old)).collect();
    for new in submissions {
        let Some(&old) = by_id.get(&new.id) else {
            continue;
        };
        new.former_names.clone_from(&old.former_names);
        if old.members.is_empty() && !new.members.is_empty() {
            new.former_names.push(old.name.clone());
        }
        let changes = [
            (REPLACED_LATE, is_replaced_late(old, new, due)),
            (OTHER_MEMBERS, has_other_members(old, new)),
        ];
        for (remark, is_new) in changes {
            if is_new || old.remarks.iter().any(|it| it == remark) {
                new.remarks.push(remark.to_owned());
            }
        }
    }
}

/// In Moodle, a student can change the files of an attempt.
fn is_replaced_late(
    old: &PulledSubmission,
    new: &PulledSubmission,
    due: Option<Timestamp>,
) -> bool {
    let Some(due) = new.own_due.or(due) else {
        return false;
    };
    let was_on_time = |attempt: &PulledAttempt| {
        let mut before = old.attempts.iter().filter(|it| it.number == attempt.number);
        before.any(|it| it.at.is_some_and(|at| at <= due))
    };
    let mut late = new.attempts.iter().filter(|it| it.at > Some(due));
    late.any(was_on_time)
}

fn has_other_members(old: &PulledSubmission, new: &PulledSubmission) -> bool {
    let [before, now] =
        [old, new].map(|it| BTreeSet::from_iter(it.members.iter().map(|it| &it.name)));
    !old.attempts.is_empty() && !before.is_empty() && before.len() + now.len() > 2 && before != now
}
