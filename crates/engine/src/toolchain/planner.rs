//! Decides what a submission's program is, without running anything of the student's.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use model::names::base_name;
use model::text::{Source, TextFile, listed};
use model::{Cause, Obstacle, Owner, Stands};
use source::syntax::{EntryPoint, Outline};

use super::choose::{Choice, choose_main, find_named};
use super::locate::Toolchain;
use super::memo::Memo;
use super::plan::{Compilation, Kind, Plan};
use super::reference::Layout;
use super::sources::Sources;
use super::surroundings::HostEnvironment;
use super::{executable, make};
use crate::assignment::{Assignment, ProgramChoice, SuppliedFile, SuppliedFor};
use crate::languages::{
    self, Arrangement, ExpectedEncoding, Language, Project, Recipe, SourceFile, SourceUnit,
};

const MOST_SOURCE_FILES: usize = 1000;
/// How much of the expected output tells its encoding.
const SAMPLED_FILES: usize = 200;
const SAMPLED_BYTES: u64 = 16 << 10;

pub struct Planner {
    pub languages: Vec<Language>,
    pub(super) toolchains: Memo<String, Arc<Toolchain>>,
    surroundings: HostEnvironment,
    title: String,
    pub(super) reference: Option<PathBuf>,
    pub(super) reference_layout: OnceLock<Option<Layout>>,
    expected: Vec<TextFile>,
    alphabet: OnceLock<ExpectedEncoding>,
}

impl Planner {
    pub fn new(assignment: &Assignment) -> Result<Self> {
        let expected = assignment.cases.iter().filter_map(|it| it.expected.clone());
        Ok(Self {
            languages: Language::all(&assignment.languages)?,
            toolchains: Memo::default(),
            surroundings: HostEnvironment::of(assignment),
            title: assignment.title.clone(),
            reference: assignment.reference.clone(),
            reference_layout: OnceLock::new(),
            expected: expected.take(SAMPLED_FILES).collect(),
            alphabet: OnceLock::new(),
        })
    }

    pub fn language_of(&self, file: &str) -> Option<&Language> {
        self.languages.iter().find(|language| language.owns(file))
    }

    pub fn toolchain(&self, name: &str) -> Result<Arc<Toolchain>> {
        let language = self.languages.iter().find(|it| it.name == name);
        let locate = || {
            Toolchain::locate(language.context("no such language")?, &self.surroundings)
                .map(Arc::new)
        };
        self.toolchains.get(name.to_owned(), locate)
    }

    pub(super) fn tool(&self, name: &str) -> Result<Arc<Toolchain>> {
        let locate =
            || Toolchain::locate(&Language::of_tool(name), &self.surroundings).map(Arc::new);
        self.toolchains.get(format!("/{name}"), locate)
    }

