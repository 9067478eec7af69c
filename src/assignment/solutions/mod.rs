//! The known solutions under `submissions/`, and what each claims of itself.

mod claims;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use claims::{Claim, Demand, Outcome::Tle, got};

use super::discover::entries;
use super::document::read_yaml;
use super::patterns::CasePattern;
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
