//! Makes a program's calls on files for it, where nothing else would check them.
//!
//! The launcher pins a file or its folder, checks where that really lies, and acts on the pinned
//! one. No change to the path, in memory or on the disk, can come between the check and the call.

use std::ffi::{CString, OsStr};
use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pipe::SpliceFlags;

use super::decision::Decision;
use super::stopped_call::{Resolved, StoppedCall};
use crate::os::linux::pinned::Pinned;
use crate::os::linux::syscall::syscall;
use crate::os::procinfo;
use crate::policy::linux::files::CLOSED_PROC_FILES;
use crate::policy::linux::path_calls::{FileOp, PathArgument, PathUse};
use crate::poll;

const MAX_LINKS: usize = 40;
/// Room for the result of any call that only asks about a file.
const RESULT_BYTES: usize = libc::PATH_MAX as usize;
const STATX_BYTES: usize = 256;

impl StoppedCall<'_, '_> {
    /// None if the call is harmless, and can go ahead as it would under Landlock.
    pub fn by_proxy(
        &mut self,
        op: FileOp,
        paths: &[(PathArgument, Resolved)],
    ) -> Result<Option<Decision>, Errno> {
        let Some((argument, first)) = paths.first() else {
            return Ok(None);
        };
        // Without ptrace, a call cannot be given another path.
        let would_miss = first.redirected.is_some() && !self.policy().is_traced();
        let (next, after_next) = (
            self.call.args[argument.index + 1],
            self.call.args[argument.index + 2],
        );
        let decision = match argument.usage {
            PathUse::Inspect if would_miss => self.inspect(op, argument.index, first.path())?,
            PathUse::Inspect => return Ok(None),
            PathUse::Enter | PathUse::Execute => {
                self.check_enter_or_execute(argument.usage, first, would_miss)?;
                return Ok(None);
            }
            PathUse::Open => {
                let flags = OFlags::from_bits_retain(next as u32);
                // That gives no access, and nothing can change the flags in their register.
                if flags.contains(OFlags::PATH | OFlags::DIRECTORY) && !would_miss {
                    return Ok(None);
                }
                self.open(first.path(), flags, permissions(after_next))?
            }
            // Only `creat` uses its first path in this way.
            PathUse::Write => {
                let flags = OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC;
                self.open(first.path(), flags, permissions(next))?
            }
            _ => self.change_names(paths)?,
        };
        Ok(Some(decision))
    }

    /// Only the program itself can make these calls. What `execve` loads is checked afterwards.
    fn check_enter_or_execute(
        &mut self,
        usage: PathUse,
        resolved: &Resolved,
        would_miss: bool,
    ) -> Result<(), Errno> {
        let path = if would_miss {
            &resolved.given
        } else {
            resolved.path()
        };
        match Pinned::new(&self.for_launcher(path), true) {
            Ok(target) if usage == PathUse::Enter || self.may_read(&target) => Ok(()),
            _ if would_miss && resolved.path().exists() => {
                self.note_denial("what it has made in /tmp or beside itself");
                Err(Errno::ACCESS)
            }
            Ok(_) => Err(Errno::ACCESS),
            Err(error) => Err(error),
        }
    }

    fn may_read(&self, file: &Pinned) -> bool {
        file.real_path().is_some_and(|real| {
            self.view.rules.may_read(&real) || self.is_readable_proc_file(&real)
        })
    }

    fn may_write(&self, file: &Pinned) -> bool {
        file.real_path()
            .is_some_and(|real| self.view.rules.may_write(&real))
    }

    fn is_readable_proc_file(&self, real: &Path) -> bool {
        let Some((task, _)) = procinfo::split_proc_path(real) else {
            return false;
        };
        let is_closed = |name: &OsStr| CLOSED_PROC_FILES.iter().any(|closed| name == *closed);
        procinfo::is_in_run(task, self.tasks) && !real.iter().any(is_closed)
    }

