//! Gets a plan's program: from the cache, or by building it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, cache_folder};
use super::language::Language;
use super::locate::Toolchain;
use super::memo::Memo;
use super::plan::Plan;
use super::precompiled::Headers;
use super::program::Program;
use crate::assignment::Assignment;
use crate::model::{BuildReport, Bytes};
use crate::sandbox::{Bounds, Launcher, Sandbox, remove_tree};

/// What a report calls the language of a program that came without source.
pub const NO_LANGUAGE: &str = "executable";
pub(super) const BUILD_FOLDER: &str = ".build";
pub(super) const OUTPUT: &str = ".build/program";
const DEFAULT_BUILD_TIME: Duration = Duration::from_secs(60);
const BUILD_MEMORY: Bytes = Bytes::mib(2048);

/// What a build means for its submission.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildOutcome {
    pub report: BuildReport,
    pub notes: Vec<String>,
    /// Why a person must look at a failed build.
    pub review: Option<String>,
    /// False where a limit or something missing on this machine may have decided it.
    pub repeatable: bool,
}

pub struct Built {
    pub outcome: BuildOutcome,
    /// None if the build failed.
    pub program: Option<Program>,
}

pub struct Builder<'a> {
    pub(super) sandbox: &'a Sandbox,
    languages: Vec<Language>,
    pub(super) bounds: Bounds,
    pub(super) cache: Cache,
    /// Changes with the grader and its protection.
    context: blake3::Hash,
    toolchains: Memo<String, Arc<Toolchain>>,
    pub(super) baselines: Memo<(String, Bytes), Bytes>,
    pub(super) headers: Headers,
    pub(super) warmed: Memo<blake3::Hash, ()>,
    /// Whether to build even what the cache holds.
    pub rebuilds: bool,
}

impl<'a> Builder<'a> {
    /// `many` says that a class is to be built, so that preparing for it pays at once.
    pub fn new(sandbox: &'a Sandbox, assignment: &Assignment, many: bool) -> Result<Self> {
        let time = assignment.build_time_limit.unwrap_or(DEFAULT_BUILD_TIME);
        let bounds = Bounds::new(
            time,
            assignment.build_memory_limit.unwrap_or(BUILD_MEMORY),
            Bytes::mib(8),
        );
        let grader = std::fs::metadata("/proc/self/exe")
            .and_then(|file| Ok((file.len(), file.modified()?)))?;
        let context = (
            env!("CARGO_PKG_VERSION"),
            grader,
            sandbox.protection(),
            time,
            bounds.memory,
        );
        Ok(Self {
            sandbox,
            languages: Language::all(&assignment.languages)?,
            bounds: Bounds {
                stack: Bytes::mib(64),
                disk: Bytes::mib(512),
                files: 20_000,
                ..bounds
            },
            cache: Cache::new(cache_folder()),
            context: blake3::hash(format!("{context:?}").as_bytes()),
            toolchains: Memo::default(),
            baselines: Memo::default(),
            headers: Headers::new(many),
            warmed: Memo::default(),
            rebuilds: false,
        })
    }

    /// For what the grader builds for itself, which no assignment's limit should cut short.
    pub(super) fn roomy_bounds(&self) -> Bounds {
        let cpu = DEFAULT_BUILD_TIME * 5;
        Bounds {
            cpu,
            wall: cpu,
            memory: BUILD_MEMORY,
            ..self.bounds
        }
    }

    pub fn languages(&self) -> &[Language] {
        &self.languages
    }

    pub fn toolchain(&self, language: &Language) -> Result<Arc<Toolchain>> {
        self.toolchains.get(language.name.clone(), || {
            Toolchain::locate(language).map(Arc::new)
        })
    }

    /// A key for `parts` that also changes with the grader's version and protection.
    pub fn key(&self, parts: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(self.context.as_bytes());
        for part in parts {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        hasher.finalize()
    }

    pub fn build(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let built = self.build_unchecked(plan, launcher)?;
        if let Some(project) = plan.project().filter(|_| built.program.is_none()) {
            // A toolchain that builds nothing is not the student's fault.
            self.self_test(&project.toolchain, launcher)?;
        }
        Ok(built)
    }

    pub(super) fn build_unchecked(&self, plan: &Plan, launcher: &mut Launcher) -> Result<Built> {
        let folder = self.sandbox.new_folder()?;
        let outcome = match plan.project() {
            None => BuildOutcome {
                report: BuildReport {
                    language: NO_LANGUAGE.to_owned(),
                    files: vec![plan.main.clone()],
                    ..BuildReport::default()
                },
                repeatable: true,
                ..BuildOutcome::default()
            },
            Some(project) => {
                let key = self.key(&[b"build", plan.digest.as_bytes()]);
                match (!self.rebuilds)
                    .then(|| self.cache.get(&key, Some(&folder)))
                    .flatten()
                {
                    Some((outcome, _)) => outcome,
                    None => {
                        let (outcome, made) = self.compile(plan, project, &folder, launcher)?;
                        // A failure counts only while the toolchain is known to work.
                        if outcome.report.errors.is_none() {
                            self.cache.put(&key, &outcome, &folder, &made);
                        }
                        outcome
                    }
                }
            }
        };
        if outcome.report.errors.is_some() {
            remove_tree(&folder)?;
            return Ok(Built {
                outcome,
                program: None,
            });
        }
        let program = Program::install(plan, &outcome.report.files, folder)
            .context("cannot copy the program")?;
        Ok(Built {
            outcome,
            program: Some(program),
        })
    }
}
