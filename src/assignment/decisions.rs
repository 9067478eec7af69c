//! `decisions.toml`: what the TA has settled about single students.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Span;
use jiff::civil::DateTime;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::marks::{self, WallClock};
use crate::model::Points;
use crate::text::{decoded, folded, listed, plural};

/// A key with this start fits an id and nothing else.
const ID_ONLY: &str = "id:";

#[derive(Clone, Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table that is headed by a student, like [\"4711\"]"
)]
pub struct Decision {
    /// The file that holds the program's entry point.
    pub main: Option<String>,
    /// An absolute path: the mended folder to grade in place of the upload.
    pub folder: Option<PathBuf>,
    /// In place of the automatic score.
    #[serde(default, deserialize_with = "some_points")]
    pub score: Option<Points>,
    /// In place of the whole mark.
    #[serde(default, deserialize_with = "some_points")]
    pub grade: Option<Points>,
    pub extension: Option<Extension>,
    pub days_late: Option<u16>,
    reason: Option<String>,
    #[serde(skip)]
    pub key: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Extension {
    By(Span),
    Until(DateTime),
}

impl TryFrom<toml::Value> for Extension {
    type Error = &'static str;
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let span = match &value {
            toml::Value::Integer(days) => Span::new().try_days(*days).ok(),
            toml::Value::String(text) => text.trim().parse().ok(),
            _ => None,
        };
        (span.filter(|span| !span.is_negative()).map(Self::By))
            .or_else(|| Some(Self::Until(WallClock::try_from(value).ok()?.0)))
            .ok_or("write an extension like \"2 days\" or \"36 hours\", or the new deadline like \"2025-03-06 23:59\"")
    }
}

fn some_points<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Points>, D::Error> {
    marks::points(input).map(Some)
}

impl Decision {
    /// For the report. It names no path of the grader's.
    pub fn in_words(&self) -> Option<String> {
        let parts = [
            self.main
                .as_ref()
                .map(|main| format!("the main file is {main}")),
            self.folder
                .as_ref()
                .map(|_| "a mended copy is graded".to_owned()),
            self.score
                .map(|score| format!("the automatic score is set to {score}")),
            self.grade
                .map(|grade| format!("the grade is set to {grade}")),
            self.extension.map(|extension| match extension {
                Extension::By(span) => format!("the deadline is extended by {span:#}"),
                Extension::Until(time) => format!("the deadline is {}", time.strftime("%F %R")),
            }),
            (self.days_late).map(|days| format!("counts as {} late", plural(days.into(), "day"))),
        ];
        let decided = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
        match (decided.is_empty(), self.reason.clone()) {
            (true, reason) => reason,
            (false, None) => Some(decided),
            (false, Some(reason)) => Some(format!("{decided}: {reason}")),
        }
    }

