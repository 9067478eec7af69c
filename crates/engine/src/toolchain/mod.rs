//! From a submission's files to a program that can run: a planner chooses, and a builder builds.

mod attempt;
mod blame;
mod builder;
mod cache;
mod choose;
mod companions;
mod data;
mod demand;
mod doubts;
mod edits;
mod executable;
mod fallback;
mod files;
mod hidden;
mod locate;
mod make;
mod memo;
mod outcome;
mod plan;
mod planner;
mod prebuilt;
mod probe;
mod program;
mod reference;
mod self_test;
mod shell;
mod sources;
mod suite;
mod surroundings;
mod unbuilt;
mod warm;
mod workshop;
mod xcode;

use std::hash::Hash;

use anyhow::{Context, Result, bail};
pub use builder::{BuildOptions, Builder, Built};
pub use cache::Cache;
pub use doubts::doubt_about_pointers;
pub use executable::{REBUILD, has_run_bit, is_binary, lacks_run_bit};
pub use fallback::NextFallback;
pub use memo::Memo;
use model::{Bytes, Cause, Stands};
pub use outcome::{BuildOutcome, NO_LANGUAGE};
pub use plan::Plan;
pub use planner::Planner;
pub use program::{Printed, Program};
use sandbox::{Denial, Launcher, Sandbox, no_input};
pub use self_test::Baseline;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use sources::Sources;
pub use unbuilt::Unbuilt;

use self::locate::Toolchain;
use self::prebuilt::Prebuilder;
use self::self_test::{build_sample, run_sample};
use self::warm::WarmCompilers;
use self::workshop::BuildContext;
use crate::assignment::Assignment;
use crate::languages::Language;

const USUAL_LIMIT: Bytes = Bytes::mib(256);
/// What an empty C program takes, and so stays charged to the built-in solvers.
const ANY_PROCESS: Bytes = Bytes::mib(1);

/// A planner and a builder, and what has been proved of the toolchains that they use.
pub struct Tools<'a> {
    pub planner: Planner,
    pub builder: Builder<'a>,
    /// Plans the self-tests, without the flags that only the course's own programs can satisfy.
    prover: Planner,
    /// By language and memory limit.
    baselines: Memo<(String, Option<Bytes>), Baseline>,
}

