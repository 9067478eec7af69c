//! What the commands print, and how they end.

use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use model::text::{printable_lines, without_log_commands};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed = 0,
    /// The submission failed a case or a rule, or a check found a fault.
    Failed = 1,
    /// The call, the assignment or the grader is at fault.
    Fault = 2,
}

impl Exit {
    pub fn failed_unless(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

/// Writes to standard output, in colour only for a terminal. A closed pipe is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn safe(text: &str) -> String {
    without_log_commands(&printable_lines(text))
}

/// Prints text that may hold anything of a user's.
pub fn say(text: &str) -> Result<()> {
    print(|out| writeln!(out, "{}", safe(text)))
}

/// Like [`say`], after a styled label.
pub fn say_with(style: Style, label: &str, text: &str) -> Result<()> {
    print(|out| writeln!(out, "{style}{label}{style:#} {}", safe(text)))
}

pub fn error(text: &str) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", safe(text));
}
