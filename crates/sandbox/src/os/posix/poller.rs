//! Monitors a run without tracing it: by `wait4`, and by polling the table of processes.

use std::collections::HashMap;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use model::Bytes;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group};

use super::tree::{Monitor, Tree};
use crate::os::procinfo;
use crate::{Ending, poll};

pub struct Poller<'a> {
    /// Readable when a child changes state.
    child_signals: BorrowedFd<'a>,
    /// The CPU time of each process when it was last seen. Nothing else tells of one that its
    /// parent does not wait for.
    seen: HashMap<i32, Duration>,
    /// That of the launcher's children, with all that they waited for.
    collected: Duration,
    max_cpu: Duration,
    /// What it took to confine the first process, which is not the program's.
    pub excused: Duration,
    /// The ending of the first process, if it came before the launcher killed any.
    pub own_ending: Option<Ending>,
}

impl<'a> Poller<'a> {
    pub fn new(child_signals: BorrowedFd<'a>) -> Self {
        Self {
            child_signals,
            seen: HashMap::new(),
            collected: Duration::ZERO,
            max_cpu: Duration::ZERO,
            excused: Duration::ZERO,
            own_ending: None,
        }
    }

    /// Returns the time of the process with that of the children that it waited for.
    pub fn note_cpu(&mut self, process: i32) -> Duration {
        let own = procinfo::own_cpu_time(process);
        let seen = self.seen.entry(process).or_default();
        *seen = own.max(*seen);
        own + procinfo::cpu_time_of_collected_children(process)
    }

    /// Returns whether the launcher has children left.
    fn collect(&mut self, tree: &mut Tree<'_>) -> bool {
        let _ = rustix::io::read(self.child_signals, &mut [0; 1024]);
        loop {
            let mut status = 0;
            // SAFETY: zeroes are a valid `rusage`, and the call writes one of each.
            let (child, usage) = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                let child = libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage);
                (child, usage)
            };
            if child <= 0 {
                return child == 0;
            }
            for time in [usage.ru_utime, usage.ru_stime] {
                self.collected += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            }
            let peak = Bytes(usage.ru_maxrss as u64 * procinfo::MAXRSS_UNIT.0);
            tree.note_end(child, Ending::of_wait_status(status), peak);
        }
    }
}

impl Monitor for Poller<'_> {
    fn event_sources(&self) -> Vec<BorrowedFd<'_>> {
        vec![self.child_signals]
    }

    fn handle_events(&mut self, tree: &mut Tree<'_>, _: Instant) -> bool {
        self.collect(tree);
        self.own_ending = tree.ending;
        tree.evidence.has_crashed_unseen = tree.ending == Some(Ending::SEGFAULT);
        false
    }

    fn refresh(&mut self, tree: &mut Tree<'_>) {
        let launcher = std::process::id() as i32;
        let mut tops = procinfo::children(launcher);
        tops.extend(procinfo::orphans(tree.root, tree.processes()));
        if tree.ending.is_none() {
            tops.push(tree.root);
        }
        let mut pending: Vec<_> = tops.into_iter().map(|top| (top, launcher)).collect();
        let mut cpu = self.collected;
        let mut unlisted = 0;
        tree.tasks.clear();
        tree.sharing_memory.clear();
        // A parent comes before its child, so one that is waited for meanwhile never counts twice.
        while let Some((process, parent)) = pending.pop() {
            if tree.tasks.insert(process, process).is_some() {
                continue;
            }
            cpu += self.note_cpu(process);
            unlisted += procinfo::unlisted_threads(process);
            if procinfo::shares_parents_memory(process, parent) {
                tree.sharing_memory.insert(process);
            }
            for thread in procinfo::threads(process) {
                tree.tasks.insert(thread, process);
                pending.extend(
                    procinfo::children(thread)
                        .into_iter()
                        .map(|child| (child, thread)),
                );
            }
        }
        self.max_cpu = self.max_cpu.max(cpu);
        tree.check_task_count(tree.tasks.len() + unlisted);
    }

    fn cpu(&self, _: &Tree<'_>) -> Duration {
        let seen = self.seen.values().sum();
        let whole = self.max_cpu.max(self.collected).max(seen);
        whole.saturating_sub(self.excused)
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        tree.tasks.keys().any(|&task| procinfo::is_busy(task))
    }

    fn kill_all(&mut self, tree: &mut Tree<'_>) {
        loop {
            let has_children = self.collect(tree);
            self.refresh(tree);
            let processes: Vec<Pid> = tree.processes().filter_map(Pid::from_raw).collect();
            let are_all_out_of_reach = kill_with_groups(&processes);
            // A child that was not listed is still to be found.
            let has_unlisted_child = has_children && processes.is_empty();
            if tree.ending.is_some() && are_all_out_of_reach && !has_unlisted_child {
                return;
            }
            let mut watched = [PollFd::from_borrowed_fd(self.child_signals, PollFlags::IN)];
            let _ = poll::wait(&mut watched, Some(Duration::from_millis(2)));
        }
    }
}

/// Returns whether there is none that may be killed. With the sandbox off, a process can become
/// another user's.
fn kill_with_groups(processes: &[Pid]) -> bool {
    // A group goes at once, however fast its members fork.
    for &process in processes {
        if let Ok(group) = getpgid(Some(process))
            && group != getpgrp()
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
    let mut are_all_out_of_reach = true;
    for &process in processes {
        are_all_out_of_reach &= kill_process(process, Signal::KILL) == Err(Errno::PERM);
    }
    are_all_out_of_reach
}
