//! One run of a compiler.

use std::borrow::Cow;

use anyhow::{Result, bail};
use model::text::printable;
use sandbox::{Ending, Job, Launcher, Stop, no_input};

use crate::languages::diagnostics::machine_fault;

pub struct CompilerRun {
    /// Its standard error, or its standard output if it has written no errors.
    pub output: Vec<u8>,
    pub succeeded: bool,
    /// The limit that stopped it, in words.
    pub broken_limit: Option<String>,
}

impl CompilerRun {
    /// Where there is nothing to build.
    pub const SKIPPED: Self = Self {
        output: Vec::new(),
        succeeded: true,
        broken_limit: None,
    };

    /// Fails where the machine is at fault, and not the source.
    pub fn of(job: &Job, launcher: &mut Launcher) -> Result<Self> {
        let mut stdout = Vec::new();
        let run = launcher.run(job, no_input()?, &mut stdout)?;
        let facts = run.facts;
        let mut output = run.stderr.head;
        if run.stderr.size.0 > output.len() as u64 {
            output.extend(run.stderr.tail);
        } else if output.is_empty() {
            output = stdout;
        }
        let text = String::from_utf8_lossy(&output).into_owned();
        let folder = format!("{}/", job.folder.display());
        if text.contains(&folder) {
            output = text.replace(&folder, "").into_bytes();
        }

        let compiler = printable(job.argv[0].as_encoded_bytes());
        if !facts.succeeded() {
            let reported = if facts.stop.is_none() {
                machine_fault(&text)
            } else {
                None
            };
            if let Some(fault) = reported.or(facts.machine_limit.as_deref()) {
                bail!(
                    "{compiler} failed through no fault of the source: {}",
                    printable(fault)
                );
            }
        }
        let was_interrupted = matches!(
            (facts.ending, facts.stop),
            (Ending::NotStarted(_), _)
                | (Ending::KILLED, None)
                | (_, Some(Stop::Starved | Stop::Cancelled))
        );
        if was_interrupted {
            bail!("{compiler} {}", facts.describe(&job.bounds));
        }
        Ok(Self {
            output,
            succeeded: facts.succeeded(),
            broken_limit: facts
                .stop
                .map(|_| format!("the build {}", facts.describe(&job.bounds))),
        })
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.output)
    }

    pub fn was_stopped(&self) -> bool {
        self.broken_limit.is_some()
    }
}
