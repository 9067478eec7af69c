//! What students learn of a failed build that holds a hidden file.
//!
//! A macro can move hidden text into an error in the student's own file, so nothing that the
//! compiler said of that build is passed on.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use model::log::OrLog;
use model::names::stem;
use model::text::{excerpt, listed, pattern};
use source::syntax::tokens::{is_name, words};
use walkdir::WalkDir;

use crate::languages::as_gcc;
use crate::languages::diagnostics::{is_error, is_link_failure};
use crate::toolchain::outcome::BuildOutcome;
use crate::toolchain::plan::Plan;

const MAX_NAMES: usize = 5;

/// Replaces `failure` with an outcome that students may see, and keeps its errors for the staff.
/// `visible` is the outcome of the same build without the hidden files.
pub fn redact_failure(
    plan: &Plan,
    failure: BuildOutcome,
    visible: Option<BuildOutcome>,
    reference: Option<&Path>,
) -> BuildOutcome {
    let mut outcome = match visible {
        Some(mut visible) if fails_by_itself(&visible, plan) => {
            if failure.doubt.is_none() {
                visible.doubt = None;
            }
            visible
        }
        _ => general_failure(plan, &failure, reference),
    };
    let errors = failure.errors();
    outcome.staff_notes = vec![format!(
        "with the hidden files, the compiler said:\n{errors}"
    )];
    if let Some(doubt) = failure.doubt {
        // Its reason may quote a hidden file, so students get only its cause.
        outcome
            .doubt
            .get_or_insert_with(|| doubt.cause.doubt(doubt.condition, doubt.cause.meaning()));
        outcome.staff_notes.push(doubt.reason);
    }
    outcome
}

/// Whether the build without the hidden files failed for more than the lack of them.
fn fails_by_itself(visible: &BuildOutcome, plan: &Plan) -> bool {
    let Some(first_error) = visible.report.diagnostics.first() else {
        return false;
    };
    let errors = as_gcc(visible.errors());
    let misses_something = pattern!(
        r"No such file|cannot find symbol|`main` function|main is undeclared|CS5001|CS0246"
    );
    let names_hidden_file = plan.files.iter().any(|file| {
        let stem = stem(&file.name);
        file.hidden && !stem.eq_ignore_ascii_case("main") && errors.contains(stem)
    });
    let misses_hidden_file = names_hidden_file && misses_something.is_match(&errors);
    !misses_hidden_file
        && !is_link_failure(&errors)
        && !first_error.message.contains("`main` function")
}

/// Says only that the build failed, and which names do not fit the tests.
fn general_failure(plan: &Plan, failure: &BuildOutcome, reference: Option<&Path>) -> BuildOutcome {
    let mut text = "The program does not build together with the hidden tests.\n".to_owned();
    let names = mismatched_names(&as_gcc(failure.errors()), plan, reference);
    if !names.is_empty() {
        text += &format!(
            "Missing, or not declared as the assignment asks: {}\n",
            listed(names)
        );
    }
    let mut report = plan.without_hidden_names(failure.report.clone());
    report.errors = Some(excerpt(text.as_bytes(), 2, 1000));
    report.diagnostics = Vec::new();
    BuildOutcome::new(report)
}

/// The names that the errors miss or find mismatched, and that the hidden files use. A name counts
/// only if a visible file or the reference solution has it too, as it is then no secret.
fn mismatched_names(errors: &str, plan: &Plan, reference: Option<&Path>) -> Vec<String> {
    let mut in_hidden_files = BTreeSet::new();
    let mut no_secret = BTreeSet::new();
    for file in plan
        .files
        .iter()
        .filter(|file| plan.is_source_or_header(&file.name))
    {
        let names = if file.hidden {
            &mut in_hidden_files
        } else {
            &mut no_secret
        };
        names.extend(names_in_file(&file.path));
    }
    if let Some(reference) = reference {
        for entry in WalkDir::new(reference).into_iter().flatten() {
            if entry.file_type().is_file() {
                no_secret.extend(names_in_file(entry.path()));
            }
        }
    }
    let in_errors: BTreeSet<&str> = errors.lines().filter_map(name_in_error).collect();
    in_errors
        .into_iter()
        .filter(|name| in_hidden_files.contains(*name) && no_secret.contains(*name))
        .take(MAX_NAMES)
        .map(str::to_owned)
        .collect()
}

fn names_in_file(path: &Path) -> Vec<String> {
    let bytes = fs::read(path)
        .or_log("read a source file")
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    words(&text)
        .filter(|word| is_name(word.text))
        .map(|word| word.text.to_owned())
        .collect()
}

/// The name that a line of the compiler's output misses or finds mismatched.
fn name_in_error(line: &str) -> Option<&str> {
    // clang names a function that is called wrongly only in a note.
    let tells_of_error = is_error(line)
        || line.ends_with("' declared here")
        || line.trim_start().starts_with("symbol:")
        || line.contains(".go:");
    if !tells_of_error {
        return None;
    }
    let shapes = pattern!(
        r"(?:arguments to function|argument \d+ of|call to|reference to|declaration of function|types for|no member named|type name) [‘'`](?:[^(’']*[ :*&])?(\w+)(?:<.*>)?[(’']|[‘'](\w+)[’'] (?:was not declared|undeclared|does not name|has not been|is not a|declared here)|(?:method|constructor|symbol: +(?:class|variable)|undefined:|function|in call to) `?(\w+)"
    );
    let name = shapes.captures(line)?.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}
