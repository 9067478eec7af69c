//! Lines of tokens without comments, for the languages that write both as C does.
//!
//! It needs no grammar, and so also reads code that will not compile.

use std::rc::Rc;

/// Longest first.
const OPERATORS: [&str; 26] = [
    "<<=", ">>=", "...", "->*", "<=>", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

/// A token of the C preprocessor. It owns its text, as a macro can make new ones.
#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub text: Rc<str>,
    pub line: u32,
    pub follows_space: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_name(&self) -> bool {
        is_name(&self.text)
    }

    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.into(),
            ..*self
        }
    }
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| is_name_part(c) && !c.is_ascii_digit())
        && !word.ends_with(['"', '\''])
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !(c.is_ascii() || c.is_whitespace())
}

/// A token where it stands in its text.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub starts_line: bool,
    pub follows_space: bool,
}

/// The tokens of `text`, without its comments.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> + Clone {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (from, mut starts_line) = (offset, offset == 0);
        loop {
            let rest = &text[offset..];
            let first = rest.chars().next()?;
            starts_line |= first == '\n';
            offset += if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").map_or(rest.len(), |end| end + 4)
            } else if rest.starts_with("//") {
                rest.find('\n').unwrap_or(rest.len())
            } else if first.is_whitespace() {
                first.len_utf8()
            } else {
                let (text, follows_space) = (&rest[..token_length(rest, first)], offset > from);
                let word = Word {
                    text,
                    offset,
                    starts_line,
                    follows_space,
                };
                offset += text.len();
                return Some(word);
            };
        }
    })
}

/// The logical lines of `source` that hold a token, as the preprocessor sees them.
pub(crate) fn lines(source: &str) -> Vec<Vec<Token>> {
    let (text, line_starts) = spliced(source);
    let token = |word: &Word<'_>| Token {
        text: word.text.into(),
        line: line_starts.partition_point(|&start| start <= word.offset) as u32,
        follows_space: word.follows_space,
    };
    let words: Vec<Word<'_>> = words(&text).collect();
    let lines = words.chunk_by(|_, next| !next.starts_line);
    lines.map(|line| line.iter().map(token).collect()).collect()
}

/// Joins the lines that end in a backslash, and tells where each written line starts.
fn spliced(source: &str) -> (String, Vec<usize>) {
    let mut text = String::with_capacity(source.len() + 1);
    let mut line_starts = Vec::new();
    for line in source.split('\n') {
        line_starts.push(text.len());
        match line.trim_end_matches([' ', '\t']).strip_suffix('\\') {
            Some(continued) => text.push_str(continued),
            None => text.extend([line, "\n"]),
        }
    }
    (text, line_starts)
}

pub(super) fn token_length(rest: &str, first: char) -> usize {
    if first == '"' || first == '\'' {
        return quoted_length(rest);
    }
    let digits = rest.strip_prefix('.').unwrap_or(rest);
    if digits.starts_with(|c: char| c.is_ascii_digit()) {
        return number_length(rest.as_bytes());
    }
    if !is_name_part(first) {
        // The first test only saves time.
        let mut candidates = OPERATORS
            .iter()
            .filter(|it| it.as_bytes()[0] == first as u8);
        let operator = candidates.find(|it| rest.starts_with(*it));
        return operator.map_or(1, |operator| operator.len());
    }
    let (word, after) = rest.split_at(rest.find(|c| !is_name_part(c)).unwrap_or(rest.len()));
    let literal_length = match word {
        "R" | "LR" | "uR" | "UR" | "u8R" => raw_string_length(after).unwrap_or(0),
        "L" | "u" | "U" | "u8" if after.starts_with(['"', '\'']) => quoted_length(after),
        _ => 0,
    };
    word.len() + literal_length
}

/// A quote that is never closed, as in prose under `#if 0`, ends with its line.
pub(super) fn quoted_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        if byte == b'\n' {
            return at;
        }
        if byte == bytes[0] && !escaped {
            return at + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    rest.len()
}

fn raw_string_length(rest: &str) -> Option<usize> {
    const MAX_TAG_LENGTH: usize = 16;
    let mut head = rest.strip_prefix('"')?.bytes().take(MAX_TAG_LENGTH + 1);
    let tag_length = head.position(|byte| byte == b'(')?;
    let end = format!("){}\"", &rest[1..=tag_length]);
    Some(rest.find(&end).map_or(rest.len(), |at| at + end.len()))
}

fn number_length(rest: &[u8]) -> usize {
    let continues = |at: usize| match rest[at] {
        b'+' | b'-' => b"eEpP".contains(&rest[at - 1]),
        b'\'' => rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    (1..rest.len())
        .find(|&at| !continues(at))
        .unwrap_or(rest.len())
}
