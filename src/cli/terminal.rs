//! What the commands print, and how they end.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::runner::Event;
use crate::text::{printable_lines, without_log_commands};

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

/// A path as the caller would type it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}

/// A bar on a terminal, and nothing elsewhere.
pub struct Progress {
    bar: Option<ProgressBar>,
    failures: AtomicUsize,
}

impl Progress {
    pub fn new(total: usize, unit: &str) -> Self {
        let is_plain = !io::stderr().is_terminal()
            || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let bar = (!is_plain).then(|| {
            let template = format!("{{spinner}} {{bar:30.cyan/dim}} {{pos}}/{{len}} {unit} {{elapsed:.dim}} {{msg:.red}}");
            let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(total as u64).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        Self {
            bar,
            failures: AtomicUsize::new(0),
        }
    }

    pub fn note(&self, event: Event<'_>) {
        match (&self.bar, event) {
            (Some(bar), Event::Advanced(count)) => bar.inc(count as u64),
            (Some(bar), Event::Ran(judged)) if !judged.verdict.passed() => {
                bar.set_message(format!(
                    "{} failed",
                    self.failures.fetch_add(1, Ordering::Relaxed) + 1
                ));
            }
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