    pub fn plan(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Plan, Obstacle> {
        if let Some(framework) = choice.framework {
            return self.plan_suite(framework, sources, choice);
        }
        let mut plan = self.plan_with(sources, choice)?;
        if plan.has_hidden_files() {
            let mut visible = choice.clone();
            visible
                .supplied
                .retain(|it| !choice.hidden.contains(&it.name));
            // A Makefile has no say in the real build either.
            visible.main.get_or_insert_default();
            plan.visible = self.plan_with(sources, &visible).ok().map(Box::new);
        }
        Ok(plan)
    }

    fn plan_with(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Plan, Obstacle> {
        let own = (sources.files.iter())
            .map(|name| SourceFile::read(name, sources.root.join(name), Owner::Student));
        let mut files = own.collect::<Result<Vec<_>>>()?;
        let mut picked =
            BTreeSet::from_iter(sources.matching(&choice.sources)?.into_iter().cloned());
        if picked.is_empty() && !choice.sources.is_empty() {
            return Err(Obstacle::upload(sources.no_match_message(&choice.sources)));
        }
        picked.extend(self.shared_units(&files, &picked)?);
        for supplied in self.supplied_for(&files, &picked, choice) {
            let name = base_name(&supplied.name);
            files.retain(|it| it.is_staffs() || !base_name(&it.name).eq_ignore_ascii_case(name));
            files.push(of_course(supplied, choice)?);
            picked.insert(supplied.name.clone());
        }
        let is_source = |file: &SourceFile| {
            picked.contains(&file.name) && self.language_of(&file.name).is_some()
        };
        let names_other_file = sources
            .main
            .is_some_and(|it| self.language_of(it).is_none());
        if names_other_file || !files.iter().any(is_source) {
            let candidates: Vec<_> = files
                .iter()
                .filter(|it| picked.contains(&it.name))
                .collect();
            let (main, interpreter, main_doubt) = executable::choose(&candidates, sources.main)?;
            let is_driver = |it: &SuppliedFile| {
                it.language == SuppliedFor::Any && self.language_of(&it.name).is_some()
            };
            let is_bypass = choice.supplied.iter().any(is_driver)
                && !candidates
                    .iter()
                    .any(|it| it.is_staffs() && it.name == main);
            let reason =
                format!("{main} came ready-made, so the course's `build_files` are no part of it");
            let bypass = is_bypass.then(|| Cause::Upload.doubt(Stands::Always, reason));
            let kind = self.kind_of(&main, interpreter)?;
            return Ok(Plan {
                main_doubt,
                upload_doubts: bypass.into_iter().collect(),
                ..Plan::new(files, main, kind)
            });
        }
        let units = self.units(&files, &is_source)?;
        if units.iter().all(|unit| unit.file.is_staffs()) {
            let reason = "there is no source file of the student's own";
            return Err(Obstacle::upload(reason));
        }
        self.plan_project(&files, &units, sources, choice)
    }

    /// The assignment's files that join a submission's.
    fn supplied_for<'a>(
        &self,
        files: &[SourceFile],
        picked: &BTreeSet<String>,
        choice: &'a ProgramChoice,
    ) -> Vec<&'a SuppliedFile> {
        let own = picked.iter().filter_map(|name| self.language_of(name));
        let own: Vec<_> = own
            .map(|it| SuppliedFor::Language(it.name.clone()))
            .collect();
        if own.is_empty() && files.iter().any(|file| executable::is_binary(&file.path)) {
            return Vec::new();
        }
        let has_own_folder = choice.supplied.iter().any(|it| own.contains(&it.language));
        let applies = |file: &&SuppliedFile| match &file.language {
            SuppliedFor::Any => true,
            SuppliedFor::Default => !has_own_folder,
            language => own.contains(language),
        };
        choice.supplied.iter().filter(applies).collect()
    }

    /// The files that were not picked, but implement a header that a picked one includes.
    pub(super) fn shared_units(
        &self,
        files: &[SourceFile],
        picked: &BTreeSet<String>,
    ) -> Result<Vec<String>, Obstacle> {
        if picked.len() == files.len() {
            return Ok(Vec::new());
        }
        let has_headers = |it: &Language| !it.definition.sources.headers.is_empty();
        let units = self.units(files, &|file| {
            self.language_of(&file.name).is_some_and(has_headers)
        })?;
        let starts = units.iter().filter(|unit| picked.contains(unit.name()));
        let reached = starts.flat_map(|unit| unit.reach(&units));
        let libraries = reached.filter(|unit| unit.outline.entry.is_none());
        Ok(libraries.map(|unit| unit.name().to_owned()).collect())
    }

    /// `words` are those of the file's `#!` line.
    fn kind_of(&self, main: &str, words: Option<Vec<String>>) -> Result<Kind, Obstacle> {
        let Some(mut words) = words else {
            return Ok(Kind::Executable(Vec::new(), self.surroundings.clone()));
        };
        let interpreter = words.first().map_or("", |word| base_name(word));
        let runs_it = |it: &&Language| {
            it.runs_source()
                && [interpreter, &format!("{interpreter}3")].contains(&it.run[0].as_str())
        };
        if let Some(language) = self.languages.iter().find(runs_it) {
            let recipe = Recipe {
                files: vec![main.to_owned()],
                arguments: vec![format!("./{main}")],
                ..Recipe::default()
            };
            return self.source_kind(
                &language.name,
                None,
                vec![recipe].into(),
                ExpectedEncoding::default(),
            );
        }
        let path = executable::system_interpreter(main, interpreter)?;
        words.splice(..1, [path.to_string_lossy().into_owned()]);
        Ok(Kind::Executable(words, self.surroundings.clone()))
    }

    fn source_kind(
        &self,
        language: &str,
        makefile: Option<String>,
        arranged: Arrangement,
        alphabet: ExpectedEncoding,
    ) -> Result<Kind, Obstacle> {
        let toolchain = self.toolchain(arranged.built_as.as_deref().unwrap_or(language))?;
        Ok(Kind::Source(Box::new(Compilation {
            toolchain,
            makefile,
            arranged,
            alphabet,
        })))
    }

