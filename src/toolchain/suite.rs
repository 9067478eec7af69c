//! Plans the program that a suite's tests make with a student's code.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::locate::Toolchain;
use super::plan::{Compilation, Kind, Plan};
use super::planner::{Planner, of_course};
use super::sources::Sources;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{Framework, Search};
use crate::languages::names::{base_name, folder_of, is_leftover, stem};
use crate::languages::{Project, SourceFile, Unit, is_code, of_header, of_source};
use crate::model::{Cause, Doubt, Obstacle, Stands, digest_of};
use crate::text::{listed, pattern};

impl Planner {
    /// The toolchain that builds and runs the suite of `choice`. Fails if its framework is missing.
    pub fn equipped(
        &self,
        (framework, library): &(&'static Framework, Vec<PathBuf>),
        choice: &ProgramChoice,
    ) -> Result<Arc<Toolchain>> {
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
        suite: &(&'static Framework, Vec<PathBuf>),
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let (framework, toolchain) = (suite.0, self.equipped(suite, choice)?);
        let mut files = joined_files(framework, sources, choice)?;
        let upload_doubt = doubt_about_twins(&files);
        let mut picked = Vec::from_iter(sources.matching(&choice.sources)?.into_iter().cloned());
        picked.extend(self.shared_units(&files, &picked.iter().cloned().collect())?);
        let family = toolchain.language.definition.family;
        let is_source = |file: &SourceFile| {
            let language = self.language_of(&file.name);
            language.is_some_and(|it| it.definition.family == family)
                && (file.supplied || picked.contains(&file.name))
        };
        let mut units = self.units(&files, &is_source)?;
        units.retain(|it| it.family == family);
        if units.iter().all(|it| it.file.supplied) {
            return Err(Obstacle::upload(format!(
                "there is no {} code for the tests to use, among {}",
                framework.language,
                listed(sources.files)
            )));
        }
        let lead = lead(&mut units).with_context(|| {
            let language = framework.language;
            format!("a suite's `files` hold no {language} code; mend them in autograde.toml")
        })?;
        let mut arranged = (framework.arrange)(&Project {
            main: &units[lead],
            language: &toolchain.language,
            units: units.iter().collect(),
            files: &files,
            wrapper: sources.wrapper,
        })?;
        (arranged.recipes).dedup_by(|later, earlier| later.arguments == earlier.arguments);
        let (main, alphabet) = (units[lead].name().to_owned(), self.alphabet_for(&units));
        arranged.rename(&mut files);
        // What is wrong with the student's code alone can be told.
        let own = || ProgramChoice {
            sources: choice.sources.clone(),
            main: Some(String::new()),
            supplied: (choice.supplied.iter())
                .filter(|it| !choice.hidden.contains(&it.name))
                .cloned()
                .collect(),
            ..ProgramChoice::default()
        };
        let is_hidden = !choice.hidden.is_empty() && !toolchain.language.build.is_empty();
        let kept = files
            .iter()
            .filter(|it| !it.supplied && sources.files.contains(&it.name));
        let alone = Sources {
            files: &Vec::from_iter(kept.map(|it| it.name.clone())),
            ..*sources
        };
        let visible = is_hidden.then(|| self.plan(&alone, &own()).ok()).flatten();
        Ok(Plan {
            files,
            main,
            main_doubt: None,
            upload_doubt,
            visible: visible.map(Box::new),
            kind: Kind::Source(Box::new(Compilation {
                toolchain,
                makefile: None,
                is_suite: true,
                alphabet,
                arranged,
            })),
        })
    }
}

/// The staff's files, and those of the student's that neither copy nor steer them.
fn joined_files(
    framework: &Framework,
    sources: &Sources<'_>,
    choice: &ProgramChoice,
) -> Result<Vec<SourceFile>, Obstacle> {
    let staff = choice.supplied.iter().map(|it| of_course(it, choice));
    let staff = staff.collect::<Result<Vec<_>>>()?;
    let mut files = staff.clone();
    for name in sources.files {
        let is_in_the_way = |own: &str| own == name || own.starts_with(&format!("{name}/"));
        let file = SourceFile::read(name, sources.root.join(name))?;
        let is_replaced = (staff.iter()).any(|it| is_in_the_way(&it.name) || is_copy(&file, it));
        let text = is_code(name).then(|| file.text()).transpose()?;
        if !is_replaced && !(framework.is_intruder)(name, &text.unwrap_or_default()) {
            files.push(file);
        }
    }
    Ok(files)
}

/// Some names mean something else in each folder.
fn are_namesakes(one: &SourceFile, other: &SourceFile) -> bool {
    base_name(&one.name).eq_ignore_ascii_case(base_name(&other.name))
        && !pattern!(r"(?:^|/)(?:__init__|main|mod|index)\.\w+$").is_match(&one.name)
}

/// Whether a student's file is the staff's in another folder, perhaps edited. Code that only has its
/// name is the student's own.
fn is_copy(own: &SourceFile, staff: &SourceFile) -> bool {
    let lines = |file: &SourceFile| {
        let text = file.text().unwrap_or_default();
        let telling = text
            .lines()
            .filter(|it| pattern!(r"^\s*(?:#\s*define|[^#\s].*\w)").is_match(it));
        HashSet::<String>::from_iter(telling.map(|it| it.split_whitespace().collect()))
    };
    are_namesakes(own, staff)
        && (!is_code(&own.name) || {
            let given = lines(staff);
            given.intersection(&lines(own)).count() * 2 >= given.len()
        })
}

/// Of two files with one name, the tests may have found the wrong one.
fn doubt_about_twins(files: &[SourceFile]) -> Option<Doubt> {
    let code = || files.iter().filter(|it| is_code(&it.name));
    let tests = String::from_iter(code().filter(|it| it.supplied).flat_map(|it| it.text()));
    let is_named = |it: &SourceFile| {
        let folder = base_name(folder_of(&it.name));
        let is_in_path = |end| tests.contains(&format!("{folder}{end}{}", stem(&it.name)));
        !folder.is_empty() && folder != "src" && [".", "/", " import "].into_iter().any(is_in_path)
    };
    let mut own = Vec::from_iter(code().filter(|it| !it.supplied && !is_leftover(&it.name)));
    own.sort_by_key(|it| base_name(&it.name).to_lowercase());
    let is_used = |it: &SourceFile| it.name.ends_with("lib.rs") || tests.contains(stem(&it.name));
    let twins = own.windows(2).find(|it| {
        are_namesakes(it[0], it[1])
            && it[0].digest != it[1].digest
            && is_used(it[0])
            && !it.iter().any(|it| is_named(it))
    })?;
    let names = listed(twins.iter().map(|it| &it.name));
    let reason = format!("the tests could use either of two files: {names}");
    Some(Cause::Upload.doubt(Stands::UnlessAllPass, reason))
}

/// Makes the first of the staff's sources need all that the others do, and returns its place.
fn lead(units: &mut [Unit<'_>]) -> Option<usize> {
    let is_test = |it: &Unit<'_>| it.file.supplied && of_header(it.name()).is_none();
    let lead = units.iter().position(is_test)?;
    let mut needs = Vec::new();
    for unit in units.iter_mut().filter(|it| is_test(it)) {
        unit.outline.entry = None;
        needs.extend(unit.outline.needs.iter().cloned());
        // Where files include each other, one that is needed is not built by itself.
        if of_source(unit.name()).is_some_and(|it| it.headers.is_empty()) {
            needs.extend(unit.outline.offers.iter().cloned());
        }
    }
    units[lead].outline.needs.extend(needs);
    Some(lead)
}
