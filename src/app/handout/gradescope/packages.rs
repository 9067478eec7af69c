//! The packages of Ubuntu's that an assignment needs.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use engine::assignment::{Assignment, GRADESCOPE_SETUP, Harness, Task, files_at};
use engine::languages::{named, of_source};

/// For a course that does not say which it allows.
const USUAL_LANGUAGES: [&str; 4] = ["c", "cpp", "python", "java"];
/// For languages, frameworks and the words of shell lines, beyond what their own hints install.
const PACKAGES: [(&str, &str); 6] = [
    ("rust", "rustc"),
    ("pytest", "python3-pytest"),
    ("junit", "junit4 junit5"),
    ("googletest", "libgtest-dev libgmock-dev"),
    ("catch2", "catch2"),
    ("make", "build-essential"),
];
/// Each is in the package of its name.
const TOOLS: &str = "black checkstyle clang clang-format clang-tidy cmake cppcheck flake8 mypy \
    pycodestyle pylint python3 shellcheck valgrind";

pub fn staff_programs(assignment: &Assignment) -> BTreeSet<&Path> {
    let helpers = assignment.cases.iter().flat_map(|case| {
        let validators = case.judging.validators().map(|it| &it.program);
        validators.chain(&case.judging.input_validators)
    });
    let helpers = helpers.chain(&assignment.generator).map(|it| &it.path);
    let known = (assignment.known_solutions.iter()).filter(|it| it.unsupported.is_none());
    let known = known.map(|it| &it.path);
    let all = helpers.chain(&assignment.reference).chain(known);
    all.map(|it| it.as_path()).collect()
}

pub fn needed(assignment: &Assignment, warnings: &mut Vec<String>) -> Result<Vec<&'static str>> {
    let mut languages = BTreeSet::from_iter(assignment.rules.languages().iter().map(|it| &**it));
    let is_open = languages.is_empty();
    languages.extend(assignment.languages.keys().map(String::as_str));
    for program in staff_programs(assignment) {
        let files = files_at(program)?;
        languages.extend(files.iter().filter_map(|it| Some(of_source(&it.0)?.name)));
    }
    let mut words = BTreeSet::new();
    for case in &assignment.cases {
        let line = match &case.task {
            Task::Program => "",
            Task::Command { line, .. } | Task::Check(line) => line,
            Task::Test(test) => match &test.harness {
                Harness::Command { line, .. } => line,
                Harness::Framework(framework) => {
                    languages.insert(framework.language);
                    framework.name
                }
            },
        };
        words.extend(line.split(|it: char| !it.is_alphanumeric() && it != '-'));
    }
    let takes_any_program =
        (assignment.cases.iter()).any(|it| matches!(it.task, Task::Program | Task::Command { .. }));
    if is_open && takes_any_program {
        languages.extend(USUAL_LANGUAGES);
    }

    let mut packages = BTreeSet::new();
    for name in languages {
        let Some(language) = named(name) else {
            warnings.push(format!(
                "{name} is not built in; let {GRADESCOPE_SETUP} install its toolchain"
            ));
            continue;
        };
        packages.extend(language.probe.install.strip_prefix("sudo apt install "));
        words.insert(language.name);
    }
    let listed = PACKAGES.iter().filter(|it| words.contains(it.0));
    packages.extend(listed.flat_map(|it| it.1.split(' ')));
    packages.extend(TOOLS.split(' ').filter(|it| words.contains(it)));
    Ok(Vec::from_iter(packages))
}
