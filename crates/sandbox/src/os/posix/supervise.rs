//! Supervises one run from its start to its facts.

use std::mem;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::{Bytes, Usage};
use rustix::event::{PollFd, PollFlags};

use super::last_words;
use super::meter::{self, Meter};
use super::segments::SegmentTimer;
use super::tree::{Monitor, Tree};
use crate::os::procinfo::{self, FileId};
use crate::wire::{self, Activity, Reply};
use crate::{Denial, Ending, Facts, Stop, poll};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);
/// How long those that outlive the first process may wait or compute, while they could still print.
const GRACE: Duration = Duration::from_millis(300);

/// What a run is charged with.
struct Charges {
    cpu: Duration,
    memory: Bytes,
    stack_overflow: bool,
}

impl Charges {
    fn so_far(monitor: &dyn Monitor, tree: &Tree<'_>) -> Self {
        Self {
            cpu: monitor.cpu(tree),
            memory: tree.peak_memory,
            stack_overflow: tree.stack_overflow,
        }
    }
}

/// The run is gone when this returns. The facts name no limit of the machine's yet.
pub fn supervise(
    monitor: &mut dyn Monitor,
    tree: &mut Tree<'_>,
    in_dialogue: bool,
    [stdin, stdout, stderr]: [OwnedFd; 3],
) -> Result<Facts> {
    drop(stdin);
    let output = FileId::of(&stdout);
    let mut outputs = Some([stdout, stderr]);
    if in_dialogue {
        // Holding them would hide from the other side that they were closed.
        outputs = None;
    }
    let mut meter = Meter::new(outputs, tree.job);
    let mut watched = watch(monitor, tree, &mut meter);
    let wall = tree.started.elapsed();
    let inner_endings = tree.inner_endings.clone();

    let mut before_grace = None;
    let may_linger = watched.is_ok() && tree.stop.is_none() && !tree.job.ends_with_main_process;
    if may_linger && can_print(monitor, tree, output) {
        // What comes now can add output, but no failure: a limit only ends the wait.
        before_grace = Some(Charges::so_far(monitor, tree));
        tree.is_lingering = true;
        watched = watch(monitor, tree, &mut meter);
        if tree.stop.take() != Some(Stop::Cancelled) && can_print(monitor, tree, output) {
            let denial = Denial::described("running on after the main process has ended");
            tree.denials.add(denial);
        }
    }
    tree.check_disk();
    let mut log_bytes = None;
    if watched.is_ok() && last_words::are_due(tree) && monitor.prepare_last_words(tree) {
        // The facts are those of a run that is killed now.
        let charges = Charges::so_far(monitor, tree);
        let (stop, inherited_peak) = (tree.stop, tree.inherited_peak);
        let (denials, refused_allocation) = (tree.denials.0.clone(), tree.refused_allocation);
        log_bytes = meter.segments.as_ref().map(SegmentTimer::log_bytes);
        last_words::wait_for(monitor, tree);
        monitor.kill_all(tree);
        (tree.stop, tree.inherited_peak) = (stop, inherited_peak);
        (tree.denials.0, tree.refused_allocation) = (denials, refused_allocation);
        tree.ending = Some(Ending::KILLED);
        before_grace = Some(Charges {
            // That of a thread's stack shows only as the thread ends.
            stack_overflow: tree.stack_overflow,
            ..charges
        });
    } else {
        monitor.kill_all(tree);
    }
    watched?;

    let files = meter::check_files(monitor, tree, Bytes(0));
    let charges = before_grace.unwrap_or_else(|| Charges::so_far(monitor, tree));
    Ok(Facts {
        ending: tree.ending.context("the program's ending was not seen")?,
        inner_endings,
        stop: tree.stop.or(files.stop),
        usage: Usage {
            cpu: charges.cpu,
            wall,
            memory: charges.memory,
        },
        stack_overflow: charges.stack_overflow,
        refused_allocation: tree.refused_allocation,
        left_files: files.has_files,
        denied: mem::take(&mut tree.denials.0),
        machine_limit: None,
        cycle: mem::take(&mut tree.cycle),
        stacks: mem::take(&mut tree.stacks),
        head_start: tree.head_start,
        log_bytes,
        segments: meter.segments.map(SegmentTimer::finish).unwrap_or_default(),
    })
}

/// Supervises a warm parent while it loads. It is still there when this returns.
#[cfg(target_os = "linux")]
pub fn supervise_until_paused(
    monitor: &mut dyn Monitor,
    tree: &mut Tree<'_>,
    [_, stdout, stderr]: [OwnedFd; 3],
) -> Result<()> {
    let mut meter = Meter::new(Some([stdout, stderr]), tree.job);
    let watched = watch(monitor, tree, &mut meter);
    // The job that follows takes this to be the last that was reported.
    let _ = wire::send(
        rustix::stdio::stdin(),
        &Reply::Changed(Activity::Computing),
        &[],
    );
    watched
}

fn can_print(monitor: &mut dyn Monitor, tree: &mut Tree<'_>, output: FileId) -> bool {
    monitor.refresh(tree);
    tree.processes()
        .any(|process| procinfo::has_open(process, output))
}

/// Returns once the first process has ended, or there is a reason to stop. For a lingering tree,
/// once all have ended or the grace is over.
fn watch(monitor: &mut dyn Monitor, tree: &mut Tree<'_>, meter: &mut Meter) -> Result<()> {
    let socket = rustix::stdio::stdin();
    let mut next_sample = Instant::now() + SAMPLE_EVERY;
    let mut reported = Activity::Computing;
    let mut has_events_left = tree.is_lingering;
    // This is a CPU time.
    let mut grace_end = tree.is_lingering.then(|| monitor.cpu(tree) + GRACE);
    while tree.is_running() {
        let sources = [socket].into_iter().chain(monitor.event_sources());
        let mut watched: Vec<_> = sources
            .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN))
            .collect();
        let timeout = if has_events_left {
            Duration::ZERO
        } else {
            next_sample.saturating_duration_since(Instant::now())
        };
        poll::wait(&mut watched, Some(timeout))?;
        // Whatever the worker says in the middle of a job, or its death, ends the job.
        if poll::is_ready(&watched[0]) {
            tree.stop = Some(Stop::Cancelled);
            break;
        }
        if has_events_left || watched.iter().any(poll::is_ready) {
            has_events_left = monitor.handle_events(tree, next_sample);
        }
        if !tree.is_running() || Instant::now() < next_sample {
            continue;
        }
        let activity = meter.sample(monitor, tree);
        if let Some(end) = &mut grace_end {
            // Idle time uses up the grace too, but waiting for a core does not.
            if activity != Activity::Computing {
                *end = end.saturating_sub(SAMPLE_EVERY);
            }
            if monitor.cpu(tree) >= *end {
                break;
            }
        }
        // A grader that is suspended must not hold up the limits.
        if activity != reported && poll::has_room(socket) {
            // A grader that is gone shows in the next round.
            let _ = wire::send(socket, &Reply::Changed(activity), &[]);
            reported = activity;
        }
        next_sample = Instant::now() + SAMPLE_EVERY;
    }
    Ok(())
}
