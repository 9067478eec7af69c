//! `problem.yaml`, in the legacy format and in 2025-09.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use model::{Bytes, Limits, TimeSpan};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::names::language_name;
use crate::assignment::document::read_yaml;
use crate::assignment::general::{GeneralSettings, TimeMargins};
use crate::assignment::layout::{Conventions, METADATA_FILE};
use crate::assignment::settings::{OneOrMany, Parsed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    Legacy,
    /// What became 2025-09. Packages of this time mix the old files with the new.
    Draft,
    Current,
}

impl Version {
    fn named(name: &str) -> Result<Self> {
        match name {
            "legacy" | "legacy-icpc" => Ok(Self::Legacy),
            "2023-07-draft" | "2023-07" | "2025-09-draft" | "draft" => Ok(Self::Draft),
            "2025-09" => Ok(Self::Current),
            _ => bail!("the format version {name:?} is not supported; use `legacy` or `2025-09`"),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProblemKeys {
    problem_format_version: Option<String>,
    r#type: Option<OneOrMany>,
    name: Option<serde_json::Value>,
    limits: Option<LimitKeys>,
    validation: Option<String>,
    validator_flags: Option<String>,
    #[serde(alias = "scoring")]
    grading: Option<GradingKeys>,
    languages: Option<OneOrMany>,
    constants: Option<BTreeMap<String, IgnoredAny>>,
    // The rest do not affect judging.
    allow_file_writing: IgnoredAny,
    author: IgnoredAny,
    credits: IgnoredAny,
    embargo_until: IgnoredAny,
    keywords: IgnoredAny,
    license: IgnoredAny,
    rights_owner: IgnoredAny,
    source: IgnoredAny,
    source_url: IgnoredAny,
    uuid: IgnoredAny,
    version: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GradingKeys {
    objective: Option<String>,
    #[serde(rename = "show_test_data_groups")]
    _show_groups: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LimitKeys {
    time_limit: Option<Parsed<TimeSpan>>,
    time_resolution: Option<Parsed<TimeSpan>>,
    time_multiplier: Option<Factor>,
    time_safety_margin: Option<Factor>,
    time_multipliers: MultiplierKeys,
    memory: Option<Amount>,
    output: Option<Amount>,
    code: Option<Amount>,
    compilation_time: Option<Parsed<TimeSpan>>,
    compilation_memory: Option<Amount>,
    validation_time: Option<Parsed<TimeSpan>>,
    validation_memory: Option<Amount>,
    validation_output: Option<Amount>,
    validation_passes: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MultiplierKeys {
    ac_to_time_limit: Option<Factor>,
    time_limit_to_tle: Option<Factor>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Factor(f64);

impl TryFrom<f64> for Factor {
    type Error = String;
    fn try_from(factor: f64) -> Result<Self, String> {
        if !(1.0..=1000.0).contains(&factor) {
            return Err(format!(
                "{factor} is not a multiplier; write one from 1 to 1000"
            ));
        }
        Ok(Self(factor))
    }
}

/// A size, in the unit of its key.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(u64);

impl TryFrom<f64> for Amount {
    type Error = String;
    fn try_from(size: f64) -> Result<Self, String> {
        if !(1.0..=1_048_576.0).contains(&size) || size.fract() != 0.0 {
            return Err(format!(
                "{size} is not a size; write a whole number from 1 to 1048576"
            ));
        }
        Ok(Self(size as u64))
    }
}

fn mebibytes(amount: Option<Amount>) -> Option<Bytes> {
    amount.map(|amount| Bytes::mib(amount.0))
}

fn seconds(time: Option<Parsed<TimeSpan>>) -> Option<Duration> {
    time.map(Parsed::duration)
}

/// What `problem.yaml` says, in the same form for all versions.
pub(super) struct Metadata {
    pub version: Version,
    pub is_scoring: bool,
    pub is_interactive: bool,
    /// None if it depends on whether the package has one, as in the newer formats.
    pub has_custom_validator: Option<bool>,
    pub validator_gives_scores: bool,
    pub validator_flags: Vec<String>,
    pub constants: Vec<String>,
    pub time_limit: Option<Duration>,
    pub memory_limit: Bytes,
    pub output_limit: Option<Bytes>,
    title: Option<String>,
    languages: Vec<String>,
    limits: LimitKeys,
}

impl Metadata {
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(METADATA_FILE);
        Self::from_keys(read_yaml(&path)?).with_context(|| path.display().to_string())
    }

    fn from_keys(keys: ProblemKeys) -> Result<Self> {
        let version = Version::named(keys.problem_format_version.as_deref().unwrap_or("legacy"))?;
        let kind = ProblemKind::new(words_of_list(keys.r#type), words(keys.validation))?;
        let limits = keys.limits.unwrap_or_default();
        ensure!(
            limits.validation_passes.is_none(),
            "`validation_passes` is for multi-pass problems, which are not supported; remove it"
        );
        if let Some(objective) = keys.grading.and_then(|grading| grading.objective) {
            ensure!(
                objective == "max",
                "`objective: {objective}` is not supported, as more points must be better; use `max`"
            );
        }
        let mut languages = words_of_list(keys.languages);
        if languages == ["all"] {
            languages.clear();
        }
        let is_legacy = version == Version::Legacy;
        let states_validator = is_legacy || !kind.validation.is_empty();
        Ok(Self {
            version,
            is_scoring: kind.has("scoring"),
            is_interactive: kind.has("interactive"),
            has_custom_validator: states_validator
                .then(|| kind.has("custom") || kind.has("interactive")),
            validator_gives_scores: kind.has("score") || (!is_legacy && kind.has("scoring")),
            validator_flags: words(keys.validator_flags),
            constants: keys.constants.unwrap_or_default().into_keys().collect(),
            title: keys.name.as_ref().and_then(title),
            languages: languages.iter().map(|code| language_name(code)).collect(),
            time_limit: seconds(limits.time_limit),
            memory_limit: mebibytes(limits.memory).unwrap_or(Bytes::mib(2048)),
            output_limit: mebibytes(limits.output),
            limits,
        })
    }

    /// With the format's defaults for what the file leaves out.
    pub(crate) fn general_settings(&self) -> GeneralSettings {
        let limits = &self.limits;
        let (conventions, accepted, too_slow) = match self.version {
            Version::Legacy => (Conventions::LegacyPackage, 5.0, 2.0),
            Version::Draft | Version::Current => (Conventions::Package, 2.0, 1.5),
        };
        let multipliers = &limits.time_multipliers;
        let accepted_key = multipliers.ac_to_time_limit.or(limits.time_multiplier);
        let too_slow_key = multipliers.time_limit_to_tle.or(limits.time_safety_margin);
        GeneralSettings {
            title: self.title.clone(),
            time_margins: TimeMargins {
                accepted: accepted_key.map_or(accepted, |factor| factor.0),
                too_slow: too_slow_key.map_or(too_slow, |factor| factor.0),
            },
            time_resolution: seconds(limits.time_resolution).unwrap_or(Duration::from_secs(1)),
            build_time_limit: seconds(limits.compilation_time),
            build_memory_limit: mebibytes(limits.compilation_memory),
            code_limit: limits.code.map(|amount| Bytes::kib(amount.0)),
            checker_limits: Limits {
                time: seconds(limits.validation_time).unwrap_or(Duration::from_secs(60)),
                memory: mebibytes(limits.validation_memory).unwrap_or(Bytes::mib(2048)),
                output: mebibytes(limits.validation_output).unwrap_or(Bytes::mib(8)),
            },
            languages: self.languages.clone(),
            conventions,
        }
    }
}

/// The words of `type` and `validation`. The versions put `interactive` under different keys.
struct ProblemKind {
    types: Vec<String>,
    validation: Vec<String>,
}

impl ProblemKind {
    fn new(types: Vec<String>, validation: Vec<String>) -> Result<Self> {
        refuse_unknown("type", &types, &["pass-fail", "scoring", "interactive"])?;
        refuse_unknown(
            "validation",
            &validation,
            &["default", "custom", "interactive", "score"],
        )?;
        let kind = Self { types, validation };
        ensure!(
            !(kind.has("pass-fail") && kind.has("scoring")),
            "`type` cannot be both pass-fail and scoring; keep one"
        );
        ensure!(
            kind.has("scoring") || !kind.has("score"),
            "`validation` has `score`, which needs `type: scoring`; add that"
        );
        Ok(kind)
    }

    fn has(&self, word: &str) -> bool {
        self.types
            .iter()
            .chain(&self.validation)
            .any(|given| given == word)
    }
}

fn words_of_list(list: Option<OneOrMany>) -> Vec<String> {
    words(list.map(|list| list.0.join(" ")))
}

fn words(line: Option<String>) -> Vec<String> {
    let line = line.unwrap_or_default();
    line.split_whitespace().map(str::to_owned).collect()
}

fn refuse_unknown(key: &str, words: &[String], known: &[&str]) -> Result<()> {
    if let Some(word) = words.iter().find(|word| !known.contains(&word.as_str())) {
        let known = known.join(", ");
        bail!("`{key}: {word}` is not supported; autograde judges {known}");
    }
    Ok(())
}

/// If the name is given in several languages, the English one is preferred.
fn title(name: &serde_json::Value) -> Option<String> {
    match name {
        serde_json::Value::Object(names) => title(names.get("en").or(names.values().next())?),
        serde_json::Value::String(name) => Some(name.clone()),
        other => Some(other.to_string()),
    }
}
