//! Moves temporary files into the working folder.
//!
//! `tmpfile`, `tmpnam`, `mkstemp("/tmp/…")` and `sem_open` ignore `TMPDIR`. When a process makes
//! such a file, it is made to add a filter that stops its calls on paths, and those on that name
//! are given another path. This grants nothing: Landlock checks whichever path the kernel reads.

use std::collections::{HashMap, HashSet};
use std::ffi::c_long;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;

use super::filter::{ADDED_FILTER_FLAGS, tracing};
use super::tracee::{CallInfo, Registers, Tracee};

/// Code may use this much below the stack pointer.
const RED_ZONE_BYTES: u64 = 128;

#[derive(Clone, Copy)]
enum Effect {
    /// With the index of the flags.
    Open(usize),
    Look,
    Remove,
    Link,
    Rename,
}

/// What each call does, and which of its arguments are paths.
const PATH_CALLS: &[(c_long, Effect, &[usize])] = &[
    (libc::SYS_openat, Effect::Open(2), &[1]),
    (libc::SYS_newfstatat, Effect::Look, &[1]),
    (libc::SYS_statx, Effect::Look, &[1]),
    (libc::SYS_faccessat, Effect::Look, &[1]),
    (libc::SYS_faccessat2, Effect::Look, &[1]),
    (libc::SYS_unlinkat, Effect::Remove, &[1]),
    (libc::SYS_linkat, Effect::Link, &[1, 3]),
    (libc::SYS_renameat2, Effect::Rename, &[1, 3]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Effect::Open(1), &[0]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, Effect::Look, &[0]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lstat, Effect::Look, &[0]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, Effect::Look, &[0]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Effect::Remove, &[0]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Effect::Link, &[0, 1]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Effect::Rename, &[0, 1]),
];

pub struct TempFiles<'a> {
    folder: &'a Path,
    paths: HashSet<Vec<u8>>,
    /// The processes that have added the filter.
    filtered: HashSet<i32>,
    /// What to put back once a call returns.
    pending: HashMap<Tracee, Pending>,
}

enum Pending {
    /// Code relies on a call leaving its arguments' registers alone.
    Arguments(Vec<(usize, u64)>),
    /// The call that made way for adding the filter.
    Call(Box<Registers>),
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
            paths: HashSet::new(),
            filtered: HashSet::new(),
            pending: HashMap::new(),
        }
    }

    pub fn handles(number: c_long) -> bool {
        PATH_CALLS.iter().any(|call| call.0 == number)
    }

    pub fn awaits_return(&self, task: Tracee) -> bool {
        self.pending.contains_key(&task)
    }

    /// Rewrites the paths of a call that `task` of `process` is about to make.
    pub fn redirect(&mut self, task: Tracee, process: i32, call: &CallInfo) {
        let Some(&(_, effect, arguments)) =
            PATH_CALLS.iter().find(|known| known.0 == call.number())
        else {
            return;
        };
        let mut top = call.stack_pointer.wrapping_sub(RED_ZONE_BYTES);
        let mut replaced = Vec::new();
        for (position, &index) in arguments.iter().enumerate() {
            let Ok(path) = task.read_path(call.args[index]) else {
                break;
            };
            if !self.is_ours(&path, effect, position, call) {
                break;
            }
            let name = temporary_name(&path).unwrap_or_default();
            if !name.is_empty()
                && matches!(effect, Effect::Open(_))
                && self.filtered.insert(process)
                && let Ok(registers) = add_filter(task, top)
            {
                self.pending
                    .insert(task, Pending::Call(Box::new(registers)));
                return;
            }
            let moved = [self.folder.as_os_str().as_bytes(), b"/", name, b"\0"].concat();
            let Ok(address) = task.write_below(top, &moved) else {
                break;
            };
            replaced.extend(
                task.set_argument(index, address)
                    .ok()
                    .map(|()| (index, call.args[index])),
            );
            top = address;
        }
        if !replaced.is_empty() {
            self.pending.insert(task, Pending::Arguments(replaced));
        }
    }

    /// Also notes the names that the call makes and removes.
    fn is_ours(&mut self, path: &[u8], effect: Effect, position: usize, call: &CallInfo) -> bool {
        let name = temporary_name(path);
        match effect {
            Effect::Open(flags) => {
                let flags = call.args[flags] as i32;
                let is_from_tmpnam =
                    name.is_some_and(|name| name.len() == 10 && name.starts_with(b"file"));
                if flags & libc::O_CREAT != 0
                    && name.is_some()
                    && (flags & libc::O_EXCL != 0 || is_from_tmpnam)
                {
                    self.paths.insert(path.to_owned());
                }
                self.paths.contains(path)
                    || (flags & libc::O_TMPFILE == libc::O_TMPFILE && path == b"/tmp")
            }
            Effect::Link | Effect::Rename if position == 1 => {
                self.paths.extend(name.map(|_| path.to_owned()));
                name.is_some()
            }
            Effect::Look | Effect::Link => self.paths.contains(path),
            Effect::Remove | Effect::Rename => self.paths.remove(path),
        }
    }

    pub fn note_return(&mut self, task: Tracee) {
        // These fail only if the task has been killed.
        let _ = match self.pending.remove(&task) {
            Some(Pending::Arguments(replaced)) => replaced
                .into_iter()
                .try_for_each(|(index, value)| task.set_argument(index, value)),
            Some(Pending::Call(registers)) => task.repeat_call(*registers),
            None => Ok(()),
        };
    }
}

/// Has the task add the filter in place of its call, and returns the registers of that call.
fn add_filter(task: Tracee, top: u64) -> Result<Registers, Errno> {
    let (length, code) = tracing(&PATH_CALLS.iter().map(|call| call.0).collect::<Vec<_>>());
    let code_address = task.write_below(top, &code)?;
    // A `struct sock_fprog`.
    let program = task.write_below(
        code_address,
        &[length.to_le_bytes(), code_address.to_le_bytes()].concat(),
    )?;
    task.replace_call(
        libc::SYS_seccomp,
        [
            libc::SECCOMP_SET_MODE_FILTER.into(),
            ADDED_FILTER_FLAGS,
            program,
        ],
    )
}
