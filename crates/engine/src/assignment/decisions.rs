//! `decisions.toml`: what the TA has settled about single students.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Span;
use jiff::civil::DateTime;
use model::text::{composed, decoded, folded, listed, plural};
use model::{Cause, Points};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::marks::{self, WallClock};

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
    /// The causes of reviews that are settled as proposed. Each `new-work` confirms one upload.
    #[serde(default, deserialize_with = "causes")]
    pub accept: Vec<Cause>,
    reason: Option<String>,
    /// `folder` as typed, which is the same wherever the assignment lies.
    #[serde(skip)]
    pub typed_folder: Option<String>,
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

fn causes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Cause>, D::Error> {
    let names = match toml::Value::deserialize(input)? {
        toml::Value::Array(names) => names,
        name => vec![name],
    };
    let cause = |name: &toml::Value| {
        let name = folded(name.as_str()?);
        Cause::ALL.into_iter().find(|it| it.name() == name)
    };
    let causes: Option<_> = names.iter().map(cause).collect();
    causes.ok_or_else(|| {
        let acceptable = Cause::ALL.into_iter().filter(|it| *it != Cause::Grader);
        let names = Vec::from_iter(acceptable.map(Cause::name)).join(", ");
        serde::de::Error::custom(format!("accept takes the cause of a review: {names}"))
    })
}

impl Decision {
    /// Two tables of one student as one, if either holds only what a review proposes.
    fn joined(&self, other: &Self) -> Option<Self> {
        let is_pasted = |it: &Self| {
            (it.main.is_some() || !it.accept.is_empty())
                && (it.folder.is_none() && it.extension.is_none() && it.reason.is_none())
                && it.days_late.is_none()
        };
        let mut orders = [(self, other), (other, self)].into_iter();
        let (own, pasted) = orders.find(|(_, it)| is_pasted(it))?;
        let mains = own.main.as_ref().zip(pasted.main.as_ref());
        mains.is_none_or(|(a, b)| a == b).then(|| Self {
            main: own.main.clone().or(pasted.main.clone()),
            accept: [&own.accept[..], &pasted.accept].concat(),
            ..own.clone()
        })
    }

