//! Whose fault a failed run is. Only the student's is a score.

use anyhow::{Result, bail};
use model::text::{excerpt, listed};
use model::{Cause, ReviewCondition, Verdict};
use sandbox::{Denial, Run};

use super::Judged;
use super::cannot_start::failure_to_start;

/// Fails where it may be the machine's, and adds a doubt where it is not known. `usual` is what the
/// language's runtime is denied in any program.
pub fn blame(judged: &mut Judged, run: &Run, usual: &[Denial], is_hidden: bool) -> Result<()> {
    refuse_outside_limit(judged, run)?;
    let own = run
        .facts
        .denied
        .iter()
        .filter(|denial| !usual.contains(denial));
    let (trespasses, others): (Vec<_>, Vec<_>) = own.cloned().partition(Denial::is_trespass);
    if !trespasses.is_empty() {
        let calls = denials_in_words(&trespasses);
        let note = format!("was denied what is not its own: {calls}");
        judged.staff_notes.push(note);
    }
    judged.denials = others;
    if judged.verdict.passed() || judged.verdict == Verdict::JudgeError {
        return Ok(());
    }
    if let Some(reason) = failure_to_start(run, is_hidden) {
        judged.doubt = Some(Cause::NotInstalled.doubt(ReviewCondition::UnlessAllPass, reason));
    } else if judged.doubt.is_none() && !judged.denials.is_empty() {
        // `runner/denials.rs` finds out whether that matters, and says more where it may.
        let reason = "it fails after the sandbox denied it a call";
        judged.doubt = Some(Cause::Denied.doubt(ReviewCondition::UnlessAllPass, reason));
    }
    Ok(())
}

/// `run` is the program's, or that of one of the staff's that judged it.
pub fn refuse_outside_limit(judged: &Judged, run: &Run) -> Result<()> {
    match &run.facts.machine_limit {
        Some(limit) if !judged.verdict.passed() => bail!("{limit}"),
        _ => Ok(()),
    }
}

/// The first few.
pub fn denials_in_words(denials: &[Denial]) -> String {
    listed(denials.iter().take(3).map(|Denial { call, target, .. }| {
        match excerpt(target.as_bytes(), 1, 100).text {
            target if target.is_empty() && call.contains(' ') => call.clone(),
            target if target.is_empty() => format!("`{call}`"),
            target => format!("`{call}({target})`"),
        }
    }))
}
