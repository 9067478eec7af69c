//! Decides the calls that the filter cannot, and notes those that it refuses.
//!
//! A call that is not known here fails. One on a process is checked on its registers alone, which
//! no other thread can change.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, getpgid};

use super::calls::{self, FREEING, MAPPING, STARTING, Use};
use super::denials::Denials;
use super::detour::{Argument, Detours, Width};
use super::files::{Decision, Request, rename_in_answer};
use super::filter::{SIGNALLING, STARTING_RUNTIME};
use super::landlock::Rules;
use super::leak_check::LeakChecks;
use super::outside::Evidence;
use super::syscall::kill;
use super::tracee::{CallInfo, Tracee};
use super::view::View;
use super::{procfs, sockets};
use crate::model::Bytes;
use crate::sandbox::Job;

/// The kernel refuses only allocations far above this.
const LARGE_ALLOCATION: Bytes = Bytes(super::filter::WATCHED_ALLOCATION_BYTES as u64);

/// `java.nio.file` loads a library that tries a socket each for IPv4, IPv6 and `SO_REUSEPORT`.
const JVM_PROBES: u32 = 3;

type Tasks = BTreeMap<i32, i32>;

pub struct Broker<'a> {
    folder: &'a Path,
    /// None with the sandbox off, where nothing is refused.
    pub view: Option<View<'a>>,
    detours: Detours,
    /// What each of the run's processes must have before its next call.
    width: Width,
    departed: HashSet<i32>,
    jvm_probes: u32,
    /// The processes to which the run itself has sent `SIGKILL`.
    killed: HashSet<i32>,
    /// The thread that is starting LeakSanitizer's helper.
    pub starts_helper: Option<Tracee>,
    pub leak_checks: LeakChecks,
    pub denials: Denials,
    pub evidence: Evidence,
    pub refused_allocation: Option<Bytes>,
    /// No file is made or changed without a stop.
    pub has_stopped: bool,
}

impl<'a> Broker<'a> {
    pub fn new(job: &'a Job, rules: Option<&'a Rules>, root: i32) -> Self {
        Self {
            folder: &job.folder,
            view: rules.map(|rules| View::new(job, rules, root)),
            detours: Detours::default(),
            width: Width::Base,
            departed: HashSet::new(),
            jvm_probes: 0,
            killed: HashSet::new(),
            starts_helper: None,
            leak_checks: LeakChecks::default(),
            denials: Denials::default(),
            evidence: Evidence::new(rules.is_none()),
            refused_allocation: None,
            has_stopped: false,
        }
    }

    pub fn note_birth(&mut self, parent: i32, child: i32) {
        self.detours.note_width(child, self.detours.width(parent));
    }

    pub fn note_departure(&mut self, task: Tracee) {
        self.departed.insert(task.0);
        self.detours.forget(task);
        self.leak_checks.note_departure(task);
    }

    pub fn has_killed(&self, process: i32) -> bool {
        self.killed.contains(&process)
    }

    pub fn look_at_disk(&mut self) {
        self.evidence.look_at_disk(self.folder);
    }

    /// Whether the task should stop as it next enters or leaves a call.
    pub fn follows(&self, task: Tracee, process: i32) -> bool {
        self.detours.awaits_return(task)
            || self.detours.width(process) < self.width
            || self.leak_checks.is_helper(task)
    }

    pub fn note_entry_or_return(&mut self, task: Tracee, process: i32) {
        let Ok(now) = task.call() else { return };
        if !now.has_returned() {
            if !self.detours.widen(task, process, &now, self.width)
                && self.leak_checks.is_wait(task, &now)
            {
                let _ = self.detours.rewrite(task, &now, &[]);
            }
            return;
        }
        let Some(call) = self.detours.note_return(task, process, now.result()) else {
            return;
        };
        let failed_with = |errno: i32| now.result() == -i64::from(errno);
        if MAPPING.contains(&call.number()) && failed_with(libc::ENOMEM) {
            self.evidence.lacked_memory = true;
            if call.number() == libc::SYS_mmap && Bytes(call.args[1]) >= LARGE_ALLOCATION {
                self.refused_allocation = Some(Bytes(call.args[1]));
            }
        } else if STARTING.contains(&call.number()) {
            self.evidence.lacked_processes |= failed_with(libc::EAGAIN);
            self.starts_helper.take_if(|starter| *starter == task);
        } else if self.leak_checks.is_wait(task, &call) {
            self.leak_checks.mend_wait(task, &call);
        } else if let Some(view) = &self.view {
            rename_in_answer(task, &call, now.result(), view);
        }
    }

