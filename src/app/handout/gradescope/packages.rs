//! The packages of Ubuntu's that an assignment needs.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use engine::assignment::{Assignment, GRADESCOPE_SETUP, Harness, Task, files_at};
use engine::languages::{named, of_source};

/// For a course that does not say which it allows.
const USUAL_LANGUAGES: [&str; 4] = ["c", "cpp", "python", "java"];
/// For frameworks and the words of shell lines.
const PACKAGES: [(&str, &str); 5] = [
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
    let mut programs: BTreeSet<&Path> = BTreeSet::new();
    for case in &assignment.cases {
        let validators = case
            .judging
            .validators()
            .map(|validator| &validator.program);
        for helper in validators.chain(&case.judging.input_validators) {
            programs.insert(&helper.path);
        }
    }
    programs.extend(assignment.generator.as_ref().map(|helper| &*helper.path));
    programs.extend(assignment.reference.as_deref());
    for solution in &assignment.known_solutions {
        if solution.unsupported.is_none() {
            programs.insert(&solution.path);
        }
    }
    programs
}

pub fn needed(assignment: &Assignment, warnings: &mut Vec<String>) -> Result<Vec<&'static str>> {
    let mut packages = BTreeSet::new();
    let mut words = words_of_commands(assignment);
    for name in languages_of(assignment)? {
        let Some(language) = named(name) else {
            warnings.push(format!(
                "{name} is not built in; let {GRADESCOPE_SETUP} install its toolchain"
            ));
            continue;
        };
        packages.extend(language.probe.apt_package);
        words.insert(language.name);
    }
    for (word, names) in PACKAGES {
        if words.contains(word) {
            packages.extend(names.split(' '));
        }
    }
    packages.extend(TOOLS.split(' ').filter(|tool| words.contains(tool)));
    Ok(Vec::from_iter(packages))
}

/// The languages that the staff's programs use, and that students may.
fn languages_of(assignment: &Assignment) -> Result<BTreeSet<&str>> {
    let allowed = assignment.rules.languages();
    let mut languages: BTreeSet<&str> = allowed.iter().map(|name| &**name).collect();
    languages.extend(assignment.languages.keys().map(String::as_str));
    for program in staff_programs(assignment) {
        for (name, _) in files_at(program)? {
            languages.extend(of_source(&name).map(|language| language.name));
        }
    }
    for case in &assignment.cases {
        match &case.task {
            Task::Program | Task::Command { .. } if allowed.is_empty() => {
                languages.extend(USUAL_LANGUAGES);
            }
            Task::Test(test) => {
                if let Harness::Framework(framework) = &test.harness {
                    languages.insert(framework.language);
                }
            }
            _ => {}
        }
    }
    Ok(languages)
}

/// The words of all shell lines, and the names of the frameworks.
fn words_of_commands(assignment: &Assignment) -> BTreeSet<&str> {
    let mut words = BTreeSet::new();
    for case in &assignment.cases {
        let line = match &case.task {
            Task::Program => continue,
            Task::Command { line, .. } | Task::Check(line) => line,
            Task::Test(test) => match &test.harness {
                Harness::Command { line, .. } => line,
                Harness::Framework(framework) => framework.name,
            },
        };
        words.extend(line.split(|c: char| !c.is_alphanumeric() && c != '-'));
    }
    words
}
