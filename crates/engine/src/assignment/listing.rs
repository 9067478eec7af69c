//! Lists the files below a folder, following links and leaving out what tools leave behind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::case::NamedFile;
use super::layout::{GRADERS_MARK, SOURCES_FOLDER};
use crate::intake::is_litter;

const MAX_ENTRIES: usize = 1_000_000;
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub(super) struct ListedFile {
    /// Its path below the folder that was listed.
    pub name: String,
    /// Canonical.
    pub path: PathBuf,
    /// Whether it was reached through a link.
    pub is_linked: bool,
}

impl ListedFile {
    /// Its name without the ending.
    pub fn stem(&self) -> &str {
        self.stem_and_ending().0
    }

    /// Empty at the top of the listing.
    pub fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn file_name(&self) -> &str {
        self.name
            .rsplit_once('/')
            .map_or(&self.name, |(_, name)| name)
    }

    pub fn has_ending(&self, ending: &str) -> bool {
        self.stem_and_ending().1.eq_ignore_ascii_case(ending)
    }

    fn stem_and_ending(&self) -> (&str, &str) {
        match self.name.rsplit_once('.') {
            Some((stem, ending)) if !ending.contains('/') => (stem, ending),
            _ => (&self.name, ""),
        }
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

/// A [`Chooser`] that leaves out litter, and the copies of students' files in a class's reports.
pub(super) fn without_litter(name: &str, path: &Path, is_folder: bool) -> Visit {
    let is_in_reports = name == SOURCES_FOLDER && path.with_file_name(GRADERS_MARK).exists();
    if is_litter(name, is_folder) || is_in_reports || [".gitkeep", GRADERS_MARK].contains(&name) {
        Visit::Skip
    } else {
        Visit::Enter
    }
}

/// A [`Chooser`] that also leaves out dot files, and does not look into a case's `NAME.files`.
pub(super) fn case_data(name: &str, path: &Path, is_folder: bool) -> Visit {
    if name.starts_with('.') || without_litter(name, path, is_folder) == Visit::Skip {
        Visit::Skip
    } else if is_folder && name.to_ascii_lowercase().ends_with(".files") {
        Visit::Whole
    } else {
        Visit::Enter
    }
}

/// The files below a folder. Making it only reads folders, unless they hold links.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub files: Vec<ListedFile>,
    pub link_targets: Vec<PathBuf>,
    entries_seen: usize,
}

impl Listing {
    /// `folder` is canonical. If it does not exist, the listing is empty.
    pub fn of(folder: &Path, choose: Chooser) -> Result<Self> {
        let mut listing = Self::default();
        if folder.is_dir() {
            listing.add_folder(folder, "", &[], choose)?;
        }
        Ok(listing)
    }

    /// Every file that is not litter, sorted by its relative name.
    pub fn contents(folder: &Path) -> Result<Vec<NamedFile>> {
        Ok(Self::of(folder, &without_litter)?.into_sorted_files())
    }

    pub(crate) fn into_sorted_files(self) -> Vec<NamedFile> {
        let mut files: Vec<_> = self
            .files
            .into_iter()
            .map(|file| (file.name, file.path))
            .collect();
        files.sort();
        files
    }

    /// `links` are those that led here, outermost first.
    fn add_folder(
        &mut self,
        folder: &Path,
        prefix: &str,
        links: &[&Path],
        choose: Chooser,
    ) -> Result<()> {
        let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.with_context(|| format!("cannot search {}", folder.display()))?;
            self.entries_seen += 1;
            let name = format!("{prefix}{}", entry.relative_path().to_string_lossy());
            ensure!(
                self.entries_seen <= MAX_ENTRIES && name.matches('/').count() < MAX_DEPTH,
                "{} holds more than {MAX_ENTRIES} files or {MAX_DEPTH} levels of folders; \
                 put the cases in a testcases/ folder of their own",
                folder.display()
            );
            let (kind, file_name) = (entry.file_type(), entry.file_name().to_string_lossy());
            if kind.is_symlink() {
                self.add_link(entry.path(), &file_name, name, links, choose)?;
                continue;
            }
            let visit = choose(&file_name, entry.path(), kind.is_dir());
            if kind.is_dir() && visit != Visit::Enter {
                entries.skip_current_dir();
            }
            if visit == Visit::Whole || (visit == Visit::Enter && kind.is_file()) {
                self.files.push(ListedFile {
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

    fn add_link(
        &mut self,
        link: &Path,
        file_name: &str,
        name: String,
        outer_links: &[&Path],
        choose: Chooser,
    ) -> Result<()> {
        let is_folder = link.is_dir();
        let visit = choose(file_name, link, is_folder);
        if visit == Visit::Skip {
            return Ok(());
        }
        let target = match link.canonicalize() {
            Ok(target) if is_folder || target.is_file() => target,
            _ => return refuse_if_case_file(link, "is a link that leads to no file"),
        };
        let links = [outer_links, &[link]].concat();
        ensure!(
            !links.iter().any(|link| link.starts_with(&target)),
            "{} is a link to a folder that holds it; remove the link",
            link.display()
        );
        self.link_targets.push(target.clone());
        if is_folder && visit == Visit::Enter {
            return self.add_folder(&target, &format!("{name}/"), &links, choose);
        }
        self.files.push(ListedFile {
            name,
            path: target,
            is_linked: true,
        });
        Ok(())
    }
}

/// Skipping such a file would lose a case silently.
fn refuse_if_case_file(path: &Path, problem: &str) -> Result<()> {
    let ending = path.extension().unwrap_or_default();
    if ["in", "out", "ans"]
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
    {
        bail!("{} {problem}; fix or remove it", path.display());
    }
    Ok(())
}

/// The files and folders directly in a folder, sorted by name and with canonical paths.
/// A folder that does not exist has none.
pub(super) fn entries(folder: &Path) -> Result<Vec<NamedFile>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| cannot_read(folder))? {
        let entry = entry.with_context(|| cannot_read(folder))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = entry.path();
        if !name.starts_with(['.', '-']) && !is_litter(&name, path.is_dir()) {
            found.push((
                name,
                path.canonicalize().with_context(|| cannot_read(&path))?,
            ));
        }
    }
    found.sort();
    Ok(found)
}
