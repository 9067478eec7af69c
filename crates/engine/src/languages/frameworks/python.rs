//! pytest and unittest.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use model::names::{base_name, folder_of, is_leftover};
use model::notebook::is_notebook;
use model::text::pattern;
use model::{Bytes, Obstacle};
use source::syntax::{Grammar, kind_above, parse, text_of, walk};

use super::framework::{
    Framework, NameClash, SuiteSetup, as_list, missing, placed_in, script_recipe,
};
use crate::languages::arrangement::{Alias, Arrangement};
use crate::languages::commands::Commands;
use crate::languages::project::{Project, SourceUnit};
use crate::languages::python::notebook;
use crate::languages::python::warm::first_libraries;
use crate::languages::script;

/// Holds a file like `Calc (1).py` by the name that the tests import. It is searched last.
const MISNAMED: &str = ".misnamed";
pub(super) const RUNNER: &str = ".runner.py";

pub const UNITTEST: Framework = Framework {
    name: "unittest",
    language: "python",
    start_time: Duration::from_millis(250),
    own_memory: Bytes::mib(16),
    configure,
    is_reserved,
    name_clash: |_, _| NameClash::Shadow,
    arrange: |project| {
        arrange(
            project,
            "unittest",
            include_str!("runners/with_unittest.py"),
        )
    },
    ..Framework::PLAIN
};

pub const PYTEST: Framework = Framework {
    name: "pytest",
    start_time: Duration::from_secs(1),
    own_memory: Bytes::mib(48),
    configure: |commands, setup| {
        let mut folders = setup.library.iter().chain(setup.package_folders);
        if !folders.any(|it| it.join("pytest").is_dir()) {
            let what = format!("pytest, for the `{}` on the PATH,", commands.run[0]);
            let install = format!("{} -m pip install pytest", commands.run[0]);
            return Err(missing(&what, &install));
        }
        configure(commands, setup)
    },
    arrange: |project| {
        let mut arrangement = arrange(project, "pytest", include_str!("runners/with_pytest.py"))?;
        // This is the last file in which pytest looks for settings, before it leaves the project.
        if !project.files.iter().any(|file| file.name == "setup.cfg") {
            arrangement.generate("setup.cfg", "[tool:pytest]\n");
        }
        Ok(arrangement)
    },
    ..UNITTEST
};

/// Nothing is built: a file that does not parse fails only the tests that import it.
pub(super) fn configure(commands: &mut Commands, setup: &SuiteSetup<'_>) -> Result<()> {
    commands.build.clear();
    // pytest loads readline, which would look in /etc.
    commands.env.insert("INPUTRC".into(), "/dev/null".into());
    if !setup.library.is_empty() {
        let folders = std::env::join_paths(setup.library)?;
        commands
            .env
            .insert("PYTHONPATH".into(), folders.to_string_lossy().into());
    }
    Ok(())
}

/// Only the staff's files are collected, so a student's tests do no harm.
fn is_reserved(name: &str) -> bool {
    pattern!(
        r"(?:^|/)(?:conftest\.py$|\.?pytest\.(?:ini|toml)$|(?:tox\.ini|setup\.cfg|pyproject\.toml)$|(?:_?pytest|unittest|pluggy)(?:\.py$|/)|tests?/__init__\.py$)|\.(?:dist|egg)-info/|\.pyc$"
    )
    .is_match(name)
}

/// What one of the staff's files says of itself.
#[derive(Default)]
struct TestFile {
    has_tests: bool,
    /// Each dotted name that it imports, with the names that it takes from there.
    imports: Vec<String>,
    /// Strings that may name a module, as those given to `mock.patch` do.
    dotted_strings: Vec<String>,
    /// The names that it gives to `import_module` and the like.
    imported_by_call: Vec<String>,
}

