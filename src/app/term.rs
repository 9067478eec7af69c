//! A course's assignments, marked one after another in the order of their due dates.
//!
//! No slip day is stored. Each assignment is marked anew from its stored scores and the staff's
//! files, so it makes no difference in which order they were graded.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use engine::assignment::deadline::Deadline;
use engine::assignment::{COURSE_FILE, Course, MarkingKeys};
use grades::marks::{CourseContext, CourseRules, Journal, MarkedClass, Spending};
use jiff::Timestamp;
use model::text::{listed, shell_line, shown};
use model::{Mark, Report};

use super::history::GradingHistory;
use super::last_report::LastReport;
use super::unmarked::UnmarkedClass;

pub(super) struct Term {
    pub rules: Arc<CourseRules>,
    /// In the order of their due dates. Those without one are last.
    assignments: Vec<TermAssignment>,
}

struct TermAssignment {
    name: String,
    /// Or what is wrong with them. A draft must not hold up the assignments before it.
    keys: Result<MarkingKeys, String>,
    due: Timestamp,
}

/// An assignment as the staff's files mark it now.
pub(super) struct Marked {
    pub name: String,
    /// Or why it is not marked, in words.
    pub class: Result<MarkedClass, String>,
    /// The report that was written for it.
    pub report_path: Option<PathBuf>,
}

impl TermAssignment {
    fn may_take_slip_days(&self) -> bool {
        match &self.keys {
            Ok(keys) => keys
                .deadline
                .as_ref()
                .is_some_and(Deadline::takes_slip_days),
            Err(_) => true,
        }
    }
}

impl Term {
    pub fn new(course: Course) -> Result<Self> {
        let mut assignments = Vec::new();
        let mut latest_due = Timestamp::MIN;
        for name in &course.assignments {
            let keys = course.marking_keys_of(name);
            let due = match &keys {
                Ok(keys) => keys.deadline.as_ref().map(Deadline::instant),
                // It is taken to follow those that are listed before it.
                Err(_) => Some(latest_due),
            };
            latest_due = latest_due.max(due.unwrap_or(latest_due));
            assignments.push(TermAssignment {
                name: name.clone(),
                keys: keys.map_err(|error| format!("{error:#}")),
                due: due.unwrap_or(Timestamp::MAX),
            });
        }
        assignments.sort_by_key(|assignment| assignment.due);
        Ok(Self {
            rules: Arc::new(CourseRules::read(course)?),
            assignments,
        })
    }

    /// What its course means for the assignment in this folder, if one lists it.
    pub fn context_of(root: &Path) -> Result<Option<CourseContext>> {
        let Some(course) = Course::above(root)? else {
            return Ok(None);
        };
        let Some(name) = course.name_of(root).map(str::to_owned) else {
            return Ok(None);
        };
        let term = Self::new(course)?;
        let mut spent = Vec::new();
        if term.rules.gives_slip_days() {
            let earlier = term.assignments.iter().take_while(|it| it.name != name);
            term.mark(earlier.filter(|it| it.may_take_slip_days()), &mut spent);
        }
        Ok(Some(term.context(&name, &spent)))
    }

    /// For an assignment that lies in a course's folder and is not among its assignments.
    pub fn note_on_unlisted(root: &Path) -> Result<Option<String>> {
        let course = Course::above(root)?.filter(|course| course.name_of(root).is_none());
        Ok(course.map(|_| {
            format!("../{COURSE_FILE} does not list this assignment, so its roster, slip days and accommodations do not apply")
        }))
    }

    fn context(&self, name: &str, spent: &[Arc<Spending>]) -> CourseContext {
        CourseContext {
            rules: Arc::clone(&self.rules),
            assignment: name.to_owned(),
            earlier: spent.to_vec(),
        }
    }

    /// Also returns the slip days that were spent on them.
    pub fn mark_all(&self) -> (Vec<Marked>, Vec<Arc<Spending>>) {
        let mut spent = Vec::new();
        let marked = self.mark(self.assignments.iter(), &mut spent);
        // What has not been graded at the end of the term so far has cost nothing yet.
        let is_graded = |name: &str| marked.iter().any(|it| it.name == name && it.class.is_ok());
        while spent.last().is_some_and(|it| !is_graded(&it.assignment)) {
            spent.pop();
        }
        (marked, spent)
    }

