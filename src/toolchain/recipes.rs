//! The ways to build a project once its main file is known, likeliest first.

use std::collections::BTreeSet;
use std::fs;

use super::choose::Unit;
use super::language::{Language, Layout};
use super::names::{as_argument, base_name, folder_of, is_leftover, stem};
use super::outline::pattern;
use super::plan::{Recipe, SourceFile};
use crate::model::Obstacle;
use crate::text::listed;

impl Recipe {
    fn of<'a>(flags: &[String], units: impl IntoIterator<Item = &'a &'a Unit<'a>>) -> Self {
        let files: Vec<String> = units
            .into_iter()
            .map(|unit| unit.file.name.clone())
            .collect();
        let arguments = flags
            .iter()
            .cloned()
            .chain(files.iter().map(|name| as_argument(name)))
            .collect();
        Self {
            files,
            arguments,
            note: None,
        }
    }

    fn noting_left_out(mut self, all: &[&Unit<'_>]) -> Self {
        let names = all.iter().map(|unit| unit.file.name.as_str());
        let left_out = listed(names.filter(|name| !self.files.iter().any(|file| file == name)));
        self.note = (!left_out.is_empty())
            .then(|| format!("built without {left_out}, which the program does not use"));
        self
    }
}

pub fn recipes(
    main: &Unit<'_>,
    units: &[Unit<'_>],
    files: &[SourceFile],
    language: &Language,
) -> Result<Vec<Recipe>, Obstacle> {
    let is_main = |unit: &Unit<'_>| unit.file.name == main.file.name;
    let kin = units
        .iter()
        .filter(|unit| unit.language.is_some() && unit.layout() == main.layout());
    let kin: Vec<&Unit<'_>> = kin.collect();
    let has_no_main = |unit: &Unit<'_>| {
        unit.outline
            .entry
            .as_ref()
            .is_none_or(|entry| entry.conditional)
    };
    let mut recipes = match main.layout() {
        Layout::C => {
            let reached = reached_from(main, units);
            let is_included =
                |unit: &Unit<'_>| reached.iter().any(|other| unit.is_needed_by(other));
            let all: Vec<_> = kin
                .into_iter()
                .filter(|unit| {
                    is_main(unit)
                        || (has_no_main(unit)
                            && !is_included(unit)
                            && (language.name != "c" || language.owns(&unit.file.name)))
                })
                .collect();
            let mut recipes = c_recipes(&all, &reached, units, language);
            recipes.extend(lenient_recipe(&recipes[0], files, language));
            recipes
        }
        Layout::Java => {
            let all: Vec<_> = kin
                .into_iter()
                .filter(|unit| base_name(&unit.file.name) != "module-info.java")
                .collect();
            let needed = Recipe::of(&[], &reached_from(main, units)).noting_left_out(&all);
            vec![Recipe::of(&[], &all), needed]
        }
        Layout::Go => {
            let is_part = |unit: &&Unit<'_>| {
                folder_of(&unit.file.name) == folder_of(&main.file.name)
                    && !unit.file.name.ends_with("_test.go")
                    && (is_main(unit) || has_no_main(unit))
            };
            let all: Vec<_> = kin.into_iter().filter(is_part).collect();
            vec![
                Recipe::of(&[], &all),
                Recipe::of(&[], &[main]).noting_left_out(&all),
            ]
        }
        Layout::Rust => vec![Recipe::of(&rust_edition(files, language)?, &[main])],
        Layout::Script
            if language
                .build
                .iter()
                .chain(&language.run)
                .any(|word| word == "{sources}") =>
        {
            let same_language = kin
                .into_iter()
                .filter(|unit| language.owns(&unit.file.name));
            vec![Recipe::of(&[], &same_language.collect::<Vec<_>>())]
        }
        Layout::Script => vec![Recipe::of(&[], &reached_from(main, units))],
    };
    recipes.dedup_by(|later, earlier| later.arguments == earlier.arguments);
    Ok(recipes)
}

/// `main` and all that it needs, in turn. A header brings along the unit of its name.
pub fn reached_from<'a, 'b>(main: &'b Unit<'a>, units: &'b [Unit<'a>]) -> Vec<&'b Unit<'a>> {
    let mut reached = vec![main];
    // Of two files that offer the same, the nearer and less like a leftover comes first.
    let mut others: Vec<&Unit<'_>> = units
        .iter()
        .filter(|unit| unit.file.name != main.file.name)
        .collect();
    others.sort_by_key(|unit| {
        (
            is_leftover(&unit.file.name),
            folder_of(&unit.file.name) != folder_of(&main.file.name),
        )
    });
    let mut next = 0;
    while let Some(&current) = reached.get(next) {
        next += 1;
        others.retain(|&unit| {
            let implements = current.language.is_none()
                && unit.layout() == Layout::C
                && stem(&unit.file.name) == stem(&current.file.name);
            let is_twin = |other: &&Unit<'_>| {
                base_name(&other.file.name) == base_name(&unit.file.name)
                    || other
                        .outline
                        .types
                        .iter()
                        .any(|name| unit.outline.types.contains(name))
            };
            let joins = (implements || unit.is_needed_by(current)) && !reached.iter().any(is_twin);
            reached.extend(joins.then_some(unit));
            !joins
        });
    }
    reached
}

