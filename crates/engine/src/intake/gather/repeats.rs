//! Later attempts that bring nothing new, and so do not make the work late.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::DateTime;
use model::{Obstacle, Origin};

use super::file_set::FileSet;
use crate::intake::item::hashed;
use crate::languages::is_code;

/// Each attempt that is looked at is unpacked again, which takes time.
const MAX_REPEATS: usize = 20;

/// How many of the last attempts changed nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repeats {
    of_all_files: usize,
    /// Whatever the sources are called, as a browser may have saved `main (1).c`.
    of_sources: usize,
}

type ContentHash = [u8; 32];
type HashesByName = BTreeMap<String, ContentHash>;

impl Repeats {
    /// `earlier` gives the work as it stood after each earlier attempt, the newest first.
    pub(super) fn count(
        latest: &FileSet,
        earlier: impl ExactSizeIterator<Item = Result<FileSet, Obstacle>>,
    ) -> Result<Self, Obstacle> {
        let mut repeats = Self::default();
        if earlier.len() == 0 {
            return Ok(repeats);
        }
        let latest = hash_files(latest)?;
        let latest_sources = source_hashes(&latest);
        for (age, work) in earlier.take(MAX_REPEATS).enumerate() {
            let before = match work.and_then(|work| hash_files(&work)) {
                Ok(before) => before,
                Err(Obstacle::Review(..)) => break,
                Err(fault) => return Err(fault),
            };
            let is_unchanged_since = repeats.of_all_files == age;
            if is_unchanged_since && before == latest {
                repeats.of_all_files += 1;
            } else if latest_sources.is_empty() || source_hashes(&before) != latest_sources {
                break;
            }
            repeats.of_sources += 1;
        }
        Ok(repeats)
    }

    /// Gives the work the time of the first attempt that had it, and returns a note on that.
    pub fn date(self, origin: &mut Origin) -> Option<String> {
        if self.of_sources > self.of_all_files {
            origin.sources_submitted_at = time_before(origin, self.of_sources);
        }
        let time = time_before(origin, self.of_all_files)?;
        origin.submitted_at = Some(time);
        origin.earlier_attempts.drain(..self.of_all_files);
        Some(format!(
            "The same files were handed in at {}, and that time counts",
            time.strftime("%Y-%m-%d %H:%M")
        ))
    }
}

/// The time of the attempt that the last `repeats` attempts repeat.
fn time_before(origin: &Origin, repeats: usize) -> Option<DateTime> {
    let index = repeats.checked_sub(1)?;
    origin.earlier_attempts.get(index).copied()
}

fn hash_files(work: &FileSet) -> Result<HashesByName, Obstacle> {
    let mut hashes = HashesByName::new();
    for (name, data) in &work.files {
        let hash = data.read(hashed).map_err(|error| error.about(name))?;
        hashes.insert(name.clone(), hash.into());
    }
    Ok(hashes)
}

fn source_hashes(files: &HashesByName) -> BTreeSet<ContentHash> {
    let sources = files.iter().filter(|(name, _)| is_code(name));
    sources.map(|(_, hash)| *hash).collect()
}
