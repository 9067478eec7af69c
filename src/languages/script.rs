//! Languages whose main file is the one that no other imports.

use std::collections::BTreeSet;

use super::encoding::{Alphabet, recoded, with_unix_lines};
use super::names::{base_name, stem};
use super::project::{Arrangement, Project, Recipe, Unit};
use crate::model::Obstacle;
use crate::syntax::{EntryPoint, Outline};
use crate::text::pattern;

pub const FAMILY: &str = "script";

pub fn outline(name: &str, text: &str) -> Outline {
    Outline {
        entry: (!text.trim().is_empty()).then(EntryPoint::default),
        offers: vec![stem(name).to_owned()],
        needs: imports(text),
        runs_alone: pattern!(r"__main__|require\.main").is_match(text)
            && pattern!(r"\binput\(|stdin|\bopen\(|readFileSync").is_match(text),
        ..Outline::default()
    }
}

/// Every word of the lines that import something.
fn imports(text: &str) -> BTreeSet<String> {
    let lines = pattern!(
        r#"(?m)^[ \t]*(?:from|import|export .* from|\} from)\b.*|\b(?:require\w*|import|load)[ (]*["'][^"'\n]*"#
    );
    let statements = lines.find_iter(text).map(|found| found.as_str());
    // What follows `from a import` are names in `a`, which only a package makes files of.
    let modules = statements.map(|line| match line.split_once(" import ") {
        Some((module, names)) if !module.ends_with('.') => {
            [module, if names.contains("main") { "" } else { names }].join(" ")
        }
        _ => line.to_owned(),
    });
    let is_separator = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
    modules
        .flat_map(|line| {
            line.split(is_separator)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect()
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
    let within = |unit: &&Unit<'_>| (format!("{package}/{}", unit.name()), unit.name().to_owned());
    units()
        .filter(|_| is_imported && !is_module)
        .map(within)
        .collect()
}

pub fn mend(bytes: Vec<u8>, alphabet: &Alphabet) -> Vec<u8> {
    recoded(with_unix_lines(bytes), alphabet, |bytes, likeliest| {
        let mut first_lines = bytes.split(|&byte| byte == b'\n').take(2);
        let declares_its_own = first_lines
            .any(|line| line.starts_with(b"#") && memchr::memmem::find(line, b"coding").is_some());
        (!declares_its_own).then_some(likeliest)
    })
}
