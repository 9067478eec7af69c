//! Judges a `[[check]]` by the score that its command prints.

use std::io::Read;

use anyhow::Result;
use model::text::Source;
use model::{Points, Verdict};
use sandbox::Run;

use super::Judged;
use super::student_fault::doubt_unless_students_fault;
use crate::assignment::{Case, Partial};
use crate::compare::{PrintedScore, ScorePattern};
use crate::toolchain::Program;

/// `failure` is why the command did not run to its end, if so. Its exit status is no such reason.
pub fn judge(
    pattern: &ScorePattern,
    case: &Case,
    program: &Program,
    run: &Run,
    output: &dyn Source,
    failure: Option<(Verdict, String)>,
) -> Result<Judged> {
    let mut printed = Vec::new();
    output.open()?.read_to_end(&mut printed)?;
    // A driver that was cut off may have printed only the score of one part.
    if failure.is_none()
        && let Some(score) = pattern.find(&printed)
    {
        return Ok(of_score(score, case));
    }
    let reason = match &failure {
        Some((_, how)) if !case.is_secret() => format!("the check {:?} {how}", case.name),
        _ => format!("the check {:?} gave no score", case.name),
    };
    let (verdict, message) = failure.unwrap_or_else(|| {
        let message = "the check printed no score".to_owned();
        (Verdict::WrongAnswer, message)
    });
    let said = [
        &run.stderr.head[..],
        b"\n",
        &run.stderr.tail,
        b"\n",
        &printed,
    ]
    .concat();
    Ok(Judged {
        doubt: doubt_unless_students_fault(
            &String::from_utf8_lossy(&said),
            &run.facts,
            program,
            reason,
        ),
        ..Judged::saying(verdict, message)
    })
}

fn of_score(score: PrintedScore, case: &Case) -> Judged {
    let points = score.points.max(0.0);
    let maximum = score.out_of.unwrap_or(case.max_score.0);
    // Unlike a checker, a driver may give extra credit.
    let partial = Partial::Score {
        score: points,
        out_of: maximum,
    };
    let verdict = if points >= maximum {
        Verdict::Accepted
    } else {
        Verdict::WrongAnswer
    };
    let message = format!("the check gives {} of {}", Points(points), Points(maximum));
    Judged {
        partial: Some(partial),
        ..Judged::saying(verdict, message)
    }
}
