//! The extensions and the slip days that a course grants.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use engine::assignment::COURSE_FILE;
use jiff::Span;
use model::text::listed;

use super::ties::Tie;
use super::{CourseContext, CourseRules, Person, Untied};

/// The slip days that were spent on one assignment.
#[derive(Debug)]
pub struct Spending {
    pub assignment: String,
    /// By a person's key. It is `None` while their lateness is not known.
    pub by_person: HashMap<String, Option<u16>>,
    /// Whether everybody else has spent none.
    pub is_complete: bool,
}

#[derive(Clone, Debug)]
pub struct SlipDaysLeft {
    pub at_most: u16,
    /// An assignment on which some of those may have been spent.
    pub open_in: Option<String>,
}

/// What the course grants the authors of one submission.
#[derive(Clone, Debug, Default)]
pub(in crate::marks) struct Allowances {
    pub people: Vec<Person>,
    pub untied: Option<Untied>,
    pub extensions: Vec<Span>,
    /// Set where it is not known whose slip days or extension apply.
    pub is_unknown: bool,
    /// Only in a course that gives slip days.
    pub slip_days: Option<SlipDaysLeft>,
}

impl SlipDaysLeft {
    pub fn certain(&self) -> Option<u16> {
        self.open_in.is_none().then_some(self.at_most)
    }
}

impl CourseRules {
    pub fn gives_slip_days(&self) -> bool {
        let mut accommodations = self.course.accommodations.values();
        self.course.slip_days > 0 || accommodations.any(|it| it.slip_days.is_some_and(|n| n > 0))
    }

    /// A group has as many as the member who has the fewest.
    pub fn slip_days_left(&self, people: &[Person], spent: &[Arc<Spending>]) -> SlipDaysLeft {
        let (mut fewest, mut open_in) = (u16::MAX, None);
        for person in people {
            let own = self.accommodation_of(person).slip_days;
            let mut left = own.unwrap_or(self.course.slip_days);
            for spending in spent {
                let others = spending.is_complete.then_some(0);
                match *spending.by_person.get(&person.key).unwrap_or(&others) {
                    Some(days) => left = left.saturating_sub(days),
                    None => open_in = open_in.or(Some(&spending.assignment)),
                }
            }
            fewest = fewest.min(left);
        }
        SlipDaysLeft {
            at_most: fewest,
            open_in: open_in.filter(|_| fewest > 0).cloned(),
        }
    }
}

impl CourseContext {
    pub(in crate::marks) fn allowances(&self, ties: Vec<Tie>) -> Vec<Allowances> {
        let rules = &self.rules;
        let grants_anything = rules.gives_slip_days() || !rules.course.accommodations.is_empty();
        let has_other_names = self.has_other_names_than_before(&ties);
        let allowances_of = |tie: Tie| match tie {
            Ok(people) => Allowances {
                untied: None,
                extensions: (people.iter())
                    .filter_map(|person| rules.accommodation_of(person).extension)
                    .collect(),
                is_unknown: has_other_names,
                slip_days: (rules.gives_slip_days())
                    .then(|| rules.slip_days_left(&people, &self.earlier)),
                people,
            },
            Err(cause) => Allowances {
                untied: Some(cause),
                is_unknown: grants_anything,
                ..Allowances::default()
            },
        };
        ties.into_iter().map(allowances_of).collect()
    }

    /// Without a roster, students who are all named another way would get their slip days anew.
    fn has_other_names_than_before(&self, ties: &[Tie]) -> bool {
        let shares_nobody = |earlier: &Arc<Spending>| {
            let mut people = ties.iter().flatten().flatten();
            earlier.by_person.values().any(|days| *days != Some(0))
                && !people.any(|person| earlier.by_person.contains_key(&person.key))
        };
        self.rules.roster.is_none() && self.earlier.iter().any(shares_nobody)
    }

    /// Without a roster, nothing else shows that a key of `course.toml` is misspelt.
    pub(in crate::marks) fn note_on_unused_keys(&self, class: &[Allowances]) -> Option<String> {
        let people = class.iter().flat_map(|allowances| &allowances.people);
        let used: HashSet<_> = people
            .filter_map(|it| it.accommodation_key.as_ref())
            .collect();
        let mut keys = Vec::from_iter(self.rules.course.accommodations.keys());
        keys.retain(|key| !used.contains(key));
        if self.rules.roster.is_some() || keys.is_empty() {
            return None;
        }
        Some(format!(
            "{COURSE_FILE} has students who are not in this class, or need a roster to be found: {}",
            listed(keys)
        ))
    }
}
