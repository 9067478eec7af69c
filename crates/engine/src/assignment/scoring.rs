//! From verdicts to points. The groups of both layouts make the same kind of tree.
//!
//! A score is always split among cases, so that a submission's score is the sum of its cases'.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use model::text::printable;
use model::{Points, Verdict};
use serde::{Deserialize, Serialize};

use super::case::Case;

/// How far a score that a checker printed may lie above its maximum, as a share of it.
const ROUNDING: f64 = 1e-6;

/// How a case went.
#[derive(Clone, Copy, Debug)]
pub struct Credit {
    pub verdict: Verdict,
    pub partial: Option<Partial>,
}

/// A checker's own score for a case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Partial {
    /// From 0 to 1.
    Share(f64),
    /// From 0 to what the case is worth, or its group where the lowest case decides.
    Points(f64),
    /// As the course's own grader gives it, which may be below 0 or above `out_of`. Where `out_of`
    /// is 0, the score counts as it is.
    Score { score: f64, out_of: f64 },
}

/// What a checker's score means for a case.
#[derive(Clone, Copy, Debug)]
pub(super) enum CheckerScore {
    Ignored,
    Forbidden,
    /// Up to the case's worth, for an accepted answer.
    WhenAccepted,
    /// Up to the case's worth, for a wrong answer too.
    Always,
    /// Only the group's range bounds it. If the checker gives none, the case scores `default`.
    Open {
        default: f64,
    },
}

#[derive(Debug)]
pub(super) enum Node {
    Case {
        /// Among all cases, whatever the filter.
        index: usize,
        worth: f64,
        checker_score: CheckerScore,
    },
    Group(Group),
}

impl Node {
    fn is_practice(&self) -> bool {
        matches!(self, Self::Group(group) if group.is_practice)
    }
}

/// How a group's score follows from its children's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Combine {
    #[default]
    Sum,
    Average,
    Min,
    Max,
}

/// When a group is accepted. One that is not scores nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Accepts {
    #[default]
    Always,
    IfAll,
    IfAny,
}

#[derive(Debug, Default)]
pub(super) struct Group {
    pub name: String,
    pub children: Vec<Node>,
    pub combine: Combine,
    pub accepts: Accepts,
    /// What follows the first failure does not count.
    pub stops_at_failure: bool,
    /// It is judged, but does not count for its parent.
    pub is_practice: bool,
    /// Earlier groups that must be accepted.
    pub requires: Vec<String>,
    /// The scores that it may get.
    pub range: Option<RangeInclusive<f64>>,
}

impl Group {
    pub(crate) fn best_score(&self) -> f64 {
        self.perfect().score
    }

    pub(crate) fn scale_worth(&mut self, factor: f64) {
        for child in &mut self.children {
            match child {
                Node::Case { worth, .. } => *worth *= factor,
                Node::Group(group) => group.scale_worth(factor),
            }
        }
    }

    fn perfect(&self) -> Split {
        // With no credits there is no checker's score, and so no error.
        let outcome = Tally::default().score_group(self);
        outcome.map(|outcome| outcome.split).unwrap_or_default()
    }

    fn combined(&self, children: Vec<Outcome>) -> Split {
        let scores = children.iter().map(|child| child.split.score);
        match self.combine {
            Combine::Min => self.split_evenly(scores.reduce(f64::min).unwrap_or(0.0)),
            Combine::Max => self.split_evenly(scores.reduce(f64::max).unwrap_or(0.0)),
            Combine::Sum => Split::sum_divided_by(1.0, children),
            Combine::Average => Split::sum_divided_by(children.len().max(1) as f64, children),
        }
    }

    fn split_evenly(&self, score: f64) -> Split {
        let cases = self.counted_cases();
        let points = score / cases.len() as f64;
        let parts = cases
            .into_iter()
            .map(|case| Part { case, points })
            .collect();
        Split { score, parts }
    }

    fn counted_cases(&self) -> Vec<usize> {
        let mut cases = Vec::new();
        for child in &self.children {
            match child {
                Node::Case { index, .. } => cases.push(*index),
                Node::Group(group) if group.is_practice => {}
                Node::Group(group) => cases.extend(group.counted_cases()),
            }
        }
        cases
    }

    /// Whether any one failure loses all of its score, so that the rest is not worth running.
    fn is_chain(&self) -> bool {
        let is_link = |child: &Node| match child {
            Node::Case { .. } => true,
            Node::Group(group) => !group.is_practice && group.is_chain(),
        };
        self.accepts == Accepts::IfAll && self.stops_at_failure && self.children.iter().all(is_link)
    }

