//! Finds a language's programs on this machine, behind any shim, and what they need to read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use model::digest_of;
use model::text::{pattern, printable};
use sandbox::{Bounds, Job, SYSTEM_PATH};
use walkdir::WalkDir;

use super::files::create;
use super::probe::{ask, find, missing};
use super::surroundings::{HostEnvironment, is_shared_prefix};
use crate::languages::{Commands, Language, Placeholders, Release, as_gcc, expand};

/// What a toolchain may keep beside its `bin` folder. The last three are of Python's frameworks on macOS.
const PREFIX_PARTS: [&str; 11] = [
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "share",
    "conf",
    "pyvenv.cfg",
    "Python",
    "Python3",
    "Resources",
];
/// Homebrew's packages load each other from these.
const HOMEBREW_PARTS: [&str; 4] = ["Cellar", "opt", "lib", "etc/openssl@3/openssl.cnf"];
/// The gcc that clang is made to be like.
const RELEASE_OF_CLANG: Release = (12, 0);

/// A course's own library is small, and a whole compiler changes with its program.
const MOST_STAMPED_FILES: usize = 5000;

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub language: Language,
    /// The path of each program that the commands start.
    tools: BTreeMap<String, PathBuf>,
    pub(super) read: Vec<PathBuf>,
    packages: Vec<PathBuf>,
    values: Placeholders,
    surroundings: HostEnvironment,
    release: OnceLock<Release>,
    /// Whether it is clang where the language names gcc, as on a Mac.
    pub(super) is_clang: bool,
    /// Changes with the programs, their version and the language's settings.
    identity: blake3::Hash,
}

impl Hash for Toolchain {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity.hash(hasher);
    }
}

impl Toolchain {
    pub fn locate(language: &Language, surroundings: &HostEnvironment) -> Result<Self> {
        let mut toolchain = Self {
            language: language.clone(),
            tools: BTreeMap::new(),
            read: language.read.clone(),
            packages: Vec::new(),
            values: Vec::new(),
            surroundings: surroundings.clone(),
            release: OnceLock::new(),
            is_clang: false,
            identity: blake3::hash(b""),
        };
        let mut answer = String::new();
        let mut bin = None;
        for (index, name) in language.tools().enumerate() {
            let beside_first = bin
                .as_ref()
                .map(|bin: &PathBuf| bin.join(name))
                .filter(|path| path.is_file());
            let mut path = beside_first.map_or_else(|| find(name, language), Ok)?;
            path = surroundings.behind_shim(path);
            if index == 0 && !language.probe.arguments.is_empty() {
                answer = ask(&path, language.probe.arguments)
                    .with_context(|| format!("the {} toolchain does not run; check its installation, and this shell's `ulimit -a`", language.name))?;
                path = toolchain.follow_probe(name, &answer).unwrap_or(path);
                bin = path.parent().map(Path::to_owned);
            }
            toolchain.allow_program(&path);
            toolchain.tools.entry(name.to_owned()).or_insert(path);
        }
        // A build command of the course's own is not asked.
        let is_apples =
            answer.is_empty() && cfg!(target_os = "macos") && !language.has_flag("clang");
        toolchain.is_clang =
            language.definition.compiler.is_gcc && (answer.contains("clang version") || is_apples);
        let surveyed = (language.probe.survey)(&answer);
        let (read, values) =
            surveyed.ok_or_else(|| missing(language, "its compiler is not there"))?;
        toolchain.read.extend(read);
        toolchain.values = values;
        toolchain.values.extend([
            ("flags", language.flags.clone()),
            ("encoding", vec!["UTF-8".to_owned()]),
        ]);
        if let Some(start) = language.probe.etc {
            toolchain
                .read
                .extend(entries(Path::new("/etc"), |name| name.starts_with(start)));
        }
        toolchain.read.sort();
        toolchain.read.dedup();
        let stamps: Vec<_> = toolchain
            .tools
            .values()
            .map(|path| (path, stamp(path)))
            .collect();
        let course_files = stamps_below(&language.read);
        // Where the answer is about places, it holds settings of the moment too.
        let version = if language.probe.home_follows.is_none() {
            &answer
        } else {
            ""
        };
        let marker = language.probe.packages_follow;
        let folders = answer.lines().filter_map(|it| it.strip_prefix(marker?));
        toolchain.packages = folders.map(Into::into).collect();
        let packages: BTreeMap<_, _> = toolchain
            .packages
            .iter()
            .flat_map(|it| packages_in(it))
            .collect();
        let installed = (stamps, version, course_files, packages, surroundings);
        toolchain.identity = digest_of((&language.commands, installed));
        Ok(toolchain)
    }

