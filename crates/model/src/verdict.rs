//! The verdicts.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const STACK_OVERFLOW: &str =
    "stack overflow: the recursion is too deep, or a local array too large";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Verdict {
    #[serde(rename = "AC")]
    Accepted,
    #[serde(rename = "WA")]
    WrongAnswer,
    #[serde(rename = "TLE")]
    TimeLimit,
    #[serde(rename = "MLE")]
    MemoryLimit,
    #[serde(rename = "OLE")]
    OutputLimit,
    #[serde(rename = "RE")]
    RuntimeError,
    #[serde(rename = "CE")]
    CompileError,
    #[serde(rename = "SKIP")]
    Skipped,
    /// The grader or the checker failed. Never a pass, and never the student's fault.
    #[serde(rename = "JE")]
    JudgeError,
}

impl Verdict {
    pub fn code(self) -> &'static str {
        self.words().0
    }

    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    pub fn passed(self) -> bool {
        self == Self::Accepted
    }

    /// Whether the program ran and did not pass. A failed build is told once, not per case.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Accepted | Self::CompileError | Self::Skipped)
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Accepted => ("AC", "accepted"),
            Self::WrongAnswer => ("WA", "wrong answer"),
            Self::TimeLimit => ("TLE", "time limit exceeded"),
            Self::MemoryLimit => ("MLE", "memory limit exceeded"),
            Self::OutputLimit => ("OLE", "output limit exceeded"),
            Self::RuntimeError => ("RE", "runtime error"),
            Self::CompileError => ("CE", "did not compile"),
            Self::Skipped => ("SKIP", "not run"),
            Self::JudgeError => ("JE", "the grader or checker failed"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

/// The message of a `TLE` that has not waited for the limit.
pub const ENDLESS: &str = "is in an endless loop: it has come back to the very same state";
