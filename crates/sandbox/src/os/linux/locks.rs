//! File locks, which work on a run's own files and seem to succeed on all others.
//!
//! A real lock on a file that several runs may read would carry a message from one to another. No
//! run changes such a file, so there is nothing for a lock to protect.

use std::fs;

use libc::{F_GETLK, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, F_SETLK, F_SETLKW};
use rustix::io::Errno;

use super::caller::Call;
use super::request::{Decision, Request};

const QUESTIONS: [i32; 2] = [F_GETLK, F_OFD_GETLK];
const CHANGES: [i32; 4] = [F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW];

pub fn is_lock(call: &Call) -> bool {
    let command = call.args[1] as i32;
    match call.number {
        libc::SYS_fcntl => QUESTIONS.contains(&command) || CHANGES.contains(&command),
        number => number == libc::SYS_flock,
    }
}

/// A lock belongs to the process that asks for it, so the launcher cannot make the call itself.
pub fn decide(request: &mut Request<'_, '_>) -> Result<Decision, Errno> {
    let Call { number, args, .. } = *request.call;
    let (descriptor, command) = (args[0] as i32, args[1] as i32);
    let file = fs::read_link(request.link_to(descriptor)).map_err(|_| Errno::BADF)?;
    let own_folders = request.view.rules.writable();
    // Only pipes and the like have no path.
    if file.is_relative() || own_folders.iter().any(|top| file.starts_with(top)) {
        return Ok(Decision::Pass);
    }
    if number == libc::SYS_fcntl && QUESTIONS.contains(&command) {
        // The lock's type comes first in a `struct flock`.
        let unlocked = (libc::F_UNLCK as i16).to_ne_bytes();
        request.task.write(args[2], &unlocked)?;
    } else if number == libc::SYS_flock && command & libc::LOCK_EX != 0 && request.tasks.len() > 1 {
        // The run's processes may count on it to take turns.
        request.denials.note(number, "a file that is not its own");
    }
    Ok(Decision::Answer(Ok(0)))
}
