//! Follows a run without ptrace: a census of its processes, and seccomp's notifications.
//!
//! A notification can be answered or let go on, but neither changed nor followed to its result.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::File;
use std::mem;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use model::{Bytes, Tier};
use rustix::event::PollFlags;
use rustix::io::Errno;

use super::broker::Broker;
use super::caller::{Call, Caller};
use super::calls::{self, MAPPING};
use super::interruptions::Interruptions;
use super::lists::SIGNALLING;
use super::pinned::open_up;
use super::quiet::Quiet;
use super::request::Decision;
use super::syscall::syscall;
use crate::os::posix::census::Census;
use crate::os::posix::live_folder::measure;
use crate::os::posix::tree::{Follower, Tree};
use crate::os::table;
use crate::{Denial, Ending, wire};

const MOST_UNDELIVERED: usize = 64;

pub struct Listener<'a, 'run> {
    broker: &'a mut Broker<'run>,
    census: Census<'a>,
    notices: OwnedFd,
    waiting: Vec<libc::seccomp_notif>,
    has_few_processes: bool,
    interruptions: Interruptions,
    quiet: Quiet,
    /// Before Linux 5.19 a signal can interrupt a call that has been made, which then comes again.
    undelivered: HashMap<(u32, i32, [u64; 6]), Decision>,
    /// Calls that write a path which cannot be read.
    unseen_writes: u32,
}

struct Notice<'a> {
    notices: BorrowedFd<'a>,
    content: libc::seccomp_notif,
    memory: OnceCell<Option<File>>,
}

impl<'a, 'run> Listener<'a, 'run> {
    pub fn new(
        broker: &'a mut Broker<'run>,
        child_signals: BorrowedFd<'a>,
        notices: OwnedFd,
        has_few_processes: bool,
    ) -> Self {
        Self {
            broker,
            census: Census::new(child_signals),
            notices,
            waiting: Vec::new(),
            has_few_processes,
            undelivered: HashMap::new(),
            unseen_writes: 0,
            quiet: Quiet::default(),
            interruptions: Interruptions::default(),
        }
    }

    fn has_notice(&self) -> bool {
        wire::now(self.notices.as_fd(), PollFlags::IN).contains(PollFlags::IN)
    }

    fn handle(&mut self, tree: &mut Tree<'_>, content: libc::seccomp_notif) {
        // The notice must not borrow the listener, which decides it.
        let Ok(notices) = self.notices.try_clone() else {
            return self.waiting.push(content);
        };
        let notice = Notice {
            notices: notices.as_fd(),
            content,
            memory: OnceCell::new(),
        };
        let key = (content.pid, content.data.nr, content.data.args);
        let decision =
            (self.undelivered.remove(&key)).unwrap_or_else(|| self.decide(tree, &notice));
        let answer = match &decision {
            Decision::Wait => return self.waiting.extend(notice.is_valid().then_some(content)),
            Decision::Pass => {
                let _ = notice.respond(None);
                return;
            }
            Decision::Follow(_) => Err(Errno::NOSYS),
            Decision::Answer(answer) => *answer,
            Decision::Give {
                file,
                closes_on_exec,
            } => notice.give(file, *closes_on_exec),
        };
        // The launcher's copy would keep a pipe open, or a new executable busy.
        let decision = if answer.is_ok() {
            drop(decision);
            Decision::Answer(answer)
        } else {
            decision
        };
        if notice.respond(Some(answer)).is_err() && self.undelivered.len() < MOST_UNDELIVERED {
            self.undelivered.insert(key, decision);
        }
    }

