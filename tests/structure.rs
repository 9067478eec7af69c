//! The rules of the structure that Cargo does not check.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Within each of these crates, a module may use only those that stand before it.
const LAYERS: [(&str, &[&str]); 4] = [
    ("crates/source/src", &["syntax", "rules", "copies"]),
    (
        "crates/engine/src",
        &[
            "compare",
            "problems",
            "languages",
            "intake",
            "assignment",
            "import",
            "toolchain",
            "judge",
            "runner",
        ],
    ),
    ("crates/grades/src", &["marks", "report"]),
    ("src", &["app", "desk", "cli"]),
];

/// Each source file's path below `folder`, and its text.
fn sources(folder: &str) -> Vec<(String, String)> {
    let top = Path::new(ROOT).join(folder);
    let mut sources = Vec::new();
    for entry in WalkDir::new(&top) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|ending| ending == "rs") {
            let name = path.strip_prefix(&top).unwrap().display().to_string();
            sources.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    sources
}

#[test]
fn a_module_uses_only_those_before_it() {
    let uses = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    for (folder, order) in LAYERS {
        let place = |name: &str| {
            let found = order.iter().position(|module| *module == name);
            found.unwrap_or_else(|| panic!("LAYERS does not list {name} of {folder}"))
        };
        for (name, text) in sources(folder) {
            let Some((module, _)) = name.split_once('/') else {
                continue;
            };
            for used in uses.captures_iter(&text) {
                assert!(place(&used[1]) <= place(module), "{name}: {}", &used[0]);
            }
        }
    }
}

#[test]
fn linux_shows_only_in_the_sandbox() {
    let linux = Regex::new(r"\blibc::|/proc\b").unwrap();
    for (name, text) in [sources("src"), sources("crates")].concat() {
        assert!(
            name.starts_with("sandbox/") || !linux.is_match(&text),
            "{name}"
        );
    }
}
