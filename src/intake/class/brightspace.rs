//! Brightspace: `1234-5678 - Ada Example - Mar 4, 2025 505 PM`, then `/` or ` - ` and the file.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex_lite::Regex;

use super::claim::{Attempt, Claim, Role};
use crate::intake::item::Item;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The date is the first field after the name that has a year, whatever its language.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<ids>\d+-\d+) - (?<name>.+?) ?- (?<date>[^-]*?\b20\d\d\b.*?)(?: - (?<file>.+))?$")
});

/// The colon of the time is kept, dropped or replaced, depending on who unpacked the download.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?<day>.*) (?<hour>\d\d?)[^\d\s]?(?<minute>\d\d)\W*(?<half>[ap]\.?m\.?)?$")
});

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
    // One of the two numbers is the assignment's. The student's is the one that varies.
    let pairs = claims
        .iter()
        .flatten()
        .filter_map(|c| c.key.split_once('-'));
    let (firsts, seconds): (HashSet<_>, HashSet<_>) = pairs.unzip();
    let second_is_student = seconds.len() > firsts.len();
    for claim in claims.iter_mut().flatten() {
        if let Some((first, second)) = claim.key.split_once('-') {
            claim.id = if second_is_student { second } else { first }.to_owned();
        }
    }
    claims
}

fn claim(entry_name: &str) -> Option<Claim> {
    if !entry_name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let found = NAME.captures(entry_name)?;
    let (ids, date) = (&found["ids"], &found["date"]);
    Some(Claim {
        name: found["name"].to_owned(),
        key: ids.to_owned(),
        alias: Some(ids.to_owned()),
        attempt: time_of(date).map_or_else(|| Attempt::Unclear(date.to_owned()), Attempt::At),
        role: Role::Work(found.name("file").map_or("", |file| file.as_str()).into()),
        ..Claim::default()
    })
}

/// Reads only dates that cannot be mistaken: with an English month, or the year first.
fn time_of(date: &str) -> Option<DateTime> {
    let found = TIME.captures(date)?;
    let day = found["day"]
        .replace([',', '.'], "")
        .replace("Sept ", "Sep ");
    let half = found
        .name("half")
        .map(|half| half.as_str().replace('.', ""));
    let clock = if half.is_some() { "%I:%M%p" } else { "%H:%M" };
    let (hour, minute) = (&found["hour"], &found["minute"]);
    let text = format!("{day} {hour}:{minute}{}", half.unwrap_or_default());
    ["%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d"]
        .iter()
        .find_map(|day| DateTime::strptime(format!("{day} {clock}"), &text).ok())
}
