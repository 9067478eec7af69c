//! The students' files and results, to look at. A name from the page is only ever looked up in the
//! list of a student's files, and never joined to a path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use grades::marks::{FileLines, Journal, Record};
use grades::report::html::{
    NoteKind, PictureRoom, ShownNotebook, failures, line_notes, source_file,
};
use maud::html;
use model::log::OrLog;
use model::names::base_name;
use model::notebook::{Notebook, is_notebook};
use model::text::{content_digest, head_of, natural_order, printable};
use model::{Bytes, SubmissionReport};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::app::GradedClass;

/// How much of a student's text is shown at once. Their further files wait for a click.
const MAX_OPEN_BYTES: u64 = 200 << 10;
/// A larger text can only be saved.
const MAX_TEXT_BYTES: u64 = 2 << 20;
/// A file's kind is told from this much of its start.
const SNIFFED_BYTES: u64 = 1024;

pub struct ClassFiles {
    pub graded: GradedClass,
    /// By id.
    students: HashMap<String, StudentFiles>,
}

struct StudentFiles {
    /// The student's index in the report.
    index: usize,
    files: Vec<StudentFile>,
}

struct StudentFile {
    /// Its path within the student's folder.
    name: String,
    path: PathBuf,
    size: u64,
    /// Of its content when the class was graded.
    digest: Option<blake3::Hash>,
    kind: FileKind,
    /// Read when the first comment needs them.
    lines: OnceLock<Option<Arc<FileLines>>>,
}

/// The page lists files in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum FileKind {
    Notebook,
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

impl ClassFiles {
    pub fn new(graded: GradedClass) -> Self {
        let students = graded.report.submissions.par_iter().zip(&graded.sources);
        let students = students
            .enumerate()
            .map(|(index, (student, folder))| {
                let files = list_files(student, folder);
                (student.id.clone(), StudentFiles { index, files })
            })
            .collect();
        Self { graded, students }
    }

    fn student(&self, id: &str) -> Result<(&SubmissionReport, &[StudentFile])> {
        let StudentFiles { index, files } = self.students.get(id).context("no such student")?;
        Ok((&self.graded.report.submissions[*index], files))
    }

    /// The student's files, with the first texts as HTML, and their results.
    pub fn view(&self, id: &str) -> Result<Value> {
        let (student, files) = self.student(id)?;
        let mut bytes_left = MAX_OPEN_BYTES;
        let mut listed = Vec::new();
        for file in files {
            let mut html = None;
            if file.kind == FileKind::Notebook {
                // A notebook's size says nothing, as it is mostly that of the saved outputs.
                if listed.is_empty() || student.outputs_of(&file.name).is_some() {
                    html = Some(self.listing(id, &file.name)?);
                }
            } else if matches!(file.kind, FileKind::Code | FileKind::Prose)
                && file.size <= bytes_left
            {
                bytes_left -= file.size;
                html = Some(self.listing(id, &file.name)?);
            }
            listed.push(json!({
                "name": file.name,
                "label": printable(&file.name),
                "size": Bytes(file.size).to_string(),
                "kind": file.kind,
                "html": html,
            }));
        }
        let passed = student.cases.iter().filter(|case| case.verdict.passed());
        Ok(json!({
            "files": listed,
            "results": failures(&self.graded.report, student).into_string(),
            "passed": passed.count(),
            "cases": student.cases.len(),
            "findings": student.findings.len(),
            "is_clean": student.passed(),
        }))
    }

    /// A text file or a notebook as HTML, with its errors and findings.
    pub fn listing(&self, id: &str, name: &str) -> Result<String> {
        let (student, _) = self.student(id)?;
        let mut notes = line_notes(student, name);
        // The page adds the comments, as they are now.
        notes.retain(|note| note.kind != NoteKind::Comment);
        let anchor = format!("f{}", &blake3::hash(name.as_bytes()).to_hex()[..8]);
        let bytes = self.bytes(id, name)?;
        let markup = match is_notebook(name).then(|| Notebook::parse(&bytes)) {
            None => source_file(&anchor, name, &bytes, &notes),
            Some(Ok(notebook)) => ShownNotebook::new(anchor, name, &notebook, student, notes)
                .markup(PictureRoom::Desk),
            Some(Err(error)) => html! { p.empty { "This file " (error) "." } },
        };
        Ok(markup.into_string())
    }

