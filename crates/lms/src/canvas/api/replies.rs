//! The parts of Canvas's replies that are used, under its own names.

use jiff::Timestamp;
use serde::Deserialize;
use url::form_urlencoded;

use crate::api::class::{Attempt, RemoteFile};
use crate::canvas::renaming::is_renamed_from;

#[derive(Deserialize)]
pub(super) struct Settings {
    pub name: String,
    pub due_at: Option<Timestamp>,
    pub points_possible: Option<f64>,
    pub grading_type: String,
    pub group_category_id: Option<u64>,
    pub grade_group_students_individually: Option<bool>,
    pub anonymous_grading: Option<bool>,
    /// It ends when the grades are posted.
    pub anonymize_students: Option<bool>,
    pub moderated_grading: Option<bool>,
    pub grades_published: Option<bool>,
    pub post_manually: Option<bool>,
    pub use_rubric_for_grading: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct User {
    pub id: u64,
    pub name: String,
    pub email: Option<String>,
    pub sis_user_id: Option<String>,
    pub login_id: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Group {
    pub id: u64,
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct GroupMember {
    pub id: u64,
}

#[derive(Clone, Deserialize)]
pub(super) struct Submission {
    pub user_id: u64,
    #[serde(flatten)]
    pub current: Version,
    #[serde(default)]
    pub submission_history: Vec<Version>,
    /// The student's own, with any override.
    pub cached_due_date: Option<Timestamp>,
    /// The group that it was handed in for.
    pub group: Option<GroupStub>,
    pub excused: Option<bool>,
    pub late: Option<bool>,
    pub seconds_late: Option<f64>,
    pub late_policy_status: Option<String>,
    pub points_deducted: Option<f64>,
    pub score: Option<f64>,
    pub entered_score: Option<f64>,
    pub grader_id: Option<i64>,
    pub grade_matches_current_submission: Option<bool>,
    #[serde(default)]
    pub submission_comments: Vec<Comment>,
}

#[derive(Clone, Deserialize)]
pub(super) struct GroupStub {
    pub id: Option<u64>,
}

/// One attempt.
#[derive(Clone, Deserialize)]
pub(super) struct Version {
    pub attempt: Option<u32>,
    pub submitted_at: Option<Timestamp>,
    submission_type: Option<String>,
    attachments: Option<Vec<Attachment>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Attachment {
    id: u64,
    pub display_name: String,
    /// As it was uploaded, encoded as in a form.
    filename: Option<String>,
    size: Option<u64>,
    url: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Comment {
    pub id: u64,
    /// It is absent for a student under anonymous grading.
    pub author_id: Option<u64>,
    pub comment: Option<String>,
    pub attachments: Option<Vec<Attachment>>,
}

impl Attachment {
    /// Without the suffix that Canvas adds to a name that the student has used before.
    fn original_name(&self) -> String {
        let encoded = self.filename.as_deref().unwrap_or_default();
        match form_urlencoded::parse(encoded.as_bytes()).next() {
            Some((name, _)) if is_renamed_from(&self.display_name, &name) => name.into_owned(),
            _ => self.display_name.clone(),
        }
    }
}

impl Version {
    /// It is `None` if nothing was handed in.
    pub fn attempt(&self) -> Option<Attempt> {
        let mut attempt = Attempt {
            number: self.attempt.unwrap_or(1).max(1),
            at: Some(self.submitted_at?),
            ..Attempt::default()
        };
        match self.submission_type.as_deref()? {
            "online_upload" => attempt.files = self.files(),
            "online_text_entry" => attempt.typed.push("online text".to_owned()),
            "online_url" => attempt.typed.push("a link".to_owned()),
            _ => attempt.typed.push("work that is no file".to_owned()),
        }
        Some(attempt).filter(|attempt| !attempt.is_empty())
    }

    fn files(&self) -> Vec<RemoteFile> {
        let attachments = self.attachments.as_deref().unwrap_or_default();
        let names = Vec::from_iter(attachments.iter().map(Attachment::original_name));
        let mut files = Vec::new();
        for (attachment, name) in attachments.iter().zip(&names) {
            let is_unique = names.iter().filter(|other| *other == name).count() == 1;
            let path = if is_unique {
                name
            } else {
                &attachment.display_name
            };
            files.push(RemoteFile {
                path: path.clone(),
                size: attachment.size.unwrap_or(0),
                version: attachment.id.to_string(),
                url: attachment.url.clone().unwrap_or_default(),
            });
        }
        files
    }
}

impl Submission {
    /// Those with work, the oldest first.
    pub fn attempts(&self) -> Vec<Attempt> {
        // Of two versions of one attempt, the newer counts.
        let versions = self.submission_history.iter().chain([&self.current]).rev();
        let mut attempts = Vec::from_iter(versions.filter_map(Version::attempt));
        attempts.sort_by_key(|attempt| attempt.number);
        attempts.dedup_by_key(|attempt| attempt.number);
        attempts
    }

    pub fn stamp(&self) -> Option<String> {
        self.current.attempt().as_ref().map(Attempt::stamp)
    }

    pub fn is_excused(&self) -> bool {
        self.excused == Some(true)
    }
}
