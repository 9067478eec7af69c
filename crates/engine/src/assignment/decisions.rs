//! `decisions.toml`: what the TA has decided about single students.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Span;
use jiff::civil::DateTime;
use model::text::{composed, decoded, folded, listed, plural};
use model::{Cause, Points, SubmissionReport};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::deadline::{AttemptRule, WallClock};
use super::marks;

/// A key with this start fits an id and nothing else.
const ID_ONLY: &str = "id:";

/// One student's table.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table that is headed by a student, like [\"4711\"]"
)]
pub struct Decision {
    /// The file that holds the program's entry point.
    pub main: Option<String>,
    /// The absolute path of a corrected copy to grade in place of the upload.
    pub folder: Option<PathBuf>,
    /// In place of the automatic score.
    #[serde(default, deserialize_with = "some_points")]
    pub score: Option<Points>,
    /// In place of the whole mark.
    #[serde(default, deserialize_with = "some_points")]
    pub grade: Option<Points>,
    pub extension: Option<Extension>,
    pub days_late: Option<u16>,
    pub attempt: Option<AttemptChoice>,
    /// The causes of reviews that are settled as proposed. Each `new-work` confirms one upload.
    #[serde(default, deserialize_with = "causes")]
    pub accept: Vec<Cause>,
    reason: Option<String>,
    /// `folder` as typed, which is the same wherever the assignment lies.
    #[serde(skip)]
    pub typed_folder: Option<String>,
    /// The table's heading, as typed.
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
        if let Some(span) = span.filter(|span| !span.is_negative()) {
            return Ok(Self::By(span));
        }
        match WallClock::try_from(value) {
            Ok(WallClock(time)) => Ok(Self::Until(time)),
            Err(_) => Err(
                "write an extension like \"2 days\" or \"36 hours\", or the new deadline like \"2025-03-06 23:59\"",
            ),
        }
    }
}

/// Which of a student's attempts counts, whatever `[deadline]` says.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum AttemptChoice {
    Rule(AttemptRule),
    /// The number of an attempt, or the start of a commit's id.
    Named(String),
}

impl TryFrom<toml::Value> for AttemptChoice {
    type Error = &'static str;
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let typed = match value {
            toml::Value::String(text) => folded(&text),
            other => other.to_string(),
        };
        if let Ok(rule) = toml::Value::from(&*typed).try_into() {
            Ok(Self::Rule(rule))
        } else if !typed.is_empty() && typed.chars().all(|c| c.is_ascii_hexdigit()) {
            Ok(Self::Named(typed))
        } else {
            Err("write \"last\", \"on-time\" or \"best\", an attempt's number, or a commit's id")
        }
    }
}

fn some_points<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Points>, D::Error> {
    marks::points(input).map(Some)
}

/// One cause, or a list of them.
fn causes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Cause>, D::Error> {
    let names = match toml::Value::deserialize(input)? {
        toml::Value::Array(names) => names,
        name => vec![name],
    };
    let cause_named = |name: &toml::Value| {
        let name = folded(name.as_str()?);
        Cause::ALL.into_iter().find(|cause| cause.name() == name)
    };
    let causes: Option<Vec<Cause>> = names.iter().map(cause_named).collect();
    causes.ok_or_else(|| {
        let acceptable = Cause::ALL.into_iter().filter(|&it| it != Cause::Grader);
        let names = Vec::from_iter(acceptable.map(Cause::name)).join(", ");
        serde::de::Error::custom(format!("accept takes the cause of a review: {names}"))
    })
}

impl Decision {
    /// Whether it sets the score or the grade.
    pub fn sets_points(&self) -> bool {
        self.score.is_some() || self.grade.is_some()
    }

    /// For the report. It names no path, and leaves out `accept`, which may have no effect.
    pub fn in_words(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(main) = &self.main {
            parts.push(format!("the main file is {main}"));
        }
        if self.folder.is_some() {
            parts.push("a corrected copy is graded".to_owned());
        }
        if let Some(score) = self.score {
            parts.push(format!("the automatic score is set to {score}"));
        }
        if let Some(grade) = self.grade {
            parts.push(format!("the grade is set to {grade}"));
        }
        if let Some(extension) = self.extension {
            parts.push(match extension {
                Extension::By(span) => format!("the deadline is extended by {span:#}"),
                Extension::Until(time) => format!("the deadline is {}", time.strftime("%F %R")),
            });
        }
        if let Some(days) = self.days_late {
            parts.push(format!("counts as {} late", plural(days.into(), "day")));
        }
        if self.attempt.is_some() {
            parts.push("which attempt counts".to_owned());
        }
        if parts.is_empty() {
            return self.reason.clone();
        }
        let decided = parts.join("; ");
        Some(match &self.reason {
            Some(reason) => format!("{decided}: {reason}"),
            None => decided,
        })
    }

