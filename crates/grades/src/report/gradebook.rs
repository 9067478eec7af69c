//! `gradebook.csv`: a row per student, and a column for each assignment of a course. A cell with
//! no grade is empty, never zero.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::sync::Arc;

use model::text::{natural_order, plural, spreadsheet_text};
use model::{Points, Status, SubmissionReport, name_and_id};

use crate::marks::{CourseRules, MarkedClass, Person, Spending};

pub struct Gradebook {
    assignments: Vec<String>,
    rows: Vec<Row>,
    has_slip_days: bool,
    /// What keeps cells empty, a line for each assignment and cause.
    pub gaps: Vec<String>,
}

struct Row {
    person: Person,
    /// One for each assignment.
    cells: Vec<Cell>,
    slip_days_left: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cell {
    Grade(Points),
    Empty(Gap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Review,
    Unmarked,
    UnknownLateness,
    /// Some work of the class is tied to nobody, and may be theirs.
    NotFound,
    Missing,
    NotGraded,
}

impl Gap {
    fn words(self) -> &'static str {
        match self {
            Self::Review => "in review",
            Self::Unmarked => "not yet marked",
            Self::UnknownLateness => "lateness not settled",
            Self::NotFound => "no work found",
            Self::Missing => "nothing handed in",
            Self::NotGraded => "not graded",
        }
    }
}

impl Cell {
    fn of(student: &SubmissionReport) -> Self {
        let mark = student.mark.as_ref();
        let has_blank = mark.is_some_and(|mark| mark.manual.iter().any(|it| it.score.is_none()));
        match (student.status, mark.and_then(|mark| mark.grade)) {
            (Status::Missing, _) => Self::Empty(Gap::Missing),
            (Status::Review, _) => Self::Empty(Gap::Review),
            (Status::Graded, Some(grade)) => Self::Grade(grade),
            (Status::Graded, None) if has_blank => Self::Empty(Gap::Unmarked),
            (Status::Graded, None) => Self::Empty(Gap::UnknownLateness),
        }
    }
}

impl Gradebook {
    /// `classes` has each assignment of the course, marked or with why it is not.
    pub fn new(
        rules: &CourseRules,
        classes: &[(&str, Result<&MarkedClass, &str>)],
        spent: &[Arc<Spending>],
    ) -> Self {
        let mut gradebook = Self {
            assignments: classes.iter().map(|(name, _)| (*name).to_owned()).collect(),
            rows: Vec::new(),
            has_slip_days: rules.gives_slip_days(),
            gaps: Vec::new(),
        };
        for person in people_of(rules, classes) {
            gradebook.rows.push(Row {
                slip_days_left: rules
                    .slip_days_left(std::slice::from_ref(&person), spent)
                    .certain(),
                cells: Vec::new(),
                person,
            });
        }
        for (name, class) in classes {
            match class {
                Ok(class) => gradebook.add_column(name, class),
                Err(reason) => {
                    gradebook.gaps.push(format!("{name}: {reason}"));
                    for row in &mut gradebook.rows {
                        row.cells.push(Cell::Empty(Gap::NotGraded));
                    }
                }
            }
        }
        gradebook
    }

    fn add_column(&mut self, name: &str, class: &MarkedClass) {
        let mut cells: HashMap<&str, Cell> = HashMap::new();
        let mut untied: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (student, details) in class.report.submissions.iter().zip(&class.details) {
            if student.status == Status::Missing {
                continue;
            }
            for person in &details.people {
                cells.insert(&person.key, Cell::of(student));
            }
            if let Some(cause) = &details.untied {
                let students = untied.entry(format!("work that {cause}")).or_default();
                students.push(student.who());
            }
        }
        let absent = if untied.is_empty() {
            Gap::Missing
        } else {
            Gap::NotFound
        };
        let mut by_gap: BTreeMap<Gap, Vec<String>> = BTreeMap::new();
        for row in &mut self.rows {
            let cell = *cells.get(&*row.person.key).unwrap_or(&Cell::Empty(absent));
            if let Cell::Empty(gap) = cell {
                by_gap
                    .entry(gap)
                    .or_default()
                    .push(name_and_id(&row.person.name, &row.person.id));
            }
            row.cells.push(cell);
        }
        let gaps = by_gap
            .into_iter()
            .map(|(gap, who)| (gap.words().to_owned(), who));
        for (cause, students) in untied.into_iter().chain(gaps) {
            let (count, names) = (students.len(), model::text::listed(&students));
            self.gaps
                .push(format!("{name}, {cause} ({count}): {names}"));
        }
    }

    /// `12 students, 3 assignments`.
    pub fn size(&self) -> String {
        let students = plural(self.rows.len(), "student");
        format!(
            "{students}, {}",
            plural(self.assignments.len(), "assignment")
        )
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // Without a BOM, Excel reads names in the machine's legacy encoding.
        out.write_all("\u{feff}".as_bytes())?;
        let mut sheet = csv::Writer::from_writer(out);
        let mut header = vec!["id".to_owned(), "name".to_owned()];
        header.extend(self.assignments.iter().map(|name| spreadsheet_text(name)));
        header.extend(self.has_slip_days.then(|| "slip_days_left".to_owned()));
        header.push("note".to_owned());
        sheet.write_record(header)?;
        for row in &self.rows {
            sheet.write_record(self.record_of(row))?;
        }
        sheet.flush()
    }

    fn record_of(&self, row: &Row) -> Vec<String> {
        let person = &row.person;
        let mut record = vec![spreadsheet_text(&person.id), spreadsheet_text(&person.name)];
        let mut notes = Vec::new();
        for (name, cell) in self.assignments.iter().zip(&row.cells) {
            match cell {
                Cell::Grade(grade) => record.push(grade.to_string()),
                Cell::Empty(gap) => {
                    record.push(String::new());
                    notes.push(format!("{name}: {}", gap.words()));
                }
            }
        }
        if self.has_slip_days {
            record.push(
                row.slip_days_left
                    .map(|it| it.to_string())
                    .unwrap_or_default(),
            );
        }
        record.push(spreadsheet_text(&notes.join("; ")));
        record
    }
}

/// Those on the roster or, without one, all who are in some assignment.
fn people_of(rules: &CourseRules, classes: &[(&str, Result<&MarkedClass, &str>)]) -> Vec<Person> {
    let enrolled = rules.enrolled();
    if !enrolled.is_empty() {
        return enrolled;
    }
    let marked = classes.iter().filter_map(|(_, class)| class.ok());
    let mut by_key = HashMap::new();
    for person in marked.flat_map(|it| &it.details).flat_map(|it| &it.people) {
        by_key.entry(&person.key).or_insert(person);
    }
    let mut people: Vec<Person> = by_key.into_values().cloned().collect();
    people.sort_by(|a, b| natural_order(&a.name, &b.name));
    people
}
