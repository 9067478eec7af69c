//! Brightspace: `1234-5678 - Ada Example - Mar 4, 2025 505 PM`, then `/` or ` - ` and the file.

use std::collections::HashSet;

use jiff::civil::DateTime;

use super::claim::{Attempt, Claim, Role};
use crate::intake::item::Item;
use crate::text::pattern;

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
    claims
}

fn claim(entry_name: &str) -> Option<Claim> {
    if !entry_name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    // The date is the first field after the name that has a year, whatever its language.
    let fields = pattern!(
        r"^(?<ids>\d+-\d+) - (?<name>.+?) ?- (?<date>[^-]*?\b20\d\d\b.*?)(?: - (?<file>.+))?$"
    );
    let found = fields.captures(entry_name)?;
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
    // The colon of the time is kept, dropped or replaced, depending on who unpacked the download.
    let fields =
        pattern!(r"(?i)^(?<day>.*) (?<hour>\d\d?)[^\d\s]?(?<minute>\d\d)\W*(?<half>[ap]\.?m\.?)?$");
    let found = fields.captures(date)?;
    let day = found["day"]
        .replace([',', '.'], "")
        .replace("Sept ", "Sep ");
    let half = found.name("half").map_or("", |half| half.as_str());
    let clock = if half.is_empty() { "%H:%M" } else { "%I:%M%p" };
    let (hour, minute) = (&found["hour"], &found["minute"]);
    let text = format!("{day} {hour}:{minute}{}", half.replace('.', ""));
    ["%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d"]
        .iter()
        .find_map(|day| DateTime::strptime(format!("{day} {clock}"), &text).ok())
}
