//! One run of a program on a unit of work.

use std::path::Path;

use anyhow::Result;
use model::text::{Source, excerpt};
use model::{Excerpt, Usage, Verdict};
use sandbox::{Bounds, HeadAndTail, Job, Launcher, Run, without_scratch_paths};

use super::Judged;
use super::classify::Requirements;
use super::folder::prepare;
use super::shell::commands_of;
use crate::assignment::Case;
use crate::languages::traces::{frames, without_nodes_frames};
use crate::toolchain::{Planner, Program, Tools};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Checking {
    Output,
    /// For a reference solution, whose output is right by definition.
    RunOnly,
}

/// Gets a case's output, with the verdict.
pub type OnOutput<'a> = dyn Fn(&Case, &dyn Source, Verdict) -> Result<()> + Sync + 'a;

pub struct Attempt<'a> {
    pub program: &'a Program,
    pub checking: Checking,
    /// Whether no other work can slow it down. If not, it may have to be repeated so.
    pub is_alone: bool,
    /// Whether a failure may be run again to explain it, as for the output that was still buffered.
    pub may_rerun: bool,
    /// Whether to find the line at which a program failed.
    pub finds_lines: bool,
    /// Whether a run may end once its verdict is certain, so that its time is not known.
    pub ends_early: bool,
    /// While the program only waits, its core is free for other work.
    pub need_core: &'a dyn Fn(bool),
    pub on_output: &'a OnOutput<'a>,
}

impl Attempt<'_> {
    /// Lays out the working folder, and returns the job whose run is judged.
    pub fn prepare(
        &self,
        case: &Case,
        folder: &Path,
        bounds: Bounds,
        planner: &Planner,
    ) -> Result<Job> {
        let mut job = prepare(self.program, case, folder, bounds, planner)?;
        // A fork is charged for its parent's start, which other work may have slowed down.
        if self.is_alone {
            job.warm_start = None;
        }
        if self.finds_lines
            && let Some(language) = self.program.definition()
        {
            job.unwinds_stacks = language.compiler.line_table_flag.is_some();
            let signals = language.runtime.stack_signals.iter();
            job.stack_signals = signals.map(|signal| signal.as_raw()).collect();
        }
        Ok(job)
    }

    pub fn requirements(
        &self,
        case: &Case,
        tools: &Tools<'_>,
        launcher: &mut Launcher,
    ) -> Result<Requirements> {
        let mut baseline = tools.baseline(self.program, case.limits.memory, launcher)?;
        if let Some(commands) = commands_of(case) {
            baseline
                .denied
                .extend(tools.denied_to(&commands, launcher)?);
        }
        Ok(Requirements {
            limits: case.limits,
            baseline,
            exit_status: case.exit_status,
            crash_messages: self.program.crash_messages(),
            has_failed_unseen: false,
            prints_errors: self.program.prints_errors,
            is_alone: self.is_alone,
        })
    }
}

impl<'a> Attempt<'a> {
    /// With no other work beside it.
    pub fn solo(program: &'a Program) -> Self {
        Self {
            program,
            checking: Checking::Output,
            is_alone: true,
            may_rerun: false,
            finds_lines: false,
            ends_early: false,
            need_core: &|_| {},
            on_output: &|_, _, _| Ok(()),
        }
    }
}

pub(super) fn describe_run(judged: &mut Judged, run: &Run, requirements: &Requirements) {
    judged.usage = Some(Usage {
        memory: run.facts.usage.memory
            - (requirements.baseline.memory - requirements.baseline.headroom),
        ..run.facts.usage
    });
    if !judged.verdict.passed() && !run.stderr.head.is_empty() {
        let shown = match run.stderr.holds("\nNode.js v") {
            true => &run.stderr.edited(without_nodes_frames),
            false => &run.stderr,
        };
        judged.detail_mut().stderr = Some(both_ends(shown));
    }
    if matches!(judged.verdict, Verdict::RuntimeError | Verdict::MemoryLimit) {
        // The head may end within a line's number.
        let HeadAndTail { head, tail, .. } = &run.stderr;
        let whole_lines = memchr::memrchr(b'\n', head).map_or(0, |at| at + 1);
        let said = [&head[..whole_lines], tail].concat();
        judged.frames = frames(&without_scratch_paths(&String::from_utf8_lossy(&said)));
    }
}

/// Java says why it died in its first line, and Python in its last. An output shows how far it got.
pub(super) fn both_ends(stderr: &HeadAndTail) -> Excerpt {
    let whole = excerpt(&stderr.head, 14, 900);
    let mut shown = if whole.cut {
        let start = excerpt(&stderr.head, 7, 450);
        let tail = &stderr.tail[stderr.tail.len().saturating_sub(450)..];
        let from = memchr::memrchr_iter(b'\n', tail)
            .take(7)
            .skip(1)
            .last()
            .map_or(0, |line_end| line_end + 1);
        Excerpt {
            text: format!(
                "{}\n…\n{}",
                start.text.trim_end(),
                excerpt(&tail[from..], 8, 450).text
            ),
            cut: false,
        }
    } else {
        whole
    };
    shown.text = without_scratch_paths(&shown.text);
    shown
}
