//! Finds a language's programs on this machine, behind any shim, and what they need to read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::environment::{HostEnvironment, is_shared_prefix};
use super::probe::{ask, find_on_path, missing_toolchain};
use super::stamps::{Stamps, entries_of};
use crate::languages::{Commands, Language, Placeholders};

/// What a toolchain may keep beside its `bin` folder. The last three are for Python on macOS.
const PREFIX_PARTS: &str =
    "bin lib lib64 libexec include share conf boot init.d pyvenv.cfg Python Python3 Resources";
/// Homebrew's packages load each other from these.
const HOMEBREW_PARTS: [&str; 4] = ["Cellar", "opt", "lib", "etc/openssl@3/openssl.cnf"];

/// All that was found out about a toolchain. Its hash changes when the toolchain does.
#[derive(Clone, Debug, Default, Hash)]
pub struct Installation {
    /// The path of each program that the commands start, by its name.
    pub programs: BTreeMap<String, PathBuf>,
    pub readable: Vec<PathBuf>,
    pub package_folders: Vec<PathBuf>,
    /// Of two with the same name, the first counts.
    pub placeholders: Placeholders,
    pub environment: HostEnvironment,
    pub is_clang: bool,
    /// The probe's answer, if it asks for a version.
    version: String,
    stamps: Stamps,
}

impl Installation {
    pub fn locate(language: &Language, environment: &HostEnvironment) -> Result<Self> {
        let mut found = Self {
            environment: environment.clone(),
            ..Self::default()
        };
        let answer = found.find_programs(language)?;
        let probe = &language.probe;

        // A build command of the course's own is not probed, and on a Mac `gcc` is clang.
        let is_apples =
            answer.is_empty() && cfg!(target_os = "macos") && !language.has_flag("clang");
        found.is_clang =
            language.definition.compiler.is_gcc && (answer.contains("clang version") || is_apples);

        let extras = (probe.read_extras)(&answer)
            .ok_or_else(|| missing_toolchain(language, "its compiler is not there"))?;
        found.readable.extend(extras.readable);
        found.placeholders = extras.placeholders;
        found
            .placeholders
            .push(("encoding", vec!["UTF-8".to_owned()]));
        if let Some(prefix) = probe.etc_prefix {
            found.readable.extend(entries_of(Path::new("/etc"), |name| {
                name.starts_with(prefix)
            }));
        }
        if let Some(marker) = probe.packages_marker {
            for folder in answer.lines().filter_map(|line| line.strip_prefix(marker)) {
                found.stamps.add_packages(Path::new(folder));
                found.package_folders.push(folder.into());
            }
        }
        // An answer about paths also holds settings of the moment, which are no new version.
        if probe.home_marker.is_none() {
            found.version = answer;
        }
        found.add_settings(language);
        found.readable.sort();
        found.readable.dedup();
        Ok(found)
    }

    /// Takes in the flags of `commands`, and the folders that they let the toolchain read.
    pub fn add_settings(&mut self, commands: &Commands) {
        self.placeholders
            .insert(0, ("flags", commands.flags.clone()));
        for folder in &commands.read {
            self.readable.push(folder.clone());
            self.stamps.add_tree(folder);
        }
    }

    /// Returns what the first program answers to the language's probe.
    fn find_programs(&mut self, language: &Language) -> Result<String> {
        let mut answer = String::new();
        // The runtime beside the compiler is of the same release. The one on the PATH may not be.
        let mut probed_folder: Option<PathBuf> = None;
        for (index, name) in language.tools().enumerate() {
            let path = match probed_folder.as_ref().map(|folder| folder.join(name)) {
                Some(beside) if beside.is_file() => beside,
                _ => find_on_path(name, language)?,
            };
            let mut path = self.environment.resolve_shim(path);
            if index == 0 && !language.probe.arguments.is_empty() {
                answer = ask(&path, language.probe.arguments).with_context(|| {
                    format!(
                        "the {} toolchain does not run; \
                         check its installation, and this shell's `ulimit -a`",
                        language.name
                    )
                })?;
                if let Some(marker) = language.probe.home_marker {
                    path = self.follow_answer(name, &answer, marker).unwrap_or(path);
                }
                probed_folder = path.parent().map(Path::to_owned);
            }
            self.allow_program(&path);
            self.stamps.add(&path);
            self.programs.entry(name.to_owned()).or_insert(path);
        }
        Ok(answer)
    }

    /// The real program, where the probe's answer names it or its home after `marker`.
    fn follow_answer(&mut self, name: &str, answer: &str, marker: &str) -> Option<PathBuf> {
        let mut paths = answer
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix(marker))
            .map(Path::new);
        let home = paths.next().filter(|path| path.is_absolute())?;
        for prefix in paths.filter(|path| path.is_absolute()) {
            self.allow_prefix(prefix);
        }
        if home.is_file() {
            return Some(home.to_owned());
        }
        if !is_shared_prefix(home) {
            // Each entry is named, as distributions make some of them links.
            self.readable.extend(entries_of(home, |_| true));
        }
        let program = home.join("bin").join(name);
        program.is_file().then_some(program)
    }

    /// Lets jobs read a program and its prefix, by the given path and by the real one.
    fn allow_program(&mut self, path: &Path) {
        let mut spellings = vec![path.to_owned()];
        spellings.extend(path.canonicalize());
        for program in spellings {
            if let Some(folder) = program.parent()
                && folder.ends_with("bin")
                && let Some(prefix) = folder.parent()
            {
                self.allow_prefix(prefix);
            }
            if let Some(cellar) = program.ancestors().find(|above| above.ends_with("Cellar")) {
                let parts = HOMEBREW_PARTS.map(|part| cellar.with_file_name(part));
                self.readable
                    .extend(parts.into_iter().filter(|part| part.exists()));
            }
            self.readable.push(program);
        }
    }

    fn allow_prefix(&mut self, prefix: &Path) {
        // Conda keeps a compiler's headers and libraries in a folder named for the target.
        let is_part = |name: &str| {
            PREFIX_PARTS.split(' ').any(|part| part == name) || name.ends_with("-linux-gnu")
        };
        if !is_shared_prefix(prefix) {
            self.readable.extend(entries_of(prefix, is_part));
        }
    }
}
