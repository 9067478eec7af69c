//! What a source file offers and needs, as far as choosing the files of a program depends on it.

use std::collections::BTreeSet;

use super::tokens::{is_name, words};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub entry: Option<EntryPoint>,
    /// The names by which other files need this one.
    pub offers: Vec<String>,
    pub needs: BTreeSet<String>,
    /// The files that it includes, as it spells them.
    pub includes: BTreeSet<String>,
    /// Those of `includes` that stand in angle brackets.
    pub angled: BTreeSet<String>,
    pub public_type: Option<String>,
    /// A script that reads input under a `__main__` guard is a program, even if it is imported.
    pub runs_alone: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct EntryPoint {
    /// A `main` under `#if`, such as a library's own test.
    pub conditional: bool,
    /// The types that it lies in, the outermost first.
    pub types: Vec<String>,
}

impl Outline {
    /// Of a language whose programs start at `keyword main(`.
    pub fn of_functions(text: &str, keyword: &str) -> Self {
        let words: Vec<&str> = words(text).map(|word| word.text).collect();
        let has_main = words
            .array_windows()
            .any(|it| *it == [keyword, "main", "("]);
        Self {
            entry: has_main.then(EntryPoint::default),
            ..Self::default()
        }
    }

    /// Of a language whose files offer types. `is_main` takes the two words before a `(`.
    pub fn of_types(text: &str, is_main: fn(&str, &str) -> bool) -> Self {
        let mut outline = Self::default();
        // For each open brace, the name of its type if it has one.
        let mut open: Vec<Option<&str>> = Vec::new();
        let (mut declared, mut is_public, mut before) = (None, false, ["", ""]);
        for word in words(text).map(|word| word.text) {
            let mut types = open.iter().flatten().map(|&name| name.to_owned());
            match (before, word) {
                (_, "{") => open.push(declared.take()),
                (_, "}") => _ = open.pop(),
                (_, ";") => declared = None,
                ([kind, name], "(") if is_main(kind, name) => {
                    let types: Vec<String> = types.collect();
                    if outline.entry.is_none() || types == outline.public_type.as_slice() {
                        outline.entry = Some(EntryPoint {
                            conditional: false,
                            types,
                        });
                    }
                }
                ([lead, "class" | "struct" | "enum" | "interface" | "record"], name)
                    if is_name(name) && lead != "." =>
                {
                    if types.next().is_none() {
                        outline.offers.push(name.to_owned());
                        outline.public_type =
                            outline.public_type.or(is_public.then(|| name.to_owned()));
                    }
                    declared = Some(name);
                }
                (_, name) if is_name(name) && !outline.needs.contains(name) => {
                    outline.needs.insert(name.to_owned());
                }
                _ => {}
            }
            is_public = word == "public" || is_public && !matches!(word, "{" | "}" | ";");
            before = [before[1], word];
        }
        outline
    }
}
