//! Samples a running tree against its bounds.

use std::collections::BTreeMap;
use std::mem;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use model::Bytes;

use super::disk_usage::{self, DiskUsage, Entry};
use super::segments::SegmentTimer;
use super::tree::{Monitor, Tree};
use crate::os::procinfo;
use crate::wire::Activity;
use crate::{Job, Stop, poll};

/// A longer gap between samples means that the launcher itself was held up.
const MAX_GAP: Duration = Duration::from_millis(50);
/// Time that is not charged is still bounded: this many wall-clock caps, and a minute.
const CAPS_UNTIL_STARVED: u32 = 20;
const WALKS_PER_CHECK_OF_OPEN_FILES: u32 = 4;

pub struct Meter {
    /// The program's ends of its pipes, to tell when the grader keeps it waiting. None in a
    /// dialogue, where the worker decides whose waiting counts.
    outputs: Option<[OwnedFd; 2]>,
    last_sample: Instant,
    /// When the run's folders are next measured.
    next_walk: Instant,
    walks: u32,
    elapsed: Duration,
    /// Time in which the program neither had a core nor wanted one.
    waited: Duration,
    last_total_memory: Bytes,
    pub segments: Option<SegmentTimer>,
}

impl Meter {
    pub fn new(outputs: Option<[OwnedFd; 2]>, job: &Job) -> Self {
        Self {
            outputs,
            last_sample: Instant::now(),
            next_walk: Instant::now(),
            walks: 0,
            elapsed: Duration::ZERO,
            waited: Duration::ZERO,
            last_total_memory: Bytes(0),
            segments: job
                .segment_limit
                .as_ref()
                .map(|limit| SegmentTimer::new(limit, &job.folder)),
        }
    }

    /// Sets the tree's reason to stop, if there is one.
    pub fn sample(&mut self, monitor: &mut dyn Monitor, tree: &mut Tree<'_>) -> Activity {
        let gap = self.last_sample.elapsed().min(MAX_GAP);
        self.last_sample = Instant::now();
        monitor.refresh(tree);
        tree.check_disk();
        self.elapsed += gap;
        let activity = self.activity(monitor, tree);
        if activity != Activity::Computing && self.outputs.is_some() {
            self.waited += gap;
        }
        tree.has_started =
            tree.has_started || tree.tasks.len() > 1 || procinfo::has_left_launcher(tree.root);
        if tree.has_started {
            self.sample_memory(tree, monitor.memory_in_kernel(tree));
        }
        let cpu = monitor.cpu(tree);
        let wall = self.elapsed.min(cpu + self.waited);
        let segment_stop = self
            .segments
            .as_mut()
            .and_then(|timer| timer.sample(cpu, wall));
        let stop = self.check_bounds(monitor, tree, cpu, wall);
        tree.stop = tree.stop.or(stop).or(segment_stop);
        if let Some(limit) = tree.job.early_cpu_limit
            && tree.is_running()
            && !tree.is_lingering
        {
            monitor.check_early_limit(tree, cpu, limit);
        }
        activity
    }

    fn check_bounds(
        &mut self,
        monitor: &dyn Monitor,
        tree: &mut Tree<'_>,
        cpu: Duration,
        wall: Duration,
    ) -> Option<Stop> {
        let bounds = &tree.job.bounds;
        if tree.peak_memory > bounds.memory {
            let largest_stack = tree.processes().map(procinfo::stack_size).max();
            tree.stack_overflow |= largest_stack > Some(Bytes(tree.peak_memory.0 / 2));
            Some(Stop::Memory)
        } else if cpu > bounds.cpu {
            Some(Stop::Cpu)
        } else if wall > bounds.wall {
            Some(Stop::Wall)
        } else if self.elapsed > bounds.wall * CAPS_UNTIL_STARVED + Duration::from_secs(60) {
            Some(Stop::Starved)
        } else if self.last_sample >= self.next_walk {
            self.sample_files(monitor, tree)
        } else {
            None
        }
    }

