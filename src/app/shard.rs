//! Splits work the same way on every machine, and keeps what `merge` needs to join it.

use std::collections::BTreeMap;
use std::env;
use std::hash::Hash;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use engine::assignment::Assignment;
use engine::judge::Fingerprint;
use engine::runner::{Batch, RawResults};
use grades::report::{OutputFolder, Sources};
use lms::SheetOptions;
use model::text::content_digest;
use model::{ShardStamp, digest_of};
use serde::{Deserialize, Serialize};

use super::options::Options;
use super::publish::RunFormats;
use super::unmarked::SourceChoice;

/// Holds a shard's [`ShardCall`] and its [`RawResults`].
pub const SHARD_FILE: &str = "shard.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N with I from 1 to N, like 2/4")
    }
}

impl Shard {
    /// Items are dealt out in turn.
    pub fn holds(self, item: usize) -> bool {
        item % self.count as usize + 1 == self.index as usize
    }

    pub fn keep_own<T>(self, items: &mut Vec<T>) {
        let mut numbers = 0..;
        items.retain(|_| numbers.next().is_some_and(|item| self.holds(item)));
    }

    /// `submissions` covers what is judged.
    pub(super) fn stamp(self, batch: Batch<'_>, submissions: impl Hash) -> Result<ShardStamp> {
        Ok(ShardStamp {
            index: self.index,
            count: self.count,
            work_digest: work_digest(batch, submissions)?,
        })
    }
}

/// The command that made a shard.
#[derive(Serialize, Deserialize)]
pub struct ShardCall {
    pub options: Options,
    /// Where it was typed.
    pub folder: PathBuf,
    pub marking_digest: String,
    pub sheet: Option<SheetOptions>,
    pub formats: RunFormats,
    /// Of a run. A class has them in a folder.
    #[serde(default)]
    pub sources: Sources,
    pub judged_with: BTreeMap<String, SourceChoice>,
    /// The names of the additions that were laid over the class.
    pub additions: Vec<String>,
}

impl ShardCall {
    pub fn new(options: &Options, assignment: &Assignment) -> Self {
        Self {
            options: options.clone(),
            folder: env::current_dir().unwrap_or_default(),
            marking_digest: marking_digest(assignment),
            sheet: None,
            judged_with: BTreeMap::new(),
            additions: Vec::new(),
            formats: RunFormats::default(),
            sources: Sources::default(),
        }
    }

    pub fn write_with(&self, raw: &RawResults, output: &OutputFolder) -> Result<()> {
        output.write(SHARD_FILE, |out| {
            Ok(serde_json::to_writer(out, &(self, raw))?)
        })
    }
}

/// Covers what turns verdicts into a score.
pub fn marking_digest(assignment: &Assignment) -> String {
    let worths = assignment.cases.iter().map(|case| {
        let points = (case.max_score, case.handed_in_points, case.is_extra_credit);
        (&case.name, &case.group, case.hidden, case.chain, points)
    });
    short_digest((
        Vec::from_iter(worths),
        &assignment.rules,
        &assignment.filter,
    ))
}

/// Equal for the same cases, settings and `submissions`, on any machine.
pub fn work_digest(batch: Batch<'_>, submissions: impl Hash) -> Result<String> {
    let (judge, assignment) = (batch.judge, batch.judge.assignment);
    let cases = batch.workers.map(batch.cases, |case, worker| {
        let program = &case.judging.program;
        let mut supplied = Vec::new();
        for file in &program.supplied {
            supplied.push((&file.name, &file.language, content_digest(&file.path)?));
        }
        let fingerprint = Fingerprint::of(case, &judge.staff, worker)?;
        Ok(digest_of((
            fingerprint.portable,
            (&program.sources, &program.main, &program.hidden),
            supplied,
        )))
    })?;
    let grader = (
        env!("CARGO_PKG_VERSION"),
        judge.sandbox.protection().sandbox,
    );
    let mut languages = assignment.languages.clone();
    // Where a toolchain's folders lie is each machine's own affair.
    for language in languages.values_mut() {
        language.read.fill(PathBuf::new());
    }
    let settings = (marking_digest(assignment), languages);
    Ok(short_digest((grader, cases, settings, submissions)))
}

pub fn short_digest(what: impl Hash) -> String {
    digest_of(what).to_hex()[..24].to_owned()
}
