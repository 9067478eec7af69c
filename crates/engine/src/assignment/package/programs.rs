//! A package's validators and included files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::names::has_ending;
use model::text::listed;

use super::files::{language_name, package_data};
use super::metadata::Metadata;
use crate::assignment::discover::{Listing, entries};
use crate::assignment::{SuppliedFile, SuppliedFor};
use crate::languages::of_header;

const LARGEST_SOURCE_BYTES: u64 = 16 << 20;

pub(super) struct Programs {
    pub output_validator: Option<PathBuf>,
    /// Each with its name.
    pub input_validators: Vec<(String, PathBuf)>,
    pub unsupported_validators: Vec<PathBuf>,
    pub included: Vec<SuppliedFile>,
}

impl Programs {
    pub fn find(root: &Path, metadata: &Metadata) -> Result<Self> {
        for (folder, feature) in [
            ("static_validator", "a static validator"),
            ("graders", "a custom grader"),
        ] {
            let path = root.join(folder);
            ensure!(
                entries(&path)?.is_empty(),
                "{}: {feature} is not supported; remove the folder to grade without it",
                path.display()
            );
        }
        refuse_constants(root, &metadata.constants)?;
        let mut validators = programs_in(&root.join("input_validators"))?;
        validators.extend(programs_in(&root.join("input_format_validators"))?);
        let (unsupported, input_validators): (Vec<_>, _) =
            (validators.into_iter()).partition(|(name, path)| {
                name.ends_with(".ctd") || name.ends_with(".viva") || has_scripts(path)
            });
        Ok(Self {
            output_validator: output_validator(root, metadata)?,
            input_validators,
            unsupported_validators: unsupported.into_iter().map(|(_, path)| path).collect(),
            included: included(root)?,
        })
    }
}

/// The entries of a folder, less the headers and notes that lie among programs.
fn programs_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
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
        [nested] if nested.1.is_dir() => found.push(nested.clone()),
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
        let files = Listing::contents(&folder)?.into_iter();
        let files =
            files.filter(|(name, _)| !name.split('/').any(|part| part.starts_with(['.', '-'])));
        supplied.extend(files.map(|(name, path)| SuppliedFile {
            name,
            path,
            language: language.clone(),
        }));
    }
    Ok(supplied)
}

/// Constants that only the statement uses do no harm.
fn refuse_constants(root: &Path, constants: &[String]) -> Result<()> {
    if constants.is_empty() {
        return Ok(());
    }
    for folder in [
        "data",
        "include",
        "input_validators",
        "output_validator",
        "submissions",
    ] {
        for file in Listing::of(&root.join(folder), &package_data)?.files {
            let is_small =
                |facts: fs::Metadata| facts.is_file() && facts.len() <= LARGEST_SOURCE_BYTES;
            let may_use_constants = folder != "data" || file.has_ending("yaml");
            if !may_use_constants || !file.path.metadata().is_ok_and(is_small) {
                continue;
            }
            let shown = file.path.display();
            let text = fs::read(&file.path).with_context(|| format!("cannot read {shown}"))?;
            let text = String::from_utf8_lossy(&text);
            let mut named = text.split("{{").skip(1).filter_map(|rest| {
                let name = rest.split_once("}}")?.0.split('.').next()?;
                constants.iter().find(|constant| *constant == name)
            });
            if let Some(name) = named.next() {
                bail!(
                    "{shown}: substituting `constants` is not supported; write the value of {name:?} in its place"
                );
            }
        }
    }
    Ok(())
}
