//! The ways to build a project once its main file is known, likeliest first.

use std::collections::BTreeSet;
use std::fs;

use crate::languages::commands::Commands;
use crate::languages::names::{as_argument, base_name, folder_of, stem};
use crate::languages::project::{Arrangement, Project, Recipe, SourceFile, Unit};
use crate::model::Obstacle;
use crate::text::pattern;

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
        .filter(|unit| unit.file.supplied || reached.iter().any(|it| it.name() == unit.name()));
    let flags = if language.is_stock {
        include_flags(&all, &reached)
    } else {
        Vec::new()
    };
    let mut recipes = Recipe::wide_then_narrow(&flags, &all, &needed.collect::<Vec<_>>());
    if language.is_stock {
        add_typed_recipe(&mut recipes, &flags, &all, language);
        recipes.extend(lenient_recipe(&recipes[0], project.files, language));
    }
    let has_own_main = |unit: &&&Unit<'_>| {
        project.main.file.supplied && !unit.file.supplied && unit.outline.entry.is_some()
    };
    let doubt = project.units.iter().find(has_own_main).map(|unit| {
        let name = unit.name();
        format!("{name} has a `main` besides the assignment's, and the build fails without it")
    });
    Ok(Arrangement {
        built_as: Some(language.name.clone()),
        aliases: windows_spellings(&project.units),
        doubt,
        ..recipes.into()
    })
}

/// Quoted names find the student's headers first, and the others find the system's first.
fn include_flags(all: &[&Unit<'_>], reached: &[&Unit<'_>]) -> Vec<String> {
    let is_angled = |header: &Unit<'_>| {
        let end = format!("{}>", base_name(header.name()));
        let mut texts = reached.iter().flat_map(|unit| fs::read(&unit.file.path));
        texts.any(|text| memchr::memmem::find(&text, end.as_bytes()).is_some())
    };
    let mut folders = BTreeSet::new();
    for header in reached.iter().filter(|unit| unit.language.is_none()) {
        let folder = folder_of(header.name());
        if is_angled(header) || all.iter().any(|unit| folder_of(unit.name()) != folder) {
            // An include may also name the header's folder.
            folders.extend([folder, folder_of(folder)]);
        }
    }
    let flags = |folder| ["-iquote", "-idirafter"].map(|flag| format!("{flag}{folder}"));
    folders.into_iter().flat_map(flags).collect()
}

/// g++ reads C as C++, which suits a header without `extern "C"`; and gcc knows few capitals.
fn add_typed_recipe(
    recipes: &mut Vec<Recipe>,
    flags: &[String],
    all: &[&Unit<'_>],
    language: &Commands,
) {
    let is_c = |unit: &&Unit<'_>| unit.language.is_some_and(|own| own.name == "c");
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

/// The build with a flag that the student's own compiler had, or had no need of.
fn lenient_recipe(usual: &Recipe, files: &[SourceFile], language: &Commands) -> Option<Recipe> {
    let mut project_files = files
        .iter()
        .filter(|file| file.name.ends_with("CMakeLists.txt") || file.name.ends_with(".vcxproj"));
    let asks_for_newer = |file: &SourceFile| {
        file.text().is_ok_and(|text| {
            pattern!(r"CXX_STANDARD\s+2\d|cxx_std_2\d|stdcpp(?:2\d|latest)").is_match(&text)
        })
    };
    let (flag, reason) = match language.name.as_str() {
        "c" if usual.files.len() > 1 => ("-fcommon", "a header defines a variable"),
        "cpp" if !language.has_flag("-std") && project_files.any(asks_for_newer) => {
            ("-std=gnu++20", "the project asks for it")
        }
        _ => return None,
    };
    let mut recipe = usual.clone();
    recipe.arguments.push(flag.to_owned());
    recipe.note = Some(format!("built with {flag}, as {reason}"));
    Some(recipe)
}

/// For each include that only Windows would find: the name that it uses, and the file's own.
fn windows_spellings(units: &[&Unit<'_>]) -> Vec<(String, String)> {
    let mut aliases = BTreeSet::new();
    for unit in units {
        for include in &unit.outline.includes {
            let (wanted, mut names) = (base_name(include), units.iter().map(|it| it.name()));
            let is_exact =
                names.clone().any(|it| base_name(it) == wanted) && !include.contains('\\');
            let stays_inside = (include.split('/')).all(|part| !matches!(part, "" | ".." | "."));
            let meant = names.find(|it| base_name(it).eq_ignore_ascii_case(wanted));
            if let Some(meant) = meant.filter(|_| !is_exact && stays_inside) {
                aliases.insert((
                    format!("{}/{include}", folder_of(unit.name())),
                    meant.to_owned(),
                ));
            }
        }
    }
    aliases.into_iter().collect()
}
