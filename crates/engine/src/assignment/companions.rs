//! Pairs an input with its companions: the files that differ from it only in their ending.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::listing::{ListedFile, Listing};

/// A listing's files, by their stems in lower case.
pub(super) struct StemIndex<'a>(HashMap<String, Vec<&'a ListedFile>>);

impl<'a> StemIndex<'a> {
    pub fn of(listing: &'a Listing) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::with_capacity(listing.files.len());
        for file in &listing.files {
            index
                .entry(file.stem().to_lowercase())
                .or_default()
                .push(file);
        }
        Self(index)
    }

    /// The companions in this listing of an input from the listing `inputs`. Letter case matters
    /// only if two inputs differ in nothing else.
    pub fn companions(&self, input: &ListedFile, inputs: &StemIndex) -> Companions<'a> {
        let stem = input.stem();
        let key = stem.to_lowercase();
        let is_other_input = |file: &&ListedFile| file.has_ending("in") && file.stem() != stem;
        let mut files = self.with_key(&key).to_vec();
        files.retain(|file| {
            file.stem() == stem || !inputs.with_key(&key).iter().any(is_other_input)
        });
        // An exact stem comes first, and `1.out` before `1.OUT`.
        files.sort_by_key(|file| (file.stem() != stem, Reverse(&file.name)));
        Companions(files)
    }

    fn with_key(&self, key: &str) -> &[&'a ListedFile] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}

/// The best match comes first.
pub(super) struct Companions<'a>(Vec<&'a ListedFile>);

impl<'a> Companions<'a> {
    pub fn with_ending(&self, ending: &str) -> Option<&'a ListedFile> {
        self.iter().find(|file| file.has_ending(ending))
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a ListedFile> {
        self.0.iter().copied()
    }
}
