//! A student's source file, read as syntax and never as raw text.

use std::ops::Range;
use std::sync::OnceLock;

use source::syntax::{Grammar, parse, text_of, tokens, walk};
use tree_sitter::{Node, Tree};

/// New text for a range of a [`Code`].
pub type Edit = (Range<usize>, String);

pub struct Code {
    pub name: String,
    pub bytes: Vec<u8>,
    /// With `_` for each other byte, so that a place in it is the same place in any encoding.
    ascii: String,
    grammar: Option<Grammar>,
    tree: OnceLock<Option<Tree>>,
}

impl Code {
    pub fn new(name: &str, bytes: Vec<u8>, grammar: Option<Grammar>) -> Self {
        let plain = |byte: &u8| if byte.is_ascii() { *byte as char } else { '_' };
        Self {
            name: name.to_owned(),
            ascii: bytes.iter().map(plain).collect(),
            bytes,
            grammar,
            tree: OnceLock::new(),
        }
    }

    fn tree(&self) -> Option<&Tree> {
        let parsed = || parse(self.grammar?, &self.ascii);
        self.tree.get_or_init(parsed).as_ref()
    }

    pub fn parses(&self) -> bool {
        self.tree()
            .is_some_and(|tree| !tree.root_node().has_error())
    }

    /// The nodes of any of `kinds`, in the order of the text.
    pub fn nodes(&self, kinds: &[&str]) -> Vec<Node<'_>> {
        let mut nodes = Vec::new();
        if let Some(tree) = self.tree() {
            walk(tree, |step, _| {
                if kinds.contains(&step.node.kind()) {
                    nodes.push(step.node);
                }
            });
        }
        nodes
    }

    pub fn text(&self, node: Node<'_>) -> &str {
        text_of(node, &self.ascii)
    }

    /// The text of a node's child, or "".
    pub fn field(&self, node: Node<'_>, field: &str) -> &str {
        (node.child_by_field_name(field)).map_or("", |child| self.text(child))
    }

    /// Where its tokens lie. A string is one token, and comments and docstrings are none.
    pub fn token_ranges(&self) -> Vec<Range<usize>> {
        // A C macro's body is no part of the tree, and some languages have no grammar here.
        let has_own_tokens = matches!(self.grammar, Some(Grammar::Python | Grammar::Java));
        let Some(tree) = has_own_tokens.then(|| self.tree()).flatten() else {
            let words = tokens::words(&self.ascii);
            return (words.map(|word| word.offset..word.offset + word.text.len())).collect();
        };
        let (mut ranges, mut end) = (Vec::new(), 0);
        walk(tree, |step, above| {
            let (node, kind) = (step.node, step.node.kind());
            let is_string = matches!(kind, "string" | "string_literal");
            if node.start_byte() < end || !(is_string || node.child_count() == 0) {
                return;
            }
            end = node.end_byte();
            let is_statement =
                (above.last()).is_some_and(|parent| parent.node.kind() == "expression_statement");
            if !(kind.ends_with("comment") || is_string && is_statement) {
                ranges.push(node.byte_range());
            }
        });
        ranges
    }

    pub fn tokens(&self) -> Vec<&str> {
        let ranges = self.token_ranges().into_iter();
        ranges.map(|range| &self.ascii[range]).collect()
    }

    /// Whether it has anything but ASCII outside its comments.
    pub fn uses_letters(&self) -> bool {
        let has_letters = |range: Range<usize>| !self.bytes[range].is_ascii();
        !self.bytes.is_ascii() && self.token_ranges().into_iter().any(has_letters)
    }

    /// Whether it has these tokens in a row. Spaces stand between them.
    pub fn has_tokens(&self, wanted: &str) -> bool {
        let wanted: Vec<&str> = wanted.split(' ').collect();
        wanted.iter().all(|token| self.ascii.contains(token))
            && (self.tokens().windows(wanted.len())).any(|tokens| tokens == wanted)
    }

    /// What it includes, with the quotes or angle brackets.
    pub fn includes(&self) -> impl Iterator<Item = &str> {
        let includes = self.nodes(&["preproc_include"]).into_iter();
        includes.map(|include| self.field(include, "path"))
    }

    /// Of edits that overlap, the first counts.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Vec<u8> {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut bytes, mut at) = (Vec::new(), 0);
        for (range, text) in edits {
            if let Some(kept) = self.bytes.get(at..range.start) {
                bytes.extend([kept, text.as_bytes()].concat());
                at = range.end;
            }
        }
        bytes.extend(self.bytes.get(at..).unwrap_or_default());
        bytes
    }
}

pub fn insert(at: usize, text: impl Into<String>) -> Edit {
    (at..at, text.into())
}

/// The nodes around `node`, the innermost first.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    // Each step starts again from the root, and no sensible code is nested deeper.
    const MOST_LEVELS: usize = 64;
    std::iter::successors(node.parent(), Node::parent).take(MOST_LEVELS)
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
