//! Turns a package's folders into a tree of scores.

use anyhow::{Error, Result, anyhow, bail};

use super::data::GroupFormat;
use super::keys::{Aggregation, OnReject};
use super::reader::{Child, DataFolder};
use crate::assignment::scoring::{Accepts, CheckerScore, Combine, Group, Node, exceeds};

/// The format gives a pass-fail problem no score, so each case is worth 1, as in a plain folder.
pub(super) fn pass_fail(data: &DataFolder) -> Result<Group> {
    for folder in data.with_descendants() {
        if let Some(key) = folder.keys.key_for_scoring_problems() {
            bail!(
                "{}: `{key}` is for scoring problems; remove it, or write `type: scoring` in \
                 problem.yaml",
                folder.file.display()
            );
        }
    }
    let mut root = Group::default();
    for folder in data.subfolders() {
        let worth = if is_ignored(folder, data) { 0.0 } else { 1.0 };
        root.children
            .extend(leaves(folder, worth, CheckerScore::Forbidden));
    }
    Ok(root)
}

/// For a problem with `type: scoring`.
pub(super) fn scored(
    data: &DataFolder,
    format: GroupFormat,
    validator_gives_scores: bool,
) -> Result<Group> {
    match format {
        GroupFormat::Legacy => legacy(data, validator_gives_scores),
        GroupFormat::Current => current(data),
    }
}

/// Scores as the legacy format's default grader does.
fn legacy(folder: &DataFolder, validator_gives_scores: bool) -> Result<Group> {
    let mut group = empty_legacy_group(folder)?;
    let accept_score = folder.keys.accept_score.map_or(1.0, |score| score.0);
    let most = folder
        .keys
        .range
        .map(|range| range.most)
        .filter(|most| most.is_finite());
    for child in &folder.children {
        let node = match *child {
            Child::Case(index) if validator_gives_scores => Node::Case {
                index,
                worth: most.ok_or_else(|| unbounded(folder, "a `range`, like `0 100`"))?,
                checker_score: CheckerScore::Open {
                    default: accept_score,
                },
            },
            Child::Case(index) => Node::Case {
                index,
                worth: accept_score,
                checker_score: CheckerScore::Forbidden,
            },
            Child::Folder(ref inner) if is_ignored(inner, folder) => Node::Group(practice(inner)),
            Child::Folder(ref inner) => Node::Group(legacy(inner, validator_gives_scores)?),
        };
        group.children.push(node);
    }
    let best = group.best_score();
    if let Some(most) = most
        && exceeds(best, most)
    {
        if !validator_gives_scores {
            return Err(too_much(folder, best, most, "range"));
        }
        // Only the range says what such cases can earn, so they share it.
        group.scale_worth(most / best);
    }
    Ok(group)
}

fn empty_legacy_group(folder: &DataFolder) -> Result<Group> {
    let keys = &folder.keys;
    let name = if folder.name.is_empty() {
        "data"
    } else {
        &folder.name
    };
    let mut group = Group {
        name: name.to_owned(),
        accepts: Accepts::IfAll,
        stops_at_failure: keys.on_reject != Some(OnReject::Continue),
        range: keys.range.map(|range| range.least..=range.most),
        ..Group::default()
    };
    for flag in keys.grader_flags() {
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
                folder.file.display()
            ),
        }
    }
    if group.accepts == Accepts::IfAll && keys.has_grader_flag("accept_if_any_accepted") {
        group.accepts = Accepts::IfAny;
    }
    Ok(group)
}

/// Scores as the 2025-09 format does.
fn current(data: &DataFolder) -> Result<Group> {
    refuse_scoring_keys(data)?;
    // If there are no samples, a group that requires them has nothing to fail.
    let mut samples = Group {
        name: "sample".into(),
        is_practice: true,
        ..Group::default()
    };
    let mut secret = None;
    for folder in data.subfolders() {
        if folder.name == "sample" {
            refuse_scoring_keys(folder)?;
            samples = practice(folder);
        } else {
            secret = Some(SecretGroups::new().secret(folder)?);
        }
    }
    Ok(Group {
        children: [samples]
            .into_iter()
            .chain(secret)
            .map(Node::Group)
            .collect(),
        ..Group::default()
    })
}

/// Reads `data/secret` of the 2025-09 format.
struct SecretGroups {
    /// The groups so far that `require_pass` may name.
    pass_fail_groups: Vec<String>,
}

impl SecretGroups {
    fn new() -> Self {
        Self {
            pass_fail_groups: vec!["sample".to_owned()],
        }
    }

