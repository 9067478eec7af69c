//! What a submission's program is made of, and how to build it.

mod copy;
mod data_files;
mod doubts;
mod edits;
mod named_files;
mod removed;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use data_files::DataFile;
use model::log::hidden_work;
use model::names::stem;
use model::{BuildReport, Doubt};
pub use named_files::NamedFiles;
use tracing::span::EnteredSpan;

use super::host::{HostEnvironment, Toolchain};
use crate::languages::frameworks::Framework;
use crate::languages::{
    Arrangement, ExpectedEncoding, Fix, Language, Recipe, Sanitizer, SourceFile, split_words,
};

/// Its hash is the key of the build cache. That is derived, so a new field cannot be forgotten.
#[derive(Clone, Debug, Hash)]
pub struct Plan {
    pub(super) files: Vec<SourceFile>,
    pub(crate) main: String,
    /// Set where another file could have been the main one.
    pub(super) main_doubt: Option<Doubt>,
    /// Ways in which the upload may not have been taken as it was meant.
    pub(super) upload_doubts: Vec<Doubt>,
    /// The same plan without the hidden files, if it has any and can do without.
    pub(super) visible: Option<Box<Plan>>,
    /// Set if it runs a suite's tests.
    pub(super) suite: Option<Box<SuiteFiles>>,
    pub(super) kind: PlanKind,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum PlanKind {
    /// A binary or a script, which needs no build.
    Executable {
        /// The words of a script's `#!` line.
        interpreter: Vec<String>,
        environment: HostEnvironment,
    },
    Source(Box<Compilation>),
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Compilation {
    pub toolchain: Arc<Toolchain>,
    /// The student's Makefile, if it may be used.
    pub makefile: Option<String>,
    pub expected_encoding: ExpectedEncoding,
    pub arrangement: Arrangement,
}

/// All that a suite's plan is made from, so that it can be planned again with fewer files.
#[derive(Clone, Debug, Hash)]
pub(super) struct SuiteFiles {
    pub framework: &'static Framework,
    pub toolchain: Arc<Toolchain>,
    pub files: Vec<SourceFile>,
    /// The names of the student's files that the setting `sources` selects.
    pub selected: BTreeSet<String>,
    pub wrapper: String,
    /// Whether files that do not compile were left out.
    pub is_partial: bool,
}

impl Compilation {
    pub fn language(&self) -> &Language {
        &self.toolchain.language
    }
}

impl Plan {
    pub(super) fn new(files: Vec<SourceFile>, main: String, kind: PlanKind) -> Self {
        Self {
            files,
            main,
            main_doubt: None,
            upload_doubts: Vec::new(),
            visible: None,
            suite: None,
            kind,
        }
    }

    /// A plan that builds `files`, under the names that the compiler wants for them.
    pub(super) fn of_sources(
        mut files: Vec<SourceFile>,
        main: String,
        mut compilation: Compilation,
    ) -> Self {
        compilation.arrangement.drop_repeated_recipes();
        compilation.arrangement.apply_renames(&mut files);
        Self::new(files, main, PlanKind::Source(Box::new(compilation)))
    }

    pub(super) fn compilation(&self) -> Option<&Compilation> {
        match &self.kind {
            PlanKind::Source(compilation) => Some(compilation),
            PlanKind::Executable { .. } => None,
        }
    }

    pub(crate) fn language(&self) -> Option<&Language> {
        self.compilation().map(Compilation::language)
    }

    /// What `{class}` stands for.
    pub(super) fn class(&self) -> &str {
        let named = self
            .compilation()
            .and_then(|compilation| compilation.arrangement.class.as_deref());
        named.unwrap_or_else(|| stem(&self.main))
    }

    pub(crate) fn file_names(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.name.as_str()).collect()
    }

    /// A file of the staff's that is no secret.
    pub(crate) fn visible_staff_file(&self, name: &str) -> Option<&SourceFile> {
        let mut files = self.files.iter();
        files.find(|file| file.name == name && file.is_staffs() && !file.hidden)
    }

    /// The code that the student wrote.
    pub(crate) fn own_code(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().filter(|file| {
            !file.is_staffs() && (file.name == self.main || self.is_source_or_header(&file.name))
        })
    }

    /// Whether the file is one that the plan's language reads.
    pub(super) fn is_source_or_header(&self, name: &str) -> bool {
        self.language().is_some_and(|language| language.reads(name))
    }

    /// Whether the file came from the staff.
    pub(crate) fn is_supplied(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|file| file.is_staffs() && file.name == name)
    }

    pub(crate) fn has_hidden_files(&self) -> bool {
        self.files.iter().any(|file| file.hidden)
    }

    /// If it has hidden files, keeps this thread's log from students until the guard is dropped.
    pub(super) fn hide_log(&self) -> Option<EnteredSpan> {
        self.has_hidden_files().then(hidden_work)
    }

    /// Takes the hidden files out of a report, as a file's name tells what it tests.
    pub(super) fn without_hidden_names(&self, mut report: BuildReport) -> BuildReport {
        for file in self.files.iter().filter(|file| file.hidden) {
            report.files.retain(|name| *name != file.name);
            report.command = None;
        }
        report
    }

    /// Whether it runs a suite's tests.
    pub(crate) fn is_suite(&self) -> bool {
        self.suite.is_some()
    }

    /// Whether the file is built into the program, whichever recipe builds it.
    pub(crate) fn uses(&self, name: &str) -> bool {
        let has_it = |recipe: &Recipe| recipe.files.iter().any(|file| file == name);
        name == self.main || self.narrowest_recipe().is_some_and(has_it)
    }

    fn narrowest_recipe(&self) -> Option<&Recipe> {
        let recipes = &self.compilation()?.arrangement.recipes;
        recipes.iter().min_by_key(|recipe| recipe.files.len())
    }

    /// The same program, built to explain its own crash. None where that could tell of a test.
    pub(crate) fn sanitized(&self) -> Option<(Self, &'static Sanitizer)> {
        if self.has_hidden_files() || self.is_suite() {
            return None;
        }
        let sanitizer = self.language()?.definition.compiler.sanitizer.as_ref()?;
        Some((self.with_flags(sanitizer.flags)?, sanitizer))
    }

    /// The same program, built with more flags and therefore without any Makefile.
    pub(crate) fn with_flags(&self, flags: &str) -> Option<Self> {
        let mut plan = self.clone();
        let PlanKind::Source(compilation) = &mut plan.kind else {
            return None;
        };
        // The Makefile may have made another file's program.
        if compilation.makefile.is_some() && self.main_doubt.is_some() {
            return None;
        }
        compilation.makefile = None;
        for recipe in &mut compilation.arrangement.recipes {
            recipe.arguments.extend(split_words(flags));
            if !recipe.library_command.is_empty() {
                recipe.library_command.extend(split_words(flags));
            }
        }
        Some(plan)
    }

    /// The same program, with `fixes` from the start.
    pub(super) fn with_fixes(&self, fixes: Vec<Fix>) -> Self {
        let mut plan = self.clone();
        if let PlanKind::Source(compilation) = &mut plan.kind {
            compilation.arrangement.fixes = fixes;
        }
        plan
    }
}
