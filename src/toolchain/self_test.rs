//! Proves that a toolchain works in the sandbox, and measures what its runtime takes for itself.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::build::Builder;
use super::locate::Toolchain;
use super::planner::Sources;
use super::program::Program;
use crate::assignment::ProgramChoice;
use crate::model::Bytes;
use crate::sandbox::{Bounds, Launcher, no_input, remove_tree, sealed_input};
use crate::text::excerpt;

const ECHOED: &[u8] = b"ping\n";
const USUAL_LIMIT: Bytes = Bytes::mib(256);
/// What an empty C program takes, and so stays charged to the built-in solvers.
const ANY_PROCESS: Bytes = Bytes::mib(1);
const LARGEST_BASELINE: Bytes = Bytes::mib(1024);

impl Builder<'_> {
    /// Builds and runs a small program, once per command.
    pub fn self_test(&self, toolchain: &Arc<Toolchain>, launcher: &mut Launcher) -> Result<()> {
        let key = (toolchain.language.name.clone(), Bytes(0));
        self.baselines
            .get(key, || self.try_toolchain(toolchain, USUAL_LIMIT, launcher))
            .map(drop)
    }

    /// The memory that the program's runtime takes under `limit`, garbage included.
    pub fn baseline(
        &self,
        program: &Program,
        limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Bytes> {
        if program.is_own() {
            // The grader's executable is large, and how much of it gets mapped is the kernel's choice.
            return self.baselines.get((String::new(), Bytes(0)), || {
                let job = program.job(launcher.folder(), self.bounds);
                Ok(launcher
                    .run(&job, no_input()?, &mut std::io::sink())?
                    .facts
                    .usage
                    .memory
                    - ANY_PROCESS)
            });
        }
        let Some(toolchain) = program
            .toolchain()
            .filter(|toolchain| toolchain.language.traits.managed)
        else {
            return Ok(Bytes(0));
        };
        self.baselines
            .get((toolchain.language.name.clone(), limit), || {
                let key = self.key(&[
                    b"baseline",
                    toolchain.identity.as_bytes(),
                    &limit.0.to_le_bytes(),
                ]);
                if let Some((baseline, _)) = self.cache.get(&key, None) {
                    return Ok(baseline);
                }
                let baseline = self.try_toolchain(toolchain, limit, launcher)?;
                self.cache.put(&key, &baseline, "".as_ref(), &[]);
                Ok(baseline)
            })
    }

    fn try_toolchain(
        &self,
        toolchain: &Toolchain,
        limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Bytes> {
        let language = &toolchain.language;
        let measured = self.run_sample(toolchain, limit, launcher);
        match language.traits.self_test {
            // An added language is tried with an empty file, which need not be a program in it.
            None => Ok(measured.unwrap_or_default()),
            Some(_) => measured.with_context(|| {
                format!(
                    "the {0} toolchain fails on a correct program; check its installation, and [language.{0}] in autograde.toml",
                    language.name
                )
            }),
        }
    }

    fn run_sample(
        &self,
        toolchain: &Toolchain,
        limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Bytes> {
        let language = &toolchain.language;
        let root = self.sandbox.new_folder()?;
        let files = [format!(
            "Main.{}",
            language.endings.first().map_or("", String::as_str)
        )];
        fs::write(
            root.join(&files[0]),
            language.traits.self_test.unwrap_or_default(),
        )?;
        let sources = Sources {
            root: &root,
            files: &files,
            wrapper: "",
            main: None,
            preferred_languages: &[],
        };
        let built =
            self.build_unchecked(&self.plan(&sources, &ProgramChoice::default())?, launcher)?;
        let Some(program) = built.program else {
            bail!(
                "{}",
                built
                    .outcome
                    .report
                    .errors
                    .unwrap_or_default()
                    .text
                    .trim_end()
            );
        };
        let bounds = Bounds::new(Duration::from_secs(30), limit, Bytes::mib(1));
        let job = program.job(
            &root,
            Bounds {
                memory: limit + LARGEST_BASELINE,
                ..bounds
            },
        );
        let mut output = Vec::new();
        let run = launcher.run(&job, sealed_input(&mut &*ECHOED)?, &mut output)?;
        remove_tree(&root)?;
        if !run.facts.succeeded() || (language.traits.self_test.is_some() && output != ECHOED) {
            let said = excerpt(&[run.stderr.head, output].concat(), 5, 500).text;
            bail!(
                "it {} and printed: {}",
                run.facts.describe(&job.bounds),
                said.trim_end()
            );
        }
        // A runtime's share varies with what it loads and compiles, and a heap may fill the limit.
        Ok(Bytes(run.facts.usage.memory.0 / 8 * 9))
    }
}
