//! The stage that applies the filter, and turns the drafts that it keeps into cases.

use std::path::Path;

use anyhow::{Result, ensure};
use model::text::{listed, plural};
use rayon::prelude::*;

use super::case::Case;
use super::inventory::{Draft, FoundCases};
use super::layout::expected_ending;
use super::patterns::kept_by_filter;
use super::peers::Peers;
use super::request::{Needs, Request};
use super::scoring::Scoring;

/// With fewer cases, starting threads takes longer than it saves.
const MIN_CASES_FOR_THREADS: usize = 1000;

/// The cases that a command works on. Their scoring and their peers cover all cases, so that the
/// filter changes no verdict and no case's points.
pub(super) struct Selection {
    pub cases: Vec<Case>,
    pub scoring: Scoring,
    pub peers: Peers,
}

impl Selection {
    pub fn choose(request: &Request, found: FoundCases, expected_folder: &Path) -> Result<Self> {
        let names: Vec<&str> = found.drafts.iter().map(|draft| &*draft.name).collect();
        let kept = kept_by_filter(request.filter, &names)?;
        let peers = Peers::among(&found.drafts);

        let mut drafts = Vec::with_capacity(found.drafts.len());
        for (draft, &is_kept) in found.drafts.into_iter().zip(&kept) {
            draft.log(is_kept);
            if is_kept {
                drafts.push(draft);
            }
        }
        if request.needs == Needs::CasesAndExpected {
            require_expected(&drafts, expected_folder, request.root.is_package)?;
        }

        let mut cases = into_cases(drafts)?;
        let scoring = Scoring::new(found.scoring, kept);
        scoring.set_worths_and_chains(&mut cases);
        Ok(Self {
            cases,
            scoring,
            peers,
        })
    }
}

fn require_expected(drafts: &[Draft], folder: &Path, is_package: bool) -> Result<()> {
    let ending = expected_ending(is_package);
    let missing: Vec<String> = drafts
        .iter()
        .filter(|draft| draft.lacks_expected())
        .map(|draft| format!("{}.{ending}", draft.name))
        .collect();
    ensure!(
        missing.is_empty(),
        "no expected output for {}: {} lacks {}; add the files, or write them from a right \
         solution with `autograde bless SOLUTION`",
        plural(missing.len(), "case"),
        folder.display(),
        listed(&missing)
    );
    Ok(())
}

/// This asks for each file's size, which is most of the time that a large assignment takes to load.
fn into_cases(drafts: Vec<Draft>) -> Result<Vec<Case>> {
    if drafts.len() < MIN_CASES_FOR_THREADS {
        return drafts.into_iter().map(Draft::into_case).collect();
    }
    // The global pool is left alone, since `-j` sets its size later.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build()?;
    pool.install(|| drafts.into_par_iter().map(Draft::into_case).collect())
}
