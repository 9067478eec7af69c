//! What the planner knows of the course: its languages, their toolchains and its reference solution.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use model::Obstacle;
use model::log::OrLog;
use model::text::{Source, TextFile, content_digest};
use source::syntax::{EntryPoint, Outline};
use walkdir::WalkDir;

use super::dependencies::find_dependencies;
use super::reference::ReferenceLayout;
use crate::assignment::Assignment;
use crate::languages::{
    ExpectedEncoding, Language, SCRIPT_FAMILY, SourceFile, SourceUnit, language_of, of_header,
};
use crate::toolchain::host::{HostEnvironment, Toolchain};
use crate::toolchain::memo::Memo;

const MAX_SOURCE_FILES: usize = 1000;
/// How much of the expected output is read to tell its encoding.
const SAMPLED_FILES: usize = 200;
const SAMPLED_BYTES: u64 = 16 << 10;

pub struct Planner {
    pub languages: Vec<Language>,
    pub(super) title: String,
    pub(super) environment: HostEnvironment,
    pub(super) toolchains: Memo<ToolchainKey, Arc<Toolchain>>,
    pub(super) stamps: Memo<PathBuf, blake3::Hash>,
    reference: Option<PathBuf>,
    reference_layout: OnceLock<Option<ReferenceLayout>>,
    starter: Option<PathBuf>,
    starter_digests: OnceLock<HashSet<blake3::Hash>>,
    expected_files: Vec<TextFile>,
    expected_encoding: OnceLock<ExpectedEncoding>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum ToolchainKey {
    Language(String),
    /// A program that a shell line names.
    Tool(String),
    /// By the digest of the framework and the suite's files.
    Framework(blake3::Hash),
}

impl Planner {
    pub fn new(assignment: &Assignment) -> Result<Self> {
        let expected_files = assignment
            .cases
            .iter()
            .filter_map(|case| case.expected.clone());
        Ok(Self {
            languages: Language::all(&assignment.languages)?,
            title: assignment.title.clone(),
            environment: HostEnvironment::of(assignment),
            toolchains: Memo::default(),
            stamps: Memo::default(),
            reference: assignment.reference.clone(),
            reference_layout: OnceLock::new(),
            starter: assignment.starter().or_log("find the starter").flatten(),
            starter_digests: OnceLock::new(),
            expected_files: expected_files.take(SAMPLED_FILES).collect(),
            expected_encoding: OnceLock::new(),
        })
    }

    /// A planner without the flags that only the course's own programs can satisfy.
    pub(crate) fn for_self_tests(&self) -> Self {
        let mut languages = self.languages.clone();
        languages.iter_mut().for_each(Language::drop_course_flags);
        Self {
            languages,
            title: self.title.clone(),
            environment: self.environment.clone(),
            toolchains: Memo::default(),
            stamps: Memo::default(),
            reference: None,
            reference_layout: OnceLock::new(),
            starter: None,
            starter_digests: OnceLock::new(),
            expected_files: self.expected_files.clone(),
            expected_encoding: OnceLock::new(),
        }
    }

    pub fn language_of(&self, file: &str) -> Option<&Language> {
        language_of(&self.languages, file)
    }

    /// The toolchain of the language with this name. It is located on first use.
    pub fn toolchain(&self, name: &str) -> Result<Arc<Toolchain>> {
        self.toolchains
            .get(ToolchainKey::Language(name.to_owned()), || {
                let language = self.languages.iter().find(|language| language.name == name);
                let language = language.with_context(|| format!("there is no language {name}"))?;
                Toolchain::locate(language, &self.environment).map(Arc::new)
            })
    }

    /// The files that `source` needs from its own folder, for when only that file was named. Each
    /// comes with its name relative to that folder. Headers may also lie in `include_folders`.
    pub fn local_dependencies(
        &self,
        source: &Path,
        include_folders: &[&Path],
    ) -> Vec<(String, PathBuf)> {
        find_dependencies(&self.languages, source, include_folders)
    }

