//! A download that has been unpacked among other files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::Lms;

use super::layout::recognise;
use crate::intake::item::Content;
use crate::intake::kinds::is_named_like_work;

/// The entries of a folder whose names say that an LMS has handed them out.
pub fn named_by_lms(folder: &Path) -> Vec<PathBuf> {
    let entries = Content::Folder(folder.to_owned()).children();
    let entries = entries.unwrap_or_default();
    let Some((lms, claims)) = recognise(&entries) else {
        return Vec::new();
    };
    let mut claimed = Vec::new();
    let mut with_program = HashSet::new();
    for (entry, claim) in entries.iter().zip(claims) {
        let Some(claim) = claim else { continue };
        if is_named_like_work(&entry.name) {
            with_program.insert(claim.key.clone());
        }
        claimed.push((entry, claim.key));
    }
    // A case such as `random_100_200_a.in` has the shape of Canvas's names too.
    claimed.retain(|(_, student)| lms != Lms::Canvas || with_program.contains(student));
    let paths = claimed
        .iter()
        .filter_map(|(entry, _)| entry.content.disk_path());
    paths.map(Path::to_owned).collect()
}
