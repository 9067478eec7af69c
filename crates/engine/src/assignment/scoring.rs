//! From verdicts to points. Groups of either layout make one kind of tree.

use std::collections::HashSet;

use model::text::printable;
use model::{Points, Verdict};
use serde::{Deserialize, Serialize};

use super::Case;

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
    /// Only the group's range bounds it. Where the checker gives none, the case scores this.
    Open {
        default: f64,
    },
}

#[derive(Debug)]
pub(super) enum Node {
    /// `at` counts among all cases, whatever the filter.
    Case {
        at: usize,
        worth: f64,
        checker_score: CheckerScore,
    },
    Group(Group),
}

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
    /// It is judged, but its parent takes no notice.
    pub is_practice: bool,
    /// Earlier groups that must be accepted.
    pub requires: Vec<String>,
    /// The lowest and the highest score that it may get.
    pub range: Option<(f64, f64)>,
}

struct Scored {
    accepted: bool,
    /// Whether the filter kept any of its cases.
    judged: bool,
    score: f64,
    /// The score, split among the cases.
    parts: Vec<(usize, f64)>,
}

/// One pass over the tree. A case with no credit counts as perfect.
#[derive(Default)]
struct Tally<'a> {
    credits: Vec<Option<(&'a str, Credit)>>,
    checks_ranges: bool,
    accepted_groups: HashSet<&'a str>,
}

impl<'a> Tally<'a> {
    fn node(&mut self, node: &'a Node) -> Result<Scored, String> {
        let (at, worth, rule) = match *node {
            Node::Group(ref group) => return self.group(group),
            Node::Case {
                at,
                worth,
                checker_score,
            } => (at, worth, checker_score),
        };
        let credit = self.credits.get(at).copied().flatten();
        let score = credit.map_or(Ok(worth), |(name, credit)| {
            case_score(credit, worth, rule)
                .map_err(|fault| format!("on case {}, the checker {fault}", printable(name)))
        })?;
        Ok(Scored {
            accepted: credit.is_none_or(|(_, credit)| credit.verdict.passed()),
            judged: credit.is_some(),
            score,
            parts: vec![(at, score)],
        })
    }

    fn group(&mut self, group: &'a Group) -> Result<Scored, String> {
        let mut counted = Vec::with_capacity(group.children.len());
        for child in &group.children {
            let outcome = self.node(child)?;
            let stops = group.stops_at_failure && !outcome.accepted;
            if !child.is_practice() {
                counted.push(outcome);
                if stops {
                    break;
                }
            }
        }
        let judged = counted.iter().any(|child| child.judged);
        if judged && group.combine == Combine::Max {
            counted.retain(|child| child.judged);
        }
        let is_met = |name: &String| self.accepted_groups.contains(name.as_str());
        let accepted = (self.credits.is_empty() || group.requires.iter().all(is_met))
            && match group.accepts {
                Accepts::Always => true,
                Accepts::IfAll => counted.iter().all(|child| child.accepted),
                Accepts::IfAny => counted.iter().any(|child| child.accepted),
            };
        if !accepted {
            return Ok(Scored {
                accepted,
                judged,
                score: 0.0,
                parts: Vec::new(),
            });
        }
        self.accepted_groups.insert(&group.name);
        let (score, parts) = group.combined(counted);
        if let Some((least, most)) = group.range.filter(|_| self.checks_ranges)
            && (exceeds(score, most) || exceeds(least, score))
        {
            return Err(format!(
                "the group {} scores {score}, outside its range of {least} to {most}",
                printable(&group.name)
            ));
        }
        Ok(Scored {
            accepted,
            judged,
            score,
            parts,
        })
    }
}

pub(super) fn exceeds(score: f64, most: f64) -> bool {
    score > most + ROUNDING * most.abs().max(1.0)
}

fn case_score(credit: Credit, worth: f64, rule: CheckerScore) -> Result<f64, String> {
    use CheckerScore::{Always, Forbidden, Ignored, Open, WhenAccepted};
    let accepted = credit.verdict.passed();
    let partial = credit
        .partial
        .filter(|_| accepted || credit.verdict == Verdict::WrongAnswer);
    match (partial, rule) {
        (None, _) | (_, Ignored | Open { .. }) if !accepted => Ok(0.0),
        (None, Open { default }) => Ok(default),
        (None, _) | (_, Ignored) => Ok(worth),
        (_, Forbidden) => Err("gave a score, but the case is pass or fail".into()),
        (_, WhenAccepted) if !accepted => Err("gave a score to an answer that it rejected".into()),
        (Some(Partial::Share(_)), Open { .. }) => {
            Err("gave a share of a case that has no maximum; it must write score.txt".into())
        }
        (Some(Partial::Points(points)), Open { .. }) => (points.is_finite() && points >= 0.0)
            .then_some(points)
            .ok_or_else(|| format!("gave {points} points; it may give 0 or more")),
        (Some(Partial::Share(share)), WhenAccepted | Always) => (share >= 0.0
            && !exceeds(share, 1.0))
        .then(|| worth * share.min(1.0))
        .ok_or_else(|| format!("gave a share of {share}; it may give 0 to 1")),
        (Some(Partial::Points(points)), WhenAccepted | Always) => (points >= 0.0
            && !exceeds(points, worth))
        .then(|| points.min(worth))
        .ok_or_else(|| format!("gave {points} points; it may give 0 to {worth}")),
    }
}

