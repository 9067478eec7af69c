//! The files below a package's `data/`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::metadata::Version;
use super::names::package_data;
use crate::assignment::listing::{ListedFile, Listing};
use crate::assignment::paths::resolve_path;
use crate::assignment::request::Needs;

/// These folders test the package's validators, and hold no cases.
const VALIDATOR_TESTS: [&str; 3] = ["invalid_input", "invalid_output", "valid_output"];

/// Which kind of file holds a group's settings. That also tells how the package is scored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum GroupFormat {
    Legacy,
    Current,
}

impl GroupFormat {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Legacy => "testdata.yaml",
            Self::Current => "test_group.yaml",
        }
    }
}

pub(super) struct Data {
    pub path: PathBuf,
    pub listing: Listing,
}

impl Data {
    pub fn list(root: &Path) -> Result<Self> {
        let path = resolve_path(&root.join("data"))?;
        let listing = Listing::of(&path, &package_data)?;
        Ok(Self { path, listing })
    }

    /// In the format's order, in which 10 comes before 2, and a folder's cases are together.
    pub fn inputs(&self, needs: Needs) -> Result<Vec<&ListedFile>> {
        let mut inputs = Vec::new();
        for file in self
            .listing
            .files
            .iter()
            .filter(|file| file.has_ending("in"))
        {
            match file.name.split_once('/') {
                Some(("sample" | "secret", _)) => inputs.push(file),
                Some((top, _)) if VALIDATOR_TESTS.contains(&top) => {}
                _ => bail!(
                    "{} would not be judged; move it to data/sample or data/secret",
                    file.path.display()
                ),
            }
        }
        inputs.sort_by_cached_key(|file| file.stem().replace('/', "\0"));
        for [one, next] in inputs.array_windows() {
            ensure!(
                one.stem() != next.stem(),
                "{} and {} would be the same case; rename one",
                one.path.display(),
                next.path.display()
            );
        }
        ensure!(
            needs == Needs::Nothing || inputs.iter().any(|file| file.name.starts_with("secret/")),
            "no cases found: there is no *.in file below {}; add some",
            self.path.join("secret").display()
        );
        Ok(inputs)
    }

    pub(crate) fn group_files(&self, format: GroupFormat) -> impl Iterator<Item = &ListedFile> {
        let files = self.listing.files.iter();
        files.filter(move |file| file.file_name() == format.file_name())
    }

    /// Fails if the package has a file of the other format, which would be ignored.
    pub(crate) fn group_format(&self, version: Version) -> Result<GroupFormat> {
        let is_legacy = match version {
            Version::Legacy => true,
            Version::Draft => self.group_files(GroupFormat::Legacy).next().is_some(),
            Version::Current => false,
        };
        let (used, other) = if is_legacy {
            (GroupFormat::Legacy, GroupFormat::Current)
        } else {
            (GroupFormat::Current, GroupFormat::Legacy)
        };
        if let Some(file) = self.group_files(other).next() {
            bail!(
                "{} belongs to another version of the format, and this package uses {}; \
                 rename it, or fix `problem_format_version`",
                file.path.display(),
                used.file_name()
            );
        }
        Ok(used)
    }

    pub(crate) fn validator_tests(&self) -> Vec<PathBuf> {
        let folders = VALIDATOR_TESTS.iter().map(|name| self.path.join(name));
        folders.filter(|folder| folder.is_dir()).collect()
    }
}
