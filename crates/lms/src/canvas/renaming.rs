//! Canvas renames a file that was uploaded before: `Main.java` becomes `Main-1.java`.

use model::names::has_ending;
use model::text::pattern;

use crate::download::References;

/// From this upload on, Canvas adds a UUID in place of a number.
const FIRST_UUID: u8 = 8;

/// A name like `Main-1.java`, in parts.
struct Suffixed<'n> {
    stem: &'n str,
    /// `None` if the suffix is a UUID.
    number: Option<u8>,
    endings: &'n str,
}

impl<'n> Suffixed<'n> {
    fn parse(name: &'n str) -> Option<Self> {
        let shape = pattern!(
            r"^(.+?)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[1-9]\d?)((?:\.[A-Za-z0-9+]+)*)$"
        );
        let found = shape.captures(name)?;
        Some(Self {
            stem: found.get(1)?.as_str(),
            number: found[2].parse().ok(),
            endings: found.get(3)?.as_str(),
        })
    }

    fn without_suffix(&self) -> String {
        format!("{}{}", self.stem, self.endings)
    }
}

pub(super) fn has_suffix(name: &str) -> bool {
    Suffixed::parse(name).is_some()
}

pub(super) fn is_renamed_from(name: &str, original: &str) -> bool {
    Suffixed::parse(name).is_some_and(|suffixed| suffixed.without_suffix() == original)
}

pub(super) fn original_name(name: &str, references: &dyn References) -> Option<String> {
    let suffixed = Suffixed::parse(name)?;
    // A file that was fetched from Canvas and uploaded again has several suffixes.
    let shorter = |name: &String| Some(Suffixed::parse(name)?.without_suffix());
    let candidates: Vec<_> = std::iter::successors(Some(name.to_owned()), shorter).collect();

    let original = if has_ending(name, ["java"]) {
        // No class has a `-` in its name.
        candidates.last()?
    } else if let Some(used) = candidates.iter().find(|name| is_used(name, references)) {
        used
    } else if suffixed.number.is_none_or(|number| number < FIRST_UUID) {
        candidates.get(1)?
    } else {
        return None;
    };
    (original != name).then(|| original.clone())
}

fn is_used(name: &str, references: &dyn References) -> bool {
    // A program that opens "level-" and a number uses `level-1.txt`.
    let is_built =
        |name: Suffixed| name.number.is_some() && references.has_prefix(&format!("{}-", name.stem));
    references.has_name(name) || Suffixed::parse(name).is_some_and(is_built)
}
