//! Lets go of a container's stopped processes, so that `ps` shows them as `T`. It shows a traced one
//! as `t`, and the driver of a shell lab tells the two apart.
//!
//! A parked process is traced again before the run sends `SIGCONT` or `SIGKILL`, and before its
//! parent ends, as the kernel wakes an orphan. If anything else wakes it, such as a timer, the next
//! sample does that. Until then it is still measured, and each brokered call of its fails, so it
//! cannot start a process or thread. That is noted as a denial.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::CpuTime;
use crate::Denial;
use crate::os::linux::tracee::Tracee;
use crate::os::posix::tree::Tree;
use crate::os::procinfo::{self, State};

/// How long a signal may take from its brokered call to its target.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Parking {
    /// Each with the CPU time that it had used, and when it was parked.
    parked: BTreeMap<i32, (CpuTime, Instant)>,
    /// While a signal may be on its way, nothing is parked.
    signalled_at: Option<Instant>,
    /// Of those that have ended while they were parked.
    pub cpu_of_ended: CpuTime,
}

impl Parking {
    /// Returns whether it has let go of a task that a signal has stopped.
    pub fn park(&mut self, task: Tracee, tree: &Tree<'_>) -> bool {
        let threads = tree.tasks.values().filter(|&&process| process == task.0);
        let may_park = tree.job.is_in_container
            && self.signalled_at.is_none()
            && task.0 != tree.root
            && threads.count() == 1;
        if !may_park {
            return false;
        }
        let cpu = CpuTime::default().plus_that_of(task.0);
        if task.detach().is_err() {
            return false;
        }
        self.parked.insert(task.0, (cpu, Instant::now()));
        true
    }

    /// Traces all of them again, as a signal is about to be sent.
    pub fn expect_signal(&mut self, tree: &mut Tree<'_>) {
        self.signalled_at = Some(Instant::now());
        self.trace_again(tree, |_| true);
    }

    pub fn expect_exit(&mut self, task: Tracee, tree: &mut Tree<'_>) {
        if self.parked.is_empty() {
            return;
        }
        let children = procinfo::children(task.0);
        if children.iter().any(|child| self.parked.contains_key(child)) {
            self.expect_signal(tree);
        }
    }

    /// Traces those again that have woken. Returns whether parking has just become possible again.
    pub fn refresh(&mut self, tree: &mut Tree<'_>) -> bool {
        let has_woken = |process| procinfo::state(process) != State::Stopped;
        // One that has just been let go runs briefly, to stop again.
        let mut settled = self
            .parked
            .iter()
            .filter(|(_, (_, since))| since.elapsed() > SIGNAL_DELAY);
        if settled.any(|(&process, _)| has_woken(process)) {
            tree.denials.add(Denial::described(
                "the calls of a stopped process that woke by itself",
            ));
        }
        self.trace_again(tree, has_woken);
        let ended = self.signalled_at.take_if(|at| at.elapsed() > SIGNAL_DELAY);
        ended.is_some()
    }

    fn trace_again(&mut self, tree: &mut Tree<'_>, is_due: impl Fn(i32) -> bool) {
        for (process, (cpu, _)) in self.parked.extract_if(.., |&process, _| is_due(process)) {
            let is_traced = Tracee(process).seize(tree.job.is_shell_line).is_ok();
            if is_traced {
                continue;
            }
            if matches!(procinfo::state(process), State::Zombie | State::Gone) {
                tree.tasks.remove(&process);
                self.cpu_of_ended = self.cpu_of_ended.plus(cpu);
            }
        }
    }
}
