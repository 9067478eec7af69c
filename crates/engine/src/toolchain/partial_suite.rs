//! Builds what can be built of a suite that does not compile whole.

use std::collections::BTreeSet;

use anyhow::Result;
use model::Cause;
use model::log::OrLog;
use model::names::{base_name, stem};
use model::text::pattern;
use sandbox::Launcher;
use tracing::debug;

use super::builder::Builder;
use super::outcome::BuildOutcome;
use super::plan::Plan;
use super::planner::Planner;
use super::program::Program;
use crate::languages::Arrangement;
use crate::languages::diagnostics::is_error;

/// Leaves out the sources that have errors, with all that need them, until the rest builds.
/// None if nothing is left, or `whole` is no suite.
pub fn build(
    planner: &Planner,
    builder: &Builder<'_>,
    whole: &Plan,
    failure: &BuildOutcome,
    launcher: &mut Launcher,
) -> Result<Option<Program>> {
    let Some(mut suite) = whole.suite.as_deref().cloned() else {
        return Ok(None);
    };
    suite.is_partial = true;
    let mut faulty = faulty_sources(whole, failure);
    while planner.leave_out(&mut suite, &faulty)?
        && let Some(plan) = planner
            .arrange_suite(suite.clone())
            .or_log("plan the rest of the suite")
    {
        debug!(
            ?faulty,
            "building the suite without the sources that have errors"
        );
        let built = builder.build(&plan, launcher)?;
        if built.program.is_some() {
            return Ok(built.program);
        }
        faulty = faulty_sources(&plan, &built.outcome);
    }
    Ok(None)
}

/// Turns the outcome of the failed build of `whole` into that of a suite which runs in part.
pub fn mark_as_partial(outcome: &mut BuildOutcome, whole: &Plan, partial: &Program) {
    outcome.is_partial = true;
    // If a test misses a file, the student was to hand it in. It is no library that is missing.
    let first_error = outcome.report.diagnostics.first();
    if first_error.is_some_and(|error| whole.is_supplied(&error.file)) {
        outcome
            .doubt
            .take_if(|doubt| doubt.cause == Cause::NotInstalled);
    }
    if let Some(of_partial) = partial.outcome() {
        if outcome.doubt.is_none() {
            outcome.doubt.clone_from(&of_partial.doubt);
        }
        outcome.edits.clone_from(&of_partial.edits);
    }
}

/// The sources that were being compiled or linked at an error.
fn faulty_sources(plan: &Plan, failure: &BuildOutcome) -> BTreeSet<String> {
    let mut faulty = BTreeSet::new();
    let Some(compilation) = plan.compilation() else {
        return faulty;
    };
    let source_named =
        |word: &str| find_source(word, &failure.record.files, &compilation.arrangement);
    for error in &failure.report.diagnostics {
        faulty.extend(source_named(&error.file).cloned());
    }
    // gcc names the source before an error in a header, and a linker names it without its folder.
    let mut current = None;
    for line in failure.record.output.lines() {
        let names_object = line.ends_with(".o");
        let quotes_code = line.starts_with(' ') && !line.trim_start().starts_with("from ");
        if quotes_code && !names_object {
            continue;
        }
        current = line.rsplit([' ', ':']).find_map(source_named).or(current);
        let is_summary = pattern!(r"^(?:collect2|clang|error|ld: |Undefined)").is_match(line);
        let is_go_error = pattern!(r"^\S+\.go:\d+:").is_match(line);
        if (is_error(line) && !is_summary) || is_go_error || names_object {
            faulty.extend(current.cloned());
        }
    }
    faulty
}

/// The source that a word of the compiler's means: by its path, its base name or its object file.
fn find_source<'a>(
    word: &str,
    sources: &'a [String],
    arrangement: &Arrangement,
) -> Option<&'a String> {
    let is_exact = |source: &&String| arrangement.renamed(source) == word.trim_start_matches("./");
    let is_alike = |source: &&String| {
        let built = arrangement.renamed(source);
        let is_its_object = word.ends_with(".o") && word.starts_with(&format!("{}-", stem(built)));
        base_name(built) == base_name(word) || is_its_object
    };
    let exact = sources.iter().find(is_exact);
    exact.or_else(|| sources.iter().find(is_alike))
}
