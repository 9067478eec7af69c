//! Checks the output files that a student hands in.

use anyhow::Result;
use model::text::TextFile;
use model::{Finding, HandedInOutput, Obstacle, Points, Verdict};
use sandbox::Worker;

use crate::assignment::Case;
use crate::intake::Gathered;
use crate::judge::{Staff, lines_digest};

const HANDED_IN_RULE: &str = "handed-in-output";

/// How much of the end of the case's name the path has. None if it is not named like its output.
fn fit(case: &Case, path: &str) -> Option<usize> {
    let name = format!("/{}.out", case.name.to_lowercase());
    // Windows hides the ending that Notepad adds.
    let bare = path.strip_suffix(".txt");
    let mut ends = name.match_indices('/').map(|(at, _)| &name[at..]);
    let end = ends.find(|end| bare.unwrap_or(path).ends_with(end))?;
    Some(2 * end.len() + usize::from(bare.is_none()))
}

/// The files that fit `case` best, and no other case better. Each has a case that it fits as well.
fn candidates<'a, 'b>(
    case: &Case,
    gathered: &'a Gathered,
    cases: &'b [Case],
) -> Vec<(&'a String, Option<&'b Case>)> {
    let fitting = gathered.files.iter().filter_map(|file| {
        let path = format!("/{}/{file}", gathered.wrapper).to_lowercase();
        let own = fit(case, &path)?;
        let mut others = cases.iter().filter(|other| other.name != case.name);
        others
            .clone()
            .all(|it| fit(it, &path) <= Some(own))
            .then_some(())?;
        let rival = others.find(|it| it.handed_in_points.is_some() && fit(it, &path) == Some(own));
        Some((own, file, rival))
    });
    let fitting: Vec<_> = fitting.collect();
    let best = fitting.iter().map(|it| it.0).max();
    let best = fitting.into_iter().filter(|it| Some(it.0) == best);
    best.map(|(_, file, rival)| (file, rival)).collect()
}

pub fn is_handed_in(case: &Case, gathered: &Gathered, cases: &[Case]) -> bool {
    !candidates(case, gathered, cases).is_empty()
}

/// `printed` is the digest of what the student's program printed on the case.
pub fn check(
    staff: &Staff<'_>,
    (case, max_score): (&Case, Points),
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
    let (names, rivals): (Vec<_>, Vec<_>) = candidates(case, gathered, &staff.assignment.cases)
        .into_iter()
        .unzip();
    if let Some(rival) = rivals.into_iter().flatten().next() {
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
