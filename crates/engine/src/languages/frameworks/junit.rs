//! JUnit 4 and 5.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use model::log::OrLog;
use model::names::{base_name, has_ending};
use model::text::pattern;
use model::{Bytes, Obstacle};
use source::syntax::tokens::words;

use super::framework::{Framework, NameClash, SuiteSetup, missing};
use crate::languages::arrangement::{Alias, Arrangement};
use crate::languages::commands::Commands;
use crate::languages::java::{JAVA, package_prefix};
use crate::languages::project::{Project, SourceUnit};

const JUPITER: &str = "org.junit.jupiter";
/// The runner's files lie here, and the project's resources in the other.
const RUNNER_FOLDER: &str = ".runner";
const RESOURCES_FOLDER: &str = ".resources";
const USUAL_FOLDERS: &str = "/usr/share/java /usr/share/java/junit5 /usr/share/java/hamcrest \
    /usr/share/java/opentest4j /usr/share/java/apiguardian";

/// Each jar of the system's, after the sign that the tests need it. A student's code may import
/// either JUnit.
const JARS: [(&str, &str); 4] = [
    (
        "junit",
        "junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons \
         junit-platform-engine junit-platform-launcher opentest4j apiguardian-api univocity-parsers",
    ),
    ("junit", "junit4 junit hamcrest"),
    ("org.assertj", "assertj-core byte-buddy"),
    (
        "org.mockito",
        "mockito-core byte-buddy byte-buddy-agent objenesis",
    ),
];

pub const JUNIT: Framework = Framework {
    uncaught_setting: None,
    name: "junit",
    language: "java",
    start_time: Duration::from_secs(2),
    warm_up_time: Duration::from_secs(1),
    own_memory: Bytes::mib(64),
    configure,
    is_reserved: |name| {
        pattern!(r"(?:^|/)(?:org/junit/|junit/framework/|META-INF/|junit-platform\.properties$)")
            .is_match(name)
    },
    is_test: |unit| unit.outline.needs.contains("junit"),
    name_clash: |own, staff| {
        let package = |unit: &SourceUnit<'_>| {
            package_prefix(&unit.file.text().or_log("read a source").unwrap_or_default())
        };
        match package(own) == package(staff) {
            true => NameClash::Collide,
            false => NameClash::Coexist,
        }
    },
    arrange,
    cell_tests: None,
};

fn configure(commands: &mut Commands, setup: &SuiteSetup<'_>) -> Result<()> {
    let jars = find_jars(setup)?;
    let path = std::env::join_paths(&jars)?.to_string_lossy().into_owned();
    // A jar's manifest may name others that are not installed.
    // Verbose errors name the method whose arguments do not fit.
    let options = ["-cp", &path, "-Xlint:-path", "-Xdiags:verbose"].map(str::to_owned);
    commands.build.extend(options);
    // The framework comes first, so that no class of the student's replaces one of its own.
    for word in commands.run.iter_mut().filter(|word| *word == "{build}") {
        *word = format!(
            "{path}:{{build}}:{{build}}/../{RUNNER_FOLDER}:{{build}}/../{RESOURCES_FOLDER}"
        );
    }
    // Build tools run tests with `assert` on.
    commands.run.insert(1, "-ea".to_owned());
    commands.read.extend(jars);
    Ok(())
}

/// The course's jars come first, and then those of the system's that the tests need.
fn find_jars(setup: &SuiteSetup<'_>) -> Result<Vec<PathBuf>> {
    // `doctor` has no tests, and asks for the newer JUnit.
    let tests = if setup.tests.is_empty() {
        JUPITER
    } else {
        setup.tests
    };
    let is_jupiter = tests.contains(JUPITER);
    let has_core = |jars: &[PathBuf]| {
        let core = if is_jupiter {
            pattern!("^junit-platform-(?:launcher|console-standalone)")
        } else {
            pattern!(r"^junit(?:4|-4|\.jar|-platform-console-standalone)")
        };
        jars.iter()
            .any(|jar| core.is_match(base_name(&jar.to_string_lossy())))
    };

    let mut jars = jars_among(setup.library);
    // Two versions of JUnit 5 do not work together.
    let has_own_jupiter = is_jupiter && has_core(&jars);
    for (_, names) in JARS.iter().filter(|(sign, _)| tests.contains(sign)) {
        for name in names.split_whitespace() {
            if !(has_own_jupiter && name.starts_with("junit-")) {
                jars.extend(system_jar(name));
            }
        }
    }
    if has_core(&jars) {
        Ok(jars)
    } else if is_jupiter {
        Err(missing("JUnit 5", "sudo apt install junit5"))
    } else {
        Err(missing("JUnit 4", "sudo apt install junit4"))
    }
}

