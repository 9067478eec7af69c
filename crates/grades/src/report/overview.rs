//! A class at a glance: the figures behind its page and its summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lms::FeedbackZip;
use model::text::plural;
use model::{Points, Report, Slip, Status, SubmissionReport, Verdict, Zero, tally};

use super::groups::{groups, shared};
use super::reviews::Reviews;
use super::words;

const BANDS: usize = 10;

pub const EVERYBODY_FAILS: &str = "check the input, the expected output and the limits";

/// Students are indexes into `Report::submissions`, and cases into `Report::cases`.
pub struct Overview {
    pub reviews: Vec<Reviews>,
    /// The largest group first.
    pub zeros: Vec<(Zero, Vec<usize>)>,
    /// Those who have points, and lose the rest to one slip.
    pub slips: Vec<(Zero, Vec<usize>)>,
    pub missing: Vec<usize>,
    /// Graded students who have a blank manual mark.
    pub unmarked: Vec<usize>,
    graded: usize,
    /// The automatic scores, rising.
    pub scores: Vec<Points>,
    pub max_score: Points,
    pub cases: Vec<CaseRate>,
    pub identical_sources: Vec<Vec<usize>>,
    pub notes: Vec<String>,
}

/// How the graded students did on one case.
pub struct CaseRate {
    pub case: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
    pub passed: usize,
    pub judged: usize,
    /// Those whose program ran and did not pass.
    pub failed: usize,
}

pub struct Band {
    pub label: String,
    pub students: usize,
}

/// Students whose programs gave one wrong output.
pub struct SameOutput {
    pub case: usize,
    pub students: Vec<usize>,
}

impl Overview {
    pub fn of(report: &Report) -> Self {
        let students = &report.submissions;
        let select = |wanted: &dyn Fn(&SubmissionReport) -> bool| -> Vec<usize> {
            let all = 0..students.len();
            all.filter(|&index| wanted(&students[index])).collect()
        };
        let mut scores: Vec<Points> = students.iter().filter_map(words::score).collect();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        let maxima = students.iter().map(|student| student.max_score.0);
        Self {
            reviews: Reviews::of(report),
            zeros: groups(report, SubmissionReport::zero),
            slips: groups(report, |student| {
                let is_slip = |it: &Zero| matches!(it, Zero::Slip(slip) if *slip != Slip::NoOutput);
                words::score(student).filter(|_| student.zero().is_none())?;
                student.usual_failure().filter(is_slip)
            }),
            missing: select(&|student| student.status == Status::Missing),
            unmarked: select(&is_unmarked),
            graded: select(&|student| student.status == Status::Graded).len(),
            scores,
            max_score: Points(maxima.fold(0.0, f64::max)),
            cases: (0..report.cases.len())
                .map(|case| CaseRate::of(report, case))
                .collect(),
            identical_sources: shared(report, |student| student.source_digest.as_deref()),
            notes: (report.notes.iter().cloned())
                .chain(FeedbackZip::left_out_note(report, super::FEEDBACK))
                .collect(),
        }
    }

    pub fn review_count(&self) -> usize {
        self.reviews.iter().map(Reviews::count).sum()
    }

    /// The zeros and the slips, each under its heading.
    pub fn losses(&self) -> impl Iterator<Item = (String, &[(Zero, Vec<usize>)])> {
        let all = [
            (&self.zeros, "with a zero"),
            (
                &self.slips,
                "who lost points only to the form of their output",
            ),
        ];
        all.into_iter()
            .filter(|it| !it.0.is_empty())
            .map(|(groups, what)| {
                let count = groups.iter().map(|(_, students)| students.len()).sum();
                (format!("{} {what}", plural(count, "student")), &groups[..])
            })
    }

    /// `30 students: 27 graded, 2 to review, 1 missing`.
    pub fn headcount(&self) -> String {
        let (graded, reviews, missing) = (self.graded, self.review_count(), self.missing.len());
        let all = plural(graded + reviews + missing, "student");
        format!("{all}: {graded} graded, {reviews} to review, {missing} missing")
    }

    pub fn median(&self) -> Option<Points> {
        let last = self.scores.len().checked_sub(1)?;
        Some((self.scores[last / 2] + self.scores[last.div_ceil(2)]) * 0.5)
    }

    pub fn mean(&self) -> Option<Points> {
        let (sum, count) = (
            self.scores.iter().copied().sum::<Points>(),
            self.scores.len(),
        );
        (count > 0).then(|| sum * (1.0 / count as f64))
    }

    /// Students per tenth of the maximum, rising, and then those with full marks.
    pub fn distribution(&self) -> Vec<Band> {
        let band = |index: usize| Band {
            label: match index * 100 / BANDS {
                100 => "100%".to_owned(),
                from => format!("{from}-{}%", from + 100 / BANDS - 1),
            },
            students: 0,
        };
        let mut bands: Vec<Band> = (0..=BANDS).map(band).collect();
        for score in &self.scores {
            let share = if *score >= self.max_score {
                1.0
            } else {
                score.0 / self.max_score.0
            };
            // A share that is a hair under a boundary by rounding belongs above it.
            bands[((share * BANDS as f64 + 1e-9) as usize).min(BANDS)].students += 1;
        }
        bands
    }

    /// The cases that somebody's program failed, the most failed first.
    pub fn most_failed(&self) -> Vec<&CaseRate> {
        let mut failed: Vec<_> = self.cases.iter().filter(|rate| rate.failed > 0).collect();
        failed.sort_by_key(|rate| Reverse(rate.failed));
        failed
    }
}

impl CaseRate {
    fn of(report: &Report, case: usize) -> Self {
        let graded = (report.submissions.iter()).filter(|student| student.status == Status::Graded);
        let verdicts = tally(graded.filter_map(|it| Some(it.cases.get(case)?.verdict)));
        let count = |wanted: fn(Verdict) -> bool| {
            let counts = verdicts.iter().filter(|(verdict, _)| wanted(**verdict));
            counts.map(|(_, count)| count).sum()
        };
        Self {
            case,
            passed: count(Verdict::passed),
            judged: count(|_| true),
            failed: count(Verdict::is_failure),
            verdicts,
        }
    }

    /// Then the case itself may be wrong.
    pub fn everybody_fails(&self) -> bool {
        self.passed == 0 && self.failed > 1
    }

    /// `12 WA, 3 TLE`.
    pub fn failures(&self) -> String {
        let failures = self
            .verdicts
            .iter()
            .filter(|(verdict, _)| !verdict.passed());
        let counts = failures.map(|(verdict, count)| format!("{count} {verdict}"));
        counts.collect::<Vec<_>>().join(", ")
    }
}

pub fn is_unmarked(student: &SubmissionReport) -> bool {
    let mut manual = student
        .mark
        .iter()
        .filter(|mark| mark.grade.is_none())
        .flat_map(|mark| &mark.manual);
    student.status == Status::Graded && manual.any(|item| item.score.is_none())
}

/// The largest groups first.
pub fn same_outputs(report: &Report) -> Vec<SameOutput> {
    let mut groups = Vec::new();
    for case in 0..report.cases.len() {
        let by_output = shared(report, |student| {
            let result = student.cases.get(case)?;
            let digest = result.detail.as_ref()?.output_digest.as_deref();
            digest.filter(|_| result.verdict == Verdict::WrongAnswer)
        });
        groups.extend((by_output.into_iter()).map(|students| SameOutput { case, students }));
    }
    groups.sort_by_key(|group| Reverse(group.students.len()));
    groups
}
