//! A class's reviews by cause, each with the way to settle it.

use model::Cause;
use model::text::plural;

use super::SubmissionView;
use super::groups::group_by;

/// The reviews that have one cause.
pub(crate) struct ReviewGroup<'a> {
    pub cause: Cause,
    /// Each reason once, the most frequent first.
    pub reasons: Vec<ReviewReason<'a>>,
    /// For each student with a proposed score, the entry of `decisions.toml` that accepts it.
    pub decisions: Vec<DecisionEntry>,
}

pub(crate) struct ReviewReason<'a> {
    pub text: &'a str,
    pub students: Vec<usize>,
}

/// Two lines of TOML.
pub(crate) struct DecisionEntry {
    pub header: String,
    pub setting: String,
}

impl<'a> ReviewGroup<'a> {
    pub(super) fn all(students: &[SubmissionView<'a>]) -> Vec<Self> {
        let mut by_reason = group_by(students, |student| {
            let review = student.review.as_ref()?;
            Some((review.cause, review.reason))
        });
        by_reason.sort_by_key(|((cause, _), _)| *cause);

        let mut groups: Vec<Self> = Vec::new();
        for ((cause, text), members) in by_reason {
            let same_cause = groups.pop_if(|group| group.cause == cause);
            let mut group = same_cause.unwrap_or(Self {
                cause,
                reasons: Vec::new(),
                decisions: Vec::new(),
            });
            for &member in &members {
                group.decisions.extend(DecisionEntry::of(&students[member]));
            }
            group.reasons.push(ReviewReason {
                text,
                students: members,
            });
            groups.push(group);
        }
        groups
    }

    pub(super) fn student_count(&self) -> usize {
        let reasons = self.reasons.iter();
        reasons.map(|reason| reason.students.len()).sum()
    }

    /// `3 students: the code was written for another system`.
    pub(crate) fn heading(&self) -> String {
        let students = plural(self.student_count(), "student");
        format!("{students}: {}", self.cause.meaning())
    }

    pub(crate) fn how_to_settle(&self) -> String {
        let cause = self.cause;
        if cause == Cause::Grader {
            "Fix what the error names, then grade again.".to_owned()
        } else if !self.decisions.is_empty() {
            format!(
                "To settle all as proposed, repeat the command with `--accept {cause}`, which adds to decisions.toml:"
            )
        } else if cause == Cause::NewWork {
            format!("Change what was decided, or confirm it with `--accept {cause}`.")
        } else {
            "In decisions.toml, give a corrected `folder`, a `main` file or a `score`, then grade again."
                .to_owned()
        }
    }
}

impl DecisionEntry {
    fn of(student: &SubmissionView) -> Option<Self> {
        let (key, value) = student.submission.proposed_decision()?;
        let proposal = student.proposal()?;
        Some(Self {
            header: format!("[{}]", toml_string(&format!("id:{}", student.id))),
            setting: format!("{key} = {}  # {proposal}", toml_string(value)),
        })
    }
}

/// Quotes `text` so that no format needs to escape it further, and it can be copied as printed.
fn toml_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '#' => quoted += "\\u0023",
            ' '..='~' => quoted.push(c),
            _ if c.is_alphanumeric() => quoted.push(c),
            _ => quoted += &format!("\\U{:08X}", c as u32),
        }
    }
    quoted + "\""
}
