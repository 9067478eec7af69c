//! The text of the files that a submission's page shows. `report.json` has only their names.

use std::path::{Component, Path};

use model::log::OrLog;
use model::text::{head_of, source_text};
use model::{Bytes, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::escape::shortened;

const MAX_TOTAL_SIZE: Bytes = Bytes::mib(2);
const MAX_LINE_CHARS: usize = 1000;

/// Each file's name and text. A shard stores them in this shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources(pub(super) Vec<(String, String)>);

impl Sources {
    /// `folder` holds the student's own files and no others. What cannot be read is not shown.
    pub fn read(folder: Option<&Path>, submission: &SubmissionReport) -> Self {
        let Some(folder) = folder else {
            return Self::default();
        };
        let mut files: Vec<(String, String)> = Vec::new();
        let mut bytes_left = MAX_TOTAL_SIZE.0;
        for name in names_to_show(submission) {
            if !stays_inside(name) || files.iter().any(|(known, _)| known == name) {
                continue;
            }
            let path = folder.join(name);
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
        Self(files)
    }
}

/// The names do not depend on any case, so they reveal nothing about a hidden one.
fn names_to_show(submission: &SubmissionReport) -> Vec<&String> {
    let mut names: Vec<&String> = submission.sources.iter().collect();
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

fn with_short_lines(text: &str) -> String {
    let lines = text.split('\n').map(|line| shortened(line, MAX_LINE_CHARS));
    lines.collect::<Vec<_>>().join("\n")
}
