//! GitHub Actions: the step summary, and annotations on source lines.

use std::io::{self, Write};

use maud::{Markup, html};
use model::StudentReport;
use model::SubmissionReport;
use model::notebook::is_notebook;

use super::view::{ReportView, SubmissionView, phrases};
use super::{escape, plain};

/// GitHub drops a summary of over 1 MiB, and escaping makes a text up to six times as long.
const MAX_SUMMARY_TEXT_BYTES: usize = 100 << 10;
const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 160;
/// GitHub shows no more per step.
const MAX_ANNOTATIONS: usize = 10;
const MAX_ANNOTATION_CHARS: usize = 4000;

/// Writes Markdown made of HTML blocks, inside which a student's text is not read as Markdown.
pub fn write_github_summary(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let report = ReportView::new(report);
    let submission = report.submissions.first();
    let outcome = submission.map(SubmissionView::outcome).unwrap_or_default();
    let text = plain::summary_text(&report)?;
    let kept = &text[..text.floor_char_boundary(MAX_SUMMARY_TEXT_BYTES)];
    let blocks = [
        html! { h2 { (cell(report.title)) ": " (outcome) } },
        html! { pre { (kept) @if kept.len() < text.len() { "…" } } },
        submission.map(case_table).unwrap_or_default(),
    ];
    for block in blocks {
        write!(out, "{}\n\n", block.into_string())?;
    }
    Ok(())
}

fn case_table(submission: &SubmissionView) -> Markup {
    let cases = submission.cases_failed_first();
    html! {
        table {
            tr { th { "Case" } th { "Verdict" } th { "CPU time" } th { "Memory" } }
            @for case in cases.iter().take(MAX_ROWS) {
                tr {
                    td { code { (cell(case.name)) } }
                    td {
                        @if case.verdict.passed() { "✅ " } @else { "❌ " }
                        (case.verdict.meaning())
                    }
                    td { @if let Some(cpu) = case.cpu_time() { (cpu) } }
                    td { @if let Some(memory) = case.memory() { (memory) } }
                }
            }
            @if cases.len() > MAX_ROWS {
                tr { td colspan="4" { "and " (cases.len() - MAX_ROWS) " more" } }
            }
        }
    }
}

fn cell(text: &str) -> String {
    escape::shortened(&escape::one_line(text), MAX_CELL_CHARS).into_owned()
}

/// Writes the workflow commands that mark the lines of compile errors and findings.
pub fn write_github_annotations(report: &StudentReport, out: &mut dyn Write) -> io::Result<()> {
    let report = ReportView::new(report);
    let annotations = report.submissions.iter().flat_map(annotations);
    for annotation in annotations.take(MAX_ANNOTATIONS) {
        writeln!(out, "{}", annotation.command())?;
    }
    Ok(())
}

struct Annotation<'a> {
    title: String,
    work: &'a SubmissionReport,
    folder: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    message: &'a str,
}

fn annotations<'a>(submission: &SubmissionView<'a>) -> Vec<Annotation<'a>> {
    let folder = submission.source_folder;
    let mut annotations = Vec::new();
    for error in submission
        .builds
        .iter()
        .flat_map(|build| &build.diagnostics)
    {
        annotations.push(Annotation {
            title: "Compile error".to_owned(),
            work: submission.report(),
            folder,
            file: Some(&error.file),
            line: Some(error.line),
            message: &error.message,
        });
    }
    for finding in submission.findings {
        annotations.push(Annotation {
            title: format!("Rule {}", finding.rule),
            work: submission.report(),
            folder,
            file: finding.file.as_deref(),
            line: finding.line,
            message: &finding.message,
        });
    }
    annotations
}

impl Annotation<'_> {
    fn command(&self) -> String {
        let mut properties = Vec::new();
        let mut message = self.message.to_owned();
        if let Some(path) = self.path().filter(|path| !is_notebook(path)) {
            properties.push(format!("file={}", escape_property(&path)));
            if let Some(line) = self.line {
                properties.push(format!("line={line}"));
            }
        } else if let Some(location) = phrases::location(self.work, self.file, self.line) {
            // The file is a notebook or in an archive, where GitHub cannot point.
            message = format!("{location}: {message}");
        }
        properties.push(format!("title={}", escape_property(&self.title)));
        let message = escape::lines(&message);
        let message = escape_data(&escape::shortened(&message, MAX_ANNOTATION_CHARS));
        format!("::error {}::{message}", properties.join(","))
    }

    fn path(&self) -> Option<String> {
        let file = self.file?;
        let path = match self.folder? {
            "" => file.to_owned(),
            folder => format!("{}/{file}", folder.trim_end_matches('/')),
        };
        Some(path.trim_start_matches("./").to_owned())
    }
}

fn escape_data(printable: &str) -> String {
    printable
        .replace("##[", r"##\x5b")
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(&escape::one_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
