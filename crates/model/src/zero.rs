//! Why a student has no points.

use std::collections::BTreeMap;

use super::{
    CaseInfo, CaseResult, FormatMistake, Points, Status, SubmissionReport, Verdict, most_frequent,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LossCause {
    /// Every wrong answer has this slip, and nothing else fails.
    FormatMistake(FormatMistake),
    Failure(Verdict),
    /// Of those that students hand in, as is `WrongOutputFiles`.
    NoOutputFiles,
    WrongOutputFiles,
    Rules,
    Late,
    Marks,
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
                "set `ignore_case = true`, and `checker = \"tokens\"` for the spacing, or fix the expected files",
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
            Self::NoOutputFiles => (
                "did not hand in the output files",
                "check `handed_in_points`, and the names that students were told",
            ),
            Self::WrongOutputFiles => (
                "handed in wrong output files",
                "check the expected files and the `checker`",
            ),
            Self::Marks => ("got 0 from the markers", ""),
            Self::Rules => ("lost all points to broken rules", ""),
            Self::Late => ("lost all points for being late", ""),
            Self::Decided => ("got 0 by a decision", ""),
        }
    }
}

/// `cases` are always those of the submission's report.
impl SubmissionReport {
    /// None unless the automatic score or the grade is 0, where it could have been more.
    pub fn zero(&self, cases: &[CaseInfo]) -> Option<LossCause> {
        let is_zero = |points: Option<Points>, max: Points| {
            self.status == Status::Graded && points == Some(Points::ZERO) && max > Points::ZERO
        };
        if is_zero(self.score, self.max_score) {
            return Some(self.cause_of_no_score(cases));
        }
        let mark = self.mark.as_ref()?;
        if !is_zero(mark.grade, mark.max_grade) {
            return None;
        }
        let late = mark.late.as_ref();
        Some(if late.is_some_and(|late| late.penalty > Points::ZERO) {
            LossCause::Late
        } else if mark.decisions.is_empty() {
            LossCause::Marks
        } else {
            LossCause::Decided
        })
    }

    fn cause_of_no_score(&self, cases: &[CaseInfo]) -> LossCause {
        let has_earned = self.cases.iter().any(|result| result.score > Points::ZERO)
            || (self.handed_in_outputs.iter()).any(|output| output.score > Points::ZERO);
        if self.total() > Points::ZERO {
            LossCause::Decided
        } else if has_earned && !self.findings.is_empty() {
            LossCause::Rules
        } else {
            self.costliest_failure(cases).unwrap_or(LossCause::Decided)
        }
    }

    /// The kind of failure that has lost the most points. What is worth none does not count.
    pub fn costliest_failure(&self, cases: &[CaseInfo]) -> Option<LossCause> {
        let mut failures = Vec::new();
        let mut lost: BTreeMap<LossCause, f64> = BTreeMap::new();
        for (result, case) in self.required_results(cases) {
            if has_failed(result.verdict) && case.max_score > Points::ZERO {
                failures.push(result);
                *lost.entry(LossCause::Failure(result.verdict)).or_default() += case.max_score.0;
            }
        }
        let slip = common_slip(&failures);
        let mut has_wrong_output = false;
        for output in self.required_outputs(cases) {
            if has_failed(output.verdict) && output.max_score > Points::ZERO {
                let cause = match output.file {
                    Some(_) => LossCause::WrongOutputFiles,
                    None => LossCause::NoOutputFiles,
                };
                has_wrong_output = true;
                *lost.entry(cause).or_default() += output.max_score.0;
            }
        }
        // Of equal losses, the least cause.
        let (cause, _) = lost.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(slip.filter(|_| !has_wrong_output).unwrap_or(cause))
    }

    /// How its cases most often fail, whatever they are worth.
    pub fn usual_failure(&self) -> Option<LossCause> {
        let results = self.cases.iter();
        let failures = Vec::from_iter(results.filter(|result| has_failed(result.verdict)));
        let (verdict, _) = most_frequent(failures.iter().map(|result| result.verdict))?;
        Some(common_slip(&failures).unwrap_or(LossCause::Failure(verdict)))
    }
}

fn has_failed(verdict: Verdict) -> bool {
    !verdict.passed() && verdict != Verdict::Skipped
}

/// The mistake of form that all of them have.
fn common_slip(failures: &[&CaseResult]) -> Option<LossCause> {
    let mut slips = failures.iter().map(|result| result.detail.as_ref()?.slip);
    let first = slips.next()??;
    let is_common = slips.all(|slip| slip == Some(first));
    is_common.then_some(LossCause::FormatMistake(first))
}
