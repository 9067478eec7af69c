//! Puts a shell line of the staff's around a program, or around the names of its files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail};

use super::Judged;
use crate::assignment::{Case, Harness, Task, Test};
use crate::model::{Cause, Stands};
use crate::sandbox::{Job, Stderr};
use crate::text::{pattern, printable, shell_line};
use crate::toolchain::Planner;

/// The shell's name in its messages.
const SHELL_NAME: &str = "command";
/// Ends the whole line by the signal of a crash, and leaves a mark of any other failure.
const WATCHER: &str = r#""$@"; s=$?; case $s in 0) ;; 13[2-69]) kill -$((s - 128)) "$AUTOGRADE_SHELL";; *) : >"$HOME/.failed";; esac; exit $s"#;
const MARK: &str = ".failed";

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

pub fn has_failed(task: &Task, folder: &Path) -> bool {
    matches!(task, Task::Command { .. }) && folder.join(MARK).symlink_metadata().is_ok()
}

/// Where the shell says that the line itself cannot run here, that is not the student's fault.
pub fn blame(judged: &mut Judged, case: &Case, stderr: &Stderr) -> Result<()> {
    let Some(complaint) = line_of(&case.task).and_then(|_| complaint(stderr)) else {
        return Ok(());
    };
    if let Task::Check(_) = case.task {
        let cause = if case.hidden {
            "a tool is not found, or the line is no shell's"
        } else {
            &complaint
        };
        bail!(
            "the [[check]] {:?} does not run here: {cause}; install the tool, or mend its `command`",
            case.name
        );
    } else if !judged.verdict.passed() {
        // A program can print the same words.
        let reason = "the course's command does not run here";
        judged.doubt = Some(Cause::NotInstalled.doubt(Stands::UnlessAllPass, reason));
        judged
            .staff_notes
            .push(format!("or its command made the shell say: {complaint}"));
    }
    Ok(())
}

/// What the shell says where the line itself cannot run here.
fn complaint(stderr: &Stderr) -> Option<String> {
    let shape =
        pattern!(r"(?mi)^command: (?:-c: )?(?:line )?\d+: (.*(?:not found|syntax error).*)");
    Some(printable(
        &shape.captures(&String::from_utf8_lossy(&stderr.head))?[1],
    ))
}
