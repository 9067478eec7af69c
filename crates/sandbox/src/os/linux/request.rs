//! A stopped call, and where its paths lead.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::caller::{Call, Caller};
use super::calls::Use;
use super::denials::Refusal;
use super::detour::Argument;
use super::pinned::Pinned;
use super::view::{Place, View, tidy};
use crate::DenialKind;
use crate::os::posix::tree::{Denials, Tasks};

pub enum Decision {
    Pass,
    /// Pass with these arguments changed, and look at the result. Only a tracer can.
    Follow(Vec<(usize, Argument)>),
    Answer(Result<usize, Errno>),
    /// The call returns this file, which `execve` closes or not.
    Give {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    /// Decide again, once something else has happened.
    Wait,
}

pub struct Request<'a, 'run> {
    pub task: &'a dyn Caller,
    pub call: &'a Call,
    pub tasks: &'a Tasks,
    pub view: &'a mut View<'run>,
    pub denials: &'a mut Denials,
    /// By thread, the named pipe that it has opened and that has no writer yet.
    pub lonely_readers: &'a mut HashMap<i32, OwnedFd>,
}

pub struct Located {
    /// As the program means it, from the root.
    pub given: PathBuf,
    /// Where that is for this run, if elsewhere.
    pub moved: Option<PathBuf>,
}

impl Located {
    pub fn path(&self) -> &Path {
        self.moved.as_ref().unwrap_or(&self.given)
    }
}

impl Request<'_, '_> {
    pub fn link_to(&self, descriptor: i32) -> PathBuf {
        PathBuf::from(match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.task.id()),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.task.id()),
        })
    }

    /// Finds where a path leads for this run, and notes if it will be refused.
    pub fn locate(&mut self, folder: i32, given: &[u8], usage: Use) -> Result<Located, Errno> {
        let mut whole = PathBuf::from(OsStr::from_bytes(given));
        if whole.is_relative() {
            let link = self.link_to(folder);
            whole = fs::read_link(&link).unwrap_or(link).join(whole);
        }
        let seen = self.view.as_seen(&whole);
        let path = tidy(seen.as_ref().unwrap_or(&whole));
        let (number, rules) = (self.call.number, self.view.rules);
        let moved = match self.view.place(&path, usage, self.task.id(), self.tasks) {
            Place::Moved(moved) => Some(moved),
            Place::Missing => {
                // Before this call, the run could see that the real one exists.
                if let Some(refusal) = Refusal::of(number, &path, usage, rules) {
                    self.denials.note_refusal(number, &refusal);
                }
                return Err(Errno::NOENT);
            }
            Place::OwnProcess => None,
            Place::Real => {
                let real = seen.map(|_| path);
                match Refusal::of(number, real.as_ref().unwrap_or(&whole), usage, rules) {
                    Some(refusal) => self.lend_or_note(&refusal).or(real),
                    None => real,
                }
            }
        };
        let mut moved = moved.filter(|it| *it != whole);
        // Such an ending asks for a folder.
        if let Some(moved) = moved
            .as_mut()
            .filter(|_| given.ends_with(b"/") || given.ends_with(b"/."))
        {
            moved.push("");
        }
        Ok(Located {
            given: whole,
            moved,
        })
    }

    /// Returns the path of a copy, where the run may borrow what it would be refused.
    fn lend_or_note(&mut self, refusal: &Refusal) -> Option<PathBuf> {
        if refusal.kind == DenialKind::SystemSetting
            && let Some(copy) = self.view.lend(&refusal.target)
        {
            return Some(copy);
        }
        self.denials.note_refusal(self.call.number, refusal);
        None
    }

    /// What a path to the caller's own process or descriptors is called by the launcher.
    pub fn for_launcher(&self, path: &Path) -> PathBuf {
        const OWN: [(&str, &str); 6] = [
            ("/proc/self", ""),
            ("/proc/thread-self", ""),
            ("/dev/fd", "fd"),
            ("/dev/stdin", "fd/0"),
            ("/dev/stdout", "fd/1"),
            ("/dev/stderr", "fd/2"),
        ];
        let own = OWN.iter().find_map(|(top, inner)| {
            let parts = Path::new(inner).iter().chain(path.strip_prefix(top).ok()?);
            Some(
                Path::new("/proc")
                    .join(self.task.id().to_string())
                    .iter()
                    .chain(parts)
                    .collect(),
            )
        });
        own.unwrap_or_else(|| path.to_owned())
    }

    /// The file, if the run may write where it lies.
    pub fn pin_own(&self, path: &Path, follow: bool) -> Result<Pinned, Errno> {
        let file = Pinned::new(&self.for_launcher(path), follow)?;
        let is_own = (self.view.rules.writable().iter()).any(|top| file.is_below(top));
        is_own.then_some(file).ok_or(Errno::PERM)
    }
}
