//! Rust, without Cargo.

use model::log::OrLog;
use model::names::{folder_of, joined};
use model::text::pattern;
use model::{Cause, Obstacle};
use source::syntax::Outline;

use super::arrangement::{Arrangement, Recipe};
use super::code::Code;
use super::commands::{Commands, split_words};
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime,
    SourceRules,
};
use super::evidence::{Diagnosis, Evidence};
use super::project::{Project, SourceFile};

pub const RUST: Definition = Definition {
    name: "rust",
    endings: "rs",
    commands: DefaultCommands {
        flags: "-O",
        build: "rustc {flags} --crate-name main -o {output} {sources}",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "--print sysroot",
        home_marker: Some(""),
        apt_package: Some("rustc"),
        install: Some("rustup toolchain install stable"),
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/main.rs.txt")),
    sources: SourceRules {
        family: "rust",
        outline: |_, text| Outline::of_functions(text, "fn"),
        arrange,
        ..SourceRules::DEFAULT
    },
    compiler: CompilerFeatures {
        line_table_flag: Some("-Cdebuginfo=1"),
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        crash_messages: CrashMessages {
            out_of_memory: &["memory allocation of "],
            out_of_stack: &["has overflowed its stack"],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        diagnostic: Some(|| {
            pattern!(r"(?m)^error(?:\[\w+\])?: (?<message>.+)\n *--> (?<file>[^:\n]+):(?<line>\d+)")
        }),
        diagnose,
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

/// What a build takes from `Cargo.toml`.
pub(super) struct Manifest(toml::Table);

impl Manifest {
    pub fn read(file: Option<&SourceFile>) -> Result<Self, Obstacle> {
        let text = file.map(SourceFile::text).transpose()?;
        let table: toml::Table = text
            .and_then(|text| text.parse().or_log("read Cargo.toml"))
            .unwrap_or_default();
        let dependencies = table.get("dependencies").and_then(toml::Value::as_table);
        if dependencies.is_some_and(|list| !list.is_empty()) {
            let reason = "Cargo.toml names dependencies, which a build cannot download";
            return Err(Obstacle::Review(Cause::NotInstalled, reason.to_owned()));
        }
        Ok(Self(table))
    }

    /// None where the assignment gives the edition.
    pub(crate) fn edition_flag(&self, language: &Commands) -> Option<String> {
        let year = self
            .0
            .get("package")
            .and_then(|package| package.get("edition")?.as_str());
        let year = year.filter(|year| pattern!(r"^20\d\d$").is_match(year));
        (!language.has_flag("--edition")).then(|| format!("--edition={}", year.unwrap_or("2021")))
    }

    /// The library's own comes first.
    pub(crate) fn crate_names(&self) -> impl Iterator<Item = String> {
        let name = |table| Some(self.0.get(table)?.get("name")?.as_str()?.replace('-', "_"));
        ["lib", "package"]
            .into_iter()
            .filter_map(name)
            .filter(|name| pattern!(r"^\w+$").is_match(name))
    }
}

/// The main file names the others.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let find = |name: &str| project.file(&joined(folder_of(project.main.name()), name)?);
    let manifest = ["Cargo.toml", "../Cargo.toml", "../../Cargo.toml"]
        .into_iter()
        .find_map(find);
    let manifest = Manifest::read(manifest)?;
    let takes_flags = project.language.has_default_build;
    let edition = if takes_flags {
        manifest.edition_flag(project.language)
    } else {
        None
    };
    let mut recipe = Recipe::of(edition.as_slice(), &[project.main]);

    let has_library_as_module =
        Code::new("", project.main.file.text()?.into(), None).has_tokens("mod lib");
    if takes_flags
        && !has_library_as_module
        && let Some(name) = manifest.crate_names().next()
        && let Some(library) = find("lib.rs").or_else(|| find("../lib.rs"))
    {
        let command =
            format!("rustc {{flags}} --crate-type rlib --crate-name {name} -o lib{name}.rlib");
        recipe.library_command = split_words(&command);
        recipe.library_command.extend(edition);
        recipe.library_command.push(format!("./{}", library.name));
        recipe
            .arguments
            .push(format!("--extern={name}=lib{name}.rlib"));
        recipe.files.push(library.name.clone());
    }
    Ok(Arrangement::new(vec![recipe]))
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let too_new =
        pattern!(r"error\[E0658\]|error: .*(?:edition \d+ is unstable|argument for `--edition`)");
    if too_new.is_match(evidence.output) {
        let reason = format!(
            "it needs a newer Rust than {}, which is installed here",
            evidence.release()
        );
        return Diagnosis::Doubtful(Cause::TooNew, reason);
    }
    Diagnosis::Mistake
}
