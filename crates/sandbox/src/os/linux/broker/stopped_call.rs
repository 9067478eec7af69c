//! A brokered call on a file or socket, and where its paths lead. `files`, `proxy`, `sockets` and
//! `locks` add the decisions.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::denials::Refusal;
use super::view::{Place, View, normalize};
use crate::DenialKind;
use crate::os::linux::caller::Caller;
use crate::os::linux::pinned::Pinned;
use crate::os::posix::tree::{Denials, Tasks};
use crate::policy::Policy;
use crate::policy::linux::call::Call;
use crate::policy::linux::path_calls::PathUse;

/// The paths by which a process names itself, and where each leads in its `/proc` folder.
const SELF_PATHS: [(&str, &str); 6] = [
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

pub struct StoppedCall<'a, 'run> {
    pub caller: &'a dyn Caller,
    pub call: &'a Call,
    pub tasks: &'a Tasks,
    pub view: &'a mut View<'run>,
    pub denials: &'a mut Denials,
    /// By thread, the named pipe that it has opened for reading and that has no writer yet.
    pub pending_fifos: &'a mut HashMap<i32, OwnedFd>,
}

pub struct Resolved {
    /// As the program means it, from the root.
    pub given: PathBuf,
    /// Where that is for this run, if elsewhere.
    pub redirected: Option<PathBuf>,
}

impl Resolved {
    pub fn path(&self) -> &Path {
        self.redirected.as_ref().unwrap_or(&self.given)
    }
}

impl StoppedCall<'_, '_> {
    pub fn policy(&self) -> Policy {
        self.view.rules.policy()
    }

    /// Notes that this call was denied, with words for what it aimed at.
    pub fn note_denial(&mut self, target: &str) {
        self.denials.note(self.call.number, target);
    }

    /// The link in `/proc` to one of the caller's descriptors, or to its working folder.
    pub fn link_to(&self, descriptor: i32) -> PathBuf {
        let task = self.caller.id();
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{task}/cwd").into(),
            _ => format!("/proc/{task}/fd/{descriptor}").into(),
        }
    }

    /// Finds where a path leads for this run, and notes a denial if it will be refused. This grants
    /// nothing: Landlock or the proxy checks the path that is used in the end.
    pub fn resolve(&mut self, folder: i32, path: &[u8], usage: PathUse) -> Result<Resolved, Errno> {
        let mut given = PathBuf::from(OsStr::from_bytes(path));
        if given.is_relative() {
            let link = self.link_to(folder);
            given = fs::read_link(&link).unwrap_or(link).join(given);
        }
        let unaliased = self.view.without_alias(&given);
        let mut redirected = self
            .redirect(unaliased.as_ref().unwrap_or(&given), usage)?
            .or(unaliased)
            .filter(|target| *target != given);
        // Such an ending asks for a folder.
        if let Some(target) = &mut redirected
            && (path.ends_with(b"/") || path.ends_with(b"/."))
        {
            target.push("");
        }
        Ok(Resolved { given, redirected })
    }

    fn redirect(&mut self, given: &Path, usage: PathUse) -> Result<Option<PathBuf>, Errno> {
        // A relative path may start in a folder that has been redirected.
        let seen = self.view.as_seen(given);
        let path = normalize(seen.as_deref().unwrap_or(given));
        let (number, rules) = (self.call.number, self.view.rules);
        match self
            .view
            .place_of(&path, usage, self.caller.id(), self.tasks)
        {
            Place::Redirected(target) => Ok(Some(target)),
            Place::OwnProcess => Ok(None),
            Place::Missing => {
                // Before this call, the run could see that the real one exists.
                if let Some(refusal) = Refusal::of(number, &path, usage, rules) {
                    self.denials.note_refusal(number, &refusal);
                }
                Err(Errno::NOENT)
            }
            Place::Real => {
                // A path that leaves a redirected folder by `..` must be given anew.
                let real = seen.is_some().then_some(path);
                let Some(refusal) =
                    Refusal::of(number, real.as_deref().unwrap_or(given), usage, rules)
                else {
                    return Ok(real);
                };
                if refusal.kind == DenialKind::SystemSetting
                    && let Some(copy) = self.view.copy_of_setting(&refusal.target)
                {
                    return Ok(Some(copy));
                }
                self.denials.note_refusal(number, &refusal);
                Ok(real)
            }
        }
    }

    /// A path that means to the launcher what `path` means to the caller.
    pub fn for_launcher(&self, path: &Path) -> PathBuf {
        for (top, in_proc) in SELF_PATHS {
            if let Ok(rest) = path.strip_prefix(top) {
                let mut own = PathBuf::from(format!("/proc/{}", self.caller.id()));
                own.extend(Path::new(in_proc));
                own.extend(rest);
                return own;
            }
        }
        path.to_owned()
    }

    /// Pins a file that lies in one of the run's own folders, and refuses any other.
    pub fn pin_own(&self, path: &Path, follows_link: bool) -> Result<Pinned, Errno> {
        let file = Pinned::new(&self.for_launcher(path), follows_link)?;
        let own_folders = self.view.rules.own_folders();
        if own_folders.iter().any(|top| file.is_below(top)) {
            Ok(file)
        } else {
            Err(Errno::PERM)
        }
    }
}
