//! Sets up a launcher on Linux, and runs each job by the means that the policy names.

use std::ffi::c_long;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use model::Bytes;
use rustix::thread::{CapabilitySet, disable_transparent_huge_pages};

use super::broker::Broker;
use super::container::Containers;
use super::file_rules::{Confinement, FileRules, RulesCache};
use super::filter::Filter;
use super::notify::Listener;
use super::spawn::{Attachment, Child, Restrictions, Spawner};
use super::trace::{HeadStart, Tracer};
use super::warm::{Host, WarmParents};
use super::{prepare, syscall, unfiltered};
use crate::os::posix::machine_limits::MachineLimits;
use crate::os::posix::portable::Portable;
use crate::os::posix::remote_log;
use crate::os::posix::server::{self, BackEnd};
use crate::os::posix::supervise::supervise;
use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::policy::Policy;
use crate::policy::linux::groups::{FORKING, FREEING_DISK, MAPPING};
use crate::wire::Setup;
use crate::{Ending, Facts, Job, console_commands, folder};

/// The `main` of a launcher process.
pub fn serve() {
    server::serve(start, |scratch| {
        unfiltered::run(move || folder::remove_tree(&scratch))
    });
}

fn start(setup: &Setup, own_folder: &Path) -> Result<Box<dyn BackEnd>> {
    if setup.is_for_containers {
        return Ok(Box::new(Containers::new(setup, own_folder)?));
    }
    let policy = Policy::of(setup.protection);
    prepare::become_launcher(policy.is_none_or(Policy::is_traced))?;
    syscall::choose_key()?;
    let Some(policy) = policy else {
        if prepare::can_trace() {
            return Ok(Box::new(Linux::new(setup, own_folder, None)?));
        }
        remote_log::log("cannot trace programs, so it polls for them".to_owned());
        return Ok(Box::new(Portable::new(setup, own_folder, None)?));
    };
    prepare::drop_privileges(CapabilitySet::empty())?;
    let confinement = Confinement::new(policy, setup, own_folder)
        .context("cannot make a folder; free some space or set TMPDIR")?;
    let back_end = Linux::new(setup, own_folder, Some(RulesCache::new(confinement)))?;
    if policy.shares_filter() {
        unfiltered::start().context("cannot start a thread; raise `ulimit -u` or lower `-j`")?;
        let filter = Filter::confined(policy, &[]);
        filter
            .install()
            .map_err(|error| anyhow!("seccomp: {error}"))?;
    }
    Ok(Box::new(back_end))
}

struct Linux {
    supervisor: Supervisor,
    /// None with the sandbox off.
    rules: Option<RulesCache>,
    spawner: Spawner,
    /// None where the policy has no warm start.
    warm_parents: Option<WarmParents>,
    has_huge_pages: bool,
}

/// Sees a run that has started to its end.
struct Supervisor {
    /// Readable when a child changes state.
    child_signals: OwnedFd,
    limits: MachineLimits,
    /// The launcher's own peak memory, when that was last read.
    own_peak: Bytes,
}

