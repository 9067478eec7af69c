//! The one way to a line of text. Nothing that passes it can steer a terminal or a CI runner.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use model::{Excerpt, Verdict};

use crate::report::words;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();

pub const INDENT: &str = "     ";
const MOST_SHORT_CHARS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// For a terminal.
    Short,
    /// For a file.
    Full,
}

pub struct Printer<'a> {
    out: &'a mut dyn Write,
    pub length: Length,
    styled: bool,
    line: String,
    /// Whether the line so far shows only white space.
    blank: bool,
    /// How many `#` the line ends in, not counting colour codes, which a pipe strips.
    hashes: usize,
    started: bool,
    gap: bool,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write, length: Length) -> Self {
        Self {
            out,
            length,
            styled: false,
            line: String::new(),
            blank: true,
            hashes: 0,
            started: false,
            gap: false,
        }
    }

    pub fn styled(mut self) -> Self {
        self.styled = true;
        self
    }

    /// How many items of a list to show: `short` on a terminal, and all in a file.
    pub fn most(&self, short: usize) -> usize {
        match self.length {
            Length::Short => short,
            Length::Full => usize::MAX,
        }
    }

    /// Adds to the line. GitHub's runner obeys `::` at a line's start and `##[` anywhere.
    pub fn put(&mut self, style: Style, text: &str) -> &mut Self {
        let styled = self.styled && style != PLAIN;
        if styled {
            let _ = write!(self.line, "{style}");
        }
        let text = words::shortened(text, self.most(MOST_SHORT_CHARS));
        for c in words::one_line(&text).chars() {
            match c {
                ':' if self.blank => self.line.push_str(r"\x3a"),
                '[' if self.hashes >= 2 => self.line.push_str(r"\x5b"),
                c => self.line.push(c),
            }
            self.blank = self.blank && c.is_whitespace();
            self.hashes = if c == '#' { self.hashes + 1 } else { 0 };
        }
        if styled {
            let _ = write!(self.line, "{style:#}");
        }
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.put(PLAIN, text)
    }

    /// The verdict's code, as wide as [`INDENT`].
    pub fn verdict(&mut self, verdict: Verdict) -> &mut Self {
        let style = match verdict {
            Verdict::Accepted => GOOD,
            Verdict::Skipped | Verdict::JudgeError => WARNING,
            _ => BAD,
        };
        let code = verdict.code();
        self.put(style.bold(), code).text(&INDENT[code.len()..])
    }

    pub fn end(&mut self) -> io::Result<()> {
        if self.gap && self.started {
            self.out.write_all(b"\n")?;
        }
        self.line.truncate(self.line.trim_end_matches(' ').len());
        self.line.push('\n');
        self.out.write_all(self.line.as_bytes())?;
        self.line.clear();
        (self.blank, self.hashes, self.started, self.gap) = (true, 0, true, false);
        Ok(())
    }

    /// Asks for one empty line before the next, if there is a next.
    pub fn gap(&mut self) {
        self.gap = true;
    }

    /// Ends the line with a text whose further lines are indented.
    pub fn paragraph(&mut self, text: &str) -> io::Result<()> {
        let mut lines = text.lines();
        self.text(lines.next().unwrap_or("")).end()?;
        for line in lines.by_ref().take(self.most(8)) {
            self.text(INDENT).text(line).end()?;
        }
        lines.next().map_or(Ok(()), |_| self.ellipsis())
    }

    /// A program's text behind a rule, at most `short` lines of it on a terminal.
    pub fn quote(&mut self, excerpt: &Excerpt, short: usize) -> io::Result<()> {
        let mut lines = excerpt.text.lines();
        for line in lines.by_ref().take(self.most(short)) {
            let line = line.replace('\t', "    ");
            self.text(INDENT).put(DIM, "│ ").text(&line).end()?;
        }
        if excerpt.cut || lines.next().is_some() {
            self.ellipsis()?;
        }
        Ok(())
    }

    pub fn ellipsis(&mut self) -> io::Result<()> {
        self.text(INDENT).put(DIM, "…").end()
    }

    /// Writes the items, at most `short` on a terminal, and says how many are left out.
    pub fn list<T>(
        &mut self,
        items: &[T],
        short: usize,
        mut write: impl FnMut(&mut Self, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        let shown = items.len().min(self.most(short));
        items[..shown].iter().try_for_each(|it| write(self, it))?;
        match items.len() - shown {
            0 => Ok(()),
            left => self
                .put(DIM, &format!("  and {left} more, in report.txt"))
                .end(),
        }
    }
}
