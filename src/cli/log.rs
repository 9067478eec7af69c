//! The log that `-v` and `AUTOGRADE_LOG` write to standard error.

use std::env;
use std::io::{self, Write};

use anyhow::{Context, Result};
use model::log::HIDDEN_SPAN;
use model::text::{printable, without_log_commands};
use tracing::Level;
use tracing_subscriber::filter::{Targets, dynamic_filter_fn};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

const VARIABLE: &str = "AUTOGRADE_LOG";

/// Who reads the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Staff,
    /// Nothing that is logged during work on a hidden case is shown.
    Students,
}

/// Starts the log if it is asked for. Returns whether it is.
pub fn start(is_verbose: bool, audience: Audience) -> Result<bool> {
    let typed = env::var(VARIABLE).unwrap_or_default();
    let targets = if !typed.is_empty() {
        typed.parse::<Targets>().with_context(|| {
            format!("{VARIABLE} is {typed:?}; write a level or filters, like \"info,engine::toolchain=debug\"")
        })?
    } else if is_verbose {
        Targets::new().with_default(Level::DEBUG)
    } else {
        return Ok(false);
    };
    // Spans always pass, so that no filter can take away the one that marks hidden work.
    let filter = dynamic_filter_fn(move |metadata, context| {
        if metadata.is_span() {
            return true;
        }
        let is_hidden = context
            .lookup_current()
            .is_some_and(|span| span.scope().any(|outer| outer.name() == HIDDEN_SPAN));
        targets.would_enable(metadata.target(), metadata.level())
            && !(is_hidden && audience == Audience::Students)
    });
    let layer = tracing_subscriber::fmt::layer()
        .with_timer(uptime())
        .with_writer(|| SafeLine);
    tracing_subscriber::registry()
        .with(layer.with_filter(filter))
        .try_init()?;
    Ok(true)
}

/// Writes each event as one line, in which users' text cannot command a terminal or a CI runner.
struct SafeLine;

impl Write for SafeLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = without_log_commands(&printable(text.trim_end()));
        // A log that cannot be written is no reason to stop.
        let _ = writeln!(io::stderr().lock(), "{line}");
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
