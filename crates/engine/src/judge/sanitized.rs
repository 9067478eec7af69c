//! Runs a program under a sanitizer, to explain a crash or to find leaks. That changes no verdict.

use std::io::{self, Read};
use std::{fs, iter};

use anyhow::Result;
use model::text::{Source, pattern};
use model::{Bytes, Finding};
use sandbox::{Bounds, Launcher, open_left_file, sealed_input};

use super::addr2line::look_up;
use super::folder::prepare;
use crate::assignment::Case;
use crate::languages::Sanitizer;
use crate::toolchain::{Plan, Program, Tools};

const MAX_LOG_BYTES: u64 = 256 << 10;

/// A program that is built to explain its own crashes.
pub struct Sanitized<'a> {
    plan: &'a Plan,
    sanitizer: &'static Sanitizer,
    program: Program,
}

impl<'a> Sanitized<'a> {
    pub fn build(
        plan: &'a Plan,
        tools: &Tools<'_>,
        launcher: &mut Launcher,
    ) -> Result<Option<Self>> {
        let Some((sanitized, sanitizer)) = plan.sanitized() else {
            return Ok(None);
        };
        let program = tools.builder.build(&sanitized, launcher)?.program;
        Ok(program.map(|program| Self {
            plan,
            sanitizer,
            program,
        }))
    }

    pub fn explain_crash(
        &self,
        case: &Case,
        tools: &Tools<'_>,
        launcher: &mut Launcher,
    ) -> Result<Option<String>> {
        let Self {
            plan,
            sanitizer,
            program,
        } = self;
        let (said, _) = run(program, case, sanitizer.env, sanitizer.log, tools, launcher)?;
        let said = with_lines(&said, program, tools, launcher)?;
        Ok((sanitizer.explain)(&said, &plan.file_names()))
    }
}

/// Gives its line to each of the program's own frames. The sanitizer would take ten times as long
/// as its whole run to do that, since it reads the debugging information of every library.
fn with_lines(
    said: &str,
    program: &Program,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<String> {
    let start = format!(" ({}+", program.executable());
    let mut pieces = said.split(&start);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    // Each frame's address, and the text that follows it.
    let frames: Vec<(&str, &str)> = pieces.filter_map(|piece| piece.split_once(')')).collect();
    let is_address = |(address, _): &(&str, &str)| pattern!("^0x[0-9a-f]+$").is_match(address);
    if frames.is_empty() || !frames.iter().all(is_address) {
        return Ok(said.to_owned());
    }
    let lines = look_up(
        program,
        frames.iter().map(|(address, _)| address.to_string()),
        tools,
        launcher,
    )?;
    let lines = lines.into_iter().chain(iter::repeat(String::new()));
    for ((_, rest), line) in frames.iter().zip(lines) {
        text += &format!("in ? {line}{rest}");
    }
    Ok(text)
}

/// Those of the first of `cases` that has any, with its index. None if that cannot be told.
pub fn find_leaks(
    plan: &Plan,
    cases: &[&Case],
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Option<(usize, Vec<Finding>)>> {
    let Some(language) = plan.language() else {
        return Ok(None);
    };
    // Other languages free their memory themselves.
    let Some(sanitizer) = language
        .definition
        .compiler
        .sanitizer
        .as_ref()
        .filter(|_| !cases.is_empty())
    else {
        return Ok(Some(Default::default()));
    };
    let Some(checked) = plan.with_flags(sanitizer.leak_flags) else {
        return Ok(None);
    };
    let Some(program) = tools.builder.build(&checked, launcher)?.program else {
        return Ok(None);
    };
    let own: Vec<&str> = plan.own_code().map(|file| file.name.as_str()).collect();
    let mut is_sure = true;
    for (index, case) in cases.iter().enumerate() {
        let (said, has_ended) = run(
            &program,
            case,
            sanitizer.leak_env,
            sanitizer.log,
            tools,
            launcher,
        )?;
        // What a driver of the staff's allocates is not the student's to answer for.
        let mut leaks = (sanitizer.leaks)(&said, &own);
        leaks.retain(|leak| leak.file.is_some());
        if !leaks.is_empty() {
            return Ok(Some((index, leaks)));
        }
        is_sure &= has_ended && !said.contains("LeakSanitizer has encountered");
    }
    Ok(is_sure.then(Default::default))
}

/// The sanitizer's logs and standard error, and whether the program came to its own end.
fn run(
    program: &Program,
    case: &Case,
    (variable, value): (&str, &str),
    log_prefix: &str,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<(String, bool)> {
    let limits = case.limits;
    let bounds = Bounds {
        memory: Bytes(limits.memory.0 * 3) + Bytes::mib(512),
        ..Bounds::new(limits.time * 5, limits.memory, limits.output)
    };
    let mut job = prepare(program, case, launcher.folder(), bounds, &tools.planner)?;
    job.env.push((variable.into(), value.into()));
    if let Some(test) = case.test() {
        super::suite::LogFile::add_to(&mut job, Some(&[&test.name]))?;
    }
    let run = launcher.run(
        &job,
        sealed_input(&mut case.input.open()?)?,
        &mut io::sink(),
    )?;
    let mut said = Vec::new();
    let names = fs::read_dir(&job.folder)?.flatten();
    for name in names.flat_map(|entry| entry.file_name().into_string()) {
        if name.starts_with(log_prefix)
            && let Some(file) = open_left_file(&job.folder, &name)
        {
            file.take(MAX_LOG_BYTES).read_to_end(&mut said)?;
        }
    }
    launcher.empty_folder()?;
    said.extend([run.stderr.head, run.stderr.tail].concat());
    Ok((
        String::from_utf8_lossy(&said).into_owned(),
        run.facts.stop.is_none(),
    ))
}
