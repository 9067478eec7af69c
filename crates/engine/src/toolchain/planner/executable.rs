//! Plans a submission that needs no build: a binary, or a script with a `#!` line.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use model::names::{base_name, is_leftover, stem};
use model::text::listed;
use model::{Cause, Doubt, Obstacle, ReviewCondition};
use sandbox::SYSTEM_PATH;

use super::course::Planner;
use super::main_file::unclear_main;
use crate::assignment::{ProgramChoice, SuppliedFile, SuppliedFor};
use crate::languages::{Arrangement, ExpectedEncoding, Recipe, SourceFile};
use crate::toolchain::file_type::Executable;
use crate::toolchain::plan::{Compilation, Plan, PlanKind};

/// A file that can start on this machine.
struct Startable<'a> {
    file: &'a SourceFile,
    /// The words of its `#!` line. None for a binary.
    interpreter: Option<Vec<String>>,
}

impl Planner {
    /// `named` is the main file, where a person has named it.
    pub(super) fn plan_executable(
        &self,
        files: Vec<SourceFile>,
        selected: &BTreeSet<String>,
        named: Option<&str>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let candidates: Vec<&SourceFile> = files
            .iter()
            .filter(|file| selected.contains(&file.name))
            .collect();
        let mut startable = find_startable(&candidates, named)?;
        let names: Vec<&str> = startable
            .iter()
            .map(|found| found.file.name.as_str())
            .collect();
        let main_doubt = (names.len() > 1).then(|| unclear_main(&names));

        let Startable { file, interpreter } = startable.remove(0);
        let main = file.name.clone();
        let upload_doubts = Vec::from_iter(self.doubt_about_driver(file, choice));
        let kind = match interpreter {
            Some(words) => self.script_kind(&main, words)?,
            None => self.executable_kind(Vec::new()),
        };
        Ok(Plan {
            main_doubt,
            upload_doubts,
            ..Plan::new(files, main, kind)
        })
    }

    /// A student's executable goes around the code that the course wants built into each program.
    fn doubt_about_driver(&self, main: &SourceFile, choice: &ProgramChoice) -> Option<Doubt> {
        let is_driver = |file: &SuppliedFile| {
            file.language == SuppliedFor::Any && self.language_of(&file.name).is_some()
        };
        if main.is_staffs() || !choice.supplied.iter().any(is_driver) {
            return None;
        }
        let name = &main.name;
        let reason =
            format!("{name} came ready-made, so the course's `build_files` are no part of it");
        Some(Cause::Upload.doubt(ReviewCondition::Always, reason))
    }

    fn executable_kind(&self, interpreter: Vec<String>) -> PlanKind {
        PlanKind::Executable {
            interpreter,
            environment: self.environment.clone(),
        }
    }

    /// A script whose `#!` line, `words`, names one of the languages is run as that language.
    fn script_kind(&self, main: &str, mut words: Vec<String>) -> Result<PlanKind, Obstacle> {
        let interpreter = words.first().map_or("", |word| base_name(word));
        let spellings = [interpreter.to_owned(), format!("{interpreter}3")];
        let language = self.languages.iter().find(|language| {
            language.runs_source()
                && language
                    .run
                    .first()
                    .is_some_and(|tool| spellings.contains(tool))
        });
        let Some(language) = language else {
            let path = system_interpreter(main, interpreter)?;
            words.splice(..1, [path.to_string_lossy().into_owned()]);
            return Ok(self.executable_kind(words));
        };
        let recipe = Recipe {
            files: vec![main.to_owned()],
            arguments: vec![format!("./{main}")],
            ..Recipe::default()
        };
        Ok(PlanKind::Source(Box::new(Compilation {
            toolchain: self.toolchain(&language.name)?,
            makefile: None,
            expected_encoding: ExpectedEncoding::default(),
            arrangement: Arrangement::new(vec![recipe]),
        })))
    }
}

/// The files that can start, the likeliest first. It fails if there is none.
fn find_startable<'a>(
    files: &[&'a SourceFile],
    named: Option<&str>,
) -> Result<Vec<Startable<'a>>, Obstacle> {
    let mut startable = Vec::new();
    let mut first_refusal = None;
    for &file in files {
        if named.is_some_and(|name| file.name != name && base_name(&file.name) != name) {
            continue;
        }
        match Executable::recognise(&file.path) {
            Some(Executable::Binary) => startable.push(Startable {
                file,
                interpreter: None,
            }),
            Some(Executable::Script(words)) => startable.push(Startable {
                file,
                interpreter: Some(words),
            }),
            Some(Executable::Unusable(reason)) => {
                first_refusal.get_or_insert(format!("{} {reason}", file.name));
            }
            None => {}
        }
    }
    if startable.is_empty() {
        return Err(Obstacle::upload(
            first_refusal.unwrap_or_else(|| no_program_in(files)),
        ));
    }
    startable.sort_by_key(|found| {
        let name = &found.file.name;
        let has_usual_name = matches!(stem(name), "main" | "a" | "run");
        (is_leftover(name), !has_usual_name)
    });
    Ok(startable)
}

fn no_program_in(files: &[&SourceFile]) -> String {
    if files.is_empty() {
        return "there are no files".to_owned();
    }
    let names = listed(files.iter().map(|file| &file.name));
    format!(
        "there is no program in {names}: no executable, no `#!` line and no source in a known \
         language ([language.NAME] in autograde.toml adds one)"
    )
}

/// A script may name only one of the system's own programs.
fn system_interpreter(script: &str, interpreter: &str) -> Result<PathBuf, Obstacle> {
    for folder in env::split_paths(SYSTEM_PATH) {
        let path = folder.join(interpreter);
        if path.is_file() {
            return Ok(path);
        }
    }
    let reason = format!(
        "{script} cannot start: its `#!` line names {interpreter:?}, \
         which is not installed in {SYSTEM_PATH}"
    );
    Err(Obstacle::Review(Cause::NotInstalled, reason))
}
