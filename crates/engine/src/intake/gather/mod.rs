//! A tidy, private copy of one student's work.
//!
//! The tidying works on a list of names, so that litter is never copied and each file is written
//! once, under its final name.

mod attempts;
mod copy;
mod litter;
mod nested;
mod renamed;
mod repeats;
#[cfg(test)]
mod tests;
mod work;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use model::Obstacle;

use self::attempts::Attempt;
pub use self::litter::litter_among;
use self::litter::without_litter;
use self::nested::Opener;
pub use self::repeats::Repeats;
use self::work::Work;
use super::item::Item;
use super::{IsPrivate, Unpack, UnpackLimits, Upload, kinds, names};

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
    pub repeats: Repeats,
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
    let is_private: &IsPrivate = &is_private;
    let (root, staging) = (into.join("files"), into.join("unpacked"));
    let mut attempts = vec![&parts[..]];
    attempts.extend(upload.earlier_parts.iter().map(Vec::as_slice));
    // The work as it stood before the last `age` attempts.
    let work_before = |age: usize| {
        let staging = staging.join(if age == 0 { "latest" } else { "earlier" });
        let _ = fs::remove_dir_all(&staging);
        let opener = Opener::new(unpack, &staging, upload.lms);
        open_attempts(upload, &attempts[age..], opener, is_private)
    };
    let gathered = work_before(0).and_then(|mut all| {
        check(&all.work)?;
        let earlier = (1..attempts.len()).map(|age| Ok(work_before(age)?.work));
        Ok(Gathered {
            repeats: Repeats::count(&all.work, earlier)?,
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
    // What stays behind goes with `into`, which the caller removes.
    let _ = fs::remove_dir_all(&staging);
    gathered
}

/// `attempts` has the newest first, and is not empty.
fn open_attempts(
    upload: &Upload,
    attempts: &[&[Item]],
    mut opener: Opener,
    is_private: &IsPrivate,
) -> Result<Attempt, Obstacle> {
    let mut seen = HashSet::new();
    let mut open = |parts: &[Item]| -> Result<Attempt, Obstacle> {
        let mut work = without_litter(Work::list(parts, is_private)?);
        // An archive that was handed in again is not even opened.
        (work.files)
            .retain(|name, _| !kinds::is_named_like_archive(name) || seen.insert(name.clone()));
        let renamed = renamed::restore_names(&mut work, upload.lms, &upload.course_names)?;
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
    let latest = open(attempts[0])?;
    let earlier = attempts[1..].iter().map(|parts| open(parts)).collect();
    attempts::combine(latest, earlier, &upload.course_names)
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
