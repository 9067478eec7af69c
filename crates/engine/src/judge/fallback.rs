//! Gives a failed case the fallbacks that its failure calls for.
//!
//! Each case stands alone and keeps its best result, so a fallback never lowers a score, and a verdict
//! does not depend on which other cases ran. Whether one program earns all of those results is
//! checked at the end, in `runner/one_program.rs`.

use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;

use anyhow::Result;
use model::text::Source;
use model::{Cause, Doubt, SourceEdit, Verdict};
use sandbox::{Launcher, Worker};
use serde::{Deserialize, Serialize};

use super::suite::PASSES_ALONE;
use super::{Attempt, Checking, Judge, Judged, UnitOutcome};
use crate::assignment::Case;
use crate::languages::RunSummary;
use crate::toolchain::{BuildOutcome, NextFallback, Program, Tools};

/// What a result owes to fallbacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FallbacksUsed {
    pub note: String,
    pub edits: Vec<SourceEdit>,
}

/// The program with fixes that has earned a result.
#[derive(Clone)]
pub struct FallbackProgram(pub Arc<Program>);

impl fmt::Debug for FallbackProgram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("FallbackProgram")
    }
}

/// A case that still fails.
struct Failure {
    /// Its index in the results of the unit.
    place: usize,
    as_written: Judged,
    latest: Judged,
}

impl Judge<'_> {
    /// `unit` is one of [`super::units_of`] the cases.
    pub fn judge(
        &self,
        cases: &[Case],
        unit: &[usize],
        attempt: &Attempt<'_>,
        worker: &mut Worker<'_>,
    ) -> Result<UnitOutcome> {
        if attempt.checking == Checking::RunOnly
            && let Some(program) =
                with_fallbacks_for_staff(attempt.program, self.tools, worker.launcher()?)?
        {
            let program = &*program;
            return self.judge(
                cases,
                unit,
                &Attempt {
                    program,
                    ..*attempt
                },
                worker,
            );
        }
        let mut outcome = self.judge_as_it_is(cases, unit, attempt, worker)?;
        let mut failures = Vec::new();
        for (place, (_, judged)) in outcome.results.iter().enumerate() {
            if is_own_failure(judged) {
                failures.push(Failure {
                    place,
                    as_written: judged.clone(),
                    latest: judged.clone(),
                });
            }
        }
        let retry = Retry {
            judge: self,
            cases,
            unit,
            attempt,
        };
        retry.follow_up(attempt.program, failures, &mut outcome, worker)?;
        if outcome.must_run_alone {
            return Ok(UnitOutcome::postponed());
        }
        Ok(outcome)
    }

    /// With no fallback, and no other work to wait for.
    pub(crate) fn judge_only(
        &self,
        program: &Program,
        cases: &[Case],
        unit: &[usize],
        worker: &mut Worker<'_>,
    ) -> Result<UnitOutcome> {
        self.judge_as_it_is(cases, unit, &Attempt::solo(program), worker)
    }
}

/// The program with the fixes that need no failure, if it has any. What a reference, a checker or a
/// generator prints is never found wrong, so it cannot wait for that evidence.
pub(super) fn with_fallbacks_for_staff(
    program: &Program,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Option<Arc<Program>>> {
    let unchecked = symptoms(&Judged::new(Verdict::Accepted));
    let mut fixed: Option<Arc<Program>> = None;
    while let NextFallback::Try(next) =
        tools.next_fallback(fixed.as_deref().unwrap_or(program), &unchecked, launcher)?
    {
        fixed = Some(next);
    }
    Ok(fixed)
}

struct Retry<'a> {
    judge: &'a Judge<'a>,
    cases: &'a [Case],
    unit: &'a [usize],
    /// That of the program as it was written.
    attempt: &'a Attempt<'a>,
}

