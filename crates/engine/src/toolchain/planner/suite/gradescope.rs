//! Lays a student's files out as Gradescope's `submission/`.

use anyhow::Result;
use model::names::{base_name, is_leftover};
use model::text::printable;
use model::{Cause, Doubt, ReviewCondition};

use super::clashes::is_copy;
use super::project::ends_of;
use super::tampering::find_tampering;
use crate::assignment::CommandSuite;
use crate::languages::SourceFile;
use crate::toolchain::planner::reference::ReferenceLayout;
use crate::toolchain::planner::sources::Sources;

/// The autograder itself chooses what it takes of them, so none is left out.
pub fn lay_out_for_gradescope(
    suite: &CommandSuite,
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
    sources: &Sources<'_>,
    selected: &[&String],
) -> Result<(Vec<SourceFile>, Option<Doubt>)> {
    let mut own = Vec::new();
    for name in selected {
        own.push(sources.read(name)?);
    }

    let is_tested = |file: &&SourceFile| match reference {
        Some(layout) => layout.has_file_named(&file.name),
        None => !is_leftover(&file.name) && !staff.iter().any(|given| is_same_file(file, given)),
    };
    let tested: Vec<&SourceFile> = own.iter().filter(is_tested).collect();
    let mut doubt = find_tampering(&tested, staff, Some(&suite.results));

    let mut folder = "submission".to_owned();
    if let Some(wrapper) = wanted_wrapper(sources.wrapper, &own, staff, reference) {
        folder += &format!("/{wrapper}");
    } else if reference.is_none() {
        doubt = doubt.or_else(|| doubt_about_wrapper(sources.wrapper, staff));
    }
    let files = own
        .iter()
        .map(|file| file.renamed(&format!("{folder}/{}", file.name)));
    Ok((files.collect(), doubt))
}

fn is_same_file(own: &SourceFile, given: &SourceFile) -> bool {
    base_name(&own.name) == base_name(&given.name) && is_copy(own, given)
}

/// The folders around all of a student's files have been taken off, but the autograder may ask for
/// the inner ones, such as `src`.
fn wanted_wrapper<'a>(
    wrapper: &'a str,
    own: &[SourceFile],
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
) -> Option<&'a str> {
    if wrapper.is_empty() {
        return None;
    }
    let scripts: Vec<String> = staff.iter().flat_map(SourceFile::text).collect();
    let is_wanted = |folders: &&str| match reference {
        Some(layout) => layout
            .files
            .iter()
            .any(|name| name.starts_with(&format!("{folders}/"))),
        None => scripts.iter().any(|text| {
            let has_file =
                |file: &SourceFile| names_path(text, &format!("{folders}/{}", file.name));
            names_path(text, &format!("submission/{folders}"))
                || (own.iter().any(has_file)
                    && !own
                        .iter()
                        .any(|file| names_path(text, &format!("submission/{}", file.name))))
        }),
    };
    ends_of(wrapper).find(is_wanted)
}

/// With no reference solution to go by, a folder that the autograder mentions may be one that it needs.
fn doubt_about_wrapper(wrapper: &str, staff: &[SourceFile]) -> Option<Doubt> {
    let innermost = base_name(wrapper);
    let mut scripts = staff.iter().flat_map(SourceFile::text);
    (!innermost.is_empty() && scripts.any(|text| names_path(&text, innermost))).then(|| {
        let reason = format!(
            "its files were taken out of their folder {}, which the course's grader may need; a `reference` would show that",
            printable(innermost)
        );
        Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason)
    })
}

/// Whether `path` stands in the script, and not just as a part of longer names.
fn names_path(script: &str, path: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    script.match_indices(path).any(|(at, _)| {
        !script[..at].ends_with(is_in_name) && !script[at + path.len()..].starts_with(is_in_name)
    })
}
