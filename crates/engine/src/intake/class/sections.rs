//! A class in sections: `monday/ann/`, `monday/bob/`, `tuesday/cy/`.
//!
//! A student's project may have that shape too. But projects repeat their folders' names, which
//! say what they are for, and a class is in sections as a whole or not at all.

use std::collections::{HashMap, HashSet};

use model::log::OrLog;
use model::text::{folded, pattern};

use super::layout::{may_be_work, recognise};
use super::level::Level;
use crate::intake::item::{Content, Item};
use crate::intake::source_text::SourceText;
use crate::intake::{IsPrivate, kinds, names};
use crate::languages::{is_code, of_header, of_source};

const MAX_SECTIONS: usize = 100;
const MAX_SECTION_LEVELS: usize = 2;
/// How many files and folders are searched for a student's program.
const MAX_SEARCHED: usize = 500;

/// The entries of a class, taken out of their sections.
#[derive(Default)]
pub(super) struct Placed {
    pub entries: Vec<Item>,
    /// For each entry, the path of its section. It is empty for an entry in none.
    pub sections: Vec<String>,
}

impl Placed {
    fn push(&mut self, entry: Item, section: String) {
        self.entries.push(entry);
        self.sections.push(section);
    }
}

/// Replaces each section with its students.
pub(super) fn flatten(
    entries: Vec<Item>,
    notes: &mut Vec<String>,
    is_private: &IsPrivate,
) -> Placed {
    let mut placed = Placed {
        sections: vec![String::new(); entries.len()],
        entries,
    };
    for _ in 0..MAX_SECTION_LEVELS {
        if recognise(&placed.entries).is_some() {
            break;
        }
        let Some(found) = find(&placed.entries, is_private) else {
            break;
        };
        let outer = std::mem::take(&mut placed);
        let mut opened = Vec::new();
        for ((entry, parent), section) in outer.entries.into_iter().zip(outer.sections).zip(found) {
            let Some(section) = section else {
                placed.push(entry, parent);
                continue;
            };
            let path = names::join(&parent, &entry.name);
            notes.extend(section.notes.iter().map(|note| format!("{path}: {note}")));
            for student in section.entries {
                placed.push(student, path.clone());
            }
            opened.push(path);
        }
        let start = "Read as sections of the class, each with its students:";
        notes.extend(names::note(start, &opened));
    }
    placed
}

/// For each entry, what it holds if it is a section. `None` if the class has no sections.
pub(super) fn find(entries: &[Item], is_private: &IsPrivate) -> Option<Vec<Option<Level>>> {
    let work_count = entries.iter().filter(|entry| may_be_work(entry)).count();
    if work_count > MAX_SECTIONS {
        return None;
    }
    let mut sections: Vec<_> = entries
        .iter()
        .map(|entry| open(entry, is_private))
        .collect();
    let mut name_counts: HashMap<String, usize> = HashMap::new();
    for name in sections.iter().flatten().flat_map(member_names) {
        *name_counts.entry(name).or_default() += 1;
    }
    for section in &mut sections {
        section.take_if(|level| !may_be_section(level, &name_counts));
    }

    // A lone folder is as likely the first student's.
    let min_programs = if work_count == 1 { 3 } else { 2 };
    let candidates = || sections.iter().flatten();
    let clear_count = candidates()
        .filter(|level| is_clearly_section(level, min_programs))
        .count();
    // Most entries must clearly be sections. Half will do if all the others may be.
    let is_in_sections = if candidates().count() == work_count {
        clear_count > 0 && clear_count * 2 >= work_count
    } else {
        clear_count * 2 > work_count
    };
    is_in_sections.then_some(sections)
}

fn open(entry: &Item, is_private: &IsPrivate) -> Option<Level> {
    if !may_be_work(entry) {
        return None;
    }
    let level = Level::inside(entry, is_private)?;
    // `monday.zip` holds `monday/`.
    if matches!(&level.entries[..], [only] if only.name == title(&level))
        && let Some(inner) = level.only_child(is_private)
    {
        return Some(inner);
    }
    Some(level)
}

fn title(level: &Level) -> &str {
    if kinds::is_named_like_archive(&level.name) {
        names::without_ending(&level.name)
    } else {
        &level.name
    }
}

