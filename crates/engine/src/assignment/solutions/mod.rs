//! The known solutions under `submissions/`, and what each claims of itself.

mod check;
mod claims;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
pub(super) use claims::Conventions;
use claims::{Claim, Demand};
use model::text::{head_of, natural_order, printable};

use super::discover::entries;
use super::document::read_yaml;
use super::patterns::CasePattern;
use crate::languages;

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
    /// For a `reference` outside `submissions/`, whose folder claims nothing.
    pub fn of_reference(path: &Path, root: &Path) -> Self {
        Self {
            path: path.to_owned(),
            name: printable(&*path.strip_prefix(root).unwrap_or(path).to_string_lossy()),
            unsupported: None,
            demands: Vec::new(),
            conventions: Conventions::Plain,
        }
    }

    pub fn is_accepted(&self) -> bool {
        self.folder() == "accepted"
    }

    /// Whether it should exceed the time limit by the margin.
    pub fn is_too_slow(&self) -> bool {
        self.demands.iter().any(Demand::demands_timeout)
    }

    /// Whether its time counts when the limit is derived. In a 2025-09 package, that of any
    /// solution does that may never be too slow.
    pub fn sets_time_limit(&self) -> bool {
        self.unsupported.is_none()
            && (self.is_accepted() || self.conventions == Conventions::Package)
            && self.demands.iter().any(Demand::forbids_timeout)
    }

    pub fn claim(&self) -> String {
        let mut words: Vec<_> = self.demands.iter().filter_map(Demand::words).collect();
        if self.is_partly_accepted() {
            words.insert(0, "part of the score".into());
        }
        words.join("; ")
    }

    fn folder(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    fn is_partly_accepted(&self) -> bool {
        self.folder() == "partially_accepted"
    }

    fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.demands.iter().map(|demand| &demand.claim)
    }

    fn lacking_feature(&self) -> Option<String> {
        let language = self.claims().find_map(|claim| claim.language.as_deref());
        if let Some(entry) = self.claims().find_map(|claim| claim.entrypoint.as_ref()) {
            let entry = printable(entry);
            Some(format!("`entrypoint: {entry}` is not supported"))
        } else if let Some(code) = language.filter(|code| languages::named(code).is_none()) {
            Some(format!("`language: {}` is not supported", printable(code)))
        } else if is_python_2(&self.path) {
            Some("Python 2 is not supported".into())
        } else if self.claim().is_empty() {
            let folder = printable(self.folder());
            Some(format!("the folder {folder} claims no verdict"))
        } else {
            None
        }
    }
}

fn is_python_2(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.extension().is_some_and(|ending| ending == "py") && path.is_file() {
        start = head_of(path, 100).unwrap_or_default();
    }
    let start = String::from_utf8_lossy(&start);
    let first_line = start.lines().next().unwrap_or_default();
    first_line.starts_with("#!") && first_line.contains("python2")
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
        let is_named = stated
            .keys()
            .any(|key| key.split('/').next() == Some(&folder));
        // A plain assignment may keep its class here.
        if conventions == Conventions::Plain && usual.is_none() && own.is_none() && !is_named {
            continue;
        }
        let (usual, mut claim) = (usual.unwrap_or_default(), own.unwrap_or_default());
        claim.permitted = claim.permitted.or(usual.permitted);
        claim.required = claim.required.or(usual.required);
        folders.push((folder, path, claim));
    }

    let patterned: Vec<_> = (stated.iter())
        .map(|(key, claim)| (CasePattern::within_folders(key), claim))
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
            for (_, claim) in patterned.iter().filter(|(key, _)| key.matches(&name)) {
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
        let is_model = solution.claims().any(|it| it.model_solution == Some(true));
        let language = languages::of_source(&solution.name);
        let is_slow = language.map(|it| it.runtime.is_managed);
        let place = language.and_then(|it| languages::BUILT_IN.element_offset(it));
        let is_cpp = language.is_some_and(|it| it.name == "cpp");
        (language.is_none(), !is_model, !is_cpp, is_slow, place)
    };
    let accepted = solutions.iter().filter(|it| it.is_accepted());
    let usable = accepted.filter(|it| it.unsupported.is_none());
    Some(usable.min_by_key(rank)?.path.clone())
}
