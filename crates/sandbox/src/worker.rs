//! One worker's launchers.

use anyhow::Result;

use super::{Launcher, Sandbox};

/// One launcher for submissions and one for the staff's programs, each started on first use.
pub struct Worker<'a> {
    sandbox: &'a Sandbox,
    launchers: [Option<Launcher>; 2],
}

impl<'a> Worker<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            launchers: [None, None],
        }
    }

    pub fn launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.launchers[0], self.sandbox)
    }

    pub fn staff_launcher(&mut self) -> Result<&mut Launcher> {
        started(&mut self.launchers[1], self.sandbox)
    }

    pub fn both(&mut self) -> Result<(&mut Launcher, &mut Launcher)> {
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
