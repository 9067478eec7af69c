//! The cases that files make: a `NAME.in` or `NAME.run`, and its companions.

use std::cell::LazyCell;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use model::text::{Source, TextFile};

use super::case_folders::Listings;
use super::command_data::{CommandData, withhold_unnamed_data};
use super::file_kinds::{is_case_file, is_compiled_program};
use super::groups::{Groups, PlacedCase, Scope};
use super::resolver::Resolver;
use crate::assignment::case::NamedFile;
use crate::assignment::companions::{Companions, StemIndex};
use crate::assignment::document::read_toml;
use crate::assignment::inventory::Draft;
use crate::assignment::listing::{ListedFile, Listing};
use crate::assignment::settings::{CaseKeys, ShellLine};
use crate::assignment::template::Template;

pub(super) struct FileCases<'a> {
    pub cases: Vec<PlacedCase>,
    /// The listed files that belong to some case.
    pub used_files: Vec<&'a ListedFile>,
    pub any_expected_beside_input: bool,
}

impl<'a> FileCases<'a> {
    pub fn read(
        inputs: &[&'a ListedFile],
        listings: &'a Listings,
        groups: &Groups,
        resolver: &mut Resolver,
    ) -> Result<Self> {
        let beside_inputs = StemIndex::of(&listings.cases);
        let in_expected_folder = StemIndex::of(&listings.expected);
        let command_data = LazyCell::new(|| CommandData::new(&listings.cases, inputs));
        let mut found = Self {
            cases: Vec::with_capacity(inputs.len()),
            used_files: Vec::new(),
            any_expected_beside_input: false,
        };
        let mut data_of_commands = Vec::new();
        for (index, &input) in inputs.iter().enumerate() {
            let files = CaseFiles {
                input,
                beside: beside_inputs.companions(input, &beside_inputs),
                apart: in_expected_folder.companions(input, &beside_inputs),
            };
            let mut data = Vec::new();
            if files.is_command() {
                data = command_data.for_command(input, resolver.root());
                data_of_commands.push((index, data.clone()));
            }
            let scope = groups.scope_of(input.stem())?;
            found.cases.push(PlacedCase {
                draft: files.draft(&scope, data, resolver)?,
                group: scope.group,
                own_points: None,
            });
            found.used_files.extend(files.used());
            found.any_expected_beside_input |= files.has_expected_only_beside();
        }

        let is_hidden = |index: usize| found.cases[index].draft.template.hidden;
        if data_of_commands.iter().any(|(index, _)| is_hidden(*index)) {
            for (index, data) in data_of_commands {
                withhold_unnamed_data(Arc::make_mut(&mut found.cases[index].draft.template), data);
            }
        }
        Ok(found)
    }
}

/// The files of one case.
struct CaseFiles<'a> {
    /// `NAME.in` or `NAME.run`.
    input: &'a ListedFile,
    /// Its companions in its own folder.
    beside: Companions<'a>,
    /// Its companions in the folder of expected files.
    apart: Companions<'a>,
}

impl<'a> CaseFiles<'a> {
    fn is_command(&self) -> bool {
        self.input.has_ending("run")
    }

    fn has_expected_only_beside(&self) -> bool {
        expected_among(&self.apart).is_none() && expected_among(&self.beside).is_some()
    }

    /// A command may use a companion with any ending.
    fn used(&self) -> impl Iterator<Item = &'a ListedFile> {
        let companions = self.beside.iter().chain(self.apart.iter());
        companions.filter(|file| self.is_command() || is_case_file(file))
    }

    /// `data` are the files for the working folder of a command.
    fn draft(&self, scope: &Scope, data: Vec<NamedFile>, resolver: &mut Resolver) -> Result<Draft> {
        let template = self.template(scope, data, resolver)?;
        let input = if self.is_command() {
            resolver.inline_text("")
        } else {
            template.text_file(&self.input.path)
        };
        let expected = expected_among(&self.apart).or_else(|| expected_among(&self.beside));
        Ok(Draft {
            name: self.input.stem().to_owned(),
            input,
            expected: expected.map(|file| template.text_file(&file.path)),
            template,
        })
    }

    /// Most cases have no settings of their own, and share the template of their scope.
    fn template(
        &self,
        scope: &Scope,
        data: Vec<NamedFile>,
        resolver: &mut Resolver,
    ) -> Result<Arc<Template>> {
        let mut template = scope.template.clone();
        let mut stderr_file = self
            .apart
            .with_ending("err")
            .or(self.beside.with_ending("err"));
        if let Some((keys, source)) = self.own_keys(resolver.settings_file())? {
            if keys.expected_stderr.is_some() {
                stderr_file = None;
            }
            let own = resolver
                .template(&keys.within(scope.keys), scope.group_name())
                .with_context(|| source.display().to_string())?;
            template = Arc::new(own);
        }
        if self.is_command() {
            resolver.add_files(Arc::make_mut(&mut template), data)?;
        }
        if let Some(folder) = self.beside.with_ending("files")
            && folder.path.is_dir()
        {
            let files = Listing::contents(&folder.path)?;
            resolver
                .add_files(Arc::make_mut(&mut template), files)
                .with_context(|| folder.path.display().to_string())?;
        }
        if let Some(file) = stderr_file {
            let stderr = template.text_file(&file.path);
            Arc::make_mut(&mut template).extra_outputs.stderr = Some(stderr);
        }
        Ok(template)
    }

    /// The keys that `NAME.toml`, `NAME.run` and `NAME.rc` set, and the first of these files.
    fn own_keys(&self, settings_file: &Path) -> Result<Option<(CaseKeys, &'a Path)>> {
        // The assignment's settings are not those of a case named `autograde`.
        let keys_file = self
            .beside
            .with_ending("toml")
            .filter(|file| file.path != settings_file);
        let command_file = self.beside.with_ending("run");
        let status_file = self.beside.with_ending("rc");
        let Some(first) = keys_file.or(command_file).or(status_file) else {
            return Ok(None);
        };
        let mut keys = match keys_file {
            Some(file) => read_toml(&file.path)?,
            None => CaseKeys::default(),
        };
        if let Some(file) = command_file {
            keys.command = Some(read_command(file, self.beside.with_ending("pre"))?);
        }
        if let Some(file) = status_file {
            keys.exit_status = Some(read_exit_status(file)?);
        }
        Ok(Some((keys, &first.path)))
    }
}

fn expected_among<'a>(files: &Companions<'a>) -> Option<&'a ListedFile> {
    match files.with_ending("out") {
        Some(file) if !is_compiled_program(file) => Some(file),
        _ => files.with_ending("ans"),
    }
}

fn read_command(file: &ListedFile, setup: Option<&ListedFile>) -> Result<ShellLine> {
    let mut line = read_text(file)?;
    if let Some(setup) = setup
        && !line.trim().is_empty()
    {
        // The setup only prepares files. Its output and its exit status are not the case's.
        let setup = read_text(setup)?;
        line = format!("(:\n{setup}\n) </dev/null >/dev/null 2>&1\n{line}");
    }
    ShellLine::try_from(line).map_err(|error| anyhow!("{}: {error}", file.path.display()))
}

fn read_exit_status(file: &ListedFile) -> Result<u8> {
    read_text(file)?.trim().parse().with_context(|| {
        format!(
            "{} holds no exit status; write a number from 0 to 255",
            file.path.display()
        )
    })
}

fn read_text(file: &ListedFile) -> Result<String> {
    let text = TextFile::new(file.path.clone(), false);
    io::read_to_string(text.open()?).with_context(|| format!("cannot read {}", file.path.display()))
}
