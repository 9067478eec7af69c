//! Tries this machine's protections and toolchains.

use std::path::PathBuf;

use anyhow::Result;
use engine::assignment::{Needs, ProgramChoice};
use engine::judge::Judge;
use engine::languages::Language;
use engine::languages::frameworks::{FRAMEWORKS, Framework};
use engine::toolchain::{BuildOptions, Tools};
use model::Protection;
use sandbox::{Sandbox, Worker};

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
    pub toolchains: Vec<ToolchainCheck>,
}

/// The state of one language or test framework.
pub struct ToolchainCheck {
    pub name: String,
    pub health: Health,
    /// Its version, or what is wrong with it.
    pub detail: String,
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
        let mut checks = batch
            .workers
            .map(&tools.planner.languages, |language, worker| {
                check_language(language, tools, worker)
            })?;
        for framework in FRAMEWORKS.iter() {
            checks.push(check_framework(framework, batch.judge));
        }
        Ok(checks)
    })?;
    Ok(Checkup {
        unconfined,
        protection: workspace.sandbox.protection(),
        toolchains,
    })
}

fn check_language(
    language: &Language,
    tools: &Tools<'_>,
    worker: &mut Worker<'_>,
) -> Result<ToolchainCheck> {
    let check = |health, detail| ToolchainCheck {
        name: language.name.clone(),
        health,
        detail,
    };
    let version = match tools.planner.toolchain(&language.name) {
        Ok(toolchain) => toolchain.version(),
        Err(reason) => return Ok(check(Health::Missing, format!("{reason:#}"))),
    };
    let (health, result) = match tools.ensure_works(language, worker.launcher()?) {
        Err(reason) => {
            worker.reset();
            (Health::Broken, format!("{reason:#}"))
        }
        Ok(()) if language.definition.self_test.is_some() => {
            (Health::Working, "self-test passed".to_owned())
        }
        Ok(()) => (
            Health::Untested,
            "an added language has no self-test".to_owned(),
        ),
    };
    Ok(check(health, format!("{version}; {result}")))
}

/// Looks for the framework as the assignment's own suite would, if it has one.
fn check_framework(framework: &'static Framework, judge: &Judge<'_>) -> ToolchainCheck {
    let mut choices = judge.assignment.program_choices();
    let in_use = choices.find(|choice| choice.framework == Some(framework));
    let usual = ProgramChoice::default();
    let planner = &judge.tools.planner;
    let (health, detail) = match planner.framework_toolchain(framework, in_use.unwrap_or(&usual)) {
        Ok(_) => (
            Health::Untested,
            format!("unit tests in {}", framework.language),
        ),
        Err(reason) if in_use.is_some() => (Health::Broken, format!("{reason:#}")),
        Err(reason) => (Health::Missing, format!("{reason:#}")),
    };
    ToolchainCheck {
        name: framework.name.to_owned(),
        health,
        detail,
    }
}
