//! Lays a student's files out for a suite's `command`.

use std::collections::HashSet;

use anyhow::Result;

use super::tampering::find_tampering;
use crate::assignment::CommandSuite;
use crate::languages::SourceFile;
use crate::languages::names::{base_name, folder_of, has_ending, is_leftover};
use crate::model::{Cause, Doubt, Owner, Stands};
use crate::text::listed;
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
        files.retain(|file| {
            let name = base_name(&file.name);
            let is_test =
                (file.name.split_once('/')).is_some_and(|(top, _)| test_folders.contains(top));
            let is_target = reference.is_some() && !name.contains('.') && targets.contains(name);
            let is_product = is_target || has_ending(name, ["a"]) || is_program(&file.path);
            !is_test && (!is_product || is_asked_for(file))
        });

        let mut tested: Vec<&SourceFile> = files.iter().collect();
        tested.retain(|file| picked.contains(&&file.name) && !is_leftover(&file.name));
        tested.retain(|file| reference.is_none() || is_asked_for(file));
        let tampering = find_tampering(&tested, &staff, Some(&suite.results));
        let ambiguity = reference.and_then(|layout| place_like(layout, files, picked));
        Ok(tampering.or(ambiguity))
    }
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
