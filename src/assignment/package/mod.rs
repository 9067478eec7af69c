//! Kattis problem packages, in the legacy format and in 2025-09.

mod groups;
mod metadata;
mod points;
mod programs;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use groups::{Arguments, GroupKeys};
pub(super) use metadata::Metadata;
use metadata::Version;
use points::{Folder, Item};
use programs::Programs;

use super::case::JudgingPool;
use super::discover::{Found, Listing, Stems, Visit, case_data};
use super::document::read_yaml;
use super::layout::{Draft, Layout, Template, Templates};
use super::load::{SETTINGS_FILE, checker_of_flag};
use super::paths::{planned, with_contents};
use super::patterns::CasePattern;
use super::settings::{CaseKeys, Settings};
use super::{
    Checker, HelperProgram, Judging, Needs, Overrides, ProgramChoice, Protocol, Validator,
};
use crate::compare::{Comparison, KattisFlags};

pub(super) const METADATA_FILE: &str = "problem.yaml";
const LEGACY_GROUP_FILE: &str = "testdata.yaml";
const GROUP_FILE: &str = "test_group.yaml";

/// What accepted solutions get while the real limit is being derived from them.
const GENEROUS_TIME_LIMIT: Duration = Duration::from_secs(60);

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

/// Our name for a language that a package names by its code.
fn language_name(code: &str) -> &str {
    if code == "python3" { "python" } else { code }
}

/// The format has files with other names treated as absent.
fn package_data(name: &str, path: &Path, is_folder: bool) -> Visit {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if name.starts_with('-') || !name.bytes().all(is_allowed) {
        Visit::Skip
    } else {
        case_data(name, path, is_folder)
    }
}

pub(super) fn load(
    root: &Path,
    metadata: &Metadata,
    settings: &Settings,
    flags: &Overrides,
    needs: Needs,
) -> Result<(Layout, Extras)> {
    refuse_other_cases(root, settings, flags)?;
    let programs = Programs::find(root, metadata)?;
    let data = planned(&root.join("data"))?;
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
    if let Some(empty) = reader
        .empty_scored_group()
        .filter(|_| needs != Needs::Nothing)
    {
        bail!(
            "{}: this group has points and no case; add one, or remove it",
            empty.display()
        );
    }
    let scoring = if !metadata.is_scoring {
        points::pass_fail(&tree)?
    } else if group_file == LEGACY_GROUP_FILE {
        let gives_scores = metadata.validator_gives_scores && programs.output_validator.is_some();
        points::legacy(&tree, gives_scores)?
    } else {
        points::current(&tree)?
    };
    let secret = reader
        .templates
        .iter()
        .find(|(_, template)| template.group.as_deref() == Some("secret"));
    let others = match secret {
        Some((_, template)) => template.clone(),
        None => Arc::new(reader.template("secret", &tree.keys)?),
    };

    let mut private = with_contents(reader.pool.paths())?;
    for path in STAFF_FILES.map(|name| root.join(name)) {
        private.extend(
            path.canonicalize()
                .ok()
                .filter(|real| !root.starts_with(real))
                .map(|real| [path, real])
                .into_iter()
                .flatten(),
        );
    }
    private.extend(listing.link_targets.iter().cloned());
    private.extend(
        reader
            .drafts
            .iter()
            .flat_map(|draft| &draft.template.files)
            .map(|(_, path)| path.clone()),
    );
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
    let (testcases, drafts) = (data.clone(), reader.drafts);
    Ok((
        Layout {
            testcases,
            expected: data,
            drafts,
            scoring,
            templates,
            private,
        },
        extras,
    ))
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
    let mut keys = keys
        .keys_set()
        .chain(settings.group.first().map(|_| "[[group]]"));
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
    if let Some(pair) = inputs
        .windows(2)
        .find(|pair| pair[0].stem() == pair[1].stem())
    {
        bail!(
            "{} and {} would be the same case; rename one",
            pair[0].path.display(),
            pair[1].path.display()
        );
    }
    ensure!(
        needs == Needs::Nothing
            || inputs
                .last()
                .is_some_and(|last| last.name.starts_with("secret/")),
        "no cases found: there is no *.in file below {}; add some",
        data.join("secret").display()
    );
    Ok(inputs)
}

