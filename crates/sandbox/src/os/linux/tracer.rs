//! Follows every process and thread of one run with ptrace, and ends them all.
//!
//! When the launcher dies, the kernel ends the traced tree.

use std::collections::BTreeSet;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use model::Bytes;

use super::broker::Broker;
use super::caller::Caller;
use super::endless::{Outcome, Suspicion};
use super::hatch::Hatch;
use super::pinned::open_up;
use super::quiet::Quiet;
use super::steering::Steering;
use super::syscall::kill;
use super::tracee::{Tracee, next_with_news};
use crate::os::posix::tree::{Follower, Tree};
use crate::os::table::{self, Clock, cpu_time};
use crate::{Ending, Stop};

const STOP_AT_CALL: i32 = libc::SIGTRAP | 0x80;
/// A fault this close to the stack pointer is the stack running out.
const NEAR_STACK_BYTES: u64 = 64 << 10;

/// What a stop costs the thread that makes it, in leaving its core and coming back, at most.
const COST_OF_STOP: Duration = Duration::from_micros(10);

pub struct Tracer<'a, 'run> {
    steering: Steering<'a, 'run>,
    child_signals: BorrowedFd<'a>,
    /// Children of `vfork`.
    vforked: BTreeSet<i32>,
    /// In a shell line, the processes that have started the program or a tool on it. The children
    /// that the program forks are not among them.
    programs: BTreeSet<i32>,
    /// The newest helper of LeakSanitizer, whose memory is the program's too.
    helper: Option<i32>,
    /// Threads that `SIGSTOP` or the like has stopped.
    suspended: BTreeSet<i32>,
    /// Threads whose call is to be decided again.
    waiting: BTreeSet<i32>,
    cpu_of_departed: Duration,
    user_cpu_of_departed: Duration,
    stops: u32,
    is_killed: bool,
    suspicion: Suspicion,
    /// Whether the first thread has been asked to stop for a glance.
    is_glancing: bool,
    quiet: Quiet,
}

impl Follower for Tracer<'_, '_> {
    fn wakers(&self) -> Vec<BorrowedFd<'_>> {
        vec![self.child_signals]
    }

    fn handle_events(&mut self, tree: &mut Tree<'_>, deadline: Instant) -> bool {
        let _ = rustix::io::read(
            self.child_signals,
            &mut [0; size_of::<libc::signalfd_siginfo>()],
        );
        while tree.is_running() {
            let Ok(Some((task, ended))) = next_with_news(false) else {
                break;
            };
            if let Some(status) = self.collect(tree, task, ended) {
                self.handle_stop(tree, task, status);
            }
            while let Some((task, signal)) = self.steering.leak_checks.released.pop() {
                self.resume(tree, task, signal);
            }
            self.decide_again(tree);
            if Instant::now() >= deadline {
                return true;
            }
        }
        false
    }

    fn refresh(&mut self, tree: &mut Tree<'_>) {
        self.decide_again(tree);
        tree.borrowers = self.vforked.clone();
        tree.borrowers
            .extend(self.helper.filter(|&it| !table::has_called_exec(it)));
    }

    /// Without the cost of being traced. That lies in the kernel, so stops buy no time to compute.
    fn cpu(&self, tree: &Tree<'_>) -> Duration {
        let of_living = |clock| tree.processes().map(move |it| cpu_time(it, clock));
        let whole = self.cpu_of_departed + of_living(Clock::Whole).sum();
        let user = self.user_cpu_of_departed + of_living(Clock::User).sum();
        let most = whole.saturating_sub(user).min(whole * 2 / 3);
        (whole - (COST_OF_STOP * self.stops).min(most)).saturating_sub(self.suspicion.cost)
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        tree.tasks.keys().any(|task| match table::state(*task) {
            'R' => true,
            't' => !self.suspended.contains(task) && !self.waiting.contains(task),
            // The parent of a `vfork` waits like this too.
            'D' => self.vforked.is_empty(),
            _ => false,
        })
    }

    fn end(&mut self, tree: &mut Tree<'_>) {
        for process in tree.processes() {
            let _ = kill(process, libc::SIGKILL);
        }
        self.is_killed = true;
        // One that was kept at its exit takes no signal.
        for &task in &self.suspended {
            Tracee(task).resume(0, false);
        }
        while let Ok(Some((task, ended))) = next_with_news(true) {
            // One that was born meanwhile stops before its first instruction, and any at its exit.
            if self.collect(tree, task, ended).is_some() {
                let _ = kill(task.0, libc::SIGKILL);
                note_deep_thread(tree, task);
                Broker::note_limits(&table::peaks(task.0), tree);
                task.resume(0, false);
            }
        }
    }

    fn foresee(&mut self, tree: &mut Tree<'_>, cpu: Duration, limit: Duration) {
        self.quiet.stop_at(limit, cpu, tree);
        if tree.is_running()
            && self.is_alone(tree)
            && self.suspicion.wants_glance(Tracee(tree.root), cpu)
        {
            self.is_glancing = Tracee(tree.root).interrupt().is_ok();
        }
    }

    fn own_folder(&self) -> Option<(&Path, Bytes, u32)> {
        self.steering.broker.own_folder()
    }

    fn open_up(&self, folder: &Path, top: &Path) {
        open_up(folder, top);
    }
}

