//! A tidy, private copy of one student's work.
//!
//! The tidying works on a list of names, so that litter is never copied and each file is written
//! once, under its final name.

mod attempts;
mod canvas_names;
mod copy;
mod litter;
mod nested;
#[cfg(test)]
mod tests;
mod work;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use self::attempts::Attempt;
pub use self::litter::litter_among;
use self::litter::without_litter;
use self::nested::Opener;
use self::work::Work;
use super::item::Item;
use super::{IsPrivate, Obstacle, Unpack, UnpackLimits, Upload, kinds, names};
use crate::model::Lms;

#[derive(Clone, Debug)]
pub struct Gathered {
    pub root: PathBuf,
    /// Relative to `root`, in natural order.
    pub files: Vec<String>,
    /// The folders that were stripped from the front of every name, like `hw/src`; else empty.
    pub wrapper: String,
    /// The names that the student gave to what was uploaded, archives unopened. Canvas's `hw-3.zip`
    /// may have been `hw.zip` or `hw-3.zip`, so both are listed.
    pub upload_names: Vec<String>,
    /// Every archive that was opened, and so is no longer among the files.
    pub archives: Vec<String>,
    /// Whether one of `upload_names` is an archive that the work came from.
    pub from_archive: bool,
    /// What was mended or left out. `Upload::notes` are not repeated.
    pub notes: Vec<String>,
    /// Of the names and contents below `root`.
    pub digest: String,
}

/// Copies `upload` to a folder below `into`, which must be empty or not yet exist.
pub fn gather(
    upload: &Upload,
    into: &Path,
    unpack: &Unpack,
    is_private: &IsPrivate,
) -> Result<Gathered, Obstacle> {
    let parts = upload.parts.as_ref();
    let parts = parts.map_err(|reason| Obstacle::upload(reason.clone()))?;
    let is_private = |path: &Path| !upload.is_unpacked && is_private(path);
    let staging = into.join("unpacked");
    let mut opener = Opener::new(unpack, &staging, upload.lms);
    let mut seen = HashSet::new();
    let mut open = |parts: &[Item]| -> Result<Attempt, Obstacle> {
        let mut work = without_litter(Work::list(parts, &is_private)?);
        // An archive that was handed in again is not even opened.
        (work.files)
            .retain(|name, _| !kinds::is_named_like_archive(name) || seen.insert(name.clone()));
        let renamed = match upload.lms {
            Lms::Canvas => canvas_names::restore(&mut work, &upload.course_names)?,
            _ => Vec::new(),
        };
        let upload_names = [work.top_names(), renamed].concat();
        let opened_before = opener.opened_names.len();
        Ok(Attempt {
            from_archive: opener.open_archives(&mut work)?,
            archives: opener.opened_names[opened_before..].to_vec(),
            wrapper: work.strip_wrapper(),
            upload_names,
            work,
        })
    };
    let root = into.join("files");
    let gathered = open(parts).and_then(|latest| {
        let earlier = upload.earlier_parts.iter().map(|it| open(it)).collect();
        let mut all = attempts::combine(latest, earlier, &upload.course_names)?;
        check(&all.work)?;
        Ok(Gathered {
            digest: copy::write(&mut all.work, &staging, &root)?,
            root,
            files: names::in_order(all.work.files.keys().map(String::as_str).collect()),
            wrapper: all.wrapper,
            upload_names: all.upload_names,
            archives: all.archives,
            from_archive: all.from_archive,
            notes: all.work.all_notes(),
        })
    });
    if !opener.opened_names.is_empty() {
        // What stays behind goes with `into`, which the caller removes.
        let _ = fs::remove_dir_all(&staging);
    }
    gathered
}

fn check(work: &Work) -> Result<(), Obstacle> {
    if work.files.is_empty() {
        let notes = work.all_notes().join("; ");
        return Err(Obstacle::upload(match notes.as_str() {
            "" => "the upload is empty".into(),
            _ => format!("the upload holds nothing to grade. {notes}"),
        }));
    }
    let checked = UnpackLimits::SUBMISSION.check(work.bytes(), work.files.len());
    checked.map_err(|error| {
        let largest = work.files.iter().max_by_key(|(_, data)| data.size);
        let largest = largest.map_or("", |(name, _)| names::file_name(name));
        error.about(&format!("the upload, whose largest file is {largest}"))
    })
}
