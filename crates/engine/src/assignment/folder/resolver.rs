//! Turns the keys that apply to a case, and the flags, into a [`Template`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use model::text::{TextFile, composed};
use model::{Bytes, Visibility};

use crate::assignment::case::{
    Access, Checker, ExtraOutputs, HelperProgram, Judging, JudgingPool, NamedFile, ProgramChoice,
    Protocol, SuppliedFile, Task, Validator,
};
use crate::assignment::paths::{existing_path, named_files, with_contents};
use crate::assignment::request::{Overrides, Request};
use crate::assignment::settings::{
    CaseKeys, CheckKeys, CheckerKey, Globs, OneOrMany, Parsed, TextOr, ValidatorKey,
};
use crate::assignment::template::Template;
use crate::assignment::tool_names::tools_named_in;
use crate::compare::{Comparison, LetterCase};
use crate::problems::{CheckOptions, Problem};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY_LIMIT: Bytes = Bytes::mib(256);
const CHECK_TIME_LIMIT: Duration = Duration::from_secs(30);
const CHECK_MEMORY_LIMIT: Bytes = Bytes::mib(2048);

/// Makes templates, and remembers every path that they name, since those are private.
pub(super) struct Resolver<'a> {
    root: &'a Path,
    settings_file: PathBuf,
    flags: &'a Overrides,
    flag_checker: Option<Checker>,
    pool: JudgingPool,
    private: Vec<PathBuf>,
    /// The `build_files` that students may be told about.
    visible_build_files: HashSet<PathBuf>,
}

impl<'a> Resolver<'a> {
    pub fn new(request: &'a Request) -> Result<Self> {
        Ok(Self {
            root: &request.root.path,
            settings_file: request.root.settings_file(),
            flags: request.flags,
            flag_checker: request.flags.parsed_checker()?,
            pool: JudgingPool::default(),
            private: Vec::new(),
            visible_build_files: HashSet::new(),
        })
    }

    pub fn root(&self) -> &Path {
        self.root
    }

    pub fn settings_file(&self) -> &Path {
        &self.settings_file
    }

    /// Call this for all tables before [`Self::template`], which reports any error in their keys.
    pub fn note_visible(&mut self, keys: &CaseKeys) {
        if !keys.is_hidden()
            && let Ok(files) = self.files(&keys.build_files, "build_files")
        {
            self.visible_build_files
                .extend(files.into_iter().map(|(_, path)| path));
        }
    }

    pub fn template(&mut self, keys: &CaseKeys, group: Option<&str>) -> Result<Template> {
        let judging = self.judging(keys)?;
        let is_interactive = judging.interactor.is_some();
        ensure!(
            !is_interactive || keys.handed_in_points.is_none(),
            "an interactive case has no output to hand in; remove `handed_in_points`"
        );
        let raw = keys.raw.unwrap_or(false);
        let extra_outputs = self.extra_outputs(keys, raw)?;
        if is_interactive && (keys.command.is_some() || !extra_outputs.is_empty()) {
            bail!(
                "an interactor alone judges its program; remove `command`, `expected_stderr` and \
                 `expected_files`"
            );
        }
        let takes_ignore_case = match &judging.checker {
            Checker::Compare(comparison) => !comparison.is_foreign(),
            _ => !extra_outputs.is_empty(),
        };
        ensure!(
            takes_ignore_case || judging.letter_case == LetterCase::Counts,
            "`ignore_case` has no effect on this checker, only on the built-in text checkers; \
             remove it, or set it to false here"
        );
        let limits = self.flags.limits_over(keys);
        let template = Template {
            group: group.map(str::to_owned),
            hidden: keys.is_hidden(),
            visibility: keys.visibility.unwrap_or_default(),
            is_extra_credit: keys.extra_credit.unwrap_or(false),
            hint: keys.hint.as_deref().and_then(hint),
            raw,
            task: task(keys)?,
            extra_outputs,
            time_limit: limits.time.unwrap_or(DEFAULT_TIME_LIMIT),
            memory_limit: limits.memory.unwrap_or(DEFAULT_MEMORY_LIMIT),
            output_limit: limits.output,
            args: keys.args.clone().unwrap_or_default().0,
            files: self.files(&keys.files, "files")?,
            exit_status: keys.exit_status.unwrap_or(0),
            handed_in_points: keys.handed_in_points.map(|worth| worth.0),
            judging: self.pool.share(judging),
        };
        self.register_files(&template)?;
        Ok(template)
    }

