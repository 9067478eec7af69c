//! A package's validators and included files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::names::has_ending;
use model::text::listed;

use super::metadata::Metadata;
use super::names::{language_name, package_data};
use crate::assignment::case::{NamedFile, SuppliedFile, SuppliedFor};
use crate::assignment::listing::{Listing, entries};
use crate::languages::of_header;

const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Each folder that only a feature that we lack would have, and that feature.
const UNSUPPORTED_FOLDERS: [(&str, &str); 2] = [
    ("static_validator", "a static validator"),
    ("graders", "a custom grader"),
];

/// The folders in which the format substitutes constants, as far as judging is concerned.
const FOLDERS_WITH_CONSTANTS: [&str; 5] = [
    "data",
    "include",
    "input_validators",
    "output_validator",
    "submissions",
];

pub(super) struct Programs {
    pub output_validator: Option<PathBuf>,
    pub input_validators: Vec<NamedFile>,
    pub unsupported_validators: Vec<PathBuf>,
    pub included: Vec<SuppliedFile>,
}

impl Programs {
    pub fn find(root: &Path, metadata: &Metadata) -> Result<Self> {
        for (folder, feature) in UNSUPPORTED_FOLDERS {
            let path = root.join(folder);
            ensure!(
                entries(&path)?.is_empty(),
                "{}: {feature} is not supported; remove the folder to grade without it",
                path.display()
            );
        }
        refuse_constants(root, &metadata.constants)?;
        let (mut input_validators, mut unsupported_validators) = (Vec::new(), Vec::new());
        for folder in ["input_validators", "input_format_validators"] {
            for (name, path) in programs_in(&root.join(folder))? {
                if name.ends_with(".ctd") || name.ends_with(".viva") || has_scripts(&path) {
                    unsupported_validators.push(path);
                } else {
                    input_validators.push((name, path));
                }
            }
        }
        Ok(Self {
            output_validator: output_validator(root, metadata)?,
            input_validators,
            unsupported_validators,
            included: included(root)?,
        })
    }
}

/// The entries of a folder, without the headers and notes that lie among programs.
fn programs_in(folder: &Path) -> Result<Vec<NamedFile>> {
    let mut programs = entries(folder)?;
    programs.retain(|(name, _)| {
        !name.to_ascii_lowercase().starts_with("readme")
            && !has_ending(name, ["md", "txt"])
            && of_header(name).is_none()
    });
    Ok(programs)
}

fn has_scripts(program: &Path) -> bool {
    program.join("build").is_file() || program.join("run").is_file()
}

fn output_validator(root: &Path, metadata: &Metadata) -> Result<Option<PathBuf>> {
    let own_folder = root.join("output_validator");
    let mut found = programs_in(&root.join("output_validators"))?;
    match &programs_in(&own_folder)?[..] {
        [] => {}
        [(name, path)] if path.is_dir() => found.push((name.clone(), path.clone())),
        _ => found.push(("output_validator".into(), own_folder.canonicalize()?)),
    }
    let shown = root.display();
    ensure!(
        found.len() < 2,
        "{shown}: several output validators are not supported ({}); keep one",
        listed(found.iter().map(|(name, _)| name))
    );
    let validator = found.pop().map(|(_, path)| path);
    match &validator {
        None if metadata.is_interactive || metadata.has_custom_validator == Some(true) => bail!(
            "{shown}: problem.yaml calls for an output validator, and there is none; add it to \
             output_validator/ (output_validators/ in the legacy format)"
        ),
        Some(path) if metadata.has_custom_validator == Some(false) => bail!(
            "{} would not be used; write `validation: custom` in problem.yaml, or remove it",
            path.display()
        ),
        Some(path) if has_scripts(path) => bail!(
            "{}: `build` and `run` scripts are not supported; remove them and leave the sources",
            path.display()
        ),
        _ => Ok(validator),
    }
}

fn included(root: &Path) -> Result<Vec<SuppliedFile>> {
    let mut supplied = Vec::new();
    for (code, folder) in entries(&root.join("include"))? {
        ensure!(
            folder.is_dir(),
            "{} belongs to no language; move it to include/default/ or include/LANGUAGE/",
            folder.display()
        );
        let language = match code.as_str() {
            "default" => SuppliedFor::Default,
            code => SuppliedFor::Language(language_name(code)),
        };
        for (name, path) in Listing::contents(&folder)? {
            if !name.split('/').any(|part| part.starts_with(['.', '-'])) {
                let language = language.clone();
                supplied.push(SuppliedFile {
                    name,
                    path,
                    language,
                });
            }
        }
    }
    Ok(supplied)
}

/// Constants that only the statement uses do no harm.
fn refuse_constants(root: &Path, constants: &[String]) -> Result<()> {
    if constants.is_empty() {
        return Ok(());
    }
    let is_small_file =
        |metadata: fs::Metadata| metadata.is_file() && metadata.len() <= MAX_SOURCE_BYTES;
    for folder in FOLDERS_WITH_CONSTANTS {
        for file in Listing::of(&root.join(folder), &package_data)?.files {
            let may_use_constants = folder != "data" || file.has_ending("yaml");
            if !may_use_constants || !file.path.metadata().is_ok_and(is_small_file) {
                continue;
            }
            let shown = file.path.display();
            let bytes = fs::read(&file.path).with_context(|| format!("cannot read {shown}"))?;
            if let Some(name) = first_constant_in(&String::from_utf8_lossy(&bytes), constants) {
                bail!(
                    "{shown}: substituting `constants` is not supported; write the value of \
                     {name:?} in its place"
                );
            }
        }
    }
    Ok(())
}

/// A constant is used as `{{name}}` or `{{name.variant}}`.
fn first_constant_in<'a>(text: &str, constants: &'a [String]) -> Option<&'a String> {
    text.split("{{").skip(1).find_map(|rest| {
        let (inside, _) = rest.split_once("}}")?;
        let name = inside.split('.').next()?;
        constants.iter().find(|constant| *constant == name)
    })
}
