//! Where a plain folder keeps its cases, and which of its files are private.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use model::text::{natural_order, shown};

use super::loose;
use crate::assignment::discover::{CASE_ENDINGS, Found, Listing, Visit, case_data};
use crate::assignment::load::RECORDS;
use crate::assignment::paths::resolve_path;
use crate::assignment::{Decisions, Needs, Overrides, STRESS_FOLDER};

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
        let usual = resolve_path(&root.join("testcases"))?;
        let usual_expected = resolve_path(&root.join("expected"))?;
        let flagged = |path: &Path, flag: &str, must_exist: bool| {
            let path = resolve_path(path)?;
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
                Some(resolve_path(&testcases.with_file_name("expected"))?)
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

    /// The files below the cases' folder, and those below the expected files' folder. `others` are
    /// what the settings and flags give another job.
    pub fn list(&self, others: Vec<PathBuf>, flags: &Overrides) -> Result<(Listing, Listing)> {
        let mut skipped: HashSet<_> = others.into_iter().chain(self.expected.clone()).collect();
        let class = flags.class.as_deref().map(resolve_path).transpose()?;
        if let Some(class) = class.as_ref().filter(|class| class.is_dir()) {
            self.refuse_among_cases(class)?;
            skipped.insert(class.clone());
        }
        if self.is_loose {
            let own = RECORDS.into_iter().chain([STRESS_FOLDER, "node_modules"]);
            skipped.extend(own.map(|name| self.root.join(name)));
            // A faulty file is for `grade` to name.
            let mended = Decisions::load(&self.root).map(|decisions| decisions.folders());
            skipped.extend(mended.iter().flatten().flat_map(|it| it.canonicalize()));
            let is_class = class.as_ref() == Some(&self.testcases);
            skipped.extend(loose::work_in(&self.testcases, &skipped, is_class)?);
        }
        let list = |folder: &Path| {
            Listing::of(folder, &|name, path, is_folder| {
                if skipped.contains(path) {
                    Visit::Skip
                } else {
                    case_data(name, path, is_folder)
                }
            })
        };
        let expected = self.expected.as_deref().map(list).transpose()?;
        Ok((list(&self.testcases)?, expected.unwrap_or_default()))
    }

    /// All that lies in a folder of cases is the staff's, to every later command.
    fn refuse_among_cases(&self, work: &Path) -> Result<()> {
        let cases = if self.is_loose {
            self.testcases.join(loose::TESTS_FOLDER)
        } else {
            self.testcases.clone()
        };
        ensure!(
            work == cases || !work.starts_with(&cases),
            "{} lies among the cases, where its files would be taken for cases; move it out of {}",
            shown(work),
            shown(&cases)
        );
        Ok(())
    }

    pub fn inputs<'a>(&self, listing: &'a Listing) -> Result<Vec<&'a Found>> {
        let is_template = |file: &Found| self.is_loose && loose::is_build_template(&file.path);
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
    CASE_ENDINGS.iter().any(|ending| file.has_ending(ending)) && !is_compiled_program(file)
}

/// A compiler's `a.out` is not the answer to `a.in`.
pub fn is_compiled_program(file: &Found) -> bool {
    (file.name == "a.out" || file.name.ends_with("/a.out")) && loose::is_executable(&file.path)
}
