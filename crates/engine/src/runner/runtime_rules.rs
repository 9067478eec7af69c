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

const MAX_FINDINGS: usize = 10;

pub fn warnings(
    plans: &[(&Part, &Plan)],
    rules: &Rules,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
    outcome: &mut RuleOutcome,
) -> Result<()> {
    let mut found = Vec::new();
    for (_, plan) in plans {
        let built = with_warnings(plan)
            .map(|plan| tools.builder.build(&plan, launcher))
            .transpose()?;
        let Some(built) = built.filter(|built| built.program.is_some()) else {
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
    outcome
        .findings
        .extend(charged_under(Rule::Warnings, rules, found));
    Ok(())
}

/// The plan with the usual warnings turned on, unless the course has chosen its own.
fn with_warnings(plan: &Plan) -> Option<Plan> {
    let language = plan.language()?;
    let flags = language.definition.compiler.warnings;
    let asks_for_warnings = |flag: &String| {
        flag.starts_with(flags.prefix) && !flag.starts_with("-Wl,") && !flag.starts_with("-Wno-")
    };
    if language.flags.iter().any(asks_for_warnings) {
        plan.with_flags("")
    } else {
        plan.with_flags(flags.usual)
    }
}

/// Keeps each place once, and puts the rule's penalty on the first.
fn charged_under(rule: Rule, rules: &Rules, mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    found.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    found.truncate(MAX_FINDINGS);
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
    /// The leaks, each with its case.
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
            due.retain(|&case| {
                part.cases.contains(&case) && self.cases[case].judging.interactor.is_none()
            });
            due.sort_by_key(|&case| self.cases[case].hidden);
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
                charged_under(Rule::Leaks, rules, leaks)
                    .into_iter()
                    .map(|leak| (case, leak)),
            );
        }
        Ok(found)
    }

    /// The first leaks, with the index of their case in `due`. None if that cannot be told.
    fn of_part(
        &self,
        part: &Part,
        plan: &Plan,
        due: &[usize],
        launcher: &mut Launcher,
    ) -> Result<Option<(usize, Vec<Finding>)>> {
        let fingerprints: Vec<_> = due
            .iter()
            .map(|&case| self.fingerprints.get(case))
            .collect();
        let key = self.tools.cache_key(("leaks", part.digest, fingerprints));
        if let Some(known) = self.store.and_then(|store| store.get(&key)) {
            return Ok(Some(known));
        }
        let cases: Vec<&Case> = due.iter().map(|&case| &self.cases[case]).collect();
        let found = find_leaks(plan, &cases, self.tools, launcher)?;
        if let (Some(store), Some(found)) = (self.store, &found) {
            store.put(&key, found)?;
        }
        Ok(found)
    }
}
