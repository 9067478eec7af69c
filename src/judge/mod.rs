//! From one program and one case to a verdict.
//!
//! A student's failure is a value, and so is a checker's (`JE`). `Err` means that the grader failed.

mod cannot_start;
mod case;
mod check;
mod classify;
mod fingerprint;
mod helpers;
mod interactive;
mod outcome;
mod output;
mod preflight;
mod protocol;
mod unpack;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

pub use case::{Attempt, Checking, Sharing};
pub use helpers::Files;
pub use outcome::Judged;
pub use output::lines_digest;
pub use unpack::{UNPACK_ARGUMENT, unpack_standard_input};

use crate::assignment::Assignment;
use crate::sandbox::{Launcher, Sandbox};
use crate::toolchain::{Builder, Memo};

pub struct Judge<'a> {
    pub assignment: &'a Assignment,
    pub sandbox: &'a Sandbox,
    pub builder: Builder<'a>,
    helpers: Memo<PathBuf, Arc<helpers::Helper>>,
}

impl<'a> Judge<'a> {
    /// `many` says that a class is to be built.
    pub fn new(assignment: &'a Assignment, sandbox: &'a Sandbox, many: bool) -> Result<Self> {
        let builder = Builder::new(sandbox, assignment, many)?;
        Ok(Self {
            assignment,
            sandbox,
            builder,
            helpers: Memo::default(),
        })
    }

    pub fn bench(&self) -> Bench<'a> {
        Bench {
            sandbox: self.sandbox,
            launchers: [None, None],
        }
    }
}

/// One worker's launchers: one for submissions and one for the staff's programs.
pub struct Bench<'a> {
    sandbox: &'a Sandbox,
    launchers: [Option<Launcher>; 2],
}

impl Bench<'_> {
    pub fn launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.launchers[0], self.sandbox)
    }

    fn staff_launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.launchers[1], self.sandbox)
    }

    fn both(&mut self) -> Result<(&mut Launcher, &mut Launcher)> {
        let [student, staff] = &mut self.launchers;
        Ok((
            started(student, self.sandbox)?,
            started(staff, self.sandbox)?,
        ))
    }

    /// Ends whatever runs. After an error, nothing is known of a launcher or its folder.
    pub fn reset(&mut self) {
        self.launchers = [None, None];
    }
}

fn started<'a>(slot: &'a mut Option<Launcher>, sandbox: &Sandbox) -> Result<&'a mut Launcher> {
    Ok(match slot {
        Some(launcher) => launcher,
        None => slot.insert(sandbox.launcher()?),
    })
}
