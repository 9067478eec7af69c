//! Follows one run from its start to its facts.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::Usage;
use rustix::event::{PollFd, PollFlags};

use super::laps::LapTimer;
use super::meter::Meter;
use super::tree::{Follower, Tree};
use crate::os::table;
use crate::wire::{self, Activity, Reply, wait};
use crate::{Denial, Facts, Stop};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);
/// How long those that outlive the first process may wait or compute, while they could still print.
const GRACE: Duration = Duration::from_millis(300);

/// The run is gone when this returns. The facts name no limit of the machine's yet.
pub fn follow(
    follower: &mut dyn Follower,
    tree: &mut Tree<'_>,
    in_dialogue: bool,
    [stdin, stdout, stderr]: [OwnedFd; 3],
) -> Result<Facts> {
    drop(stdin);
    #[allow(clippy::unnecessary_cast, reason = "their types differ among systems")]
    let output =
        rustix::fs::fstat(&stdout).map_or((0, 0), |it| (it.st_dev as u64, it.st_ino as u64));
    let can_print = |follower: &mut dyn Follower, tree: &mut Tree<'_>| {
        follower.refresh(tree);
        tree.processes().any(|it| table::holds(it, output))
    };
    // In a dialogue, holding them would hide from the other side that they were closed.
    let mut meter = Meter::new(Some([stdout, stderr]).filter(|_| !in_dialogue), tree.job);
    let mut watched = watch(follower, tree, &mut meter);
    let wall = tree.started.elapsed();
    let inner_endings = tree.inner_endings.clone();
    let mut before_grace = None;
    if watched.is_ok() && tree.stop.is_none() && can_print(follower, tree) {
        // What comes now can add output, but no failure: a limit only ends the wait.
        before_grace = Some((follower.cpu(tree), tree.peak_memory, tree.stack_overflow));
        tree.is_lingering = true;
        watched = watch(follower, tree, &mut meter);
        if tree.stop.take() != Some(Stop::Cancelled) && can_print(follower, tree) {
            let denial = Denial::described("running on after the main process has ended");
            tree.denials.add(denial);
        }
    }
    tree.look_at_disk();
    follower.end(tree);
    watched?;
    let (disk_stop, left_files) = meter.last_look_at_folder(follower, tree);
    let (cpu, memory, stack_overflow) =
        before_grace.unwrap_or_else(|| (follower.cpu(tree), tree.peak_memory, tree.stack_overflow));
    Ok(Facts {
        ending: tree.ending.context("the program's ending was not seen")?,
        inner_endings,
        stop: tree.stop.or(disk_stop),
        usage: Usage { cpu, wall, memory },
        stack_overflow,
        refused_allocation: tree.refused_allocation,
        left_files,
        denied: std::mem::take(&mut tree.denials.0),
        machine_limit: None,
        cycle: std::mem::take(&mut tree.cycle),
        segments: meter.laps.map(LapTimer::into_laps).unwrap_or_default(),
    })
}

/// Returns once the first process has ended, or there is a reason to stop. For a lingering tree,
/// once all have ended or the grace is over.
fn watch(follower: &mut dyn Follower, tree: &mut Tree<'_>, meter: &mut Meter) -> Result<()> {
    let socket = rustix::stdio::stdin();
    let mut next_sample = Instant::now() + SAMPLE_EVERY;
    let mut told = Activity::Computing;
    let mut more_events = tree.is_lingering;
    let mut grace_end = tree.is_lingering.then(|| follower.cpu(tree) + GRACE);
    while tree.is_running() {
        let wakers = [socket].into_iter().chain(follower.wakers());
        let mut watched =
            Vec::from_iter(wakers.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)));
        let patience = next_sample.saturating_duration_since(Instant::now());
        wait(&mut watched, Some(patience * u32::from(!more_events)))?;
        let first_woken = watched.iter().position(|it| !it.revents().is_empty());
        // Whatever the worker says in the middle of a job, or its death, ends the job.
        if first_woken == Some(0) {
            tree.stop = Some(Stop::Cancelled);
            break;
        }
        if more_events || first_woken.is_some() {
            more_events = follower.handle_events(tree, next_sample);
        }
        if tree.is_running() && Instant::now() >= next_sample {
            let activity = meter.sample(follower, tree);
            if let Some(end) = &mut grace_end {
                // Waiting for a core uses none of it.
                *end =
                    end.saturating_sub(SAMPLE_EVERY * u32::from(activity != Activity::Computing));
                if follower.cpu(tree) >= *end {
                    break;
                }
            }
            // A grader that is suspended must not hold up the limits.
            if activity != told && wire::has_room(socket) {
                let _ = wire::send(socket, &Reply::Changed(activity), &[]);
                told = activity;
            }
            next_sample = Instant::now() + SAMPLE_EVERY;
        }
    }
    Ok(())
}