fn folder_of_group_file<'a>(file: &'a Found, group_file: &str) -> Option<&'a str> {
    let (folder, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
    (name == group_file).then_some(folder)
}

/// The name of this package's group files, which also tells how it is scored.
fn group_file(listing: &Listing, version: Version) -> Result<&'static str> {
    let first = |name| {
        listing
            .files
            .iter()
            .find(|file| folder_of_group_file(file, name).is_some())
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

/// Walks `data/`, handing settings down from folder to case.
struct Reader<'a> {
    metadata: &'a Metadata,
    programs: &'a Programs,
    /// The limits of `autograde.toml`.
    course: CaseKeys,
    flags: &'a Overrides,
    flag_checker: Option<Checker>,
    data: &'a Path,
    group_file: &'static str,
    /// By folder; those not read yet.
    group_files: HashMap<&'a str, &'a Found>,
    stems: Stems<'a>,
    inputs: &'a [&'a Found],
    pool: JudgingPool,
    drafts: Vec<Draft>,
    /// Inner folders first.
    templates: Vec<(Vec<CasePattern>, Arc<Template>)>,
}

impl Reader<'_> {
    fn folder(&mut self, name: &str, cases: Range<usize>, outer: &GroupKeys) -> Result<Folder> {
        let own = self.group_files.remove(name);
        let keys = own
            .map(|file| self.read_keys(&file.path, true))
            .transpose()?;
        let keys = keys.unwrap_or_default().within(outer);
        let file = self.data.join(name).join(self.group_file);
        let template = self.template(name, &keys).with_context(|| {
            own.map_or(METADATA_FILE.into(), |file| file.path.display().to_string())
        });
        let template = Arc::new(template?);

        let start = if name.is_empty() { 0 } else { name.len() + 1 };
        let (inputs, mut items, mut at) = (self.inputs, Vec::new(), cases.start);
        while at < cases.end {
            let path = &inputs[at].name;
            let Some(slash) = path[start..].find('/').map(|slash| start + slash) else {
                self.add_case(inputs[at], name, &keys, &template)?;
                items.push(Item::Case(at));
                at += 1;
                continue;
            };
            let is_inside = |input: &&Found| input.name.starts_with(&path[..=slash]);
            let end = at + inputs[at..cases.end].partition_point(is_inside);
            items.push(Item::Folder(Box::new(self.folder(
                &path[..slash],
                at..end,
                &keys,
            )?)));
            at = end;
        }
        self.templates
            .push((vec![CasePattern::new(name)], template));
        Ok(Folder {
            name: name.to_owned(),
            file,
            has_file: own.is_some(),
            keys,
            items,
            cases,
        })
    }

    fn add_case(
        &mut self,
        input: &Found,
        folder: &str,
        keys: &GroupKeys,
        shared: &Arc<Template>,
    ) -> Result<()> {
        let beside = self.stems.companions(input, &self.stems);
        let mut template = shared.clone();
        let is_own = |file: &&Found| folder_of_group_file(file, self.group_file).is_none();
        if let Some(file) = beside.ending("yaml").filter(is_own) {
            let keys = self.read_keys(&file.path, false)?.within(keys);
            template = Arc::new(
                self.template(folder, &keys)
                    .with_context(|| file.path.display().to_string())?,
            );
        }
        if let Some(files) = beside.ending("files") {
            Arc::make_mut(&mut template).add_files(Listing::contents(&files.path)?);
        }
        self.drafts.push(Draft {
            name: input.stem().to_owned(),
            input: input.path.clone(),
            expected: beside.ending("ans").map(|file| file.path.clone()),
            template,
        });
        Ok(())
    }

    fn read_keys(&self, path: &Path, is_group: bool) -> Result<GroupKeys> {
        let keys: GroupKeys = read_yaml(path)?;
        keys.refuse_unsupported()
            .with_context(|| path.display().to_string())?;
        let is_legacy = self.group_file == LEGACY_GROUP_FILE;
        let legacy = keys
            .legacy_scoring_key()
            .filter(|_| !is_group || !is_legacy);
        let current = keys
            .current_scoring_key()
            .filter(|_| !is_group || is_legacy);
        match legacy.or(current) {
            Some(key) => bail!(
                "{}: the format has no `{key}` in this file; remove it",
                path.display()
            ),
            None => Ok(keys),
        }
    }

    /// Its points would be lost in silence.
    fn empty_scored_group(&self) -> Option<&Path> {
        let unread = self
            .group_files
            .iter()
            .filter(|(folder, _)| folder.starts_with("secret/"));
        let first = unread.map(|(_, file)| file.path.as_path()).min();
        first.filter(|_| self.metadata.is_scoring)
    }

    fn time_limit(&self) -> Option<Duration> {
        (self.flags.time_limit)
            .or(self.course.time_limit.map(|limit| limit.0.0))
            .or(self.metadata.time_limit())
    }

    fn template(&mut self, folder: &str, keys: &GroupKeys) -> Result<Template> {
        let (flags, metadata) = (self.flags, self.metadata);
        let args = Arguments::of(keys.args.as_ref(), "");
        // The legacy format forbids showing the files of an interactive sample.
        let is_shown = folder.split('/').next() == Some("sample")
            && !(metadata.is_interactive && metadata.version == Version::Legacy);
        let judging = self.judging(keys, &args)?;
        Ok(Template {
            group: Some(folder.to_owned()),
            hidden: !keys.full_feedback.unwrap_or(is_shown),
            raw: false,
            time_limit: self.time_limit().unwrap_or(GENEROUS_TIME_LIMIT),
            memory_limit: (flags.memory_limit)
                .or(self.course.memory_limit.map(|limit| limit.0))
                .unwrap_or(metadata.memory_limit()),
            output_limit: (flags.output_limit)
                .or(self.course.output_limit.map(|limit| limit.0))
                .or(metadata.output_limit()),
            args,
            files: Vec::new(),
            exit_status: 0,
            handed_in_points: None,
            judging: self.pool.share(judging),
        })
    }

    fn judging(&self, keys: &GroupKeys, args: &[String]) -> Result<Judging> {
        let path = self.programs.output_validator.as_ref();
        let name = path
            .and_then(|path| path.file_name())
            .unwrap_or_default()
            .to_string_lossy();
        let own_args = Arguments::of(keys.output_validator_args.as_ref(), &name);
        let validator_args = [self.metadata.validator_flags.clone(), own_args].concat();
        let validator =
            |path: &PathBuf| Validator::new(path.clone(), validator_args.clone(), Protocol::Kattis);
        let (checker, interactor) = match (&self.flag_checker, path) {
            (Some(checker), _) => (checker.clone(), None),
            (_, Some(path)) if self.metadata.is_interactive => {
                (Checker::InteractorDecides, Some(validator(path)))
            }
            (_, Some(path)) => (Checker::Program(validator(path)), None),
            (_, None) => {
                let flags = KattisFlags::parse(&validator_args).map_err(|fault| anyhow!(fault))?;
                (Checker::Compare(Comparison::Kattis(flags)), None)
            }
        };
        let input_validator = |(name, path): &(String, PathBuf)| HelperProgram {
            path: path.clone(),
            args: [
                &Arguments::of(keys.input_validator_args.as_ref(), name),
                args,
            ]
            .concat(),
            success: Protocol::Kattis.success(),
        };
        Ok(Judging {
            problem: None,
            checker,
            interactor,
            input_file: None,
            output_file: None,
            program: ProgramChoice {
                sources: Vec::new(),
                supplied: self.programs.included.clone(),
            },
            input_validators: self
                .programs
                .input_validators
                .iter()
                .map(input_validator)
                .collect(),
        })
    }
}
