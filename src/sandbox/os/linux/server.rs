//! The launcher process: it serves one worker, a job at a time.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags};
use rustix::net::SendFlags;

use super::landlock::Confinement;
use super::meter::Meter;
use super::spawn::Spawner;
use super::tree::Tree;
use super::{filter, inherited, prepare, procfs};
use crate::model::{Bytes, Usage};
use crate::sandbox::wire::{self, Activity, Reply, Request, Setup, wait};
use crate::sandbox::{Ending, Facts, Job, Stop, folder};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);

/// Serves the socket that is standard input, until told to quit or the grader dies.
pub fn serve() {
    let socket = rustix::stdio::stdin();
    let mut buffer = vec![0; wire::LARGEST_REQUEST_BYTES];
    let Ok((setup, _)) = wire::receive::<Setup>(socket, &mut buffer) else {
        return;
    };
    let mut server = Server::new(socket, &setup);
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
        if folder::remove_tree(&setup.scratch).is_ok() || !setup.scratch.exists() {
            break;
        }
        std::thread::sleep(SAMPLE_EVERY * fastrand::u32(1..10));
    }
}

struct Server {
    socket: BorrowedFd<'static>,
    /// Readable when a child changes state.
    child_signals: OwnedFd,
    confinement: Option<Confinement>,
    spawner: Spawner,
    own_peak: Bytes,
}

impl Server {
    fn new(socket: BorrowedFd<'static>, setup: &Setup) -> Result<Self> {
        let child_signals = prepare::become_launcher()?;
        let mut confinement = None;
        if let Some(abi) = setup.protection.landlock_abi {
            prepare::drop_privileges()?;
            confinement = Some(Confinement::new(abi, setup.secrets.clone()));
            filter::install(abi).context("seccomp")?;
        }
        Ok(Self {
            socket,
            child_signals,
            confinement,
            spawner: Spawner::new(),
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
        let child = self.spawner.spawn(job, &streams, rules)?;
        let mut tree = Tree::new(child.pid, child.traced, job);
        let [stdin, stdout, stderr] = streams;
        drop(stdin);
        // In a dialogue, holding them would hide from the other side that they were closed.
        let outlets = Some([stdout, stderr]).filter(|_| !in_dialogue);
        let mut meter = Meter::new(job, outlets);
        let watched = Self::watch(self.socket, &self.child_signals, &mut tree, &mut meter);
        let wall = started.elapsed();
        tree.end();
        watched?;

        let ending = match child.failure()? {
            Some(errno) => Ending::NotStarted(errno),
            None => tree.ending.context("the program's ending was not seen")?,
        };
        let (disk_stop, left_files) = meter.last_look_at_folder();
        let memory = self
            .without_own_peak(tree.inherited_peak)
            .max(tree.peak_memory)
            .max(meter.peak_memory);
        let facts = Facts {
            ending,
            stop: tree.stop.or(disk_stop),
            usage: Usage {
                cpu: tree.cpu_of_departed,
                wall,
                memory,
            },
            stack_overflow: tree.stack_overflow,
            refused_allocation: tree.broker.refused_allocation,
            left_files,
            denied: Vec::new(),
            outside_limit: None,
        };
        inherited::refuse_blame(&facts, &job.bounds)?;
        Ok(facts)
    }

    /// Linux carries the launcher's peak into the first process's, so only a larger one is news.
    fn without_own_peak(&mut self, peak: Bytes) -> Bytes {
        // The kernel's counters lag by a few pages per core.
        const SLACK: Bytes = Bytes::mib(1);
        if peak > self.own_peak + SLACK {
            self.own_peak = procfs::peak_resident(std::process::id() as i32);
        }
        if peak > self.own_peak + SLACK {
            peak
        } else {
            Bytes(0)
        }
    }

    /// Returns once the first process has ended, or there is a reason to stop.
    fn watch(
        socket: BorrowedFd<'_>,
        signals: &OwnedFd,
        tree: &mut Tree<'_>,
        meter: &mut Meter<'_>,
    ) -> Result<()> {
        let mut next_sample = Instant::now() + SAMPLE_EVERY;
        let mut told = Activity::Computing;
        let mut more_events = false;
        while tree.ending.is_none() && tree.stop.is_none() {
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
            if tree.ending.is_none() && tree.stop.is_none() && Instant::now() >= next_sample {
                let activity = meter.sample(tree);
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
