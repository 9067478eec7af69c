//! Plans the program that a suite's tests make with a student's code.

mod clashes;
mod command;
mod gradescope;
mod join;
mod notebooks;
mod project;
mod tampering;

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
pub use command::lay_out_for_command;
pub use gradescope::lay_out_for_gradescope;
use model::log::OrLog;
use model::names::base_name;
use model::text::listed;
use model::{Obstacle, digest_of};

use super::course::{Planner, ToolchainKey};
use super::sources::Sources;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{Framework, SuiteSetup};
use crate::languages::{Project, SourceFile, SourceUnit, is_code, of_header, of_source};
use crate::toolchain::host::Toolchain;
use crate::toolchain::plan::{Compilation, Plan, SuiteFiles};

impl Planner {
    /// The toolchain that builds and runs the suite of `choice`. Fails if its framework is missing.
    pub fn framework_toolchain(
        &self,
        framework: &'static Framework,
        choice: &ProgramChoice,
    ) -> Result<Arc<Toolchain>> {
        let key = digest_of((framework, &choice.library, &choice.supplied));
        self.toolchains.get(ToolchainKey::Framework(key), || {
            let plain = self.toolchain(framework.language)?;
            let mut tests = Vec::new();
            for file in choice.supplied.iter().filter(|file| is_code(&file.name)) {
                tests.extend(
                    fs::read(&file.path)
                        .or_log("read a suite's file")
                        .unwrap_or_default(),
                );
            }
            let setup = SuiteSetup {
                library: &choice.library,
                package_folders: &plain.package_folders(),
                tests: &String::from_utf8_lossy(&tests),
            };
            let mut commands = plain.language.commands.clone();
            commands.read.clone_from(&choice.library);
            (framework.configure)(&mut commands, &setup)?;
            Ok(Arc::new(plain.with_commands(commands)))
        })
    }

