//! How each class of an assignment was last graded, and what work was added to it.
//!
//! The calls are in `.autograde/grading.toml`, which belongs to one machine. Each reports folder
//! has a copy of its own call. The additions are in `added-work/`, which is shared.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Overrides, resolve_path};
use grades::marks::update_staff_file;
use grades::report::OutputFolder;
use jiff::Timestamp;
use lms::SheetOptions;
use model::log::OrLog;
use model::storage::{Kept, is_writable, private_substitute};
use model::text::shown;
use serde::{Deserialize, Serialize};

use super::added::{Addition, StoredAddition};
use super::relative_path::relative;

const LOCAL_FOLDER: &str = ".autograde";
const FILE_NAME: &str = "grading.toml";
const HEADER: &str = "# Written by autograde: how each class was last graded.\n\n";
const DEFAULT_REPORTS: &str = "reports";
/// Every clone adds a new student's lines at the same place in these files, which would conflict.
const GIT_ATTRIBUTES: [&str; 2] = ["/marks.csv merge=union", "/bindings.toml merge=union"];

/// A call that graded a class. Its paths are absolute. In the file they are relative to the
/// assignment where they can be, so that the assignment can move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub download: PathBuf,
    /// Each reports folder holds one class.
    pub reports: PathBuf,
    pub worksheet: Option<SheetOptions>,
    /// Never `--sandbox off`, which a shared file must not choose for anybody.
    #[serde(default)]
    pub flags: Overrides,
}

#[derive(Serialize, Deserialize)]
struct HistoryFile {
    #[serde(default, rename = "class")]
    invocations: Vec<Invocation>,
}

pub struct GradingHistory {
    /// The assignment folder.
    root: PathBuf,
    /// Where new records go: `root` or, where that is read-only, a folder of the user's own.
    pub home: PathBuf,
    /// The folder of this user's calls.
    local_folder: PathBuf,
    /// This user's come first, and in each file the latest.
    invocations: Vec<Invocation>,
    /// The oldest first.
    additions: Vec<StoredAddition>,
}

impl GradingHistory {
    /// `reports` is the folder that the command names, if any.
    pub fn load(root: &Path, reports: Option<&Path>) -> Result<Self> {
        let root = resolve_path(root)?;
        let reports = resolve_path(reports.unwrap_or(&root.join(DEFAULT_REPORTS)))?;
        let home = writable_or_substitute(&root);
        // In a shared assignment folder, `.autograde/` may belong to a colleague.
        let local_folder = writable_or_substitute(&home.join(LOCAL_FOLDER));

        let path = local_folder.join(FILE_NAME);
        let mut invocations = match fs::read(&path) {
            Ok(bytes) => parse(&path, &home, &bytes)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(error).context(format!("cannot read {}", path.display())),
        };
        for folder in [root.join(LOCAL_FOLDER), OutputFolder::state_of(&reports)] {
            let path = folder.join(FILE_NAME);
            if let Some(bytes) = fs::read(&path).or_log("read a shared grading history") {
                invocations.extend(parse(&path, &root, &bytes)?);
            }
        }

        let mut additions = StoredAddition::read_all(&home)?;
        if home != root {
            additions.extend(StoredAddition::read_all(&root)?);
        }
        additions.sort_by_key(|addition| addition.at);
        Ok(Self {
            root,
            home,
            local_folder,
            invocations,
            additions,
        })
    }

    /// The last call that wrote into this folder.
    pub fn for_reports(&self, reports: &Path) -> Option<&Invocation> {
        self.invocations.iter().find(|call| call.reports == reports)
    }

    /// The class in `reports/`, or else the one that was graded last.
    pub fn default_class(&self) -> Option<&Invocation> {
        let reports = resolve_path(&self.root.join(DEFAULT_REPORTS)).ok();
        let in_default_folder = reports.and_then(|reports| self.for_reports(&reports));
        in_default_folder.or(self.invocations.first())
    }

    /// The folder of that class's reports.
    pub fn default_reports(&self) -> PathBuf {
        match self.default_class() {
            Some(call) => call.reports.clone(),
            None => self.root.join(DEFAULT_REPORTS),
        }
    }

