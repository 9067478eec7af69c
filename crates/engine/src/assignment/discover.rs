//! Finding files, and pairing inputs with the files that go with them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::intake::is_litter;

pub(super) const CASE_ENDINGS: [&str; 8] =
    ["in", "out", "ans", "err", "rc", "run", "toml", "files"];
/// Marks a folder that the grader has written into.
pub const GRADERS_MARK: &str = ".autograde-files";
/// In a class's reports, it holds the students' files.
pub const SOURCES_FOLDER: &str = "sources";

const MOST_ENTRIES: usize = 1_000_000;
const MOST_DEPTH: usize = 64;

#[derive(Debug)]
pub(super) struct Found {
    /// The path below the folder that was listed.
    pub name: String,
    /// Canonical.
    pub path: PathBuf,
    pub is_linked: bool,
}

impl Found {
    pub fn stem(&self) -> &str {
        self.split().0
    }

    pub fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn has_ending(&self, ending: &str) -> bool {
        self.split().1.eq_ignore_ascii_case(ending)
    }

    fn split(&self) -> (&str, &str) {
        let parts = self.name.rsplit_once('.');
        parts
            .filter(|(_, ending)| !ending.contains('/'))
            .unwrap_or((&self.name, ""))
    }
}

/// What to do with an entry of a folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visit {
    Skip,
    /// List a file, or what a folder holds.
    Enter,
    /// List a folder as if it were a file.
    Whole,
}

/// Decides by an entry's file name, its path and whether it is a folder.
pub(super) type Chooser<'a> = &'a dyn Fn(&str, &Path, bool) -> Visit;

/// Leaves out litter, and the copies of students' files among a class's reports.
pub(super) fn without_litter(name: &str, path: &Path, is_folder: bool) -> Visit {
    let is_reported = name == SOURCES_FOLDER && path.with_file_name(GRADERS_MARK).exists();
    if is_litter(name, is_folder) || is_reported || [".gitkeep", GRADERS_MARK].contains(&name) {
        Visit::Skip
    } else {
        Visit::Enter
    }
}

/// Leaves out hidden files too, and does not look into a case's `.files`.
pub(super) fn case_data(name: &str, path: &Path, is_folder: bool) -> Visit {
    if name.starts_with('.') || without_litter(name, path, is_folder) == Visit::Skip {
        Visit::Skip
    } else if is_folder && name.to_ascii_lowercase().ends_with(".files") {
        Visit::Whole
    } else {
        Visit::Enter
    }
}

/// The files below a folder. Only links cost more than reading the folders.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub files: Vec<Found>,
    pub link_targets: Vec<PathBuf>,
    entries_seen: usize,
}

impl Listing {
    /// `folder` is canonical. Where it does not exist, the listing is empty.
    pub fn of(folder: &Path, choose: Chooser) -> Result<Self> {
        let mut listing = Self::default();
        if folder.is_dir() {
            listing.add(folder, "", &[], choose)?;
        }
        Ok(listing)
    }

    /// Every file that is not a tool's litter, with its relative name, in order.
    pub fn contents(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
        let files = Self::of(folder, &without_litter)?.files.into_iter();
        let mut files: Vec<_> = files.map(|file| (file.name, file.path)).collect();
        files.sort();
        Ok(files)
    }

