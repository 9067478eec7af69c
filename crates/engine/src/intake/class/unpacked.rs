//! A download that has been unpacked among other files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::log::OrLog;

use super::layout::recognise;
use crate::intake::item::Content;
use crate::intake::kinds::is_named_like_work;

/// The entries of a folder whose names say that an LMS has handed them out.
pub(crate) fn named_by_lms(folder: &Path) -> Vec<PathBuf> {
    let entries = Content::Folder(folder.to_owned()).children();
    let entries = entries.or_log("list a folder").unwrap_or_default();
    let Some(download) = recognise(&entries) else {
        return Vec::new();
    };
    let mut claimed = Vec::new();
    let mut students_with_work = HashSet::new();
    for (entry, claim) in entries.iter().zip(&download.claims) {
        let Some(claim) = claim else { continue };
        if is_named_like_work(&entry.name) {
            students_with_work.insert(&claim.key);
        }
        claimed.push((entry, &claim.key));
    }
    // A test case may have such a name too, but no program goes with it.
    if download.lms.download.has_vague_names {
        claimed.retain(|(_, student)| students_with_work.contains(student));
    }
    claimed
        .iter()
        .filter_map(|(entry, _)| entry.content.disk_path())
        .map(Path::to_owned)
        .collect()
}