    /// A chain's number is the index of its first case.
    fn mark_chains(&self, chains: &mut [Option<usize>]) {
        if self.is_chain() {
            let cases = self.counted_cases();
            for &case in &cases {
                chains[case] = Some(cases[0]);
            }
            return;
        }
        for child in &self.children {
            if let Node::Group(group) = child {
                group.mark_chains(chains);
            }
        }
    }
}

/// A score, and how it is split among cases.
#[derive(Default)]
struct Split {
    score: f64,
    parts: Vec<Part>,
}

struct Part {
    case: usize,
    points: f64,
}

impl Split {
    fn sum_divided_by(divisor: f64, children: Vec<Outcome>) -> Self {
        let sum: f64 = children.iter().map(|child| child.split.score).sum();
        let mut parts: Vec<Part> = children
            .into_iter()
            .flat_map(|child| child.split.parts)
            .collect();
        for part in &mut parts {
            part.points /= divisor;
        }
        Self {
            score: sum / divisor,
            parts,
        }
    }
}

/// How a case or a group went.
struct Outcome {
    is_accepted: bool,
    /// Whether the filter kept any of its cases.
    was_judged: bool,
    split: Split,
}

/// One pass over the tree. A case with no credit counts as perfect.
#[derive(Default)]
struct Tally<'a> {
    /// For each of all the cases, its name and its credit if it was judged.
    credits: Vec<Option<(&'a str, Credit)>>,
    checks_ranges: bool,
    accepted_groups: HashSet<&'a str>,
}

impl<'a> Tally<'a> {
    fn score_node(&mut self, node: &'a Node) -> Result<Outcome, String> {
        match *node {
            Node::Group(ref group) => self.score_group(group),
            Node::Case {
                index,
                worth,
                checker_score,
            } => self.score_case(index, worth, checker_score),
        }
    }

    fn score_case(&self, case: usize, worth: f64, rule: CheckerScore) -> Result<Outcome, String> {
        let credit = self.credits.get(case).copied().flatten();
        let points = match credit {
            None => worth,
            Some((name, credit)) => points_for(credit, worth, rule)
                .map_err(|error| format!("on case {}, the checker {error}", printable(name)))?,
        };
        Ok(Outcome {
            is_accepted: credit.is_none_or(|(_, credit)| credit.verdict.passed()),
            was_judged: credit.is_some(),
            split: Split {
                score: points,
                parts: vec![Part { case, points }],
            },
        })
    }

    fn score_group(&mut self, group: &'a Group) -> Result<Outcome, String> {
        let mut counted = self.score_counted_children(group)?;
        let was_judged = counted.iter().any(|child| child.was_judged);
        // A case that the filter left out counts as perfect, and must not become the best one.
        if was_judged && group.combine == Combine::Max {
            counted.retain(|child| child.was_judged);
        }
        let is_accepted = self.accepts(group, &counted);
        let mut split = Split::default();
        if is_accepted {
            self.accepted_groups.insert(&group.name);
            split = group.combined(counted);
            self.check_range(group, split.score)?;
        }
        Ok(Outcome {
            is_accepted,
            was_judged,
            split,
        })
    }

    fn score_counted_children(&mut self, group: &'a Group) -> Result<Vec<Outcome>, String> {
        let mut counted = Vec::with_capacity(group.children.len());
        for child in &group.children {
            // A practice group is scored too, since a later group may require it.
            let outcome = self.score_node(child)?;
            if child.is_practice() {
                continue;
            }
            let is_last = group.stops_at_failure && !outcome.is_accepted;
            counted.push(outcome);
            if is_last {
                break;
            }
        }
        Ok(counted)
    }

    fn accepts(&self, group: &Group, counted: &[Outcome]) -> bool {
        // A pass without credits may cover one group alone, and so not those that it requires.
        let is_met = |name: &String| self.accepted_groups.contains(name.as_str());
        if !self.credits.is_empty() && !group.requires.iter().all(is_met) {
            return false;
        }
        match group.accepts {
            Accepts::Always => true,
            Accepts::IfAll => counted.iter().all(|child| child.is_accepted),
            Accepts::IfAny => counted.iter().any(|child| child.is_accepted),
        }
    }

    fn check_range(&self, group: &Group, score: f64) -> Result<(), String> {
        match &group.range {
            Some(range) if self.checks_ranges && is_outside(score, range) => Err(format!(
                "the group {} scores {score}, outside its range of {} to {}",
                printable(&group.name),
                range.start(),
                range.end()
            )),
            _ => Ok(()),
        }
    }
}

/// Whether `score` is greater than `most` by more than rounding explains.
pub(super) fn exceeds(score: f64, most: f64) -> bool {
    score > most + ROUNDING * most.abs().max(1.0)
}

pub(super) fn is_outside(score: f64, range: &RangeInclusive<f64>) -> bool {
    exceeds(score, *range.end()) || exceeds(*range.start(), score)
}