    fn sample_files(&mut self, monitor: &dyn Monitor, tree: &Tree<'_>) -> Option<Stop> {
        let started = Instant::now();
        self.walks += 1;
        let mut unlinked = Bytes(0);
        if self.walks.is_multiple_of(WALKS_PER_CHECK_OF_OPEN_FILES) {
            unlinked = size_of_unlinked_files(tree);
        }
        let stop = check_files(monitor, tree, unlinked).stop;
        // Walking a huge folder must not take all the launcher's time.
        self.next_walk = started + started.elapsed() * 4;
        stop
    }

    fn sample_memory(&mut self, tree: &mut Tree<'_>, in_kernel: Bytes) {
        // A first thread that has ended shows no memory, so ask the newest of each process.
        let mut newest_threads = BTreeMap::new();
        for (&task, &process) in &tree.tasks {
            if !tree.sharing_memory.contains(&process) {
                newest_threads.insert(process, task);
            }
        }
        // This counts a page once for each process that shares it.
        let mut at_most = in_kernel;
        for (&process, &task) in &newest_threads {
            let resident = match procinfo::resident(process) {
                Bytes(0) => procinfo::resident(task),
                size => size + tree.memory_left_in_parent(process),
            };
            at_most = at_most + resident;
            tree.peak_memory = tree.peak_memory.max(resident);
        }
        for &process in &tree.sharing_memory {
            tree.peak_memory = tree.peak_memory.max(procinfo::resident(process));
        }
        // Dividing the shared pages costs a tenth of a build, and matters only near the limit.
        if at_most.0 < tree.job.bounds.memory.0 / 4 {
            return;
        }
        let total = if at_most > tree.peak_memory {
            let shares = newest_threads.values().copied().map(procinfo::proportional);
            shares.fold(in_kernel, |sum, share| sum + share)
        } else {
            at_most
        };
        // A fork or exit between two reads counts a page twice, but not in two samples running.
        let confirmed = total.min(mem::replace(&mut self.last_total_memory, total));
        tree.peak_memory = tree.peak_memory.max(confirmed);
    }

    fn activity(&self, monitor: &mut dyn Monitor, tree: &Tree<'_>) -> Activity {
        if monitor.is_busy(tree) || self.waits_for_grader() {
            Activity::Computing
        } else if self.outputs.is_some() {
            Activity::Waiting
        } else {
            procinfo::idle_activity(&Vec::from_iter(tree.tasks.keys().copied()))
        }
    }

    fn waits_for_grader(&self) -> bool {
        self.outputs
            .iter()
            .flatten()
            .any(|output| !poll::has_room(output.as_fd()))
    }
}

pub struct FileCheck {
    /// The bound that the run's files break.
    pub stop: Option<Stop>,
    /// Whether the working folder holds anything.
    pub has_files: bool,
}

/// Measures all that the run has written. `unlinked` is the size of what has no name.
pub fn check_files(monitor: &dyn Monitor, tree: &Tree<'_>, unlinked: Bytes) -> FileCheck {
    let bounds = &tree.job.bounds;
    let mut usage = measure(monitor, &tree.job.folder, bounds.files);
    let has_files = usage.files > 0;
    if let Some(private) = monitor.private_files() {
        let max_files = bounds.files.saturating_add(private.provided.files);
        usage = usage.plus(measure(monitor, private.folder, max_files).minus(private.provided));
    }
    let stop = if usage.size + unlinked > bounds.disk {
        Some(Stop::Disk)
    } else if usage.files > bounds.files {
        Some(Stop::Files)
    } else {
        None
    };
    FileCheck { stop, has_files }
}

/// A folder that cannot be listed is opened for the next walk.
fn measure(monitor: &dyn Monitor, top: &Path, max_files: u32) -> DiskUsage {
    disk_usage::walk(top, max_files, &mut |path, entry| {
        if entry == Entry::ClosedFolder {
            monitor.make_accessible(path, top);
        }
    })
}

fn size_of_unlinked_files(tree: &Tree<'_>) -> Bytes {
    let device = tree.job.folder.metadata().map_or(0, |folder| folder.dev());
    let by_inode: BTreeMap<u64, Bytes> = tree
        .processes()
        .flat_map(|process| procinfo::unlinked_files(process, device))
        .collect();
    by_inode
        .into_values()
        .fold(Bytes(0), |sum, size| sum + size)
}
