//! Where a path leads for one run: its own `/tmp`, `/dev/shm`, program folder and user.

use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotADirectory};
use std::path::{Component, Path, PathBuf};

use model::Bytes;

use super::calls::Use;
use super::home::{Gift, Home};
use super::rules::{LIVE_PROC_FILES, Rules};
use crate::Job;
use crate::job::USER;
use crate::os::posix::tree::Tasks;
use crate::os::table;

const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// The names of the run's own: of the folder above the working one, and of each of `SHARED`.
const OWN: [&str; 4] = ["u", "t", "v", "s"];
const PROGRAM: &str = "p";
/// Each name takes an inode, which the run is not charged for.
const LONGEST_LISTING: usize = 128;
/// What any of a run's processes may read of another's `/proc` folder.
const PROC_FILES: &str = "auxv cgroup children cmdline comm environ io limits maps mountinfo mounts \
    numa_maps oom_score oom_score_adj sched schedstat smaps smaps_rollup stat statm status wchan";

pub enum Place {
    /// Where it says. The rules decide.
    Real,
    Moved(PathBuf),
    /// In a folder of the run's own that is still empty.
    Missing,
    /// Such as `/dev/stdin`, which means something else to the launcher.
    OwnProcess,
}

pub struct View<'a> {
    job: &'a Job,
    pub rules: &'a Rules,
    root: i32,
    made: [bool; OWN.len()],
    /// What the copy of the program folder held when it was made.
    pub copied: Option<(Bytes, u32)>,
    gifts: usize,
    /// Why the launcher could not make a file for the run.
    pub failure: Option<std::io::Error>,
}

