//! The policy's rules on files, worked out for one job. They go into a Landlock ruleset, and are
//! also kept as paths, for the proxy and to tell what will be denied.

use std::collections::BTreeSet;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use anyhow::{Context, Result};
use rustix::io::Errno;

use super::landlock::{Access, Ruleset};
use super::overlay::Overlay;
use super::pinned::Pinned;
use crate::policy::Policy;
use crate::policy::linux::files::{
    LIVE_PROC_FILES, MACHINE_SETTINGS, PREFIX_SETTINGS, SYSTEM, WRITABLE_DEVICES,
};
use crate::wire::Setup;
use crate::{Job, console_commands, folder};

/// Each run adds rules for its own `/proc` folder, which slows later runs a little.
const RUNS_PER_RULESET: u32 = 24;

/// What holds for all of a launcher's runs.
pub struct Confinement {
    pub policy: Policy,
    pub secrets: Vec<PathBuf>,
    pub scratch: PathBuf,
    pub overlay: Overlay,
    pub user: u32,
    pub group: u32,
}

impl Confinement {
    pub fn new(policy: Policy, setup: &Setup, own_folder: &Path) -> io::Result<Self> {
        Ok(Self {
            policy,
            secrets: setup.secrets.clone(),
            scratch: setup.scratch.clone(),
            overlay: Overlay::new(own_folder)?,
            user: rustix::process::getuid().as_raw(),
            group: rustix::process::getgid().as_raw(),
        })
    }
}

/// Keeps the last job's rules, as successive cases of one program can share them.
pub struct RulesCache {
    confinement: Rc<Confinement>,
    /// The real paths of those of [`SYSTEM`] that exist.
    system: BTreeSet<PathBuf>,
    last: Option<FileRules>,
}

impl RulesCache {
    pub fn new(confinement: Confinement) -> Self {
        Self {
            confinement: Rc::new(confinement),
            system: SYSTEM.iter().flat_map(fs::canonicalize).collect(),
            last: None,
        }
    }

    pub fn rules_for(&mut self, job: &Job) -> Result<&FileRules> {
        let rules = match self.last.take() {
            Some(rules) if rules.can_serve(job) => rules,
            _ => FileRules::new(&self.confinement, &self.system, job).context("Landlock")?,
        };
        let rules = self.last.insert(rules);
        rules.runs += 1;
        Ok(rules)
    }
}

pub struct FileRules {
    pub confinement: Rc<Confinement>,
    ruleset: Option<Ruleset>,
    working_folder: PathBuf,
    /// What the job asks to read, as it names that.
    requested: Vec<PathBuf>,
    /// The real paths that have a rule for reading.
    readable: Vec<PathBuf>,
    runs: u32,
}

impl FileRules {
    fn new(confinement: &Rc<Confinement>, system: &BTreeSet<PathBuf>, job: &Job) -> Result<Self> {
        let mut rules = Self {
            confinement: Rc::clone(confinement),
            ruleset: confinement
                .policy
                .landlock_abi
                .map(Ruleset::new)
                .transpose()?,
            working_folder: job.folder.clone(),
            requested: job.read.clone(),
            readable: Vec::new(),
            runs: 0,
        };
        for real in system {
            rules.allow_reading_but_secrets(real)?;
        }
        for real in job.read.iter().flat_map(fs::canonicalize) {
            rules.allow_reading_but_secrets(&real)?;
        }
        rules.allow_reading(&confinement.overlay.read_only)?;
        rules.allow_reading(&console_commands::folder_in(&confinement.scratch))?;
        for device in WRITABLE_DEVICES {
            rules.allow(Path::new(device), Access::Write)?;
        }
        for folder in rules.own_folders() {
            rules.allow(folder, Access::Write)?;
        }
        Ok(rules)
    }

    fn can_serve(&self, job: &Job) -> bool {
        self.runs < RUNS_PER_RULESET
            && self.working_folder == job.folder
            && self.requested == job.read
    }

