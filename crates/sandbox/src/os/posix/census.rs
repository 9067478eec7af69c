//! Follows a run without tracing it: by `wait4`, and by looking at the table of processes.

use std::collections::{BTreeSet, HashMap};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use model::Bytes;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group};

use super::tree::{Follower, Tasks, Tree};
use crate::Ending;
use crate::os::table;
use crate::wire::wait;

pub struct Census<'a> {
    /// Readable when a child changes state.
    child_signals: BorrowedFd<'a>,
    /// The CPU time of each process when it was last seen. Nothing else tells of one that its
    /// parent does not wait for.
    seen: HashMap<i32, Duration>,
    /// That of the launcher's children, with all that they waited for.
    collected: Duration,
    most_cpu: Duration,
    /// What it took to confine the first process, which is not the program's.
    pub excused: Duration,
    /// The ending of the first process, if it came before the launcher killed any.
    pub own_ending: Option<Ending>,
}

impl<'a> Census<'a> {
    pub fn new(child_signals: BorrowedFd<'a>) -> Self {
        Self {
            child_signals,
            seen: HashMap::new(),
            collected: Duration::ZERO,
            most_cpu: Duration::ZERO,
            excused: Duration::ZERO,
            own_ending: None,
        }
    }

    /// Returns the time of the process with that of the children that it waited for.
    pub fn note_cpu(&mut self, process: i32) -> Duration {
        let [own, waited_for] = table::cpu_times(process);
        let seen = self.seen.entry(process).or_default();
        *seen = own.max(*seen);
        own + waited_for
    }

    /// Returns whether the launcher has children left.
    fn collect(&mut self, tree: &mut Tree<'_>) -> bool {
        let _ = rustix::io::read(self.child_signals, &mut [0; 1024]);
        loop {
            let mut status = 0;
            // SAFETY: zeroes are a valid `rusage`, and the call writes one of each.
            let (child, usage) = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                (
                    libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage),
                    usage,
                )
            };
            if child <= 0 {
                return child == 0;
            }
            for time in [usage.ru_utime, usage.ru_stime] {
                self.collected += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            }
            tree.note_end(
                child,
                status,
                Bytes(usage.ru_maxrss as u64 * table::MAXRSS_UNIT.0),
            );
        }
    }
}

impl Follower for Census<'_> {
    fn wakers(&self) -> Vec<BorrowedFd<'_>> {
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
        let tops = [
            table::children(launcher),
            table::orphans(tree.root, tree.processes()),
        ];
        let mut pending = Vec::from_iter(tops.concat().into_iter().map(|it| (it, launcher)));
        pending.extend(tree.ending.is_none().then_some((tree.root, launcher)));
        let (mut cpu, mut unlisted) = (self.collected, 0);
        (tree.tasks, tree.borrowers) = (Tasks::new(), BTreeSet::new());
        // A parent comes before its child, so one that is waited for meanwhile never counts twice.
        while let Some((process, parent)) = pending.pop() {
            if tree.tasks.insert(process, process).is_some() {
                continue;
            }
            cpu += self.note_cpu(process);
            unlisted += table::unlisted_threads(process);
            if table::borrows_memory(process, parent) {
                tree.borrowers.insert(process);
            }
            for thread in table::threads(process) {
                tree.tasks.insert(thread, process);
                pending.extend(table::children(thread).into_iter().map(|it| (it, thread)));
            }
        }
        self.most_cpu = self.most_cpu.max(cpu);
        tree.check_task_count(tree.tasks.len() + unlisted);
    }

    fn cpu(&self, _: &Tree<'_>) -> Duration {
        let whole = (self.most_cpu.max(self.collected)).max(self.seen.values().sum());
        whole.saturating_sub(self.excused)
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        tree.tasks.keys().any(|&task| table::is_busy(task))
    }

    fn end(&mut self, tree: &mut Tree<'_>) {
        loop {
            let has_children = self.collect(tree);
            self.refresh(tree);
            let processes = Vec::from_iter(tree.processes().filter_map(Pid::from_raw));
            // A group goes at once, however fast its members fork.
            let groups = processes.iter().filter_map(|&it| getpgid(Some(it)).ok());
            for group in groups.filter(|&it| it != getpgrp()) {
                let _ = kill_process_group(group, Signal::KILL);
            }
            let results =
                Vec::from_iter(processes.iter().map(|&it| kill_process(it, Signal::KILL)));
            // With the sandbox off, one may have become another user's.
            let is_stuck =
                tree.ending.is_some() && results.iter().all(|it| *it == Err(Errno::PERM));
            if is_stuck && (!has_children || !results.is_empty()) {
                return;
            }
            let mut watched = [PollFd::from_borrowed_fd(self.child_signals, PollFlags::IN)];
            let _ = wait(&mut watched, Some(Duration::from_millis(2)));
        }
    }
}
