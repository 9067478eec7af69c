//! Node's own test runner.

use std::time::Duration;

use model::names::{folder_of, joined, stem};
use model::text::pattern;
use model::{Bytes, Obstacle};

use super::framework::{Framework, as_list, own_units, placed_in, script_recipe, staff_units};
use crate::languages::project::{Arrangement, Project};

const RUNNER: &str = ".runner.mjs";

pub const NODE: Framework = Framework {
    name: "node",
    language: "javascript",
    start_time: Duration::from_millis(500),
    // One process starts another for each file.
    own_memory: Bytes::mib(80),
    equip: |commands, _| {
        commands.build.clear();
        (commands.run).insert(1, "--test-reporter={main}.reporter.mjs".to_owned());
        Ok(())
    },
    arrange,
    ..Framework::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arranged = Arrangement::from(vec![script_recipe(project)]);
    let (mut tests, mut is_module) = (Vec::new(), false);
    let own = own_units(project);
    for unit in staff_units(project) {
        let text = unit.file.text()?;
        tests.extend(text.contains("node:test").then_some(unit.name()));
        is_module |= unit.name().ends_with(".js") && pattern!(r"(?m)^import ").is_match(&text);
        // The student's files go where the tests look for them.
        for import in pattern!(r#"["'](\.\.?/[\w./-]+)["']"#).captures_iter(&text) {
            let Some(place) = joined(folder_of(unit.name()), &import[1]) else {
                continue;
            };
            let Some(found) = own.iter().find(|it| stem(it.name()) == stem(&place)) else {
                continue;
            };
            (arranged.aliases).extend(placed_in(folder_of(&place), found.name(), project));
        }
    }
    if !(project.files.iter()).any(|it| it.is_staffs() && it.name == "package.json") {
        let kind = if is_module { "module" } else { "commonjs" };
        (arranged.written).push(("package.json".into(), format!(" {{\"type\": \"{kind}\"}}")));
    }
    let runner = include_str!("runners/runner.mjs").to_owned();
    let reporter = format!("export const tests = {};\n", as_list(tests))
        + include_str!("runners/reporter.mjs");
    (arranged.written).extend([
        (RUNNER.into(), runner),
        (format!("{RUNNER}.reporter.mjs"), reporter),
    ]);
    arranged.starter = Some(RUNNER);
    Ok(arranged)
}
