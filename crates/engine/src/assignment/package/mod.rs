//! Kattis problem packages, in the legacy format and in 2025-09.

mod files;
mod groups;
mod metadata;
mod points;
mod programs;
mod reader;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
pub(super) use files::METADATA_FILE;
use files::{GROUP_FILE, LEGACY_GROUP_FILE, folder_of_group_file, package_data};
use groups::GroupKeys;
pub(super) use metadata::Metadata;
use metadata::Version;
use programs::Programs;
use reader::Reader;

use super::case::JudgingPool;
use super::discover::{Found, Listing, Stems};
use super::inventory::{Inventory, Templates};
use super::paths::{resolve_path, with_contents};
use super::request::checker_of_flag;
use super::settings::{SETTINGS_FILE, Settings};
use super::{Needs, Overrides};

const VALIDATION_DATA: [&str; 3] = ["invalid_input", "invalid_output", "valid_output"];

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

/// What only a package has.
#[derive(Default)]
pub(super) struct Extras {
    pub needs_time_limit: bool,
    pub unsupported_validators: Vec<PathBuf>,
    pub unchecked_data: Vec<PathBuf>,
}

pub(super) fn load(
    root: &Path,
    metadata: &Metadata,
    settings: &Settings,
    flags: &Overrides,
    needs: Needs,
) -> Result<(Inventory, Extras)> {
    refuse_other_cases(root, settings, flags)?;
    let programs = Programs::find(root, metadata)?;
    let data = resolve_path(&root.join("data"))?;
    let listing = Listing::of(&data, &package_data)?;
    let inputs = inputs(&listing, &data, needs)?;
    let group_file = group_file(&listing, metadata.version)?;
    let flag_checker = checker_of_flag(flags)?;
    ensure!(
        flag_checker.is_none() || !metadata.is_interactive,
        "--checker cannot replace an interactive package's validator; leave it out"
    );

    let mut reader = Reader {
        metadata,
        programs: &programs,
        course: settings.case_keys(),
        flags,
        flag_checker,
        data: &data,
        group_file,
        group_files: (listing.files.iter())
            .filter_map(|file| Some((folder_of_group_file(file, group_file)?, file)))
            .collect(),
        stems: Stems::of(&listing),
        inputs: &inputs,
        pool: JudgingPool::default(),
        drafts: Vec::with_capacity(inputs.len()),
        templates: Vec::new(),
    };
    let tree = reader.folder("", 0..inputs.len(), &GroupKeys::default())?;
    if needs != Needs::Nothing && metadata.is_scoring {
        reader.refuse_empty_groups()?;
    }
    let scoring = if !metadata.is_scoring {
        points::pass_fail(&tree)?
    } else if group_file == LEGACY_GROUP_FILE {
        let gives_scores = metadata.validator_gives_scores && programs.output_validator.is_some();
        points::legacy(&tree, gives_scores)?
    } else {
        points::current(&tree)?
    };
    let mut templates = reader.templates.iter();
    let others = match templates.find(|(_, it)| it.group.as_deref() == Some("secret")) {
        Some((_, template)) => template.clone(),
        None => Arc::new(reader.template("secret", &tree.keys)?),
    };

    let mut private = with_contents(reader.pool.paths())?;
    for path in STAFF_FILES.map(|name| root.join(name)) {
        let real = path.canonicalize().ok();
        private.extend(real.filter(|real| !root.starts_with(real)));
        private.push(path);
    }
    private.extend(listing.link_targets.iter().cloned());
    let files = reader.drafts.iter().flat_map(|draft| &draft.template.files);
    private.extend(files.map(|(_, path)| path.clone()));
    let extras = Extras {
        needs_time_limit: reader.time_limit().is_none(),
        unsupported_validators: programs.unsupported_validators.clone(),
        unchecked_data: (VALIDATION_DATA.iter().map(|name| data.join(name)))
            .filter(|path| path.is_dir())
            .collect(),
    };
    let templates = Templates {
        groups: reader.templates,
        others,
    };
    let inventory = Inventory {
        suites: Vec::new(),
        testcases: data.clone(),
        drafts: reader.drafts,
        expected: data,
        scoring,
        templates,
        private,
    };
    Ok((inventory, extras))
}

/// A package says for itself what its cases are and how they are judged.
fn refuse_other_cases(root: &Path, settings: &Settings, flags: &Overrides) -> Result<()> {
    for (flag, is_given) in [
        ("--testcases", flags.testcases.is_some()),
        ("--expected", flags.expected.is_some()),
        ("--problem", flags.problem.is_some()),
    ] {
        ensure!(
            !is_given,
            "{flag} does not apply to the problem package {}; leave it out",
            root.display()
        );
    }
    let keys = settings.case_keys();
    let tables = [
        settings.group.first().map(|_| "[[group]]"),
        settings.case.first().map(|_| "[[case]]"),
        settings.suite.first().map(|_| "[[suite]]"),
        settings.check.first().map(|_| "[[check]]"),
    ];
    let mut keys = keys.keys_set().chain(tables.into_iter().flatten());
    match keys.find(|key| !["time_limit", "memory_limit", "output_limit"].contains(key)) {
        Some(key) => bail!(
            "{}: `{key}` does not apply to a problem package, whose own files say how cases are judged; remove it",
            root.join(SETTINGS_FILE).display()
        ),
        None => Ok(()),
    }
}

/// In the format's order, in which 10 comes before 2.
fn inputs<'a>(listing: &'a Listing, data: &Path, needs: Needs) -> Result<Vec<&'a Found>> {
    let mut inputs = Vec::new();
    for file in listing.files.iter().filter(|file| file.has_ending("in")) {
        match file.name.split_once('/').map(|(top, _)| top) {
            Some("sample" | "secret") => inputs.push(file),
            Some(top) if VALIDATION_DATA.contains(&top) => {}
            _ => bail!(
                "{} would not be judged; move it to data/sample or data/secret",
                file.path.display()
            ),
        }
    }
    inputs.sort_by_cached_key(|file| file.stem().replace('/', "\0"));
    for [one, next] in inputs.array_windows() {
        ensure!(
            one.stem() != next.stem(),
            "{} and {} would be the same case; rename one",
            one.path.display(),
            next.path.display()
        );
    }
    ensure!(
        needs == Needs::Nothing || inputs.iter().any(|file| file.name.starts_with("secret/")),
        "no cases found: there is no *.in file below {}; add some",
        data.join("secret").display()
    );
    Ok(inputs)
}

/// The name of this package's group files, which also tells how it is scored.
fn group_file(listing: &Listing, version: Version) -> Result<&'static str> {
    let first = |name| {
        let mut files = listing.files.iter();
        files.find(|file| folder_of_group_file(file, name).is_some())
    };
    let is_legacy = match version {
        Version::Legacy => true,
        Version::Draft => first(LEGACY_GROUP_FILE).is_some(),
        Version::Current => false,
    };
    let (used, other) = if is_legacy {
        (LEGACY_GROUP_FILE, GROUP_FILE)
    } else {
        (GROUP_FILE, LEGACY_GROUP_FILE)
    };
    match first(other) {
        Some(file) => bail!(
            "{} belongs to another version of the format, and this package uses {used}; \
             rename it, or mend `problem_format_version`",
            file.path.display()
        ),
        None => Ok(used),
    }
}
