//! Proves that a program will never end.
//!
//! Now and then a lone thread is stopped for a glance at its registers and stack. If they are as at an earlier
//! glance, it is stepped until its whole state is the same again (`cycle`). That is a proof, as long
//! as each step depends on that state alone (`instruction`), and nothing else can reach it.

#[cfg(target_arch = "x86_64")]
mod cycle;
#[cfg(target_arch = "x86_64")]
mod instruction;
mod outcome;

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub use self::outcome::Outcome;
use super::tracee::Tracee;
use crate::os::table;

/// Up to this much CPU time it is glanced at in every sample, and then in one of five.
const EAGER: Duration = Duration::from_millis(150);
const PAUSE: Duration = Duration::from_millis(45);
/// After a proof that has failed, it runs this many times as long before the next.
const RUNS_PER_PROOF: u32 = 200;
/// Enough for the frames of `printf` and of its caller.
const STACK_BYTES_IN_GLANCE: usize = 4096;
/// Runtimes catch these, which only a fault or a terminal sends.
const HARMLESS_SIGNALS: [i32; 3] = [libc::SIGINT, libc::SIGSEGV, libc::SIGBUS];

#[derive(Default)]
pub struct Suspicion {
    glances: HashSet<u64>,
    hasher: RandomState,
    /// The CPU time at which the next glance is due.
    due: Duration,
    /// What the proofs have cost the program.
    pub cost: Duration,
}

impl Suspicion {
    pub fn wants_glance(&mut self, task: Tracee, cpu: Duration) -> bool {
        if !cfg!(target_arch = "x86_64") || cpu <= self.due || table::state(task.0) != 'R' {
            return false;
        }
        self.due = cpu + PAUSE * u32::from(cpu > EAGER);
        let harmless = HARMLESS_SIGNALS
            .iter()
            .fold(0, |all, it| all | 1 << (it - 1));
        // A step is a `SIGTRAP`, which would change how a blocked or ignored one is treated.
        let [caught, masked, pending] = table::signal_sets(task.0);
        caught & !harmless == 0 && masked >> (libc::SIGTRAP - 1) & 1 == 0 && pending == 0
    }

    /// The task has stopped for that glance.
    pub fn glance(&mut self, task: Tracee) -> Outcome {
        let [general, vector] =
            [libc::NT_PRSTATUS, libc::NT_PRFPREG].map(|it| task.register_set(it as u64, 512).ok());
        let stack = task.call().map(|it| {
            let mut top = [0; STACK_BYTES_IN_GLANCE];
            let memory = File::open(format!("/proc/{}/mem", task.0));
            let _ = memory.and_then(|file| file.read_at(&mut top, it.stack_pointer));
            top
        });
        // The bytes read and written come first. A program that adds to them is getting on.
        let counts = table::bytes(task.0, "io");
        let moved = Vec::from_iter(counts.split(|it| *it == b'\n').take(2));
        let seen = self.hasher.hash_one((general, vector, stack.ok(), moved));
        if self.glances.insert(seen) {
            return Outcome::Unknown;
        }
        let (before, started) = (table::cpu_times(task.0)[0], std::time::Instant::now());
        let outcome = cycle::prove(task);
        let cost = table::cpu_times(task.0)[0].saturating_sub(before);
        self.cost += cost;
        self.due += (cost * 2).min(started.elapsed()) * RUNS_PER_PROOF;
        outcome
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod cycle {
    pub fn prove(_: super::Tracee) -> super::Outcome {
        super::Outcome::Unknown
    }
}
