//! Follows every process and thread of one run, and ends them all.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::broker::Broker;
use super::landlock::Rules;
use super::procfs;
use super::syscall::kill;
use super::tracee::{Clock, Tracee, cpu_time, next_with_news};
use crate::model::Bytes;
use crate::sandbox::{Ending, Job, Stop};

const STOP_AT_CALL: i32 = libc::SIGTRAP | 0x80;
/// A fault this close to the stack pointer is the stack running out.
const NEAR_STACK_BYTES: u64 = 64 << 10;

/// What a stop costs the thread that makes it, in leaving its core and coming back, at most.
const COST_OF_STOP: Duration = Duration::from_micros(10);

pub struct Tree<'a> {
    root: i32,
    /// False only with the sandbox off, where ptrace is denied. Then `/proc` shows the tree.
    traced: bool,
    most_tasks: usize,
    stack_limit: Bytes,
    /// Each live thread, with its process.
    pub tasks: BTreeMap<i32, i32>,
    /// Children of `vfork`, whose memory is still their parent's.
    borrowers: BTreeSet<i32>,
    /// The newest helper of LeakSanitizer, whose memory is the program's too.
    helper: Option<i32>,
    /// Threads that `SIGSTOP` or the like has stopped.
    suspended: BTreeSet<i32>,
    pub broker: Broker<'a>,
    cpu_of_departed: Duration,
    user_cpu_of_departed: Duration,
    stops: u32,
    /// Set to follow those that outlive the first process.
    pub is_lingering: bool,
    is_killed: bool,
    /// The kernel's peak of the largest process that has ended.
    pub peak_memory: Bytes,
    /// The kernel's peak of the first process over all its life, which began as the launcher.
    pub inherited_peak: Bytes,
    pub ending: Option<Ending>,
    pub stop: Option<Stop>,
    pub stack_overflow: bool,
}

impl<'a> Tree<'a> {
    pub fn new(root: i32, traced: bool, job: &'a Job, rules: Option<&'a Rules>) -> Self {
        Self {
            root,
            traced,
            stack_limit: job.bounds.stack,
            most_tasks: job.bounds.tasks as usize,
            tasks: BTreeMap::from([(root, root)]),
            borrowers: BTreeSet::new(),
            suspended: BTreeSet::new(),
            broker: Broker::new(job, rules, root),
            helper: None,
            stops: 0,
            is_lingering: false,
            is_killed: false,
            cpu_of_departed: Duration::ZERO,
            user_cpu_of_departed: Duration::ZERO,
            peak_memory: Bytes(0),
            inherited_peak: Bytes(0),
            ending: None,
            stop: None,
            stack_overflow: false,
        }
    }

    pub fn processes(&self) -> impl Iterator<Item = i32> {
        self.tasks
            .iter()
            .filter(|(task, process)| task == process)
            .map(|(&task, _)| task)
    }

    /// Whether a thread computes, or waits for a core, a disk or the launcher.
    pub fn is_busy(&self) -> bool {
        self.tasks.keys().any(|task| match procfs::state(*task) {
            'R' => true,
            't' => !self.suspended.contains(task),
            // The parent of a `vfork` waits like this too.
            'D' => self.borrowers.is_empty(),
            _ => false,
        })
    }

    /// Whether the first process has left the launcher's memory.
    pub fn has_started(&self) -> bool {
        self.tasks.len() > 1 || procfs::has_called_exec(self.root)
    }

    /// Without the cost of being traced. That lies in the kernel, so stops buy no time to compute.
    pub fn cpu(&self) -> Duration {
        let of_living = |clock| self.processes().map(move |it| cpu_time(it, clock));
        let whole = self.cpu_of_departed + of_living(Clock::Whole).sum();
        let user = self.user_cpu_of_departed + of_living(Clock::User).sum();
        let most = whole.saturating_sub(user).min(whole * 2 / 3);
        whole - (COST_OF_STOP * self.stops).min(most)
    }

    /// Whether a process has no memory of its own.
    pub fn borrows(&self, process: i32) -> bool {
        self.borrowers.contains(&process)
            || self.helper == Some(process) && !procfs::has_called_exec(process)
    }

