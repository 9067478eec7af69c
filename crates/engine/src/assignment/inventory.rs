//! What discovery finds, in the same form for a plain folder and for a package.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use model::text::TextFile;
use tracing::{Level, debug};

use super::case::Case;
use super::general::GeneralSettings;
use super::scoring::Group;
use super::suite::Suite;
use super::template::{Template, Templates};

/// All cases, whatever the filter.
pub(super) struct FoundCases {
    pub drafts: Vec<Draft>,
    /// Its leaves are indices into `drafts`.
    pub scoring: Group,
}

/// All that discovery finds besides the cases.
pub(super) struct Inventory {
    pub testcases: PathBuf,
    /// Where new expected files belong.
    pub expected: PathBuf,
    pub suites: Vec<Suite>,
    pub templates: Templates,
    /// The files and folders that the cases use.
    pub private: Vec<PathBuf>,
    /// Before `autograde.toml` overrides them.
    pub general: GeneralSettings,
    pub extras: PackageExtras,
}

/// The fields of [`Assignment`](super::Assignment) that only a package sets.
#[derive(Default)]
pub(super) struct PackageExtras {
    pub needs_time_limit: bool,
    pub unsupported_validators: Vec<PathBuf>,
    pub unchecked_data: Vec<PathBuf>,
}

/// A case whose files have not been looked at yet, as the filter may drop it.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub name: String,
    pub input: TextFile,
    pub expected: Option<TextFile>,
    pub template: Arc<Template>,
}

impl Draft {
    pub(crate) fn into_case(self) -> Result<Case> {
        self.template.case(self.name, self.input, self.expected)
    }

    pub(crate) fn lacks_expected(&self) -> bool {
        self.expected.is_none() && self.template.judging.needs_expected()
    }

    /// Logs what discovery has decided about it.
    pub fn log(&self, is_kept: bool) {
        if !tracing::enabled!(Level::DEBUG) {
            return;
        }
        let _hidden = self.template.is_secret().then(model::log::hidden_work);
        if !is_kept {
            debug!("the filter leaves out the case {:?}", self.name);
            return;
        }
        debug!(
            group = self.template.group.as_deref(),
            input = ?self.input.path,
            expected = ?self.expected.as_ref().map(|file| &file.path),
            time_limit = ?self.template.time_limit,
            memory_limit = %self.template.memory_limit,
            "found the case {:?}",
            self.name
        );
    }
}
