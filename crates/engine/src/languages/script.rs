//! The default rules for a language's sources: the main file is the one that no other imports.

use model::Obstacle;
use model::names::{base_name, stem};
use source::syntax::tokens::words;
use source::syntax::{EntryPoint, Outline};

use super::arrangement::{Alias, Arrangement, Recipe};
use super::project::Project;

pub const SCRIPT_FAMILY: &str = "script";

/// For a language with no grammar here. Its comments are taken to be those of C or of a shell.
pub fn outline(name: &str, text: &str) -> Outline {
    let all_words: Vec<_> = words(text).collect();
    let mut imported = Vec::new();
    for line in all_words.chunk_by(|_, next| !next.starts_line) {
        let tokens: Vec<&str> = line
            .iter()
            .map(|word| word.text)
            .take_while(|token| *token != "#")
            .collect();
        imported.extend(imports_in(&tokens));
    }
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"_-".contains(letter);
    let needs = imported.iter().flat_map(|name| name.split(is_separator));
    Outline {
        entry: (!text.trim().is_empty()).then(EntryPoint::default),
        offers: vec![stem(name).to_owned()],
        needs: needs.map(str::to_owned).collect(),
        ..Outline::default()
    }
}

/// The tokens of one line that may name another file, as in `import a.b` or `require("./a")`.
fn imports_in<'a>(line: &[&'a str]) -> Vec<&'a str> {
    let mut imported = Vec::new();
    if let ["import" | "from", names @ ..] = line
        && !names.iter().any(|name| is_string(name))
    {
        imported.extend_from_slice(names);
    }
    for start in 0..line.len() {
        if let [keyword, "(", file, ..] | [keyword, file, ..] = line[start..]
            && (matches!(keyword, "from" | "import" | "load") || keyword.starts_with("require"))
            && is_string(file)
        {
            imported.push(file);
        }
    }
    imported
}

fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\''])
}

/// All sources if a command has `{sources}`, and else those that the main file needs.
pub fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let language = project.language;
    let takes_all_sources = language
        .build
        .iter()
        .chain(&language.run)
        .any(|word| word == "{sources}");
    let units = if takes_all_sources {
        project.units_that(|unit| language.owns(unit.name()))
    } else {
        project.reached()
    };
    Ok(Arrangement {
        aliases: aliases_in_wrapper(project),
        ..Arrangement::new(vec![Recipe::of(&[], &units)])
    })
}

/// Where scripts import each other through a folder that was taken off, their names within it.
fn aliases_in_wrapper(project: &Project<'_>) -> Vec<Alias> {
    let package = base_name(project.wrapper);
    let units = &project.units;
    let is_imported = !package.is_empty()
        && units
            .iter()
            .any(|unit| unit.outline.needs.contains(package));
    if !is_imported || units.iter().any(|unit| stem(unit.name()) == package) {
        return Vec::new();
    }
    units
        .iter()
        .map(|unit| Alias::new(format!("{package}/{}", unit.name()), unit.name()))
        .collect()
}
