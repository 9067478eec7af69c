//! Shows that a toolchain works in the sandbox, and measures what its runtime takes for itself.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use model::Bytes;
use model::text::excerpt;
use sandbox::{Bounds, Denial, Launcher, sealed_input};
use serde::{Deserialize, Serialize};

use super::builder::{Builder, Built};
use super::planner::{Planner, Sources};
use crate::assignment::ProgramChoice;
use crate::languages::Language;

const ECHOED_LINE: &[u8] = b"ping\n";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BASELINE: Bytes = Bytes::mib(1024);

/// What a runtime does for any program, and so is not the student's doing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// It includes garbage that is not collected yet.
    pub memory: Bytes,
    /// The part of `memory` that is only room to spare, and that a report should not subtract.
    pub headroom: Bytes,
    pub denied: Vec<Denial>,
}

/// Builds the language's self-test, which for an added language is an empty file.
pub fn build_sample(
    language: &Language,
    planner: &Planner,
    builder: &Builder<'_>,
    launcher: &mut Launcher,
) -> Result<Built> {
    let root = builder.context.sandbox.new_folder()?;
    let ending = language.endings.first().map_or("", String::as_str);
    let name = format!("Main.{ending}");
    fs::write(
        root.join(&name),
        language.definition.self_test.unwrap_or_default(),
    )?;
    let sources = Sources {
        root: &root,
        files: &[name],
        wrapper: "",
        main: None,
        preferred_languages: &[],
        known: None,
    };
    let plan = planner.plan(&sources, &ProgramChoice::default())?;
    builder.build(&plan, launcher)
}

/// Runs what [`build_sample`] has built, and returns what it takes.
pub fn run_sample(
    language: &Language,
    built: Built,
    memory_limit: Bytes,
    folder: &Path,
    launcher: &mut Launcher,
) -> Result<Baseline> {
    let program = built.program.context(built.outcome.errors().to_owned())?;
    let mut job = program.job(folder, Bounds::new(TIME_LIMIT, memory_limit, Bytes::mib(1)));
    job.bounds.memory = memory_limit + MAX_BASELINE;
    // After a shell, as in a case with a command, the sandbox sees more of a runtime's opens.
    let shell = ["/bin/sh", "-c", r#"exec "$@""#, "sh"];
    job.argv.splice(..0, shell.map(Into::into));

    let mut output = Vec::new();
    let run = launcher.run(&job, sealed_input(&mut &*ECHOED_LINE)?, &mut output)?;
    let must_echo = language.definition.self_test.is_some();
    if !run.facts.succeeded() || (must_echo && output != ECHOED_LINE) {
        let printed = excerpt(&[run.stderr.head, output].concat(), 5, 500).text;
        let ending = run.facts.describe(&job.bounds);
        bail!("it {ending} and printed: {}", printed.trim_end());
    }
    // An eighth is added, as a runtime's share varies with what it loads and compiles.
    let headroom = language.definition.runtime.headroom;
    Ok(Baseline {
        memory: Bytes(run.facts.usage.memory.0 / 8 * 9) + headroom,
        headroom,
        denied: run.facts.denied,
    })
}
