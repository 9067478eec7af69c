//! What a command asks of an assignment, and what its settings file says.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use model::Bytes;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::case::{Checker, Validator};
use super::document::read_toml;
use super::layout::{Root, SETTINGS_FILE};
use super::located::SettingsTable;
use super::paths::{existing_path, resolve_path};
use super::settings::{CaseKeys, CheckerKey, FrameworkKey, Parsed, Settings, SuiteKeys};
use super::suite::TestLists;
use crate::problems::Problem;

/// The flags of a command. They win over the settings, even those of a group or a case.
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

/// The flags and the settings, which every later stage of loading reads.
pub(super) struct Request<'a> {
    pub root: Root,
    pub settings: Settings,
    pub flags: &'a Overrides,
    pub needs: Needs,
    /// The flags' filter, or none while some suite's tests are unknown.
    pub filter: &'a [String],
    /// It may not exist yet.
    pub reports: PathBuf,
    pub starter: Option<PathBuf>,
    /// What the key `reference` names.
    pub reference: Option<PathBuf>,
    /// What running the suites on the reference solution has shown so far.
    pub lists: TestLists,
}

impl<'a> Request<'a> {
    pub fn read(
        root: Root,
        flags: &'a Overrides,
        mut needs: Needs,
        lists: TestLists,
    ) -> Result<Self> {
        let settings = read_settings(&root, &lists)?;
        let mut filter = flags.filter.as_slice();
        if settings
            .suite
            .iter()
            .any(|suite| is_unlisted(suite, &lists))
        {
            debug!("a suite's tests are not listed yet, so no case is required or filtered out");
            needs = Needs::Nothing;
            filter = &[];
        }
        let reports = match &flags.reports {
            Some(folder) => resolve_path(folder)?,
            None => resolve_path(&root.path.join("reports"))?,
        };
        // A missing starter is an error only for the commands that use it.
        let starter = settings.starter.as_deref().unwrap_or(Path::new("starter"));
        let starter = existing_path(&root.path, starter, "starter").ok();

        let mut request = Self {
            root,
            settings,
            flags,
            needs,
            filter,
            reports,
            starter,
            reference: None,
            lists,
        };
        if let Some(typed) = &request.settings.reference {
            request.reference = Some(request.path_of_top_key(typed, "reference")?);
        }
        Ok(request)
    }

    /// The file or folder that a key at the top of the settings names.
    pub(crate) fn path_of_top_key(&self, typed: &Path, key: &str) -> Result<PathBuf> {
        existing_path(&self.root.path, typed, key)
            .map_err(|error| self.locate(SettingsTable::Top, error))
    }

    /// Adds the settings file, the line and the table to an error.
    pub fn locate(&self, table: SettingsTable, error: anyhow::Error) -> anyhow::Error {
        table.locate(&self.root.settings_file(), error)
    }
}

/// A notebook's tests may hide themselves, and so even typed names do not yet name their cases.
fn is_unlisted(suite: &SuiteKeys, lists: &TestLists) -> bool {
    match &suite.framework {
        Some(Parsed(FrameworkKey::BuiltIn(framework))) if framework.cell_tests.is_some() => {
            !lists.contains_key(&suite.name.0)
        }
        _ => suite.tests.is_none(),
    }
}

fn read_settings(root: &Root, lists: &TestLists) -> Result<Settings> {
    if !root.has_settings {
        debug!("there is no {SETTINGS_FILE}, so the defaults apply");
        return Ok(Settings::default());
    }
    debug!("reading {}", root.settings_file().display());
    let mut settings: Settings = read_toml(&root.settings_file())?;
    for suite in &mut settings.suite {
        if suite.tests.is_none() {
            suite.tests = lists.get(&suite.name.0).map(|list| list.names.clone());
        }
    }
    Ok(settings)
}

/// The limits that somebody has set. Each layout has its own defaults for the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct GivenLimits {
    pub time: Option<Duration>,
    pub memory: Option<Bytes>,
    pub output: Option<Bytes>,
}

impl Overrides {
    /// Each limit from its flag, or else from its key.
    pub(super) fn limits_over(&self, keys: &CaseKeys) -> GivenLimits {
        GivenLimits {
            time: self.time_limit.or(keys.time_limit.map(Parsed::duration)),
            memory: self.memory_limit.or(keys.memory_limit.map(Parsed::bytes)),
            output: self.output_limit.or(keys.output_limit.map(Parsed::bytes)),
        }
    }

    /// What `--checker` names.
    pub(super) fn parsed_checker(&self) -> Result<Option<Checker>> {
        let Some(text) = &self.checker else {
            return Ok(None);
        };
        let key = text
            .parse()
            .map_err(|error| anyhow!("--checker: {error}"))?;
        let checker = match key {
            CheckerKey::Compare(comparison) => Checker::Compare(comparison),
            CheckerKey::Program(key) => {
                let here = std::env::current_dir().context("cannot find the current folder")?;
                let path = existing_path(&here, &key.program, "--checker")?;
                Checker::Program(Validator::new(path, Vec::new(), key.protocol))
            }
        };
        Ok(Some(checker))
    }
}
