//! What a build means for its submission.

use serde::{Deserialize, Serialize};

use super::plan::{Compilation, Plan};
use super::workshop::Compiled;
use crate::languages::diagnostics::{defines_twice, diagnostics, first_errors, is_link_failure};
use crate::model::{BuildReport, Cause, Doubt, Stands};

/// What a report calls the language of a program that came without source.
pub const NO_LANGUAGE: &str = "executable";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildOutcome {
    pub report: BuildReport,
    pub notes: Vec<String>,
    /// These may quote a hidden file.
    pub staff_notes: Vec<String>,
    /// Why the failure may not be the student's, or what was guessed to make it build.
    pub doubt: Option<Doubt>,
}

impl BuildOutcome {
    pub(super) fn built(report: BuildReport, notes: Vec<String>) -> Self {
        Self {
            report,
            notes,
            ..Self::default()
        }
    }

    /// Once every way has failed.
    pub(super) fn failed(
        plan: &Plan,
        compilation: &Compilation,
        mut failures: Vec<(BuildReport, Compiled)>,
    ) -> Self {
        let (arranged, definition) = (
            &compilation.arranged,
            compilation.toolchain.language.definition,
        );
        let text = |compiled: &Compiled| String::from_utf8_lossy(&compiled.output).into_owned();
        // A narrower attempt leaves out leftovers' errors, but fails to link if it leaves out too much.
        let shown = failures
            .iter()
            .rposition(|(_, it)| !is_link_failure(&text(it)));
        let (mut report, compiled) = failures.swap_remove(shown.unwrap_or(0));
        let output = text(&compiled);
        let review = if arranged.recipes.is_empty()
            || is_link_failure(&output) && arranged.doubt.is_some()
        {
            arranged.doubt.clone()
        } else if defines_twice(&output) && report.files.len() > 1 {
            let reason =
                "two files define the same thing, and it is not clear which belongs to the program";
            Some(reason.to_owned())
        } else {
            (definition.doubt_about_build)(&output)
        };
        let mut errors = first_errors(&compiled.output);
        if let Some(reason) = &compiled.stopped {
            errors.text = format!("{reason}\n{}", errors.text);
        }
        report.errors = Some(errors);
        let shape = definition.diagnostic.map(|shape| shape());
        report.diagnostics = diagnostics(&output, &plan.file_names(), shape);
        Self {
            report,
            notes: arranged.notes.clone(),
            staff_notes: Vec::new(),
            doubt: review.map(|it| Cause::Build.doubt(Stands::Always, it)),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.report.errors.is_some()
    }

    /// The compiler's first errors.
    pub fn errors(&self) -> &str {
        self.report
            .errors
            .as_ref()
            .map_or("", |it| it.text.trim_end())
    }
}
