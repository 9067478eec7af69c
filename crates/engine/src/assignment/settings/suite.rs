//! The keys of a `[[suite]]`.

use std::borrow::Cow;
use std::str::FromStr;

use model::{Bytes, TimeSpan, Words, Worth};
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
    /// The test framework.
    pub framework: Option<Parsed<&'static Framework>>,
    /// In place of `framework`, a shell line that runs the tests and writes `results`.
    pub command: Option<ShellLine>,
    /// The JUnit XML or TAP file that `command` writes.
    pub results: Option<String>,
    /// The tests, with their helpers, data and settings, as files, folders or globs. Each keeps its
    /// path.
    pub files: Option<OneOrMany>,
    /// Folders that hold the framework or other libraries: jars, Python packages, or a prefix with
    /// `include/` and `lib/`. Default: where the usual package puts it.
    pub library: Option<OneOrMany>,
    /// The names of the tests that count. Default: those that the reference solution passes.
    pub tests: Option<Vec<String>>,
    /// The points shared by the tests that get none from a group. Default: 1 for each.
    pub points: Option<Worth>,
    /// Students see only the verdicts and points, and numbers in place of names.
    pub hidden: Option<bool>,
    /// CPU time for one test. Default: as for other cases.
    pub time_limit: Option<Parsed<TimeSpan>>,
    /// Resident memory for the process. Default: as for other cases.
    pub memory_limit: Option<Parsed<Bytes>>,
    /// Arguments for the framework. JUnit takes `-Dkey=value`, and unittest only `-b`.
    pub args: Option<Words>,
    /// Globs for the student's files that are tested. Default: all files.
    pub sources: Option<Globs>,
}

fn framework_names() -> Vec<&'static str> {
    FRAMEWORKS.iter().map(|framework| framework.name).collect()
}

impl FromStr for &'static Framework {
    type Err = String;
    fn from_str(typed: &str) -> Result<Self, String> {
        let name = match typed.trim().to_ascii_lowercase().as_str() {
            "junit4" | "junit5" => "junit".to_owned(),
            "gtest" => "googletest".to_owned(),
            name => name.to_owned(),
        };
        FRAMEWORKS.iter().find(|framework| framework.name == name).ok_or_else(|| {
            format!(
                "{typed:?} is not a known framework; write one of {}, or use `command` and `results`",
                framework_names().join(", ")
            )
        })
    }
}

impl JsonSchema for Parsed<&'static Framework> {
    fn schema_name() -> Cow<'static, str> {
        "Framework".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": framework_names() })
    }
}