    pub fn is_running(&self) -> bool {
        let has_more = self.is_lingering && !self.tasks.is_empty();
        self.stop.is_none() && (self.ending.is_none() || has_more)
    }

    /// Returns whether events may be left, because `deadline` came first.
    pub fn handle_events(&mut self, deadline: Instant) -> bool {
        while self.is_running() {
            let Ok(Some((task, ended))) = next_with_news(false) else {
                return false;
            };
            if let Some(status) = self.collect(task, ended) {
                self.handle_stop(task, status);
            }
            while let Some((task, signal)) = self.broker.leak_checks.released.pop() {
                self.resume(task, signal);
            }
            if Instant::now() >= deadline {
                return true;
            }
        }
        false
    }

    /// Kills whatever is left, and returns once all of it is gone.
    pub fn end(&mut self) {
        self.broker.look_at_disk();
        loop {
            if !self.is_killed || !self.traced {
                self.look_for_untraced();
                for process in self.processes() {
                    let _ = kill(process, libc::SIGKILL);
                }
                self.is_killed = true;
                // One that was kept at its exit takes no signal.
                for &task in &self.suspended {
                    Tracee(task).resume(0, false);
                }
            }
            let Ok(Some((task, ended))) = next_with_news(true) else {
                return;
            };
            // One that was born meanwhile stops before its first instruction, and any at its exit.
            if self.collect(task, ended).is_some() {
                let _ = kill(task.0, libc::SIGKILL);
                self.note_deep_thread(task);
                self.note_limits(&procfs::peaks(task.0));
                task.resume(0, false);
            }
        }
    }

    pub fn look_for_untraced(&mut self) {
        if self.traced {
            return;
        }
        self.tasks.clear();
        let mut pending = procfs::children(std::process::id() as i32);
        pending.extend(
            self.ending
                .is_none()
                .then_some(self.root)
                .filter(|root| !pending.contains(root)),
        );
        while let Some(process) = pending.pop() {
            for thread in procfs::threads(process) {
                self.tasks.insert(thread, process);
                pending.extend(procfs::children(thread));
            }
        }
        self.check_task_count();
    }

    /// Takes a task's news. Returns its wait status if it is only stopped.
    fn collect(&mut self, task: Tracee, ended: bool) -> Option<i32> {
        // An orphan's end is told twice: to its tracer, and again once the launcher inherits it.
        let is_known_process = self.tasks.get(&task.0) == Some(&task.0);
        let [cpu, user_cpu] = match ended && is_known_process {
            true => [Clock::Whole, Clock::User].map(|clock| cpu_time(task.0, clock)),
            false => [Duration::ZERO; 2],
        };
        let (status, peak) = task.collect().ok()?;
        if libc::WIFSTOPPED(status) {
            return Some(status);
        }
        let process = self.tasks.remove(&task.0);
        self.borrowers.remove(&task.0);
        self.suspended.remove(&task.0);
        self.helper.take_if(|helper| *helper == task.0);
        self.broker.note_departure(task);
        self.broker.evidence.was_killed |= is_known_process
            && libc::WIFSIGNALED(status)
            && libc::WTERMSIG(status) == libc::SIGKILL
            && !self.is_killed
            && !self.broker.has_killed(task.0);
        self.cpu_of_departed += cpu;
        self.user_cpu_of_departed += user_cpu;
        if process == Some(self.root) || task.0 == self.root {
            self.inherited_peak = self.inherited_peak.max(peak);
        } else if process.is_some() {
            self.peak_memory = self.peak_memory.max(peak);
        }
        if task.0 == self.root && self.ending.is_none() {
            self.ending = Some(match libc::WIFEXITED(status) {
                true => Ending::Exited(libc::WEXITSTATUS(status) as u8),
                false => Ending::Signalled(libc::WTERMSIG(status)),
            });
        }
        None
    }