    fn decide(&mut self, tree: &mut Tree<'_>, notice: &Notice<'_>) -> Decision {
        let call = Call {
            number: notice.content.data.nr.into(),
            args: notice.content.data.args,
            stack_pointer: 0,
        };
        let (task, target) = (notice.id(), call.args[0] as i32);
        let on_process = [
            SIGNALLING,
            &[libc::SYS_prlimit64, libc::SYS_sched_setaffinity],
        ]
        .concat();
        let aims = on_process.contains(&call.number);
        if aims && target <= 0 {
            self.census.refresh(tree);
        }
        for task in [task]
            .into_iter()
            .chain((aims && target > 0).then_some(target))
        {
            if !tree.tasks.contains_key(&task)
                && let Some(process) = table::process_of_descendant(task)
            {
                tree.tasks.extend([(task, process), (process, process)]);
            }
        }
        if call.number == libc::SYS_rt_sigaction {
            self.interruptions.note_action(notice, &call);
        } else if call.number == libc::SYS_exit_group {
            self.census.note_cpu(tree.process_of(task));
            self.broker.note_exit(task, tree);
            // No `fork` is seen to fail, so the launcher tries what is left of the limit.
            tree.evidence.lacked_processes |=
                self.has_few_processes && std::thread::Builder::new().spawn(|| {}).is_err();
            return Decision::Pass;
        } else if call.number == libc::SYS_clone {
            return Decision::Pass;
        } else if MAPPING.contains(&call.number) {
            foresee_mapping(tree, task, &call);
            return Decision::Pass;
        }
        let decision = self.broker.decide(notice, &call, tree);
        match self.broker.tier() {
            Some(Tier::LandlockBlind) => self.without_paths(tree, &call, decision),
            _ => decision,
        }
    }

    /// Where a program's memory cannot be read, as under Yama's `ptrace_scope` 2 and 3.
    fn without_paths(&mut self, tree: &mut Tree<'_>, call: &Call, decision: Decision) -> Decision {
        let paths = calls::paths_of(call.number).unwrap_or_default();
        let mode = paths.first().map_or(0, |it| call.args[it.index + 1]);
        match decision {
            // A linker makes its output executable in this way.
            Decision::Answer(Err(Errno::FAULT))
                if calls::name(call.number) == "chmod" && mode & 0o100 != 0 =>
            {
                let top = &tree.job.folder;
                measure(top, tree.job.bounds.files, &mut |file, _| {
                    open_up(file, top)
                });
                Decision::Answer(Ok(0))
            }
            Decision::Answer(Err(Errno::FAULT)) => {
                tree.denials.note(call.number, "");
                Decision::Answer(Err(Errno::PERM))
            }
            decision => {
                self.unseen_writes += u32::from(calls::uses_of(call).any(|it| it.creates()));
                decision
            }
        }
    }
}

/// The result will not be seen, so the launcher asks for as much itself.
fn foresee_mapping(tree: &mut Tree<'_>, task: i32, call: &Call) {
    let [_, size, protection, flags, ..] = call.args;
    if call.number != libc::SYS_mmap {
        return;
    }
    let flags = flags as i32 & libc::MAP_NORESERVE | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the mapping is new, is never touched, and goes at once.
    let is_refused = unsafe {
        let address = libc::mmap(
            std::ptr::null_mut(),
            size as usize,
            protection as i32,
            flags,
            -1,
            0,
        );
        address == libc::MAP_FAILED || libc::munmap(address, size as usize) != 0
    };
    let wanted = Bytes(table::peaks(task).address_space.0.saturating_add(size));
    tree.evidence.address_space = tree.evidence.address_space.max(wanted);
    tree.evidence.has_mapped = true;
    if is_refused {
        Broker::note_refused_mapping(call, tree);
    }
}

