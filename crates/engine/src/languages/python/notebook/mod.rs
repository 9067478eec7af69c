//! Runs a notebook as a program, or as a module that other code imports.
//!
//! No kernel is started. `notebook_cells.py` runs the cells in the interpreter's own process, and
//! loads IPython only for a notebook that needs it.

use model::Obstacle;
use model::names::{folder_of, is_leftover, stem};
use model::notebook::is_notebook;
use serde_json::Value;

use crate::languages::arrangement::{Arrangement, Recipe};
use crate::languages::project::{Project, SourceUnit};
use crate::languages::script;

/// Holds the modules below, at the top of a program's folder.
pub const SUPPORT_FOLDER: &str = ".notebook";
/// Slow modules that those import.
pub const SUPPORT_IMPORTS: [&str; 2] = ["ast", "json"];
const STARTER: &str = ".start_notebook.py";
const SUPPORT: [(&str, &str); 6] = [
    ("notebook_cells.py", include_str!("notebook_cells.py")),
    ("notebook_ipython.py", include_str!("notebook_ipython.py")),
    ("notebook_otter.py", include_str!("notebook_otter.py")),
    ("notebook_outputs.py", include_str!("notebook_outputs.py")),
    ("notebook_path.py", include_str!("notebook_path.py")),
    ("notebook_plots.py", include_str!("notebook_plots.py")),
];

/// As for any script. A notebook is a part of it as its main file, or if the staff's imports it.
pub fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let main = project.main;
    let project = &Project {
        units: project.units_that(|unit| {
            !is_notebook(unit.name())
                || unit.name() == main.name()
                || (main.is_staffs() && !has_module(stem(unit.name()), project))
        }),
        ..*project
    };
    let mut arrangement = script::arrange(project)?;
    for unit in project.reached() {
        if unit.name() == main.name() && is_notebook(unit.name()) {
            unit.file.notebook()?;
            add_support(&mut arrangement);
            let call = "run_as_program(path)";
            arrangement.generate(STARTER, starter(STARTER, unit.name(), call));
            arrangement.start_script = Some(STARTER);
            arrangement
                .preloads
                .extend(SUPPORT_IMPORTS.map(str::to_owned));
        } else if is_notebook(unit.name()) {
            let module = format!("{}/{}.py", folder_of(main.name()), stem(unit.name()));
            add_module(&mut arrangement, module.trim_start_matches("./"), unit)?;
        }
    }
    Ok(arrangement)
}

/// Makes each of `modules` that only a notebook offers a file in `folder`.
pub fn add_modules(
    arrangement: &mut Arrangement,
    folder: &str,
    modules: &[&str],
    project: &Project<'_>,
) -> Result<(), Obstacle> {
    for module in modules.iter().filter(|module| !module.is_empty()) {
        let file = format!("{folder}/{module}.py");
        let Some(notebook) = notebook_for(module, project) else {
            continue;
        };
        let is_exact = stem(notebook.name()) == *module;
        let is_taken = arrangement.aliases.iter().any(|alias| alias.name == file);
        if has_module(module, project) || (is_taken && !is_exact) {
            continue;
        }
        add_module(arrangement, &file, notebook)?;
        let used = Recipe::of(&[], &[notebook]);
        for recipe in &mut arrangement.recipes {
            if !recipe.files.iter().any(|file| file == notebook.name()) {
                recipe.files.extend_from_slice(&used.files);
                recipe.arguments.extend_from_slice(&used.arguments);
            }
        }
    }
    Ok(())
}

pub fn add_support(arrangement: &mut Arrangement) {
    for (name, text) in SUPPORT {
        let name = format!("{SUPPORT_FOLDER}/{name}");
        if !arrangement.generated.iter().any(|file| file.name == name) {
            arrangement.generate(name, text);
        }
    }
}

fn has_module(module: &str, project: &Project<'_>) -> bool {
    let mut names = project.units.iter().map(|unit| unit.name());
    names.any(|name| stem(name) == module && !is_notebook(name))
}

/// The notebook with the module's name, or else the only one with a name like `hw (1).ipynb`.
fn notebook_for<'a>(module: &str, project: &Project<'a>) -> Option<&'a SourceUnit<'a>> {
    let mut notebooks = project.own_sources();
    notebooks.retain(|unit| is_notebook(unit.name()));
    if let Some(exact) = notebooks.iter().find(|unit| stem(unit.name()) == module) {
        return Some(exact);
    }
    let words = |name: &str| {
        let spaced = name.replace(|letter: char| !letter.is_alphanumeric(), " ");
        format!(" {} ", spaced.to_lowercase())
    };
    notebooks.retain(|unit| words(stem(unit.name())).contains(&words(module)));
    if notebooks.len() > 1 {
        notebooks.retain(|unit| !is_leftover(unit.name()));
    }
    match notebooks[..] {
        [only] => Some(only),
        _ => None,
    }
}

fn add_module(
    arrangement: &mut Arrangement,
    file: &str,
    notebook: &SourceUnit<'_>,
) -> Result<(), Obstacle> {
    notebook.file.notebook()?;
    add_support(arrangement);
    let call = "run_notebook(path, globals())";
    arrangement.generate(file, starter(file, notebook.name(), call));
    Ok(())
}

/// The text of `file`, which makes `call` with the `path` of `notebook`. It leaves no name behind.
fn starter(file: &str, notebook: &str, call: &str) -> String {
    let to_top = "/..".repeat(file.split('/').count());
    let notebook = Value::from(notebook);
    format!(
        r#"def _start():
    import os, sys

    del globals()["_start"]
    top = os.path.abspath(__file__ + "{to_top}")
    path = os.path.join(top, {notebook})
    sys.path.insert(0, os.path.join(top, "{SUPPORT_FOLDER}"))
    __import__("notebook_cells").{call}


_start()
"#
    )
}