    /// The folders of its programs.
    pub(super) fn bins(&self) -> impl Iterator<Item = &Path> {
        self.tools.values().filter_map(|tool| tool.parent())
    }

    /// The same programs, started otherwise.
    pub(super) fn with_commands(&self, commands: Commands) -> Self {
        let mut changed = self.clone();
        changed.identity = digest_of((self.identity, &commands, stamps_below(&commands.read)));
        changed.read.extend_from_slice(&commands.read);
        changed.values.insert(0, ("flags", commands.flags.clone()));
        changed.language.commands = commands;
        changed
    }

    /// Where its libraries are installed: those that it names, and a prefix of its own.
    pub(super) fn package_folders(&self) -> Vec<PathBuf> {
        let prefixes = self
            .bins()
            .filter_map(Path::parent)
            .filter(|it| !is_shared_prefix(it));
        let named = self.packages.iter().chain(&self.language.read).cloned();
        named.chain(prefixes.map(Path::to_owned)).collect()
    }

    /// The first line of what the toolchain calls itself.
    pub fn version(&self) -> String {
        let tool = self
            .language
            .tools()
            .next()
            .and_then(|name| self.tools.get(name));
        let answer = tool.and_then(|tool| ask(tool, self.language.probe.version).ok());
        printable(
            answer
                .as_deref()
                .and_then(|answer| answer.lines().next())
                .unwrap_or("unknown version"),
        )
    }

    /// A release that cannot be told is taken for the oldest.
    pub fn release(&self) -> Release {
        *self.release.get_or_init(|| {
            if self.is_clang {
                return RELEASE_OF_CLANG;
            }
            let version = pattern!(r"\(.*?\)")
                .replace_all(&self.version(), "")
                .into_owned();
            let found = pattern!(r"(?:^| |go|v)(\d+)(?:\.(\d+))?").captures(&version);
            let part = |at| {
                found
                    .as_ref()
                    .and_then(|it| it.get(at)?.as_str().parse().ok())
            };
            (part(1).unwrap_or(0), part(2).unwrap_or(0))
        })
    }

