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

use super::calls::{self, PathArgument, Use};
use super::pinned::Pinned;
use super::request::{Decision, Located, Request};
use super::syscall::syscall;
use crate::os::table;
use crate::wire;

const MOST_LINKS: usize = 40;
/// Room for the answer of any call that only looks.
const ANSWER_BYTES: usize = libc::PATH_MAX as usize;
const STATX_BYTES: usize = 256;

impl Request<'_, '_> {
    /// None if the call is harmless, and can go ahead as it would under Landlock.
    pub fn by_proxy(
        &mut self,
        paths: &[(PathArgument, Located)],
    ) -> Result<Option<Decision>, Errno> {
        let Some((argument, first)) = paths.first() else {
            return Ok(None);
        };
        // Without ptrace, a call cannot be given another path.
        let is_astray = first.moved.is_some() && !self.view.rules.site.is_traced();
        let [flags, mode] = [1, 2].map(|next| self.call.args[argument.index + next]);
        let (flags, mode) = match argument.usage {
            Use::Look if is_astray => return self.look(argument.index, first.path()).map(Some),
            Use::Look => return Ok(None),
            Use::Enter | Use::Run => {
                let path = if is_astray {
                    &first.given
                } else {
                    first.path()
                };
                let target = Pinned::new(&self.for_launcher(path), true);
                let is_allowed =
                    |it: &Pinned| argument.usage == Use::Enter || self.may_use(it, false);
                return match target {
                    Ok(target) if is_allowed(&target) => Ok(None),
                    _ if is_astray && first.path().exists() => {
                        self.denials.note(
                            self.call.number,
                            "what it has made in /tmp or beside itself",
                        );
                        Err(Errno::ACCESS)
                    }
                    target => target.and(Err(Errno::ACCESS)),
                };
            }
            Use::Open => (OFlags::from_bits_retain(flags as u32), mode),
            // Of the calls with one such path, only `creat` is left.
            Use::Write => (OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC, flags),
            _ => return self.change_names(paths).map(Some),
        };
        // That gives no access, and the flags are in a register, where nothing can change them.
        if flags.contains(OFlags::PATH | OFlags::DIRECTORY) && !is_astray {
            return Ok(None);
        }
        self.open(
            first.path(),
            flags,
            Mode::from_bits_truncate(mode as u32 & 0o777),
        )
        .map(Some)
    }

    fn may_use(&self, file: &Pinned, writes: bool) -> bool {
        (file.real_path()).is_some_and(|real| {
            self.view.rules.allows(&real, writes) || !writes && self.is_own_proc(&real)
        })
    }

    fn is_own_proc(&self, real: &Path) -> bool {
        let task = real
            .strip_prefix("/proc")
            .ok()
            .and_then(|it| it.iter().next()?.to_str()?.parse().ok());
        // `net` names the sockets of all runs, and `pagemap` tells of pages that they share.
        let is_closed = |name: &OsStr| ["mem", "net", "pagemap"].iter().any(|it| name == *it);
        task.is_some_and(|it| table::is_among(it, self.tasks)) && !real.iter().any(is_closed)
    }

