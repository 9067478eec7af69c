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
    /// In C and C++, the functions that it defines, and those that it calls or declares.
    pub defines: BTreeSet<String>,
    pub calls: BTreeSet<String>,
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
        let mut open_braces: Vec<Option<&str>> = Vec::new();
        let mut type_before_brace = None;
        let mut is_public = false;
        let mut previous = ["", ""];
        for word in words(text).map(|word| word.text) {
            match word {
                "{" => open_braces.push(type_before_brace.take()),
                "}" => _ = open_braces.pop(),
                ";" => type_before_brace = None,
                "(" if is_main(previous[0], previous[1]) => {
                    let types = open_braces.iter().flatten();
                    outline.add_entry_point(types.map(|&name| name.to_owned()).collect());
                }
                _ if !is_name(word) => {}
                name if is_before_type_name(previous) => {
                    if open_braces.iter().all(Option::is_none) {
                        outline.add_top_level_type(name, is_public);
                    }
                    type_before_brace = Some(name);
                }
                name if !outline.needs.contains(name) => {
                    outline.needs.insert(name.to_owned());
                }
                _ => {}
            }
            match word {
                "public" => is_public = true,
                "{" | "}" | ";" => is_public = false,
                _ => {}
            }
            previous = [previous[1], word];
        }
        outline
    }

    /// The public type's `main` wins, and otherwise the first.
    fn add_entry_point(&mut self, types: Vec<String>) {
        if self.entry.is_none() || types == self.public_type.as_slice() {
            self.entry = Some(EntryPoint {
                conditional: false,
                types,
            });
        }
    }

    fn add_top_level_type(&mut self, name: &str, is_public: bool) {
        self.offers.push(name.to_owned());
        if is_public && self.public_type.is_none() {
            self.public_type = Some(name.to_owned());
        }
    }
}

/// After a dot, as in `String.class`, the keyword declares nothing.
fn is_before_type_name([before, keyword]: [&str; 2]) -> bool {
    before != "."
        && matches!(
            keyword,
            "class" | "struct" | "enum" | "interface" | "record"
        )
}