    /// For the report, without `accept`, which may not fit. It names no path of the grader's.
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
            *main = composed(main.replace('\\', "/").trim_start_matches("./"));
        }
        if let Some(folder) = &mut self.folder {
            let typed = folder.to_string_lossy().replace('\\', "/");
            let typed = root.join(self.typed_folder.insert(typed));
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
        match fs::read(&path) {
            Ok(bytes) => Self::parse(root, &Self::text_of(root, &bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => bail!("cannot read {}: {error}", path.display()),
        }
    }

    pub fn text_of(root: &Path, bytes: &[u8]) -> Result<String> {
        let path = root.join(Self::FILE_NAME);
        io::read_to_string(decoded(bytes))
            .map_err(|_| anyhow!("{} is not UTF-8; save it in that encoding", path.display()))
    }

    /// TOML allows a heading once, but a pasted table may repeat one. The text is cut there.
    pub fn documents_in(mut text: &str) -> Vec<&str> {
        let cut = |text: &str| {
            let fault = text.parse::<toml::Table>().err()?.span()?.start;
            let (head, rest) = text.split_at(text.get(..fault)?.rfind('\n')? + 1);
            let is_heading = rest.trim_start_matches([' ', '\t']).starts_with('[');
            (is_heading && head.parse::<toml::Table>().is_ok()).then_some(head.len())
        };
        let mut documents = Vec::new();
        while let Some(at) = cut(text) {
            documents.push(&text[..at]);
            text = &text[at..];
        }
        documents.push(text);
        documents
    }

    pub fn parse(root: &Path, text: &str) -> Result<Self> {
        let path = root.join(Self::FILE_NAME);
        let shown = path.display();
        let (mut by_folded_key, mut lines_above) = (BTreeMap::<_, Decision>::new(), 0);
        for document in Self::documents_in(text) {
            let text = "\n".repeat(lines_above) + document;
            lines_above = text.matches('\n').count();
            let tables: BTreeMap<Spanned<String>, Decision> =
                toml::from_str(&text).map_err(|error| anyhow!("{shown}: {error}"))?;
            for (key, mut decision) in tables {
                let place = || {
                    let above = text.bytes().take(key.span().start);
                    let line = above.filter(|&byte| byte == b'\n').count() + 1;
                    format!("{shown}, line {line}, [{:?}]", key.get_ref())
                };
                decision.settle(root).with_context(place)?;
                decision.key.clone_from(key.get_ref());
                let form = lookup_form(key.get_ref());
                if let Some(twin) = by_folded_key.get(&form) {
                    decision = twin.joined(&decision).with_context(|| {
                        let (place, twin) = (place(), &twin.key);
                        format!("{place}: [{twin:?}] is the same student; join the two tables")
                    })?;
                }
                by_folded_key.insert(form, decision);
            }
        }
        Ok(Self { by_folded_key })
    }

    /// The heading that fits this id alone.
    pub fn key_of(id: &str) -> String {
        format!("{ID_ONLY}{}", composed(id.trim()))
    }

    pub fn fits(key: &str, id: &str, name: &str, aliases: &[String]) -> bool {
        lookup_forms(id, name, aliases).contains(&lookup_form(key))
    }

    pub fn for_student(&self, id: &str, name: &str, aliases: &[String]) -> Option<Decision> {
        all_joined(&self.fitting(id, name, aliases))
    }

    /// What changes which files are judged: a key, its main file, and whether it has a folder.
    pub fn choices(&self) -> Vec<(&String, Option<&String>, bool)> {
        let decisions = self.by_folded_key.iter();
        decisions
            .map(|(key, it)| (key, it.main.as_ref(), it.folder.is_some()))
            .filter(|(_, main, is_mended)| main.is_some() || *is_mended)
            .collect()
    }

    /// The mended folders.
    pub fn folders(&self) -> Vec<PathBuf> {
        let decisions = self.by_folded_key.values();
        decisions.filter_map(|it| it.folder.clone()).collect()
    }

    /// Takes each student's id, name and aliases. Fails where a key fits two students or two tables
    /// of one cannot be joined, and returns the keys that fit nobody.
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
                keys.is_empty() || all_joined(&fitting).is_some(),
                "{file}: the keys {} are all {name} ({id}); join their tables",
                listed(&keys)
            );
            for key in keys {
                if let Some(other) = owners.insert(key, id) {
                    bail!(
                        "{file}: [{key:?}] fits two students; write [\"{ID_ONLY}{other}\"] or [\"{ID_ONLY}{id}\"]"
                    );
                }
            }
        }
        let keys = self.by_folded_key.values().map(|it| it.key.clone());
        Ok(keys
            .filter(|key| !owners.contains_key(key.as_str()))
            .collect())
    }

    fn fitting(&self, id: &str, name: &str, aliases: &[String]) -> Vec<&Decision> {
        let keys = lookup_forms(id, name, aliases);
        keys.iter()
            .filter_map(|key| self.by_folded_key.get(key))
            .collect()
    }
}

fn all_joined(tables: &[&Decision]) -> Option<Decision> {
    let (&first, rest) = tables.split_first()?;
    rest.iter()
        .try_fold(first.clone(), |all, it| all.joined(it))
}

/// Of all the keys that fit a student.
fn lookup_forms(id: &str, name: &str, aliases: &[String]) -> BTreeSet<String> {
    let names = [id, name]
        .into_iter()
        .chain(aliases.iter().map(String::as_str));
    // A student must not get another's decision by naming a folder `id:4711`.
    let forms = names.map(folded).filter(|key| !key.starts_with(ID_ONLY));
    forms.chain([Decisions::key_of(id)]).collect()
}

fn lookup_form(key: &str) -> String {
    key.strip_prefix(ID_ONLY)
        .map_or_else(|| folded(key), Decisions::key_of)
}
