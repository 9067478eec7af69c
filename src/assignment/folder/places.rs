//! Where a plain folder keeps its cases, and which of its files are private.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::assignment::discover::{Found, Listing, Visit, case_data};
use crate::assignment::paths::planned;
use crate::assignment::{Decisions, Needs, Overrides, STRESS_FOLDER};
use crate::text::natural_order;

/// Folders that hold no cases, where the assignment folder itself is searched.
const OTHER_FOLDERS: [&str; 13] = [
    "__pycache__",
    "added-work",
    "bin",
    "build",
    "CMakeFiles",
    "dist",
    "node_modules",
    "obj",
    "reports",
    STRESS_FOLDER,
    "submissions",
    "target",
    "venv",
];

/// Templates of build tools that end in `.in`.
const BUILD_TEMPLATES: [&str; 6] = [
    "MANIFEST.in",
    "Makefile.in",
    "config.h.in",
    "configure.in",
    "requirements.in",
    "CMakeLists.txt.in",
];

pub(super) struct Places {
    pub testcases: PathBuf,
    /// None where expected files can only lie beside their inputs.
    expected: Option<PathBuf>,
    /// Whether the cases lie among other things, as the assignment's own folder is searched.
    is_loose: bool,
    root: PathBuf,
    /// A folder that a flag names may be a student's own, with sources in it.
    testcases_by_flag: bool,
    expected_by_flag: bool,
}

impl Places {
    pub fn find(root: &Path, flags: &Overrides, needs: Needs) -> Result<Self> {
        let usual = planned(&root.join("testcases"))?;
        let usual_expected = planned(&root.join("expected"))?;
        let flagged = |path: &Path, flag: &str, must_exist: bool| {
            let path = planned(path)?;
            ensure!(
                path.is_dir() || !(must_exist || path.exists()),
                "{flag} names {}, which is not a folder; mend the path",
                path.display()
            );
            Ok(path)
        };
        let testcases = match &flags.testcases {
            Some(path) => flagged(path, "--testcases", needs != Needs::Nothing)?,
            None if usual.is_dir() => usual.clone(),
            None => root.to_owned(),
        };
        // `expected/` answers `testcases/`, and another folder's `1.in` is another question.
        let expected = match (&flags.expected, testcases.strip_prefix(&usual)) {
            (Some(path), _) => Some(flagged(
                path,
                "--expected",
                needs == Needs::CasesAndExpected,
            )?),
            (None, Ok(part)) => Some(usual_expected.join(part).components().collect()),
            (None, _) if testcases.ends_with("testcases") => {
                Some(planned(&testcases.with_file_name("expected"))?)
            }
            (None, _) => (!usual.is_dir()).then_some(usual_expected),
        };
        Ok(Self {
            is_loose: root.starts_with(&testcases),
            expected: expected.filter(|expected| *expected != testcases),
            testcases_by_flag: testcases != usual,
            expected_by_flag: flags.expected.is_some(),
            root: root.to_owned(),
            testcases,
        })
    }

    /// The files below the cases' folder, and those below the expected files' folder.
    pub fn list(&self, reports: &Path, flags: &Overrides) -> Result<(Listing, Listing)> {
        let class = flags.class.as_deref().map(planned).transpose()?;
        // Students' own inputs may lie in the TA's repairs. A faulty file is for `grade` to name.
        let decisions = self
            .is_loose
            .then(|| Decisions::load(&self.root).ok())
            .flatten();
        let mended = decisions.map(|it| it.folders()).unwrap_or_default();
        let mended: Vec<_> = mended
            .iter()
            .filter_map(|it| it.canonicalize().ok())
            .collect();
        let list = |folder: &Path| {
            let is_loose = self.root.starts_with(folder);
            Listing::of(folder, &|name, path, is_folder| {
                let is_other = is_folder
                    && (path == reports
                        || Some(path) == class.as_deref()
                        || mended.iter().any(|folder| folder == path)
                        || Some(path) == self.expected.as_deref()
                        || (is_loose && is_other_folder(name, path)));
                if is_other {
                    Visit::Skip
                } else {
                    case_data(name, path, is_folder)
                }
            })
        };
        let expected = self.expected.as_deref().map(list).transpose()?;
        Ok((list(&self.testcases)?, expected.unwrap_or_default()))
    }

