//! A class's figures: the spread of its scores, and the pass rate of each case.

use std::collections::BTreeMap;

use model::{CaseInfo, Points, Status, Verdict, tally};

use super::SubmissionView;

/// The bands below full marks.
const BANDS: usize = 10;

/// The automatic scores of the graded students.
pub(crate) struct ScoreSummary {
    pub max: Points,
    /// `None` if nobody has a score, like the mean.
    pub median: Option<Points>,
    pub mean: Option<Points>,
    /// Those with full marks or more, and then one band for each tenth of the maximum, falling.
    pub bands: Vec<Band>,
}

pub(crate) struct Band {
    pub label: String,
    pub students: usize,
}

impl ScoreSummary {
    /// `None` if the automatic part is worth nothing.
    pub(super) fn of(students: &[SubmissionView]) -> Option<Self> {
        let maxima = students.iter().map(|student| student.max_score.0);
        let max = Points(maxima.fold(0.0, f64::max));
        if max == Points::ZERO {
            return None;
        }
        let mut scores: Vec<Points> = students.iter().filter_map(|it| it.score).collect();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(Self {
            max,
            median: median(&scores),
            mean: mean(&scores),
            bands: bands(&scores, max),
        })
    }

    /// The number of students in the fullest band, and at least 1, to scale the bars by.
    pub(crate) fn tallest_band(&self) -> usize {
        let counts = self.bands.iter().map(|band| band.students);
        counts.fold(1, usize::max)
    }
}

fn median(sorted: &[Points]) -> Option<Points> {
    let last = sorted.len().checked_sub(1)?;
    Some((sorted[last / 2] + sorted[last.div_ceil(2)]) * 0.5)
}

fn mean(scores: &[Points]) -> Option<Points> {
    let sum: Points = scores.iter().copied().sum();
    (!scores.is_empty()).then(|| sum * (1.0 / scores.len() as f64))
}

fn bands(scores: &[Points], max: Points) -> Vec<Band> {
    let mut counts = [0; BANDS + 1];
    for score in scores {
        // A share that is just under a boundary because of rounding belongs above it.
        let band = (score.0 / max.0 * BANDS as f64 + 1e-9) as usize;
        counts[band.min(BANDS)] += 1;
    }
    let mut bands = Vec::new();
    for (band, students) in counts.into_iter().enumerate().rev() {
        let label = match band * 100 / BANDS {
            100 if scores.iter().any(|score| *score > max) => "100%+".to_owned(),
            100 => "100%".to_owned(),
            from => format!("{from}-{}%", from + 100 / BANDS - 1),
        };
        bands.push(Band { label, students });
    }
    bands
}

/// How the graded students did on one case.
pub(crate) struct CaseRate<'a> {
    pub name: &'a str,
    pub is_hidden: bool,
    pub judged: usize,
    pub passed: usize,
    /// Those whose program ran and did not pass.
    pub failed: usize,
    gave_points: bool,
    verdicts: BTreeMap<Verdict, usize>,
}

impl<'a> CaseRate<'a> {
    /// What follows "Everybody fails NAME".
    pub(crate) const SUSPICION: &'static str =
        ", so it may be wrong: check the input, the expected output and the limits.";

    pub(super) fn new(index: usize, case: &'a CaseInfo, students: &[SubmissionView]) -> Self {
        let verdicts = tally(
            students
                .iter()
                .filter(|student| student.status == Status::Graded)
                .filter_map(|student| Some(student.cases.get(index)?.verdict)),
        );
        let count = |is_counted: fn(Verdict) -> bool| {
            let counted = verdicts.iter().filter(|(verdict, _)| is_counted(**verdict));
            counted.map(|(_, count)| count).sum()
        };
        Self {
            name: case.label(),
            is_hidden: case.hidden,
            judged: verdicts.values().sum(),
            passed: count(Verdict::passed),
            failed: count(Verdict::is_failure),
            gave_points: students
                .iter()
                .filter_map(|student| student.cases.get(index))
                .any(|result| result.score > Points::ZERO),
            verdicts,
        }
    }

    /// If so, the case itself may be wrong.
    pub(crate) fn everybody_fails(&self) -> bool {
        self.passed == 0 && self.failed > 1 && !self.gave_points
    }

    /// `12 WA, 3 TLE`.
    pub(crate) fn failures(&self) -> String {
        let mut parts = Vec::new();
        for (verdict, count) in &self.verdicts {
            if !verdict.passed() {
                parts.push(format!("{count} {verdict}"));
            }
        }
        parts.join(", ")
    }
}
