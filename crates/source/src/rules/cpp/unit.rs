//! A translation unit: a source file with the student's own headers and macros expanded.
//!
//! The compiler's preprocessor would need a toolchain and a sandbox, and would bury the student's
//! code in megabytes of system headers.

use std::collections::HashSet;

use super::condition::{self, Condition};
use super::macros::{Macros, Runaway};
use crate::rules::evidence::Spot;
use crate::syntax::tokens::{self, Token};
use crate::syntax::{Reader, Unread};

const DEEPEST_INCLUDE: usize = 32;
const LARGEST_UNIT_BYTES: usize = 1 << 20;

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
    pub places: Vec<Spot<'a>>,
    /// The included headers that are not the student's.
    pub libraries: Vec<(String, Spot<'a>)>,
    /// Whether reading all branches would give another text.
    pub has_unlikely_branches: bool,
}

pub(super) fn preprocess<'a>(
    file: &'a str,
    is_cpp: bool,
    flags: &[String],
    branches: Branches,
    reader: &mut Reader<'a>,
) -> Result<TranslationUnit<'a>, Unread> {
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
struct Choice {
    is_read: bool,
    /// An earlier branch was taken, or the whole `#if` is skipped.
    is_decided: bool,
    /// As `is_decided`, and no flag could change that.
    is_closed: bool,
}

struct Preprocessor<'r, 'a> {
    reader: &'r mut Reader<'a>,
    is_cpp: bool,
    branches: Branches,
    macros: Macros,
    once: HashSet<&'a str>,
    unit: TranslationUnit<'a>,
}

impl<'a> Preprocessor<'_, 'a> {
    fn read(&mut self, file: &'a str, depth: usize) -> Result<(), Unread> {
        if depth > DEEPEST_INCLUDE {
            let cause = format!("{file} is included more than {DEEPEST_INCLUDE} levels deep");
            return Err(Unread::PastLimit(cause));
        }
        let mut choices: Vec<Choice> = Vec::new();
        let mut code = Vec::new();
        for mut line in tokens::lines(&self.reader.text(file)?) {
            let is_read = choices.last().is_none_or(|choice| choice.is_read);
            if !line[0].is("#") {
                if is_read {
                    code.append(&mut line);
                }
                continue;
            }
            self.emit(std::mem::take(&mut code), file)?;
            let [_, directive, rest @ ..] = &line[..] else {
                continue;
            };
            let name = &*directive.text;
            if matches!(name, "if" | "ifdef" | "ifndef") {
                choices.push(Choice {
                    is_read,
                    is_decided: !is_read,
                    is_closed: !is_read,
                });
            }
            match name {
                "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" => {
                    if let Some(choice) = choices.last_mut() {
                        self.enter_branch(choice, directive, rest)
                            .map_err(|Runaway| runaway(file))?;
                    }
                }
                "endif" => drop(choices.pop()),
                _ if !is_read => {}
                "define" => self.macros.define(rest),
                "undef" => rest.iter().for_each(|it| self.macros.undefine(&it.text)),
                "pragma" if rest.first().is_some_and(|it| it.is("once")) => {
                    self.once.insert(file);
                }
                "include" | "include_next" | "import" => {
                    let line = directive.line;
                    self.include(rest, Spot { file, line }, depth)?;
                }
                _ => {}
            }
        }
        self.emit(code, file)
    }

    fn enter_branch(
        &mut self,
        choice: &mut Choice,
        directive: &Token,
        rest: &[Token],
    ) -> Result<(), Runaway> {
        choice.is_read = false;
        if choice.is_closed {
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
        let is_likely = holds && !choice.is_decided;
        let is_possible = holds || is_assumed;
        self.unit.has_unlikely_branches |= is_possible && !is_likely;
        choice.is_read = is_likely || is_possible && self.branches == Branches::All;
        choice.is_decided |= holds;
        choice.is_closed = holds && !is_assumed;
        Ok(())
    }

    fn include(&mut self, operand: &[Token], place: Spot<'a>, depth: usize) -> Result<(), Unread> {
        let mut operand = operand.to_vec();
        if operand.first().is_some_and(Token::is_name) {
            operand = (self.macros.expand(operand)).map_err(|Runaway| runaway(place.file))?;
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

    fn emit(&mut self, code: Vec<Token>, file: &'a str) -> Result<(), Unread> {
        let unit = &mut self.unit;
        for token in self.macros.expand(code).map_err(|Runaway| runaway(file))? {
            let line = token.line;
            if unit.places.last() != Some(&Spot { file, line }) {
                unit.text.extend((!unit.places.is_empty()).then_some('\n'));
                unit.places.push(Spot { file, line });
            }
            let is_number = token.text.starts_with(|c: char| c.is_ascii_digit());
            unit.text += match token.text.chars().find(|c| ['"', '\''].contains(c)) {
                Some('"') => "\"\"",
                Some(_) if !is_number => "'c'",
                _ => &token.text,
            };
            unit.text.push(' ');
            if unit.text.len() > LARGEST_UNIT_BYTES {
                let cause = format!("{file} is over 1 MB with its headers and macros");
                return Err(Unread::PastLimit(cause));
            }
        }
        Ok(())
    }
}

fn runaway(file: &str) -> Unread {
    Unread::PastLimit(format!("the macros in {file} nest or grow too much"))
}

fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
