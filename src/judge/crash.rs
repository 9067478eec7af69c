//! Has a crash explained by a sanitizer. That never changes a verdict.

use std::fs;
use std::io::{self, Read};

use anyhow::Result;

use super::classify::Terms;
use super::folder::prepare;
use crate::assignment::Case;
use crate::model::Bytes;
use crate::sandbox::{Launcher, open_left_file, sealed_input};
use crate::text::Source;
use crate::toolchain::{Baseline, Builder, Plan};

const LONGEST_LOG_BYTES: u64 = 256 << 10;

pub fn explain_crash(
    plan: &Plan,
    case: &Case,
    builder: &Builder<'_>,
    launcher: &mut Launcher,
) -> Result<Option<String>> {
    let Some((plan, sanitizer)) = plan
        .sanitized()
        .filter(|_| case.judging.interactor.is_none())
    else {
        return Ok(None);
    };
    let Some(program) = builder.build(&plan, launcher)?.program else {
        return Ok(None);
    };
    let mut limits = case.limits;
    limits.time *= 5;
    let terms = Terms {
        limits,
        baseline: Baseline {
            memory: limits.memory + limits.memory + Bytes::mib(512),
            ..Baseline::default()
        },
        exit_status: 0,
        is_alone: true,
    };
    let mut job = prepare(&program, case, launcher.folder(), terms.bounds())?;
    job.env
        .push((sanitizer.env.0.into(), sanitizer.env.1.into()));
    let stdin = sealed_input(&mut case.input.open()?)?;
    let stderr = launcher.run(&job, stdin, &mut io::sink())?.stderr;
    let mut said = Vec::new();
    let names = fs::read_dir(&job.folder)?
        .flatten()
        .flat_map(|entry| entry.file_name().into_string());
    for name in names.filter(|name| name.starts_with(sanitizer.log)) {
        if let Some(log) = open_left_file(&job.folder, &name) {
            log.take(LONGEST_LOG_BYTES).read_to_end(&mut said)?;
        }
    }
    launcher.empty_folder()?;
    said.extend([stderr.head, stderr.tail].concat());
    Ok((sanitizer.explain)(
        &String::from_utf8_lossy(&said),
        &plan.file_names(),
    ))
}
