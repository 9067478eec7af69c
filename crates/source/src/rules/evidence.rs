//! What the parsed source shows, whatever its language.

use std::collections::{HashMap, HashSet};

use super::Rules;
use crate::rules::settings::{Construct, Rule};

pub(super) const UNPARSED: &str = "part of the source could not be parsed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
}

/// A use of something forbidden.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Use<'a> {
    pub rule: Rule,
    /// Such as "uses std::vector".
    pub what: String,
    pub place: Location<'a>,
    /// Why it may be none after all.
    pub doubt: Option<&'static str>,
}

#[derive(Debug, Default)]
pub(super) struct Evidence<'a> {
    pub uses: Vec<Use<'a>>,
    seen: HashSet<Use<'a>>,
    pub constructs: HashSet<Construct>,
    /// Each defined function's name, with the classes or namespaces that define it.
    pub functions: HashMap<String, HashSet<String>>,
    /// Keywords and names that may belong to a definition which could not be seen, and why not.
    pub doubtful_words: HashMap<String, &'static str>,
    /// Why some of the source was not looked at.
    pub unread: Option<String>,
}

impl<'a> Evidence<'a> {
    /// A header that several files include counts once.
    pub fn add(&mut self, found: Use<'a>) {
        if self.seen.insert(found.clone()) {
            self.uses.push(found);
        }
    }

    pub(crate) fn add_certain(&mut self, rule: Rule, what: String, place: Location<'a>) {
        let doubt = None;
        self.add(Use {
            rule,
            what,
            place,
            doubt,
        });
    }

    /// Counts a use of the library function at `path`, if it is forbidden.
    pub(crate) fn check_function(&mut self, rules: &Rules, path: &str, place: Location<'a>) {
        if let Some(entry) = rules.forbidden_function(path) {
            self.add_certain(Rule::ForbidFunctions, format!("uses {entry}"), place);
        }
    }

    pub fn define(&mut self, owner: &str, function: &str) {
        let owners = self.functions.entry(function.to_owned()).or_default();
        owners.insert(owner.to_owned());
    }

    /// Whether `push` or `Stack::push` is defined.
    pub fn defines(&self, entry: &str) -> bool {
        let owner = segments(entry).nth_back(1);
        (self.functions.get(last_segment(entry)))
            .is_some_and(|owners| owner.is_none_or(|owner| owners.contains(owner)))
    }

    pub fn doubt(&mut self, word: &str, why: &'static str) {
        self.doubtful_words.insert(word.to_owned(), why);
    }
}

fn segments(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(['.', ':']).filter(|part| !part.is_empty())
}

pub(super) fn last_segment(name: &str) -> &str {
    segments(name).next_back().unwrap_or(name)
}

impl Rules {
    /// Whether a function of this bare name can be a forbidden one.
    pub(super) fn watches_function(&self, name: &str) -> bool {
        self.forbid_functions
            .iter()
            .any(|entry| last_segment(entry) == name)
    }

    /// The rule's entry for a library function. Either may leave out leading packages.
    pub(super) fn forbidden_function(&self, path: &str) -> Option<&str> {
        let same_end = |entry: &&str| {
            let mut pairs = segments(entry).rev().zip(segments(path).rev());
            pairs.all(|(wanted, used)| wanted == used)
        };
        self.forbid_functions
            .iter()
            .map(String::as_str)
            .find(same_end)
    }

    /// The rule's entry for a module or package that `path` is, or lies in.
    pub(super) fn forbidden_module(&self, path: &str) -> Option<&str> {
        let holds_path = |entry: &&str| {
            (path.strip_prefix(entry)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.forbid_headers
            .iter()
            .map(String::as_str)
            .find(holds_path)
    }
}
