//! From the folders below `data/` to cases and their settings.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::files::{LEGACY_GROUP_FILE, METADATA_FILE, folder_of_group_file};
use super::groups::{Arguments, GroupKeys};
use super::metadata::{Metadata, Version};
use super::points::{Folder, Item};
use super::programs::Programs;
use crate::assignment::case::JudgingPool;
use crate::assignment::discover::{Found, Listing, Stems};
use crate::assignment::document::read_yaml;
use crate::assignment::inventory::{Draft, Template};
use crate::assignment::patterns::CasePattern;
use crate::assignment::settings::CaseKeys;
use crate::assignment::{
    Checker, HelperProgram, Judging, Overrides, ProgramChoice, Protocol, Validator,
};
use crate::compare::{Comparison, KattisFlags};

/// What accepted solutions get while the real limit is being derived from them.
const GENEROUS_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Walks `data/`, handing settings down from folder to case.
pub(super) struct Reader<'a> {
    pub metadata: &'a Metadata,
    pub programs: &'a Programs,
    /// The limits of `autograde.toml`.
    pub course: CaseKeys,
    pub flags: &'a Overrides,
    pub flag_checker: Option<Checker>,
    pub data: &'a Path,
    pub group_file: &'static str,
    /// By folder; those not read yet.
    pub group_files: HashMap<&'a str, &'a Found>,
    pub stems: Stems<'a>,
    pub inputs: &'a [&'a Found],
    pub pool: JudgingPool,
    pub drafts: Vec<Draft>,
    /// Inner folders first.
    pub templates: Vec<(Vec<CasePattern>, Arc<Template>)>,
}

impl Reader<'_> {
    pub fn folder(&mut self, name: &str, cases: Range<usize>, outer: &GroupKeys) -> Result<Folder> {
        let own = self.group_files.remove(name);
        let keys = own.map(|file| self.read_keys(&file.path, true));
        let keys = keys.transpose()?.unwrap_or_default().within(outer);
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
            let inner = self.folder(&path[..slash], at..end, &keys)?;
            items.push(Item::Folder(Box::new(inner)));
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
            let own = self.template(folder, &keys);
            template = Arc::new(own.with_context(|| file.path.display().to_string())?);
        }
        if let Some(files) = beside.ending("files") {
            Arc::make_mut(&mut template).add_files(Listing::contents(&files.path)?);
        }
        self.drafts.push(Draft {
            name: input.stem().to_owned(),
            input: template.text(input.path.clone()),
            expected: beside
                .ending("ans")
                .map(|file| file.path.clone())
                .map(|it| template.text(it)),
            template,
        });
        Ok(())
    }

    fn read_keys(&self, path: &Path, is_group: bool) -> Result<GroupKeys> {
        let keys: GroupKeys = read_yaml(path)?;
        keys.refuse_unsupported()
            .with_context(|| path.display().to_string())?;
        let misplaced = match (is_group, self.group_file) {
            (true, LEGACY_GROUP_FILE) => keys.current_scoring_key(),
            (true, _) => keys.legacy_scoring_key(),
            (false, _) => keys.legacy_scoring_key().or(keys.current_scoring_key()),
        };
        match misplaced {
            Some(key) => bail!(
                "{}: the format has no `{key}` in this file; remove it",
                path.display()
            ),
            None => Ok(keys),
        }
    }

    /// Their points would be lost in silence.
    pub fn refuse_empty_groups(&self) -> Result<()> {
        let unread = self.group_files.iter();
        let scored = unread.filter(|(folder, _)| folder.starts_with("secret/"));
        match scored.map(|(_, file)| &file.path).min() {
            Some(empty) => bail!(
                "{}: this group has points and no case; add one, or remove it",
                empty.display()
            ),
            None => Ok(()),
        }
    }

    pub fn time_limit(&self) -> Option<Duration> {
        (self.flags.time_limit)
            .or(self.course.time_limit.map(|limit| limit.0.0))
            .or(self.metadata.time_limit)
    }

    pub fn template(&mut self, folder: &str, keys: &GroupKeys) -> Result<Template> {
        let (flags, metadata) = (self.flags, self.metadata);
        let args = Arguments::of(keys.args.as_ref(), "");
        // The legacy format forbids showing the files of an interactive sample.
        let is_shown = folder.split('/').next() == Some("sample")
            && !(metadata.is_interactive && metadata.version == Version::Legacy);
        let judging = self.judging(keys, &args)?;
        Ok(Template {
            task: Default::default(),
            extra_outputs: Default::default(),
            group: Some(folder.to_owned()),
            hidden: !keys.full_feedback.unwrap_or(is_shown),
            raw: false,
            time_limit: self.time_limit().unwrap_or(GENEROUS_TIME_LIMIT),
            memory_limit: (flags.memory_limit)
                .or(self.course.memory_limit.map(|limit| limit.0))
                .unwrap_or(metadata.memory_limit),
            output_limit: (flags.output_limit)
                .or(self.course.output_limit.map(|limit| limit.0))
                .or(metadata.output_limit),
            args,
            files: Vec::new(),
            exit_status: 0,
            handed_in_points: None,
            judging: self.pool.share(judging),
        })
    }

    fn judging(&self, keys: &GroupKeys, args: &[String]) -> Result<Judging> {
        let path = self.programs.output_validator.as_ref();
        let name = path.and_then(|path| path.file_name()).unwrap_or_default();
        let own_args = Arguments::of(keys.output_validator_args.as_ref(), &name.to_string_lossy());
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
        let input_validators = self.programs.input_validators.iter().map(|(name, path)| {
            let own_args = Arguments::of(keys.input_validator_args.as_ref(), name);
            HelperProgram {
                path: path.clone(),
                args: [&own_args, args].concat(),
                success: Protocol::Kattis.success(),
            }
        });
        Ok(Judging {
            problem: None,
            checker,
            interactor,
            input_file: None,
            output_file: None,
            program: ProgramChoice {
                supplied: self.programs.included.clone(),
                ..ProgramChoice::default()
            },
            input_validators: input_validators.collect(),
        })
    }
}