impl<'a> View<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules, root: i32) -> Self {
        Self {
            job,
            rules,
            root,
            made: [false; _],
            copied: None,
            gifts: 0,
            failure: None,
        }
    }

    pub fn home(&self) -> &'a Home {
        &self.rules.site.home
    }

    /// Whether a path can now lead elsewhere, even for a call that only looks.
    pub fn is_in_use(&self) -> bool {
        self.copied.is_some() || self.made.contains(&true)
    }

    /// Each folder that runs would share, with the name of this run's own.
    fn shared(&self) -> impl Iterator<Item = (&'a Path, &'static str)> + use<'a> {
        let tops = [self.rules.site.scratch.as_path()].into_iter();
        tops.chain(SHARED.map(Path::new)).zip(OWN)
    }

    /// The name by which the run knows a path that has been moved.
    pub fn as_seen(&self, real: &Path) -> Option<PathBuf> {
        let inner = real.strip_prefix(&self.home().own).ok()?;
        let program = self.job.program_folder.as_deref().map(|top| (top, PROGRAM));
        (self.shared().chain(program))
            .find_map(|(top, name)| Some(below(top, inner.strip_prefix(name).ok()?)))
    }

    /// `path` is absolute and tidy.
    pub fn place(&mut self, path: &Path, usage: Use, task: i32, tasks: &Tasks) -> Place {
        let place = (self.in_program_folder(path, usage))
            .or_else(|| self.in_proc(path, usage, task, tasks))
            .or_else(|| (usage == Use::Read).then(|| self.stand_in(path))?)
            .or_else(|| self.in_shared_folder(path, usage));
        place.unwrap_or(Place::Real)
    }

    fn in_program_folder(&mut self, path: &Path, usage: Use) -> Option<Place> {
        let top = self.job.program_folder.as_deref()?;
        let inner = path.strip_prefix(top).ok()?;
        let is_in_vain = || usage == Use::Make && path.exists();
        if self.copied.is_none() && usage.writes() && !is_cache(path) && !is_in_vain() {
            let copied = self.home().copy_to_own(top, PROGRAM);
            self.copied = self.noting_failure(copied);
        }
        Some(match self.copied {
            Some(_) => Place::Moved(below(&self.home().own.join(PROGRAM), inner)),
            None => Place::Real,
        })
    }

    fn in_shared_folder(&mut self, path: &Path, usage: Use) -> Option<Place> {
        let (index, (top, name)) = self
            .shared()
            .enumerate()
            .find(|it| path.starts_with(it.1.0))?;
        let (inner, is_scratch) = (path.strip_prefix(top).ok()?, index == 0);
        if is_scratch && path == top {
            return None;
        }
        let own = self.home().own.join(name);
        if let Some(first) = inner.iter().next() {
            // The grader's folders, or a toolchain, may lie in the real one.
            let real = top.join(first);
            let may_be_real = is_scratch || inner.iter().nth(1).is_some();
            if self.rules.knows(&real)
                || may_be_real && own.join(first).symlink_metadata().is_err() && real.exists()
            {
                return None;
            }
            if !self.made[index] && !usage.creates() && usage != Use::Point {
                return Some(Place::Missing);
            }
        }
        if !self.made[index] {
            let made = self.home().make_own(name);
            self.noting_failure(made)?;
            self.made[index] = true;
        }
        Some(Place::Moved(below(&own, inner)))
    }

    /// Landlock's rules are fixed before there is a second process, and are for a few files only. Of
    /// the others a run gets a copy.
    fn in_proc(&mut self, path: &Path, usage: Use, task: i32, tasks: &Tasks) -> Option<Place> {
        let streams = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd"];
        let path = match path {
            _ if path == Path::new("/dev/fd") => Path::new("/proc/self/fd"),
            _ if streams.iter().any(|it| path.starts_with(it)) => return Some(Place::OwnProcess),
            _ => path,
        };
        let mut parts = path.strip_prefix("/proc").ok()?.iter();
        let owner = match parts.next()?.to_str()? {
            "self" | "thread-self" => *tasks.get(&task)?,
            number => number
                .parse()
                .ok()
                .filter(|&it| table::is_among(it, tasks))?,
        };
        let parts: Vec<_> = parts.map(|it| it.to_str().unwrap_or_default()).collect();
        let gift = match parts[..] {
            // `getlogin` starts from it.
            ["loginuid"] if usage == Use::Read => {
                Some(Gift::File(self.rules.site.ids.0.to_string().into()))
            }
            _ if self.rules.site.is_proxied() || usage != Use::Read => None,
            [name] if owner == self.root && LIVE_PROC_FILES.contains(&name) => None,
            [name @ ("task" | "fd")] if owner != self.root => Some(Gift::Listing(
                table::names(owner, name)
                    .into_iter()
                    .take(LONGEST_LISTING)
                    .collect(),
            )),
            [name] | ["task", _, name] if PROC_FILES.split(' ').any(|it| it == name) => {
                Some(Gift::File(table::bytes(owner, &parts.join("/"))))
            }
            ["fdinfo", _] => Some(Gift::File(table::bytes(owner, &parts.join("/")))),
            _ => None,
        };
        (gift.and_then(|gift| self.give(gift))).or(Some(Place::OwnProcess))
    }

    /// The real ones name the machine's users, and the other runs.
    fn stand_in(&mut self, path: &Path) -> Option<Place> {
        let site = &self.rules.site;
        let (user, group) = site.ids;
        let gift = if path == Path::new("/etc/passwd") {
            let home = self.job.folder.display();
            Gift::File(format!("{USER}:x:{user}:{group}:{USER}:{home}:/bin/sh\n").into())
        } else if path == Path::new("/etc/group") {
            Gift::File(format!("{USER}:x:{group}:\n").into())
        } else if path == site.scratch {
            let known = self.job.read.iter().chain([&self.job.folder]);
            let names = known.filter_map(|it| it.strip_prefix(path).ok()?.iter().next());
            Gift::Listing(names.map(Into::into).collect())
        } else {
            return None;
        };
        self.give(gift)
    }

    /// The path of a copy of one of the machine's public settings, if this run is to have them.
    pub fn lend(&mut self, setting: &Path) -> Option<PathBuf> {
        if !self.job.may_read_system_settings {
            return None;
        }
        self.gifts += 1;
        let copy = Gift::Copy(setting.to_owned());
        self.home().give(self.gifts - 1, copy).ok()
    }

    fn give(&mut self, gift: Gift) -> Option<Place> {
        let given = self.home().give(self.gifts, gift);
        self.gifts += 1;
        self.noting_failure(given).map(Place::Moved)
    }

    fn noting_failure<T>(&mut self, result: std::io::Result<T>) -> Option<T> {
        // The run can put something of its own in the way.
        let is_own_doing = |kind| matches!(kind, AlreadyExists | DirectoryNotEmpty | NotADirectory);
        result
            .map_err(|error| {
                self.failure = Some(error)
                    .filter(|it| !is_own_doing(it.kind()))
                    .or(self.failure.take())
            })
            .ok()
    }
}

/// Python writes these beside each module that it imports, and does as well without.
pub fn is_cache(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

/// Without `.` and `..`, as if no part were a link.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

/// Unlike `join`, it adds no slash for an empty path.
fn below(top: &Path, inner: &Path) -> PathBuf {
    top.iter().chain(inner).collect()
}
