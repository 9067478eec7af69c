//! Proves that a program will never end.
//!
//! Now and then a lone thread is stopped for a snapshot of its registers and stack. If that is the
//! same as an earlier one, the thread is stepped until its whole state is the same again (`cycle`).
//! That is a proof, as long as each step depends on that state alone (`instruction`), and nothing
//! else can reach the thread.

#[cfg(target_arch = "x86_64")]
mod cycle;
#[cfg(target_arch = "x86_64")]
mod instruction;
mod proof;

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

#[cfg(target_arch = "x86_64")]
use self::cycle::prove;
pub use self::proof::Proof;
use crate::os::linux::tracee::Tracee;
use crate::os::procinfo::{self, Clock, State};

/// Up to this much CPU time, each sample of the run takes a snapshot.
const EAGER_UNTIL: Duration = Duration::from_millis(150);
/// After that, one sample in five does.
const LATER_PAUSE: Duration = Duration::from_millis(45);
/// After a proof has failed, the program runs this many times as long before the next.
const RUNS_PER_PROOF: u32 = 200;
/// Enough for the frames of `printf` and of its caller.
const SNAPSHOT_STACK_BYTES: usize = 4096;
const SNAPSHOT_REGISTER_BYTES: usize = 512;
/// Runtimes catch these, which only a fault, the program itself or a terminal sends.
const HARMLESS_SIGNALS: u64 = bit(libc::SIGINT)
    | bit(libc::SIGSEGV)
    | bit(libc::SIGBUS)
    | bit(libc::SIGABRT)
    | bit(libc::SIGFPE)
    | bit(libc::SIGILL);

#[derive(Default)]
pub struct LoopDetector {
    /// The hashes of the snapshots so far.
    snapshots: HashSet<u64>,
    hasher: RandomState,
    /// The CPU time at which the next snapshot is due.
    due: Duration,
    /// The CPU time that the proofs have cost the program.
    pub cost: Duration,
}

impl LoopDetector {
    pub fn wants_snapshot(&mut self, task: Tracee, cpu: Duration) -> bool {
        if !cfg!(target_arch = "x86_64")
            || cpu <= self.due
            || procinfo::state(task.0) != State::Running
        {
            return false;
        }
        self.due = if cpu > EAGER_UNTIL {
            cpu + LATER_PAUSE
        } else {
            cpu
        };
        let signals = procinfo::signal_sets(task.0);
        // A step is a `SIGTRAP`, which would change how a blocked or ignored one is treated.
        signals.caught & !HARMLESS_SIGNALS == 0
            && signals.blocked_or_ignored & bit(libc::SIGTRAP) == 0
            && signals.pending == 0
    }

    /// The task has stopped for that snapshot.
    pub fn take_snapshot(&mut self, task: Tracee) -> Proof {
        if self.snapshots.insert(self.hash_of_state(task)) {
            return Proof::NotFound;
        }
        let cpu_before = procinfo::cpu_time(task.0, Clock::Whole);
        let started = Instant::now();
        let proof = prove(task);
        let cost = procinfo::cpu_time(task.0, Clock::Whole).saturating_sub(cpu_before);
        self.cost += cost;
        self.due += (cost * 2).min(started.elapsed()) * RUNS_PER_PROOF;
        proof
    }

    fn hash_of_state(&self, task: Tracee) -> u64 {
        let registers = [libc::NT_PRSTATUS, libc::NT_PRFPREG]
            .map(|kind| task.register_set(kind as u64, SNAPSHOT_REGISTER_BYTES).ok());
        let mut stack = [0; SNAPSHOT_STACK_BYTES];
        if let Ok(call) = task.call()
            && let Ok(memory) = File::open(format!("/proc/{}/mem", task.0))
        {
            // What cannot be read stays zero.
            let _ = memory.read_at(&mut stack, call.stack_pointer);
        }
        // The first two lines count the bytes read and written. Adding to them is progress.
        let io_counts = procinfo::read_bytes(task.0, "io");
        let bytes_moved: Vec<&[u8]> = io_counts.split(|&byte| byte == b'\n').take(2).collect();
        self.hasher.hash_one((registers, stack, bytes_moved))
    }
}

/// A signal's place in a set.
const fn bit(signal: i32) -> u64 {
    1 << (signal - 1)
}

#[cfg(not(target_arch = "x86_64"))]
fn prove(_: Tracee) -> Proof {
    Proof::NotFound
}
