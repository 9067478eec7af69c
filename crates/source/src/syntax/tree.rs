//! Reading, parsing and walking a submission's source, within limits.

use std::collections::BTreeSet;
use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use model::Bytes;
use model::log::OrLog;
use model::notebook::CodeReader;
use model::text::decoded;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

const MAX_FILE_SIZE: Bytes = Bytes::mib(1);
/// A header counts each time that it is read.
const MAX_TOTAL_SIZE: Bytes = Bytes::mib(16);
/// Ambiguous C++ such as `a<a<a<...` costs the parser memory by the step, not by the byte.
/// It reports its progress every 100 steps.
const MAX_PROGRESS_REPORTS: u32 = 4000;
/// Far above what any program within the other limits needs, unless it is a heap of syntax errors.
const MAX_PARSING_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    C,
    Cpp,
    Java,
    Python,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    /// The source is too much to check. The text says why.
    #[error("{0}")]
    OverLimit(String),
    #[error(transparent)]
    Failed(anyhow::Error),
}

/// Reads and parses a submission's files, within limits on all of them together.
pub(crate) struct SourceReader<'a> {
    root: &'a Path,
    pub files: BTreeSet<&'a str>,
    size_read: Bytes,
    parsing_time: Duration,
}

impl<'a> SourceReader<'a> {
    pub fn new(root: &'a Path, files: &'a [String]) -> Self {
        Self {
            root,
            files: files.iter().map(String::as_str).collect(),
            size_read: Bytes(0),
            parsing_time: Duration::ZERO,
        }
    }

    /// The text with Unix line ends. Bytes that are not UTF-8 cannot be part of a library's name.
    pub fn text(&mut self, file: &str) -> Result<String, ReadError> {
        let path = self.root.join(file);
        let code = CodeReader::new(file, &path);
        if let Some(Err(error)) = code.notebook() {
            return Err(ReadError::OverLimit(format!("{file} {error}")));
        }
        let mut bytes = Vec::new();
        code.open()
            .and_then(|content| {
                decoded(content)
                    .take(MAX_FILE_SIZE.0 + 1)
                    .read_to_end(&mut bytes)
            })
            .with_context(|| format!("cannot read {}", path.display()))
            .map_err(ReadError::Failed)?;
        let size = Bytes(bytes.len() as u64);
        self.size_read = self.size_read + size.max(Bytes::kib(1));
        if size > MAX_FILE_SIZE {
            return Err(ReadError::OverLimit(format!(
                "{file} is over {MAX_FILE_SIZE}"
            )));
        }
        if self.size_read > MAX_TOTAL_SIZE {
            return Err(ReadError::OverLimit(format!(
                "the source is over {MAX_TOTAL_SIZE}"
            )));
        }
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub fn parse(&mut self, grammar: Grammar, text: &str, file: &str) -> Result<Tree, ReadError> {
        let mut parser = Parser::new();
        let language = match grammar {
            Grammar::C => tree_sitter_c::LANGUAGE,
            Grammar::Cpp => tree_sitter_cpp::LANGUAGE,
            Grammar::Java => tree_sitter_java::LANGUAGE,
            Grammar::Python => tree_sitter_python::LANGUAGE,
        };
        parser
            .set_language(&language.into())
            .map_err(|error| ReadError::Failed(error.into()))?;
        let start = Instant::now();
        let mut reports = 0;
        let mut within_limits = |_: &ParseState| {
            reports += 1;
            if reports > MAX_PROGRESS_REPORTS
                || self.parsing_time + start.elapsed() > MAX_PARSING_TIME
            {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let tree = parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut within_limits)),
        );
        self.parsing_time += start.elapsed();
        tree.ok_or_else(|| ReadError::OverLimit(format!("{file} is too long or tangled to parse")))
    }
}

/// `None` for a text that is over the limits.
pub fn parse(grammar: Grammar, text: &str) -> Option<Tree> {
    if Bytes(text.len() as u64) > MAX_FILE_SIZE {
        tracing::debug!(bytes = text.len(), "a source is too large to parse");
        return None;
    }
    let mut reader = SourceReader::new(Path::new(""), &[]);
    reader.parse(grammar, text, "a source").or_log("parse")
}

/// A node on the way down from the root.
#[derive(Clone, Copy)]
pub struct Visit<'t> {
    pub node: Node<'t>,
    /// The node's role in its parent, or "".
    pub field: &'t str,
    /// The parser could not place this node in any construct.
    pub is_stray: bool,
}

/// Calls `visit` with each node and its ancestors, in the order of the text and without recursion.
pub fn walk<'t>(tree: &'t Tree, mut visit: impl FnMut(Visit<'t>, &[Visit<'t>])) {
    let mut cursor = tree.walk();
    let mut ancestors: Vec<Visit> = Vec::new();
    loop {
        let visited = Visit {
            node: cursor.node(),
            field: cursor.field_name().unwrap_or_default(),
            is_stray: (ancestors.iter().rev().take(3)).any(|above| above.node.is_error()),
        };
        visit(visited, &ancestors);
        if cursor.goto_first_child() {
            ancestors.push(visited);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

/// The kind of the ancestor `levels` above a node, or "".
pub fn kind_above<'t>(ancestors: &[Visit<'t>], levels: usize) -> &'t str {
    (ancestors.iter().nth_back(levels - 1)).map_or("", |visited| visited.node.kind())
}

pub fn text_of<'s>(node: Node, text: &'s str) -> &'s str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn field_text<'s>(node: Node, field: &str, text: &'s str) -> &'s str {
    (node.child_by_field_name(field)).map_or("", |child| text_of(child, text))
}

/// `a.b.c` without its spacing, or `None` for any other expression.
pub(crate) fn dotted_name(node: Node, text: &str) -> Option<String> {
    let written = Some(text_of(node, text)).filter(|written| written.len() <= 200)?;
    let name: String = written.split_whitespace().collect();
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    name.chars().all(is_plain).then_some(name)
}

pub fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// The parts of a text in which a name means something of the student's.
pub(crate) struct Regions(Vec<Range<usize>>);

impl Regions {
    pub fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        Self(ranges)
    }

    pub fn contains(&self, at: usize) -> bool {
        let after = self.0.partition_point(|range| range.start <= at);
        self.0[..after].last().is_some_and(|range| at < range.end)
    }
}
