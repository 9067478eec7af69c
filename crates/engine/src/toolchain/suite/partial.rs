//! Builds what can be built of a suite that does not compile whole.

use std::collections::BTreeSet;

use anyhow::Result;
use model::Cause;
use model::names::{base_name, stem};
use model::text::pattern;
use sandbox::Launcher;

use crate::languages::diagnostics::is_error;
use crate::toolchain::{BuildOutcome, Plan, Program, Tools};

impl Tools<'_> {
    /// Leaves out the sources that have errors, with all that need them, until the rest builds.
    /// None if nothing is left.
    pub(in crate::toolchain) fn build_rest_of_suite(
        &self,
        whole: &Plan,
        failed: &BuildOutcome,
        launcher: &mut Launcher,
    ) -> Result<Option<Program>> {
        let Some(mut suite) = whole.suite.as_deref().cloned() else {
            return Ok(None);
        };
        suite.is_partial = true;
        let mut faulty = faulty_sources(whole, failed);
        while self.planner.leave_out(&mut suite, &faulty)?
            && let Ok(plan) = self.planner.arrange_suite(suite.clone())
        {
            let built = self.builder.build(&plan, launcher)?;
            if built.program.is_some() {
                return Ok(built.program);
            }
            faulty = faulty_sources(&plan, &built.outcome);
        }
        Ok(None)
    }
}

impl BuildOutcome {
    /// Makes this, the outcome of a failed build, that of a suite of which `rest` has been built.
    pub(in crate::toolchain) fn keep_rest(&mut self, whole: &Plan, rest: &Program) {
        self.is_partial = true;
        // What a test misses, the student was to hand in.
        let first_error = self.report.diagnostics.first();
        if first_error.is_some_and(|error| whole.is_supplied(&error.file)) {
            self.doubt
                .take_if(|doubt| doubt.cause == Cause::NotInstalled);
        }
        if let Some(of_rest) = rest.outcome() {
            self.doubt = self.doubt.take().or(of_rest.doubt.clone());
            self.edits.clone_from(&of_rest.edits);
        }
    }
}

/// The sources that were being compiled or linked at an error.
fn faulty_sources(plan: &Plan, failed: &BuildOutcome) -> BTreeSet<String> {
    let Some(compilation) = plan.compilation() else {
        return BTreeSet::new();
    };
    // Each with the name that the compiler knows.
    let mut sources = Vec::new();
    for name in &failed.record.files {
        sources.push((name, compilation.arranged.renamed(name)));
    }
    let source_called = |word: &str| {
        let is_object_of =
            |built: &str| word.ends_with(".o") && word.starts_with(&format!("{}-", stem(built)));
        let is_like = |built: &str| base_name(built) == base_name(word) || is_object_of(built);
        let exact = sources
            .iter()
            .find(|(_, built)| *built == word.trim_start_matches("./"));
        let found = exact.or_else(|| sources.iter().find(|(_, built)| is_like(built)));
        found.map(|(name, _)| (*name).clone())
    };
    let diagnostics = failed.report.diagnostics.iter();
    let mut faulty: BTreeSet<String> = diagnostics
        .filter_map(|error| source_called(&error.file))
        .collect();
    // gcc names the source before an error in a header, and a linker names it without its folder.
    let mut current = None;
    for line in failed.record.output.lines() {
        // Other indented lines quote the code.
        let is_link_place = line.ends_with(".o");
        if line.starts_with(' ') && !line.trim_start().starts_with("from ") && !is_link_place {
            continue;
        }
        current = line.rsplit([' ', ':']).find_map(source_called).or(current);
        let is_summary = pattern!(r"^(?:collect2|clang|error|ld: |Undefined)").is_match(line);
        let is_of_go = pattern!(r"^\S+\.go:\d+:").is_match(line);
        if is_error(line) && !is_summary || is_of_go || is_link_place {
            faulty.extend(current.clone());
        }
    }
    faulty
}
