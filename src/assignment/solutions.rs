//! The known solutions under `submissions/`, and what each claims of itself.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::discover::entries;
use super::document::read_yaml;
use super::patterns::CasePattern;
use super::scoring::exceeds;
use super::{Assignment, Credit};
use crate::model::{CaseResult, Points, Verdict};
use crate::text::{natural_order, printable};

/// Whose rules give the folders' names their meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Conventions {
    Plain,
    LegacyPackage,
    Package,
}

/// A verdict as claims have it. Packages know only the first four.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Outcome {
    Ac,
    Wa,
    Tle,
    Rte,
    Mle,
    Ole,
}

use Outcome::{Ac, Mle, Ole, Rte, Tle, Wa};

impl Outcome {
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

fn covers(outcomes: &[Outcome], verdict: Verdict) -> bool {
    outcomes
        .iter()
        .any(|outcome| outcome.verdicts().contains(&verdict))
}

fn either(outcomes: &[Outcome]) -> String {
    let codes: Vec<_> = outcomes
        .iter()
        .map(|outcome| outcome.verdicts()[0].code())
        .collect();
    codes.join(" or ")
}

/// An entry of `submissions.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
struct Claim {
    permitted: Option<Vec<Outcome>>,
    required: Option<Vec<Outcome>>,
    score: Option<ScoreRange>,
    message: Option<String>,
    use_for_time_limit: Option<TimeUse>,
    language: Option<String>,
    entrypoint: Option<String>,
    model_solution: Option<bool>,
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
    fn of_folder(folder: &str, conventions: Conventions) -> Option<Self> {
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
    fn demands(&self, cases: Option<&str>, into: &mut Vec<Demand>) {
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
struct Demand {
    /// None for all cases.
    cases: Option<String>,
    claim: Claim,
}

impl Demand {
    fn words(&self) -> Option<String> {
        let claim = &self.claim;
        let words = [
            claim
                .required
                .as_deref()
                .map(|any| format!("{} on some case", either(any))),
            claim
                .permitted
                .as_deref()
                .map(|all| format!("{} on every case", either(all))),
            claim
                .score_range()
                .map(|(least, most)| format!("a score of {least} to {most}")),
            claim
                .message
                .as_ref()
                .map(|text| format!("the checker's message {text:?}")),
        ];
        let words: Vec<_> = words.into_iter().flatten().collect();
        (!words.is_empty()).then(|| words.join(", ") + &self.place())
    }

    fn place(&self) -> String {
        self.cases
            .as_ref()
            .map_or(String::new(), |cases| format!(" of {}", printable(cases)))
    }

    /// With a filter, the case that would bear out a claim may not have run.
    fn check(&self, results: &[CaseResult], is_filtered: bool) -> Result<(), String> {
        let (claim, place) = (&self.claim, self.place());
        let pattern = self.cases.as_deref().map(CasePattern::within_folders);
        let applies = |result: &&CaseResult| {
            pattern
                .as_ref()
                .is_none_or(|cases| cases.matches(&result.name))
        };
        let results: Vec<_> = results.iter().filter(applies).collect();
        if let Some(permitted) = &claim.permitted
            && let Some(result) = results.iter().find(|result| {
                !covers(permitted, result.verdict) && result.verdict != Verdict::Skipped
            })
        {
            return Err(format!(
                "{}, but may only get {}",
                got(result),
                either(permitted)
            ));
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
            && !results
                .iter()
                .any(|result| covers(required, result.verdict))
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

    fn counts_for_time_limit(&self) -> bool {
        self.claim.use_for_time_limit != Some(TimeUse::Whether(false))
    }
}

fn got(result: &CaseResult) -> String {
    format!("gets {} on {}", result.verdict, printable(&result.name))
}

#[derive(Clone, Debug)]
pub struct KnownSolution {
    pub path: PathBuf,
    /// Such as `accepted/a.cpp`.
    pub name: String,
    /// Why it cannot be run or checked here. Name it, and pass over it.
    pub unsupported: Option<String>,
    demands: Vec<Demand>,
    conventions: Conventions,
}

impl KnownSolution {
    pub fn is_accepted(&self) -> bool {
        self.folder() == "accepted"
    }

    /// Whether it should exceed the time limit by the margin.
    pub fn is_too_slow(&self) -> bool {
        (self.demands.iter()).any(|demand| {
            demand.counts_for_time_limit() && demand.claim.required.as_deref() == Some(&[Tle])
        })
    }

    /// Whether its time counts when the limit is derived. In a 2025-09 package, that of any
    /// solution does that may never be too slow.
    pub fn sets_time_limit(&self) -> bool {
        let is_never_slow = |demand: &Demand| {
            (demand.cases.is_none() && demand.counts_for_time_limit())
                && demand
                    .claim
                    .permitted
                    .as_ref()
                    .is_some_and(|all| !all.contains(&Tle))
        };
        self.unsupported.is_none()
            && (self.is_accepted() || self.conventions == Conventions::Package)
            && self.demands.iter().any(is_never_slow)
    }

    pub fn claim(&self) -> String {
        let partly = self
            .is_partly_accepted()
            .then(|| "part of the score".to_owned());
        let words = partly
            .into_iter()
            .chain(self.demands.iter().filter_map(Demand::words));
        words.collect::<Vec<_>>().join("; ")
    }

    /// An error says how the results, one per case and in order, break the claim.
    pub fn check(&self, assignment: &Assignment, results: &[CaseResult]) -> Result<(), String> {
        let with = |verdicts: &[_]| {
            results
                .iter()
                .find(|result| verdicts.contains(&result.verdict))
        };
        if let Some(result) = with(&[Verdict::CompileError, Verdict::JudgeError]) {
            return Err(format!("{}: {}", got(result), result.verdict.meaning()));
        }
        let has_failed = results
            .iter()
            .any(|result| ![Verdict::Accepted, Verdict::Skipped].contains(&result.verdict));
        if let Some(result) = with(&[Verdict::Skipped]).filter(|_| !has_failed) {
            return Err(format!("was not run on {}", printable(&result.name)));
        }
        if results.len() != assignment.cases.len() {
            return Err("was not run on every case".into());
        }
        let is_filtered = !assignment.filter.is_empty();
        for demand in &self.demands {
            demand.check(results, is_filtered)?;
        }
        if self.is_partly_accepted() && !is_filtered {
            self.check_partly_accepted(assignment, results)?;
        }
        Ok(())
    }

    fn check_partly_accepted(
        &self,
        assignment: &Assignment,
        results: &[CaseResult],
    ) -> Result<(), String> {
        let score: Points = results.iter().map(|result| result.score).sum();
        let most: Points = assignment.cases.iter().map(|case| case.max_score).sum();
        let credit = |result: &CaseResult| Credit {
            verdict: result.verdict,
            partial: None,
        };
        let credits: Vec<_> = results.iter().map(credit).collect();
        // The legacy format lets a solution be accepted with no points.
        let is_accepted = score > Points::ZERO
            || (self.conventions == Conventions::LegacyPackage
                && assignment
                    .scoring
                    .judge(&assignment.cases, &credits)
                    .is_ok_and(|all| all.accepted));
        if !is_accepted {
            Err("scores nothing".into())
        } else if score >= most {
            Err(format!("gets the full score of {most}"))
        } else {
            Ok(())
        }
    }

    fn folder(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    fn is_partly_accepted(&self) -> bool {
        self.folder() == "partially_accepted"
    }

    fn lacking_feature(&self) -> Option<String> {
        let claims = || self.demands.iter().map(|demand| &demand.claim);
        let language = claims().find_map(|claim| claim.language.as_deref());
        if let Some(entry) = claims().find_map(|claim| claim.entrypoint.as_ref()) {
            Some(format!(
                "`entrypoint: {}` is not supported",
                printable(entry)
            ))
        } else if let Some(code) =
            language.filter(|code| !USUAL_LANGUAGES.iter().any(|(usual, _)| usual == code))
        {
            Some(format!("`language: {}` is not supported", printable(code)))
        } else if is_python_2(&self.path) {
            Some("Python 2 is not supported".into())
        } else if self.claim().is_empty() {
            Some(format!(
                "the folder {} claims no verdict",
                printable(self.folder())
            ))
        } else {
            None
        }
    }
}

/// Packages' codes for the built-in languages and their endings, the handiest reference first.
const USUAL_LANGUAGES: [(&str, &[&str]); 7] = [
    ("cpp", &["cpp", "cc", "cxx"]),
    ("c", &["c"]),
    ("rust", &["rs"]),
    ("python3", &["py"]),
    ("java", &["java"]),
    ("go", &["go"]),
    ("javascript", &["js"]),
];

fn is_python_2(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.extension().is_some_and(|ending| ending == "py") && path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(100).read_to_end(&mut start));
    }
    let start = String::from_utf8_lossy(&start);
    start.starts_with("#!")
        && start
            .lines()
            .next()
            .is_some_and(|line| line.contains("python2"))
}

pub(super) fn find(root: &Path, conventions: Conventions) -> Result<Vec<KnownSolution>> {
    let top = root.join("submissions");
    let file = top.join("submissions.yaml");
    let mut stated: BTreeMap<String, Claim> = if file.exists() {
        read_yaml(&file)?
    } else {
        BTreeMap::new()
    };
    let mut folders = Vec::new();
    for (folder, path) in entries(&top)? {
        let usual = Claim::of_folder(&folder, conventions);
        // Under the folder's own name, the file replaces the usual claim.
        let own = stated.remove(&folder);
        let is_named = || {
            stated
                .keys()
                .any(|key| key.split('/').next() == Some(&folder))
        };
        // A plain assignment may keep its class here.
        if conventions == Conventions::Plain && usual.is_none() && own.is_none() && !is_named() {
            continue;
        }
        let (usual, mut claim) = (usual.unwrap_or_default(), own.unwrap_or_default());
        claim.permitted = claim.permitted.or(usual.permitted);
        claim.required = claim.required.or(usual.required);
        folders.push((folder, path, claim));
    }

    let patterns: Vec<_> = stated
        .keys()
        .map(|key| CasePattern::within_folders(key))
        .collect();
    let mut solutions = Vec::new();
    for (folder, path, claim) in folders {
        for (name, path) in entries(&path)? {
            if name.to_ascii_lowercase().starts_with("readme") {
                continue;
            }
            let name = format!("{folder}/{name}");
            let mut demands = Vec::new();
            claim.demands(None, &mut demands);
            for (_, claim) in patterns
                .iter()
                .zip(stated.values())
                .filter(|(pattern, _)| pattern.matches(&name))
            {
                claim.demands(None, &mut demands);
            }
            let mut solution = KnownSolution {
                path,
                name,
                unsupported: None,
                demands,
                conventions,
            };
            solution.unsupported = solution.lacking_feature();
            if root.starts_with(&solution.path) {
                bail!(
                    "submissions/{} is a link to a folder that holds it; remove the link",
                    printable(&solution.name)
                );
            }
            solutions.push(solution);
        }
    }
    solutions.sort_by(|a, b| natural_order(&a.name, &b.name));
    Ok(solutions)
}

/// The model solution, else the first accepted one in the language most likely to be installed.
pub(super) fn reference_among(solutions: &[KnownSolution]) -> Option<PathBuf> {
    let rank = |solution: &&KnownSolution| {
        let is_model = solution
            .demands
            .iter()
            .any(|demand| demand.claim.model_solution == Some(true));
        let ending = solution.name.rsplit('.').next().unwrap_or_default();
        let language = USUAL_LANGUAGES
            .iter()
            .position(|(_, endings)| endings.contains(&ending));
        (language.is_none(), !is_model, language)
    };
    let usable =
        |solution: &&KnownSolution| solution.is_accepted() && solution.unsupported.is_none();
    solutions
        .iter()
        .filter(usable)
        .min_by_key(rank)
        .map(|solution| solution.path.clone())
}
