//! The planner and the builder of one job, and the self-tests of the toolchains that they use.

use std::hash::Hash;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use model::log::OrLog;
use model::{Bytes, Cause, ReviewCondition};
use sandbox::{Denial, Launcher, Sandbox, no_input};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::debug;

use super::builder::{BuildOptions, Builder, Built, redact_failure};
use super::files::files_below;
use super::host::Toolchain;
use super::memo::Memo;
use super::outcome::BuildOutcome;
use super::partial_suite;
use super::plan::Plan;
use super::planner::Planner;
use super::program::Program;
use super::self_test::{Baseline, build_sample, run_sample};
use crate::assignment::Assignment;
use crate::languages::Language;

/// For a self-test that belongs to no case.
const USUAL_MEMORY_LIMIT: Bytes = Bytes::mib(256);
/// What an empty C program takes. The built-in solvers are charged for it too.
const EMPTY_PROCESS_MEMORY: Bytes = Bytes::mib(1);

pub struct Tools<'a> {
    pub planner: Planner,
    pub(crate) builder: Builder<'a>,
    /// Plans without the flags that only the course's own programs can satisfy.
    self_test_planner: Planner,
    baselines: Memo<BaselineKey, Baseline>,
    cached_folders: Memo<blake3::Hash, PathBuf>,
}

#[derive(PartialEq, Eq, Hash)]
enum BaselineKey {
    /// A self-test that only shows that the language's toolchain works.
    Check {
        language: String,
    },
    Runtime {
        language: String,
        memory_limit: Bytes,
    },
    OwnExecutable,
}

