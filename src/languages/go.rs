//! Go.

use super::commands::Commands;
use super::definition::{Definition, LastWords, Prebuilt, PrebuiltUsage, Probe, Shortcut};
use super::names::{base_name, folder_of};
use super::project::{Arrangement, Project, Recipe};
use crate::model::Obstacle;
use crate::syntax::Outline;

const USUAL_PACKAGES: &str = "bufio bytes container/heap container/list fmt io log math math/big math/bits os sort strconv strings";

pub const GO: Definition = Definition {
    name: "go",
    endings: "go",
    build: "go build {flags} -o {output} {sources}",
    // On two threads of a busy machine, the collector falls behind and passes its limit.
    env: "GOMEMLIMIT={memory_mb}MiB GOMAXPROCS=1 CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false",
    probe: Probe {
        arguments: "env GOROOT",
        home_follows: Some(""),
        version: "version",
        install: "sudo apt install golang-go",
        ..Probe::NONE
    },
    managed: true,
    self_test: Some(include_str!("self_test/main.go")),
    family: "go",
    outline: |_, text| Outline::of_functions(text, "func"),
    arrange,
    shortcut: |language, _, _, _| compiled_packages(language),
    doubt_about_failing,
    last_words: LastWords {
        out_of_memory: &["runtime: out of memory", "runtime: cannot allocate memory"],
        out_of_stack: &["goroutine stack exceeds"],
        uncaught: &["goroutine "],
        ..LastWords::NONE
    },
    ..Definition::PLAIN
};

/// The files of the main file's folder.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let all = project.units_that(|unit| {
        folder_of(unit.name()) == folder_of(project.main.name())
            && !unit.name().ends_with("_test.go")
            && project.can_link(unit)
    });
    Ok(Recipe::wide_then_narrow(&[], &all, &[project.main]).into())
}

/// Spares each build from compiling the standard library, which Go has not shipped since 1.20.
fn compiled_packages(language: &Commands) -> Shortcut {
    let imports = USUAL_PACKAGES.replace(' ', "\"\nimport _ \"");
    let prebuilt = Prebuilt {
        file: "main.go",
        text: format!("package main\nimport _ \"{imports}\"\nfunc main() {{}}\n"),
        command: language.build.clone(),
        usage: PrebuiltUsage::Copied(".cache/go-build"),
    };
    Shortcut {
        flags: Vec::new(),
        prebuilt: Some(prebuilt),
    }
}

fn doubt_about_failing(file: &str, text: &str) -> Option<String> {
    let name = base_name(file);
    let is_ignored = name.starts_with(['_', '.']) || name.ends_with("_test.go");
    (is_ignored && Outline::of_functions(text, "func").entry.is_some())
        .then(|| format!("Go builds no program from a file named like {name}"))
}