impl Retry<'_> {
    /// Tries the next fallback on each of the `failures` of `program`, and improves `outcome`
    /// where it can.
    fn follow_up(
        &self,
        program: &Program,
        failures: Vec<Failure>,
        outcome: &mut UnitOutcome,
        worker: &mut Worker<'_>,
    ) -> Result<()> {
        for (mut next, failures) in self.group_by_fallback(program, failures, outcome, worker)? {
            if is_probe(&next) {
                let Some(called_for) = self.probe(&next, &failures, outcome, worker)? else {
                    for failure in &failures {
                        self.give_up(program, failure, None, outcome);
                    }
                    continue;
                };
                next = called_for;
            }
            let retried = self.run(&next, worker)?;
            if retried.must_run_alone {
                outcome.must_run_alone = true;
                return Ok(());
            }
            let mut remaining = Vec::new();
            for mut failure in failures {
                let (index, best) = &mut outcome.results[failure.place];
                let Some(new) = retried.result_of(*index) else {
                    continue;
                };
                let case = &self.cases[*index];
                if is_better(new, best, &failure.as_written, case) {
                    self.replace_best(best, new, &next, case);
                }
                if new.verdict.passed() {
                    self.add_doubt_of(&next, best);
                } else if is_own_failure(new) {
                    failure.latest = new.clone();
                    remaining.push(failure);
                }
            }
            self.follow_up(&next, remaining, outcome, worker)?;
        }
        Ok(())
    }

    /// The programs to try next, each with the failures that call for it. A failure that calls for
    /// none gets its last doubts.
    fn group_by_fallback(
        &self,
        program: &Program,
        failures: Vec<Failure>,
        outcome: &mut UnitOutcome,
        worker: &mut Worker<'_>,
    ) -> Result<Vec<(Arc<Program>, Vec<Failure>)>> {
        let mut groups: Vec<(Arc<Program>, Vec<Failure>)> = Vec::new();
        let tools = self.judge.tools;
        for failure in failures {
            match tools.next_fallback(program, &symptoms(&failure.latest), worker.launcher()?)? {
                NextFallback::Stop(doubt) => self.give_up(program, &failure, doubt, outcome),
                NextFallback::Try(next) => {
                    match groups
                        .iter_mut()
                        .find(|(known, _)| Arc::ptr_eq(known, &next))
                    {
                        Some((_, alike)) => alike.push(failure),
                        None => groups.push((next, vec![failure])),
                    }
                }
            }
        }
        Ok(groups)
    }

    /// `program` is the last that was tried on the failure.
    fn give_up(
        &self,
        program: &Program,
        failure: &Failure,
        doubt: Option<Doubt>,
        outcome: &mut UnitOutcome,
    ) {
        let (_, best) = &mut outcome.results[failure.place];
        // Fallbacks that have changed nothing are not worth a word.
        if best.fallbacks_used.is_some() || !fails_alike(&failure.latest, &failure.as_written) {
            self.add_doubt_of(program, best);
        }
        add_doubt(best, doubt);
    }

    /// The program that a run of `probe` calls for. It serves all the `failures`, as one test may
    /// fail for what has gone wrong in another.
    fn probe(
        &self,
        probe: &Program,
        failures: &[Failure],
        outcome: &mut UnitOutcome,
        worker: &mut Worker<'_>,
    ) -> Result<Option<Arc<Program>>> {
        let probed = self.run(probe, worker)?;
        if probed.must_run_alone {
            outcome.must_run_alone = true;
            return Ok(None);
        }
        let tools = self.judge.tools;
        for failure in failures {
            let (index, _) = outcome.results[failure.place];
            let Some(judged) = probed.result_of(index) else {
                continue;
            };
            let next = tools.next_fallback(probe, &symptoms(judged), worker.launcher()?)?;
            if let NextFallback::Try(next) = next {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// `new` is the result of `program`.
    fn replace_best(&self, best: &mut Judged, new: &Judged, program: &Arc<Program>, case: &Case) {
        // A better run does not undo what the code has done in an earlier one.
        let tampering = best
            .doubts()
            .find(|doubt| doubt.cause == Cause::Tampering)
            .cloned();
        *best = new.clone();
        add_doubt(best, tampering);
        best.fallbacks_used = self.fallbacks_of(program);
        if new.earns_something(case) {
            best.earned_by = Some(FallbackProgram(Arc::clone(program)));
        }
    }

    /// Runs the whole unit, since a test may need those before it.
    fn run(&self, program: &Program, worker: &mut Worker<'_>) -> Result<UnitOutcome> {
        let on_output = &|case: &Case, output: &dyn Source, verdict: Verdict| {
            if verdict.passed() && !is_probe(program) {
                (self.attempt.on_output)(case, output, verdict)?;
            }
            Ok(())
        };
        // A suite would be started once more for each fallback, only to explain a failure.
        let is_suite = self.cases[self.unit[0]].test().is_some();
        let attempt = Attempt {
            program,
            on_output,
            may_rerun: self.attempt.may_rerun && !is_suite,
            ..*self.attempt
        };
        self.judge
            .judge_as_it_is(self.cases, self.unit, &attempt, worker)
    }

    fn fallbacks_of(&self, program: &Program) -> Option<FallbacksUsed> {
        let fixed = program.outcome()?;
        let names = fixed.fixes_since(self.attempt.program.outcome()?);
        Some(FallbacksUsed {
            note: format!("where it failed as written, it was judged again with {names}"),
            edits: fixed.edits.clone(),
        })
    }

    fn add_doubt_of(&self, program: &Program, best: &mut Judged) {
        if let Some(doubt) = program.outcome().and_then(|fixed| fixed.doubt.clone()) {
            best.fallbacks_used = self.fallbacks_of(program);
            add_doubt(best, Some(doubt));
        }
    }
}

/// Whether `new` earns more, or earns as much and has got past the crash of the program as written.
fn is_better(new: &Judged, best: &Judged, as_written: &Judged, case: &Case) -> bool {
    let gets_further = best.verdict == Verdict::RuntimeError
        && is_own_failure(new)
        && !fails_alike(new, as_written);
    if new.verdict.passed() || gets_further {
        new.share_of(case) >= best.share_of(case)
    } else {
        new.share_of(case) > best.share_of(case)
    }
}

fn is_probe(program: &Program) -> bool {
    program.outcome().is_some_and(BuildOutcome::is_probe)
}

fn is_own_failure(judged: &Judged) -> bool {
    judged.verdict.is_failure() && judged.verdict != Verdict::JudgeError
}

fn fails_alike(one: &Judged, other: &Judged) -> bool {
    let digest = |judged: &Judged| judged.detail.as_ref()?.output_digest.clone();
    symptoms(one) == symptoms(other) && digest(one) == digest(other)
}

fn add_doubt(judged: &mut Judged, doubt: Option<Doubt>) {
    if let Some(doubt) = doubt
        && doubt.condition.is_met_by([judged.verdict].into_iter())
    {
        judged.fallback_doubts.insert(0, doubt);
    }
}

fn symptoms(judged: &Judged) -> RunSummary {
    let mut errors = Vec::new();
    let detail = judged.detail.as_deref();
    // Where an output is wrong, the message only quotes it.
    if detail.is_none_or(|detail| detail.output_digest.is_none()) {
        // Only the run as written gets this hint, so it is no difference between two runs.
        errors.extend(
            judged
                .message
                .as_deref()
                .map(|message| message.trim_end_matches(PASSES_ALONE)),
        );
    }
    if let Some(detail) = detail {
        errors.extend(detail.judge_message.as_deref());
        let excerpts = [&detail.failure, &detail.stderr].into_iter().flatten();
        errors.extend(excerpts.map(|excerpt| excerpt.text.as_str()));
    }
    RunSummary {
        verdict: judged.verdict,
        errors: errors.join("\n"),
        differs_only_in_letters: judged.differs_only_in_letters,
    }
}

/// Whether two texts are equal but for their spacing and what is not ASCII.
pub fn differ_only_in_letters(one: &dyn Source, other: &dyn Source) -> io::Result<bool> {
    let is_kept = |byte: &io::Result<u8>| byte.as_ref().map_or(true, u8::is_ascii_graphic);
    let mut others = other.open()?.bytes().filter(is_kept);
    for byte in one.open()?.bytes().filter(is_kept) {
        if Some(byte?) != others.next().transpose()? {
            return Ok(false);
        }
    }
    Ok(others.next().is_none())
}
