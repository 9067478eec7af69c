//! The staff's hints, and advice for a student who fails only hidden cases.

use model::Verdict;
use model::text::{listed, shell_line};

use super::SubmissionView;

const GENERAL_ADVICE: [(Verdict, &str); 5] = [
    (
        Verdict::WrongAnswer,
        "For a wrong answer, try the edges of what the task allows: the smallest and largest values, ties, and inputs with no answer.",
    ),
    (
        Verdict::RuntimeError,
        "For a crash, try the smallest and the largest input, and check array bounds and the depth of recursion.",
    ),
    (
        Verdict::TimeLimit,
        "For the time limit, time the program on the largest input that the task allows, and look for a loop that may never end.",
    ),
    (
        Verdict::MemoryLimit,
        "For the memory limit, work out what the program stores for the largest input.",
    ),
    (
        Verdict::OutputLimit,
        "For the output limit, look for debugging output, and for a loop that prints without end.",
    ),
];

pub(crate) struct Advice {
    pub text: String,
    /// A command that searches for a failing input.
    pub command: Option<String>,
}

/// What the staff advise on some failed cases.
pub(crate) struct Hint<'a> {
    pub text: &'a str,
    cases: Vec<&'a str>,
}

impl Hint<'_> {
    /// `Hint for edge/1, edge/2: `.
    pub(crate) fn label(&self) -> String {
        format!("Hint for {}: ", listed(&self.cases))
    }
}

impl<'a> SubmissionView<'a> {
    /// Each once, in the order of the cases.
    pub(crate) fn hints(&self) -> Vec<Hint<'a>> {
        let mut hints: Vec<Hint> = Vec::new();
        for case in &self.cases {
            let Some(text) = case.hint() else { continue };
            match hints.iter_mut().find(|hint| hint.text == text) {
                Some(hint) => hint.cases.push(case.name),
                None => hints.push(Hint {
                    text,
                    cases: vec![case.name],
                }),
            }
        }
        hints
    }

    pub(crate) fn advice(&self) -> Option<Advice> {
        let mut failures = self.failures();
        failures.retain(|case| case.verdict != Verdict::JudgeError);
        if failures.is_empty() || failures.iter().any(|case| !case.is_withheld()) {
            return None;
        }
        let mut sentences =
            vec!["Only hidden cases fail, so the visible ones do not show the mistake."];
        for (verdict, advice) in GENERAL_ADVICE {
            if failures.iter().any(|case| case.verdict == verdict) {
                sentences.push(advice);
            }
        }
        let command = self.stress_command();
        if command.is_some() {
            sentences.push("This command looks for a small input on which the program fails:");
        }
        Some(Advice {
            text: sentences.join(" "),
            command,
        })
    }

    /// Takes the path and the `-C` from the command `autograde run PATH [FLAGS]`.
    fn stress_command(&self) -> Option<String> {
        let problem = self.submission.stress_problem.as_ref()?;
        let path = self.rerun.get(2).filter(|word| !word.starts_with('-'))?;
        let mut command = vec!["autograde", "stress", path, "--problem", problem];
        for [flag, value] in self.rerun.array_windows() {
            if flag == "-C" {
                command.extend(["-C", value]);
            }
        }
        Some(shell_line(&command))
    }
}
