//! Looks for what is private in a handout's files, by their content.

use std::collections::{BTreeMap, HashSet};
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
const LEAST_EQUAL_BYTES: usize = 8;
const LEAST_QUOTED_BYTES: usize = 48;
/// Of a larger file, only the start and the size are compared.
const MOST_READ_BYTES: u64 = 4 << 20;
const STAFF_FILES: [&str; 8] = [
    SETTINGS_FILE,
    "bindings.toml",
    "decisions.toml",
    "marks.csv",
    "marks.xlsx",
    "reports/grades.csv",
    "reports/report.json",
    "reports/report.html",
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Staff,
    /// The program that it belongs to is numbered.
    Solution {
        number: usize,
        is_right: bool,
    },
    HiddenInput,
    /// A visible case may well have the same answer or data.
    HiddenOther,
}

pub struct Secrets<'a> {
    root: &'a Path,
    all: Vec<(TextFile, Kind)>,
    /// The texts and files of the visible cases, which a hidden one may share.
    public: HashSet<blake3::Hash>,
    /// The visible cases' own inputs and answers.
    own_paths: HashSet<&'a Path>,
}

fn file(path: &Path) -> TextFile {
    TextFile::new(path.to_owned(), false)
}

fn answers(case: &Case) -> impl Iterator<Item = &TextFile> {
    case.expected
        .iter()
        .chain(case.extra_outputs.texts().map(|it| it.1))
}

fn data(case: &Case) -> impl Iterator<Item = &PathBuf> {
    let supplied = case.judging.program.supplied.iter().map(|it| &it.path);
    case.files.iter().map(|it| &it.1).chain(supplied)
}

/// Without white space, so that a copy is found however it was saved.
fn squeezed(text: &dyn Source) -> io::Result<Vec<u8>> {
    let (mut reader, mut bytes) = (text.open()?, Vec::new());
    (&mut reader)
        .take(MOST_READ_BYTES)
        .read_to_end(&mut bytes)?;
    bytes.retain(|it| !it.is_ascii_whitespace());
    if !reader.fill_buf()?.is_empty() {
        bytes.extend(io::copy(&mut reader, &mut io::sink())?.to_le_bytes());
    }
    Ok(bytes)
}

impl<'a> Secrets<'a> {
    pub fn of(assignment: &'a Assignment, visible: &'a [Case]) -> Result<Self> {
        let markers = Journal::files(&assignment.root).unwrap_or_default();
        let staff = STAFF_FILES.map(|it| assignment.root.join(it));
        let staff = staff.into_iter().chain(markers);
        let mut all = Vec::from_iter(
            staff
                .filter(|it| it.is_file())
                .map(|it| (file(&it), Kind::Staff)),
        );
        let planner = Planner::new(assignment)?;
        let known = assignment
            .known_solutions
            .iter()
            .map(|it| (&it.path, it.is_accepted()));
        let others = assignment
            .reference
            .iter()
            .chain(assignment.generator.as_ref().map(|it| &it.path));
        for (number, (path, is_right)) in others.map(|it| (it, true)).chain(known).enumerate() {
            let mut files = files_at(path)?;
            files.extend(planner.local_dependencies(path, &[]));
            let is_code =
                |name: &str| planner.language_of(name).is_some() || of_header(name).is_some();
            let code = files.iter().filter(|it| it.1 == *path || is_code(&it.0));
            all.extend(code.map(|it| (file(&it.1), Kind::Solution { number, is_right })));
        }
        let used = HashSet::<_>::from_iter(visible.iter().flat_map(data));
        let mut hidden = HashSet::new();
        for case in assignment.cases.iter().filter(|it| it.hidden) {
            all.push((case.input.clone(), Kind::HiddenInput));
            hidden.extend(answers(case).cloned());
            hidden.extend(
                data(case)
                    .filter(|it| !used.contains(it))
                    .map(|it| file(it)),
            );
        }
        all.extend(hidden.into_iter().map(|it| (it, Kind::HiddenOther)));
        let own = Vec::from_iter(visible.iter().flat_map(|it| answers(it).chain([&it.input])));
        let public = own.iter().map(|it| Ok(blake3::hash(&squeezed(*it)?)));
        Ok(Self {
            root: &assignment.root,
            all,
            public: public.collect::<Result<_>>()?,
            own_paths: own.iter().map(|it| it.path.as_path()).collect(),
        })
    }

