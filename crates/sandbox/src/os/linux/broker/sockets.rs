//! Unix sockets among a run's own files, as Python's `multiprocessing` uses them.
//!
//! Landlock checks where a socket is made, but not which one is reached. So the launcher connects
//! for the program, to a pinned file. A TCP socket is refused as it connects or listens.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;
use rustix::net::SocketAddrUnix;

use super::decision::{Argument, Decision};
use super::stopped_call::StoppedCall;
use crate::os::linux::syscall::syscall;
use crate::policy::linux::path_calls::PathUse;

/// Connections that wait hold memory which no process is charged for.
const MAX_BACKLOG: u32 = 64;
/// How long a full backlog may hold up the launcher.
const CONNECT_TIMEOUT_MICROSECONDS: usize = 2000;
/// A `sockaddr_un` starts with this.
const UNIX_FAMILY: [u8; 2] = (libc::AF_UNIX as u16).to_ne_bytes();

impl StoppedCall<'_, '_> {
    pub fn bind(&mut self) -> Result<Decision, Errno> {
        let Some(given) = self.socket_path()? else {
            // Libraries bind a socket to see whether there is IPv6, and never use it.
            return Ok(Decision::SUCCEED);
        };
        let resolved = self.resolve(libc::AT_FDCWD, &given, PathUse::Create)?;
        if self.policy().is_proxied() {
            // The socket keeps this name, so it is the real one. Only the launcher renames folders.
            let (folder, name) = self.pin_folder(resolved.path(), PathUse::Write)?;
            let path = folder.real_path().ok_or(Errno::NAMETOOLONG)?.join(name);
            self.note_if_too_long(&path);
            rustix::net::bind(self.take_socket()?, &SocketAddrUnix::new(path)?)?;
            return Ok(Decision::SUCCEED);
        }
        let Some(path) = resolved.redirected else {
            return Ok(Decision::Continue);
        };
        self.note_if_too_long(&path);
        let address = address_of(&path);
        let length = Argument::Number(address.len() as u64);
        Ok(Decision::Rewrite(vec![
            (1, Argument::Bytes(address)),
            (2, length),
        ]))
    }

    pub fn listen(&mut self) -> Result<Decision, Errno> {
        let socket = self.take_socket()?;
        // Another thread may have changed the name on its way to `bind`.
        let Ok(name) = SocketAddrUnix::try_from(rustix::net::getsockname(&socket)?) else {
            return Err(self.refuse_network());
        };
        if name.path_bytes().is_none() {
            return Err(Errno::INVAL);
        }
        let backlog = (self.call.args[1] as u32).min(MAX_BACKLOG);
        let args = [socket.as_raw_fd() as usize, backlog as usize];
        // SAFETY: the call takes no pointers.
        Ok(Decision::Return(unsafe { syscall(libc::SYS_listen, args) }))
    }

    pub fn connect(&mut self) -> Result<Decision, Errno> {
        let Some(given) = self.socket_path()? else {
            return Err(self.refuse_network());
        };
        let resolved = self.resolve(libc::AT_FDCWD, &given, PathUse::Connect)?;
        let file = self.pin_own(resolved.path(), true)?;
        match connect_with_timeout(&self.take_socket()?, &address_of(&file.path())) {
            Err(Errno::INTR) => Ok(Decision::Retry),
            result => Ok(Decision::Return(result)),
        }
    }

    pub fn refuse_network(&mut self) -> Errno {
        self.denials.note(libc::SYS_socket, "the network");
        Errno::ACCESS
    }

    fn note_if_too_long(&mut self, path: &Path) {
        if address_of(path).len() > size_of::<libc::sockaddr_un>() {
            self.note_denial("too long a path");
        }
    }

    /// The path in the call's address. None if that is a network address.
    fn socket_path(&mut self) -> Result<Option<Vec<u8>>, Errno> {
        let length = (self.call.args[2] as u32 as usize).min(size_of::<libc::sockaddr_un>());
        let address = self.caller.read(self.call.args[1], length)?;
        let Some(name) = address.strip_prefix(&UNIX_FAMILY) else {
            return Ok(None);
        };
        let path = &name[..memchr::memchr(0, name).unwrap_or(name.len())];
        if path.is_empty() {
            // The whole machine shares the names that are no paths.
            self.note_denial("an abstract socket");
            return Err(Errno::ACCESS);
        }
        Ok(Some(path.to_vec()))
    }

    /// A copy of the socket that is the call's first argument. Some containers forbid taking one.
    fn take_socket(&mut self) -> Result<OwnedFd, Errno> {
        let process = *self.tasks.get(&self.caller.id()).ok_or(Errno::SRCH)?;
        let taken = copy_descriptor(process, self.call.args[0]);
        if let Err(error) = taken
            && error != Errno::BADF
        {
            self.note_denial("a socket");
        }
        taken
    }
}

fn address_of(path: &Path) -> Vec<u8> {
    [&UNIX_FAMILY, path.as_os_str().as_bytes()].concat()
}

fn copy_descriptor(process: i32, descriptor: u64) -> Result<OwnedFd, Errno> {
    // SAFETY: these calls take no pointers, and each new descriptor has no other owner.
    unsafe {
        let pidfd = syscall(libc::SYS_pidfd_open, [process as usize, 0])?;
        let pidfd = OwnedFd::from_raw_fd(pidfd as RawFd);
        let args = [pidfd.as_raw_fd() as usize, descriptor as usize];
        Ok(OwnedFd::from_raw_fd(
            syscall(libc::SYS_pidfd_getfd, args)? as RawFd
        ))
    }
}

/// The program decides whether its socket blocks, so a timer interrupts the call.
fn connect_with_timeout(socket: &OwnedFd, address: &[u8]) -> Result<usize, Errno> {
    extern "C" fn do_nothing(_: i32) {}
    // SAFETY: the handler does nothing, and zeroes are a valid action, with no `SA_RESTART`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = do_nothing as *const () as usize;
        libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
    }
    set_alarm_interval(CONNECT_TIMEOUT_MICROSECONDS)?;
    let args = [
        socket.as_raw_fd() as usize,
        address.as_ptr() as usize,
        address.len(),
    ];
    // SAFETY: the address outlives the call.
    let result = unsafe { syscall(libc::SYS_connect, args) };
    set_alarm_interval(0)?;
    result
}

/// An interval of 0 turns the alarm off.
fn set_alarm_interval(microseconds: usize) -> Result<usize, Errno> {
    let timer = [0, microseconds, 0, microseconds];
    let args = [libc::ITIMER_REAL as usize, timer.as_ptr() as usize, 0];
    // SAFETY: four words are an `itimerval`.
    unsafe { syscall(libc::SYS_setitimer, args) }
}
