//! A class's reviews by cause, each with the way to settle it.

use model::text::plural;
use model::{Cause, Verdict};

use super::groups::group_by;
use super::{SubmissionView, phrases};

/// The reviews that have one cause.
pub(crate) struct ReviewGroup<'a> {
    pub cause: Cause,
    /// Each reason with its error once, the most frequent first.
    pub reasons: Vec<ReviewReason<'a>>,
    /// For each student with a proposed score, the entry of `decisions.toml` that accepts it.
    pub decisions: Vec<DecisionEntry>,
}

pub(crate) struct ReviewReason<'a> {
    pub text: &'a str,
    /// What the compiler, the program or the grader said.
    pub error: Option<String>,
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
            let error = error_behind(review.cause, student);
            let error = error.filter(|error| !review.reason.contains(error));
            Some((review.cause, review.reason, error))
        });
        by_reason.sort_by_key(|((cause, ..), _)| *cause);

        let mut groups: Vec<Self> = Vec::new();
        for ((cause, text, error), members) in by_reason {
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
                error,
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

    /// What removes the cause, and then how to accept the proposals, if there are any.
    pub(crate) fn how_to_settle(&self) -> String {
        let cause = self.cause;
        let mut text = next_step(cause).to_owned();
        if cause != Cause::Grader && !self.decisions.is_empty() {
            text += &format!(
                " To settle all as proposed, repeat the command with `--accept {cause}`, which adds to decisions.toml:"
            );
        }
        text
    }
}

fn next_step(cause: Cause) -> &'static str {
    match cause {
        Cause::Grader => "Fix what the error names, then grade again.",
        Cause::NobodyPasses => {
            "Check the assignment with a right solution, as in `autograde run SOLUTION`, then grade again."
        }
        Cause::NewWork => {
            "Read the new work in `autograde mark`. Change what was decided, or confirm it with `--accept new-work`."
        }
        Cause::Upload => {
            "Ask for the work again and add it with `autograde grade --add PATH`, or give a score in `autograde mark`. A copy that you have fixed is a `folder` in decisions.toml."
        }
        Cause::Main => {
            "Read the files in `autograde mark`, and name the program as `main` in decisions.toml."
        }
        Cause::OtherSystem | Cause::Build => {
            "Fix a copy and name it as `folder` in decisions.toml, or give a score in `autograde mark`."
        }
        Cause::TooNew => "Install a newer toolchain, then grade again.",
        Cause::NotInstalled => {
            "If the course allows it, install what is missing, then grade again. A library outside the system's folders needs a suite's `library`, or a language's `read` and `flags` or `env`."
        }
        Cause::Denied => {
            "If the course allows the call, set `read` or `container`, then grade again. Otherwise give a score in `autograde mark`."
        }
        Cause::Prompt => "Read the output in `autograde mark`, and give the score there.",
        Cause::Rule | Cause::Tampering => {
            "Read the code in `autograde mark`, and give the score there."
        }
        Cause::Results => {
            "Check that the suite's command writes its `results`, or give a score in `autograde mark`."
        }
    }
}

/// None where the reason says it all, and any failure would be beside the point.
fn error_behind(cause: Cause, student: &SubmissionView) -> Option<String> {
    match cause {
        Cause::Grader => student.submission.fault.clone(),
        Cause::NewWork | Cause::Upload | Cause::Main | Cause::Rule | Cause::Tampering => None,
        // The fault is the same for all, and is told once.
        Cause::NobodyPasses => None,
        Cause::Prompt => student
            .short_staff_note()
            .map(str::to_owned)
            .or_else(|| failure(student)),
        Cause::OtherSystem
        | Cause::TooNew
        | Cause::NotInstalled
        | Cause::Build
        | Cause::Denied
        | Cause::Results => build_error(student).or_else(|| failure(student)),
    }
}

fn build_error(student: &SubmissionView) -> Option<String> {
    let build = student.builds.iter().find(|build| build.errors.is_some())?;
    if let Some(error) = build.diagnostics.first() {
        let place = phrases::location(student.submission, Some(&error.file), Some(error.line))?;
        return Some(format!("{place}: {}", error.message));
    }
    let mut lines = build.errors.as_ref()?.text.lines();
    let named = lines
        .clone()
        .find(|line| line.to_lowercase().contains("error"));
    Some(named.or_else(|| lines.next())?.trim().to_owned())
}

/// A crash says more than a wrong answer.
fn failure(student: &SubmissionView) -> Option<String> {
    let failures = student.failures().into_iter();
    let case = failures.min_by_key(|case| case.verdict != Verdict::RuntimeError)?;
    Some(format!("on case {}: {}", case.name, case.complaint()))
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