impl<'a> Tools<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        assignment: &Assignment,
        options: BuildOptions,
    ) -> Result<Self> {
        let planner = Planner::new(assignment)?;
        Ok(Self {
            self_test_planner: planner.for_self_tests(),
            planner,
            builder: Builder::new(sandbox, assignment, options)?,
            baselines: Memo::default(),
            cached_folders: Memo::default(),
        })
    }

    pub(crate) fn sandbox(&self) -> &'a Sandbox {
        self.builder.context.sandbox
    }

    /// A key for `what` that also changes with the grader's version and protection.
    pub(crate) fn cache_key(&self, what: impl Hash) -> blake3::Hash {
        self.builder.context.key(what)
    }

    /// What `compute` gave for `key` before, on this machine, or else what it gives now.
    pub(crate) fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let cache = &self.builder.context.cache;
        let key = self.cache_key(key);
        let what = std::any::type_name::<T>();
        if let Some(value) = cache.get_value(&key) {
            debug!(what, "cache hit");
            return Ok(value);
        }
        debug!(what, "cache miss");
        let value = compute()?;
        cache.put_value(&key, &value);
        Ok(value)
    }

    /// The cache's copy of the folder that `fill` has filled for `key`, now or before.
    pub(crate) fn cached_folder(
        &self,
        key: impl Hash,
        fill: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        let (cache, key) = (&self.builder.context.cache, self.cache_key(key));
        self.cached_folders.get(key, || {
            if cache.get::<()>(&key, None).is_none() {
                let folder = fill()?;
                cache.put(&key, &(), &folder, &files_below(&folder, ""));
            }
            let ((), folder) = cache.get(&key, None).context("the cache did not keep it")?;
            Ok(folder)
        })
    }

    /// Builds a submission. After a failure, it checks that the toolchain is not at fault, builds
    /// what it can of a suite, and takes out of the errors all that could tell of a hidden file.
    pub(crate) fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let _hidden = plan.hide_log();
        let built = self.builder.build(plan, launcher)?;
        let (None, Some(language)) = (&built.program, plan.language()) else {
            return Ok(built);
        };
        let mut outcome = built.outcome;
        if language.definition.self_test.is_some() {
            self.ensure_works(language, launcher)?;
        } else {
            self.check_added_compiler(language, plan, &mut outcome, launcher)?;
        }
        let program = partial_suite::build(&self.planner, &self.builder, plan, &outcome, launcher)?;
        if plan.has_hidden_files() {
            let visible = match &plan.visible {
                Some(visible) => Some(self.builder.build(visible, launcher)?.outcome),
                None => None,
            };
            outcome = redact_failure(plan, outcome, visible, self.planner.reference());
        }
        if let Some(partial) = &program {
            partial_suite::mark_as_partial(&mut outcome, plan, partial);
        }
        Ok(Built { outcome, program })
    }

    /// A language that the settings add has no self-test. Its compiler shows that it works by
    /// naming a line of the student's, by building an empty file, or by telling the two apart.
    fn check_added_compiler(
        &self,
        language: &Language,
        plan: &Plan,
        outcome: &mut BuildOutcome,
        launcher: &mut Launcher,
    ) -> Result<()> {
        if !outcome.report.diagnostics.is_empty() || outcome.doubt.is_some() {
            return Ok(());
        }
        let empty_file = build_sample(language, &self.planner, &self.builder, launcher)?.outcome;
        if !empty_file.has_failed() {
            return Ok(());
        }
        let mut errors_without_names = empty_file.errors().to_owned();
        for name in &empty_file.report.files {
            errors_without_names = errors_without_names.replace(name, "");
        }
        if errors_without_names == outcome.errors().replace(&plan.main, "") {
            let name = &language.name;
            let first_error = empty_file.errors().lines().next().unwrap_or_default();
            bail!(
                "the {name} compiler fails alike on any file, saying {first_error:?}; \
                 check its installation, and [language.{name}] in autograde.toml"
            );
        }
        if !outcome.errors().contains(&plan.main) {
            let reason = "the build failed, but the compiler names no place in the code";
            outcome.doubt = Some(Cause::Build.doubt(ReviewCondition::Always, reason));
        }
        Ok(())
    }

    /// Builds and runs a small correct program, once for each language.
    pub fn ensure_works(&self, language: &Language, launcher: &mut Launcher) -> Result<()> {
        let key = BaselineKey::Check {
            language: language.name.clone(),
        };
        self.baselines.get(key, || {
            self.self_test(language, USUAL_MEMORY_LIMIT, launcher)
        })?;
        Ok(())
    }

    fn self_test(
        &self,
        language: &Language,
        memory_limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Baseline> {
        let name = &language.name;
        debug!(language = name, %memory_limit, "running the toolchain's self-test");
        // The usual planner has already located the toolchain, so it serves where it can.
        let has_course_flags = self.self_test_planner.languages.iter().any(|plain| {
            plain.name == *name && (plain.flags != language.flags || plain.build != language.build)
        });
        let planner = if has_course_flags {
            &self.self_test_planner
        } else {
            &self.planner
        };
        let folder = self.sandbox().new_folder()?;
        let measured = build_sample(language, planner, &self.builder, launcher)
            .and_then(|built| run_sample(language, built, memory_limit, &folder, launcher));
        if language.definition.self_test.is_none() {
            // An added language is tried with an empty file, which need not be a program in it.
            let measured = measured.or_log("run an empty file of an added language");
            return Ok(measured.unwrap_or_default());
        }
        measured.with_context(|| {
            format!(
                "the {name} toolchain fails on a correct program; \
                 check its installation, and [language.{name}] in autograde.toml"
            )
        })
    }

    /// What the program's runtime takes for itself under `memory_limit`.
    pub(crate) fn baseline(
        &self,
        program: &Program,
        memory_limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Baseline> {
        match program.toolchain() {
            Some(toolchain) if has_runtime(&toolchain.language) => {
                self.runtime_baseline(toolchain, memory_limit, launcher)
            }
            None if program.is_own() => self.own_baseline(program, launcher),
            _ => Ok(Baseline::default()),
        }
    }

    /// What the runtimes of the tools in a shell line are denied, whatever they run.
    pub(crate) fn denied_to(&self, line: &str, launcher: &mut Launcher) -> Result<Vec<Denial>> {
        let mut denied = Vec::new();
        for tool in self.planner.tools_of(line).toolchains {
            if tool.language.definition.self_test.is_some() {
                denied.extend(
                    self.runtime_baseline(&tool, USUAL_MEMORY_LIMIT, launcher)?
                        .denied,
                );
            }
        }
        Ok(denied)
    }

    fn runtime_baseline(
        &self,
        toolchain: &Toolchain,
        memory_limit: Bytes,
        launcher: &mut Launcher,
    ) -> Result<Baseline> {
        let language = &toolchain.language;
        let measure = || {
            let mut baseline = launcher.without_system_settings(|launcher| {
                self.self_test(language, memory_limit, launcher)
            })?;
            if !language.is_managed() {
                baseline.memory = Bytes(0);
            }
            Ok(baseline)
        };
        let key = BaselineKey::Runtime {
            language: language.name.clone(),
            memory_limit,
        };
        self.baselines.get(key, || {
            self.cached(("baseline", toolchain, memory_limit), measure)
        })
    }

    /// The grader's executable is large, and the kernel chooses how much of it to map.
    fn own_baseline(&self, program: &Program, launcher: &mut Launcher) -> Result<Baseline> {
        self.baselines.get(BaselineKey::OwnExecutable, || {
            let job = program.job(launcher.folder(), self.builder.context.bounds);
            let run = launcher.run(&job, no_input()?, &mut std::io::sink())?;
            Ok(Baseline {
                memory: run.facts.usage.memory - EMPTY_PROCESS_MEMORY,
                denied: run.facts.denied,
                ..Baseline::default()
            })
        })
    }
}

/// Only plain C and C++ have none: their libraries ask for nothing that could be denied.
fn has_runtime(language: &Language) -> bool {
    language.is_managed() || !language.definition.compiler.is_gcc || language.has_flag("-fsanitize")
}
