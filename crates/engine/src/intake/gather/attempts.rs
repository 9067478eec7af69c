//! Work that came in several attempts.
//!
//! A later attempt may add a forgotten file, mend one, or replace everything. So the newest copy
//! of each file counts, back to the newest program; of older files, only what that program lacks.

use std::collections::{BTreeMap, HashSet};

use globset::GlobBuilder;
use model::Obstacle;
use model::names::is_leftover;
use source::syntax::tokens::words;

use super::litter::may_be_handed_in;
use super::work::Work;
use crate::intake::names;
use crate::intake::source::Source;
use crate::languages::{is_code, of_header};

type Texts = BTreeMap<String, Source>;

/// One attempt's files, with its archives opened.
#[derive(Default)]
pub struct Attempt {
    pub work: Work,
    /// The folders that were stripped from the front of every name.
    pub wrapper: String,
    pub upload_names: Vec<String>,
    pub archives: Vec<String>,
    pub from_archive: bool,
}

/// `earlier` has the newest first. One that cannot be opened matters only where no program is newer.
pub fn combine(
    mut all: Attempt,
    earlier: Vec<Result<Attempt, Obstacle>>,
    course_names: &[String],
) -> Result<Attempt, Obstacle> {
    let (mut older, mut damage) = (Vec::new(), None);
    for attempt in earlier {
        match attempt {
            Ok(attempt) => older.push(attempt),
            Err(fault @ Obstacle::Fault(_)) => return Err(fault),
            Err(review) => damage = damage.or(Some((older.len(), review))),
        }
    }
    if older.is_empty() && damage.is_none() {
        return Ok(all);
    }
    for attempt in older.iter_mut().chain([&mut all]) {
        attempt.move_to_exercise(course_names);
    }
    let mut taken = Vec::new();
    let mut next = 0;
    loop {
        if let Some(before) = older.get(next) {
            all.take_places_in(&before.work);
        }
        if has_program(&all.work, &not_in(&all.work, &older[next..]))? {
            break;
        }
        if let Some((_, review)) = damage.take_if(|(place, _)| *place == next) {
            return Err(review.about("an earlier attempt"));
        }
        let Some(before) = older.get(next) else { break };
        let files = not_in(&all.work, &older[next..=next]);
        taken.extend(all.take(files, std::slice::from_ref(before)));
        all.from_archive |= before.from_archive;
        next += 1;
    }
    let mut rest = not_in(&all.work, &older[next..]);
    let stale = stale(&all, &rest, older.get(next), course_names)?;
    rest.files.retain(|name, _| !stale.contains(name));
    taken.extend(all.take(rest, &older[next..]));
    let notes = [
        names::note(
            "The newest copy of each file counts; from an earlier attempt:",
            &taken,
        ),
        names::note("Left out, as a later attempt replaces the program:", &stale),
        damage.map(|(_, review)| format!("An earlier attempt was left out: {review}")),
    ];
    all.work.notes.extend(notes.into_iter().flatten());
    Ok(all)
}

impl Attempt {
    /// `ex1.zip` and `ex2.zip` get a folder each, as they do in one attempt, if the course has such.
    fn move_to_exercise(&mut self, course_names: &[String]) {
        let [archive] = &self.upload_names[..] else {
            return;
        };
        let title = names::stem(archive);
        let mut folders = course_names
            .iter()
            .filter_map(|it| Some(it.split_once('/')?.0));
        if self.from_archive && folders.any(|it| it.eq_ignore_ascii_case(title)) {
            let files = std::mem::take(&mut self.work.files).into_iter();
            self.work.files = files
                .map(|(name, data)| (names::join(title, &name), data))
                .collect();
            self.work.folders = self
                .work
                .folders
                .iter()
                .map(|it| names::join(title, it))
                .collect();
            self.wrapper.clear();
        }
    }

    /// A mended `main.c`, handed in by itself, takes the place of the project's `src/main.c`.
    fn take_places_in(&mut self, project: &Work) {
        let place = |(name, _): (&String, _)| {
            let mut namesakes = project
                .files
                .keys()
                .filter(|it| names::file_name(it) == name);
            let place = namesakes.next().filter(|_| namesakes.next().is_none())?;
            Some((name.clone(), place.clone()))
        };
        let moves: Option<Vec<_>> = self.work.sources().map(place).collect();
        for (name, place) in moves.filter(|_| !self.from_archive).unwrap_or_default() {
            let data = self.work.files.remove(&name);
            self.work.files.extend(data.map(|data| (place, data)));
        }
    }

    /// Adds files of the `older` attempts, and returns their names.
    fn take(&mut self, files: Work, older: &[Self]) -> Vec<String> {
        let names: Vec<_> = files.files.keys().cloned().collect();
        let gives = |it: &&Self| names.iter().any(|name| it.work.files.contains_key(name));
        for attempt in older.iter().filter(gives) {
            self.upload_names.extend(attempt.upload_names.clone());
            self.archives.extend(attempt.archives.clone());
            self.work.folders.extend(attempt.work.folders.clone());
            if self.wrapper.is_empty() {
                self.wrapper.clone_from(&attempt.wrapper);
            }
        }
        self.work.files.extend(files.files);
        names
    }
}

