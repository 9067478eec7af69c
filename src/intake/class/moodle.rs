//! Moodle: `Ada Example_4711_assignsubmission_file`, then `/`, `_/` or `_` and the file's name.

use std::collections::HashSet;

use super::claim::{Claim, Role};
use crate::intake::item::Item;
use crate::text::{folded, pattern};

pub fn claims(entries: &[Item]) -> Vec<Option<Claim>> {
    let mut claims: Vec<_> = entries.iter().map(|entry| claim(&entry.name)).collect();
    // An assignment is for groups or it is not, so one group's name tells of all.
    let has_groups =
        claims.iter().flatten().any(|claim| claim.is_group) || are_no_full_names(entries, &claims);
    for claim in claims.iter_mut().flatten() {
        claim.is_group = has_groups;
    }
    claims
}

/// A person has two names, so a class of single words like `Segfaults` is one of groups. Blind
/// marking gives all the same word, and before 4.1 every number was a participant's.
fn are_no_full_names(entries: &[Item], claims: &[Option<Claim>]) -> bool {
    let is_old = |it: &Item| it.name.ends_with('_');
    let names: HashSet<_> = claims.iter().flatten().map(|it| &it.name).collect();
    let is_word = |name: &&&String| pattern!(r"^[A-Za-z][A-Za-z0-9]*$").is_match(name);
    let is_pair = |name: &&String| pattern!(r"\S (?:and|und|\+|&) \S|^The \w+s$").is_match(name);
    let words = names.iter().filter(is_word).count();
    !entries.iter().any(is_old)
        && (words > 1 && words * 2 >= names.len() || names.iter().any(is_pair))
}

/// A group's entry has the very shape of a student's, so only a worksheet tells for certain.
fn is_named_like_group(name: &str) -> bool {
    let words = pattern!(
        r"(?:^|[^a-z])(?:team|group|groupe|groep|grp|grup|grupa|grupo|grupp|gruppe|gruppo|pair|[eé]quip[aeo]|binôme|ryhmä|skupina|zespół)(?:[^a-z]|$)|группа|команда|[組组隊队]|グループ|チーム|그룹|\d ?[조팀班]"
    );
    words.is_match(&folded(name))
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
        is_group: !is_members_copy && (name == id || is_named_like_group(name)),
        role: match plugin {
            "onlinetext" => Role::Typed("online text".into()),
            _ => Role::Work(file.to_owned()),
        },
        ..Claim::default()
    })
}
