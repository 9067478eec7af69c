//! Checks the output files that a student hands in.

use anyhow::Result;
use model::text::TextFile;
use model::{Finding, HandedInOutput, Obstacle, Points, Verdict};
use sandbox::Worker;

use crate::assignment::Case;
use crate::intake::Gathered;
use crate::judge::{Staff, lines_digest};

const HANDED_IN_RULE: &str = "handed-in-output";

/// A file that may be the handed-in output of a case.
struct Candidate<'a> {
    file: &'a String,
    /// Another case that the file's name fits as well.
    rival: Option<&'a Case>,
}

/// Grows with how much of the end of the case's name the path has. None if it is not named like
/// the case's output.
fn fit(case: &Case, path: &str) -> Option<usize> {
    let name = format!("/{}.out", case.name.to_lowercase());
    // Windows hides the ending that Notepad adds.
    let without_txt = path.strip_suffix(".txt");
    let shared_end = name
        .match_indices('/')
        .map(|(start, _)| &name[start..])
        .find(|end| without_txt.unwrap_or(path).ends_with(end))?;
    Some(2 * shared_end.len() + usize::from(without_txt.is_none()))
}

/// The files that fit `case` best, and no other case better.
fn candidates<'a>(case: &Case, gathered: &'a Gathered, cases: &'a [Case]) -> Vec<Candidate<'a>> {
    let mut best = Vec::new();
    let mut best_fit = 0;
    for file in &gathered.files {
        let path = format!("/{}/{file}", gathered.wrapper).to_lowercase();
        let Some(own_fit) = fit(case, &path) else {
            continue;
        };
        let mut others = cases.iter().filter(|other| other.name != case.name);
        if own_fit < best_fit
            || others
                .clone()
                .any(|other| fit(other, &path) > Some(own_fit))
        {
            continue;
        }
        if own_fit > best_fit {
            best.clear();
            best_fit = own_fit;
        }
        let rival = others
            .find(|other| other.handed_in_points.is_some() && fit(other, &path) == Some(own_fit));
        best.push(Candidate { file, rival });
    }
    best
}

pub fn is_handed_in(case: &Case, gathered: &Gathered, cases: &[Case]) -> bool {
    !candidates(case, gathered, cases).is_empty()
}

/// `printed` is the digest of what the student's program printed on the case.
pub fn check(
    staff: &Staff<'_>,
    case: &Case,
    max_score: Points,
    gathered: &Gathered,
    printed: Option<[u8; 16]>,
    worker: &mut Worker<'_>,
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
    let candidates = candidates(case, gathered, &staff.assignment.cases);
    let names: Vec<&String> = candidates.iter().map(|candidate| candidate.file).collect();
    if let Some(rival) = candidates.iter().find_map(|candidate| candidate.rival) {
        return Err(Obstacle::upload(format!(
            "it is not clear whether {} is for {} or for {}; put it in a folder named like the case's",
            names[0], case.name, rival.name
        )));
    }
    let text = |name: &str| TextFile::new(gathered.root.join(name), case.input.raw);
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
        .check(case, &text(name), false, worker)?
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
