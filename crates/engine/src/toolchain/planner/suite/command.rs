//! Lays a student's files out for a suite's `command`.

use std::collections::HashSet;

use model::names::{base_name, folder_of, has_ending, is_leftover, stem};
use model::text::{listed, pattern};
use model::{Cause, Doubt, ReviewCondition};
use source::syntax::tokens::words;

use super::clashes::{doubt_about_clash, have_same_name, is_below, is_copy};
use super::project::{is_reserved, needed_folders};
use super::tampering::find_tampering;
use crate::assignment::CommandSuite;
use crate::languages::{SourceFile, is_code};
use crate::toolchain::file_type::is_compiled;
use crate::toolchain::planner::reference::ReferenceLayout;

/// Leaves out what could take the place of the staff's files or of a product of the build, and puts
/// the rest where the reference solution has it. `selected` are the files that `sources` selects.
pub fn lay_out_for_command(
    suite: &CommandSuite,
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
    wrapper: &str,
    files: &mut Vec<SourceFile>,
    selected: &mut [String],
) -> Option<Doubt> {
    if let Some(folders) = needed_folders(wrapper, staff, reference) {
        for file in files.iter_mut() {
            *file = file.renamed(&format!("{folders}/{}", file.name));
        }
        for name in selected.iter_mut() {
            *name = format!("{folders}/{name}");
        }
    }
    files.retain(|file| !is_reserved(&file.name, staff));
    drop_tests_and_products(files, staff, reference);

    let mut tested: Vec<&SourceFile> = files.iter().collect();
    tested.retain(|file| selected.contains(&file.name) && !is_leftover(&file.name));
    tested.retain(|file| reference.is_none() || is_asked_for(file, reference));
    let tampering = find_tampering(&tested, staff, Some(&suite.results));
    let clash = find_clash(files, staff, reference).map(doubt_about_clash);
    let ambiguity = reference.and_then(|layout| place_like(layout, staff, files, selected));
    tampering.or(ambiguity).or(clash)
}

fn is_asked_for(file: &SourceFile, reference: Option<&ReferenceLayout>) -> bool {
    reference.is_some_and(|layout| layout.has_file_named(&file.name))
}

fn drop_tests_and_products(
    files: &mut Vec<SourceFile>,
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
) {
    let test_folders: HashSet<&str> = staff
        .iter()
        .filter_map(|file| test_folder(&file.name))
        .collect();
    let makefiles = staff
        .iter()
        .filter(|file| file.name.to_lowercase().ends_with("makefile"));
    let rules: String = makefiles.flat_map(SourceFile::text).collect();
    let words_of_rules: HashSet<&str> = rules
        .split(|letter: char| letter.is_whitespace() || ":=/".contains(letter))
        .collect();
    // In some courses, the tests are what students write.
    let is_students_test =
        |name: &String| is_named_as_test(name) && !staff.iter().any(|file| file.name == *name);
    let may_drop_tests = reference.is_some_and(|layout| !layout.files.iter().any(is_students_test));

    files.retain(|file| {
        let name = base_name(&file.name);
        let is_test = test_folder(&file.name).is_some_and(|folder| test_folders.contains(folder))
            || (may_drop_tests && is_named_as_test(&file.name));
        let is_make_target =
            reference.is_some() && !name.contains('.') && words_of_rules.contains(name);
        let is_product = is_make_target || has_ending(name, ["a"]) || is_compiled(&file.path);
        is_asked_for(file, reference) || !(is_test || is_product)
    });
}

/// The folder of tests that the file lies in: one at the top, or Maven's and Gradle's `src/test`.
fn test_folder(name: &str) -> Option<&str> {
    let folder = pattern!(r"^(?i:[^/]*test[^/]*)/|^(?:[^/]+/)*?src/test/").find(name)?;
    Some(folder.as_str())
}

/// Whether a framework would collect it by its name.
fn is_named_as_test(name: &str) -> bool {
    pattern!(r"(?:^|/)test_[^/]*\.py$|[_.](?:test|spec)\.(?:py|go|[cm]?js)$|Tests?\.java$")
        .is_match(name)
}

/// A file of the student's own that their code uses, and that is named like one of the staff's.
fn find_clash<'a>(
    own: &'a [SourceFile],
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
) -> Option<&'a str> {
    let is_used = |file: &SourceFile| {
        own.iter()
            .filter(|other| other.name != file.name && is_asked_for(other, reference))
            .flat_map(SourceFile::text)
            .any(|text| words(&text).any(|word| word.text == stem(&file.name)))
    };
    let clashing = own.iter().find(|file| {
        is_code(&file.name)
            && !is_asked_for(file, reference)
            && staff
                .iter()
                .any(|given| have_same_name(file, given) && !is_copy(file, given))
            && is_used(file)
    })?;
    Some(&clashing.name)
}

/// Puts in its place each of the reference's files that the student has in another letter case or
/// folder. Returns a doubt where several could be meant.
fn place_like(
    reference: &ReferenceLayout,
    staff: &[SourceFile],
    files: &mut Vec<SourceFile>,
    selected: &[String],
) -> Option<Doubt> {
    let mut doubt = None;
    for wanted in &reference.files {
        let is_there = files.iter().chain(staff).any(|file| file.name == *wanted);
        if is_there || is_reserved(wanted, staff) {
            continue;
        }
        let mut alike: Vec<&SourceFile> = files.iter().collect();
        alike.retain(|file| base_name(&file.name).eq_ignore_ascii_case(base_name(wanted)));
        alike.retain(|file| selected.contains(&file.name) && !reference.files.contains(&file.name));
        alike.sort_by_key(|file| is_leftover(&file.name));
        let Some(&found) = alike.first() else {
            continue;
        };
        if alike
            .iter()
            .any(|other| other.digest != found.digest && !is_leftover(&other.name))
        {
            let names = listed(alike.iter().map(|file| &file.name));
            let reason = format!("the tests could use either of several files: {names}");
            doubt = Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason));
        }
        place(found.clone(), wanted, reference, files);
    }
    doubt
}

/// Adds `found` under the name `wanted`. The files beside it go along to the new folder.
fn place(
    found: SourceFile,
    wanted: &str,
    reference: &ReferenceLayout,
    files: &mut Vec<SourceFile>,
) {
    let (old_folder, new_folder) = (folder_of(&found.name), folder_of(wanted));
    let mut placed = vec![found.renamed(wanted)];
    if old_folder == new_folder {
        // A pattern like `*.c` would build both spellings.
        files.retain(|file| file.name != found.name);
    } else {
        for neighbour in files
            .iter()
            .filter(|file| folder_of(&file.name) == old_folder)
        {
            let name = format!("{new_folder}/{}", base_name(&neighbour.name));
            let name = name.trim_start_matches("./");
            if !reference.has_file_named(name) && !files.iter().any(|file| file.name == name) {
                placed.push(neighbour.renamed(name));
            }
        }
    }
    // One name cannot be both a file and a folder.
    placed.retain(|new| {
        !files
            .iter()
            .any(|file| is_below(&new.name, &file.name) || is_below(&file.name, &new.name))
    });
    files.extend(placed);
}
