//! What a warm interpreter may load before a program starts.

use std::collections::BTreeSet;

use model::Obstacle;
use model::names::stem;
use model::notebook::is_notebook;
use model::text::pattern;
use sandbox::WarmStart;
use source::syntax::Grammar;

use crate::languages::code::Code;
use crate::languages::project::{Project, SourceFile, SourceUnit};

/// These are slow to load, and work after a fork. Each comes before the packages that hold it.
#[rustfmt::skip]
const LIBRARIES: [&str; 21] = [
    "dataclasses", "datetime", "decimal", "fractions", "json", "random", "re", "statistics", "string",
    "typing",
    "IPython", "matplotlib.pyplot", "matplotlib", "numpy", "pandas", "scipy.integrate", "scipy.linalg",
    "scipy.optimize", "scipy.stats", "scipy", "seaborn",
];

pub fn warm_start(preloads: &[String]) -> WarmStart {
    let modules = BTreeSet::from_iter(preloads.iter().map(String::as_str));
    let modules = serde_json::Value::from_iter(modules);
    WarmStart {
        search_path: "PYTHONPATH".to_owned(),
        hook_name: "sitecustomize.py".to_owned(),
        hook: format!("MODULES = {modules}\n{}", include_str!("warm.py")),
    }
}

/// The one of [`LIBRARIES`] that an import of this dotted name loads.
fn library_of(name: &str) -> Option<&'static str> {
    LIBRARIES.into_iter().find(|library| {
        let rest = name.strip_prefix(library);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

/// The libraries that the file `main` imports before it does anything else. To load any other early
/// could change what the program does.
pub fn first_libraries(main: &str, project: &Project<'_>) -> Result<Vec<String>, Obstacle> {
    let sources = project.units_that(|unit| unit.is_source());
    let mut libraries = Vec::new();
    let mut next = sources.iter().find(|unit| unit.name() == main);
    // Modules can import each other.
    for _ in &sources {
        let Some(unit) = next.take() else { break };
        let text = unit.file.text()?;
        // Most programs are one file that need not be parsed.
        if sources.len() == 1 && !text.contains("import") {
            break;
        }
        for name in leading_imports(unit.name(), text) {
            let is_named =
                |own: &&&SourceUnit<'_>| name.split('.').any(|part| part == stem(own.name()));
            next = sources.iter().find(is_named);
            if next.is_some() {
                break;
            }
            libraries.extend(library_of(&name).map(str::to_owned));
        }
    }
    Ok(libraries)
}

/// The libraries that each of these notebooks imports first.
pub fn libraries_of_all(notebooks: &[&SourceFile]) -> Result<Vec<String>, Obstacle> {
    let mut shared = LIBRARIES.to_vec();
    for file in notebooks {
        let imports = leading_imports(&file.name, file.text()?);
        shared.retain(|&library| imports.iter().any(|name| library_of(name) == Some(library)));
    }
    shared.retain(|_| !notebooks.is_empty());
    Ok(shared.into_iter().map(str::to_owned).collect())
}

/// The dotted names that a file imports before it does anything else. `from a import b` gives `a`
/// and `a.b`.
fn leading_imports(file: &str, text: String) -> Vec<String> {
    let mut imports = Vec::new();
    let code = Code::new(file, text.into(), Some(Grammar::Python));
    let Some(&module) = code.nodes(&["module"]).first() else {
        return imports;
    };
    // Such as `NAME = ""`, and the first cell of otter's notebooks.
    let harmless = pattern!(r#"^\w+ *= *(?:["']|otter\.Notebook\()[^(]*$"#);
    for statement in module.named_children(&mut module.walk()) {
        let written = code.text(statement);
        let is_docstring = statement
            .named_child(0)
            .is_some_and(|child| child.kind() == "string");
        match statement.kind() {
            "import_statement" | "import_from_statement" => {}
            // A notebook's listing has each magic as a comment.
            "comment" if is_notebook(file) && written.starts_with("# %env") => break,
            "comment" if is_notebook(file) && written.starts_with("# %matplotlib") => {
                imports.push("matplotlib.pyplot".to_owned());
                continue;
            }
            "comment" | "future_import_statement" => continue,
            "expression_statement" if is_docstring || harmless.is_match(written) => continue,
            _ => break,
        }
        let package = code.field(statement, "module_name");
        if !package.is_empty() {
            imports.push(package.to_owned());
        }
        for name in statement.children_by_field_name("name", &mut statement.walk()) {
            let name = code.text(name.child_by_field_name("name").unwrap_or(name));
            imports.push(match package {
                "" => name.to_owned(),
                _ => format!("{package}.{name}"),
            });
        }
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_libraries_that_a_file_imports_first_are_loaded() {
        for (text, loaded) in [
            ("'Doc'\n# A\nimport os, numpy as np", "numpy"),
            (
                "NAME = 'Ada'\ngrader = otter.Notebook('a')\nimport re",
                "re",
            ),
            ("from scipy import stats", "scipy scipy.stats"),
            ("from numpy.linalg import *", "numpy"),
            ("import os\nos.environ['A'] = 'b'\nimport numpy", ""),
            ("try:\n  import numpy\nexcept: pass", ""),
            ("import numpy_extras, requests", ""),
        ] {
            let imports = leading_imports("a.py", text.to_owned());
            let libraries = Vec::from_iter(imports.iter().filter_map(|name| library_of(name)));
            assert_eq!(libraries.join(" "), loaded, "{text}");
        }
    }
}
