//! Shows a failed build or run to its language, and builds the program that a failed run calls for.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use model::Doubt;
use sandbox::Launcher;

use super::Tools;
use super::blame::blame_run;
use super::memo::Memo;
use super::outcome::{BuildOutcome, Record};
use super::plan::{Compilation, Plan};
use super::program::Program;
use crate::languages::{Code, Evidence, Fix, RunSummary};

/// More than any real program has needed.
pub const MOST_FIXES: usize = 10;

/// Where a program came from, and what its failures have led to so far.
pub struct Origin {
    pub plan: Plan,
    pub outcome: BuildOutcome,
    code: OnceLock<Vec<Code>>,
    next: Memo<RunSummary, NextFallback>,
    /// None where it does not build with the fix.
    fixed: Memo<Fix, Option<Arc<Program>>>,
}

/// What follows a failed run.
#[derive(Clone)]
pub enum NextFallback {
    Try(Arc<Program>),
    /// No fallback is left. The doubt says why the failure may still not be the student's.
    Stop(Option<Doubt>),
}

impl Origin {
    pub fn new(plan: &Plan, outcome: &BuildOutcome) -> Self {
        Self {
            plan: plan.clone(),
            outcome: outcome.clone(),
            code: OnceLock::new(),
            next: Memo::default(),
            fixed: Memo::default(),
        }
    }
}

impl Compilation {
    /// `run` is None for a build that has failed.
    pub(super) fn examine<T>(
        &self,
        plan: &Plan,
        (record, code): (&Record, &[Code]),
        run: Option<&RunSummary>,
        look: impl FnOnce(&Evidence<'_>) -> T,
    ) -> T {
        look(&Evidence {
            language: &self.toolchain.language,
            release: &|| self.toolchain.release(),
            is_clang: self.toolchain.is_clang,
            is_suite: plan.is_suite(),
            alphabet: &self.alphabet,
            main: self.arranged.renamed(&plan.main),
            class: &plan.class(),
            files: &plan.files,
            code,
            fixes: &record.fixes,
            output: &record.output,
            run,
        })
    }
}

impl Tools<'_> {
    pub fn next_fallback(
        &self,
        program: &Program,
        symptoms: &RunSummary,
        launcher: &mut Launcher,
    ) -> Result<NextFallback> {
        let Some(origin) = &program.origin else {
            return Ok(NextFallback::Stop(None));
        };
        let (plan, record) = (&origin.plan, &origin.outcome.record);
        let Some(compilation) = plan.compilation() else {
            return Ok(NextFallback::Stop(None));
        };
        let choose = |evidence: &Evidence<'_>| {
            let mut tried = Vec::new();
            while record.fixes.len() + tried.len() < MOST_FIXES
                && let Some(fix) = compilation.toolchain.language.next_fix(evidence, &tried)
            {
                let build = || {
                    let fixes = [&record.fixes[..], std::slice::from_ref(&fix)].concat();
                    let built = self.builder.build(&plan.with_fixes(fixes), launcher)?;
                    Ok(built.program.map(Arc::new))
                };
                match origin.fixed.get(fix.clone(), build)? {
                    Some(fixed) => return Ok(NextFallback::Try(fixed)),
                    None => tried.push(fix),
                }
            }
            Ok(NextFallback::Stop(blame_run(compilation, evidence)))
        };
        origin.next.get(symptoms.clone(), || {
            let code = (origin.code).get_or_init(|| plan.code(&record.files, &record.fixes));
            compilation.examine(plan, (record, code), Some(symptoms), choose)
        })
    }
}
