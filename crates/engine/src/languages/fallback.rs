//! What is tried once the student's own bytes have failed to build, or have failed a case.
//!
//! Each language has a table of [`Fallback`]s, and each row pairs evidence with a remedy. Evidence is
//! what a compiler or a run has said, together with the syntax of the student's code. The same table
//! serves a failed build and a failed case.
//!
//! The first row that applies and whose remedy is new gives a [`Fix`]. Fixes add up: the next row is
//! chosen by what the last attempt has shown. A row must name a cause that the failure shows, and
//! should prefer a flag to a header, and a header to an edit, which the staff are shown as a diff.

use super::code::{Code, Edit};
use super::evidence::Evidence;
use super::fix::{Fix, FixKind};

#[derive(Debug)]
pub struct Fallback {
    /// Follows "built with". Students read it, so it quotes nothing that a compiler or a run said.
    pub name: &'static str,
    pub after: After,
    /// The evidence in words, for the log.
    pub when: &'static str,
    pub applies: fn(&Evidence<'_>) -> bool,
    pub remedy: Remedy,
    pub kind: FixKind,
}

#[derive(Clone, Copy, Debug)]
pub enum After {
    FailedBuild,
    FailedRun,
    /// Either, and also before a reference solution runs, which has no way to fail.
    Anything,
}

#[derive(Debug)]
pub enum Remedy {
    Flags(&'static str),
    /// A header that comes before each source: its name and its text.
    Header(&'static str, &'static str),
    /// Gives the edits of one file.
    Edit(fn(&Evidence<'_>, &Code) -> Vec<Edit>),
    /// Gives a fix that depends on the code. Its name and kind are the row's, unless it has its own.
    Custom(fn(&Evidence<'_>) -> Option<Fix>),
}

impl Fallback {
    /// None if the row does not apply, or its remedy would change nothing.
    pub fn offer(&self, evidence: &Evidence<'_>) -> Option<Fix> {
        let is_due = match self.after {
            After::FailedBuild => evidence.run.is_none(),
            After::FailedRun => evidence.run.is_some_and(|run| !run.verdict.passed()),
            After::Anything => true,
        };
        if !is_due || !(self.applies)(evidence) {
            return None;
        }
        let mut fix = match self.remedy {
            Remedy::Flags(flags) => Fix::of_flags(flags),
            Remedy::Header(name, text) => Fix::of_header(name, text),
            Remedy::Edit(edits_of) => evidence.edit(|code| edits_of(evidence, code))?,
            Remedy::Custom(make) => make(evidence)?,
        };
        if fix.name.is_empty() {
            fix.name = self.name.to_owned();
        }
        if fix.kind == FixKind::Exact {
            fix.kind = self.kind;
        }
        let has_flags = fix.arguments.iter().any(|word| word.starts_with('-'));
        (!has_flags || evidence.language.takes_flags()).then_some(fix)
    }
}
