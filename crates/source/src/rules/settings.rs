//! `[rules]` of `autograde.toml`.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use globset::{GlobBuilder, GlobMatcher};
use model::{Points, Worth};
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The rules say how work must be packed, and what its source may use.
#[derive(Clone, Debug, Default, Hash, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The languages that students may use, such as "cpp". Default: any.
    #[serde(deserialize_with = "language_names")]
    pub languages: Vec<String>,
    /// A regular expression for the upload's whole name, with or without its ending.
    #[schemars(with = "Option<String>")]
    pub archive_name: Option<NamePattern>,
    /// Names or globs of files that an upload must hold, in any folder and letter case.
    #[schemars(with = "Vec<String>")]
    pub required_files: Vec<FilePattern>,
    /// What a program may not have.
    pub forbid: Vec<Forbidden>,
    /// Headers, packages or modules that may not be included or imported, such as "algorithm".
    #[serde(deserialize_with = "header_names")]
    pub forbid_headers: Vec<String>,
    /// Library functions that may not be used. A bare name such as "sort" covers every function and
    /// method of that name, and "Arrays.sort" only that one.
    #[serde(deserialize_with = "function_names")]
    pub forbid_functions: Vec<String>,
    /// What the source must define.
    pub require: Vec<Construct>,
    /// Functions or methods that the source must define, such as "Stack::push".
    #[serde(deserialize_with = "function_names")]
    pub require_functions: Vec<String>,
    /// The points that each broken rule costs, once. Name a rule by its key, or by its value in
    /// `forbid` or `require`.
    #[schemars(with = "BTreeMap<Rule, Points>")]
    pub penalty: BTreeMap<Rule, Worth>,
}

impl Rules {
    pub fn required_files(&self) -> impl Iterator<Item = &String> {
        self.required_files.iter().map(|pattern| &pattern.typed)
    }

    /// The languages that students may use. Empty where any will do.
    pub fn languages(&self) -> &[String] {
        &self.languages
    }

    /// Allows only these languages, unless the rules name their own.
    pub fn default_languages(&mut self, languages: Vec<String>) {
        if self.languages.is_empty() {
            self.languages = languages;
        }
    }

    pub(crate) fn forbids_containers(&self) -> bool {
        self.forbid.contains(&Forbidden::StlContainers)
    }

    pub fn penalty_of(&self, rule: Rule) -> Points {
        self.penalty.get(&rule).map_or(Points::ZERO, |it| it.0)
    }

    /// The rules in force that need the source parsed.
    pub(crate) fn on_source(&self) -> impl Iterator<Item = Rule> {
        [
            (Rule::StlContainers, self.forbids_containers()),
            (Rule::ForbidHeaders, !self.forbid_headers.is_empty()),
            (Rule::ForbidFunctions, !self.forbid_functions.is_empty()),
            (Rule::RequireFunctions, !self.require_functions.is_empty()),
        ]
        .into_iter()
        .filter_map(|(rule, in_force)| in_force.then_some(rule))
        .chain(self.require.iter().map(|&construct| construct.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Forbidden {
    /// The containers and adaptors of C++, or their headers. `string`, `pair` and `bitset` are
    /// allowed.
    StlContainers,
    /// Memory that a C or C++ program has lost at the end of a case that it passes.
    Leaks,
    /// Compiler warnings, under the course's own `-W` flags or else `-Wall` (`-Xlint` for Java).
    Warnings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Construct {
    Class,
    Struct,
    Template,
}

/// A rule, named as in the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Languages,
    ArchiveName,
    RequiredFiles,
    #[serde(rename = "stl-containers")]
    StlContainers,
    ForbidHeaders,
    ForbidFunctions,
    Class,
    Struct,
    Template,
    RequireFunctions,
    Leaks,
    Warnings,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Languages => "languages",
            Self::ArchiveName => "archive_name",
            Self::RequiredFiles => "required_files",
            Self::StlContainers => "stl-containers",
            Self::ForbidHeaders => "forbid_headers",
            Self::ForbidFunctions => "forbid_functions",
            Self::Class => "class",
            Self::Struct => "struct",
            Self::Template => "template",
            Self::RequireFunctions => "require_functions",
            Self::Leaks => "leaks",
            Self::Warnings => "warnings",
        }
    }
}

impl From<Construct> for Rule {
    fn from(construct: Construct) -> Self {
        match construct {
            Construct::Class => Self::Class,
            Construct::Struct => Self::Struct,
            Construct::Template => Self::Template,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct NamePattern {
    pub typed: String,
    pub whole_name: Regex,
}

impl TryFrom<String> for NamePattern {
    type Error = String;
    fn try_from(typed: String) -> Result<Self, String> {
        // Alone first: the wrapping would balance a pattern such as `a)(b`.
        match Regex::new(&typed).and_then(|_| Regex::new(&format!("^(?:{typed})$"))) {
            Ok(whole_name) => Ok(Self { typed, whole_name }),
            Err(error) => Err(format!(
                "{typed:?} is not a regular expression ({error}); write one like \"A[0-9]{{7}}_hw3\""
            )),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FilePattern {
    pub typed: String,
    pub in_any_folder: GlobMatcher,
}

impl TryFrom<String> for FilePattern {
    type Error = String;
    fn try_from(typed: String) -> Result<Self, String> {
        let path = typed.trim().replace('\\', "/");
        let path = path.trim_start_matches("./");
        if path.is_empty() || path.starts_with('/') || path.ends_with('/') {
            return Err(format!(
                "{typed:?} names no file of an upload; write one like \"Report.pdf\" or \"src/*\""
            ));
        }
        let glob = GlobBuilder::new(&format!("**/{path}"))
            .case_insensitive(true)
            .literal_separator(true)
            .build()
            .map_err(|error| format!("{typed:?} is not a file name or glob: {}", error.kind()))?;
        Ok(Self {
            typed,
            in_any_folder: glob.compile_matcher(),
        })
    }
}

fn language_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    names(input, "a language, like \"cpp\"", |typed| {
        (!typed.contains([',', ' '])).then(|| typed.to_owned())
    })
}

fn header_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    names(input, "one header, like \"algorithm\"", |typed| {
        let name = typed.trim_matches(['<', '>', '"']).trim_end_matches(".*");
        (!name.contains([',', ' ', '*'])).then(|| name.to_owned())
    })
}

fn function_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    names(input, "one function, like \"qsort\"", |typed| {
        let name = typed.trim_end_matches("()").trim_start_matches("::");
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        let valid = name.replace("::", ".").split('.').all(is_word);
        valid.then(|| name.to_owned())
    })
}

fn names<'de, D: Deserializer<'de>>(
    input: D,
    wanted: &str,
    clean: impl Fn(&str) -> Option<String>,
) -> Result<Vec<String>, D::Error> {
    let read = |typed: &String| {
        clean(typed.trim())
            .filter(|name| !name.is_empty())
            .ok_or_else(|| D::Error::custom(format!("{typed:?} is not the name of {wanted}")))
    };
    Vec::<String>::deserialize(input)?
        .iter()
        .map(read)
        .collect()
}

impl Hash for NamePattern {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.typed.hash(hasher);
    }
}

impl Hash for FilePattern {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.typed.hash(hasher);
    }
}
