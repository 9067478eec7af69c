//! Blackboard: `Lab 1_aexample_attempt_2025-03-04-17-05-59_main.c`, and a receipt per attempt.

use std::collections::HashMap;

use jiff::civil::DateTime;

use super::claim::{Attempt, Claim, Role};
use crate::intake::item::{Content, Item};

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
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

/// Its key is the title and user name.
fn claim(entry_name: &str) -> Option<Claim> {
    const STAMP_BYTES: usize = "2025-03-04-17-05-59".len();
    entry_name
        .match_indices("_attempt_")
        .find_map(|(at, word)| {
            let (stamp, rest) = entry_name[at + word.len()..].split_at_checked(STAMP_BYTES)?;
            Some(Claim {
                key: entry_name[..at].to_owned(),
                attempt: Attempt::At(DateTime::strptime("%Y-%m-%d-%H-%M-%S", stamp).ok()?),
                role: match rest {
                    ".txt" => Role::Receipt,
                    _ => Role::Work(rest.strip_prefix('_').unwrap_or_default().to_owned()),
                },
                ..Claim::default()
            })
        })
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
    let (_, owner) = start.lines().next()?.split_once(':')?;
    let (name, user) = owner.trim().strip_suffix(')')?.rsplit_once(" (")?;
    let agrees = !user.is_empty() && head.strip_suffix(user)?.ends_with('_');
    agrees.then(|| (name.to_owned(), user.to_owned()))
}