/// The newest copy of each file that `work` lacks.
fn not_in(work: &Work, older: &[Attempt]) -> Work {
    let oldest_first = older.iter().rev().flat_map(|it| it.work.files.clone());
    Work {
        files: oldest_first
            .filter(|(name, _)| !work.files.contains_key(name))
            .collect(),
        ..Work::default()
    }
}

/// Whether it has an entry point that is neither a test nor a module of an older program.
fn has_program(work: &Work, older: &Work) -> Result<bool, Obstacle> {
    let programs = |work: &Work| -> Result<Vec<Source>, Obstacle> {
        let is_test = |name: &str| is_leftover(name) && name.to_lowercase().contains("test");
        let texts = work
            .texts()?
            .into_iter()
            .filter(|(name, text)| text.has_entry() && !is_test(name));
        Ok(texts.map(|(_, text)| text).collect())
    };
    let (own, older) = (programs(work)?, programs(older)?);
    Ok(own
        .iter()
        .any(|it| !older.iter().any(|other| other.needs(it))))
}

/// Those of the `older` files that the program in `newer` does without.
fn stale(
    newer: &Attempt,
    older: &Work,
    previous: Option<&Attempt>,
    course_names: &[String],
) -> Result<Vec<String>, Obstacle> {
    let (mut kept, mut texts) = (newer.work.texts()?, older.texts()?);
    let own_names: HashSet<_> = newer
        .work
        .files
        .keys()
        .map(|it| names::file_name(it))
        .collect();
    let globs = course_names.iter().filter_map(|glob| {
        let glob = GlobBuilder::new(&format!("**/{glob}"))
            .case_insensitive(true)
            .build();
        Some(glob.ok()?.compile_matcher())
    });
    let (present, lacking): (Vec<_>, Vec<_>) =
        globs.partition(|glob| newer.work.files.keys().any(|name| glob.is_match(name)));
    // `ex2.c` goes with an older `ex1.c`, but `main (1).c` replaces the `main.c` that is asked for.
    let is_one_exercise = (kept.iter())
        .any(|(name, text)| text.has_entry() && present.iter().any(|glob| glob.is_match(name)));
    let mut stale: Vec<_> = older.files.keys().cloned().collect();
    loop {
        let program = Program::of(&kept);
        let is_wanted = |name: &String| {
            let is_needed = || match texts.get(name).filter(|_| is_code(name)) {
                Some(text) => program.lacks(name, text, newer.from_archive),
                None => may_be_handed_in(name) || kept.values().any(|it| it.mentions(name)),
            };
            let is_rival = !is_one_exercise && texts.get(name).is_some_and(Source::has_entry);
            !is_rival && lacking.iter().any(|glob| glob.is_match(name))
                || !own_names.contains(names::file_name(name)) && is_needed()
        };
        let wanted: Vec<_> = stale.extract_if(.., |name| is_wanted(name)).collect();
        if wanted.is_empty() {
            break;
        }
        kept.extend(wanted.iter().filter_map(|name| texts.remove_entry(name)));
    }
    // A Makefile and the like still fit a project in which files were only mended.
    let mends = |it: &Attempt| {
        newer
            .work
            .sources()
            .all(|(name, _)| it.work.files.contains_key(name))
    };
    let is_dropped_part =
        |name: &String| is_code(name) && texts.get(name).is_some_and(|it| !it.has_entry());
    if !newer.from_archive && previous.is_some_and(mends) && !stale.iter().any(is_dropped_part) {
        stale.retain(|name| is_code(name) || own_names.contains(names::file_name(name)));
    }
    Ok(stale)
}

/// What some sources use and define.
struct Program<'t> {
    texts: &'t Texts,
    words: HashSet<&'t str>,
    functions: HashSet<&'t str>,
}

impl<'t> Program<'t> {
    fn of(texts: &'t Texts) -> Self {
        Self {
            texts,
            words: texts
                .values()
                .flat_map(|it| words(&it.text))
                .map(|it| it.text)
                .collect(),
            functions: texts.values().flat_map(Source::functions).collect(),
        }
    }

    /// Where that cannot be told, loose files lack the source and an archive is whole.
    fn lacks(&self, name: &str, source: &Source, is_archive: bool) -> bool {
        let offers = &source.outline.offers;
        let is_offered = |it: &Source| it.outline.offers.iter().any(|name| offers.contains(name));
        if self.texts.values().any(|it| it.needs(source)) {
            return !self.texts.values().any(is_offered);
        }
        // Nothing names a source in C or Go that only the linker needs.
        let is_linked = offers
            .iter()
            .all(|it| it.eq_ignore_ascii_case(names::file_name(name)));
        if source.has_entry() || of_header(name).is_some() || !is_linked {
            return false;
        }
        let functions = source.functions();
        let is_lacking = |it: &&str| self.words.contains(it) && !self.functions.contains(it);
        functions.iter().any(is_lacking) || functions.is_empty() && !is_archive
    }
}
