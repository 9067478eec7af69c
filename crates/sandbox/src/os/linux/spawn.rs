//! Starts a program, followed and confined from its first instruction.
//!
//! The child shares the launcher's memory until `execve`, which saves copying page tables. So it
//! may not allocate, lock or touch `errno`.

use std::ffi::{CString, c_char, c_void};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};
use std::{io, ptr};

use anyhow::{Context, Result, anyhow, bail};
use model::Tier;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use rustix::process::Resource;
use rustix::thread::futex;

use super::filter::{Filter, HATCH};
use super::hatch::Hatch;
use super::pinned::Pinned;
use super::rules::Rules;
use super::syscall::syscall;
use super::tracee::Tracee;
use super::unfiltered;
use crate::os::posix::inherited::{BUSY_RETRIES, BUSY_WAIT, limits_for};
use crate::{Job, trial, wire};

const CHILD_STACK_BYTES: usize = 64 << 10;

pub struct Spawner {
    stack: Vec<u8>,
    /// Comes first in `PATH`.
    commands: PathBuf,
}

pub struct Means<'a> {
    pub rules: Option<&'a Rules>,
    /// Besides any that the launcher has itself.
    pub filters: Vec<Filter>,
    /// Whether those stand in place of the launcher's.
    pub has_own_filter: bool,
    pub is_traced: bool,
}

/// How the launcher learns of a run's stops.
pub enum Channel {
    Ptrace(Option<Hatch>),
    Listener(OwnedFd),
}

/// All that the child reads. It lives until the child is gone.
struct Launch {
    strings: Vec<CString>,
    /// Whether the child is itself the trial program, which saves most of the proof's time.
    is_trial: bool,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    folder: CString,
    streams: [RawFd; 3],
    limits: [(Resource, [u64; 2]); 2],
    ruleset: Option<RawFd>,
    filters: Vec<Filter>,
    /// The child sends its listener through it, or keeps it as its hatch.
    socket: Option<RawFd>,
    is_traced: bool,
    launcher: rustix::process::Pid,
    may_start: AtomicU32,
    setup_errno: AtomicI32,
    exec_errno: AtomicI32,
}

pub struct Child {
    pub pid: i32,
    launch: Box<Launch>,
    /// Keeps the rules for the program's own `/proc` folder pointing at live inodes.
    _own_proc: Vec<Pinned>,
}

impl Child {
    /// Why `execve` failed, once the child is gone.
    pub fn failure(&self) -> Result<Option<i32>> {
        match self.launch.setup_errno.load(Ordering::Acquire) {
            0 => Ok(
                Some(self.launch.exec_errno.load(Ordering::Acquire)).filter(|&errno| errno != 0)
            ),
            errno => Err(anyhow!(
                "confining a program: {}",
                io::Error::from_raw_os_error(errno)
            )),
        }
    }
}

impl Spawner {
    pub fn new(commands: PathBuf) -> Self {
        Self {
            commands,
            stack: vec![0; CHILD_STACK_BYTES],
        }
    }

    /// The caller must see the child gone before it drops the result or spawns again.
    pub fn spawn(
        &mut self,
        job: &Job,
        streams: &[OwnedFd; 3],
        means: Means<'_>,
    ) -> Result<(Child, Channel)> {
        let (rules, is_traced, has_own_filter) =
            (means.rules, means.is_traced, means.has_own_filter);
        let pair = || {
            socketpair(
                AddressFamily::UNIX,
                SocketType::SEQPACKET,
                SocketFlags::CLOEXEC,
                None,
            )
        };
        let sockets = rules
            .is_some_and(|it| it.site.tier != Tier::Landlock)
            .then(pair)
            .transpose()?;
        let mut launch = Box::new(Launch::new(job, streams, means, &self.commands)?);
        launch.socket = sockets.as_ref().map(|it| it.1.as_raw_fd());
        let top = self.stack.as_mut_ptr_range().end.expose_provenance() & !15;
        let argument = ptr::from_ref::<Launch>(&launch).expose_provenance();
        let clone = move || {
            let [top, argument] = [top, argument].map(ptr::with_exposed_provenance_mut);
            // SAFETY: the stack and the launch outlive the child's use of them, and `enter` keeps to
            // raw system calls and atomics.
            match unsafe { libc::clone(enter, top, libc::CLONE_VM | libc::SIGCHLD, argument) } {
                ..0 => Err(io::Error::last_os_error()),
                pid => Ok(pid),
            }
        };
        let pid = if has_own_filter {
            unfiltered::run(clone)
        } else {
            clone()
        };
        let pid = pid.context("cannot start a process; raise `ulimit -u` or lower `-j`")?;
        let mut child = Child {
            pid,
            launch,
            _own_proc: Vec::new(),
        };
        let start = || {
            if is_traced {
                let stops_at_exec = job.is_shell_line || rules.is_some_and(|it| it.site.abi == 0);
                (Tracee(pid).seize(stops_at_exec)).map_err(|error| anyhow!("ptrace: {error}"))?;
            }
            if let Some(rules) = rules {
                let pinned = rules.allow_proc_of(pid);
                child._own_proc = pinned.context("Landlock: the program's own /proc folder")?;
            }
            child.launch.may_start.store(1, Ordering::Release);
            let _ = futex::wake(&child.launch.may_start, futex::Flags::PRIVATE, 1);
            Ok(match sockets {
                Some((ours, theirs)) if !is_traced => {
                    drop(theirs);
                    let listener = wire::fill(ours.as_fd(), &mut [0])
                        .ok()
                        .and_then(|mut it| it.pop());
                    Channel::Listener(listener.context("seccomp gives no notifications")?)
                }
                sockets => Channel::Ptrace(sockets.map(|(ours, theirs)| Hatch { ours, theirs })),
            })
        };
        let channel: Result<Channel> = start();
        let channel = channel.inspect_err(|_| Tracee(pid).end())?;
        Ok((child, channel))
    }
}

