//! Decides the calls on files.
//!
//! One that Landlock checks goes ahead, perhaps with another path. One that it does not check is
//! never passed, as another thread could change the path: the launcher makes it, on a pinned file.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::path::Arg;

use super::calls::{self, PathArgument, Use};
use super::denials::Denials;
use super::detour::Argument;
use super::live_folder::Pinned;
use super::syscall::{chmod, syscall};
use super::tracee::{CallInfo, Tracee};
use super::view::{Place, View, tidy};

pub enum Decision {
    Pass,
    /// Pass with these arguments changed, and look at the result.
    Follow(Vec<(usize, Argument)>),
    Answer(Result<usize, Errno>),
    Postpone,
}

/// A stopped call, and all that it takes to decide it.
pub struct Request<'a, 'run> {
    pub task: Tracee,
    pub call: &'a CallInfo,
    /// Each thread of the run, with its process.
    pub tasks: &'a BTreeMap<i32, i32>,
    pub view: &'a mut View<'run>,
    pub denials: &'a mut Denials,
}

pub struct Located {
    pub path: PathBuf,
    pub is_moved: bool,
}

impl Request<'_, '_> {
    pub fn decide_paths(&mut self, arguments: &[PathArgument]) -> Result<Decision, Errno> {
        let name = calls::name(self.call.number());
        if matches!(&*name, "chmod" | "chown" | "truncate" | "utimensat") {
            return self.change(&name, arguments.first().copied());
        }
        let (mut changes, mut folders) = (Vec::new(), Vec::new());
        for argument in arguments {
            // The kernel has its own answer for a bad address, or for no path.
            let given = self.task.read_path(self.call.args[argument.index]);
            let Some(given) = given.ok().filter(|it| !it.is_empty()) else {
                continue;
            };
            let flags = self.call.args[argument.index + 1] as i32;
            let usage = match argument.usage {
                Use::Point if !given.starts_with(b"/") => continue,
                // Shells ask in this way whether there is a terminal.
                Use::Open if given == b"/dev/tty" && flags & libc::O_NONBLOCK != 0 => continue,
                Use::Open => Use::of_open(flags),
                usage => usage,
            };
            let found = self.locate(self.folder_of(argument), &given, usage)?;
            if found.is_moved {
                let bytes = [found.path.as_os_str().as_bytes(), b"\0"].concat();
                changes.push((argument.index, Argument::Bytes(bytes)));
            }
            folders.push(found.path.parent().map(tidy));
        }
        let changes_folder = matches!(&folders[..], [from, to] if from != to) && name != "symlink";
        if changes_folder && !self.view.rules.allows_moves() {
            (self.denials).note(self.call.number(), "from one folder into another", false);
        }
        Ok(match changes.is_empty() && name != "readlink" {
            true => Decision::Pass,
            false => Decision::Follow(changes),
        })
    }

    fn folder_of(&self, argument: &PathArgument) -> i32 {
        match argument.has_folder {
            true => self.call.args[argument.index - 1] as i32,
            false => libc::AT_FDCWD,
        }
    }

