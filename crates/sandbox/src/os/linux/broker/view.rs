//! Where a path leads for one run: its own `/tmp`, `/dev/shm`, program folder and user, and the
//! alias of its working folder.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::Job;
use crate::job::USER;
use crate::os::linux::file_rules::FileRules;
use crate::os::linux::overlay::{Overlay, Substitute};
use crate::os::posix::disk_usage::DiskUsage;
use crate::os::posix::tree::Tasks;
use crate::os::procinfo;
use crate::policy::linux::files::{COPIED_PROC_FILES, LIVE_PROC_FILES, PRIVATE_FOLDERS};
use crate::policy::linux::path_calls::PathUse;

// These are the names in the overlay. They are short, since a socket's whole path must be.
const SCRATCH_NAME: &str = "u";
const PRIVATE_NAMES: [&str; PRIVATE_FOLDERS.len()] = ["t", "v", "s"];
const PROGRAM_NAME: &str = "p";

/// Each name takes an inode, which the run is not charged for.
const MAX_LISTING: usize = 128;
const STREAMS: [&str; 4] = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd"];

pub enum Place {
    /// Where the path says. The rules decide.
    Real,
    Redirected(PathBuf),
    /// In a private folder that is still empty.
    Missing,
    /// Such as `/dev/stdin`, which means something else to the launcher.
    OwnProcess,
}

/// A folder that runs would share, and the name of this run's own in the overlay.
#[derive(Clone, Copy)]
struct PrivateFolder<'a> {
    seen: &'a Path,
    name: &'static str,
}

pub struct View<'a> {
    job: &'a Job,
    pub rules: &'a FileRules,
    /// The run's first process.
    root: i32,
    /// The names of the private folders that exist. Each is made at its first use.
    made: Vec<&'static str>,
    /// What the copy of the program folder took when it was made, at the first write.
    pub program_copy: Option<DiskUsage>,
    substitutes_made: usize,
    /// Why the launcher could not make a file for the run.
    pub overlay_error: Option<io::Error>,
}

impl<'a> View<'a> {
    pub fn new(job: &'a Job, rules: &'a FileRules, root: i32) -> Self {
        Self {
            job,
            rules,
            root,
            made: Vec::new(),
            program_copy: None,
            substitutes_made: 0,
            overlay_error: None,
        }
    }