impl<'a, 'run> Tracer<'a, 'run> {
    pub fn new(
        broker: &'a mut Broker<'run>,
        child_signals: BorrowedFd<'a>,
        hatch: Option<Hatch>,
    ) -> Self {
        Self {
            steering: Steering::new(broker, hatch),
            child_signals,
            vforked: BTreeSet::new(),
            programs: BTreeSet::new(),
            helper: None,
            suspended: BTreeSet::new(),
            waiting: BTreeSet::new(),
            cpu_of_departed: Duration::ZERO,
            user_cpu_of_departed: Duration::ZERO,
            stops: 0,
            is_killed: false,
            suspicion: Suspicion::default(),
            is_glancing: false,
            quiet: Quiet::default(),
        }
    }

    /// Takes a task's news. Returns its wait status if it is only stopped.
    fn collect(&mut self, tree: &mut Tree<'_>, task: Tracee, ended: bool) -> Option<i32> {
        // An orphan's end is told twice: to its tracer, and again once the launcher inherits it.
        let is_known_process = tree.tasks.get(&task.0) == Some(&task.0);
        let [cpu, user_cpu] = match ended && is_known_process {
            true => [Clock::Whole, Clock::User].map(|clock| cpu_time(task.0, clock)),
            false => [Duration::ZERO; 2],
        };
        let (status, peak) = task.collect().ok()?;
        self.waiting.remove(&task.0);
        self.suspended.remove(&task.0);
        if libc::WIFSTOPPED(status) {
            return Some(status);
        }
        self.vforked.remove(&task.0);
        self.helper.take_if(|helper| *helper == task.0);
        self.steering.note_departure(task);
        tree.evidence.was_killed |= is_known_process
            && libc::WIFSIGNALED(status)
            && libc::WTERMSIG(status) == libc::SIGKILL
            && !self.is_killed
            && !self.steering.broker.has_killed(task.0);
        self.cpu_of_departed += cpu;
        self.user_cpu_of_departed += user_cpu;
        let ending = Ending::of_wait_status(status);
        if self.programs.remove(&task.0)
            && let Some(endings) = &mut tree.inner_endings
            && !endings.contains(&ending)
        {
            endings.push(ending);
        }
        tree.note_end(task.0, status, peak);
        None
    }

