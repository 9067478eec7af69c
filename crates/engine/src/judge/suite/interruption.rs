//! Finds the first place at which a run of tests broke a limit or ended early.

use anyhow::Result;
use model::Verdict;
use sandbox::{Launcher, Stop};

use super::events::Kind;
use super::run::{SuiteRun, TestRunner};
use crate::judge::classify::{MAX_INFLATION, used_too_much_cpu, waited};

const ENDED_EARLY: &str = "the run ended before this test did, as after a call to exit";

pub enum Completion {
    Whole,
    Interrupted(Interruption),
    /// Other work on the machine may have decided how it went.
    Disturbed,
}

pub struct Interruption {
    /// How many events count. The subject of the last is to blame.
    pub events: usize,
    pub verdict: Verdict,
    pub message: String,
}

impl TestRunner<'_> {
    pub fn completion_of(&self, ran: &SuiteRun, launcher: &mut Launcher) -> Result<Completion> {
        let (facts, log) = (&ran.run.facts, &ran.log);
        let interrupted = |events, verdict, message| {
            Ok(Completion::Interrupted(Interruption {
                events,
                verdict,
                message,
            }))
        };
        for segment in &facts.segments {
            let events = log.count_at(segment.log_bytes);
            let (limit, allowed) = match log.events[..events].last() {
                Some(last) if last.kind == Kind::Done => break,
                Some(last) if last.kind == Kind::Start => {
                    let limit = self.limits_of(&last.name).time;
                    (limit, limit + self.framework.warm_up_time)
                }
                _ => (self.case.limits.time, self.setup_time()),
            };
            if segment.cpu > allowed * MAX_INFLATION
                || (segment.cpu > allowed && self.attempt.is_alone)
            {
                return interrupted(events, Verdict::TimeLimit, used_too_much_cpu(limit));
            } else if segment.cpu > allowed {
                return Ok(Completion::Disturbed);
            }
        }
        if ran.requirements.deserves_rerun(facts) {
            return Ok(Completion::Disturbed);
        }
        let all = log.events.len();
        let at_last_sample = facts
            .segments
            .last()
            .map_or(all, |segment| log.count_at(segment.log_bytes));
        match ran.requirements.failure(facts, &ran.run.stderr) {
            Some((verdict, message)) if is_over_memory(ran) => {
                interrupted(self.first_over_memory(ran, launcher)?, verdict, message)
            }
            // How a framework ends after its last test is its own affair.
            _ if log.is_done() => Ok(Completion::Whole),
            _ if facts.stop == Some(Stop::Wall) => {
                let message = waited(self.case.limits.wall_cap());
                interrupted(at_last_sample, Verdict::TimeLimit, message)
            }
            Some((verdict, message)) => interrupted(all, verdict, message),
            None => interrupted(all, Verdict::RuntimeError, ENDED_EARLY.to_owned()),
        }
    }

    /// A short peak shows only once the run has ended. So it is found by running the tests up to
    /// one in the middle, and so on. Returns the number of events up to the start of that test.
    fn first_over_memory(&self, ran: &SuiteRun, launcher: &mut Launcher) -> Result<usize> {
        let events = &ran.log.events;
        let is_within_cell = events.last().is_some_and(|last| last.kind == Kind::Cell);
        if is_within_cell {
            return Ok(events.len());
        }
        let mut suspects: Vec<usize> = (1..=events.len())
            .filter(|&count| events[count - 1].kind == Kind::Start)
            .collect();
        let is_within_setup =
            (events.last()).is_none_or(|last| matches!(last.kind, Kind::Enter | Kind::Prepare));
        if is_within_setup || suspects.is_empty() {
            suspects.push(events.len());
        }
        let (mut low, mut high) = (0, suspects.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            let again = self.run(Some(&ran.log.started(suspects[middle])), launcher)?;
            if is_over_memory(&again) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        Ok(suspects[low])
    }
}

fn is_over_memory(ran: &SuiteRun) -> bool {
    ran.run.facts.usage.memory > ran.requirements.bounds().memory
}
