//! The ways to build a project once its main file is known, the likeliest first.

use std::collections::BTreeSet;

use model::Obstacle;
use model::names::{as_argument, base_name, folder_of, is_leftover, joined, stem};

use super::outline::outline;
use crate::languages::arrangement::{Alias, Arrangement, Recipe};
use crate::languages::commands::Commands;
use crate::languages::project::{Project, SourceFile, SourceUnit};

/// First all sources that can be linked with the main one, then only those that its includes lead
/// to, and then also those whose functions it calls.
pub fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let reached = project.reached();
    // A C program that needs a C++ file is built as C++.
    let cpp_library = reached
        .iter()
        .find(|unit| !unit.has_entry() && unit.language_name() == Some("cpp"));
    let language = cpp_library
        .and_then(|unit| unit.language)
        .unwrap_or(project.language);

    let all = project.units_that(|unit| {
        let is_included = reached.iter().any(|other| unit.is_needed_by(other));
        let suits_compiler = if language.is_c() {
            unit.is_c()
        } else {
            unit.is_source()
        };
        unit.name() == project.main.name()
            || (project.can_link(unit) && !is_included && suits_compiler)
    });
    let mut needed = all.clone();
    needed.retain(|unit| unit.is_staffs() || unit.is_among(&reached));
    let flags = if language.has_default_build {
        include_flags(&all, &reached)
    } else {
        Vec::new()
    };
    let mut recipes = Recipe::wide_then_narrow(&flags, &all, &needed);
    let called = with_called_sources(&needed, &all, &reached);
    if needed.len() < called.len() && called.len() < all.len() {
        recipes.push(Recipe::narrow(&flags, &all, &called));
    }
    if language.has_default_build {
        add_typed_recipe(&mut recipes, &flags, &all, language);
    }
    Ok(Arrangement {
        built_as: Some(language.name.clone()),
        aliases: windows_spellings(project),
        included: reached.iter().map(|unit| unit.name().to_owned()).collect(),
        link_doubt: doubt_about_second_main(project),
        ..Arrangement::new(recipes)
    })
}

/// `needed`, and each of `all` that defines a function which they call and lack. `included` has
/// their headers.
fn with_called_sources<'a>(
    needed: &[&'a SourceUnit<'a>],
    all: &[&'a SourceUnit<'a>],
    included: &[&SourceUnit<'_>],
) -> Vec<&'a SourceUnit<'a>> {
    let mut taken = needed.to_vec();
    loop {
        let outlines = taken.iter().map(|unit| &unit.outline);
        let headers = included.iter().map(|unit| &unit.outline);
        let mut lacking =
            BTreeSet::from_iter(outlines.clone().chain(headers).flat_map(|it| &it.calls));
        for defined in outlines.flat_map(|it| &it.defines) {
            lacking.remove(defined);
        }
        let mut more = all.to_vec();
        more.retain(|unit| {
            let mut defines = unit.outline.defines.iter();
            !is_leftover(unit.name()) && defines.any(|name| lacking.contains(name))
        });
        if more.is_empty() {
            return taken;
        }
        taken.extend(more);
    }
}

/// A student's file with a `main` is left out beside the staff's, but may hold what that needs.
fn doubt_about_second_main(project: &Project<'_>) -> Option<String> {
    if !project.main.is_staffs() {
        return None;
    }
    let name = project
        .units
        .iter()
        .find(|unit| !unit.is_staffs() && unit.has_entry())?
        .name();
    Some(format!(
        "{name} has a `main` besides the assignment's, and the build fails without it"
    ))
}

/// Quoted names find the student's headers first, and the others find the system's first.
fn include_flags(sources: &[&SourceUnit<'_>], reached: &[&SourceUnit<'_>]) -> Vec<String> {
    let mut folders = BTreeSet::new();
    let mut has_angled_header = false;
    for header in reached.iter().filter(|unit| !unit.is_source()) {
        let mut angled = reached.iter().flat_map(|unit| &unit.outline.angled);
        let is_angled = angled.any(|name| base_name(name) == base_name(header.name()));
        has_angled_header |= is_angled;
        let folder = folder_of(header.name());
        if is_angled
            || sources
                .iter()
                .any(|source| folder_of(source.name()) != folder)
        {
            // An include may also name the header's folder.
            folders.extend([folder, folder_of(folder)]);
        }
    }
    let mut flags = Vec::new();
    for folder in folders {
        flags.push(format!("-iquote{folder}"));
        // This makes it a folder of the system's, whose headers get no warnings and come last.
        if has_angled_header {
            flags.push(format!("-idirafter{folder}"));
        }
    }
    flags
}

