//! Puts a shell line of the staff's around a program, or around the names of its files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use crate::assignment::{Harness, Task, Test};
use crate::sandbox::{Job, Stderr};
use crate::text::{pattern, printable, shell_line};
use crate::toolchain::Planner;

/// The shell's name in its messages.
const SHELL_NAME: &str = "command";
/// Ends the whole line by the signal that a crash has ended the program with.
const WATCHER: &str =
    r#""$@"; s=$?; case $s in 13[2-69]) kill -$((s - 128)) "$AUTOGRADE_SHELL";; esac; exit $s"#;

pub fn line_of(task: &Task) -> Option<&str> {
    match task {
        Task::Command { line, .. } | Task::Check(line) => Some(line),
        Task::Test(Test {
            harness: Harness::Command { line, .. },
            ..
        }) => Some(line),
        Task::Program | Task::Test(_) => None,
    }
}

/// `job` is the program's, in a folder that is laid out.
pub fn wrap(job: &mut Job, task: &Task, planner: &Planner) -> Result<()> {
    let Some(line) = line_of(task) else {
        return Ok(());
    };
    let words = shell_line(&Vec::from_iter(
        job.argv.iter().map(|it| it.to_string_lossy()),
    ));
    let filled = if let Task::Command { program_name, .. } = task {
        let watched = format!("/bin/sh -c {} program {words}", shell_line(&[WATCHER]));
        if let Some(name) = program_name {
            let path = job.folder.join(name);
            fs::write(
                &path,
                format!("#!/bin/sh\nset -- {words} \"$@\"\n{WATCHER}\n"),
            )?;
            fs::set_permissions(path, Permissions::from_mode(0o755))?;
        }
        // The last word keeps the shell from handing its process to the last command.
        format!(
            "export AUTOGRADE_SHELL=$$; {}\nexit",
            line.replace("{program}", &watched)
        )
    } else {
        // A student's `flake8.py` is not the tool. Tests, though, import from the working folder.
        let is_check = matches!(task, Task::Check(_));
        job.env
            .extend(is_check.then(|| ("PYTHONSAFEPATH".to_owned(), "1".into())));
        line.replace("{sources}", &words)
    };
    job.argv = ["/bin/sh", "-c", &filled, SHELL_NAME]
        .map(Into::into)
        .into();
    planner.tools_of(line).add_to(job);
    Ok(())
}

/// What the shell says where the line itself cannot run here.
pub fn complaint(stderr: &Stderr) -> Option<String> {
    let shape =
        pattern!(r"(?mi)^command: (?:-c: )?(?:line )?\d+: (.*(?:not found|syntax error).*)");
    Some(printable(
        &shape.captures(&String::from_utf8_lossy(&stderr.head))?[1],
    ))
}
