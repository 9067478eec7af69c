//! Rust, without Cargo.

use std::fs;

use super::definition::{Definition, LastWords, Probe};
use super::project::{Arrangement, Project, Recipe};
use crate::model::Cause;
use crate::model::Obstacle;
use crate::syntax::Outline;
use crate::text::pattern;

pub const RUST: Definition = Definition {
    name: "rust",
    endings: "rs",
    flags: "-O",
    build: "rustc {flags} --crate-name main -o {output} {sources}",
    probe: Probe {
        arguments: "--print sysroot",
        home_follows: Some(""),
        install: "rustup toolchain install stable",
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/main.rs.txt")),
    family: "rust",
    outline: |_, text| Outline::of_functions(text, "fn"),
    arrange,
    diagnostic: Some(|| {
        pattern!(r"(?m)^error(?:\[\w+\])?: (?<message>.+)\n *--> (?<file>[^:\n]+):(?<line>\d+)")
    }),
    last_words: LastWords {
        out_of_memory: &["memory allocation of "],
        out_of_stack: &["has overflowed its stack"],
        ..LastWords::NONE
    },
    ..Definition::PLAIN
};

/// The main file names the others. `Cargo.toml` gives the edition, unless the assignment does.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let find = |name: &str| project.files.iter().find(|file| file.name == name);
    let manifest = find("Cargo.toml").and_then(|file| fs::read_to_string(&file.path).ok());
    let manifest: toml::Table = manifest
        .and_then(|text| text.parse().ok())
        .unwrap_or_default();
    let dependencies = manifest.get("dependencies").and_then(toml::Value::as_table);
    if dependencies.is_some_and(|list| !list.is_empty()) {
        let reason = "Cargo.toml names dependencies, which a build cannot download";
        return Err(Obstacle::Review(Cause::NotInstalled, reason.to_owned()));
    }
    if find("src/lib.rs").and(find("src/main.rs")).is_some() {
        let reason = "it is a library and a program, and only one crate can be built; declare the modules in main.rs";
        return Err(Obstacle::Review(Cause::NotInstalled, reason.to_owned()));
    }
    let edition = (manifest.get("package")).and_then(|package| package.get("edition")?.as_str());
    let edition = edition.filter(|year| pattern!(r"^20\d\d$").is_match(year));
    let flag = (project.language.is_stock && !project.language.has_flag("--edition"))
        .then(|| format!("--edition={}", edition.unwrap_or("2021")));
    Ok(vec![Recipe::of(flag.as_slice(), &[project.main])].into())
}
