//! What a notebook's cells showed when the grader ran them. Saved outputs are never used.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NotebookOutputs {
    /// The notebook's name among the student's files.
    pub file: String,
    /// In the order of the cells. They are shared, as a report is copied for each change of a mark.
    pub outputs: Arc<[CellOutput]>,
    /// Why some are missing, in a sentence.
    pub note: Option<String>,
    /// Whether the run had something hidden at hand, which it may have printed.
    pub is_secret: bool,
}

/// The student's code can choose every part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellOutput {
    /// From 1.
    pub cell: u32,
    pub kind: OutputKind,
    pub text: String,
    /// The line of the cell that raised an error, from 1.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputKind {
    Text,
    Stderr,
    Error,
    Html,
    Markdown,
    /// A `data:` address in Base64.
    Picture,
    /// Says that something was left out.
    Omission,
}
