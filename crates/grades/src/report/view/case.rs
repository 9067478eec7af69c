//! One submission's result on one case.

use std::fmt;
use std::time::Duration;

use model::text::pattern;
use model::{
    Bytes, CaseInfo, CaseResult, Detail, DiffLine, Excerpt, HandedInOutput, Limits, Place, Points,
    SubmissionReport, TimeSpan, Verdict,
};

/// A class holds tens of thousands of these, so what few formats need is worked out by a method.
#[derive(Clone, Copy)]
pub(crate) struct CaseView<'a> {
    /// The position in `Report::cases`.
    pub index: usize,
    pub name: &'a str,
    pub verdict: Verdict,
    pub disclosure: Disclosure,
    pub score: Points,
    pub max_score: Points,
    info: &'a CaseInfo,
    result: &'a CaseResult,
    pub work: &'a SubmissionReport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Visible,
    /// A hidden case whose details the report has, as it is for the staff.
    Revealed,
    /// A hidden case that the staff now let students see.
    Released,
    /// A hidden case of which the report has only the verdict and the score.
    Withheld,
}

impl Disclosure {
    pub(super) fn of(case: &CaseInfo) -> Self {
        if !case.hidden {
            Self::Visible
        } else if case.released {
            Self::Released
        } else if case.limits.is_some() {
            Self::Revealed
        } else {
            Self::Withheld
        }
    }
}

/// How a result is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Good,
    Bad,
    /// Neither a pass nor the student's failure.
    Warning,
}

impl Tone {
    pub(crate) fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Accepted => Self::Good,
            Verdict::Skipped | Verdict::JudgeError => Self::Warning,
            _ => Self::Bad,
        }
    }
}

/// The peak memory of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Memory {
    /// No more than the language's runtime takes by itself, which is not counted.
    Minimal,
    Used(Bytes),
}

impl Memory {
    /// How much of `limit` this is, where 1 is all of it.
    pub(crate) fn share_of(self, limit: Bytes) -> f64 {
        match self {
            Self::Minimal => 0.0,
            Self::Used(bytes) => bytes.0 as f64 / limit.0 as f64,
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Minimal => f.pad("minimal"),
            Self::Used(bytes) => f.pad(&bytes.to_string()),
        }
    }
}

impl<'a> CaseView<'a> {
    pub(super) fn new(
        index: usize,
        info: &'a CaseInfo,
        result: &'a CaseResult,
        work: &'a SubmissionReport,
    ) -> Self {
        Self {
            work,
            index,
            name: info.full_name.as_deref().unwrap_or(&result.name),
            verdict: result.verdict,
            disclosure: Disclosure::of(info),
            score: result.score,
            max_score: info.max_score,
            info,
            result,
        }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.disclosure != Disclosure::Visible
    }

    pub(crate) fn is_withheld(&self) -> bool {
        self.disclosure == Disclosure::Withheld
    }

    pub(crate) fn is_extra_credit(&self) -> bool {
        self.info.extra_credit
    }

    pub(crate) fn hint(&self) -> Option<&'a str> {
        self.result.hint.as_deref()
    }

    /// The pattern for `--filter` that matches only this case.
    pub(super) fn glob(&self) -> String {
        globset::escape(&self.info.name.replace('\\', r"\\"))
    }

    /// What the grader says beyond the verdict.
    pub(crate) fn message(&self) -> Option<&'a str> {
        self.result.message.as_deref()
    }

    /// The message, or else the verdict in words.
    pub(crate) fn summary(&self) -> &'a str {
        summary_of(self.result)
    }

    pub(crate) fn input(&self) -> Option<&'a Excerpt> {
        self.info.input.as_ref()
    }

    pub(crate) fn detail(&self) -> Option<&'a Detail> {
        self.result.detail.as_deref()
    }

    /// A sanitizer's account of a crash.
    pub(crate) fn explanation(&self) -> Option<&'a str> {
        self.detail()?.explanation.as_deref()
    }

    pub(crate) fn crash(&self) -> Option<Crash<'a>> {
        Crash::of(self.result)
    }

    pub(crate) fn has_overflowed_stack(&self) -> bool {
        self.result.has_overflowed_stack()
    }

    pub(crate) fn limits(&self) -> Option<Limits> {
        self.info.limits
    }

    pub(crate) fn cpu_time(&self) -> Option<TimeSpan> {
        self.result.cpu_ms.map(time_span)
    }

    pub(crate) fn wall_ms(&self) -> Option<f64> {
        self.result.wall_ms
    }

    pub(crate) fn wall_time(&self) -> Option<TimeSpan> {
        self.wall_ms().map(time_span)
    }

    pub(crate) fn memory(&self) -> Option<Memory> {
        Some(match self.result.memory_kib? {
            0 => Memory::Minimal,
            kib => Memory::Used(Bytes::kib(kib)),
        })
    }
}

