//! A class's reviews by cause, each with the grader's answer.

use model::text::plural;
use model::{Cause, Report, Status, SubmissionReport};

use super::groups::groups;
use super::words;

/// The reviews with one cause. Students are indexes into `Report::submissions`.
pub struct Reviews {
    pub cause: Cause,
    /// Each reason once, with its students.
    pub reasons: Vec<(String, Vec<usize>)>,
    /// Those for whom the grader has a score.
    pub proposed: Vec<usize>,
}

impl Reviews {
    pub fn of(report: &Report) -> Vec<Self> {
        let alike = groups(report, |it| {
            let cause = it.review_cause.unwrap_or(Cause::Upload);
            (it.status == Status::Review).then(|| (cause, words::review_reason(it)))
        });
        let with_cause = |cause: Cause| {
            let own = alike.iter().filter(|(key, _)| key.0 == cause);
            let students = own.clone().flat_map(|(_, students)| students).copied();
            Self {
                cause,
                reasons: own
                    .map(|(key, it)| (key.1.to_owned(), it.clone()))
                    .collect(),
                proposed: students
                    .filter(|&it| report.submissions[it].proposal.is_some())
                    .collect(),
            }
        };
        let all = Cause::ALL.into_iter().map(with_cause);
        all.filter(|it| !it.reasons.is_empty()).collect()
    }

    pub fn count(&self) -> usize {
        self.reasons
            .iter()
            .map(|(_, students)| students.len())
            .sum()
    }

    /// `3 students: the code was written for another system`.
    pub fn heading(&self) -> String {
        format!(
            "{}: {}",
            plural(self.count(), "student"),
            self.cause.meaning()
        )
    }

    pub fn how_to_settle(&self) -> String {
        let cause = self.cause;
        match cause {
            Cause::Grader => "Mend what the error names, then grade again.".to_owned(),
            Cause::NewWork if self.proposed.is_empty() => {
                format!("Change what was decided, or confirm it with `--accept {cause}`.")
            }
            _ if self.proposed.is_empty() => {
                "In decisions.toml, give a mended `folder`, a `main` file or a `score`, then grade again.".to_owned()
            }
            _ => format!("To settle all as proposed, repeat the command with `--accept {cause}`, which adds to decisions.toml:"),
        }
    }

    /// For `decisions.toml`, two lines for each of the first `most` students.
    pub fn lines(&self, report: &Report, most: usize) -> Vec<String> {
        let students = self
            .proposed
            .iter()
            .take(most)
            .map(|&it| &report.submissions[it]);
        students.filter_map(decision).flatten().collect()
    }
}

fn decision(student: &SubmissionReport) -> Option<[String; 2]> {
    let (key, value) = student.proposed_decision()?;
    let (id, score) = (format!("id:{}", student.id), words::proposal(student)?);
    Some([
        format!("[{}]", quoted(&id)),
        format!("{key} = {}  # {score}", quoted(value)),
    ])
}

/// As a TOML string that is printed as it is.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '#' => "\\u0023".to_owned(),
        c if c.is_alphanumeric() || matches!(c, ' '..='~') => c.to_string(),
        c => format!("\\U{:08X}", c as u32),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
