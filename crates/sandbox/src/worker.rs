//! One worker's launchers.

use anyhow::Result;

use super::{Launcher, Sandbox};

/// One launcher for submissions and one for the staff's programs, each started on first use.
pub struct Worker<'a> {
    sandbox: &'a Sandbox,
    student: Option<Launcher>,
    staff: Option<Launcher>,
}

impl<'a> Worker<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            student: None,
            staff: None,
        }
    }

    pub fn launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.student, self.sandbox)
    }

    pub fn staff_launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.staff, self.sandbox)
    }

    pub fn both(&mut self) -> Result<(&mut Launcher, &mut Launcher)> {
        let student = started(&mut self.student, self.sandbox)?;
        let staff = started(&mut self.staff, self.sandbox)?;
        Ok((student, staff))
    }

    /// Ends whatever runs. After an error, nothing is known of a launcher or its folder.
    pub fn reset(&mut self) {
        self.student = None;
        self.staff = None;
    }
}

fn started<'a>(slot: &'a mut Option<Launcher>, sandbox: &Sandbox) -> Result<&'a mut Launcher> {
    Ok(match slot {
        Some(launcher) => launcher,
        None => slot.insert(sandbox.launcher()?),
    })
}
