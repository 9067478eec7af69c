//! Starts a program, supervised and confined from its first instruction.
//!
//! The child shares the launcher's memory until `execve`, which saves copying page tables. So it
//! may not allocate, lock or touch `errno`.

use std::ffi::{CString, c_long, c_void};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};
use std::{io, ptr};

use anyhow::{Context, Result, anyhow, bail};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use rustix::process::{Pid, Signal};
use rustix::thread::futex;

use super::exec::Exec;
use super::file_rules::FileRules;
use super::filter::Filter;
use super::pinned::Pinned;
use super::syscall::{set_limit, syscall};
use super::trace::FdChannel;
use super::tracee::Tracee;
use super::unfiltered;
use crate::os::posix::CANNOT_FORK;
use crate::os::posix::rlimits::{self, ResourceLimit};
use crate::policy::Policy;
use crate::policy::linux::syscalls::{CHANNEL_FD, StopLevel};
use crate::{Job, probe, wire};

const CHILD_STACK_BYTES: usize = 64 << 10;
const STACK_ALIGNMENT: usize = 16;

/// What a job's program is put under.
pub struct Restrictions<'a> {
    /// None with the sandbox off.
    rules: Option<&'a FileRules>,
    /// The filters that it installs itself.
    filters: Vec<Filter>,
    /// Whether it must not inherit the launcher's filter.
    replaces_shared_filter: bool,
}

impl<'a> Restrictions<'a> {
    /// `watched` are further calls that the launcher must see.
    pub fn new(job: &Job, rules: Option<&'a FileRules>, watched: &[c_long]) -> Self {
        let mut this = Self {
            rules,
            filters: Vec::new(),
            replaces_shared_filter: false,
        };
        match this.policy() {
            None => this.filters.push(Filter::unconfined()),
            Some(policy) if !policy.shares_filter() => {
                this.filters.push(Filter::confined(policy, watched))
            }
            Some(policy) if job.is_plain_compiler => {
                this.filters.push(Filter::for_compiler(policy));
                this.replaces_shared_filter = true;
            }
            Some(_) => {}
        }
        if job.folder_alias.is_some() && this.policy().is_some_and(Policy::shares_filter) {
            this.filters
                .push(Filter::watching(&StopLevel::Paths.calls()));
        }
        if this.is_traced() && !watched.is_empty() {
            this.filters.push(Filter::watching(watched));
        }
        this
    }

    fn policy(&self) -> Option<Policy> {
        self.rules.map(FileRules::policy)
    }

    fn is_traced(&self) -> bool {
        self.policy().is_none_or(Policy::is_traced)
    }
}

/// How the launcher learns of a run's brokered calls.
pub enum Attachment {
    Ptrace(Option<FdChannel>),
    Listener(OwnedFd),
}

pub struct Spawner {
    stack: Vec<u8>,
    console_commands: PathBuf,
}

impl Spawner {
    pub fn new(console_commands: PathBuf) -> Self {
        Self {
            stack: vec![0; CHILD_STACK_BYTES],
            console_commands,
        }
    }

    /// The caller must see the child gone before it drops the result or spawns again.
    pub fn spawn(
        &mut self,
        job: &Job,
        streams: &[OwnedFd; 3],
        restrictions: Restrictions<'_>,
    ) -> Result<(Child, Attachment)> {
        let Restrictions {
            rules,
            replaces_shared_filter,
            ..
        } = restrictions;
        let mut sockets = None;
        if job.is_warm_parent
            || restrictions
                .policy()
                .is_some_and(|policy| policy.needs_fd_channel() || !policy.is_traced())
        {
            let flags = SocketFlags::CLOEXEC;
            sockets = Some(socketpair(
                AddressFamily::UNIX,
                SocketType::SEQPACKET,
                flags,
                None,
            )?);
        }
        let mut launch = Box::new(Launch::new(
            job,
            streams,
            restrictions,
            &self.console_commands,
        )?);
        launch.socket = sockets.as_ref().map(|(_, theirs)| theirs.as_raw_fd());
        let pid = self
            .clone_process(&launch, replaces_shared_filter)
            .context(CANNOT_FORK)?;
        let mut child = Child {
            pid,
            launch,
            _own_proc: Vec::new(),
        };
        match child.attach_and_release(job, rules, sockets) {
            Ok(attachment) => Ok((child, attachment)),
            Err(error) => {
                Tracee(pid).kill_and_wait();
                Err(error)
            }
        }
    }