    fn link_to(&self, descriptor: i32) -> PathBuf {
        PathBuf::from(match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.task.0),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.task.0),
        })
    }

    /// Finds where a path leads for this run, and notes if Landlock will refuse it.
    pub fn locate(&mut self, folder: i32, given: &[u8], usage: Use) -> Result<Located, Errno> {
        let mut whole = PathBuf::from(OsStr::from_bytes(given));
        if whole.is_relative() {
            let link = self.link_to(folder);
            whole = fs::read_link(&link).unwrap_or(link).join(whole);
        }
        let seen = self.view.as_seen(&whole);
        let path = tidy(seen.as_ref().unwrap_or(&whole));
        let (number, rules) = (self.call.number(), self.view.rules);
        let mut moved = match self.view.place(&path, usage, self.task.0, self.tasks) {
            Place::Moved(moved) => moved,
            Place::Missing => {
                // Before this call, the run could see that the real one exists.
                self.denials.note_path(number, &path, usage, rules);
                return Err(Errno::NOENT);
            }
            Place::OwnProcess => whole.clone(),
            Place::Real => {
                let real = if seen.is_some() { path } else { whole.clone() };
                self.denials.note_path(number, &real, usage, rules);
                real
            }
        };
        if moved == whole {
            return Ok(Located {
                path: whole,
                is_moved: false,
            });
        }
        // Such an ending asks for a folder.
        if given.ends_with(b"/") || given.ends_with(b"/.") {
            moved.push("");
        }
        Ok(Located {
            path: moved,
            is_moved: true,
        })
    }

    /// The file, if the run may write where it lies.
    pub fn pin(&self, path: &Path, follow: bool) -> Result<Pinned, Errno> {
        let own = Path::new("/proc").join(self.task.0.to_string());
        let path = (path.strip_prefix("/proc/self")).map_or(path.to_owned(), |it| own.join(it));
        let file = Pinned::new(&path, follow).ok_or(Errno::NOENT)?;
        let is_own = (self.view.rules.writable().iter()).any(|top| file.is_below(top));
        is_own.then_some(file).ok_or(Errno::PERM)
    }

    /// With no `argument`, the call's first is a descriptor.
    pub fn change(
        &mut self,
        name: &str,
        argument: Option<PathArgument>,
    ) -> Result<Decision, Errno> {
        let (number, args) = (self.call.number(), self.call.args);
        let index = argument.map_or(0, |it| it.index);
        let (value, next) = (args[index + 1], args[index + 2]);
        let folder = argument.map_or(args[0] as i32, |it| self.folder_of(&it));
        let given = match argument {
            Some(_) if args[index] != 0 => self.task.read_path(args[index])?,
            _ => Vec::new(),
        };
        let file = if given.is_empty() {
            self.pin(&self.link_to(folder), true)
        } else {
            let keeps_link = name == "utimensat" && next as i32 & libc::AT_SYMLINK_NOFOLLOW != 0;
            let found = self.locate(folder, &given, Use::Change)?;
            if self
                .view
                .rules
                .writable()
                .iter()
                .any(|top| tidy(&found.path) == *top)
            {
                self.denials.note(number, "its working folder", false);
            }
            self.pin(&found.path, !keeps_link)
        };
        if given.is_empty() && matches!(file, Err(Errno::PERM)) {
            self.denials.note(number, "an open file", false);
        }
        let (file, (user, group)) = (file?, self.view.rules.site.ids);
        let keeps = |id: u64, own: u32| [own, u32::MAX].contains(&(id as u32));
        Ok(Decision::Answer(match name {
            "chmod" => chmod(&file.path(), value as u32 & 0o777),
            "truncate" => truncate(&file, value),
            "utimensat" => set_times(self.task, &file, value),
            _ if keeps(value, user) && keeps(next, group) => Ok(0),
            _ => Err(Errno::PERM),
        }))
    }
}

/// Puts the name that the run knows into the answer of `getcwd` or `readlink`.
pub fn rename_in_answer(task: Tracee, call: &CallInfo, length: i64, view: &View<'_>) -> Option<()> {
    let (address, end) = match calls::paths_of(call.number()) {
        Some([path]) if calls::name(call.number()) == "readlink" => (call.args[path.index + 1], 0),
        _ if call.number() == libc::SYS_getcwd => (call.args[0], 1),
        _ => return None,
    };
    let length = usize::try_from(length).ok()?.checked_sub(end)?;
    let answer = task.read(address, length).ok()?;
    let seen = view.as_seen(Path::new(OsStr::from_bytes(&answer)))?;
    let seen = [seen.as_os_str().as_bytes(), &b"\0"[..end]].concat();
    // A caller of `readlink` may count on the zeroes that it put there.
    let mut padded = seen.clone();
    padded.resize(length + end, 0);
    (seen.len() <= padded.len()).then(|| task.write(address, &padded).ok())??;
    task.set_result(seen.len() as i64).ok()
}

fn truncate(file: &Pinned, length: u64) -> Result<usize, Errno> {
    file.path().into_with_c_str(|path| {
        let args = [path.as_ptr() as usize, length as usize];
        // SAFETY: the path is a C string that outlives the call.
        unsafe { syscall(libc::SYS_truncate, args) }
    })
}

fn set_times(task: Tracee, file: &Pinned, address: u64) -> Result<usize, Errno> {
    let mut times = [0, libc::UTIME_NOW as u64, 0, libc::UTIME_NOW as u64];
    if address != 0 {
        for (word, offset) in times.iter_mut().zip((0..).step_by(8)) {
            *word = task.read_word(address.wrapping_add(offset))?;
        }
    }
    file.path().into_with_c_str(|path| {
        let (path, times) = (path.as_ptr() as usize, times.as_ptr() as usize);
        // SAFETY: the path is a C string, and the four words are two `timespec`s.
        unsafe {
            syscall(
                libc::SYS_utimensat,
                [libc::AT_FDCWD as usize, path, times, 0],
            )
        }
    })
}