    /// Whether it holds only what a review proposes, as a table pasted from a report does.
    fn is_pasted_proposal(&self) -> bool {
        // A score or a grade has a reason.
        let has_more = self.folder.is_some()
            || self.extension.is_some()
            || self.days_late.is_some()
            || self.attempt.is_some()
            || self.reason.is_some();
        (self.main.is_some() || !self.accept.is_empty()) && !has_more
    }

    /// Two tables of one student as one. That takes one of them to be a pasted proposal.
    fn joined(&self, other: &Self) -> Option<Self> {
        let (own, pasted) = if other.is_pasted_proposal() {
            (self, other)
        } else if self.is_pasted_proposal() {
            (other, self)
        } else {
            return None;
        };
        if own.main.is_some() && pasted.main.is_some() && own.main != pasted.main {
            return None;
        }
        Some(Self {
            main: own.main.clone().or(pasted.main.clone()),
            accept: [&own.accept[..], &pasted.accept].concat(),
            ..own.clone()
        })
    }

    fn check(&self) -> Result<()> {
        let has_reason = self.reason.as_ref().is_some_and(|it| !it.trim().is_empty());
        ensure!(
            has_reason || !self.sets_points(),
            "a score or grade needs its reason; add reason = \"...\""
        );
        ensure!(
            self.extension.is_none() || self.days_late.is_none(),
            "days_late would override the extension; keep one of them"
        );
        Ok(())
    }

    /// Accepts the paths as Windows writes them too, and makes `folder` absolute.
    fn resolve_paths(&mut self, root: &Path) -> Result<()> {
        if let Some(main) = &mut self.main {
            *main = composed(main.replace('\\', "/").trim_start_matches("./"));
        }
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let typed = folder.to_string_lossy().replace('\\', "/");
        let path = root.join(&typed);
        let folder = match path.canonicalize() {
            Ok(folder) if folder.is_dir() => folder,
            _ => bail!(
                "{} is not a folder; give its path from the assignment folder",
                path.display()
            ),
        };
        ensure!(
            !root.canonicalize()?.starts_with(&folder),
            "that folder holds the assignment itself; name one with only this student's files"
        );
        self.folder = Some(folder);
        self.typed_folder = Some(typed);
        Ok(())
    }
}

/// The whole file. A table's key may be a student's id, name or alias, in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// By the [`normalized`] key.
    tables: BTreeMap<String, Decision>,
}

impl Decisions {
    pub const FILE_NAME: &str = "decisions.toml";

