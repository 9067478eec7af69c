//! The rules of `docs/architecture.md` that the compiler does not check.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each source file's path below `src`, and its text.
fn sources() -> Vec<(String, String)> {
    let top = Path::new(ROOT).join("src");
    let files = WalkDir::new(&top).into_iter().map(Result::unwrap);
    let files = files.filter(|it| it.path().extension().is_some_and(|ending| ending == "rs"));
    let read = |path: &Path| {
        let name = path.strip_prefix(&top).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap())
    };
    files.map(|it| read(it.path())).collect()
}

#[test]
fn a_module_uses_only_those_above_it() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let order: Vec<_> = rows
        .captures_iter(&page)
        .map(|it| it[1].to_owned())
        .collect();
    let place = |name: &str| {
        let found = order.iter().position(|it| it == name);
        found.unwrap_or_else(|| panic!("docs/architecture.md does not list {name}"))
    };
    let uses = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    for (name, text) in sources() {
        let Some((module, _)) = name.split_once('/') else {
            continue;
        };
        for used in uses.captures_iter(&text) {
            assert!(place(&used[1]) <= place(module), "{name}: {}", &used[0]);
        }
    }
}

#[test]
fn linux_shows_only_in_the_sandbox() {
    let linux = Regex::new(r"\blibc::|/proc\b").unwrap();
    for (name, text) in sources() {
        assert!(
            name.starts_with("sandbox/") || !linux.is_match(&text),
            "{name}"
        );
    }
}
