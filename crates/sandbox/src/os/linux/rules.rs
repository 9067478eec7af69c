//! Which files a program may use.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use model::Tier;
use rustix::io::Errno;

use super::home::Home;
use super::landlock::{
    FIRST_ABI_WITH_MOVES, FIRST_ABI_WITH_SIGNALS, READ, READ_DIR, Ruleset, WRITE,
};
use super::pinned::Pinned;
use crate::folder::list;
use crate::{Job, commands};

/// Not all of `/usr`, `/etc` or `/opt`: courses keep things in `/usr/src` and the like.
const SYSTEM: &str = "/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include \
    /usr/share /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include \
    /bin /lib /lib32 /lib64 /nix/store /etc/ld.so.cache /etc/localtime /etc/timezone /etc/locale.alias \
    /etc/mime.types /etc/ssl/openssl.cnf /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo \
    /proc/stat /sys/devices/system/cpu";
const WRITABLE_DEVICES: [&str; 2] = ["/dev/null", "/dev/zero"];
/// Where the machine keeps the settings that libraries look at.
const MACHINE_SETTINGS: [&str; 4] = ["/etc", "/proc", "/sys", "/var/cache"];
/// The same for a prefix that programs are installed in, such as `/usr/local` or conda's.
const PREFIX_SETTINGS: [&str; 5] = ["etc", "share", "var/cache", "ssl", "fonts"];
/// The files of its `/proc` folder that the first process reads itself, and not as a copy.
pub const LIVE_PROC_FILES: [&str; 3] = ["maps", "stat", "status"];

/// Each run adds rules for its own `/proc` folder, which slows later runs a little.
const RUNS_PER_RULESET: u32 = 24;

/// What holds for all of a launcher's runs.
pub struct Site {
    pub tier: Tier,
    /// Of Landlock, or 0.
    pub abi: u32,
    pub secrets: Vec<PathBuf>,
    pub scratch: PathBuf,
    pub home: Home,
    /// The user and the group.
    pub ids: (u32, u32),
}

impl Site {
    pub fn is_traced(&self) -> bool {
        self.tier.is_traced()
    }

    /// Whether the launcher makes the calls on files.
    pub fn is_proxied(&self) -> bool {
        !matches!(self.tier, Tier::Landlock | Tier::LandlockBlind)
    }

    pub fn scopes_signals(&self) -> bool {
        self.abi >= FIRST_ABI_WITH_SIGNALS
    }
}

pub struct Confinement {
    site: Rc<Site>,
    /// The real paths of those of `SYSTEM` that are there.
    system: BTreeSet<PathBuf>,
    /// Successive cases of one program share their rules.
    last: Option<Rules>,
}

pub struct Rules {
    pub site: Rc<Site>,
    ruleset: Option<Ruleset>,
    folder: PathBuf,
    read: Vec<PathBuf>,
    /// The real paths that have a rule for reading.
    readable: Vec<PathBuf>,
    runs: u32,
}

impl Confinement {
    pub fn new(site: Site) -> Self {
        let site = Rc::new(site);
        let system = SYSTEM.split(' ').flat_map(fs::canonicalize).collect();
        Self {
            site,
            system,
            last: None,
        }
    }

    pub fn rules_for(&mut self, job: &Job) -> Result<&Rules> {
        let fits = |rules: &Rules| {
            rules.runs < RUNS_PER_RULESET && rules.folder == job.folder && rules.read == job.read
        };
        let rules = match self.last.take() {
            Some(rules) if fits(&rules) => rules,
            _ => self.build(job).context("Landlock")?,
        };
        let rules = self.last.insert(rules);
        rules.runs += 1;
        Ok(rules)
    }

    fn build(&self, job: &Job) -> Result<Rules> {
        let ruleset = (self.site.abi > 0)
            .then(|| Ruleset::new(self.site.abi))
            .transpose()?;
        let mut rules = Rules {
            site: Rc::clone(&self.site),
            readable: Vec::new(),
            ruleset,
            folder: job.folder.clone(),
            read: job.read.clone(),
            runs: 0,
        };
        let own = job.read.iter().flat_map(fs::canonicalize);
        for real in self.system.iter().cloned().chain(own) {
            self.allow_but_secrets(&mut rules, &real)?;
        }
        for path in [
            self.site.home.given.clone(),
            commands::folder_in(&self.site.scratch),
        ] {
            rules.allow(&path, READ)?;
            rules.readable.push(path);
        }
        for device in WRITABLE_DEVICES {
            rules.allow(Path::new(device), WRITE)?;
        }
        for folder in rules.writable() {
            rules.allow(folder, WRITE)?;
        }
        Ok(rules)
    }