    /// A `[[check]]` inherits only its group, its secrecy, its access, its hint and its being extra
    /// credit. Other keys and the flags are for programs.
    pub fn template_of_check(&mut self, keys: &CheckKeys, outer: &Template) -> Result<Template> {
        let files = self.files(&keys.files, "files")?;
        let program = ProgramChoice {
            sources: source_globs(&keys.sources),
            is_unbuilt: true,
            tool_files: files.clone(),
            tools: tools_named_in(&files),
            ..ProgramChoice::default()
        };
        let checker = match &keys.score {
            Some(Parsed(pattern)) => {
                ensure!(
                    keys.points.is_some() || pattern.gives_maximum(),
                    "its `score` gives points; set `points` to their maximum"
                );
                Checker::Score(pattern.clone())
            }
            None => Checker::ANY_OUTPUT,
        };
        let mut access = outer.judging.access.clone();
        access.container = keys.container.unwrap_or(access.container);
        if keys.read.is_some() {
            access.read = self.readable(&keys.read)?;
        }
        let judging = self.pool.share(Judging {
            access,
            ..Judging::new(checker, program)
        });
        let hidden = keys.hidden.unwrap_or(outer.hidden);
        let time_limit = keys.time_limit.map_or(CHECK_TIME_LIMIT, Parsed::duration);
        let memory_limit = keys.memory_limit.map_or(CHECK_MEMORY_LIMIT, Parsed::bytes);
        Ok(Template {
            group: outer.group.clone(),
            hidden,
            visibility: if hidden {
                outer.visibility
            } else {
                Visibility::Visible
            },
            is_extra_credit: keys.extra_credit.unwrap_or(outer.is_extra_credit),
            hint: keys.hint.as_deref().map_or(outer.hint.clone(), hint),
            task: Task::Check(keys.command.0.clone()),
            output_limit: keys.output_limit.map(Parsed::bytes),
            files,
            ..Template::new(judging, time_limit, memory_limit)
        })
    }

    /// An input or an expected output that the settings file holds.
    pub fn inline_text(&self, text: &str) -> TextFile {
        TextFile {
            inline: Some(text.into()),
            ..TextFile::new(self.settings_file.clone(), true)
        }
    }

    /// Adds files for the working folder.
    pub fn add_files(&mut self, template: &mut Template, files: Vec<NamedFile>) -> Result<()> {
        template.add_files(files);
        self.register_files(template)
    }

    pub fn into_private(mut self) -> Result<Vec<PathBuf>> {
        self.private.extend(with_contents(self.pool.paths())?);
        Ok(self.private)
    }

    /// Checks the names of the files for the working folder, and makes the files private.
    fn register_files(&mut self, template: &Template) -> Result<()> {
        let reserved = [
            ("input_file", &template.judging.input_file),
            ("output_file", &template.judging.output_file),
        ];
        for (name, path) in &template.files {
            for (key, reserved_name) in reserved {
                ensure!(
                    reserved_name.as_ref() != Some(name),
                    "{name:?} is both `{key}` and a file for the working folder; rename one"
                );
            }
            self.private.push(path.clone());
        }
        Ok(())
    }

    fn extra_outputs(&mut self, keys: &CaseKeys, raw: bool) -> Result<ExtraOutputs> {
        let mut files = Vec::new();
        for (name, path) in self.files(&keys.expected_files, "expected_files")? {
            self.private.push(path.clone());
            files.push((name, TextFile::new(path, raw)));
        }
        let stderr = keys
            .expected_stderr
            .as_ref()
            .map(|text| self.inline_text(text));
        Ok(ExtraOutputs { stderr, files })
    }

    fn judging(&mut self, keys: &CaseKeys) -> Result<Judging> {
        let problem = self.flags.problem.or(keys.problem.map(|problem| problem.0));
        let interactor = match &keys.interactor {
            Some(key) => Some(self.validator(key, "interactor")?),
            None => None,
        };
        let input_file = keys.input_file.clone().map(|name| name.0);
        let output_file = keys.output_file.clone().map(|name| name.0);
        ensure!(
            input_file.is_none() || input_file != output_file,
            "`input_file` and `output_file` are the same; rename one"
        );
        ensure!(
            interactor.is_none() || (input_file.is_none() && output_file.is_none()),
            "an interactive program talks to its interactor alone; remove `input_file` and \
             `output_file`"
        );
        let program = self.program(keys)?;
        Ok(Judging {
            problem,
            checker: self.checker(keys, problem, interactor.as_ref())?,
            letter_case: match keys.ignore_case {
                Some(true) => LetterCase::Ignored,
                _ => LetterCase::Counts,
            },
            interactor,
            input_file,
            output_file,
            program,
            input_validators: self.input_validators(keys)?,
            access: Access {
                container: keys.container.unwrap_or(false),
                read: self.readable(&keys.read)?,
            },
        })
    }

