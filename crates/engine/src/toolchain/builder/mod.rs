//! Gets a plan's program: from the cache, or by running its commands on a copy of its files.
//!
//! [`recipes`] tries the Makefile and then each of the plan's recipes. For one recipe, [`task`] runs
//! the compiler, and again with each fix that its errors call for. [`explain`] turns the best attempt
//! into an outcome. [`prebuilt`] and [`warm`] only make builds faster.

mod blame;
mod compiler;
mod context;
mod explain;
mod hidden;
mod make;
mod prebuilt;
mod recipes;
mod task;
mod usage;
mod warm;

use std::path::Path;

use anyhow::{Context, Result};
pub(super) use blame::doubt_about_run;
pub use hidden::redact_failure;
use sandbox::{Launcher, Sandbox};
use tracing::debug;

use self::context::BuildContext;
use self::prebuilt::Prebuilder;
use self::task::{BuildTask, new_report};
use self::warm::WarmCompilers;
use super::files::files_below;
use super::outcome::{BuildOutcome, NO_LANGUAGE};
use super::plan::{Compilation, Plan};
use super::program::Program;
use crate::assignment::Assignment;

pub struct Builder<'a> {
    pub(super) context: BuildContext<'a>,
    prebuilder: Prebuilder,
    warm: WarmCompilers,
    ignores_cache: bool,
}

/// What a job expects of its builds.
#[derive(Clone, Copy, Default)]
pub struct BuildOptions {
    /// About how many there will be. `usize::MAX` stands for an endless series, as of `--watch`.
    pub count: usize,
    /// Whether to build even what the cache holds.
    pub ignores_cache: bool,
}

pub struct Built {
    pub outcome: BuildOutcome,
    /// None if the build failed.
    pub program: Option<Program>,
}

impl<'a> Builder<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        assignment: &Assignment,
        options: BuildOptions,
    ) -> Result<Self> {
        Ok(Self {
            context: BuildContext::new(sandbox, assignment)?,
            prebuilder: Prebuilder::new(options.count),
            warm: WarmCompilers::new(options.count),
            ignores_cache: options.ignores_cache,
        })
    }

    /// The outcome may quote a hidden file. [`crate::toolchain::Tools::build`] gives one for students.
    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let _hidden = plan.hide_log();
        let folder = self.context.sandbox.new_folder()?;
        self.prebuilder.count_build();
        let outcome = match plan.compilation() {
            Some(compilation) => self.fetch_or_compile(plan, compilation, &folder, launcher)?,
            None => BuildOutcome::new(new_report(NO_LANGUAGE, vec![plan.main.clone()], &[])),
        };
        let program = if outcome.has_failed() {
            None
        } else {
            Some(Program::install(plan, &outcome, folder).context("cannot copy the program")?)
        };
        Ok(Built { outcome, program })
    }

    /// Puts the build's products below `into`.
    fn fetch_or_compile(
        &self,
        plan: &Plan,
        compilation: &Compilation,
        into: &Path,
        launcher: &mut Launcher,
    ) -> Result<BuildOutcome> {
        let cache = &self.context.cache;
        let key = self.context.key(("build", plan));
        if self.ignores_cache {
            debug!(main = plan.main, "the build cache is ignored");
        } else if let Some((outcome, _)) = cache.get(&key, Some(into)) {
            debug!(main = plan.main, "build cache hit");
            return Ok(outcome);
        } else {
            debug!(main = plan.main, "build cache miss");
        }
        let task = BuildTask {
            plan,
            compilation,
            context: &self.context,
            prebuilder: &self.prebuilder,
            warm: &self.warm,
        };
        let outcome =
            launcher.without_system_settings(|launcher| recipes::build(task, into, launcher))?;
        // A failure is not cached, as it counts only while the toolchain is known to work.
        if !outcome.has_failed() {
            cache.put(&key, &outcome, into, &files_below(into, ""));
        }
        Ok(outcome)
    }
}
