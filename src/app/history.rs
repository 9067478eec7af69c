//! The last call that graded each class, which is this machine's own, and the work that was added
//! to it. Each addition has a file to itself, so those of several clones merge.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Overrides, planned};
use grades::marks::{stand_in, update_staff_file};
use grades::report::OutputFolder;
use jiff::Timestamp;
use lms::SheetOptions;
use model::text::shown;
use serde::{Deserialize, Serialize};

pub const ADDED_FOLDER: &str = "added-work";
/// Git ignores it.
const OWN_FOLDER: &str = ".autograde";
const FILE_NAME: &str = "grading.toml";
const HEAD: &str = "# Written by autograde: how each class was last graded.\n\n";
const ADDITION_HEAD: &str = "\
# Written by autograde: whose work the folder of this name holds.
# To undo the --add, delete that folder and keep this file.

";
/// A new student gets lines at the same place in these, in every clone.
const GIT_ATTRIBUTES: [&str; 2] = ["/marks.csv merge=union", "/bindings.toml merge=union"];

/// How a class was graded. Its paths are absolute, but in the file they start at the assignment
/// where they can, so that an assignment can move.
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

/// The file beside an addition's folder.
#[derive(Serialize, Deserialize)]
struct Entry {
    at: Timestamp,
    /// These two say which class it was added to.
    download: PathBuf,
    reports: PathBuf,
    work: Addition,
}

/// What one `--add` brought.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Addition {
    pub copy: PathBuf,
    /// The name of the student whose work it is. Without one, it is a part of a download.
    pub owner: Option<String>,
    /// By id.
    pub students: BTreeMap<String, Before>,
}

/// What a student had when the work was added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Before {
    /// The digest of their work in the download.
    pub work: Option<String>,
    /// When their earlier work came in.
    pub time: Option<jiff::civil::DateTime>,
    /// The digests of the work that had been added for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Classes {
    /// The latest first.
    #[serde(default)]
    class: Vec<Invocation>,
}

pub struct GradingHistory {
    root: PathBuf,
    /// The assignment's folder or, where that is read-only, one of the user's own.
    pub home: PathBuf,
    /// The folder of the calls.
    own: PathBuf,
    classes: Vec<Invocation>,
    /// The oldest first.
    additions: Vec<Entry>,
}

