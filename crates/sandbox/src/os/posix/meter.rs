//! Samples a running tree against its bounds.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use model::Bytes;

use super::laps::LapTimer;
use super::live_folder;
use super::tree::{Follower, Tree};
use crate::os::table;
use crate::wire::{Activity, has_room};
use crate::{Job, Stop};

/// A longer gap between samples means that the launcher itself was held up.
const LONGEST_GAP: Duration = Duration::from_millis(50);
/// Time that is not charged is still bounded: this many wall-clock caps, and a minute.
const CAPS_UNTIL_STARVED: u32 = 20;
const WALKS_PER_LOOK_AT_OPEN_FILES: u32 = 4;

pub struct Meter {
    /// The program's ends of its pipes, to tell when the grader keeps it waiting. None in a
    /// dialogue, where the worker decides whose waiting counts.
    outlets: Option<[OwnedFd; 2]>,
    last_sample: Instant,
    next_look_at_folder: Instant,
    walks: u32,
    elapsed: Duration,
    /// Time in which the program neither had a core nor wanted one.
    waited: Duration,
    last_total_memory: Bytes,
    pub laps: Option<LapTimer>,
}

impl Meter {
    pub fn new(outlets: Option<[OwnedFd; 2]>, job: &Job) -> Self {
        Self {
            outlets,
            last_sample: Instant::now(),
            next_look_at_folder: Instant::now(),
            walks: 0,
            elapsed: Duration::ZERO,
            waited: Duration::ZERO,
            last_total_memory: Bytes(0),
            laps: (job.segment_limit.as_ref()).map(|limit| LapTimer::new(limit, &job.folder)),
        }
    }

    /// Sets the tree's reason to stop, if there is one.
    pub fn sample(&mut self, follower: &mut dyn Follower, tree: &mut Tree<'_>) -> Activity {
        let bounds = &tree.job.bounds;
        let gap = std::mem::replace(&mut self.last_sample, Instant::now())
            .elapsed()
            .min(LONGEST_GAP);
        follower.refresh(tree);
        tree.look_at_disk();
        self.elapsed += gap;
        let activity = self.activity(follower, tree);
        if activity != Activity::Computing && self.outlets.is_some() {
            self.waited += gap;
        }
        tree.has_started =
            tree.has_started || tree.tasks.len() > 1 || table::has_left_launcher(tree.root);
        if tree.has_started {
            self.sample_memory(tree);
        }
        let cpu = follower.cpu(tree);
        let wall = self.elapsed.min(cpu + self.waited);
        let lap_stop = self.laps.as_mut().and_then(|laps| laps.sample(cpu, wall));
        let stop = if tree.peak_memory > bounds.memory {
            let largest_stack = tree.processes().map(table::stack_size).max();
            tree.stack_overflow |= largest_stack > Some(Bytes(tree.peak_memory.0 / 2));
            Some(Stop::Memory)
        } else if cpu > bounds.cpu {
            Some(Stop::Cpu)
        } else if wall > bounds.wall {
            Some(Stop::Wall)
        } else if self.elapsed > bounds.wall * CAPS_UNTIL_STARVED + Duration::from_secs(60) {
            Some(Stop::Starved)
        } else if self.last_sample >= self.next_look_at_folder {
            let started = Instant::now();
            self.walks += 1;
            let stop = self
                .look_at_folder(follower, tree, self.nameless_files(tree))
                .0;
            // Walking a huge folder must not take all the launcher's time.
            self.next_look_at_folder = started + started.elapsed() * 4;
            stop
        } else {
            None
        };
        tree.stop = tree.stop.or(stop).or(lap_stop);
        if let Some(limit) = tree
            .job
            .early_cpu_limit
            .filter(|_| tree.is_running() && !tree.is_lingering)
        {
            follower.foresee(tree, cpu, limit);
        }
        activity
    }

    /// A bound that the folder breaks, and whether it holds anything.
    pub fn last_look_at_folder(
        &self,
        follower: &dyn Follower,
        tree: &Tree<'_>,
    ) -> (Option<Stop>, bool) {
        self.look_at_folder(follower, tree, Bytes(0))
    }

    fn look_at_folder(
        &self,
        follower: &dyn Follower,
        tree: &Tree<'_>,
        nameless: Bytes,
    ) -> (Option<Stop>, bool) {
        let bounds = &tree.job.bounds;
        let measure = |top, most| {
            live_folder::measure(top, most, &mut |it, is_closed| {
                if is_closed {
                    follower.open_up(it, top)
                }
            })
        };
        let (mut size, mut files) = measure(&tree.job.folder, bounds.files);
        let holds_files = files > 0;
        if let Some((own, copied_size, copied_files)) = follower.own_folder() {
            let (own_size, own_files) = measure(own, bounds.files.saturating_add(copied_files));
            size = size + Bytes(own_size.0.saturating_sub(copied_size.0));
            files = files.saturating_add(own_files.saturating_sub(copied_files));
        }
        let stop = (size + nameless > bounds.disk).then_some(Stop::Disk);
        (
            stop.or((files > bounds.files).then_some(Stop::Files)),
            holds_files,
        )
    }

    fn nameless_files(&self, tree: &Tree<'_>) -> Bytes {
        if !self.walks.is_multiple_of(WALKS_PER_LOOK_AT_OPEN_FILES) {
            return Bytes(0);
        }
        let device = tree.job.folder.metadata().map_or(0, |folder| folder.dev());
        let files: BTreeMap<u64, Bytes> = tree
            .processes()
            .flat_map(|process| table::nameless_files(process, device))
            .collect();
        files.into_values().fold(Bytes(0), |sum, size| sum + size)
    }

    fn sample_memory(&mut self, tree: &mut Tree<'_>) {
        // A first thread that has ended shows no memory, so ask the newest of each process.
        let owners = tree
            .tasks
            .iter()
            .filter(|(_, process)| !tree.borrowers.contains(process));
        let newest: BTreeMap<i32, i32> = owners.map(|(&task, &process)| (process, task)).collect();
        let resident: Vec<Bytes> = newest
            .iter()
            .map(|(&process, &task)| match table::resident(process) {
                Bytes(0) => table::resident(task),
                size => size,
            })
            .collect();
        let borrowed = tree.borrowers.iter().copied().map(table::resident);
        let largest = resident
            .iter()
            .copied()
            .chain(borrowed)
            .max()
            .unwrap_or_default();
        tree.peak_memory = tree.peak_memory.max(largest);
        let at_most: u64 = resident.iter().map(|size| size.0).sum();
        // Dividing the shared pages costs a tenth of a build, and matters only near the limit.
        if at_most < tree.job.bounds.memory.0 / 4 {
            return;
        }
        let total = match at_most > tree.peak_memory.0 {
            true => Bytes(
                newest
                    .values()
                    .map(|&task| table::proportional(task).0)
                    .sum(),
            ),
            false => Bytes(at_most),
        };
        // A fork or exit between two reads counts a page twice, but not in two samples running.
        let confirmed = total.min(std::mem::replace(&mut self.last_total_memory, total));
        tree.peak_memory = tree.peak_memory.max(confirmed);
    }

    fn activity(&self, follower: &mut dyn Follower, tree: &Tree<'_>) -> Activity {
        let waits_for_grader = || {
            self.outlets
                .iter()
                .flatten()
                .any(|it| !has_room(it.as_fd()))
        };
        match self.outlets {
            _ if follower.is_busy(tree) || waits_for_grader() => Activity::Computing,
            Some(_) => Activity::Waiting,
            None => table::idle_activity(&Vec::from_iter(tree.tasks.keys().copied())),
        }
    }
}
