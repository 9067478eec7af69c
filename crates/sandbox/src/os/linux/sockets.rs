//! Unix sockets among a run's own files, as Python's `multiprocessing` uses them.
//!
//! Landlock checks where a socket is made, but not which one is reached. So the launcher connects
//! for the program, to a pinned file. A TCP socket is refused as it connects or listens.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;
use rustix::net::SocketAddrUnix;

use super::calls::Use;
use super::detour::Argument;
use super::request::{Decision, Request};
use super::syscall::syscall;

/// Connections that wait hold memory which no process is charged for.
const LONGEST_QUEUE: u32 = 64;
/// How long a full queue may hold up the launcher.
const PATIENCE_MICROSECONDS: usize = 2000;
const FAMILY: [u8; 2] = (libc::AF_UNIX as u16).to_ne_bytes();

pub fn decide(request: &mut Request<'_, '_>) -> Result<Decision, Errno> {
    match request.call.number {
        libc::SYS_bind => {
            let Some(given) = given_path(request)? else {
                // Libraries bind a socket to see whether there is IPv6, and never use it.
                return Ok(Decision::Answer(Ok(0)));
            };
            let found = request.locate(libc::AT_FDCWD, &given, Use::Make)?;
            let (is_proxied, mut path) = (
                request.view.rules.site.is_proxied(),
                found.path().to_owned(),
            );
            if is_proxied {
                // The socket keeps this name, so it is the real one. Only the launcher renames folders.
                let (folder, name) = request.pin_folder(found.path(), Use::Write)?;
                path = folder.real_path().ok_or(Errno::NAMETOOLONG)?.join(name);
            } else if found.moved.is_none() {
                return Ok(Decision::Pass);
            }
            let address = address_of(&path);
            if address.len() > size_of::<libc::sockaddr_un>() {
                (request.denials).note(libc::SYS_bind, "too long a path");
            }
            if is_proxied {
                rustix::net::bind(take_socket(request)?, &SocketAddrUnix::new(path)?)?;
                return Ok(Decision::Answer(Ok(0)));
            }
            let length = Argument::Number(address.len() as u64);
            Ok(Decision::Follow(vec![
                (1, Argument::Bytes(address)),
                (2, length),
            ]))
        }
        libc::SYS_listen => {
            let socket = take_socket(request)?;
            // Another thread may have changed the name on its way to `bind`.
            let name = SocketAddrUnix::try_from(rustix::net::getsockname(&socket)?);
            let name = name.map_err(|_| refuse_network(request))?;
            name.path_bytes().ok_or(Errno::INVAL)?;
            let queue = (request.call.args[1] as u32).min(LONGEST_QUEUE);
            let args = [socket.as_raw_fd() as usize, queue as usize];
            // SAFETY: the call takes no pointers.
            Ok(Decision::Answer(unsafe { syscall(libc::SYS_listen, args) }))
        }
        _ => {
            let given = given_path(request)?.ok_or_else(|| refuse_network(request))?;
            let found = request.locate(libc::AT_FDCWD, &given, Use::Connect)?;
            let file = request.pin_own(found.path(), true)?;
            Ok(
                match connect(&take_socket(request)?, &address_of(&file.path())) {
                    Err(Errno::INTR) => Decision::Wait,
                    result => Decision::Answer(result),
                },
            )
        }
    }
}

pub fn refuse_network(request: &mut Request<'_, '_>) -> Errno {
    request.denials.note(libc::SYS_socket, "the network");
    Errno::ACCESS
}

/// None for an address of the network's.
fn given_path(request: &mut Request<'_, '_>) -> Result<Option<Vec<u8>>, Errno> {
    let args = request.call.args;
    let length = (args[2] as u32 as usize).min(size_of::<libc::sockaddr_un>());
    let address = request.task.read(args[1], length)?;
    let Some(name) = address.strip_prefix(&FAMILY) else {
        return Ok(None);
    };
    let path = Vec::from_iter(name.iter().copied().take_while(|&it| it != 0));
    if path.is_empty() {
        // All of the machine shares the names that are no paths.
        (request.denials).note(request.call.number, "an abstract socket");
        return Err(Errno::ACCESS);
    }
    Ok(Some(path))
}

fn address_of(path: &Path) -> Vec<u8> {
    [&FAMILY, path.as_os_str().as_bytes()].concat()
}

/// The socket that is the call's first argument. Some containers forbid taking it.
fn take_socket(request: &mut Request<'_, '_>) -> Result<OwnedFd, Errno> {
    let process = *request.tasks.get(&request.task.id()).ok_or(Errno::SRCH)?;
    // SAFETY: these calls take no pointers, and each new descriptor has no other owner.
    let open = |call, args: [usize; 2]| unsafe {
        syscall(call, args).map(|file| OwnedFd::from_raw_fd(file as RawFd))
    };
    let taken = open(libc::SYS_pidfd_open, [process as usize, 0]).and_then(|process| {
        let args = [process.as_raw_fd() as usize, request.call.args[0] as usize];
        open(libc::SYS_pidfd_getfd, args)
    });
    if taken.as_ref().is_err_and(|error| *error != Errno::BADF) {
        (request.denials).note(request.call.number, "a socket");
    }
    taken
}

/// The program decides whether this blocks, so a timer interrupts it.
fn connect(socket: &OwnedFd, address: &[u8]) -> Result<usize, Errno> {
    extern "C" fn wake(_: i32) {}
    // SAFETY: the handler does nothing; zeroes are a valid action, with no `SA_RESTART`; four words
    // are an `itimerval`; and the address outlives the call.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = wake as *const () as usize;
        libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
        let set_timer = |every: usize| {
            let timer = [0, every, 0, every];
            let real = libc::ITIMER_REAL as usize;
            syscall(libc::SYS_setitimer, [real, timer.as_ptr() as usize, 0])
        };
        set_timer(PATIENCE_MICROSECONDS)?;
        let args = [
            socket.as_raw_fd() as usize,
            address.as_ptr() as usize,
            address.len(),
        ];
        let result = syscall(libc::SYS_connect, args);
        set_timer(0).and(result)
    }
}
