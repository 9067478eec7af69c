//! Looks for what is private in a handout's files, by their content.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use engine::assignment::{Assignment, Case, SETTINGS_FILE, files_at};
use engine::languages::of_header;
use engine::toolchain::Planner;
use grades::marks::Journal;
use memchr::memmem;
use model::names::base_name;
use model::text::{Source, TextFile, listed, shown};

use super::bundle::{Paths, Role};

/// Shorter texts are alike by chance.
const MIN_EQUAL_BYTES: usize = 8;
const MIN_QUOTED_BYTES: usize = 48;
/// Of a larger file, only the start and the size are compared.
const MAX_READ_BYTES: u64 = 4 << 20;
const STAFF_FILES: [&str; 5] = [
    SETTINGS_FILE,
    "bindings.toml",
    "decisions.toml",
    "marks.csv",
    "marks.xlsx",
];
const REPORT_FILES: [&str; 3] = ["grades.csv", "report.json", "report.html"];

pub struct Secrets<'a> {
    root: &'a Path,
    staff_files: Vec<TextFile>,
    solutions: Vec<Solution>,
    hidden_inputs: Vec<TextFile>,
    /// The hidden cases' answers and data, which a visible case may well have too.
    hidden_others: HashSet<TextFile>,
    /// The digests of the visible cases' inputs and answers.
    public: HashSet<blake3::Hash>,
    /// Where those lie.
    public_paths: HashSet<&'a Path>,
}

/// A known solution or the generator.
struct Solution {
    files: Vec<TextFile>,
    is_right: bool,
}

/// A file of the handout.
struct Handed<'a> {
    name: &'a str,
    path: &'a Path,
    role: Role,
    /// Without white space.
    text: Vec<u8>,
}

/// Where a secret's text counts as given away, besides in a file that is a copy of it.
#[derive(Clone, Copy, PartialEq)]
enum Quoted {
    InCode,
    InCodeOrData,
}

impl<'a> Secrets<'a> {
    pub fn of(assignment: &'a Assignment, visible: &'a [Case]) -> Result<Self> {
        let mut staff_files = Vec::from(STAFF_FILES.map(|name| assignment.root.join(name)));
        for folder in [&assignment.root.join("reports"), &assignment.reports] {
            staff_files.extend(REPORT_FILES.map(|name| folder.join(name)));
        }
        let journals = Journal::files(&assignment.root);
        staff_files.extend(journals.context("cannot list the markers' files in desk/")?);
        staff_files.retain(|path| path.is_file());
        let mut secrets = Self {
            root: &assignment.root,
            staff_files: staff_files.iter().map(|path| text_file(path)).collect(),
            solutions: solutions_of(assignment)?,
            hidden_inputs: Vec::new(),
            hidden_others: HashSet::new(),
            public: HashSet::new(),
            public_paths: HashSet::new(),
        };

        let visible_data: HashSet<&PathBuf> = visible.iter().flat_map(data_of).collect();
        for case in assignment.cases.iter().filter(|case| case.hidden) {
            secrets.hidden_inputs.push(case.input.clone());
            secrets.hidden_others.extend(case.answers().cloned());
            for path in data_of(case).filter(|path| !visible_data.contains(path)) {
                secrets.hidden_others.insert(text_file(path));
            }
        }
        for case in visible {
            for text in case.answers().chain([&case.input]) {
                secrets.public.insert(blake3::hash(&squeezed(text)?));
                secrets.public_paths.insert(&text.path);
            }
        }
        Ok(secrets)
    }

    /// Fails if a file gives something away. Returns what only a person can judge.
    pub fn search(&self, paths: &Paths) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for (name, (path, role)) in paths {
            let (role, text) = (*role, squeezed(&text_file(path))?);
            files.push(Handed {
                name,
                path,
                role,
                text,
            });
        }

        for secret in &self.staff_files {
            if let Some(file) = self.find(secret, &squeezed(secret)?, Quoted::InCodeOrData, &files)
            {
                return refuse(&self.describe(file, secret));
            }
        }
        let mut shared = BTreeSet::new();
        for solution in &self.solutions {
            shared.extend(self.search_solution(solution, &files)?);
        }
        self.search_hidden_cases(&files)?;

