//! The students' files and results, to look at. A name from the page is only ever looked up in the
//! list of a student's files, and never joined to a path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use grades::report::html::{NoteKind, failures, line_notes, source_file};
use model::names::base_name;
use model::text::{content_digest, head_of, natural_order, printable};
use model::{Bytes, SubmissionReport};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::app::Graded;

/// Of text that is shown at once. A student's further files wait for a click.
const MOST_OPEN_BYTES: u64 = 200 << 10;
/// A larger text can only be saved.
const MOST_TEXT_BYTES: u64 = 2 << 20;
const SNIFFED_BYTES: u64 = 1024;

pub struct Shelf {
    pub graded: Graded,
    /// By id, with the index in the report.
    students: HashMap<String, (usize, Vec<Shelved>)>,
}

struct Shelved {
    name: String,
    path: PathBuf,
    size: u64,
    digest: Option<blake3::Hash>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Code,
    Pdf,
    /// A report in plain text.
    Prose,
    Picture,
    /// Inputs, outputs and the like.
    Data,
    /// What the desk cannot show.
    Other,
}

impl Shelf {
    pub fn new(graded: Graded) -> Self {
        let students = graded.report.submissions.par_iter().zip(&graded.sources);
        let students = (students.enumerate())
            .map(|(index, (student, folder))| (student.id.clone(), (index, list(student, folder))))
            .collect();
        Self { graded, students }
    }

    fn student(&self, id: &str) -> Result<(&SubmissionReport, &[Shelved])> {
        let (index, files) = self.students.get(id).context("no such student")?;
        Ok((&self.graded.report.submissions[*index], files))
    }

    /// The student's files, with the first texts as HTML, and their results.
    pub fn view(&self, id: &str) -> Result<Value> {
        let (student, files) = self.student(id)?;
        let (mut room, mut shown) = (MOST_OPEN_BYTES, Vec::new());
        for file in files {
            let is_open = matches!(file.kind, Kind::Code | Kind::Prose) && file.size <= room;
            room -= if is_open { file.size } else { 0 };
            let html = is_open.then(|| self.source(id, &file.name)).transpose()?;
            shown.push(json!({
                "name": file.name,
                "label": printable(&file.name),
                "size": Bytes(file.size).to_string(),
                "kind": file.kind,
                "html": html,
            }));
        }
        let passed = student.cases.iter().filter(|it| it.verdict.passed());
        Ok(json!({
            "files": shown,
            "results": failures(&self.graded.report, student).0,
            "passed": passed.count(),
            "cases": student.cases.len(),
            "findings": student.findings.len(),
            "is_clean": student.passed(),
        }))
    }

    pub fn source(&self, id: &str, name: &str) -> Result<String> {
        let mut notes = line_notes(self.student(id)?.0, name);
        // The page adds the comments, as they are now.
        notes.retain(|it| it.kind != NoteKind::Comment);
        let anchor = format!("f{}", &blake3::hash(name.as_bytes()).to_hex()[..8]);
        Ok(source_file(&anchor, name, &self.bytes(id, name)?, &notes).0)
    }

    /// Fails if they are no longer those that were graded, as marks are bound to that work.
    pub fn bytes(&self, id: &str, name: &str) -> Result<Vec<u8>> {
        let file = self.student(id)?.1.iter().find(|it| it.name == name);
        let file = file.context("no such file")?;
        let bytes = head_of(&file.path, file.size + 1).ok();
        (bytes.filter(|it| Some(blake3::hash(it)) == file.digest)).context(
            "the reports have changed since the desk read them; “Write uploads” brings it up to date",
        )
    }
}

/// What was built comes first.
fn list(student: &SubmissionReport, folder: &Path) -> Vec<Shelved> {
    let is_built = |name: &String| student.builds.iter().any(|it| it.files.contains(name));
    let entries = WalkDir::new(folder).follow_root_links(false).into_iter();
    let files = entries.flatten().filter(|it| it.file_type().is_file());
    let mut files = Vec::from_iter(files.filter_map(|entry| {
        let (path, size) = (entry.path(), entry.metadata().ok()?.len());
        let name = path.strip_prefix(folder).ok()?.to_str()?.to_owned();
        let outputs = &student.handed_in_outputs;
        let is_output = outputs.iter().any(|it| it.file.as_ref() == Some(&name));
        let kind = match kind_of(&name, &head_of(path, SNIFFED_BYTES).ok()?) {
            Kind::Code | Kind::Prose | Kind::Data if size > MOST_TEXT_BYTES => Kind::Other,
            Kind::Code | Kind::Prose if is_output => Kind::Data,
            kind => kind,
        };
        Some(Shelved {
            digest: content_digest(path).ok(),
            path: path.to_owned(),
            name,
            size,
            kind,
        })
    }));
    let rank = |it: &Shelved| (it.kind, !is_built(&it.name), it.name.starts_with('.'));
    files.sort_by(|a, b| (rank(a).cmp(&rank(b))).then_with(|| natural_order(&a.name, &b.name)));
    files
}

fn kind_of(name: &str, start: &[u8]) -> Kind {
    let name = base_name(name).to_lowercase();
    let ending = name.rsplit('.').next().unwrap_or_default();
    let is_text = !start.contains(&0) || encoding_rs::Encoding::for_bom(start).is_some();
    let is_pdf = match ending {
        "pdf" => memchr::memmem::find(start, b"%PDF-").is_some(),
        _ => start.starts_with(b"%PDF-"),
    };
    match ending {
        _ if is_pdf => Kind::Pdf,
        "png" | "jpg" | "jpeg" | "gif" | "webp" | "bmp" | "svg" => Kind::Picture,
        _ if !is_text => Kind::Other,
        _ if name == "cmakelists.txt" || name == "requirements.txt" => Kind::Code,
        "txt" | "md" | "rst" | "tex" | "readme" | "pdf" => Kind::Prose,
        "in" | "out" | "ans" | "log" | "csv" | "json" | "lock" | "xml" | "rtf" => Kind::Data,
        _ => Kind::Code,
    }
}