    fn handle_stop(&mut self, tree: &mut Tree<'_>, task: Tracee, status: i32) {
        adopt(tree, task.0);
        self.stops = self.stops.saturating_add(1);
        let signal = libc::WSTOPSIG(status);
        let mut passed_on = 0;
        match status >> 16 {
            event @ (libc::PTRACE_EVENT_FORK
            | libc::PTRACE_EVENT_CLONE
            | libc::PTRACE_EVENT_VFORK) => {
                if let Ok(child) = task.new_task() {
                    adopt(tree, child);
                    if tree.tasks.get(&child) == Some(&child) {
                        self.steering.note_birth(tree.process_of(task.0), child);
                    }
                    if event == libc::PTRACE_EVENT_VFORK {
                        self.vforked.insert(child);
                    } else if self.steering.starts_helper == Some(task) {
                        self.helper = Some(child);
                    }
                }
            }
            libc::PTRACE_EVENT_VFORK_DONE => {
                if let Ok(child) = task.new_task() {
                    self.vforked.remove(&child);
                }
            }
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => {
                self.suspended.insert(task.0);
                if !self.steering.leak_checks.keeps(task, 0) {
                    task.leave_stopped();
                }
                return;
            }
            libc::PTRACE_EVENT_STOP
                if std::mem::take(&mut self.is_glancing) && task.0 == tree.root =>
            {
                if self.steering.detours.make_up(task) == Ok(false) && self.is_alone(tree) {
                    match self.suspicion.glance(task) {
                        Outcome::Endless(cycle) => {
                            (tree.stop, tree.cycle) = (Some(Stop::Endless), cycle)
                        }
                        Outcome::Unknown => {}
                        Outcome::Disturbed => return,
                    }
                }
            }
            libc::PTRACE_EVENT_STOP => {}
            libc::PTRACE_EVENT_EXEC => {
                self.steering.note_exec(task, tree);
                if tree.job.is_shell_line
                    && let Some(folder) = &tree.job.program_folder
                    && table::has_argument_in(task.0, folder)
                {
                    self.programs.insert(task.0);
                }
            }
            libc::PTRACE_EVENT_EXIT => self.steering.broker.note_exit(task.0, tree),
            libc::PTRACE_EVENT_SECCOMP => {
                if !self.steering.decide(task, tree) {
                    self.waiting.insert(task.0);
                    return;
                }
            }
            _ if signal == STOP_AT_CALL => self.steering.note_entry_or_return(task, tree),
            _ => {
                note_signal(tree, task, signal);
                passed_on = signal;
            }
        }
        if tree.stop.is_none() || status >> 16 == libc::PTRACE_EVENT_EXIT {
            self.resume(tree, task, passed_on);
        }
    }

    /// Whether nothing but the first thread's own code can change what it does.
    fn is_alone(&self, tree: &Tree<'_>) -> bool {
        let broker = &self.steering.broker;
        // With the sandbox off, timers are not seen.
        broker.view.is_some()
            && !broker.has_timer
            && tree.tasks.keys().eq([&tree.root])
            && !self.steering.follows(Tracee(tree.root), tree.root)
    }

    fn decide_again(&mut self, tree: &mut Tree<'_>) {
        for task in self.waiting.clone().into_iter().map(Tracee) {
            // One that was killed meanwhile has left its call, and its next news says so.
            if task.is_at_filter() && self.steering.decide(task, tree) {
                self.waiting.remove(&task.0);
                self.resume(tree, task, 0);
            }
        }
    }

    fn resume(&mut self, tree: &Tree<'_>, task: Tracee, signal: i32) {
        if self.steering.leak_checks.keeps(task, signal) {
            self.suspended.insert(task.0);
        } else {
            self.suspended.remove(&task.0);
            task.resume(signal, self.steering.follows(task, tree.process_of(task.0)));
        }
    }
}

fn adopt(tree: &mut Tree<'_>, task: i32) {
    if !tree.tasks.contains_key(&task)
        && let Some(process) = table::process_of_tracee(task)
    {
        tree.tasks.insert(task, process);
        tree.check_task_count(tree.tasks.len());
    }
}

/// A thread's stack is no `VmStk`, so whether it took the memory shows only as the thread ends.
fn note_deep_thread(tree: &mut Tree<'_>, task: Tracee) {
    let limit = tree.job.bounds.stack.0;
    if tree.stop == Some(Stop::Memory)
        && let Ok(call) = task.call()
        && let Some(stack) = table::guarded_mapping(task.0, call.stack_pointer)
    {
        let is_full_size = stack.end - stack.start > limit / 4 * 3;
        tree.stack_overflow |= is_full_size && call.stack_pointer - stack.start < limit / 2;
    }
}

fn note_signal(tree: &mut Tree<'_>, task: Tracee, signal: i32) {
    match (signal, task.fault_address(), task.call()) {
        (libc::SIGXFSZ, ..) => tree.stop = Some(Stop::Disk),
        (libc::SIGSEGV, Ok(address), Ok(call)) => {
            tree.stack_overflow = address.abs_diff(call.stack_pointer) < NEAR_STACK_BYTES
                || task.read(call.stack_pointer, 1).is_err();
        }
        _ => {}
    }
}
