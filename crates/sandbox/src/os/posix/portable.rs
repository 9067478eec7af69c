//! The portable back end: it forks, and leaves confinement to the system's own module.

use std::fs;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::OFlags;

use super::machine_limits::MachineLimits;
use super::poller::Poller;
use super::server::BackEnd;
use super::supervise::supervise;
use super::tree::Tree;
use super::{BUSY_RETRIES, BUSY_WAIT, CANNOT_FORK, rlimits};
use crate::os::procinfo;
use crate::wire::Setup;
use crate::{Ending, Facts, Job, console_commands};

/// A child can send the launcher only an error number, and `execve` never gives this one.
const SETUP_FAILED: i32 = libc::EDOM;
/// The most CPU time that is put down to confining a program.
const MAX_EXCUSED: Duration = Duration::from_millis(50);

/// Confines the calling process, which is about to become the job's program.
pub type Confine = fn(&Job, &Setup) -> io::Result<()>;

pub struct Portable {
    setup: Setup,
    /// Where a child says why it could not be set up.
    error_file: PathBuf,
    confine: Option<Confine>,
    child_signals: PipeReader,
    limits: MachineLimits,
}

impl Portable {
    pub fn new(setup: &Setup, own_folder: &Path, confine: Option<Confine>) -> Result<Self> {
        let (child_signals, writer) = io::pipe()?;
        rustix::fs::fcntl_setfl(&child_signals, OFlags::NONBLOCK)?;
        signal_hook::low_level::pipe::register(libc::SIGCHLD, writer)?;
        Ok(Self {
            error_file: own_folder.join("error"),
            setup: setup.clone(),
            confine,
            child_signals,
            limits: MachineLimits::new(),
        })
    }

    fn command(&self, job: &Job, streams: &[OwnedFd; 3]) -> Result<Command> {
        let (program, arguments) = job.argv.split_first().context("the command is empty")?;
        let mut command = Command::new(job.folder.join(program));
        let console_commands = console_commands::folder_in(&self.setup.scratch);
        command
            .arg0(program)
            .args(arguments)
            .env_clear()
            .envs(job.environment(&console_commands))
            .current_dir(&job.folder)
            .process_group(0)
            .stdin(streams[0].try_clone()?)
            .stdout(streams[1].try_clone()?)
            .stderr(streams[2].try_clone()?);
        let (job, setup, confine) = (job.clone(), self.setup.clone(), self.confine);
        let error_file = self.error_file.clone();
        let set_up = move || {
            let Err(error) = limit_and_confine(&job, &setup, confine) else {
                return Ok(());
            };
            fs::write(&error_file, error.to_string())?;
            Err(io::Error::from_raw_os_error(SETUP_FAILED))
        };
        // SAFETY: the launcher has one thread, so its child may do all that it may.
        unsafe { command.pre_exec(set_up) };
        Ok(command)
    }
}

fn limit_and_confine(job: &Job, setup: &Setup, confine: Option<Confine>) -> io::Result<()> {
    for limit in rlimits::for_job(job) {
        limit.apply()?;
    }
    match confine {
        Some(confine) => confine(job, setup),
        None => Ok(()),
    }
}

/// Returns the id of the new process.
fn spawn(mut command: Command) -> io::Result<i32> {
    let mut retries = 0;
    loop {
        match command.spawn() {
            Err(error) if error.raw_os_error() == Some(libc::ETXTBSY) && retries < BUSY_RETRIES => {
                retries += 1;
                std::thread::sleep(BUSY_WAIT);
            }
            result => return Ok(result?.id() as i32),
        }
    }
}

impl BackEnd for Portable {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts> {
        ensure!(!job.is_in_container, "only Linux has namespaces");
        job.refuse_alias()?;
        let command = self.command(job, &streams)?;
        let started = Instant::now();
        let root = match spawn(command) {
            Ok(root) => root,
            Err(error) => match error.raw_os_error() {
                Some(SETUP_FAILED) => {
                    let reason = fs::read_to_string(&self.error_file)?;
                    bail!("limiting and confining a program: {reason}")
                }
                Some(libc::EAGAIN) | None => return Err(error).context(CANNOT_FORK),
                Some(errno) => return Ok(Facts::of(Ending::NotStarted(errno))),
            },
        };
        let mut tree = Tree::new(job, root, started);
        tree.evidence.sees_no_calls = true;
        tree.evidence.may_have_written = true;
        let mut poller = Poller::new(self.child_signals.as_fd());
        if self.confine.is_some() {
            // The program has had little time of its own so far.
            poller.excused = procinfo::own_cpu_time(root).min(MAX_EXCUSED);
        }
        let mut facts = supervise(&mut poller, &mut tree, in_dialogue, streams)?;
        facts.usage.memory = facts.usage.memory.max(tree.inherited_peak);
        // Who sent it is not known, and a program hardly ever kills itself.
        tree.evidence.was_killed_from_outside = poller.own_ending == Some(Ending::KILLED);
        self.limits.conclude(&tree.evidence, &mut facts, job);
        Ok(facts)
    }
}
