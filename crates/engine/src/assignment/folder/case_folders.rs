//! Where a plain folder keeps its inputs and expected files, and which paths there are private.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use model::log::OrLog;
use model::text::{natural_order, shown};
use tracing::debug;

use super::file_kinds::{is_build_template, is_case_file};
use super::student_work;
use crate::assignment::decisions::Decisions;
use crate::assignment::layout::{RECORDS, STRESS_FOLDER};
use crate::assignment::listing::{ListedFile, Listing, Visit, case_data};
use crate::assignment::paths::resolve_path;
use crate::assignment::request::{Needs, Request};

pub(super) struct CaseFolders {
    root: PathBuf,
    pub testcases: PathBuf,
    /// None if expected files can only lie beside their inputs.
    expected: Option<PathBuf>,
    /// Whether the cases are in `testcases/`. Any other folder may hold a student's sources too.
    is_usual_folder: bool,
    has_expected_flag: bool,
}

pub(super) struct Listings {
    pub cases: Listing,
    pub expected: Listing,
}

impl CaseFolders {
    pub fn find(request: &Request) -> Result<Self> {
        let (root, flags) = (&request.root.path, request.flags);
        let usual = resolve_path(&root.join("testcases"))?;
        let testcases = match &flags.testcases {
            Some(path) => folder_of_flag(path, "--testcases", request.needs != Needs::Nothing)?,
            None if usual.is_dir() => usual.clone(),
            None => root.clone(),
        };
        let expected = match &flags.expected {
            Some(path) => {
                let must_exist = request.needs == Needs::CasesAndExpected;
                Some(folder_of_flag(path, "--expected", must_exist)?)
            }
            None => default_expected_folder(root, &usual, &testcases)?,
        };
        let expected = expected.filter(|folder| *folder != testcases);

        debug!("looking for cases in {}", testcases.display());
        match &expected {
            Some(folder) => debug!(
                "looking for expected files there and in {}",
                folder.display()
            ),
            None => debug!("looking for expected files only beside their inputs"),
        }
        Ok(Self {
            root: root.clone(),
            is_usual_folder: testcases == usual,
            has_expected_flag: flags.expected.is_some(),
            testcases,
            expected,
        })
    }

    /// Whether the assignment's own folder is searched, so that cases lie among other things.
    fn searches_root(&self) -> bool {
        self.root.starts_with(&self.testcases)
    }

    /// Whether these are the cases that `stress` has saved, which belong to no group.
    pub fn holds_stress_cases(&self) -> bool {
        self.testcases == self.root.join(STRESS_FOLDER)
    }

    pub fn list(&self, request: &Request, suite_paths: &[PathBuf]) -> Result<Listings> {
        let skipped = self.paths_without_cases(request, suite_paths)?;
        let choose = |name: &str, path: &Path, is_folder: bool| {
            if skipped.contains(path) {
                Visit::Skip
            } else {
                case_data(name, path, is_folder)
            }
        };
        let expected = match &self.expected {
            Some(folder) => Listing::of(folder, &choose)?,
            None => Listing::default(),
        };
        let cases = Listing::of(&self.testcases, &choose)?;
        Ok(Listings { cases, expected })
    }

    /// What has another job, or may be a student's.
    fn paths_without_cases(
        &self,
        request: &Request,
        suite_paths: &[PathBuf],
    ) -> Result<HashSet<PathBuf>> {
        let mut skipped: HashSet<PathBuf> = suite_paths.iter().cloned().collect();
        skipped.insert(request.reports.clone());
        skipped.extend(request.starter.clone());
        skipped.extend(request.reference.clone());
        skipped.extend(self.expected.clone());

        let class = request
            .flags
            .class
            .as_deref()
            .map(resolve_path)
            .transpose()?;
        if let Some(class) = &class
            && class.is_dir()
        {
            self.refuse_work_among_cases(class)?;
            skipped.insert(class.clone());
        }
        if self.searches_root() {
            for name in RECORDS.into_iter().chain([STRESS_FOLDER, "node_modules"]) {
                skipped.insert(self.root.join(name));
            }
            skipped.extend(self.folders_of_fixed_work());
            let is_class = class.as_ref() == Some(&self.testcases);
            skipped.extend(student_work::find(
                &self.testcases,
                &skipped,
                is_class,
                request.needs,
            )?);
        }
        Ok(skipped)
    }

    /// The folders that `decisions.toml` names in place of students' own submissions.
    fn folders_of_fixed_work(&self) -> Vec<PathBuf> {
        // An error may name a student. It is left for `grade` to report.
        let _hidden = model::log::hidden_work();
        let Some(decisions) = Decisions::load(&self.root).or_log("read the decisions") else {
            return Vec::new();
        };
        decisions
            .folders()
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect()
    }