fn time_span(milliseconds: f64) -> TimeSpan {
    TimeSpan(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or_default())
}

fn summary_of(result: &CaseResult) -> &str {
    let message = result.message.as_deref();
    message.unwrap_or(result.verdict.meaning())
}

/// A failure at a known line of the student's code.
#[derive(Clone, Copy)]
pub(crate) struct Crash<'a> {
    pub place: &'a Place,
    detail: &'a Detail,
    result: &'a CaseResult,
}

impl<'a> Crash<'a> {
    pub(super) fn of(result: &'a CaseResult) -> Option<Self> {
        let detail = result.detail.as_deref()?;
        Some(Self {
            place: detail.crash.as_ref()?,
            detail,
            result,
        })
    }

    /// The student's lines that have led there, the innermost first.
    pub(crate) fn callers(&self) -> &'a [Place] {
        match self.detail.trace.split_first() {
            Some((innermost, callers)) if innermost == self.place => callers,
            _ => &[],
        }
    }

    /// Why it aborted, or else the sanitizer's words, what the stack shows, the runtime's words or
    /// the grader's.
    pub(crate) fn reason(&self) -> &'a str {
        if let Some(reason) = self.detail.reason_for_abort() {
            return reason;
        }
        if let Some(explanation) = &self.detail.explanation {
            let prefix = format!("{}: ", self.place);
            return explanation.strip_prefix(&prefix).unwrap_or(explanation);
        }
        if let Some(activity) = &self.detail.activity {
            return activity;
        }
        let stderr = self.detail.stderr.as_ref();
        let error = stderr.and_then(|stderr| last_runtime_error(&stderr.text));
        error.unwrap_or(summary_of(self.result))
    }
}

/// The last exception, panic or failed assertion in a program's standard error.
fn last_runtime_error(stderr: &str) -> Option<&str> {
    let error = pattern!(
        r"(?m)(?:^(?:Exception in thread .*?\x22 |Caused by: |Unhandled exception\. )?([\w.$]*(?:Error|Exception)(?:: .*)?)|^(?:panic|fatal error): (.*)|panicked at .*:\n(.*)|(Assertion .*))$"
    );
    let groups = error.captures_iter(stderr).last()?;
    let matched = groups.iter().skip(1).flatten().next()?;
    Some(matched.as_str())
}

/// An output file that the student handed in for a case.
#[derive(Clone, Copy)]
pub(crate) struct OutputView<'a> {
    pub case_name: &'a str,
    /// The case's position in `Report::cases`.
    pub case_index: Option<usize>,
    pub is_hidden: bool,
    pub is_extra_credit: bool,
    /// `None` if the student handed in no such file.
    pub file: Option<&'a str>,
    pub verdict: Verdict,
    pub score: Points,
    pub max_score: Points,
    pub message: Option<&'a str>,
}

impl<'a> OutputView<'a> {
    pub(super) fn new(cases: &[CaseInfo], output: &'a HandedInOutput) -> Self {
        let case_index = cases.iter().position(|case| case.name == output.case);
        Self {
            case_name: &output.case,
            case_index,
            is_hidden: case_index.is_some_and(|index| cases[index].is_withheld()),
            is_extra_credit: case_index.is_some_and(|index| cases[index].extra_credit),
            file: output.file.as_deref(),
            verdict: output.verdict,
            score: output.score,
            max_score: output.max_score,
            message: output.message.as_deref(),
        }
    }

    /// The message, or else the verdict in words.
    pub(crate) fn summary(&self) -> &'a str {
        self.message.unwrap_or(self.verdict.meaning())
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DiffPiece<'a> {
    pub text: &'a str,
    pub differs: bool,
}

/// Splits a diff's line where it starts or stops differing. A range that does not fit is ignored.
pub(crate) fn diff_pieces(line: &DiffLine) -> Vec<DiffPiece<'_>> {
    let mut pieces = Vec::new();
    let mut push = |text, differs| pieces.push(DiffPiece { text, differs });
    let mut done = 0;
    for &(start, end) in &line.changed {
        let (start, end) = (start as usize, end as usize);
        if let Some(same) = line.text.get(done..start)
            && let Some(changed) = line.text.get(start..end)
        {
            push(same, false);
            push(changed, true);
            done = end;
        }
    }
    push(&line.text[done..], false);
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}
