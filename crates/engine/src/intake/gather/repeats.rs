//! Later attempts that bring nothing new, and so do not make the work late.

use std::collections::{BTreeMap, BTreeSet};

use model::{Obstacle, Origin};

use super::work::Work;
use crate::intake::item::hashed;
use crate::languages::is_code;

/// Each attempt that is looked at is unpacked anew.
const MOST_REPEATS: usize = 20;

/// How many of the last attempts changed nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repeats {
    of_all_files: usize,
    /// Whatever the sources are called, as a browser may have saved `main (1).c`.
    of_sources: usize,
}

type Contents = BTreeMap<String, [u8; 32]>;

impl Repeats {
    /// `earlier` gives the work as it stood after each earlier attempt, the newest first.
    pub(super) fn count(
        latest: &Work,
        earlier: impl ExactSizeIterator<Item = Result<Work, Obstacle>>,
    ) -> Result<Self, Obstacle> {
        let mut repeats = Self::default();
        if earlier.len() == 0 {
            return Ok(repeats);
        }
        let latest = contents(latest)?;
        for (age, work) in earlier.take(MOST_REPEATS).enumerate() {
            let before = match work.and_then(|work| contents(&work)) {
                Ok(before) => before,
                Err(Obstacle::Review(..)) => break,
                Err(fault) => return Err(fault),
            };
            if before == latest && repeats.of_all_files == age {
                repeats.of_all_files += 1;
            } else if sources(&latest).is_empty() || sources(&before) != sources(&latest) {
                break;
            }
            repeats.of_sources += 1;
        }
        Ok(repeats)
    }

    /// Gives the work the time of the first attempt that had it. Returns a note on that.
    pub fn date(self, origin: &mut Origin) -> Option<String> {
        let time_before = |repeats: usize| origin.earlier_attempts.get(repeats.checked_sub(1)?);
        if self.of_sources > self.of_all_files {
            origin.sources_submitted_at = time_before(self.of_sources).copied();
        }
        let time = *time_before(self.of_all_files)?;
        origin.submitted_at = Some(time);
        origin.earlier_attempts.drain(..self.of_all_files);
        Some(format!(
            "The same files were handed in at {}, and that time counts",
            time.strftime("%Y-%m-%d %H:%M")
        ))
    }
}

fn contents(work: &Work) -> Result<Contents, Obstacle> {
    let mut contents = Contents::new();
    for (name, data) in &work.files {
        let hash = data.read(hashed).map_err(|error| error.about(name))?;
        contents.insert(name.clone(), hash.into());
    }
    Ok(contents)
}

fn sources(contents: &Contents) -> BTreeSet<&[u8; 32]> {
    let sources = contents.iter().filter(|(name, _)| is_code(name));
    sources.map(|(_, hash)| hash).collect()
}
