//! Decides each brokered call as the policy says, and notes those that it refuses. The tracer or
//! the listener then carries out the decision.

mod decision;
mod denials;
mod files;
mod locks;
mod processes;
mod proxy;
mod sockets;
mod stopped_call;
mod view;

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;

use rustix::io::Errno;

pub use self::decision::{Argument, Decision};
pub use self::denials::Refusal;
pub use self::locks::pretend_to_lock;
use self::processes::Processes;
use self::stopped_call::StoppedCall;
pub use self::view::{View, normalize};
use super::caller::Caller;
use super::container::Guard;
use super::file_rules::FileRules;
use crate::Job;
use crate::os::posix::tree::{PrivateFiles, Tree};
use crate::os::procinfo;
use crate::policy::Policy;
use crate::policy::linux::brokered::Handling;
use crate::policy::linux::call::Call;
use crate::policy::linux::path_calls::PathUse;
use crate::policy::linux::syscalls::LARGE_ALLOCATION_BYTES;

pub struct Broker<'a> {
    /// None in a container, and with the sandbox off, where nothing is refused.
    pub view: Option<View<'a>>,
    /// In a container, this decides every call.
    pub container: Option<Guard<'a>>,
    pub processes: Processes,
    /// By thread, the named pipe that it has opened for reading and that has no writer yet.
    pending_fifos: HashMap<i32, OwnedFd>,
    /// Until a call has been brokered, no file has been made or changed.
    has_brokered: bool,
    /// Whether any of the run's processes has asked for a signal later on.
    pub has_timer: bool,
}

impl<'a> Broker<'a> {
    pub fn new(job: &'a Job, rules: Option<&'a FileRules>, root: i32) -> Self {
        Self {
            view: rules.map(|rules| View::new(job, rules, root)),
            container: None,
            processes: Processes::default(),
            pending_fifos: HashMap::new(),
            has_brokered: false,
            has_timer: false,
        }
    }

    /// None in a container, and with the sandbox off.
    pub fn policy(&self) -> Option<Policy> {
        self.view.as_ref().map(|view| view.rules.policy())
    }

    pub fn decide(&mut self, caller: &dyn Caller, call: &Call, tree: &mut Tree<'_>) -> Decision {
        self.has_brokered = true;
        tree.has_started = true;
        self.handle(caller, call, tree)
            .unwrap_or_else(Decision::fail)
    }

    fn handle(
        &mut self,
        caller: &dyn Caller,
        call: &Call,
        tree: &mut Tree<'_>,
    ) -> Result<Decision, Errno> {
        if let Some(guard) = &mut self.container {
            return guard.decide(caller, call, tree);
        }
        let policy = self.policy();
        match Handling::of(call) {
            Handling::Continue => Ok(Decision::Continue),
            Handling::CheckDisk => {
                tree.check_disk();
                Ok(Decision::Continue)
            }
            Handling::NoteTimer => {
                self.has_timer = true;
                Ok(Decision::Continue)
            }
            Handling::CheckLoadedCode => self.check_loaded_code(caller.id(), tree),
            Handling::Signal { target, signal } => {
                let request = processes::Signal {
                    call: call.number,
                    sender: caller.id(),
                    target,
                    signal,
                };
                self.processes.decide_signal(&request, policy, tree)
            }
            _ if policy.is_none() => Ok(Decision::Continue),

            Handling::ChangeProcess(target) => {
                self.processes.decide_change(call.number, target, tree)
            }
            Handling::AskAboutProcess(target) => processes::decide_question(target, tree),
            Handling::Trace(target) => Err(processes::refuse_tracing(target, tree)),
            Handling::GetWorkingFolder => Ok(Decision::watch_result()),
            Handling::Path(path_call) => {
                if call.path_uses().any(PathUse::writes) {
                    tree.evidence.may_have_written = true;
                    tree.check_disk();
                }
                self.stopped(caller, call, tree)?.decide_paths(path_call)
            }
            Handling::SetOnOpenFile(attribute) => self
                .stopped(caller, call, tree)?
                .set_on_open_file(attribute),
            Handling::Lock(lock) => self.stopped(caller, call, tree)?.lock(lock),
            Handling::Bind => self.stopped(caller, call, tree)?.bind(),
            Handling::Listen => self.stopped(caller, call, tree)?.listen(),
            Handling::Connect => self.stopped(caller, call, tree)?.connect(),
            Handling::FastOpen => Err(self.stopped(caller, call, tree)?.refuse_network()),
            Handling::Refuse { target, error } => {
                tree.denials.note(call.number, target);
                Err(error)
            }
        }
    }