/// Each path is a jar, or a folder of jars.
fn jars_among(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut jars = paths.to_vec();
    for entries in paths.iter().flat_map(fs::read_dir) {
        jars.extend(entries.flatten().map(|entry| entry.path()));
    }
    jars.retain(|path| path.extension() == Some("jar".as_ref()));
    jars.sort();
    jars
}

fn system_jar(name: &str) -> Option<PathBuf> {
    USUAL_FOLDERS
        .split_whitespace()
        .map(|folder| PathBuf::from(format!("{folder}/{name}.jar")))
        .find(|path| path.is_file())
}

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arrangement = (JAVA.sources.arrange)(project)?;
    let (mut classes, mut code) = (Vec::new(), String::new());
    for unit in project.staff_sources() {
        let text = unit.file.text()?;
        let package = package_prefix(&text);
        classes.extend(
            unit.outline
                .offers
                .iter()
                .map(|name| format!("{package}{name}")),
        );
        code += &text;
        code.push('\n');
    }
    let runners = runners_for(&code);
    let versions = runners.iter().filter(|(class, _)| *class != "Dynamic");
    let calls: String = versions
        .map(|(class, _)| format!("{class}.run(); "))
        .collect();
    let main = include_str!("runners/Runner.java")
        .replace("RUN_VERSIONS", &calls)
        .replace("CLASS_NAMES", &classes.join(" "));
    for (class, text) in runners.iter().copied().chain([("Runner", main.as_str())]) {
        let file = format!("{RUNNER_FOLDER}/{class}.java");
        for recipe in &mut arrangement.recipes {
            recipe.arguments.push(file.clone());
        }
        arrangement.generate(file, text.to_owned());
    }
    let extensions = runners.iter().filter(|(class, _)| *class != "Vintage");
    arrangement.generate(
        format!("{RUNNER_FOLDER}/META-INF/services/{JUPITER}.api.extension.Extension"),
        String::from_iter(extensions.map(|(class, _)| format!("autograde.{class}\n"))),
    );
    arrangement.aliases.extend(resources(project));
    arrangement.class = Some("autograde.Runner".to_owned());
    Ok(arrangement)
}

/// The classes that run the tests in `code`, with their text. Each builds only with its JUnit.
fn runners_for(code: &str) -> Vec<(&'static str, &'static str)> {
    let tokens: Vec<&str> = words(code).map(|word| word.text).collect();
    let within_junit = tokens.array_windows().filter_map(|row| match row {
        ["junit", ".", inner] => Some(*inner),
        _ => None,
    });
    let (newer, older): (Vec<&str>, Vec<&str>) =
        within_junit.partition(|inner| ["jupiter", "platform"].contains(inner));
    let mut runners = Vec::new();
    if !newer.is_empty() {
        runners.push(("Jupiter", include_str!("runners/Jupiter.java")));
    }
    if !newer.is_empty() && tokens.contains(&"TestFactory") {
        runners.push(("Dynamic", include_str!("runners/Dynamic.java")));
    }
    if !older.is_empty() {
        runners.push(("Vintage", include_str!("runners/Vintage.java")));
    }
    runners
}

/// As in Maven and Gradle, what lies below a folder `resources` is on the class path. The staff's
/// files come first, and the first of a name counts.
fn resources(project: &Project<'_>) -> Vec<Alias> {
    let mut aliases = Vec::new();
    for file in project
        .files
        .iter()
        .filter(|file| !has_ending(&file.name, ["class"]))
    {
        if let Some((_, inner)) = format!("/{}", file.name).split_once("/resources/") {
            aliases.push(Alias::new(
                format!("{RESOURCES_FOLDER}/{inner}"),
                &file.name,
            ));
        }
    }
    aliases
}