impl<'a> Tools<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        assignment: &Assignment,
        builds: BuildOptions,
    ) -> Result<Self> {
        let mut prover = Planner::new(assignment)?;
        prover.languages.iter_mut().for_each(Language::drop_demands);
        Ok(Self {
            planner: Planner::new(assignment)?,
            prover,
            builder: Builder {
                workshop: BuildContext::new(sandbox, assignment)?,
                prebuilder: Prebuilder::new(builds.count),
                warm: WarmCompilers::new(builds.count),
                builds,
            },
            baselines: Memo::default(),
        })
    }

    /// A toolchain that builds nothing is not the student's fault, so a failure has it tested.
    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let mut built = self.builder.build(plan, launcher)?;
        let Some(language) = plan.language().filter(|_| built.program.is_none()) else {
            return Ok(built);
        };
        match language.definition.self_test {
            Some(_) => self.ensure_works(language, launcher)?,
            None => self.weigh_added(language, plan, &mut built.outcome, launcher)?,
        }
        built.program = self.build_rest_of_suite(plan, &built.outcome, launcher)?;
        if plan.has_hidden_files() {
            let visible = plan
                .visible
                .as_ref()
                .map(|it| self.builder.build(it, launcher));
            let visible = visible.transpose()?.map(|it| it.outcome);
            built.outcome = hidden::hide(
                plan,
                built.outcome,
                visible,
                self.planner.reference.as_deref(),
            );
        }
        if let Some(rest) = &built.program {
            built.outcome.keep_rest(plan, rest);
        }
        Ok(built)
    }

    /// No program is known for an added language. Its compiler shows that it works by naming a
    /// line of the student's, by building an empty file, or at least by telling the two apart.
    fn weigh_added(
        &self,
        language: &Language,
        plan: &Plan,
        outcome: &mut BuildOutcome,
        launcher: &mut Launcher,
    ) -> Result<()> {
        let said = outcome.errors().replace(&plan.main, "");
        if !outcome.report.diagnostics.is_empty() || outcome.doubt.is_some() {
            return Ok(());
        }
        let sample = build_sample(language, &self.planner, &self.builder, launcher)?.outcome;
        let of_sample = sample
            .report
            .files
            .iter()
            .fold(sample.errors().to_owned(), |text, name| {
                text.replace(name, "")
            });
        if sample.has_failed() && of_sample == said {
            bail!(
                "the {0} compiler fails alike on any file, saying {1:?}; check its installation, and [language.{0}] in autograde.toml",
                language.name,
                sample.errors().lines().next().unwrap_or_default()
            );
        }
        if sample.has_failed() && !outcome.errors().contains(&plan.main) {
            let reason = "the build failed, but the compiler names no place in the code";
            outcome.doubt = Some(Cause::Build.doubt(Stands::Always, reason));
        }
        Ok(())
    }

    pub(crate) fn sandbox(&self) -> &'a Sandbox {
        self.builder.workshop.sandbox
    }

    /// A key for `what` that also changes with the grader's version and protection.
    pub(crate) fn cache_key(&self, what: impl Hash) -> blake3::Hash {
        self.builder.workshop.key(what)
    }

    /// What `compute` gave for `key` before, on this machine.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let workshop = &self.builder.workshop;
        let key = workshop.key(key);
        if let Some((value, _)) = workshop.cache.get(&key, None) {
            return Ok(value);
        }
        compute().inspect(|value| workshop.cache.put(&key, value, "".as_ref(), &[]))
    }

    /// Builds and runs a small program, once per command.
    pub fn ensure_works(&self, language: &Language, launcher: &mut Launcher) -> Result<()> {
        let test = || self.self_test(language, USUAL_LIMIT, launcher);
        self.baselines
            .get((language.name.clone(), None), test)
            .map(drop)
    }

    fn self_test(&self, it: &Language, limit: Bytes, launcher: &mut Launcher) -> Result<Baseline> {
        let is_changed = (self.prover.languages.iter())
            .any(|own| own.name == it.name && (&own.flags, &own.build) != (&it.flags, &it.build));
        let planner = if is_changed {
            &self.prover
        } else {
            &self.planner
        };
        let folder = self.builder.workshop.sandbox.new_folder()?;
        let measured = build_sample(it, planner, &self.builder, launcher)
            .and_then(|built| run_sample(it, built, limit, &folder, launcher));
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
        // C's library asks for nothing that could be denied.
        let has_runtime = |it: &Language| {
            it.is_managed()
                || it.definition.compiler.sanitizer.is_none()
                || it.has_flag("-fsanitize")
        };
        match program.toolchain().filter(|it| has_runtime(&it.language)) {
            // The grader's executable is large, and how much of it gets mapped is the kernel's choice.
            None if program.is_own() => self.baselines.get((String::new(), None), || {
                let job = program.job(launcher.folder(), workshop.bounds);
                let run = launcher.run(&job, no_input()?, &mut std::io::sink())?;
                Ok(Baseline {
                    memory: run.facts.usage.memory - ANY_PROCESS,
                    denied: run.facts.denied,
                    ..Baseline::default()
                })
            }),
            None => Ok(Baseline::default()),
            Some(toolchain) => self.baseline_of(toolchain, limit, launcher),
        }
    }

    /// What the runtimes of the tools in a shell line are denied, whatever they run.
    pub fn denied_to(&self, line: &str, launcher: &mut Launcher) -> Result<Vec<Denial>> {
        let mut denied = Vec::new();
        for tool in self.planner.tools_of(line).0 {
            if tool.language.definition.self_test.is_some() {
                denied.extend(self.baseline_of(&tool, USUAL_LIMIT, launcher)?.denied);
            }
        }
        Ok(denied)
    }

    fn baseline_of(
        &self,
        toolchain: &Toolchain,
        limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Baseline> {
        let language = &toolchain.language;
        self.baselines
            .get((language.name.clone(), Some(limit)), || {
                self.cached(("baseline", toolchain, limit), || {
                    let mut baseline = launcher.without_system_settings(|launcher| {
                        self.self_test(language, limit, launcher)
                    })?;
                    if !language.is_managed() {
                        baseline.memory = Bytes(0);
                    }
                    Ok(baseline)
                })
            })
    }
}