    pub(crate) fn overlay(&self) -> &'a Overlay {
        &self.rules.confinement.overlay
    }

    /// Whether a path can now lead elsewhere, even for a call that only asks about it.
    pub(crate) fn has_redirections(&self) -> bool {
        self.program_copy.is_some() || !self.made.is_empty()
    }

    /// The scratch folder, which is the one above the working folder, comes first. It may lie in
    /// one of the others.
    fn private_folders(&self) -> impl Iterator<Item = PrivateFolder<'a>> + use<'a> {
        let scratch = PrivateFolder {
            seen: &self.rules.confinement.scratch,
            name: SCRATCH_NAME,
        };
        let others = PRIVATE_FOLDERS.into_iter().zip(PRIVATE_NAMES);
        std::iter::once(scratch).chain(others.map(|(seen, name)| PrivateFolder {
            seen: Path::new(seen),
            name,
        }))
    }

    /// The name by which the run knows a path in the overlay.
    pub(crate) fn as_seen(&self, real: &Path) -> Option<PathBuf> {
        let inner = real.strip_prefix(&self.overlay().writable).ok()?;
        if let Ok(rest) = inner.strip_prefix(PROGRAM_NAME) {
            return Some(below(self.job.program_folder.as_ref()?, rest));
        }
        self.private_folders()
            .find_map(|folder| Some(below(folder.seen, inner.strip_prefix(folder.name).ok()?)))
    }

    pub(crate) fn has_alias(&self) -> bool {
        self.job.folder_alias.is_some()
    }

    /// The name by which the run knows a path in its working folder, if that has an alias.
    pub(crate) fn with_alias(&self, real: &Path) -> Option<PathBuf> {
        let alias = self.job.folder_alias.as_ref()?;
        Some(below(alias, real.strip_prefix(&self.job.folder).ok()?))
    }

    /// Where a path leads, if the alias of the working folder changes that.
    pub(crate) fn without_alias(&self, given: &Path) -> Option<PathBuf> {
        let alias = self.job.folder_alias.as_ref()?;
        if normalize(given).starts_with(&self.job.folder) {
            return None;
        }
        // A relative path may leave the working folder by `..`, and so may one that names the alias.
        let seen = self.with_alias(given).unwrap_or_else(|| given.to_owned());
        let normal = normalize(&seen);
        match normal.strip_prefix(alias) {
            Ok(inner) => Some(below(&self.job.folder, inner)),
            Err(_) => seen.starts_with(alias).then_some(normal),
        }
    }

    /// `path` is absolute and normalized, and `task` is the thread that uses it.
    pub fn place_of(&mut self, path: &Path, usage: PathUse, task: i32, tasks: &Tasks) -> Place {
        self.in_program_folder(path, usage)
            .or_else(|| self.in_proc(path, usage, task, tasks))
            .or_else(|| self.anonymized(path, usage))
            .or_else(|| self.in_private_folder(path, usage))
            .unwrap_or(Place::Real)
    }

    fn in_program_folder(&mut self, path: &Path, usage: PathUse) -> Option<Place> {
        let top = self.job.program_folder.as_deref()?;
        let inner = path.strip_prefix(top).ok()?;
        let will_fail = || usage == PathUse::Create && path.exists();
        if self.program_copy.is_none() && usage.writes() && !is_python_cache(path) && !will_fail() {
            let copied = self.overlay().make_writable_copy(top, PROGRAM_NAME);
            self.program_copy = self.or_note_error(copied);
        }
        if self.program_copy.is_none() {
            return Some(Place::Real);
        }
        let copy = self.overlay().writable.join(PROGRAM_NAME);
        Some(Place::Redirected(below(&copy, inner)))
    }

    fn in_private_folder(&mut self, path: &Path, usage: PathUse) -> Option<Place> {
        let folder = self
            .private_folders()
            .find(|folder| path.starts_with(folder.seen))?;
        let inner = path.strip_prefix(folder.seen).ok()?;
        let is_scratch = folder.name == SCRATCH_NAME;
        let is_made = self.made.contains(&folder.name);
        let own = self.overlay().writable.join(folder.name);
        let mut parts = inner.iter();
        if let Some(first) = parts.next() {
            // The grader's folders, or a toolchain, may lie in the real one.
            let real = folder.seen.join(first);
            let may_be_real = is_scratch || parts.next().is_some();
            let is_only_real = || own.join(first).symlink_metadata().is_err() && real.exists();
            if self.rules.covers_anything_in(&real) || may_be_real && is_only_real() {
                return None;
            }
            if !is_made && !usage.creates() && usage != PathUse::LinkTarget {
                return Some(Place::Missing);
            }
        } else if is_scratch {
            return None;
        } else if usage == PathUse::Create && path.exists() {
            // `mkdir -p` fails so on its way to the working folder. With a folder of its own, the
            // run would have to stop at every call that names a path.
            return None;
        }
        if !is_made {
            let made = self.overlay().make_writable_folder(folder.name);
            self.or_note_error(made)?;
            self.made.push(folder.name);
        }
        Some(Place::Redirected(below(&own, inner)))
    }

    fn in_proc(
        &mut self,
        mut path: &Path,
        usage: PathUse,
        task: i32,
        tasks: &Tasks,
    ) -> Option<Place> {
        if path == Path::new("/dev/fd") {
            path = Path::new("/proc/self/fd");
        } else if STREAMS.iter().any(|stream| path.starts_with(stream)) {
            return Some(Place::OwnProcess);
        }
        let mut parts = path.strip_prefix("/proc").ok()?.iter();
        let owner = match parts.next()?.to_str()? {
            "self" | "thread-self" => *tasks.get(&task)?,
            number => number
                .parse()
                .ok()
                .filter(|&owner| procinfo::is_in_run(owner, tasks))?,
        };
        let parts: Vec<&str> = parts
            .map(|part| part.to_str().unwrap_or_default())
            .collect();
        if usage == PathUse::Read
            && let Some(substitute) = self.proc_substitute(owner, &parts)
            && let Some(place) = self.substitute(substitute)
        {
            return Some(place);
        }
        Some(Place::OwnProcess)
    }

    /// Landlock's rules are fixed before there is a second process, and are for a few files only.
    /// Of the others a run gets a copy. `parts` is a path in the `/proc` folder of `owner`.
    fn proc_substitute(&self, owner: i32, parts: &[&str]) -> Option<Substitute> {
        let copy = || {
            Some(Substitute::File(procinfo::read_bytes(
                owner,
                &parts.join("/"),
            )))
        };
        match *parts {
            // `getlogin` starts from it.
            ["loginuid"] => Some(Substitute::File(
                self.rules.confinement.user.to_string().into(),
            )),
            _ if !self.rules.policy().copies_proc_files() => None,
            [name] if owner == self.root && LIVE_PROC_FILES.contains(&name) => None,
            [name @ ("task" | "fd")] if owner != self.root => {
                let mut names = procinfo::list(owner, name);
                names.truncate(MAX_LISTING);
                Some(Substitute::Listing(names))
            }
            [name] | ["task", _, name] if COPIED_PROC_FILES.contains(&name) => copy(),
            ["fdinfo", _] => copy(),
            _ => None,
        }
    }

    /// Substitutes for the files that would name the machine's users, or the other runs.
    fn anonymized(&mut self, path: &Path, usage: PathUse) -> Option<Place> {
        if usage != PathUse::Read {
            return None;
        }
        let confinement = &self.rules.confinement;
        let (user, group) = (confinement.user, confinement.group);
        let substitute = if path == Path::new("/etc/passwd") {
            let home = self.job.home().display();
            Substitute::File(format!("{USER}:x:{user}:{group}:{USER}:{home}:/bin/sh\n").into())
        } else if path == Path::new("/etc/group") {
            Substitute::File(format!("{USER}:x:{group}:\n").into())
        } else if path == confinement.scratch {
            let own_paths = self.job.read.iter().chain([&self.job.folder]);
            let names = own_paths.filter_map(|own| own.strip_prefix(path).ok()?.iter().next());
            Substitute::Listing(names.map(Into::into).collect())
        } else {
            return None;
        };
        self.substitute(substitute)
    }

    /// The path of a copy of one of the machine's public settings, if this run may read them.
    pub(crate) fn copy_of_setting(&mut self, setting: &Path) -> Option<PathBuf> {
        if !self.job.may_read_system_settings {
            return None;
        }
        // Where there can be no copy, the call is denied as usual.
        self.make_substitute(Substitute::Copy(setting.to_owned()))
            .ok()
    }

    fn substitute(&mut self, substitute: Substitute) -> Option<Place> {
        let made = self.make_substitute(substitute);
        self.or_note_error(made).map(Place::Redirected)
    }

    fn make_substitute(&mut self, substitute: Substitute) -> io::Result<PathBuf> {
        let number = self.substitutes_made;
        self.substitutes_made += 1;
        self.overlay().make_substitute(number, substitute)
    }

    fn or_note_error<T>(&mut self, result: io::Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        // The run can put something of its own in the way.
        let is_runs_doing = matches!(
            error.kind(),
            ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty | ErrorKind::NotADirectory
        );
        if !is_runs_doing {
            self.overlay_error = Some(error);
        }
        None
    }
}

/// Python writes these beside each module that it imports, and does as well without.
pub fn is_python_cache(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

/// Removes `.` and `..`, as if no part were a link.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

/// Unlike `join`, this adds no slash for an empty path.
fn below(top: &Path, inner: &Path) -> PathBuf {
    top.iter().chain(inner).collect()
}
