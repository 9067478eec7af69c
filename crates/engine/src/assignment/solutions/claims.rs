//! What a known solution claims, by its folder and by `submissions.yaml`.

use std::collections::BTreeMap;

use model::text::printable;
use model::{CaseResult, Points, Verdict};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::assignment::patterns::CasePattern;
use crate::assignment::scoring::exceeds;

/// A verdict as claims have it. Packages know only the first four.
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

use ClaimedVerdict::{Ac, Mle, Ole, Rte, Tle, Wa};

impl ClaimedVerdict {
    /// Judges disagree on whether too much output is a crash or a wrong answer.
    fn verdicts(self) -> &'static [Verdict] {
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

fn covers(outcomes: &[ClaimedVerdict], verdict: Verdict) -> bool {
    outcomes.iter().any(|it| it.verdicts().contains(&verdict))
}

fn either(outcomes: &[ClaimedVerdict]) -> String {
    let codes: Vec<_> = outcomes.iter().map(|it| it.verdicts()[0].code()).collect();
    codes.join(" or ")
}

/// An entry of `submissions.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Claim {
    pub permitted: Option<Vec<ClaimedVerdict>>,
    pub required: Option<Vec<ClaimedVerdict>>,
    score: Option<ScoreRange>,
    message: Option<String>,
    use_for_time_limit: Option<TimeUse>,
    pub language: Option<String>,
    pub entrypoint: Option<String>,
    pub model_solution: Option<bool>,
    #[serde(rename = "authors")]
    _authors: Option<IgnoredAny>,
    /// Claims about some cases only, by their pattern.
    #[serde(flatten)]
    parts: BTreeMap<String, Claim>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "a score is a number, or a list of two")]
enum ScoreRange {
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
        let given = |outcomes: &[_]| (!outcomes.is_empty()).then(|| outcomes.to_vec());
        Some(Self {
            permitted: given(permitted),
            required: given(required),
            ..Self::default()
        })
    }

    /// Its demands on all cases, then on each part, with `use_for_time_limit` spelled out.
    pub fn demands(&self, cases: Option<&str>, into: &mut Vec<Demand>) {
        let mut add = |claim| {
            into.push(Demand {
                cases: cases.map(str::to_owned),
                claim,
            })
        };
        add(Self {
            parts: BTreeMap::new(),
            ..self.clone()
        });
        match self.use_for_time_limit {
            Some(TimeUse::As(Bound::Lower)) => add(Self {
                permitted: Some(vec![Ac, Wa, Rte]),
                ..Self::default()
            }),
            Some(TimeUse::As(Bound::Upper)) => add(Self {
                required: Some(vec![Tle]),
                ..Self::default()
            }),
            _ => {}
        }
        for (cases, part) in &self.parts {
            part.demands(Some(cases), into);
        }
    }

    fn score_range(&self) -> Option<(f64, f64)> {
        self.score.map(|score| match score {
            ScoreRange::Exactly(score) => (score, score),
            ScoreRange::Between(least, most) => (least, most),
        })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Demand {
    /// None for all cases.
    pub cases: Option<String>,
    pub claim: Claim,
}

impl Demand {
    pub fn words(&self) -> Option<String> {
        let claim = &self.claim;
        let mut words = Vec::new();
        if let Some(required) = &claim.required {
            words.push(format!("{} on some case", either(required)));
        }
        if let Some(permitted) = &claim.permitted {
            words.push(format!("{} on every case", either(permitted)));
        }
        if let Some((least, most)) = claim.score_range() {
            words.push(format!("a score of {least} to {most}"));
        }
        if let Some(text) = &claim.message {
            words.push(format!("the checker's message {text:?}"));
        }
        (!words.is_empty()).then(|| words.join(", ") + &self.place())
    }

    fn place(&self) -> String {
        self.cases
            .as_ref()
            .map_or(String::new(), |cases| format!(" of {}", printable(cases)))
    }

    /// With a filter, the case that would bear out a claim may not have run.
    pub fn check(&self, results: &[CaseResult], is_filtered: bool) -> Result<(), String> {
        let (claim, place) = (&self.claim, self.place());
        let pattern = self.cases.as_deref().map(CasePattern::within_folders);
        let applies = |name| pattern.as_ref().is_none_or(|cases| cases.matches(name));
        let results: Vec<_> = results.iter().filter(|it| applies(&it.name)).collect();
        let mut ran = results.iter().filter(|it| it.verdict != Verdict::Skipped);
        if let Some(permitted) = &claim.permitted
            && let Some(result) = ran.find(|it| !covers(permitted, it.verdict))
        {
            let permitted = either(permitted);
            return Err(format!("{}, but may only get {permitted}", got(result)));
        }
        if is_filtered {
            return Ok(());
        }
        if results.is_empty() {
            return Err(format!(
                "submissions.yaml speaks{place}, which matches no case"
            ));
        }
        if let Some(required) = &claim.required
            && !results.iter().any(|it| covers(required, it.verdict))
        {
            return Err(format!("gets {} on no case{place}", either(required)));
        }
        let Points(score) = results.iter().map(|result| result.score).sum();
        if let Some((least, most)) = claim.score_range()
            && (exceeds(least, score) || exceeds(score, most))
        {
            return Err(format!(
                "scores {score} on the cases{place}, not {least} to {most}"
            ));
        }
        let mut said = results
            .iter()
            .filter_map(|result| result.detail.as_ref()?.judge_message.as_ref());
        match &claim.message {
            Some(text) if !text.is_empty() && !said.any(|said| said.contains(text)) => {
                Err(format!("the checker says {text:?} on no case{place}"))
            }
            _ => Ok(()),
        }
    }

    pub fn demands_timeout(&self) -> bool {
        self.counts_for_time_limit() && self.claim.required.as_deref() == Some(&[Tle])
    }

    pub fn forbids_timeout(&self) -> bool {
        let permitted = self.claim.permitted.as_ref();
        self.cases.is_none()
            && self.counts_for_time_limit()
            && permitted.is_some_and(|all| !all.contains(&Tle))
    }

    fn counts_for_time_limit(&self) -> bool {
        self.claim.use_for_time_limit != Some(TimeUse::Whether(false))
    }
}

pub(super) fn got(result: &CaseResult) -> String {
    format!("gets {} on {}", result.verdict, printable(&result.name))
}

/// Whose rules give the folders' names their meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::assignment) enum Conventions {
    Plain,
    LegacyPackage,
    Package,
}
