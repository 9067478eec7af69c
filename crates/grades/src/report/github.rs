//! GitHub Actions: the step summary, and annotations on source lines.

use std::io::{self, Write};

use maud::{Markup, html};
use model::{Report, StudentReport, SubmissionReport};

use super::{plain, words};

/// GitHub drops a summary of over 1 MiB, and escaping makes a text up to six times as long.
const MOST_SUMMARY_TEXT_BYTES: usize = 100 << 10;
const MOST_ROWS: usize = 100;
const MOST_CELL_CHARS: usize = 160;
/// GitHub shows no more per step.
const MOST_ANNOTATIONS: usize = 10;
const MOST_ANNOTATION_CHARS: usize = 4000;

/// Markdown made of HTML blocks, inside which a student's text is not read as Markdown.
pub fn write_github_summary(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let run = report.submissions.first();
    let outcome = run.map(words::outcome).unwrap_or_default();
    let text = plain::summary_text(report)?;
    let kept = &text[..text.floor_char_boundary(MOST_SUMMARY_TEXT_BYTES)];
    let blocks = [
        html! { h2 { (cell(&report.title)) ": " (outcome) } },
        html! { pre { (kept) @if kept.len() < text.len() { "…" } } },
        run.map_or_else(Markup::default, |run| cases(report, run)),
    ];
    (blocks.iter()).try_for_each(|block| write!(out, "{}\n\n", block.0))
}

fn cases(report: &Report, submission: &SubmissionReport) -> Markup {
    let mut cases: Vec<_> = words::judged(report, submission).collect();
    cases.sort_by_key(|it| it.result.verdict.passed());
    html! {
        table {
            tr { th { "Case" } th { "Verdict" } th { "CPU time" } th { "Memory" } }
            @for result in cases.iter().take(MOST_ROWS).map(|it| it.result) {
                tr {
                    td { code { (cell(&result.name)) } }
                    td { (if result.verdict.passed() { "✅ " } else { "❌ " }) (result.verdict.meaning()) }
                    td { @if let Some(cpu) = words::cpu(result) { (cpu) } }
                    td { @if let Some(memory) = words::memory(result) { (memory) } }
                }
            }
            @if cases.len() > MOST_ROWS {
                tr { td colspan="4" { "and " (cases.len() - MOST_ROWS) " more" } }
            }
        }
    }
}

fn cell(text: &str) -> String {
    words::shortened(&words::one_line(text), MOST_CELL_CHARS).into_owned()
}

/// Workflow commands that mark the lines of compile errors and findings.
pub fn write_github_annotations(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let commands = report.submissions.iter().flat_map(|submission| {
        let diagnostics = submission.builds.iter().flat_map(|it| &it.diagnostics);
        let errors = diagnostics.map(|it| {
            let (file, line) = (Some(it.file.as_str()), Some(it.line));
            annotation(submission, "Compile error", file, line, &it.message)
        });
        errors.chain(submission.findings.iter().map(|it| {
            let title = format!("Rule {}", it.rule);
            annotation(submission, &title, it.file.as_deref(), it.line, &it.message)
        }))
    });
    (commands.take(MOST_ANNOTATIONS)).try_for_each(|command| writeln!(out, "{command}"))
}

fn annotation(
    submission: &SubmissionReport,
    title: &str,
    file: Option<&str>,
    line: Option<u32>,
    message: &str,
) -> String {
    let mut message = message.to_owned();
    let mut place = String::new();
    match (file, &submission.source_folder) {
        (Some(file), Some(folder)) => {
            let path = match folder.as_str() {
                "" => file.to_owned(),
                folder => format!("{}/{file}", folder.trim_end_matches('/')),
            };
            place = format!("file={},", property(path.trim_start_matches("./")));
            place.extend(line.map(|line| format!("line={line},")));
        }
        // The file is in an archive, where GitHub cannot point.
        (Some(file), None) => {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            message = format!("{file}{line}: {message}");
        }
        (None, _) => {}
    }
    let message = words::lines(&message);
    let message = escaped(&words::shortened(&message, MOST_ANNOTATION_CHARS));
    format!("::error {place}title={}::{message}", property(title))
}

fn escaped(printable: &str) -> String {
    let inert = printable.replace("##[", r"##\x5b");
    inert.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    (escaped(&words::one_line(text)).replace(':', "%3A")).replace(',', "%2C")
}
