//! Phrases and figures that several formats share.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use model::text::{pattern, plural, printable, printable_lines, shell_line, shown};
use model::{
    Bytes, CaseInfo, CaseResult, DiffLine, Finding, HandedInOutput, Lateness, Place, Points,
    Report, Status, SubmissionReport, TimeSpan, Verdict,
};

use super::names::SOURCES;

/// How many failures a file explains in full. The rest get a line each.
pub const MOST_EXPLAINED: usize = 200;

/// [`printable`], without a copy where there is nothing to escape.
pub fn one_line(text: &str) -> Cow<'_, str> {
    unless_plain(text, printable)
}

pub fn lines(text: &str) -> Cow<'_, str> {
    unless_plain(text, printable_lines)
}

fn unless_plain<'a>(text: &'a str, escaped: fn(&'a str) -> String) -> Cow<'a, str> {
    match text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => text.into(),
        false => escaped(text).into(),
    }
}

pub fn shortened(text: &str, most_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The automatic score, which only a graded submission has.
pub fn score(submission: &SubmissionReport) -> Option<Points> {
    (submission.score).filter(|_| submission.status == Status::Graded)
}

/// Whether the single cases have points to show.
pub fn scores_cases(report: &Report, submission: &SubmissionReport) -> bool {
    score(submission).is_some() && report.cases.iter().any(|it| it.max_score > Points::ZERO)
}

/// The final grade, which a filtered report does not have.
pub fn grade(report: &Report, submission: &SubmissionReport) -> Option<Points> {
    let whole = submission.status == Status::Graded && report.filter.is_empty();
    submission.mark.as_ref()?.grade.filter(|_| whole)
}

/// `10 / 15`, or why there is no score.
pub fn outcome(submission: &SubmissionReport) -> String {
    match (score(submission), submission.status) {
        (Some(_), _) if submission.max_score == Points::ZERO => passed(submission),
        (Some(score), _) => out_of(score, submission.max_score),
        (None, Status::Missing) => "nothing handed in".to_owned(),
        (None, _) => "no score yet".to_owned(),
    }
}

/// `10 / 15`. What is worth nothing has no such fraction.
pub fn out_of(earned: Points, most: Points) -> String {
    match (earned == Points::ZERO, most == Points::ZERO) {
        (true, true) => "no points".to_owned(),
        (false, true) => earned.to_string(),
        _ => format!("{earned} / {most}"),
    }
}

/// `+2`, `−5`, or nothing for an item that is only a remark.
pub fn signed(points: Points) -> String {
    match points.0 {
        0.0 => String::new(),
        ..0.0 => format!("−{}", Points(-points.0)),
        _ => format!("+{points}"),
    }
}

pub fn dates(late: &Lateness) -> Option<String> {
    let dates = late.dates.as_ref()?;
    let [due, submitted] =
        [dates.due, dates.submitted].map(|it| it.strftime("%a %-d %b %Y, %H:%M"));
    let zone = dates
        .time_zone
        .as_ref()
        .map_or_else(String::new, |it| format!(" ({it})"));
    Some(format!("Due {due}; handed in {submitted}{zone}"))
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Graded => "graded",
        Status::Review => "review",
        Status::Missing => "missing",
    }
}

pub fn review_reason(submission: &SubmissionReport) -> &str {
    (submission.review_reason.as_deref()).unwrap_or("a person must look at this submission")
}

/// The first note for the staff that fits a line. Longer ones are on the student's staff page.
pub fn staff_remark(student: &SubmissionReport) -> Option<&str> {
    student
        .staff_notes
        .iter()
        .map(String::as_str)
        .find(|it| !it.contains('\n'))
}

/// `would get 8 / 10`.
pub fn proposal(submission: &SubmissionReport) -> Option<String> {
    let proposal =
        (submission.proposal.as_ref()).filter(|_| submission.status == Status::Review)?;
    Some(format!(
        "would get {}",
        out_of(proposal.score, submission.max_score)
    ))
}

/// Says so where a report covers only part of the work.
pub fn partial(report: &Report) -> Option<String> {
    let filter = (!report.filter.is_empty()).then(|| {
        let globs = report.filter.join(", ");
        format!("Only the cases that match {globs} were run, so this is not a whole grade.")
    });
    let shard = (report.shard.as_ref()).map(|shard| {
        let (index, count) = (shard.index, shard.count);
        format!("This is shard {index} of {count}; `autograde merge` joins them.")
    });
    let both: Vec<String> = filter.into_iter().chain(shard).collect();
    (!both.is_empty()).then(|| both.join(" "))
}

