//! Which files a program may open. The numbers are those of `linux/landlock.h`.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;

use super::home::Home;
use super::syscall::{list, syscall};
use crate::sandbox::{Job, commands};

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const MAKE_DEVICE: u64 = 1 << 6 | 1 << 11;
const TRUNCATE: u64 = 1 << 14;
const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
const FOR_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
const SCOPE_SOCKETS_AND_SIGNALS: u64 = 0b11;

const FIRST_ABI_WITH_MOVES: u32 = 2;
const FIRST_ABI_WITH_TRUNCATE: u32 = 3;
pub const FIRST_ABI_WITH_SIGNALS: u32 = 6;

/// Not all of `/usr`, `/etc` or `/opt`: courses keep things in `/usr/src` and the like.
const SYSTEM: &str = "/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share \
    /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include \
    /bin /lib /lib64 /nix/store /etc/ld.so.cache /etc/localtime /etc/timezone /etc/locale.alias \
    /etc/ssl/openssl.cnf /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /proc/stat \
    /sys/devices/system/cpu";
const WRITABLE_DEVICES: [&str; 2] = ["/dev/null", "/dev/zero"];

/// Each run adds a rule for its own `/proc` folder, which slows later runs a little.
const RUNS_PER_RULESET: u32 = 24;

pub fn abi() -> Result<u32, Errno> {
    // SAFETY: with the version flag, the call reads no memory.
    unsafe { syscall(libc::SYS_landlock_create_ruleset, [0, 0, 1]) }.map(|abi| abi as u32)
}

/// What holds for all of a launcher's runs.
pub struct Site {
    pub abi: u32,
    pub secrets: Vec<PathBuf>,
    pub scratch: PathBuf,
    pub home: Home,
    /// The user and the group.
    pub ids: (u32, u32),
}

pub struct Confinement {
    site: Rc<Site>,
    /// Successive cases of one program share their rules.
    last: Option<Rules>,
}

pub struct Rules {
    pub site: Rc<Site>,
    ruleset: OwnedFd,
    handled: u64,
    folder: PathBuf,
    read: Vec<PathBuf>,
    /// The real paths that have a rule for reading.
    readable: Vec<PathBuf>,
    runs: u32,
}

impl Confinement {
    pub fn new(site: Site) -> Self {
        let site = Rc::new(site);
        Self { site, last: None }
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
        // ABI 2 adds moving between folders, and 3 truncation. Seccomp denies sockets and ioctls.
        let handled = (1 << (12 + self.site.abi.min(FIRST_ABI_WITH_TRUNCATE))) - 1;
        let scoped = if self.site.abi >= FIRST_ABI_WITH_SIGNALS {
            SCOPE_SOCKETS_AND_SIGNALS
        } else {
            0
        };
        let attributes = [handled, 0, scoped];
        // SAFETY: older kernels accept the longer structure while its tail is zero, and the new
        // descriptor has no other owner.
        let ruleset = unsafe {
            let args = [attributes.as_ptr() as usize, size_of_val(&attributes), 0];
            OwnedFd::from_raw_fd(syscall(libc::SYS_landlock_create_ruleset, args)? as RawFd)
        };
        let mut rules = Rules {
            site: Rc::clone(&self.site),
            readable: Vec::new(),
            ruleset,
            handled,
            folder: job.folder.clone(),
            read: job.read.clone(),
            runs: 0,
        };
        let readable = SYSTEM
            .split(' ')
            .map(Path::new)
            .chain(job.read.iter().map(PathBuf::as_path));
        for real in readable.filter_map(|path| path.canonicalize().ok()) {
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
            rules.allow(Path::new(device), READ_FILE | WRITE_FILE | TRUNCATE)?;
        }
        for folder in rules.writable() {
            rules.allow(folder, !MAKE_DEVICE)?;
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
    pub fn descriptor(&self) -> RawFd {
        self.ruleset.as_raw_fd()
    }

    pub fn writable(&self) -> [&Path; 2] {
        [&self.folder, &self.site.home.own]
    }

    /// What Landlock will say of a real path.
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

    pub fn allows_moves(&self) -> bool {
        self.site.abi >= FIRST_ABI_WITH_MOVES
    }

    pub fn scopes_signals(&self) -> bool {
        self.site.abi >= FIRST_ABI_WITH_SIGNALS
    }

    /// Other processes' folders would tell the grader's command line.
    pub fn allow_proc_of(&self, pid: i32) -> Result<OwnedFd> {
        let path = PathBuf::from(format!("/proc/{pid}"));
        self.allow(&path, READ_FILE | READ_DIR)
            .context("Landlock: the program's own /proc folder")
    }

    /// A rule on a link allows nothing of its target.
    fn allow(&self, path: &Path, access: u64) -> Result<OwnedFd, Errno> {
        #[repr(C, packed)]
        struct PathBeneath(u64, RawFd);

        let file = rustix::fs::open(
            path,
            OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode).is_dir();
        let possible = self.handled & if is_folder { u64::MAX } else { FOR_FILES };
        let rule = PathBeneath(access & possible, file.as_raw_fd());
        // SAFETY: the rule has the layout of `landlock_path_beneath_attr`, which is rule type 1.
        unsafe {
            syscall(
                libc::SYS_landlock_add_rule,
                [self.descriptor() as usize, 1, &raw const rule as usize, 0],
            )
        }?;
        Ok(file)
    }
}