impl Launch {
    fn new(job: &Job, streams: &[OwnedFd; 3], means: Means<'_>, commands: &Path) -> Result<Self> {
        if job.argv.is_empty() {
            bail!("the command is empty");
        }
        let mut env = job.environment(commands);
        if means
            .rules
            .is_some_and(|it| it.site.tier == Tier::LandlockBlind)
        {
            // Each refused write would be a reason for review.
            env.insert("PYTHONDONTWRITEBYTECODE".to_owned(), "1".into());
        }
        let env = env
            .iter()
            .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
        let strings = job
            .argv
            .iter()
            .map(|word| word.as_bytes().to_vec())
            .chain(env);
        let strings = strings.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = |part: &[CString]| {
            part.iter()
                .map(|s| s.as_ptr())
                .chain([ptr::null()])
                .collect()
        };
        let (argv, env) = strings.split_at(job.argv.len());
        Ok(Self {
            argv: pointers(argv),
            env: pointers(env),
            strings,
            // Only here can nothing go wrong in loading a program.
            is_trial: means.rules.is_some_and(|it| it.site.tier == Tier::Landlock) && job.is_trial,
            folder: CString::new(job.folder.as_os_str().as_bytes())?,
            streams: streams.each_ref().map(AsRawFd::as_raw_fd),
            limits: limits_for(job),
            ruleset: means.rules.and_then(Rules::descriptor),
            filters: means.filters,
            socket: None,
            is_traced: means.is_traced,
            launcher: rustix::process::getpid(),
            may_start: AtomicU32::new(0),
            setup_errno: AtomicI32::new(0),
            exec_errno: AtomicI32::new(0),
        })
    }

    fn set_up(&self) -> Result<(), Errno> {
        // Until it is traced, only this ties the child's life to the launcher's.
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        if rustix::process::getppid() != Some(self.launcher) {
            return Err(Errno::SRCH);
        }
        let no_signals = 0u64;
        // SAFETY: every pointer is to live data of the type that its call expects.
        unsafe {
            for (number, &stream) in self.streams.iter().enumerate() {
                syscall(libc::SYS_dup3, [stream as usize, number, 0])?;
            }
            for (resource, limit) in &self.limits {
                syscall(
                    libc::SYS_prlimit64,
                    [0, *resource as usize, limit.as_ptr() as usize, 0],
                )?;
            }
            syscall(libc::SYS_setpgid, [0, 0])?;
            syscall(libc::SYS_chdir, [self.folder.as_ptr() as usize])?;
            let mask = [
                libc::SIG_SETMASK as usize,
                &raw const no_signals as usize,
                0,
                8,
            ];
            syscall(libc::SYS_rt_sigprocmask, mask)?;
            while self.may_start.load(Ordering::Acquire) == 0 {
                let _ = futex::wait(&self.may_start, futex::Flags::PRIVATE, 0, None);
            }
            if let Some(ruleset) = self.ruleset {
                syscall(libc::SYS_landlock_restrict_self, [ruleset as usize, 0])?;
            }
            if let Some(socket) = self.socket.filter(|_| self.is_traced) {
                syscall(libc::SYS_dup3, [socket as usize, HATCH as usize, 0])?;
            }
        }
        for filter in &self.filters {
            if let Some((listener, socket)) = filter.add()?.zip(self.socket) {
                // SAFETY: both stay open until `execve`.
                let [listener, socket] =
                    [listener, socket].map(|it| unsafe { BorrowedFd::borrow_raw(it) });
                wire::send_with(socket, b"l", &[listener])?;
            }
        }
        Ok(())
    }

    /// Returns only if it fails.
    fn exec(&self) -> Errno {
        let args = [
            self.argv[0] as usize,
            self.argv.as_ptr() as usize,
            self.env.as_ptr() as usize,
        ];
        for _ in 0..BUSY_RETRIES {
            // SAFETY: both lists hold C strings and end in a null pointer.
            match unsafe { syscall(libc::SYS_execve, args) } {
                Err(Errno::TXTBSY) | Ok(_) => {
                    let _ = rustix::thread::nanosleep(&rustix::time::Timespec {
                        tv_sec: 0,
                        tv_nsec: BUSY_WAIT.subsec_nanos().into(),
                    });
                }
                Err(error) => return error,
            }
        }
        Errno::TXTBSY
    }
}

extern "C" fn enter(launch: *mut c_void) -> i32 {
    // SAFETY: `spawn` passes a launch that outlives this child's share of the memory.
    let launch = unsafe { &*launch.cast::<Launch>() };
    match launch.set_up() {
        Ok(()) if launch.is_trial => trial::attempt(launch.strings.get(2..5).unwrap_or_default()),
        Ok(()) => launch
            .exec_errno
            .store(launch.exec().raw_os_error(), Ordering::Release),
        Err(error) => launch
            .setup_errno
            .store(error.raw_os_error(), Ordering::Release),
    }
    127
}
