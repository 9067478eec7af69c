//! Finds out whether a denial can be why a case failed, so that a review for one means something.
//!
//! Libraries look at much that they do not need, and no list could name it all. So the grader tries:
//! it cannot be the reason if the reference passes with the same denial, or if the program fails
//! in the same way when it gets what it asked for.

use anyhow::Result;
use model::log::{OrLog, hidden_work};
use model::text::excerpt;
use model::{Cause, ReviewCondition};
use sandbox::{Denial, DenialKind, Worker};

use super::submission::{Provenance, Submission};
use crate::assignment::Case;
use crate::judge::{Attempt, Judge, Judged, UnitOutcome, denials_in_words};
use crate::toolchain::Memo;

const MAX_ADVISED_PATHS: usize = 10;

/// By unit of work, what the reference is denied in the cases that it passes.
#[derive(Default)]
pub struct ReferenceDenials(Memo<Vec<usize>, Vec<Denial>>);

/// One program on one unit of work.
pub struct DenialCheck<'a> {
    pub judge: &'a Judge<'a>,
    pub cases: &'a [Case],
    pub unit: &'a [usize],
    pub attempt: &'a Attempt<'a>,
    pub reference: &'a ReferenceDenials,
}

impl DenialCheck<'_> {
    /// Judges the unit, and leaves a doubt only for the denials that may matter.
    pub fn judge(&self, worker: &mut Worker<'_>) -> Result<UnitOutcome> {
        let mut outcome = self
            .judge
            .judge(self.cases, self.unit, self.attempt, worker)?;
        let mut doubted: Vec<&mut (usize, Judged)> = outcome
            .results
            .iter_mut()
            .filter(|(_, judged)| has_failed_after_denial(judged))
            .collect();
        if doubted.is_empty() {
            return Ok(outcome);
        }

        let harmless = self.denied_to_reference(worker);
        let wants_settings = doubted
            .iter()
            .flat_map(|(_, judged)| &judged.denials)
            .any(|denial| denial.kind == DenialKind::SystemSetting && !harmless.contains(denial));
        let mut with_settings = UnitOutcome::default();
        if wants_settings {
            tracing::debug!("trying again with the system's settings readable");
            with_settings = self.judge_with_settings(worker)?;
            if with_settings.must_run_alone {
                return Ok(with_settings);
            }
        }

        for (index, judged) in &mut doubted {
            let case = &self.cases[*index];
            if let Some(again) = with_settings.result_of(*index)
                && again.verdict == judged.verdict
                && again.partial == judged.partial
            {
                // A new denial leaves all open. It is not shown, as its path could hold a setting.
                let is_known =
                    |denial: &Denial| judged.denials.contains(denial) || harmless.contains(denial);
                if again.denials.iter().all(is_known) {
                    judged.denials.clone_from(&again.denials);
                }
            }
            judged.rests_on_reference = !harmless.is_empty();
            judged.denials.retain(|denial| !harmless.contains(denial));
            self.restate_doubt(judged, case);
        }
        Ok(outcome)
    }

    /// Only how this run ended goes into a result. The builds that it calls for get no settings.
    fn judge_with_settings(&self, worker: &mut Worker<'_>) -> Result<UnitOutcome> {
        let attempt = Attempt {
            may_rerun: false,
            finds_lines: false,
            on_output: &|_, _, _| Ok(()),
            ..*self.attempt
        };
        worker.launcher()?.allow_system_settings(true);
        let outcome = self.judge.judge(self.cases, self.unit, &attempt, worker);
        worker.launcher()?.allow_system_settings(false);
        outcome
    }

    /// A reference that does not build or run excuses nothing. `verify` tells the staff why.
    fn denied_to_reference(&self, worker: &mut Worker<'_>) -> Vec<Denial> {
        let Some(path) = &self.judge.assignment.reference else {
            return Vec::new();
        };
        let run = || {
            let _hidden = hidden_work();
            let reference = Submission::new(Provenance::Staff(path.clone()))?;
            let case = self.cases[self.unit[0]].clone();
            let Ok(program) = reference.program_for(case, self.judge, worker.launcher()?)? else {
                return Ok(Vec::new());
            };
            let attempt = Attempt::solo(&program);
            let outcome = self.judge.judge(self.cases, self.unit, &attempt, worker)?;
            let results = outcome.results.into_iter().map(|(_, judged)| judged);
            let passes = results.filter(|judged| judged.verdict.passed());
            Ok(passes.flat_map(|judged| judged.denials).collect())
        };
        let denied = self.reference.0.get(self.unit.to_vec(), run);
        denied
            .inspect_err(|_| worker.reset())
            .or_log("run the reference")
            .unwrap_or_default()
    }

    fn restate_doubt(&self, judged: &mut Judged, case: &Case) {
        if judged.denials.is_empty() {
            judged.doubt = None;
            return;
        }
        let calls = denials_in_words(&judged.denials);
        let remedy = remedy(&judged.denials, case.judging.access.container);
        // A program can put its input into a path, or into its choice of call.
        let reason = if case.is_secret() {
            let note = format!("failed after it was denied {calls}; {remedy}");
            judged.staff_notes.push(note);
            "it fails a hidden case after the sandbox denied it a call".to_owned()
        } else {
            format!("it fails after the sandbox denied it {calls}; {remedy}")
        };
        judged.doubt = Some(Cause::Denied.doubt(ReviewCondition::UnlessAllPass, reason));
    }
}

fn has_failed_after_denial(judged: &Judged) -> bool {
    let cause = judged.doubt.as_ref().map(|doubt| doubt.cause);
    cause == Some(Cause::Denied) && !judged.verdict.passed()
}

/// The settings that would allow the first few of `denials`, as far as there are any.
fn remedy(denials: &[Denial], has_container: bool) -> String {
    let (mut paths, mut needs_container, mut has_others) = (Vec::new(), false, false);
    for denial in denials {
        match denial.kind {
            DenialKind::SystemSetting | DenialKind::Reading => {
                paths.push(excerpt(denial.target.as_bytes(), 1, 200).text);
            }
            DenialKind::Other if denial.needs_container() && !has_container => {
                needs_container = true;
            }
            DenialKind::Trespass | DenialKind::Other => has_others = true,
        }
    }
    let mut remedies = Vec::new();
    if !paths.is_empty() {
        paths.truncate(MAX_ADVISED_PATHS);
        let paths = toml::Value::from(paths);
        remedies.push(format!(
            "`read = {paths}` at the top of the settings allows the reading"
        ));
    }
    if needs_container {
        let advice = "`container = true` allows a terminal, local sockets, IPC and 32-bit code";
        remedies.push(advice.to_owned());
    }
    if remedies.is_empty() {
        return "no setting allows that inside the sandbox".to_owned();
    }
    if has_others {
        remedies.push("no setting allows the rest".to_owned());
    }
    remedies.join(", and ")
}
