//! The ways to build a project once its main file is known, likeliest first.

use std::collections::BTreeSet;

use model::Obstacle;
use model::names::{as_argument, base_name, folder_of, joined, stem};

use super::outline::outline;
use crate::languages::commands::Commands;
use crate::languages::project::{Arrangement, Project, Recipe, SourceUnit};

pub fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let reached = project.reached();
    let libraries = reached.iter().filter(|unit| unit.outline.entry.is_none());
    let cpp = libraries
        .filter_map(|unit| unit.language)
        .find(|it| it.name == "cpp");
    let language = cpp.unwrap_or(project.language);
    let all = project.units_that(|unit| {
        let is_included = reached.iter().any(|other| unit.is_needed_by(other));
        let suits = unit
            .language
            .is_some_and(|own| language.name != "c" || own.name == "c");
        unit.name() == project.main.name() || project.can_link(unit) && !is_included && suits
    });
    let needed = all
        .iter()
        .copied()
        .filter(|unit| unit.file.is_staffs() || reached.iter().any(|it| it.name() == unit.name()));
    let mut flags = Vec::new();
    if language.has_default_build {
        flags = include_flags(&all, &reached);
    }
    let mut recipes = Recipe::wide_then_narrow(&flags, &all, &needed.collect::<Vec<_>>());
    if language.has_default_build {
        add_typed_recipe(&mut recipes, &flags, &all, language);
    }
    let has_own_main = |unit: &&&SourceUnit<'_>| {
        project.main.file.is_staffs() && !unit.file.is_staffs() && unit.outline.entry.is_some()
    };
    let doubt = project.units.iter().find(has_own_main).map(|unit| {
        let name = unit.name();
        format!("{name} has a `main` besides the assignment's, and the build fails without it")
    });
    Ok(Arrangement {
        built_as: Some(language.name.clone()),
        aliases: windows_spellings(project),
        included: reached.iter().map(|it| it.name().to_owned()).collect(),
        doubt,
        ..recipes.into()
    })
}

/// Quoted names find the student's headers first, and the others find the system's first.
fn include_flags(all: &[&SourceUnit<'_>], reached: &[&SourceUnit<'_>]) -> Vec<String> {
    let is_angled = |header: &SourceUnit<'_>| {
        let mut angled = reached.iter().flat_map(|unit| &unit.outline.angled);
        angled.any(|name| base_name(name) == base_name(header.name()))
    };
    let mut folders = BTreeSet::new();
    for header in reached.iter().filter(|unit| unit.language.is_none()) {
        let folder = folder_of(header.name());
        if is_angled(header) || all.iter().any(|unit| folder_of(unit.name()) != folder) {
            // An include may also name the header's folder.
            folders.extend([folder, folder_of(folder)]);
        }
    }
    // `-idirafter` makes a folder the system's, whose headers get no warnings and come last.
    let mut headers = reached.iter().filter(|unit| unit.language.is_none());
    let kinds = &["-iquote", "-idirafter"][..1 + usize::from(headers.any(|it| is_angled(it)))];
    let flags = |folder| kinds.iter().map(move |flag| format!("{flag}{folder}"));
    folders.into_iter().flat_map(flags).collect()
}

/// g++ reads C as C++, which suits a header without `extern "C"`; and gcc knows few capitals.
fn add_typed_recipe(
    recipes: &mut Vec<Recipe>,
    flags: &[String],
    all: &[&SourceUnit<'_>],
    language: &Commands,
) {
    let is_c = |unit: &&SourceUnit<'_>| unit.language.is_some_and(|own| own.name == "c");
    let is_odd = |name: &str| name.ends_with(char::is_uppercase) || stem(name).is_empty();
    let as_cpp = language.name != "c";
    if !all
        .iter()
        .any(|unit| is_odd(unit.name()) || as_cpp && is_c(unit))
    {
        return;
    }
    let mut typed = Recipe::of(flags, all);
    typed.arguments.truncate(flags.len());
    for unit in all {
        let kind = if is_c(unit) { "-xc" } else { "-xc++" };
        typed
            .arguments
            .extend([kind.to_owned(), as_argument(unit.name())]);
    }
    recipes.insert(usize::from(as_cpp), typed);
    if !as_cpp {
        // By custom, `.C` is C++.
        recipes[1].arguments.push("-lstdc++".to_owned());
    }
}

/// For each include that only Windows or macOS would find: the name that it uses, and the file's own.
fn windows_spellings(project: &Project<'_>) -> Vec<(String, String)> {
    let of_unit = |it: &&SourceUnit<'_>| (it.name().to_owned(), it.outline.includes.clone());
    let mut includers: Vec<_> = project.units.iter().map(of_unit).collect();
    let (mut aliases, mut next) = (BTreeSet::new(), 0);
    while let Some((includer, includes)) = includers.get(next).cloned() {
        next += 1;
        for include in &includes {
            let is_exact = |name: &str| name == include || name.ends_with(&format!("/{include}"));
            let alias = joined(folder_of(&includer), include);
            let alike = (project.files.iter())
                .filter(|it| base_name(&it.name).eq_ignore_ascii_case(base_name(include)));
            let is_there = |name: &str| Some(name) == alias.as_deref();
            let nearest = alike.min_by_key(|it| {
                let is_in_place = alias
                    .as_ref()
                    .is_some_and(|alias| alias.eq_ignore_ascii_case(&it.name));
                (!is_there(&it.name), !is_exact(&it.name), !is_in_place)
            });
            let Some(meant) = nearest else { continue };
            if !includers.iter().any(|(name, _)| *name == meant.name) {
                let text = meant.text().unwrap_or_default();
                includers.push((meant.name.clone(), outline(&meant.name, &text).includes));
            }
            if !is_exact(&meant.name) && !is_there(&meant.name) {
                aliases.extend(alias.map(|alias| (alias, meant.name.clone())));
            }
        }
    }
    aliases.into_iter().collect()
}
