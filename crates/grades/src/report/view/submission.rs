//! One submission.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use model::text::{plural, shell_line, shown};
use model::{
    BuildReport, CaseInfo, Cause, Finding, Points, Report, SourceEdit, Status, SubmissionReport,
    TimeSpan, Verdict, tally,
};

use super::{
    CaseView, Crash, Disclosure, LineNote, MarkView, Memory, OutputView, Tone, line_notes, phrases,
};

#[derive(Clone)]
pub(crate) struct SubmissionView<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub status: Status,
    /// The automatic score, which only a graded submission has.
    pub score: Option<Points>,
    pub max_score: Points,
    /// Present exactly if the status is [`Status::Review`].
    pub review: Option<ReviewView<'a>>,
    pub mark: Option<MarkView<'a>>,
    pub cases: Vec<CaseView<'a>>,
    pub outputs: Vec<OutputView<'a>>,
    /// Whether the single cases have points to show.
    pub shows_case_points: bool,
    pub builds: &'a [BuildReport],
    pub edits: &'a [SourceEdit],
    pub findings: &'a [Finding],
    pub notes: &'a [String],
    pub staff_notes: &'a [String],
    /// The submission's folder as a CI service knows it. An archive has none.
    pub source_folder: Option<&'a str>,
    /// The command that judges the submission again. It is empty if there is none.
    pub rerun: Cow<'a, [String]>,
    /// Whether that command is for the staff, who have the hidden cases.
    pub reruns_for_staff: bool,
    is_filtered: bool,
    pub(super) all_cases: &'a [CaseInfo],
    pub(super) submission: &'a SubmissionReport,
}

#[derive(Clone)]
pub(crate) struct ReviewView<'a> {
    pub cause: Cause,
    pub reason: &'a str,
    /// `would get 8 / 10`, if the grader has a score to propose.
    pub proposal: Option<String>,
}

/// The figure at the top of a page.
#[derive(Debug, PartialEq)]
pub(crate) struct Headline {
    pub label: &'static str,
    pub earned: Points,
    pub max: Points,
}

/// Why a graded submission has no final grade.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MissingGrade {
    BlankMark,
    UnknownLateness,
}

/// The cases that were not run for one reason, which is told once.
pub(crate) struct NotRun<'a> {
    pub verdict: Verdict,
    pub count: usize,
    pub message: &'a str,
}

impl<'a> ReviewView<'a> {
    fn of(submission: &'a SubmissionReport) -> Option<Self> {
        if submission.status != Status::Review {
            return None;
        }
        let reason = submission.review_reason.as_deref();
        let proposal = submission.proposal.as_ref().map(|proposal| {
            let score = phrases::out_of(proposal.score, submission.max_score);
            format!("would get {score}")
        });
        Some(Self {
            cause: submission.review_cause.unwrap_or(Cause::Upload),
            reason: reason.unwrap_or("a person must look at this submission"),
            proposal,
        })
    }
}

