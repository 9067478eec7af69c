//! A signal can make a call fail while it waits for the listener, unless its handler has `SA_RESTART`.

use super::caller::{Call, Caller};

#[derive(Default)]
pub struct Interruptions {
    has_handler: bool,
    next_id: Option<u64>,
    has_missed_any: bool,
}

impl Interruptions {
    /// The signals that a program expects while it works.
    pub const SIGNALS: [i32; 7] = [
        libc::SIGCHLD,
        libc::SIGALRM,
        libc::SIGVTALRM,
        libc::SIGPROF,
        libc::SIGUSR1,
        libc::SIGUSR2,
        libc::SIGIO,
    ];

    /// Ids count up, so one that never comes was withdrawn.
    pub fn note_notice(&mut self, id: u64) {
        self.has_missed_any |= self
            .next_id
            .replace(id.wrapping_add(1))
            .is_some_and(|it| it != id);
    }

    /// Takes a `sigaction`. Programs do not count on a child's end interrupting them, as they do on
    /// an alarm, so that handler is made to restart calls.
    pub fn note_action(&mut self, caller: &dyn Caller, call: &Call) {
        let (signal, address) = (call.args[0] as i32, call.args[1]);
        if address == 0 || !Self::SIGNALS.contains(&signal) {
            return;
        }
        // The kernel's structure starts with the handler and the flags.
        let action = caller.read(address, 16).unwrap_or_default();
        let restart = libc::SA_RESTART as u64;
        self.has_handler |= match Vec::from_iter(
            action.as_chunks().0.iter().copied().map(u64::from_ne_bytes),
        )[..]
        {
            [handler, flags] if handler <= libc::SIG_IGN as u64 || flags & restart != 0 => false,
            [_, flags] if signal == libc::SIGCHLD => caller
                .write(address + 8, &(flags | restart).to_ne_bytes())
                .is_err(),
            _ => true,
        };
    }

    /// After a crash, the last call may be one that never came.
    pub fn may_have_happened(&self, has_crashed: bool) -> bool {
        self.has_handler && (self.has_missed_any || has_crashed)
    }
}
