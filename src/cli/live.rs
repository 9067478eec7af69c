//! Shows a job's events while it works: a progress bar, and the newest failures above it.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::time::Duration;

use engine::runner::Event;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use model::Verdict;
use model::text::{plural, printable};
use parking_lot::Mutex;

use super::terminal;

const MAX_FAILURES_SHOWN: usize = 5;

/// The summary tells every failure, so all of this goes when its stage ends.
pub struct Live {
    /// Without it nothing is drawn, as a log would tear the bar.
    may_draw: bool,
    display: Mutex<Option<Display>>,
}

struct Display {
    all: MultiProgress,
    bar: ProgressBar,
    lines: VecDeque<ProgressBar>,
    failures: usize,
}

impl Live {
    pub fn new(may_draw: bool) -> Self {
        let display = Mutex::new(None);
        Self { may_draw, display }
    }

    pub fn note(&self, event: Event<'_>) {
        match (event, &mut *self.display.lock()) {
            (Event::Submitted { job, tasks, shards }, _) => {
                let tasks = plural(tasks, "task");
                let _ = terminal::say(&format!(
                    "Submitted Slurm job {job} with {tasks} of {shards}."
                ));
            }
            (Event::Began { total, unit }, display) if self.may_draw => {
                *display = Display::new(total, unit)
            }
            (Event::Ended, display) => *display = None,
            (Event::Advanced(count), Some(display)) => display.bar.inc(count as u64),
            (Event::Failed { submission, result }, Some(display)) => {
                let message = result
                    .message
                    .as_deref()
                    .unwrap_or(result.verdict.meaning());
                display.fail(
                    result.verdict,
                    &format!("{submission}  {}  {message}", result.name),
                );
            }
            (Event::DidNotCompile { submission }, Some(display)) => display.fail(
                Verdict::CompileError,
                &format!("{submission}  did not compile"),
            ),
            (Event::Began { .. }, _) | (_, None) => {}
        }
    }
}

impl Display {
    /// None unless there is a terminal that takes colour.
    fn new(total: usize, unit: &str) -> Option<Self> {
        let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        if is_plain || !io::stderr().is_terminal() {
            return None;
        }
        let template = format!(
            "{{spinner}} {{bar:30.cyan/dim}} {{pos}}/{{len}} {unit} {{elapsed:.dim}} {{msg:.red}}"
        );
        let style = ProgressStyle::with_template(&template).ok()?;
        let all = MultiProgress::new();
        let bar = all.add(ProgressBar::new(total as u64).with_style(style));
        bar.enable_steady_tick(Duration::from_millis(120));
        Some(Self {
            all,
            bar,
            lines: VecDeque::new(),
            failures: 0,
        })
    }

    fn fail(&mut self, verdict: Verdict, text: &str) {
        self.failures += 1;
        self.bar.set_message(format!("{} failed", self.failures));
        if self.lines.len() == MAX_FAILURES_SHOWN {
            self.lines.pop_front().inspect(|it| self.all.remove(it));
        }
        if let Ok(style) = ProgressStyle::with_template("{prefix:4.red.bold} {wide_msg}") {
            let line = ProgressBar::new(0)
                .with_style(style)
                .with_prefix(verdict.code());
            let line = self.all.insert_before(&self.bar, line);
            line.set_message(printable(text));
            self.lines.push_back(line);
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.lines.iter().for_each(|line| self.all.remove(line));
        self.bar.finish_and_clear();
    }
}
