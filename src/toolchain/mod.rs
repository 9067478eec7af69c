//! From a submission's files to a program that can run: a planner chooses, and a builder builds.

mod builder;
mod cache;
mod choose;
mod companions;
mod doubts;
mod executable;
mod files;
mod locate;
mod make;
mod memo;
mod outcome;
mod plan;
mod planner;
mod prebuilt;
mod program;
mod self_test;
mod workshop;

use anyhow::{Context, Result};

pub use builder::{Builder, Builds, Built};
pub use cache::cache_folder;
pub use executable::{REBUILD, is_binary, lacks_run_bit};
pub use memo::Memo;
pub use outcome::{BuildOutcome, NO_LANGUAGE};
pub use plan::Plan;
pub use planner::{Planner, Sources};
pub use program::Program;
pub use self_test::Baseline;

use self::prebuilt::Prebuilder;
use self::self_test::run_sample;
use self::workshop::Workshop;
use crate::assignment::Assignment;
use crate::languages::Language;
use crate::model::Bytes;
use crate::sandbox::{Launcher, Sandbox, no_input};

const USUAL_LIMIT: Bytes = Bytes::mib(256);
/// What an empty C program takes, and so stays charged to the built-in solvers.
const ANY_PROCESS: Bytes = Bytes::mib(1);

/// A planner and a builder, and what has been proved of the toolchains that they use.
pub struct Tools<'a> {
    pub planner: Planner,
    pub builder: Builder<'a>,
    /// By language and memory limit.
    baselines: Memo<(String, Option<Bytes>), Baseline>,
}

impl<'a> Tools<'a> {
    pub fn new(sandbox: &'a Sandbox, assignment: &Assignment, builds: Builds) -> Result<Self> {
        Ok(Self {
            planner: Planner::new(Language::all(&assignment.languages)?),
            builder: Builder {
                workshop: Workshop::new(sandbox, assignment)?,
                prebuilder: Prebuilder::new(builds.count),
                builds,
            },
            baselines: Memo::default(),
        })
    }

    /// A toolchain that builds nothing is not the student's fault, so a failure has it tested.
    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let built = self.builder.build(plan, launcher)?;
        if let Some(language) = plan.language().filter(|_| built.program.is_none()) {
            self.prove(language, launcher)?;
        }
        Ok(built)
    }

    /// Builds and runs a small program, once per command.
    pub fn prove(&self, language: &Language, launcher: &mut Launcher) -> Result<()> {
        let test = || self.self_test(language, USUAL_LIMIT, launcher);
        self.baselines
            .get((language.name.clone(), None), test)
            .map(drop)
    }

    fn self_test(&self, it: &Language, limit: Bytes, launcher: &mut Launcher) -> Result<Baseline> {
        let measured = run_sample(it, limit, &self.planner, &self.builder, launcher);
        match it.definition.self_test {
            // An added language is tried with an empty file, which need not be a program in it.
            None => Ok(measured.unwrap_or_default()),
            Some(_) => measured.with_context(|| {
                format!(
                    "the {0} toolchain fails on a correct program; check its installation, and [language.{0}] in autograde.toml",
                    it.name
                )
            }),
        }
    }

    /// What the program's runtime takes under `limit`.
    pub fn baseline(
        &self,
        program: &Program,
        limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Baseline> {
        let workshop = &self.builder.workshop;
        match program.toolchain().filter(|it| it.language.is_managed()) {
            // The grader's executable is large, and how much of it gets mapped is the kernel's choice.
            None if program.is_own() => self.baselines.get((String::new(), None), || {
                let job = program.job(launcher.folder(), workshop.bounds);
                let run = launcher.run(&job, no_input()?, &mut std::io::sink())?;
                Ok(Baseline {
                    memory: run.facts.usage.memory - ANY_PROCESS,
                    denied: run.facts.denied,
                })
            }),
            None => Ok(Baseline::default()),
            Some(toolchain) => {
                self.baselines
                    .get((toolchain.language.name.clone(), Some(limit)), || {
                        let key = workshop.key(("baseline", toolchain, limit));
                        if let Some((baseline, _)) = workshop.cache.get(&key, None) {
                            return Ok(baseline);
                        }
                        let baseline = self.self_test(&toolchain.language, limit, launcher)?;
                        workshop.cache.put(&key, &baseline, "".as_ref(), &[]);
                        Ok(baseline)
                    })
            }
        }
    }
}
