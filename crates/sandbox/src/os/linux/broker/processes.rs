//! Decides the calls that aim at a process. A run may reach only its own.

use std::collections::HashSet;
use std::ffi::c_long;

use rustix::io::Errno;

use super::decision::Decision;
use crate::DenialKind;
use crate::os::linux::syscall::{kill, process_group};
use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::policy::Policy;

/// A call that sends a signal.
pub struct Signal {
    pub call: c_long,
    pub sender: i32,
    pub target: i32,
    pub signal: i32,
}

#[derive(Default)]
pub struct Processes {
    /// The run's threads that have ended.
    gone: HashSet<i32>,
    /// The processes to which the run itself, or the broker, has sent `SIGKILL`.
    killed: HashSet<i32>,
}

impl Processes {
    pub fn note_gone(&mut self, task: i32) {
        self.gone.insert(task);
    }

    /// Whether the run or the broker has killed it, and not something outside.
    pub fn was_killed_from_inside(&self, process: i32) -> bool {
        self.killed.contains(&process)
    }

    pub fn kill(&mut self, process: i32) {
        self.killed.insert(process);
        let _ = kill(process, libc::SIGKILL);
    }

    pub fn decide_change(
        &self,
        call: c_long,
        target: i32,
        tree: &mut Tree<'_>,
    ) -> Result<Decision, Errno> {
        if procinfo::is_in_run(target, &tree.tasks) {
            Ok(Decision::Continue)
        } else if !self.gone.contains(&target) {
            Err(refuse_outsider(call, target, tree))
        } else if call == libc::SYS_kill {
            // As for any process, this works on a zombie and fails once that is gone.
            Ok(Decision::Return(kill(target, 0)))
        } else {
            Err(Errno::SRCH)
        }
    }

    /// `policy` is None with the sandbox off.
    pub fn decide_signal(
        &mut self,
        request: &Signal,
        policy: Option<Policy>,
        tree: &mut Tree<'_>,
    ) -> Result<Decision, Errno> {
        let Signal {
            call,
            sender,
            target,
            signal,
        } = *request;
        let is_group = call == libc::SYS_kill && target <= 0;
        let receivers = if is_group {
            group_members(sender, target, tree)
        } else {
            Vec::from_iter(tree.tasks.get(&target).copied())
        };
        if signal == libc::SIGKILL {
            self.killed.extend(&receivers);
        }
        let Some(policy) = policy else {
            return Ok(Decision::Continue);
        };
        if !is_group {
            return self.decide_change(call, target, tree);
        }
        if receivers.is_empty() {
            if target == -1 || self.gone.contains(&target.wrapping_neg()) {
                return Err(Errno::SRCH);
            }
            return Err(refuse_outsider(call, target, tree));
        }
        if policy.scopes_signals() {
            return Ok(Decision::Continue);
        }
        // The group may hold outsiders too, so the launcher signals each member itself.
        let mut result = Err(Errno::SRCH);
        for process in receivers {
            result = result.or(kill(process, signal));
        }
        Ok(Decision::Return(result))
    }
}

pub fn decide_question(target: i32, tree: &Tree<'_>) -> Result<Decision, Errno> {
    let is_launcher = target as u32 == std::process::id();
    if is_launcher || procinfo::is_in_run(target, &tree.tasks) {
        Ok(Decision::Continue)
    } else {
        Err(Errno::SRCH)
    }
}

pub fn refuse_tracing(target: i32, tree: &mut Tree<'_>) -> Errno {
    if target > 0 && !tree.tasks.contains_key(&target) {
        return refuse_outsider(libc::SYS_ptrace, target, tree);
    }
    tree.denials.note(libc::SYS_ptrace, "");
    Errno::PERM
}

/// It is a trespass only if there is such a process.
fn refuse_outsider(call: c_long, target: i32, tree: &mut Tree<'_>) -> Errno {
    if target == 0 || kill(target, 0) == Err(Errno::SRCH) {
        return Errno::SRCH;
    }
    tree.denials
        .note_as(DenialKind::Trespass, call, "another process");
    Errno::PERM
}

/// Those of the run's own processes that `kill` means by 0, -1 or a group.
fn group_members(sender: i32, target: i32, tree: &Tree<'_>) -> Vec<i32> {
    let group_of = |task: i32| process_group(task).ok();
    let is_member = |process: &i32| match target {
        -1 => tree.tasks.get(&sender) != Some(process),
        0 => group_of(*process) == group_of(sender),
        _ => group_of(*process) == target.checked_neg(),
    };
    tree.processes().filter(is_member).collect()
}