    /// The folder that holds or will hold `path`, if the run may change it, and the name there.
    pub fn pin_folder<'p>(&self, path: &'p Path, usage: Use) -> Result<(Pinned, &'p OsStr), Errno> {
        let folder = Pinned::new(&self.for_launcher(path.parent().unwrap_or(path)), true)?;
        match (
            path.file_name().filter(|_| self.may_use(&folder, true)),
            path.symlink_metadata(),
        ) {
            (Some(name), _) => Ok((folder, name)),
            // As `mkdir -p` and `rm -f` count on.
            (None, Ok(_)) if usage == Use::Make => Err(Errno::EXIST),
            (None, Err(_)) if usage == Use::Change => Err(Errno::NOENT),
            (None, _) => Err(Errno::ACCESS),
        }
    }

    fn with_its_umask<T>(&self, act: impl FnOnce() -> T) -> T {
        let theirs =
            table::umask(self.task.id()).map(|it| rustix::process::umask(Mode::from_raw_mode(it)));
        let result = act();
        theirs.map(rustix::process::umask);
        result
    }

    fn open(&mut self, path: &Path, mut flags: OFlags, mode: Mode) -> Result<Decision, Errno> {
        let closes_on_exec = flags.contains(OFlags::CLOEXEC);
        if flags.contains(OFlags::PATH) {
            flags &= OFlags::DIRECTORY | OFlags::NOFOLLOW;
        }
        let is_new = flags.contains(OFlags::CREATE | OFlags::EXCL);
        let follows = !is_new && !flags.contains(OFlags::NOFOLLOW);
        let (mut path, flags) = (
            self.for_launcher(path),
            flags | OFlags::CLOEXEC | OFlags::NOCTTY,
        );
        for _ in 0..MOST_LINKS {
            // A link may lead to a file that is yet to be made, or to `/dev/stdout`.
            if follows
                && !path.starts_with("/proc")
                && let Ok(target) = fs::read_link(&path)
            {
                path = self.for_launcher(&path.with_file_name(target));
                continue;
            }
            let file = match Pinned::new(&path, follows) {
                Ok(_) if is_new => return Err(Errno::EXIST),
                Ok(file) => self.open_existing(&path, &file, flags, mode)?,
                Err(Errno::NOENT) if flags.contains(OFlags::CREATE) => {
                    let (folder, name) = self.pin_folder(&path, Use::Write)?;
                    let create =
                        || rustix::fs::open(folder.path().join(name), flags | OFlags::EXCL, mode);
                    Some(self.with_its_umask(create)?)
                }
                Err(error) => return Err(error),
            };
            return Ok(file.map_or(Decision::Wait, |file| Decision::Give {
                file,
                closes_on_exec,
            }));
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
        let writes = flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC);
        // A pipe or the input has no path, and is the caller's only by one of its own descriptors.
        let is_held = path.parent() == self.link_to(0).parent()
            && (file.real_path())
                .is_some_and(|it| it.is_relative() || it.to_string_lossy().starts_with("/memfd:"));
        if !is_held && !self.may_use(file, writes) {
            return Err(Errno::ACCESS);
        }
        let flags = flags - OFlags::CREATE - OFlags::NOFOLLOW;
        if !file.kind()?.is_fifo() {
            return rustix::fs::open(file.path(), flags, mode).map(Some);
        }
        // The launcher must never wait, so it does as the kernel would in steps.
        let waits = !is_held && !flags.intersects(OFlags::NONBLOCK | OFlags::RDWR);
        let opened = self
            .lonely_readers
            .remove(&self.task.id())
            .filter(|_| !writes);
        match opened.map_or_else(
            || rustix::fs::open(file.path(), flags | OFlags::NONBLOCK, mode),
            Ok,
        ) {
            Err(Errno::NXIO) if waits => Ok(None),
            Ok(pipe) if waits && !writes && !has_had_writer(&pipe)? => {
                self.lonely_readers.insert(self.task.id(), pipe);
                Ok(None)
            }
            pipe => {
                pipe.and_then(|pipe| rustix::fs::fcntl_setfl(&pipe, flags).map(|()| Some(pipe)))
            }
        }
    }

    /// Makes, removes, links or renames.
    fn change_names(&self, paths: &[(PathArgument, Located)]) -> Result<Decision, Errno> {
        let (mut pinned, mut words) = (Vec::new(), Vec::new());
        for (argument, found) in paths {
            let mut path = found.path().to_owned();
            if argument.usage != Use::Point {
                let (folder, name) = self.pin_folder(found.path(), argument.usage)?;
                path = folder.path().join(name);
                pinned.push(folder);
            }
            words.push((argument.index, path));
        }
        let mut args = self.call.args;
        if self.call.number == libc::SYS_linkat {
            // Its flags would have it follow a link, to a file that is not checked.
            args[4] = 0;
        }
        // SAFETY: these calls take no pointers but their paths.
        Ok(Decision::Answer(
            self.with_its_umask(|| unsafe { self.repeat(args, &words) }),
        ))
    }

    fn look(&self, index: usize, path: &Path) -> Result<Decision, Errno> {
        let (name, mut args) = (calls::name(self.call.number), self.call.args);
        let (buffer, size) = match &*name {
            "stat" if self.call.number == libc::SYS_statx => (index + 3, STATX_BYTES),
            "stat" => (index + 1, size_of::<libc::stat>()),
            "statfs" => (index + 1, size_of::<libc::statfs>()),
            "readlink" => {
                let target = fs::read_link(path)
                    .map_err(|it| Errno::from_io_error(&it).unwrap_or(Errno::INVAL))?;
                let target = self.view.as_seen(&target).unwrap_or(target);
                let bytes = target.as_os_str().as_bytes();
                let bytes = &bytes[..bytes.len().min(args[index + 2] as u32 as usize)];
                self.task.write(args[index + 1], bytes)?;
                return Ok(Decision::Answer(Ok(bytes.len())));
            }
            _ => (index, 0),
        };
        let mut answer = [0u8; ANSWER_BYTES];
        let address = std::mem::replace(&mut args[buffer], answer.as_mut_ptr() as u64);
        // SAFETY: the call's one pointer besides the path is now to the launcher's own room.
        let result = unsafe { self.repeat(args, &[(index, path.to_owned())]) }?;
        self.task.write(address, &answer[..size])?;
        Ok(Decision::Answer(Ok(result)))
    }

    /// Makes the call with these paths. They start at the root, so no folder's descriptor counts.
    ///
    /// # Safety
    /// The other arguments must be valid in the launcher.
    unsafe fn repeat(&self, args: [u64; 6], paths: &[(usize, PathBuf)]) -> Result<usize, Errno> {
        let (mut args, mut strings): ([usize; 5], _) =
            (std::array::from_fn(|it| args[it] as usize), Vec::new());
        for (index, path) in paths {
            let string = CString::new(path.as_os_str().as_bytes()).map_err(|_| Errno::INVAL)?;
            args[*index] = string.as_ptr() as usize;
            strings.push(string);
        }
        // SAFETY: the strings outlive the call, and the caller vouches for the rest.
        unsafe { syscall(self.call.number, args) }
    }
}

fn has_had_writer(pipe: &OwnedFd) -> Result<bool, Errno> {
    // Copying from an empty pipe gives its end where there is no writer, and would wait otherwise.
    let (_reader, writer) = rustix::pipe::pipe()?;
    let would_wait = rustix::pipe::tee(pipe, writer, 1, SpliceFlags::NONBLOCK) == Err(Errno::AGAIN);
    Ok(would_wait || !wire::now(pipe.as_fd(), PollFlags::IN).is_empty())
}
