//! Why a student has no points.

use std::collections::BTreeMap;

use super::{FormatMistake, Points, Status, SubmissionReport, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LossCause {
    /// Every wrong answer has this slip, and nothing else fails.
    FormatMistake(FormatMistake),
    /// The most frequent failure.
    Failure(Verdict),
    Rules,
    Late,
    Decided,
}

impl LossCause {
    /// Of the students who have this cause, to follow their number.
    pub fn what_they_did(self) -> &'static str {
        self.words().0
    }

    /// What the staff should look at where a whole class has this cause.
    pub fn advice(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::FormatMistake(FormatMistake::SpacingBetweenWords) => (
                "differed only in spacing, and would pass under `tokens`",
                "set `checker = \"tokens\"`, or fix the expected files",
            ),
            Self::FormatMistake(FormatMistake::SpacingInWords) => (
                "differed only in spaces that join or split words",
                "check the spaces in the expected files",
            ),
            Self::FormatMistake(FormatMistake::LetterCase) => (
                "differed only in letter case, or that and spacing",
                "set `checker = \"kattis\"`, which ignores both, or fix the expected files",
            ),
            Self::FormatMistake(FormatMistake::Prompts) => (
                "printed prompts or other text, and would pass under `contains`",
                "set `checker = \"contains\"`",
            ),
            Self::FormatMistake(FormatMistake::Wording) => (
                "worded the answer differently, and would pass under `numbers`",
                "set `checker = \"numbers\"`",
            ),
            Self::FormatMistake(FormatMistake::NoOutput) => (
                "printed nothing",
                "if the programs use files or arguments, set `input_file`, `output_file` or `args`",
            ),
            Self::Failure(Verdict::CompileError) => (
                "did not compile",
                "check the language's `flags`, and whether `build_files` lacks a file",
            ),
            Self::Failure(Verdict::RuntimeError) => (
                "crashed, or ended with a wrong exit status",
                "check the inputs, `args`, `files`, `input_file` and `exit_status`",
            ),
            Self::Failure(Verdict::TimeLimit) => (
                "went over `time_limit`",
                "check it, and whether the inputs end as the programs expect",
            ),
            Self::Failure(Verdict::MemoryLimit) => ("went over `memory_limit`", "check it"),
            Self::Failure(Verdict::OutputLimit) => (
                "went over `output_limit`",
                "check whether the inputs end as the programs expect",
            ),
            Self::Failure(_) => (
                "gave wrong answers",
                "check the expected files and the `checker`",
            ),
            Self::Rules => ("lost all points to broken rules", ""),
            Self::Late => ("lost all points for being late", ""),
            Self::Decided => ("got 0 by a decision", ""),
        }
    }
}

impl SubmissionReport {
    /// None unless the automatic score or the grade is 0, where it could have been more.
    pub fn zero(&self) -> Option<LossCause> {
        let is_zero = |points: Option<Points>, max: Points| {
            self.status == Status::Graded && points == Some(Points::ZERO) && max > Points::ZERO
        };
        if !is_zero(self.score, self.max_score) {
            let mark = self.mark.as_ref()?;
            let cause = if mark
                .late
                .as_ref()
                .is_some_and(|late| late.penalty > Points::ZERO)
            {
                LossCause::Late
            } else {
                LossCause::Decided
            };
            return is_zero(mark.grade, mark.max_grade).then_some(cause);
        }
        if self.total() > Points::ZERO {
            Some(LossCause::Decided)
        } else if self.cases.iter().any(|case| case.score > Points::ZERO) {
            Some(LossCause::Rules)
        } else {
            self.usual_failure().or(Some(LossCause::Decided))
        }
    }

    /// How its cases fail.
    pub fn usual_failure(&self) -> Option<LossCause> {
        let has_failed = |verdict: &Verdict| !verdict.passed() && *verdict != Verdict::Skipped;
        let failures = self.cases.iter().filter(|case| has_failed(&case.verdict));
        let mut slips = failures.clone().map(|case| case.detail.as_ref()?.slip);
        if let Some(Some(slip)) = slips.next()
            && slips.all(|other| other == Some(slip))
        {
            return Some(LossCause::FormatMistake(slip));
        }
        // The program tells more than the outputs that were handed in with it.
        let (verdict, _) = most_frequent(failures.map(|case| case.verdict))
            .or_else(|| most_frequent(self.verdicts().filter(has_failed)))?;
        Some(LossCause::Failure(verdict))
    }
}

/// With its count. Of equally frequent ones, the least.
pub fn most_frequent<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let counts = tally(items).into_iter();
    counts.rev().max_by_key(|(_, count)| *count)
}

/// Each item that occurs, with its count.
pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