    fn secret(&mut self, folder: &DataFolder) -> Result<Group> {
        let aggregation = folder.keys.score_aggregation.unwrap_or(Aggregation::Sum);
        let most = folder.keys.max_score.map_or(Some(100.0), |most| most.0);
        if !folder.subfolders().any(|inner| inner.has_file) {
            return self.group_of_cases(folder, aggregation, most);
        }
        let is_group = |child: &Child| matches!(child, Child::Folder(inner) if inner.has_file);
        if !folder.children.iter().all(is_group) {
            bail!(
                "{} has groups, so every case must lie in a folder with a test_group.yaml; move \
                 the others into one",
                folder.file.with_file_name("").display()
            );
        }

        let is_pass_fail = aggregation == Aggregation::PassFail;
        let mut group = self.empty_group(folder, aggregation, is_pass_fail)?;
        for inner in folder.subfolders() {
            let own_aggregation = inner
                .keys
                .score_aggregation
                .unwrap_or(Aggregation::PassFail);
            let mut own_most = inner.keys.max_score.and_then(|most| most.0);
            if is_pass_fail {
                if own_aggregation != Aggregation::PassFail {
                    bail!(
                        "{}: `secret` is pass-fail, so its groups must be; remove \
                         `score_aggregation`",
                        inner.file.display()
                    );
                }
                let most = most.ok_or_else(|| unbounded(folder, "a `max_score`"))?;
                own_most = Some(most * inner.cases.len() as f64 / folder.cases.len() as f64);
            }
            let child = self.group_of_cases(inner, own_aggregation, own_most)?;
            group.children.push(Node::Group(child));
        }
        let best = group.best_score();
        match most {
            Some(most) if exceeds(best, most) => Err(too_much(folder, best, most, "max_score")),
            _ => Ok(group),
        }
    }

    /// A group that has no groups within it. `most` is None if its score is unbounded.
    fn group_of_cases(
        &mut self,
        folder: &DataFolder,
        aggregation: Aggregation,
        most: Option<f64>,
    ) -> Result<Group> {
        if let Some(nested) = folder.with_descendants()[1..]
            .iter()
            .find(|nested| nested.has_file)
        {
            bail!(
                "{}: only the folders right below data/secret can be groups; move or remove it",
                nested.file.display()
            );
        }
        let most = most.ok_or_else(|| unbounded(folder, "a `max_score`"))?;
        let share = most / folder.cases.len() as f64;
        let needs_all = aggregation != Aggregation::Sum;
        let mut group = self.empty_group(folder, aggregation, needs_all)?;
        group.children = match aggregation {
            Aggregation::PassFail => leaves(folder, share, CheckerScore::Forbidden),
            Aggregation::Sum => leaves(folder, share, CheckerScore::WhenAccepted),
            Aggregation::Min => leaves(folder, most, CheckerScore::WhenAccepted),
        };
        if aggregation == Aggregation::PassFail {
            self.pass_fail_groups.push(folder.name.clone());
        }
        Ok(group)
    }

    /// With `needs_all`, the group scores nothing once a child fails.
    fn empty_group(
        &self,
        folder: &DataFolder,
        aggregation: Aggregation,
        needs_all: bool,
    ) -> Result<Group> {
        let requires = folder.keys.require_pass.clone().unwrap_or_default().0;
        if let Some(name) = requires
            .iter()
            .find(|name| !self.pass_fail_groups.contains(name))
        {
            bail!(
                "{}: `require_pass` names {name:?}, which is not an earlier pass-fail group; \
                 choose from {}",
                folder.file.display(),
                self.pass_fail_groups.join(", ")
            );
        }
        Ok(Group {
            name: folder.name.clone(),
            combine: match aggregation {
                Aggregation::Min => Combine::Min,
                Aggregation::PassFail | Aggregation::Sum => Combine::Sum,
            },
            accepts: if needs_all {
                Accepts::IfAll
            } else {
                Accepts::Always
            },
            stops_at_failure: needs_all,
            requires,
            ..Group::default()
        })
    }
}

/// A leaf for each case at any depth below the folder.
fn leaves(folder: &DataFolder, worth: f64, checker_score: CheckerScore) -> Vec<Node> {
    let leaf = |index| Node::Case {
        index,
        worth,
        checker_score,
    };
    folder.cases.clone().map(leaf).collect()
}

fn is_ignored(folder: &DataFolder, outer: &DataFolder) -> bool {
    folder.name == "sample" && outer.keys.has_grader_flag("ignore_sample")
}

/// Samples that are judged, and earn nothing.
fn practice(samples: &DataFolder) -> Group {
    Group {
        name: samples.name.clone(),
        children: leaves(samples, 0.0, CheckerScore::Ignored),
        accepts: Accepts::IfAll,
        is_practice: true,
        ..Group::default()
    }
}

fn refuse_scoring_keys(folder: &DataFolder) -> Result<()> {
    if let Some(key) = folder.keys.current_scoring_key() {
        bail!(
            "{}: `{key}` belongs to data/secret and its groups; move it there",
            folder.file.display()
        );
    }
    Ok(())
}

fn unbounded(folder: &DataFolder, bound: &str) -> Error {
    anyhow!(
        "{}: an unbounded score is not supported, as a grade needs a maximum; give it {bound}",
        folder.file.display()
    )
}

fn too_much(folder: &DataFolder, best: f64, most: f64, key: &str) -> Error {
    anyhow!(
        "{}: a right solution would score {best}, but `{key}` ends at {most}; fix the scores",
        folder.file.display()
    )
}