    /// The folder that holds or will hold `path`, if the run may change it, and the name there.
    pub fn pin_folder<'p>(
        &self,
        path: &'p Path,
        usage: PathUse,
    ) -> Result<(Pinned, &'p OsStr), Errno> {
        let folder = Pinned::new(&self.for_launcher(path.parent().unwrap_or(path)), true)?;
        if let Some(name) = path.file_name()
            && self.may_write(&folder)
        {
            return Ok((folder, name));
        }
        // `mkdir -p` and `rm -f` count on these errors.
        let exists = path.symlink_metadata().is_ok();
        Err(match usage {
            PathUse::Create if exists => Errno::EXIST,
            PathUse::Modify if !exists => Errno::NOENT,
            _ => Errno::ACCESS,
        })
    }

    fn with_callers_umask<T>(&self, act: impl FnOnce() -> T) -> T {
        let Some(theirs) = procinfo::umask(self.caller.id()) else {
            return act();
        };
        let ours = rustix::process::umask(Mode::from_raw_mode(theirs));
        let result = act();
        rustix::process::umask(ours);
        result
    }

    fn open(&mut self, path: &Path, mut flags: OFlags, mode: Mode) -> Result<Decision, Errno> {
        let closes_on_exec = flags.contains(OFlags::CLOEXEC);
        if flags.contains(OFlags::PATH) {
            flags &= OFlags::DIRECTORY | OFlags::NOFOLLOW;
        }
        flags |= OFlags::CLOEXEC | OFlags::NOCTTY;
        let must_be_new = flags.contains(OFlags::CREATE | OFlags::EXCL);
        let follows_link = !must_be_new && !flags.contains(OFlags::NOFOLLOW);
        let mut path = self.for_launcher(path);
        if follows_link {
            path = self.follow_links(path)?;
        }
        let file = match Pinned::new(&path, follows_link) {
            Ok(_) if must_be_new => return Err(Errno::EXIST),
            Ok(file) => self.open_existing(&path, &file, flags, mode)?,
            Err(Errno::NOENT) if flags.contains(OFlags::CREATE) => {
                let (folder, name) = self.pin_folder(&path, PathUse::Write)?;
                let new = folder.path().join(name);
                Some(self.with_callers_umask(|| rustix::fs::open(new, flags | OFlags::EXCL, mode))?)
            }
            Err(error) => return Err(error),
        };
        Ok(match file {
            Some(file) => Decision::ReturnFile {
                file,
                closes_on_exec,
            },
            None => Decision::Retry,
        })
    }

    /// The kernel cannot do this for the launcher, as a link may lead to a file that is yet to be
    /// made, or to `/dev/stdout`.
    fn follow_links(&self, mut path: PathBuf) -> Result<PathBuf, Errno> {
        for _ in 0..MAX_LINKS {
            if path.starts_with("/proc") {
                return Ok(path);
            }
            let Ok(target) = fs::read_link(&path) else {
                return Ok(path);
            };
            path = self.for_launcher(&path.with_file_name(target));
        }
        Err(Errno::LOOP)
    }

    /// None while a named pipe has no other end.
    fn open_existing(
        &mut self,
        path: &Path,
        file: &Pinned,
        flags: OFlags,
        mode: Mode,
    ) -> Result<Option<OwnedFd>, Errno> {
        let is_held = self.is_callers_pathless_file(path, file);
        let is_allowed = is_held
            || if writes(flags) {
                self.may_write(file)
            } else {
                self.may_read(file)
            };
        if !is_allowed {
            return Err(Errno::ACCESS);
        }
        let flags = flags - OFlags::CREATE - OFlags::NOFOLLOW;
        if !file.kind()?.is_fifo() {
            return rustix::fs::open(file.path(), flags, mode).map(Some);
        }
        let waits = !is_held && !flags.intersects(OFlags::NONBLOCK | OFlags::RDWR);
        self.open_fifo(file, flags, mode, waits)
    }

    /// A pipe or the input has no path, and is the caller's only by one of its own descriptors.
    fn is_callers_pathless_file(&self, path: &Path, file: &Pinned) -> bool {
        let is_pathless = |real: PathBuf| {
            real.is_relative() || real.as_os_str().as_bytes().starts_with(b"/memfd:")
        };
        path.parent() == self.link_to(0).parent() && file.real_path().is_some_and(is_pathless)
    }

    /// The launcher must never wait, so it does in steps what the kernel would. None while a caller
    /// that `waits` for the other end has none.
    fn open_fifo(
        &mut self,
        file: &Pinned,
        flags: OFlags,
        mode: Mode,
        waits: bool,
    ) -> Result<Option<OwnedFd>, Errno> {
        let is_reader = !writes(flags);
        let pipe = match self.pending_fifos.remove(&self.caller.id()) {
            Some(pipe) if is_reader => pipe,
            other => {
                drop(other);
                match rustix::fs::open(file.path(), flags | OFlags::NONBLOCK, mode) {
                    Err(Errno::NXIO) if waits => return Ok(None),
                    opened => opened?,
                }
            }
        };
        if waits && is_reader && !has_had_writer(&pipe)? {
            self.pending_fifos.insert(self.caller.id(), pipe);
            return Ok(None);
        }
        rustix::fs::fcntl_setfl(&pipe, flags)?;
        Ok(Some(pipe))
    }

    /// Makes, removes, links or renames.
    fn change_names(&self, paths: &[(PathArgument, Resolved)]) -> Result<Decision, Errno> {
        // The new paths lead through these, so they stay open until the call is made.
        let mut pinned_folders = Vec::new();
        let mut new_paths = Vec::new();
        for (argument, resolved) in paths {
            if argument.usage == PathUse::LinkTarget {
                new_paths.push((argument.index, resolved.path().to_owned()));
            } else {
                let (folder, name) = self.pin_folder(resolved.path(), argument.usage)?;
                new_paths.push((argument.index, folder.path().join(name)));
                pinned_folders.push(folder);
            }
        }
        let mut args = self.call.args;
        if self.call.number == libc::SYS_linkat {
            // Its flags would have it follow a link, to a file that is not checked.
            args[4] = 0;
        }
        // SAFETY: these calls take no pointers but their paths.
        let result = self.with_callers_umask(|| unsafe { self.make_call(args, &new_paths) });
        Ok(Decision::Return(result))
    }

    /// Makes a call that only asks about the path in its argument `index`.
    fn inspect(&self, op: FileOp, index: usize, path: &Path) -> Result<Decision, Errno> {
        let (result_index, result_bytes) = match op {
            FileOp::Stat if self.call.number == libc::SYS_statx => (index + 3, STATX_BYTES),
            FileOp::Stat => (index + 1, size_of::<libc::stat>()),
            FileOp::Statfs => (index + 1, size_of::<libc::statfs>()),
            FileOp::Readlink => return self.read_link(index, path),
            // `access` writes nothing.
            _ => (index, 0),
        };
        let mut buffer = [0u8; RESULT_BYTES];
        let mut args = self.call.args;
        args[result_index] = buffer.as_mut_ptr() as u64;
        // SAFETY: the call's one pointer besides the path is now to the launcher's own buffer.
        let result = unsafe { self.make_call(args, &[(index, path.to_owned())]) }?;
        self.caller
            .write(self.call.args[result_index], &buffer[..result_bytes])?;
        Ok(Decision::Return(Ok(result)))
    }

    fn read_link(&self, index: usize, path: &Path) -> Result<Decision, Errno> {
        let target = fs::read_link(path)
            .map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::INVAL))?;
        let target = self.view.as_seen(&target).unwrap_or(target);
        let bytes = target.as_os_str().as_bytes();
        let length = bytes.len().min(self.call.args[index + 2] as u32 as usize);
        self.caller
            .write(self.call.args[index + 1], &bytes[..length])?;
        Ok(Decision::Return(Ok(length)))
    }

    /// Makes the call with these paths at these indexes. They start at the root, so no folder's
    /// descriptor counts.
    ///
    /// # Safety
    /// The other arguments must be valid in the launcher.
    unsafe fn make_call(&self, args: [u64; 6], paths: &[(usize, PathBuf)]) -> Result<usize, Errno> {
        let mut args: [usize; 5] = std::array::from_fn(|index| args[index] as usize);
        let mut strings = Vec::new();
        for (index, path) in paths {
            let string = CString::new(path.as_os_str().as_bytes()).map_err(|_| Errno::INVAL)?;
            args[*index] = string.as_ptr() as usize;
            strings.push(string);
        }
        // SAFETY: the strings outlive the call, and the caller vouches for the rest.
        unsafe { syscall(self.call.number, args) }
    }
}

fn permissions(mode: u64) -> Mode {
    Mode::from_bits_truncate(mode as u32 & 0o777)
}

fn writes(flags: OFlags) -> bool {
    flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC)
}

fn has_had_writer(pipe: &OwnedFd) -> Result<bool, Errno> {
    // Copying from an empty pipe gives its end where there is no writer, and would wait otherwise.
    let (_reader, writer) = rustix::pipe::pipe()?;
    let would_wait = rustix::pipe::tee(pipe, writer, 1, SpliceFlags::NONBLOCK) == Err(Errno::AGAIN);
    Ok(would_wait || !poll::events_now(pipe.as_fd(), PollFlags::IN).is_empty())
}
