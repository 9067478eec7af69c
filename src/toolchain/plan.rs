//! What a submission's program is made of, and how to build it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::files::create;
use super::locate::Toolchain;
use crate::languages::names::{folder_of, stem};
use crate::languages::{Arrangement, Language, Sanitizer, SourceFile, words};

/// Its hash covers all that could change the program.
#[derive(Clone, Debug, Hash)]
pub struct Plan {
    pub(super) files: Vec<SourceFile>,
    pub main: String,
    /// Other files that could have been the main one.
    pub(super) rivals: Vec<String>,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Kind {
    /// A binary, or a script with the words of its `#!` line.
    Executable(Vec<String>),
    Source(Box<Compilation>),
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Compilation {
    pub toolchain: Arc<Toolchain>,
    pub makefile: Option<String>,
    /// It has no recipes where only the Makefile can tell.
    pub arranged: Arrangement,
}

impl Plan {
    pub(super) fn compilation(&self) -> Option<&Compilation> {
        match &self.kind {
            Kind::Source(compilation) => Some(compilation),
            Kind::Executable(_) => None,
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
            .filter(move |file| !file.supplied && is_code(&file.name))
    }

    pub fn is_supplied(&self, name: &str) -> bool {
        (self.files.iter()).any(|file| file.supplied && file.name == name)
    }

    /// The same program, built to explain its own crash.
    pub fn sanitized(&self) -> Option<(Self, &'static Sanitizer)> {
        let sanitizer = self.language()?.definition.sanitizer.as_ref()?;
        let mut compilation = Compilation {
            makefile: None,
            ..self.compilation()?.clone()
        };
        compilation.arranged.recipes.first()?;
        for recipe in &mut compilation.arranged.recipes {
            recipe.arguments.extend(words(sanitizer.flags));
        }
        let kind = Kind::Source(Box::new(compilation));
        Some((
            Self {
                kind,
                ..self.clone()
            },
            sanitizer,
        ))
    }

    /// Copies the files that `wanted` accepts into `folder`.
    pub(super) fn copy_files(
        &self,
        folder: &Path,
        wanted: &dyn Fn(&SourceFile) -> bool,
    ) -> io::Result<()> {
        for file in self.files.iter().filter(|file| wanted(file)) {
            let mut copy = create(&folder.join(&file.name))?;
            match self.language().filter(|it| it.reads(&file.name)) {
                Some(it) => copy.write_all(&(it.definition.mend)(fs::read(&file.path)?))?,
                None => drop(io::copy(&mut File::open(&file.path)?, &mut copy)?),
            }
        }
        let Some(Compilation { arranged, .. }) = self.compilation() else {
            return Ok(());
        };
        for (name, text) in &arranged.written {
            create(&folder.join(name))?.write_all(text.as_bytes())?;
        }
        for (alias, name) in &arranged.aliases {
            // Without the alias, the compiler names the file that it misses.
            let _ = fs::create_dir_all(folder.join(folder_of(alias)))
                .and_then(|()| fs::hard_link(folder.join(name), folder.join(alias)));
        }
        Ok(())
    }
}
