//! Monitors every process and thread of one run with ptrace, and ends them all.
//!
//! When the launcher dies, the kernel ends the traced tree. A request to a tracee fails when that
//! has just been killed, which its next event tells, so most such errors are ignored.

mod cpu_time;
mod endless;
mod fd_channel;
mod head_start;
mod interceptor;
mod leak_check;
mod parking;
mod rewriter;
mod stacks;
mod unwind;

use std::collections::BTreeSet;
use std::mem;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use model::Bytes;

use self::cpu_time::CpuTime;
use self::endless::{LoopDetector, Proof};
pub use self::fd_channel::FdChannel;
pub use self::head_start::HeadStart;
use self::interceptor::{Interceptor, Next};
use self::parking::Parking;
use self::stacks::Stacks;
use super::broker::{self, Broker};
use super::contention::Contention;
use super::pinned;
use super::syscall::kill;
use super::tracee::{self, Event, SYSCALL_TRAP, Tracee};
use crate::os::posix::tree::{Monitor, PrivateFiles, Tree};
use crate::os::procinfo::{self, State};
use crate::{Ending, Stop};

const NO_SIGNAL: i32 = 0;
/// What a stop costs the thread that makes it, in leaving its core and coming back, at most.
const COST_OF_STOP: Duration = Duration::from_micros(10);

pub struct Tracer<'a, 'run> {
    interceptor: Interceptor<'a, 'run>,
    child_signals: BorrowedFd<'a>,
    /// Children of `vfork`.
    vforked: BTreeSet<i32>,
    /// In a shell line, the processes that have started the program or a tool on it. The children
    /// that the program forks are not among them.
    programs: BTreeSet<i32>,
    /// The newest helper of LeakSanitizer, whose memory is the program's too.
    leak_helper: Option<i32>,
    /// Threads that `SIGSTOP` or the like has stopped.
    suspended: BTreeSet<i32>,
    /// Threads whose call is to be decided again.
    retries: BTreeSet<i32>,
    cpu_of_ended: CpuTime,
    stops: u32,
    /// Whether the launcher has begun to kill the run.
    is_killing: bool,
    loop_detector: LoopDetector,
    /// Whether the first thread has been asked to stop for the loop detector.
    awaits_snapshot: bool,
    contention: Contention,
    parking: Parking,
    stacks: Stacks,
    /// Threads that were not resumed, as the run had been stopped. Each has the signal that it is due.
    held: Vec<(Tracee, i32)>,
}

