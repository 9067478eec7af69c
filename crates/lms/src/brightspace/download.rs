//! Names are like `1234-5678 - Ada Example - Mar 4, 2025 505 PM`, then `/` or ` - `, then the
//! file. One of the two numbers is the student's and the other the assignment's, in either order.

use std::collections::HashSet;

use model::Origin;
use model::text::pattern;

use crate::dates;
use crate::download::{AttemptTime, Claim, Entry, Role};

/// What follows the numbers in a name.
struct Fields<'n> {
    name: &'n str,
    date: &'n str,
    file: &'n str,
}

pub(super) fn is_own_name(entry_name: &str) -> bool {
    pattern!(r"^\d+-\d+ ?- .+- ").is_match(entry_name)
}

pub(super) fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(entry.name())).collect();
    let mut claimed: Vec<_> = claims.iter_mut().flatten().collect();
    choose_ids(&mut claimed);
    read_times(&mut claimed);
    claims
}

/// The student's number is the one that varies.
fn choose_ids(claims: &mut [&mut Claim]) {
    let numbers = claims.iter().filter_map(|claim| claim.key.split_once('-'));
    let (firsts, seconds): (HashSet<_>, HashSet<_>) = numbers.unzip();
    let second_is_student = seconds.len() > firsts.len();
    for claim in claims {
        if let Some((first, second)) = claim.key.split_once('-') {
            claim.id = if second_is_student { second } else { first }.to_owned();
        }
    }
}

/// All times are read together, as one student's 28/3 shows how another's 4/3 is meant.
fn read_times(claims: &mut [&mut Claim]) {
    let restored: Vec<_> = claims
        .iter()
        .map(|claim| restored_date(&claim.time.written).unwrap_or_default())
        .collect();
    let cells: Vec<_> = restored.iter().map(String::as_str).collect();
    for (claim, meanings) in claims.iter_mut().zip(dates::read_column(&cells)) {
        claim.time.meanings = meanings;
    }
}

/// The id of whoever in the class has both numbers, or else the number that the class lacks.
pub(super) fn id_in_class(student: &Origin, class: &[(&str, &Origin)]) -> Option<String> {
    let own @ (first, second) = numbers(student)?;
    if let Some((id, _)) = class.iter().find(|(_, other)| numbers(other) == Some(own)) {
        return Some((*id).to_owned());
    }
    let mut others = class.iter().filter_map(|(_, other)| numbers(other));
    let first_is_shared = others.any(|(other_first, _)| other_first == first);
    Some(if first_is_shared { second } else { first }.to_owned())
}

/// The two numbers, for work that came in a download.
fn numbers(origin: &Origin) -> Option<(&str, &str)> {
    origin.folder.as_ref()?;
    origin.aliases.first()?.split_once('-')
}

/// What one name says by itself. Its id is still both numbers, and its time is not yet read.
fn claim(entry_name: &str) -> Option<Claim> {
    let found = pattern!(r"^(\d+-\d+) - (.+)$").captures(entry_name)?;
    let numbers = &found[1];
    let splits = possible_splits(&found[2]);
    let fields = splits
        .iter()
        .find(|fields| restored_date(fields.date).is_some())
        .or_else(|| splits.iter().find(|fields| has_year_and_clock(fields.date)))?;
    let folder = entry_name.strip_suffix(fields.file).unwrap_or(entry_name);
    Some(Claim {
        alias: Some(numbers.to_owned()),
        feedback_folder: Some(folder.trim_end_matches([' ', '-']).to_owned()),
        time: AttemptTime {
            meanings: Vec::new(),
            written: fields.date.to_owned(),
        },
        ..Claim::new(numbers, fields.name, Role::Work(fields.file.to_owned()))
    })
}

/// The name of a student, a group or a file may hold dashes too, so the date may follow any dash.
fn possible_splits(text: &str) -> Vec<Fields<'_>> {
    let dashes: Vec<_> = pattern!(" ?- ").find_iter(text).collect();
    let mut splits = Vec::new();
    for (index, before) in dashes.iter().enumerate() {
        let (date, file) = match dashes.get(index + 1) {
            Some(after) => (&text[before.end()..after.start()], &text[after.end()..]),
            None => (&text[before.end()..], ""),
        };
        let name = &text[..before.start()];
        splits.push(Fields { name, date, file });
    }
    splits
}

/// Recognises a date in a language that cannot be read.
fn has_year_and_clock(date: &str) -> bool {
    pattern!(r"\d\D+\d.*\d\d").is_match(date) && date.matches(char::is_numeric).count() >= 7
}

/// The date as the site showed it, if it is readable. A file's name has lost or changed the colon
/// and any slashes, depending on who unpacked the download.
fn restored_date(date: &str) -> Option<String> {
    let date = pattern!(r"^(20\d\d)([01]\d)(\d\d)\b").replace(date, "$1-$2-$3");
    let date = pattern!(r"^(\d\d)(\d\d)(20\d\d)\b").replace(&date, "$1/$2/$3");
    let without_seconds = pattern!(r"^(.*\D)(\d\d?)\D{0,3}(\d\d)(\D*)$");
    let with_seconds = pattern!(r"^(.*\D)(\d\d?)\D?(\d\d)\D?\d\d(\D*)$");
    [without_seconds, with_seconds]
        .into_iter()
        .filter_map(|clock| clock.captures(&date))
        .map(|found| format!("{} {}:{} {}", &found[1], &found[2], &found[3], &found[4]))
        .find(|text| !dates::read_one(text).is_empty())
}
