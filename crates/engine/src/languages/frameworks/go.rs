//! `go test`, for one package.

use model::Obstacle;
use model::log::OrLog;
use model::names::{base_name, folder_of, is_leftover};
use source::syntax::tokens;

use super::framework::Framework;
use crate::languages::arrangement::{Alias, Arrangement, Recipe};
use crate::languages::commands::split_words;
use crate::languages::go::{USUAL_PACKAGES, build_cache_of, import_lines};
use crate::languages::project::{Project, SourceUnit};

pub const GO: Framework = Framework {
    name: "go",
    language: "go",
    configure: |commands, _| {
        commands.build = split_words("go test -c -vet=off {flags} -o {output} {sources}");
        Ok(())
    },
    is_reserved: |name| name.ends_with("_test.go") || name == "go.work",
    arrange,
    ..Framework::PLAIN
};

fn package_of(unit: &SourceUnit<'_>) -> String {
    let text = unit.file.text().or_log("read a source").unwrap_or_default();
    let mut tokens = tokens::words(&text).skip_while(|word| word.text != "package");
    tokens.nth(1).map_or("", |name| name.text).to_owned()
}

/// A `go.mod` under which the tests can import the package, unless the project's own must stay.
fn manifest_for(
    project: &Project<'_>,
    package: &str,
    folder: &str,
) -> Result<Option<String>, Obstacle> {
    let strings_in = |units: Vec<&SourceUnit<'_>>| -> Vec<String> {
        let text: String = units.iter().flat_map(|unit| unit.file.text()).collect();
        let strings =
            tokens::words(&text).filter_map(|word| word.text.strip_prefix('"')?.strip_suffix('"'));
        strings.map(str::to_owned).collect()
    };
    let outer_tests =
        project.units_that(|unit| unit.is_staffs() && package_of(unit).ends_with("_test"));
    let imported = strings_in(outer_tests)
        .into_iter()
        .find(|path| base_name(path) == package);
    let wanted = imported
        .as_deref()
        .map(|path| path.strip_suffix(&format!("/{folder}")).unwrap_or(path));
    let Some(own) = project.file("go.mod") else {
        let usual = if package == "main" { "work" } else { package };
        return Ok(Some(format!(
            "module {}\n\ngo 1.18\n",
            wanted.unwrap_or(usual)
        )));
    };
    let text = own.text()?;
    let line = text
        .lines()
        .find(|line| line.starts_with("module "))
        .unwrap_or_default();
    let name = line.trim_start_matches("module ").trim();
    let needs_own_name = strings_in(project.own_sources())
        .iter()
        .any(|path| path.starts_with(&format!("{name}/")));
    let wanted = wanted.filter(|wanted| *wanted != name && !own.is_staffs() && !needs_own_name);
    Ok(wanted.map(|wanted| text.replacen(line, &format!("module {wanted}"), 1)))
}

/// The tests go into the folder of the student's package.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let (staff, package) = (project.staff_sources(), package_of(project.main));
    let nearest = project.own_sources().into_iter().min_by_key(|unit| {
        let is_other = package_of(unit) != package.trim_end_matches("_test");
        (is_other, is_leftover(unit.name()), unit.name().len())
    });
    let folder = nearest.map_or(".", |unit| folder_of(unit.name()));
    let mut recipe = Recipe::of(&[], &project.units);
    recipe.arguments = vec![format!("./{folder}")];
    let mut arrangement = Arrangement::new(vec![recipe]);
    for unit in staff {
        if folder_of(unit.name()) != folder {
            let alias = format!("{folder}/{}", base_name(unit.name()));
            arrangement.aliases.push(Alias::new(alias, unit.name()));
        }
    }
    let runner = include_str!("runners/runner.go.txt").replace("PACKAGE", &package);
    arrangement.generate(format!("{folder}/autograde_test.go"), runner);
    let manifest = manifest_for(project, package.trim_end_matches("_test"), folder)?;
    if let Some(manifest) = manifest {
        arrangement.generate("go.mod", manifest);
    }
    let imports = import_lines(&format!(
        "{USUAL_PACKAGES} reflect testing testing/quick time"
    ));
    arrangement.prebuilt.push(build_cache_of(
        "main_test.go",
        format!("package main\n{imports}"),
        project.language,
    ));
    Ok(arrangement)
}
