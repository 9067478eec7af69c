//! Builds once what many builds can use, such as a precompiled header, and keeps it in the cache.
//!
//! Where that fails, a build only takes longer.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use model::log::OrLog;
use parking_lot::Mutex;
use sandbox::{Job, Launcher};
use tracing::debug;

use super::compiler::CompilerRun;
use super::context::BuildContext;
use super::usage::UsageHistory;
use crate::languages::diagnostics::first_errors;
use crate::languages::{Artifact, HeaderSet, Prebuilt, PrebuiltUsage, Precompilable};
use crate::toolchain::files::{BUILD_FOLDER, OUTPUT, files_below, write};
use crate::toolchain::host::Toolchain;
use crate::toolchain::memo::Memo;

/// A job with fewer builds also goes by what earlier jobs could have used.
const MANY_BUILDS: usize = 10;
/// Bounds a job that builds without end, as `--watch` does.
const MAX_BUILDS_AHEAD: usize = 1000;
/// A test framework's header is weighed like a table of one.
const FRAMEWORK_HEADER: &[Precompilable] = &[Precompilable::new("", 500)];

pub struct Prebuilder {
    expected_builds: usize,
    begun_builds: AtomicUsize,
    usage: Mutex<HashMap<blake3::Hash, JobUsage>>,
    /// Where each artifact lies in the cache.
    folders: Memo<blake3::Hash, PathBuf>,
}

/// The history of one table of headers.
struct JobUsage {
    history: UsageHistory,
    /// How many of this job's builds have asked for headers of the table.
    requests: usize,
}

/// The artifacts of one toolchain.
#[derive(Clone, Copy)]
struct Artifacts<'a> {
    toolchain: &'a Toolchain,
    context: &'a BuildContext<'a>,
}

impl Prebuilder {
    pub fn new(expected_builds: usize) -> Self {
        Self {
            expected_builds,
            begun_builds: AtomicUsize::new(0),
            usage: Mutex::default(),
            folders: Memo::default(),
        }
    }

    /// To be called for every build, in any language, from the cache or not.
    pub fn count_build(&self) {
        self.begun_builds.fetch_add(1, Ordering::Relaxed);
    }

    /// Lets `job` use `prebuilt`, which is built first if that pays.
    pub fn supply(
        &self,
        prebuilt: &Prebuilt,
        job: &mut Job,
        toolchain: &Toolchain,
        context: &BuildContext<'_>,
        launcher: &mut Launcher,
    ) {
        let artifacts = Artifacts { toolchain, context };
        let artifact = &prebuilt.artifact;
        match prebuilt.usage {
            PrebuiltUsage::CopiedFolder => {
                self.wait_for(artifact, artifacts, launcher);
                context
                    .cache
                    .get::<()>(&artifacts.key(artifact), Some(&job.folder));
            }
            PrebuiltUsage::Object => {
                if let Some(folder) = self.wait_for(artifact, artifacts, launcher)
                    && let Some(source) = job.argv.iter_mut().find(|word| *word == artifact.file)
                {
                    *source = folder.join(format!("{}.o", artifact.file)).into();
                    job.read.push(folder);
                }
            }
            // clang would not look for it.
            PrebuiltUsage::SearchedHeader if toolchain.is_clang() => {}
            PrebuiltUsage::SearchedHeader => {
                let usable = self.choose(
                    artifact,
                    FRAMEWORK_HEADER,
                    HeaderSet::FIRST,
                    artifacts,
                    &|_| artifact.clone(),
                );
                if let Some(folder) = self.first_available(&usable, artifacts, launcher) {
                    job.argv.extend(["-I".into(), folder.clone().into()]);
                    job.read.push(folder);
                }
            }
            PrebuiltUsage::IncludedHeaders { table, wanted } => {
                let with_headers = |headers: HeaderSet| Artifact {
                    text: headers.include_lines(table),
                    ..artifact.clone()
                };
                let usable = self.choose(artifact, table, wanted, artifacts, &with_headers);
                if let Some(folder) = self.first_available(&usable, artifacts, launcher) {
                    job.argv
                        .extend(["-include".into(), folder.join(artifact.file).into()]);
                    job.read.push(folder);
                }
            }
        }
    }

    /// The artifact's folder. It waits while another build makes it.
    fn wait_for(
        &self,
        artifact: &Artifact,
        artifacts: Artifacts<'_>,
        launcher: &mut Launcher,
    ) -> Option<PathBuf> {
        let folder = self.folders.get(artifacts.key(artifact), || {
            artifacts.fetch_or_build(artifact, launcher)
        });
        folder.or_log("use a prebuilt file")
    }