/// An error completes "the checker ...".
fn points_for(credit: Credit, worth: f64, rule: CheckerScore) -> Result<f64, String> {
    let is_accepted = credit.verdict.passed();
    let was_checked = is_accepted || credit.verdict == Verdict::WrongAnswer;
    let partial = if was_checked { credit.partial } else { None };
    let all_or_nothing = |points| Ok(if is_accepted { points } else { 0.0 });
    match (rule, partial) {
        (CheckerScore::Open { default }, None) => all_or_nothing(default),
        (CheckerScore::Ignored, _) | (_, None) => all_or_nothing(worth),
        (CheckerScore::Forbidden, Some(_)) => {
            Err("gave a score, but the case is pass or fail".into())
        }
        (CheckerScore::Open { .. }, Some(_)) if !is_accepted => Ok(0.0),
        (CheckerScore::Open { .. }, Some(partial)) => partial.without_maximum(),
        (CheckerScore::WhenAccepted, Some(_)) if !is_accepted => {
            Err("gave a score to an answer that it rejected".into())
        }
        (CheckerScore::WhenAccepted | CheckerScore::Always, Some(partial)) => partial.out_of(worth),
    }
}

impl Partial {
    fn out_of(self, worth: f64) -> Result<f64, String> {
        let is_within = |value: f64, most: f64| value >= 0.0 && !exceeds(value, most);
        match self {
            Self::Score { score, out_of } if out_of > 0.0 => Ok(score * (worth / out_of)),
            Self::Score { score, .. } => Ok(score),
            Self::Share(share) if is_within(share, 1.0) => Ok(worth * share.min(1.0)),
            Self::Share(share) => Err(format!("gave a share of {share}; it may give 0 to 1")),
            Self::Points(points) if is_within(points, worth) => Ok(points.min(worth)),
            Self::Points(points) => Err(format!("gave {points} points; it may give 0 to {worth}")),
        }
    }

    fn without_maximum(self) -> Result<f64, String> {
        match self {
            Self::Share(_) => {
                Err("gave a share of a case that has no maximum; it must write score.txt".into())
            }
            Self::Score { score, .. } => Ok(score),
            Self::Points(points) if points.is_finite() && points >= 0.0 => Ok(points),
            Self::Points(points) => Err(format!("gave {points} points; it may give 0 or more")),
        }
    }
}

/// The tree of all cases, as seen through the filter.
#[derive(Debug)]
pub(super) struct Scoring {
    root: Group,
    /// For each of all the cases, whether the filter kept it.
    kept: Vec<bool>,
}

pub(super) struct Score {
    pub is_accepted: bool,
    /// For each case that the filter kept.
    pub points: Vec<Points>,
}

impl Scoring {
    pub fn new(root: Group, kept: Vec<bool>) -> Self {
        Self { root, kept }
    }

    /// `cases` are those that the filter kept.
    pub fn set_worths_and_chains(&self, cases: &mut [Case]) {
        for (case, worth) in cases
            .iter_mut()
            .zip(self.points_of_kept(self.root.perfect()))
        {
            case.max_score = worth;
        }
        let mut chains = vec![None; self.kept.len()];
        self.root.mark_chains(&mut chains);
        for (case, chain) in cases.iter_mut().zip(self.only_kept(chains)) {
            case.chain = chain;
        }
    }

    /// `cases` are those that the filter kept, and each has a credit.
    pub fn score(&self, cases: &[Case], credits: &[Credit]) -> Result<Score, String> {
        let count = self.kept.iter().filter(|&&is_kept| is_kept).count();
        if credits.len() != count || cases.len() != count {
            return Err(format!(
                "{} results cannot score {count} cases",
                credits.len()
            ));
        }
        let names = cases.iter().map(|case| case.name.as_str());
        let mut judged = names.zip(credits.iter().copied());
        let mut tally = Tally {
            checks_ranges: count == self.kept.len(),
            ..Tally::default()
        };
        for &is_kept in &self.kept {
            tally
                .credits
                .push(if is_kept { judged.next() } else { None });
        }
        let outcome = tally.score_group(&self.root)?;
        Ok(Score {
            is_accepted: outcome.is_accepted,
            points: self.points_of_kept(outcome.split),
        })
    }

    fn points_of_kept(&self, split: Split) -> Vec<Points> {
        let mut points = vec![Points::ZERO; self.kept.len()];
        for part in split.parts {
            points[part.case] = Points(part.points);
        }
        self.only_kept(points).collect()
    }

    fn only_kept<T>(&self, all: Vec<T>) -> impl Iterator<Item = T> {
        let with_flags = all.into_iter().zip(&self.kept);
        with_flags.filter_map(|(item, is_kept)| is_kept.then_some(item))
    }
}
