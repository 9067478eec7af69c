//! Lays a student's files out for a suite's `command`.

use std::collections::HashSet;

use anyhow::Result;
use model::names::{base_name, folder_of, has_ending, is_leftover, stem};
use model::text::{listed, pattern};
use model::{Cause, Doubt, Owner, Stands};
use source::syntax::tokens::words;

use super::join::{are_namesakes, doubt_about_own_namesake, is_copy};
use super::tampering::find_tampering;
use crate::assignment::CommandSuite;
use crate::languages::{SourceFile, is_code};
use crate::toolchain::executable::is_program;
use crate::toolchain::planner::Planner;
use crate::toolchain::reference::Layout;

impl Planner {
    /// Leaves out what could stand in for the staff's files or for a product of the build, and puts
    /// the rest where the reference solution has it. `picked` are the files that `sources` selects.
    pub(in crate::toolchain) fn lay_out_for_command(
        &self,
        suite: &CommandSuite,
        files: &mut Vec<SourceFile>,
        picked: &[&String],
    ) -> Result<Option<Doubt>> {
        let read = |(name, path): &(String, std::path::PathBuf)| {
            SourceFile::read(name, path.clone(), Owner::Staff)
        };
        let staff = suite.files.iter().map(read).collect::<Result<Vec<_>>>()?;
        let reference = self.reference_layout();
        let is_asked_for =
            |file: &SourceFile| reference.is_some_and(|layout| layout.has_file_named(&file.name));
        let test_folders: HashSet<&str> = (staff.iter())
            .filter_map(|file| Some(file.name.split_once('/')?.0))
            .filter(|folder| folder.to_lowercase().contains("test"))
            .collect();
        let makefiles = staff
            .iter()
            .filter(|file| file.name.to_lowercase().ends_with("makefile"));
        let rules: String = makefiles.flat_map(SourceFile::text).collect();
        let targets: HashSet<&str> = rules
            .split(|c: char| c.is_whitespace() || ":=/".contains(c))
            .collect();
        // In some courses, the tests are what students write.
        let may_drop_tests =
            reference.is_some_and(|layout| !layout.files.iter().any(|name| is_named_as_test(name)));
        files.retain(|file| {
            let name = base_name(&file.name);
            let is_test =
                (file.name.split_once('/')).is_some_and(|(top, _)| test_folders.contains(top));
            let is_target = reference.is_some() && !name.contains('.') && targets.contains(name);
            let is_product = is_target || has_ending(name, ["a"]) || is_program(&file.path);
            let is_own_test = may_drop_tests && is_named_as_test(&file.name);
            is_asked_for(file) || !(is_test || is_own_test || is_product)
        });

        let mut tested: Vec<&SourceFile> = files.iter().collect();
        tested.retain(|file| picked.contains(&&file.name) && !is_leftover(&file.name));
        tested.retain(|file| reference.is_none() || is_asked_for(file));
        let tampering = find_tampering(&tested, &staff, Some(&suite.results));
        let namesake = doubt_about_namesake(files, &staff, &is_asked_for);
        let ambiguity = reference.and_then(|layout| place_like(layout, files, picked));
        Ok(tampering.or(ambiguity).or(namesake))
    }
}

/// Whether a framework would collect it by its name.
fn is_named_as_test(name: &str) -> bool {
    let shape =
        pattern!(r"(?:^|/)test_[^/]*\.py$|[_.](?:test|spec)\.(?:py|go|[cm]?js)$|Tests?\.java$");
    shape.is_match(name)
}

/// Where the student's code uses a file of its own that is named like one of the staff's.
fn doubt_about_namesake(
    own: &[SourceFile],
    staff: &[SourceFile],
    is_asked_for: &dyn Fn(&SourceFile) -> bool,
) -> Option<Doubt> {
    let is_used = |file: &SourceFile| {
        let others = own
            .iter()
            .filter(|other| other.name != file.name && is_asked_for(other));
        (others.flat_map(SourceFile::text))
            .any(|text| words(&text).any(|word| word.text == stem(&file.name)))
    };
    let namesake = own.iter().find(|file| {
        let is_clash = |given: &SourceFile| are_namesakes(file, given) && !is_copy(file, given);
        is_code(&file.name) && !is_asked_for(file) && staff.iter().any(is_clash) && is_used(file)
    })?;
    Some(doubt_about_own_namesake(&namesake.name))
}

/// Gives each of the reference's files that the student has in another letter case or folder its
/// place. The files beside it go along. Returns a doubt where several could be meant.
fn place_like(
    reference: &Layout,
    files: &mut Vec<SourceFile>,
    picked: &[&String],
) -> Option<Doubt> {
    let mut doubt = None;
    for wanted in &reference.files {
        if files.iter().any(|file| file.name == *wanted) {
            continue;
        }
        let mut alike: Vec<SourceFile> = files.clone();
        alike.retain(|file| base_name(&file.name).eq_ignore_ascii_case(base_name(wanted)));
        alike.retain(|file| picked.contains(&&file.name) && !reference.files.contains(&file.name));
        alike.sort_by_key(|file| is_leftover(&file.name));
        let Some(found) = alike.first() else { continue };
        let is_rival =
            |other: &SourceFile| other.digest != found.digest && !is_leftover(&other.name);
        if alike.iter().any(is_rival) {
            let names = listed(alike.iter().map(|file| &file.name));
            let reason = format!("the tests could use either of several files: {names}");
            doubt = Some(Cause::Upload.doubt(Stands::UnlessAllPass, reason));
        }
        let (from, to) = (folder_of(&found.name), folder_of(wanted));
        let mut placed = vec![SourceFile {
            name: wanted.clone(),
            ..found.clone()
        }];
        if from == to {
            // A pattern like `*.c` would build both spellings.
            files.retain(|file| file.name != found.name);
        }
        for file in files
            .iter()
            .filter(|file| from != to && folder_of(&file.name) == from)
        {
            let name = format!("{to}/{}", base_name(&file.name))
                .trim_start_matches("./")
                .to_owned();
            if !reference.has_file_named(&name) && !files.iter().any(|other| other.name == name) {
                placed.push(SourceFile {
                    name,
                    ..file.clone()
                });
            }
        }
        placed.retain(|new| {
            !files
                .iter()
                .any(|file| is_above(&file.name, &new.name) || is_above(&new.name, &file.name))
        });
        files.extend(placed);
    }
    doubt
}

/// Whether a file has the name of a folder that the other lies in.
fn is_above(file: &str, other: &str) -> bool {
    other
        .strip_prefix(file)
        .is_some_and(|rest| rest.starts_with('/'))
}
