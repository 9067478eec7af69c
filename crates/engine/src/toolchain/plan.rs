//! What a submission's program is made of, and how to build it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use model::names::{base_name, folder_of, has_ending, stem};
use model::text::head_of;
use model::{BuildReport, Doubt};

use super::files::create;
use super::locate::Toolchain;
use super::suite::SuiteFiles;
use super::surroundings::HostEnvironment;
use crate::languages::{
    Arrangement, ExpectedEncoding, Fix, Language, Sanitizer, SourceFile, expand, with_unix_lines,
    words,
};

/// Its hash covers all that could change the program.
#[derive(Clone, Debug, Hash)]
pub struct Plan {
    pub(super) files: Vec<SourceFile>,
    pub main: String,
    /// Where another file could have been the main one.
    pub(super) main_doubt: Option<Doubt>,
    /// Where the upload may not have been taken as it was meant, such as a program that came ready-made.
    pub(super) upload_doubts: Vec<Doubt>,
    /// The same without the hidden files, if it has any and can do without.
    pub(super) visible: Option<Box<Plan>>,
    /// Where it runs a suite's tests.
    pub(super) suite: Option<Box<SuiteFiles>>,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Kind {
    /// A binary, or a script with the words of its `#!` line.
    Executable(Vec<String>, HostEnvironment),
    Source(Box<Compilation>),
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Compilation {
    pub toolchain: Arc<Toolchain>,
    pub makefile: Option<String>,
    pub alphabet: ExpectedEncoding,
    pub arranged: Arrangement,
}

impl Plan {
    pub(super) fn new(files: Vec<SourceFile>, main: String, kind: Kind) -> Self {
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

    /// A file's name tells what it tests.
    pub(super) fn without_hidden_names(&self, mut report: BuildReport) -> BuildReport {
        for file in self.files.iter().filter(|it| it.hidden) {
            report.files.retain(|name| *name != file.name);
            report.command = None;
        }
        report
    }

    pub(super) fn compilation(&self) -> Option<&Compilation> {
        match &self.kind {
            Kind::Source(compilation) => Some(compilation),
            Kind::Executable(..) => None,
        }
    }

    pub fn language(&self) -> Option<&Language> {
        Some(&self.compilation()?.toolchain.language)
    }

    pub(super) fn class(&self) -> String {
        let named = self.compilation().and_then(|it| it.arranged.class.clone());
        named.unwrap_or_else(|| stem(&self.main).to_owned())
    }

    pub fn file_names(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.name.as_str()).collect()
    }

    /// The code that the student wrote.
    pub fn own_code(&self) -> impl Iterator<Item = &SourceFile> {
        let is_code =
            |name: &str| name == self.main || self.language().is_some_and(|it| it.reads(name));
        self.files
            .iter()
            .filter(move |file| !file.is_staffs() && is_code(&file.name))
    }

    pub fn is_supplied(&self, name: &str) -> bool {
        (self.files.iter()).any(|file| file.is_staffs() && file.name == name)
    }

    pub fn has_hidden_files(&self) -> bool {
        self.files.iter().any(|file| file.hidden)
    }

    /// Whether it runs a suite's tests.
    pub fn is_suite(&self) -> bool {
        self.suite.is_some()
    }

    /// Whether the file is built into the program.
    pub fn uses(&self, name: &str) -> bool {
        let narrowest = self
            .compilation()
            .and_then(|it| it.arranged.recipes.iter().min_by_key(|it| it.files.len()));
        name == self.main || narrowest.is_some_and(|it| it.files.iter().any(|file| file == name))
    }

    /// The same program, built to explain its own crash. That could tell of a hidden file.
    pub fn sanitized(&self) -> Option<(Self, &'static Sanitizer)> {
        let sanitizer = self.language()?.definition.compiler.sanitizer.as_ref()?;
        (!self.has_hidden_files() && !self.is_suite()).then_some(())?;
        Some((self.with_flags(sanitizer.flags)?, sanitizer))
    }

    /// The same program, built with more flags and so without any Makefile.
    pub fn with_flags(&self, flags: &str) -> Option<Self> {
        let mut compilation = Box::new(self.compilation()?.clone());
        // The Makefile may have made another file's program.
        if compilation.makefile.take().is_some() && self.main_doubt.is_some() {
            return None;
        }
        for recipe in &mut compilation.arranged.recipes {
            recipe.arguments.extend(words(flags));
        }
        let kind = Kind::Source(compilation);
        Some(Self {
            kind,
            ..self.clone()
        })
    }

    /// The same program, with `fixes` from the start.
    pub(super) fn with_fixes(&self, fixes: Vec<Fix>) -> Self {
        let mut plan = self.clone();
        if let Kind::Source(compilation) = &mut plan.kind {
            compilation.arranged.fixes = fixes;
        }
        plan
    }

    /// Copies the files that `wanted` accepts into `folder`, but for those that a build has put there.
    pub(super) fn copy_files(
        &self,
        folder: &Path,
        wanted: &dyn Fn(&SourceFile) -> bool,
    ) -> io::Result<()> {
        let is_due = |file: &&SourceFile| wanted(file) && !folder.join(&file.name).exists();
        for file in self.files.iter().filter(is_due) {
            let mut copy = create(&folder.join(&file.name))?;
            // A shell, and a C# string of several lines, would take the CR for text.
            let is_source = self.language().is_some_and(|it| it.owns(&file.name));
            if is_source || is_windows_script(file) {
                copy.write_all(&with_unix_lines(fs::read(&file.path)?))?;
            } else {
                io::copy(&mut File::open(&file.path)?, &mut copy)?;
            }
        }
        let Some(Compilation {
            arranged,
            toolchain,
            ..
        }) = self.compilation()
        else {
            return Ok(());
        };
        for (name, text) in &arranged.written {
            let lines = match text.starts_with('{') {
                true => expand(std::slice::from_ref(text), &toolchain.with_own(&[])),
                false => vec![text.clone()],
            };
            create(&folder.join(name))?.write_all(lines.join("\n").as_bytes())?;
        }
        for (alias, name) in &arranged.aliases {
            // Without the alias, the compiler names the file that it misses.
            let _ = fs::create_dir_all(folder.join(folder_of(alias)))
                .and_then(|()| fs::hard_link(folder.join(name), folder.join(alias)));
        }
        Ok(())
    }
}

/// A script or Makefile whose first line ends in CRLF.
fn is_windows_script(file: &SourceFile) -> bool {
    let head = head_of(&file.path, 256).unwrap_or_default();
    let line = head
        .split_inclusive(|it| *it == b'\n')
        .next()
        .unwrap_or_default();
    let is_named =
        has_ending(&file.name, ["sh"]) || base_name(&file.name).eq_ignore_ascii_case("makefile");
    line.ends_with(b"\r\n") && (is_named || line.starts_with(b"#!"))
}
