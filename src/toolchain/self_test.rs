//! Proves that a toolchain works in the sandbox, and measures what its runtime takes for itself.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::planner::{Planner, Sources};
use crate::assignment::ProgramChoice;
use crate::languages::Language;
use crate::model::Bytes;
use crate::sandbox::{Bounds, Denial, Launcher, sealed_input};
use crate::text::excerpt;

const ECHOED: &[u8] = b"ping\n";
const LARGEST_BASELINE: Bytes = Bytes::mib(1024);

/// What a runtime does for any program, and so is not the student's doing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// Garbage included.
    pub memory: Bytes,
    pub denied: Vec<Denial>,
}

/// Builds and runs a small program under `limit`, and returns what it takes.
pub fn run_sample(
    language: &Language,
    limit: Bytes,
    planner: &Planner,
    builder: &Builder<'_>,
    launcher: &mut Launcher,
) -> Result<Baseline> {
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
    let built = builder.build(
        &planner.plan(&sources, &ProgramChoice::default())?,
        launcher,
    )?;
    let program = built.program.context(built.outcome.errors().to_owned())?;
    let mut job = program.job(
        &root,
        Bounds::new(Duration::from_secs(30), limit, Bytes::mib(1)),
    );
    job.bounds.memory = limit + LARGEST_BASELINE;
    let mut output = Vec::new();
    let run = launcher.run(&job, sealed_input(&mut &*ECHOED)?, &mut output)?;
    if !run.facts.succeeded() || (source.is_some() && output != ECHOED) {
        let said = excerpt(&[run.stderr.head, output].concat(), 5, 500).text;
        let ending = run.facts.describe(&job.bounds);
        bail!("it {ending} and printed: {}", said.trim_end());
    }
    // A runtime's share varies with what it loads and compiles, and a heap may fill the limit.
    Ok(Baseline {
        memory: Bytes(run.facts.usage.memory.0 / 8 * 9),
        denied: run.facts.denied,
    })
}
