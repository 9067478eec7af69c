//! Cases with inputs and outputs, by one plain command to build and one to run.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use engine::assignment::{Case, Checker, Protocol, Task, Validator, files_at};
use engine::compare::{Comparison, compare};
use model::text::Source;

use crate::common::{main_class, quoted};
use crate::scratch::{BUILD_TIME, Ended, Scratch, copy_files, matching};
use crate::{Course, Plain, Verdicts, shell_words};

pub const C: &[&str] = &[".c"];
pub const CPP: &[&str] = &[".cpp", ".cc", ".cxx"];
pub const HEADERS: &[&str] = &[".h", ".hpp"];

/// The line that starts a program, or why there is none.
type Built = Result<String, String>;

pub fn judge(course: &Course, work: &[(String, PathBuf)]) -> Result<Verdicts> {
    let mut programs = HashMap::new();
    let mut verdicts = Verdicts::new();
    for case in &course.assignment.cases {
        let line = match &case.task {
            Task::Program => "exec {program}",
            Task::Command {
                line,
                program_name: None,
            } => line,
            _ => continue,
        };
        if case.judging.interactor.is_some() {
            continue;
        }
        let choice = &case.judging.program;
        if !programs.contains_key(choice) {
            let supplied = choice.supplied.iter();
            let supplied: Vec<_> = supplied
                .map(|file| (file.name.clone(), file.path.clone()))
                .collect();
            let scratch = Scratch::new(&matching(work, &choice.sources)?, &supplied)?;
            let built = build(course, &scratch, choice.main.as_deref())?;
            programs.insert(choice, (scratch, built));
        }
        let verdict = match &programs[choice] {
            (scratch, Ok(program)) => {
                let program = format!("{program} {}", shell_words(&case.args));
                run(course, case, scratch, &line.replace("{program}", &program))?
            }
            (_, Err(cause)) => Plain::Fails(cause.clone()),
        };
        verdicts.insert(case.name.clone(), verdict);
    }
    Ok(verdicts)
}

/// The language is the first of these that has a source. All sources are built together.
fn build(course: &Course, scratch: &Scratch, main: Option<&str>) -> Result<Built> {
    let has = |endings: &[&str]| !scratch.names(endings).is_empty();
    let all = |endings: &[&str]| shell_words(&scratch.names(endings));
    let entry = |ending: &str| {
        let names = scratch.names(&[ending]);
        let wanted = main.map_or(format!("main{ending}"), str::to_owned);
        let named = names.iter().find(|name| name.ends_with(&wanted));
        quoted(named.unwrap_or(&names[0]))
    };
    let native = "../built/program".to_owned();
    let (build, run) = if has(CPP) || has(C) {
        let (compiler, language) = if has(CPP) {
            ("g++", "cpp")
        } else {
            ("gcc", "c")
        };
        let (flags, headers) = (course.flags(language, "-O2"), header_flags(scratch));
        let sources = all(&[C, CPP].concat());
        let build = format!("{compiler} {flags} {headers} -o {native} {sources} -lm -pthread");
        (build, native)
    } else if has(&[".java"]) {
        let names = scratch.names(&[".java"]);
        let class = names
            .iter()
            .find_map(|name| main_class(&scratch.path(name)));
        let class = quoted(class.as_deref().unwrap_or("Main"));
        let flags = course.flags("java", "");
        let build = format!("javac {flags} -d ../built {}", all(&[".java"]));
        (build, format!("java -Xmx512m -cp ../built {class}"))
    } else if has(&[".py"]) {
        let run = format!("{} {}", course.python, entry(".py"));
        ("true".to_owned(), run)
    } else if has(&[".js"]) {
        ("true".to_owned(), format!("node {}", entry(".js")))
    } else if has(&[".rs"]) {
        let (flags, main) = (course.flags("rust", "-O"), entry(".rs"));
        let build = format!("rustc --edition 2021 {flags} -o {native} {main}");
        (build, native)
    } else if has(&[".go"]) {
        (format!("go build -o {native} {}", all(&[".go"])), native)
    } else if has(&[".cs"]) {
        let build = "dotnet new console --no-restore -o ../project && rm ../project/Program.cs";
        let build = format!(
            "{build} && cp {} ../project && dotnet build ../project --source . -o ../built >&2",
            all(&[".cs"])
        );
        (build, "dotnet ../built/project.dll".to_owned())
    } else {
        return Ok(Err("there is no source".to_owned()));
    };
    let ended = scratch.run(&build, BUILD_TIME)?;
    if ended.status == Some(0) {
        Ok(Ok(run))
    } else {
        Ok(Err(format!("the build fails with {}", ended.cause())))
    }
}

