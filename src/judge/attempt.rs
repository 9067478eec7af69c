//! One run of a program on a unit of work.

use anyhow::Result;

use super::Judged;
use super::classify::Terms;
use crate::assignment::Case;
use crate::model::{Excerpt, Usage, Verdict};
use crate::sandbox::{Run, Stderr, without_scratch_paths};
use crate::text::{Source, excerpt};
use crate::toolchain::Program;

/// How a run shares the machine with other work.
pub trait Sharing {
    /// While the program only waits, its core is free for other work.
    fn need_core(&self, needed: bool);
    /// Returns once nothing else is computing, which stays so until this case ends.
    fn run_alone(&self);
}

/// For a run with no other work beside it.
struct Solo;

impl Sharing for Solo {
    fn need_core(&self, _: bool) {}
    fn run_alone(&self) {}
}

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
    pub sharing: &'a dyn Sharing,
    pub on_output: &'a OnOutput<'a>,
}

impl<'a> Attempt<'a> {
    /// With no other work beside it.
    pub fn solo(program: &'a Program) -> Self {
        Self {
            program,
            checking: Checking::Output,
            sharing: &Solo,
            on_output: &|_, _, _| Ok(()),
        }
    }
}

pub(super) fn describe_run(judged: &mut Judged, run: &Run, terms: &Terms) {
    judged.usage = Some(Usage {
        memory: run.facts.usage.memory - terms.baseline,
        ..run.facts.usage
    });
    if !judged.verdict.passed() && !run.stderr.head.is_empty() {
        judged.detail_mut().stderr = Some(both_ends(&run.stderr));
    }
}

/// Java says why it died in its first line, and Python in its last.
fn both_ends(stderr: &Stderr) -> Excerpt {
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
