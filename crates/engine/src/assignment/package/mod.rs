//! Discovery in a Kattis problem package, in the legacy format or in 2025-09.

mod data;
mod keys;
mod metadata;
mod names;
mod points;
mod programs;
mod reader;
mod templates;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use self::data::Data;
use self::metadata::Metadata;
use self::programs::Programs;
use self::templates::TemplateMaker;
use super::inventory::{Draft, FoundCases, Inventory, PackageExtras};
use super::layout::METADATA_FILE;
use super::paths::with_contents;
use super::request::{Needs, Request};

/// What is private at the top of a package.
const STAFF_FILES: [&str; 12] = [
    METADATA_FILE,
    "answer_validators",
    "data",
    "generators",
    "include",
    "input_format_validators",
    "input_validators",
    "input_visualizer",
    "output_validator",
    "output_validators",
    "output_visualizer",
    "solution",
];

/// The only keys for cases that `autograde.toml` may set in a package.
const ALLOWED_CASE_KEYS: [&str; 3] = ["time_limit", "memory_limit", "output_limit"];

pub(super) fn discover(request: &Request) -> Result<(FoundCases, Inventory)> {
    let root = &request.root.path;
    let metadata = Metadata::read(root)?;
    refuse_flags_for_plain_folders(request)?;
    refuse_keys_for_plain_folders(request)?;
    let programs = Programs::find(root, &metadata)?;

    // Find the names of the cases.
    let data = Data::list(root)?;
    let inputs = data.inputs(request.needs)?;
    let format = data.group_format(metadata.version)?;
    tracing::debug!(
        version = ?metadata.version,
        scoring = metadata.is_scoring,
        interactive = metadata.is_interactive,
        has_validator = programs.output_validator.is_some(),
        "reading the package's groups from each {}",
        format.file_name()
    );

    // Give each case its group and its settings.
    let mut maker = TemplateMaker::new(request, &metadata, &programs)?;
    let tree = reader::read(&data, &inputs, format, &mut maker)?;
    if metadata.is_scoring && request.needs != Needs::Nothing {
        tree.refuse_empty_groups()?;
    }
    let gives_scores = metadata.validator_gives_scores && programs.output_validator.is_some();
    let scoring = if metadata.is_scoring {
        points::scored(&tree.top, format, gives_scores)?
    } else {
        points::pass_fail(&tree.top)?
    };

    let inventory = Inventory {
        private: private_paths(root, &data, &tree.drafts, &maker)?,
        extras: PackageExtras {
            needs_time_limit: maker.time_limit().is_none(),
            unsupported_validators: programs.unsupported_validators.clone(),
            unchecked_data: data.validator_tests(),
        },
        testcases: data.path.clone(),
        expected: data.path.clone(),
        suites: Vec::new(),
        templates: tree.templates,
        general: metadata.general_settings(),
    };
    let drafts = tree.drafts;
    Ok((FoundCases { drafts, scoring }, inventory))
}

/// Whether the package at `root` has `type: scoring`.
pub(super) fn is_scoring(root: &Path) -> Result<bool> {
    Ok(Metadata::read(root)?.is_scoring)
}

/// A package says for itself what its cases are.
fn refuse_flags_for_plain_folders(request: &Request) -> Result<()> {
    let flags = request.flags;
    for (flag, is_given) in [
        ("--testcases", flags.testcases.is_some()),
        ("--expected", flags.expected.is_some()),
        ("--problem", flags.problem.is_some()),
    ] {
        ensure!(
            !is_given,
            "{flag} does not apply to the problem package {}; leave it out",
            request.root.path.display()
        );
    }
    Ok(())
}

fn refuse_keys_for_plain_folders(request: &Request) -> Result<()> {
    let settings = &request.settings;
    let mut refused: Vec<&str> = settings.case_keys().keys_set().collect();
    refused.retain(|key| !ALLOWED_CASE_KEYS.contains(key));
    for (heading, count) in [
        ("[[group]]", settings.group.len()),
        ("[[case]]", settings.case.len()),
        ("[[suite]]", settings.suite.len()),
        ("[[check]]", settings.check.len()),
    ] {
        if count > 0 {
            refused.push(heading);
        }
    }
    if let Some(key) = refused.first() {
        bail!(
            "{}: `{key}` does not apply to a problem package, whose own files say how cases are \
             judged; remove it",
            request.root.settings_file().display()
        );
    }
    Ok(())
}

/// The staff's files, and all that their links lead to.
fn private_paths(
    root: &Path,
    data: &Data,
    drafts: &[Draft],
    maker: &TemplateMaker,
) -> Result<Vec<PathBuf>> {
    let mut private = with_contents(maker.programs_used())?;
    for name in STAFF_FILES {
        let path = root.join(name);
        if let Ok(target) = path.canonicalize()
            && !root.starts_with(&target)
        {
            private.push(target);
        }
        private.push(path);
    }
    private.extend_from_slice(&data.listing.link_targets);
    for draft in drafts {
        private.extend(draft.template.files.iter().map(|(_, path)| path.clone()));
    }
    Ok(private)
}