    fn clone_process(&mut self, launch: &Launch, is_unfiltered: bool) -> io::Result<i32> {
        // These are passed as numbers, since pointers cannot be sent to another thread.
        let stack_top =
            self.stack.as_mut_ptr_range().end.expose_provenance() & !(STACK_ALIGNMENT - 1);
        let launch = ptr::from_ref(launch).expose_provenance();
        let clone = move || {
            let stack_top = ptr::with_exposed_provenance_mut(stack_top);
            let launch = ptr::with_exposed_provenance_mut(launch);
            let flags = libc::CLONE_VM | libc::SIGCHLD;
            // SAFETY: the stack and the launch outlive the child's use of them, and `child_main`
            // keeps to raw system calls and atomics.
            match unsafe { libc::clone(child_main, stack_top, flags, launch) } {
                ..0 => Err(io::Error::last_os_error()),
                pid => Ok(pid),
            }
        };
        if is_unfiltered {
            unfiltered::run(clone)
        } else {
            clone()
        }
    }
}

pub struct Child {
    pub pid: i32,
    launch: Box<Launch>,
    /// Keeps the rules for the program's own `/proc` folder pointing at live inodes.
    _own_proc: Vec<Pinned>,
}

impl Child {
    /// Does what needs the child's id while the child waits, and then lets it go on.
    fn attach_and_release(
        &mut self,
        job: &Job,
        rules: Option<&FileRules>,
        sockets: Option<(OwnedFd, OwnedFd)>,
    ) -> Result<Attachment> {
        if self.launch.is_traced {
            let checks_code = rules.is_some_and(|rules| rules.policy().checks_loaded_code());
            let seized = Tracee(self.pid).seize(job.is_shell_line || checks_code);
            seized.map_err(|error| anyhow!("ptrace: {error}"))?;
        }
        if let Some(rules) = rules {
            let pinned = rules.allow_proc_of(self.pid);
            self._own_proc = pinned.context("Landlock: the program's own /proc folder")?;
        }
        self.launch.may_start.store(1, Ordering::Release);
        let _ = futex::wake(&self.launch.may_start, futex::Flags::PRIVATE, 1);

        let Some((ours, theirs)) = sockets else {
            return Ok(Attachment::Ptrace(None));
        };
        if self.launch.is_traced {
            return Ok(Attachment::Ptrace(Some(FdChannel { ours, theirs })));
        }
        // Without this, a child that fails would leave the launcher waiting.
        drop(theirs);
        let mut files = wire::receive_exact(ours.as_fd(), &mut [0]).unwrap_or_default();
        let listener = files.pop().context("seccomp gives no notifications")?;
        Ok(Attachment::Listener(listener))
    }

    /// The error number with which `execve` failed, if it did. Call this once the child is gone.
    pub(crate) fn exec_error(&self) -> Result<Option<i32>> {
        let setup_errno = self.launch.setup_errno.load(Ordering::Acquire);
        if setup_errno != 0 {
            bail!(
                "confining a program: {}",
                io::Error::from_raw_os_error(setup_errno)
            );
        }
        let exec_errno = self.launch.exec_errno.load(Ordering::Acquire);
        Ok((exec_errno != 0).then_some(exec_errno))
    }
}

/// All that the child reads. It lives until the child is gone.
struct Launch {
    exec: Exec,
    /// Whether the child runs the probe itself, without `execve`, which saves most of its time.
    probes_in_place: bool,
    folder: CString,
    streams: [RawFd; 3],
    limits: [ResourceLimit; 2],
    landlock_ruleset: Option<RawFd>,
    filters: Vec<Filter>,
    /// A traced child keeps this as its `FdChannel`. Any other sends its listener through it.
    socket: Option<RawFd>,
    is_traced: bool,
    launcher: Pid,
    /// A futex, on which the child waits until the launcher has attached to it.
    may_start: AtomicU32,
    setup_errno: AtomicI32,
    exec_errno: AtomicI32,
}