    /// The work that was added to this call's download or reports, the oldest first. `is_whole`
    /// says that the call is neither a shard nor filtered.
    pub fn additions(&self, call: &Invocation, is_whole: bool) -> Vec<Addition> {
        let mut same_class: Vec<&Invocation> = self
            .invocations
            .iter()
            .filter(|earlier| earlier.download == call.download)
            .collect();
        // A partial run of an unknown download into a new folder is taken for the default class.
        if same_class.is_empty() && !is_whole && self.for_reports(&call.reports).is_none() {
            same_class.extend(self.default_class());
        }
        same_class.push(call);

        let mut additions = Vec::new();
        for stored in &self.additions {
            let is_in_same_reports = same_class.iter().any(|it| it.reports == stored.reports);
            if stored.download == call.download || is_in_same_reports {
                additions.push(stored.work.clone());
            }
        }
        additions
    }

    /// Gives a call that names no worksheet the one that its class had in these reports, and
    /// returns a note on that. Another download may have other times and students, so it gets only
    /// a note. A worksheet that is gone is an error, unless `may_drop` is set.
    pub fn recall_worksheet(
        &self,
        call: &mut Invocation,
        may_drop: bool,
    ) -> Result<Option<String>> {
        if call.worksheet.is_some() {
            return Ok(None);
        }
        let Some(last) = self.for_reports(&call.reports) else {
            return Ok(None);
        };
        let Some(sheet) = &last.worksheet else {
            return Ok(None);
        };
        let name = shown(&relative(&sheet.path, &self.root));
        let is_same_download = last.download == call.download;
        if is_same_download && sheet.path.exists() {
            call.worksheet = Some(sheet.clone());
            return Ok(Some(format!(
                "The worksheet is {name}, as before; --worksheet names another"
            )));
        }
        ensure!(
            !is_same_download || may_drop,
            "this class was graded with the worksheet {name}, which is gone; name it with --worksheet, or do without it and its filled copy with --replace"
        );
        Ok(Some(format!(
            "The earlier worksheet, {name}, is no longer filled in; name this download's with --worksheet"
        )))
    }

    pub fn save(&self, call: &Invocation) -> Result<()> {
        let folder = &self.local_folder;
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let gitignore = folder.join(".gitignore");
        if !gitignore.exists() {
            File::create_new(gitignore)
                .and_then(|mut file| writeln!(file, "*"))
                .or_log("keep the grading history out of git");
        }
        write(&folder.join(FILE_NAME), &self.home, call)
    }

    /// Records that `call` added this work, whose copy is below `home`.
    pub fn save_addition(&self, call: &Invocation, addition: &Addition) -> Result<()> {
        let stored = StoredAddition {
            at: Timestamp::now(),
            download: call.download.clone(),
            reports: call.reports.clone(),
            work: addition.clone(),
        };
        stored.save(&self.home)?;
        let is_in_git = self.root.ancestors().any(|it| it.join(".git").exists());
        if self.home == self.root && is_in_git {
            add_git_attributes(&self.root)?;
        }
        Ok(())
    }

    /// Gives written reports a copy of their call, since `.autograde/` may be deleted at any time.
    pub fn save_with_reports(root: &Path, reports: &Path) -> Result<()> {
        let history = Self::load(root, Some(reports))?;
        let path = OutputFolder::state_of(reports).join(FILE_NAME);
        match history.for_reports(reports) {
            Some(call) => write(&path, &history.root, call),
            None => Ok(()),
        }
    }
}

/// The folder itself, unless it exists and is read-only.
fn writable_or_substitute(folder: &Path) -> PathBuf {
    if folder.is_dir()
        && !is_writable(folder)
        && let Some(substitute) = private_substitute(folder, Kept::Records)
    {
        tracing::debug!(folder = %folder.display(), substitute = %substitute.display(), "the folder is read-only");
        return substitute;
    }
    folder.to_owned()
}

fn add_git_attributes(root: &Path) -> Result<()> {
    update_staff_file(&root.join(".gitattributes"), |old| {
        let text = String::from_utf8_lossy(old);
        let mut lines = String::new();
        for attribute in GIT_ATTRIBUTES {
            if !text.contains(attribute) {
                lines += &format!("{attribute}\n");
            }
        }
        // A later line wins, so the course's own lines stay in force.
        Ok((!lines.is_empty()).then(|| [lines.as_bytes(), old].concat()))
    })
}

/// Reads a file whose paths are relative to `base`.
fn parse(path: &Path, base: &Path, bytes: &[u8]) -> Result<Vec<Invocation>> {
    let HistoryFile { mut invocations } = toml::from_slice(bytes).with_context(|| {
        format!(
            "{} is damaged; delete it, and name the class and its worksheet again",
            path.display()
        )
    })?;
    for call in &mut invocations {
        call.change_paths(|path| resolve_path(&base.join(path)))?;
    }
    Ok(invocations)
}

