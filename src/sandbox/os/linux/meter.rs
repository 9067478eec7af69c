//! Samples a running tree against its bounds.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::tree::Tree;
use super::{live_folder, procfs};
use crate::model::Bytes;
use crate::sandbox::wire::{Activity, wait};
use crate::sandbox::{Job, Stop};

/// A longer gap between samples means that the launcher itself was held up.
const LONGEST_GAP: Duration = Duration::from_millis(50);
/// Time that is not charged is still bounded: this many wall-clock caps, and a minute.
const CAPS_UNTIL_STARVED: u32 = 20;
const WALKS_PER_LOOK_AT_OPEN_FILES: u32 = 4;

pub struct Meter<'a> {
    job: &'a Job,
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
    pub peak_memory: Bytes,
}

impl<'a> Meter<'a> {
    pub fn new(job: &'a Job, outlets: Option<[OwnedFd; 2]>) -> Self {
        Self {
            job,
            outlets,
            last_sample: Instant::now(),
            next_look_at_folder: Instant::now(),
            walks: 0,
            elapsed: Duration::ZERO,
            waited: Duration::ZERO,
            last_total_memory: Bytes(0),
            peak_memory: Bytes(0),
        }
    }

    /// Sets the tree's reason to stop, if there is one.
    pub fn sample(&mut self, tree: &mut Tree<'_>) -> Activity {
        let bounds = &self.job.bounds;
        let gap = std::mem::replace(&mut self.last_sample, Instant::now())
            .elapsed()
            .min(LONGEST_GAP);
        tree.look_for_untraced();
        tree.broker.look_at_disk();
        self.elapsed += gap;
        let activity = self.activity(tree);
        if activity != Activity::Computing && self.outlets.is_some() {
            self.waited += gap;
        }
        if tree.has_started() {
            self.sample_memory(tree);
        }
        let cpu = tree.cpu();
        let stop = if self.peak_memory > bounds.memory {
            let largest_stack = tree.processes().map(procfs::stack_size).max();
            tree.stack_overflow = largest_stack > Some(Bytes(self.peak_memory.0 / 2));
            Some(Stop::Memory)
        } else if cpu > bounds.cpu {
            Some(Stop::Cpu)
        } else if self.elapsed.min(cpu + self.waited) > bounds.wall {
            Some(Stop::Wall)
        } else if self.elapsed > bounds.wall * CAPS_UNTIL_STARVED + Duration::from_secs(60) {
            Some(Stop::Starved)
        } else if self.last_sample >= self.next_look_at_folder {
            let started = Instant::now();
            self.walks += 1;
            let stop = self.look_at_folder(tree, self.nameless_files(tree)).0;
            // Walking a huge folder must not take all the launcher's time.
            self.next_look_at_folder = started + started.elapsed() * 4;
            stop
        } else {
            None
        };
        tree.stop = tree.stop.or(stop);
        activity
    }

    /// A bound that the folder breaks, and whether it holds anything.
    pub fn last_look_at_folder(&self, tree: &Tree<'_>) -> (Option<Stop>, bool) {
        self.look_at_folder(tree, Bytes(0))
    }

    fn look_at_folder(&self, tree: &Tree<'_>, nameless: Bytes) -> (Option<Stop>, bool) {
        let bounds = &self.job.bounds;
        let (mut size, mut files) = live_folder::measure(&self.job.folder, bounds.files);
        let holds_files = files > 0;
        if let Some(view) = (tree.broker.view.as_ref()).filter(|_| tree.broker.has_stopped) {
            let (copied_size, copied_files) = view.copied.unwrap_or_default();
            let most = bounds.files.saturating_add(copied_files);
            let (own_size, own_files) = live_folder::measure(&view.home().own, most);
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
        let device = self.job.folder.metadata().map_or(0, |folder| folder.dev());
        let files: BTreeMap<u64, Bytes> = tree
            .processes()
            .flat_map(|process| procfs::nameless_files(process, device))
            .collect();
        files.into_values().fold(Bytes(0), |sum, size| sum + size)
    }

    fn sample_memory(&mut self, tree: &Tree<'_>) {
        // A first thread that has ended shows no memory, so ask the newest of each process.
        let owners = tree
            .tasks
            .iter()
            .filter(|(_, process)| !tree.borrows(**process));
        let newest: BTreeMap<i32, i32> = owners.map(|(&task, &process)| (process, task)).collect();
        let resident: Vec<Bytes> = newest
            .iter()
            .map(|(&process, &task)| match procfs::resident(process) {
                Bytes(0) => procfs::resident(task),
                size => size,
            })
            .collect();
        let borrowed = (tree.processes().filter(|&it| tree.borrows(it))).map(procfs::resident);
        let largest = resident
            .iter()
            .copied()
            .chain(borrowed)
            .max()
            .unwrap_or_default();
        self.peak_memory = self.peak_memory.max(largest);
        let at_most: u64 = resident.iter().map(|size| size.0).sum();
        let total = match at_most > self.peak_memory.0 {
            true => Bytes(
                newest
                    .values()
                    .map(|&task| procfs::proportional(task).0)
                    .sum(),
            ),
            false => Bytes(at_most),
        };
        // A fork or exit between two reads counts a page twice, but not in two samples running.
        let confirmed = total.min(std::mem::replace(&mut self.last_total_memory, total));
        self.peak_memory = self.peak_memory.max(confirmed);
    }

    fn activity(&self, tree: &Tree<'_>) -> Activity {
        if tree.is_busy() || self.waits_for_grader() {
            return Activity::Computing;
        }
        if self.outlets.is_some() {
            return Activity::Waiting;
        }
        let calls: Vec<_> = tree
            .tasks
            .keys()
            .filter_map(|&task| procfs::blocked_in(task))
            .collect();
        let sleeps = |&(number, _): &(i64, _)| {
            matches!(number, libc::SYS_nanosleep | libc::SYS_clock_nanosleep)
        };
        match calls.iter().any(awaits_input) && !calls.iter().any(sleeps) {
            true => Activity::Reading {
                alone: tree.tasks.len() == 1,
            },
            false => Activity::Waiting,
        }
    }

    fn waits_for_grader(&self) -> bool {
        self.outlets.iter().flatten().any(|outlet| {
            let mut watched = [PollFd::new(outlet, PollFlags::OUT)];
            wait(&mut watched, Some(Duration::ZERO)).is_ok() && watched[0].revents().is_empty()
        })
    }
}

/// A read, or an event loop with no timer.
fn awaits_input(&(number, args): &(i64, [u64; 4])) -> bool {
    match number {
        libc::SYS_read | libc::SYS_readv => true,
        libc::SYS_epoll_pwait => args[3] as i32 == -1,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => args[3] as i32 == -1,
        _ => false,
    }
}
