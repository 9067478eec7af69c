//! Otter-Grader's tests. The runner reads and scores them itself, so otter need not be installed.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use model::names::{base_name, folder_of, has_ending};
use model::notebook::{Notebook, is_notebook};
use model::text::{pattern, shown, source_text};
use serde_json::Value;

use super::cell_tests::{self, CellTests, PlacedFile, TESTS_FOLDER, WantedNotebook, relative_to};
use super::framework::Framework;
use crate::languages::arrangement::Arrangement;
use crate::languages::project::SourceFile;

pub const OTTER_CONFIG: &str = "otter_config.json";
/// Each would change the scores in a way that the runner does not know.
const UNSUPPORTED_KEYS: [&str; 3] = ["plugins", "grade_from_log", "score_threshold"];

pub const OTTER: Framework = Framework {
    name: "otter",
    cell_tests: Some(CellTests {
        place_files,
        wanted_notebooks,
        runner: include_str!("runners/with_otter.py"),
        imports: &["doctest", "random"],
    }),
    ..cell_tests::BASE
};

/// Takes an unpacked autograder, the `autograder` folder of `otter assign`, or only the tests.
fn place_files(files: Vec<PlacedFile>) -> Result<Vec<PlacedFile>> {
    let (mut tests, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_test_file);
    if tests.is_empty() {
        (tests, others) = others.into_iter().partition(has_tests_in_metadata);
        ensure!(
            tests.len() < 2,
            "several notebooks among its `files` have tests; name only the staff's"
        );
    }
    let (first, _) = tests.first().context(
        "its `files` hold no test of otter's; name the folder that holds tests/, or the notebook that has them in its metadata",
    )?;
    let top = match folder_of(first) {
        folder if is_notebook(first) => folder,
        folder => folder_of(folder),
    };

    let mut placed = Vec::new();
    for (name, path) in others {
        let name = relative_to(top, &name);
        if base_name(name) == OTTER_CONFIG {
            check_config(&path).with_context(|| format!("in {}", shown(&path)))?;
            placed.push((format!("{TESTS_FOLDER}/{OTTER_CONFIG}"), path));
        } else if !is_solution_or_setup(name) {
            placed.push((relative_to("files", name).to_owned(), path));
        }
    }
    for (name, path) in &tests {
        placed.push((format!("{TESTS_FOLDER}/{}", base_name(name)), path.clone()));
    }
    refuse_clashes(&placed)?;
    Ok(placed)
}

/// Otter knows a test by its file's name alone. Equal copies do no harm.
fn refuse_clashes(placed: &[PlacedFile]) -> Result<()> {
    let mut taken = HashMap::new();
    for (name, path) in placed {
        if let Some(other) = taken.insert(name, path) {
            let read = |path: &Path| {
                fs::read(path).with_context(|| format!("cannot read {}", shown(path)))
            };
            ensure!(
                read(other)? == read(path)?,
                "{} and {} have the same name, so only one could be used; rename one, or name only one folder in `files`",
                shown(other),
                shown(path)
            );
        }
    }
    Ok(())
}

fn is_test_file((name, path): &PlacedFile) -> bool {
    let defines_test = |bytes: Vec<u8>| {
        pattern!(r"(?m)^(?:OK_FORMAT *=|test *= *\{)").is_match(&source_text(&bytes))
    };
    has_ending(name, ["py"])
        && base_name(folder_of(name)) != "files"
        && fs::read(path).is_ok_and(defines_test)
}

fn has_tests_in_metadata((name, path): &PlacedFile) -> bool {
    is_notebook(name)
        && Notebook::read(path).is_ok_and(|notebook| notebook.metadata.otter["tests"].is_object())
}

/// What otter writes beside the data, at the top of either folder.
fn is_solution_or_setup(name: &str) -> bool {
    pattern!(
        r"^(?:[^/]*(?:\.ipynb|\.pdf|autograder[^/]*\.zip)|run_autograder|run_otter\.py|setup\.sh|environment\.yml|requirements\.txt|\.OTTER_LOG)$"
    )
    .is_match(name)
}

fn check_config(path: &Path) -> Result<()> {
    let config: Value = serde_json::from_str(&source_text(&fs::read(path)?))?;
    ensure!(config.is_object(), "it is no JSON object; fix or remove it");
    ensure!(
        config["lang"]
            .as_str()
            .is_none_or(|language| language == "python"),
        "only tests in Python can run; use framework = \"gradescope\", which runs otter itself"
    );
    for key in UNSUPPORTED_KEYS {
        let value = &config[key];
        if !value.is_null() && *value != false && *value != Value::Array(Vec::new()) {
            bail!(
                "{key:?} is not supported; remove it, or use framework = \"gradescope\", which runs otter itself"
            );
        }
    }
    Ok(())
}

fn wanted_notebooks(
    tests: &[SourceFile],
    arrangement: &mut Arrangement,
) -> Result<Vec<WantedNotebook>> {
    for file in tests.iter().filter(|file| is_notebook(&file.name)) {
        let without_cells = &file.notebook()?.metadata.otter;
        arrangement.generate(&file.name, without_cells.to_string());
    }
    Ok(vec![WantedNotebook::default()])
}
