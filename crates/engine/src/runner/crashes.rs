//! Runs a program that crashed again under the sanitizers, which say why.

use std::sync::Arc;

use anyhow::Result;
use model::log::OrLog;
use model::{CaseInfo, CaseResult, Detail, Verdict};
use sandbox::{Launcher, Worker};

use super::batch::Batch;
use super::session::{OpenSubmission, Session, Stored};
use crate::judge::Sanitized;

impl Session<'_> {
    pub(super) fn explain_crashes(
        &self,
        open: &OpenSubmission,
        results: &mut [CaseResult],
        worker: &mut Worker<'_>,
    ) -> Result<()> {
        let Batch { judge, cases, .. } = self.batch;
        let mut crashes = crashes_to_explain(|case| cases[case].hidden, results);
        crashes.retain(|&case| cases[case].judging.interactor.is_none());
        for part in &open.parts {
            let Some(plan) = part.plan() else { continue };
            let mut sanitized = None;
            let mut explain = |case: usize, launcher: &mut Launcher| -> Result<Option<String>> {
                if sanitized.is_none() {
                    sanitized = Some(Sanitized::build(plan, judge.tools, launcher)?);
                }
                match &sanitized {
                    Some(Some(program)) => {
                        program.explain_crash(&cases[case], judge.tools, launcher)
                    }
                    _ => Ok(None),
                }
            };
            for &case in crashes.iter().filter(|case| part.cases.contains(case)) {
                let stored = Stored::CrashExplanation(case);
                let explanation: Option<String> = match self.load(stored, part) {
                    Some(known) => known,
                    None => {
                        // An explanation is a courtesy, and its failure changes nothing.
                        let explanation = worker
                            .launcher()
                            .and_then(|launcher| explain(case, launcher))
                            .inspect_err(|_| worker.reset())
                            .or_log("explain a crash")
                            .flatten();
                        self.save(stored, part, &explanation)?;
                        explanation
                    }
                };
                if explanation.is_some() {
                    Arc::make_mut(results[case].detail.get_or_insert_default()).explanation =
                        explanation;
                }
            }
        }
        Ok(())
    }
}

/// The cases whose crash a sanitizer is to explain: the first, and each visible one whose stack is
/// not known. A visible case comes first, as the student sees nothing of a hidden one.
fn crashes_to_explain(is_hidden: impl Fn(usize) -> bool, results: &[CaseResult]) -> Vec<usize> {
    let mut crashes = Vec::from_iter(0..results.len());
    crashes.retain(|&case| {
        results[case].verdict == Verdict::RuntimeError && !explains_itself(&results[case])
    });
    let first = crashes.iter().copied().min_by_key(|&case| is_hidden(case));
    crashes.retain(|&case| {
        let detail = results[case].detail.as_ref();
        let lacks_stack = detail.is_none_or(|detail| detail.trace.is_empty());
        Some(case) == first || (lacks_stack && !is_hidden(case))
    });
    crashes
}

/// A sanitizer could only say again that the stack has overflowed, or where the program gave up.
fn explains_itself(result: &CaseResult) -> bool {
    result.detail.as_ref().is_some_and(|detail| {
        let is_named_recursion = result.has_overflowed_stack() && detail.activity.is_some();
        is_named_recursion || (detail.reason_for_abort().is_some() && !detail.trace.is_empty())
    })
}

/// Each shard explains its own first crash, but the report is to be the same as without shards.
pub fn drop_surplus_explanations(cases: &[CaseInfo], results: &mut [CaseResult]) {
    let explained = crashes_to_explain(|case| cases[case].hidden, results);
    for (case, result) in results.iter_mut().enumerate() {
        if !explained.contains(&case)
            && let Some(detail) = &mut result.detail
            && detail.explanation.is_some()
        {
            remove_explanation(Arc::make_mut(detail));
        }
    }
}

/// The place of the crash goes too, unless its stack shows one or the program has printed it itself.
fn remove_explanation(detail: &mut Detail) {
    let explanation = detail.explanation.take().unwrap_or_default();
    if let Some(innermost) = detail.trace.first() {
        detail.crash = Some(innermost.clone());
        return;
    }
    let Some(place) = detail.crash.as_ref().map(ToString::to_string) else {
        return;
    };
    let mut printed = [&detail.stderr, &detail.failure].into_iter().flatten();
    if explanation.starts_with(&place) && !printed.any(|excerpt| excerpt.text.contains(&place)) {
        detail.crash = None;
    }
}
