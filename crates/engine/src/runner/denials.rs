//! Finds out whether a denial can be why a case failed, so that a review for one means something.
//!
//! Libraries look at much that they do not need, and no list could name it all. So the grader tries:
//! it cannot be the reason if the reference passes with the same denial, or if the program fails
//! in the same way when it gets what it asked for.

use anyhow::Result;
use model::text::excerpt;
use model::{Cause, Stands};
use sandbox::{Denial, DenialKind, Worker};

use super::submission::{Provenance, Submission};
use crate::assignment::Case;
use crate::judge::{Attempt, Judge, Judged, Step, denials_in_words};
use crate::toolchain::Memo;

const MOST_ADVISED_PATHS: usize = 10;

/// By unit of work, what the reference is denied in the cases that it passes.
#[derive(Default)]
pub struct ReferenceDenials(Memo<Vec<usize>, Vec<Denial>>);

/// One program on one unit of work.
pub struct Trial<'a> {
    pub judge: &'a Judge<'a>,
    pub cases: &'a [Case],
    pub unit: &'a [usize],
    pub attempt: &'a Attempt<'a>,
    pub reference: &'a ReferenceDenials,
}

impl Trial<'_> {
    /// Judges the unit, and leaves a doubt only for the denials that may matter.
    pub fn judge(&self, worker: &mut Worker<'_>) -> Result<Step> {
        let mut step = (self.judge).judge(self.cases, self.unit, self.attempt, worker)?;
        let mut doubted = Vec::from_iter(step.judged.iter_mut().filter(|(_, judged)| {
            (judged.doubt.as_ref()).is_some_and(|doubt| doubt.cause == Cause::Denied)
                && !judged.verdict.passed()
        }));
        if doubted.is_empty() {
            return Ok(step);
        }
        let harmless = self.denied_to_reference(worker);
        let can_be_lent = |denial: &Denial| {
            denial.kind == DenialKind::SystemSetting && !harmless.contains(denial)
        };
        let mut retried = Step::default();
        if (doubted.iter()).any(|(_, judged)| judged.denials.iter().any(can_be_lent)) {
            retried = self.judge_with_settings(worker)?;
            if retried.is_put_off {
                return Ok(retried);
            }
        }
        for (index, judged) in &mut doubted {
            let case = &self.cases[*index];
            if let Some((_, again)) = retried.judged.iter().find(|(other, _)| other == index)
                && again.verdict == judged.verdict
                && again.share_of(case) == judged.share_of(case)
            {
                // A new denial leaves all open. It is not shown, as its path could hold a setting.
                let is_known = |it: &Denial| judged.denials.contains(it) || harmless.contains(it);
                if again.denials.iter().all(is_known) {
                    judged.denials.clone_from(&again.denials);
                }
            }
            judged.rests_on_reference = !harmless.is_empty();
            judged.denials.retain(|denial| !harmless.contains(denial));
            self.restate_doubt(judged, case);
        }
        Ok(step)
    }

    /// Only how this run ended goes into a result. The builds that it calls for get no settings.
    fn judge_with_settings(&self, worker: &mut Worker<'_>) -> Result<Step> {
        let attempt = Attempt {
            recovers_output: false,
            on_output: &|_, _, _| Ok(()),
            ..*self.attempt
        };
        worker.launcher()?.allow_system_settings(true);
        let step = self.judge.judge(self.cases, self.unit, &attempt, worker);
        worker.launcher()?.allow_system_settings(false);
        step
    }

    /// A reference that does not build or run excuses nothing. `verify` tells the staff why.
    fn denied_to_reference(&self, worker: &mut Worker<'_>) -> Vec<Denial> {
        let Some(path) = &self.judge.assignment.reference else {
            return Vec::new();
        };
        let run = || {
            let reference = Submission::new(Provenance::Staff(path.clone()))?;
            let case = self.cases[self.unit[0]].clone();
            let Ok(program) = reference.program_for(case, self.judge, worker.launcher()?)? else {
                return Ok(Vec::new());
            };
            let attempt = Attempt::solo(&program);
            let step = self.judge.judge(self.cases, self.unit, &attempt, worker)?;
            let results = step.judged.into_iter().map(|(_, judged)| judged);
            let passes = results.filter(|judged| judged.verdict.passed());
            Ok(passes.flat_map(|judged| judged.denials).collect())
        };
        let denied = self.reference.0.get(self.unit.to_vec(), run);
        denied.inspect_err(|_| worker.reset()).unwrap_or_default()
    }

    fn restate_doubt(&self, judged: &mut Judged, case: &Case) {
        if judged.denials.is_empty() {
            judged.doubt = None;
            return;
        }
        let calls = denials_in_words(&judged.denials);
        let remedy = remedy(&judged.denials, self.attempt.program.language_name());
        // A program can put its input into a path, or into its choice of call.
        let reason = if case.is_secret() {
            let note = format!("failed after it was denied {calls}; {remedy}");
            judged.staff_notes.push(note);
            "it fails a hidden case after the sandbox denied it a call".to_owned()
        } else {
            format!("it fails after the sandbox denied it {calls}; {remedy}")
        };
        judged.doubt = Some(Cause::Denied.doubt(Stands::UnlessAllPass, reason));
    }
}

/// The setting that would allow the first few of `denials`, as far as there is one.
fn remedy(denials: &[Denial], language: Option<&str>) -> String {
    let (mut paths, mut has_others) = (Vec::new(), false);
    for denial in denials {
        match denial.kind {
            DenialKind::SystemSetting | DenialKind::Reading => {
                paths.push(excerpt(denial.target.as_bytes(), 1, 200).text);
            }
            DenialKind::Trespass | DenialKind::Other => has_others = true,
        }
    }
    let Some(language) = language.filter(|_| !paths.is_empty()) else {
        return "no setting allows that inside the sandbox".to_owned();
    };
    paths.truncate(MOST_ADVISED_PATHS);
    let rest = match has_others {
        true => ", and no setting allows the rest",
        false => "",
    };
    let paths = toml::Value::from(paths);
    format!("`read = {paths}` under [language.{language}] allows the reading{rest}")
}