    /// The languages in which the student has written something. A course may hand out a starter
    /// in each of several, and students upload them all.
    pub(super) fn languages_worked_in(&self, units: &[SourceUnit<'_>]) -> Vec<String> {
        let untouched = self.starter_digests.get_or_init(|| {
            let entries = self.starter.iter().flat_map(WalkDir::new).flatten();
            let files = entries.filter(|entry| entry.file_type().is_file());
            let digests = files.map(|file| content_digest(file.path()).or_log("read the starter"));
            digests.flatten().collect()
        });
        let is_work =
            |unit: &&SourceUnit<'_>| !unit.is_staffs() && !untouched.contains(&unit.file.digest);
        let work = Vec::from_iter(units.iter().filter(is_work));
        // Scripts of any language are one family, and a header has no language but its family's.
        let goes_with = |unit: &SourceUnit<'_>, own: &SourceUnit<'_>| match unit.family {
            SCRIPT_FAMILY => unit.language_name() == own.language_name(),
            family => family == own.family,
        };
        units
            .iter()
            .filter(|unit| unit.is_staffs() || work.iter().any(|own| goes_with(unit, own)))
            .filter_map(|unit| unit.language_name().map(str::to_owned))
            .collect()
    }

    /// The path of the reference solution.
    pub(crate) fn reference(&self) -> Option<&Path> {
        self.reference.as_deref()
    }

    /// None where there is no reference solution, or it is an archive.
    pub(super) fn reference_layout(&self) -> Option<&ReferenceLayout> {
        let read = || ReferenceLayout::read(self.reference()?, &self.languages);
        self.reference_layout.get_or_init(read).as_ref()
    }

    pub(super) fn expected_encoding(&self) -> ExpectedEncoding {
        let detect = || {
            let text_files = self.expected_files.iter().filter(|file| !file.raw);
            ExpectedEncoding::of(&Vec::from_iter(text_files.flat_map(sample_of)))
        };
        self.expected_encoding.get_or_init(detect).clone()
    }

    /// Outlines the sources that `is_source` accepts, and all headers.
    pub(super) fn units<'a>(
        &'a self,
        files: &'a [SourceFile],
        is_source: &dyn Fn(&SourceFile) -> bool,
    ) -> Result<Vec<SourceUnit<'a>>, Obstacle> {
        let mut code = Vec::new();
        for file in files {
            if let Some(language) = self.language_of(&file.name)
                && is_source(file)
            {
                code.push((file, Some(&language.commands), language.definition));
            } else if let Some(definition) = of_header(&file.name) {
                code.push((file, None, definition));
            }
        }
        if code.len() > MAX_SOURCE_FILES {
            let reason = format!("there are more than {MAX_SOURCE_FILES} source files");
            return Err(Obstacle::upload(reason));
        }

        let mut units = Vec::new();
        for &(file, language, definition) in &code {
            // A lone source is the program. It is read only for its class, or for what it includes.
            let needs_outline = code.len() > 1
                || (files.len() > 1 && definition.has_headers())
                || definition.commands.run.contains("{class}");
            let outline = if needs_outline {
                (definition.sources.outline)(&file.name, &file.text()?)
            } else {
                Outline {
                    entry: Some(EntryPoint::default()),
                    ..Outline::default()
                }
            };
            units.push(SourceUnit {
                file,
                language,
                family: definition.sources.family,
                outline,
            });
        }
        Ok(units)
    }

    /// The files that are not `selected`, but implement a header that a selected one includes.
    pub(super) fn shared_units(
        &self,
        files: &[SourceFile],
        selected: &BTreeSet<String>,
    ) -> Result<Vec<String>, Obstacle> {
        let mut names = Vec::new();
        if selected.len() == files.len() {
            return Ok(names);
        }
        let units = self.units(files, &|file| {
            self.language_of(&file.name)
                .is_some_and(|language| language.definition.has_headers())
        })?;
        for unit in units.iter().filter(|unit| selected.contains(unit.name())) {
            for needed in unit.reach(&units) {
                if !needed.has_entry() {
                    names.push(needed.name().to_owned());
                }
            }
        }
        Ok(names)
    }
}

/// The start of an expected file, which does not end within a character.
fn sample_of(file: &TextFile) -> Vec<u8> {
    let mut head = Vec::new();
    file.open()
        .and_then(|reader| reader.take(SAMPLED_BYTES).read_to_end(&mut head))
        .or_log("sample an expected file");
    if head.len() as u64 == SAMPLED_BYTES {
        head.truncate(head.iter().rposition(u8::is_ascii).unwrap_or(0));
    }
    head
}
