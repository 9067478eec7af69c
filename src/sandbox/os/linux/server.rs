//! The launcher process: it serves one worker, a job at a time.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags};
use rustix::net::SendFlags;

use super::home::Home;
use super::landlock::{Confinement, Site};
use super::meter::Meter;
use super::outside::Limits;
use super::spawn::Spawner;
use super::tree::Tree;
use super::{filter, prepare, procfs, unfiltered};
use crate::model::{Bytes, Usage};
use crate::sandbox::wire::{self, Activity, Reply, Request, Setup, wait};
use crate::sandbox::{Ending, Facts, Job, Stop, commands, folder};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);
/// How long those that outlive the first process may wait or compute, while they could still print.
const GRACE: Duration = Duration::from_millis(300);

/// Serves the socket that is standard input, until told to quit or the grader dies.
pub fn serve() {
    let socket = rustix::stdio::stdin();
    let mut buffer = vec![0; wire::LARGEST_REQUEST_BYTES];
    let Ok((setup, _)) = wire::receive::<Setup>(socket, &mut buffer) else {
        return;
    };
    let mut server = match &setup.home {
        Some(home) => Server::new(socket, &setup, home),
        None => {
            prepare::become_janitor();
            Err(anyhow::anyhow!("a janitor runs no jobs"))
        }
    };
    loop {
        let outcome = match wire::receive(socket, &mut buffer) {
            Ok((Request::Start { job, in_dialogue }, streams)) => match &mut server {
                Ok(server) => server.run(&job, in_dialogue, streams),
                Err(error) => Err(anyhow::anyhow!("{error:#}")),
            },
            // The job that it was meant for has ended.
            Ok((Request::Cancel, _)) => continue,
            Ok((Request::Quit, _)) => return,
            Err(_) => break,
        };
        let event = outcome.map_or_else(|error| Reply::Failed(format!("{error:#}")), Reply::Done);
        if wire::send(socket, &event, &[], SendFlags::empty()).is_err() {
            break;
        }
    }
    // Other launchers do the same, and may be in the way for a moment.
    for _ in 0..20 {
        let scratch = setup.scratch.clone();
        if unfiltered::run(move || folder::remove_tree(&scratch)).is_ok() || !setup.scratch.exists()
        {
            break;
        }
        std::thread::sleep(SAMPLE_EVERY * fastrand::u32(1..10));
    }
}

/// Whether a process that is left has the run's standard output open.
fn can_print(tree: &mut Tree<'_>, output: (u64, u64)) -> bool {
    tree.look_for_untraced();
    let mut files = tree.processes().flat_map(procfs::open_files);
    files.any(|file| (file.dev(), file.ino()) == output)
}

struct Server {
    socket: BorrowedFd<'static>,
    /// Readable when a child changes state.
    child_signals: OwnedFd,
    confinement: Option<Confinement>,
    spawner: Spawner,
    limits: Limits,
    own_peak: Bytes,
}

impl Server {
    fn new(socket: BorrowedFd<'static>, setup: &Setup, home: &Path) -> Result<Self> {
        let child_signals = prepare::become_launcher()?;
        let mut confinement = None;
        if let Some(abi) = setup.protection.landlock_abi {
            prepare::drop_privileges()?;
            let (user, group) = (rustix::process::getuid(), rustix::process::getgid());
            confinement = Some(Confinement::new(Site {
                abi,
                secrets: setup.secrets.clone(),
                scratch: setup.scratch.clone(),
                home: Home::new(home)
                    .context("cannot make a folder; free some space or set TMPDIR")?,
                ids: (user.as_raw(), group.as_raw()),
            }));
            unfiltered::start()
                .context("cannot start a thread; raise `ulimit -u` or lower `-j`")?;
            filter::install(Some(abi)).context("seccomp")?;
        }
        Ok(Self {
            socket,
            child_signals,
            spawner: Spawner::new(commands::folder_in(&setup.scratch), confinement.is_some()),
            confinement,
            limits: Limits::new(),
            own_peak: Bytes(0),
        })
    }

