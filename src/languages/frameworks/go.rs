//! `go test`, for one package.

use super::framework::{Framework, own_units, staff_units};
use crate::languages::commands::words;
use crate::languages::go::USUAL_PACKAGES;
use crate::languages::names::{base_name, folder_of, is_leftover};
use crate::languages::prebuilt::{Prebuilt, PrebuiltUsage};
use crate::languages::project::{Arrangement, Project, Recipe, Unit};
use crate::model::Obstacle;
use crate::syntax::tokens;

pub const GO: Framework = Framework {
    name: "go",
    language: "go",
    equip: |commands, _| {
        commands.build = words("go test -c -vet=off {flags} -o {output} {sources}");
        Ok(())
    },
    is_intruder: |name| name.ends_with("_test.go") || name == "go.work",
    arrange,
    ..Framework::PLAIN
};

fn package_of(unit: &Unit<'_>) -> String {
    let text = unit.file.text().unwrap_or_default();
    let mut tokens = tokens::words(&text).skip_while(|word| word.text != "package");
    tokens.nth(1).map_or("", |name| name.text).to_owned()
}

/// The tests go into the folder of the student's package.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let (staff, package) = (staff_units(project), package_of(project.main));
    let nearest = own_units(project).into_iter().min_by_key(|it| {
        let is_other = package_of(it) != package.trim_end_matches("_test");
        (is_other, is_leftover(it.name()), it.name().len())
    });
    let folder = nearest.map_or(".", |it| folder_of(it.name()));
    let mut recipe = Recipe::of(&[], &project.units);
    recipe.arguments = vec![format!("./{folder}")];
    let mut arranged = Arrangement::from(vec![recipe]);
    for unit in staff {
        if folder_of(unit.name()) != folder {
            let alias = format!("{folder}/{}", base_name(unit.name()));
            arranged.aliases.push((alias, unit.name().to_owned()));
        }
    }
    let runner = include_str!("runners/runner.go.txt").replace("PACKAGE", &package);
    (arranged.written).push((format!("{folder}/autograde_test.go"), runner));
    if !project.files.iter().any(|it| it.name == "go.mod") {
        let text = format!("module {}\n\ngo 1.18\n", package.trim_end_matches("_test"));
        arranged
            .written
            .push(("go.mod".into(), text.replace("module main", "module work")));
    }
    let imports = format!("{USUAL_PACKAGES} reflect testing testing/quick time");
    let imports = imports.replace(' ', "\"\nimport _ \"");
    arranged.prebuilt.push(Prebuilt {
        file: "main_test.go",
        text: format!("package main\nimport _ \"{imports}\"\n"),
        command: project.language.build.clone(),
        usage: PrebuiltUsage::Copied(".cache/go-build"),
    });
    Ok(arranged)
}
