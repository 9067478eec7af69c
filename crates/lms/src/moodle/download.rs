//! Names are like `Ada Example_4711_assignsubmission_file`, then `/`, `_/` or `_`, then the file.

use model::text::pattern;

use crate::download::{Claim, Entry, Role};

pub(super) fn is_own_name(entry_name: &str) -> bool {
    pattern!(r"(?i)assign(?:submission|feedback)_").is_match(entry_name)
}

pub(super) fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(entry.name())).collect();
    // A person's name can have a hyphen too, so it means a group only if every name has one.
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
        Some((name, id)) if crate::is_number(id) => (name, id),
        // The default group has no number.
        _ => (owner, owner),
    };
    if id.is_empty() {
        return None;
    }
    let role = match plugin {
        "onlinetext" => Role::Typed("online text"),
        _ => Role::Work(file.to_owned()),
    };
    // Before 4.1 each member had a copy under their own number, like `Team Red-Ada Example`.
    let is_before_4_1 = rest.contains('_');
    let group = match name.rsplit_once('-') {
        Some((group, _)) if is_before_4_1 => Some(group.to_owned()),
        _ => None,
    };
    Some(Claim {
        // A group and a participant may have the same number.
        key: owner.to_owned(),
        group,
        ..Claim::new(id, name, role)
    })
}
