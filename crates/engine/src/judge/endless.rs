//! Finds the lines that a program repeats for ever. That changes no verdict.

use std::collections::BTreeSet;
use std::io;

use anyhow::Result;
use model::text::{Source, listed};
use sandbox::{Bounds, Launcher, sealed_input};

use super::folder::prepare;
use super::lines::look_up;
use crate::assignment::Case;
use crate::toolchain::{Plan, Tools};

/// Debugging information changes no code, so the program loops as it did.
const FLAGS: &str = "-g";
const LONGEST_GAP_LINES: u32 = 3;

/// A line such as `main.c:14: the program repeats lines 14 to 16 for ever`.
pub fn explain_loop(
    plan: &Plan,
    case: &Case,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Option<String>> {
    let built = plan
        .sanitized()
        .and(plan.with_flags(FLAGS))
        .map(|it| tools.builder.build(&it, launcher));
    let Some(program) = built.transpose()?.and_then(|it| it.program) else {
        return Ok(None);
    };
    let limits = case.limits;
    let bounds = Bounds::new(limits.time, limits.memory, limits.output);
    let mut job = prepare(&program, case, launcher.folder(), bounds, &tools.planner)?;
    job.early_cpu_limit = Some(limits.time);
    let cycle = launcher
        .run(
            &job,
            sealed_input(&mut case.input.open()?)?,
            &mut io::sink(),
        )?
        .facts
        .cycle;
    launcher.empty_folder()?;

    // With `-i`, code from a header also gives the line that it was inlined at.
    let words = ["-i".to_owned()]
        .into_iter()
        .chain(cycle.iter().map(|it| format!("{it:#x}")));
    let said = look_up(&program, words, tools, launcher)?;
    let own = Vec::from_iter(plan.own_code().map(|it| it.name.as_str()));
    let places = BTreeSet::from_iter(
        said.iter()
            .filter(|it| !it.starts_with("/usr/"))
            .filter_map(|it| {
                let (path, line) = it.rsplit_once(':')?;
                let file = own.iter().find(|name| {
                    path.strip_suffix(**name)
                        .is_some_and(|it| it.ends_with('/'))
                })?;
                Some((*file, line.parse::<u32>().ok().filter(|it| *it > 0)?))
            }),
    );
    let Some(&(file, _)) = places.last() else {
        return Ok(None);
    };
    let lines = Vec::from_iter(places.iter().filter(|it| it.0 == file).map(|it| it.1));
    let runs = Vec::from_iter(lines.chunk_by(|one, next| next - one <= LONGEST_GAP_LINES));
    let told = runs.iter().map(|run| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    let noun = if lines.len() > 1 { "lines" } else { "line" };
    // The functions that a loop calls mostly stand above it.
    let first = runs[runs.len() - 1][0];
    Ok(Some(format!(
        "{file}:{first}: the program repeats {noun} {} for ever",
        listed(told)
    )))
}