impl Follower for Listener<'_, '_> {
    fn wakers(&self) -> Vec<BorrowedFd<'_>> {
        [self.census.wakers(), vec![self.notices.as_fd()]].concat()
    }

    fn handle_events(&mut self, tree: &mut Tree<'_>, deadline: Instant) -> bool {
        while self.has_notice() && Instant::now() < deadline {
            // SAFETY: the kernel wants zeroes, and writes one notification.
            let mut content: libc::seccomp_notif = unsafe { mem::zeroed() };
            // SAFETY: this is the request's type.
            if unsafe {
                control(
                    self.notices.as_fd(),
                    libc::SECCOMP_IOCTL_NOTIF_RECV,
                    &mut content,
                )
            }
            .is_ok()
            {
                self.interruptions.note_notice(content.id);
                self.handle(tree, content);
            }
        }
        for content in mem::take(&mut self.waiting) {
            self.handle(tree, content);
        }
        self.census.handle_events(tree, deadline)
    }

    fn refresh(&mut self, tree: &mut Tree<'_>) {
        self.census.refresh(tree);
        for content in mem::take(&mut self.waiting) {
            self.handle(tree, content);
        }
    }

    fn cpu(&self, tree: &Tree<'_>) -> Duration {
        self.census.cpu(tree)
    }

    fn is_busy(&mut self, tree: &Tree<'_>) -> bool {
        self.has_notice() || self.census.is_busy(tree)
    }

    fn end(&mut self, tree: &mut Tree<'_>) {
        self.census.end(tree);
        if self
            .interruptions
            .may_have_happened(matches!(self.census.own_ending, Some(Ending::Signalled(_))))
        {
            let denial = Denial::described("a call that a signal interrupted");
            tree.denials.add(denial);
        }
        tree.evidence.was_killed =
            self.census.own_ending == Some(Ending::KILLED) && !self.broker.has_killed(tree.root);
        if self.unseen_writes > 0
            && measure(&tree.job.folder, self.unseen_writes, &mut |_, _| {}).1 < self.unseen_writes
        {
            let denial = Denial::described("perhaps making a file outside its folder");
            tree.denials.add(denial);
        }
    }

    fn foresee(&mut self, tree: &mut Tree<'_>, cpu: Duration, limit: Duration) {
        self.quiet.stop_at(limit, cpu, tree);
    }

    fn own_folder(&self) -> Option<(&Path, Bytes, u32)> {
        self.broker.own_folder()
    }

    fn open_up(&self, folder: &Path, top: &Path) {
        open_up(folder, top);
    }
}

/// # Safety
/// `T` must be what the request reads and writes.
unsafe fn control<T>(
    notices: BorrowedFd<'_>,
    request: libc::Ioctl,
    data: &mut T,
) -> Result<usize, Errno> {
    let args = [
        notices.as_raw_fd() as usize,
        request as usize,
        std::ptr::from_mut(data) as usize,
    ];
    // SAFETY: the caller vouches for the type.
    unsafe { syscall(libc::SYS_ioctl, args) }
}

impl Notice<'_> {
    fn is_valid(&self) -> bool {
        // SAFETY: the request reads one id.
        unsafe {
            control(self.notices, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut {
                self.content.id
            })
        }
        .is_ok()
    }

    /// With no answer, the call goes on. This fails only if the caller has left the call.
    fn respond(&self, answer: Option<Result<usize, Errno>>) -> Result<usize, Errno> {
        let mut response = libc::seccomp_notif_resp {
            id: self.content.id,
            val: answer.and_then(Result::ok).unwrap_or(0) as i64,
            error: answer
                .and_then(Result::err)
                .map_or(0, |it| -it.raw_os_error()),
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 * u32::from(answer.is_none()),
        };
        // SAFETY: this is the request's type.
        unsafe { control(self.notices, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) }
    }

    /// Returns the file's number in the caller.
    fn give(&self, file: &OwnedFd, closes_on_exec: bool) -> Result<usize, Errno> {
        let mut gift = libc::seccomp_notif_addfd {
            id: self.content.id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: libc::O_CLOEXEC as u32 * u32::from(closes_on_exec),
        };
        // SAFETY: this is the request's type.
        unsafe { control(self.notices, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift) }
    }

    fn memory(&self) -> Result<&File, Errno> {
        let open = || {
            File::options()
                .read(true)
                .write(true)
                .open(format!("/proc/{}/mem", self.id()))
        };
        // While the notice is valid, the id is still its caller's.
        let memory = self
            .memory
            .get_or_init(|| open().ok().filter(|_| self.is_valid()));
        memory.as_ref().ok_or(Errno::FAULT)
    }
}

impl Caller for Notice<'_> {
    fn id(&self) -> i32 {
        self.content.pid as i32
    }

    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        (self.memory()?.read_exact_at(&mut bytes, address)).map_err(|_| Errno::FAULT)?;
        Ok(bytes)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        (self.memory()?.write_all_at(bytes, address)).map_err(|_| Errno::FAULT)
    }

    fn stride(&self) -> u64 {
        256
    }
}
