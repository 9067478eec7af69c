//! Whose download it is, going by the shape of its names.

use std::collections::HashSet;

use anyhow::{Result, bail};
use model::Lms;
use model::text::pattern;

use super::claim::Claim;
use super::{blackboard, brightspace, canvas, moodle};
use crate::intake::item::Item;
use crate::intake::kinds;
use crate::languages::is_code;

pub fn may_be_work(entry: &Item) -> bool {
    entry.content.is_folder() || is_code(&entry.name) || kinds::is_named_like_archive(&entry.name)
}

/// The LMS whose names account for at least half of the work, and what each name says.
pub fn recognise(entries: &[Item]) -> Option<(Lms, Vec<Option<Claim>>)> {
    type Reader = fn(&[Item]) -> Vec<Option<Claim>>;
    // Canvas comes last, as its names are the least distinctive.
    const READERS: [(Lms, Reader); 4] = [
        (Lms::Moodle, moodle::claims),
        (Lms::Blackboard, blackboard::claims),
        (Lms::Brightspace, brightspace::claims),
        (Lms::Canvas, canvas::claims),
    ];
    READERS.into_iter().find_map(|(lms, read)| {
        let claims = read(entries);
        let claimed = claims.iter().flatten().count();
        let unclaimed = (entries.iter().zip(&claims))
            .filter(|(entry, claim)| claim.is_none() && may_be_work(entry))
            .count();
        (claimed > 0 && claimed >= unclaimed).then_some((lms, claims))
    })
}

/// Refuses names that some system has made, and that a plain class would split or join wrongly.
pub fn check_is_plain(entries: &[Item]) -> Result<()> {
    let work: Vec<_> = entries.iter().filter(|it| may_be_work(it)).collect();
    let is_usual = |count: usize| count > 0 && count * 2 >= work.len();
    let marks = pattern!(r"(?i)assign(?:submission|feedback)_|_attempt_\d{4}|^\d+-\d+ ?- .+- ");
    let marked: Vec<_> = work.iter().filter(|it| marks.is_match(&it.name)).collect();
    // An owner, then a time or a long number, then the name that the student gave.
    let shapes = [
        pattern!(r"^(.+?)\d{4}\W?\d\d\W?\d\d\D\d\d?\D?\d\d(?:\D?\d\d)?(\D.*)?$"),
        pattern!(r"^(.*?\d{3,})[-_ ]+(\D.*\..+)$"),
    ];
    let has_several_per_owner = |(index, shape): (usize, &regex_lite::Regex)| {
        let found: Vec<_> = work
            .iter()
            .filter_map(|it| shape.captures(&it.name))
            .collect();
        let distinct = |group| {
            HashSet::<_>::from_iter(found.iter().map(|it| it.get(group).map(|it| it.as_str())))
                .len()
        };
        let (owners, files) = (distinct(1), distinct(2));
        // Where only a number shows the shape, two owners must also have named a file alike.
        let is_sure = files < found.len() || index == 0 && owners > 1;
        (is_usual(found.len()) && owners < found.len() && is_sure).then(|| found[0][0].to_owned())
    };
    let example = marked
        .first()
        .filter(|_| is_usual(marked.len()))
        .map(|it| it.name.clone());
    if let Some(name) = example.or_else(|| {
        shapes
            .into_iter()
            .enumerate()
            .find_map(has_several_per_owner)
    }) {
        bail!(
            "it looks like an LMS's download, but names like {name:?} are in no known layout, so it is not clear whose files they are; download it again in English and leave the names as they are, or make a folder per student that has only the student's name or id"
        );
    }
    Ok(())
}
