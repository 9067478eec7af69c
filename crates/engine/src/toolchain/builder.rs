//! Gets a plan's program: from the cache, or by running its commands on a copy of the files.

use std::path::Path;

use anyhow::{Context, Result};
use sandbox::Launcher;

use super::attempt::{Attempt, Site, report};
use super::files::files_below;
use super::make::{self, Made};
use super::outcome::{BuildOutcome, NO_LANGUAGE};
use super::plan::Plan;
use super::prebuilt::Prebuilder;
use super::program::Program;
use super::warm::WarmCompilers;
use super::workshop::BuildContext;
use crate::languages::Recipe;
use crate::languages::diagnostics::is_link_failure;

pub struct Builder<'a> {
    pub workshop: BuildContext<'a>,
    pub prebuilder: Prebuilder,
    pub warm: WarmCompilers,
    pub builds: BuildOptions,
}

/// What a job expects of its builds.
#[derive(Clone, Copy, Default)]
pub struct BuildOptions {
    /// About how many there will be.
    pub count: usize,
    /// Whether to build even what the cache holds.
    pub ignores_cache: bool,
}

pub struct Built {
    pub outcome: BuildOutcome,
    /// None if the build failed.
    pub program: Option<Program>,
}

impl Builder<'_> {
    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let (cache, folder) = (&self.workshop.cache, self.workshop.sandbox.new_folder()?);
        let key = self.workshop.key(("build", plan));
        self.prebuilder.count_build();
        let cached = || cache.get(&key, Some(&folder));
        let outcome = match plan.compilation() {
            None => BuildOutcome::built(
                report(NO_LANGUAGE, vec![plan.main.clone()], &[]),
                Vec::new(),
            ),
            Some(_)
                if !self.builds.ignores_cache
                    && let Some((outcome, _)) = cached() =>
            {
                outcome
            }
            Some(compilation) => {
                let (workshop, prebuilder) = (&self.workshop, &self.prebuilder);
                let site = Site {
                    plan,
                    compilation,
                    workshop,
                    prebuilder,
                    warm: &self.warm,
                };
                let outcome = launcher
                    .without_system_settings(|launcher| compile(site, &folder, launcher))?;
                // A failure counts only while the toolchain is known to work.
                if !outcome.has_failed() {
                    cache.put(&key, &outcome, &folder, &files_below(&folder, ""));
                }
                outcome
            }
        };
        let program = (!outcome.has_failed()).then(|| Program::install(plan, &outcome, folder));
        let program = program.transpose().context("cannot copy the program")?;
        Ok(Built { outcome, program })
    }
}

/// Tries each way to build, and puts the products below `into`.
fn compile(site: Site<'_>, into: &Path, launcher: &mut Launcher) -> Result<BuildOutcome> {
    let mut recipes: Vec<Recipe> = site.compilation.arranged.recipes.clone();
    let (mut notes, mut is_guess) = (Vec::new(), false);
    let (mut of_makefile, mut makefile_doubt) = (None, None);
    if let Some(makefile) = &site.compilation.makefile {
        match make::make(makefile, site, into, launcher)? {
            Made::Program(report, record) => {
                let outcome = BuildOutcome::built(report, Vec::new());
                return Ok(BuildOutcome { record, ..outcome });
            }
            Made::Trespass(attempt) => return Ok(BuildOutcome::failed(site, *attempt, Vec::new())),
            Made::Nothing {
                note,
                recipe,
                doubt,
            } => {
                makefile_doubt = doubt;
                notes.push(note);
                of_makefile.clone_from(&recipe);
                recipes.splice(..0, recipe);
            }
        }
    }
    // Of those that build, one that imitates no other system is better: a leftover may be what needs it.
    let (mut built, mut failed): (Option<(Attempt, &Recipe)>, Option<Attempt>) = (None, None);
    for recipe in &recipes {
        let attempt = site.build_with_fallbacks(recipe, launcher)?;
        let is_sure = attempt.record.doubtful_fixes().next().is_none();
        let is_final = attempt.compiled.stopped.is_some() || attempt.compiled.succeeded && is_sure;
        if attempt.compiled.succeeded && (is_sure || built.is_none()) {
            is_guess = site.compilation.makefile.is_some() && Some(recipe) != of_makefile.as_ref();
            built = Some((attempt, recipe));
        } else if failed
            .as_ref()
            .is_none_or(|last| tells_more(&attempt, last))
        {
            failed = Some(attempt);
        }
        if is_final {
            break;
        }
    }
    let Some((attempt, recipe)) = built else {
        let failed = failed.context("there is no way to build")?;
        let mut outcome = BuildOutcome::failed(site, failed, notes);
        outcome.doubt = outcome.doubt.or(makefile_doubt);
        return Ok(outcome);
    };
    site.keep(&attempt, into)?;
    notes.extend(recipe.note.clone());
    let mut outcome = BuildOutcome::of(site, attempt, notes);
    if is_guess && site.plan.main_doubt.is_some() {
        outcome.doubt.clone_from(&site.plan.main_doubt);
    }
    outcome.doubt = outcome.doubt.or(makefile_doubt);
    Ok(outcome)
}

/// A narrower attempt leaves out leftovers' errors, but fails to link if it leaves out too much.
fn tells_more(new: &Attempt, last: &Attempt) -> bool {
    let fails_to_link = |attempt: &Attempt| is_link_failure(&attempt.compiled.text());
    let is_wider = new.record.files.len() > last.record.files.len();
    !fails_to_link(new) && (!is_wider || fails_to_link(last))
}