impl GradingHistory {
    /// `reports` is the folder that the command names, if any.
    pub fn load(root: &Path, reports: Option<&Path>) -> Result<Self> {
        let root = planned(root)?;
        let reports = planned(reports.unwrap_or(&root.join("reports")))?;
        let writable = |folder: &Path| {
            let own = folder.is_dir().then(|| stand_in(folder)).flatten();
            own.map_or(folder.to_owned(), |it| it.with_extension(""))
        };
        let home = writable(&root);
        // In a shared folder it may be a colleague's.
        let own = writable(&home.join(OWN_FOLDER));
        let shared = root.join(OWN_FOLDER);
        let copy = OutputFolder::state_of(&reports);
        let mut classes = Vec::new();
        for (folder, base) in [(&own, &home), (&shared, &root), (&copy, &root)] {
            let path = folder.join(FILE_NAME);
            classes.extend(match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(_) if *folder != own => continue,
                read => {
                    let bytes = read.with_context(|| format!("cannot read {}", path.display()))?;
                    parse(&path, base, &bytes)?
                }
            });
        }
        let mut additions = Vec::new();
        for base in [&home].into_iter().chain((home != root).then_some(&root)) {
            for path in added_entries(base) {
                if path.extension().is_some_and(|it| it == "toml") {
                    additions.push(Entry::read(&path, base)?);
                }
            }
        }
        additions.sort_by_key(|it| it.at);
        Ok(Self {
            root,
            home,
            own,
            classes,
            additions,
        })
    }

    pub fn for_reports(&self, reports: &Path) -> Option<&Invocation> {
        self.classes.iter().find(|it| it.reports == reports)
    }

    fn of_download(&self, download: &Path) -> Option<&Invocation> {
        self.classes.iter().find(|it| it.download == download)
    }

    /// That of `reports/`, else the latest.
    pub fn default_class(&self) -> Option<&Invocation> {
        let usual = planned(&self.root.join("reports")).ok();
        (usual.and_then(|it| self.for_reports(&it))).or(self.classes.first())
    }

    /// The work that was added to this download or to these reports, the oldest first. A part of a
    /// class that is known by neither is taken for one of the usual class.
    pub fn additions(&self, invocation: &Invocation, is_whole: bool) -> Vec<Addition> {
        let is_new = self.for_reports(&invocation.reports).is_none();
        let usual = self.default_class().filter(|_| is_new && !is_whole);
        let kin = (self
            .classes
            .iter()
            .filter(|it| it.download == invocation.download))
        .chain(usual.filter(|_| self.of_download(&invocation.download).is_none()))
        .chain([invocation]);
        let is_own = |it: &&Entry| {
            it.download == invocation.download
                || kin.clone().any(|class| class.reports == it.reports)
        };
        self.additions
            .iter()
            .filter(is_own)
            .map(|it| it.work.clone())
            .collect()
    }

    /// Gives a call that names no worksheet the one that its class had in these reports, and a
    /// note on that. Another download may have other times and students, so it gets only a note.
    pub fn recall_worksheet(
        &self,
        invocation: &mut Invocation,
        may_drop: bool,
    ) -> Result<Option<String>> {
        let last = self
            .for_reports(&invocation.reports)
            .filter(|_| invocation.worksheet.is_none());
        let Some((last, sheet)) = last.and_then(|it| Some((it, it.worksheet.as_ref()?))) else {
            return Ok(None);
        };
        let name = shown(&relative(&sheet.path, &self.root));
        let is_same = last.download == invocation.download;
        if is_same && sheet.path.exists() {
            invocation.worksheet = Some(sheet.clone());
            return Ok(Some(format!(
                "The worksheet is {name}, as before; --worksheet names another"
            )));
        }
        ensure!(
            !is_same || may_drop,
            "this class was graded with the worksheet {name}, which is gone; name it with --worksheet, or do without it and its filled copy with --replace"
        );
        Ok(Some(format!(
            "The earlier worksheet, {name}, is no longer filled in; name this download's with --worksheet"
        )))
    }

    /// Its copy is in a folder of its own below `home`.
    pub fn save_addition(&self, invocation: &Invocation, addition: &Addition) -> Result<()> {
        let mut entry = Entry {
            at: Timestamp::now(),
            download: invocation.download.clone(),
            reports: invocation.reports.clone(),
            work: addition.clone(),
        };
        for path in entry.paths() {
            *path = relative(path, &self.home);
        }
        let text = format!("{ADDITION_HEAD}{}", toml::to_string(&entry)?);
        let folder = addition.copy.parent().unwrap_or(&addition.copy);
        update_staff_file(&folder.with_extension("toml"), |_| {
            Ok((Some(text.clone().into()), ()))
        })?;
        if self.home != self.root || !self.root.ancestors().any(|it| it.join(".git").exists()) {
            return Ok(());
        }
        update_staff_file(&self.root.join(".gitattributes"), |old| {
            let old = old.unwrap_or_default();
            let text = String::from_utf8_lossy(old);
            let lacking = GIT_ATTRIBUTES.iter().filter(|it| !text.contains(**it));
            // A later line wins, so the course's own stay in force.
            let lines = String::from_iter(lacking.map(|it| format!("{it}\n")));
            Ok((
                (!lines.is_empty()).then(|| [lines.as_bytes(), old].concat()),
                (),
            ))
        })
    }

    pub fn save(&self, invocation: &Invocation) -> Result<()> {
        let own = &self.own;
        fs::create_dir_all(own).with_context(|| format!("cannot make {}", own.display()))?;
        let _ = File::create_new(own.join(".gitignore")).and_then(|mut it| writeln!(it, "*"));
        write(&own.join(FILE_NAME), &self.home, invocation)
    }

    /// Gives written reports a copy of their call, since `.autograde/` may be deleted at any time.
    pub fn save_with_reports(root: &Path, reports: &Path) -> Result<()> {
        let history = Self::load(root, Some(reports))?;
        let path = OutputFolder::state_of(reports).join(FILE_NAME);
        match history.for_reports(reports) {
            Some(invocation) => write(&path, &history.root, invocation),
            None => Ok(()),
        }
    }
}