fn c_recipes(
    all: &[&Unit<'_>],
    reached: &[&Unit<'_>],
    units: &[Unit<'_>],
    language: &Language,
) -> Vec<Recipe> {
    let mut folders = BTreeSet::new();
    if language.is_stock && units.iter().any(|unit| unit.language.is_none()) {
        let is_angled = |unit: &Unit<'_>| {
            let name = base_name(&unit.file.name);
            let text = |other: &&Unit<'_>| fs::read(&other.file.path).unwrap_or_default();
            reached.iter().any(|other| {
                memchr::memmem::find(&text(other), format!("{name}>").as_bytes()).is_some()
            })
        };
        for header in reached.iter().filter(|unit| unit.language.is_none()) {
            let folder = folder_of(&header.file.name);
            if is_angled(header) || all.iter().any(|unit| folder_of(&unit.file.name) != folder) {
                // An include may also name the header's folder.
                folders.extend([folder, folder_of(folder)]);
            }
        }
    }
    // Quoted names find the student's headers first, and the others find the system's first.
    let flags: Vec<String> = folders
        .iter()
        .flat_map(|folder| ["-iquote", "-idirafter"].map(|flag| format!("{flag}{folder}")))
        .collect();
    let is_reached = |unit: &&Unit<'_>| {
        reached
            .iter()
            .any(|other| other.file.name == unit.file.name)
            || unit.file.supplied
    };
    let needed: Vec<&Unit<'_>> = all.iter().copied().filter(is_reached).collect();
    let mut recipes = vec![
        Recipe::of(&flags, all),
        Recipe::of(&flags, &needed).noting_left_out(all),
    ];

    // g++ reads C as C++, which suits a header without `extern "C"`; and gcc knows few capitals.
    let is_c = |unit: &Unit<'_>| unit.language.is_some_and(|own| own.name == "c");
    let has_odd_ending = |unit: &&Unit<'_>| {
        unit.file.name.ends_with(char::is_uppercase) || stem(&unit.file.name).is_empty()
    };
    if language.is_stock
        && all
            .iter()
            .any(|unit| has_odd_ending(unit) || (is_c(unit) && language.name != "c"))
    {
        let mut typed = Recipe::of(&flags, all);
        typed.arguments.truncate(flags.len());
        for unit in all {
            typed.arguments.extend([
                if is_c(unit) { "-xc" } else { "-xc++" }.to_owned(),
                as_argument(&unit.file.name),
            ]);
        }
        recipes.insert(usize::from(language.name != "c"), typed);
        if language.name == "c" && all.iter().any(has_odd_ending) {
            // By custom, `.C` is C++.
            recipes[1].arguments.push("-lstdc++".to_owned());
        }
    }
    recipes
}

/// The build with a flag that the student's own compiler had, or had no need of.
fn lenient_recipe(usual: &Recipe, files: &[SourceFile], language: &Language) -> Option<Recipe> {
    let mut project_files = files
        .iter()
        .filter(|file| file.name.ends_with("CMakeLists.txt") || file.name.ends_with(".vcxproj"));
    let asks_for_newer = |file: &SourceFile| {
        file.text().is_ok_and(|text| {
            pattern!(r"CXX_STANDARD\s+2\d|cxx_std_2\d|stdcpp(?:2\d|latest)").is_match(&text)
        })
    };
    let has_standard = language.flags.iter().any(|flag| flag.starts_with("-std"));
    let (flag, reason) = match language.name.as_str() {
        _ if !language.is_stock => return None,
        "c" if usual.files.len() > 1 => ("-fcommon", "a header defines a variable"),
        "cpp" if !has_standard && project_files.any(asks_for_newer) => {
            ("-std=gnu++20", "the project asks for it")
        }
        _ => return None,
    };
    let mut recipe = usual.clone();
    recipe.arguments.push(flag.to_owned());
    recipe.note = Some(format!("built with {flag}, as {reason}"));
    Some(recipe)
}

/// The edition that `Cargo.toml` names, unless the assignment names one.
fn rust_edition(files: &[SourceFile], language: &Language) -> Result<Vec<String>, Obstacle> {
    let manifest = files.iter().find(|file| file.name == "Cargo.toml");
    let manifest = manifest
        .and_then(|file| {
            fs::read_to_string(&file.path)
                .ok()?
                .parse::<toml::Table>()
                .ok()
        })
        .unwrap_or_default();
    if manifest
        .get("dependencies")
        .and_then(|list| list.as_table())
        .is_some_and(|list| !list.is_empty())
    {
        return Err(Obstacle::Review(
            "Cargo.toml names dependencies, which a build cannot download".to_owned(),
        ));
    }
    let has = |name: &str| files.iter().any(|file| file.name == name);
    if has("src/lib.rs") && has("src/main.rs") {
        return Err(Obstacle::Review("it is a library and a program, and only one crate can be built; declare the modules in main.rs".to_owned()));
    }
    if !language.is_stock
        || language
            .flags
            .iter()
            .any(|flag| flag.starts_with("--edition"))
    {
        return Ok(Vec::new());
    }
    let edition = manifest
        .get("package")
        .and_then(|package| package.get("edition")?.as_str());
    let edition = edition.filter(|year| pattern!(r"^20\d\d$").is_match(year));
    Ok(vec![format!("--edition={}", edition.unwrap_or("2021"))])
}
