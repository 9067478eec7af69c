//! A tidy, private copy of one student's work.
//!
//! Each attempt goes through the same steps: list its files, leave out litter, undo the LMS's
//! renaming, open its archives, and strip its wrapper folders. Then the attempts are combined and
//! written. All but the last step work on a list of names, so litter is never copied, and each file
//! is written once, under its final name.

mod attempts;
mod copy;
mod file_set;
mod listing;
mod litter;
mod nested;
mod renamed;
mod superseded;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use model::Obstacle;
use model::log::OrLog;

use self::file_set::FileSet;
use self::file_set::OpenAttempt;
pub use self::litter::litter_among;
use self::litter::without_litter;
use self::nested::ArchiveOpener;
use super::item::Item;
use super::upload::Subfolder;
use super::{IsPrivate, Unpack, UnpackLimits, Upload, kinds, names};

#[derive(Clone, Debug)]
pub struct Gathered {
    pub root: PathBuf,
    /// Relative to `root`, in natural order.
    pub files: Vec<String>,
    /// The folders that were stripped from the front of every name, like `hw/src`. It may be empty.
    pub wrapper: String,
    /// The names that the student gave to what was uploaded, with archives unopened. An LMS may
    /// have renamed `hw.zip` to `hw-3.zip`, and then both are listed.
    pub upload_names: Vec<String>,
    /// Every archive that was opened, and so is no longer among the files.
    pub archives: Vec<String>,
    /// The paths of the files that were left out or unpacked, and that a program may look for.
    pub removed: Vec<String>,
    /// Whether one of `upload_names` is an archive that the work came from.
    pub from_archive: bool,
    /// What was fixed or left out. `Upload::notes` are not repeated.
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
    let latest = match &upload.parts {
        Ok(parts) => parts,
        Err(reason) => return Err(Obstacle::upload(reason.clone())),
    };
    let earlier = upload.earlier_parts.iter().map(Vec::as_slice);
    let gatherer = Gatherer {
        upload,
        attempts: std::iter::once(&latest[..]).chain(earlier).collect(),
        staging: into.join("unpacked"),
        unpack,
        is_private: &|path: &Path| !upload.is_unpacked && is_private(path),
    };
    let gathered = gatherer.write_to(into.join("files"));
    remove_staging(&gatherer.staging);
    gathered
}

struct Gatherer<'a> {
    upload: &'a Upload,
    /// The newest first. There is at least one.
    attempts: Vec<&'a [Item]>,
    /// Where archives are unpacked.
    staging: PathBuf,
    unpack: &'a Unpack<'a>,
    is_private: &'a IsPrivate<'a>,
}

impl Gatherer<'_> {
    fn write_to(&self, root: PathBuf) -> Result<Gathered, Obstacle> {
        let mut combined = self.combined_attempts()?;
        let work = &mut combined.work;
        check_size(work)?;
        let digest = copy::write(work, &self.staging, &root)?;
        tracing::debug!(
            files = work.files.len(),
            attempts = self.attempts.len(),
            archives = combined.archives.len(),
            "gathered the work of {}",
            self.upload.id
        );
        Ok(Gathered {
            root,
            files: names::in_order(work.names()),
            notes: work.all_notes(),
            removed: work.removed.iter().cloned().collect(),
            wrapper: combined.wrapper,
            upload_names: combined.upload_names,
            archives: combined.archives,
            from_archive: combined.from_archive,
            digest,
        })
    }

    fn combined_attempts(&self) -> Result<OpenAttempt, Obstacle> {
        let mut opener = ArchiveOpener::new(self.unpack, &self.staging, self.upload.lms);
        let mut archives_seen = HashSet::new();
        let mut open = |parts| self.open_attempt(parts, &mut opener, &mut archives_seen);
        let newest = open(self.attempts[0])?;
        let earlier = self.attempts[1..].iter().copied().map(open);
        attempts::combine(newest, earlier.collect(), &self.upload.course_names)
    }

    fn open_attempt(
        &self,
        parts: &[Item],
        opener: &mut ArchiveOpener,
        archives_seen: &mut HashSet<String>,
    ) -> Result<OpenAttempt, Obstacle> {
        let mut work = without_litter(listing::list(parts, self.is_private)?);
        // An archive that a later attempt has again is not even opened.
        work.files.retain(|name, _| {
            !kinds::is_named_like_archive(name) || archives_seen.insert(name.clone())
        });
        let lms_names =
            renamed::restore_names(&mut work, self.upload.lms, &self.upload.course_names)?;
        let upload_names = [work.top_names(), lms_names].concat();
        let opened_before = opener.opened_names.len();
        let from_archive = opener.open_archives(&mut work)?;
        if let Subfolder::Wanted(subfolder) = &self.upload.subfolder {
            work.keep_only(subfolder);
        }
        let wrapper = work.strip_wrapper();
        Ok(OpenAttempt {
            work,
            wrapper,
            upload_names,
            archives: opener.opened_names[opened_before..].to_vec(),
            from_archive,
        })
    }
}

/// Anything that stays behind is removed later, with the caller's folder.
fn remove_staging(folder: &Path) {
    if folder.exists() {
        fs::remove_dir_all(folder).or_log("remove the unpacked archives");
    }
}

fn check_size(work: &FileSet) -> Result<(), Obstacle> {
    let Some((largest, _)) = work.files.iter().max_by_key(|(_, data)| data.size) else {
        let notes = work.all_notes().join("; ");
        return Err(Obstacle::upload(if notes.is_empty() {
            "the upload is empty".to_owned()
        } else {
            format!("the upload holds nothing to grade. {notes}")
        }));
    };
    let largest = names::file_name(largest);
    UnpackLimits::SUBMISSION
        .check(work.total_size(), work.files.len())
        .map_err(|error| error.about(&format!("the upload, whose largest file is {largest}")))
}
