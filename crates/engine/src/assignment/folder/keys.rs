//! From the keys that apply to a case, and the flags, to its settings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use model::Bytes;
use model::text::{TextFile, composed};

use crate::assignment::case::JudgingPool;
use crate::assignment::inventory::Template;
use crate::assignment::paths::{existing, named_files, with_contents};
use crate::assignment::request::checker_of_flag;
use crate::assignment::settings::{
    CaseKeys, CheckKeys, CheckerKey, OneOrMany, SETTINGS_FILE, TextOr, ValidatorKey,
};
use crate::assignment::{
    Checker, ExtraOutputs, HelperProgram, Judging, Overrides, ProgramChoice, Protocol,
    SuppliedFile, SuppliedFor, Task, Validator,
};
use crate::compare::{Comparison, Loose};
use crate::problems::{CheckOptions, Problem};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(2);
const CHECK_TIME_LIMIT: Duration = Duration::from_secs(30);
const CHECK_MEMORY_LIMIT: Bytes = Bytes::mib(2048);
const DEFAULT_MEMORY_LIMIT: Bytes = Bytes::mib(256);

pub(super) struct Resolver<'a> {
    root: &'a Path,
    flags: &'a Overrides,
    flag_checker: Option<Checker>,
    pool: JudgingPool,
    private: Vec<PathBuf>,
    /// The `build_files` that students may be told about.
    visible: HashSet<PathBuf>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Path, flags: &'a Overrides) -> Result<Self> {
        let flag_checker = checker_of_flag(flags)?;
        Ok(Self {
            root,
            flags,
            flag_checker,
            pool: JudgingPool::default(),
            private: Vec::new(),
            visible: HashSet::new(),
        })
    }

    /// Call it for all tables before [`Self::template`], which reports any fault of theirs.
    pub fn note_visible(&mut self, keys: &CaseKeys) {
        if keys.hidden != Some(true) {
            let files = self
                .files(&keys.build_files, "build_files")
                .unwrap_or_default();
            self.visible.extend(files.into_iter().map(|(_, path)| path));
        }
    }

    pub fn template(&mut self, keys: &CaseKeys, group: Option<&str>) -> Result<Template> {
        let flags = self.flags;
        let judging = self.judging(keys)?;
        ensure!(
            keys.handed_in_points.is_none() || judging.interactor.is_none(),
            "an interactive case has no output to hand in; remove `handed_in_points`"
        );
        let raw = keys.raw.unwrap_or(false);
        let expected_files = self
            .files(&keys.expected_files, "expected_files")?
            .into_iter();
        let extra_outputs = ExtraOutputs {
            stderr: keys.expected_stderr.as_deref().map(|it| self.inline(it)),
            files: expected_files
                .map(|(name, path)| (name, TextFile::new(path, raw)))
                .collect(),
        };
        self.private
            .extend(extra_outputs.files.iter().map(|(_, it)| it.path.clone()));
        ensure!(
            judging.interactor.is_none()
                || keys.command.is_none() && extra_outputs == ExtraOutputs::default(),
            "an interactor alone judges its program; remove `command`, `expected_stderr` and `expected_files`"
        );
        let template = Template {
            group: group.map(str::to_owned),
            hidden: keys.hidden.unwrap_or(false),
            raw,
            task: task(keys)?,
            extra_outputs,
            time_limit: (flags.time_limit)
                .or(keys.time_limit.map(|limit| limit.0.0))
                .unwrap_or(DEFAULT_TIME_LIMIT),
            memory_limit: (flags.memory_limit)
                .or(keys.memory_limit.map(|limit| limit.0))
                .unwrap_or(DEFAULT_MEMORY_LIMIT),
            output_limit: flags
                .output_limit
                .or(keys.output_limit.map(|limit| limit.0)),
            args: keys.args.clone().unwrap_or_default().0,
            files: self.files(&keys.files, "files")?,
            exit_status: keys.exit_status.unwrap_or(0),
            handed_in_points: keys.handed_in_points.map(|worth| worth.0),
            judging: self.pool.share(judging),
        };
        self.accept_files(&template)?;
        Ok(template)
    }

    /// A `[[check]]` takes nothing from the top's keys or the flags, which are for programs.
    pub fn template_of_check(
        &mut self,
        keys: &CheckKeys,
        group: Option<&str>,
        hidden: bool,
    ) -> Result<Template> {
        let program = ProgramChoice {
            sources: keys.sources.clone().map(|it| it.0).unwrap_or_default(),
            is_unbuilt: true,
            ..ProgramChoice::default()
        };
        Ok(Template {
            group: group.map(str::to_owned),
            hidden: keys.hidden.unwrap_or(hidden),
            raw: false,
            task: Task::Check(keys.command.0.clone()),
            extra_outputs: ExtraOutputs::default(),
            time_limit: keys.time_limit.map_or(CHECK_TIME_LIMIT, |it| it.0.0),
            memory_limit: keys.memory_limit.map_or(CHECK_MEMORY_LIMIT, |it| it.0),
            output_limit: None,
            args: Vec::new(),
            files: self.files(&keys.files, "files")?,
            exit_status: 0,
            handed_in_points: None,
            judging: self.pool.share(Judging {
                problem: None,
                checker: Checker::Compare(Comparison::Loose(Loose::Anything)),
                interactor: None,
                input_file: None,
                output_file: None,
                program,
                input_validators: Vec::new(),
            }),
        })
    }

    pub fn inline(&self, text: &str) -> TextFile {
        TextFile {
            inline: Some(text.into()),
            ..TextFile::new(self.root.join(SETTINGS_FILE), true)
        }
    }

    pub fn add_files(
        &mut self,
        template: &mut Template,
        files: Vec<(String, PathBuf)>,
    ) -> Result<()> {
        template.add_files(files);
        self.accept_files(template)
    }

    /// Checks the files for the working folder, and makes them private.
    fn accept_files(&mut self, template: &Template) -> Result<()> {
        let judging = &template.judging;
        for (name, path) in &template.files {
            for (key, taken) in [
                ("input_file", &judging.input_file),
                ("output_file", &judging.output_file),
            ] {
                ensure!(
                    Some(name) != taken.as_ref(),
                    "{name:?} is both `{key}` and a file for the working folder; rename one"
                );
            }
            self.private.push(path.clone());
        }
        Ok(())
    }

    pub fn into_private(mut self) -> Result<Vec<PathBuf>> {
        self.private.extend(with_contents(self.pool.paths())?);
        Ok(self.private)
    }

    fn judging(&mut self, keys: &CaseKeys) -> Result<Judging> {
        let problem = self.flags.problem.or(keys.problem.map(|problem| problem.0));
        let interactor = keys
            .interactor
            .as_ref()
            .map(|key| self.validator(key, "interactor"));
        let interactor = interactor.transpose()?;
        let [input_file, output_file] =
            [&keys.input_file, &keys.output_file].map(|name| name.clone().map(|name| name.0));
        ensure!(
            input_file.is_none() || input_file != output_file,
            "`input_file` and `output_file` are the same; rename one"
        );
        ensure!(
            interactor.is_none() || (input_file.is_none() && output_file.is_none()),
            "an interactive program talks to its interactor alone; remove `input_file` and `output_file`"
        );
        let supplied = self.files(&keys.build_files, "build_files")?;
        let is_hidden = |path| keys.hidden == Some(true) && !self.visible.contains(path);
        let hidden = supplied.iter().filter(|it| is_hidden(&it.1));
        let hidden = hidden.map(|it| it.0.clone()).collect();
        let supplied = supplied.into_iter().map(|(name, path)| SuppliedFile {
            name,
            path,
            language: SuppliedFor::Any,
        });
        let input_validator = keys.input_validator.as_ref().map(|key| match key {
            TextOr::Table(key) => Ok(self.validator(key, "input_validator")?.program),
            TextOr::Text(path) => {
                existing(self.root, path, "input_validator").map(|path| HelperProgram {
                    path,
                    args: Vec::new(),
                    success: 0,
                })
            }
        });
        Ok(Judging {
            problem,
            checker: self.checker(keys, problem, interactor.as_ref())?,
            interactor,
            input_file,
            output_file,
            program: ProgramChoice {
                sources: keys
                    .sources
                    .clone()
                    .map(|globs| globs.0)
                    .unwrap_or_default(),
                supplied: supplied.collect(),
                hidden,
                is_unbuilt: false,
                command_suite: None,
                library: Vec::new(),
                framework: None,
                main: keys
                    .main
                    .as_ref()
                    .map(|it| composed(&it.replace('\\', "/"))),
            },
            input_validators: input_validator.into_iter().collect::<Result<_>>()?,
        })
    }

    fn checker(
        &mut self,
        keys: &CaseKeys,
        problem: Option<Problem>,
        interactor: Option<&Validator>,
    ) -> Result<Checker> {
        let of_keys = keys.checker.as_ref().map(|key| match key {
            TextOr::Table(program) => self.validator(program, "checker").map(Checker::Program),
            TextOr::Text(text) => match &text.0 {
                CheckerKey::Compare(comparison) => Ok(Checker::Compare(comparison.clone())),
                CheckerKey::Program(program) => {
                    self.validator(program, "checker").map(Checker::Program)
                }
            },
        });
        // A checker that the flag replaces need not exist, but stays private if it does.
        if let Some(Ok(Checker::Program(checker))) = &of_keys {
            self.private.push(checker.program.path.clone());
        }
        let chosen = self.flag_checker.clone().map(Ok).or(of_keys).transpose()?;
        let accept_leaving_marks = keys.accept_leaving_marks.unwrap_or(false);
        Ok(
            match (
                chosen,
                interactor.map(|interactor| interactor.protocol),
                problem,
            ) {
                (None, Some(_), _) => Checker::InteractorDecides,
                (None, None, Some(problem)) => Checker::BuiltIn(
                    problem,
                    CheckOptions {
                        accept_leaving_marks,
                    },
                ),
                (None, None, None) => Checker::Compare(Comparison::Lines),
                (Some(checker), None, _)
                | (Some(checker @ Checker::Program(_)), Some(Protocol::Testlib), _) => checker,
                (Some(_), Some(_), _) => bail!(
                    "only a testlib `interactor` can be followed by a checker, and only by a program; \
                 leave the checker out"
                ),
            },
        )
    }

    fn validator(&self, key: &ValidatorKey, name: &str) -> Result<Validator> {
        let path = existing(self.root, &key.program, name)?;
        Ok(Validator::new(path, key.args.0.clone(), key.protocol))
    }

    fn files(&mut self, typed: &Option<OneOrMany>, key: &str) -> Result<Vec<(String, PathBuf)>> {
        let typed = typed.as_ref().map_or(&[][..], |paths| &paths.0);
        named_files(self.root, typed, key, &mut self.private)
    }
}

fn task(keys: &CaseKeys) -> Result<Task> {
    let Some(line) = keys.command.clone().map(|it| it.0) else {
        return Ok(Task::Program);
    };
    let program_name = keys.program_name.clone().map(|it| it.0);
    ensure!(
        line.contains("{program}") || program_name.is_some(),
        "the `command` {:?} never starts the program; write {{program}} in it, or set `program_name` to the name that it uses",
        line.lines().next().unwrap_or_default()
    );
    Ok(Task::Command { line, program_name })
}