    /// Landlock can only allow, so a folder with a secret in it is allowed entry by entry.
    fn allow_reading_but_secrets(&mut self, path: &Path) -> Result<()> {
        let secrets = &self.confinement.secrets;
        if !secrets.iter().any(|secret| secret.starts_with(path)) {
            return match self.allow_reading(path) {
                // What the grader cannot reach, the program cannot either.
                Ok(()) | Err(Errno::NOENT | Errno::ACCESS) => Ok(()),
                Err(error) => Err(error).with_context(|| path.display().to_string()),
            };
        }
        if secrets.iter().any(|secret| secret == path) {
            return Ok(());
        }
        for name in folder::list(path).into_iter().flatten() {
            self.allow_reading_but_secrets(&path.join(name))?;
        }
        Ok(())
    }

    fn allow_reading(&mut self, path: &Path) -> Result<(), Errno> {
        self.allow(path, Access::Read)?;
        self.readable.push(path.to_owned());
        Ok(())
    }

    /// A rule on a link allows nothing of its target.
    fn allow(&self, path: &Path, access: Access) -> Result<Pinned, Errno> {
        let file = Pinned::new(path, false)?;
        if let Some(ruleset) = &self.ruleset {
            ruleset.allow(&file, access)?;
        }
        Ok(file)
    }

    /// Lets a process read its own `/proc` folder, for as long as the returned files are kept.
    pub fn allow_proc_of(&self, pid: i32) -> Result<Vec<Pinned>, Errno> {
        let folder = PathBuf::from(format!("/proc/{pid}"));
        if !self.policy().copies_proc_files() {
            return Ok(vec![self.allow(&folder, Access::Read)?]);
        }
        let mut pinned = vec![self.allow(&folder, Access::List)?];
        for name in LIVE_PROC_FILES {
            pinned.push(self.allow(&folder.join(name), Access::Read)?);
        }
        Ok(pinned)
    }

    pub fn policy(&self) -> Policy {
        self.confinement.policy
    }

    pub fn landlock_ruleset(&self) -> Option<BorrowedFd<'_>> {
        self.ruleset.as_ref().map(Ruleset::descriptor)
    }

    /// The real paths of what the run may read and not write.
    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    /// The folders that the run may write in.
    pub fn own_folders(&self) -> [&Path; 2] {
        [&self.working_folder, &self.confinement.overlay.writable]
    }

    pub fn may_write(&self, real: &Path) -> bool {
        let devices = WRITABLE_DEVICES.map(Path::new);
        self.own_folders()
            .into_iter()
            .chain(devices)
            .any(|top| is_within(real, top))
    }

    pub fn may_read(&self, real: &Path) -> bool {
        // The job's own files come last, and are asked for most.
        self.may_write(real) || self.readable.iter().rev().any(|top| is_within(real, top))
    }

    /// Whether something that is given to the run, or kept from it, lies at or below `top`.
    pub fn covers_anything_in(&self, top: &Path) -> bool {
        let lists = [&self.confinement.secrets, &self.requested, &self.readable];
        is_within(&self.working_folder, top)
            || lists.into_iter().flatten().any(|path| is_within(path, top))
    }

    /// The folder of a toolchain's or the machine's settings that holds a real path.
    pub fn settings_folder_of<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let bins = self.readable.iter().filter(|path| path.ends_with("bin"));
        let prefixes = bins.filter_map(|bin| bin.parent());
        let mut tops = prefixes
            .flat_map(|prefix| PREFIX_SETTINGS.map(|name| prefix.join(name)))
            .chain(MACHINE_SETTINGS.map(PathBuf::from));
        tops.find_map(|top| real.ancestors().find(|folder| *folder == top))
    }
}

/// `Path::starts_with` for normalized paths, at a fraction of its cost.
fn is_within(path: &Path, top: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let top = top.as_os_str().as_encoded_bytes();
    matches!(path.strip_prefix(top), Some([] | [b'/', ..]))
}
