//! What the frameworks for C and C++ share.

use std::path::{Path, PathBuf};

use model::Obstacle;
use model::names::as_argument;
use model::text::pattern;

use super::framework::SuiteSetup;
use crate::languages::arrangement::Arrangement;
use crate::languages::c::CPP;
use crate::languages::c::fast_path::precompile_command;
use crate::languages::commands::{Commands, split_words};
use crate::languages::prebuilt::{Artifact, Prebuilt, PrebuiltUsage};
use crate::languages::project::{Project, SourceUnit};

const RUNNER: &str = ".runner.cpp";

/// Makes the program start in the runner's `__wrap_main`, whatever `main` it has.
const ENTRY_FLAG: &str = if cfg!(target_os = "macos") {
    "-Wl,-e,___wrap_main"
} else {
    "-Wl,--wrap=main"
};

pub fn is_reserved(name: &str) -> bool {
    pattern!(r"(?:^|/)(?:gtest|gmock|googletest|catch2)/|(?:^|/)catch(?:_amalgamated)?\.[ch]pp$")
        .is_match(name)
}

pub fn is_test(unit: &SourceUnit<'_>) -> bool {
    let of_framework = pattern!(r"(?:^|/)(?:g(?:test|mock)\.h|catch\w*\.hpp)$");
    unit.outline
        .includes
        .iter()
        .any(|header| of_framework.is_match(header))
}

/// Lets the build find `header`, and returns the prefix that it is installed below.
pub fn find(header: &str, commands: &mut Commands, setup: &SuiteSetup<'_>) -> Option<PathBuf> {
    let named = setup.library.iter().chain(setup.package_folders);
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
    let mut arrangement = (CPP.sources.arrange)(project)?;
    arrangement.link_doubt = None;
    add_recipes_with_own_main(project, &mut arrangement);
    let mut texts = project
        .reached()
        .into_iter()
        .flat_map(|unit| unit.file.text());
    if texts.any(|text| text.contains("extern \"C\"")) {
        arrangement
            .recipes
            .sort_by_key(|recipe| !recipe.arguments.iter().any(|word| word == "-xc"));
    }
    for recipe in &mut arrangement.recipes {
        recipe
            .arguments
            .extend(split_words(&format!("-xnone {RUNNER} {ENTRY_FLAG}")));
    }
    for unit in project.staff_sources() {
        let text = unit.file.text()?;
        let edited = edit(&text);
        if edited != text {
            arrangement.generate(unit.name(), edited);
        }
    }
    let runner = format!("{}{runner}", include_str!("runners/log.hpp"));
    arrangement.prebuilt.push(runner_object(&runner));
    arrangement
        .prebuilt
        .extend(header.map(|file| precompiled_header(file, project.language)));
    arrangement.generate(RUNNER, runner);
    Ok(arrangement)
}

/// A student's file with a `main` may also hold what the tests need.
fn add_recipes_with_own_main(project: &Project<'_>, arrangement: &mut Arrangement) {
    let mut plain = arrangement.recipes.clone();
    plain.dedup_by(|later, earlier| later.arguments == earlier.arguments);
    for unit in project.own_sources() {
        if project.can_link(unit) || project.units.iter().any(|other| unit.is_needed_by(other)) {
            continue;
        }
        let language_flags: &[&str] = if unit.is_c() {
            &["-xc++", "-xc"]
        } else {
            &["-xc++"]
        };
        let mut wider = Vec::new();
        for flag in language_flags {
            for mut recipe in plain.iter().cloned() {
                recipe.files.push(unit.name().to_owned());
                recipe
                    .arguments
                    .extend([(*flag).to_owned(), as_argument(unit.name())]);
                wider.push(recipe);
            }
        }
        // It comes first where it goes with a header that the tests include.
        let is_expected = arrangement.included.iter().any(|name| name == unit.name());
        let place = if is_expected {
            0
        } else {
            arrangement.recipes.len()
        };
        arrangement.recipes.splice(place..place, wider);
    }
}

fn runner_object(text: &str) -> Prebuilt {
    Prebuilt {
        artifact: Artifact {
            file: RUNNER,
            text: text.to_owned(),
            command: split_words("g++ {flags} -O0 -w -pthread -c {sources} -o {sources}.o"),
            kept_folder: "",
        },
        usage: PrebuiltUsage::Object,
    }
}

fn precompiled_header(file: &'static str, language: &Commands) -> Prebuilt {
    Prebuilt {
        artifact: Artifact {
            file,
            text: format!("#pragma GCC system_header\n#include_next <{file}>\n"),
            command: precompile_command(language),
            kept_folder: "",
        },
        usage: PrebuiltUsage::SearchedHeader,
    }
}
