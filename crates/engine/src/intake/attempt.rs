//! The states that a student's work has been in: an LMS's attempts, or a repository's commits.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use model::{AttemptKind, CountedAttempt, TimeDoubt, zone_name};

use super::Upload;
use super::git::Snapshots;
use super::item::Item;

/// The shortest start of a commit's id that git itself takes.
const MIN_COMMIT_PREFIX: usize = 4;

#[derive(Clone, Debug)]
pub struct Attempt {
    pub kind: AttemptKind,
    /// The number of an LMS's attempt, or the id of a commit.
    pub label: String,
    pub time: Option<Moment>,
    /// When another attempt first took its place.
    pub replaced_at: Option<Moment>,
    pub doubt: Option<TimeDoubt>,
    /// The later commits that have the same files.
    pub(super) repeats: Vec<String>,
    pub(super) files: AttemptFiles,
}

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Exact(Timestamp),
    /// As the LMS shows it, which is taken to be in the course's time zone.
    WallClock(DateTime),
}

#[derive(Clone, Debug)]
pub(super) enum AttemptFiles {
    /// Those of the upload, without as many of its last attempts.
    WithoutLast(usize),
    /// Its own, or why it has none.
    Whole(Result<Vec<Item>, String>),
    /// Those of a tree in a repository, or none if the commit lacks the assignment's folder.
    Tree(Arc<Snapshots>, Option<gix_hash::ObjectId>),
}

impl Moment {
    pub fn in_zone(self, zone: &TimeZone) -> DateTime {
        match self {
            Self::Exact(time) => zone.to_datetime(time),
            Self::WallClock(time) => time,
        }
    }
}

impl Attempt {
    /// An LMS's attempts, from their numbers, times and files. Both lists have the newest first.
    pub(super) fn series(
        attempts: impl IntoIterator<Item = (usize, Option<Moment>, AttemptFiles)>,
    ) -> Vec<Self> {
        let mut series: Vec<Self> = Vec::new();
        for (number, time, files) in attempts {
            series.push(Self {
                kind: AttemptKind::Upload,
                label: number.to_string(),
                time,
                replaced_at: series.last().and_then(|next| next.time),
                doubt: None,
                repeats: Vec::new(),
                files,
            });
        }
        series
    }

    /// Whether the staff mean this one by a number, or by the start of a commit's id.
    pub fn is_called(&self, typed: &str) -> bool {
        if self.kind != AttemptKind::Commit {
            return self.label == typed;
        }
        let mut ids = self.repeats.iter().chain([&self.label]);
        typed.len() >= MIN_COMMIT_PREFIX && ids.any(|id| id.starts_with(typed))
    }
}

impl Upload {
    /// The work as it stood at one of its `attempts`, with the time of that.
    pub fn as_of(&self, attempt: &Attempt, zone: &TimeZone) -> Self {
        let (parts, earlier_parts) = match &attempt.files {
            AttemptFiles::WithoutLast(0) => (self.parts.clone(), self.earlier_parts.clone()),
            AttemptFiles::WithoutLast(count) => (
                Ok(self.earlier_parts[count - 1].clone()),
                self.earlier_parts[*count..].to_vec(),
            ),
            AttemptFiles::Whole(parts) => (parts.clone(), Vec::new()),
            AttemptFiles::Tree(snapshots, tree) => (snapshots.parts_of(*tree), Vec::new()),
        };
        let mut upload = Self {
            origin: self.origin.clone(),
            notes: self.notes.clone(),
            remarks: self.remarks.clone(),
            doubt: self.doubt.clone(),
            course_names: Arc::clone(&self.course_names),
            earlier_parts,
            is_unpacked: self.is_unpacked,
            subfolder: self.subfolder.clone(),
            ..Self::new(self.id.clone(), self.name.clone(), self.lms, parts)
        };
        upload.date_by(attempt, Some(zone));
        upload
    }

    /// Gives the work the name of an attempt, and its time if there is a zone to give that in.
    pub fn date_by(&mut self, attempt: &Attempt, zone: Option<&TimeZone>) {
        if let Some(zone) = zone {
            self.origin.submitted_at = attempt.time.map(|time| time.in_zone(zone));
        }
        self.origin.attempt = Some(CountedAttempt {
            kind: attempt.kind,
            label: attempt.label.clone(),
            time_zone: zone.map(zone_name),
            doubt: attempt.doubt,
            choice: None,
        });
    }
}
