//! Canvas: `exampleada_LATE_815_90210_main.c`, with the user's id and then the file's.

use std::collections::HashMap;
use std::sync::LazyLock;

use model::Attachment;
use regex_lite::Regex;

use super::claim::{Claim, Role};
use crate::intake::item::Item;
use crate::intake::kinds::is_named_like_archive;
use crate::languages::is_code;

const TAIL: &str = r"_(?:(?<attachment>\d+)_(?<file>.+)|(?<typed>text|link)\.html)$";

/// Anonymous grading first: its token may be all digits.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"^(?<late>LATE_)?(?<id>anon_[A-Za-z0-9]+)",
        r"^(?<name>[^A-Z]*?)_(?<late>LATE_|late_)?(?<id>\d+)",
    ]
    .map(|head| Regex::new(&format!("{head}{TAIL}")).expect("the pattern is valid"))
});

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let readings: Vec<_> = entries.iter().map(|entry| readings(&entry.name)).collect();
    let mut sure: Vec<f64> = readings
        .iter()
        .filter(|all| all.len() == 1)
        .filter_map(|all| all[0].attachment)
        .collect();
    sure.sort_by(f64::total_cmp);
    // The files of one download have ids near each other, and larger than any number in a name.
    let usual = sure.get(sure.len() / 2).copied().unwrap_or(1e12);
    let oddness = |reading: &Reading| {
        ((reading.attachment.unwrap_or(usual) + 1.0) / (usual + 1.0))
            .ln()
            .abs()
    };
    let likeliest = |all: Vec<Reading>| {
        all.into_iter()
            .min_by(|a, b| oddness(a).total_cmp(&oddness(b)))
    };
    let chosen: Vec<_> = readings.into_iter().map(likeliest).collect();
    if !numbers_are_ids(&Vec::from_iter(chosen.iter().flatten())) {
        return vec![None; entries.len()];
    }
    chosen.into_iter().map(|it| Some(it?.claim)).collect()
}

/// `ada_2025_03_hw.zip` and `hw_1_2_ada.c` fit the pattern, but their numbers are no ids.
fn numbers_are_ids(all: &[&Reading]) -> bool {
    let mut names = HashMap::new();
    let ids_have_one_name = (all.iter().map(|it| &it.claim))
        .all(|claim| *names.entry(&claim.id).or_insert(&claim.name) == &claim.name);
    let numbers_change = names.len() > 1 || all.iter().any(|it| it.attachment != all[0].attachment);
    ids_have_one_name && (all.len() <= 1 || numbers_change)
}

struct Reading {
    claim: Claim,
    attachment: Option<f64>,
}

/// `team_1_819_90215_a.py` is user 1's file `90215_a.py`, or the file `a.py` of "team_1".
fn readings(entry_name: &str) -> Vec<Reading> {
    let mut readings = Vec::from_iter(reading(entry_name));
    while let Some(Reading { claim, attachment }) = readings.last()
        && attachment.is_some()
        && !claim.flagged_late
    {
        let name = format!("{}_{}", claim.name, claim.id);
        let rest = entry_name.strip_prefix(&name).and_then(reading);
        let Some(mut rest) = rest.filter(|rest| rest.claim.name == rest.claim.id) else {
            break;
        };
        rest.claim.name = name;
        readings.push(rest);
    }
    readings
}

fn reading(entry_name: &str) -> Option<Reading> {
    let found = PATTERNS.iter().find_map(|p| p.captures(entry_name))?;
    let text = |group| found.name(group).map(|text| text.as_str());
    let id = text("id")?;
    let attachment = text("attachment").and_then(|digits| digits.parse().ok());
    let claim = Claim {
        id: id.to_owned(),
        name: text("name").filter(|n| !n.is_empty()).unwrap_or(id).into(),
        key: id.to_owned(),
        flagged_late: text("late").is_some(),
        attachment: (text("attachment").zip(text("file")))
            .filter(|(_, file)| is_code(file) || is_named_like_archive(file))
            .map(|(id, file)| Attachment {
                id: id.to_owned(),
                is_archive: is_named_like_archive(file),
            }),
        role: match (text("file"), text("typed")) {
            (Some(file), _) => Role::Work(file.to_owned()),
            (None, Some("link")) => Role::Typed("a web address".into()),
            (None, _) => Role::Typed("online text".into()),
        },
        ..Claim::default()
    };
    Some(Reading { claim, attachment })
}
