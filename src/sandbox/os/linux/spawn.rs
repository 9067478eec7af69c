//! Starts a program, traced and confined from its first instruction.
//!
//! The child shares the launcher's memory until `execve`, which saves copying page tables. So it
//! may not allocate, lock or touch `errno`.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_long, c_void};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};
use std::{io, ptr};

use anyhow::{Context, Result, bail};
use rustix::io::Errno;
use rustix::process::Resource;
use rustix::thread::futex;

use super::bpf::Code;
use super::filter;
use super::inherited::within_hard_limit;
use super::landlock::Rules;
use super::syscall::{kill, syscall};
use super::tracee::Tracee;
use crate::sandbox::Job;

const CHILD_STACK_BYTES: usize = 64 << 10;
/// A descriptor that another worker's child inherited for a moment keeps a new executable busy.
const BUSY_RETRIES: u32 = 2000;

pub struct Spawner {
    stack: Vec<u8>,
    /// Comes first in `PATH`.
    commands: PathBuf,
    has_filter: bool,
}

/// All that the child reads. It lives until the child is gone.
struct Launch {
    _strings: Vec<CString>,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    folder: CString,
    streams: [RawFd; 3],
    limits: [(Resource, [u64; 2]); 2],
    ruleset: Option<RawFd>,
    /// A further filter for this run, if it is traced.
    watch: Option<Code>,
    is_traced: AtomicBool,
    launcher: rustix::process::Pid,
    may_start: AtomicU32,
    setup_errno: AtomicI32,
    exec_errno: AtomicI32,
}

pub struct Child {
    pub pid: i32,
    pub traced: bool,
    launch: Box<Launch>,
    /// Keeps the rule for the program's own `/proc` folder pointing at a live inode.
    _own_proc: Option<OwnedFd>,
}

impl Child {
    /// Why `execve` failed, once the child is gone.
    pub fn failure(&self) -> Result<Option<i32>> {
        match self.launch.setup_errno.load(Ordering::Acquire) {
            0 => Ok(
                Some(self.launch.exec_errno.load(Ordering::Acquire)).filter(|&errno| errno != 0)
            ),
            errno => Err(io::Error::from_raw_os_error(errno)).context("confining the program"),
        }
    }
}

impl Spawner {
    pub fn new(commands: PathBuf, has_filter: bool) -> Self {
        Self {
            commands,
            has_filter,
            stack: vec![0; CHILD_STACK_BYTES],
        }
    }

    /// The caller must see the child gone before it drops the result or spawns again.
    pub fn spawn(
        &mut self,
        job: &Job,
        streams: &[OwnedFd; 3],
        rules: Option<&Rules>,
        watched: &[c_long],
    ) -> Result<Child> {
        let mut launch = Box::new(Launch::new(job, streams, rules, &self.commands)?);
        launch.watch = (!watched.is_empty()).then(|| filter::tracing(watched));
        let top = self.stack.as_mut_ptr_range().end.map_addr(|top| top & !15);
        let argument = ptr::from_ref::<Launch>(&launch).cast_mut().cast();
        // SAFETY: the stack and the launch outlive the child's use of them, and `enter` keeps to raw
        // system calls and atomics.
        let pid =
            unsafe { libc::clone(enter, top.cast(), libc::CLONE_VM | libc::SIGCHLD, argument) };
        if pid < 0 {
            return Err(io::Error::last_os_error())
                .context("cannot start a process; raise `ulimit -u` or lower `-j`");
        }
        let traced = Tracee(pid).seize();
        let own_proc = match (rules, traced) {
            (None, _) => Ok(None),
            (Some(rules), Ok(())) => rules.allow_proc_of(pid).map(Some),
            (Some(_), Err(error)) => Err(error).context(
                "ptrace is denied, by a debugger, a container or kernel.yama.ptrace_scope above 1. \
                 To run programs that you trust without it, pass `--sandbox off`",
            ),
        };
        // With the sandbox off, a filter would break the calls that it stops unless ptrace works.
        let needs_filter = traced.is_ok() && !std::mem::replace(&mut self.has_filter, true);
        if own_proc.is_err() || needs_filter {
            let _ = kill(pid, libc::SIGKILL);
            while (Tracee(pid).collect()).is_ok_and(|(status, _)| libc::WIFSTOPPED(status)) {
                Tracee(pid).resume(0, false);
            }
        }
        if needs_filter {
            let _ = rustix::thread::set_no_new_privs(true).and_then(|()| filter::install(None));
            return self.spawn(job, streams, rules, watched);
        }
        launch.is_traced.store(traced.is_ok(), Ordering::Relaxed);
        let own_proc = own_proc?;
        launch.may_start.store(1, Ordering::Release);
        let _ = futex::wake(&launch.may_start, futex::Flags::PRIVATE, 1);
        Ok(Child {
            pid,
            traced: traced.is_ok(),
            launch,
            _own_proc: own_proc,
        })
    }
}

impl Launch {
    fn new(
        job: &Job,
        streams: &[OwnedFd; 3],
        rules: Option<&Rules>,
        commands: &Path,
    ) -> Result<Self> {
        if job.argv.is_empty() {
            bail!("the command is empty");
        }
        let env: BTreeMap<_, _> = job.env.iter().map(|(name, value)| (name, value)).collect();
        let env = env.iter().map(|(name, value)| match name.as_str() {
            "PATH" => [
                b"PATH=",
                commands.as_os_str().as_bytes(),
                b":",
                value.as_bytes(),
            ]
            .concat(),
            _ => [name.as_bytes(), b"=", value.as_bytes()].concat(),
        });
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
        let stack = within_hard_limit(Resource::Stack, job.bounds.stack.0);
        let file_size = within_hard_limit(Resource::Fsize, job.bounds.disk.0.saturating_add(1));
        Ok(Self {
            argv: pointers(argv),
            env: pointers(env),
            _strings: strings,
            folder: CString::new(job.folder.as_os_str().as_bytes())?,
            streams: streams.each_ref().map(AsRawFd::as_raw_fd),
            // A program may raise its own stack limit; the memory limit still holds.
            limits: [
                (
                    Resource::Stack,
                    [stack, within_hard_limit(Resource::Stack, u64::MAX)],
                ),
                (Resource::Fsize, [file_size; 2]),
            ],
            ruleset: rules.map(Rules::descriptor),
            watch: None,
            is_traced: AtomicBool::new(false),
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
        }
        if let Some(code) = (self.watch.as_ref()).filter(|_| self.is_traced.load(Ordering::Relaxed))
        {
            // Only the evidence of an outside limit depends on it.
            let _ = filter::add(code);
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
                        tv_nsec: 500_000,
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
        Ok(()) => launch
            .exec_errno
            .store(launch.exec().raw_os_error(), Ordering::Release),
        Err(error) => launch
            .setup_errno
            .store(error.raw_os_error(), Ordering::Release),
    }
    127
}
