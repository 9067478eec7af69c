//! Why it is not known how late work is, and what the staff can do about that.

use std::fmt;

use engine::assignment::Decisions;
use model::TimeDoubt;

#[derive(Clone, Debug, PartialEq, Eq)]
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
    LaterDueInLms,
    Uncommitted,
    Commit(TimeDoubt),
    ChoiceIsOutdated,
    CopyOfUnknownAttempt,
    UnknownStudent,
    /// With the name of the earlier assignment.
    SlipDaysOpen(String),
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
            Self::OnlyLastAttemptTooLate => "the last attempt is past max_days_late, but an earlier one is not",
            Self::LaterDueInLms => "the LMS has a later due date than [deadline] (making them agree will do)",
            Self::Uncommitted => "some of the work is in no commit",
            Self::Commit(TimeDoubt::ImplausibleDate) => "the work seems late by a commit's date that is implausible",
            Self::Commit(TimeDoubt::ShallowClone) => "the last commit is late, and the clone lacks earlier ones (`git fetch --unshallow` will do)",
            Self::ChoiceIsOutdated => "the attempts were dated and chosen under other terms",
            Self::CopyOfUnknownAttempt => "it is not clear which attempt the corrected folder is a copy of",
            Self::UnknownStudent => "the work is late, and it is not known whose slip days or accommodation apply (a roster that ties it to one student will do)",
            Self::SlipDaysOpen(assignment) => return write!(f, "the work is late, and the slip days spent on {assignment} are not known"),
        })
    }
}

impl Uncertainty {
    pub fn remedy(&self) -> String {
        let keys = match self {
            Self::ChoiceIsOutdated => return "grade this assignment again".to_owned(),
            Self::SlipDaysOpen(assignment) => {
                return format!("grade {assignment}, and settle its lateness");
            }
            Self::Uncommitted => "days_late to grade it, or attempt = \"last\" to leave it out,",
            Self::OnlyLastAttemptTooLate => "attempt = \"best\" or \"last\", or days_late,",
            Self::CopyOfUnknownAttempt => "attempt",
            Self::SourcesCameEarlier | Self::Commit(_) => "days_late or attempt",
            _ => "days_late",
        };
        format!("set {keys} in {}", Decisions::FILE_NAME)
    }
}