/// The system's headers come first for `#include <…>`.
pub fn header_flags(scratch: &Scratch) -> String {
    let folders = scratch.folders(HEADERS).into_iter();
    folders
        .map(|folder| format!("-iquote {0} -idirafter {0} ", quoted(&folder)))
        .collect()
}

fn bytes_of(text: &dyn Source) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    text.open()?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn run(course: &Course, case: &Case, scratch: &Scratch, line: &str) -> Result<Plain> {
    let input = bytes_of(&case.input)?;
    fs::write(scratch.path("../input"), &input)?;
    if let Some(name) = &case.judging.input_file {
        fs::write(scratch.path(name), &input)?;
    }
    copy_files(&case.files, &scratch.path(""))?;
    let mut ended = scratch.run(line, case.limits.time)?;
    if let Some(name) = &case.judging.output_file
        && let Ok(written) = fs::read(scratch.path(name))
    {
        ended.output = written;
        fs::remove_file(scratch.path(name))?;
    }
    if ended.status != Some(case.exit_status.into()) {
        return Ok(Plain::Fails(format!("it ends with {}", ended.cause())));
    }
    let fault = fault_in_output(course, case, scratch, &ended)?;
    Ok(fault.map_or(Plain::Passes, Plain::Fails))
}

/// Checkers are no part of building and running, so the built-in ones are autograde's own.
fn fault_in_output(
    course: &Course,
    case: &Case,
    scratch: &Scratch,
    ended: &Ended,
) -> Result<Option<String>> {
    let comparison = match &case.judging.checker {
        Checker::Compare(comparison) => comparison,
        _ => &Comparison::Lines,
    };
    for (name, expected) in case.extra_outputs.texts() {
        let actual = match name {
            Some(name) => fs::read(scratch.path(name)).unwrap_or_default(),
            None => ended.errors.clone(),
        };
        if let Some(mismatch) = compare(comparison, expected, &actual)? {
            return Ok(Some(mismatch.message));
        }
    }
    let expected = match &case.expected {
        Some(file) => bytes_of(file)?,
        None => Vec::new(),
    };
    Ok(match &case.judging.checker {
        Checker::BuiltIn(problem, options) => {
            match problem.check(&case.input, &ended.output, *options)? {
                engine::problems::Check::Accepted => None,
                rejected => Some(format!("{rejected:?}")),
            }
        }
        Checker::Program(checker) => ask(course, checker, case, &ended.output, &expected)?,
        _ => compare(comparison, &expected, &ended.output)?.map(|mismatch| mismatch.message),
    })
}

fn ask(
    course: &Course,
    checker: &Validator,
    case: &Case,
    output: &[u8],
    expected: &[u8],
) -> Result<Option<String>> {
    let path = &checker.program.path;
    let mut files = files_at(path.parent().context("the checker has no folder")?)?;
    files.retain(|(name, _)| HEADERS.iter().any(|ending| name.ends_with(ending)));
    let scratch = Scratch::new(&files, &files_at(path)?)?;
    let built = build(course, &scratch, None)?;
    ensure!(built.is_ok(), "{}: {built:?}", path.display());
    fs::write(scratch.path("in"), bytes_of(&case.input)?)?;
    fs::write(scratch.path("out"), output)?;
    fs::write(scratch.path("answer"), expected)?;
    let call = match checker.protocol {
        Protocol::Testlib => "in out answer",
        Protocol::Kattis => "< out in answer ../built/",
    };
    let arguments = shell_words(&checker.program.args);
    let line = format!("{} {call} {arguments}", built.unwrap_or_default());
    let ended = scratch.run(&line, BUILD_TIME)?;
    if ended.status == Some(checker.program.success.into()) {
        return Ok(None);
    }
    Ok(Some(format!("the checker ends with {}", ended.cause())))
}
