//! Handles a traced thread's stops in system calls: it asks the broker, and carries out the
//! decision.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;

use super::fd_channel::FdChannel;
use super::leak_check::LeakChecks;
use super::rewriter::Rewriter;
use crate::os::linux::broker::{self, Argument, Broker, Decision, View};
use crate::os::linux::caller::Caller;
use crate::os::linux::tracee::Tracee;
use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::policy::linux::call::Call;
use crate::policy::linux::groups::{FORKING, MAPPING, STARTING_RUNTIME};
use crate::policy::linux::path_calls::{FileOp, PathCall};
use crate::policy::linux::syscalls::StopLevel;

/// What a stopped thread does next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Resume,
    StayStopped,
}

pub struct Interceptor<'a, 'run> {
    pub broker: &'a mut Broker<'run>,
    pub rewriter: Rewriter,
    /// What each of the run's processes must have before its next call.
    required_level: StopLevel,
    /// The thread that is starting LeakSanitizer's helper.
    pub starts_leak_helper: Option<Tracee>,
    pub leak_checks: LeakChecks,
}

impl<'a, 'run> Interceptor<'a, 'run> {
    pub fn new(broker: &'a mut Broker<'run>, fd_channel: Option<FdChannel>) -> Self {
        // The proxy's filter brokers all paths from the start, and so does that of a run with an alias.
        let has_alias = broker.view.as_ref().is_some_and(View::has_alias);
        let first_level = if fd_channel.is_some() || has_alias {
            StopLevel::Paths
        } else {
            StopLevel::Base
        };
        Self {
            broker,
            rewriter: Rewriter::new(fd_channel, first_level),
            required_level: StopLevel::Base,
            starts_leak_helper: None,
            leak_checks: LeakChecks::default(),
        }
    }

    /// A child inherits its parent's filters.
    pub fn note_fork(&mut self, parent: i32, child: i32) {
        self.rewriter.note_level(child, self.rewriter.level(parent));
    }

    pub fn note_gone(&mut self, task: Tracee) {
        self.broker.note_gone(task.0);
        self.rewriter.forget(task);
        self.leak_checks.note_gone(task);
    }

    pub fn note_exec(&mut self, task: Tracee, tree: &mut Tree<'_>) {
        // The id may have been another thread's until now.
        self.rewriter.forget(task);
        // If the check fails, it has killed the process.
        let _ = self.broker.check_loaded_code(task.0, tree);
    }

    /// Whether the task should stop as it next enters or leaves a call.
    pub fn needs_syscall_stops(&self, task: Tracee, process: i32) -> bool {
        self.rewriter.awaits_return(task)
            || self.rewriter.level(process) < self.required_level
            || self.leak_checks.is_helper(task)
    }

    /// The filter has stopped the task in a brokered call.
    pub fn intercept(&mut self, task: Tracee, tree: &mut Tree<'_>) -> Next {
        self.try_intercept(task, tree).unwrap_or_else(|_| {
            // An undecided call must not go ahead.
            self.broker.processes.kill(tree.process_of(task.0));
            Next::Resume
        })
    }

    fn try_intercept(&mut self, task: Tracee, tree: &mut Tree<'_>) -> Result<Next, Errno> {
        let (call, process) = (task.call()?, tree.process_of(task.0));
        let mut level = self.required_level;
        if STARTING_RUNTIME.contains(&call.number) {
            level = level.max(StopLevel::Opens);
        }
        if self.broker.policy().is_some() && self.rewriter.raise_level(task, process, &call, level)
        {
            return Ok(Next::Resume);
        }
        if self.rewriter.is_sending_file() && call.file_op() == Some(FileOp::Open) {
            return Ok(Next::StayStopped);
        }
        let decision = self.decide(task, &call, tree);
        let has_redirections = self
            .broker
            .view
            .as_ref()
            .is_some_and(View::has_redirections);
        if has_redirections && self.required_level < StopLevel::Paths {
            self.require_all_paths(process, tree);
            if self
                .rewriter
                .raise_level(task, process, &call, StopLevel::Paths)
            {
                return Ok(Next::Resume);
            }
        }
        match decision {
            Decision::Continue => {}
            Decision::Retry => return Ok(Next::StayStopped),
            Decision::Rewrite(changes) => self.rewriter.rewrite(task, &call, &changes)?,
            Decision::Return(result) => task.answer(result)?,
            Decision::ReturnFile {
                file,
                closes_on_exec,
            } => {
                if let Err(error) = self
                    .rewriter
                    .return_file(task, &call, &file, closes_on_exec)
                {
                    task.answer(Err(error))?;
                }
            }
        }
        Ok(Next::Resume)
    }