pub fn message(result: &CaseResult) -> &str {
    (result.message.as_deref()).unwrap_or(result.verdict.meaning())
}

/// `main.cpp:3`.
pub fn place_of(file: &Option<String>, line: Option<u32>) -> Option<String> {
    Place::of(file, line).map_or_else(|| file.clone(), |it| Some(it.to_string()))
}

pub fn crash(result: &CaseResult) -> Option<&Place> {
    result.detail.as_ref()?.crash.as_ref()
}

/// The sanitizer's words, or else the runtime's, or else the grader's.
pub fn crash_reason(result: &CaseResult) -> &str {
    let told = result.detail.as_deref().and_then(|detail| {
        if let Some(explanation) = &detail.explanation {
            let place = detail.crash.as_ref().map_or_else(String::new, |it| format!("{it}: "));
            return explanation.strip_prefix(&place).or(Some(explanation));
        }
        let last_words = pattern!(
            r"(?m)(?:^(?:Exception in thread .*?\x22 |Caused by: |Unhandled exception\. )?([\w.$]*(?:Error|Exception)(?:: .*)?)|^panic: (.*)|panicked at .*:\n(.*)|(Assertion .*))$"
        );
        let found = last_words.captures_iter(&detail.stderr.as_ref()?.text).last()?;
        Some(found.iter().skip(1).flatten().next()?.as_str())
    });
    told.unwrap_or(message(result))
}

/// What a student can do who fails only cases of which nothing is shown, and a command for it.
pub fn advice(report: &Report, submission: &SubmissionReport) -> Option<(String, Option<String>)> {
    let mut failed = failures(report, submission);
    failed.retain(|it| it.result.verdict != Verdict::JudgeError);
    failed.first().filter(|it| it.is_withheld())?;
    let hints = [
        (
            Verdict::WrongAnswer,
            " For a wrong answer, try the edges of what the task allows: the smallest and largest values, ties, and inputs with no answer.",
        ),
        (
            Verdict::RuntimeError,
            " For a crash, try the smallest and the largest input, and check array bounds and the depth of recursion.",
        ),
        (
            Verdict::TimeLimit,
            " For the time limit, time the program on the largest input that the task allows, and look for a loop that may never end.",
        ),
        (
            Verdict::MemoryLimit,
            " For the memory limit, work out what the program stores for the largest input.",
        ),
        (
            Verdict::OutputLimit,
            " For the output limit, look for debugging output, and for a loop that prints without end.",
        ),
    ];
    let mut text =
        "Only hidden cases fail, so the visible ones do not show the mistake.".to_owned();
    let applies = |verdict| failed.iter().any(|it| it.result.verdict == verdict);
    text.extend(hints.iter().filter(|it| applies(it.0)).map(|it| it.1));
    let command = submission.stress_problem.as_ref().and_then(|problem| {
        let path = submission.rerun.get(2).filter(|it| !it.starts_with('-'))?;
        let root = submission
            .rerun
            .windows(2)
            .filter(|it| it[0] == "-C")
            .flatten();
        let words = ["autograde", "stress", path, "--problem", problem];
        Some(shell_line(&Vec::from_iter(
            words.into_iter().chain(root.map(String::as_str)),
        )))
    });
    text.extend(
        command
            .as_ref()
            .map(|_| " This command looks for a small input on which the program fails:"),
    );
    Some((text, command))
}

/// The command with which the staff judge a student again, from the folder where they ran `grade`.
pub fn staff_rerun(student: &SubmissionReport, reports: &Path, stem: &str) -> Vec<String> {
    let start = [
        "autograde".to_owned(),
        "run".to_owned(),
        shown(&reports.join(SOURCES).join(stem)),
    ];
    let words = start.into_iter().chain(student.staff_flags.iter().cloned());
    words.filter(|_| !student.rerun.is_empty()).collect()
}

/// `main.cpp:3: uses std::stack (stl-containers, -5 points)`.
pub fn finding(finding: &Finding) -> String {
    let place =
        place_of(&finding.file, finding.line).map_or_else(String::new, |place| place + ": ");
    let cost = if finding.penalty > Points::ZERO {
        format!(", -{}", points(finding.penalty))
    } else {
        String::new()
    };
    format!("{place}{} ({}{cost})", finding.message, finding.rule)
}