/// Adds a recipe that names each file's language, where the compiler may take one for another. g++
/// reads C as C++, which suits only a header without `extern "C"`, and gcc knows few capital endings.
fn add_typed_recipe(
    recipes: &mut Vec<Recipe>,
    flags: &[String],
    sources: &[&SourceUnit<'_>],
    language: &Commands,
) {
    let may_be_misread = |unit: &&SourceUnit<'_>| {
        let has_odd_name =
            unit.name().ends_with(char::is_uppercase) || stem(unit.name()).is_empty();
        has_odd_name || (unit.is_c() && !language.is_c())
    };
    if !sources.iter().any(may_be_misread) {
        return;
    }
    let mut arguments = flags.to_vec();
    for unit in sources {
        let language_flag = if unit.is_c() { "-xc" } else { "-xc++" };
        arguments.extend([language_flag.to_owned(), as_argument(unit.name())]);
    }
    let typed = Recipe {
        arguments,
        ..Recipe::of(flags, sources)
    };
    if language.is_c() {
        // gcc takes `.C` for C++, so the plain recipe, which now comes second, needs its library.
        recipes[0].arguments.push("-lstdc++".to_owned());
        recipes.insert(0, typed);
    } else {
        recipes.insert(1, typed);
    }
}

/// An alias for each include that only Windows or macOS would find.
fn windows_spellings(project: &Project<'_>) -> Vec<Alias> {
    // Each file with what it includes. A file of any ending joins once another includes it.
    let mut includers: Vec<(&str, BTreeSet<String>)> = project
        .units
        .iter()
        .map(|unit| (unit.name(), unit.outline.includes.clone()))
        .collect();
    let mut aliases = BTreeSet::new();
    let mut next = 0;
    while let Some((includer, includes)) = includers.get(next).cloned() {
        next += 1;
        for spelling in &includes {
            let include = Include {
                spelling,
                beside_includer: joined(folder_of(includer), spelling),
            };
            let Some(meant) = include.likeliest_among(project.files) else {
                continue;
            };
            if !includers.iter().any(|(name, _)| *name == meant.name) {
                let text = meant.text().unwrap_or_default();
                includers.push((&meant.name, outline(&meant.name, &text).includes));
            }
            aliases.extend(include.alias_for(meant));
        }
    }
    aliases.into_iter().collect()
}

/// The path in one `#include`.
struct Include<'a> {
    spelling: &'a str,
    /// Where it leads from the file that has it. None if that is outside the project.
    beside_includer: Option<String>,
}

impl Include<'_> {
    fn leads_to(&self, file: &SourceFile) -> bool {
        self.beside_includer.as_ref() == Some(&file.name)
    }

    /// Whether an include flag can make it lead to the file.
    fn is_end_of(&self, file: &SourceFile) -> bool {
        file.name == self.spelling || file.name.ends_with(&format!("/{}", self.spelling))
    }

    fn likeliest_among<'f>(&self, files: &'f [SourceFile]) -> Option<&'f SourceFile> {
        let alike = files
            .iter()
            .filter(|file| base_name(&file.name).eq_ignore_ascii_case(base_name(self.spelling)));
        alike.min_by_key(|file| {
            let path = self.beside_includer.as_deref();
            let differs_only_in_case =
                path.is_some_and(|path| path.eq_ignore_ascii_case(&file.name));
            (
                !self.leads_to(file),
                !self.is_end_of(file),
                !differs_only_in_case,
            )
        })
    }

    /// None if the file is found without one.
    fn alias_for(self, file: &SourceFile) -> Option<Alias> {
        if self.leads_to(file) || self.is_end_of(file) {
            return None;
        }
        Some(Alias::new(self.beside_includer?, &file.name))
    }
}
