//! A package's folders as a tree of scores.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::groups::{Aggregation, GroupKeys, OnReject};
use crate::assignment::scoring::{Accepts, CheckerScore, Combine, Group, Node, exceeds};

/// A folder below `data/`, or that folder itself, whose name is empty.
pub(super) struct Folder {
    pub name: String,
    /// Where its settings are, or would be.
    pub file: PathBuf,
    pub has_file: bool,
    /// With what it inherits.
    pub keys: GroupKeys,
    pub items: Vec<Item>,
    /// All cases below it.
    pub cases: Range<usize>,
}

pub(super) enum Item {
    Case(usize),
    Folder(Box<Folder>),
}

impl Folder {
    fn folders(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(|item| match item {
            Item::Folder(folder) => Some(&**folder),
            Item::Case(_) => None,
        })
    }

    /// It and those below it at any depth.
    fn tree(&self) -> Vec<&Self> {
        let below = self.folders().flat_map(Self::tree);
        [self].into_iter().chain(below).collect()
    }

    fn leaves(&self, worth: f64, checker_score: CheckerScore) -> Vec<Node> {
        let leaf = |at| Node::Case {
            at,
            worth,
            checker_score,
        };
        self.cases.clone().map(leaf).collect()
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.grader_flags().any(|given| given == flag)
    }

    fn grader_flags(&self) -> impl Iterator<Item = &str> {
        let flags = self.keys.grader_flags.as_deref();
        flags.unwrap_or("").split_whitespace()
    }

    fn place(&self) -> String {
        self.file.display().to_string()
    }
}

/// The format gives such a problem no score, so each case is worth 1, as in a plain folder.
pub(super) fn pass_fail(data: &Folder) -> Result<Group> {
    for folder in data.tree() {
        let flag = ["always_accept", "accept_if_any_accepted"]
            .into_iter()
            .find(|flag| folder.has_flag(flag));
        let score = folder.keys.accept_score.map(|_| "accept_score");
        if let Some(key) = folder.keys.current_scoring_key().or(score).or(flag) {
            bail!(
                "{}: `{key}` is for scoring problems; remove it, or write `type: scoring` in problem.yaml",
                folder.place()
            );
        }
    }
    let leaves = |folder: &Folder| {
        let worth = if is_ignored(folder, data) { 0.0 } else { 1.0 };
        folder.leaves(worth, CheckerScore::Forbidden)
    };
    Ok(Group {
        children: data.folders().flat_map(leaves).collect(),
        ..Group::default()
    })
}

/// As the legacy format's default grader scores.
pub(super) fn legacy(folder: &Folder, validator_gives_scores: bool) -> Result<Group> {
    let keys = &folder.keys;
    let mut group = Group {
        name: match folder.name.as_str() {
            "" => "data".into(),
            name => name.into(),
        },
        accepts: Accepts::IfAll,
        stops_at_failure: keys.on_reject != Some(OnReject::Continue),
        range: keys.range.map(|range| (range.0, range.1)),
        ..Group::default()
    };
    for flag in folder.grader_flags() {
        match flag {
            "sum" => group.combine = Combine::Sum,
            "avg" => group.combine = Combine::Average,
            "min" => group.combine = Combine::Min,
            "max" => group.combine = Combine::Max,
            "always_accept" => group.accepts = Accepts::Always,
            "worst_error" | "first_error" | "no_errors" => group.accepts = Accepts::IfAll,
            "accept_if_any_accepted" | "ignore_sample" => {}
            _ => bail!(
                "{}: {flag:?} is not a flag of the default grader; remove it",
                folder.place()
            ),
        }
    }
    if group.accepts == Accepts::IfAll && folder.has_flag("accept_if_any_accepted") {
        group.accepts = Accepts::IfAny;
    }

    let default = keys.accept_score.map_or(1.0, |score| score.0);
    let most = keys.range.map(|it| it.1).filter(|most| most.is_finite());
    for item in &folder.items {
        group.children.push(match *item {
            Item::Case(at) if validator_gives_scores => {
                let worth = most.with_context(|| unbounded(folder, "a `range`, like `0 100`"))?;
                Node::Case {
                    at,
                    worth,
                    checker_score: CheckerScore::Open { default },
                }
            }
            Item::Case(at) => Node::Case {
                at,
                worth: default,
                checker_score: CheckerScore::Forbidden,
            },
            Item::Folder(ref inner) if is_ignored(inner, folder) => Node::Group(practice(inner)),
            Item::Folder(ref inner) => Node::Group(legacy(inner, validator_gives_scores)?),
        });
    }
    let best = group.best_score();
    if let Some(most) = most.filter(|&most| exceeds(best, most)) {
        ensure!(
            validator_gives_scores,
            too_much(folder, best, most, "range")
        );
        // Only the range says what such cases can earn, so they share it.
        group.scale_worth(most / best);
    }
    Ok(group)
}

/// As the 2025-09 format scores.
pub(super) fn current(data: &Folder) -> Result<Group> {
    let mut root = Group::default();
    let mut pass_fail_groups = vec!["sample".to_owned()];
    refuse_scoring_keys(data)?;
    // Where there are no samples, a group that requires them has nothing to fail.
    root.children.push(Node::Group(Group {
        name: "sample".into(),
        is_practice: true,
        ..Group::default()
    }));
    for folder in data.folders() {
        if folder.name == "sample" {
            refuse_scoring_keys(folder)?;
            root.children[0] = Node::Group(practice(folder));
        } else {
            root.children
                .push(Node::Group(secret(folder, &mut pass_fail_groups)?));
        }
    }
    Ok(root)
}

