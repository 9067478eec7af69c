//! Node's own test runner.

use std::time::Duration;

use model::names::{folder_of, joined, stem};
use model::text::pattern;
use model::{Bytes, Obstacle};

use super::framework::{Framework, as_list, placed_in, script_recipe};
use crate::languages::arrangement::Arrangement;
use crate::languages::project::Project;

const RUNNER: &str = ".runner.mjs";

pub const NODE: Framework = Framework {
    name: "node",
    language: "javascript",
    start_time: Duration::from_millis(500),
    // One process starts another for each file.
    own_memory: Bytes::mib(80),
    configure: |commands, _| {
        commands.build.clear();
        commands
            .run
            .insert(1, "--test-reporter={main}.reporter.mjs".to_owned());
        Ok(())
    },
    arrange,
    ..Framework::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arrangement = Arrangement::new(vec![script_recipe(project)]);
    let (mut tests, mut is_module) = (Vec::new(), false);
    let own = project.own_sources();
    for unit in project.staff_sources() {
        let text = unit.file.text()?;
        tests.extend(text.contains("node:test").then_some(unit.name()));
        is_module |= unit.name().ends_with(".js") && pattern!(r"(?m)^import ").is_match(&text);
        // The student's files go where the tests look for them.
        for import in pattern!(r#"["'](\.\.?/[\w./-]+)["']"#).captures_iter(&text) {
            let Some(place) = joined(folder_of(unit.name()), &import[1]) else {
                continue;
            };
            let Some(found) = own.iter().find(|unit| stem(unit.name()) == stem(&place)) else {
                continue;
            };
            arrangement
                .aliases
                .extend(placed_in(folder_of(&place), found.name(), project));
        }
    }
    if !project
        .files
        .iter()
        .any(|file| file.is_staffs() && file.name == "package.json")
    {
        let kind = if is_module { "module" } else { "commonjs" };
        arrangement.generate("package.json", format!("{{\"type\": \"{kind}\"}}"));
    }
    let runner = include_str!("runners/runner.mjs").to_owned();
    let reporter = format!("export const tests = {};\n", as_list(tests))
        + include_str!("runners/reporter.mjs");
    arrangement.generate(RUNNER, runner);
    arrangement.generate(format!("{RUNNER}.reporter.mjs"), reporter);
    arrangement.start_script = Some(RUNNER);
    Ok(arrangement)
}