impl Monitor for Tracer<'_, '_> {
    fn event_sources(&self) -> Vec<BorrowedFd<'_>> {
        vec![self.child_signals]
    }

    fn handle_events(&mut self, tree: &mut Tree<'_>, deadline: Instant) -> bool {
        let mut signal = [0; size_of::<libc::signalfd_siginfo>()];
        let _ = rustix::io::read(self.child_signals, &mut signal);
        while tree.is_running()
            && let Some(event) = tracee::poll_event()
        {
            if let Some(status) = self.collect(tree, event) {
                self.handle_stop(tree, event.task, status);
            }
            while let Some((task, signal)) = self.interceptor.leak_checks.released.pop() {
                self.resume(tree, task, signal);
            }
            self.retry(tree);
            if Instant::now() >= deadline {
                return true;
            }
        }
        false
    }

    fn refresh(&mut self, tree: &mut Tree<'_>) {
        self.retry(tree);
        if let Some(guard) = &self.interceptor.broker.container {
            guard.reopen_folder();
        }
        if self.parking.refresh(tree) {
            // Each reports its stop anew.
            for &task in &self.suspended {
                let _ = Tracee(task).interrupt();
            }
        }
        tree.sharing_memory = self.vforked.clone();
        if let Some(helper) = self.leak_helper
            && !procinfo::has_called_exec(helper)
        {
            tree.sharing_memory.insert(helper);
        }
    }

    /// Without the cost of being traced. That lies in the kernel, so stops buy no time to compute.
    fn cpu(&self, tree: &Tree<'_>) -> Duration {
        let CpuTime { whole, user } = tree.processes().fold(
            self.cpu_of_ended.plus(self.parking.cpu_of_ended),
            CpuTime::plus_that_of,
        );
        let in_kernel = whole.saturating_sub(user);
        let tracing_cost = (COST_OF_STOP * self.stops)
            .min(in_kernel)
            .min(whole * 2 / 3);
        (whole - tracing_cost).saturating_sub(self.loop_detector.cost) + tree.head_start
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        tree.tasks.keys().any(|task| match procinfo::state(*task) {
            State::Running => true,
            State::TracingStop => !self.suspended.contains(task) && !self.retries.contains(task),
            // The parent of a `vfork` waits like this too.
            State::DiskSleep => self.vforked.is_empty(),
            State::Stopped | State::Zombie | State::Gone | State::Other => false,
        })
    }

    fn kill_all(&mut self, tree: &mut Tree<'_>) {
        if tree.job.is_in_container {
            self.parking.expect_signal(tree);
        }
        for process in tree.processes() {
            let _ = kill(process, libc::SIGKILL);
        }
        if let Some(guard) = &self.interceptor.broker.container {
            guard.kill_all();
        }
        self.is_killing = true;
        // One that was kept at its exit takes no signal.
        for &task in &self.suspended {
            Tracee(task).resume(NO_SIGNAL);
        }
        while !procinfo::has_only_kept_children()
            && let Some(event) = tracee::wait_for_event()
        {
            // One that was born meanwhile stops before its first instruction, and any at its exit.
            if self.collect(tree, event).is_some() {
                let task = event.task;
                let _ = kill(task.0, libc::SIGKILL);
                self.stacks.note_exit(tree, task);
                let peaks = procinfo::peaks(task.0);
                tree.evidence
                    .note_peaks(peaks.file_slots, peaks.address_space);
                task.resume(NO_SIGNAL);
            }
        }
        if let Some(guard) = &self.interceptor.broker.container {
            guard.reopen_folder();
        }
    }

    fn check_early_limit(&mut self, tree: &mut Tree<'_>, cpu: Duration, limit: Duration) {
        // Nothing is known of what slowed a warm parent down.
        let cpu = cpu.saturating_sub(tree.head_start);
        self.contention.stop_if_past(limit, cpu, tree);
        let root = Tracee(tree.root);
        if tree.is_running() && self.is_alone(tree) && self.loop_detector.wants_snapshot(root, cpu)
        {
            self.awaits_snapshot = root.interrupt().is_ok();
        }
    }

    fn prepare_last_words(&mut self, tree: &mut Tree<'_>) -> bool {
        for process in Vec::from_iter(tree.processes()) {
            broker::note_exit(process, tree);
        }
        true
    }

    fn signal_all(&mut self, tree: &Tree<'_>, signal: i32) {
        for process in tree.processes() {
            let _ = kill(process, signal);
        }
        for (task, signal) in mem::take(&mut self.held) {
            self.resume(tree, task, signal);
        }
    }

    fn memory_in_kernel(&self, tree: &Tree<'_>) -> Bytes {
        let container = self.interceptor.broker.container.as_ref();
        container.map_or(Bytes(0), |guard| guard.memory(tree))
    }

    fn private_files(&self) -> Option<PrivateFiles<'_>> {
        self.interceptor.broker.private_files()
    }

    fn make_accessible(&self, folder: &Path, top: &Path) {
        pinned::make_accessible(folder, top);
    }
}

impl<'a, 'run> Tracer<'a, 'run> {
    pub fn new(
        broker: &'a mut Broker<'run>,
        child_signals: BorrowedFd<'a>,
        fd_channel: Option<FdChannel>,
    ) -> Self {
        Self {
            interceptor: Interceptor::new(broker, fd_channel),
            child_signals,
            vforked: BTreeSet::new(),
            programs: BTreeSet::new(),
            leak_helper: None,
            suspended: BTreeSet::new(),
            retries: BTreeSet::new(),
            cpu_of_ended: CpuTime::default(),
            stops: 0,
            is_killing: false,
            loop_detector: LoopDetector::default(),
            awaits_snapshot: false,
            contention: Contention::default(),
            parking: Parking::default(),
            stacks: Stacks::default(),
            held: Vec::new(),
        }
    }