    /// `values`, and those of the placeholders that the toolchain itself fills.
    pub(super) fn with_own(&self, values: &[(&'static str, Vec<String>)]) -> Placeholders {
        [values, &self.values].concat()
    }

    /// A job for `command` with its placeholders filled in, which may read the toolchain.
    pub(super) fn job(
        &self,
        command: &[String],
        values: &[(&'static str, Vec<String>)],
        folder: &Path,
        bounds: Bounds,
    ) -> Job {
        let values = &self.with_own(values);
        let mut argv: Vec<OsString> = expand(command, values)
            .into_iter()
            .map(Into::into)
            .collect();
        if let (Some(first), Some(path)) = (
            argv.first_mut(),
            command.first().and_then(|name| self.tools.get(name)),
        ) {
            *first = path.into();
        }
        let mut job = Job::new(argv, folder, bounds);
        let mut search = OsString::new();
        for bin in self.bins() {
            search.extend([bin.as_os_str(), ":".as_ref()]);
        }
        search.push(SYSTEM_PATH);
        job.env.push(("PATH".to_owned(), search));
        job.read.clone_from(&self.read);
        self.surroundings.add_to(&mut job);
        for (name, value) in &self.language.env {
            job.env.push((
                name.clone(),
                expand(std::slice::from_ref(value), values).join(" ").into(),
            ));
        }
        job
    }

    /// A [`Self::job`] that builds in `folder`, and puts there what that needs.
    pub(super) fn build_job(
        &self,
        command: &[String],
        values: &[(&'static str, Vec<String>)],
        folder: &Path,
        bounds: Bounds,
    ) -> io::Result<Job> {
        let (mut job, definition) = (
            self.job(command, values, folder, bounds),
            self.language.definition,
        );
        for (name, text) in definition
            .compiler
            .for_clang
            .iter()
            .filter(|_| self.is_clang)
        {
            create(&folder.join(name))?.write_all(text.as_bytes())?;
        }
        (definition.compiler.conform)(&self.language, self.is_clang, &mut job);
        self.surroundings.add_to_build(&mut job);
        Ok(job)
    }

    /// What its compiler said, in the words that the language reads.
    pub(super) fn as_gcc<'a>(&self, said: &'a str) -> Cow<'a, str> {
        match self.is_clang {
            true => as_gcc(said).into(),
            false => said.into(),
        }
    }

    /// The program that a shim of Apple's stands for.
    pub(super) fn behind_shim(&self, path: PathBuf) -> PathBuf {
        self.surroundings.behind_shim(path)
    }

    /// The real program, where the probe's answer names it or its home.
    fn follow_probe(&mut self, name: &str, answer: &str) -> Option<PathBuf> {
        let marker = self.language.probe.home_follows?;
        let mut paths = answer
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix(marker))
            .map(Path::new);
        let first = paths.next().filter(|path| path.is_absolute())?;
        paths
            .filter(|path| path.is_absolute())
            .for_each(|prefix| self.allow_prefix(prefix));
        if first.is_file() {
            return Some(first.to_owned());
        }
        if !is_shared_prefix(first) {
            // Entry by entry, as distributions make some of them links.
            self.read.extend(entries(first, |_| true));
        }
        Some(first.join("bin").join(name)).filter(|path| path.is_file())
    }

    fn allow_program(&mut self, path: &Path) {
        for program in [Ok(path.to_owned()), path.canonicalize()]
            .into_iter()
            .flatten()
        {
            if let Some(prefix) = program
                .parent()
                .filter(|bin| bin.ends_with("bin"))
                .and_then(Path::parent)
            {
                self.allow_prefix(prefix);
            }
            let cellar = program.ancestors().find(|it| it.ends_with("Cellar"));
            let parts = cellar
                .into_iter()
                .flat_map(|it| HOMEBREW_PARTS.map(|part| it.with_file_name(part)));
            self.read.extend(parts.filter(|it| it.exists()));
            self.read.push(program);
        }
    }

    fn allow_prefix(&mut self, prefix: &Path) {
        if !is_shared_prefix(prefix) {
            // Conda keeps a compiler's headers and libraries in a folder named for the target.
            self.read.extend(entries(prefix, |name| {
                PREFIX_PARTS.contains(&name) || name.ends_with("-linux-gnu")
            }));
        }
    }
}

type Stamp = Option<(u64, i64, i64)>;

fn stamps_below(folders: &[PathBuf]) -> BTreeMap<PathBuf, Stamp> {
    let below = |folder| {
        WalkDir::new(folder)
            .into_iter()
            .flatten()
            .take(MOST_STAMPED_FILES)
    };
    let entries = folders.iter().flat_map(below);
    entries
        .map(|it| (it.path().to_owned(), stamp(it.path())))
        .collect()
}

fn stamp(path: &Path) -> Stamp {
    let file = fs::metadata(path).ok()?;
    Some((file.size(), file.mtime(), file.mtime_nsec()))
}

/// An installer replaces a package's files and its record. A folder also changes when Python
/// merely caches what it has compiled.
fn packages_in(folder: &Path) -> impl Iterator<Item = (PathBuf, [Stamp; 2])> + use<> {
    entries(folder, |name| name != "__pycache__")
        .into_iter()
        .map(|path| {
            let stamps = match path.is_dir() {
                true => ["__init__.py", "RECORD"].map(|it| stamp(&path.join(it))),
                false => [stamp(&path), None],
            };
            (path, stamps)
        })
}

fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| wanted(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
