//! The settings that apply to a whole assignment.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use model::{Bytes, LanguageSettings, Limits};
use source::rules::Rules;

use super::layout::Conventions;
use super::paths::{expand_home, resolve_path};
use super::settings::{Parsed, Settings};

/// How far from the time limit the known solutions should stay, as factors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeMargins {
    /// The limit should be this many times the slowest accepted solution's time.
    pub accepted: f64,
    /// A solution that is too slow should take this many times the limit.
    pub too_slow: f64,
}

/// A package has these in `problem.yaml`, and a plain folder starts from [`Self::PLAIN`].
pub(super) struct GeneralSettings {
    pub title: Option<String>,
    pub time_margins: TimeMargins,
    /// A derived time limit is a multiple of this.
    pub time_resolution: Duration,
    pub build_time_limit: Option<Duration>,
    pub build_memory_limit: Option<Bytes>,
    pub code_limit: Option<Bytes>,
    pub checker_limits: Limits,
    /// The languages that are allowed, or none to allow all.
    pub languages: Vec<String>,
    pub conventions: Conventions,
}

impl GeneralSettings {
    pub const PLAIN: Self = Self {
        title: None,
        time_margins: TimeMargins {
            accepted: 2.0,
            too_slow: 1.5,
        },
        time_resolution: Duration::from_secs(1),
        build_time_limit: None,
        build_memory_limit: None,
        code_limit: None,
        checker_limits: Limits {
            time: Duration::from_secs(10),
            memory: Bytes::mib(1024),
            output: Bytes::mib(8),
        },
        languages: Vec::new(),
        conventions: Conventions::Plain,
    };

    /// `autograde.toml` wins over the defaults of both layouts.
    pub fn overridden_by(mut self, settings: &Settings) -> Self {
        if let Some(title) = &settings.title {
            self.title = Some(title.clone());
        }
        if let Some(limit) = settings.checker_time_limit {
            self.checker_limits.time = limit.duration();
        }
        if let Some(limit) = settings.checker_memory_limit {
            self.checker_limits.memory = limit.bytes();
        }
        let build_time = settings.build_time_limit.map(Parsed::duration);
        let build_memory = settings.build_memory_limit.map(Parsed::bytes);
        self.build_time_limit = build_time.or(self.build_time_limit);
        self.build_memory_limit = build_memory.or(self.build_memory_limit);
        self.code_limit = settings.code_limit.map(Parsed::bytes).or(self.code_limit);
        self
    }
}

/// Makes each language's `read` folders absolute. They need not exist, since a toolchain that this
/// machine lacks matters only once somebody uses it.
pub(super) fn with_resolved_folders(
    mut languages: BTreeMap<String, LanguageSettings>,
    root: &Path,
) -> Result<BTreeMap<String, LanguageSettings>> {
    for language in languages.values_mut() {
        for folder in &mut language.read {
            *folder = resolve_path(&root.join(expand_home(folder)))?;
        }
    }
    Ok(languages)
}

/// Gives the rules' languages their usual names. If the rules name none, `defaults` are allowed.
pub(super) fn with_allowed_languages(mut rules: Rules, defaults: Vec<String>) -> Rules {
    for typed in &mut rules.languages {
        if let Some(language) = crate::languages::named(typed) {
            language.name.clone_into(typed);
        }
    }
    rules.default_languages(defaults);
    rules
}
