//! The portable back end: it forks, and leaves confinement to the system's own module.

use std::fs;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::fs::OFlags;
use rustix::process::{Rlimit, setrlimit};

use super::census::Census;
use super::follow::follow;
use super::inherited::{self, BUSY_RETRIES, BUSY_WAIT};
use super::outside::Limits;
use super::server::BackEnd;
use super::tree::Tree;
use crate::os::table;
use crate::wire::Setup;
use crate::{Ending, Facts, Job, commands};

/// Confines the calling process, which is about to become the job's program.
pub type Confine = fn(&Job, &Setup) -> io::Result<()>;

pub struct Plain {
    setup: Setup,
    commands: PathBuf,
    /// Where a child says why it could not be set up.
    refusal: PathBuf,
    confine: Option<Confine>,
    child_signals: PipeReader,
    limits: Limits,
}

impl Plain {
    pub fn new(setup: &Setup, home: &Path, confine: Option<Confine>) -> Result<Self> {
        let (child_signals, writer) = io::pipe()?;
        rustix::fs::fcntl_setfl(&child_signals, OFlags::NONBLOCK)?;
        signal_hook::low_level::pipe::register(libc::SIGCHLD, writer)?;
        Ok(Self {
            commands: commands::folder_in(&setup.scratch),
            refusal: home.join("refusal"),
            setup: setup.clone(),
            confine,
            child_signals,
            limits: Limits::new(),
        })
    }

    fn command(&self, job: &Job, streams: &[OwnedFd; 3]) -> Result<Command> {
        let (program, arguments) = job.argv.split_first().context("the command is empty")?;
        let mut command = Command::new(job.folder.join(program));
        (command.arg0(program).args(arguments).env_clear())
            .envs(job.environment(&self.commands))
            .current_dir(&job.folder)
            .process_group(0)
            .stdin(streams[0].try_clone()?)
            .stdout(streams[1].try_clone()?)
            .stderr(streams[2].try_clone()?);
        let (job, setup, confine) = (job.clone(), self.setup.clone(), self.confine);
        let refusal = self.refusal.clone();
        let set_up = move || {
            let limited =
                inherited::limits_for(&job)
                    .into_iter()
                    .try_for_each(|(resource, limit)| {
                        let [current, maximum] =
                            limit.map(|it| Some(it).filter(|&it| it != u64::MAX));
                        Ok(setrlimit(resource, Rlimit { current, maximum })?)
                    });
            let confined = limited.and_then(|()| confine.map_or(Ok(()), |it| it(&job, &setup)));
            // Only a number gets back to the launcher, and `execve` never gives this one.
            confined.or_else(|error| {
                fs::write(&refusal, error.to_string())
                    .and(Err(io::Error::from_raw_os_error(libc::EDOM)))
            })
        };
        // SAFETY: the launcher has one thread, so its child may do all that it may.
        unsafe { command.pre_exec(set_up) };
        Ok(command)
    }
}

impl BackEnd for Plain {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts> {
        let (mut command, started) = (self.command(job, &streams)?, Instant::now());
        let mut retries = 0..BUSY_RETRIES;
        let root = loop {
            match command
                .spawn()
                .map_err(|error| (error.raw_os_error(), error))
            {
                Ok(child) => break child.id() as i32,
                Err((Some(libc::ETXTBSY), _)) if retries.next().is_some() => {
                    std::thread::sleep(BUSY_WAIT)
                }
                Err((Some(libc::EDOM), _)) => anyhow::bail!(
                    "limiting and confining a program: {}",
                    fs::read_to_string(&self.refusal)?
                ),
                Err((Some(libc::EAGAIN) | None, error)) => {
                    return Err(error)
                        .context("cannot start a process; raise `ulimit -u` or lower `-j`");
                }
                Err((Some(errno), _)) => return Ok(Facts::of(Ending::NotStarted(errno))),
            }
        };
        drop(command);
        let (mut tree, mut census) = (
            Tree::new(job, root, started),
            Census::new(self.child_signals.as_fd()),
        );
        // The program has had little time of its own so far.
        let most_excused = Duration::from_millis(50) * u32::from(self.confine.is_some());
        census.excused = table::cpu_times(root)[0].min(most_excused);
        tree.evidence.is_blind = true;
        tree.evidence.has_written = true;
        let mut facts = follow(&mut census, &mut tree, in_dialogue, streams)?;
        facts.usage.memory = facts.usage.memory.max(tree.inherited_peak);
        // Who sent it is not known, and a program hardly ever kills itself.
        tree.evidence.was_killed = census.own_ending == Some(Ending::KILLED);
        self.limits.conclude(&tree.evidence, &mut facts, job);
        Ok(facts)
    }
}
