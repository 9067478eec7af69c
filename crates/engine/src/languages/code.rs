//! A student's source file, read as syntax and never as raw text.

use std::ops::Range;
use std::sync::OnceLock;

use model::Place;
use source::syntax::{Grammar, line_of, parse, text_of, tokens, walk};
use tree_sitter::{Node, Tree};

pub struct Code {
    pub name: String,
    pub bytes: Vec<u8>,
    /// The bytes with `_` for each that is not ASCII, so that offsets are the same in any encoding.
    ascii: String,
    grammar: Option<Grammar>,
    tree: OnceLock<Option<Tree>>,
}

/// New text for a range of a [`Code`]'s bytes.
pub struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub fn remove(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

impl Code {
    pub fn new(name: &str, bytes: Vec<u8>, grammar: Option<Grammar>) -> Self {
        let as_ascii = |byte: &u8| {
            if byte.is_ascii() {
                char::from(*byte)
            } else {
                '_'
            }
        };
        Self {
            name: name.to_owned(),
            ascii: bytes.iter().map(as_ascii).collect(),
            bytes,
            grammar,
            tree: OnceLock::new(),
        }
    }

    /// It is parsed on first use. None without a grammar.
    fn tree(&self) -> Option<&Tree> {
        self.tree
            .get_or_init(|| parse(self.grammar?, &self.ascii))
            .as_ref()
    }

    pub(crate) fn parses(&self) -> bool {
        self.tree()
            .is_some_and(|tree| !tree.root_node().has_error())
    }

    pub(crate) fn is_utf8(&self) -> bool {
        str::from_utf8(&self.bytes).is_ok()
    }

    /// The nodes of any of `kinds`, in the order of the text.
    pub(crate) fn nodes(&self, kinds: &[&str]) -> Vec<Node<'_>> {
        let mut nodes = Vec::new();
        if let Some(tree) = self.tree() {
            walk(tree, |visit, _| {
                if kinds.contains(&visit.node.kind()) {
                    nodes.push(visit.node);
                }
            });
        }
        nodes
    }

    pub(crate) fn place_of(&self, node: Node<'_>) -> Place {
        Place {
            file: self.name.clone(),
            line: line_of(node),
        }
    }

    /// The line that holds the byte at `offset`.
    pub(crate) fn place_at(&self, offset: usize) -> Place {
        let before = self.bytes.iter().take(offset);
        Place {
            file: self.name.clone(),
            line: before.filter(|&&byte| byte == b'\n').count() as u32 + 1,
        }
    }

    pub(crate) fn has_node(&self, kind: &str) -> bool {
        self.any_node(kind, |_| true)
    }

    pub(crate) fn any_node(&self, kind: &str, is_wanted: impl Fn(Node<'_>) -> bool) -> bool {
        self.nodes(&[kind]).into_iter().any(is_wanted)
    }

    pub fn text(&self, node: Node<'_>) -> &str {
        text_of(node, &self.ascii)
    }

    /// The text of a node's child, or "".
    pub fn field(&self, node: Node<'_>, field: &str) -> &str {
        node.child_by_field_name(field)
            .map_or("", |child| self.text(child))
    }

    /// Where its tokens lie. A string is one token, and comments and docstrings are none.
    pub(crate) fn token_ranges(&self) -> Vec<Range<usize>> {
        // A C macro's body is no part of the tree, and some languages have no grammar here.
        if matches!(self.grammar, Some(Grammar::Python | Grammar::Java))
            && let Some(tree) = self.tree()
        {
            return leaf_ranges(tree);
        }
        tokens::words(&self.ascii)
            .map(|word| word.offset..word.offset + word.text.len())
            .collect()
    }

    pub fn tokens(&self) -> Vec<&str> {
        self.token_ranges()
            .into_iter()
            .map(|range| &self.ascii[range])
            .collect()
    }

    /// Whether it has anything but ASCII outside its comments.
    pub(crate) fn has_non_ascii_tokens(&self) -> bool {
        !self.bytes.is_ascii()
            && self
                .token_ranges()
                .into_iter()
                .any(|range| !self.bytes[range].is_ascii())
    }

    /// Whether it has these tokens in a row. Spaces stand between them.
    pub(crate) fn has_tokens(&self, row: &str) -> bool {
        let wanted: Vec<&str> = row.split(' ').collect();
        // Most rows are ruled out without parsing.
        wanted.iter().all(|token| self.ascii.contains(token))
            && self
                .tokens()
                .windows(wanted.len())
                .any(|tokens| tokens == wanted)
    }

    /// What it includes, with the quotes or angle brackets.
    pub fn includes(&self) -> impl Iterator<Item = &str> {
        self.nodes(&["preproc_include"])
            .into_iter()
            .map(|include| self.field(include, "path"))
    }

    /// Its bytes after `edits`. Of edits that overlap, the first counts.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Vec<u8> {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut bytes = Vec::new();
        let mut copied_to = 0;
        for Edit { range, text } in edits {
            if let Some(unchanged) = self.bytes.get(copied_to..range.start) {
                bytes.extend_from_slice(unchanged);
                bytes.extend_from_slice(text.as_bytes());
                copied_to = range.end;
            }
        }
        bytes.extend_from_slice(self.bytes.get(copied_to..).unwrap_or_default());
        bytes
    }
}

/// Where the leaves and strings of a tree lie, without comments and docstrings.
fn leaf_ranges(tree: &Tree) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut last_end = 0;
    walk(tree, |visit, above| {
        let node = visit.node;
        let is_string = matches!(node.kind(), "string" | "string_literal");
        let is_token = is_string || node.child_count() == 0;
        if !is_token || node.start_byte() < last_end {
            return;
        }
        last_end = node.end_byte();
        let is_docstring = is_string
            && above
                .last()
                .is_some_and(|parent| parent.node.kind() == "expression_statement");
        if !is_docstring && !node.kind().ends_with("comment") {
            ranges.push(node.byte_range());
        }
    });
    ranges
}

/// The nodes around `node`, the innermost first.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    // Each step starts again from the root, and no sensible code is nested deeper.
    const MAX_LEVELS: usize = 64;
    std::iter::successors(node.parent(), Node::parent).take(MAX_LEVELS)
}

/// Whether a node of `kind` lies around `node`.
pub fn is_inside(node: Node<'_>, kind: &str) -> bool {
    ancestors(node).any(|above| above.kind() == kind)
}

pub fn has_parent(node: Node<'_>, kind: &str) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_hold_no_tokens() {
        for (grammar, text) in [
            (Some(Grammar::Python), "'''a(b)'''\nx = 'a(b)' # a(b)\nc(d)"),
            (
                Some(Grammar::C),
                "/* a(b) */ char *x = \"a(b)\";\n#define M c(d)",
            ),
            (
                Some(Grammar::Java),
                "class A { String x = \"\"\"\na(b)\"\"\"; /* a(b) */ int y = c(d); }",
            ),
            (None, "// a(b)\nlet x = 'a(b)'; c(d)"),
        ] {
            let code = Code::new("file", text.into(), grammar);
            assert!(!code.has_tokens("a ( b"), "{text}");
            assert!(code.has_tokens("c ( d"), "{text}");
        }
    }
}