impl Node {
    fn is_practice(&self) -> bool {
        matches!(self, Self::Group(group) if group.is_practice)
    }
}

impl Group {
    fn combined(&self, children: Vec<Scored>) -> (f64, Vec<(usize, f64)>) {
        let scores = children.iter().map(|child| child.score);
        let pooled = match self.combine {
            Combine::Min => scores.reduce(f64::min),
            Combine::Max => scores.reduce(f64::max),
            Combine::Sum | Combine::Average => {
                let count = if self.combine == Combine::Sum {
                    1
                } else {
                    children.len().max(1)
                };
                let score = scores.sum::<f64>() / count as f64;
                let parts = children.into_iter().flat_map(|child| child.parts);
                return (
                    score,
                    parts.map(|(at, part)| (at, part / count as f64)).collect(),
                );
            }
        };
        let (score, cases) = (pooled.unwrap_or(0.0), self.counted_cases());
        let share = score / cases.len() as f64;
        (score, cases.into_iter().map(|at| (at, share)).collect())
    }

    fn counted_cases(&self) -> Vec<usize> {
        let mut cases = Vec::new();
        for child in self.children.iter().filter(|child| !child.is_practice()) {
            match child {
                Node::Case { at, .. } => cases.push(*at),
                Node::Group(group) => cases.extend(group.counted_cases()),
            }
        }
        cases
    }

    fn perfect(&self) -> (f64, Vec<(usize, f64)>) {
        // With no credits there is no checker's score to be at fault.
        let outcome = Tally::default().group(self);
        outcome.map_or((0.0, Vec::new()), |outcome| (outcome.score, outcome.parts))
    }

    pub fn best_score(&self) -> f64 {
        self.perfect().0
    }

    pub fn scale_worth(&mut self, factor: f64) {
        for child in &mut self.children {
            match child {
                Node::Case { worth, .. } => *worth *= factor,
                Node::Group(group) => group.scale_worth(factor),
            }
        }
    }

    /// Whether any one failure loses it all, and makes the rest not worth running.
    fn is_chain(&self) -> bool {
        (self.accepts == Accepts::IfAll && self.stops_at_failure)
            && self.children.iter().all(|child| match child {
                Node::Case { .. } => true,
                Node::Group(group) => !group.is_practice && group.is_chain(),
            })
    }

    /// A chain is numbered by its first case.
    fn mark_chains(&self, chains: &mut [Option<usize>]) {
        if self.is_chain() {
            let cases = self.counted_cases();
            return cases.iter().for_each(|&at| chains[at] = Some(cases[0]));
        }
        for child in &self.children {
            if let Node::Group(group) = child {
                group.mark_chains(chains);
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Scoring {
    root: Group,
    /// For each of all the cases, whether the filter kept it.
    kept: Vec<bool>,
}

pub(super) struct Judgement {
    pub accepted: bool,
    pub points: Vec<Points>,
}

impl Scoring {
    /// Also tells the kept `cases` their worth and their chain.
    pub fn new(root: Group, kept: Vec<bool>, cases: &mut [Case]) -> Self {
        let scoring = Self { root, kept };
        let mut chains = vec![None; scoring.kept.len()];
        scoring.root.mark_chains(&mut chains);
        let worths = scoring.points(scoring.root.perfect().1);
        for ((case, worth), chain) in cases.iter_mut().zip(worths).zip(scoring.of_kept(chains)) {
            (case.max_score, case.chain) = (worth, chain);
        }
        scoring
    }

    pub fn judge(&self, cases: &[Case], credits: &[Credit]) -> Result<Judgement, String> {
        let count = self.kept.iter().filter(|&&kept| kept).count();
        if credits.len() != count || cases.len() != count {
            return Err(format!(
                "{} results cannot score {count} cases",
                credits.len()
            ));
        }
        let mut named = cases
            .iter()
            .map(|case| case.name.as_str())
            .zip(credits.iter().copied());
        let mut tally = Tally {
            credits: self
                .kept
                .iter()
                .map(|&kept| kept.then(|| named.next())?)
                .collect(),
            checks_ranges: count == self.kept.len(),
            accepted_groups: HashSet::new(),
        };
        let outcome = tally.group(&self.root)?;
        Ok(Judgement {
            accepted: outcome.accepted,
            points: self.points(outcome.parts),
        })
    }

    fn points(&self, parts: Vec<(usize, f64)>) -> Vec<Points> {
        let mut points = vec![Points::ZERO; self.kept.len()];
        for (at, part) in parts {
            points[at] = Points(part);
        }
        self.of_kept(points).collect()
    }

    fn of_kept<T>(&self, all: Vec<T>) -> impl Iterator<Item = T> {
        (all.into_iter().zip(&self.kept)).filter_map(|(item, kept)| kept.then_some(item))
    }
}
