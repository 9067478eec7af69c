//! Plans the program that a suite's tests make with a student's code.

mod command;
mod join;
mod partial;
mod tampering;

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use model::names::base_name;
use model::text::listed;
use model::{Obstacle, digest_of};

use super::locate::Toolchain;
use super::plan::{Compilation, Kind, Plan};
use super::planner::Planner;
use super::sources::Sources;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{Framework, Search};
use crate::languages::{Project, SourceFile, SourceUnit, is_code, of_header, of_source};

/// All that a suite's plan is made from.
#[derive(Clone, Debug, Hash)]
pub(super) struct SuiteFiles {
    framework: &'static Framework,
    toolchain: Arc<Toolchain>,
    files: Vec<SourceFile>,
    /// The names of the student's that `sources` selects.
    picked: BTreeSet<String>,
    wrapper: String,
    /// Whether files were left out that do not compile.
    pub is_partial: bool,
}

impl Planner {
    /// The toolchain that builds and runs the suite of `choice`. Fails if its framework is missing.
    pub fn framework_toolchain(
        &self,
        framework: &'static Framework,
        choice: &ProgramChoice,
    ) -> Result<Arc<Toolchain>> {
        let library = &choice.library;
        let key = digest_of((framework, library, &choice.supplied));
        self.toolchains.get(key.to_string(), || {
            let plain = self.toolchain(framework.language)?;
            let code = choice.supplied.iter().filter(|it| is_code(&it.name));
            let tests: Vec<u8> = code.flat_map(|it| fs::read(&it.path)).flatten().collect();
            let search = Search {
                library,
                packages: &plain.package_folders(),
                tests: &String::from_utf8_lossy(&tests),
            };
            let mut commands = plain.language.commands.clone();
            commands.read.clone_from(library);
            (framework.equip)(&mut commands, &search)?;
            Ok(Arc::new(plain.with_commands(commands)))
        })
    }

    pub(super) fn plan_suite(
        &self,
        framework: &'static Framework,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let toolchain = self.framework_toolchain(framework, choice)?;
        let joined = self.join(
            framework,
            toolchain.language.definition.sources.family,
            sources,
            choice,
        )?;
        let own_files = joined.files.iter().filter(|file| !file.is_staffs());
        let own_names: Vec<String> = own_files.map(|file| file.name.clone()).collect();
        let mut plan = self.arrange_suite(SuiteFiles {
            framework,
            toolchain: Arc::clone(&toolchain),
            files: joined.files,
            picked: joined.picked,
            wrapper: sources.wrapper.to_owned(),
            is_partial: false,
        })?;
        plan.upload_doubts = joined.doubts;
        // What is wrong with the student's code alone can be told.
        if plan.has_hidden_files() && !toolchain.language.build.is_empty() {
            let mut visible = choice.supplied.clone();
            visible.retain(|file| !choice.hidden.contains(&file.name));
            let without_tests = ProgramChoice {
                sources: choice.sources.clone(),
                main: Some(String::new()),
                supplied: visible,
                ..ProgramChoice::default()
            };
            let alone = Sources {
                files: &own_names,
                ..*sources
            };
            plan.visible = self.plan(&alone, &without_tests).ok().map(Box::new);
        }
        Ok(plan)
    }

