//! The keys that give one case its settings again.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, ensure};
use engine::assignment::{
    Assignment, Case, Checker, Harness, ProgramChoice, Protocol, SuppliedFor, Task, Validator,
};
use engine::compare::LetterCase;
use engine::import::settings_text::{number, set};
use engine::languages::is_code;
use engine::toolchain::{Planner, is_compiled};
use model::names::stem;
use model::text::shown;
use model::{Bytes, TimeSpan};
use toml::{Table, Value};

use super::bundle::{Bundle, Role};

pub fn time(span: std::time::Duration) -> Value {
    exact(TimeSpan(span), format!("{}s", span.as_secs_f64()))
}

pub fn size(size: Bytes) -> Value {
    exact(size, format!("{}B", size.0))
}

/// As it is shown, unless that rounds it.
fn exact<T: Display + FromStr + PartialEq>(value: T, unrounded: String) -> Value {
    let short = value.to_string().replace(' ', "");
    if short.parse().is_ok_and(|parsed: T| parsed == value) {
        short.into()
    } else {
        unrounded.into()
    }
}

/// The keys that suites and checks inherit too, with the values that turn them off. Once any case
/// sets one, every case states it, so that none inherits another's.
pub fn inherited_by_all(cases: &[Case]) -> Table {
    let mut keys = Table::new();
    if cases.iter().any(|case| case.is_extra_credit) {
        set(&mut keys, "extra_credit", false);
    }
    if cases.iter().any(|case| case.hint.is_some()) {
        set(&mut keys, "hint", "");
    }
    keys
}

/// All but its name, its points and its texts. The files that they name join the bundle.
pub fn of_case(case: &Case, assignment: &Assignment, bundle: &mut Bundle) -> Result<Table> {
    let mut keys = CaseKeys {
        table: Table::new(),
        case,
        assignment,
        bundle,
    };
    keys.set("time_limit", time(case.limits.time));
    keys.set("memory_limit", size(case.limits.memory));
    keys.set("output_limit", size(case.limits.output));
    keys.set_list("sources", &case.judging.program.sources);
    keys.set_if_some("hint", case.hint.as_deref());
    if case.is_extra_credit {
        keys.set("extra_credit", true);
    }
    keys.add_access()?;
    refuse_products(&case.judging.program)?;
    if let Task::Check(line) = &case.task {
        keys.set("command", line.as_str());
        if let Checker::Score(pattern) = &case.judging.checker {
            keys.set("score", pattern.as_str());
        }
        keys.set_folder("files", &case.files)?;
        return Ok(keys.table);
    }
    keys.set_list("args", &case.args);
    keys.add_given_files()?;
    if case.test().is_none() {
        keys.add_running();
        keys.add_checking()?;
    }
    Ok(keys.table)
}

/// What an earlier build has left beside its sources may have been built from a solution.
fn refuse_products(choice: &ProgramChoice) -> Result<()> {
    let names = choice.tool_files.iter().map(|(name, _)| name);
    let sources = names.chain(&choice.sources).filter(|name| is_code(name));
    let stems: HashSet<&str> = sources.map(|name| stem(name)).collect();
    for (name, path) in &choice.tool_files {
        ensure!(
            !(stems.contains(stem(name)) && is_compiled(path)),
            "{} is left from a build, so it may hold a solution; delete it, as `make clean` would",
            shown(path)
        );
    }
    Ok(())
}

struct CaseKeys<'a> {
    table: Table,
    case: &'a Case,
    assignment: &'a Assignment,
    bundle: &'a mut Bundle,
}