    /// Interrupts the threads of the other processes, so that each adds a filter at its next call.
    fn require_all_paths(&mut self, current_process: i32, tree: &Tree<'_>) {
        self.required_level = StopLevel::Paths;
        for (&task, &process) in &tree.tasks {
            if process != current_process && self.rewriter.level(process) < StopLevel::Paths {
                let _ = Tracee(task).interrupt();
            }
        }
    }

    /// Decides the calls that concern only a tracer, and leaves the rest to the broker.
    fn decide(&mut self, task: Tracee, call: &Call, tree: &mut Tree<'_>) -> Decision {
        const UNTRACED: u64 = libc::CLONE_UNTRACED as u64;
        let flags = call.args[0];
        match call.number {
            libc::SYS_clone if flags & UNTRACED != 0 => {
                let shares_memory = flags & libc::CLONE_VM as u64 != 0;
                self.starts_leak_helper = shares_memory.then_some(task);
                Decision::Rewrite(vec![(0, Argument::Number(flags & !UNTRACED))])
            }
            number if MAPPING.contains(&number) || FORKING.contains(&number) => {
                tree.evidence.has_mapped |= number == libc::SYS_mmap;
                Decision::watch_result()
            }
            libc::SYS_getdents64 if procinfo::lists_descriptors(task.0, call.int(0)) => {
                Decision::watch_result()
            }
            libc::SYS_getdents64 => Decision::Continue,
            libc::SYS_ptrace if let Some(result) = self.leak_checks.emulate(task, call, tree) => {
                Decision::Return(result)
            }
            _ => self.broker.decide(&task, call, tree),
        }
    }

    /// The task has stopped as it enters or leaves a call.
    pub fn note_entry_or_return(&mut self, task: Tracee, tree: &mut Tree<'_>) {
        let process = tree.process_of(task.0);
        let Ok(stop) = task.syscall_stop() else {
            return;
        };
        if !self.rewriter.is_return(task, stop.looks_like_return) {
            self.note_entry(task, process);
        } else if let Some(call) = self.rewriter.note_return(task, process, stop.result) {
            self.note_result(task, &call, stop.result, tree);
        }
    }

    fn note_entry(&mut self, task: Tracee, process: i32) {
        let Ok(call) = task.call() else {
            return;
        };
        if self.rewriter.awaits_return(task)
            || self
                .rewriter
                .raise_level(task, process, &call, self.required_level)
        {
            return;
        }
        if self.leak_checks.is_wait(task, &call) {
            // This changes nothing, but has the return reported.
            let _ = self.rewriter.rewrite(task, &call, &[]);
        }
    }

    fn note_result(&mut self, task: Tracee, call: &Call, result: i64, tree: &mut Tree<'_>) {
        let failed_with = |errno: i32| result == -i64::from(errno);
        if MAPPING.contains(&call.number) && failed_with(libc::ENOMEM) {
            broker::note_refused_mapping(call, tree);
        } else if FORKING.contains(&call.number) {
            tree.evidence.lacked_processes |= failed_with(libc::EAGAIN);
            self.starts_leak_helper.take_if(|starter| *starter == task);
        } else if call.number == libc::SYS_getdents64 {
            FdChannel::hide_in_listing(task, call.args[1], result);
        } else if self.leak_checks.is_wait(task, call) {
            LeakChecks::fix_wait(task, call);
        } else if let Some(view) = &self.broker.view {
            rename_in_result(task, call, result, view);
        }
    }
}

/// Puts the name that the run knows into the result of `getcwd` or `readlink`.
fn rename_in_result(task: Tracee, call: &Call, result: i64, view: &View<'_>) -> Option<()> {
    let (address, terminator): (u64, &[u8]) = match PathCall::find(call.number) {
        Some(readlink) if readlink.op == FileOp::Readlink => {
            let buffer = readlink.first_path().index + 1;
            // A full buffer may hold only a part, and tells the caller to try a larger one.
            if result == i64::from(call.int(buffer + 1)) {
                return None;
            }
            (call.args[buffer], b"")
        }
        _ if call.number == libc::SYS_getcwd => (call.args[0], b"\0"),
        _ => return None,
    };
    let old_length = usize::try_from(result).ok()?;
    let real = task
        .read(address, old_length.checked_sub(terminator.len())?)
        .ok()?;
    let real = Path::new(OsStr::from_bytes(&real));
    let seen = view.as_seen(real).or_else(|| view.with_alias(real))?;
    let mut bytes = [seen.as_os_str().as_bytes(), terminator].concat();
    let new_length = bytes.len();
    if new_length > old_length {
        return None;
    }
    // A caller of `readlink` may count on the zeroes that it put there.
    bytes.resize(old_length, 0);
    task.write(address, &bytes).ok()?;
    task.set_result(new_length as i64).ok()
}
