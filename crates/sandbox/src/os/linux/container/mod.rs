//! Runs each job in a container of its own, as `policy::linux::container` states it.
//!
//! ```text
//! launcher ── init ── the session's leader ── the program and all that it starts
//! ```
//!
//! Such jobs have a launcher of their own. It has one thread and no filter, so it can fork, and its
//! children can run ordinary code. It works out the `layout` of the files and forks `init`, which
//! builds the `root` and the `network` and starts the `program`. The launcher traces that program and
//! samples it like any other, and adds what the `gauges` show. Its `guard` decides the few calls
//! that are brokered.

mod gauges;
mod guard;
mod init;
mod layout;
mod network;
mod program;
mod root;

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use model::Bytes;
use rustix::thread::CapabilitySet;

use self::gauges::Gauges;
pub use self::guard::Guard;
use self::init::{Plan, Report};
use self::layout::Layout;
use self::program::Program;
use super::back_end::calls_to_watch;
use super::broker::Broker;
use super::file_rules::{Confinement, RulesCache};
use super::prepare;
use super::syscall;
use super::trace::Tracer;
use super::tracee::{self, Tracee};
use crate::os::posix::machine_limits::MachineLimits;
use crate::os::posix::server::BackEnd;
use crate::os::posix::supervise::supervise;
use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::policy::Policy;
use crate::wire::{self, Setup};
use crate::{Ending, Facts, Job};

pub struct Containers {
    /// Readable when a child changes state.
    child_signals: OwnedFd,
    rules: RulesCache,
    limits: MachineLimits,
    /// An empty folder, on which each container mounts its root.
    mount_point: PathBuf,
    /// The machine's public settings that earlier runs have missed. A job that may read such
    /// settings gets these.
    missed_settings: BTreeSet<PathBuf>,
}

impl Containers {
    pub fn new(setup: &Setup, own_folder: &Path) -> Result<Self> {
        prepare::become_launcher(true)?;
        syscall::choose_key()?;
        // Without this, root cannot be the user of a new namespace.
        prepare::drop_privileges(CapabilitySet::SETFCAP)?;
        let top = own_folder.join("container");
        let mount_point = top.join("root");
        let confinement = fs::create_dir_all(&mount_point)
            .and_then(|()| Confinement::new(Policy::CONTAINER, setup, &top))
            .context("cannot make a folder; free some space or set TMPDIR")?;
        Ok(Self {
            child_signals: prepare::child_signals()?,
            rules: RulesCache::new(confinement),
            limits: MachineLimits::new(),
            mount_point,
            missed_settings: BTreeSet::new(),
        })
    }
}

impl BackEnd for Containers {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts> {
        let rules = self.rules.rules_for(job)?;
        let layout = Layout::new(job, rules, &self.missed_settings)
            .context("cannot make a run's own files; free some space or set TMPDIR")?;
        let watched = calls_to_watch(&self.limits, job);
        let program = Program::new(job, &streams, &rules.confinement.scratch, &watched)?;
        let (channel, theirs) = UnixStream::pair()?;
        let init = Init(init::start(Plan {
            layout: &layout,
            mount_point: &self.mount_point,
            program,
            channel: theirs,
            launchers_end: &channel,
        })?);
        let (root, gauges) = init.attach(job, &channel)?;

        let mut tree = Tree::new(job, root, Instant::now());
        tree.evidence.may_have_written = true;
        tree.inner_endings = Some(Vec::new());
        let mut broker = Broker::new(job, None, root);
        broker.container = Some(Guard::new(job, rules, &layout, init.0, gauges)?);
        let mut tracer = Tracer::new(&mut broker, self.child_signals.as_fd(), None);
        let facts = supervise(&mut tracer, &mut tree, in_dialogue, streams);
        drop(init);
        let overlay = &rules.confinement.overlay;
        overlay.empty().context("cannot empty a run's own /tmp")?;

        let mut facts = facts?;
        if let Some(guard) = broker.container {
            self.missed_settings.extend(guard.finish(&mut facts));
        }
        match wire::receive(channel.as_fd()) {
            Ok((Report::NotStarted(errno), _)) => facts.ending = Ending::NotStarted(errno),
            Ok((Report::Failed(reason), _)) => bail!(reason),
            // The program has started, and so has closed the channel.
            Ok((Report::Ready, _)) | Err(_) => {}
        }
        // The first process began as a copy of the launcher, so only a larger peak is its own.
        let own_peak = procinfo::peaks(std::process::id() as i32).resident;
        if tree.inherited_peak > own_peak + Bytes::mib(1) {
            facts.usage.memory = facts.usage.memory.max(tree.inherited_peak);
        }
        self.limits.conclude(&tree.evidence, &mut facts, job);
        Ok(facts)
    }
}

/// A container's first process. Dropping it ends the container.
struct Init(i32);

impl Init {
    /// Waits until the container is built, traces its program, and lets that start.
    fn attach(&self, job: &Job, channel: &UnixStream) -> Result<(i32, Gauges)> {
        let ipc_tables = match wire::receive(channel.as_fd()) {
            Ok((Report::Ready, files)) => files,
            Ok((Report::Failed(reason), _)) => bail!(reason),
            _ => bail!("a container was ended from outside"),
        };
        let gauges = Gauges::new(self.0, ipc_tables)?;
        let child_of = |parent| procinfo::children(parent).pop();
        let program = child_of(self.0).and_then(child_of);
        let program = program.context("a container has no program")?;
        let seized = Tracee(program).seize(job.is_shell_line);
        seized.map_err(|error| anyhow!("ptrace is denied: {error}"))?;
        wire::send(channel.as_fd(), &(), &[])?;
        Ok((program, gauges))
    }
}

impl Drop for Init {
    fn drop(&mut self) {
        tracee::kill_child(self.0);
        while let Some(event) = tracee::wait_for_event() {
            let _ = event.task.collect();
            event.task.resume(0);
        }
    }
}
