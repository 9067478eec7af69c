//! `grading.toml`: the last call that graded a whole class, and the work that was added to it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::assignment::{Overrides, planned};
use crate::marks::{SheetOptions, stand_in, update_staff_file};

const FILE_NAME: &str = "grading.toml";
const HEAD: &str = "\
# Written by autograde: how each class was last graded, and what --add has added to it.
# Keep it with marks.csv and added-work/.

";

/// How a class was graded. Its paths are absolute, but in the file they start at its folder where
/// they can, so that an assignment can move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grading {
    pub download: PathBuf,
    /// Each reports folder holds one class.
    pub reports: PathBuf,
    pub worksheet: Option<SheetOptions>,
    /// Never `--sandbox off`, which a shared file must not choose for anybody.
    #[serde(default)]
    pub flags: Overrides,
    /// The oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Addition>,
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
}

#[derive(Default, Serialize, Deserialize)]
struct Classes {
    /// The latest first.
    #[serde(default)]
    class: Vec<Grading>,
}

pub struct Memory {
    root: PathBuf,
    /// The assignment's folder or, where that is read-only, one of the user's own.
    pub home: PathBuf,
    classes: Vec<Grading>,
}

impl Memory {
    pub fn load(root: &Path) -> Result<Self> {
        let root = planned(root)?;
        let own = root.is_dir().then(|| stand_in(&root)).flatten();
        let home = own.map_or(root.clone(), |it| it.with_extension(""));
        let mut classes = Vec::new();
        for folder in iter::once(&home).chain((home != root).then_some(&root)) {
            let path = folder.join(FILE_NAME);
            classes.extend(match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => {
                    let bytes = read.with_context(|| format!("cannot read {}", path.display()))?;
                    parse(folder, &bytes)?
                }
            });
        }
        Ok(Self {
            root,
            home,
            classes,
        })
    }

    pub fn of_reports(&self, reports: &Path) -> Option<&Grading> {
        self.classes.iter().find(|it| it.reports == reports)
    }

    pub fn of_download(&self, download: &Path) -> Option<&Grading> {
        self.classes.iter().find(|it| it.download == download)
    }

    /// That of `reports/`, else the latest.
    pub fn usual(&self) -> Option<&Grading> {
        let usual = planned(&self.root.join("reports")).ok();
        (usual.and_then(|it| self.of_reports(&it))).or(self.classes.first())
    }

    /// Keeps what another grader has added meanwhile.
    pub fn keep(&self, grading: &Grading) -> Result<()> {
        let home = &self.home;
        fs::create_dir_all(home).with_context(|| format!("cannot make {}", home.display()))?;
        update_staff_file(&home.join(FILE_NAME), |old| {
            let mut class = parse(home, old.unwrap_or_default())?;
            let mut new = grading.clone();
            let earlier = class.extract_if(.., |it| it.reports == new.reports);
            let mut added = Vec::from_iter(earlier.flat_map(|it| it.added));
            added.retain(|it| new.added.iter().all(|own| own.copy != it.copy));
            new.added.splice(..0, added);
            class.insert(0, new);
            for grading in &mut class {
                grading.change_paths(|it| match it.strip_prefix(home) {
                    Ok(rest) if rest.as_os_str().is_empty() => Ok(".".into()),
                    rest => Ok(rest.unwrap_or(it).to_owned()),
                })?;
            }
            // TOML cannot hold a path that is not UTF-8, which is no cause to refuse a class.
            let text = match toml::to_string(&Classes { class }) {
                Err(_) if grading.added.is_empty() => return Ok((None, ())),
                text => format!("{HEAD}{}", text?).into_bytes(),
            };
            Ok(((old != Some(&text)).then_some(text), ()))
        })
    }
}

fn parse(folder: &Path, bytes: &[u8]) -> Result<Vec<Grading>> {
    let Classes { mut class } = toml::from_slice(bytes).with_context(|| {
        format!(
            "{} is damaged; restore it, or delete it and repeat each --add with the copies in added-work/",
            folder.join(FILE_NAME).display()
        )
    })?;
    for grading in &mut class {
        grading.change_paths(|it| planned(&folder.join(it)))?;
    }
    Ok(class)
}

impl Grading {
    /// The paths are as a command has them.
    pub fn new(
        download: &Path,
        reports: &Path,
        sheet: Option<&SheetOptions>,
        flags: &Overrides,
    ) -> Result<Self> {
        let mut grading = Self {
            download: download.to_owned(),
            reports: reports.to_owned(),
            worksheet: sheet.cloned(),
            flags: Overrides {
                reports: None,
                class: None,
                ..flags.clone()
            },
            added: Vec::new(),
        };
        grading.change_paths(planned)?;
        Ok(grading)
    }

    /// The students of the additions that have been undone.
    pub fn withdrawn(&self) -> impl Iterator<Item = &String> {
        let undone = self.added.iter().filter(|it| !it.copy.exists());
        undone.flat_map(|it| it.students.keys())
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> Result<PathBuf>) -> Result<()> {
        let paths = [&mut self.download, &mut self.reports].into_iter();
        let paths = paths
            .chain(self.worksheet.iter_mut().flat_map(SheetOptions::paths))
            .chain(&mut self.flags.testcases)
            .chain(&mut self.flags.expected)
            .chain(self.added.iter_mut().map(|it| &mut it.copy));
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
