//! Advice for a student who fails only hidden cases, and so has no failure to look at.

use model::Verdict;
use model::text::shell_line;

use super::SubmissionView;

const HINTS: [(Verdict, &str); 5] = [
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

impl SubmissionView<'_> {
    pub(crate) fn advice(&self) -> Option<Advice> {
        let mut failures = self.failures();
        failures.retain(|case| case.verdict != Verdict::JudgeError);
        if failures.is_empty() || failures.iter().any(|case| !case.is_withheld()) {
            return None;
        }
        let mut sentences =
            vec!["Only hidden cases fail, so the visible ones do not show the mistake."];
        for (verdict, hint) in HINTS {
            if failures.iter().any(|case| case.verdict == verdict) {
                sentences.push(hint);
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
