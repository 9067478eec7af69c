//! Canvas: `exampleada_LATE_815_90210_main.c`, with the user's id and then the file's.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::claim::{Claim, Role};
use crate::intake::entry::Entry;

const TAIL: &str = r"_(?:(?<attachment>\d+)_(?<file>.+)|(?<typed>text|link)\.html)$";

/// Anonymous grading first: its token may be all digits.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"^(?<late>LATE_)?(?<id>anon_[A-Za-z0-9]+)",
        r"^(?<name>[^A-Z]*?)_(?<late>LATE_|late_)?(?<id>\d+)",
    ]
    .map(|head| Regex::new(&format!("{head}{TAIL}")).expect("the pattern is valid"))
});

pub fn claims(entries: &[Entry]) -> Vec<Option<Claim>> {
    let mut attachments = HashSet::new();
    let claims: Vec<_> = entries
        .iter()
        .map(|entry| claim(&entry.name, &mut attachments))
        .collect();
    // `ada_2025_03_hw.zip` and `hw_1_2_ada.c` fit the pattern, but their numbers are no ids.
    let mut names = HashMap::new();
    let ids_have_one_name = (claims.iter().flatten())
        .all(|claim| *names.entry(&claim.id).or_insert(&claim.name) == &claim.name);
    let numbers_never_change =
        claims.iter().flatten().count() > 1 && names.len() == 1 && attachments.len() == 1;
    if ids_have_one_name && !numbers_never_change {
        claims
    } else {
        vec![None; entries.len()]
    }
}

fn claim<'a>(entry_name: &'a str, attachments: &mut HashSet<&'a str>) -> Option<Claim> {
    let found = PATTERNS.iter().find_map(|p| p.captures(entry_name))?;
    let text = |group| found.name(group).map(|text| text.as_str());
    let id = text("id")?;
    attachments.insert(text("attachment").unwrap_or_default());
    Some(Claim {
        id: id.to_owned(),
        name: text("name").filter(|n| !n.is_empty()).unwrap_or(id).into(),
        key: id.to_owned(),
        flagged_late: text("late").is_some(),
        role: match (text("file"), text("typed")) {
            (Some(file), _) => Role::Work(file.to_owned()),
            (None, Some("link")) => Role::Typed("a web address".into()),
            (None, _) => Role::Typed("online text".into()),
        },
        ..Claim::default()
    })
}