/// Puts the call first in a file whose paths are relative to `base`.
fn write(path: &Path, base: &Path, call: &Invocation) -> Result<()> {
    update_staff_file(path, |old| {
        let mut invocations = parse(path, base, old)?;
        invocations.retain(|earlier| earlier.reports != call.reports);
        invocations.insert(0, call.clone());
        for call in &mut invocations {
            call.change_paths(|path| Ok(relative(path, base)))?;
        }
        // TOML cannot hold a path that is not UTF-8, which is no reason to refuse a class.
        let text = toml::to_string(&HistoryFile { invocations }).or_log("remember the call");
        let new = text.map(|text| format!("{HEADER}{text}").into_bytes());
        Ok(new.filter(|new| new != old))
    })
}

impl Invocation {
    /// The paths are as the command has them.
    pub fn new(
        download: &Path,
        reports: &Path,
        sheet: Option<&SheetOptions>,
        flags: &Overrides,
    ) -> Result<Self> {
        let mut call = Self {
            download: download.to_owned(),
            reports: reports.to_owned(),
            worksheet: sheet.cloned(),
            flags: Overrides {
                reports: None,
                class: None,
                ..flags.clone()
            },
        };
        call.change_paths(resolve_path)?;
        Ok(call)
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> Result<PathBuf>) -> Result<()> {
        let mut paths = vec![&mut self.download, &mut self.reports];
        paths.extend(self.worksheet.iter_mut().flat_map(SheetOptions::paths));
        paths.extend(&mut self.flags.testcases);
        paths.extend(&mut self.flags.expected);
        for path in paths {
            *path = change(path)?;
        }
        if let Some(checker) = &mut self.flags.checker
            && let Some((kind @ ("testlib" | "kattis"), path)) = checker.split_once(':')
        {
            *checker = format!("{kind}:{}", change(path.as_ref())?.display());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(root: &Path, download: &str, reports: &str) -> Invocation {
        let flags = Overrides::default();
        Invocation::new(&root.join(download), &root.join(reports), None, &flags).unwrap()
    }

    fn history(root: &Path) -> GradingHistory {
        GradingHistory::load(root, None).unwrap()
    }

    #[test]
    fn the_default_class_is_that_of_reports_even_after_a_move() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("before");
        fs::create_dir(&root).unwrap();
        for (download, reports) in [("a.zip", "reports"), ("b.zip", "others")] {
            let call = call(&root, download, reports);
            history(&root).save(&call).unwrap();
        }
        let moved = folder.path().canonicalize().unwrap().join("after");
        fs::rename(&root, &moved).unwrap();
        let history = history(&moved);
        let default = history.default_class().unwrap();
        assert_eq!(default.download, moved.join("a.zip"));
    }

    #[test]
    fn added_work_follows_its_download_or_its_reports() {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().canonicalize().unwrap();
        let addition = Addition {
            copy: root.join("added-work/ada-1/ada"),
            owner: None,
            students: Default::default(),
        };
        fs::create_dir_all(&addition.copy).unwrap();
        let first = call(root, "a.zip", "reports");
        history(root).save(&first).unwrap();
        history(root).save_addition(&first, &addition).unwrap();

        let history = history(root);
        for (download, reports, is_whole, is_found) in [
            ("a.zip", "others", true, true),
            ("b.zip", "reports", true, true),
            ("b.zip", "others", true, false),
            ("b.zip", "others", false, true),
        ] {
            let found = history.additions(&call(root, download, reports), is_whole);
            assert_eq!(found.contains(&addition), is_found, "{download} {reports}");
        }
    }

    #[test]
    fn a_worksheet_is_recalled_only_for_its_own_download() {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().canonicalize().unwrap();
        let path = root.join("sheet.csv");
        fs::write(&path, "").unwrap();
        let mut first = call(root, "a.zip", "reports");
        first.worksheet.get_or_insert_default().path = path.clone();
        history(root).save(&first).unwrap();

        let is_recalled = |download, may_drop| {
            let mut call = call(root, download, "reports");
            let recalled = history(root).recall_worksheet(&mut call, may_drop);
            recalled.map(|_| call.worksheet.is_some())
        };
        assert!(is_recalled("a.zip", false).unwrap());
        assert!(!is_recalled("b.zip", false).unwrap());
        fs::remove_file(path).unwrap();
        assert!(is_recalled("a.zip", false).is_err());
        assert!(!is_recalled("a.zip", true).unwrap());
    }
}