    /// `tasks` maps each thread of the run to its process.
    pub fn decide(&mut self, task: Tracee, process: i32, tasks: &Tasks) {
        self.has_stopped = true;
        let decided = task.call().and_then(|call| {
            let is_runtime = STARTING_RUNTIME.contains(&call.number());
            let width = self.width.max(if is_runtime {
                Width::Opens
            } else {
                Width::Base
            });
            if self.view.is_some() && self.detours.widen(task, process, &call, width) {
                return Ok(());
            }
            let decision = self.decision(task, &call, tasks);
            if self.width < Width::Paths && self.view.as_ref().is_some_and(View::is_in_use) {
                self.width = Width::Paths;
                for (&other, _) in tasks.iter().filter(|it| *it.1 != process) {
                    let _ = Tracee(other).interrupt();
                }
                if self.detours.widen(task, process, &call, self.width) {
                    return Ok(());
                }
            }
            match decision.unwrap_or_else(|error| Decision::Answer(Err(error))) {
                Decision::Pass => Ok(()),
                Decision::Follow(changes) => self.detours.rewrite(task, &call, &changes),
                Decision::Postpone => self.detours.postpone(task),
                Decision::Answer(Ok(_)) => task.answer(0),
                Decision::Answer(Err(error)) => task.answer(-i64::from(error.raw_os_error())),
            }
        });
        if decided.is_err() {
            // An undecided call must not go ahead.
            self.killed.insert(process);
            let _ = kill(task.0, libc::SIGKILL);
        }
    }

    fn decision(
        &mut self,
        task: Tracee,
        call: &CallInfo,
        tasks: &Tasks,
    ) -> Result<Decision, Errno> {
        let (number, [first, second, ..]) = (call.number(), call.args);
        let untraced = libc::CLONE_UNTRACED as u64;
        match number {
            libc::SYS_clone if first & untraced != 0 => {
                self.starts_helper = (first & libc::CLONE_VM as u64 != 0).then_some(task);
                let flags = Argument::Number(first & !untraced);
                return Ok(Decision::Follow(vec![(0, flags)]));
            }
            _ if MAPPING.contains(&number) || STARTING.contains(&number) => {
                self.evidence.has_mapped |= number == libc::SYS_mmap;
                return Ok(Decision::Follow(Vec::new()));
            }
            _ if FREEING.contains(&number) => {
                self.look_at_disk();
                return Ok(Decision::Pass);
            }
            _ if SIGNALLING.contains(&number) => return self.signal(task, call, tasks),
            libc::SYS_ptrace => {
                if let Some(answer) = self.leak_checks.answer(task, call, tasks) {
                    return Ok(Decision::Answer(answer));
                }
            }
            _ => {}
        }
        let Some(view) = &mut self.view else {
            return Ok(Decision::Pass);
        };
        let mut request = Request {
            task,
            call,
            tasks,
            view,
            denials: &mut self.denials,
        };
        if let Some(paths) = calls::paths_of(number) {
            if paths.iter().any(|it| match it.usage {
                Use::Open => Use::of_open(call.args[it.index + 1] as i32).writes(),
                usage => usage.writes(),
            }) {
                self.evidence.has_written = true;
                self.evidence.look_at_disk(self.folder);
            }
            return request.decide_paths(paths);
        }
        let (target, error) = match number {
            libc::SYS_bind | libc::SYS_listen | libc::SYS_connect => {
                return sockets::decide(&mut request);
            }
            libc::SYS_fchmod | libc::SYS_fchown => {
                return request.change(&calls::name(number), None);
            }
            libc::SYS_getcwd => return Ok(Decision::Follow(Vec::new())),
            _ if STARTING_RUNTIME.contains(&number) => return Ok(Decision::Pass),
            libc::SYS_prlimit64 | libc::SYS_sched_setaffinity => {
                return self.on_process(number, first as i32, tasks);
            }
            libc::SYS_setpriority if first as u32 == 0 => {
                return self.on_process(number, second as i32, tasks);
            }
            libc::SYS_ptrace if second as i32 > 0 && !tasks.contains_key(&(second as i32)) => {
                return Err(self.refuse_outsider(number, second as i32));
            }
            libc::SYS_socket if self.jvm_probes < JVM_PROBES && procfs::is_jvm(task.0) => {
                self.jvm_probes += 1;
                return Err(Errno::ACCESS);
            }
            libc::SYS_socket | libc::SYS_socketpair => match first as i32 {
                libc::AF_UNIX => ("a datagram socket", Errno::ACCESS),
                _ => ("the network", Errno::ACCESS),
            },
            libc::SYS_prctl => ("", Errno::INVAL),
            libc::SYS_ptrace | libc::SYS_fcntl | libc::SYS_setpriority => ("", Errno::PERM),
            _ => ("", Errno::NOSYS),
        };
        self.denials.note(number, target, false);
        Err(error)
    }

