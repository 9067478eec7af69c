//! Builds once what a language's shortcut needs, such as a precompiled header.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{BUILD_FOLDER, OUTPUT, create, files_below};
use super::locate::Toolchain;
use super::memo::Memo;
use super::workshop::{Workshop, run_compiler};
use crate::languages::{Prebuilt, PrebuiltUsage};
use crate::sandbox::{Job, Launcher};

/// Precompiling costs about as much as this many builds save.
const BUILDS_BEFORE_IT_PAYS: u32 = 3;
const MANY_BUILDS: usize = 10;

pub struct Prebuilder {
    /// Whether many builds are to come, so that preparing for them pays at once.
    is_eager: bool,
    folders: Memo<blake3::Hash, PathBuf>,
}

impl Prebuilder {
    pub fn new(builds: usize) -> Self {
        Self {
            is_eager: builds >= MANY_BUILDS,
            folders: Memo::default(),
        }
    }

    /// Lets `job` use it. Where that fails, the build only takes longer.
    pub fn supply(
        &self,
        prebuilt: &Prebuilt,
        job: &mut Job,
        toolchain: &Toolchain,
        workshop: &Workshop<'_>,
        launcher: &mut Launcher,
    ) {
        let (cache, key) = (
            &workshop.cache,
            workshop.key(("prebuilt", toolchain, prebuilt)),
        );
        let cached = || cache.get::<()>(&key, None).map(|((), folder)| folder);
        let build = || {
            if cached().is_none() {
                build(prebuilt, toolchain, &key, workshop, launcher)?;
            }
            cached().context("it was not kept")
        };
        match prebuilt.usage {
            PrebuiltUsage::Copied(_) => {
                let _ = self.folders.get(key, build);
                cache.get::<()>(&key, Some(&job.folder));
            }
            PrebuiltUsage::Object => {
                let named = job.argv.iter_mut().find(|it| *it == prebuilt.file);
                if let (Some(word), Ok(folder)) = (named, self.folders.get(key, build)) {
                    *word = folder.join(format!("{}.o", prebuilt.file)).into();
                    job.read.push(folder);
                }
            }
            // clang would not look for it.
            PrebuiltUsage::Searched if toolchain.is_clang => {}
            PrebuiltUsage::NamedBy(_) | PrebuiltUsage::Searched => {
                let pays = self.is_eager || cached().is_some() || is_in_demand(&key, workshop);
                if pays && let Some(Ok(folder)) = self.folders.get_now(key, build) {
                    job.argv.extend(match prebuilt.usage {
                        PrebuiltUsage::NamedBy(flag) => {
                            [flag.into(), folder.join(prebuilt.file).into()]
                        }
                        _ => ["-I".into(), folder.clone().into()],
                    });
                    job.read.push(folder);
                }
            }
        }
    }
}

/// Counts one more build that would have used it.
fn is_in_demand(key: &blake3::Hash, workshop: &Workshop<'_>) -> bool {
    let key = workshop.key(("demand", key));
    let count = workshop.cache.get::<u32>(&key, None).map_or(0, |it| it.0) + 1;
    workshop.cache.put(&key, &count, Path::new(""), &[]);
    count >= BUILDS_BEFORE_IT_PAYS
}

fn build(
    prebuilt: &Prebuilt,
    toolchain: &Toolchain,
    key: &blake3::Hash,
    workshop: &Workshop<'_>,
    launcher: &mut Launcher,
) -> Result<()> {
    let folder = workshop.sandbox.new_folder()?;
    create(&folder.join(prebuilt.file))?.write_all(prebuilt.text.as_bytes())?;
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
