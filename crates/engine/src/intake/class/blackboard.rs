//! Blackboard: `Lab 1_aexample_attempt_2025-03-04-17-05-59_main.c`, and a receipt per attempt.
//! The word `attempt` is in the language of whoever downloaded it.

use std::collections::HashMap;

use jiff::civil::DateTime;
use model::text::pattern;

use super::claim::{Claim, Role, Time};
use crate::intake::item::{Content, Item};

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let readings: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
    let is_blackboards = has_blackboards_shape(&Vec::from_iter(readings.iter().flatten()));
    let claims = readings
        .into_iter()
        .map(|it| Some(it.filter(|_| is_blackboards)?.0));
    let mut claims: Vec<_> = claims.collect();
    // Both the title and a user name may hold `_`. The title is what all names start with.
    let heads = claims.iter().flatten().map(|claim| claim.key.as_str());
    let title_bytes = heads.reduce(common_start).and_then(|all| all.rfind('_'));
    let mut receipts = HashMap::new();
    for (entry, claim) in entries.iter().zip(&claims) {
        if let Some(claim) = claim
            && matches!(claim.role, Role::Receipt)
            && let Some(owner) = owner_on_receipt(entry, &claim.key)
        {
            receipts.insert(claim.key.clone(), owner);
        }
    }
    for claim in claims.iter_mut().flatten() {
        (claim.name, claim.id) = receipts.get(&claim.key).cloned().unwrap_or_else(|| {
            let start = title_bytes.or(claim.key.rfind('_')).map_or(0, |at| at + 1);
            (claim.key[start..].into(), claim.key[start..].into())
        });
    }
    claims
}

/// Its key is the title and user name. The word for an attempt comes with it.
fn claim(entry_name: &str) -> Option<(Claim, &str)> {
    let stamps = pattern!(r"_([^_\d]+)_(\d{4}(?:-\d\d){5})");
    stamps.captures_iter(entry_name).find_map(|found| {
        let (place, written) = (found.get(0)?.range(), found[2].to_owned());
        let meanings = vec![DateTime::strptime("%Y-%m-%d-%H-%M-%S", &written).ok()?];
        let claim = Claim {
            key: entry_name[..place.start].to_owned(),
            time: Time { meanings, written },
            role: match &entry_name[place.end..] {
                ".txt" => Role::Receipt,
                rest => Role::Work(rest.strip_prefix('_').unwrap_or_default().to_owned()),
            },
            ..Claim::default()
        };
        Some((claim, found.get(1)?.as_str()))
    })
}

/// Other systems also put a time after a word, but there the word may be the student's name.
fn has_blackboards_shape(all: &[&(Claim, &str)]) -> bool {
    let mut words = HashMap::new();
    let heads_keep_word = all
        .iter()
        .all(|(claim, word)| words.entry(&claim.key).or_insert(word) == &word);
    let title = all.iter().map(|it| it.0.key.as_str()).reduce(common_start);
    let is_receipt = |it: &&(Claim, &str)| matches!(it.0.role, Role::Receipt);
    all.iter().all(|it| it.1 == "attempt")
        || heads_keep_word
            && (title.is_some_and(|it| it.contains('_')) || all.iter().any(is_receipt))
}

fn common_start<'a>(left: &'a str, right: &str) -> &'a str {
    let same = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b);
    &left[..left.floor_char_boundary(same.count())]
}

/// The full name and user name, from a first line like `Name: Ada Example (aexample)`.
fn owner_on_receipt(receipt: &Item, head: &str) -> Option<(String, String)> {
    let Content::File(data) = &receipt.content else {
        return None;
    };
    let start = data.head(512).ok()?;
    let start = String::from_utf8_lossy(&start);
    let (_, owner) = start.lines().next()?.split_once([':', '：'])?;
    let (name, user) = owner.trim().strip_suffix(')')?.rsplit_once(" (")?;
    let agrees = !user.is_empty() && head.strip_suffix(user)?.ends_with('_');
    agrees.then(|| (name.to_owned(), user.to_owned()))
}