    pub(super) fn plan_suite(
        &self,
        framework: &'static Framework,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        if let Some(cell_tests) = &framework.cell_tests {
            return self.plan_cell_tests(framework, cell_tests, sources, choice);
        }
        let toolchain = self.framework_toolchain(framework, choice)?;
        let has_build = !toolchain.language.build.is_empty();
        let joined = self.join(framework, toolchain.language.family(), sources, choice)?;
        let own_names = own_names(&joined.files);
        let mut plan = self.arrange_suite(SuiteFiles {
            framework,
            toolchain,
            files: joined.files,
            selected: joined.selected,
            wrapper: sources.wrapper.to_owned(),
            is_partial: false,
        })?;
        plan.upload_doubts = joined.doubts;
        // Students may learn what is wrong with their code alone.
        if plan.has_hidden_files() && has_build {
            let own_sources = Sources {
                files: &own_names,
                ..*sources
            };
            let planned = self.plan_program(&own_sources, &without_hidden_tests(choice));
            plan.visible = planned
                .or_log("plan without the hidden tests")
                .map(Box::new);
        }
        Ok(plan)
    }

    /// Lets the suite's framework arrange the build.
    pub(in crate::toolchain) fn arrange_suite(&self, suite: SuiteFiles) -> Result<Plan, Obstacle> {
        let language = suite.framework.language;
        let mut units = self.units_of_suite(&suite)?;
        if units.iter().all(SourceUnit::is_staffs) {
            let names = listed(own_names(&suite.files));
            let others = if names.is_empty() {
                "but for copies of the tests".to_owned()
            } else {
                format!("among {names}")
            };
            let reason = format!("there is no {language} code for the tests to use, {others}");
            return Err(Obstacle::upload(reason));
        }
        let main_index = make_main_test(&mut units).with_context(|| {
            format!("a suite's `files` hold no {language} code; fix them in autograde.toml")
        })?;
        let main = &units[main_index];
        let arrangement = (suite.framework.arrange)(&Project {
            main,
            language: &suite.toolchain.language,
            units: units.iter().collect(),
            files: &suite.files,
            wrapper: &suite.wrapper,
        })?;
        let compilation = Compilation {
            toolchain: Arc::clone(&suite.toolchain),
            makefile: None,
            expected_encoding: self.expected_encoding(),
            arrangement,
        };
        let plan = Plan::of_sources(suite.files.clone(), main.name().to_owned(), compilation);
        Ok(Plan {
            suite: Some(Box::new(suite)),
            ..plan
        })
    }

    fn units_of_suite<'a>(
        &'a self,
        suite: &'a SuiteFiles,
    ) -> Result<Vec<SourceUnit<'a>>, Obstacle> {
        let family = suite.toolchain.language.family();
        let mut units = self.units(&suite.files, &|file| {
            (file.is_staffs() || suite.selected.contains(&file.name))
                && self.is_of_family(file, family)
        })?;
        units.retain(|unit| unit.family == family);
        Ok(units)
    }

    /// Takes out the `faulty` sources. All that need one go too, or a name of theirs might come to
    /// mean something of the library's. Returns whether any has gone.
    pub(in crate::toolchain) fn leave_out(
        &self,
        suite: &mut SuiteFiles,
        faulty: &BTreeSet<String>,
    ) -> Result<bool> {
        let units = self.units_of_suite(suite)?;
        let sources: Vec<&SourceUnit<'_>> = units.iter().filter(|unit| unit.is_source()).collect();
        let mut reached_by_tests = BTreeSet::new();
        for test in units.iter().filter(|unit| unit.is_staffs()) {
            reached_by_tests.extend(test.reach(&units).into_iter().map(SourceUnit::name));
        }
        let mut gone = BTreeSet::new();
        if faulty
            .iter()
            .any(|name| !reached_by_tests.contains(name.as_str()))
        {
            // Only a linker can tell which tests need such a file. No old copy may take its place,
            // and only the reference solution tells the real files from the copies.
            let has_linker = suite.toolchain.language.definition.has_headers();
            let Some(reference) = self.reference_layout().filter(|_| has_linker) else {
                return Ok(false);
            };
            for name in sources.iter().map(|unit| unit.name()) {
                let has_faulty_name = faulty
                    .iter()
                    .any(|other| base_name(other) == base_name(name));
                if !reached_by_tests.contains(name)
                    && (has_faulty_name || !reference.has_file_named(name))
                {
                    gone.insert(name.to_owned());
                }
            }
        }
        for unit in sources {
            if unit
                .reach(&units)
                .iter()
                .any(|needed| faulty.contains(needed.name()))
            {
                gone.insert(unit.name().to_owned());
            }
        }
        suite.files.retain(|file| !gone.contains(&file.name));
        Ok(!gone.is_empty())
    }
}

fn own_names(files: &[SourceFile]) -> Vec<String> {
    files
        .iter()
        .filter(|file| !file.is_staffs())
        .map(|file| file.name.clone())
        .collect()
}

/// A plain program of the student's code and the suite's visible files.
fn without_hidden_tests(choice: &ProgramChoice) -> ProgramChoice {
    let mut supplied = choice.supplied.clone();
    supplied.retain(|file| !choice.hidden.contains(&file.name));
    ProgramChoice {
        sources: choice.sources.clone(),
        // Any choice but the default keeps a Makefile out.
        main: Some(String::new()),
        supplied,
        ..ProgramChoice::default()
    }
}

/// Makes the first of the staff's sources need all that the others do, so that it can be the
/// project's main file. Returns its index.
fn make_main_test(units: &mut [SourceUnit<'_>]) -> Option<usize> {
    let is_test = |unit: &SourceUnit<'_>| unit.is_staffs() && of_header(unit.name()).is_none();
    let main_index = units.iter().position(is_test)?;
    let mut needs = Vec::new();
    for test in units.iter_mut().filter(|unit| is_test(unit)) {
        test.outline.entry = None;
        needs.extend(test.outline.needs.iter().cloned());
        // Where files include each other, one that is needed is not built by itself.
        if of_source(test.name()).is_some_and(|definition| !definition.has_headers()) {
            needs.extend(test.outline.offers.iter().cloned());
        }
    }
    units[main_index].outline.needs.extend(needs);
    Some(main_index)
}