/// A run's first process.
struct Started<'a> {
    pid: i32,
    time: Instant,
    attachment: Attachment,
    /// The calls that its filter brokers because of the machine's limits.
    watched: Vec<c_long>,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Spawned(&'a Child),
    Forked(&'a HeadStart),
}

impl BackEnd for Linux {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts> {
        self.allow_huge_pages(job.is_plain_compiler)?;
        let watched = calls_to_watch(&self.supervisor.limits, job);
        if watched.is_empty() {
            self.fork_or_spawn(job, in_dialogue, streams)
        } else {
            self.spawn(job, watched, in_dialogue, streams)
        }
    }
}

impl Linux {
    fn new(setup: &Setup, own_folder: &Path, rules: Option<RulesCache>) -> Result<Self> {
        let allows_warm_start = Policy::of(setup.protection).is_some_and(Policy::allows_warm_start);
        Ok(Self {
            supervisor: Supervisor {
                child_signals: prepare::child_signals()?,
                limits: MachineLimits::new(),
                own_peak: Bytes(0),
            },
            spawner: Spawner::new(console_commands::folder_in(&setup.scratch)),
            rules,
            warm_parents: allows_warm_start
                .then(|| WarmParents::new(&setup.scratch, own_folder))
                .transpose()?,
            has_huge_pages: false,
        })
    }

    /// Runs the job as a fork of a warm interpreter, where it can be one.
    fn fork_or_spawn(
        &mut self,
        job: &Job,
        in_dialogue: bool,
        streams: [OwnedFd; 3],
    ) -> Result<Facts> {
        let (Some(parents), Some(cache)) = (&mut self.warm_parents, &mut self.rules) else {
            return self.spawn(job, Vec::new(), in_dialogue, streams);
        };
        let host = Host {
            rules: cache,
            spawner: &mut self.spawner,
            child_signals: self.supervisor.child_signals.as_fd(),
        };
        let Some(warm) = parents.prepare(job, &streams[0], host)? else {
            return self.spawn(job, Vec::new(), in_dialogue, streams);
        };
        let rules = cache.rules_for(&warm.job)?;
        let time = Instant::now();
        let fork = match warm.parent.fork(&warm.job, &warm.words, &streams, rules) {
            Ok(fork) => fork,
            Err(error) => {
                remote_log::log(format!("no warm start: cannot fork: {error:#}"));
                parents.discard_latest();
                return self.spawn(job, Vec::new(), in_dialogue, streams);
            }
        };
        let started = Started {
            pid: fork.pid,
            time,
            attachment: Attachment::Ptrace(None),
            watched: Vec::new(),
            origin: Origin::Forked(&warm.parent.head_start),
        };
        self.supervisor
            .supervise(&warm.job, Some(rules), started, in_dialogue, streams)
    }

    fn spawn(
        &mut self,
        job: &Job,
        watched: Vec<c_long>,
        in_dialogue: bool,
        streams: [OwnedFd; 3],
    ) -> Result<Facts> {
        let rules = match &mut self.rules {
            Some(cache) => Some(cache.rules_for(job)?),
            None => None,
        };
        // Only a tracer can change the path of `chdir` and `execve`.
        if !rules.is_some_and(|rules| rules.policy().is_traced()) {
            job.refuse_alias()?;
        }
        let time = Instant::now();
        let restrictions = Restrictions::new(job, rules, &watched);
        let (child, attachment) = self.spawner.spawn(job, &streams, restrictions)?;
        let started = Started {
            pid: child.pid,
            time,
            attachment,
            watched,
            origin: Origin::Spawned(&child),
        };
        self.supervisor
            .supervise(job, rules, started, in_dialogue, streams)
    }

    /// Programs inherit this. Once allowed, they must be off again before memory is measured.
    fn allow_huge_pages(&mut self, are_wanted: bool) -> Result<()> {
        if self.has_huge_pages != are_wanted {
            let set = unfiltered::run(move || Ok(disable_transparent_huge_pages(!are_wanted)?));
            ensure!(
                set.is_ok() || are_wanted,
                "huge pages cannot be turned off again"
            );
            self.has_huge_pages = are_wanted && set.is_ok();
        }
        Ok(())
    }
}

impl Supervisor {
    fn supervise(
        &mut self,
        job: &Job,
        rules: Option<&FileRules>,
        started: Started<'_>,
        in_dialogue: bool,
        streams: [OwnedFd; 3],
    ) -> Result<Facts> {
        let Started {
            pid,
            time,
            attachment,
            watched,
            origin,
        } = started;
        let mut tree = Tree::new(job, pid, time);
        // With the sandbox off, no write is seen.
        tree.evidence.may_have_written = rules.is_none();
        let mut broker = Broker::new(job, rules, pid);
        let child_signals = self.child_signals.as_fd();
        let facts = match attachment {
            Attachment::Listener(notifications) => {
                let has_few_processes = watched.contains(&libc::SYS_clone);
                let mut listener = Listener::new(
                    &mut broker,
                    child_signals,
                    notifications.as_fd(),
                    has_few_processes,
                );
                supervise(&mut listener, &mut tree, in_dialogue, streams)
            }
            Attachment::Ptrace(fd_channel) => {
                tree.inner_endings = Some(Vec::new());
                let mut tracer = Tracer::new(&mut broker, child_signals, fd_channel);
                if let Origin::Forked(head_start) = origin {
                    tracer.take_over(head_start, &mut tree);
                }
                supervise(&mut tracer, &mut tree, in_dialogue, streams)
            }
        };
        let overlay_error = broker.finish().context("cannot empty a run's own /tmp")?;

        let mut facts = facts?;
        if let Origin::Spawned(child) = origin
            && let Some(errno) = child.exec_error()?
        {
            facts.ending = Ending::NotStarted(errno);
        }
        if self.exceeds_own_peak(tree.inherited_peak) {
            facts.usage.memory = facts.usage.memory.max(tree.inherited_peak);
        }
        self.limits.conclude(&tree.evidence, &mut facts, job);
        if let Some(error) = overlay_error {
            facts.machine_limit.get_or_insert_with(|| {
                format!("cannot make a run's own files: {error}; free some space or set TMPDIR")
            });
        }
        Ok(facts)
    }

    /// Linux carries the launcher's peak into the first process's, so only a larger one counts.
    fn exceeds_own_peak(&mut self, peak: Bytes) -> bool {
        // The kernel's counters lag by a few pages per core.
        const SLACK: Bytes = Bytes::mib(1);
        if peak <= self.own_peak + SLACK {
            return false;
        }
        self.own_peak = procinfo::peaks(std::process::id() as i32).resident;
        peak > self.own_peak + SLACK
    }
}

/// The calls to stop for in this run, as a limit of the machine's is near enough to refuse them.
pub fn calls_to_watch(limits: &MachineLimits, job: &Job) -> Vec<c_long> {
    let mut calls = Vec::new();
    if limits.has_memory_limit() {
        calls.extend(MAPPING);
    }
    if let Some(most) = limits.processes {
        let needed = u64::from(rustix::system::sysinfo().procs) + u64::from(job.bounds.tasks);
        if most < 2 * needed {
            calls.extend(FORKING);
        }
    }
    if folder::has_less_room(&job.folder, job.bounds.disk + job.bounds.disk) {
        calls.extend(FREEING_DISK);
    }
    calls
}