impl CaseKeys<'_> {
    fn add_access(&mut self) -> Result<()> {
        let access = &self.case.judging.access;
        if access.container {
            self.set("container", true);
        }
        let mut paths = Vec::new();
        for path in &access.read {
            paths.push(self.bundle.library(path, self.assignment)?);
        }
        self.set_list("read", &paths);
        Ok(())
    }

    fn add_given_files(&mut self) -> Result<()> {
        let case = self.case;
        let mut build_files = Vec::new();
        for file in &case.judging.program.supplied {
            ensure!(
                file.language == SuppliedFor::Any,
                "the package's include/ gives each language its own files, which a handout cannot; hand out data/sample and those files yourself"
            );
            build_files.push((file.name.clone(), file.path.clone()));
        }
        if let Some(test) = case.test()
            && let Harness::Command { .. } = test.harness
        {
            // Such a suite takes all of these as its own files.
            return Ok(());
        }
        let mut suites = self.assignment.suites.iter();
        if let Some(suite) = suites.find(|suite| case.is_test_of(suite)) {
            build_files.retain(|file| !suite.files.contains(file));
        }
        self.set_folder("build_files", &build_files)?;
        self.set_folder("files", &case.files)
    }

    fn add_running(&mut self) {
        let Case { judging, task, .. } = self.case;
        if let Task::Command { line, program_name } = task {
            self.set("command", line.as_str());
            self.set_if_some("program_name", program_name.as_deref());
        }
        self.set_if_some("main", judging.program.main.as_deref());
        self.set_if_some("input_file", judging.input_file.as_deref());
        self.set_if_some("output_file", judging.output_file.as_deref());
        self.set_if_some(
            "problem",
            judging.problem.map(|problem| problem.to_string()),
        );
        let mut texts = self.case.answers().chain([&self.case.input]);
        if texts.any(|text| text.raw && text.inline.is_none()) {
            self.set("raw", true);
        }
    }

    fn add_checking(&mut self) -> Result<()> {
        let case = self.case;
        let mut expected_files = Vec::new();
        for (name, text) in &case.extra_outputs.files {
            expected_files.push((name.clone(), text.path.clone()));
        }
        self.set_folder("expected_files", &expected_files)?;
        if let Some(stderr) = &case.extra_outputs.stderr {
            self.set_if_some("expected_stderr", stderr.inline.as_deref());
        }
        if case.exit_status != 0 {
            self.set("exit_status", case.exit_status);
        }
        if let Some(points) = case.handed_in_points {
            self.set("handed_in_points", number(points.0));
        }
        if let Some(interactor) = &case.judging.interactor {
            self.set_validator("interactor", interactor)?;
        }
        if case.judging.letter_case == LetterCase::Ignored {
            self.set("ignore_case", true);
        }
        match &case.judging.checker {
            Checker::Compare(comparison) => self.set("checker", comparison.to_string()),
            Checker::Program(checker) => self.set_validator("checker", checker)?,
            Checker::BuiltIn(_, options) if options.accept_leaving_marks => {
                self.set("accept_leaving_marks", true);
            }
            Checker::BuiltIn(..) | Checker::InteractorDecides | Checker::Score(_) => {}
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        set(&mut self.table, key, value);
    }

    fn set_if_some(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    fn set_list(&mut self, key: &str, words: &[String]) {
        if !words.is_empty() {
            self.set(key, words.to_vec());
        }
    }

    /// The files get a folder of the handout, which the key names.
    fn set_folder(&mut self, key: &str, files: &[(String, PathBuf)]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let mut staff_files = Vec::new();
        for (name, path) in files {
            staff_files.push((name.clone(), self.assignment.staff_file(path)?));
        }
        let folder = self.bundle.folder_of(&staff_files, Role::Data)?;
        self.set(key, folder);
        Ok(())
    }

    fn set_validator(&mut self, key: &str, program: &Validator) -> Result<()> {
        let table = validator(program, self.assignment, self.bundle)?;
        self.set(key, table);
        Ok(())
    }
}

fn validator(validator: &Validator, assignment: &Assignment, bundle: &mut Bundle) -> Result<Value> {
    let path = &validator.program.path;
    ensure!(
        !assignment.is_scoring_package()?,
        "the scores of the package's validator would mean something else in a handout; hand out data/sample yourself"
    );
    let mut files = assignment.staff_files_at(path)?;
    let mut name = String::new();
    if let [(own, source)] = &files[..]
        && path.is_file()
    {
        name = format!("/{own}");
        let above = path
            .ancestors()
            .skip(2)
            .take_while(|folder| folder.starts_with(&assignment.root));
        let above = Vec::from_iter(above);
        let planner = Planner::new(assignment)?;
        files.extend(source.companions(|source| planner.local_dependencies(source, &above)));
    }
    let program = bundle.folder_of(&files, Role::Code)? + &name;
    bundle.warn(format!(
        "{} judges visible cases, so students get it as {program}; see that it gives no solution away",
        shown(path)
    ));
    let mut table = Table::new();
    set(&mut table, "program", program);
    let protocol = match validator.protocol {
        Protocol::Testlib => "testlib",
        Protocol::Kattis => "kattis",
    };
    set(&mut table, "protocol", protocol);
    set(&mut table, "args", validator.program.args.clone());
    Ok(table.into())
}
