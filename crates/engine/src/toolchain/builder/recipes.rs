//! Tries each way to build a plan: the student's Makefile, and then the recipes in their order.

use std::path::Path;

use anyhow::{Context, Result};
use sandbox::Launcher;
use tracing::debug;

use super::explain::{explain_failure, explain_success};
use super::make::{MakeResult, WithoutMake, try_makefile};
use super::task::{BuildAttempt, BuildTask};
use crate::languages::Recipe;
use crate::languages::diagnostics::is_link_failure;
use crate::toolchain::outcome::BuildOutcome;

/// Puts the products below `into`.
pub fn build(task: BuildTask<'_>, into: &Path, launcher: &mut Launcher) -> Result<BuildOutcome> {
    let makefile = task.compilation.makefile.as_deref();
    let mut without_make = WithoutMake::default();
    if let Some(makefile) = makefile {
        match try_makefile(makefile, task, into, launcher)? {
            MakeResult::Final(outcome) => return Ok(*outcome),
            MakeResult::Unused(found) => without_make = found,
        }
        debug!(note = without_make.note, "building without the Makefile");
    }
    let recipes = without_make
        .recipe
        .iter()
        .chain(&task.compilation.arrangement.recipes);
    let (attempt, recipe) = best_attempt(task, recipes, launcher)?;

    let mut notes = Vec::from_iter(without_make.note);
    let mut outcome = if attempt.run.succeeded {
        task.keep_products(&attempt, into)?;
        notes.extend(recipe.note.clone());
        explain_success(task, attempt, notes)
    } else {
        explain_failure(task, attempt, notes)
    };
    // A Makefile would have settled which file is the program.
    let is_main_guessed = makefile.is_some() && Some(recipe) != without_make.recipe.as_ref();
    if !outcome.has_failed() && is_main_guessed && task.plan.main_doubt.is_some() {
        outcome.doubt.clone_from(&task.plan.main_doubt);
    }
    outcome.doubt = outcome.doubt.or(without_make.doubt);
    Ok(outcome)
}

/// The first attempt that builds without imitating another system, as a leftover file may be what
/// needs that. Or else the first that builds at all, or else the failure that tells most.
fn best_attempt<'a>(
    task: BuildTask<'_>,
    recipes: impl Iterator<Item = &'a Recipe>,
    launcher: &mut Launcher,
) -> Result<(BuildAttempt, &'a Recipe)> {
    let mut built = None;
    let mut failed: Option<(BuildAttempt, &Recipe)> = None;
    for recipe in recipes {
        let attempt = task.build_with_fallbacks(recipe, launcher)?;
        let (succeeded, was_stopped) = (attempt.run.succeeded, attempt.run.was_stopped());
        debug!(files = ?recipe.files, succeeded, was_stopped, "tried a recipe");
        if succeeded {
            if !attempt.record.has_foreign_fix() {
                return Ok((attempt, recipe));
            }
            built.get_or_insert((attempt, recipe));
        } else if failed
            .as_ref()
            .is_none_or(|(earlier, _)| tells_more(&attempt, earlier))
        {
            failed = Some((attempt, recipe));
        }
        if was_stopped {
            break;
        }
    }
    built.or(failed).context("there is no way to build")
}

/// A narrower attempt leaves out leftovers' errors, but fails to link if it leaves out too much.
fn tells_more(later: &BuildAttempt, earlier: &BuildAttempt) -> bool {
    let fails_to_link = |attempt: &BuildAttempt| is_link_failure(&attempt.run.text());
    let is_wider = later.record.files.len() > earlier.record.files.len();
    !fails_to_link(later) && (!is_wider || fails_to_link(earlier))
}
