//! Builds every line of a text report, so that no user's text can control a terminal or a CI runner.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use model::{Excerpt, Verdict};

use crate::report::escape;
use crate::report::view::Tone;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default();

/// As wide as the longest verdict and a space.
pub(super) const INDENT: &str = "     ";

// Here and in the other files, a `SHORT_` constant is a limit that applies only on a terminal.
const SHORT_TEXT_CHARS: usize = 400;
const SHORT_PARAGRAPH_LINES: usize = 8;
const SHORT_QUOTED_LINES: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    /// For a terminal.
    Short,
    /// For a file.
    Full,
}

pub(super) struct Printer<'a> {
    out: &'a mut dyn Write,
    pub length: Length,
    has_colour: bool,
    line: String,
    /// Whether the line so far shows only white space.
    is_line_blank: bool,
    /// How many `#` the line ends in, not counting colour codes, which a pipe strips.
    trailing_hashes: usize,
    has_written: bool,
    wants_gap: bool,
}

impl<'a> Printer<'a> {
    pub(super) fn new(out: &'a mut dyn Write, length: Length) -> Self {
        Self {
            out,
            length,
            has_colour: false,
            line: String::new(),
            is_line_blank: true,
            trailing_hashes: 0,
            has_written: false,
            wants_gap: false,
        }
    }

    pub(super) fn with_colour(mut self) -> Self {
        self.has_colour = true;
        self
    }

    /// How many items to show: `short` on a terminal, and all in a file.
    pub(super) fn limit(&self, short: usize) -> usize {
        match self.length {
            Length::Short => short,
            Length::Full => usize::MAX,
        }
    }

    /// Splits `items` into those to show and the number that are left out.
    pub(super) fn first_of<'i, T>(&self, items: &'i [T], short: usize) -> (&'i [T], usize) {
        let shown = items.len().min(self.limit(short));
        (&items[..shown], items.len() - shown)
    }

    /// Adds to the current line.
    pub(super) fn styled(&mut self, style: Style, text: &str) -> &mut Self {
        let text = escape::shortened(text, self.limit(SHORT_TEXT_CHARS));
        if self.has_colour && style != PLAIN {
            self.line += &style.render().to_string();
            self.push_escaped(&text);
            self.line += &style.render_reset().to_string();
        } else {
            self.push_escaped(&text);
        }
        self
    }

    /// GitHub's runner obeys `::` at the start of a line, and `##[` anywhere.
    fn push_escaped(&mut self, text: &str) {
        for c in escape::one_line(text).chars() {
            match c {
                ':' if self.is_line_blank => self.line.push_str(r"\x3a"),
                '[' if self.trailing_hashes >= 2 => self.line.push_str(r"\x5b"),
                c => self.line.push(c),
            }
            self.is_line_blank &= c.is_whitespace();
            if c == '#' {
                self.trailing_hashes += 1;
            } else {
                self.trailing_hashes = 0;
            }
        }
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.styled(PLAIN, text)
    }

    pub(super) fn indent(&mut self) -> &mut Self {
        self.text(INDENT)
    }

    /// Adds the verdict's code, padded to the width of [`INDENT`].
    pub(super) fn verdict(&mut self, verdict: Verdict) -> &mut Self {
        let style = match Tone::of(verdict) {
            Tone::Good => GOOD,
            Tone::Bad => BAD,
            Tone::Warning => WARNING,
        };
        let code = verdict.code();
        self.styled(style.bold(), code).text(&INDENT[code.len()..])
    }

    pub(super) fn end_line(&mut self) -> io::Result<()> {
        if self.wants_gap && self.has_written {
            self.out.write_all(b"\n")?;
        }
        self.line.truncate(self.line.trim_end_matches(' ').len());
        self.line.push('\n');
        self.out.write_all(self.line.as_bytes())?;
        self.line.clear();
        self.is_line_blank = true;
        self.trailing_hashes = 0;
        self.has_written = true;
        self.wants_gap = false;
        Ok(())
    }

    /// Adds to the current line and ends it.
    pub(super) fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.styled(style, text).end_line()
    }

    /// Asks for one empty line before the next, if there is a next.
    pub(super) fn gap(&mut self) {
        self.wants_gap = true;
    }

    /// Ends the current line with a text whose further lines are indented.
    pub(super) fn paragraph(&mut self, text: &str) -> io::Result<()> {
        let mut lines = text.lines();
        self.line(PLAIN, lines.next().unwrap_or(""))?;
        for line in lines.by_ref().take(self.limit(SHORT_PARAGRAPH_LINES)) {
            self.indent().line(PLAIN, line)?;
        }
        if lines.next().is_some() {
            self.ellipsis()?;
        }
        Ok(())
    }

    pub(super) fn note(&mut self, text: &str) -> io::Result<()> {
        self.styled(WARNING, "Note: ").paragraph(text)
    }

    /// Writes a program's text behind a vertical rule.
    pub(super) fn quote(&mut self, excerpt: &Excerpt) -> io::Result<()> {
        let mut lines = excerpt.text.lines();
        for line in lines.by_ref().take(self.limit(SHORT_QUOTED_LINES)) {
            self.indent().styled(DIM, "│ ");
            self.line(PLAIN, &line.replace('\t', "    "))?;
        }
        if excerpt.cut || lines.next().is_some() {
            self.ellipsis()?;
        }
        Ok(())
    }

    pub(super) fn ellipsis(&mut self) -> io::Result<()> {
        self.indent().line(DIM, "…")
    }

    /// Writes the items, at most `short` on a terminal, and says how many are left out.
    pub(super) fn list<T>(
        &mut self,
        items: &[T],
        short: usize,
        mut write: impl FnMut(&mut Self, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        let (shown, left_out) = self.first_of(items, short);
        for item in shown {
            write(self, item)?;
        }
        if left_out > 0 {
            self.line(DIM, &format!("  and {left_out} more, in report.txt"))?;
        }
        Ok(())
    }
}
