//! A language together with its programs on this machine. It makes the jobs that run them.

use std::borrow::Cow;
use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use model::digest_of;
use model::log::OrLog;
use model::text::{pattern, printable};
use sandbox::{Bounds, Job, SYSTEM_PATH};
use tracing::debug;

use super::environment::{HostEnvironment, is_shared_prefix};
use super::locate::Installation;
use super::probe::ask;
use crate::languages::{
    Commands, Language, Placeholder, Placeholders, Release, as_gcc, expand, expand_word,
};

/// The gcc that clang is made to behave like.
const RELEASE_OF_CLANG: Release = Release::new(12, 0);

#[derive(Debug)]
pub struct Toolchain {
    pub(crate) language: Language,
    installation: Installation,
    release: OnceLock<Release>,
    /// Of the commands and the installation. It is computed once, as each plan's digest needs it.
    digest: blake3::Hash,
}

impl Hash for Toolchain {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}

impl Toolchain {
    fn new(language: Language, installation: Installation) -> Self {
        Self {
            digest: digest_of((&language.commands, &installation)),
            language,
            installation,
            release: OnceLock::new(),
        }
    }

    pub(crate) fn locate(language: &Language, environment: &HostEnvironment) -> Result<Self> {
        let found = Installation::locate(language, environment)?;
        debug!(name = language.name, programs = ?found.programs, is_clang = found.is_clang, "found a toolchain");
        Ok(Self::new(language.clone(), found))
    }

    /// The same programs, started with other commands.
    pub(crate) fn with_commands(&self, commands: Commands) -> Self {
        let mut installation = self.installation.clone();
        installation.add_settings(&commands);
        Self::new(
            Language {
                commands,
                ..self.language
            },
            installation,
        )
    }

    /// Whether it is clang where the language names gcc, as on a Mac.
    pub(crate) fn is_clang(&self) -> bool {
        self.installation.is_clang
    }

    /// What its programs need to read.
    pub(crate) fn readable_paths(&self) -> &[PathBuf] {
        &self.installation.readable
    }

    /// The folders that its programs lie in.
    pub(crate) fn bin_folders(&self) -> impl Iterator<Item = &Path> {
        self.installation
            .programs
            .values()
            .filter_map(|program| program.parent())
    }

    /// Where its libraries may be installed.
    pub(crate) fn package_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.installation.package_folders.clone();
        folders.extend_from_slice(&self.language.read);
        for prefix in self.bin_folders().filter_map(Path::parent) {
            if !is_shared_prefix(prefix) {
                folders.push(prefix.to_owned());
            }
        }
        folders
    }

    /// The program that `path` would start, if it is a shim of Apple's, and else `path`.
    pub(crate) fn resolve_shim(&self, path: PathBuf) -> PathBuf {
        self.installation.environment.resolve_shim(path)
    }

    /// The first line of what the toolchain calls itself.
    pub fn version(&self) -> String {
        let answer = self.ask_version().unwrap_or_default();
        printable(answer.lines().next().unwrap_or("unknown version"))
    }

    fn ask_version(&self) -> Option<String> {
        let program = self
            .installation
            .programs
            .get(self.language.tools().next()?)?;
        ask(program, self.language.probe.version).or_log("ask a toolchain for its version")
    }

    /// The first call starts a process.
    pub(crate) fn release(&self) -> Release {
        *self.release.get_or_init(|| {
            if self.is_clang() {
                RELEASE_OF_CLANG
            } else {
                release_in(&self.version())
            }
        })
    }

    /// `placeholders`, followed by those that the toolchain itself fills in.
    pub(crate) fn placeholders_with(&self, placeholders: &[Placeholder]) -> Placeholders {
        [placeholders, &self.installation.placeholders].concat()
    }

    /// A job for `command` with its placeholders filled in, which may read the toolchain.
    pub(crate) fn job(
        &self,
        command: &[String],
        placeholders: &[Placeholder],
        folder: &Path,
        bounds: Bounds,
    ) -> Job {
        let placeholders = self.placeholders_with(placeholders);
        let words = expand(command, &placeholders);
        let mut argv: Vec<OsString> = words.into_iter().map(OsString::from).collect();
        if let Some(name) = command.first()
            && let Some(program) = self.installation.programs.get(name)
            && let Some(first) = argv.first_mut()
        {
            *first = program.into();
        }
        let mut job = Job::new(argv, folder, bounds);
        job.env.push(("PATH".to_owned(), self.search_path()));
        job.read.clone_from(&self.installation.readable);
        self.installation.environment.add_to(&mut job);
        for (name, value) in &self.language.env {
            let value = expand_word(value, &placeholders).join(" ");
            job.env.push((name.clone(), value.into()));
        }
        job
    }

    /// Like [`Self::job`], for a build. It may put files that the compiler needs into `folder`.
    pub(crate) fn build_job(
        &self,
        command: &[String],
        placeholders: &[Placeholder],
        folder: &Path,
        bounds: Bounds,
    ) -> io::Result<Job> {
        let mut job = self.job(command, placeholders, folder, bounds);
        let prepare = self.language.definition.compiler.prepare;
        prepare(&self.language, self.is_clang(), &mut job)?;
        self.installation.environment.add_to_build(&mut job);
        Ok(job)
    }

    /// Its compiler's output in the words that the language's patterns expect.
    pub(crate) fn as_gcc<'a>(&self, output: &'a str) -> Cow<'a, str> {
        if self.is_clang() {
            as_gcc(output).into()
        } else {
            output.into()
        }
    }

    /// The value of `PATH` for its jobs.
    fn search_path(&self) -> OsString {
        let mut path = OsString::new();
        for folder in self.bin_folders() {
            path.push(folder);
            path.push(":");
        }
        path.push(SYSTEM_PATH);
        path
    }
}

/// The release that a line of `--version` names. One that cannot be read counts as the oldest.
fn release_in(version: &str) -> Release {
    let without_remarks = pattern!(r"\(.*?\)").replace_all(version, "");
    let Some(found) = pattern!(r"(?:^| |go|v)(\d+)(?:\.(\d+))?").captures(&without_remarks) else {
        return Release::new(0, 0);
    };
    let number = |group: usize| found.get(group)?.as_str().parse().ok();
    Release::new(number(1).unwrap_or(0), number(2).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_read_from_each_kind_of_version_line() {
        for (line, major, minor) in [
            ("gcc (Debian 11.9.0-14) 12.2.0", 12, 2),
            ("go version go1.19.8 linux/amd64", 1, 19),
            ("v18.19.0", 18, 19),
            ("javac 21", 21, 0),
            ("unknown version", 0, 0),
        ] {
            assert_eq!(release_in(line), Release::new(major, minor), "{line}");
        }
    }
}
