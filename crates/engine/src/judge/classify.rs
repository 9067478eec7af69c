//! The verdict that a run's facts give, before anyone looks at its output.

use std::time::Duration;

use model::{Limits, STACK_OVERFLOW, TimeSpan, Verdict};
use sandbox::{Bounds, Ending, Facts, Stderr, Stop};

use crate::languages::{CrashMessages, crash_messages};
use crate::toolchain::Baseline;

/// Two threads of one core can each take twice the CPU time that they would alone.
pub const MOST_INFLATION: u32 = 2;

/// What a case asks of a run.
#[derive(Clone)]
pub struct Terms {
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

impl Terms {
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
            time * MOST_INFLATION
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

    fn crash_messages(
        &self,
        kind: fn(&CrashMessages) -> &'static [&'static str],
    ) -> impl Iterator<Item = &'static str> {
        let all = crash_messages(kind).filter(|_| self.crash_messages.is_none());
        self.crash_messages
            .into_iter()
            .flat_map(kind)
            .chain(all)
            .copied()
    }

    /// None if the program ran as it should.
    pub fn failure(&self, facts: &Facts, stderr: &Stderr) -> Option<(Verdict, String)> {
        let Limits { time, memory, .. } = self.limits;
        let bounds = self.bounds();
        let said = |kind| self.crash_messages(kind).any(|sign| stderr.holds(sign));
        let has_wanted_status = facts.ending == Ending::Exited(self.exit_status);
        // A runtime ends with the very statuses that courses ask for.
        let crashed = !has_wanted_status
            || (self.exit_status != 0 || self.has_failed_unseen)
                && !self.prints_errors
                && self
                    .crash_messages(|words| words.uncaught)
                    .any(|start| starts_a_line(stderr, start));
        let hit_stack_end = facts.stop == Some(Stop::Memory) || facts.ending == Ending::SEGFAULT;
        let overflowed =
            facts.stack_overflow && hit_stack_end || crashed && said(|words| words.out_of_stack);
        let too_much_memory = format!("used more than {memory} of memory (`memory_limit`)");
        let ran_out = |how: String| {
            (
                Verdict::MemoryLimit,
                format!("{how}; `memory_limit` is {memory}"),
            )
        };
        let over = |setting: &str| format!("{} ({setting})", facts.describe(&bounds));
        Some(match facts.stop {
            Some(Stop::Stdout | Stop::Stderr | Stop::Disk) => {
                (Verdict::OutputLimit, over("`output_limit`"))
            }
            Some(Stop::Files) => (Verdict::OutputLimit, over("a fixed limit")),
            Some(Stop::Tasks) => (Verdict::RuntimeError, over("a fixed limit")),
            _ if facts.usage.memory > bounds.memory && overflowed => (
                Verdict::MemoryLimit,
                format!("{too_much_memory}; {STACK_OVERFLOW}"),
            ),
            _ if facts.usage.memory > bounds.memory => (Verdict::MemoryLimit, too_much_memory),
            _ if facts.usage.cpu > time => (
                Verdict::TimeLimit,
                format!(
                    "used more than {} of CPU time (`time_limit`)",
                    TimeSpan(time)
                ),
            ),
            Some(Stop::Endless) => (Verdict::TimeLimit, facts.describe(&bounds)),
            Some(Stop::Wall) => (Verdict::TimeLimit, waited(bounds.wall)),
            Some(_) => (
                Verdict::JudgeError,
                format!("the program {}", facts.describe(&bounds)),
            ),
            None if !crashed => return None,
            None if overflowed => (
                Verdict::RuntimeError,
                format!("crashed with a {STACK_OVERFLOW}"),
            ),
            None => match facts.refused_allocation {
                Some(size) => ran_out(format!("asked for {size} of memory at once")),
                None if said(|words| words.out_of_memory) => ran_out("ran out of memory".into()),
                None if has_wanted_status => {
                    (Verdict::RuntimeError, "died of an uncaught error".into())
                }
                None if self.exit_status != 0 => (
                    Verdict::RuntimeError,
                    format!(
                        "{}, where exit status {} is expected",
                        facts.ending, self.exit_status
                    ),
                ),
                None => (Verdict::RuntimeError, facts.ending.to_string()),
            },
        })
    }
}

fn starts_a_line(stderr: &Stderr, start: &str) -> bool {
    stderr.head.starts_with(start.as_bytes()) || stderr.holds(&format!("\n{start}"))
}

pub fn waited(cap: Duration) -> String {
    format!(
        "was stopped after {} (twice `time_limit`, and 1 s), waiting and not computing; look for a sleep, or a wait for something that never comes",
        TimeSpan(cap)
    )
}