pub fn points(points: Points) -> String {
    format!("{points} point{}", if points.0 == 1.0 { "" } else { "s" })
}

pub fn span(milliseconds: f64) -> TimeSpan {
    TimeSpan(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or_default())
}

pub fn cpu(result: &CaseResult) -> Option<TimeSpan> {
    result.cpu_ms.map(span)
}

/// Stands for no more memory than the language's runtime takes by itself, which is not counted.
pub const LEAST_MEMORY: &str = "minimal";

pub fn memory(result: &CaseResult) -> Option<String> {
    result.memory_kib.map(|kib| match kib {
        0 => LEAST_MEMORY.to_owned(),
        _ => Bytes::kib(kib).to_string(),
    })
}

/// How much of `limit` the run used, where 1 is all.
pub fn memory_share(result: &CaseResult, limit: Bytes) -> f64 {
    result.memory_kib.unwrap_or(0) as f64 * 1024.0 / limit.0 as f64
}

/// `8 of 10 cases passed`.
pub fn passed(submission: &SubmissionReport) -> String {
    let all = plural(submission.cases.len(), "case");
    let passed = submission.cases.iter().filter(|it| it.verdict.passed());
    format!("{} of {all} passed", passed.count())
}

/// A case, with one submission's result.
#[derive(Clone, Copy)]
pub struct CaseView<'a> {
    pub index: usize,
    pub case: &'a CaseInfo,
    pub result: &'a CaseResult,
}

impl CaseView<'_> {
    /// Whether all but the verdict and score was taken out.
    pub fn is_withheld(&self) -> bool {
        self.case.hidden && self.case.limits.is_none()
    }

    /// The command that runs this case alone.
    pub fn rerun(&self, submission: &SubmissionReport) -> Option<String> {
        if submission.rerun.is_empty() || self.is_withheld() {
            return None;
        }
        let glob = globset::escape(&self.case.name.replace('\\', r"\\"));
        let mut command = submission.rerun.clone();
        command.extend(self.case.hidden.then(|| "--show-hidden".to_owned()));
        if glob.starts_with('-') {
            command.push(format!("--filter={glob}"));
        } else {
            command.extend(["--filter".to_owned(), glob]);
        }
        Some(shell_line(&command))
    }
}

pub fn judged<'a>(
    report: &'a Report,
    submission: &'a SubmissionReport,
) -> impl Iterator<Item = CaseView<'a>> + Clone {
    let pairs = report.cases.iter().zip(&submission.cases).enumerate();
    pairs.map(|(index, (case, result))| CaseView {
        index,
        case,
        result,
    })
}

/// The failures, those that have something to show first.
pub fn failures<'a>(report: &'a Report, submission: &'a SubmissionReport) -> Vec<CaseView<'a>> {
    let all = judged(report, submission);
    let mut failures: Vec<_> = all.filter(|it| it.result.verdict.is_failure()).collect();
    failures.sort_by_key(CaseView::is_withheld);
    failures
}

/// A diff's line in pieces, each with whether it differs. A range that does not fit is ignored.
pub fn pieces(line: &DiffLine) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for &(start, end) in &line.changed {
        let (start, end) = (start as usize, end as usize);
        if let (Some(same), Some(changed)) = (line.text.get(done..start), line.text.get(start..end))
        {
            pieces.extend([(same, false), (changed, true)]);
            done = end;
        }
    }
    pieces.push((&line.text[done..], false));
    pieces.retain(|(text, _)| !text.is_empty());
    pieces
}

/// Whether the student's own page withholds something about a failure.
pub fn has_staff_page(report: &Report, student: &SubmissionReport) -> bool {
    let mut outputs = student.handed_in_outputs.iter();
    let is_hidden = |name: &str| (report.cases.iter()).any(|case| case.hidden && case.name == name);
    !student.staff_notes.is_empty()
        || judged(report, student).any(|it| {
            (it.case.hidden && it.result.verdict.is_failure())
                || (it.result.detail.as_ref()).is_some_and(|detail| detail.judge_message.is_some())
        })
        || outputs.any(|output| !output.verdict.passed() && is_hidden(&output.case))
}

pub fn output_message(output: &HandedInOutput) -> &str {
    (output.message.as_deref()).unwrap_or(output.verdict.meaning())
}