    /// Landlock can only allow, so a folder with a secret in it is allowed entry by entry.
    fn allow_but_secrets(&self, rules: &mut Rules, path: &Path) -> Result<()> {
        if !self
            .site
            .secrets
            .iter()
            .any(|secret| secret.starts_with(path))
        {
            match rules.allow(path, READ) {
                Ok(_) => rules.readable.push(path.to_owned()),
                // What the grader cannot reach, the program cannot either.
                Err(Errno::NOENT | Errno::ACCESS) => {}
                Err(error) => return Err(error).with_context(|| path.display().to_string()),
            }
        } else if !self.site.secrets.iter().any(|secret| secret == path) {
            for name in list(path).into_iter().flatten() {
                self.allow_but_secrets(rules, &path.join(name))?;
            }
        }
        Ok(())
    }
}

/// `Path::starts_with` for tidy paths, at a fraction of its cost.
fn is_within(path: &Path, top: &Path) -> bool {
    let [path, top] = [path, top].map(|it| it.as_os_str().as_encoded_bytes());
    matches!(path.strip_prefix(top), Some([] | [b'/', ..]))
}

impl Rules {
    pub fn descriptor(&self) -> Option<RawFd> {
        self.ruleset.as_ref().map(Ruleset::descriptor)
    }

    pub fn writable(&self) -> [&Path; 2] {
        [&self.folder, &self.site.home.own]
    }

    /// Whether the run may use a real path.
    pub fn allows(&self, real: &Path, writes: bool) -> bool {
        let devices = WRITABLE_DEVICES.map(Path::new);
        let readable = self.readable.iter().rev().filter(|_| !writes);
        (self.writable().into_iter().chain(devices))
            .chain(readable.map(PathBuf::as_path))
            .any(|top| is_within(real, top))
    }

    /// Whether something that is given to the run, or kept from it, lies at or below `path`.
    pub fn knows(&self, path: &Path) -> bool {
        let all = [&self.site.secrets, &self.read, &self.readable];
        is_within(&self.folder, path) || all.into_iter().flatten().any(|it| is_within(it, path))
    }

    /// The folder of the machine's or a toolchain's settings that holds a real path.
    pub fn settings_folder_of<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let bins = self.readable.iter().filter(|path| path.ends_with("bin"));
        let prefixes = bins.filter_map(|bin| bin.parent());
        let mut tops = prefixes
            .flat_map(|prefix| PREFIX_SETTINGS.map(|name| prefix.join(name)))
            .chain(MACHINE_SETTINGS.map(PathBuf::from));
        tops.find_map(|top| real.ancestors().find(|folder| *folder == top))
    }

    pub fn allows_moves(&self) -> bool {
        self.site.abi >= FIRST_ABI_WITH_MOVES || self.site.is_proxied()
    }

    /// Other processes' folders would tell the grader's command line, and `net` in any of them names
    /// the sockets of all runs. The rules last as long as the files that are returned.
    pub fn allow_proc_of(&self, pid: i32) -> Result<Vec<Pinned>, Errno> {
        let folder = PathBuf::from(format!("/proc/{pid}"));
        if self.site.tier != Tier::Landlock {
            // The launcher opens files itself, or cannot hand out copies.
            return Ok(vec![self.allow(&folder, READ)?]);
        }
        let mut pinned = vec![self.allow(&folder, READ_DIR)?];
        for name in LIVE_PROC_FILES {
            pinned.push(self.allow(&folder.join(name), READ)?);
        }
        Ok(pinned)
    }

    /// A rule on a link allows nothing of its target.
    fn allow(&self, path: &Path, access: u64) -> Result<Pinned, Errno> {
        let file = Pinned::new(path, false)?;
        (self.ruleset.iter()).try_for_each(|it| it.allow(&file, access))?;
        Ok(file)
    }
}
