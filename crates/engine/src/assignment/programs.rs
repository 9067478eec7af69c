//! The stage that finds the staff's solutions and their generator.

use std::path::PathBuf;

use anyhow::{Result, bail};
use model::text::plural;
use tracing::debug;

use super::case::HelperProgram;
use super::inventory::Inventory;
use super::layout::METADATA_FILE;
use super::request::{Needs, Request};
use super::settings::TextOr;
use super::solutions::{self, KnownSolution};

/// The staff's programs that belong to no single case.
#[derive(Debug)]
pub(super) struct StaffPrograms {
    pub known_solutions: Vec<KnownSolution>,
    pub reference: Option<PathBuf>,
    pub generator: Option<HelperProgram>,
}

impl StaffPrograms {
    pub fn find(request: &Request, inventory: &Inventory) -> Result<Self> {
        let root = &request.root.path;
        let known_solutions = solutions::find(root, inventory.general.conventions)?;
        let accepted = solutions::reference_among(&known_solutions);
        if inventory.extras.needs_time_limit
            && request.needs == Needs::CasesAndExpected
            && accepted.is_none()
        {
            bail!(
                "{} gives no time limit, and submissions/accepted has no solution to derive one \
                 from; add one, or pass --time-limit",
                root.join(METADATA_FILE).display()
            );
        }
        let programs = Self {
            known_solutions,
            reference: request.reference.clone().or(accepted),
            generator: generator(request)?,
        };
        programs.log();
        Ok(programs)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let solutions = self.known_solutions.iter().map(|solution| &solution.path);
        let generator = self.generator.iter().map(|generator| &generator.path);
        solutions.chain(&self.reference).chain(generator)
    }

    fn log(&self) {
        // Even the name of a solution may give its method away.
        let _hidden = model::log::hidden_work();
        debug!(
            "found {}",
            plural(self.known_solutions.len(), "known solution")
        );
        match &self.reference {
            Some(path) => debug!("the reference solution is {}", path.display()),
            None => debug!("there is no reference solution"),
        }
    }
}

fn generator(request: &Request) -> Result<Option<HelperProgram>> {
    let (typed, args) = match &request.settings.generator {
        None => return Ok(None),
        Some(TextOr::Text(path)) => (path, Vec::new()),
        Some(TextOr::Table(key)) => (&key.program, key.args.0.clone()),
    };
    let path = request.path_of_top_key(typed, "generator")?;
    Ok(Some(HelperProgram::new(path, args)))
}
