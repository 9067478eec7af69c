//! A student's files as tokens, with `{`, `}` and `;` where a language has lines for them.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use super::SourceFile;
use crate::syntax::tokens::is_name;
use crate::syntax::{Highlight, Layout, Piece};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Keyword,
    Name,
    Number,
    Quoted,
    Symbol,
    /// One line of a comment.
    Comment,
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
    /// Among the work's [written pieces](SourceFile::pieces), if it is one.
    pub position: Option<u32>,
}

/// A line of one of a work's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    /// An index.
    pub file: usize,
    pub number: u32,
}

#[derive(Default)]
pub struct Tokens<'a> {
    pub code: Vec<Token<'a>>,
    pub comments: Vec<Token<'a>>,
    /// How many written pieces the files have.
    pub written_count: u32,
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
            position: None,
        }
    }

    /// A `;` to put after it.
    pub(crate) fn implied_semicolon(&self) -> Self {
        Self {
            is_implied: true,
            ..Self::new(Kind::Symbol, ";", self.file, self.line)
        }
    }

    pub fn place(&self) -> Line {
        Line {
            file: self.file as usize,
            number: self.line,
        }
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::Name
    }

    pub fn is_name_or_value(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Number | Kind::Quoted)
    }

    pub(crate) fn name_hashes(tokens: &[Self]) -> impl Iterator<Item = u64> {
        let names = tokens.iter().filter(|token| token.is_name());
        names.map(|name| name.hash)
    }

    /// The same for all names.
    pub fn without_name(&self) -> u64 {
        if self.is_name() {
            self.shape()
        } else {
            self.hash
        }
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
        for (index, file) in (0..).zip(files) {
            tokens.read(index, file);
        }
        tokens
    }

    /// The lines of code that have a name. Any program has the others, such as `return 0;`.
    pub fn lines_with_names(&self) -> impl Iterator<Item = &[Token<'a>]> {
        let lines = self.code.chunk_by(|one, next| one.place() == next.place());
        lines.filter(|line| line.iter().any(Token::is_name))
    }

    /// The lines of each comment that has any words.
    pub fn whole_comments(&self) -> impl Iterator<Item = &[Token<'a>]> {
        let comments = self
            .comments
            .chunk_by(|one, next| one.position == next.position);
        comments.filter(|lines| lines.iter().any(|line| !line.text.is_empty()))
    }

    fn read(&mut self, index: u32, file: &'a SourceFile) {
        let pieces: Vec<Piece> = file.pieces().collect();
        let unclosed = unclosed_brackets(&pieces);
        let mut tokenizer = Tokenizer {
            tokens: self,
            layout: file.dialect().1,
            file: index,
            line: 1,
            indent_of_new_line: Some(0),
            block_indents: Vec::new(),
            open_brackets: 0,
            is_in_directive: false,
        };
        for (index, piece) in pieces.into_iter().enumerate() {
            // A bracket that is never closed would make one statement of all that follows.
            if unclosed.binary_search(&index).is_err() {
                tokenizer.add(piece);
            }
            tokenizer.tokens.written_count += u32::from(!piece.is_blank());
        }
        tokenizer.finish();
    }
}

/// Their indexes, in order.
fn unclosed_brackets(pieces: &[Piece]) -> Vec<usize> {
    let mut unclosed = Vec::new();
    for (position, piece) in pieces.iter().enumerate() {
        match piece.text {
            "(" | "[" => unclosed.push(position),
            ")" | "]" => _ = unclosed.pop(),
            _ => {}
        }
    }
    unclosed
}

/// Adds the tokens of one file.
struct Tokenizer<'t, 'a> {
    tokens: &'t mut Tokens<'a>,
    layout: Layout,
    file: u32,
    line: u32,
    /// `None` once the line has a token.
    indent_of_new_line: Option<usize>,
    /// Of the open blocks, in a language whose blocks are indented.
    block_indents: Vec<usize>,
    open_brackets: u32,
    /// Whether the current line starts with `#`.
    is_in_directive: bool,
}

impl<'a> Tokenizer<'_, 'a> {
    fn add(&mut self, piece: Piece<'a>) {
        let text = piece.text;
        match piece.highlight {
            None if piece.is_blank() => {
                if let Some((_, indent)) = text.rsplit_once('\n') {
                    self.indent_of_new_line = Some(indent.len());
                }
            }
            None if is_name(text) => self.add_code(Kind::Name, text),
            None => self.add_code(Kind::Symbol, text),
            Some(Highlight::Keyword) => self.add_code(Kind::Keyword, text),
            Some(Highlight::Number) => self.add_code(Kind::Number, text),
            Some(Highlight::Quoted) => self.add_code(Kind::Quoted, text),
            Some(Highlight::Comment) => self.add_comment(text),
        }
        self.line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
    }

    fn add_comment(&mut self, comment: &'a str) {
        for (line, text) in (self.line..).zip(comment.lines()) {
            let text = text.trim_matches(|c: char| !c.is_alphanumeric());
            self.tokens.comments.push(Token {
                position: Some(self.tokens.written_count),
                ..Token::new(Kind::Comment, text, self.file, line)
            });
        }
    }

    fn add_code(&mut self, kind: Kind, text: &'a str) {
        if let Some(indent) = self.indent_of_new_line.take()
            && (self.open_brackets == 0 || self.is_in_directive)
        {
            self.start_line(indent, text);
        }
        match text {
            "(" | "[" => self.open_brackets += 1,
            ")" | "]" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        self.push(kind, text, Some(self.tokens.written_count));
    }

    /// Adds the `{`, `}` and `;` that the line break and the indent stand for.
    fn start_line(&mut self, indent: usize, first_token: &str) {
        let block_indent = self.block_indents.last().copied().unwrap_or(0);
        if self.layout == Layout::Indented && indent > block_indent {
            let colon = self.tokens.code.pop_if(|token| token.text == ":");
            self.block_indents.push(indent);
            self.tokens.code.push(Token {
                position: colon.and_then(|colon| colon.position),
                ..Token::new(
                    Kind::Symbol,
                    "{",
                    self.file,
                    colon.map_or(self.line, |colon| colon.line),
                )
            });
        } else if self.is_in_directive || (self.layout != Layout::Braces && first_token != "{") {
            self.end_statement();
        }
        while self.block_indents.pop_if(|open| *open > indent).is_some() {
            self.push(Kind::Symbol, "}", None);
        }
        self.is_in_directive = first_token == "#";
    }

    fn end_statement(&mut self) {
        if let Some(last) = self.tokens.code.last()
            && !matches!(last.text, ";" | "{" | "}" | "," | "\\")
        {
            self.tokens.code.push(last.implied_semicolon());
        }
    }

    fn finish(mut self) {
        if let Some(last) = self.tokens.code.last() {
            self.tokens.code.push(last.implied_semicolon());
        }
        while self.block_indents.pop().is_some() {
            self.push(Kind::Symbol, "}", None);
        }
    }

    fn push(&mut self, kind: Kind, text: &'a str, position: Option<u32>) {
        self.tokens.code.push(Token {
            position,
            ..Token::new(kind, text, self.file, self.line)
        });
    }
}