    /// Every later command would take all that lies in a folder of cases for the staff's.
    fn refuse_work_among_cases(&self, work: &Path) -> Result<()> {
        let cases = if self.searches_root() {
            self.testcases.join(student_work::TESTS_FOLDER)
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

    /// The `NAME.in` or `NAME.run` of each case, in natural order.
    pub fn inputs<'a>(
        &self,
        listing: &'a Listing,
        suite_paths: &[PathBuf],
    ) -> Result<Vec<&'a ListedFile>> {
        let commands = listing.files.iter().filter(|file| file.has_ending("run"));
        let folders_with_commands: HashSet<&str> = commands.map(ListedFile::folder).collect();
        let searches_root = self.searches_root();
        let mut named = Vec::new();
        for file in &listing.files {
            // Where commands make the cases, the `.in` files are their data.
            let has_commands = folders_with_commands.contains(file.folder());
            let is_input = file.has_ending(if has_commands { "run" } else { "in" });
            if is_input && !(searches_root && is_build_template(&file.path)) {
                named.push((file.stem(), file));
            }
        }
        named.sort_unstable_by(|(one, _), (other, _)| natural_order(one, other));
        for [(name, first), (next_name, second)] in named.array_windows() {
            ensure!(
                name != next_name,
                "{} and {} would both be the case {name:?}; rename one",
                first.path.display(),
                second.path.display()
            );
        }
        let is_of_suite =
            |file: &ListedFile| suite_paths.iter().any(|top| file.path.starts_with(top));
        let inputs = named.into_iter().map(|(_, input)| input);
        Ok(inputs.filter(|input| !is_of_suite(input)).collect())
    }

    /// New expected files go where the others are.
    pub fn folder_for_new_expected(&self, any_beside_input: bool) -> PathBuf {
        let prefers_apart = self.has_expected_flag || (self.is_usual_folder && !any_beside_input);
        match &self.expected {
            Some(folder) if prefers_apart || folder.is_dir() => folder.clone(),
            _ => self.testcases.clone(),
        }
    }

    /// `used` are the listed files that belong to some case.
    pub fn private_paths(&self, listings: &Listings, used: &[&ListedFile]) -> Vec<PathBuf> {
        let may_be_shared = !self.is_usual_folder;
        let mut private = self.private_part(&self.testcases, may_be_shared, &listings.cases, used);
        if let Some(folder) = &self.expected {
            let may_be_shared = self.has_expected_flag;
            private.extend(self.private_part(folder, may_be_shared, &listings.expected, used));
        }
        private
    }

    /// The whole folder if it is only for cases, or else the least that covers their files.
    fn private_part(
        &self,
        folder: &Path,
        may_be_shared: bool,
        listing: &Listing,
        used: &[&ListedFile],
    ) -> Vec<PathBuf> {
        let is_other_file = |file: &ListedFile| file.folder().is_empty() && !is_case_file(file);
        let is_shared = self.root.starts_with(folder)
            || (may_be_shared && listing.files.iter().any(is_other_file));
        if !is_shared {
            let mut private = listing.link_targets.clone();
            private.push(folder.to_owned());
            return private;
        }

        debug!(
            "{} holds more than cases, so only their files are private",
            folder.display()
        );
        let used: HashSet<&PathBuf> = used.iter().map(|file| &file.path).collect();
        let mut private = Vec::new();
        let mut holds_only_cases = HashMap::new();
        for file in &listing.files {
            let is_used = used.contains(&file.path);
            if let Some((subfolder, _)) = file.name.split_once('/') {
                *holds_only_cases.entry(subfolder).or_insert(true) &= is_used;
            }
            if is_used {
                private.push(file.path.clone());
                if file.is_linked {
                    private.push(folder.join(&file.name));
                }
            }
        }
        for (subfolder, is_only_cases) in holds_only_cases {
            let path = folder.join(subfolder);
            if is_only_cases && !self.root.starts_with(&path) {
                private.push(path);
            }
        }
        private
    }
}

fn folder_of_flag(typed: &Path, flag: &str, must_exist: bool) -> Result<PathBuf> {
    let path = resolve_path(typed)?;
    let may_be_made_later = !must_exist && !path.exists();
    ensure!(
        path.is_dir() || may_be_made_later,
        "{flag} names {}, which is not a folder; fix the path",
        path.display()
    );
    Ok(path)
}

/// `expected/` answers only the `testcases/` beside it, as another folder's `1.in` is another case.
fn default_expected_folder(root: &Path, usual: &Path, testcases: &Path) -> Result<Option<PathBuf>> {
    let usual_expected = resolve_path(&root.join("expected"))?;
    if let Ok(below) = testcases.strip_prefix(usual) {
        // Collecting the components drops the slash that joining an empty path leaves.
        Ok(Some(usual_expected.join(below).components().collect()))
    } else if testcases.ends_with("testcases") {
        resolve_path(&testcases.with_file_name("expected")).map(Some)
    } else if usual.is_dir() {
        Ok(None)
    } else {
        Ok(Some(usual_expected))
    }
}