    /// Reads the file in the assignment folder. Without one, there are no decisions.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(Self::FILE_NAME);
        match fs::read(&path) {
            Ok(bytes) => Self::parse(root, &Self::text_of(root, &bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => bail!("cannot read {}: {error}", path.display()),
        }
    }

    /// Decodes the file's bytes.
    pub fn text_of(root: &Path, bytes: &[u8]) -> Result<String> {
        let path = root.join(Self::FILE_NAME);
        io::read_to_string(decoded(bytes))
            .map_err(|_| anyhow!("{} is not UTF-8; save it in that encoding", path.display()))
    }

    /// Cuts the text into TOML documents. TOML allows a heading only once, but a pasted table may
    /// repeat one, so a new document starts there.
    pub fn documents_in(mut text: &str) -> Vec<&str> {
        let mut documents = Vec::new();
        while let Some(offset) = first_refused_heading(text) {
            let (document, rest) = text.split_at(offset);
            documents.push(document);
            text = rest;
        }
        documents.push(text);
        documents
    }

    pub fn parse(root: &Path, text: &str) -> Result<Self> {
        let path = root.join(Self::FILE_NAME);
        let file = path.display();
        let mut decisions = Self::default();
        let mut lines_above = 0;
        for document in Self::documents_in(text) {
            // With the empty lines, an error has its line number in the whole file.
            let text = "\n".repeat(lines_above) + document;
            lines_above = text.matches('\n').count();
            let tables: BTreeMap<Spanned<String>, Decision> =
                toml::from_str(&text).map_err(|error| anyhow!("{file}: {error}"))?;
            for (key, mut decision) in tables {
                decision.key.clone_from(key.get_ref());
                decisions.insert(decision, root).with_context(|| {
                    let above = text.bytes().take(key.span().start);
                    let line = above.filter(|&byte| byte == b'\n').count() + 1;
                    format!("{file}, line {line}, [{:?}]", key.get_ref())
                })?;
            }
        }
        Ok(decisions)
    }

    fn insert(&mut self, mut decision: Decision, root: &Path) -> Result<()> {
        decision.check()?;
        decision.resolve_paths(root)?;
        let key = normalized(&decision.key);
        if let Some(earlier) = self.tables.get(&key) {
            decision = earlier.joined(&decision).with_context(|| {
                format!(
                    "[{:?}] is the same student; join the two tables",
                    earlier.key
                )
            })?;
        }
        self.tables.insert(key, decision);
        Ok(())
    }

    /// The key that fits this id alone.
    pub fn key_of(id: &str) -> String {
        format!("{ID_ONLY}{}", composed(id.trim()))
    }

    /// Whether a table with this key would be the student's.
    pub fn fits(key: &str, student: &SubmissionReport) -> bool {
        keys_for(&student.id, &student.name, &student.origin.aliases).contains(&normalized(key))
    }

    pub fn of(&self, student: &SubmissionReport) -> Option<Decision> {
        self.for_student(&student.id, &student.name, &student.origin.aliases)
    }

    /// Like [`Self::of`], for a student who has no report.
    pub fn for_student(&self, id: &str, name: &str, aliases: &[String]) -> Option<Decision> {
        all_joined(&self.tables_for(id, name, aliases))
    }

    /// For a digest of what changes which files are judged: each key that has a main file or a
    /// folder, its main file, and whether it has a folder.
    pub fn choices(&self) -> Vec<(&String, Option<&String>, bool)> {
        self.tables
            .iter()
            .filter(|(_, decision)| decision.main.is_some() || decision.folder.is_some())
            .map(|(key, decision)| (key, decision.main.as_ref(), decision.folder.is_some()))
            .collect()
    }

    /// The folders with corrected copies.
    pub fn folders(&self) -> Vec<PathBuf> {
        let decisions = self.tables.values();
        decisions.filter_map(|it| it.folder.clone()).collect()
    }

    /// Like [`Self::check_unambiguous`], for students who have reports.
    pub fn check_class(&self, students: &[SubmissionReport]) -> Result<Vec<String>> {
        let students = students.iter();
        self.check_unambiguous(students.map(|it| (&*it.id, &*it.name, &*it.origin.aliases)))
    }

    /// Takes each student's id, name and aliases. Fails where a key fits two students or two tables
    /// of one cannot be joined. Returns the keys that fit nobody.
    pub fn check_unambiguous<'s>(
        &self,
        students: impl IntoIterator<Item = (&'s str, &'s str, &'s [String])>,
    ) -> Result<Vec<String>> {
        let file = Self::FILE_NAME;
        let mut id_by_key = HashMap::new();
        for (id, name, aliases) in students {
            let tables = self.tables_for(id, name, aliases);
            let keys: Vec<&str> = tables.iter().map(|table| table.key.as_str()).collect();
            ensure!(
                tables.is_empty() || all_joined(&tables).is_some(),
                "{file}: the keys {} are all {name} ({id}); join their tables",
                listed(&keys)
            );
            for key in keys {
                if let Some(other) = id_by_key.insert(key, id) {
                    bail!(
                        "{file}: [{key:?}] fits two students; write [\"{ID_ONLY}{other}\"] or [\"{ID_ONLY}{id}\"]"
                    );
                }
            }
        }
        let mut unused: Vec<String> = self.tables.values().map(|it| it.key.clone()).collect();
        unused.retain(|key| !id_by_key.contains_key(key.as_str()));
        Ok(unused)
    }

    fn tables_for(&self, id: &str, name: &str, aliases: &[String]) -> Vec<&Decision> {
        let keys = keys_for(id, name, aliases);
        keys.iter().filter_map(|key| self.tables.get(key)).collect()
    }
}

/// Where the line of the first TOML error starts, if it is a heading below a whole document.
fn first_refused_heading(text: &str) -> Option<usize> {
    let error_offset = text.parse::<toml::Table>().err()?.span()?.start;
    let line_start = text.get(..error_offset)?.rfind('\n')? + 1;
    let (above, rest) = text.split_at(line_start);
    let is_heading = rest.trim_start_matches([' ', '\t']).starts_with('[');
    (is_heading && above.parse::<toml::Table>().is_ok()).then_some(line_start)
}

fn all_joined(tables: &[&Decision]) -> Option<Decision> {
    let (&first, rest) = tables.split_first()?;
    let mut all = first.clone();
    for table in rest {
        all = all.joined(table)?;
    }
    Some(all)
}

/// All [`normalized`] keys that fit a student.
fn keys_for(id: &str, name: &str, aliases: &[String]) -> BTreeSet<String> {
    let mut keys = BTreeSet::from([folded(id), folded(name)]);
    keys.extend(aliases.iter().map(|alias| folded(alias)));
    // A student must not get another's decision by naming a folder `id:4711`.
    keys.retain(|key| !key.starts_with(ID_ONLY));
    keys.insert(Decisions::key_of(id));
    keys
}

/// The form in which keys are compared.
fn normalized(key: &str) -> String {
    match key.strip_prefix(ID_ONLY) {
        Some(id) => Decisions::key_of(id),
        None => folded(key),
    }
}