    /// `links` are those that led here, outermost first.
    fn add(&mut self, folder: &Path, prefix: &str, links: &[&Path], choose: Chooser) -> Result<()> {
        let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.with_context(|| format!("cannot search {}", folder.display()))?;
            self.entries_seen += 1;
            let name = format!("{prefix}{}", entry.relative_path().to_string_lossy());
            ensure!(
                self.entries_seen <= MOST_ENTRIES && name.matches('/').count() < MOST_DEPTH,
                "{} holds more than {MOST_ENTRIES} files or {MOST_DEPTH} levels of folders; \
                 put the cases in a testcases/ folder of their own",
                folder.display()
            );
            let (kind, file_name) = (entry.file_type(), entry.file_name().to_string_lossy());
            if kind.is_symlink() {
                self.follow(entry.path(), &file_name, name, links, choose)?;
                continue;
            }
            let visit = choose(&file_name, entry.path(), kind.is_dir());
            if kind.is_dir() && visit != Visit::Enter {
                entries.skip_current_dir();
            }
            if visit == Visit::Whole || (visit == Visit::Enter && kind.is_file()) {
                self.files.push(Found {
                    name,
                    path: entry.into_path(),
                    is_linked: !links.is_empty(),
                });
            } else if visit == Visit::Enter && !kind.is_dir() {
                refuse_if_case_file(entry.path(), "is not a plain file")?;
            }
        }
        Ok(())
    }

    fn follow(
        &mut self,
        link: &Path,
        file_name: &str,
        name: String,
        links: &[&Path],
        choose: Chooser,
    ) -> Result<()> {
        let is_folder = link.is_dir();
        let visit = choose(file_name, link, is_folder);
        if visit == Visit::Skip {
            return Ok(());
        }
        let Some(path) = link
            .canonicalize()
            .ok()
            .filter(|path| is_folder || path.is_file())
        else {
            return refuse_if_case_file(link, "is a link that leads to no file");
        };
        let links = [links, &[link]].concat();
        ensure!(
            !links.iter().any(|link| link.starts_with(&path)),
            "{} is a link to a folder that holds it; remove the link",
            link.display()
        );
        self.link_targets.push(path.clone());
        if is_folder && visit == Visit::Enter {
            return self.add(&path, &format!("{name}/"), &links, choose);
        }
        self.files.push(Found {
            name,
            path,
            is_linked: true,
        });
        Ok(())
    }
}

/// Passing over such a file would lose a case in silence.
fn refuse_if_case_file(path: &Path, fault: &str) -> Result<()> {
    let ending = path.extension().unwrap_or_default();
    if ["in", "out", "ans"]
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
    {
        bail!("{} {fault}; mend or remove it", path.display());
    }
    Ok(())
}

/// A listing's files by their names without the ending, in any letter case.
pub(super) struct Stems<'a>(HashMap<String, Vec<&'a Found>>);

impl<'a> Stems<'a> {
    pub fn of(listing: &'a Listing) -> Self {
        let mut stems = HashMap::<_, Vec<_>>::with_capacity(listing.files.len());
        for file in &listing.files {
            stems
                .entry(file.stem().to_lowercase())
                .or_default()
                .push(file);
        }
        Self(stems)
    }

    /// The files that go with an input of `inputs`. Letter case counts only where it must.
    pub fn companions(&self, input: &Found, inputs: &Stems) -> Companions<'a> {
        let key = input.stem().to_lowercase();
        let is_anothers = |file: &Found| {
            let mut alike = inputs.0.get(&key).into_iter().flatten();
            file.stem() != input.stem()
                && alike.any(|other| other.has_ending("in") && other.stem() != input.stem())
        };
        let alike = self.0.get(&key).into_iter().flatten().copied();
        let mut files: Vec<_> = alike.filter(|file| !is_anothers(file)).collect();
        files.sort_by_key(|file| (file.stem() != input.stem(), std::cmp::Reverse(&file.name)));
        Companions(files)
    }
}

/// The best match comes first.
pub(super) struct Companions<'a>(pub Vec<&'a Found>);

impl<'a> Companions<'a> {
    pub fn ending(&self, ending: &str) -> Option<&'a Found> {
        self.0.iter().copied().find(|file| file.has_ending(ending))
    }
}

/// The entries of one folder, by name and with canonical paths. None where it does not exist.
pub(super) fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let unreadable = || format!("cannot read {}", folder.display());
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(unreadable)? {
        let entry = entry.with_context(unreadable)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with(['.', '-']) && !is_litter(&name, entry.path().is_dir()) {
            let path = entry.path().canonicalize();
            let path = path.with_context(|| format!("cannot read {}", entry.path().display()))?;
            found.push((name, path));
        }
    }
    found.sort();
    Ok(found)
}
