//! Finds the lines that a program repeats for ever. That changes no verdict.

use std::collections::BTreeSet;
use std::io;

use anyhow::Result;
use model::text::{Source, listed};
use sandbox::{Bounds, Launcher, sealed_input};

use super::addr2line::look_up;
use super::folder::prepare;
use crate::assignment::Case;
use crate::toolchain::{Plan, Program, Tools};

/// Debugging information changes no code, so the program loops as it did.
const FLAGS: &str = "-g";
const MAX_GAP_LINES: u32 = 3;

/// A line such as `main.c:14: the program repeats lines 14 to 16 for ever`.
pub fn explain_loop(
    plan: &Plan,
    case: &Case,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Option<String>> {
    // Only the languages that have a sanitizer compile to code that `addr2line` can read.
    let Some(debuggable) = plan.sanitized().and(plan.with_flags(FLAGS)) else {
        return Ok(None);
    };
    let Some(program) = tools.builder.build(&debuggable, launcher)?.program else {
        return Ok(None);
    };
    let addresses = repeated_addresses(&program, case, tools, launcher)?;

    // With `-i`, code from a header also gives the line that it was inlined at.
    let mut arguments = vec!["-i".to_owned()];
    arguments.extend(addresses.iter().map(|address| format!("{address:#x}")));
    let locations = look_up(&program, arguments, tools, launcher)?;
    let places: BTreeSet<(&str, u32)> = locations
        .iter()
        .filter_map(|location| own_place(location, plan))
        .collect();
    Ok(loop_in_words(&places))
}

fn repeated_addresses(
    program: &Program,
    case: &Case,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Vec<u64>> {
    let limits = case.limits;
    let bounds = Bounds::new(limits.time, limits.memory, limits.output);
    let mut job = prepare(program, case, launcher.folder(), bounds, &tools.planner)?;
    job.early_cpu_limit = Some(limits.time);
    let input = sealed_input(&mut case.input.open()?)?;
    let run = launcher.run(&job, input, &mut io::sink())?;
    launcher.empty_folder()?;
    Ok(run.facts.cycle)
}

/// The file and line of a `location` such as `/path/main.c:14`, if it is in the student's code.
fn own_place<'a>(location: &str, plan: &'a Plan) -> Option<(&'a str, u32)> {
    if location.starts_with("/usr/") {
        return None;
    }
    let (path, line) = location.rsplit_once(':')?;
    let line: u32 = line.parse().ok()?;
    let mut names = plan.own_code().map(|file| file.name.as_str());
    let file = names.find(|name| path.ends_with(&format!("/{name}")))?;
    (line > 0).then_some((file, line))
}

fn loop_in_words(places: &BTreeSet<(&str, u32)>) -> Option<String> {
    let &(file, _) = places.last()?;
    let in_file = places.iter().filter(|(other, _)| *other == file);
    let lines: Vec<u32> = in_file.map(|&(_, line)| line).collect();
    let ranges: Vec<&[u32]> = lines
        .chunk_by(|line, next| next - line <= MAX_GAP_LINES)
        .collect();
    let in_words = ranges.iter().map(|range| match range {
        [first, .., last] => format!("{first} to {last}"),
        _ => range[0].to_string(),
    });
    let noun = if lines.len() > 1 { "lines" } else { "line" };
    // The functions that a loop calls mostly stand above it.
    let start = ranges.last()?[0];
    Some(format!(
        "{file}:{start}: the program repeats {noun} {} for ever",
        listed(in_words)
    ))
}
