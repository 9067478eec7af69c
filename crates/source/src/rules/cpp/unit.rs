//! A translation unit: a source file with the student's own headers and macros expanded.
//!
//! The compiler's preprocessor would need a toolchain and a sandbox, and would bury the student's
//! code in megabytes of system headers.

use std::collections::HashSet;

use super::condition::{self, Condition};
use super::macros::{ExpansionLimit, Macros};
use crate::rules::evidence::Location;
use crate::syntax::tokens::{self, Token};
use crate::syntax::{ReadError, SourceReader};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_UNIT_BYTES: usize = 1 << 20;

/// Which branches of an `#if` on an unknown macro are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branches {
    /// The one that is compiled if the macro is undefined.
    Likely,
    All,
}

#[derive(Default)]
pub(super) struct TranslationUnit<'a> {
    /// Tokens with a space after each. Literal text is emptied.
    pub text: String,
    /// Where each line of `text` was written.
    pub places: Vec<Location<'a>>,
    /// The included headers that are not the student's.
    pub libraries: Vec<(String, Location<'a>)>,
    /// Whether reading all branches would give another text.
    pub has_unlikely_branches: bool,
}

pub(super) fn preprocess<'a>(
    file: &'a str,
    is_cpp: bool,
    flags: &[String],
    branches: Branches,
    reader: &mut SourceReader<'a>,
) -> Result<TranslationUnit<'a>, ReadError> {
    let mut preprocessor = Preprocessor {
        reader,
        is_cpp,
        branches,
        macros: Macros::default(),
        once: HashSet::new(),
        unit: TranslationUnit::default(),
    };
    for definition in flags.iter().filter_map(|flag| flag.strip_prefix("-D")) {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        for line in tokens::lines(&format!("{name} {value}")) {
            preprocessor.macros.define(&line);
        }
    }
    preprocessor.read(file, 0)?;
    Ok(preprocessor.unit)
}

/// An `#if` that has not ended yet.
struct OpenIf {
    is_read: bool,
    /// An earlier branch was taken, or the whole `#if` is skipped.
    is_decided: bool,
    /// As `is_decided`, and no flag could change that.
    is_closed: bool,
}

fn is_reading(open_ifs: &[OpenIf]) -> bool {
    open_ifs.last().is_none_or(|innermost| innermost.is_read)
}

struct Preprocessor<'r, 'a> {
    reader: &'r mut SourceReader<'a>,
    is_cpp: bool,
    branches: Branches,
    macros: Macros,
    once: HashSet<&'a str>,
    unit: TranslationUnit<'a>,
}