    /// Takes an event. Returns the task's wait status if it has only stopped.
    fn collect(&mut self, tree: &mut Tree<'_>, event: Event) -> Option<i32> {
        let task = event.task;
        // An idle warm parent has an event only if something outside has killed it.
        if procinfo::stop_keeping(task.0) {
            task.kill_and_wait();
            return None;
        }
        // An orphan's end is told twice: to its tracer, and again once the launcher inherits it.
        let is_known_process = tree.is_process(task.0);
        // Its clocks can be read only until it is collected.
        let mut cpu_of_ended = self.cpu_of_ended;
        if event.has_ended && is_known_process {
            cpu_of_ended = cpu_of_ended.plus_that_of(task.0);
        }
        let (status, peak) = task.collect().ok()?;
        self.retries.remove(&task.0);
        self.suspended.remove(&task.0);
        if libc::WIFSTOPPED(status) {
            return Some(status);
        }
        self.cpu_of_ended = cpu_of_ended;
        self.vforked.remove(&task.0);
        self.leak_helper.take_if(|helper| *helper == task.0);
        self.interceptor.note_gone(task);
        let ending = Ending::of_wait_status(status);
        let is_expected = self.is_killing || self.interceptor.broker.was_killed_from_inside(task.0);
        if is_known_process && ending == Ending::KILLED && !is_expected {
            tree.evidence.was_killed_from_outside = true;
        }
        if self.programs.remove(&task.0)
            && let Some(endings) = &mut tree.inner_endings
            && !endings.contains(&ending)
        {
            endings.push(ending);
        }
        tree.note_end(task.0, ending, peak);
        None
    }

    fn handle_stop(&mut self, tree: &mut Tree<'_>, task: Tracee, status: i32) {
        adopt(tree, task.0);
        self.stops = self.stops.saturating_add(1);
        let (event, signal) = (status >> 16, libc::WSTOPSIG(status));
        let mut next = Next::Resume;
        let mut signal_to_deliver = NO_SIGNAL;
        match event {
            libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_CLONE | libc::PTRACE_EVENT_VFORK => {
                self.note_new_task(tree, task, event == libc::PTRACE_EVENT_VFORK);
            }
            libc::PTRACE_EVENT_VFORK_DONE => {
                if let Ok(child) = task.new_task() {
                    self.vforked.remove(&child);
                }
            }
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => {
                if self.interceptor.leak_checks.keeps_stopped(task, NO_SIGNAL) {
                    self.suspended.insert(task.0);
                } else if !self.parking.park(task, tree) {
                    self.suspended.insert(task.0);
                    task.leave_stopped();
                }
                next = Next::StayStopped;
            }
            libc::PTRACE_EVENT_STOP => {
                let is_asked = mem::take(&mut self.awaits_snapshot) && task.0 == tree.root;
                if is_asked && !tree.is_dumping_stack {
                    next = self.look_for_endless_loop(tree, task);
                }
            }
            libc::PTRACE_EVENT_EXEC => self.note_exec(tree, task),
            libc::PTRACE_EVENT_EXIT => {
                self.parking.expect_exit(task, tree);
                broker::note_exit(task.0, tree);
                if tree.is_dumping_stack || task.has_failed() {
                    self.stacks.note_exit(tree, task);
                }
            }
            libc::PTRACE_EVENT_SECCOMP => {
                next = self.interceptor.intercept(task, tree);
                if let Some(guard) = &mut self.interceptor.broker.container
                    && mem::take(&mut guard.is_signalling)
                {
                    self.parking.expect_signal(tree);
                }
                if next == Next::StayStopped {
                    self.retries.insert(task.0);
                }
            }
            _ if signal == SYSCALL_TRAP => self.interceptor.note_entry_or_return(task, tree),
            _ if signal == libc::SIGSTOP && tree.job.is_warm_parent && task.0 == tree.root => {
                tree.is_paused = true;
                next = Next::StayStopped;
            }
            _ => {
                if signal == libc::SIGXFSZ {
                    tree.stop = Some(Stop::Disk);
                }
                self.stacks.note_signal(tree, task, signal);
                signal_to_deliver = signal;
            }
        }
        let may_run =
            tree.stop.is_none() || tree.is_dumping_stack || event == libc::PTRACE_EVENT_EXIT;
        if next == Next::Resume && may_run {
            self.resume(tree, task, signal_to_deliver);
        } else if next == Next::Resume {
            self.held.push((task, signal_to_deliver));
        }
    }