    fn mark<'a>(
        &self,
        assignments: impl Iterator<Item = &'a TermAssignment>,
        spent: &mut Vec<Arc<Spending>>,
    ) -> Vec<Marked> {
        let mut all = Vec::new();
        for assignment in assignments {
            let name = assignment.name.clone();
            let mut report_path = None;
            let class = self
                .mark_one(assignment, spent, &mut report_path)
                .map_err(|error| format!("{error:#}"));
            if let Err(reason) = &class {
                tracing::info!("{name} is not marked: {reason}");
            }
            if assignment.may_take_slip_days() {
                spent.push(Arc::new(match &class {
                    Ok(class) => class.spending(&name),
                    Err(_) => Spending {
                        assignment: name.clone(),
                        by_person: HashMap::new(),
                        is_complete: false,
                    },
                }));
            }
            all.push(Marked {
                name,
                class,
                report_path,
            });
        }
        all
    }

    fn mark_one(
        &self,
        assignment: &TermAssignment,
        spent: &[Arc<Spending>],
        report_path: &mut Option<PathBuf>,
    ) -> Result<MarkedClass> {
        let root = self.rules.course().folder.join(&assignment.name);
        ensure!(root.is_dir(), "there is no such folder");
        let keys = assignment
            .keys
            .as_ref()
            .map_err(|error| anyhow!("{error}"))?;
        let reports = GradingHistory::load(&root, None)?.default_reports();
        let context = self.context(&assignment.name, spent);
        let class = UnmarkedClass::load(&root, &reports, keys, context)?;
        let class = class.with_context(|| format!("not graded yet; run `{}`", command(&root)))?;
        *report_path = Some(LastReport::path(&reports));
        class.mark(Arc::new(Journal::read(&root)))
    }

    /// What the slip days in the assignment of `context` have changed in those that are due later.
    pub fn later_changes(context: &CourseContext) -> Result<Vec<String>> {
        if !context.rules.gives_slip_days() {
            return Ok(Vec::new());
        }
        let term = Self::new(context.rules.course().clone())?;
        let from_here = term.assignments.iter();
        let from_here = from_here.skip_while(|it| it.name != context.assignment);
        let marked = term.mark(from_here, &mut context.earlier.clone());
        let later = marked.iter().skip(1);
        Ok(later.flat_map(|it| term.changes_since_report(it)).collect())
    }

    /// How it differs from its report, by slip days or by the attempts that count.
    pub fn changes_since_report(&self, marked: &Marked) -> Vec<String> {
        let last = marked.report_path.as_deref().and_then(LastReport::read);
        let (Ok(class), Some(last)) = (&marked.class, last) else {
            return Vec::new();
        };
        let (mut lines, others) = slip_day_changes(&marked.name, &class.report, &last);
        if !others.is_empty() {
            let (name, others) = (&marked.name, listed(others));
            lines.push(format!("{name}: other slip days are left for {others}"));
        }
        let students = class.report.submissions.iter().zip(&class.details);
        let outdated = students.filter(|(_, details)| details.needs_regrade());
        let outdated = listed(outdated.map(|(student, _)| student.who()));
        if !outdated.is_empty() {
            lines.push(format!(
                "{}: another attempt may count for {outdated}",
                marked.name
            ));
        }
        if !lines.is_empty() {
            let command = command(&self.rules.course().folder.join(&marked.name));
            lines.push(format!("To bring its reports up to date: {command}"));
        }
        lines
    }
}

/// A line for each grade that has changed, and the students whose grade has stayed.
fn slip_day_changes(name: &str, report: &Report, last: &LastReport) -> (Vec<String>, Vec<String>) {
    let words = |mark: &Mark| {
        mark.grade
            .map_or("no grade yet".to_owned(), |it| it.to_string())
    };
    let last_marks = last.marks_by_id();
    let (mut lines, mut others) = (Vec::new(), Vec::new());
    for student in &report.submissions {
        let (Some(was), Some(is)) = (last_marks.get(&*student.id), &student.mark) else {
            continue;
        };
        if was.slip_days == is.slip_days {
            continue;
        } else if was.grade == is.grade {
            others.push(student.who());
        } else {
            let who = student.who();
            lines.push(format!("{name}, {who}: {} → {}", words(was), words(is)));
        }
    }
    (lines, others)
}

fn command(root: &Path) -> String {
    shell_line(&["autograde", "grade", "-C", &shown(root)])
}
