//! What a build means for its submission.

use model::{BuildReport, Diagnostic, Doubt, SourceEdit, Stands};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Site};
use super::blame::blame;
use crate::languages::Fix;
use crate::languages::diagnostics::first_errors;

/// What a report calls the language of a program that came without source.
pub const NO_LANGUAGE: &str = "executable";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildOutcome {
    pub report: BuildReport,
    pub notes: Vec<String>,
    pub edits: Vec<SourceEdit>,
    /// Those on lines of the student's, where it has built.
    pub warnings: Vec<Diagnostic>,
    /// These may quote a hidden file.
    pub staff_notes: Vec<String>,
    /// Why the failure may not be the student's, or what was guessed to make it build.
    pub doubt: Option<Doubt>,
    /// Whether some of a suite's tests were built, in spite of the errors.
    pub(super) is_partial: bool,
    pub(super) record: Record,
}

/// What a later fallback needs to know of a build. It may quote a hidden file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub files: Vec<String>,
    pub fixes: Vec<Fix>,
    /// What the compiler said, in gcc's words. Of a build that succeeded, the warnings.
    pub output: String,
}

impl Record {
    pub fn doubtful_fixes(&self) -> impl Iterator<Item = &Fix> {
        self.fixes.iter().filter(|fix| fix.trust.doubt().is_some())
    }
}

fn names_of<'a>(fixes: impl IntoIterator<Item = &'a Fix>) -> String {
    Vec::from_iter(fixes.into_iter().map(|fix| fix.name.as_str())).join("; ")
}

impl BuildOutcome {
    pub(super) fn built(report: BuildReport, notes: Vec<String>) -> Self {
        Self {
            report,
            notes,
            ..Self::default()
        }
    }

    /// Of an attempt that has built.
    pub(super) fn of(site: Site<'_>, attempt: Attempt, notes: Vec<String>) -> Self {
        let language = &site.compilation.toolchain.language;
        let imitating = || attempt.record.doubtful_fixes();
        let doubts = imitating().filter_map(|fix| fix.trust.doubt());
        let doubt = doubts
            .min_by_key(|(_, stands)| *stands)
            .map(|(cause, stands)| {
                let names = names_of(imitating());
                let reason = format!("{}, and was built with {names}", cause.meaning());
                // A compatibility header may have let pass what the course's flags are there to refuse.
                cause.doubt(
                    if language.is_strict() {
                        Stands::Always
                    } else {
                        stands
                    },
                    reason,
                )
            });
        let own = Vec::from_iter(site.plan.own_code().map(|it| it.name.as_str()));
        let as_errors = attempt.compiled.text().replace("warning:", "error:");
        let warnings = language.definition.diagnostics(&as_errors, &own);
        let may_differ = site.compilation.toolchain.is_clang && !site.plan.has_hidden_files();
        let chance = warnings
            .iter()
            .filter(|_| may_differ)
            .find_map(left_to_chance);
        Self {
            warnings,
            doubt,
            notes: [
                site.compilation.arranged.notes.clone(),
                notes,
                Vec::from_iter(tried(&attempt).into_iter().chain(chance)),
            ]
            .concat(),
            report: site.plan.without_hidden_names(attempt.report),
            edits: site.plan.edits(&attempt.record.fixes),
            record: attempt.record,
            staff_notes: Vec::new(),
            is_partial: false,
        }
    }

    /// Once every way has failed.
    pub(super) fn failed(site: Site<'_>, attempt: Attempt, notes: Vec<String>) -> Self {
        let Site {
            plan, compilation, ..
        } = site;
        let doubt = site.examine(&attempt, |it| {
            blame(plan, compilation, &attempt.compiled, it)
        });
        let notes = [
            compilation.arranged.notes.clone(),
            notes,
            Vec::from_iter(tried(&attempt)),
        ]
        .concat();
        let Attempt {
            mut report,
            compiled,
            record,
            ..
        } = attempt;
        let mut errors = first_errors(&compiled.output);
        if let Some(reason) = &compiled.stopped {
            errors.text = format!("{reason}\n{}", errors.text);
        }
        report.errors = Some(errors);
        let definition = compilation.toolchain.language.definition;
        report.diagnostics = definition.diagnostics(&compiled.text(), &plan.file_names());
        Self {
            report,
            notes,
            warnings: Vec::new(),
            staff_notes: Vec::new(),
            is_partial: false,
            edits: plan.edits(&record.fixes),
            record,
            // Another file may be the program, and build.
            doubt: doubt.or_else(|| plan.main_doubt.clone()),
        }
    }

    /// The names of the fixes that it has, and that `earlier` lacks.
    pub fn fixes_since(&self, earlier: &Self) -> String {
        names_of(self.record.fixes.iter().skip(earlier.record.fixes.len()))
    }

    pub fn has_failed(&self) -> bool {
        self.report.errors.is_some() && !self.is_partial
    }

    /// The compiler's first errors.
    pub fn errors(&self) -> &str {
        self.report
            .errors
            .as_ref()
            .map_or("", |it| it.text.trim_end())
    }
}

/// What no flag makes clang do as gcc does.
fn left_to_chance(
    Diagnostic {
        file,
        line,
        message,
    }: &Diagnostic,
) -> Option<String> {
    let fault = if message.ends_with("uninitialized]") {
        "a variable may be read before it has a value"
    } else if message.ends_with("[-Wunsequenced]") {
        "a variable is changed and used in no fixed order"
    } else {
        return None;
    };
    Some(format!(
        "{file}:{line}: {fault}, so gcc may give other verdicts than the clang that is here"
    ))
}

/// Which fixes were tried, and which built it.
fn tried(attempt: &Attempt) -> Option<String> {
    let (kept, dropped) = (names_of(&attempt.record.fixes), attempt.dropped.join("; "));
    match (
        attempt.compiled.succeeded,
        kept.is_empty(),
        dropped.is_empty(),
    ) {
        (_, true, true) | (true, true, _) => None,
        (true, _, true) => Some(format!("built with {kept}")),
        (true, ..) => Some(format!("built with {kept} (also tried: {dropped})")),
        (false, true, _) => Some(format!("it does not build with {dropped} either")),
        (false, _, true) => Some(format!("the errors are those that remain with {kept}")),
        (false, ..) => Some(format!(
            "the errors are those that remain with {kept} (also tried: {dropped})"
        )),
    }
}
