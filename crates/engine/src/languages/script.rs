//! Languages whose main file is the one that no other imports.

use model::Obstacle;
use model::names::{base_name, stem};
use source::syntax::tokens::words;
use source::syntax::{EntryPoint, Outline};

use super::project::{Arrangement, Project, Recipe, SourceUnit};

pub const FAMILY: &str = "script";

/// Of a language with no grammar here. Its comments are taken to be those of C or of a shell.
pub fn outline(name: &str, text: &str) -> Outline {
    let words = Vec::from_iter(words(text));
    let mut imported = Vec::new();
    for line in words.chunk_by(|_, next| !next.starts_line) {
        let line = line.iter().map(|word| word.text);
        let line = Vec::from_iter(line.take_while(|word| *word != "#"));
        if let ["import" | "from", names @ ..] = &line[..]
            && !names.iter().any(|name| is_string(name))
        {
            imported.extend_from_slice(names);
        }
        for at in 0..line.len() {
            if let [keyword, "(", file, ..] | [keyword, file, ..] = line[at..]
                && (matches!(keyword, "from" | "import" | "load") || keyword.starts_with("require"))
                && is_string(file)
            {
                imported.push(file);
            }
        }
    }
    let is_separator = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
    let needs = imported.iter().flat_map(|name| name.split(is_separator));
    Outline {
        entry: (!text.trim().is_empty()).then(EntryPoint::default),
        offers: vec![stem(name).to_owned()],
        needs: needs.map(str::to_owned).collect(),
        ..Outline::default()
    }
}

fn is_string(word: &str) -> bool {
    word.starts_with(['"', '\''])
}

pub fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let language = project.language;
    let units = match (language.build.iter().chain(&language.run)).any(|word| word == "{sources}") {
        true => project.units_that(|unit| language.owns(unit.name())),
        false => project.reached(),
    };
    Ok(Arrangement {
        aliases: package_names(project),
        ..vec![Recipe::of(&[], &units)].into()
    })
}

/// Where scripts import each other through a folder that was taken off, their names within it.
fn package_names(project: &Project<'_>) -> Vec<(String, String)> {
    let (package, units) = (base_name(project.wrapper), || project.units.iter());
    let is_imported =
        !package.is_empty() && units().any(|unit| unit.outline.needs.contains(package));
    let is_module = units().any(|unit| stem(unit.name()) == package);
    let within =
        |unit: &&SourceUnit<'_>| (format!("{package}/{}", unit.name()), unit.name().to_owned());
    units()
        .filter(|_| is_imported && !is_module)
        .map(within)
        .collect()
}