    pub fn inputs<'a>(&self, listing: &'a Listing) -> Result<Vec<&'a Found>> {
        let is_template = |file: &Found| {
            self.is_loose && BUILD_TEMPLATES.iter().any(|name| file.path.ends_with(name))
        };
        // Where commands make the cases, the inputs are their data.
        let with_commands: HashSet<_> = listing
            .files
            .iter()
            .filter(|it| it.has_ending("run"))
            .map(Found::folder)
            .collect();
        let ending = |file: &Found| {
            if with_commands.contains(file.folder()) {
                "run"
            } else {
                "in"
            }
        };
        let inputs = listing
            .files
            .iter()
            .filter(|file| file.has_ending(ending(file)));
        in_order(inputs.filter(|file| !is_template(file)))
    }

    /// Where new expected files go: with the others.
    pub fn home_of_expected(&self, any_beside: bool) -> PathBuf {
        let apart = |folder: &&PathBuf| {
            self.expected_by_flag || folder.is_dir() || !(any_beside || self.testcases_by_flag)
        };
        self.expected
            .as_ref()
            .filter(apart)
            .unwrap_or(&self.testcases)
            .clone()
    }

    pub fn private(&self, cases: &Listing, expected: &Listing, used: &[&Found]) -> Vec<PathBuf> {
        let mut private = self.private_part(&self.testcases, self.testcases_by_flag, cases, used);
        if let Some(folder) = &self.expected {
            private.extend(self.private_part(folder, self.expected_by_flag, expected, used));
        }
        private
    }

    /// The whole folder if it is the cases' own, else the least that covers their files.
    fn private_part(
        &self,
        folder: &Path,
        may_be_shared: bool,
        listing: &Listing,
        used: &[&Found],
    ) -> Vec<PathBuf> {
        let holds_more = |file: &Found| !file.name.contains('/') && !is_case_file(file);
        let is_shared = self.root.starts_with(folder)
            || (may_be_shared && listing.files.iter().any(holds_more));
        if !is_shared {
            return [&[folder.to_owned()], &listing.link_targets[..]].concat();
        }
        let used: HashSet<_> = used.iter().map(|file| &file.path).collect();
        let mut only_cases = HashMap::new();
        for file in &listing.files {
            if let Some((top, _)) = file.name.split_once('/') {
                *only_cases.entry(top).or_insert(true) &= used.contains(&file.path);
            }
        }
        let whole = |(top, only): (&str, bool)| only.then(|| folder.join(top));
        let mut private: Vec<_> = only_cases.into_iter().filter_map(whole).collect();
        private.retain(|path| !self.root.starts_with(path));
        for file in listing
            .files
            .iter()
            .filter(|file| used.contains(&file.path))
        {
            private.push(file.path.clone());
            private.extend(file.is_linked.then(|| folder.join(&file.name)));
        }
        private
    }
}

fn is_other_folder(name: &str, path: &Path) -> bool {
    OTHER_FOLDERS.contains(&name)
        || name.starts_with("cmake-build-")
        || path.join("pyvenv.cfg").exists()
}

pub fn in_order<'a>(inputs: impl Iterator<Item = &'a Found>) -> Result<Vec<&'a Found>> {
    let mut named: Vec<_> = inputs.map(|input| (input.stem(), input)).collect();
    named.sort_unstable_by(|a, b| natural_order(a.0, b.0));
    if let Some([(name, first), (_, second)]) = named.windows(2).find(|pair| pair[0].0 == pair[1].0)
    {
        let (first, second) = (first.path.display(), second.path.display());
        bail!("{first} and {second} would both be the case {name:?}; rename one");
    }
    Ok(named.into_iter().map(|(_, input)| input).collect())
}

pub fn is_case_file(file: &Found) -> bool {
    ["in", "out", "ans", "err", "rc", "run", "toml", "files"]
        .iter()
        .any(|ending| file.has_ending(ending))
        && !is_compiled_program(file)
}

/// A compiler's `a.out` is not the answer to `a.in`.
pub fn is_compiled_program(file: &Found) -> bool {
    let mut magic = [0; 4];
    (file.name == "a.out" || file.name.ends_with("/a.out"))
        && File::open(&file.path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"\x7fELF"
}
