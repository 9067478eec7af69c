//! Puts a shell line of the staff's around a program, or around the names of its files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::{Result, bail};
use model::log::OrLog;
use model::text::{pattern, printable, shell_line};
use model::{Cause, ReviewCondition};
use sandbox::{Ending, Facts, HeadAndTail, Job, Run};

use super::Judged;
use crate::assignment::{Case, Harness, Task, Test};
use crate::toolchain::Planner;

/// The shell's name in its messages.
const SHELL_NAME: &str = "command";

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

/// The case's shell line, and below it each tool that the staff's scripts name.
pub fn commands_of(case: &Case) -> Option<String> {
    let line = line_of(&case.task)?;
    Some(
        [&[line], &case.judging.program.tools[..]]
            .concat()
            .join("\n\n"),
    )
}

/// `job` is the program's, in a folder that is laid out.
pub fn wrap(job: &mut Job, case: &Case, planner: &Planner) -> Result<()> {
    let task = &case.task;
    let (Some(line), Some(commands)) = (line_of(task), commands_of(case)) else {
        return Ok(());
    };
    let words: Vec<_> = job.argv.iter().map(|word| word.to_string_lossy()).collect();
    let words = shell_line(&words);
    let filled = if let Task::Command { program_name, .. } = task {
        if let Some(name) = program_name {
            place_program(job, name, &words)?;
        }
        job.is_shell_line = true;
        // The last word keeps the shell from handing its process to the last command.
        format!("{}\nexit", line.replace("{program}", &words))
    } else {
        // A student's `flake8.py` is not the tool. Tests, though, import from the working folder.
        if let Task::Check(_) = task {
            job.env.push(("PYTHONSAFEPATH".to_owned(), "1".into()));
        }
        line.replace("{sources}", &words)
    };
    job.argv = ["/bin/sh", "-c", &filled, SHELL_NAME]
        .map(Into::into)
        .into();
    planner.tools_of(&commands).add_to(job);
    Ok(())
}

/// Lets the line start the program as `./name`. `words` are its command, quoted for the shell.
fn place_program(job: &Job, name: &str, words: &str) -> Result<()> {
    let path = job.folder.join(name);
    if let [executable] = &job.argv[..] {
        // A file of the student's may have this name.
        if path.symlink_metadata().is_ok() {
            fs::remove_file(&path).or_log("remove a file that has the program's name");
        }
        symlink(executable, path)?;
    } else {
        fs::write(&path, format!("#!/bin/sh\nexec {words} \"$@\"\n"))?;
        fs::set_permissions(path, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// A line can hide how its program ended. This puts a crash in place of the line's own ending, and
/// returns whether the program may have failed otherwise.
pub fn expose_ending(task: &Task, facts: &mut Facts) -> bool {
    if !matches!(task, Task::Command { .. }) {
        return false;
    }
    let Some(endings) = &facts.inner_endings else {
        return true;
    };
    if let Some(&crash) = endings.iter().find(|ending| ending.is_crash()) {
        facts.ending = crash;
    }
    endings.iter().any(|&ending| ending != Ending::Exited(0))
}

/// Without ptrace, only the shell tells of a crash inside a line, in words that a program could
/// print too.
pub fn doubt_unseen_crash(judged: &mut Judged, task: &Task, run: &Run) {
    let words = pattern!(
        r"(?m)(?:^|\d +)(?:Segmentation fault|Abort(?:ed| trap)|Floating point exception|Illegal instruction|Bus error|Bad system call)"
    );
    if matches!(task, Task::Command { .. })
        && run.facts.inner_endings.is_none()
        && judged.verdict.passed()
        && words.is_match(&String::from_utf8_lossy(&run.stderr.tail))
    {
        let reason = "the shell tells of a crash in the course's command, and without ptrace the sandbox cannot see whether it was the program's";
        judged.doubt = Some(Cause::Denied.doubt(ReviewCondition::Always, reason));
    }
}

/// Where the shell says that the line itself cannot run here, that is not the student's fault.
pub fn blame(judged: &mut Judged, case: &Case, stderr: &HeadAndTail) -> Result<()> {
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
            "the [[check]] {:?} does not run here: {cause}; install the tool, or fix its `command`",
            case.name
        );
    } else if !judged.verdict.passed() {
        // A program can print the same words.
        let reason = "the course's command does not run here";
        judged.doubt = Some(Cause::NotInstalled.doubt(ReviewCondition::UnlessAllPass, reason));
        judged
            .staff_notes
            .push(format!("or its command made the shell say: {complaint}"));
    }
    Ok(())
}

/// What the shell says where the line itself cannot run here.
fn complaint(stderr: &HeadAndTail) -> Option<String> {
    let shape =
        pattern!(r"(?mi)^command: (?:-c: )?(?:line )?\d+: (.*(?:not found|syntax error).*)");
    Some(printable(
        &shape.captures(&String::from_utf8_lossy(&stderr.head))?[1],
    ))
}
