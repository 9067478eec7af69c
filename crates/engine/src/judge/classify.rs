//! The verdict that a run's facts give, before anyone looks at its output.

use std::time::Duration;

use model::{Limits, STACK_OVERFLOW, TimeSpan, Verdict};
use sandbox::{Bounds, Ending, Facts, HeadAndTail, Stop};

use crate::languages::{CrashMessages, crash_messages};
use crate::toolchain::Baseline;

/// Two threads of one core can each take twice the CPU time that they would alone.
pub const MAX_INFLATION: u32 = 2;

/// Picks one kind of a runtime's messages.
type MessageKind = fn(&CrashMessages) -> &'static [&'static str];

/// What a case asks of a run.
#[derive(Clone)]
pub struct Requirements {
    pub limits: Limits,
    pub baseline: Baseline,
    pub exit_status: u8,
    /// Whether the program may print what looks like an uncaught error.
    pub prints_errors: bool,
    /// None where the runtime is not known, so that any one's count.
    pub crash_messages: Option<&'static CrashMessages>,
    /// Whether the program may have ended with a failing status, which a shell line hides.
    pub has_failed_unseen: bool,
    /// Whether nothing else computes meanwhile.
    pub is_alone: bool,
}

impl Requirements {
    /// Among other work, a program may run on past its limit, to show whether it is only just over.
    pub fn bounds(&self) -> Bounds {
        let Limits {
            time,
            memory,
            output,
        } = self.limits;
        let cpu = if self.is_alone {
            time
        } else {
            time * MAX_INFLATION
        };
        Bounds {
            cpu,
            wall: self.limits.wall_cap(),
            memory: memory + self.baseline.memory,
            ..Bounds::new(time, memory, output)
        }
    }

    /// Whether other work on the machine may have decided the verdict.
    pub fn deserves_rerun(&self, facts: &Facts) -> bool {
        !self.is_alone
            && match facts.stop {
                None => facts.usage.cpu > self.limits.time || facts.ending == Ending::KILLED,
                Some(stop) => stop == Stop::Starved,
            }
    }

    fn crash_messages(&self, kind: MessageKind) -> impl Iterator<Item = &'static str> {
        let messages: Vec<&'static str> = match self.crash_messages {
            Some(own) => kind(own).to_vec(),
            None => crash_messages(kind).copied().collect(),
        };
        messages.into_iter()
    }

    /// The verdict with its message. None if the program ran as it should.
    pub fn failure(&self, facts: &Facts, stderr: &HeadAndTail) -> Option<(Verdict, String)> {
        if let Some(failure) = self.broken_limit(facts, stderr) {
            return Some(failure);
        }
        self.has_crashed(facts, stderr)
            .then(|| self.crash(facts, stderr))
    }

    fn broken_limit(&self, facts: &Facts, stderr: &HeadAndTail) -> Option<(Verdict, String)> {
        let Limits { time, memory, .. } = self.limits;
        let bounds = self.bounds();
        let over = |limit: &str| format!("{} ({limit})", facts.describe(&bounds));
        let failure = match facts.stop {
            Some(Stop::Stdout | Stop::Stderr | Stop::Disk) => {
                (Verdict::OutputLimit, over("`output_limit`"))
            }
            Some(Stop::Files) => (Verdict::OutputLimit, over("a fixed limit")),
            Some(Stop::Tasks) => (Verdict::RuntimeError, over("a fixed limit")),
            _ if facts.usage.memory > bounds.memory => {
                let mut message = format!("used more than {memory} of memory (`memory_limit`)");
                if self.has_overflowed_stack(facts, stderr) {
                    message = format!("{message}; {STACK_OVERFLOW}");
                }
                (Verdict::MemoryLimit, message)
            }
            _ if facts.usage.cpu > time => (Verdict::TimeLimit, used_too_much_cpu(time)),
            Some(Stop::Endless) => (Verdict::TimeLimit, facts.describe(&bounds)),
            Some(Stop::Wall) => (Verdict::TimeLimit, waited(bounds.wall)),
            Some(_) => {
                let message = format!("the program {}", facts.describe(&bounds));
                (Verdict::JudgeError, message)
            }
            None => return None,
        };
        Some(failure)
    }

    /// For a program that has failed within its limits.
    fn crash(&self, facts: &Facts, stderr: &HeadAndTail) -> (Verdict, String) {
        let out_of_memory = |how: &str| {
            let message = format!("{how}; `memory_limit` is {}", self.limits.memory);
            (Verdict::MemoryLimit, message)
        };
        let message = if self.has_overflowed_stack(facts, stderr) {
            format!("crashed with a {STACK_OVERFLOW}")
        } else if let Some(size) = facts.refused_allocation {
            return out_of_memory(&format!("asked for {size} of memory at once"));
        } else if self.has_said(stderr, |messages| messages.out_of_memory) {
            return out_of_memory("ran out of memory");
        } else if facts.ending == Ending::Exited(self.exit_status) {
            "died of an uncaught error".to_owned()
        } else if self.exit_status != 0 {
            let (ending, wanted) = (facts.ending, self.exit_status);
            format!("{ending}, where exit status {wanted} is expected")
        } else {
            facts.ending.to_string()
        };
        (Verdict::RuntimeError, message)
    }

    fn has_crashed(&self, facts: &Facts, stderr: &HeadAndTail) -> bool {
        if facts.ending != Ending::Exited(self.exit_status) {
            return true;
        }
        // A runtime ends with the very statuses that courses ask for.
        let status_may_mislead = self.exit_status != 0 || self.has_failed_unseen;
        let mut uncaught = self.crash_messages(|messages| messages.uncaught);
        status_may_mislead
            && !self.prints_errors
            && uncaught.any(|start| starts_a_line(stderr, start))
    }

    fn has_overflowed_stack(&self, facts: &Facts, stderr: &HeadAndTail) -> bool {
        let hit_its_end = facts.stop == Some(Stop::Memory) || facts.ending == Ending::SEGFAULT;
        (facts.stack_overflow && hit_its_end)
            || (self.has_crashed(facts, stderr)
                && self.has_said(stderr, |messages| messages.out_of_stack))
    }

    fn has_said(&self, stderr: &HeadAndTail, kind: MessageKind) -> bool {
        self.crash_messages(kind).any(|sign| stderr.holds(sign))
    }
}

pub fn used_too_much_cpu(limit: Duration) -> String {
    let limit = TimeSpan(limit);
    format!("used more than {limit} of CPU time (`time_limit`)")
}

fn starts_a_line(stderr: &HeadAndTail, start: &str) -> bool {
    stderr.head.starts_with(start.as_bytes()) || stderr.holds(&format!("\n{start}"))
}

pub fn waited(cap: Duration) -> String {
    format!(
        "was stopped after {} (twice `time_limit`, and 1 s), waiting and not computing; look for a sleep, or a wait for something that never comes",
        TimeSpan(cap)
    )
}
