//! `autograde doctor`.

use anyhow::Result;

use super::args::DoctorArgs;
use super::flags::{Flags, Switch};
use super::terminal::{self, BAD, Exit, GOOD, WARNING};
use super::workspace::Workspace;
use crate::assignment::Needs;
use crate::runner::map_in_parallel;
use crate::sandbox::{self, protection};
use crate::toolchain::cache_folder;

pub fn doctor(args: &DoctorArgs) -> Result<Exit> {
    let mut flags = Flags {
        root: args.root.clone(),
        ..Flags::default()
    };
    let mut assignment = flags.load(Needs::Nothing, None)?;
    assignment.needs_time_limit = false;
    let mut exit = Exit::Passed;
    terminal::say("Protections")?;
    match protection(true) {
        Ok(protection) => {
            for (what, how) in sandbox::protections(protection.landlock_abi.unwrap_or(0)) {
                terminal::say_with(GOOD, "  ok     ", &format!("{what:<11} {how}"))?;
            }
        }
        Err(reason) => {
            terminal::say_with(BAD, "  missing", &format!("{reason:#}"))?;
            (flags.sandbox, exit) = (Switch::Off, Exit::Fault);
        }
    }

    let workspace = Workspace::new(&flags, assignment, &[])?;
    let judge = workspace.judge(false)?;
    let builder = &judge.builder;
    let lines = map_in_parallel(
        &judge,
        workspace.jobs,
        builder.languages(),
        |language, bench| {
            let toolchain = match builder.toolchain(language) {
                Ok(toolchain) => toolchain,
                Err(reason) => return Ok((WARNING, "  missing", format!("{reason:#}"))),
            };
            let version = toolchain.version();
            Ok(match builder.self_test(&toolchain, bench.launcher()?) {
                Ok(()) if language.traits.self_test.is_none() => (
                    GOOD,
                    "  found  ",
                    format!("{version}; an added language has no self-test"),
                ),
                Ok(()) => (GOOD, "  ok     ", format!("{version}; self-test passed")),
                Err(reason) => {
                    bench.reset();
                    (BAD, "  broken ", format!("{version}; {reason:#}"))
                }
            })
        },
    )?;
    terminal::say(&format!(
        "\nToolchains, tried with the {}",
        workspace.sandbox.protection()
    ))?;
    for (language, (style, label, text)) in builder.languages().iter().zip(lines) {
        terminal::say_with(style, label, &format!("{:<11} {text}", language.name))?;
        exit = exit.max(if style == BAD {
            Exit::Fault
        } else {
            Exit::Passed
        });
    }
    let cache = cache_folder().map_or("none, as there is no home folder".to_owned(), |folder| {
        folder.display().to_string()
    });
    terminal::say(&format!("\nBuild cache: {cache}"))?;
    Ok(exit)
}