    fn run(&mut self, job: &Job, in_dialogue: bool, streams: Vec<OwnedFd>) -> Result<Facts> {
        let Ok(streams) = <[OwnedFd; 3]>::try_from(streams) else {
            bail!("too many open files; raise `ulimit -n` or lower `-j`");
        };
        let rules = self
            .confinement
            .as_mut()
            .map(|c| c.rules_for(job))
            .transpose()?;
        let started = Instant::now();
        let watched = self.limits.calls_to_watch(job);
        let child = self.spawner.spawn(job, &streams, rules, &watched)?;
        let mut tree = Tree::new(child.pid, child.traced, job, rules);
        let [stdin, stdout, stderr] = streams;
        drop(stdin);
        let output = rustix::fs::fstat(&stdout).map_or((0, 0), |it| (it.st_dev, it.st_ino));
        // In a dialogue, holding them would hide from the other side that they were closed.
        let outlets = Some([stdout, stderr]).filter(|_| !in_dialogue);
        let mut meter = Meter::new(job, outlets);
        let watch = |tree: &mut Tree<'_>, meter: &mut Meter<'_>| {
            Self::watch(self.socket, &self.child_signals, tree, meter)
        };
        let mut watched = watch(&mut tree, &mut meter);
        let wall = started.elapsed();
        let peak = |tree: &Tree<'_>, meter: &Meter<'_>| tree.peak_memory.max(meter.peak_memory);
        let mut before_grace = None;
        if watched.is_ok() && tree.stop.is_none() && can_print(&mut tree, output) {
            // What comes now can add output, but no failure: a limit only ends the wait.
            before_grace = Some((tree.cpu(), peak(&tree, &meter), tree.stack_overflow));
            tree.is_lingering = true;
            watched = watch(&mut tree, &mut meter);
            if tree.stop.take() != Some(Stop::Cancelled) && can_print(&mut tree, output) {
                let call = "running on after the main process has ended".to_owned();
                tree.broker.denials.note_named(call, "", false);
            }
        }
        tree.end();
        let (disk_stop, left_files) = meter.last_look_at_folder(&tree);
        if let Some(view) = (tree.broker.view.as_mut()).filter(|_| tree.broker.has_stopped) {
            view.home()
                .empty()
                .context("cannot empty a run's own /tmp")?;
        }
        watched?;

        let ending = match child.failure()? {
            Some(errno) => Ending::NotStarted(errno),
            None => tree.ending.context("the program's ending was not seen")?,
        };
        let (cpu, memory, stack_overflow) =
            before_grace.unwrap_or_else(|| (tree.cpu(), peak(&tree, &meter), tree.stack_overflow));
        let memory = memory.max(Self::without_own_peak(
            &mut self.own_peak,
            tree.inherited_peak,
        ));
        let mut facts = Facts {
            ending,
            stop: tree.stop.or(disk_stop),
            usage: Usage { cpu, wall, memory },
            stack_overflow,
            refused_allocation: tree.broker.refused_allocation,
            left_files,
            denied: tree.broker.denials.0,
            outside_limit: None,
        };
        let failure = tree.broker.view.and_then(|view| view.failure);
        facts.outside_limit = (self.limits.met(&tree.broker.evidence, &facts, job)).or_else(|| {
            let error = failure?;
            Some(format!(
                "cannot make a run's own files: {error}; free some space or set TMPDIR"
            ))
        });
        Ok(facts)
    }

    /// Linux carries the launcher's peak into the first process's, so only a larger one is news.
    fn without_own_peak(own_peak: &mut Bytes, peak: Bytes) -> Bytes {
        // The kernel's counters lag by a few pages per core.
        const SLACK: Bytes = Bytes::mib(1);
        if peak > *own_peak + SLACK {
            *own_peak = procfs::peaks(std::process::id() as i32).resident;
        }
        if peak > *own_peak + SLACK {
            peak
        } else {
            Bytes(0)
        }
    }

    /// Returns once the first process has ended, or there is a reason to stop. For a lingering tree,
    /// once all have ended or the grace is over.
    fn watch(
        socket: BorrowedFd<'_>,
        signals: &OwnedFd,
        tree: &mut Tree<'_>,
        meter: &mut Meter<'_>,
    ) -> Result<()> {
        let mut next_sample = Instant::now() + SAMPLE_EVERY;
        let mut told = Activity::Computing;
        let mut more_events = tree.is_lingering;
        let mut grace_end = tree.is_lingering.then(|| tree.cpu() + GRACE);
        while tree.is_running() {
            let mut watched = [
                PollFd::new(&socket, PollFlags::IN),
                PollFd::new(signals, PollFlags::IN),
            ];
            let patience = next_sample.saturating_duration_since(Instant::now());
            wait(&mut watched, Some(patience * u32::from(!more_events)))?;
            // Whatever the worker says in the middle of a job, or its death, ends the job.
            if !watched[0].revents().is_empty() {
                tree.stop = Some(Stop::Cancelled);
                break;
            }
            if more_events || !watched[1].revents().is_empty() {
                let _ = rustix::io::read(signals, &mut [0; size_of::<libc::signalfd_siginfo>()]);
                more_events = tree.handle_events(next_sample);
            }
            if tree.is_running() && Instant::now() >= next_sample {
                let activity = meter.sample(tree);
                if let Some(end) = &mut grace_end {
                    // Waiting for a core uses none of it.
                    *end = end
                        .saturating_sub(SAMPLE_EVERY * u32::from(activity != Activity::Computing));
                    if tree.cpu() >= *end {
                        break;
                    }
                }
                // A grader that is suspended must not hold up the limits.
                if activity != told
                    && wire::send(socket, &Reply::Changed(activity), &[], SendFlags::DONTWAIT)
                        .is_ok()
                {
                    told = activity;
                }
                next_sample = Instant::now() + SAMPLE_EVERY;
            }
        }
        Ok(())
    }
}
