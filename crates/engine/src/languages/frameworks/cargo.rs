//! The tests that `cargo test` runs from `tests/`, built by `rustc --test` as Cargo builds them.

use std::collections::BTreeSet;

use model::Obstacle;
use model::log::OrLog;
use model::names::{base_name, folder_of, stem};
use model::text::pattern;
use regex_lite::Regex;

use super::framework::{Framework, has_tokens};
use crate::languages::arrangement::{Arrangement, Recipe};
use crate::languages::commands::split_words;
use crate::languages::project::{Project, SourceUnit};
use crate::languages::rust::Manifest;

const RUNNER: &str = ".runner.rs";

pub const CARGO: Framework = Framework {
    name: "cargo",
    language: "rust",
    configure: |commands, _| {
        commands.run = split_words("{output} --exact autograde_runner --nocapture --");
        // Tests find their data by the first.
        for (name, value) in [
            ("MANIFEST_DIR", "."),
            ("PKG_NAME", "submission"),
            ("PKG_VERSION", "0.1.0"),
        ] {
            commands
                .env
                .insert(format!("CARGO_{name}"), value.to_owned());
        }
        Ok(())
    },
    is_reserved: |name| name == "build.rs" || name.starts_with("tests/"),
    arrange,
    ..Framework::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let (own, staff) = (project.own_sources(), project.staff_sources());
    let library = own
        .iter()
        .chain(&staff)
        .find(|unit| base_name(unit.name()) == "lib.rs")
        .or(own.first().filter(|_| own.len() == 1))
        .ok_or_else(|| Obstacle::upload("there is no lib.rs for the tests to use"))?;
    let manifest = project
        .files
        .iter()
        .find(|file| base_name(&file.name) == "Cargo.toml");
    let manifest = Manifest::read(manifest)?;
    // As in Cargo's profile for tests, an overflow panics.
    let mut flags = split_words("-Cdebug-assertions");
    flags.extend(manifest.edition_flag(project.language));
    let mut runner = include_str!("runners/libtest.rs.txt").to_owned();
    let mut recipe = Recipe::of(&[], &project.units);
    recipe.arguments = [&flags[..], &split_words("--test"), &split_words(RUNNER)].concat();
    // The library answers to whatever the tests call it.
    let mut names = BTreeSet::from_iter(manifest.crate_names());
    for unit in &staff {
        let text = unit.file.text()?;
        names.extend(crates_in(&text).into_iter().map(str::to_owned));
        if has_tokens(&text, &["[", "test", "]"]) || is_test_crate(unit.name(), &text, &staff) {
            let module = pattern!(r"\W|^\d").replace_all(stem(unit.name()), "_");
            runner += &format!("#[path = {:?}]\nmod r#{module}_;\n", unit.name());
        }
    }
    recipe.arguments.extend(
        names
            .iter()
            .map(|name| format!("--extern={name}=libown.rlib")),
    );
    recipe.library_command =
        split_words("rustc {flags} --crate-type rlib --crate-name own -o libown.rlib");
    recipe.library_command.extend(flags);
    recipe.library_command.push(format!("./{}", library.name()));
    let mut arrangement = Arrangement::new(vec![recipe]);
    arrangement.generate(RUNNER, runner);
    Ok(arrangement)
}

/// Cargo builds each file that lies right in `tests/`, whatever makes its tests.
fn is_test_crate(name: &str, text: &str, staff: &[&SourceUnit<'_>]) -> bool {
    let declares_it = |unit: &&SourceUnit<'_>| {
        let other = unit.file.text().or_log("read a source").unwrap_or_default();
        other != text && has_tokens(&other, &["mod", stem(name), ";"])
    };
    folder_of(name) == "tests" && !staff.iter().any(declares_it)
}

/// The names that start a path, unless they are built in or can be a module's.
fn crates_in(text: &str) -> Vec<&str> {
    let all = |shape: &Regex| {
        let names = shape.captures_iter(text).filter_map(|found| found.get(1));
        Vec::from_iter(names.map(|name| name.as_str()))
    };
    let built_in = pattern!(
        r"^(?:std|core|alloc|crate|self|super|rustfmt|clippy|str|char|bool|[iuf](?:\d+|size))$"
    );
    let modules = all(pattern!(r"\bmod (\w+)"));
    let is_crate = |name: &&str| !built_in.is_match(name) && !modules.contains(name);
    let globbed = all(pattern!(r"(?m)^\s*use (\w+)[\w:]*::\*"));
    let imported = all(pattern!(r"(?m)^\s*(?:use|extern crate) (\w+)"));
    // Beside `use calc::*`, a crate of that name would make `use shapes::Circle` ambiguous.
    if let Some(only) = imported.iter().copied().find(is_crate)
        && globbed.contains(&only)
    {
        return vec![only];
    }
    let mut names = [imported, all(pattern!(r"[^\w:.]([a-z]\w*)::\w"))].concat();
    names.retain(is_crate);
    names
}
