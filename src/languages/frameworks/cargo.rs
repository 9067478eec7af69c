//! The tests that `cargo test` runs from `tests/`, built by `rustc --test` as Cargo builds them.

use super::framework::{Framework, own_units, staff_units};
use crate::languages::commands::words;
use crate::languages::names::{base_name, stem};
use crate::languages::project::{Arrangement, Project, Recipe};
use crate::model::{Cause, Obstacle};
use crate::text::pattern;

const RUNNER: &str = ".runner.rs";

pub const CARGO: Framework = Framework {
    name: "cargo",
    language: "rust",
    equip: |commands, _| {
        commands.run = words("{output} --exact autograde_runner --nocapture --");
        Ok(())
    },
    is_intruder: |name, _| name == "build.rs" || name.starts_with("tests/"),
    arrange,
    ..Framework::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let (own, staff) = (own_units(project), staff_units(project));
    let library = (own.iter().chain(&staff))
        .find(|it| base_name(it.name()) == "lib.rs")
        .or(own.first().filter(|_| own.len() == 1))
        .ok_or_else(|| Obstacle::upload("there is no lib.rs for the tests to use"))?;
    let manifest = (project.files.iter()).find(|it| base_name(&it.name) == "Cargo.toml");
    let manifest = manifest.map(|it| it.text()).transpose()?;
    let manifest: toml::Table = manifest.and_then(|it| it.parse().ok()).unwrap_or_default();
    let dependencies = manifest.get("dependencies").and_then(toml::Value::as_table);
    if dependencies.is_some_and(|list| !list.is_empty()) {
        let reason = "Cargo.toml names dependencies, which a build cannot download";
        return Err(Obstacle::Review(Cause::NotInstalled, reason.to_owned()));
    }
    let edition = (manifest.get("package")).and_then(|it| it.get("edition")?.as_str());
    let edition = edition.filter(|it| pattern!(r"^20\d\d$").is_match(it));
    // As in Cargo's profile for tests, an overflow panics.
    let mut flags = words("-Cdebug-assertions");
    if !project.language.has_flag("--edition") {
        flags.push(format!("--edition={}", edition.unwrap_or("2021")));
    }
    let mut runner = include_str!("runners/libtest.rs.txt").to_owned();
    let mut recipe = Recipe::of(&[], &project.units);
    recipe.arguments = [&flags[..], &words("--test"), &words(RUNNER)].concat();
    // The library answers to whatever the tests call it.
    let named = ["lib", "package"].map(|it| manifest.get(it)?.get("name")?.as_str());
    let mut names: Vec<_> = named
        .iter()
        .flatten()
        .map(|it| it.replace('-', "_"))
        .collect();
    for unit in &staff {
        let text = unit.file.text()?;
        let used = pattern!(r"(?m)^(?:use|extern crate) (\w+)").captures_iter(&text);
        let is_module = |name: &str| text.contains(&format!("mod {name}"));
        names.extend(used.map(|it| it[1].to_owned()).filter(|it| !is_module(it)));
        if text.contains("#[test]") {
            let module = pattern!(r"\W|^\d").replace_all(stem(unit.name()), "_");
            runner += &format!("#[path = {:?}]\nmod r#{module}_;\n", unit.name());
        }
    }
    let is_reserved = pattern!(r"^(?:std|core|alloc|crate|self|super)$|\W");
    names.retain(|it| !is_reserved.is_match(it));
    (recipe.arguments).extend(names.iter().map(|it| format!("--extern={it}=libown.rlib")));
    recipe.before = words("rustc {flags} --crate-type rlib --crate-name own -o libown.rlib");
    recipe.before.extend(flags);
    recipe.before.push(format!("./{}", library.name()));
    Ok(Arrangement {
        written: vec![(RUNNER.into(), runner)],
        ..vec![recipe].into()
    })
}
