//! Runs a job by the means of its tier.

use std::ffi::c_long;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use model::{Bytes, Tier};
use rustix::thread::disable_transparent_huge_pages;

use super::broker::Broker;
use super::calls::{FREEING, MAPPING, STARTING};
use super::filter::{self, Filter};
use super::home::Home;
use super::listener::Listener;
use super::rules::{Confinement, Site};
use super::spawn::{Channel, Means, Spawner};
use super::tracer::Tracer;
use super::{prepare, unfiltered};
use crate::os::posix::follow::follow;
use crate::os::posix::outside::Limits;
use crate::os::posix::plain::Plain;
use crate::os::posix::server::{self, BackEnd};
use crate::os::posix::tree::Tree;
use crate::os::table;
use crate::wire::Setup;
use crate::{Ending, Facts, Job, commands, folder};

pub fn serve() {
    server::serve(start, |scratch| {
        unfiltered::run(move || folder::remove_tree(&scratch))
    });
}

fn start(setup: &Setup, home: &Path) -> Result<Box<dyn BackEnd>> {
    prepare::become_launcher(setup.protection.tier.is_none_or(Tier::is_traced))?;
    filter::choose_key()?;
    let Some(tier) = setup.protection.tier else {
        return Ok(match prepare::can_trace() {
            true => Box::new(Linux::new(setup, None)?),
            false => Box::new(Plain::new(setup, home, None)?),
        });
    };
    prepare::drop_privileges()?;
    let (user, group) = (rustix::process::getuid(), rustix::process::getgid());
    let site = Site {
        tier,
        abi: setup.protection.landlock_abi.unwrap_or(0),
        secrets: setup.secrets.clone(),
        scratch: setup.scratch.clone(),
        home: Home::new(home).context("cannot make a folder; free some space or set TMPDIR")?,
        ids: (user.as_raw(), group.as_raw()),
    };
    // Installing the filter for each run would cost a third of a tiny case.
    let shared = (tier == Tier::Landlock).then(|| Filter::confining(&site, &[]));
    let back_end = Linux::new(setup, Some(Confinement::new(site)))?;
    if let Some(filter) = shared {
        unfiltered::start().context("cannot start a thread; raise `ulimit -u` or lower `-j`")?;
        filter
            .add()
            .map_err(|error| anyhow::anyhow!("seccomp: {error}"))?;
    }
    Ok(Box::new(back_end))
}

struct Linux {
    /// Readable when a child changes state.
    child_signals: OwnedFd,
    confinement: Option<Confinement>,
    spawner: Spawner,
    limits: Limits,
    own_peak: Bytes,
    has_huge_pages: bool,
}

impl Linux {
    fn new(setup: &Setup, confinement: Option<Confinement>) -> Result<Self> {
        Ok(Self {
            child_signals: prepare::child_signals()?,
            spawner: Spawner::new(commands::folder_in(&setup.scratch)),
            confinement,
            limits: Limits::new(),
            own_peak: Bytes(0),
            has_huge_pages: false,
        })
    }

    /// Programs inherit this. Once allowed, they must be off again before one's memory is measured.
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

    /// Linux carries the launcher's peak into the first process's, so only a larger one is news.
    fn without_own_peak(&mut self, peak: Bytes) -> Bytes {
        // The kernel's counters lag by a few pages per core.
        const SLACK: Bytes = Bytes::mib(1);
        if peak > self.own_peak + SLACK {
            self.own_peak = table::peaks(std::process::id() as i32).resident;
        }
        if peak > self.own_peak + SLACK {
            peak
        } else {
            Bytes(0)
        }
    }
}

impl BackEnd for Linux {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts> {
        self.allow_huge_pages(job.is_plain_compiler)?;
        let rules = (self.confinement.as_mut().map(|it| it.rules_for(job))).transpose()?;
        let (started, watched) = (Instant::now(), calls_to_watch(&self.limits, job));
        let site = rules.map(|it| &*it.site);
        let is_traced = site.is_none_or(Site::is_traced);
        let has_own_filter =
            job.is_plain_compiler && site.is_some_and(|it| it.tier == Tier::Landlock);
        let mut filters = match site {
            None => vec![Filter::unconfined()],
            Some(site) if has_own_filter => vec![Filter::for_compiler(site)],
            Some(site) if site.tier == Tier::Landlock => Vec::new(),
            Some(site) => vec![Filter::confining(
                site,
                if is_traced { &[] } else { &watched },
            )],
        };
        filters.extend((is_traced && !watched.is_empty()).then(|| Filter::tracing(&watched)));
        let means = Means {
            rules,
            filters,
            has_own_filter,
            is_traced,
        };
        let (child, channel) = self.spawner.spawn(job, &streams, means)?;
        let mut tree = Tree::new(job, child.pid, started);
        tree.evidence.has_written = rules.is_none();
        tree.inner_endings = is_traced.then(Vec::new);
        let (mut broker, signals) = (
            Broker::new(job, rules, child.pid),
            self.child_signals.as_fd(),
        );
        let facts = match channel {
            Channel::Listener(notices) => {
                let mut listener = Listener::new(
                    &mut broker,
                    signals,
                    notices,
                    watched.contains(&libc::SYS_clone),
                );
                follow(&mut listener, &mut tree, in_dialogue, streams)
            }
            Channel::Ptrace(hatch) => follow(
                &mut Tracer::new(&mut broker, signals, hatch),
                &mut tree,
                in_dialogue,
                streams,
            ),
        };
        let failure = broker.finish().context("cannot empty a run's own /tmp")?;
        let mut facts = facts?;
        facts.ending = child.failure()?.map_or(facts.ending, Ending::NotStarted);
        facts.usage.memory = facts
            .usage
            .memory
            .max(self.without_own_peak(tree.inherited_peak));
        self.limits.conclude(&tree.evidence, &mut facts, job);
        facts.machine_limit = facts.machine_limit.or_else(|| {
            let error = failure?;
            Some(format!(
                "cannot make a run's own files: {error}; free some space or set TMPDIR"
            ))
        });
        Ok(facts)
    }
}

/// The calls to stop for in this run, as a limit is near enough to refuse them.
fn calls_to_watch(limits: &Limits, job: &Job) -> Vec<c_long> {
    let tasks = || u64::from(rustix::system::sysinfo().procs) + u64::from(job.bounds.tasks);
    let has_few_processes = limits.processes.is_some_and(|most| most < 2 * tasks());
    let has_little_room = folder::has_less_room(&job.folder, job.bounds.disk + job.bounds.disk);
    let groups = [
        (limits.memory.is_some(), MAPPING),
        (has_few_processes, STARTING),
        (has_little_room, FREEING),
    ];
    let wanted = groups.into_iter().filter(|it| it.0);
    wanted.flat_map(|it| it.1).copied().collect()
}
