//! What a course adds to marking: who each student is across its assignments, their standing
//! accommodations, and the slip days that they have left.

mod allowances;
mod ties;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use engine::assignment::{Accommodation, COURSE_FILE, Course};
use lms::roster::{CourseRoster, name_key};
use model::Member;
use model::text::folded;

pub(super) use self::allowances::Allowances;
pub use self::allowances::Spending;
pub use self::ties::Untied;

/// `course.toml`, with its roster.
#[derive(Debug)]
pub struct CourseRules {
    course: Course,
    roster: Option<CourseRoster>,
    /// By the row of the roster.
    accommodation_keys: HashMap<usize, String>,
}

/// A student who is the same in every assignment.
#[derive(Clone, Debug)]
pub struct Person {
    /// The row of the roster or, in a course without one, the name.
    pub key: String,
    pub id: String,
    pub name: String,
    /// Of their table in `course.toml`.
    accommodation_key: Option<String>,
}

/// The course, as one of its assignments sees it.
#[derive(Clone, Debug)]
pub struct CourseContext {
    pub rules: Arc<CourseRules>,
    pub assignment: String,
    /// Of the assignments that are due earlier.
    pub earlier: Vec<Arc<Spending>>,
}

impl CourseRules {
    pub fn read(course: Course) -> Result<Self> {
        let mut rules = Self {
            roster: None,
            accommodation_keys: HashMap::new(),
            course,
        };
        let Some(path) = &rules.course.roster else {
            return Ok(rules);
        };
        let roster = CourseRoster::read(path, &rules.course.assignments)?;
        for key in rules.course.accommodations.keys() {
            let row = match roster.find_typed(key) {
                Ok(row) => row,
                Err(misfit) => bail!(
                    "{COURSE_FILE}: [student.{key:?}] {misfit}; name the student by an id from there"
                ),
            };
            ensure!(
                rules.accommodation_keys.insert(row, key.clone()).is_none(),
                "{COURSE_FILE}: [student.{key:?}] is a student who has another table; join the two"
            );
        }
        rules.roster = Some(roster);
        Ok(rules)
    }

    pub fn course(&self) -> &Course {
        &self.course
    }

    /// Everybody on the roster, in its order.
    pub fn enrolled(&self) -> Vec<Person> {
        let rows = self.roster.iter().flat_map(|roster| roster.students());
        let people = rows.enumerate().map(|(row, it)| self.on_roster(row, it));
        people.collect()
    }

    fn on_roster(&self, row: usize, member: &Member) -> Person {
        Person::new(row.to_string(), member, self.accommodation_keys.get(&row))
    }

    fn by_name(&self, member: &Member) -> Person {
        let key = name_key(&member.name);
        let is_theirs = |typed: &&String| {
            name_key(typed) == key || member.ids.iter().any(|id| folded(id) == folded(typed))
        };
        let accommodation_key = self.course.accommodations.keys().find(is_theirs);
        Person::new(key, member, accommodation_key)
    }

    fn accommodation_of(&self, person: &Person) -> Accommodation {
        match &person.accommodation_key {
            Some(key) => self.course.accommodations[key],
            None => Accommodation::default(),
        }
    }
}

impl Person {
    fn new(key: String, member: &Member, accommodation_key: Option<&String>) -> Self {
        Self {
            key,
            id: member.ids.first().unwrap_or(&member.name).clone(),
            name: member.name.clone(),
            accommodation_key: accommodation_key.cloned(),
        }
    }
}