/// The score and the grade.
impl<'a> SubmissionView<'a> {
    pub(crate) fn report(&self) -> &'a SubmissionReport {
        self.submission
    }

    pub(crate) fn new(report: &'a Report, submission: &'a SubmissionReport) -> Self {
        let is_graded = submission.status == Status::Graded;
        let is_filtered = !report.filter.is_empty();
        let score = if is_graded { submission.score } else { None };
        let results = report.cases.iter().zip(&submission.cases).enumerate();
        let cases =
            results.map(|(index, (case, result))| CaseView::new(index, case, result, submission));
        let outputs = submission.handed_in_outputs.iter();
        let outputs = outputs.map(|output| OutputView::new(&report.cases, output));
        let mark = submission.mark.as_ref();
        let cases_have_points = report.cases.iter().any(|case| case.max_score.0 > 0.0);
        Self {
            id: &submission.id,
            name: &submission.name,
            status: submission.status,
            score,
            max_score: submission.max_score,
            review: ReviewView::of(submission),
            mark: mark.map(|mark| MarkView::new(mark, submission, is_graded && !is_filtered)),
            cases: cases.collect(),
            outputs: outputs.collect(),
            shows_case_points: score.is_some() && cases_have_points,
            builds: &submission.builds,
            edits: &submission.edits,
            findings: &submission.findings,
            notes: &submission.notes,
            staff_notes: &submission.staff_notes,
            source_folder: submission.source_folder.as_deref(),
            rerun: Cow::Borrowed(&submission.rerun),
            reruns_for_staff: false,
            is_filtered,
            all_cases: &report.cases,
            submission,
        }
    }

    /// The name, with the id where that says more.
    pub(crate) fn who(&self) -> String {
        self.submission.who()
    }

    /// Whether every case and handed-in output passed and no rule was broken.
    pub(crate) fn passed(&self) -> bool {
        self.submission.passed()
    }

    pub(crate) fn tone(&self) -> Tone {
        match self.status {
            Status::Graded if self.submission.passed_required(self.all_cases) => Tone::Good,
            Status::Graded => Tone::Bad,
            Status::Review | Status::Missing => Tone::Warning,
        }
    }

    /// Whether the automatic part can earn any.
    pub(crate) fn has_points(&self) -> bool {
        self.submission.best_score() > Points::ZERO
    }

    /// `Extra credit: 2 of 5 points, on top of the maximum`, if there is any to earn.
    pub(crate) fn extra_credit(&self) -> Option<String> {
        let most = self.submission.max_extra_credit;
        if self.score.is_none() || most.is_zero() {
            return None;
        }
        let cases = self.cases.iter().filter(|case| case.is_extra_credit());
        let outputs = self.outputs.iter().filter(|output| output.is_extra_credit);
        let scores = cases.map(|case| case.score);
        let earned: Points = scores.chain(outputs.map(|output| output.score)).sum();
        let most = phrases::points(most);
        Some(format!(
            "Extra credit: {earned} of {most}, which the maximum leaves out"
        ))
    }

    /// `10 / 15`, or why there is no score.
    pub(crate) fn outcome(&self) -> String {
        match self.score {
            Some(_) if !self.has_points() => self.cases_passed(),
            Some(score) => phrases::out_of(score, self.max_score),
            None if self.status == Status::Missing => "nothing handed in".to_owned(),
            None => "no score yet".to_owned(),
        }
    }

    /// The grade if there is one, or else the score, unless it is out of nothing.
    pub(crate) fn headline(&self) -> Option<Headline> {
        let (label, earned, max) = match &self.mark {
            Some(mark) => match mark.grade {
                Some(grade) => ("Grade", grade, mark.max_grade),
                None => ("Automatic part", self.score?, self.max_score),
            },
            None => ("Score", self.score?, self.max_score),
        };
        (max > Points::ZERO || self.has_points()).then_some(Headline { label, earned, max })
    }

    pub(crate) fn grade(&self) -> Option<Points> {
        self.mark.as_ref()?.grade
    }

    pub(crate) fn missing_grade(&self) -> Option<MissingGrade> {
        let mark = self.submission.mark.as_ref()?;
        if self.status != Status::Graded || mark.grade.is_some() {
            None
        } else if mark.manual.iter().any(|part| part.score.is_none()) {
            Some(MissingGrade::BlankMark)
        } else if self.is_filtered {
            None
        } else {
            Some(MissingGrade::UnknownLateness)
        }
    }

    pub(crate) fn has_blank_mark(&self) -> bool {
        self.missing_grade() == Some(MissingGrade::BlankMark)
    }

    /// `would get 8 / 10`.
    pub(crate) fn proposal(&self) -> Option<&str> {
        self.review.as_ref()?.proposal.as_deref()
    }

    pub(crate) fn decisions(&self) -> &'a [String] {
        self.mark.as_ref().map_or(&[], |mark| mark.decisions)
    }
}

/// The cases.
impl<'a> SubmissionView<'a> {
    /// `8 of 10 cases passed`.
    pub(crate) fn cases_passed(&self) -> String {
        let passed = self.cases.iter().filter(|case| case.verdict.passed());
        let all = plural(self.cases.len(), "case");
        format!("{} of {all} passed", passed.count())
    }