    fn handle_stop(&mut self, task: Tracee, status: i32) {
        self.adopt(task.0);
        self.suspended.remove(&task.0);
        self.stops = self.stops.saturating_add(1);
        let process = self.process_of(task);
        let signal = libc::WSTOPSIG(status);
        let mut passed_on = 0;
        match status >> 16 {
            event @ (libc::PTRACE_EVENT_FORK
            | libc::PTRACE_EVENT_CLONE
            | libc::PTRACE_EVENT_VFORK) => {
                if let Ok(child) = task.new_task() {
                    self.adopt(child);
                    if self.tasks.get(&child) == Some(&child) {
                        self.broker.note_birth(process, child);
                    }
                    if event == libc::PTRACE_EVENT_VFORK {
                        self.borrowers.insert(child);
                    } else if self.broker.starts_helper == Some(task) {
                        self.helper = Some(child);
                    }
                }
            }
            libc::PTRACE_EVENT_VFORK_DONE => {
                if let Ok(child) = task.new_task() {
                    self.borrowers.remove(&child);
                }
            }
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => {
                self.suspended.insert(task.0);
                if !self.broker.leak_checks.keeps(task, 0) {
                    task.leave_stopped();
                }
                return;
            }
            libc::PTRACE_EVENT_STOP => {}
            libc::PTRACE_EVENT_EXIT => {
                let peaks = procfs::peaks(task.0);
                self.peak_memory = self.peak_memory.max(peaks.resident);
                self.note_limits(&peaks);
                self.broker.look_at_disk();
            }
            libc::PTRACE_EVENT_SECCOMP => self.broker.decide(task, process, &self.tasks),
            _ if signal == STOP_AT_CALL => self.broker.note_entry_or_return(task, process),
            _ => {
                self.note_signal(task, signal);
                passed_on = signal;
            }
        }
        if self.stop.is_none() || status >> 16 == libc::PTRACE_EVENT_EXIT {
            self.resume(task, passed_on);
        }
    }

    fn resume(&mut self, task: Tracee, signal: i32) {
        if self.broker.leak_checks.keeps(task, signal) {
            self.suspended.insert(task.0);
        } else {
            self.suspended.remove(&task.0);
            task.resume(signal, self.broker.follows(task, self.process_of(task)));
        }
    }

    fn process_of(&self, task: Tracee) -> i32 {
        self.tasks.get(&task.0).copied().unwrap_or(task.0)
    }

    fn note_limits(&mut self, peaks: &procfs::Peaks) {
        let evidence = &mut self.broker.evidence;
        evidence.file_slots = evidence.file_slots.max(peaks.file_slots);
        evidence.address_space = evidence.address_space.max(peaks.address_space);
    }

    fn adopt(&mut self, task: i32) {
        if !self.tasks.contains_key(&task)
            && let Some(process) = procfs::process_of_tracee(task)
        {
            self.tasks.insert(task, process);
            self.check_task_count();
        }
    }

    fn check_task_count(&mut self) {
        if self.tasks.len() > self.most_tasks && self.is_running() {
            self.stop.get_or_insert(Stop::Tasks);
        }
    }

    /// A thread's stack is no `VmStk`, so whether it took the memory shows only as the thread ends.
    fn note_deep_thread(&mut self, task: Tracee) {
        if self.stop == Some(Stop::Memory)
            && let Ok(call) = task.call()
            && let Some(stack) = procfs::guarded_mapping(task.0, call.stack_pointer)
        {
            let is_full_size = stack.end - stack.start > self.stack_limit.0 / 4 * 3;
            self.stack_overflow |=
                is_full_size && call.stack_pointer - stack.start < self.stack_limit.0 / 2;
        }
    }

    fn note_signal(&mut self, task: Tracee, signal: i32) {
        match (signal, task.fault_address(), task.call()) {
            (libc::SIGXFSZ, ..) => self.stop = Some(Stop::Disk),
            (libc::SIGSEGV, Ok(address), Ok(call)) => {
                self.stack_overflow = address.abs_diff(call.stack_pointer) < NEAR_STACK_BYTES
                    || task.read_word(call.stack_pointer).is_err();
            }
            _ => {}
        }
    }
}
