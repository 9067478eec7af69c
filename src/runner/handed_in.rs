//! Checks the output files that a student hands in.

use anyhow::Result;

use crate::assignment::Case;
use crate::intake::Gathered;
use crate::judge::{Staff, lines_digest};
use crate::model::{Finding, HandedInOutput, Obstacle, Points, Verdict};
use crate::sandbox::Bench;
use crate::text::TextFile;

const HANDED_IN_RULE: &str = "handed-in-output";

/// The files that could be `case`'s output, by the longest end of its name that any has.
fn candidates<'a>(case: &Case, files: &'a [String]) -> Vec<&'a String> {
    let name = format!("/{}.out", case.name.to_lowercase());
    let ends = name.match_indices('/').map(|(at, _)| &name[at..]);
    // Windows hides the ending that Notepad adds.
    let ends = ends.flat_map(|end| [end.to_owned(), format!("{end}.txt")]);
    let matching = |end: String| {
        files
            .iter()
            .filter(|file| format!("/{}", file.to_lowercase()).ends_with(&end))
            .collect::<Vec<_>>()
    };
    ends.map(matching)
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

pub fn is_handed_in(case: &Case, files: &[String]) -> bool {
    !candidates(case, files).is_empty()
}

/// `printed` is the digest of what the student's program printed on the case.
pub fn check(
    staff: &Staff<'_>,
    (case, max_score): (&Case, Points),
    gathered: &Gathered,
    printed: Option<[u8; 16]>,
    bench: &mut Bench<'_>,
) -> Result<(HandedInOutput, Option<Finding>), Obstacle> {
    let mut output = HandedInOutput {
        case: case.name.clone(),
        file: None,
        verdict: Verdict::WrongAnswer,
        score: Points::ZERO,
        max_score,
        message: Some(format!(
            "no {}.out was handed in",
            case.name.rsplit('/').next().unwrap_or_default()
        )),
    };
    let names = candidates(case, &gathered.files);
    let text = |name: &str| TextFile {
        path: gathered.root.join(name),
        raw: case.input.raw,
    };
    let digests = names
        .iter()
        .map(|name| lines_digest(&text(name)))
        .collect::<Result<Vec<_>, _>>()?;
    let (Some(&name), Some(&digest)) = (names.first(), digests.first()) else {
        return Ok((output, None));
    };
    if let Some(other) = digests.iter().position(|other| *other != digest) {
        return Err(Obstacle::upload(format!(
            "{name} and {} differ, and it is not clear which is handed in",
            names[other]
        )));
    }
    let judged = staff
        .check(case, &text(name), false, bench)?
        .weighed_for(case);
    output.score = max_score * judged.share_of(case);
    output.file = Some(name.clone());
    output.verdict = judged.verdict;
    output.message = judged.message;
    let differs = printed.is_some_and(|printed| printed != digest);
    let finding = differs.then(|| Finding {
        rule: HANDED_IN_RULE.to_owned(),
        file: Some(name.clone()),
        line: None,
        message: format!("the program prints something else for {}", case.name),
        penalty: Points::ZERO,
    });
    Ok((output, finding))
}
