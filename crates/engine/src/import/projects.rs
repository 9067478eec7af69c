//! From a test that runs Maven, Gradle, CMake or npm to the keys of a suite.

use std::fs;
use std::path::Path;

use model::log::OrLog;
use model::text::pattern;
use regex_lite::Regex;
use toml::Table;
use walkdir::{DirEntry, WalkDir};

use super::commands::{Kind, Reason, Translated, not_here, unknown};
use super::settings_text::set;
use super::shell_words::{ShellCommand, join_commands};
use crate::languages::BuildSystem;

const RESULTS: &str = "classroom.tap";
const TEST_NAME: &str = "passes";

/// How a suite runs one build system.
struct Recipe {
    /// The program that takes the place of a wrapper, which would download it.
    tool: &'static str,
    options: &'static [&'static str],
    /// The files and folders of the repository that are the staff's.
    staff_paths: &'static Regex,
    /// The `library`, and the command that fills it.
    dependencies: Option<(&'static str, &'static str)>,
}

fn recipe_of(command: &ShellCommand) -> Option<Recipe> {
    match command.tool().trim_start_matches("./") {
        "mvn" | "mvnw" => Some(Recipe {
            tool: "mvn",
            options: &["-o", "-B"],
            staff_paths: pattern!(r"(?:^|/)(?:pom\.xml|src/test)$"),
            dependencies: Some(("deps", "mvn -Dmaven.repo.local=deps test")),
        }),
        "gradle" | "gradlew" => Some(Recipe {
            tool: "gradle",
            options: &["--offline"],
            staff_paths: pattern!(
                r"(?:^|/)(?:src/test|buildSrc|gradle\.properties)$|\.(?:gradle|gradle\.kts|versions\.toml)$"
            ),
            dependencies: Some(("deps/caches", "gradle -g deps --no-daemon test")),
        }),
        "cmake" => Some(Recipe {
            tool: "cmake",
            options: &[],
            staff_paths: pattern!(
                r"(?:^|/)(?:CMakeLists\.txt|[Tt]ests?|[Tt]ests?_[^/]*|[^/]*(?:[_.-]test|Test)s?\.\w+|tests?\.c\w*)$|\.cmake$"
            ),
            dependencies: None,
        }),
        "npm" if !command.is_installation() => Some(Recipe {
            tool: "npm",
            options: &[],
            staff_paths: pattern!(
                r"^(?:package\.json|[jt]sconfig\.json|[^/]+\.config\.\w+|\.(?:babel|mocha)rc[^/]*)$|(?:^|/)(?:tests?|spec|__(?:tests|mocks|snapshots)__)$|(?:^|[/.])(?:test|spec)\.[cm]?[jt]sx?$"
            ),
            dependencies: Some(("node_modules", "npm install")),
        }),
        _ => None,
    }
}

pub fn runs_build_system(commands: &[ShellCommand]) -> bool {
    commands.iter().any(|command| recipe_of(command).is_some())
}

/// The suite has one test, which passes if the commands succeed. That is how Classroom scores them.
pub fn translate(commands: Vec<ShellCommand>, root: &Path) -> Result<Translated, Reason> {
    let whole = join_commands(&commands);
    let recipe = commands
        .iter()
        .find_map(recipe_of)
        .ok_or_else(|| unknown(&whole))?;
    let mut notes = Vec::new();
    let mut kept = Vec::new();
    for mut command in commands {
        if let Some(own) = recipe_of(&command) {
            let words = [&[own.tool], own.options].concat();
            command
                .words
                .splice(..1, words.into_iter().map(String::from));
            kept.push(command);
        } else if command.is_installation() {
            notes.push(command.note_on_installation());
        } else if is_usual_beside_a_build(&command) {
            kept.push(command);
        } else if command.tool() != "chmod" {
            return Err(unknown(&command.text()));
        }
    }

    let files = staff_paths(root, recipe.staff_paths);
    let has_project = files
        .iter()
        .any(|path| BuildSystem::with_project_file(path).is_some());
    if !has_project {
        let system = BuildSystem::with_command(recipe.tool).ok_or_else(|| unknown(&whole))?;
        return Err(not_here(&system.project_files.join(" or ")));
    }
    notes.push(format!(
        "These are taken for yours, and replace the students' copies: {}. Remove from `files` what students write",
        files.join(", ")
    ));
    notes.push("As in Classroom, a build passes or fails as a whole. For a verdict on each test, set `reference`, remove `tests`, and let `results` name the tool's JUnit XML".to_owned());

    let mut keys = Table::new();
    let line = format!(
        "({}) && echo ok {TEST_NAME} > {RESULTS}",
        join_commands(&kept)
    );
    set(&mut keys, "command", line);
    set(&mut keys, "results", RESULTS);
    set(&mut keys, "tests", vec![TEST_NAME]);
    set(&mut keys, "files", files);
    if let Some((library, installer)) = recipe.dependencies
        && (recipe.tool != "npm" || has_npm_dependencies(root))
    {
        if root.join(library).is_dir() {
            set(&mut keys, "library", library);
        } else {
            notes.push(format!(
                "Grading is offline. Run `{installer}` here once, with a solution that compiles, and add `library = \"{library}\"` to each [[suite]]"
            ));
        }
    }
    if recipe.tool == "gradle" {
        // Its processes talk to each other over the loopback.
        set(&mut keys, "container", true);
    }
    Ok(Translated {
        kind: Kind::Suite,
        keys,
        flags: None,
        notes,
    })
}

/// That includes a program that the build has made, but no script, which would be the student's copy.
fn is_usual_beside_a_build(command: &ShellCommand) -> bool {
    command.is_plain_tool()
        || ["cd", "ctest", "make", "mkdir"].contains(&command.tool())
        || pattern!(r"^(?:\./)?[\w.-]+(?:/[\w-]+)+$").is_match(command.tool())
}

fn has_npm_dependencies(root: &Path) -> bool {
    let text = fs::read_to_string(root.join("package.json")).or_log("read package.json");
    text.is_some_and(|text| pattern!(r#"ependencies"\s*:\s*\{\s*""#).is_match(&text))
}

/// A folder that matches stands for all that it holds.
fn staff_paths(root: &Path, is_staffs: &Regex) -> Vec<String> {
    let is_searched = |entry: &DirEntry| {
        let skipped = pattern!(r"^(?:\..+|build|deps|node_modules|submissions|target)$");
        let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
        !(is_inner_folder && skipped.is_match(&entry.file_name().to_string_lossy()))
    };
    let mut paths: Vec<String> = Vec::new();
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(is_searched).flatten() {
        let path = entry.relative_path();
        let is_within_last = paths.last().is_some_and(|last| path.starts_with(last));
        let name = path.to_string_lossy();
        if !is_within_last && is_staffs.is_match(&name) {
            paths.push(name.into_owned());
        }
    }
    paths
}