fn secret(folder: &Folder, pass_fail_groups: &mut Vec<String>) -> Result<Group> {
    let aggregation = folder.keys.score_aggregation.unwrap_or(Aggregation::Sum);
    let most = folder.keys.max_score.map_or(Some(100.0), |most| most.0);
    if !folder.folders().any(|inner| inner.has_file) {
        return of_cases(folder, aggregation, most, pass_fail_groups);
    }
    let is_group = |item: &Item| matches!(item, Item::Folder(inner) if inner.has_file);
    ensure!(
        folder.items.iter().all(is_group),
        "{} has groups, so every case must lie in a folder with a test_group.yaml; move the others into one",
        folder.file.with_file_name("").display()
    );
    let is_pass_fail = aggregation == Aggregation::PassFail;
    let mut group = empty_group(folder, aggregation, is_pass_fail, pass_fail_groups)?;
    for inner in folder.folders() {
        let keys = &inner.keys;
        let own = keys.score_aggregation.unwrap_or(Aggregation::PassFail);
        let mut own_most = keys.max_score.and_then(|most| most.0);
        if is_pass_fail {
            ensure!(
                own == aggregation,
                "{}: `secret` is pass-fail, so its groups must be; remove `score_aggregation`",
                inner.place()
            );
            let most = most.with_context(|| unbounded(folder, "a `max_score`"))?;
            own_most = Some(most * inner.cases.len() as f64 / folder.cases.len() as f64);
        }
        let child = of_cases(inner, own, own_most, pass_fail_groups)?;
        group.children.push(Node::Group(child));
    }
    let best = group.best_score();
    match most.filter(|&most| exceeds(best, most)) {
        Some(most) => bail!(too_much(folder, best, most, "max_score")),
        None => Ok(group),
    }
}

fn of_cases(
    folder: &Folder,
    aggregation: Aggregation,
    most: Option<f64>,
    pass_fail_groups: &mut Vec<String>,
) -> Result<Group> {
    if let Some(nested) = folder.tree()[1..].iter().find(|nested| nested.has_file) {
        bail!(
            "{}: only the folders right below data/secret can be groups; move or remove it",
            nested.place()
        );
    }
    let most = most.with_context(|| unbounded(folder, "a `max_score`"))?;
    let share = most / folder.cases.len() as f64;
    let needs_all = aggregation != Aggregation::Sum;
    let mut group = empty_group(folder, aggregation, needs_all, pass_fail_groups)?;
    group.children = match aggregation {
        Aggregation::PassFail => folder.leaves(share, CheckerScore::Forbidden),
        Aggregation::Sum => folder.leaves(share, CheckerScore::WhenAccepted),
        Aggregation::Min => folder.leaves(most, CheckerScore::WhenAccepted),
    };
    if aggregation == Aggregation::PassFail {
        pass_fail_groups.push(folder.name.clone());
    }
    Ok(group)
}

/// With `needs_all`, it scores nothing once a child fails.
fn empty_group(
    folder: &Folder,
    aggregation: Aggregation,
    needs_all: bool,
    pass_fail_groups: &[String],
) -> Result<Group> {
    let requires = folder.keys.require_pass.clone().unwrap_or_default().0;
    if let Some(name) = requires.iter().find(|it| !pass_fail_groups.contains(it)) {
        bail!(
            "{}: `require_pass` names {name:?}, which is not an earlier pass-fail group; choose from {}",
            folder.place(),
            pass_fail_groups.join(", ")
        );
    }
    Ok(Group {
        name: folder.name.clone(),
        combine: match aggregation {
            Aggregation::Min => Combine::Min,
            Aggregation::PassFail | Aggregation::Sum => Combine::Sum,
        },
        accepts: match needs_all {
            true => Accepts::IfAll,
            false => Accepts::Always,
        },
        stops_at_failure: needs_all,
        requires,
        ..Group::default()
    })
}

fn is_ignored(folder: &Folder, outer: &Folder) -> bool {
    folder.name == "sample" && outer.has_flag("ignore_sample")
}

fn practice(samples: &Folder) -> Group {
    Group {
        name: samples.name.clone(),
        children: samples.leaves(0.0, CheckerScore::Ignored),
        accepts: Accepts::IfAll,
        is_practice: true,
        ..Group::default()
    }
}

fn refuse_scoring_keys(folder: &Folder) -> Result<()> {
    match folder.keys.current_scoring_key() {
        Some(key) => bail!(
            "{}: `{key}` belongs to data/secret and its groups; move it there",
            folder.place()
        ),
        None => Ok(()),
    }
}

fn unbounded(folder: &Folder, bound: &str) -> String {
    format!(
        "{}: an unbounded score is not supported, as a grade needs a maximum; give it {bound}",
        folder.place()
    )
}

fn too_much(folder: &Folder, best: f64, most: f64, key: &str) -> String {
    format!(
        "{}: a right solution would score {best}, but `{key}` ends at {most}; mend the scores",
        folder.place()
    )
}
