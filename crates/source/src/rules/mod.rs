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
use evidence::{Evidence, Location};
use model::notebook::{CodeReader, place_in_words};
use model::text::plural;
pub use outcome::{RuleOutcome, Subject};
use settings::Construct;
pub use settings::{Forbidden, Rule, Rules};

use crate::syntax::{Grammar, ReadError, SourceReader};

const MAX_FINDINGS_PER_RULE: usize = 10;

/// Fails only where a file of the subject cannot be read.
pub fn check(rules: &Rules, subject: &Subject) -> Result<RuleOutcome> {
    let mut outcome = RuleOutcome::default();
    check_languages(rules, subject, &mut outcome);
    upload::check(rules, subject, &mut outcome);
    if rules.on_source().next().is_some() {
        let evidence = gather(rules, subject)?;
        for rule in [
            Rule::StlContainers,
            Rule::ForbidHeaders,
            Rule::ForbidFunctions,
        ] {
            report_uses(rule, &evidence, subject, &mut outcome);
        }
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

fn gather<'a>(rules: &Rules, subject: &Subject<'a>) -> Result<Evidence<'a>> {
    let mut evidence = Evidence::default();
    evidence.unread = match scan(rules, subject, &mut evidence) {
        Err(ReadError::Failed(error)) => return Err(error),
        Err(ReadError::OverLimit(cause)) => Some(cause),
        Ok(()) => why_not_all_parsed(subject).map(str::to_owned),
    };
    Ok(evidence)
}

fn scan<'a>(
    rules: &Rules,
    subject: &Subject<'a>,
    evidence: &mut Evidence<'a>,
) -> Result<(), ReadError> {
    let reader = &mut SourceReader::new(subject.root, subject.files);
    let c_files = subject.sources_in(&[Grammar::C, Grammar::Cpp]);
    cpp::scan(rules, &c_files, subject, reader, evidence)?;
    let java_files = subject.sources_in(&[Grammar::Java]);
    java::scan(rules, &java_files, reader, evidence)?;
    let python_files = subject.sources_in(&[Grammar::Python]);
    python::scan(rules, &python_files, reader, evidence)
}

fn why_not_all_parsed(subject: &Subject) -> Option<&'static str> {
    let has_grammar = |file: &String| (subject.grammar_of)(file).is_some();
    if subject.sources.is_empty() {
        Some("there is no source")
    } else if subject.has_unparsed_language || !subject.sources.iter().any(has_grammar) {
        Some("only C, C++, Java and Python are parsed")
    } else {
        None
    }
}

fn report_uses(rule: Rule, evidence: &Evidence, subject: &Subject, outcome: &mut RuleOutcome) {
    let uses = || evidence.uses.iter().filter(|found| found.rule == rule);
    let certain: Vec<_> = uses().filter(|found| found.doubt.is_none()).collect();
    let left_out = certain.len().saturating_sub(MAX_FINDINGS_PER_RULE);
    for (number, found) in (1..=MAX_FINDINGS_PER_RULE).zip(&certain) {
        let mut message = format!("{}, which the course forbids", found.what);
        if number == MAX_FINDINGS_PER_RULE && left_out > 0 {
            message += &format!(" (and {})", plural(left_out, "more place"));
        }
        outcome.broken(rule, Some(&found.place), message);
    }
    if certain.is_empty()
        && let Some(found) = uses().next()
        && let Some(doubt) = found.doubt
    {
        let Location { file, line } = found.place;
        let cells = CodeReader::new(file, &subject.root.join(file)).cell_starts();
        let place = place_in_words(file, line, cells.as_ref());
        let cause = format!("{place} {}, but {doubt}", found.what);
        outcome.undecided(&[rule], &cause);
    }
}

fn report_requirements(rules: &Rules, evidence: &Evidence, outcome: &mut RuleOutcome) {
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
    for entry in &rules.require_functions {
        if !evidence.defines(entry) {
            let name = evidence::last_segment(entry);
            report_missing(Rule::RequireFunctions, name, &format!("function {entry}"));
        }
    }
}
