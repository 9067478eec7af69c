//! Has the runtime of a program that was stopped print where it is.
//!
//! The worker takes nothing for output once it has cancelled the job, so the signals wait for that.

use std::time::{Duration, Instant};

use model::Bytes;
use rustix::event::{PollFd, PollFlags};

use super::tree::{Monitor, Tree};
use crate::os::procinfo;
use crate::wire::{self, Reply};
use crate::{Stop, poll};

const STEP: Duration = Duration::from_millis(5);
const BETWEEN_SIGNALS: Duration = Duration::from_millis(20);
/// For computing and waiting together. Waiting for a core does not count.
const ALLOWED_TIME: Duration = Duration::from_millis(200);
/// On a busy machine.
const MAX_WALL_TIME: Duration = Duration::from_secs(3);
const MAX_WAIT_FOR_WORKER: Duration = Duration::from_millis(500);
/// Beyond the job's bound, or what it had at its stop.
const EXTRA_MEMORY: Bytes = Bytes::mib(128);

pub fn are_due(tree: &Tree<'_>) -> bool {
    use Stop::{Cancelled, Cpu, Endless, Memory, Wall};
    !tree.job.stack_signals.is_empty()
        && tree.ending.is_none()
        && matches!(tree.stop, Some(Cpu | Endless | Wall | Memory | Cancelled))
}

/// Returns once the run has ended, or has had its time.
pub fn wait_for(monitor: &mut dyn Monitor, tree: &mut Tree<'_>) {
    let max_memory = tree.job.bounds.memory.max(tree.peak_memory) + EXTRA_MEMORY;
    if !has_worker_cancelled(tree, max_memory) {
        return;
    }
    let (started, cpu_at_start) = (Instant::now(), monitor.cpu(tree));
    let mut signals = tree.job.stack_signals.iter();
    let (mut next_signal, mut idle) = (started, Duration::ZERO);
    tree.is_dumping_stack = true;
    while tree.is_running()
        && monitor.cpu(tree) + idle < cpu_at_start + ALLOWED_TIME
        && started.elapsed() < MAX_WALL_TIME
        && memory_of(tree) <= max_memory
    {
        let now = Instant::now();
        if now >= next_signal
            && let Some(&signal) = signals.next()
        {
            monitor.signal_all(tree, signal);
            next_signal = now + BETWEEN_SIGNALS;
        }
        let sources = monitor.event_sources().into_iter();
        let watched = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        if poll::wait(&mut Vec::from_iter(watched), Some(STEP)).is_err() {
            break;
        }
        monitor.handle_events(tree, Instant::now() + STEP);
        if !monitor.is_busy(tree) {
            idle += now.elapsed().min(STEP);
        }
    }
    tree.is_dumping_stack = false;
}

/// The worker's message is left for the server, which passes over it.
fn has_worker_cancelled(tree: &Tree<'_>, max_memory: Bytes) -> bool {
    let socket = rustix::stdio::stdin();
    if !poll::has_room(socket) || wire::send(socket, &Reply::Stopping, &[]).is_err() {
        return false;
    }
    let started = Instant::now();
    while started.elapsed() < MAX_WAIT_FOR_WORKER && memory_of(tree) <= max_memory {
        let mut watched = [PollFd::from_borrowed_fd(socket, PollFlags::IN)];
        if poll::wait(&mut watched, Some(STEP)).is_ok() && poll::is_ready(&watched[0]) {
            return true;
        }
    }
    false
}

fn memory_of(tree: &Tree<'_>) -> Bytes {
    let sizes = tree.processes().map(procinfo::resident);
    sizes.fold(Bytes(0), |sum, size| sum + size)
}
