//! Splits work the same way on every machine, and records what `merge` needs to join it.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::flags::Flags;
use crate::assignment::{Assignment, Case, Partial};
use crate::judge::Judge;
use crate::model::ShardStamp;
use crate::runner::map_in_parallel;
use crate::toolchain::content_digest;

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

    pub fn part_of<T>(self, items: Vec<T>) -> Vec<T> {
        items
            .into_iter()
            .enumerate()
            .filter(|(item, _)| self.holds(*item))
            .map(|(_, value)| value)
            .collect()
    }

    pub fn stamp(self, work_digest: String, call: &Call) -> Result<ShardStamp> {
        let call = serde_json::to_value(call).context("a shard's paths must be UTF-8")?;
        Ok(ShardStamp {
            index: self.index,
            count: self.count,
            work_digest,
            call,
        })
    }
}

/// Undoes [`Shard::part_of`], given all parts in order.
pub fn deal_back<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let total = parts.iter().map(Vec::len).sum();
    let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
    let mut items = Vec::with_capacity(total);
    while items.len() < total {
        items.extend(parts.iter_mut().filter_map(Iterator::next));
    }
    items
}

#[derive(Default, Serialize, Deserialize)]
pub struct Call {
    /// The flags that choose and judge the cases.
    pub words: Vec<String>,
    /// Where they were typed.
    pub folder: PathBuf,
    pub marking_digest: String,
    pub class: Option<PathBuf>,
    pub worksheet: Option<PathBuf>,
    pub column: Option<String>,
    pub scale: bool,
    pub gradescope: bool,
    /// For `run`: a checker's score of each case.
    pub partials: Vec<Option<Partial>>,
    /// For `grade`: each student's folder below `sources/`.
    pub stems: Vec<String>,
    /// For `grade`: each student's id with what the staff must mend.
    pub faults: Vec<(String, String)>,
}

impl Call {
    pub fn new(flags: &Flags, assignment: &Assignment) -> Self {
        let folder = std::env::current_dir().unwrap_or_default();
        Self {
            words: flags.words(),
            folder,
            marking_digest: marking_digest(assignment),
            ..Self::default()
        }
    }
}

/// Covers what turns verdicts into a score.
pub fn marking_digest(assignment: &Assignment) -> String {
    let worth = |case: &Case| {
        format!(
            "{:?}",
            (
                &case.name,
                &case.group,
                case.hidden,
                case.max_score,
                case.chain,
                case.handed_in_points
            )
        )
    };
    let cases: Vec<String> = assignment.cases.iter().map(worth).collect();
    short_digest(&format!(
        "{:?}",
        (cases, &assignment.rules, &assignment.filter)
    ))
}

/// Equal for the same cases, settings and `submissions`, on any machine.
pub fn work_digest(judge: &Judge<'_>, jobs: usize, submissions: &str) -> Result<String> {
    let assignment = judge.assignment;
    let cases = map_in_parallel(judge, jobs, &assignment.cases, |case, bench| {
        let program = &case.judging.program;
        let supplied = program
            .supplied
            .iter()
            .map(|file| Ok((&file.name, &file.language, content_digest(&file.path)?)));
        Ok(format!(
            "{:?}",
            (
                judge.portable_digest(case, bench)?,
                &program.sources,
                supplied.collect::<Result<Vec<_>>>()?
            )
        ))
    })?;
    let grader = (
        env!("CARGO_PKG_VERSION"),
        judge.sandbox.protection().sandbox,
    );
    Ok(short_digest(&format!(
        "{:?}",
        (
            grader,
            cases,
            marking_digest(assignment),
            &assignment.languages,
            submissions
        )
    )))
}

pub fn short_digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_deal_back_into_the_whole() {
        for (items, count) in [(0, 2), (1, 3), (7, 3), (9, 3), (5, 1)] {
            let whole: Vec<u32> = (0..items).collect();
            let parts = (1..=count).map(|index| Shard { index, count }.part_of(whole.clone()));
            assert_eq!(deal_back(parts.collect()), whole);
        }
    }
}