        let mut warnings: Vec<String> = shared
            .iter()
            .map(|leak| format!("{leak}; see that students are meant to have it"))
            .collect();
        let binaries: Vec<&str> = files
            .iter()
            .filter(|file| file.role == Role::Code && file.text.contains(&0))
            .map(|file| file.name)
            .collect();
        if !binaries.is_empty() {
            warnings.push(format!(
                "these are not text, so see yourself that no solution is built or packed in them: {}",
                listed(&binaries)
            ));
        }
        Ok(warnings)
    }

    /// A file that the course gives is in the starter and in the solutions alike, under one name.
    /// So a right solution is given away only by a file of another name, or by all of its files.
    /// Returns the other code that it shares with the handout.
    fn search_solution(&self, solution: &Solution, files: &[Handed<'_>]) -> Result<Vec<String>> {
        let mut shared = Vec::new();
        let mut first_leak = None;
        let mut is_whole = true;
        for secret in &solution.files {
            let text = squeezed(secret)?;
            if text.is_empty() {
                continue;
            }
            let Some(file) = self.find(secret, &text, Quoted::InCodeOrData, files) else {
                is_whole = false;
                continue;
            };
            let leak = self.describe(file, secret);
            let is_renamed = base_name(file.name) != secret.path.file_name().unwrap_or_default();
            if solution.is_right && is_renamed {
                return refuse(&leak);
            }
            if file.role == Role::Code {
                shared.push(leak.clone());
            }
            first_leak.get_or_insert(leak);
        }
        match first_leak {
            Some(leak) if solution.is_right && is_whole => refuse(&leak),
            _ => Ok(shared),
        }
    }

    fn search_hidden_cases(&self, files: &[Handed<'_>]) -> Result<()> {
        let data = files.iter().filter(|file| file.role == Role::Data);
        let mut public_or_data = self.public.clone();
        public_or_data.extend(data.map(|file| blake3::hash(&file.text)));

        let inputs = self.hidden_inputs.iter().map(|text| (text, &self.public));
        let others = self
            .hidden_others
            .iter()
            .map(|text| (text, &public_or_data));
        for (secret, harmless) in inputs.chain(others) {
            let text = squeezed(secret)?;
            let found = if harmless.contains(&blake3::hash(&text)) {
                files.iter().find(|file| self.is_itself(file, secret))
            } else {
                self.find(secret, &text, Quoted::InCode, files)
            };
            if let Some(file) = found {
                return refuse(&self.describe(file, secret));
            }
        }
        Ok(())
    }

    /// The first file that is the secret, is a copy of its squeezed `text`, or quotes that.
    fn find<'f>(
        &self,
        secret: &TextFile,
        text: &[u8],
        quoted: Quoted,
        files: &'f [Handed<'f>],
    ) -> Option<&'f Handed<'f>> {
        let finder = memmem::Finder::new(text);
        files.iter().find(|file| {
            let is_copy = text.len() >= MIN_EQUAL_BYTES && file.text == text;
            let may_quote = match file.role {
                Role::Code => true,
                Role::Data => quoted == Quoted::InCodeOrData,
                Role::Case => false,
            };
            self.is_itself(file, secret)
                || is_copy
                || (may_quote
                    && text.len() >= MIN_QUOTED_BYTES
                    && finder.find(&file.text).is_some())
        })
    }

    fn is_itself(&self, file: &Handed<'_>, secret: &TextFile) -> bool {
        secret.inline.is_none()
            && file.path == secret.path
            && !self.public_paths.contains(file.path)
    }

    fn describe(&self, file: &Handed<'_>, secret: &TextFile) -> String {
        let name = if file.path.starts_with(self.root) {
            shown(file.path)
        } else {
            file.name.to_owned()
        };
        let source = shown(&secret.path);
        match secret.inline {
            Some(_) => format!("{name} has the text of a hidden case of {source}"),
            None => format!("{name} has the text of {source}"),
        }
    }
}

fn solutions_of(assignment: &Assignment) -> Result<Vec<Solution>> {
    let mut programs: Vec<(&PathBuf, bool)> = Vec::new();
    programs.extend(assignment.reference.iter().map(|path| (path, true)));
    programs.extend(
        assignment
            .generator
            .iter()
            .map(|helper| (&helper.path, true)),
    );
    for known in &assignment.known_solutions {
        programs.push((&known.path, known.is_accepted()));
    }

    let planner = Planner::new(assignment)?;
    let is_code = |name: &str| planner.language_of(name).is_some() || of_header(name).is_some();
    let mut solutions = Vec::new();
    for (program, is_right) in programs {
        let mut files = files_at(program)?;
        files.extend(planner.local_dependencies(program, &[]));
        files.retain(|(name, path)| path == program || is_code(name));
        let files = files.iter().map(|(_, path)| text_file(path)).collect();
        solutions.push(Solution { files, is_right });
    }
    Ok(solutions)
}

fn text_file(path: &Path) -> TextFile {
    TextFile::new(path.to_owned(), false)
}

/// The files of its working folder and of its build.
fn data_of(case: &Case) -> impl Iterator<Item = &PathBuf> {
    let supplied = case.judging.program.supplied.iter().map(|file| &file.path);
    case.files.iter().map(|(_, path)| path).chain(supplied)
}

/// Without white space, so that a copy is found however it was saved.
fn squeezed(text: &TextFile) -> Result<Vec<u8>> {
    let read = || -> io::Result<Vec<u8>> {
        let mut reader = text.open()?;
        let mut bytes = Vec::new();
        (&mut reader).take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        if !reader.fill_buf()?.is_empty() {
            let rest = io::copy(&mut reader, &mut io::sink())?;
            bytes.extend(rest.to_le_bytes());
        }
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", shown(&text.path)))
}

fn refuse<T>(leak: &str) -> Result<T> {
    bail!("{leak}, which students must not get; remove it, or hide the cases that use it")
}