/// What the students would be called, were it a section.
fn member_names(level: &Level) -> HashSet<String> {
    let name_of = |entry: &Item| {
        if entry.content.is_folder() {
            folded(&entry.name)
        } else {
            folded(names::without_ending(&entry.name))
        }
    };
    let members = level.entries.iter().filter(|entry| may_be_work(entry));
    members.map(name_of).collect()
}

/// `name_counts` says how many of the class's entries hold each name.
fn may_be_section(level: &Level, name_counts: &HashMap<String, usize>) -> bool {
    if is_download(level) {
        return true;
    }
    let (members, title) = (member_names(level), folded(title(level)));
    if members.is_empty() || level.has_project_files() {
        return false;
    }
    if is_section_name(&title) {
        return members.iter().any(|name| !is_part_name(name));
    }
    let is_source = |entry: &Item| !entry.content.is_folder() && is_code(&entry.name);
    if level.entries.iter().any(is_source) {
        return false;
    }
    let is_part = |name: &&String| is_part_name(name) || (title.len() > 2 && name.contains(&title));
    let is_repeated = |name: &&String| name_counts[*name] > 1 && !is_section_name(name);
    let part_count = members.iter().filter(is_part).count();
    let repeated_count = members.iter().filter(is_repeated).count();
    // Among many students, two may share a name and one may be called `test`.
    part_count * 5 <= members.len() && repeated_count * 2 < members.len()
}

fn is_clearly_section(level: &Level, min_programs: usize) -> bool {
    let programs = level.entries.iter().filter(|entry| has_program(entry));
    is_section_name(title(level))
        || is_download(level)
        || programs.take(min_programs).count() == min_programs
}

fn is_download(level: &Level) -> bool {
    let Some(download) = recognise(&level.entries) else {
        return false;
    };
    if !download.lms.download.has_vague_names {
        return true;
    }
    // A file like `lab_1_2_main.c` proves nothing. All the work must have such a name, with
    // several ids that are long enough to be real.
    let mut ids = HashSet::new();
    for (entry, claim) in level.entries.iter().zip(download.claims) {
        if !may_be_work(entry) {
            continue;
        }
        match claim {
            Some(claim) if claim.id.len() > 2 => ids.insert(claim.id),
            _ => return false,
        };
    }
    ids.len() > 1
}

/// Whether every longer word is one like `Monday` or `section`.
fn is_section_name(name: &str) -> bool {
    let section_word = pattern!(
        r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre)di|lunes|martes|miércoles|jueves|viernes|morning|afternoon|evening|sec|section|sección|tutorial|recitation|cohort|campus)$"
    );
    let name = folded(name);
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() > 2 && *word != "lab")
        .collect();
    !words.is_empty() && words.iter().all(|word| section_word.is_match(word))
}

/// Whether it is named like a part or a version of one student's work.
fn is_part_name(folded_name: &str) -> bool {
    let part_word = pattern!(
        r"(?:^|[^a-zß-ÿ])(?:(?:src|source|code|include|lib|util|app|test|doc|report|data|input|output|example|client|server|frontend|backend|hw|homework|assignment|project|program|solution|submission|lab|exercise|problem|question|task|part|step|week|aufgabe|ejercicio|exercice|version|old|new|final|draft|backup|bonus|extra|cpp|java|python)s?(?:[^a-zß-ÿ]|$)|(?:ex|prob|[apqtv])[-_ ]?\d\d?[a-z]?$)|^(?:.|\d\d)$"
    );
    part_word.is_match(folded_name) || kinds::is_tool_folder(folded_name)
}

fn has_program(entry: &Item) -> bool {
    let mut pending = vec![entry.clone()];
    for _ in 0..MAX_SEARCHED {
        let Some(item) = pending.pop() else {
            break;
        };
        if may_be_program(&item) {
            return true;
        }
        let children = item.content.children().or_log("list a folder");
        for child in children.unwrap_or_default() {
            if kinds::litter_in(&child.name).is_none() {
                pending.push(child);
            }
        }
    }
    false
}

/// A source with an entry point, or a file in which we cannot look for one.
fn may_be_program(item: &Item) -> bool {
    let (name, Content::File(data)) = (&item.name, &item.content) else {
        return false;
    };
    if of_source(name).is_some() {
        let source = SourceText::read(name, data).or_log("read a source");
        return source.is_some_and(|source| source.has_entry());
    }
    kinds::is_named_like_archive(name) || (is_code(name) && of_header(name).is_none())
}
