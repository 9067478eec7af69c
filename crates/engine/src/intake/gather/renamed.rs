//! Gives files back the names that an LMS changed, as from `Main.java` to `Main-1.java`.

use std::collections::BTreeMap;

use lms::Lms;
use lms::download::References;
use model::Obstacle;

use super::file_set::{FileSet, Texts};
use crate::intake::names;
use crate::intake::source_text::SourceText;

/// Returns the LMS's names that it replaced. `course_names` are those that the assignment asks for.
pub(super) fn restore_names(
    work: &mut FileSet,
    lms: &Lms,
    course_names: &[String],
) -> Result<Vec<String>, Obstacle> {
    let Some(renaming) = &lms.download.renaming else {
        return Ok(Vec::new());
    };
    let mut suspects: Vec<_> = work.files.keys().collect();
    suspects.retain(|name| !name.contains('/') && (renaming.may_be_renamed)(name));
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let texts = work.texts()?;
    let mut by_original: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for name in suspects {
        let references = ReferencesOutside {
            file: name,
            texts: &texts,
            course_names,
        };
        if let Some(original) = (renaming.original_name)(name, &references) {
            by_original.entry(original).or_default().push(name.clone());
        }
    }

    let (mut described, mut replaced) = (Vec::new(), Vec::new());
    for (original, names) in by_original {
        // `part-1.c` beside `part-2.c` or `part.c` is the student's own numbering.
        if let [name] = names.as_slice()
            && !work.has(&original)
            && let Some(data) = work.files.remove(name)
        {
            described.push(format!("{name} as {original}"));
            replaced.push(name.clone());
            work.files.insert(original, data);
        }
    }
    let start = format!("{}'s numbering was undone: read", lms.name);
    work.notes.extend(names::note(&start, &described));
    Ok(replaced)
}

/// What the assignment and every source but `file` refer to.
struct ReferencesOutside<'a> {
    file: &'a str,
    texts: &'a Texts,
    course_names: &'a [String],
}

impl ReferencesOutside<'_> {
    fn sources(&self) -> impl Iterator<Item = &SourceText> {
        let others = self.texts.iter().filter(|(name, _)| *name != self.file);
        others.map(|(_, source)| source)
    }
}

impl References for ReferencesOutside<'_> {
    fn has_name(&self, file_name: &str) -> bool {
        let stem = names::without_ending(file_name);
        let is_asked_for = |name: &String| names::without_ending(name).eq_ignore_ascii_case(stem);
        self.course_names.iter().any(is_asked_for)
            || self.sources().any(|source| source.mentions(file_name))
    }

    fn has_prefix(&self, prefix: &str) -> bool {
        self.sources()
            .any(|source| source.builds_names_from(prefix))
    }
}