    fn on_process(&mut self, number: i64, target: i32, tasks: &Tasks) -> Result<Decision, Errno> {
        match () {
            _ if procfs::is_among(target, tasks) => Ok(Decision::Pass),
            // As for any process: it works on a zombie, and fails once that is gone.
            _ if self.departed.contains(&target) && number == libc::SYS_kill => {
                Ok(Decision::Answer(kill(target, 0)))
            }
            _ if self.departed.contains(&target) => Err(Errno::SRCH),
            _ => Err(self.refuse_outsider(number, target)),
        }
    }

    fn refuse_outsider(&mut self, number: i64, target: i32) -> Errno {
        if target == 0 || kill(target, 0) == Err(Errno::SRCH) {
            return Errno::SRCH;
        }
        self.denials.note(number, "another process", true);
        Errno::PERM
    }

    fn signal(&mut self, task: Tracee, call: &CallInfo, tasks: &Tasks) -> Result<Decision, Errno> {
        let (number, target) = (call.number(), call.args[0] as i32);
        let names_thread = matches!(number, libc::SYS_tgkill | libc::SYS_rt_tgsigqueueinfo);
        let signal = call.args[1 + usize::from(names_thread)] as i32;
        let is_group = number == libc::SYS_kill && target <= 0;
        let named = match is_group {
            true => group_members(task, target, tasks),
            false => Vec::from_iter(tasks.get(&target).copied()),
        };
        if signal == libc::SIGKILL {
            self.killed.extend(&named);
        }
        match &self.view {
            None => Ok(Decision::Pass),
            Some(_) if !is_group => self.on_process(number, target, tasks),
            Some(_) if named.is_empty() && target == -1 => Err(Errno::SRCH),
            Some(_) if named.is_empty() && self.departed.contains(&target.wrapping_neg()) => {
                Err(Errno::SRCH)
            }
            Some(_) if named.is_empty() => Err(self.refuse_outsider(number, target)),
            Some(view) if view.rules.scopes_signals() => Ok(Decision::Pass),
            Some(_) => {
                let results = named.iter().map(|&process| kill(process, signal));
                Ok(Decision::Answer(results.fold(Err(Errno::SRCH), Result::or)))
            }
        }
    }
}

/// Those of the run's own processes that `kill` means by 0, -1 or a group.
fn group_members(task: Tracee, target: i32, tasks: &Tasks) -> Vec<i32> {
    let group_of = |task: i32| getpgid(Pid::from_raw(task)).ok().map(Pid::as_raw_pid);
    let is_named = |process: &i32| match target {
        -1 => tasks.get(&task.0) != Some(process),
        0 => group_of(*process) == group_of(task.0),
        _ => group_of(*process) == target.checked_neg(),
    };
    let processes = tasks.iter().filter(|(task, process)| task == process);
    processes.map(|it| *it.1).filter(is_named).collect()
}
