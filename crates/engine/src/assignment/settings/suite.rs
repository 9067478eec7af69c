//! The keys of a `[[suite]]`.

use std::borrow::Cow;
use std::str::FromStr;

use model::{Bytes, TimeSpan, Words, Worth};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::values::{CaseName, Globs, OneOrMany, Parsed, ShellLine};
use crate::languages::frameworks::{FRAMEWORKS, Framework};

/// Unit tests, each of which is a case named SUITE/TEST.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteKeys {
    /// Begins the names of its cases.
    pub name: CaseName,
    pub framework: Option<Parsed<&'static Framework>>,
    /// In place of `framework`: a shell line that runs the tests, and writes `results`.
    pub command: Option<ShellLine>,
    /// The file of JUnit XML or TAP that `command` writes.
    pub results: Option<String>,
    /// The staff's tests: files or folders.
    pub files: Option<OneOrMany>,
    /// Folders that hold the framework, or jars and packages that the tests use.
    pub library: Option<OneOrMany>,
    /// The tests' names. By default those that the reference solution passes.
    pub tests: Option<Vec<String>>,
    /// Shared evenly by the tests that get none from a group. By default 1 for each.
    pub points: Option<Worth>,
    /// Students see only verdicts, and numbers for names.
    pub hidden: Option<bool>,
    /// CPU time for one test.
    pub time_limit: Option<Parsed<TimeSpan>>,
    /// Resident memory for one test.
    pub memory_limit: Option<Parsed<Bytes>>,
    /// Arguments for the framework.
    pub args: Option<Words>,
    /// Globs for the student's files that are tested. By default all.
    pub sources: Option<Globs>,
}

fn framework_names() -> Vec<&'static str> {
    FRAMEWORKS.iter().map(|it| it.name).collect()
}

impl FromStr for &'static Framework {
    type Err = String;
    fn from_str(typed: &str) -> Result<Self, String> {
        let name = match typed.trim().to_ascii_lowercase().as_str() {
            "junit4" | "junit5" => "junit".to_owned(),
            "gtest" => "googletest".to_owned(),
            name => name.to_owned(),
        };
        FRAMEWORKS.iter().find(|it| it.name == name).ok_or_else(|| {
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
