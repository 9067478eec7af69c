//! Work that came in several attempts.
//!
//! A later attempt may add a forgotten file, fix one, or replace everything. So the newest copy of
//! each file counts, back to the newest attempt that has a program. Of the files before that, only
//! those count that the program needs.

use model::Obstacle;
use model::names::is_leftover;

use super::file_set::{FileSet, OpenAttempt};
use super::superseded::superseded_files;
use crate::intake::names;
use crate::intake::source_text::SourceText;

/// The newest of the earlier attempts that could not be opened.
struct Damaged {
    /// How many of the earlier attempts are newer.
    position: usize,
    cause: Obstacle,
}

/// `earlier` has the newest first. One that cannot be opened matters only if no program is newer.
pub(super) fn combine(
    mut combined: OpenAttempt,
    earlier: Vec<Result<OpenAttempt, Obstacle>>,
    course_names: &[String],
) -> Result<OpenAttempt, Obstacle> {
    if earlier.is_empty() {
        return Ok(combined);
    }
    let (mut older, mut damaged) = split_off_damaged(earlier)?;
    for attempt in older.iter_mut().chain([&mut combined]) {
        attempt.move_to_exercise_folder(course_names);
    }

    // Take whole attempts until there is a program.
    let mut taken = Vec::new();
    let mut remaining = &older[..];
    loop {
        if let Some(previous) = remaining.first() {
            combined.move_fixes_into(&previous.work);
        }
        if has_program(&combined.work, &combined.files_only_in(remaining))? {
            break;
        }
        let position = older.len() - remaining.len();
        if let Some(damaged) = damaged.take_if(|damaged| damaged.position == position) {
            return Err(damaged.cause.about("an earlier attempt"));
        }
        let Some(previous) = remaining.split_off(..1) else {
            break;
        };
        taken.extend(combined.take(combined.files_only_in(previous), previous));
        combined.from_archive |= previous[0].from_archive;
    }

    let mut rest = combined.files_only_in(remaining);
    let superseded = superseded_files(&combined, &rest, remaining.first(), course_names)?;
    rest.files.retain(|name, _| !superseded.contains(name));
    taken.extend(combined.take(rest, remaining));
    combined.add_notes(&taken, &superseded, damaged);
    Ok(combined)
}

fn split_off_damaged(
    attempts: Vec<Result<OpenAttempt, Obstacle>>,
) -> Result<(Vec<OpenAttempt>, Option<Damaged>), Obstacle> {
    let (mut opened, mut damaged) = (Vec::new(), None);
    for attempt in attempts {
        match attempt {
            Ok(attempt) => opened.push(attempt),
            Err(fault @ Obstacle::Fault(_)) => return Err(fault),
            Err(cause) => {
                let position = opened.len();
                damaged.get_or_insert(Damaged { position, cause });
            }
        }
    }
    Ok((opened, damaged))
}

impl OpenAttempt {
    /// If the assignment has the folders `ex1` and `ex2`, then `ex1.zip` and `ex2.zip` go into
    /// them, as they would in a single attempt.
    fn move_to_exercise_folder(&mut self, course_names: &[String]) {
        let [archive] = &self.upload_names[..] else {
            return;
        };
        let exercise = names::without_ending(archive);
        let is_in_exercise = |name: &String| {
            name.split_once('/')
                .is_some_and(|(folder, _)| folder.eq_ignore_ascii_case(exercise))
        };
        if self.from_archive && course_names.iter().any(is_in_exercise) {
            self.work.move_into(exercise);
            self.wrapper.clear();
        }
    }

    /// A fixed `main.c` that is handed in by itself takes the place of the project's `src/main.c`.
    /// Nothing moves unless each source has exactly one namesake in the project.
    fn move_fixes_into(&mut self, project: &FileSet) {
        if self.from_archive {
            return;
        }
        let mut moves = Vec::new();
        for (name, _) in self.work.sources() {
            let mut namesakes = project
                .names()
                .filter(|path| names::file_name(path) == name);
            let (Some(path), None) = (namesakes.next(), namesakes.next()) else {
                return;
            };
            moves.push((name.clone(), path.to_owned()));
        }
        for (name, path) in moves {
            if let Some(data) = self.work.files.remove(&name) {
                self.work.files.insert(path, data);
            }
        }
    }

    /// The newest copy of each file that `older` has and this attempt lacks.
    fn files_only_in(&self, older: &[Self]) -> FileSet {
        let mut found = FileSet::default();
        for (name, data) in older.iter().flat_map(|attempt| &attempt.work.files) {
            if !self.work.has(name) && !found.has(name) {
                found.files.insert(name.clone(), data.clone());
            }
        }
        found
    }

    /// Adds `files`, which come from the `older` attempts, and returns their names.
    fn take(&mut self, files: FileSet, older: &[Self]) -> Vec<String> {
        let names: Vec<_> = files.files.keys().cloned().collect();
        for attempt in older {
            if !names.iter().any(|name| attempt.work.has(name)) {
                continue;
            }
            self.upload_names.extend(attempt.upload_names.clone());
            self.archives.extend(attempt.archives.clone());
            self.work.removed.extend(attempt.work.removed.clone());
            self.work.folders.extend(attempt.work.folders.clone());
            if self.wrapper.is_empty() {
                self.wrapper.clone_from(&attempt.wrapper);
            }
        }
        self.work.files.extend(files.files);
        names
    }

    fn add_notes(&mut self, taken: &[String], superseded: &[String], damaged: Option<Damaged>) {
        let notes = &mut self.work.notes;
        notes.extend(names::note(
            "The newest copy of each file counts; from an earlier attempt:",
            taken,
        ));
        notes.extend(names::note(
            "Left out, as a later attempt replaces the program:",
            superseded,
        ));
        if let Some(Damaged { cause, .. }) = damaged {
            notes.push(format!("An earlier attempt was left out: {cause}"));
        }
    }
}

/// Whether `work` has an entry point that is neither a test nor a module of an older program.
fn has_program(work: &FileSet, older: &FileSet) -> Result<bool, Obstacle> {
    let (own, older) = (entry_points(work)?, entry_points(older)?);
    let is_module = |source| older.iter().any(|program| program.needs(source));
    Ok(!own.iter().all(is_module))
}

/// The sources that have an entry point, other than tests.
fn entry_points(work: &FileSet) -> Result<Vec<SourceText>, Obstacle> {
    let is_test = |name: &str| is_leftover(name) && name.to_lowercase().contains("test");
    let mut texts = work.texts()?;
    texts.retain(|name, text| text.has_entry() && !is_test(name));
    Ok(texts.into_values().collect())
}
