//! Where a submission came from.

use serde::{Deserialize, Serialize};

/// How many digits of a commit's id are shown.
pub const SHORT_COMMIT_ID: usize = 7;

/// Like `Asia/Taipei` or `+08`.
pub fn zone_name(zone: &jiff::tz::TimeZone) -> String {
    match zone.iana_name() {
        Some(name) => name.to_owned(),
        None => zone.to_offset(jiff::Timestamp::UNIX_EPOCH).to_string(),
    }
}

/// What the download says of a submission.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The wall-clock time that the download states, in the course's time zone.
    pub submitted_at: Option<jiff::civil::DateTime>,
    /// The attempt or commit that counts, where the work has a history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<CountedAttempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lms_due: Option<LmsDue>,
    /// The times of the attempts before it that were less late, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<jiff::civil::DateTime>,
    /// When the sources came in, if later attempts changed only other files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources_submitted_at: Option<jiff::civil::DateTime>,
    /// Canvas says that work was late, but not by how much.
    pub flagged_late: bool,
    /// Further identifiers that a sheet or a TA may know the student by, such as a user name.
    pub aliases: Vec<String>,
    /// The worksheet shows that it is a Moodle group's, whose number may be a participant's too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_worksheet_group: bool,
    /// Moodle could give feedback under this id to somebody else, as it may be a group's.
    #[serde(
        rename = "is_group",
        default,
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub has_ambiguous_id: bool,
    /// The group whose work this is, where each member has a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Those whose work it is, by the LMS or by the course's roster.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// The file in whose place Canvas takes feedback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Attachment>,
    /// Brightspace's name for the latest attempt, under which it takes feedback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<Added>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CountedAttempt {
    pub kind: AttemptKind,
    /// The number of an LMS's attempt, or the id of a commit.
    pub label: String,
    /// The zone that its time is given in, if the assignment has a deadline.
    pub time_zone: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<TimeDoubt>,
    /// Set where there were several to choose from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<ChoiceStamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttemptKind {
    Upload,
    Commit,
    /// The files in a repository's folder, where they differ from its last commit.
    Uncommitted,
}

/// Why the time of a commit may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimeDoubt {
    ImplausibleDate,
    /// The clone lacks the earlier commits.
    ShallowClone,
}

/// Shows whether the same attempt would still be chosen, after a new extension or the like.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChoiceStamp {
    /// The time of the newest attempt that has one.
    pub last_at: jiff::civil::DateTime,
    /// A digest of the terms that the choice depended on.
    pub terms: String,
}

/// The due date that the LMS has for a submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LmsDue {
    pub at: jiff::Timestamp,
    /// Whether it is from an extension or an override.
    pub is_own: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// The surest first: an e-mail address, then a student number.
    pub ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub id: String,
    /// Else it is a source.
    pub is_archive: bool,
}

/// How work that `--add` brought came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Added {
    /// Past the LMS, which so does not know when.
    ByHand,
    Download {
        /// A worksheet that gives this time speaks of earlier work.
        outdated_time: Option<jiff::civil::DateTime>,
    },
}

#[cfg(test)]
mod tests {
    use super::Origin;

    #[test]
    fn is_group_in_a_report_means_that_the_id_may_be_a_groups() {
        let stored = r#"{"submitted_at":null,"flagged_late":false,"aliases":[],"is_group":true}"#;
        let origin: Origin = serde_json::from_str(stored).unwrap();
        assert!(origin.has_ambiguous_id && !origin.is_worksheet_group);
        assert_eq!(serde_json::to_value(origin).unwrap()["is_group"], true);
    }
}