impl<'a> Preprocessor<'_, 'a> {
    fn read(&mut self, file: &'a str, depth: usize) -> Result<(), ReadError> {
        if depth > MAX_INCLUDE_DEPTH {
            let cause = format!("{file} is included more than {MAX_INCLUDE_DEPTH} levels deep");
            return Err(ReadError::OverLimit(cause));
        }
        let mut open_ifs = Vec::new();
        let mut code = Vec::new();
        for mut line in tokens::lines(&self.reader.text(file)?) {
            if line[0].is("#") {
                self.emit(std::mem::take(&mut code), file)?;
                self.directive(&line, &mut open_ifs, file, depth)?;
            } else if is_reading(&open_ifs) {
                code.append(&mut line);
            }
        }
        self.emit(code, file)
    }

    fn directive(
        &mut self,
        line: &[Token],
        open_ifs: &mut Vec<OpenIf>,
        file: &'a str,
        depth: usize,
    ) -> Result<(), ReadError> {
        let [_, directive, rest @ ..] = line else {
            return Ok(());
        };
        let name = &*directive.text;
        let is_read = is_reading(open_ifs);
        if matches!(name, "if" | "ifdef" | "ifndef") {
            open_ifs.push(OpenIf {
                is_read,
                is_decided: !is_read,
                is_closed: !is_read,
            });
        }
        match name {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" => {
                if let Some(open_if) = open_ifs.last_mut() {
                    self.enter_branch(open_if, directive, rest)
                        .map_err(|ExpansionLimit| expansion_error(file))?;
                }
            }
            "endif" => _ = open_ifs.pop(),
            _ if !is_read => {}
            "define" => self.macros.define(rest),
            "undef" => rest
                .iter()
                .for_each(|name| self.macros.undefine(&name.text)),
            "pragma" if rest.first().is_some_and(|word| word.is("once")) => {
                self.once.insert(file);
            }
            "include" | "include_next" | "import" => {
                let line = directive.line;
                self.include(rest, Location { file, line }, depth)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn enter_branch(
        &mut self,
        open_if: &mut OpenIf,
        directive: &Token,
        rest: &[Token],
    ) -> Result<(), ExpansionLimit> {
        open_if.is_read = false;
        if open_if.is_closed {
            return Ok(());
        }
        let lead: &[&str] = match &*directive.text {
            "ifdef" | "elifdef" => &["defined"],
            "ifndef" | "elifndef" => &["!", "defined"],
            "else" => &["1"],
            _ => &[],
        };
        let lead = lead.iter().map(|text| directive.with_text(text));
        let test: Vec<_> = lead.chain(rest.iter().cloned()).collect();
        let Condition { holds, is_assumed } =
            condition::evaluate(&test, &mut self.macros, self.is_cpp)?;
        let is_likely = holds && !open_if.is_decided;
        let is_possible = holds || is_assumed;
        self.unit.has_unlikely_branches |= is_possible && !is_likely;
        open_if.is_read = is_likely || is_possible && self.branches == Branches::All;
        open_if.is_decided |= holds;
        open_if.is_closed = holds && !is_assumed;
        Ok(())
    }

    fn include(
        &mut self,
        operand: &[Token],
        place: Location<'a>,
        depth: usize,
    ) -> Result<(), ReadError> {
        let mut operand = operand.to_vec();
        if operand.first().is_some_and(Token::is_name) {
            operand = self
                .macros
                .expand(operand)
                .map_err(|ExpansionLimit| expansion_error(place.file))?;
        }
        let written: String = operand.iter().map(|token| &*token.text).collect();
        let Some(name) = written.split(['"', '<', '>']).nth(1) else {
            return Ok(());
        };
        let name = name.replace('\\', "/");
        match self.own_header(&name, written.starts_with('"'), place.file) {
            Some(header) if self.once.contains(header) => {}
            Some(header) => self.read(header, depth + 1)?,
            None => self.unit.libraries.push((name, place)),
        }
        Ok(())
    }

    /// The include path is not known, so the nearest file of that name is taken.
    fn own_header(&self, name: &str, is_quoted: bool, from: &str) -> Option<&'a str> {
        let files = &self.reader.files;
        let beside = normalised(&format!("{from}/../{name}"));
        if is_quoted && let Some(file) = files.get(beside.as_str()) {
            return Some(file);
        }
        // A file named `stack` is more likely an old binary than a header.
        if !name.contains('.') {
            return None;
        }
        let name = normalised(name);
        let ends_in_name = |file: &&str| {
            let start = file.len().checked_sub(name.len());
            let parts = start.and_then(|start| file.split_at_checked(start));
            parts.is_some_and(|(folder, end)| {
                (folder.is_empty() || folder.ends_with('/'))
                    && (end == name || is_quoted && end.eq_ignore_ascii_case(&name))
            })
        };
        (files.iter().copied().filter(ends_in_name))
            .filter(|file| *file != from)
            .min_by_key(|file| (!file.eq_ignore_ascii_case(&beside), file.len()))
    }

    fn emit(&mut self, code: Vec<Token>, file: &'a str) -> Result<(), ReadError> {
        let unit = &mut self.unit;
        for token in self
            .macros
            .expand(code)
            .map_err(|ExpansionLimit| expansion_error(file))?
        {
            let line = token.line;
            if unit.places.last() != Some(&Location { file, line }) {
                if !unit.places.is_empty() {
                    unit.text.push('\n');
                }
                unit.places.push(Location { file, line });
            }
            let is_number = token.text.starts_with(|c: char| c.is_ascii_digit());
            unit.text += match token.text.chars().find(|c| ['"', '\''].contains(c)) {
                Some('"') => "\"\"",
                Some(_) if !is_number => "'c'",
                _ => &token.text,
            };
            unit.text.push(' ');
            if unit.text.len() > MAX_UNIT_BYTES {
                let cause = format!("{file} is over 1 MB with its headers and macros");
                return Err(ReadError::OverLimit(cause));
            }
        }
        Ok(())
    }
}

fn expansion_error(file: &str) -> ReadError {
    ReadError::OverLimit(format!("the macros in {file} nest or grow too much"))
}

fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
