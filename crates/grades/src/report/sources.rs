//! The text of the files that a submission's page shows. `report.json` has only their names.

use std::path::{Component, Path};

use model::log::OrLog;
use model::notebook::{Notebook, is_notebook};
use model::text::{head_of, source_text};
use model::{Bytes, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::escape::shortened;

const MAX_TOTAL_SIZE: Bytes = Bytes::mib(2);
const MAX_NOTEBOOKS: usize = 10;
const MAX_LINE_CHARS: usize = 1000;

/// Each with its file's name. A shard stores them in this shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    pub(super) texts: Vec<(String, String)>,
    pub(super) notebooks: Vec<(String, Notebook)>,
}

impl Sources {
    /// `folder` holds the student's own files and no others. What cannot be read is not shown.
    pub fn read(folder: Option<&Path>, submission: &SubmissionReport) -> Self {
        let Some(folder) = folder else {
            return Self::default();
        };
        let mut files: Vec<(String, String)> = Vec::new();
        let mut notebooks: Vec<(String, Notebook)> = Vec::new();
        let mut bytes_left = MAX_TOTAL_SIZE.0;
        for name in names_to_show(submission) {
            if !stays_inside(name) || files.iter().any(|(known, _)| known == name) {
                continue;
            }
            let path = folder.join(name);
            if is_notebook(name) {
                let is_new = notebooks.iter().all(|(known, _)| known != name);
                if is_new && notebooks.len() < MAX_NOTEBOOKS {
                    let notebook = Notebook::read(&path).or_log("read a notebook to show");
                    notebooks.extend(notebook.map(|notebook| (name.clone(), notebook)));
                }
                continue;
            }
            let Some(bytes) = head_of(&path, bytes_left + 1).or_log("read a source to show") else {
                continue;
            };
            if bytes.len() as u64 > bytes_left {
                continue;
            }
            let text = source_text(&bytes);
            let is_binary = text.contains('\0');
            if !is_binary {
                bytes_left -= bytes.len() as u64;
                files.push((name.clone(), with_short_lines(&text)));
            }
        }
        Self {
            texts: files,
            notebooks,
        }
    }
}

/// The names do not depend on any case, so they reveal nothing about a hidden one.
fn names_to_show(submission: &SubmissionReport) -> Vec<&String> {
    let notebooks = submission.notebook_outputs.iter().map(|run| &run.file);
    let mut names: Vec<&String> = notebooks.chain(&submission.sources).collect();
    for finding in &submission.findings {
        if finding.line.is_some() {
            names.extend(&finding.file);
        }
    }
    for comment in submission.mark.iter().flat_map(|mark| &mark.comments) {
        if comment.line.is_some() {
            names.extend(&comment.file);
        }
    }
    names
}

fn stays_inside(name: &str) -> bool {
    let mut components = Path::new(name).components();
    components.all(|component| matches!(component, Component::Normal(_)))
}

pub(super) fn with_short_lines(text: &str) -> String {
    let lines = text.split('\n').map(|line| shortened(line, MAX_LINE_CHARS));
    lines.collect::<Vec<_>>().join("\n")
}
