//! A signal can make a call fail while it waits for the listener, unless the signal's handler has
//! `SA_RESTART`. This tells whether that may have happened to a run.

use crate::os::linux::caller::Caller;
use crate::policy::linux::call::Call;
use crate::policy::linux::syscalls::EXPECTED_SIGNALS;

const RESTART: u64 = libc::SA_RESTART as u64;
/// The kernel's `struct sigaction` starts with the handler and the flags, a word each.
const FLAGS_OFFSET: u64 = 8;

#[derive(Default)]
pub struct Interruptions {
    has_interrupting_handler: bool,
    next_serial: Option<u64>,
    has_missed_any: bool,
}

impl Interruptions {
    /// A number that never comes belonged to a call that was withdrawn.
    pub fn note_notification(&mut self, serial: u64) {
        if self.next_serial.is_some_and(|expected| expected != serial) {
            self.has_missed_any = true;
        }
        self.next_serial = Some(serial.wrapping_add(1));
    }

    pub fn note_sigaction(&mut self, caller: &dyn Caller, call: &Call) {
        let (signal, address) = (call.int(0), call.args[1]);
        if address != 0
            && EXPECTED_SIGNALS.contains(&signal)
            && !will_restart(caller, signal, address)
        {
            self.has_interrupting_handler = true;
        }
    }

    /// After a crash, the last call may be one that never came.
    pub fn may_have_happened(&self, has_crashed: bool) -> bool {
        self.has_interrupting_handler && (self.has_missed_any || has_crashed)
    }
}

/// Whether the action at `address` will leave calls alone. Programs do not count on a child's end
/// interrupting them, as they do on an alarm, so the handler of `SIGCHLD` is given the flag.
fn will_restart(caller: &dyn Caller, signal: i32, address: u64) -> bool {
    let action = caller.read(address, 16).unwrap_or_default();
    let (&[handler, flags], _) = action.as_chunks() else {
        return false;
    };
    let (handler, flags) = (u64::from_ne_bytes(handler), u64::from_ne_bytes(flags));
    if handler <= libc::SIG_IGN as u64 || flags & RESTART != 0 {
        return true;
    }
    let new_flags = (flags | RESTART).to_ne_bytes();
    signal == libc::SIGCHLD && caller.write(address + FLAGS_OFFSET, &new_flags).is_ok()
}
