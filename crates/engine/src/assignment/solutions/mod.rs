//! The known solutions under `submissions/`, and what each claims of itself.

mod check;
mod claims;
mod requirement;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use model::text::{head_of, natural_order, printable};

use self::claims::Claim;
use self::requirement::Requirement;
use super::document::read_yaml;
use super::layout::Conventions;
use super::listing::entries;
use super::patterns::CasePattern;
use crate::languages;

#[derive(Clone, Debug)]
pub struct KnownSolution {
    pub path: PathBuf,
    /// Such as `accepted/a.cpp`.
    pub name: String,
    /// Why it cannot be run or checked here. Such a solution is reported and skipped.
    pub unsupported: Option<String>,
    requirements: Vec<Requirement>,
    conventions: Conventions,
}

impl KnownSolution {
    fn new(name: String, path: PathBuf, claims: &[&Claim], conventions: Conventions) -> Self {
        let mut solution = Self {
            path,
            name,
            unsupported: None,
            requirements: claims
                .iter()
                .flat_map(|claim| Requirement::all_of(claim, None))
                .collect(),
            conventions,
        };
        solution.unsupported = solution.why_unsupported();
        solution
    }

    /// For a `reference` outside `submissions/`, whose folder claims nothing.
    pub fn of_reference(path: &Path, root: &Path) -> Self {
        Self {
            path: path.to_owned(),
            name: printable(&*path.strip_prefix(root).unwrap_or(path).to_string_lossy()),
            unsupported: None,
            requirements: Vec::new(),
            conventions: Conventions::Plain,
        }
    }

    pub fn is_accepted(&self) -> bool {
        self.folder() == "accepted"
    }

    /// Whether it should exceed the time limit by the margin.
    pub fn is_too_slow(&self) -> bool {
        self.requirements.iter().any(Requirement::requires_timeout)
    }

    /// Whether its time counts when the limit is derived. In a 2025-09 package, this holds for any
    /// solution that may never be too slow, accepted or not.
    pub fn sets_time_limit(&self) -> bool {
        self.unsupported.is_none()
            && (self.is_accepted() || self.conventions == Conventions::Package)
            && self.requirements.iter().any(Requirement::forbids_timeout)
    }

    /// All that it claims, in words.
    pub fn claim(&self) -> String {
        let mut phrases = Vec::new();
        if self.is_partly_accepted() {
            phrases.push("part of the score".to_owned());
        }
        phrases.extend(self.requirements.iter().filter_map(Requirement::describe));
        phrases.join("; ")
    }

    fn folder(&self) -> &str {
        first_part(&self.name)
    }

    fn is_partly_accepted(&self) -> bool {
        self.folder() == "partially_accepted"
    }

    fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.requirements
            .iter()
            .map(|requirement| &requirement.claim)
    }

    fn why_unsupported(&self) -> Option<String> {
        if let Some(entry) = self.claims().find_map(|claim| claim.entrypoint.as_ref()) {
            Some(format!(
                "`entrypoint: {}` is not supported",
                printable(entry)
            ))
        } else if let Some(code) = self.claims().find_map(|claim| claim.language.as_deref())
            && languages::named(code).is_none()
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

fn first_part(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

fn is_python_2(path: &Path) -> bool {
    if path.extension().is_none_or(|ending| ending != "py") || !path.is_file() {
        return false;
    }
    let start = head_of(path, 100).unwrap_or_default();
    let start = String::from_utf8_lossy(&start);
    let first_line = start.lines().next().unwrap_or_default();
    first_line.starts_with("#!") && first_line.contains("python2")
}

/// A folder directly below `submissions/` that holds known solutions.
struct SolutionFolder {
    name: String,
    path: PathBuf,
    claim: Claim,
}

/// In natural order.
pub(super) fn find(root: &Path, conventions: Conventions) -> Result<Vec<KnownSolution>> {
    let top = root.join("submissions");
    let file = top.join("submissions.yaml");
    let mut stated = BTreeMap::new();
    if file.exists() {
        stated = read_yaml(&file)?;
    }
    let folders = solution_folders(&top, &mut stated, conventions)?;
    let by_pattern: Vec<_> = stated
        .iter()
        .map(|(key, claim)| (CasePattern::within_folders(key), claim))
        .collect();

    let mut solutions = Vec::new();
    for folder in folders {
        for (file_name, path) in entries(&folder.path)? {
            if file_name.to_ascii_lowercase().starts_with("readme") {
                continue;
            }
            let name = format!("{}/{file_name}", folder.name);
            ensure!(
                !root.starts_with(&path),
                "submissions/{} is a link to a folder that holds it; remove the link",
                printable(&name)
            );
            let mut claims = vec![&folder.claim];
            for (pattern, claim) in &by_pattern {
                if pattern.matches(&name) {
                    claims.push(claim);
                }
            }
            solutions.push(KnownSolution::new(name, path, &claims, conventions));
        }
    }
    solutions.sort_by(|one, other| natural_order(&one.name, &other.name));
    Ok(solutions)
}

/// Takes the claims that have a folder's own name out of `stated`. They replace its usual claim.
fn solution_folders(
    top: &Path,
    stated: &mut BTreeMap<String, Claim>,
    conventions: Conventions,
) -> Result<Vec<SolutionFolder>> {
    let mut folders = Vec::new();
    for (name, path) in entries(top)? {
        let usual = Claim::of_folder(&name, conventions);
        let is_mentioned = stated.keys().any(|key| first_part(key) == name);
        // A plain assignment may keep its class here.
        if conventions == Conventions::Plain && usual.is_none() && !is_mentioned {
            continue;
        }
        let own = stated.remove(&name).unwrap_or_default();
        let claim = own.or_verdicts_of(usual.unwrap_or_default());
        folders.push(SolutionFolder { name, path, claim });
    }
    Ok(folders)
}

/// The model solution, or else the first accepted one in the language most likely to be installed.
pub(super) fn reference_among(solutions: &[KnownSolution]) -> Option<PathBuf> {
    let rank = |solution: &&KnownSolution| {
        let is_model = solution
            .claims()
            .any(|claim| claim.model_solution == Some(true));
        let language = languages::of_source(&solution.name);
        let is_cpp = language.is_some_and(|language| language.name == "cpp");
        let is_slow = language.map(|language| language.runtime.is_managed);
        let position = language.and_then(|language| languages::BUILT_IN.element_offset(language));
        (language.is_none(), !is_model, !is_cpp, is_slow, position)
    };
    solutions
        .iter()
        .filter(|solution| solution.is_accepted() && solution.unsupported.is_none())
        .min_by_key(rank)
        .map(|solution| solution.path.clone())
}
