//! Moodle: `Ada Example_4711_assignsubmission_file`, then `/`, `_/` or `_` and the file's name.

use super::claim::{Claim, Role};
use crate::intake::item::Item;

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
    // A person's name can have a hyphen, but not everybody's.
    if claims.iter().flatten().any(|claim| claim.group.is_none()) {
        for claim in claims.iter_mut().flatten() {
            claim.group = None;
        }
    }
    claims
}

fn claim(entry_name: &str) -> Option<Claim> {
    let (owner, rest) = entry_name.split_once("_assignsubmission_")?;
    let (plugin, file) = rest.split_once(['_', '/']).unwrap_or((rest, ""));
    let owner = owner.trim_end_matches('_');
    let (name, id) = match owner.rsplit_once('_') {
        Some((name, id)) if id.bytes().all(|byte| byte.is_ascii_digit()) => (name, id),
        // The default group has no number.
        _ => (owner, owner),
    };
    // Before 4.1 each member had a copy under their own number, like `Team Red-Ada Example`.
    let is_members_copy = name.contains('-') && rest.contains('_');
    (!id.is_empty()).then(|| Claim {
        id: id.to_owned(),
        name: name.to_owned(),
        // A group and a participant may have the same number.
        key: owner.to_owned(),
        group: name
            .rsplit_once('-')
            .filter(|_| is_members_copy)
            .map(|it| it.0.to_owned()),
        role: match plugin {
            "onlinetext" => Role::Typed("online text".into()),
            _ => Role::Work(file.to_owned()),
        },
        ..Claim::default()
    })
}