    /// The folder of the first that is ready or can be built now. It never waits for another build.
    fn first_available(
        &self,
        usable: &[Artifact],
        artifacts: Artifacts<'_>,
        launcher: &mut Launcher,
    ) -> Option<PathBuf> {
        usable.iter().find_map(|artifact| {
            let folder = self.folders.get_now(artifacts.key(artifact), || {
                artifacts.fetch_or_build(artifact, launcher)
            })?;
            folder.or_log("use a precompiled header")
        })
    }

    /// The precompiled headers that can serve a build which includes `wanted`, the best first.
    /// `artifact_for` gives the variant of `artifact` that holds some of the table's headers.
    fn choose(
        &self,
        artifact: &Artifact,
        table: &[Precompilable],
        wanted: HeaderSet,
        artifacts: Artifacts<'_>,
        artifact_for: &dyn Fn(HeaderSet) -> Artifact,
    ) -> Vec<Artifact> {
        let cache = &artifacts.context.cache;
        let key = artifacts.context.key(("usage", artifacts.key(artifact)));
        let is_small_job = self.expected_builds < MANY_BUILDS;
        let mut all_usage = self.usage.lock();
        let usage = all_usage.entry(key).or_insert_with(|| {
            let stored = cache.get_value(&key);
            let mut history = stored.unwrap_or_else(|| UsageHistory::new(Vec::new()));
            history
                .prepared
                .retain(|headers| artifacts.cached_folder(&artifact_for(*headers)).is_some());
            if !is_small_job {
                history = UsageHistory::new(history.prepared);
            }
            JobUsage {
                history,
                requests: 0,
            }
        });
        usage.requests += 1;
        let mut coming = self.coming_requests(usage.requests);
        if is_small_job {
            // Later jobs may go on where a small one ends.
            coming = coming.max(usage.history.seen_count());
        }
        let prepared_before = usage.history.prepared.len();
        let usable = usage.history.choose(table, wanted, coming);
        if is_small_job || usage.history.prepared.len() > prepared_before {
            cache.put_value(&key, &usage.history);
        }
        usable.into_iter().map(artifact_for).collect()
    }

    /// How many more builds will ask, this one included, if the same share does as has so far.
    fn coming_requests(&self, requests: usize) -> usize {
        let begun = self.begun_builds.load(Ordering::Relaxed).max(requests);
        let left = self
            .expected_builds
            .saturating_sub(begun)
            .min(MAX_BUILDS_AHEAD);
        1 + left * (requests + 1) / (begun + 1)
    }
}

impl Artifacts<'_> {
    fn key(&self, artifact: &Artifact) -> blake3::Hash {
        self.context.key(("prebuilt", self.toolchain, artifact))
    }

    fn cached_folder(&self, artifact: &Artifact) -> Option<PathBuf> {
        let ((), folder) = self.context.cache.get(&self.key(artifact), None)?;
        Some(folder)
    }

    fn fetch_or_build(&self, artifact: &Artifact, launcher: &mut Launcher) -> Result<PathBuf> {
        if let Some(folder) = self.cached_folder(artifact) {
            debug!(file = artifact.file, "prebuilt cache hit");
            return Ok(folder);
        }
        debug!(file = artifact.file, "prebuilt cache miss");
        self.build(artifact, launcher)?;
        self.cached_folder(artifact)
            .context("the cache did not keep it")
    }

    fn build(&self, artifact: &Artifact, launcher: &mut Launcher) -> Result<()> {
        let folder = self.context.sandbox.new_folder()?;
        write(&folder.join(artifact.file), &artifact.text)?;
        fs::create_dir(folder.join(BUILD_FOLDER))?;
        let placeholders = [
            ("output", vec![OUTPUT.to_owned()]),
            ("sources", vec![artifact.file.to_owned()]),
        ];
        let bounds = self.context.generous_bounds();
        let job = self
            .toolchain
            .build_job(&artifact.command, &placeholders, &folder, bounds)?;
        let run = CompilerRun::of(&job, launcher)?;
        ensure!(
            run.succeeded,
            "{} does not build: {:?}",
            artifact.file,
            run.broken_limit
                .unwrap_or_else(|| first_errors(&run.output).text)
        );
        let products = files_below(&folder, artifact.kept_folder);
        self.context
            .cache
            .put(&self.key(artifact), &(), &folder, &products);
        Ok(())
    }
}