    /// Fails if a file gives something away. Returns what only a person can judge.
    pub fn search(&self, files: &Paths) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for (name, (path, role)) in files {
            let text =
                squeezed(&file(path)).with_context(|| format!("cannot read {}", shown(path)))?;
            texts.push((name, path, *role, text));
        }
        let data = texts.iter().filter(|it| it.2 == Role::Data);
        let data = HashSet::<_>::from_iter(data.map(|it| blake3::hash(&it.3)));
        // For each solution, its first file that is in the handout, and whether all of them are.
        let mut solutions = BTreeMap::new();
        let mut shared = Vec::new();
        for (secret, kind) in self.all.iter().filter(|_| !texts.is_empty()) {
            let wanted =
                squeezed(secret).with_context(|| format!("cannot read {}", shown(&secret.path)))?;
            let (digest, finder) = (blake3::hash(&wanted), memmem::Finder::new(&wanted));
            let is_hidden = matches!(kind, Kind::HiddenInput | Kind::HiddenOther);
            let is_public = is_hidden && self.public.contains(&digest)
                || *kind == Kind::HiddenOther && data.contains(&digest);
            let found = texts.iter().find(|(_, path, role, text)| {
                let is_itself = secret.inline.is_none()
                    && **path == secret.path
                    && !self.own_paths.contains(path.as_path());
                let is_copy = wanted.len() >= LEAST_EQUAL_BYTES && *text == wanted;
                let may_quote = *role == Role::Code || *role == Role::Data && !is_hidden;
                let is_quoted =
                    || wanted.len() >= LEAST_QUOTED_BYTES && finder.find(text).is_some();
                is_itself || !is_public && (is_copy || may_quote && is_quoted())
            });
            let leak = found.map(|(name, path, ..)| {
                let name = if path.starts_with(self.root) {
                    shown(path)
                } else {
                    (*name).clone()
                };
                let what = if secret.inline.is_some() {
                    "a hidden case of "
                } else {
                    ""
                };
                format!("{name} has the text of {what}{}", shown(&secret.path))
            });
            match (*kind, found) {
                (Kind::Solution { number, is_right }, _) if !wanted.is_empty() => {
                    let name = secret.path.file_name().unwrap_or_default();
                    // A file that the course gives is in the starter and the solutions alike.
                    let may_be_given = found.is_some_and(|it| base_name(it.0) == name);
                    let (first, is_whole) = solutions.entry(number).or_insert((None, is_right));
                    *is_whole &= found.is_some();
                    if is_right && found.is_some() && !may_be_given {
                        return refuse(leak);
                    }
                    shared.extend(
                        leak.clone()
                            .filter(|_| found.is_some_and(|it| it.2 == Role::Code)),
                    );
                    *first = first.take().or(leak);
                }
                (Kind::Solution { .. }, _) | (_, None) => {}
                _ => return refuse(leak),
            }
        }
        if let Some((leak, _)) = solutions.into_values().find(|it| it.1) {
            return refuse(leak);
        }
        shared.sort();
        shared.dedup();
        let mut warnings = Vec::from_iter(
            shared
                .iter()
                .map(|it| format!("{it}; see that students are meant to have it")),
        );
        let packed = texts
            .iter()
            .filter(|it| it.2 == Role::Code && it.3.contains(&0));
        let packed = Vec::from_iter(packed.map(|it| it.0));
        warnings.extend((!packed.is_empty()).then(|| {
            format!("these are not text, so see yourself that no solution is built or packed in them: {}", listed(&packed))
        }));
        Ok(warnings)
    }
}

fn refuse<T>(leak: Option<String>) -> Result<T> {
    bail!(
        "{}, which students must not get; remove it, or hide the cases that use it",
        leak.unwrap_or_default()
    )
}
