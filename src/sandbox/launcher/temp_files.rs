//! Moves temporary files into the working folder.
//!
//! `tmpfile`, `tmpnam`, `mkstemp("/tmp/…")` and `sem_open` ignore `TMPDIR`. When a program makes
//! such a file, its calls on that name are given another path. This grants nothing: Landlock
//! checks whichever path the kernel finally reads.

use std::collections::{HashMap, HashSet};
use std::ffi::c_long;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::tracee::{CallInfo, Tracee};

/// Code may use this much below the stack pointer.
const RED_ZONE_BYTES: u64 = 128;

pub struct TempFiles<'a> {
    folder: &'a Path,
    /// While there are any, every call stops for a look at its paths.
    names: HashSet<Vec<u8>>,
    /// Arguments to put back once a call returns.
    replaced: HashMap<Tracee, Vec<(usize, u64)>>,
}

enum Effect {
    /// With the index of the flags.
    Open(usize),
    Look,
    Remove,
    Link,
    Rename,
}

/// What a call does, and which of its arguments are paths.
fn path_call(number: c_long) -> Option<(Effect, &'static [usize])> {
    Some(match number {
        libc::SYS_openat => (Effect::Open(2), &[1]),
        libc::SYS_newfstatat | libc::SYS_statx | libc::SYS_faccessat | libc::SYS_faccessat2 => {
            (Effect::Look, &[1])
        }
        libc::SYS_unlinkat => (Effect::Remove, &[1]),
        libc::SYS_linkat => (Effect::Link, &[1, 3]),
        libc::SYS_renameat2 => (Effect::Rename, &[1, 3]),
        #[cfg(target_arch = "x86_64")]
        number => match number {
            libc::SYS_open => (Effect::Open(1), &[0]),
            libc::SYS_stat | libc::SYS_lstat | libc::SYS_access => (Effect::Look, &[0]),
            libc::SYS_unlink => (Effect::Remove, &[0]),
            libc::SYS_link => (Effect::Link, &[0, 1]),
            libc::SYS_rename => (Effect::Rename, &[0, 1]),
            _ => return None,
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return None,
    })
}

/// The name of a file that lies directly in a shared temporary folder.
fn temporary_name(path: &[u8]) -> Option<&[u8]> {
    let name = path
        .strip_prefix(b"/tmp/")
        .or_else(|| path.strip_prefix(b"/dev/shm/"))?;
    (!name.is_empty() && !name.contains(&b'/')).then_some(name)
}

impl<'a> TempFiles<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            names: HashSet::new(),
            replaced: HashMap::new(),
        }
    }

    pub fn opens(number: c_long) -> bool {
        matches!(path_call(number), Some((Effect::Open(_), _)))
    }

    pub fn follows(&self, task: Tracee) -> bool {
        !self.names.is_empty() || self.replaced.contains_key(&task)
    }

    /// Rewrites the paths of a call that is about to be made.
    pub fn redirect(&mut self, task: Tracee, call: &CallInfo) {
        let Some((effect, arguments)) = path_call(call.number()) else {
            return;
        };
        let mut top = call.stack_pointer.wrapping_sub(RED_ZONE_BYTES);
        for (position, &index) in arguments.iter().enumerate() {
            let Ok(path) = task.read_path(call.args[index]) else {
                return;
            };
            let name = temporary_name(&path).unwrap_or_default();
            let is_ours = match effect {
                Effect::Open(flags) => {
                    let flags = call.args[flags] as i32;
                    let is_from_tmpnam = name.len() == 10 && name.starts_with(b"file");
                    if flags & libc::O_CREAT != 0
                        && !name.is_empty()
                        && (flags & libc::O_EXCL != 0 || is_from_tmpnam)
                    {
                        self.names.insert(path.clone());
                    }
                    self.names.contains(&path)
                        || (flags & libc::O_TMPFILE == libc::O_TMPFILE && path == b"/tmp")
                }
                Effect::Link | Effect::Rename if position == 1 && !name.is_empty() => {
                    self.names.insert(path.clone());
                    true
                }
                Effect::Look | Effect::Link => self.names.contains(&path),
                Effect::Remove | Effect::Rename => self.names.remove(&path),
            };
            let moved = [self.folder.as_os_str().as_bytes(), b"/", name].concat();
            let Some(Ok(address)) = is_ours.then(|| task.write_path_below(top, &moved)) else {
                return;
            };
            if task.set_argument(index, address).is_ok() {
                self.replaced
                    .entry(task)
                    .or_default()
                    .push((index, call.args[index]));
            }
            top = address;
        }
    }

    /// Code relies on a call leaving its arguments' registers alone.
    pub fn restore(&mut self, task: Tracee) {
        for (index, value) in self.replaced.remove(&task).unwrap_or_default() {
            let _ = task.set_argument(index, value);
        }
    }
}