    fn units_of_suite<'a>(
        &'a self,
        suite: &'a SuiteFiles,
    ) -> Result<Vec<SourceUnit<'a>>, Obstacle> {
        let family = suite.toolchain.language.definition.sources.family;
        let is_source = |file: &SourceFile| file.is_staffs() || suite.picked.contains(&file.name);
        let is_of_family = |file: &SourceFile| {
            (self.language_of(&file.name))
                .is_some_and(|language| language.definition.sources.family == family)
        };
        let mut units = self.units(&suite.files, &|file| is_source(file) && is_of_family(file))?;
        units.retain(|unit| unit.family == family);
        Ok(units)
    }

    fn arrange_suite(&self, suite: SuiteFiles) -> Result<Plan, Obstacle> {
        let (mut units, language) = (self.units_of_suite(&suite)?, suite.framework.language);
        if units.iter().all(|unit| unit.file.is_staffs()) {
            let own = suite.files.iter().filter(|file| !file.is_staffs());
            let others = match listed(own.map(|file| &file.name)) {
                names if names.is_empty() => "but for copies of the tests".to_owned(),
                names => format!("among {names}"),
            };
            return Err(Obstacle::upload(format!(
                "there is no {language} code for the tests to use, {others}"
            )));
        }
        let lead = lead(&mut units).with_context(|| {
            format!("a suite's `files` hold no {language} code; mend them in autograde.toml")
        })?;
        let mut arranged = (suite.framework.arrange)(&Project {
            main: &units[lead],
            language: &suite.toolchain.language,
            units: units.iter().collect(),
            files: &suite.files,
            wrapper: &suite.wrapper,
        })?;
        (arranged.recipes).dedup_by(|later, earlier| later.arguments == earlier.arguments);
        let (main, alphabet) = (units[lead].name().to_owned(), self.alphabet());
        let mut files = suite.files.clone();
        arranged.rename(&mut files);
        let compilation = Compilation {
            toolchain: Arc::clone(&suite.toolchain),
            makefile: None,
            alphabet,
            arranged,
        };
        Ok(Plan {
            suite: Some(Box::new(suite)),
            ..Plan::new(files, main, Kind::Source(Box::new(compilation)))
        })
    }

    /// Takes out the `faulty` sources. All that need one go too, or a name of theirs might come to
    /// mean something of the library's. Returns whether any has gone.
    fn leave_out(&self, suite: &mut SuiteFiles, faulty: &BTreeSet<String>) -> Result<bool> {
        let units = self.units_of_suite(suite)?;
        let tests = units.iter().filter(|unit| unit.file.is_staffs());
        let reached: BTreeSet<&str> = tests
            .flat_map(|test| test.reach(&units))
            .map(SourceUnit::name)
            .collect();
        let mut gone = BTreeSet::new();
        // Only a linker can tell which tests need such a file. No old copy may come to stand in for it.
        if !faulty.iter().all(|name| reached.contains(name.as_str())) {
            let has_linker = !suite
                .toolchain
                .language
                .definition
                .sources
                .headers
                .is_empty();
            let Some(reference) = self.reference_layout().filter(|_| has_linker) else {
                return Ok(false);
            };
            let is_copy = |name: &str| {
                faulty
                    .iter()
                    .any(|other| base_name(other) == base_name(name))
            };
            let sources = units
                .iter()
                .filter(|unit| unit.language.is_some())
                .map(SourceUnit::name);
            for name in sources.filter(|name| !reached.contains(name)) {
                if is_copy(name) || !reference.has_file_named(name) {
                    gone.insert(name.to_owned());
                }
            }
        }
        for unit in units.iter().filter(|unit| unit.language.is_some()) {
            if (unit.reach(&units).iter()).any(|other| faulty.contains(other.name())) {
                gone.insert(unit.name().to_owned());
            }
        }
        suite.files.retain(|file| !gone.contains(&file.name));
        Ok(!gone.is_empty())
    }
}

/// Makes the first of the staff's sources need all that the others do, and returns its place.
fn lead(units: &mut [SourceUnit<'_>]) -> Option<usize> {
    let is_test = |it: &SourceUnit<'_>| it.file.is_staffs() && of_header(it.name()).is_none();
    let lead = units.iter().position(is_test)?;
    let mut needs = Vec::new();
    for unit in units.iter_mut().filter(|it| is_test(it)) {
        unit.outline.entry = None;
        needs.extend(unit.outline.needs.iter().cloned());
        // Where files include each other, one that is needed is not built by itself.
        if of_source(unit.name()).is_some_and(|it| it.sources.headers.is_empty()) {
            needs.extend(unit.outline.offers.iter().cloned());
        }
    }
    units[lead].outline.needs.extend(needs);
    Some(lead)
}
