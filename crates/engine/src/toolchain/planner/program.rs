//! Plans a program that stands alone, from the student's files and the course's `build_files`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use model::Obstacle;
use model::log::OrLog;
use model::names::base_name;
use model::text::listed;

use super::course::Planner;
use super::main_file::{MainChoice, choose_main, named_main};
use super::sources::{Sources, read_supplied};
use crate::assignment::{ProgramChoice, SuppliedFile, SuppliedFor};
use crate::languages::{Project, SourceFile, SourceUnit};
use crate::toolchain::file_type::is_binary;
use crate::toolchain::plan::{Compilation, Plan};

impl Planner {
    pub(super) fn plan_program(
        &self,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let mut plan = self.plan_files(sources, choice)?;
        if plan.has_hidden_files() {
            let mut visible = choice.clone();
            visible
                .supplied
                .retain(|file| !choice.hidden.contains(&file.name));
            // Any choice but the default keeps a Makefile out, as it is out of the real build.
            visible.main.get_or_insert_default();
            let planned = self.plan_files(sources, &visible);
            plan.visible = planned
                .or_log("plan without the hidden files")
                .map(Box::new);
        }
        Ok(plan)
    }

    fn plan_files(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Plan, Obstacle> {
        let mut files = sources.read_all()?;
        let mut selected = sources.selected(&choice.sources)?;
        if selected.is_empty() && !choice.sources.is_empty() {
            return Err(Obstacle::upload(sources.no_match_message(&choice.sources)));
        }
        selected.extend(self.shared_units(&files, &selected)?);
        for supplied in self.supplied_for(&files, &selected, choice) {
            // The staff's file replaces any of the student's with its name.
            let name = base_name(&supplied.name);
            files.retain(|file| {
                file.is_staffs() || !base_name(&file.name).eq_ignore_ascii_case(name)
            });
            files.push(read_supplied(supplied, choice)?);
            selected.insert(supplied.name.clone());
        }

        let is_source = |file: &SourceFile| {
            selected.contains(&file.name) && self.language_of(&file.name).is_some()
        };
        let is_main_no_source = sources
            .main
            .is_some_and(|main| self.language_of(main).is_none());
        if is_main_no_source || !files.iter().any(is_source) {
            return self.plan_executable(files, &selected, sources.main, choice);
        }
        let units = self.units(&files, &is_source)?;
        if units.iter().all(SourceUnit::is_staffs) {
            return Err(Obstacle::upload(
                "there is no source file of the student's own",
            ));
        }
        self.plan_project(&files, &units, sources, choice)
    }

    /// The assignment's files that join a submission's, which may depend on its language.
    fn supplied_for<'a>(
        &self,
        files: &[SourceFile],
        selected: &BTreeSet<String>,
        choice: &'a ProgramChoice,
    ) -> Vec<&'a SuppliedFile> {
        let own_languages: Vec<SuppliedFor> = selected
            .iter()
            .filter_map(|name| self.language_of(name))
            .map(|language| SuppliedFor::Language(language.name.clone()))
            .collect();
        if own_languages.is_empty() && files.iter().any(|file| is_binary(&file.path)) {
            return Vec::new();
        }
        let is_for_own_language = |file: &SuppliedFile| own_languages.contains(&file.language);
        let has_files_for_own_language = choice.supplied.iter().any(is_for_own_language);
        let applies = |file: &&SuppliedFile| match file.language {
            SuppliedFor::Any => true,
            SuppliedFor::Default => !has_files_for_own_language,
            _ => is_for_own_language(file),
        };
        choice.supplied.iter().filter(applies).collect()
    }

    /// Chooses the main file, and lets its language arrange the build.
    fn plan_project(
        &self,
        files: &[SourceFile],
        units: &[SourceUnit<'_>],
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let named = named_main(units, choice.main.as_deref(), sources.main)?;
        let languages = match sources.preferred_languages {
            [] => &self.languages_worked_in(units),
            preferred => preferred,
        };
        let MainChoice {
            main,
            rivals,
            doubt,
        } = match named {
            Some(main) => MainChoice::certain(main),
            None => choose_main(units, languages, &self.title).context("there is no source")?,
        };
        let language = self
            .language_of(main.name())
            .context("the main file is no source")?;
        let mut arrangement = (language.definition.sources.arrange)(&Project {
            main,
            language,
            units: units
                .iter()
                .filter(|unit| unit.family == main.family)
                .collect(),
            files,
            wrapper: sources.wrapper,
        })?;
        if !rivals.is_empty() {
            let note = format!(
                "{} was taken as the program, not {}",
                main.name(),
                listed(&rivals)
            );
            arrangement.notes.insert(0, note);
        }

        let may_use_make = language.definition.compiler.is_gcc
            && named.is_none()
            && *choice == ProgramChoice::default();
        let compilation = Compilation {
            toolchain: self.toolchain(arrangement.built_as.as_ref().unwrap_or(&language.name))?,
            makefile: if may_use_make {
                find_makefile(files)
            } else {
                None
            },
            expected_encoding: self.expected_encoding(),
            arrangement,
        };
        Ok(Plan {
            main_doubt: doubt,
            ..Plan::of_sources(files.to_vec(), main.name().to_owned(), compilation)
        })
    }
}

/// The topmost Makefile that a person wrote.
fn find_makefile(files: &[SourceFile]) -> Option<String> {
    let is_makefile = |file: &&SourceFile| {
        let name = base_name(&file.name).to_lowercase();
        matches!(name.as_str(), "makefile" | "gnumakefile")
            && file
                .text()
                .is_ok_and(|text| !text.contains("CMAKE generated file"))
    };
    let topmost = files
        .iter()
        .filter(is_makefile)
        .min_by_key(|file| file.depth())?;
    Some(topmost.name.clone())
}
