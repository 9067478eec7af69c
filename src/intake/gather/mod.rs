//! A tidy, private copy of one student's work.
//!
//! The tidying works on a list of names, so that litter is never copied and each file is written
//! once, under its final name.

mod canvas_names;
mod copy;
mod litter;
mod nested;
#[cfg(test)]
mod tests;
mod work;

use std::fs;
use std::path::{Path, PathBuf};

use self::litter::without_litter;
use self::nested::Opener;
use self::work::Work;
use super::{IsPrivate, Obstacle, Unpack, UnpackLimits, Upload, names};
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
    let mut work = without_litter(Work::list(parts, &is_private)?);
    let renamed = match upload.lms {
        Lms::Canvas => canvas_names::restore(&mut work, &upload.course_names)?,
        _ => Vec::new(),
    };
    let upload_names = [work.top_names(), renamed].concat();

    let staging = into.join("unpacked");
    let root = into.join("files");
    let mut opener = Opener::new(unpack, &staging, upload.lms);
    let copied = opener.open_archives(&mut work).and_then(|from_archive| {
        let wrapper = work.strip_wrapper();
        check(&work)?;
        Ok((from_archive, wrapper, copy::write(&mut work, &root)?))
    });
    if !opener.opened_names.is_empty() {
        // What stays behind goes with `into`, which the caller removes.
        let _ = fs::remove_dir_all(&staging);
    }
    let (from_archive, wrapper, digest) = copied?;

    Ok(Gathered {
        root,
        files: names::in_order(work.files.keys().map(String::as_str).collect()),
        wrapper,
        upload_names,
        archives: opener.opened_names,
        from_archive,
        notes: work.all_notes(),
        digest,
    })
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
