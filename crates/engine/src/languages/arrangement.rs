//! How a language wants a project to be built.

use model::names::as_argument;
use model::text::listed;

use super::fix::Fix;
use super::prebuilt::Prebuilt;
use super::project::{SourceFile, SourceUnit};

/// Most languages need only `recipes`.
#[derive(Clone, Debug, Default, Hash)]
pub struct Arrangement {
    /// The ways to build, the likeliest first.
    pub recipes: Vec<Recipe>,
    /// The language whose toolchain builds it, if not the main file's.
    pub built_as: Option<String>,
    /// What `{class}` stands for, if not the main file's stem.
    pub class: Option<String>,
    /// One of `generated` that starts the program, in place of the main file.
    pub start_script: Option<&'static str>,
    /// Modules that the program imports in any case, so that a warm interpreter may load them first.
    pub preloads: Vec<String>,

    pub aliases: Vec<Alias>,
    pub renames: Vec<Rename>,
    pub generated: Vec<GeneratedFile>,
    /// What is built once for all programs that are arranged like this one.
    pub prebuilt: Vec<Prebuilt>,
    /// What earlier builds and runs of the program have called for.
    pub fixes: Vec<Fix>,

    /// The files that the sources include.
    pub included: Vec<String>,
    /// For the report.
    pub notes: Vec<String>,
    /// Why a person should look, if the build fails to link.
    pub link_doubt: Option<String>,
}

/// One set of files to build together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// Builds a library first, unless it is empty.
    pub library_command: Vec<String>,
    pub files: Vec<String>,
    /// What `{sources}` stands for: the files, and any flags that they need.
    pub arguments: Vec<String>,
    /// For the report, if this is the one that builds.
    pub note: Option<String>,
}

/// A second name for a file, as an include or import spells it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Alias {
    pub name: String,
    pub target: String,
}

/// The name that the compiler wants for a file.
#[derive(Clone, Debug, Hash)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

/// A file that the grader adds to the build, or puts in place of another.
#[derive(Clone, Debug, Hash)]
pub struct GeneratedFile {
    pub name: String,
    pub text: String,
    /// Whether `text` is a placeholder of the toolchain's, whose words become the file's lines.
    pub is_placeholder: bool,
}

impl Alias {
    pub fn new(name: String, target: &str) -> Self {
        Self {
            name,
            target: target.to_owned(),
        }
    }
}

impl Arrangement {
    pub fn new(recipes: Vec<Recipe>) -> Self {
        Self {
            recipes,
            ..Self::default()
        }
    }

    pub fn generate(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.generated.push(GeneratedFile {
            name: name.into(),
            text: text.into(),
            is_placeholder: false,
        });
    }

    /// Drops each recipe that would run the same command as the one before it.
    pub fn drop_repeated_recipes(&mut self) {
        self.recipes
            .dedup_by(|later, earlier| later.arguments == earlier.arguments);
    }

    /// The name that the compiler knows a file by.
    pub fn renamed<'a>(&'a self, name: &'a str) -> &'a str {
        let rename = self.renames.iter().find(|rename| rename.old == name);
        rename.map_or(name, |rename| &rename.new)
    }

    /// Carries out `renames`, in `files` and in the recipes' arguments.
    pub fn apply_renames(&mut self, files: &mut [SourceFile]) {
        for Rename { old, new } in &self.renames {
            for argument in self
                .recipes
                .iter_mut()
                .flat_map(|recipe| &mut recipe.arguments)
            {
                if *argument == as_argument(old) {
                    *argument = as_argument(new);
                }
            }
            for file in files.iter_mut().filter(|file| file.name == *old) {
                file.name.clone_from(new);
            }
        }
    }
}

impl Recipe {
    pub fn of(flags: &[String], units: &[&SourceUnit<'_>]) -> Self {
        let files: Vec<String> = units.iter().map(|unit| unit.name().to_owned()).collect();
        let mut arguments = flags.to_vec();
        arguments.extend(files.iter().map(|name| as_argument(name)));
        Self {
            files,
            arguments,
            ..Self::default()
        }
    }

    /// One recipe for `all` the units, and in case that fails, one for those that are `needed`.
    pub fn wide_then_narrow(
        flags: &[String],
        all: &[&SourceUnit<'_>],
        needed: &[&SourceUnit<'_>],
    ) -> Vec<Self> {
        vec![Self::of(flags, all), Self::narrow(flags, all, needed)]
    }

    /// For the `needed` units, with a note on the rest of `all`.
    pub fn narrow(flags: &[String], all: &[&SourceUnit<'_>], needed: &[&SourceUnit<'_>]) -> Self {
        let mut narrow = Self::of(flags, needed);
        let left_out = listed(
            all.iter()
                .filter(|unit| !unit.is_among(needed))
                .map(|unit| unit.name()),
        );
        if !left_out.is_empty() {
            narrow.note = Some(format!(
                "built without {left_out}, which the program does not use"
            ));
        }
        narrow
    }
}