/// Puts the call first in a file whose paths start at `base`.
fn write(path: &Path, base: &Path, invocation: &Invocation) -> Result<()> {
    update_staff_file(path, |old| {
        let mut class = parse(path, base, old.unwrap_or_default())?;
        class.retain(|it| it.reports != invocation.reports);
        class.insert(0, invocation.clone());
        for invocation in &mut class {
            invocation.change_paths(|it| Ok(relative(it, base)))?;
        }
        // TOML cannot hold a path that is not UTF-8, which is no cause to refuse a class.
        let Ok(text) = toml::to_string(&Classes { class }) else {
            return Ok((None, ()));
        };
        let text = format!("{HEAD}{text}").into_bytes();
        Ok(((old != Some(&text)).then_some(text), ()))
    })
}

/// What `added-work/` holds, in order.
pub fn added_entries(home: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.join(ADDED_FOLDER))
        .into_iter()
        .flatten()
        .flatten();
    let entries = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths = Vec::from_iter(entries.map(|it| it.path()));
    paths.sort();
    paths
}

/// The students of the additions that have been undone.
pub fn withdrawn_ids(additions: &[Addition]) -> impl Iterator<Item = &String> {
    let undone = additions.iter().filter(|it| !it.copy.exists());
    undone.flat_map(|it| it.students.keys())
}

pub fn relative(path: &Path, base: &Path) -> PathBuf {
    match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        rest => rest.unwrap_or(path).to_owned(),
    }
}

fn parse(path: &Path, base: &Path, bytes: &[u8]) -> Result<Vec<Invocation>> {
    let Classes { mut class } = toml::from_slice(bytes).with_context(|| {
        format!(
            "{} is damaged; delete it, and name the class and its worksheet again",
            path.display()
        )
    })?;
    for invocation in &mut class {
        invocation.change_paths(|it| planned(&base.join(it)))?;
    }
    Ok(class)
}

impl Entry {
    fn read(path: &Path, base: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut entry: Self = toml::from_slice(&bytes).with_context(|| {
            format!("{} is damaged; restore it, or delete it and repeat the --add with the copy beside it", path.display())
        })?;
        for path in entry.paths() {
            *path = planned(&base.join(&path))?;
        }
        Ok(entry)
    }

    fn paths(&mut self) -> [&mut PathBuf; 3] {
        [&mut self.download, &mut self.reports, &mut self.work.copy]
    }
}

impl Invocation {
    /// The paths are as a command has them.
    pub fn new(
        download: &Path,
        reports: &Path,
        sheet: Option<&SheetOptions>,
        flags: &Overrides,
    ) -> Result<Self> {
        let mut invocation = Self {
            download: download.to_owned(),
            reports: reports.to_owned(),
            worksheet: sheet.cloned(),
            flags: Overrides {
                reports: None,
                class: None,
                ..flags.clone()
            },
        };
        invocation.change_paths(planned)?;
        Ok(invocation)
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> Result<PathBuf>) -> Result<()> {
        let paths = [&mut self.download, &mut self.reports].into_iter();
        let paths = paths
            .chain(self.worksheet.iter_mut().flat_map(SheetOptions::paths))
            .chain(&mut self.flags.testcases)
            .chain(&mut self.flags.expected);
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
