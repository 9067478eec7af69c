//! Which files of earlier attempts the newest program does without.

use std::collections::HashSet;

use globset::{GlobBuilder, GlobMatcher};
use model::Obstacle;
use source::syntax::tokens::words;

use super::file_set::{FileSet, OpenAttempt, Texts};
use super::litter::may_be_handed_in;
use crate::intake::names;
use crate::intake::source_text::SourceText;
use crate::languages::{is_code, of_header};

/// Those of the `older` files that the program in `newer` does not need. `previous` is the attempt
/// right before `newer`.
pub(super) fn superseded_files(
    newer: &OpenAttempt,
    older: &FileSet,
    previous: Option<&OpenAttempt>,
    course_names: &[String],
) -> Result<Vec<String>, Obstacle> {
    let (mut kept_texts, mut older_texts) = (newer.work.texts()?, older.texts()?);
    let asked_for = AskedFor::new(course_names, &newer.work, &kept_texts);
    let newer_names: HashSet<_> = newer.work.names().map(names::file_name).collect();
    let has_newer_namesake = |name: &str| newer_names.contains(names::file_name(name));

    // A file that is kept may need others in turn.
    let mut superseded: Vec<_> = older.files.keys().cloned().collect();
    loop {
        let kept = KeptSources::new(&kept_texts, newer.from_archive);
        let is_needed = |name: &mut String| {
            let text = older_texts.get(name);
            asked_for.is_still_wanted(name, text)
                || (!has_newer_namesake(name) && kept.need(name, text))
        };
        let needed: Vec<_> = superseded.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            break;
        }
        for name in needed {
            kept_texts.extend(older_texts.remove_entry(&name));
        }
    }

    // A Makefile and the like still fit a project in which files were only fixed.
    let only_fixes = !newer.from_archive
        && previous.is_some_and(|previous| {
            let mut sources = newer.work.sources();
            sources.all(|(name, _)| previous.work.has(name))
        });
    let is_module = |name: &String| {
        is_code(name) && older_texts.get(name).is_some_and(|text| !text.has_entry())
    };
    if only_fixes && !superseded.iter().any(is_module) {
        superseded.retain(|name| is_code(name) || has_newer_namesake(name));
    }
    Ok(superseded)
}

/// How the newer files compare with those that the assignment asks for.
struct AskedFor {
    missing: Vec<GlobMatcher>,
    /// The newer program is one that is asked for, so an older one is another exercise.
    has_program: bool,
}

impl AskedFor {
    fn new(course_names: &[String], newer: &FileSet, newer_texts: &Texts) -> Self {
        let (present, missing): (Vec<_>, Vec<_>) = course_names
            .iter()
            .filter_map(|glob| in_any_folder(glob))
            .partition(|glob| newer.names().any(|name| glob.is_match(name)));
        let has_program = newer_texts
            .iter()
            .any(|(name, text)| text.has_entry() && present.iter().any(|glob| glob.is_match(name)));
        Self {
            missing,
            has_program,
        }
    }

    /// `ex2.c` goes with an older `ex1.c`, but `main (1).c` replaces the `main.c` that is asked for.
    fn is_still_wanted(&self, older_name: &str, text: Option<&SourceText>) -> bool {
        let is_replaced = !self.has_program && text.is_some_and(SourceText::has_entry);
        !is_replaced && self.missing.iter().any(|glob| glob.is_match(older_name))
    }
}

fn in_any_folder(glob: &str) -> Option<GlobMatcher> {
    let glob = GlobBuilder::new(&format!("**/{glob}"))
        .case_insensitive(true)
        .build();
    Some(glob.ok()?.compile_matcher())
}

/// What the sources that are kept so far use and define.
struct KeptSources<'t> {
    texts: &'t Texts,
    words: HashSet<&'t str>,
    functions: HashSet<&'t str>,
    from_archive: bool,
}

impl<'t> KeptSources<'t> {
    fn new(texts: &'t Texts, from_archive: bool) -> Self {
        let all_words = texts.values().flat_map(|source| words(&source.text));
        Self {
            texts,
            words: all_words.map(|word| word.text).collect(),
            functions: texts.values().flat_map(SourceText::functions).collect(),
            from_archive,
        }
    }

    /// Whether they need an older file, whose `text` is known if it is a source or a Makefile.
    fn need(&self, name: &str, text: Option<&SourceText>) -> bool {
        match text {
            Some(source) if is_code(name) => self.need_source(name, source),
            _ => may_be_handed_in(name) || self.texts.values().any(|kept| kept.mentions(name)),
        }
    }

    fn need_source(&self, name: &str, source: &SourceText) -> bool {
        let offers = &source.outline.offers;
        if self.texts.values().any(|kept| kept.needs(source)) {
            let mut kept_offers = self.texts.values().flat_map(|kept| &kept.outline.offers);
            return !kept_offers.any(|offer| offers.contains(offer));
        }
        // In C or Go, nothing names a source that only the linker needs.
        let file_name = names::file_name(name);
        let is_only_linked = offers
            .iter()
            .all(|offer| offer.eq_ignore_ascii_case(file_name));
        if source.has_entry() || of_header(name).is_some() || !is_only_linked {
            return false;
        }
        let functions = source.functions();
        if functions.is_empty() {
            // There is no evidence, so take an archive for whole and loose files for a part.
            return !self.from_archive;
        }
        functions
            .iter()
            .any(|function| self.words.contains(function) && !self.functions.contains(function))
    }
}
