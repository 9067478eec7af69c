//! What a build means for its submission.

use model::text::printable;
use model::{BuildReport, Diagnostic, Doubt, SourceEdit};
use serde::{Deserialize, Serialize};

use super::plan::{Compilation, Plan};
use crate::languages::own_lines::errors_in_own_code;
use crate::languages::{Code, Evidence, Fix, FixKind, RunSummary};

/// What a report calls the language of a program that came without source.
pub const NO_LANGUAGE: &str = "executable";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildOutcome {
    pub report: BuildReport,
    pub notes: Vec<String>,
    pub edits: Vec<SourceEdit>,
    /// The warnings about the student's own lines, if the build succeeded.
    pub warnings: Vec<Diagnostic>,
    /// These may quote a hidden file.
    pub staff_notes: Vec<String>,
    /// Why the failure may not be the student's, or what was guessed to make it build.
    pub doubt: Option<Doubt>,
    /// Whether some of a suite's tests were built, in spite of the errors.
    pub(super) is_partial: bool,
    pub(super) record: BuildRecord,
}

/// What a later fallback needs to know of a build. It may quote a hidden file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BuildRecord {
    pub files: Vec<String>,
    pub fixes: Vec<Fix>,
    /// What the compiler said, in gcc's words. Only the warnings, if the build succeeded.
    pub output: String,
}

impl BuildOutcome {
    /// An outcome with nothing to say besides `report`.
    pub(super) fn new(report: BuildReport) -> Self {
        Self {
            report,
            ..Self::default()
        }
    }

    /// The names of the fixes that it has, and that `earlier` lacks.
    pub(crate) fn fixes_since(&self, earlier: &Self) -> String {
        Fix::names(self.record.fixes.iter().skip(earlier.record.fixes.len()))
    }

    /// Whether its runs are only evidence, and never a result.
    pub(crate) fn is_probe(&self) -> bool {
        self.record
            .fixes
            .iter()
            .any(|fix| fix.kind == FixKind::Probe)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.report.errors.is_some() && !self.is_partial
    }

    /// Where no error has a line of the student's, as the linker's have none, finds those lines.
    /// This is for the report alone, as `diagnostics` also decide what is built next.
    pub(crate) fn point_at_own_code(&mut self, plan: &Plan) {
        let BuildReport {
            errors: Some(errors),
            diagnostics,
            ..
        } = &mut self.report
        else {
            return;
        };
        if diagnostics
            .iter()
            .any(|error| !plan.is_supplied(&error.file))
        {
            return;
        }
        let found = errors_in_own_code(&self.record.output, &self.record.code(plan));
        for Diagnostic {
            file,
            line,
            message,
        } in found.iter().rev()
        {
            let place = printable(format!("{file}:{line}"));
            errors.text.insert_str(0, &format!("{place}: {message}\n"));
        }
        diagnostics.extend(found);
    }

    /// The compiler's first errors.
    pub(crate) fn errors(&self) -> &str {
        match &self.report.errors {
            Some(errors) => errors.text.trim_end(),
            None => "",
        }
    }
}

impl BuildRecord {
    /// Whether a fix shows that the code was written for another toolchain.
    pub fn has_foreign_fix(&self) -> bool {
        self.fixes.iter().any(|fix| fix.kind.is_foreign())
    }

    /// Its fixes except any probe, and one more.
    pub fn fixes_and(&self, fix: &Fix) -> Vec<Fix> {
        let mut fixes = self.fixes.clone();
        fixes.retain(|earlier| earlier.kind != FixKind::Probe);
        fixes.push(fix.clone());
        fixes
    }

    /// The student's code as this build compiled it.
    pub fn code(&self, plan: &Plan) -> Vec<Code> {
        plan.code(&self.files, &self.fixes)
    }

    /// This build as its language's fallbacks see it. `run` is None if the build has failed.
    pub fn evidence<'a>(
        &'a self,
        plan: &'a Plan,
        compilation: &'a Compilation,
        code: &'a [Code],
        run: Option<&'a RunSummary>,
    ) -> Evidence<'a> {
        let toolchain = &compilation.toolchain;
        Evidence {
            language: &toolchain.language,
            find_release: Box::new(|| toolchain.release()),
            is_clang: toolchain.is_clang(),
            is_suite: plan.is_suite(),
            expected_encoding: &compilation.expected_encoding,
            main: compilation.arrangement.renamed(&plan.main),
            class: plan.class(),
            files: &plan.files,
            code,
            fixes: &self.fixes,
            output: &self.output,
            run,
        }
    }
}
