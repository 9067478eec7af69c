//! What the frameworks for C and C++ share.

use std::path::{Path, PathBuf};

use model::Obstacle;
use model::names::as_argument;
use model::text::pattern;

use super::framework::{Search, own_units, staff_units};
use crate::languages::c::CPP;
use crate::languages::commands::{Commands, words};
use crate::languages::prebuilt::{Prebuilt, PrebuiltUsage};
use crate::languages::project::{Arrangement, Project, Recipe, SourceUnit};

const RUNNER: &str = ".runner.cpp";

/// Makes the program start in the runner's `__wrap_main`, whatever `main` it has.
const ENTRY_FLAG: &str = match cfg!(target_os = "macos") {
    true => "-Wl,-e,___wrap_main",
    false => "-Wl,--wrap=main",
};

pub fn is_intruder(name: &str) -> bool {
    pattern!(r"(?:^|/)(?:gtest|gmock|googletest|catch2)/|(?:^|/)catch(?:_amalgamated)?\.[ch]pp$")
        .is_match(name)
}

pub fn is_test(unit: &SourceUnit<'_>) -> bool {
    let of_framework = pattern!(r"(?:^|/)(?:g(?:test|mock)\.h|catch\w*\.hpp)$");
    (unit.outline.includes.iter()).any(|header| of_framework.is_match(header))
}

/// Lets the build find `header`, and returns the prefix that it is installed below.
pub fn find(header: &str, commands: &mut Commands, search: &Search<'_>) -> Option<PathBuf> {
    let named = search.library.iter().chain(search.packages);
    let usual = ["/opt/homebrew", "/usr/local", "/usr"].map(Path::new);
    let mut prefixes = named.map(PathBuf::as_path).chain(usual);
    let prefix = prefixes.find(|prefix| prefix.join("include").join(header).is_file())?;
    // To name the system's own folder would upset the order in which the compiler searches.
    if prefix == Path::new("/usr") {
        return Some(prefix.to_owned());
    }
    let shown = prefix.display();
    commands.flags.push(format!("-isystem{shown}/include"));
    for lib in ["lib", "lib64"] {
        let flags = ["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{shown}/{lib}"));
        commands.build.extend(flags);
    }
    Some(prefix.to_owned())
}

/// The program starts in the runner, so a student's file may keep its `main`. `header` is
/// precompiled, and `edit` gives the text that each of the staff's sources is built from.
pub fn arrange(
    project: &Project<'_>,
    runner: String,
    header: Option<&'static str>,
    edit: impl Fn(&str) -> String,
) -> Result<Arrangement, Obstacle> {
    let mut arranged = (CPP.sources.arrange)(project)?;
    arranged.doubt = None;
    let is_included = |unit| {
        project
            .units
            .iter()
            .any(|it| SourceUnit::is_needed_by(unit, it))
    };
    let mut plain = arranged.recipes.clone();
    plain.dedup_by(|later, earlier| later.arguments == earlier.arguments);
    let programs = own_units(project).into_iter();
    for unit in programs.filter(|it| !project.can_link(it) && !is_included(it)) {
        let is_c = unit.language.is_some_and(|it| it.name == "c");
        let kinds = &["-xc++", "-xc"][..1 + usize::from(is_c)];
        let wider = kinds.iter().flat_map(|kind| {
            plain.iter().cloned().map(|mut recipe: Recipe| {
                recipe.files.push(unit.name().to_owned());
                (recipe.arguments).extend([(*kind).to_owned(), as_argument(unit.name())]);
                recipe
            })
        });
        // It goes with a header that the tests include, or else may hold what they lack.
        let is_due = arranged.included.iter().any(|it| it == unit.name());
        let place = if is_due { 0 } else { arranged.recipes.len() };
        arranged.recipes.splice(place..place, wider);
    }
    let mut texts = project.reached().into_iter().flat_map(|it| it.file.text());
    if texts.any(|it| it.contains("extern \"C\"")) {
        (arranged.recipes).sort_by_key(|it| !it.arguments.iter().any(|word| word == "-xc"));
    }
    for recipe in &mut arranged.recipes {
        (recipe.arguments).extend(words(&format!("-xnone {RUNNER} {ENTRY_FLAG}")));
    }
    for unit in staff_units(project) {
        let text = unit.file.text()?;
        let edited = edit(&text);
        if edited != text {
            arranged.written.push((unit.name().to_owned(), edited));
        }
    }
    let runner = format!("{}{runner}", include_str!("runners/log.hpp"));
    arranged.prebuilt.push(Prebuilt {
        file: RUNNER,
        text: runner.clone(),
        command: words("g++ {flags} -O0 -w -pthread -c {sources} -o {sources}.o"),
        usage: PrebuiltUsage::Object,
    });
    arranged.prebuilt.extend(header.map(|file| Prebuilt {
        file,
        text: format!("#pragma GCC system_header\n#include_next <{file}>\n"),
        command: words("g++ {flags} -w -pthread -xc++-header {sources} -o {sources}.gch"),
        usage: PrebuiltUsage::Searched,
    }));
    arranged.written.push((RUNNER.into(), runner));
    Ok(arranged)
}