    fn note_new_task(&mut self, tree: &mut Tree<'_>, parent: Tracee, is_vfork: bool) {
        let Ok(child) = parent.new_task() else {
            return;
        };
        adopt(tree, child);
        if tree.is_process(child) {
            self.interceptor.note_fork(tree.process_of(parent.0), child);
        }
        if is_vfork {
            self.vforked.insert(child);
        } else if self.interceptor.starts_leak_helper == Some(parent) {
            self.leak_helper = Some(child);
        }
    }

    fn note_exec(&mut self, tree: &mut Tree<'_>, task: Tracee) {
        self.interceptor.note_exec(task, tree);
        if tree.job.is_shell_line
            && let Some(folder) = &tree.job.program_folder
            && procinfo::has_argument_in(task.0, folder)
        {
            self.programs.insert(task.0);
        }
    }

    /// The first thread has stopped, as it was asked to.
    fn look_for_endless_loop(&mut self, tree: &mut Tree<'_>, task: Tracee) -> Next {
        let was_in_call = self.interceptor.rewriter.finish_interrupted_call(task) != Ok(false);
        if was_in_call || !self.is_alone(tree) {
            return Next::Resume;
        }
        match self.loop_detector.take_snapshot(task) {
            Proof::Endless(cycle) => {
                tree.stop = Some(Stop::Endless);
                tree.cycle = cycle;
                Next::Resume
            }
            Proof::NotFound => Next::Resume,
            Proof::Disturbed => Next::StayStopped,
        }
    }

    /// Whether nothing but the first thread's own code can change what it does.
    fn is_alone(&self, tree: &Tree<'_>) -> bool {
        let broker = &self.interceptor.broker;
        // In a container and with the sandbox off, timers are not seen.
        broker.policy().is_some()
            && !broker.has_timer
            && tree.tasks.keys().eq([&tree.root])
            && !self
                .interceptor
                .needs_syscall_stops(Tracee(tree.root), tree.root)
    }

    fn retry(&mut self, tree: &mut Tree<'_>) {
        for task in self.retries.clone().into_iter().map(Tracee) {
            // One that was killed meanwhile has left its call, and its next event says so.
            if task.is_at_filter() && self.interceptor.intercept(task, tree) == Next::Resume {
                self.retries.remove(&task.0);
                self.resume(tree, task, NO_SIGNAL);
            }
        }
    }

    fn resume(&mut self, tree: &Tree<'_>, task: Tracee, signal: i32) {
        if self.interceptor.leak_checks.keeps_stopped(task, signal) {
            self.suspended.insert(task.0);
            return;
        }
        self.suspended.remove(&task.0);
        if self
            .interceptor
            .needs_syscall_stops(task, tree.process_of(task.0))
        {
            task.resume_until_syscall(signal);
        } else {
            task.resume(signal);
        }
    }
}

fn adopt(tree: &mut Tree<'_>, task: i32) {
    if !tree.tasks.contains_key(&task)
        && let Some(process) = procinfo::process_of_tracee(task)
    {
        tree.tasks.insert(task, process);
        tree.check_task_count(tree.tasks.len());
    }
}
