//! Brightspace: `1234-5678 - Ada Example - Mar 4, 2025 505 PM`, then `/` or ` - ` and the file.

use std::collections::HashSet;

use model::text::{dates, pattern};

use super::claim::{Claim, Role, Time};
use crate::intake::item::Item;

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
    // One of the two numbers is the assignment's. The student's is the one that varies.
    let keys = claims.iter().flatten().map(|claim| &claim.key);
    let (firsts, seconds): (HashSet<_>, HashSet<_>) =
        keys.filter_map(|key| key.split_once('-')).unzip();
    let second_is_student = seconds.len() > firsts.len();
    for claim in claims.iter_mut().flatten() {
        if let Some((first, second)) = claim.key.split_once('-') {
            claim.id = if second_is_student { second } else { first }.to_owned();
        }
    }
    // One student's 28/3 shows how another's 4/3 is meant.
    let written = claims
        .iter()
        .flatten()
        .map(|it| with_colon(&it.time.written));
    let written: Vec<_> = written.map(Option::unwrap_or_default).collect();
    let meanings = dates::read_column(&Vec::from_iter(written.iter().map(String::as_str)));
    for (claim, meanings) in claims.iter_mut().flatten().zip(meanings) {
        claim.time.meanings = meanings;
    }
    claims
}

fn claim(entry_name: &str) -> Option<Claim> {
    let found = pattern!(r"^(\d+-\d+) - (.+)$").captures(entry_name)?;
    let (ids, rest) = (&found[1], &found[2]);
    // A name, a group's name and a file's may all hold dashes and numbers.
    let dashes: Vec<_> = pattern!(" ?- ").find_iter(rest).collect();
    let fields = dashes.iter().enumerate().map(|(index, before)| {
        let (date, file) = match dashes.get(index + 1) {
            Some(after) => (&rest[before.end()..after.start()], &rest[after.end()..]),
            None => (&rest[before.end()..], ""),
        };
        (&rest[..before.start()], date, file)
    });
    let has_year_and_clock = |date: &str| {
        pattern!(r"\d\D+\d.*\d\d").is_match(date) && date.matches(char::is_numeric).count() >= 7
    };
    let readable = fields
        .clone()
        .find(|(_, date, _)| with_colon(date).is_some());
    let (name, date, file) =
        readable.or_else(|| fields.clone().find(|it| has_year_and_clock(it.1)))?;
    Some(Claim {
        name: name.to_owned(),
        key: ids.to_owned(),
        alias: Some(ids.to_owned()),
        folder: Some(
            entry_name
                .strip_suffix(file)
                .unwrap_or(entry_name)
                .trim_end_matches([' ', '-'])
                .to_owned(),
        ),
        time: Time {
            meanings: Vec::new(),
            written: date.to_owned(),
        },
        role: Role::Work(file.to_owned()),
        ..Claim::default()
    })
}

/// The date as the site showed it, if it is readable. A file's name has lost or changed the colon
/// and any slashes, depending on who unpacked the download.
fn with_colon(date: &str) -> Option<String> {
    let date = pattern!(r"^(20\d\d)([01]\d)(\d\d)\b").replace(date, "$1-$2-$3");
    let date = pattern!(r"^(\d\d)(\d\d)(20\d\d)\b").replace(&date, "$1/$2/$3");
    let clocks = [
        pattern!(r"^(.*\D)(\d\d?)\D{0,3}(\d\d)(\D*)$"),
        pattern!(r"^(.*\D)(\d\d?)\D?(\d\d)\D?\d\d(\D*)$"),
    ];
    let texts = clocks.into_iter().filter_map(|it| it.captures(&date));
    let mut texts = texts.map(|it| format!("{} {}:{} {}", &it[1], &it[2], &it[3], &it[4]));
    texts.find(|text| !dates::read_column(&[text]).concat().is_empty())
}
