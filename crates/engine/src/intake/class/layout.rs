//! Which LMS a download is from, going by the shape of its names.

use std::collections::HashSet;

use anyhow::{Result, bail};
use lms::Lms;
use lms::download::{self, Claim, Entry};
use model::log::OrLog;
use model::text::{Regex, pattern};

use crate::intake::item::{Content, Item};
use crate::intake::kinds;
use crate::languages::is_code;

/// A download whose names an LMS can read.
pub(super) struct Recognised {
    pub lms: &'static Lms,
    /// One for each entry.
    pub claims: Vec<Option<Claim>>,
}

impl Entry for Item {
    fn name(&self) -> &str {
        &self.name
    }

    fn head(&self, max_bytes: u64) -> Option<Vec<u8>> {
        match &self.content {
            Content::File(data) => data.head(max_bytes).or_log("read a file of the download"),
            _ => None,
        }
    }
}

pub(super) fn may_be_work(entry: &Item) -> bool {
    entry.content.is_folder() || is_code(&entry.name) || kinds::is_named_like_archive(&entry.name)
}

/// The first LMS whose names account for at least half of the work.
pub(super) fn recognise(entries: &[Item]) -> Option<Recognised> {
    let as_entries: Vec<_> = entries.iter().map(|item| item as &dyn Entry).collect();
    for (lms, claims) in download::readings(&as_entries) {
        let claimed = claims.iter().flatten().count();
        let unclaimed = std::iter::zip(entries, &claims)
            .filter(|(entry, claim)| claim.is_none() && may_be_work(entry))
            .count();
        if claimed > 0 && claimed >= unclaimed {
            return Some(Recognised { lms, claims });
        }
    }
    None
}

/// Refuses names that some system has made, and that a plain class would split or join wrongly.
pub(super) fn check_is_plain(entries: &[Item]) -> Result<()> {
    if let Some(name) = generated_name(entries) {
        bail!(
            "it looks like an LMS's download, but names like {name:?} are in no known layout, so it is not clear whose files they are; download it again in English and leave the names as they are, or make a folder per student that has only the student's name or id"
        );
    }
    Ok(())
}

/// An example of a name that some system has made, if at least half of the work is named so.
pub(super) fn generated_name(entries: &[Item]) -> Option<&str> {
    let work = entries.iter().filter(|entry| may_be_work(entry));
    let names: Vec<_> = work.map(|entry| entry.name.as_str()).collect();
    let is_usual = |count: usize| count * 2 >= names.len();

    let mut from_lms = names.clone();
    from_lms.retain(|name| download::looks_generated(name));
    if !from_lms.is_empty() && is_usual(from_lms.len()) {
        return Some(from_lms[0]);
    }
    // An unknown system writes an owner, then a time or a long number, then the student's own name
    // for the file. A plain class would make a student of each of an owner's files.
    let with_time = pattern!(r"^(.+?)\d{4}\W?\d\d\W?\d\d\D\d\d?\D?\d\d(?:\D?\d\d)?(\D.*)?$");
    if let Some(found) = SplitOwners::find(&names, with_time)
        && is_usual(found.names)
        && (found.repeats_a_file_name || found.owners > 1)
    {
        return Some(found.example);
    }
    // A number alone is weaker evidence, so two owners must also have named a file alike.
    let with_number = pattern!(r"^(.*?\d{3,})[-_ ]+(\D.*\..+)$");
    let found = SplitOwners::find(&names, with_number)?;
    (is_usual(found.names) && found.repeats_a_file_name).then_some(found.example)
}

/// Names of one shape, of which several have the same owner.
struct SplitOwners<'n> {
    example: &'n str,
    names: usize,
    owners: usize,
    repeats_a_file_name: bool,
}

impl<'n> SplitOwners<'n> {
    /// The first group of `shape` is the owner, and the second is the file's own name.
    fn find(names: &[&'n str], shape: &Regex) -> Option<Self> {
        let (mut fitting, mut owners, mut files) = (Vec::new(), HashSet::new(), HashSet::new());
        for &name in names {
            if let Some(found) = shape.captures(name) {
                fitting.push(name);
                owners.insert(found.get(1).map(|owner| owner.as_str()));
                files.insert(found.get(2).map(|file| file.as_str()));
            }
        }
        (owners.len() < fitting.len()).then(|| Self {
            example: fitting[0],
            names: fitting.len(),
            owners: owners.len(),
            repeats_a_file_name: files.len() < fitting.len(),
        })
    }
}
