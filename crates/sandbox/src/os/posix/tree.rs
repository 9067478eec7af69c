//! What is known of one run's processes, and the means of learning more.

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use model::Bytes;

use super::disk_usage::DiskUsage;
use super::machine_limits::Evidence;
use crate::job::FOREIGN_CALL;
use crate::os::procinfo;
use crate::{Denial, Ending, Job, Stop};

/// A runtime alone causes fewer than ten.
const MAX_DENIALS_OF_A_KIND: usize = 32;
const MAX_TARGET_BYTES: usize = 160;

/// Each live thread, with its process.
pub type Tasks = BTreeMap<i32, i32>;

pub struct Tree<'a> {
    pub job: &'a Job,
    pub root: i32,
    pub started: Instant,
    /// Until then, the first process is in the launcher's memory.
    pub has_started: bool,
    pub tasks: Tasks,
    /// Processes whose memory is still their parent's, as after `vfork`.
    pub sharing_memory: BTreeSet<i32>,
    /// Set to wait for those that outlive the first process.
    pub is_lingering: bool,
    /// Set while a run that has been stopped goes on, to print where it is.
    pub is_dumping_stack: bool,
    /// Whether it is a warm parent that is ready to fork.
    pub is_paused: bool,
    /// For a fork of a warm parent, how much of that one's memory lies in mapped files.
    pub parents_memory_in_files: Bytes,
    /// The kernel's peak of the largest process that has ended.
    pub peak_memory: Bytes,
    /// The kernel's peak of the first process over all its life, which began as the launcher.
    pub inherited_peak: Bytes,
    pub ending: Option<Ending>,
    pub inner_endings: Option<Vec<Ending>>,
    pub stop: Option<Stop>,
    pub stack_overflow: bool,
    pub refused_allocation: Option<Bytes>,
    pub cycle: Vec<u64>,
    pub stacks: Vec<Vec<u64>>,
    pub head_start: Duration,
    pub denials: Denials,
    pub evidence: Evidence,
}

/// The folder that holds a run's own `/tmp` and the like.
pub struct PrivateFiles<'a> {
    pub folder: &'a Path,
    /// What the launcher has put there, which the run is not charged for.
    pub provided: DiskUsage,
}

/// Keeps a [`Tree`] current.
pub trait Monitor {
    /// These are readable when there are events.
    fn event_sources(&self) -> Vec<BorrowedFd<'_>>;
    /// Returns whether events may be left, because `deadline` came first.
    fn handle_events(&mut self, tree: &mut Tree<'_>, deadline: Instant) -> bool;
    /// Catches up with what causes no event.
    fn refresh(&mut self, tree: &mut Tree<'_>);
    fn cpu(&self, tree: &Tree<'_>) -> Duration;
    /// Whether a thread computes, or waits for a core, a disk or the launcher.
    fn is_busy(&mut self, tree: &Tree<'_>) -> bool;
    /// Kills whatever is left, and returns once all of it is gone.
    fn kill_all(&mut self, tree: &mut Tree<'_>);

    /// Stops the run, which has used `cpu`, if it is certain to need more than `limit`.
    fn check_early_limit(&mut self, _tree: &mut Tree<'_>, _cpu: Duration, _limit: Duration) {}

    /// Brings the peaks of memory up to date, as the run's end would. False if it cannot do that, or
    /// cannot [`Self::signal_all`].
    fn prepare_last_words(&mut self, _tree: &mut Tree<'_>) -> bool {
        false
    }

    /// Sends each process a signal, and lets it run.
    fn signal_all(&mut self, _tree: &Tree<'_>, _signal: i32) {}

    /// The memory that the run holds outside its processes, as in sockets.
    fn memory_in_kernel(&self, _tree: &Tree<'_>) -> Bytes {
        Bytes(0)
    }

    /// Where else the run may have written.
    fn private_files(&self) -> Option<PrivateFiles<'_>> {
        None
    }

    /// Makes a folder below `top` one that can be listed, where that can be done safely.
    fn make_accessible(&self, _folder: &Path, _top: &Path) {}
}

impl<'a> Tree<'a> {
    pub fn new(job: &'a Job, root: i32, started: Instant) -> Self {
        Self {
            job,
            root,
            started,
            has_started: false,
            tasks: Tasks::from([(root, root)]),
            sharing_memory: BTreeSet::new(),
            is_lingering: false,
            is_dumping_stack: false,
            is_paused: false,
            parents_memory_in_files: Bytes(0),
            peak_memory: Bytes(0),
            inherited_peak: Bytes(0),
            ending: None,
            inner_endings: None,
            stop: None,
            stack_overflow: false,
            refused_allocation: None,
            cycle: Vec::new(),
            stacks: Vec::new(),
            head_start: Duration::ZERO,
            denials: Denials::default(),
            evidence: Evidence::default(),
        }
    }

    pub fn processes(&self) -> impl Iterator<Item = i32> {
        let leaders = self.tasks.iter().filter(|(task, process)| task == process);
        leaders.map(|(&task, _)| task)
    }

    /// Whether it is one of the run's processes, and not a further thread of one.
    pub(crate) fn is_process(&self, task: i32) -> bool {
        self.tasks.get(&task) == Some(&task)
    }

    pub(crate) fn process_of(&self, task: i32) -> i32 {
        self.tasks.get(&task).copied().unwrap_or(task)
    }

    pub(crate) fn is_running(&self) -> bool {
        if self.is_dumping_stack {
            return !self.tasks.is_empty();
        }
        let has_more = self.is_lingering && !self.tasks.is_empty();
        self.stop.is_none() && !self.is_paused && (self.ending.is_none() || has_more)
    }

    /// A fork maps the pages of files only as it uses them, where a fresh process would have all that
    /// its start has used.
    pub(crate) fn memory_left_in_parent(&self, process: i32) -> Bytes {
        if process != self.root || self.parents_memory_in_files == Bytes(0) {
            return Bytes(0);
        }
        self.parents_memory_in_files - procinfo::resident_in_files(process)
    }

    pub(crate) fn check_task_count(&mut self, count: usize) {
        if count > self.job.bounds.tasks as usize && self.is_running() {
            self.is_dumping_stack = false;
            self.stop.get_or_insert(Stop::Tasks);
        }
    }

    pub(crate) fn check_disk(&mut self) {
        self.evidence.check_disk(&self.job.folder);
    }

    /// Takes what `wait4` said of a task that has ended.
    pub(crate) fn note_end(&mut self, task: i32, ending: Ending, peak: Bytes) {
        let process = self.tasks.remove(&task);
        self.sharing_memory.remove(&task);
        if process == Some(self.root) || task == self.root {
            self.inherited_peak = self.inherited_peak.max(peak);
        } else if process.is_some() {
            self.peak_memory = self.peak_memory.max(peak);
        }
        if ending == Ending::Signalled(libc::SIGSYS) {
            self.denials.add(Denial::described(FOREIGN_CALL));
        }
        if task == self.root {
            self.ending.get_or_insert(ending);
        }
    }
}

#[derive(Default)]
pub struct Denials(pub Vec<Denial>);

impl Denials {
    pub fn add(&mut self, mut denial: Denial) {
        let target = &mut denial.target;
        target.truncate(target.floor_char_boundary(MAX_TARGET_BYTES));
        let alike = self.0.iter().filter(|known| known.kind == denial.kind);
        if alike.count() < MAX_DENIALS_OF_A_KIND && !self.0.contains(&denial) {
            self.0.push(denial);
        }
    }
}
