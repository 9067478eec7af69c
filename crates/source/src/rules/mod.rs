//! The course's rules, checked on a submission's files and parsed source.

mod cpp;
mod evidence;
mod java;
mod outcome;
mod python;
mod settings;
#[cfg(test)]
mod tests;
mod upload;

use anyhow::Result;
use evidence::{Sightings, Spot};
use model::text::plural;
pub use outcome::{RuleOutcome, Subject};
use settings::Construct;
pub use settings::{Forbidden, Rule, Rules};

use crate::syntax::{Grammar, Reader, Unread};

const MOST_FINDINGS_PER_RULE: usize = 10;

/// Fails only where a file of the subject cannot be read.
pub fn check(rules: &Rules, subject: &Subject) -> Result<RuleOutcome> {
    let mut outcome = RuleOutcome::default();
    check_languages(rules, subject, &mut outcome);
    upload::check(rules, subject, &mut outcome);
    if rules.on_source().next().is_some() {
        let evidence = gather(rules, subject)?;
        report_uses(&evidence, &mut outcome);
        match &evidence.unread {
            Some(cause) => outcome.undecided(&Vec::from_iter(rules.on_source()), cause),
            None => report_requirements(rules, &evidence, &mut outcome),
        }
    }
    for (rule, penalty) in &rules.penalty {
        let mut findings = outcome.findings.iter_mut();
        if let Some(first) = findings.find(|finding| finding.rule == rule.name()) {
            first.penalty = penalty.0;
        }
    }
    Ok(outcome)
}

fn check_languages(rules: &Rules, subject: &Subject, outcome: &mut RuleOutcome) {
    if rules.languages.is_empty() {
        return;
    }
    if subject.languages.is_empty() {
        outcome.undecided(&[Rule::Languages], "there is no source");
    }
    let mut others = subject.languages.iter();
    if let Some(other) = others.find(|language| !rules.languages.contains(language)) {
        let allowed = rules.languages.join(" or ");
        let message = format!("written in {other}; the course takes {allowed}");
        outcome.broken(Rule::Languages, None, message);
    }
}

fn gather<'a>(rules: &Rules, subject: &Subject<'a>) -> Result<Sightings<'a>> {
    let mut evidence = Sightings::default();
    let mut reader = Reader::new(subject.root, subject.files);
    let sources_in = |grammars: &[Grammar]| -> Vec<&'a str> {
        let fits =
            |file: &&str| (subject.grammar_of)(file).is_some_and(|it| grammars.contains(&it));
        (subject.sources.iter().map(String::as_str).filter(fits)).collect()
    };
    let units = sources_in(&[Grammar::C, Grammar::Cpp]);
    let (classes, scripts) = (sources_in(&[Grammar::Java]), sources_in(&[Grammar::Python]));

    let scanned = cpp::scan(rules, &units, subject, &mut reader, &mut evidence)
        .and_then(|()| java::scan(rules, &classes, &mut reader, &mut evidence))
        .and_then(|()| python::scan(rules, &scripts, &mut reader, &mut evidence));
    evidence.unread = match scanned {
        Err(Unread::Failed(error)) => return Err(error),
        Err(Unread::PastLimit(cause)) => Some(cause),
        Ok(()) if subject.sources.is_empty() => Some("there is no source".to_owned()),
        Ok(()) => (units.is_empty() && classes.is_empty() && scripts.is_empty()
            || subject.has_unparsed_language)
            .then(|| "only C, C++, Java and Python are parsed".to_owned()),
    };
    Ok(evidence)
}

fn report_uses(evidence: &Sightings, outcome: &mut RuleOutcome) {
    for rule in [
        Rule::StlContainers,
        Rule::ForbidHeaders,
        Rule::ForbidFunctions,
    ] {
        let of_rule = || evidence.uses.iter().filter(|it| it.rule == rule);
        let certain: Vec<_> = of_rule().filter(|it| it.doubt.is_none()).collect();
        for (index, found) in certain.iter().enumerate().take(MOST_FINDINGS_PER_RULE) {
            let mut message = format!("{}, which the course forbids", found.what);
            let left = certain.len() - index - 1;
            if index + 1 == MOST_FINDINGS_PER_RULE && left > 0 {
                message += &format!(" (and {})", plural(left, "more place"));
            }
            outcome.broken(rule, Some(&found.place), message);
        }
        if certain.is_empty()
            && let Some(found) = of_rule().next()
            && let Some(doubt) = found.doubt
        {
            let Spot { file, line } = found.place;
            let cause = format!("{file}:{line} {}, but {doubt}", found.what);
            outcome.undecided(&[rule], &cause);
        }
    }
}

fn report_requirements(rules: &Rules, evidence: &Sightings, outcome: &mut RuleOutcome) {
    let mut report_missing = |rule, word: &str, what: &str| {
        if let Some(doubt) = evidence.doubtful_words.get(word) {
            outcome.undecided(&[rule], &format!("no {what} is seen, but {doubt}"));
        } else {
            let message = format!("defines no {what}, which the course requires");
            outcome.broken(rule, None, message);
        }
    };
    for construct in [Construct::Class, Construct::Struct, Construct::Template] {
        if rules.require.contains(&construct) && !evidence.constructs.contains(&construct) {
            let rule = Rule::from(construct);
            report_missing(rule, rule.name(), rule.name());
        }
    }
    for typed in &rules.require_functions {
        if !evidence.defines(typed) {
            let name = evidence::last_segment(typed);
            report_missing(Rule::RequireFunctions, name, &format!("function {typed}"));
        }
    }
}
