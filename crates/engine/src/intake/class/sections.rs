//! A class in sections: `monday/ann/`, `monday/bob/`, `tuesday/cy/`.
//!
//! A student's project may have that shape too. But projects repeat their folders' names, which
//! say what they are for, and a class is in sections as a whole or not at all.

use std::collections::{HashMap, HashSet};

use model::Lms;
use model::text::{folded, pattern};

use super::layout::{may_be_work, recognise};
use super::level::Level;
use crate::intake::item::{Content, Item};
use crate::intake::source::Source;
use crate::intake::{IsPrivate, kinds, names};
use crate::languages::{is_code, of_header, of_source};

const MOST_SECTIONS: usize = 100;
/// How many files and folders are searched for a student's program.
const MOST_SEARCHED: usize = 500;

/// What each entry holds if it is a section; or nothing, if the class has no sections.
pub fn find(entries: &[Item], is_private: &IsPrivate) -> Option<Vec<Option<Level>>> {
    let count = entries.iter().filter(|it| may_be_work(it)).count();
    if count > MOST_SECTIONS {
        return None;
    }
    let open = |entry| Level::inside(entry, is_private).map(|it| unwrapped(it, is_private));
    let levels: Vec<_> = entries
        .iter()
        .map(|it| may_be_work(it).then(|| open(it))?)
        .collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for name in levels.iter().flatten().flat_map(member_names) {
        *uses.entry(name).or_default() += 1;
    }
    let sections = levels
        .into_iter()
        .map(|it| it.filter(|it| may_be_section(it, &uses)));
    let sections: Vec<_> = sections.collect();
    // A lone folder is as likely the first student's.
    let least_programs = if count == 1 { 3 } else { 2 };
    let is_clear = |level: &&Level| {
        let programs = level.entries.iter().filter(|it| has_program(it));
        is_section_name(title(level))
            || is_download(level)
            || programs.take(least_programs).count() == least_programs
    };
    let clear = sections.iter().flatten().filter(is_clear).count();
    let all_may_be = sections.iter().flatten().count() == count;
    (clear > 0 && clear * 2 + usize::from(all_may_be) > count).then_some(sections)
}

fn title(level: &Level) -> &str {
    match kinds::is_named_like_archive(&level.name) {
        true => names::stem(&level.name),
        false => &level.name,
    }
}

/// `monday.zip` holds `monday/`.
fn unwrapped(level: Level, is_private: &IsPrivate) -> Level {
    let is_wrapped = matches!(&level.entries[..], [only] if only.name == title(&level));
    is_wrapped
        .then(|| level.inner(is_private))
        .flatten()
        .unwrap_or(level)
}

fn member_names(level: &Level) -> HashSet<String> {
    let members = level.entries.iter().filter(|it| may_be_work(it));
    members
        .map(|it| {
            folded(if it.content.is_folder() {
                &it.name
            } else {
                names::stem(&it.name)
            })
        })
        .collect()
}

/// `uses` counts the class's entries that hold each name.
fn may_be_section(level: &Level, uses: &HashMap<String, usize>) -> bool {
    if is_download(level) {
        return true;
    }
    let (members, own) = (member_names(level), folded(title(level)));
    if members.is_empty() || level.has_project_files() {
        return false;
    }
    let is_part = |name: &&String| is_part_name(name) || own.len() > 2 && name.contains(&own);
    let is_repeated = |name: &&String| uses[*name] > 1 && !is_section_name(name);
    let parts = members.iter().filter(is_part).count();
    if is_section_name(&own) {
        return members.iter().any(|name| !is_part_name(name));
    }
    let has_sources = level
        .entries
        .iter()
        .any(|it| !it.content.is_folder() && is_code(&it.name));
    // Among many students, two may share a name and one may be called `test`.
    !has_sources
        && parts * 5 <= members.len()
        && members.iter().filter(is_repeated).count() * 2 < members.len()
}

/// Whether an LMS named all the work in it. One file like `lab_1_2_main.c` is too little to tell.
fn is_download(level: &Level) -> bool {
    recognise(&level.entries).is_some_and(|(lms, claims)| {
        let work = level
            .entries
            .iter()
            .zip(claims)
            .filter(|(entry, _)| may_be_work(entry));
        let ids: Option<HashSet<_>> = work.map(|(_, claim)| Some(claim?.id)).collect();
        lms != Lms::Canvas
            || ids.is_some_and(|ids| ids.len() > 1 && ids.iter().all(|id| id.len() > 2))
    })
}

/// Whether every longer word is one like `Monday` or `section`.
fn is_section_name(name: &str) -> bool {
    let known = pattern!(
        r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre)di|lunes|martes|miércoles|jueves|viernes|morning|afternoon|evening|sec|section|sección|tutorial|recitation|cohort|campus)$"
    );
    let name = folded(name);
    let words = name.split(|c: char| !c.is_alphabetic());
    let mut words = words
        .filter(|word| word.len() > 2 && *word != "lab")
        .peekable();
    words.peek().is_some() && words.all(|word| known.is_match(word))
}

/// Whether it is named like a part or a version of one student's work.
fn is_part_name(folded_name: &str) -> bool {
    let words = pattern!(
        r"(?:^|[^a-zß-ÿ])(?:(?:src|source|code|include|lib|util|app|test|doc|report|data|input|output|example|client|server|frontend|backend|hw|homework|assignment|project|program|solution|submission|lab|exercise|problem|question|task|part|step|week|aufgabe|ejercicio|exercice|version|old|new|final|draft|backup|bonus|extra|cpp|java|python)s?(?:[^a-zß-ÿ]|$)|(?:ex|prob|[apqtv])[-_ ]?\d\d?[a-z]?$)|^(?:.|\d\d)$"
    );
    words.is_match(folded_name) || kinds::is_tool_folder(folded_name)
}

fn has_program(entry: &Item) -> bool {
    let mut waiting = vec![entry.clone()];
    for _ in 0..MOST_SEARCHED {
        let Some(Item { name, content }) = waiting.pop() else {
            break;
        };
        let is_program = match &content {
            Content::File(data) if of_source(&name).is_some() => {
                Source::read(&name, data).is_ok_and(|it| it.has_entry())
            }
            Content::File(_) => {
                kinds::is_named_like_archive(&name) || is_code(&name) && of_header(&name).is_none()
            }
            _ => false,
        };
        if is_program {
            return true;
        }
        let children = content.children().unwrap_or_default().into_iter();
        waiting.extend(children.filter(|it| kinds::litter_in(&it.name).is_none()));
    }
    false
}