impl Launch {
    fn new(
        job: &Job,
        streams: &[OwnedFd; 3],
        restrictions: Restrictions<'_>,
        console_commands: &Path,
    ) -> Result<Self> {
        let policy = restrictions.policy();
        let mut env = job.environment(console_commands);
        if policy.is_some_and(|policy| !policy.sees_paths()) {
            // Each refused write would be a reason for review.
            env.insert("PYTHONDONTWRITEBYTECODE".to_owned(), "1".into());
        }
        let ruleset = restrictions.rules.and_then(FileRules::landlock_ruleset);
        Ok(Self {
            exec: Exec::new(job, &env)?,
            // Under any other filter, loading a program can go wrong, so that must be tried too.
            probes_in_place: job.may_probe_in_place && policy.is_some_and(Policy::shares_filter),
            folder: CString::new(job.folder.as_os_str().as_bytes())?,
            streams: streams.each_ref().map(AsRawFd::as_raw_fd),
            limits: rlimits::for_job(job),
            landlock_ruleset: ruleset.map(|ruleset| ruleset.as_raw_fd()),
            is_traced: restrictions.is_traced(),
            filters: restrictions.filters,
            socket: None,
            launcher: rustix::process::getpid(),
            may_start: AtomicU32::new(0),
            setup_errno: AtomicI32::new(0),
            exec_errno: AtomicI32::new(0),
        })
    }

    /// The child's first step: it takes its streams, limits, group and folder.
    fn prepare_process(&self) -> Result<(), Errno> {
        // Until it is traced, only this ties the child's life to the launcher's.
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if rustix::process::getppid() != Some(self.launcher) {
            return Err(Errno::SRCH);
        }
        let no_signals = 0u64;
        let set_mask = [
            libc::SIG_SETMASK as usize,
            &raw const no_signals as usize,
            0,
            size_of::<u64>(),
        ];
        // SAFETY: every pointer is to live data of the type that its call expects.
        unsafe {
            for (number, &stream) in self.streams.iter().enumerate() {
                syscall(libc::SYS_dup3, [stream as usize, number, 0])?;
            }
            for limit in &self.limits {
                set_limit(0, limit)?;
            }
            syscall(libc::SYS_setpgid, [0, 0])?;
            syscall(libc::SYS_chdir, [self.folder.as_ptr() as usize])?;
            syscall(libc::SYS_rt_sigprocmask, set_mask)?;
        }
        Ok(())
    }

    /// The child's second step: it waits for the launcher, and confines itself.
    fn confine_process(&self) -> Result<(), Errno> {
        while self.may_start.load(Ordering::Acquire) == 0 {
            let _ = futex::wait(&self.may_start, futex::Flags::PRIVATE, 0, None);
        }
        if let Some(ruleset) = self.landlock_ruleset {
            // SAFETY: the call takes no pointers.
            unsafe { syscall(libc::SYS_landlock_restrict_self, [ruleset as usize, 0]) }?;
        }
        if self.is_traced
            && let Some(socket) = self.socket
        {
            // SAFETY: the call takes no pointers, and changes only the child's descriptors.
            unsafe { syscall(libc::SYS_dup3, [socket as usize, CHANNEL_FD as usize, 0]) }?;
        }
        for filter in &self.filters {
            if let Some(listener) = filter.install()?
                && let Some(socket) = self.socket
            {
                // SAFETY: both stay open until `execve`.
                let (listener, socket) = unsafe {
                    (
                        BorrowedFd::borrow_raw(listener),
                        BorrowedFd::borrow_raw(socket),
                    )
                };
                wire::send_some(socket, b"l", &[listener])?;
            }
        }
        Ok(())
    }
}

extern "C" fn child_main(launch: *mut c_void) -> i32 {
    // SAFETY: `spawn` passes a launch that outlives this child's share of the memory.
    let launch = unsafe { &*launch.cast::<Launch>() };
    if let Err(error) = launch
        .prepare_process()
        .and_then(|()| launch.confine_process())
    {
        launch
            .setup_errno
            .store(error.raw_os_error(), Ordering::Release);
    } else if launch.probes_in_place {
        // The first two words are the executable and `PROBE_ARGUMENT`.
        probe::try_ways_out(launch.exec.argv().get(2..).unwrap_or_default());
    } else {
        let error = launch.exec.run();
        launch
            .exec_errno
            .store(error.raw_os_error(), Ordering::Release);
    }
    127
}
