//! What a report says about single lines of a student's source.

use std::collections::BTreeMap;

use model::SubmissionReport;
use model::text::listed;

use super::Crash;

/// The most serious comes first, and gives its line the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    CompileError,
    Crash,
    Finding,
    Comment,
    /// Only colours the line.
    Marked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineNote {
    /// From 1. A note on a line that the file lacks is shown after the last line.
    pub line: u32,
    pub kind: NoteKind,
    pub text: String,
}

impl LineNote {
    pub(crate) fn new(line: u32, kind: NoteKind, text: &str) -> Self {
        let text = text.to_owned();
        Self { line, kind, text }
    }
}

/// The compile errors, crashes, findings and comments that `submission` has on lines of `file`.
pub fn line_notes(submission: &SubmissionReport, file: &str) -> Vec<LineNote> {
    let mut notes = compile_errors(submission, file);
    notes.extend(crashes(submission, file));
    for finding in &submission.findings {
        if finding.file.as_deref() == Some(file)
            && let Some(line) = finding.line
        {
            notes.push(LineNote::new(line, NoteKind::Finding, &finding.message));
        }
    }
    for comment in submission.mark.iter().flat_map(|mark| &mark.comments) {
        if comment.file.as_deref() == Some(file)
            && let Some(line) = comment.line
        {
            notes.push(LineNote::new(line, NoteKind::Comment, &comment.text));
        }
    }
    notes
}

fn compile_errors(submission: &SubmissionReport, file: &str) -> Vec<LineNote> {
    // The course's file may have been built in place of the student's file of that name.
    let sources = &submission.sources;
    if !sources.is_empty() && !sources.iter().any(|source| source == file) {
        return Vec::new();
    }
    let builds = submission.builds.iter();
    builds
        .flat_map(|build| &build.diagnostics)
        .filter(|error| error.file == file)
        .map(|error| LineNote::new(error.line, NoteKind::CompileError, &error.message))
        .collect()
}

/// One note for each line, with the first crash's reason and the names of all its cases.
fn crashes(submission: &SubmissionReport, file: &str) -> Vec<LineNote> {
    let mut by_line: BTreeMap<u32, (Crash, Vec<&str>)> = BTreeMap::new();
    for result in &submission.cases {
        if let Some(crash) = Crash::of(result)
            && crash.place.file == file
        {
            let entry = by_line.entry(crash.place.line);
            let (_, cases) = entry.or_insert((crash, Vec::new()));
            cases.push(&result.name);
        }
    }
    let mut notes = Vec::new();
    for (line, (crash, cases)) in by_line {
        let text = format!("{} (on {})", crash.reason(), listed(cases));
        notes.push(LineNote::new(line, NoteKind::Crash, &text));
    }
    notes
}
