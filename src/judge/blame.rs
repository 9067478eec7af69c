//! Whose fault a failed run is. Only the student's is a score.

use anyhow::{Result, bail};

use super::Judged;
use super::cannot_start::failure_to_start;
use crate::model::{Cause, Stands, Verdict};
use crate::sandbox::{Denial, Run};
use crate::text::{excerpt, listed};

/// Fails where it may be the machine's, and adds a doubt where it is not known. `usual` is what the
/// language's runtime is denied in any program.
pub fn blame(judged: &mut Judged, run: &Run, usual: &[Denial], is_hidden: bool) -> Result<()> {
    refuse_outside_limit(judged, run)?;
    let own = run.facts.denied.iter().filter(|it| !usual.contains(it));
    let (trespasses, harmless): (Vec<_>, Vec<_>) = own.partition(|it| it.is_trespass);
    if !trespasses.is_empty() {
        let note = format!("was denied what is not its own: {}", in_words(&trespasses));
        judged.staff_notes.push(note);
    }
    if judged.verdict.passed() || judged.verdict == Verdict::JudgeError {
        return Ok(());
    }
    let (cause, reason) = match failure_to_start(run, is_hidden) {
        Some(reason) => (Cause::NotInstalled, reason),
        None if harmless.is_empty() => return Ok(()),
        // A program can put its input into a path, or into its choice of call.
        None if is_hidden => {
            let note = format!("failed after it was denied {}", in_words(&harmless));
            judged.staff_notes.push(note);
            let reason = "it fails a hidden case after the sandbox denied it a call";
            (Cause::Denied, reason.to_owned())
        }
        None => {
            let calls = in_words(&harmless);
            (
                Cause::Denied,
                format!("it fails after the sandbox denied it {calls}"),
            )
        }
    };
    judged.doubt = Some(cause.doubt(Stands::UnlessAllPass, reason));
    Ok(())
}

/// `run` is the program's, or that of one of the staff's that judged it.
pub fn refuse_outside_limit(judged: &Judged, run: &Run) -> Result<()> {
    match &run.facts.outside_limit {
        Some(limit) if !judged.verdict.passed() => bail!("{limit}"),
        _ => Ok(()),
    }
}

fn in_words(denials: &[&Denial]) -> String {
    listed(denials.iter().take(3).map(|Denial { call, target, .. }| {
        match excerpt(target.as_bytes(), 1, 100).text {
            target if target.is_empty() && call.contains(' ') => call.clone(),
            target if target.is_empty() => format!("`{call}`"),
            target => format!("`{call}({target})`"),
        }
    }))
}
