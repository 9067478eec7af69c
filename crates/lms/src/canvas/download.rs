//! Names are like `exampleada_LATE_815_90210_main.c`, with the user's id and then the file's.

use std::collections::HashMap;
use std::sync::LazyLock;

use model::text::Regex;

use crate::download::{Claim, Entry, Role};

/// Anonymous grading comes first, as its token may be all digits.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let anonymous = r"^(?<late>LATE_)?(?<id>anon_[A-Za-z0-9]+)";
    let named = r"^(?<name>[^A-Z]*?)_(?<late>LATE_|late_)?(?<id>\d+)";
    let upload = r"_(?:(?<attachment>\d+)_(?<file>.+)|(?<typed>text|link)\.html)$";
    [anonymous, named]
        .map(|owner| Regex::new(&format!("{owner}{upload}")).expect("the pattern is valid"))
});

/// A file's id is larger than any number in a group's name.
const LARGE_ATTACHMENT_ID: f64 = 1e12;

pub(super) fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
    let readings: Vec<_> = entries.iter().map(|entry| readings(entry.name())).collect();
    // The files of one download have ids near each other, which shows the right reading.
    let usual = usual_attachment_id(&readings);
    let distance = |claim: &Claim| {
        let id = attachment_number(claim).unwrap_or(usual);
        ((id + 1.0) / (usual + 1.0)).ln().abs()
    };
    let nearest = |readings: Vec<Claim>| {
        readings
            .into_iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };
    let claims: Vec<_> = readings.into_iter().map(nearest).collect();
    if numbers_are_ids(&claims) {
        claims
    } else {
        vec![None; entries.len()]
    }
}

fn attachment_number(claim: &Claim) -> Option<f64> {
    claim.attachment_id.as_ref()?.parse().ok()
}

/// The median among the names that can be read in only one way.
fn usual_attachment_id(readings: &[Vec<Claim>]) -> f64 {
    let mut ids: Vec<_> = readings
        .iter()
        .filter(|readings| readings.len() == 1)
        .filter_map(|readings| attachment_number(&readings[0]))
        .collect();
    ids.sort_by(f64::total_cmp);
    let median = ids.get(ids.len() / 2);
    median.copied().unwrap_or(LARGE_ATTACHMENT_ID)
}

/// `ada_2025_03_hw.zip` and `hw_1_2_ada.c` fit the pattern, but their numbers are not ids.
fn numbers_are_ids(claims: &[Option<Claim>]) -> bool {
    let claims: Vec<_> = claims.iter().flatten().collect();
    let mut names_by_id = HashMap::new();
    for claim in &claims {
        if *names_by_id.entry(&claim.id).or_insert(&claim.name) != &claim.name {
            return false;
        }
    }
    let is_another_file = |claim: &&Claim| attachment_number(claim) != attachment_number(claims[0]);
    claims.len() <= 1 || names_by_id.len() > 1 || claims.iter().any(is_another_file)
}

/// Every way to read a name. `team_1_819_90215_a.py` is user 1's file `90215_a.py`, or the file
/// `a.py` of "team_1".
fn readings(entry_name: &str) -> Vec<Claim> {
    let mut readings = Vec::from_iter(claim(entry_name));
    while let Some(last) = readings.last()
        && last.attachment_id.is_some()
        && !last.flagged_late
    {
        let longer_name = format!("{}_{}", last.name, last.id);
        match entry_name.strip_prefix(&longer_name).and_then(claim) {
            // A claim with no name of its own has its id as its name.
            Some(rest) if rest.name == rest.id => readings.push(Claim {
                name: longer_name,
                ..rest
            }),
            _ => break,
        }
    }
    readings
}

/// The reading with the shortest name.
fn claim(entry_name: &str) -> Option<Claim> {
    let found = PATTERNS
        .iter()
        .find_map(|pattern| pattern.captures(entry_name))?;
    let text = |group| found.name(group).map(|text| text.as_str());
    let id = text("id")?;
    let name = text("name").filter(|name| !name.is_empty()).unwrap_or(id);
    let role = match (text("file"), text("typed")) {
        (Some(file), _) => Role::Work(file.to_owned()),
        (None, Some("link")) => Role::Typed("a web address"),
        (None, _) => Role::Typed("online text"),
    };
    Some(Claim {
        flagged_late: text("late").is_some(),
        attachment_id: text("attachment").map(str::to_owned),
        ..Claim::new(id, name, role)
    })
}