impl TestFile {
    fn read(text: &str) -> Self {
        let mut file = Self::default();
        let Some(tree) = parse(Grammar::Python, text) else {
            // The framework finds out.
            file.has_tests = true;
            return file;
        };
        walk(&tree, |step, ancestors| {
            let written = text_of(step.node, text);
            match (step.node.kind(), kind_above(ancestors, 1)) {
                ("identifier", "function_definition" | "class_definition") => {
                    file.has_tests |=
                        pattern!("^(?:[Tt]est|load_tests$)|Tests?$").is_match(written);
                }
                ("identifier", _) => file.has_tests |= written.ends_with("TestCase"),
                ("dotted_name", _) if step.field == "name" => {
                    let mut statements = ancestors.iter().rev().take(2);
                    let from =
                        statements.find_map(|above| above.node.child_by_field_name("module_name"));
                    file.imports.push(match from {
                        Some(module) => format!("{}.{written}", text_of(module, text)),
                        None => written.to_owned(),
                    });
                }
                ("dotted_name", _) => file.imports.push(written.to_owned()),
                ("string_content", _) if pattern!(r"^\w+(?:\.\w+)+$").is_match(written) => {
                    file.dotted_strings.push(written.to_owned());
                }
                ("call", _) => {
                    let import = pattern!(r#"^[\w.]*import\w*\(\s*["'](\w+)["']"#);
                    let module = import.captures(written).map(|found| found[1].to_owned());
                    file.imported_by_call.extend(module);
                }
                _ => {}
            }
        });
        file
    }
}

fn arrange(project: &Project<'_>, framework: &str, runner: &str) -> Result<Arrangement, Obstacle> {
    let mut arrangement = script::arrange(project)?;
    let scripts = &Project {
        units: project.units_that(|unit| !is_notebook(unit.name())),
        ..*project
    };
    let (staff, own) = (scripts.staff_sources(), scripts.own_sources());
    let mut modules = BTreeSet::new();
    let mut tests = Vec::new();
    let mut uses_gradescope_utils = false;
    for unit in &staff {
        let file = TestFile::read(&unit.file.text()?);
        if file.has_tests && base_name(unit.name()) != "conftest.py" {
            tests.push(unit.name());
        }
        for import in &file.imports {
            uses_gradescope_utils |= import.starts_with("gradescope_utils");
            arrangement.aliases.extend(misnamed_module(import, &own));
        }
        let imported = file.imports.iter().chain(&file.imported_by_call);
        modules.extend(imported.filter_map(|name| Some(name.split('.').next()?.to_owned())));
        for dotted in file.imports.iter().chain(&file.dotted_strings) {
            arrangement.aliases.extend(missing_package(dotted, scripts));
        }
    }
    // The framework's settings may give tests other names.
    if tests.is_empty() {
        tests.extend(staff.iter().map(|unit| unit.name()));
    }
    // Beside files that are named as tests, the others are their helpers.
    let is_named = |name: &&str| pattern!(r"^test.*\.py$|_tests?\.py$").is_match(base_name(name));
    if tests.iter().any(is_named) {
        tests.retain(is_named);
    }
    arrangement.preloads = vec!["unittest".to_owned(), framework.to_owned()];
    // Only this file's imports are sure to come before all other code.
    if let [only] = &staff[..] {
        arrangement
            .preloads
            .extend(first_libraries(only.name(), project)?);
    }
    let mut seen = BTreeSet::new();
    let folders = own
        .iter()
        .map(|unit| folder_of(unit.name()))
        .flat_map(|folder| [folder_of(folder), folder])
        .filter(|folder| seen.insert(*folder));
    let text = format!(
        "TESTS, STAFF, FOLDERS, MISNAMED = {}, {}, {}, {MISNAMED:?}\nUSES_GRADESCOPE_UTILS = {}\n{}{runner}",
        as_list(tests),
        as_list(staff.iter().map(|unit| unit.name())),
        as_list(folders),
        if uses_gradescope_utils {
            "True"
        } else {
            "False"
        },
        include_str!("runners/common.py")
    );
    arrangement.recipes = vec![script_recipe(scripts)];
    let modules = Vec::from_iter(modules.iter().map(String::as_str));
    notebook::add_modules(&mut arrangement, MISNAMED, &modules, project)?;
    arrangement.generate(RUNNER, text);
    arrangement.start_script = Some(RUNNER);
    Ok(arrangement)
}

/// An alias for the only file whose name holds that of the imported module.
fn misnamed_module(import: &str, own: &[&SourceUnit<'_>]) -> Option<Alias> {
    let module = import.split('.').next().filter(|name| !name.is_empty())?;
    let mut alike = own.iter().map(|unit| unit.name()).filter(|name| {
        !is_leftover(name)
            && base_name(name)
                .to_lowercase()
                .contains(&module.to_lowercase())
    });
    let only = alike.next()?;
    let alias = Alias::new(format!("{MISNAMED}/{module}.py"), only);
    alike.next().is_none().then_some(alias)
}

/// Aliases that put a module into the package through which the tests reach it.
fn missing_package(dotted: &str, project: &Project<'_>) -> Vec<Alias> {
    let Some((package, module)) = dotted.rsplit_once('.') else {
        return Vec::new();
    };
    let (package, file) = (package.replace('.', "/"), format!("{module}.py"));
    let own = project.own_sources();
    let Some(found) = own.iter().find(|unit| base_name(unit.name()) == file) else {
        return Vec::new();
    };
    if package.is_empty() || package.starts_with('/') || folder_of(found.name()).ends_with(&package)
    {
        return Vec::new();
    }
    // Without `__init__.py`, the folder yields to any real module of its name.
    let mut aliases = placed_in(&package, found.name(), project);
    aliases.retain(|alias| base_name(&alias.name) != "__init__.py");
    aliases
}
