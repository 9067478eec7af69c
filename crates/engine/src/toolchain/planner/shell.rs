//! Lets a shell line of the staff's find the tools that it names, as their own shell would.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use model::digest_of;
use model::log::OrLog;
use model::text::pattern;
use sandbox::{Job, SYSTEM_PATH};

use super::course::{Planner, ToolchainKey};
use crate::languages::{BuildSystem, Language};
use crate::toolchain::host::{Stamps, Toolchain};

/// The tools of one shell line. Its hash changes with them.
#[derive(Clone, Default, Hash)]
pub struct ShellTools {
    pub toolchains: Vec<Arc<Toolchain>>,
    pub has_build_system: bool,
    /// This and the rest are as in [`BuildSystem`].
    pub probes_network: bool,
    env: Vec<(&'static str, &'static str)>,
    settings: Vec<&'static str>,
}

impl Planner {
    pub(crate) fn tools_of(&self, line: &str) -> ShellTools {
        let command_name = pattern!(r"(?:^|[|;&(`\n])\s*(?:\w+=\S*\s+)*([\w.+-]+)(?:\s|$)");
        let mut tools = ShellTools::default();
        for found in command_name.captures_iter(line) {
            // A language's own toolchain knows which settings of the machine's it needs.
            if let Some(language) = self.language_with_command(&found[1]) {
                tools.toolchains.extend(self.toolchain(&language.name));
            }
            if let Some(system) = BuildSystem::with_command(&found[1]) {
                tools.has_build_system = true;
                tools.probes_network |= system.probes_network;
                tools.toolchains.extend(self.toolchain(system.language));
                tools.env.extend(system.env);
                tools.settings.extend(system.settings);
            }
            // A word that is not on the PATH may be a builtin or a keyword of the shell.
            let Ok(tool) = self.tool(&found[1]) else {
                continue;
            };
            // What pip installs is a shim or script that needs its Python.
            if !tool.bin_folders().all(is_system_folder) {
                tools.toolchains.extend(self.toolchain("python"));
            }
            tools.toolchains.push(tool);
        }
        tools
    }

    fn language_with_command(&self, name: &str) -> Option<&Language> {
        self.languages.iter().find(|language| {
            let commands = [&language.build, &language.run];
            commands
                .iter()
                .any(|words| words.first().is_some_and(|first| first == name))
        })
    }

    /// Changes when a file in this folder does.
    pub(crate) fn stamp_of(&self, folder: &Path) -> blake3::Hash {
        let stamp = || {
            let mut stamps = Stamps::default();
            stamps.add_tree(folder);
            Ok(digest_of(stamps))
        };
        self.stamps
            .get(folder.to_owned(), stamp)
            .unwrap_or_else(|_| digest_of(folder))
    }

    fn tool(&self, name: &str) -> Result<Arc<Toolchain>> {
        self.toolchains
            .get(ToolchainKey::Tool(name.to_owned()), || {
                // The name comes from a case, which may be hidden, and is logged only this once.
                let _hidden = model::log::hidden_work();
                Toolchain::locate(&Language::of_tool(name), &self.environment).map(Arc::new)
            })
    }
}

fn is_system_folder(folder: &Path) -> bool {
    env::split_paths(SYSTEM_PATH).any(|system| system == folder)
}

impl ShellTools {
    /// Puts the tools at the front of the job's `PATH`, lets it read them, and sets their variables.
    pub fn add_to(&self, job: &mut Job) {
        let mut folders: Vec<PathBuf> = Vec::new();
        for tool in &self.toolchains {
            folders.extend(tool.bin_folders().map(Path::to_owned));
            job.read.extend_from_slice(tool.readable_paths());
        }
        // The system's folder of one tool may hold another version of the next.
        folders.sort_by_key(|folder| is_system_folder(folder));
        let settings = self.settings.iter().map(PathBuf::from);
        job.read.extend(settings.filter(|path| path.exists()));
        for (name, value) in &self.env {
            let value = value.replace("{home}", &job.folder.to_string_lossy());
            job.env.push(((*name).to_owned(), value.into()));
        }
        if let Some((_, path)) = job.env.iter().rfind(|(name, _)| name == "PATH") {
            folders.extend(env::split_paths(path));
        }
        if let Some(path) = env::join_paths(folders).or_log("add tools to the PATH") {
            job.env.push(("PATH".to_owned(), path));
        }
    }
}