    /// The paths that `read` names.
    fn readable(&self, typed: &Option<OneOrMany>) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for typed in OneOrMany::items(typed) {
            let path = existing_path(self.root, typed.as_ref(), "read")?;
            ensure!(
                path != self.root,
                "`read` names the assignment's own folder, which holds the answers; name a folder within it"
            );
            paths.push(path);
        }
        Ok(paths)
    }

    fn program(&mut self, keys: &CaseKeys) -> Result<ProgramChoice> {
        let mut program = ProgramChoice {
            sources: source_globs(&keys.sources),
            main: keys
                .main
                .as_ref()
                .map(|main| composed(&main.replace('\\', "/"))),
            ..ProgramChoice::default()
        };
        for (name, path) in self.files(&keys.build_files, "build_files")? {
            if keys.is_hidden() && !self.visible_build_files.contains(&path) {
                program.hidden.push(name.clone());
            }
            program
                .supplied
                .push(SuppliedFile::for_any_language((name, path)));
        }
        Ok(program)
    }

    fn input_validators(&self, keys: &CaseKeys) -> Result<Vec<HelperProgram>> {
        let validator = match &keys.input_validator {
            None => return Ok(Vec::new()),
            Some(TextOr::Table(key)) => self.validator(key, "input_validator")?.program,
            Some(TextOr::Text(typed)) => {
                let path = existing_path(self.root, typed, "input_validator")?;
                HelperProgram::new(path, Vec::new())
            }
        };
        Ok(vec![validator])
    }

    fn checker(
        &mut self,
        keys: &CaseKeys,
        problem: Option<Problem>,
        interactor: Option<&Validator>,
    ) -> Result<Checker> {
        // A checker that the flag replaces need not exist, but stays private if it does.
        let of_keys = self.checker_of_keys(keys);
        if let Ok(Some(Checker::Program(checker))) = &of_keys {
            self.private.push(checker.program.path.clone());
        }
        let chosen = match &self.flag_checker {
            Some(checker) => Some(checker.clone()),
            None => of_keys?,
        };
        if let Some(interactor) = interactor {
            return checker_after(interactor, chosen);
        }
        let options = CheckOptions {
            accept_leaving_marks: keys.accept_leaving_marks.unwrap_or(false),
        };
        let built_in = problem.map(|problem| Checker::BuiltIn(problem, options));
        Ok(chosen
            .or(built_in)
            .unwrap_or(Checker::Compare(Comparison::Lines)))
    }

    fn checker_of_keys(&self, keys: &CaseKeys) -> Result<Option<Checker>> {
        let checker = match &keys.checker {
            None => return Ok(None),
            Some(TextOr::Text(Parsed(CheckerKey::Compare(comparison)))) => {
                Checker::Compare(comparison.clone())
            }
            Some(TextOr::Text(Parsed(CheckerKey::Program(key))) | TextOr::Table(key)) => {
                Checker::Program(self.validator(key, "checker")?)
            }
        };
        Ok(Some(checker))
    }

    fn validator(&self, key: &ValidatorKey, key_name: &str) -> Result<Validator> {
        let path = existing_path(self.root, &key.program, key_name)?;
        Ok(Validator::new(path, key.args.0.clone(), key.protocol))
    }

    fn files(&mut self, typed: &Option<OneOrMany>, key_name: &str) -> Result<Vec<NamedFile>> {
        named_files(
            self.root,
            OneOrMany::items(typed),
            key_name,
            &mut self.private,
        )
    }
}

fn checker_after(interactor: &Validator, chosen: Option<Checker>) -> Result<Checker> {
    match chosen {
        None => Ok(Checker::InteractorDecides),
        Some(checker @ Checker::Program(_)) if interactor.protocol == Protocol::Testlib => {
            Ok(checker)
        }
        Some(_) => bail!(
            "only a testlib `interactor` can be followed by a checker, and only by a program; \
             leave the checker out"
        ),
    }
}

/// An empty one stands in for none, to override an outer table's.
fn hint(typed: &str) -> Option<Arc<str>> {
    let text = typed.trim();
    (!text.is_empty()).then(|| text.into())
}

fn source_globs(typed: &Option<Globs>) -> Vec<String> {
    typed.clone().map_or_else(Vec::new, |globs| globs.0)
}

fn task(keys: &CaseKeys) -> Result<Task> {
    let Some(command) = &keys.command else {
        return Ok(Task::Program);
    };
    let line = command.0.clone();
    let program_name = keys.program_name.clone().map(|name| name.0);
    ensure!(
        line.contains("{program}") || program_name.is_some(),
        "the `command` {:?} never starts the program; write {{program}} in it, or set \
         `program_name` to the name that it uses",
        line.lines().next().unwrap_or_default()
    );
    Ok(Task::Command { line, program_name })
}
