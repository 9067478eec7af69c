//! What students learn of a failed build that holds a hidden file.
//!
//! A macro can move hidden text into an error in the student's own file, so nothing that the
//! compiler said of that build is passed on.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use model::names::stem;
use model::text::{excerpt, listed, pattern};
use source::syntax::tokens::{is_name, words};
use walkdir::WalkDir;

use super::outcome::BuildOutcome;
use super::plan::Plan;
use crate::languages::as_gcc;
use crate::languages::diagnostics::{is_error, is_link_failure};

const MOST_NAMES: usize = 5;

/// `visible` is the outcome of the same build without the hidden files.
pub fn hide(
    plan: &Plan,
    joint: BuildOutcome,
    visible: Option<BuildOutcome>,
    reference: Option<&Path>,
) -> BuildOutcome {
    let errors = joint.errors().to_owned();
    let mut outcome = match visible.filter(|it| stands_alone(it, plan)) {
        Some(visible) => BuildOutcome {
            doubt: visible.doubt.filter(|_| joint.doubt.is_some()),
            ..visible
        },
        None => {
            let mut text =
                "The program does not build together with the hidden tests.\n".to_owned();
            let names = mismatched_names(&as_gcc(&errors), plan, reference);
            if !names.is_empty() {
                text += &format!(
                    "Missing, or not declared as the assignment asks: {}\n",
                    listed(names)
                );
            }
            let mut report = plan.without_hidden_names(joint.report);
            (report.errors, report.diagnostics) =
                (Some(excerpt(text.as_bytes(), 2, 1000)), Vec::new());
            BuildOutcome::built(report, Vec::new())
        }
    };
    outcome.staff_notes = vec![format!(
        "with the hidden files, the compiler said:\n{errors}"
    )];
    if let Some(doubt) = joint.doubt {
        outcome
            .doubt
            .get_or_insert_with(|| doubt.cause.doubt(doubt.stands, doubt.cause.meaning()));
        outcome.staff_notes.push(doubt.reason);
    }
    outcome
}

/// Whether it failed for more than the lack of the hidden files.
fn stands_alone(visible: &BuildOutcome, plan: &Plan) -> bool {
    let errors = &*as_gcc(visible.errors());
    let mut hidden = plan
        .files
        .iter()
        .filter(|it| it.hidden && !stem(&it.name).eq_ignore_ascii_case("main"));
    let first = visible.report.diagnostics.first();
    let misses = pattern!(
        r"No such file|cannot find symbol|`main` function|main is undeclared|CS5001|CS0246"
    );
    first.is_some()
        && !is_link_failure(errors)
        && !(misses.is_match(errors) && hidden.any(|it| errors.contains(stem(&it.name))))
        && first.is_none_or(|it| !it.message.contains("`main` function"))
}

/// The names that the errors miss or find mismatched, that the hidden files use, and that are no secret.
fn mismatched_names(errors: &str, plan: &Plan, reference: Option<&Path>) -> Vec<String> {
    let names_in = |path: &Path| {
        let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let names = words(&text).map(|it| it.text).filter(|it| is_name(it));
        names.map(str::to_owned).collect::<Vec<_>>()
    };
    let of_files = |hidden: bool| {
        let files = plan.files.iter().filter(move |it| {
            it.hidden == hidden
                && plan
                    .language()
                    .is_some_and(|language| language.reads(&it.name))
        });
        files
            .flat_map(|it| names_in(&it.path))
            .collect::<BTreeSet<_>>()
    };
    let (used, mut known) = (of_files(true), of_files(false));
    let of_reference = reference.into_iter().flat_map(WalkDir::new).flatten();
    known.extend(
        of_reference
            .filter(|it| it.file_type().is_file())
            .flat_map(|it| names_in(it.path())),
    );
    let shapes = pattern!(
        r"(?:arguments to function|argument \d+ of|call to|reference to|declaration of function|types for|no member named|type name) [‘'`](?:[^(’']*[ :*&])?(\w+)(?:<.*>)?[(’']|[‘'](\w+)[’'] (?:was not declared|undeclared|does not name|has not been|is not a|declared here)|(?:method|constructor|symbol: +(?:class|variable)|undefined:|function|in call to) `?(\w+)"
    );
    // clang names a function that is called wrongly only in a note.
    let lines = errors.lines().filter(|it| {
        is_error(it)
            || it.ends_with("' declared here")
            || it.trim_start().starts_with("symbol:")
            || it.contains(".go:")
    });
    let found = lines.filter_map(|line| shapes.captures(line)?.iter().skip(1).flatten().next());
    let names: BTreeSet<&str> = found
        .map(|it| it.as_str())
        .filter(|it| used.contains(*it) && known.contains(*it))
        .collect();
    names
        .into_iter()
        .take(MOST_NAMES)
        .map(str::to_owned)
        .collect()
}
