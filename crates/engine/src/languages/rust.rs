//! Rust, without Cargo.

use model::names::{folder_of, joined};
use model::text::pattern;
use model::{Cause, Obstacle};
use source::syntax::Outline;

use super::code::Code;
use super::commands::{Commands, words};
use super::definition::{
    CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime, SourceRules,
};
use super::fallback::{Diagnosis, Evidence};
use super::project::{Arrangement, Project, Recipe, SourceFile};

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
        home_follows: Some(""),
        install: "rustup toolchain install stable",
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/main.rs.txt")),
    sources: SourceRules {
        family: "rust",
        outline: |_, text| Outline::of_functions(text, "fn"),
        arrange,
        ..SourceRules::DEFAULT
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
        let table: toml::Table = text.and_then(|it| it.parse().ok()).unwrap_or_default();
        let dependencies = table.get("dependencies").and_then(toml::Value::as_table);
        if dependencies.is_some_and(|list| !list.is_empty()) {
            let reason = "Cargo.toml names dependencies, which a build cannot download";
            return Err(Obstacle::Review(Cause::NotInstalled, reason.to_owned()));
        }
        Ok(Self(table))
    }

    /// None where the assignment gives the edition.
    pub fn edition_flag(&self, language: &Commands) -> Option<String> {
        let year = (self.0.get("package")).and_then(|it| it.get("edition")?.as_str());
        let year = year.filter(|it| pattern!(r"^20\d\d$").is_match(it));
        (!language.has_flag("--edition")).then(|| format!("--edition={}", year.unwrap_or("2021")))
    }

    /// The library's own comes first.
    pub fn crate_names(&self) -> impl Iterator<Item = String> {
        let name = |table| Some(self.0.get(table)?.get("name")?.as_str()?.replace('-', "_"));
        (["lib", "package"].into_iter().filter_map(name))
            .filter(|it| pattern!(r"^\w+$").is_match(it))
    }
}

/// The main file names the others.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let find = |name: &str| {
        let name = joined(folder_of(project.main.name()), name)?;
        project.files.iter().find(|file| file.name == name)
    };
    let manifest = ["Cargo.toml", "../Cargo.toml", "../../Cargo.toml"]
        .into_iter()
        .find_map(find);
    let manifest = Manifest::read(manifest)?;
    let flag =
        (manifest.edition_flag(project.language)).filter(|_| project.language.has_default_build);
    let mut recipe = Recipe::of(flag.as_slice(), &[project.main]);
    let name = manifest.crate_names().next();
    let is_module = Code::new("", project.main.file.text()?.into(), None).has_tokens("mod lib");
    let library = find("lib.rs").or_else(|| find("../lib.rs"));
    if let Some((name, library)) = name
        .zip(library)
        .filter(|_| project.language.has_default_build && !is_module)
    {
        recipe.before = words(&format!(
            "rustc {{flags}} --crate-type rlib --crate-name {name} -o lib{name}.rlib"
        ));
        recipe
            .before
            .extend(flag.into_iter().chain([format!("./{}", library.name)]));
        recipe
            .arguments
            .push(format!("--extern={name}=lib{name}.rlib"));
        recipe.files.push(library.name.clone());
    }
    Ok(vec![recipe].into())
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let is_new =
        pattern!(r"error\[E0658\]|error: .*(?:edition \d+ is unstable|argument for `--edition`)");
    match is_new.is_match(evidence.output) {
        true => {
            let (major, minor) = (evidence.release)();
            Diagnosis::Doubtful(
                Cause::TooNew,
                format!("it needs a newer Rust than {major}.{minor}, which is installed here"),
            )
        }
        false => Diagnosis::Mistake,
    }
}
