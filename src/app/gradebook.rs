//! Writes the table of a whole term.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use engine::assignment::{COURSE_FILE, Course, GRADEBOOK_FILE, resolve_path};
use grades::report::{Gradebook, OutputFolder, Stale};
use rayon::prelude::*;

use super::term::Term;

pub struct WrittenGradebook {
    pub gradebook: Gradebook,
    pub path: PathBuf,
    /// The reports that have other slip days or attempts than now apply.
    pub outdated: Vec<String>,
}

/// `folder` is the course's, or that of one of its assignments. Nothing is judged.
pub fn gradebook(folder: &Path) -> Result<WrittenGradebook> {
    let folder = resolve_path(folder)?;
    let course = match Course::read(&folder)? {
        Some(course) => course,
        None => Course::above(&folder)?.with_context(|| {
            format!(
                "{} has no {COURSE_FILE}; write one that lists the assignments, like assignments = [\"hw1\", \"hw2\"]",
                folder.display()
            )
        })?,
    };
    let term = Term::new(course)?;
    let course = term.rules.course();
    let (mut marked, spent) = term.mark_all();
    marked.sort_by_key(|it| course.assignments.iter().position(|name| *name == it.name));
    let columns: Vec<_> = marked
        .iter()
        .map(|it| (&*it.name, it.class.as_ref().map_err(String::as_str)))
        .collect();
    let gradebook = Gradebook::new(&term.rules, &columns, &spent);

    // A table that somebody has added to is not replaced.
    let output = OutputFolder::begin(&course.folder)?;
    output.write(GRADEBOOK_FILE, |out: &mut dyn Write| gradebook.write(out))?;
    output.commit(Stale::Keep)?;
    let outdated = marked
        .par_iter()
        .flat_map(|it| term.changes_since_report(it));
    let outdated = outdated.collect();
    Ok(WrittenGradebook {
        gradebook,
        path: course.folder.join(GRADEBOOK_FILE),
        outdated,
    })
}
