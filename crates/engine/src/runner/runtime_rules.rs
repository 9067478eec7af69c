//! The rules that only a build or a run can decide: warnings and leaks.

use anyhow::Result;
use model::{Finding, Points};
use sandbox::Launcher;
use source::rules::{Rule, RuleOutcome, Rules};

use super::parts::Part;
use super::store::Store;
use crate::assignment::Case;
use crate::judge::find_leaks;
use crate::toolchain::{Plan, Tools};

const MOST_FINDINGS: usize = 10;

pub fn warnings(
    plans: &[(&Part, &Plan)],
    rules: &Rules,
    (tools, launcher): (&Tools<'_>, &mut Launcher),
    outcome: &mut RuleOutcome,
) -> Result<()> {
    let mut found = Vec::new();
    for (_, plan) in plans {
        let warned = plan.language().and_then(|language| {
            let flags = language.definition.compiler.warnings;
            let (start, usual) = (flags.prefix, flags.usual);
            let is_own = |it: &String| {
                it.starts_with(start) && !it.starts_with("-Wl,") && !it.starts_with("-Wno-")
            };
            plan.with_flags(if language.flags.iter().any(is_own) {
                ""
            } else {
                usual
            })
        });
        let built = warned
            .map(|it| tools.builder.build(&it, launcher))
            .transpose()?;
        let Some(built) = built.filter(|it| it.program.is_some()) else {
            outcome.undecided(
                &[Rule::Warnings],
                "only its Makefile builds it, or there is no source",
            );
            continue;
        };
        for warning in built.outcome.warnings {
            // A macro can move a hidden file's text into the message.
            let message = if plan.has_hidden_files() {
                "the compiler warns of this line".to_owned()
            } else {
                warning.message
            };
            found.push(Finding {
                rule: String::new(),
                file: Some(warning.file),
                line: Some(warning.line),
                message,
                penalty: Points::ZERO,
            });
        }
    }
    outcome.findings.extend(under(Rule::Warnings, rules, found));
    Ok(())
}

/// Each place once, and the penalty on the first.
fn under(rule: Rule, rules: &Rules, mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    found.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    found.truncate(MOST_FINDINGS);
    for (index, finding) in found.iter_mut().enumerate() {
        finding.rule = rule.name().to_owned();
        finding.penalty = rules.penalty_of(rule) * f64::from(index == 0);
    }
    found
}

pub struct LeakSearch<'a> {
    pub cases: &'a [Case],
    /// Only these are searched, as a program that fails may well leak.
    pub passed: Vec<usize>,
    pub tools: &'a Tools<'a>,
    pub store: Option<&'a Store>,
    pub fingerprints: &'a [blake3::Hash],
}

impl LeakSearch<'_> {
    /// Each with its case.
    pub fn run(
        &self,
        plans: &[(&Part, &Plan)],
        rules: &Rules,
        launcher: &mut Launcher,
        outcome: &mut RuleOutcome,
    ) -> Result<Vec<(usize, Finding)>> {
        let mut found = Vec::new();
        for (part, plan) in plans {
            let mut due = self.passed.clone();
            due.retain(|&it| {
                part.cases.contains(&it) && self.cases[it].judging.interactor.is_none()
            });
            due.sort_by_key(|&it| self.cases[it].hidden);
            let Some((index, mut leaks)) = self.of_part(part, plan, &due, launcher)? else {
                outcome.undecided(
                    &[Rule::Leaks],
                    "the program does not build or end with a leak checker",
                );
                continue;
            };
            let Some(&case) = due.get(index) else {
                continue;
            };
            for leak in &mut leaks {
                leak.message += &format!(", on {}", self.cases[case].name);
                // A program can put its input into a size or a line.
                if self.cases[case].is_secret() {
                    (leak.file, leak.line) = (None, None);
                    leak.message = "loses memory on a hidden case".to_owned();
                }
            }
            found.extend(
                under(Rule::Leaks, rules, leaks)
                    .into_iter()
                    .map(|it| (case, it)),
            );
        }
        Ok(found)
    }

    fn of_part(
        &self,
        part: &Part,
        plan: &Plan,
        due: &[usize],
        launcher: &mut Launcher,
    ) -> Result<Option<(usize, Vec<Finding>)>> {
        let fingerprints = Vec::from_iter(due.iter().map(|&it| self.fingerprints.get(it)));
        let key = self.tools.cache_key(("leaks", part.digest, fingerprints));
        if let Some(known) = self.store.and_then(|store| store.get(&key)) {
            return Ok(Some(known));
        }
        let cases = Vec::from_iter(due.iter().map(|&it| &self.cases[it]));
        let found = find_leaks(plan, &cases, self.tools, launcher)?;
        if let (Some(store), Some(found)) = (self.store, &found) {
            store.put(&key, found)?;
        }
        Ok(found)
    }
}
