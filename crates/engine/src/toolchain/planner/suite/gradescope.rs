//! Lays a student's files out as Gradescope's `submission/`.

use anyhow::Result;
use model::Doubt;
use model::names::{base_name, is_leftover};

use super::clashes::is_copy;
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
    let doubt = find_tampering(&tested, staff, Some(&suite.results));

    let folder = match wanted_wrapper(sources.wrapper, staff, reference) {
        Some(wrapper) => format!("submission/{wrapper}"),
        None => "submission".to_owned(),
    };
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
        None => scripts.iter().any(|text| names_folder(text, folders)),
    };
    let inner_parts = wrapper
        .match_indices('/')
        .map(|(slash, _)| &wrapper[slash + 1..]);
    [wrapper].into_iter().chain(inner_parts).find(is_wanted)
}

fn names_folder(script: &str, folders: &str) -> bool {
    let path = format!("submission/{folders}");
    let continues_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    script
        .split(&path)
        .skip(1)
        .any(|after| !after.starts_with(continues_name))
}
