//! The source lines of addresses in a program that has debugging information.

use std::time::Duration;

use anyhow::Result;
use model::Bytes;
use model::text::shell_line;
use sandbox::{Bounds, Job, Launcher, no_input};

use crate::toolchain::{Program, Tools};

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// What `addr2line` says with these `arguments`: lines like `/path/main.c:14`, or none where it is missing.
pub fn look_up(
    program: &Program,
    arguments: impl IntoIterator<Item = String>,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Vec<String>> {
    let mut command = vec![
        "addr2line".to_owned(),
        "-e".to_owned(),
        program.executable(),
    ];
    command.extend(arguments);
    let line = shell_line(&command);
    let bounds = Bounds::new(TIME_LIMIT, Bytes::mib(512), Bytes::mib(8));
    let mut job = Job::new(
        ["/bin/sh", "-c", &line].map(Into::into).into(),
        launcher.folder(),
        bounds,
    );
    job.read = program.job(launcher.folder(), bounds).read;
    tools.planner.tools_of(&line).add_to(&mut job);
    let mut said = Vec::new();
    launcher.run(&job, no_input()?, &mut said)?;
    let said = String::from_utf8_lossy(&said);
    let without_remark = |line: &str| {
        line.split(" (discriminator")
            .next()
            .unwrap_or(line)
            .to_owned()
    };
    Ok(said.lines().map(without_remark).collect())
}
