//! Jupyter notebooks, as everything in the grader reads them.
//!
//! Saved outputs are skipped while parsing, so nothing can come to depend on them. Whatever works
//! on source text works on a notebook's [`Notebook::listing`]. A line of a notebook, in a finding,
//! a crash or a comment, is a line of that listing, and [`CellStarts`] names its cell.

mod listing;
mod magics;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

pub use listing::{CellLine, CellStarts};
pub use reader::CodeReader;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::SubmissionReport;
use crate::names::has_ending;
use crate::text::{pattern, source_text};

pub const NOTEBOOK_ENDING: &str = "ipynb";
const MAX_TEXT_LINE_BYTES: usize = 1000;

pub fn is_notebook(name: &str) -> bool {
    has_ending(name, [NOTEBOOK_ENDING])
}

/// `main.c:7`, or `hw.ipynb, cell 2, line 3` where the file has `cells`.
pub fn place_in_words(file: &str, line: u32, cells: Option<&CellStarts>) -> String {
    match cells.and_then(|cells| cells.locate(line)) {
        Some(place) => format!("{file}, {place}"),
        None => format!("{file}:{line}"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notebook {
    pub cells: Vec<Cell>,
    #[serde(default)]
    pub metadata: NotebookMetadata,
}

/// The parts that grading needs. The rest may be large, as it holds the state of widgets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NotebookMetadata {
    pub kernelspec: Value,
    pub otter: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    #[serde(rename = "cell_type")]
    pub kind: CellKind,
    /// With LF for every line end.
    #[serde(default, deserialize_with = "source")]
    pub source: String,
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: Map<String, Value>,
    /// The pictures pasted into a Markdown cell: by name, then by media type, in Base64.
    #[serde(default, deserialize_with = "or_default")]
    pub attachments: BTreeMap<String, BTreeMap<String, JoinedText>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellKind {
    Code,
    Markdown,
    /// Also any kind that a later format adds.
    #[serde(other)]
    Raw,
}

/// Text that a notebook stores as one string or as a list of lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct JoinedText(pub String);

#[derive(Debug, thiserror::Error)]
pub enum NotebookError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is a damaged notebook ({0}); open it in Jupyter and save it again")]
    Damaged(#[from] serde_json::Error),
    #[error("is in an old format (nbformat {0}); open it in Jupyter and save it again")]
    OldFormat(u32),
}

#[derive(Deserialize)]
struct Version {
    nbformat: u32,
}

impl Notebook {
    pub fn read(path: &Path) -> Result<Self, NotebookError> {
        Self::parse(&fs::read(path)?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, NotebookError> {
        if let Ok(notebook) = serde_json::from_slice(bytes) {
            return Ok(notebook);
        }
        // An editor may have saved it with a BOM, or in another encoding.
        let text = as_strict_json(&source_text(bytes));
        serde_json::from_str(&text).map_err(|error| match serde_json::from_str(&text) {
            Ok(Version { nbformat }) if nbformat < 4 => NotebookError::OldFormat(nbformat),
            _ => NotebookError::Damaged(error),
        })
    }

    /// A notebook file with only the cells, which is what a program gets.
    pub fn without_outputs(&self) -> String {
        let cells = self.cells.iter().map(|cell| {
            let mut stored = json!({ "cell_type": cell.kind, "metadata": cell.metadata });
            if cell.kind == CellKind::Code {
                stored["source"] = json!(cell.source);
                stored["outputs"] = json!([]);
                stored["execution_count"] = Value::Null;
            } else {
                stored["source"] = json!(Vec::from_iter(cell.short_lines()).join("\n"));
            }
            stored
        });
        let cells = Value::from_iter(cells);
        json!({ "cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4 }).to_string()
    }

    /// The language of its kernel, if it names one other than Python.
    pub fn other_language(&self) -> Option<&str> {
        let language = self.metadata.kernelspec["language"].as_str()?;
        let is_python = language.is_empty() || language.to_lowercase().contains("python");
        (!is_python).then_some(language)
    }
}

impl Cell {
    /// For text that only a program reads. One line of Markdown may hold a whole picture.
    fn short_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.source.lines();
        lines.map(|line| &line[..line.floor_char_boundary(MAX_TEXT_LINE_BYTES)])
    }
}

impl SubmissionReport {
    /// A line of one of its files, as [`place_in_words`] puts it.
    pub fn place_in_words(&self, file: &str, line: u32) -> String {
        place_in_words(file, line, self.notebooks.get(file))
    }
}

impl From<Value> for JoinedText {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::String(text) => text,
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
            _ => String::new(),
        })
    }
}

/// Python writes and reads `NaN` and `Infinity`, which JSON lacks. They become `null`.
fn as_strict_json(text: &str) -> String {
    let string_or_number = pattern!(r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#);
    let (mut strict, mut copied) = (String::with_capacity(text.len()), 0);
    for found in string_or_number.find_iter(text) {
        if !found.as_str().starts_with('"') {
            strict.push_str(&text[copied..found.start()]);
            strict.push_str("null");
            copied = found.end();
        }
    }
    strict + &text[copied..]
}

fn source<'de, D: Deserializer<'de>>(stored: D) -> Result<String, D::Error> {
    let JoinedText(text) = JoinedText::deserialize(stored)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Some editors write `null` for what is empty.
fn or_default<'de, D, T>(stored: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(stored)?.unwrap_or_default())
}