    /// Gathers what a decision on a file or socket needs. This fails only with the sandbox off.
    fn stopped<'s>(
        &'s mut self,
        caller: &'s dyn Caller,
        call: &'s Call,
        tree: &'s mut Tree<'_>,
    ) -> Result<StoppedCall<'s, 'a>, Errno> {
        Ok(StoppedCall {
            caller,
            call,
            tasks: &tree.tasks,
            view: self.view.as_mut().ok_or(Errno::NOSYS)?,
            denials: &mut tree.denials,
            pending_fifos: &mut self.pending_fifos,
        })
    }

    /// Kills a process that has loaded code which it may not read. A tracer asks right after
    /// `execve`, and a listener at the process's first call.
    pub fn check_loaded_code(&mut self, task: i32, tree: &mut Tree<'_>) -> Result<Decision, Errno> {
        let rules = match &self.view {
            Some(view) if view.rules.policy().checks_loaded_code() => view.rules,
            _ => return Ok(Decision::Continue),
        };
        let forbidden = procinfo::mappings(task).into_iter().find(|mapping| {
            let is_loaded_file =
                mapping.is_code && !mapping.is_shared && mapping.name.is_absolute();
            is_loaded_file && !rules.may_read(&mapping.name)
        });
        let Some(mapping) = forbidden else {
            return Ok(Decision::Continue);
        };
        if let Some(refusal) = Refusal::of(libc::SYS_execve, &mapping.name, PathUse::Execute, rules)
        {
            tree.denials.note_refusal(libc::SYS_execve, &refusal);
        }
        self.processes.kill(tree.process_of(task));
        Err(Errno::PERM)
    }

    pub fn note_gone(&mut self, task: i32) {
        self.processes.note_gone(task);
        self.pending_fifos.remove(&task);
    }

    /// Whether the run or the broker may have killed a process, and not something outside.
    pub fn was_killed_from_inside(&self, process: i32) -> bool {
        self.processes.was_killed_from_inside(process)
            || self
                .container
                .as_ref()
                .is_some_and(|guard| guard.has_killed)
    }

    pub fn private_files(&self) -> Option<PrivateFiles<'_>> {
        if let Some(guard) = &self.container {
            return Some(guard.private_files());
        }
        let view = self.view.as_ref().filter(|_| self.has_brokered)?;
        Some(PrivateFiles {
            folder: &view.overlay().writable,
            provided: view.program_copy.unwrap_or_default(),
        })
    }

    /// Tidies up after the run. Returns why one of its own files could not be made, if so.
    pub fn finish(self) -> io::Result<Option<io::Error>> {
        match self.view {
            Some(view) if self.has_brokered => {
                view.overlay().empty()?;
                Ok(view.overlay_error)
            }
            _ => Ok(None),
        }
    }
}

/// The task is about to end, and still has its memory.
pub fn note_exit(task: i32, tree: &mut Tree<'_>) {
    let peaks = procinfo::peaks(task);
    tree.peak_memory = tree
        .peak_memory
        .max(peaks.resident + tree.memory_left_in_parent(task));
    tree.evidence
        .note_peaks(peaks.file_slots, peaks.address_space);
    tree.check_disk();
}

/// The kernel has refused a call that maps memory.
pub fn note_refused_mapping(call: &Call, tree: &mut Tree<'_>) {
    tree.evidence.lacked_memory = true;
    let size = call.args[1];
    if call.number == libc::SYS_mmap && size >= LARGE_ALLOCATION_BYTES.into() {
        tree.refused_allocation = Some(model::Bytes(size));
    }
}
