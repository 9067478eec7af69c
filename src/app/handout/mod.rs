//! Writes the students' copy of an assignment.
//!
//! Nothing is copied and then cleaned. The copy is made from the visible cases as they were loaded,
//! so it can hold only what one of them uses.

mod bundle;
mod faithful;
mod gradescope;
mod keys;
mod privacy;
mod settings;
mod starter;
mod visible;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Needs, resolve_path};
use engine::runner::Listener;
use model::text::{listed, shown};

use self::bundle::Bundle;
pub use self::gradescope::{Autograder, gradescope};
use self::privacy::Secrets;
use super::options::Options;
use super::workspace::Workspace;

pub struct Handout {
    pub cases: usize,
    pub hidden_cases: usize,
    /// Its path within the handout.
    pub starter: Option<String>,
    /// The names of the cases that the starter passes.
    pub starter_passes: Vec<String>,
    /// What the staff should look at before they pass it on.
    pub warnings: Vec<String>,
}

pub fn handout(
    options: &Options,
    folder: &Path,
    checks_starter: bool,
    listener: &Listener<'_>,
) -> Result<Handout> {
    let assignment = options.load_for_staff(Needs::CasesAndExpected)?;
    let (folder, starter) = (resolve_path(folder)?, assignment.starter()?);
    refuse_place(&folder, &assignment, starter.as_deref())?;
    let workspace = Workspace::new(options, assignment, &[], listener)?;
    let assignment = &workspace.assignment;
    let mut bundle = Bundle::default();
    let cases = visible::cases(assignment, &mut bundle.warnings)?;
    settings::add(assignment, &cases, &mut bundle)?;
    if let Some(starter) = &starter {
        starter::add(starter, assignment, &mut bundle)?;
    }
    let secrets = Secrets::of(assignment, &cases)?;
    let mut warnings = secrets.search(&bundle.copied())?;
    let starter_passes = match &starter {
        Some(starter) if checks_starter => starter::judge(starter, &workspace)?,
        _ => Vec::new(),
    };
    warnings.append(&mut bundle.warnings);
    bundle.write(&folder)?;

    let unfit = || format!("do not hand out {}", shown(&folder));
    let others = bundle.others_in(&folder)?;
    secrets.search(&others).with_context(unfit)?;
    faithful::reload(&cases, &folder)
        .with_context(|| format!("{}, and write the handout into a new folder", unfit()))?;
    if !others.is_empty() {
        warnings.push(format!(
            "the folder also holds files that handout did not write: {}",
            listed(others.keys())
        ));
    }
    Ok(Handout {
        cases: cases.len(),
        hidden_cases: assignment.cases.iter().filter(|case| case.hidden).count(),
        starter: starter.map(|_| starter::FOLDER.to_owned()),
        starter_passes,
        warnings,
    })
}

fn refuse_place(folder: &Path, assignment: &Assignment, starter: Option<&Path>) -> Result<()> {
    let is_searched = folder.starts_with(&assignment.testcases)
        && assignment
            .cases
            .iter()
            .any(|case| case.input.inline.is_none());
    let holds_assignment = assignment.root.starts_with(folder);
    let overlaps_starter =
        starter.is_some_and(|starter| folder.starts_with(starter) || starter.starts_with(folder));
    ensure!(
        !(holds_assignment || assignment.is_private(folder) || is_searched || overlaps_starter),
        "{} would mix the handout with the assignment's own files; name a folder outside the assignment",
        shown(folder)
    );
    ensure!(
        !grades::report::holds_class(folder),
        "{} holds a class's reports; name another folder",
        shown(folder)
    );
    Ok(())
}