    pub(super) fn alphabet(&self) -> ExpectedEncoding {
        let sample = || {
            let mut lines = Vec::new();
            for file in &self.expected {
                let mut head = Vec::new();
                let _ = file
                    .open()
                    .and_then(|it| it.take(SAMPLED_BYTES).read_to_end(&mut head));
                if head.len() as u64 == SAMPLED_BYTES {
                    // It may end within a letter.
                    head.truncate(head.iter().rposition(u8::is_ascii).unwrap_or(0));
                }
                lines.extend(head.into_iter().filter(|_| !file.raw));
            }
            ExpectedEncoding::of(&lines)
        };
        self.alphabet.get_or_init(sample).clone()
    }

    fn plan_project(
        &self,
        files: &[SourceFile],
        units: &[SourceUnit<'_>],
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        // A student who has called the course's main file otherwise is no worse off for the key.
        let in_settings = choice
            .main
            .as_ref()
            .and_then(|it| find_named(units, it).ok());
        let of_person = sources.main.map(|it| find_named(units, it)).transpose()?;
        // Naming a file of functions does not put the course's driver aside.
        let has_driver = units
            .iter()
            .any(|it| it.file.is_staffs() && it.outline.entry.is_some());
        let of_person = of_person.filter(|it| it.outline.entry.is_some() || !has_driver);
        let named = in_settings
            .filter(|it| it.file.is_staffs())
            .or(of_person)
            .or(in_settings);
        let Choice {
            main,
            rivals,
            doubt,
        } = match named {
            Some(main) => Choice {
                main,
                rivals: Vec::new(),
                doubt: None,
            },
            None => choose_main(units, sources.preferred_languages, &self.title)
                .context("there is no source")?,
        };
        let language = self
            .language_of(main.name())
            .context("the main file is no source")?;
        let mut arranged = (language.definition.sources.arrange)(&Project {
            main,
            language,
            units: units.iter().filter(|it| it.family == main.family).collect(),
            files,
            wrapper: sources.wrapper,
        })?;
        arranged
            .recipes
            .dedup_by(|later, earlier| later.arguments == earlier.arguments);
        let may_use_make = *choice == ProgramChoice::default() && named.is_none();
        let makefile = make::find_makefile(files)
            .filter(|_| may_use_make && language.definition.compiler.is_gcc);
        if !rivals.is_empty() {
            let note = format!(
                "{} was taken as the program, not {}",
                main.name(),
                listed(&rivals)
            );
            arranged.notes.insert(0, note);
        }
        let mut files = files.to_vec();
        arranged.rename(&mut files);
        let kind = self.source_kind(&language.name, makefile, arranged, self.alphabet())?;
        Ok(Plan {
            main_doubt: doubt,
            ..Plan::new(files, main.name().to_owned(), kind)
        })
    }

    /// The sources that `is_source` accepts, and all headers.
    pub(super) fn units<'a>(
        &'a self,
        files: &'a [SourceFile],
        is_source: &dyn Fn(&SourceFile) -> bool,
    ) -> Result<Vec<SourceUnit<'a>>, Obstacle> {
        let code = files.iter().filter_map(|file| {
            let language = self.language_of(&file.name).filter(|_| is_source(file));
            let definition = language
                .map(|it| it.definition)
                .or_else(|| languages::of_header(&file.name))?;
            Some((file, language, definition))
        });
        let count = code.clone().count();
        if count > MOST_SOURCE_FILES {
            return Err(Obstacle::upload(format!(
                "there are more than {MOST_SOURCE_FILES} source files"
            )));
        }
        code.map(|(file, language, definition)| {
            let may_include = files.len() > 1 && !definition.sources.headers.is_empty();
            // A lone file is the program, and is read only for the name of its class.
            let outline =
                match count > 1 || may_include || definition.commands.run.contains("{class}") {
                    true => (definition.sources.outline)(&file.name, &file.text()?),
                    false => Outline {
                        entry: Some(EntryPoint::default()),
                        ..Outline::default()
                    },
                };
            Ok(SourceUnit {
                file,
                language: language.map(|it| &it.commands),
                family: definition.sources.family,
                outline,
            })
        })
        .collect()
    }
}

pub(super) fn of_course(file: &SuppliedFile, choice: &ProgramChoice) -> Result<SourceFile> {
    Ok(SourceFile {
        hidden: choice.hidden.contains(&file.name),
        ..SourceFile::read(&file.name, file.path.clone(), Owner::Staff)?
    })
}
