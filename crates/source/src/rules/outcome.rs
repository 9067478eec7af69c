//! What the rules are checked on, and what comes of it.

use std::path::Path;

use model::text::printable;
use model::{Finding, Points};

use super::evidence::Location;
use crate::rules::settings::{Rule, Rules};
use crate::syntax::Grammar;

/// What the rules are checked on.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub root: &'a Path,
    /// Every file, relative to `root`. No other file is opened.
    pub files: &'a [String],
    /// What else the files were called in the upload, before it was tidied.
    pub former_names: &'a [String],
    /// The course's flags for C and C++, which may define macros.
    pub flags: &'a [String],
    /// The files that were built. What they include or import is checked too.
    pub sources: &'a [String],
    /// Empty for a binary.
    pub languages: &'a [String],
    /// The grammar of a source file, going by its name.
    pub grammar_of: fn(&str) -> Option<Grammar>,
    /// Whether part of the program is in a built-in language that has no grammar here.
    pub has_unparsed_language: bool,
    /// The names of the files as they were handed in, with their endings.
    pub upload_names: &'a [String],
    /// False for a working folder or single file, which need not be packed like an upload yet.
    pub is_upload: bool,
    /// False for a single file, which is not all that will be handed in.
    pub is_whole: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn sources_in(&self, grammars: &[Grammar]) -> Vec<&'a str> {
        let fits = |file: &&str| (self.grammar_of)(file).is_some_and(|it| grammars.contains(&it));
        self.sources
            .iter()
            .map(String::as_str)
            .filter(fits)
            .collect()
    }

    pub(super) fn is_in(&self, language: &str) -> bool {
        self.languages.iter().any(|it| it == language)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleOutcome {
    pub findings: Vec<Finding>,
    /// The rules that could not be decided, in words.
    pub unchecked: Vec<String>,
    unchecked_rules: Vec<Rule>,
}

impl RuleOutcome {
    /// Whether a rule that could not be decided would cost points.
    pub fn leaves_score_open(&self, rules: &Rules) -> bool {
        let mut penalties = rules.penalty.iter();
        penalties.any(|(rule, cost)| cost.0 > Points::ZERO && self.unchecked_rules.contains(rule))
    }

    pub(super) fn broken(&mut self, rule: Rule, place: Option<&Location>, message: String) {
        self.findings.push(Finding {
            rule: rule.name().to_owned(),
            file: place.map(|place| place.file.to_owned()),
            line: place.map(|place| place.line),
            message,
            penalty: Points::ZERO,
        });
    }

    pub fn undecided(&mut self, rules: &[Rule], cause: &str) {
        let names: Vec<_> = rules.iter().map(|rule| rule.name()).collect();
        let words = format!("could not check {}: {cause}", names.join(", "));
        self.unchecked.push(printable(words));
        self.unchecked_rules.extend(rules);
    }
}
