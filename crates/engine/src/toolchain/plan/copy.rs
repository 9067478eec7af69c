//! Writes a plan's files into the folder of a build or a program.

use std::path::Path;
use std::{fs, io};

use model::log::OrLog;
use model::names::{base_name, folder_of, has_ending};
use model::notebook::Notebook;
use model::text::head_of;

use super::{Compilation, Plan};
use crate::languages::{Alias, SourceFile, expand_word, with_unix_lines};
use crate::toolchain::files::{copy, write};

const MAX_FIRST_LINE_BYTES: u64 = 256;

impl Plan {
    /// Copies the wanted files into `folder`, except those that a build has already put there.
    /// Then it adds the generated files and the aliases.
    pub(crate) fn copy_files(
        &self,
        folder: &Path,
        is_wanted: &dyn Fn(&SourceFile) -> bool,
    ) -> io::Result<()> {
        for file in &self.files {
            let destination = folder.join(&file.name);
            if !is_wanted(file) || destination.exists() {
                continue;
            }
            // A shell, and a C# string of several lines, would take a CR for text.
            let is_source = self
                .language()
                .is_some_and(|language| language.owns(&file.name));
            if let Some(notebook) = self.as_notebook(file) {
                write(&destination, notebook.without_outputs())?;
            } else if is_source || is_windows_script(file) {
                write(&destination, with_unix_lines(fs::read(&file.path)?))?;
            } else {
                copy(&file.path, &destination)?;
            }
        }
        if let Some(compilation) = self.compilation() {
            write_generated_files(compilation, folder)?;
            for alias in &compilation.arrangement.aliases {
                // Without the alias, the compiler names the file that it misses.
                link(alias, folder).or_log("give a file a second name");
            }
        }
        Ok(())
    }

    /// None unless it is a notebook that the grader itself can run.
    fn as_notebook<'f>(&self, file: &'f SourceFile) -> Option<&'f Notebook> {
        let language = self.language()?;
        if !language.is_built_in() || !language.owns(&file.name) {
            return None;
        }
        file.code.notebook()?.ok()
    }
}

fn write_generated_files(compilation: &Compilation, folder: &Path) -> io::Result<()> {
    for file in &compilation.arrangement.generated {
        let path = folder.join(&file.name);
        if file.is_placeholder {
            let placeholders = compilation.toolchain.placeholders_with(&[]);
            write(&path, expand_word(&file.text, &placeholders).join("\n"))?;
        } else {
            write(&path, &file.text)?;
        }
    }
    Ok(())
}

/// An alias never replaces a file.
fn link(alias: &Alias, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join(folder_of(&alias.name)))?;
    match fs::hard_link(folder.join(&alias.target), folder.join(&alias.name)) {
        // A compiled program's folder holds no sources, and needs no aliases for them.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// Whether it is a script or Makefile whose first line ends in CRLF.
fn is_windows_script(file: &SourceFile) -> bool {
    let head = head_of(&file.path, MAX_FIRST_LINE_BYTES).unwrap_or_default();
    let first_line = head
        .split_inclusive(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    let is_script = first_line.starts_with(b"#!")
        || has_ending(&file.name, ["sh"])
        || base_name(&file.name).eq_ignore_ascii_case("makefile");
    is_script && first_line.ends_with(b"\r\n")
}
