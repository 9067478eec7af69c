//! Tries this machine's protections and toolchains.

use std::path::PathBuf;

use anyhow::Result;
use engine::assignment::{Needs, ProgramChoice};
use engine::judge::Judge;
use engine::languages::frameworks::{FRAMEWORKS, Framework};
use engine::toolchain::BuildOptions;
use model::Protection;
use sandbox::Sandbox;

use super::options::Options;
use super::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Working,
    Untested,
    Missing,
    Broken,
}

pub struct Checkup {
    /// Why programs cannot be confined.
    pub unconfined: Option<anyhow::Error>,
    pub protection: Protection,
    /// Each language and test framework, with its toolchain's version or what is wrong with it.
    pub toolchains: Vec<(String, Health, String)>,
}

pub fn doctor(root: Option<PathBuf>) -> Result<Checkup> {
    let unconfined = Sandbox::new(true, Vec::new()).err();
    let options = Options {
        root,
        is_unconfined: unconfined.is_some(),
        ..Options::default()
    };
    let mut assignment = options.load(Needs::Nothing)?;
    assignment.needs_time_limit = false;
    let workspace = Workspace::new(&options, assignment, &[], &|_| {})?;
    let toolchains = workspace.with_batch(BuildOptions::default(), |batch| {
        let tools = batch.judge.tools;
        let languages = batch
            .workers
            .map(&tools.planner.languages, |language, worker| {
                let name = language.name.clone();
                let version = match tools.planner.toolchain(&name) {
                    Ok(toolchain) => toolchain.version(),
                    Err(reason) => return Ok((name, Health::Missing, format!("{reason:#}"))),
                };
                let (health, result) = match tools
                    .ensure_works(language, worker.launcher()?)
                    .inspect_err(|_| worker.reset())
                {
                    Err(reason) => (Health::Broken, format!("{reason:#}")),
                    Ok(()) if language.definition.self_test.is_some() => {
                        (Health::Working, "self-test passed".into())
                    }
                    Ok(()) => (
                        Health::Untested,
                        "an added language has no self-test".into(),
                    ),
                };
                Ok((name, health, format!("{version}; {result}")))
            })?;
        let frameworks = FRAMEWORKS
            .iter()
            .map(|it| framework_health(it, batch.judge));
        Ok(languages.into_iter().chain(frameworks).collect())
    })?;
    Ok(Checkup {
        unconfined,
        protection: workspace.sandbox.protection(),
        toolchains,
    })
}

/// As the assignment's own suite would find it, if it has one.
fn framework_health(framework: &'static Framework, judge: &Judge<'_>) -> (String, Health, String) {
    let plain = ProgramChoice::default();
    let own =
        (judge.assignment.program_choices()).find(|choice| choice.framework == Some(framework));
    let (health, text) = match judge
        .tools
        .planner
        .framework_toolchain(framework, own.unwrap_or(&plain))
    {
        Ok(_) => (
            Health::Untested,
            format!("unit tests in {}", framework.language),
        ),
        Err(reason) if own.is_some() => (Health::Broken, format!("{reason:#}")),
        Err(reason) => (Health::Missing, format!("{reason:#}")),
    };
    (framework.name.to_owned(), health, text)
}
