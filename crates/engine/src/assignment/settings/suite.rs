//! The keys of a `[[suite]]`.

use std::collections::BTreeMap;

use std::borrow::Cow;
use std::str::FromStr;

use model::{Bytes, TimeSpan, Visibility, Words, Worth};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::values::{CaseName, Globs, OneOrMany, Parsed, ShellLine};
use crate::languages::frameworks::{FRAMEWORKS, Framework};

/// A suite makes each of the staff's unit tests a case, named `SUITE/TEST`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteKeys {
    /// The first part of its cases' names.
    pub name: CaseName,
    /// The test framework, or "gradescope" for a folder with a `run_autograder`.
    pub framework: Option<Parsed<FrameworkKey>>,
    /// In place of `framework`, a shell line that runs the tests and writes `results`.
    pub command: Option<ShellLine>,
    /// The file that `command` writes: JUnit XML, TAP, or Gradescope's results in a `.json` file.
    /// A glob or a folder of XML files names several.
    pub results: Option<String>,
    /// The tests, with their helpers, data and settings, as files, folders or globs. Each keeps its
    /// path.
    pub files: Option<OneOrMany>,
    /// Folders that hold the framework or other libraries: jars, Python packages, or a prefix with
    /// `include/` and `lib/`. For a `command`, also a Maven repository, Gradle's `caches` or
    /// `node_modules`. Default: where the usual package puts it.
    pub library: Option<OneOrMany>,
    /// The names of the tests that count. Default: those that the reference solution passes.
    pub tests: Option<Vec<String>>,
    /// What each test weighs, like `{ "T.test_add" = 2 }`. Default: what its decorators say.
    #[serde(default)]
    pub weights: BTreeMap<String, Worth>,
    /// The points shared by the tests that get none from a group. Default: their weights, or 1
    /// for each. For a grader that gives scores, its maximum.
    pub points: Option<Worth>,
    /// Students see only the verdicts and points, and numbers in place of names.
    pub hidden: Option<bool>,
    /// CPU time for one test, or one cell of a notebook. Default: as for other cases, but "30s"
    /// for otter and nbgrader, and ten minutes for a whole Gradescope autograder.
    pub time_limit: Option<Parsed<TimeSpan>>,
    /// Resident memory for the process. Default: as for other cases, but "2GB" for otter and
    /// nbgrader.
    pub memory_limit: Option<Parsed<Bytes>>,
    /// Arguments for the framework. JUnit takes `-Dkey=value`, and unittest only `-b`.
    pub args: Option<Words>,
    /// Globs for the student's files that are tested. Default: all files.
    pub sources: Option<Globs>,
    /// Its points add to the score, but not to the maximum. Default: as for other cases.
    pub extra_credit: Option<bool>,
    /// Shown on a failure. Default: as for other cases.
    pub hint: Option<String>,
    /// When Gradescope shows the verdicts. Default: as for other cases.
    pub visibility: Option<Visibility>,
    /// Whether it runs in a container. Default: as for other cases.
    pub container: Option<bool>,
    /// More folders that it may read. Default: as for other cases.
    pub read: Option<OneOrMany>,
}

impl SuiteKeys {
    pub fn is_hidden(&self) -> bool {
        self.hidden == Some(true) || !self.visibility.unwrap_or_default().is_visible()
    }
}

const GRADESCOPE: &str = "gradescope";

/// What `framework` names.
#[derive(Clone, Copy, Debug)]
pub enum FrameworkKey {
    BuiltIn(&'static Framework),
    Gradescope,
}

fn framework_names() -> Vec<&'static str> {
    let built_in = FRAMEWORKS.iter().map(|framework| framework.name);
    built_in.chain([GRADESCOPE]).collect()
}

impl FromStr for FrameworkKey {
    type Err = String;
    fn from_str(typed: &str) -> Result<Self, String> {
        let name = match typed.trim().to_ascii_lowercase().as_str() {
            "junit4" | "junit5" => "junit".to_owned(),
            GRADESCOPE => return Ok(Self::Gradescope),
            "gtest" => "googletest".to_owned(),
            name => name.to_owned(),
        };
        let found = FRAMEWORKS.iter().find(|framework| framework.name == name);
        found.map(Self::BuiltIn).ok_or_else(|| {
            format!(
                "{typed:?} is not a known framework; write one of {}, or use `command` and `results`",
                framework_names().join(", ")
            )
        })
    }
}

impl JsonSchema for Parsed<FrameworkKey> {
    fn schema_name() -> Cow<'static, str> {
        "Framework".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": framework_names() })
    }
}