    /// The verdicts of the cases, and then of the handed-in outputs.
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.submission.verdicts()
    }

    /// How many cases have each verdict other than a pass.
    pub(crate) fn failure_counts(&self) -> BTreeMap<Verdict, usize> {
        let verdicts = self.cases.iter().map(|case| case.verdict);
        tally(verdicts.filter(|verdict| !verdict.passed()))
    }

    /// The cases that ran and failed, starting with those that have something to show.
    pub(crate) fn failures(&self) -> Vec<&CaseView<'a>> {
        let cases = self.cases.iter();
        let mut failures: Vec<_> = cases.filter(|case| case.verdict.is_failure()).collect();
        failures.sort_by_key(|case| case.is_withheld());
        failures
    }

    /// All cases, with those that passed last.
    pub(crate) fn cases_failed_first(&self) -> Vec<&CaseView<'a>> {
        let mut cases: Vec<_> = self.cases.iter().collect();
        cases.sort_by_key(|case| case.verdict.passed());
        cases
    }

    pub(crate) fn wrong_outputs(&self) -> Vec<&OutputView<'a>> {
        let outputs = self.outputs.iter();
        outputs.filter(|output| !output.verdict.passed()).collect()
    }

    pub(crate) fn not_run(&self) -> Vec<NotRun<'a>> {
        let mut groups = Vec::new();
        for verdict in [Verdict::CompileError, Verdict::Skipped] {
            let cases = || self.cases.iter().filter(|case| case.verdict == verdict);
            let count = cases().count();
            if count > 0 {
                let message = cases().find_map(CaseView::message);
                groups.push(NotRun {
                    verdict,
                    count,
                    message: message.unwrap_or(verdict.meaning()),
                });
            }
        }
        groups
    }

    /// The first case that took the most CPU time.
    pub(crate) fn slowest_case(&self) -> Option<(&'a str, TimeSpan)> {
        self.first_greatest(CaseView::cpu_time)
    }

    /// The first case that took the most memory.
    pub(crate) fn largest_case(&self) -> Option<(&'a str, Memory)> {
        self.first_greatest(CaseView::memory)
    }

    fn first_greatest<T: Ord + Copy>(
        &self,
        measure: fn(&CaseView<'a>) -> Option<T>,
    ) -> Option<(&'a str, T)> {
        // Of equal items, `max_by_key` returns the last.
        let last_first = self.cases.iter().rev();
        last_first
            .filter_map(|case| Some((case.name, measure(case)?)))
            .max_by_key(|&(_, measured)| measured)
    }

    /// The name and the crash of a case that failed like `case` and has been explained. Only one
    /// crash of a program is run again under a sanitizer.
    pub(crate) fn similar_crash(&self, case: &CaseView) -> Option<(&'a str, Crash<'a>)> {
        self.cases
            .iter()
            .filter(|other| other.verdict == Verdict::RuntimeError)
            .filter(|other| other.message() == case.message() && other.explanation().is_some())
            .find_map(|other| Some((other.name, other.crash()?)))
    }

    /// The command that runs this case alone.
    pub(crate) fn rerun_case(&self, case: &CaseView) -> Option<String> {
        // A student's copy of the assignment lacks a case that was hidden.
        let is_lacking = case.disclosure == Disclosure::Released && !self.reruns_for_staff;
        if self.rerun.is_empty() || case.is_withheld() || is_lacking {
            return None;
        }
        let mut command = self.rerun.to_vec();
        if case.is_hidden() {
            command.push("--show-hidden".to_owned());
        }
        let glob = case.glob();
        if glob.starts_with('-') {
            command.push(format!("--filter={glob}"));
        } else {
            command.extend(["--filter".to_owned(), glob]);
        }
        Some(shell_line(&command))
    }
}

/// The builds and the source.
impl<'a> SubmissionView<'a> {
    /// The builds without repeats, as each suite builds the same files again.
    pub(crate) fn distinct_builds(&self) -> Vec<&'a BuildReport> {
        let mut distinct: Vec<&BuildReport> = Vec::new();
        for build in self.builds {
            let is_repeat = distinct.iter().any(|earlier| {
                earlier.files == build.files
                    && earlier.language == build.language
                    && earlier.errors == build.errors
            });
            if !is_repeat {
                distinct.push(build);
            }
        }
        distinct
    }

    /// Whether the compiler's errors explain this case's verdict.
    pub(crate) fn is_explained_by_build(&self, case: &CaseView) -> bool {
        case.verdict == Verdict::CompileError
            && self.builds.iter().any(|build| build.errors.is_some())
    }

    pub(crate) fn line_notes(&self, file: &str) -> Vec<LineNote> {
        line_notes(self.submission, file)
    }
}

/// What only the staff see.
impl<'a> SubmissionView<'a> {
    /// The first note for the staff that fits a line. Longer ones are on the student's staff page.
    pub(crate) fn short_staff_note(&self) -> Option<&'a str> {
        let mut notes = self.staff_notes.iter().map(String::as_str);
        notes.find(|note| !note.contains('\n'))
    }

    /// Whether the student's own page withholds something that the staff would want to see.
    pub(crate) fn needs_staff_page(&self) -> bool {
        let case_needs_it = |case: &CaseView| {
            let judge_message = case.detail().and_then(|it| it.judge_message.as_ref());
            judge_message.is_some() || (case.is_hidden() && case.verdict.is_failure())
        };
        let output_needs_it = |output: &OutputView| output.is_hidden && !output.verdict.passed();
        let mut notebooks = self.submission.notebook_outputs.iter();
        !self.staff_notes.is_empty()
            || notebooks.any(|run| run.is_secret)
            || self.cases.iter().any(case_needs_it)
            || self.outputs.iter().any(output_needs_it)
    }

    /// The command with which the staff judge the copy of this submission in `folder`, from where
    /// they ran `grade`.
    pub(crate) fn staff_rerun(&self, folder: &Path) -> Option<Vec<String>> {
        if self.rerun.is_empty() {
            return None;
        }
        let mut command = vec!["autograde".to_owned(), "run".to_owned(), shown(folder)];
        command.extend_from_slice(&self.submission.staff_flags);
        Some(command)
    }
}