    fn settle(&mut self, root: &Path) -> Result<()> {
        let has_reason = self.reason.as_ref().is_some_and(|it| !it.trim().is_empty());
        ensure!(
            has_reason || self.score.is_none() && self.grade.is_none(),
            "a score or grade needs its reason; add reason = \"...\""
        );
        ensure!(
            self.extension.is_none() || self.days_late.is_none(),
            "days_late would override the extension; keep one of them"
        );
        if let Some(main) = &mut self.main {
            *main = main.replace('\\', "/").trim_start_matches("./").to_owned();
        }
        if let Some(folder) = &mut self.folder {
            let typed = root.join(folder.to_string_lossy().replace('\\', "/"));
            *folder = (typed.canonicalize().ok().filter(|it| it.is_dir())).with_context(|| {
                format!(
                    "{} is not a folder; give its path from the assignment folder",
                    typed.display()
                )
            })?;
            ensure!(
                !root.canonicalize()?.starts_with(folder),
                "that folder holds the assignment itself; name one with only this student's files"
            );
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Decisions {
    by_folded_key: BTreeMap<String, Decision>,
}

impl Decisions {
    pub const FILE_NAME: &str = "decisions.toml";

    /// Reads the file in the assignment folder. Without one, there are no decisions.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(Self::FILE_NAME);
        let shown = path.display();
        let text = match File::open(&path).and_then(|file| io::read_to_string(decoded(file))) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                bail!("{shown} is not UTF-8; save it in that encoding")
            }
            Err(error) => bail!("cannot read {shown}: {error}"),
        };
        let tables: BTreeMap<Spanned<String>, Decision> =
            toml::from_str(&text).map_err(|error| anyhow!("{shown}: {error}"))?;
        let mut by_folded_key = BTreeMap::new();
        for (key, mut decision) in tables {
            let place = || {
                let line = text
                    .bytes()
                    .take(key.span().start)
                    .filter(|&byte| byte == b'\n');
                format!("{shown}, line {}, [{:?}]", line.count() + 1, key.get_ref())
            };
            decision.settle(root).with_context(place)?;
            decision.key.clone_from(key.get_ref());
            if let Some(twin) = by_folded_key.insert(lookup_form(key.get_ref()), decision) {
                bail!(
                    "{}: [{:?}] is the same student; join the two tables",
                    place(),
                    twin.key
                );
            }
        }
        Ok(Self { by_folded_key })
    }

    pub fn for_student(&self, id: &str, name: &str, aliases: &[String]) -> Option<&Decision> {
        self.fitting(id, name, aliases).first().copied()
    }

    /// Each named main file, after its student's key.
    pub fn mains(&self) -> Vec<(&String, &String)> {
        let decisions = self.by_folded_key.iter();
        decisions
            .filter_map(|(key, it)| Some((key, it.main.as_ref()?)))
            .collect()
    }

    /// The mended folders.
    pub fn folders(&self) -> Vec<PathBuf> {
        let decisions = self.by_folded_key.values();
        decisions.filter_map(|it| it.folder.clone()).collect()
    }

    /// Takes each student's id, name and aliases. Fails where a key fits two students or two keys
    /// fit one, and returns the keys that fit nobody.
    pub fn check_unambiguous<'s>(
        &self,
        students: impl IntoIterator<Item = (&'s str, &'s str, &'s [String])>,
    ) -> Result<Vec<String>> {
        let file = Self::FILE_NAME;
        let mut owners = HashMap::new();
        for (id, name, aliases) in students {
            let fitting = self.fitting(id, name, aliases);
            let keys: Vec<_> = fitting.iter().map(|it| it.key.as_str()).collect();
            ensure!(
                keys.len() < 2,
                "{file}: the keys {} are all {name} ({id}); join their tables",
                listed(&keys)
            );
            if let Some(&key) = keys.first()
                && let Some(other) = owners.insert(key, id)
            {
                bail!(
                    "{file}: [{key:?}] fits two students; write [\"{ID_ONLY}{other}\"] or [\"{ID_ONLY}{id}\"]"
                );
            }
        }
        let keys = self.by_folded_key.values().map(|it| it.key.clone());
        Ok(keys
            .filter(|key| !owners.contains_key(key.as_str()))
            .collect())
    }

    fn fitting(&self, id: &str, name: &str, aliases: &[String]) -> Vec<&Decision> {
        let names = [id, name]
            .into_iter()
            .chain(aliases.iter().map(String::as_str));
        // A student must not get another's decision by naming a folder `id:4711`.
        let mut keys: Vec<_> = names
            .map(folded)
            .filter(|key| !key.starts_with(ID_ONLY))
            .collect();
        keys.push(format!("{ID_ONLY}{id}"));
        keys.sort();
        keys.dedup();
        keys.iter()
            .filter_map(|key| self.by_folded_key.get(key))
            .collect()
    }
}

fn lookup_form(key: &str) -> String {
    match key.strip_prefix(ID_ONLY) {
        Some(id) => format!("{ID_ONLY}{}", id.trim()),
        None => folded(key),
    }
}
