//! Writes the students' copy of an assignment.
//!
//! Nothing is copied and then cleaned. The copy is made from the visible cases as they were loaded,
//! so it can hold only what one of them uses.

mod bundle;
mod keys;
mod privacy;
mod settings;
mod visible;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::bundle::{Bundle, Content, Role};
use self::privacy::Secrets;
use super::options::Options;
use super::workspace::Workspace;
use crate::assignment::{Assignment, Case, Needs, Overrides, files_at, planned};
use crate::model::digest_of;
use crate::runner::Listener;
use crate::text::{listed, shown};

const STARTER_FOLDER: &str = "starter";

pub struct Handout {
    pub cases: usize,
    pub hidden_cases: usize,
    /// Its path within the handout.
    pub starter: Option<String>,
    /// What the staff should look at before they pass it on.
    pub warnings: Vec<String>,
}

pub fn handout(options: &Options, folder: &Path, listener: &Listener<'_>) -> Result<Handout> {
    let mut assignment = options.load_for(Needs::CasesAndExpected, true)?;
    let (folder, starter) = (planned(folder)?, assignment.starter()?);
    refuse_place(&folder, &assignment, starter.as_deref())?;
    if assignment.needs_time_limit {
        assignment = Workspace::new(options, assignment, &[], listener)?.assignment;
    }
    let mut bundle = Bundle::default();
    let cases = visible::cases(&assignment, &mut bundle.warnings)?;
    settings::add(&assignment, &cases, &mut bundle)?;
    if let Some(starter) = &starter {
        add_starter(starter, &assignment, &mut bundle)?;
    }
    let secrets = Secrets::of(&assignment, &cases)?;
    let mut warnings = secrets.search(&bundle.files)?;
    warnings.append(&mut bundle.warnings);
    bundle.write(&folder)?;

    let unfit = || format!("do not hand out {}", shown(&folder));
    let others = bundle.others_in(&folder)?;
    secrets.search(&others).with_context(unfit)?;
    compare(&cases, &folder).with_context(unfit)?;
    if !others.is_empty() {
        warnings.push(format!(
            "the folder also holds files that handout did not write: {}",
            listed(others.keys())
        ));
    }
    Ok(Handout {
        cases: cases.len(),
        hidden_cases: assignment.cases.iter().filter(|it| it.hidden).count(),
        starter: starter.map(|_| STARTER_FOLDER.to_owned()),
        warnings,
    })
}

fn refuse_place(folder: &Path, assignment: &Assignment, starter: Option<&Path>) -> Result<()> {
    let is_searched = folder.starts_with(&assignment.testcases)
        && (assignment.cases.iter()).any(|it| it.input.inline.is_none());
    ensure!(
        !assignment.root.starts_with(folder)
            && !assignment.is_private(folder)
            && !is_searched
            && !starter.is_some_and(|it| folder.starts_with(it) || it.starts_with(folder)),
        "{} would mix the handout with the assignment's own files; name a folder outside the assignment",
        shown(folder)
    );
    ensure!(
        !crate::report::holds_class(folder),
        "{} holds a class's reports; name another folder",
        shown(folder)
    );
    Ok(())
}

fn add_starter(starter: &Path, assignment: &Assignment, bundle: &mut Bundle) -> Result<()> {
    for (name, path) in files_at(starter)? {
        let is_own = path.starts_with(starter) && !assignment.is_private(&path);
        if !is_own && !bundle.holds(&path) {
            bail!(
                "the starter's {name} is {}, which is private or lies outside the starter; remove it, or put a copy in its place if students may have it",
                shown(&path)
            );
        }
        let name = format!("{STARTER_FOLDER}/{name}");
        bundle.add(name, Content::File(path), Role::Code)?;
    }
    Ok(())
}

/// Loads what was written, which must have just these cases.
fn compare(cases: &[Case], folder: &Path) -> Result<()> {
    let written = Assignment::load(folder, &Overrides::default(), Needs::CasesAndExpected)?;
    let described = |cases: &[Case]| {
        let describe = |case: &Case| {
            let texts = [&case.input].into_iter().chain(&case.expected);
            let texts = texts.chain(case.demands.texts().map(|it| it.1));
            let files = case.files.iter().map(|it| &it.0);
            let supplied = case.judging.program.supplied.iter().map(|it| &it.name);
            let mut names = Vec::from_iter(files.chain(supplied));
            names.sort();
            let digest = digest_of((
                texts.map(|it| it.digest()).collect::<Result<Vec<_>>>()?,
                (&case.group, format!("{:.6}", case.max_score.0), names),
                (case.limits, &case.args, case.exit_status, &case.task),
            ));
            Ok((case.name.clone(), digest.to_string()))
        };
        cases.iter().map(describe).collect::<Result<BTreeSet<_>>>()
    };
    let (wanted, got) = (described(cases)?, described(&written.cases)?);
    match wanted.symmetric_difference(&got).next() {
        Some((name, _)) => bail!(
            "its case {name:?} is not as the assignment has it; write the handout into a new folder"
        ),
        None => Ok(()),
    }
}
