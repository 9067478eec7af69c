//! Monitors a run without ptrace: by seccomp's notifications, and by polling for its processes.
//!
//! A notified call can be answered or let go ahead, but it cannot be changed, nor its result seen.

mod interruptions;
mod notification;

use std::collections::HashMap;
use std::ffi::c_long;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{mem, ptr};

use model::Bytes;
use rustix::event::PollFlags;
use rustix::io::Errno;

use self::interruptions::Interruptions;
use self::notification::Notification;
use super::broker::{self, Broker, Decision};
use super::caller::Caller;
use super::contention::Contention;
use super::pinned;
use crate::os::posix::disk_usage;
use crate::os::posix::poller::Poller;
use crate::os::posix::tree::{Monitor, PrivateFiles, Tree};
use crate::os::procinfo;
use crate::policy::linux::call::Call;
use crate::policy::linux::groups::{CHANGING_PROCESS, MAPPING, SIGNALLING};
use crate::policy::linux::path_calls::{Attribute, FileOp, PathCall, PathUse};
use crate::{Denial, Ending, poll};

const MAX_UNDELIVERED: usize = 64;

/// Tells that a call is the same one again.
#[derive(PartialEq, Eq, Hash)]
struct CallKey {
    task: i32,
    number: c_long,
    args: [u64; 6],
}

pub struct Listener<'a, 'run> {
    broker: &'a mut Broker<'run>,
    poller: Poller<'a>,
    /// Readable when a call waits.
    notifications: BorrowedFd<'a>,
    /// The calls that are to be decided again.
    retries: Vec<Notification<'a>>,
    /// Whether the machine's limit on processes is near.
    has_few_processes: bool,
    interruptions: Interruptions,
    contention: Contention,
    /// Before Linux 5.19 a signal can interrupt a call that has been made, which then comes again.
    undelivered: HashMap<CallKey, Decision>,
    /// How many calls made a file by a path that could not be read.
    unseen_creations: u32,
}

impl Monitor for Listener<'_, '_> {
    fn event_sources(&self) -> Vec<BorrowedFd<'_>> {
        let mut sources = self.poller.event_sources();
        sources.push(self.notifications);
        sources
    }

    fn handle_events(&mut self, tree: &mut Tree<'_>, deadline: Instant) -> bool {
        while self.has_notification() && Instant::now() < deadline {
            if let Ok(notification) = Notification::receive(self.notifications) {
                self.interruptions.note_notification(notification.serial());
                self.handle(tree, notification);
            }
        }
        self.retry(tree);
        self.poller.handle_events(tree, deadline)
    }

    fn refresh(&mut self, tree: &mut Tree<'_>) {
        self.poller.refresh(tree);
        self.retry(tree);
    }

    fn cpu(&self, tree: &Tree<'_>) -> Duration {
        self.poller.cpu(tree)
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        self.has_notification() || self.poller.is_busy(tree)
    }

    fn kill_all(&mut self, tree: &mut Tree<'_>) {
        self.poller.kill_all(tree);
        let own_ending = self.poller.own_ending;
        let has_crashed = matches!(own_ending, Some(Ending::Signalled(_)));
        if self.interruptions.may_have_happened(has_crashed) {
            tree.denials
                .add(Denial::described("a call that a signal interrupted"));
        }
        tree.evidence.was_killed_from_outside = own_ending == Some(Ending::KILLED)
            && !self.broker.processes.was_killed_from_inside(tree.root);
        let tried = self.unseen_creations;
        if tried > 0 && disk_usage::measure(&tree.job.folder, tried).files < tried {
            tree.denials.add(Denial::described(
                "perhaps making a file outside its folder",
            ));
        }
    }

    fn check_early_limit(&mut self, tree: &mut Tree<'_>, cpu: Duration, limit: Duration) {
        self.contention.stop_if_past(limit, cpu, tree);
    }

    fn private_files(&self) -> Option<PrivateFiles<'_>> {
        self.broker.private_files()
    }

    fn make_accessible(&self, folder: &Path, top: &Path) {
        pinned::make_accessible(folder, top);
    }
}

impl<'a, 'run> Listener<'a, 'run> {
    pub fn new(
        broker: &'a mut Broker<'run>,
        child_signals: BorrowedFd<'a>,
        notifications: BorrowedFd<'a>,
        has_few_processes: bool,
    ) -> Self {
        Self {
            broker,
            poller: Poller::new(child_signals),
            notifications,
            retries: Vec::new(),
            has_few_processes,
            interruptions: Interruptions::default(),
            contention: Contention::default(),
            undelivered: HashMap::new(),
            unseen_creations: 0,
        }
    }

    fn has_notification(&self) -> bool {
        poll::events_now(self.notifications, PollFlags::IN).contains(PollFlags::IN)
    }

    fn retry(&mut self, tree: &mut Tree<'_>) {
        for notification in mem::take(&mut self.retries) {
            self.handle(tree, notification);
        }
    }