    /// Adds to a new comment the code that it is about.
    pub fn quote_line(&self, record: &mut Record) {
        if let Some(id) = &record.student
            && let Ok((student, _)) = self.student(id)
        {
            record.quote_line(student, &|student, name| self.lines(&student.id, name));
        }
    }

    /// Puts each comment where its line is in these files.
    pub fn follow_comments(&self, journal: &mut Journal) {
        let students = &self.graded.report.submissions;
        journal.follow_comments(students, &|student, name| self.lines(&student.id, name));
    }

    fn lines(&self, id: &str, name: &str) -> Option<Arc<FileLines>> {
        let (_, files) = self.student(id).ok()?;
        let file = files.iter().find(|file| file.name == name)?;
        let read = || {
            let bytes = self.bytes(id, name).or_log("read a commented file")?;
            Some(Arc::new(FileLines::new(name, &bytes)))
        };
        file.lines.get_or_init(read).clone()
    }

    /// Fails if the file is no longer as it was graded, since marks are bound to that work.
    pub fn bytes(&self, id: &str, name: &str) -> Result<Vec<u8>> {
        let (_, files) = self.student(id)?;
        let file = files.iter().find(|file| file.name == name);
        let file = file.context("no such file")?;
        head_of(&file.path, file.size + 1)
            .or_log("read a student's file")
            .filter(|bytes| Some(blake3::hash(bytes)) == file.digest)
            .context("the reports have changed since the desk read them; “Write uploads” brings it up to date")
    }
}

/// Sorted by kind. Within a kind, what was built comes first and hidden files come last.
fn list_files(student: &SubmissionReport, folder: &Path) -> Vec<StudentFile> {
    let mut files: Vec<StudentFile> = WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| StudentFile::read(entry.path(), folder, student))
        .collect();
    let is_built = |name: &String| {
        student.outputs_of(name).is_some()
            || student.builds.iter().any(|it| it.files.contains(name))
    };
    let is_hidden = |name: &str| name.starts_with('.');
    files.sort_by(|a, b| natural_order(&a.name, &b.name));
    files.sort_by_key(|file| (file.kind, !is_built(&file.name), is_hidden(&file.name)));
    files
}

impl StudentFile {
    fn read(path: &Path, folder: &Path, student: &SubmissionReport) -> Option<Self> {
        let name = path.strip_prefix(folder).ok()?.to_str()?.to_owned();
        let size = path
            .symlink_metadata()
            .or_log("list a student's file")?
            .len();
        let start = head_of(path, SNIFFED_BYTES).or_log("read a student's file")?;
        let mut outputs = student.handed_in_outputs.iter();
        let is_output = outputs.any(|output| output.file.as_ref() == Some(&name));
        let kind = match FileKind::of(&name, &start) {
            FileKind::Code | FileKind::Prose | FileKind::Data if size > MAX_TEXT_BYTES => {
                FileKind::Other
            }
            FileKind::Code | FileKind::Prose if is_output => FileKind::Data,
            kind => kind,
        };
        Some(Self {
            name,
            path: path.to_owned(),
            size,
            digest: content_digest(path).or_log("read a student's file"),
            kind,
            lines: OnceLock::new(),
        })
    }
}

impl FileKind {
    /// `start` is the start of the file's content.
    fn of(name: &str, start: &[u8]) -> Self {
        let name = base_name(name).to_lowercase();
        let extension = name.rsplit('.').next().unwrap_or_default();
        let is_text = !start.contains(&0) || encoding_rs::Encoding::for_bom(start).is_some();
        let is_pdf = match extension {
            "pdf" => memchr::memmem::find(start, b"%PDF-").is_some(),
            _ => start.starts_with(b"%PDF-"),
        };
        match extension {
            _ if is_notebook(&name) => Self::Notebook,
            _ if is_pdf => Self::Pdf,
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "bmp" | "svg" => Self::Picture,
            _ if !is_text => Self::Other,
            _ if name == "cmakelists.txt" || name == "requirements.txt" => Self::Code,
            "txt" | "md" | "rst" | "tex" | "readme" | "pdf" => Self::Prose,
            "in" | "out" | "ans" | "log" | "csv" | "json" | "lock" | "xml" | "rtf" => Self::Data,
            _ => Self::Code,
        }
    }
}
