//! pytest and unittest.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::framework::{
    Framework, Search, as_list, missing, own_units, placed_in, script_recipe, staff_units,
};
use crate::languages::commands::Commands;
use crate::languages::names::{base_name, folder_of, is_leftover};
use crate::languages::project::{Arrangement, Project};
use crate::languages::script;
use crate::model::{Bytes, Obstacle};
use crate::text::pattern;

/// Holds a file like `Calc (1).py` by the name that the tests import. It is searched last.
const MISNAMED: &str = ".misnamed";
const RUNNER: &str = ".runner.py";

pub const UNITTEST: Framework = Framework {
    name: "unittest",
    language: "python",
    start_time: Duration::from_millis(250),
    own_memory: Bytes::mib(16),
    equip,
    is_intruder,
    arrange: |project| arrange(project, include_str!("runners/with_unittest.py")),
    ..Framework::PLAIN
};

pub const PYTEST: Framework = Framework {
    name: "pytest",
    start_time: Duration::from_secs(1),
    own_memory: Bytes::mib(48),
    equip: |commands, search| {
        let mut folders = search.library.iter().chain(search.packages);
        if !folders.any(|it| it.join("pytest").is_dir()) {
            let what = format!("pytest, for the `{}` on the PATH,", commands.run[0]);
            let install = format!("{} -m pip install pytest", commands.run[0]);
            return Err(missing(&what, &install));
        }
        equip(commands, search)
    },
    arrange: |project| arrange(project, include_str!("runners/with_pytest.py")),
    ..UNITTEST
};

/// Nothing is built: a file that does not parse fails only the tests that import it.
fn equip(commands: &mut Commands, search: &Search<'_>) -> Result<()> {
    commands.build.clear();
    // pytest loads readline, which would look in /etc.
    (commands.env).insert("INPUTRC".into(), "/dev/null".into());
    if !search.library.is_empty() {
        let folders = std::env::join_paths(search.library)?;
        (commands.env).insert("PYTHONPATH".into(), folders.to_string_lossy().into());
    }
    Ok(())
}

/// Only the staff's files are collected, so a student's tests do no harm.
fn is_intruder(name: &str, _: &str) -> bool {
    pattern!(
        r"(?:^|/)(?:conftest\.py$|\.?pytest\.(?:ini|toml)$|(?:tox\.ini|setup\.cfg|pyproject\.toml)$|(?:_?pytest|unittest|pluggy)(?:\.py$|/)|tests?/__init__\.py$)|\.(?:dist|egg)-info/|\.pyc$"
    )
    .is_match(name)
}

fn arrange(project: &Project<'_>, runner: &str) -> Result<Arrangement, Obstacle> {
    let mut arranged = script::arrange(project)?;
    let (staff, own) = (staff_units(project), own_units(project));
    let mut tests = Vec::new();
    for unit in &staff {
        let text = unit.file.text()?;
        let has_tests = pattern!(r"(?m)^\s*(?:async )?def test|TestCase\b").is_match(&text);
        let is_named = pattern!(r"^test.*\.py$|_tests?\.py$").is_match(base_name(unit.name()));
        if has_tests && base_name(unit.name()) != "conftest.py" {
            tests.push((is_named, unit.name()));
        }
        for import in pattern!(r"(?m)^\s*(?:from|import) (\w+)").captures_iter(&text) {
            let module = import[1].to_lowercase();
            let alike = own.iter().filter(|it| {
                let name = base_name(it.name()).to_lowercase();
                !is_leftover(it.name()) && name.contains(&module)
            });
            if let [only] = Vec::from_iter(alike)[..] {
                let alias = format!("{MISNAMED}/{}.py", &import[1]);
                arranged.aliases.push((alias, only.name().to_owned()));
            }
        }
        // The tests may import through a package that the student has left out, also by a string.
        let dotted = [
            pattern!(r"(?m)^\s*(?:from|import) (\w[\w.]*)\.(\w+)"),
            pattern!(r"(?m)^\s*from (\w[\w.]*) import (\w+)"),
            pattern!(r#"["'](\w[\w.]*)\.(\w+)["']"#),
        ];
        for import in dotted.iter().flat_map(|it| it.captures_iter(&text)) {
            let (package, file) = (import[1].replace('.', "/"), format!("{}.py", &import[2]));
            let found = own.iter().find(|it| base_name(it.name()) == file);
            let Some(found) = found.filter(|it| !folder_of(it.name()).ends_with(&package)) else {
                continue;
            };
            // Without `__init__.py`, the folder yields to any real module of its name.
            let placed = placed_in(&package, found.name(), project).into_iter();
            (arranged.aliases).extend(placed.filter(|it| base_name(&it.0) != "__init__.py"));
        }
    }
    // Beside files that are named as tests, the others are their helpers.
    let any_named = tests.iter().any(|it| it.0);
    tests.retain(|it| it.0 == any_named);
    let mut seen = BTreeSet::new();
    let folders = (own.iter().map(|it| folder_of(it.name())))
        .flat_map(|it| [folder_of(it), it])
        .filter(|it| seen.insert(*it));
    let text = format!(
        "TESTS, FOLDERS, MISNAMED = {}, {}, {MISNAMED:?}\n{}{runner}",
        as_list(tests.iter().map(|it| it.1)),
        as_list(folders),
        include_str!("runners/common.py")
    );
    arranged.recipes = vec![script_recipe(project)];
    arranged.written.push((RUNNER.into(), text));
    arranged.starter = Some(RUNNER);
    Ok(arranged)
}
