//! Proves that a toolchain works in the sandbox, and measures what its runtime takes for itself.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use model::Bytes;
use model::text::excerpt;
use sandbox::{Bounds, Denial, Launcher, sealed_input};
use serde::{Deserialize, Serialize};

use super::builder::{Builder, Built};
use super::planner::Planner;
use super::sources::Sources;
use crate::assignment::ProgramChoice;
use crate::languages::Language;

const ECHOED: &[u8] = b"ping\n";
const LARGEST_BASELINE: Bytes = Bytes::mib(1024);

/// What a runtime does for any program, and so is not the student's doing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// Garbage included.
    pub memory: Bytes,
    /// The part of `memory` that is only room to spare, and that a report should not take off.
    pub headroom: Bytes,
    pub denied: Vec<Denial>,
}

/// Builds the language's small program, which for an added language is an empty file.
pub fn build_sample(
    language: &Language,
    planner: &Planner,
    builder: &Builder<'_>,
    launcher: &mut Launcher,
) -> Result<Built> {
    let (root, source) = (
        builder.workshop.sandbox.new_folder()?,
        language.definition.self_test,
    );
    let ending = language.endings.first().map_or("", String::as_str);
    let files = [format!("Main.{ending}")];
    fs::write(root.join(&files[0]), source.unwrap_or_default())?;
    let sources = Sources {
        root: &root,
        files: &files,
        wrapper: "",
        main: None,
        preferred_languages: &[],
    };
    builder.build(
        &planner.plan(&sources, &ProgramChoice::default())?,
        launcher,
    )
}

/// Runs that program under `limit`, and returns what it takes.
pub fn run_sample(
    language: &Language,
    built: Built,
    limit: Bytes,
    folder: &Path,
    launcher: &mut Launcher,
) -> Result<Baseline> {
    let source = language.definition.self_test;
    let headroom = language.definition.runtime.headroom;
    let program = built.program.context(built.outcome.errors().to_owned())?;
    let mut job = program.job(
        folder,
        Bounds::new(Duration::from_secs(30), limit, Bytes::mib(1)),
    );
    job.bounds.memory = limit + LARGEST_BASELINE;
    // After a shell, as in a case with a command, the sandbox sees more of a runtime's opens.
    let shell = ["/bin/sh", "-c", r#"exec "$@""#, "sh"];
    job.argv.splice(..0, shell.map(Into::into));
    let mut output = Vec::new();
    let run = launcher.run(&job, sealed_input(&mut &*ECHOED)?, &mut output)?;
    if !run.facts.succeeded() || (source.is_some() && output != ECHOED) {
        let said = excerpt(&[run.stderr.head, output].concat(), 5, 500).text;
        let ending = run.facts.describe(&job.bounds);
        bail!("it {ending} and printed: {}", said.trim_end());
    }
    // A runtime's share varies with what it loads and compiles, and a heap may fill the limit.
    Ok(Baseline {
        memory: Bytes(run.facts.usage.memory.0 / 8 * 9) + headroom,
        headroom,
        denied: run.facts.denied,
    })
}