    /// Decides a call, and carries out the decision.
    fn handle(&mut self, tree: &mut Tree<'_>, mut notification: Notification<'a>) {
        let Call { number, args, .. } = notification.call();
        let key = CallKey {
            task: notification.id(),
            number,
            args,
        };
        let mut decision = match self.undelivered.remove(&key) {
            Some(decision) => decision,
            None => self.decide(tree, &notification),
        };
        let result = match &decision {
            Decision::Retry => {
                if notification.is_valid() {
                    notification.close_memory();
                    self.retries.push(notification);
                }
                return;
            }
            Decision::Continue => {
                let _ = notification.let_continue();
                return;
            }
            Decision::Rewrite(_) => Err(Errno::NOSYS),
            Decision::Return(result) => *result,
            Decision::ReturnFile {
                file,
                closes_on_exec,
            } => notification.add_file(file, *closes_on_exec),
        };
        if result.is_ok() {
            // This closes the launcher's copy of a file, which would keep a pipe open, or a new
            // executable busy.
            decision = Decision::Return(result);
        }
        if notification.answer(result).is_err() && self.undelivered.len() < MAX_UNDELIVERED {
            self.undelivered.insert(key, decision);
        }
    }

    fn decide(&mut self, tree: &mut Tree<'_>, notification: &Notification<'_>) -> Decision {
        let (task, call) = (notification.id(), notification.call());
        self.find_processes(tree, task, &call);
        match call.number {
            libc::SYS_rt_sigaction => self.interruptions.note_sigaction(notification, &call),
            libc::SYS_exit_group => {
                self.note_exit(tree, task);
                return Decision::Continue;
            }
            libc::SYS_clone => return Decision::Continue,
            libc::SYS_mmap => {
                predict_mmap(tree, task, &call);
                return Decision::Continue;
            }
            number if MAPPING.contains(&number) => return Decision::Continue,
            _ => {}
        }
        let decision = self.broker.decide(notification, &call, tree);
        if self
            .broker
            .policy()
            .is_some_and(|policy| !policy.sees_paths())
        {
            return self.adjust_for_unseen_paths(tree, &call, decision);
        }
        decision
    }

    /// The caller, and the processes that it aims at, may be newer than the last poll.
    fn find_processes(&mut self, tree: &mut Tree<'_>, task: i32, call: &Call) {
        if SIGNALLING.contains(&call.number) || CHANGING_PROCESS.contains(&call.number) {
            match call.int(0) {
                ..=0 => self.poller.refresh(tree),
                target => adopt(tree, target),
            }
        }
        adopt(tree, task);
    }

    fn note_exit(&mut self, tree: &mut Tree<'_>, task: i32) {
        self.poller.note_cpu(tree.process_of(task));
        broker::note_exit(task, tree);
        // No `fork` is seen to fail, so the launcher tries what is left of the limit.
        if self.has_few_processes && std::thread::Builder::new().spawn(|| {}).is_err() {
            tree.evidence.lacked_processes = true;
        }
    }

    /// Under Yama's `ptrace_scope` 2 and 3, a program's memory cannot be read, so a decision that
    /// needs a path fails with `EFAULT`.
    fn adjust_for_unseen_paths(
        &mut self,
        tree: &mut Tree<'_>,
        call: &Call,
        decision: Decision,
    ) -> Decision {
        if !matches!(decision, Decision::Return(Err(Errno::FAULT))) {
            if call.path_uses().any(PathUse::creates) {
                self.unseen_creations += 1;
            }
            return decision;
        }
        if makes_executable(call) {
            // A linker does this to its output, which must be one of these files.
            let top = &tree.job.folder;
            disk_usage::walk(top, tree.job.bounds.files, &mut |path, _| {
                pinned::make_accessible(path, top)
            });
            return Decision::SUCCEED;
        }
        tree.denials.note(call.number, "");
        Decision::fail(Errno::PERM)
    }
}

fn adopt(tree: &mut Tree<'_>, task: i32) {
    if !tree.tasks.contains_key(&task)
        && let Some(process) = procinfo::process_of_descendant(task)
    {
        tree.tasks.insert(task, process);
        tree.tasks.insert(process, process);
    }
}

fn makes_executable(call: &Call) -> bool {
    PathCall::find(call.number).is_some_and(|path_call| {
        path_call.op == FileOp::Set(Attribute::Mode)
            && call.args[path_call.first_path().index + 1] as u32 & libc::S_IXUSR != 0
    })
}

/// The result will not be seen, so the launcher asks for as much itself.
fn predict_mmap(tree: &mut Tree<'_>, task: i32, call: &Call) {
    let size = call.args[1];
    let flags = (call.int(3) & libc::MAP_NORESERVE) | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the mapping is new, is never touched, and goes at once.
    let is_refused = unsafe {
        let address = libc::mmap(ptr::null_mut(), size as usize, call.int(2), flags, -1, 0);
        address == libc::MAP_FAILED || libc::munmap(address, size as usize) != 0
    };
    let wanted = procinfo::peaks(task).address_space + Bytes(size);
    tree.evidence.address_space = tree.evidence.address_space.max(wanted);
    tree.evidence.has_mapped = true;
    if is_refused {
        broker::note_refused_mapping(call, tree);
    }
}
