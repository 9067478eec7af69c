//! Emulates `ptrace`, as far as LeakSanitizer uses it.
//!
//! Its helper, a process that shares the program's memory, attaches to each thread, waits for it,
//! reads its registers and detaches. A thread has one tracer, so the launcher does that for it.

use std::collections::HashMap;

use rustix::io::Errno;

use crate::os::linux::caller::Caller;
use crate::os::linux::tracee::Tracee;
use crate::os::posix::tree::Tree;
use crate::os::procinfo::{self, State};
use crate::policy::linux::call::Call;

/// ARM has no such request.
const PTRACE_GETREGS: u32 = 12;
const MAX_REGISTER_SET_BYTES: u64 = 64 << 10;
/// The wait status of a thread that `SIGSTOP` has stopped.
const STOPPED: i32 = libc::SIGSTOP << 8 | 0x7f;

#[derive(Default)]
pub struct LeakChecks {
    /// By the thread that a helper has attached to.
    holds: HashMap<Tracee, Hold>,
    /// The threads that may run on, each with the signal that it was about to get.
    pub released: Vec<(Tracee, i32)>,
}

struct Hold {
    helper: Tracee,
    /// The id by which the helper knows the thread.
    id: i32,
    /// The signal that the thread was about to get, or 0. None until it has stopped.
    signal: Option<i32>,
}

impl LeakChecks {
    /// Carries out a `ptrace` call. None if it is not such a request, or aims outside the run.
    pub fn emulate(
        &mut self,
        helper: Tracee,
        call: &Call,
        tree: &Tree<'_>,
    ) -> Option<Result<usize, Errno>> {
        let [request, id, kind, data, ..] = call.args;
        let (request, id, tasks) = (request as u32, id as i32, &tree.tasks);
        let Some(target) = thread_named(id, tree) else {
            let is_known = [libc::PTRACE_ATTACH, libc::PTRACE_DETACH].contains(&request);
            return is_known.then_some(Err(Errno::SRCH));
        };
        let is_held = self.is_held_by(helper, target);
        let done = match request {
            libc::PTRACE_ATTACH if tasks.get(&target.0)? != tasks.get(&helper.0)? => {
                let is_free = !self.holds.contains_key(&target) && !self.is_helper(target);
                if !is_free || matches!(procinfo::state(target.0), State::Zombie | State::Gone) {
                    return Some(Err(Errno::PERM));
                }
                self.holds.insert(
                    target,
                    Hold {
                        helper,
                        id,
                        signal: None,
                    },
                );
                target.interrupt()
            }
            libc::PTRACE_DETACH if is_held => {
                self.release(|held, _| held == target);
                Ok(())
            }
            libc::PTRACE_GETREGSET if is_held => copy_register_set(helper, target, kind, data),
            PTRACE_GETREGS if is_held => target
                .register_set(libc::NT_PRSTATUS as u64, 1024)
                .and_then(|set| helper.write(data, &set)),
            // The thread has ended since it was listed.
            libc::PTRACE_ATTACH | libc::PTRACE_DETACH
                if procinfo::state(target.0) == State::Gone =>
            {
                Err(Errno::SRCH)
            }
            _ => return None,
        };
        Some(done.map(|()| 0))
    }

    fn is_held_by(&self, helper: Tracee, target: Tracee) -> bool {
        self.holds
            .get(&target)
            .is_some_and(|hold| hold.helper == helper)
    }

    pub fn is_helper(&self, task: Tracee) -> bool {
        self.holds.values().any(|hold| hold.helper == task)
    }

    /// Whether the call waits for a thread that the helper has attached to.
    pub fn is_wait(&self, helper: Tracee, call: &Call) -> bool {
        let is_awaited = |hold: &Hold| hold.helper == helper && hold.id == call.int(0);
        call.number == libc::SYS_wait4 && self.holds.values().any(is_awaited)
    }

    /// Has such a wait succeed. It has failed, as the thread is no child of the helper's.
    pub fn fix_wait(helper: Tracee, call: &Call) {
        let _ = helper.write(call.args[1], &STOPPED.to_ne_bytes());
        let _ = helper.set_result(i64::from(call.int(0)));
    }

    /// Whether a task that has stopped must stay so: a held thread, or a helper that is ahead of one.
    pub fn keeps_stopped(&mut self, task: Tracee, signal: i32) -> bool {
        if let Some(hold) = self.holds.get_mut(&task) {
            if hold.signal.replace(signal).is_none() {
                self.released.push((hold.helper, 0));
            }
            return true;
        }
        self.holds
            .values()
            .any(|hold| hold.helper == task && hold.signal.is_none())
    }

    pub fn note_gone(&mut self, task: Tracee) {
        if let Some(hold) = self.holds.remove(&task)
            && hold.signal.is_none()
        {
            self.released.push((hold.helper, 0));
        }
        self.release(|_, hold| hold.helper == task);
    }

    fn release(&mut self, is_over: impl Fn(Tracee, &Hold) -> bool) {
        for (task, hold) in self.holds.extract_if(|task, hold| is_over(*task, hold)) {
            if let Some(signal) = hold.signal {
                self.released.push((task, signal));
            }
        }
    }
}

/// In a container, threads have ids of their own. None if it has no such thread.
fn thread_named(id: i32, tree: &Tree<'_>) -> Option<Tracee> {
    if !tree.job.is_in_container {
        return Some(Tracee(id));
    }
    let mut tasks = tree.tasks.keys().copied();
    tasks
        .find(|&task| procinfo::innermost_id(task) == Some(id))
        .map(Tracee)
}

/// `vector` is the address of an `iovec`.
fn copy_register_set(helper: Tracee, target: Tracee, kind: u64, vector: u64) -> Result<(), Errno> {
    let length_address = vector.wrapping_add(8);
    let room = helper.read_word(length_address)?;
    let set = target.register_set(kind, room.min(MAX_REGISTER_SET_BYTES) as usize)?;
    helper.write(helper.read_word(vector)?, &set)?;
    helper.write(length_address, &set.len().to_ne_bytes())
}
