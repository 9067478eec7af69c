//! Builds a program again, with the fix that a failed case calls for.
//!
//! A program remembers its plan, so a case can ask for the same program with one more fix. That
//! program is built once, and serves all the cases that call for the same fix.

use std::sync::Arc;

use anyhow::Result;
use sandbox::Launcher;
use tracing::debug;

use super::builder::doubt_about_run;
use super::plan::Compilation;
use super::program::{NextFallback, Origin, Program};
use super::tools::Tools;
use crate::languages::{Fix, MAX_FIXES, RunSummary};

impl Tools<'_> {
    /// What to do after `run`, a failed run of `program`.
    pub(crate) fn next_fallback(
        &self,
        program: &Program,
        run: &RunSummary,
        launcher: &mut Launcher,
    ) -> Result<NextFallback> {
        let Some(origin) = &program.origin else {
            return Ok(NextFallback::Stop(None));
        };
        let Some(compilation) = origin.plan.compilation() else {
            return Ok(NextFallback::Stop(None));
        };
        let _hidden = origin.plan.hide_log();
        origin.next_fallbacks.get(run.clone(), || {
            self.find_fallback(origin, compilation, run, launcher)
        })
    }

    /// Takes the first fix that the run calls for and that builds.
    fn find_fallback(
        &self,
        origin: &Origin,
        compilation: &Compilation,
        run: &RunSummary,
        launcher: &mut Launcher,
    ) -> Result<NextFallback> {
        let record = &origin.outcome.record;
        let evidence = record.evidence(&origin.plan, compilation, origin.code(), Some(run));
        let mut tried = Vec::new();
        while record.fixes.len() + tried.len() < MAX_FIXES
            && let Some(fix) = compilation.language().next_fix(&evidence, &tried)
        {
            if let Some(fixed) = self.build_with_fix(origin, &fix, launcher)? {
                debug!(fix = fix.name, verdict = ?run.verdict, "the fallback builds, and will be run");
                return Ok(NextFallback::Try(fixed));
            }
            debug!(fix = fix.name, verdict = ?run.verdict, "the fallback does not build");
            tried.push(fix);
        }
        Ok(NextFallback::Stop(doubt_about_run(compilation, &evidence)))
    }

    fn build_with_fix(
        &self,
        origin: &Origin,
        fix: &Fix,
        launcher: &mut Launcher,
    ) -> Result<Option<Arc<Program>>> {
        origin.fixed_programs.get(fix.clone(), || {
            let plan = origin.plan.with_fixes(origin.outcome.record.fixes_and(fix));
            Ok(self.builder.build(&plan, launcher)?.program.map(Arc::new))
        })
    }

    /// The same native program, built so that its addresses have lines. Only a program that fails
    /// is built so, and only once.
    pub(crate) fn with_line_table(
        &self,
        program: &Program,
        launcher: &mut Launcher,
    ) -> Result<Option<Arc<Program>>> {
        let flag = program
            .definition()
            .and_then(|language| language.compiler.line_table_flag);
        let (Some(origin), Some(flag)) = (&program.origin, flag) else {
            return Ok(None);
        };
        origin.with_line_table.get((), || {
            let fixed = origin.plan.with_fixes(origin.outcome.record.fixes.clone());
            let Some(plan) = fixed.with_flags(flag) else {
                return Ok(None);
            };
            Ok(self.builder.build(&plan, launcher)?.program.map(Arc::new))
        })
    }
}
