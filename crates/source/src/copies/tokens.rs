//! A student's files as tokens, with `{`, `}` and `;` where a language has lines for them.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

use super::SourceFile;
use crate::syntax::tokens::is_name;
use crate::syntax::{Highlight, Layout, highlight, layout_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Keyword,
    Name,
    Number,
    Quoted,
    Symbol,
    /// One line of a comment.
    Remark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub hash: u64,
    /// The index of its file.
    pub file: u32,
    pub line: u32,
    /// Whether it is a `;` that is not written.
    pub is_implied: bool,
}

#[derive(Default)]
pub struct Tokens<'a> {
    pub code: Vec<Token<'a>>,
    pub remarks: Vec<Token<'a>>,
}

pub fn hash_of(what: impl Hash) -> u64 {
    FixedState::default().hash_one(what)
}

impl<'a> Token<'a> {
    fn new(kind: Kind, text: &'a str, file: u32, line: u32) -> Self {
        let hash = hash_of(text);
        Self {
            kind,
            text,
            hash,
            file,
            line,
            is_implied: false,
        }
    }

    /// The `;` after it.
    pub fn end(&self) -> Self {
        Self {
            is_implied: true,
            ..Self::new(Kind::Symbol, ";", self.file, self.line)
        }
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::Name
    }

    /// The same for all names, for all numbers and for all strings.
    pub fn shape(&self) -> u64 {
        match self.kind {
            Kind::Keyword | Kind::Symbol => self.hash,
            kind => kind as u64,
        }
    }
}

impl<'a> Tokens<'a> {
    pub fn of(files: &'a [SourceFile]) -> Self {
        let mut tokens = Self::default();
        (0..)
            .zip(files)
            .for_each(|(index, file)| tokens.read(index, file));
        tokens
    }

    fn read(&mut self, file: u32, source: &'a SourceFile) {
        let known = layout_of(&source.name);
        // C's rules find the words and strings of nearly any language.
        let (name, layout) = known.map_or(("c", Layout::Lines), |it| (source.name.as_str(), it));
        let (mut line, mut indent, mut nesting) = (1, Some(0), 0u32);
        let (mut indents, mut is_directive, code) = (vec![0], false, &mut self.code);
        for (style, piece) in without_unclosed(highlight(name, &source.text).collect()) {
            let token = |kind, text| Token::new(kind, text, file, line);
            let kind = match style {
                None if piece.starts_with(char::is_whitespace) => {
                    indent = piece.rsplit_once('\n').map(|it| it.1.len()).or(indent);
                    None
                }
                Some(Highlight::Comment) => {
                    let lines = (line..).zip(
                        piece
                            .lines()
                            .map(|it| it.trim_matches(|c: char| !c.is_alphanumeric())),
                    );
                    self.remarks.extend(
                        lines.map(|(line, text)| Token::new(Kind::Remark, text, file, line)),
                    );
                    None
                }
                None if is_name(piece) => Some(Kind::Name),
                None => Some(Kind::Symbol),
                Some(Highlight::Keyword) => Some(Kind::Keyword),
                Some(Highlight::Number) => Some(Kind::Number),
                Some(Highlight::Quoted) => Some(Kind::Quoted),
            };
            if let Some(kind) = kind {
                if let Some(indent) = indent.take().filter(|_| nesting == 0 || is_directive) {
                    let open = code
                        .last()
                        .filter(|it| !matches!(it.text, ";" | "{" | "}" | "," | "\\"));
                    if layout == Layout::Indented && Some(&indent) > indents.last() {
                        code.pop_if(|it| it.text == ":");
                        indents.push(indent);
                        code.push(token(Kind::Symbol, "{"));
                    } else if is_directive || layout != Layout::Braces && piece != "{" {
                        code.extend(open.map(Token::end));
                    }
                    while indents.pop_if(|it| *it > indent).is_some() {
                        code.push(token(Kind::Symbol, "}"));
                    }
                    is_directive = piece == "#";
                }
                nesting = (nesting + u32::from(matches!(piece, "(" | "[")))
                    .saturating_sub(matches!(piece, ")" | "]").into());
                code.push(token(kind, piece));
            }
            line += piece.bytes().filter(|&it| it == b'\n').count() as u32;
        }
        code.extend(code.last().map(Token::end));
        code.extend(
            indents[1..]
                .iter()
                .map(|_| Token::new(Kind::Symbol, "}", file, line)),
        );
    }
}

/// A bracket that is never closed would make one statement of all that follows.
fn without_unclosed(mut pieces: Vec<(Option<Highlight>, &str)>) -> Vec<(Option<Highlight>, &str)> {
    let mut open = Vec::new();
    for (at, (_, piece)) in pieces.iter().enumerate() {
        match *piece {
            "(" | "[" => open.push(at),
            ")" | "]" => drop(open.pop()),
            _ => {}
        }
    }
    open.into_iter().for_each(|at| pieces[at].1 = " ");
    pieces
}
