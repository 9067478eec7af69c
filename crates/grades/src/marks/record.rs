//! One line of a marker's journal. The desk's page sends and receives records in this same form.

use jiff::Timestamp;
use model::{Cause, Comment, Points, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::comment::{DeskComment, ReadFile};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub(super) id: String,
    /// The marker's name.
    #[serde(default)]
    pub by: String,
    #[serde(default)]
    pub at: Timestamp,
    /// The ids of the records that no longer count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) replaces: Vec<String>,
    /// The student's id, unless it is about the rubric.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student: Option<String>,
    /// The digest of the upload that the marker saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) work: Option<String>,
    /// Null only takes back what the record replaces. A line without the key is damaged.
    #[serde(rename = "says", deserialize_with = "Option::deserialize")]
    pub(super) content: Option<Content>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Content {
    #[serde(rename = "item")]
    Item(ItemDefinition),
    #[serde(rename = "part")]
    Selection(RubricSelection),
    #[serde(rename = "comment")]
    Comment(DeskComment),
    #[serde(rename = "review")]
    Settlement(Settlement),
}

/// A rubric item, as a marker made or changed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ItemDefinition {
    pub key: String,
    /// The name of its manual part.
    pub part: String,
    pub text: String,
    pub points: Points,
    /// The points that `autograde.toml` gave it then. If those change later, they win.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points_in_settings: Option<Points>,
}

/// All that a marker gave one student in one manual part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RubricSelection {
    pub part: String,
    /// The keys of the rubric items.
    pub items: Vec<String>,
    /// Points that are added besides the items.
    pub adjust: Points,
    /// What the part was worth when its mark was typed. `adjust` counts from that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed_out_of: Option<Points>,
    pub done: bool,
    /// The mark in `marks.csv` that the marker saw and decided against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrules: Option<Points>,
}

/// Ends a review, with the proposed score unless it has its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Settlement {
    pub cause: Cause,
    /// The further causes that it settles. Records of 0.2.0 lack the list, and settle the whole
    /// review that begins with `cause`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also: Option<Vec<Cause>>,
    pub score: Option<Points>,
    pub reason: Option<String>,
    /// For new work: the keys of the earlier marks and decisions that the marker saw and kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirms: Vec<String>,
}

impl Record {
    /// As the student reads it.
    pub fn comment(&self) -> Option<Comment> {
        match &self.content {
            Some(Content::Comment(comment)) => Some(comment.for_student()),
            _ => None,
        }
    }

    /// Lets a new comment on the student's present work find its line in later work.
    pub fn quote_line(&mut self, student: &SubmissionReport, read: &ReadFile<'_>) {
        if let Some(Content::Comment(comment)) = &mut self.content
            && self.work == student.upload_digest
        {
            comment.add_quote(student, read);
        }
    }

    pub(super) fn follow_line(&mut self, student: &SubmissionReport, read: &ReadFile<'_>) {
        let is_same_work = self.work.is_none() || self.work == student.upload_digest;
        if let Some(Content::Comment(comment)) = &mut self.content {
            comment.follow(student, is_same_work, read);
        }
    }

    pub(super) fn item(&self) -> Option<&ItemDefinition> {
        match &self.content {
            Some(Content::Item(item)) => Some(item),
            _ => None,
        }
    }

    pub(super) fn selection(&self) -> Option<&RubricSelection> {
        match &self.content {
            Some(Content::Selection(selection)) => Some(selection),
            _ => None,
        }
    }

    pub(super) fn settlement(&self) -> Option<&Settlement> {
        match &self.content {
            Some(Content::Settlement(settlement)) => Some(settlement),
            _ => None,
        }
    }
}

impl Settlement {
    /// Which causes it settles, of a review that has `causes`. A marker's own score settles all.
    pub fn settled_causes(&self, causes: &[Cause]) -> Vec<Cause> {
        let is_whole_review_of_0_2 = self.also.is_none() && causes.first() == Some(&self.cause);
        if self.score.is_some() || is_whole_review_of_0_2 {
            return causes.to_vec();
        }
        let mut settled = vec![self.cause];
        settled.extend(self.also.iter().flatten());
        settled
    }
}
