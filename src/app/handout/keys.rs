//! The keys that give one case its settings again.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, ensure};
use engine::assignment::{
    Assignment, Case, Checker, Harness, Protocol, SuppliedFor, Task, Validator,
};
use engine::import::settings_text::{number, set};
use engine::toolchain::Planner;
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
    let is_same = short.parse().is_ok_and(|it: T| it == value);
    if is_same { short } else { unrounded }.into()
}

/// All but its name, its points and its texts. The files that they name join the bundle.
pub fn of_case(case: &Case, assignment: &Assignment, bundle: &mut Bundle) -> Result<Table> {
    let (judging, program) = (&case.judging, &case.judging.program);
    let mut keys = Table::new();
    let mut put = |key: &str, value: Option<Value>| {
        keys.extend(value.map(|it| (key.to_owned(), it)));
    };
    let list = |words: &[String]| (!words.is_empty()).then(|| words.to_vec().into());
    let text = |text: &Option<String>| text.clone().map(Value::from);
    let mut folder = |files: Vec<(String, PathBuf)>| {
        if files.is_empty() {
            return Ok(None);
        }
        let mut named = Vec::new();
        for (name, path) in files {
            named.push((name, assignment.staff_file(&path)?));
        }
        anyhow::Ok(Some(bundle.folder_of(&named, Role::Data)?.into()))
    };
    put("time_limit", Some(time(case.limits.time)));
    put("memory_limit", Some(size(case.limits.memory)));
    put("sources", list(&program.sources));
    if let Task::Check(line) = &case.task {
        put("command", Some(line.clone().into()));
        put("files", folder(case.files.clone())?);
        return Ok(keys);
    }
    put("output_limit", Some(size(case.limits.output)));
    put("args", list(&case.args));
    ensure!(
        program
            .supplied
            .iter()
            .all(|it| it.language == SuppliedFor::Any),
        "the package's include/ gives each language its own files, which a handout cannot; hand out data/sample and those files yourself"
    );
    let supplied = program
        .supplied
        .iter()
        .map(|it| (it.name.clone(), it.path.clone()));
    if let Some(test) = case.test() {
        // A suite that is run by a command takes all these as its own files.
        if matches!(test.harness, Harness::Framework(_)) {
            let suite = assignment.suites.iter().find(|it| it.name == test.suite);
            let others = supplied.filter(|it| !suite.is_some_and(|suite| suite.files.contains(it)));
            put("build_files", folder(others.collect())?);
            put("files", folder(case.files.clone())?);
        }
        return Ok(keys);
    }
    put("build_files", folder(supplied.collect())?);
    put("files", folder(case.files.clone())?);
    let written = case
        .extra_outputs
        .files
        .iter()
        .map(|(name, it)| (name.clone(), it.path.clone()));
    put("expected_files", folder(written.collect())?);
    if let Task::Command { line, program_name } = &case.task {
        put("command", Some(line.clone().into()));
        put("program_name", text(program_name));
    }
    let texts = [&case.input].into_iter().chain(&case.expected);
    let mut texts = texts.chain(case.extra_outputs.texts().map(|it| it.1));
    put(
        "raw",
        texts
            .any(|it| it.raw && it.inline.is_none())
            .then_some(true.into()),
    );
    let stderr = case
        .extra_outputs
        .stderr
        .as_ref()
        .and_then(|it| it.inline.as_deref());
    put("expected_stderr", stderr.map(Value::from));
    put(
        "exit_status",
        (case.exit_status != 0).then(|| case.exit_status.into()),
    );
    put(
        "handed_in_points",
        case.handed_in_points.map(|it| number(it.0)),
    );
    put("main", text(&program.main));
    put("input_file", text(&judging.input_file));
    put("output_file", text(&judging.output_file));
    put("problem", judging.problem.map(|it| it.to_string().into()));
    if let Some(interactor) = &judging.interactor {
        put(
            "interactor",
            Some(validator(interactor, assignment, bundle)?),
        );
    }
    match &judging.checker {
        Checker::Compare(comparison) => put("checker", Some(comparison.to_string().into())),
        Checker::Program(it) => put("checker", Some(validator(it, assignment, bundle)?)),
        Checker::BuiltIn(_, options) => {
            put(
                "accept_leaving_marks",
                options.accept_leaving_marks.then_some(true.into()),
            );
        }
        Checker::InteractorDecides => {}
    }
    Ok(keys)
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
            .take_while(|it| it.starts_with(&assignment.root));
        let (planner, above) = (Planner::new(assignment)?, Vec::from_iter(above));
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
