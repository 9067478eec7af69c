//! What a known solution claims, by its folder and by `submissions.yaml`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use model::Verdict;
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::ClaimedVerdict::{Ac, Mle, Ole, Rte, Tle, Wa};
use crate::assignment::layout::Conventions;

/// A verdict as claims spell it. Packages know only the first four.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum ClaimedVerdict {
    Ac,
    Wa,
    Tle,
    Rte,
    Mle,
    Ole,
}

impl ClaimedVerdict {
    /// The verdicts that satisfy it, its own first. Judges disagree on whether too much output is
    /// a crash or a wrong answer.
    pub fn verdicts(self) -> &'static [Verdict] {
        match self {
            Ac => &[Verdict::Accepted],
            Wa => &[Verdict::WrongAnswer, Verdict::OutputLimit],
            Tle => &[Verdict::TimeLimit],
            Rte => &[
                Verdict::RuntimeError,
                Verdict::MemoryLimit,
                Verdict::OutputLimit,
            ],
            Mle => &[Verdict::MemoryLimit],
            Ole => &[Verdict::OutputLimit],
        }
    }
}

/// An entry of `submissions.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Claim {
    /// Every case must get one of these.
    pub permitted: Option<Vec<ClaimedVerdict>>,
    /// Some case must get one of these.
    pub required: Option<Vec<ClaimedVerdict>>,
    score: Option<ClaimedScore>,
    /// The checker must say this on some case.
    pub message: Option<String>,
    use_for_time_limit: Option<TimeUse>,
    pub language: Option<String>,
    pub entrypoint: Option<String>,
    pub model_solution: Option<bool>,
    #[serde(rename = "authors")]
    _authors: Option<IgnoredAny>,
    /// Claims about some cases only, by their pattern.
    #[serde(flatten)]
    pub parts: BTreeMap<String, Claim>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "a score is a number, or a list of two")]
enum ClaimedScore {
    Exactly(f64),
    Between(f64, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "`use_for_time_limit` is false, lower or upper")]
enum TimeUse {
    Whether(bool),
    As(Bound),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Bound {
    Lower,
    Upper,
}

impl Claim {
    /// What a folder of this name claims by convention.
    pub fn of_folder(folder: &str, conventions: Conventions) -> Option<Self> {
        let is_strict = conventions == Conventions::Package;
        let (permitted, required): (&[_], &[_]) = match folder {
            "accepted" => (&[Ac], &[]),
            "partially_accepted" => (&[], &[]),
            "rejected" => (&[], &[Wa, Tle, Rte]),
            "wrong_answer" => (&[Ac, Wa], &[Wa]),
            "time_limit_exceeded" if is_strict => (&[Ac, Tle], &[Tle]),
            "time_limit_exceeded" => (&[Ac, Wa, Tle], &[Tle]),
            "run_time_error" if is_strict => (&[Ac, Rte], &[Rte]),
            "run_time_error" => (&[], &[Rte]),
            "brute_force" => (&[Ac, Tle, Rte], &[Tle, Rte]),
            "memory_limit_exceeded" => (&[], &[Mle]),
            "output_limit_exceeded" => (&[], &[Ole]),
            _ => return None,
        };
        let unless_empty = |verdicts: &[_]| (!verdicts.is_empty()).then(|| verdicts.to_vec());
        Some(Self {
            permitted: unless_empty(permitted),
            required: unless_empty(required),
            ..Self::default()
        })
    }

    /// Takes the verdicts that it does not state from `usual`.
    pub(crate) fn or_verdicts_of(mut self, usual: Self) -> Self {
        self.permitted = self.permitted.or(usual.permitted);
        self.required = self.required.or(usual.required);
        self
    }

    /// A lower bound for the time limit may never be too slow, and an upper bound must be.
    pub(crate) fn implied_by_time_use(&self) -> Option<Self> {
        let mut implied = Self::default();
        match self.use_for_time_limit? {
            TimeUse::As(Bound::Lower) => implied.permitted = Some(vec![Ac, Wa, Rte]),
            TimeUse::As(Bound::Upper) => implied.required = Some(vec![Tle]),
            TimeUse::Whether(_) => return None,
        }
        Some(implied)
    }

    pub(crate) fn counts_for_time_limit(&self) -> bool {
        self.use_for_time_limit != Some(TimeUse::Whether(false))
    }

    pub(crate) fn score_range(&self) -> Option<RangeInclusive<f64>> {
        self.score.map(|score| match score {
            ClaimedScore::Exactly(score) => score..=score,
            ClaimedScore::Between(least, most) => least..=most,
        })
    }
}
