//! Turns the attempt that counts into an outcome, with its notes and its doubt.

use model::{Diagnostic, Doubt};

use super::blame::doubt_about_build;
use super::task::{BuildAttempt, BuildTask};
use crate::languages::diagnostics::first_errors;
use crate::languages::{Fix, Language};
use crate::toolchain::outcome::{BuildOutcome, BuildRecord};

pub fn explain_success(
    task: BuildTask<'_>,
    attempt: BuildAttempt,
    notes: Vec<String>,
) -> BuildOutcome {
    let plan = task.plan;
    let own_names: Vec<&str> = plan.own_code().map(|file| file.name.as_str()).collect();
    // Only errors are read from a compiler's output, so the warnings are passed off as such.
    let as_errors = attempt.run.text().replace("warning:", "error:");
    let warnings = task
        .language()
        .definition
        .diagnostics(&as_errors, &own_names);

    let mut notes = all_notes(task, &attempt, notes);
    if task.toolchain().is_clang() && !plan.has_hidden_files() {
        notes.extend(warnings.iter().find_map(note_on_undefined_behaviour));
    }
    BuildOutcome {
        report: plan.without_hidden_names(attempt.report),
        notes,
        edits: plan.edits(&attempt.record.fixes),
        warnings,
        doubt: doubt_about_fixes(&attempt.record, task.language()),
        record: attempt.record,
        ..BuildOutcome::default()
    }
}

/// For when every way to build has failed.
pub fn explain_failure(
    task: BuildTask<'_>,
    attempt: BuildAttempt,
    notes: Vec<String>,
) -> BuildOutcome {
    let plan = task.plan;
    // If nothing else is in doubt, another file may still be the program, and build.
    let doubt = doubt_about_build(task, &attempt).or_else(|| plan.main_doubt.clone());
    let notes = all_notes(task, &attempt, notes);

    let mut errors = first_errors(&attempt.run.output);
    if let Some(limit) = &attempt.run.broken_limit {
        errors.text = format!("{limit}\n{}", errors.text);
    }
    let mut report = attempt.report;
    report.errors = Some(errors);
    report.diagnostics = task
        .language()
        .definition
        .diagnostics(&attempt.run.text(), &plan.file_names());
    BuildOutcome {
        report,
        notes,
        edits: plan.edits(&attempt.record.fixes),
        doubt,
        record: attempt.record,
        ..BuildOutcome::default()
    }
}

/// The planner's notes, then the builder's `notes`, then one on the fixes.
fn all_notes(task: BuildTask<'_>, attempt: &BuildAttempt, notes: Vec<String>) -> Vec<String> {
    let mut all = task.compilation.arrangement.notes.clone();
    all.extend(notes);
    all.extend(note_on_fixes(attempt));
    all
}

/// Says which fixes were tried, and which of them were kept.
fn note_on_fixes(attempt: &BuildAttempt) -> Option<String> {
    let kept = Fix::names(&attempt.record.fixes);
    let rejected = attempt.rejected_fixes.join("; ");
    let succeeded = attempt.run.succeeded;
    if kept.is_empty() {
        return (!succeeded && !rejected.is_empty())
            .then(|| format!("it does not build with {rejected} either"));
    }
    let mut note = if succeeded {
        format!("built with {kept}")
    } else {
        format!("the errors are those that remain with {kept}")
    };
    if !rejected.is_empty() {
        note += &format!(" (also tried: {rejected})");
    }
    Some(note)
}

/// The strongest doubt among those of the fixes that the program was built with.
fn doubt_about_fixes(record: &BuildRecord, language: &Language) -> Option<Doubt> {
    let doubt_of = |fix: &Fix| fix.kind.doubt(language.is_strict());
    let (cause, stands) = record
        .fixes
        .iter()
        .filter_map(doubt_of)
        .min_by_key(|(_, stands)| *stands)?;
    let names = Fix::names(record.fixes.iter().filter(|fix| doubt_of(fix).is_some()));
    Some(cause.doubt(
        stands,
        format!("{}, and was built with {names}", cause.meaning()),
    ))
}

/// For a warning of clang's about code that no flag makes it compile as gcc does.
fn note_on_undefined_behaviour(warning: &Diagnostic) -> Option<String> {
    let Diagnostic {
        file,
        line,
        message,
    } = warning;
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
