//! File locks, which work on a run's own files and seem to succeed on all others.
//!
//! A real lock on a file that several runs may read would carry a message from one to another. No
//! run changes such a file, so there is nothing for a lock to protect.

use std::fs;

use rustix::io::Errno;

use super::decision::Decision;
use super::stopped_call::StoppedCall;
use crate::os::linux::caller::Caller;
use crate::os::posix::tree::{Denials, Tasks};
use crate::policy::linux::brokered::Lock;
use crate::policy::linux::call::Call;

impl StoppedCall<'_, '_> {
    /// A lock belongs to the process that asks for it, so the launcher cannot make the call itself.
    pub fn lock(&mut self, lock: Lock) -> Result<Decision, Errno> {
        let file = fs::read_link(self.link_to(self.call.int(0))).map_err(|_| Errno::BADF)?;
        let own_folders = self.view.rules.own_folders();
        // Only pipes and the like have no path.
        if file.is_relative() || own_folders.iter().any(|top| file.starts_with(top)) {
            return Ok(Decision::Continue);
        }
        pretend_to_lock(self.caller, self.call, lock, self.tasks, self.denials)
    }
}

/// Answers a call for a lock on a file that is not the run's own.
pub fn pretend_to_lock(
    caller: &dyn Caller,
    call: &Call,
    lock: Lock,
    tasks: &Tasks,
    denials: &mut Denials,
) -> Result<Decision, Errno> {
    match lock {
        Lock::Query => {
            // The lock's type comes first in a `struct flock`.
            let unlocked = (libc::F_UNLCK as i16).to_ne_bytes();
            caller.write(call.args[2], &unlocked)?;
        }
        // The run's processes may count on it to take turns.
        Lock::ExclusiveFlock if tasks.len() > 1 => {
            denials.note(call.number, "a file that is not its own")
        }
        Lock::ExclusiveFlock | Lock::Other => {}
    }
    Ok(Decision::SUCCEED)
}
