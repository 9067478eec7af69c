//! The report: the shape of `report.json`, and all that any other format may know.
//!
//! Names and messages may hold any text of a user's. Each format escapes them for itself.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Not;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::notebook::CellStarts;
use super::{
    Cause, Detail, Excerpt, Limits, NotebookOutputs, Obstacle, Origin, Points, Protection, Verdict,
    Visibility,
};

pub const REPORT_SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub kind: ReportKind,
    pub title: String,
    pub protection: Protection,
    /// The `--filter` globs. A filtered report is not a whole grade.
    pub filter: Vec<String>,
    pub shard: Option<ShardStamp>,
    /// Where a class came from.
    pub lms: Option<LmsId>,
    /// For the staff: what in the download belongs to nobody, and the like.
    pub notes: Vec<String>,
    pub cases: Vec<CaseInfo>,
    pub submissions: Vec<SubmissionReport>,
}

/// The automatic part alone. It can be marked again and again without judging.
#[derive(Clone, Debug)]
pub struct AutoReport {
    pub unmarked: Report,
    /// For each submission, why it has no score, in words for the staff.
    pub obstacles: Vec<Option<Obstacle>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportKind {
    /// From `run`: one submission.
    Run,
    /// From `grade`: a class.
    Class,
}

/// Names an LMS, like `moodle`, or is `folder` for a plain class. The `lms` crate knows what each
/// can do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LmsId(String);

impl LmsId {
    pub fn new(id: &str) -> Self {
        Self(id.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Which part of which work a report covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardStamp {
    /// From 1.
    pub index: u32,
    pub count: u32,
    /// Equal in all shards of the same cases, settings and submissions.
    pub work_digest: String,
}

/// What is the same about a case for every student.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseInfo {
    pub name: String,
    /// A hidden test's number with its real name, as in `unit/3 (test_empty)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_name: Option<String>,
    pub group: Option<String>,
    pub hidden: bool,
    /// Whether students see it although it is hidden, as `grade --show-hidden` asks.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub released: bool,
    /// When Gradescope shows its verdict.
    #[serde(default, skip_serializing_if = "Visibility::is_visible")]
    pub visibility: Visibility,
    pub max_score: Points,
    /// Whether its points are left out of the submission's maximum.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub extra_credit: bool,
    /// Null where hidden, as the default output limit tells the case's size.
    pub limits: Option<Limits>,
    /// The start of the input, for a case that somebody failed.
    pub input: Option<Excerpt>,
}

impl CaseInfo {
    /// The fullest name that this report has for it.
    pub fn label(&self) -> &str {
        self.full_name.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Graded,
    /// A person must look.
    #[default]
    Review,
    /// On the roster, with nothing handed in.
    Missing,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SubmissionReport {
    /// Unique in a report.
    pub id: String,
    pub name: String,
    pub status: Status,
    /// The automatic part: cases and handed-in outputs, less the findings' penalties.
    pub score: Option<Points>,
    pub max_score: Points,
    /// How far the score may lie above `max_score`.
    #[serde(default, skip_serializing_if = "Points::is_zero")]
    pub max_extra_credit: Points,
    /// Why a person must look.
    pub review_reason: Option<String>,
    pub review_cause: Option<Cause>,
    /// How the grader, the assignment or the machine failed on it. For the staff only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// What the grader would give, were the review settled as it guesses. For the staff only.
    pub proposal: Option<Proposal>,
    pub findings: Vec<Finding>,
    /// What the grader chose or repaired, such as one of two `main`s. The student sees these.
    pub notes: Vec<String>,
    pub builds: Vec<BuildReport>,
    /// What fallbacks have changed in the student's files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<SourceEdit>,
    /// One per entry of `Report::cases` and in that order, or none where nothing was judged.
    pub cases: Vec<CaseResult>,
    pub handed_in_outputs: Vec<HandedInOutput>,
    /// The command that reruns this submission; add `--filter` for one case.
    pub rerun: Vec<String>,
    /// The flags with which `run` judges it as `grade` did. For the staff only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub staff_flags: Vec<String>,
    /// The built-in problem of a hidden case that it failed, for which `stress` can make cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stress_problem: Option<String>,
    /// The names of the student's own files that its programs were made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// For each notebook among those, where its cells start.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub notebooks: BTreeMap<String, CellStarts>,
    /// Only the pages show these, so `report.json` is spared their pictures.
    #[serde(skip)]
    pub notebook_outputs: Vec<NotebookOutputs>,
    /// The submission's folder as the command's caller would write it, for CI annotations.
    pub source_folder: Option<String>,
    pub origin: Origin,
    /// The whole mark. Only `grade` gives one.
    pub mark: Option<Mark>,
    /// Equal for students whose sources are identical. For the staff only.
    pub source_digest: Option<String>,
    /// Changes with the work that was handed in. For the staff only.
    pub upload_digest: Option<String>,
    /// For the staff only, as they may tell of a hidden case or file.
    #[serde(default)]
    pub staff_notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub score: Points,
    /// The file that was taken as the program, where that is the doubt.
    pub main: Option<String>,
    /// Where the review has several causes, the reason for each. All must be accepted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reasons: BTreeMap<Cause, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    /// A rule's penalty stands on its first finding only.
    pub penalty: Points,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildReport {
    pub language: String,
    pub files: Vec<String>,
    /// Null for a program that needs no build.
    pub command: Option<String>,
    /// The compiler's first errors, where it failed.
    pub errors: Option<Excerpt>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceEdit {
    pub file: String,
    /// A unified diff, from the file as it was handed in.
    pub diff: Excerpt,
}

/// A compile error at a line of a student's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub file: String,
    pub line: u32,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub verdict: Verdict,
    pub score: Points,
    pub message: Option<String>,
    /// The staff's advice on a failure. Students see it on a hidden case too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    pub cpu_ms: Option<f64>,
    pub wall_ms: Option<f64>,
    pub memory_kib: Option<u64>,
    pub detail: Option<Arc<Detail>>,
}

impl CaseResult {
    /// Equal for students who print the same wrong answer.
    pub fn wrong_output_digest(&self) -> Option<&str> {
        if self.verdict != Verdict::WrongAnswer {
            return None;
        }
        self.detail.as_ref()?.output_digest.as_deref()
    }
}

/// An output file that the student handed in, checked like a program's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandedInOutput {
    /// The name of the case that it answers.
    pub case: String,
    /// Null where the student handed in none.
    pub file: Option<String>,
    pub verdict: Verdict,
    pub score: Points,
    pub max_score: Points,
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub manual: Vec<ManualMark>,
    pub submitted_at: Option<Timestamp>,
    pub late: Option<Lateness>,
    /// Only in a course that gives slip days.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slip_days: Option<SlipDays>,
    /// The TA's decisions about this student, in words, with their reasons.
    pub decisions: Vec<String>,
    /// Null for `review` and `missing`, and while a manual mark is blank.
    pub grade: Option<Points>,
    pub max_grade: Points,
    /// What the markers wrote for the student to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
}

/// On a line of one of the student's files, or else on the whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RubricItem {
    pub text: String,
    /// Negative for a deduction.
    pub points: Points,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ManualMark {
    pub name: String,
    pub score: Option<Points>,
    pub max_score: Points,
    /// The items that apply to this student.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rubric: Vec<RubricItem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lateness {
    /// Started days after the student's own deadline.
    pub days: u32,
    /// Started hours, where the penalty is by the hour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hours: Option<u32>,
    pub penalty: Points,
    /// Null where the staff set the days themselves.
    pub dates: Option<LateDates>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlipDays {
    /// On this assignment.
    pub used: u16,
    /// After this assignment. Null while those of an earlier one are not known.
    pub left: Option<u16>,
}

impl fmt::Display for SlipDays {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slip days: {} used for this assignment", self.used)?;
        match self.left {
            Some(left) => write!(f, ", {left} left"),
            None => write!(f, "; the rest are not counted yet"),
        }
    }
}

/// Wall-clock times.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LateDates {
    /// With any extension.
    pub due: jiff::civil::DateTime,
    pub submitted: jiff::civil::DateTime,
    pub time_zone: Option<String>,
}

/// The name, with the id where that says more.
pub fn name_and_id(name: &str, id: &str) -> String {
    if name.is_empty() || name == id {
        id.to_owned()
    } else {
        format!("{name} ({id})")
    }
}

impl CaseResult {
    pub fn has_overflowed_stack(&self) -> bool {
        let message = self.message.as_deref().unwrap_or_default();
        message.contains(crate::STACK_OVERFLOW)
    }
}

impl SubmissionReport {
    pub fn who(&self) -> String {
        name_and_id(&self.name, &self.id)
    }

    /// None if no notebook of this name was run for its outputs.
    pub fn outputs_of(&self, notebook: &str) -> Option<&NotebookOutputs> {
        let mut runs = self.notebook_outputs.iter();
        runs.find(|run| run.file == notebook)
    }

    /// Takes the score away, until a person has looked.
    pub fn set_aside(&mut self, cause: Cause, reason: &str) {
        (self.status, self.score) = (Status::Review, None);
        (self.review_cause, self.review_reason) = (Some(cause), Some(reason.to_owned()));
    }

    /// Sets it aside, with its score as judged. So provoking a review gains nothing.
    pub fn propose(&mut self, mut reasons: BTreeMap<Cause, String>, main: Option<String>) {
        let Some(&first) = reasons.keys().next() else {
            return;
        };
        let reason = Vec::from_iter(reasons.values().cloned()).join("; and ");
        if reasons.len() == 1 {
            reasons.clear();
        }
        self.proposal = self.score.map(|score| Proposal {
            score,
            main,
            reasons,
        });
        self.set_aside(first, &reason);
    }

    /// Every cause of its review.
    pub fn review_causes(&self) -> Vec<Cause> {
        match &self.proposal {
            Some(proposal) if !proposal.reasons.is_empty() => {
                proposal.reasons.keys().copied().collect()
            }
            _ => Vec::from_iter(self.review_cause),
        }
    }

    /// The key and value for `decisions.toml` that settle its review as proposed.
    pub fn proposed_decision(&self) -> Option<(&'static str, &str)> {
        Some(match &self.proposal.as_ref()?.main {
            Some(main) => ("main", main),
            None => ("accept", self.review_cause?.name()),
        })
    }

    /// Whether every case and handed-in output passed and no rule was broken.
    pub fn passed(&self) -> bool {
        self.status == Status::Graded
            && self.findings.is_empty()
            && self.verdicts().all(Verdict::passed)
    }

    /// The points of the cases and handed-in outputs, less the penalties, and never below zero.
    pub fn total(&self) -> Points {
        let handed_in = self.handed_in_outputs.iter().map(|output| output.score);
        let earned: Points = self
            .cases
            .iter()
            .map(|case| case.score)
            .chain(handed_in)
            .sum();
        let lost: Points = self.findings.iter().map(|finding| finding.penalty).sum();
        Points((earned - lost).0.max(0.0))
    }

    /// The verdicts of the cases, then of the handed-in outputs.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        let handed_in = self.handed_in_outputs.iter().map(|output| output.verdict);
        self.cases.iter().map(|case| case.verdict).chain(handed_in)
    }
}
