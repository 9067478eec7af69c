//! Builds once what a language's shortcut needs, such as a precompiled header.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use sandbox::{Job, Launcher};

use super::demand::UsageHistory;
use super::files::{BUILD_FOLDER, OUTPUT, create, files_below};
use super::locate::Toolchain;
use super::memo::Memo;
use super::workshop::{BuildContext, run_compiler};
use crate::languages::{Part, Parts, Prebuilt, PrebuiltUsage};

/// A job of fewer builds goes by the demand of earlier jobs too.
const MANY_BUILDS: usize = 10;
/// Bounds a job that builds without end, as `--watch` does.
const MOST_BUILDS_AHEAD: usize = 1000;
const FRAMEWORKS_HEADER: &[Part] = &[Part::new("", 500)];

pub struct Prebuilder {
    expected_builds: usize,
    begun_builds: AtomicUsize,
    /// Each with the number of this job's builds that it has been told of.
    demands: Mutex<HashMap<blake3::Hash, (UsageHistory, usize)>>,
    folders: Memo<blake3::Hash, PathBuf>,
}

impl Prebuilder {
    pub fn new(expected_builds: usize) -> Self {
        Self {
            expected_builds,
            begun_builds: AtomicUsize::new(0),
            demands: Mutex::default(),
            folders: Memo::default(),
        }
    }

    /// For every build, in any language, from the cache or not.
    pub fn count_build(&self) {
        self.begun_builds.fetch_add(1, Ordering::Relaxed);
    }

    /// Lets `job` use it. Where that fails, the build only takes longer.
    pub fn supply(
        &self,
        prebuilt: &Prebuilt,
        job: &mut Job,
        toolchain: &Toolchain,
        workshop: &BuildContext<'_>,
        launcher: &mut Launcher,
    ) {
        let Prebuilt { file, command, .. } = prebuilt;
        let key_of = |text: &str| workshop.key(("prebuilt", toolchain, file, command, text));
        let cached = |text: &str| Some(workshop.cache.get::<()>(&key_of(text), None)?.1);
        let mut build = |text: &str| {
            if cached(text).is_none() {
                build(prebuilt, text, toolchain, &key_of(text), workshop, launcher)?;
            }
            cached(text).context("it was not kept")
        };
        let key = key_of(&prebuilt.text);
        // The best that is ready, or that no other build is busy with.
        let mut optional = |table, wanted, text_of: &dyn Fn(Parts) -> String| {
            let is_cached = |parts| cached(&text_of(parts)).is_some();
            let usable = self.choose(key, table, wanted, workshop, is_cached);
            let mut texts = usable.into_iter().map(text_of);
            texts.find_map(|it| self.folders.get_now(key_of(&it), || build(&it))?.ok())
        };
        match prebuilt.usage {
            PrebuiltUsage::Copied(_) => {
                let _ = self.folders.get(key, || build(&prebuilt.text));
                workshop.cache.get::<()>(&key, Some(&job.folder));
            }
            PrebuiltUsage::Object => {
                let named = job.argv.iter_mut().find(|it| it == file);
                let folder = self.folders.get(key, || build(&prebuilt.text));
                if let (Some(word), Ok(folder)) = (named, folder) {
                    *word = folder.join(format!("{file}.o")).into();
                    job.read.push(folder);
                }
            }
            // clang would not look for it.
            PrebuiltUsage::Searched if toolchain.is_clang => {}
            PrebuiltUsage::Searched => {
                let text_of = |_| prebuilt.text.clone();
                if let Some(folder) = optional(FRAMEWORKS_HEADER, Parts::FIRST, &text_of) {
                    job.argv.extend(["-I".into(), folder.clone().into()]);
                    job.read.push(folder);
                }
            }
            PrebuiltUsage::Included(table, wanted) => {
                let line = |it: &Part| format!("#include <{}>\n", it.name);
                let text_of = |parts: Parts| parts.of(table).map(line).collect();
                if let Some(folder) = optional(table, wanted, &text_of) {
                    job.argv
                        .extend(["-include".into(), folder.join(file).into()]);
                    job.read.push(folder);
                }
            }
        }
    }

    /// What can serve a build that wants these parts, best first.
    fn choose(
        &self,
        key: blake3::Hash,
        table: &[Part],
        wanted: Parts,
        workshop: &BuildContext<'_>,
        is_cached: impl Fn(Parts) -> bool,
    ) -> Vec<Parts> {
        let (key, is_small) = (
            workshop.key(("demand", key)),
            self.expected_builds < MANY_BUILDS,
        );
        let mut demands = self.demands.lock();
        let (demand, asked) = demands.entry(key).or_insert_with(|| {
            let stored = workshop.cache.get::<UsageHistory>(&key, None);
            let mut demand = stored.map_or(UsageHistory::new(Vec::new()), |it| it.0);
            demand.prepared.retain(|it| is_cached(*it));
            (
                if is_small {
                    demand
                } else {
                    UsageHistory::new(demand.prepared)
                },
                0,
            )
        });
        *asked += 1;
        // Of the builds that are left, as many will ask as have so far.
        let begun = self.begun_builds.load(Ordering::Relaxed).max(*asked);
        let left = self
            .expected_builds
            .saturating_sub(begun)
            .min(MOST_BUILDS_AHEAD);
        let before = demand.prepared.len();
        let coming = 1 + left * (*asked + 1) / (begun + 1);
        // Later jobs may go on where a small one ends.
        let coming = coming.max(demand.seen_count() * usize::from(is_small));
        let usable = demand.choose(table, wanted, coming);
        if is_small || demand.prepared.len() > before {
            workshop.cache.put(&key, demand, Path::new(""), &[]);
        }
        usable
    }
}

fn build(
    prebuilt: &Prebuilt,
    text: &str,
    toolchain: &Toolchain,
    key: &blake3::Hash,
    workshop: &BuildContext<'_>,
    launcher: &mut Launcher,
) -> Result<()> {
    let folder = workshop.sandbox.new_folder()?;
    create(&folder.join(prebuilt.file))?.write_all(text.as_bytes())?;
    fs::create_dir(folder.join(BUILD_FOLDER))?;
    let values = [("output", OUTPUT), ("sources", prebuilt.file)]
        .map(|(name, value)| (name, vec![value.to_owned()]));
    let job = toolchain.build_job(&prebuilt.command, &values, &folder, workshop.roomy_bounds())?;
    if run_compiler(&job, launcher)?.succeeded {
        let kept = match prebuilt.usage {
            PrebuiltUsage::Copied(inner) => inner,
            _ => "",
        };
        workshop
            .cache
            .put(key, &(), &folder, &files_below(&folder, kept));
    }
    Ok(())
}
