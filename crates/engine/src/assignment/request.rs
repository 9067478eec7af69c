//! What a command asks of an assignment.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use model::Bytes;
use serde::{Deserialize, Serialize};

use super::paths::existing;
use super::settings::CheckerKey;
use super::{Checker, Validator};
use crate::problems::Problem;

/// The flags of a command. They win over the file, also over a group's or a case's value.
///
/// Paths are relative to the current folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    pub testcases: Option<PathBuf>,
    pub expected: Option<PathBuf>,
    pub reports: Option<PathBuf>,
    pub time_limit: Option<Duration>,
    pub memory_limit: Option<Bytes>,
    pub output_limit: Option<Bytes>,
    /// A comparison, `testlib:PATH` or `kattis:PATH`.
    pub checker: Option<String>,
    pub problem: Option<Problem>,
    /// Globs on case names. A plain case or folder name matches too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filter: Vec<String>,
    /// The class or the submission that is being judged, which holds no cases.
    pub class: Option<PathBuf>,
}

/// What a command cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    CasesAndExpected,
    Cases,
    Nothing,
}

pub(super) fn checker_of_flag(flags: &Overrides) -> Result<Option<Checker>> {
    let Some(text) = &flags.checker else {
        return Ok(None);
    };
    Ok(Some(
        match text
            .parse()
            .map_err(|fault| anyhow!("--checker: {fault}"))?
        {
            CheckerKey::Compare(comparison) => Checker::Compare(comparison),
            CheckerKey::Program(key) => {
                let here = std::env::current_dir().context("cannot find the current folder")?;
                let path = existing(&here, &key.program, "--checker")?;
                Checker::Program(Validator::new(path, Vec::new(), key.protocol))
            }
        },
    ))
}
