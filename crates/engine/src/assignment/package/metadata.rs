//! `problem.yaml`, in the legacy format and in 2025-09.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use model::{Bytes, Limits, TimeSpan};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::{METADATA_FILE, language_name};
use crate::assignment::TimeMargins;
use crate::assignment::document::read_yaml;
use crate::assignment::inventory::Defaults;
use crate::assignment::settings::{OneOrMany, Parsed};
use crate::assignment::solutions::Conventions;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    Legacy,
    /// What became 2025-09. Packages of this time mix the old files with the new.
    Draft,
    Current,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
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
    // The rest do not bear on judging.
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
        ((1.0..=1000.0).contains(&factor).then_some(Self(factor)))
            .ok_or_else(|| format!("{factor} is not a multiplier; write one from 1 to 1000"))
    }
}

/// A size, in the unit of its key.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(u64);

impl TryFrom<f64> for Amount {
    type Error = String;
    fn try_from(size: f64) -> Result<Self, String> {
        let is_size = (1.0..=1_048_576.0).contains(&size) && size.fract() == 0.0;
        (is_size.then_some(Self(size as u64)))
            .ok_or_else(|| format!("{size} is not a size; write a whole number from 1 to 1048576"))
    }
}

fn mebibytes(amount: Option<Amount>) -> Option<Bytes> {
    amount.map(|amount| Bytes::mib(amount.0))
}

fn seconds(time: Option<Parsed<TimeSpan>>) -> Option<Duration> {
    time.map(|time| time.0.0)
}

pub(in crate::assignment) struct Metadata {
    pub(super) version: Version,
    pub is_scoring: bool,
    pub(super) is_interactive: bool,
    /// What `validation` says, where the key or the legacy format decides it.
    pub(super) has_custom_validator: Option<bool>,
    pub(super) validator_gives_scores: bool,
    pub(super) validator_flags: Vec<String>,
    pub(super) constants: Vec<String>,
    pub(super) time_limit: Option<Duration>,
    pub(super) memory_limit: Bytes,
    pub(super) output_limit: Option<Bytes>,
    title: Option<String>,
    languages: Vec<String>,
    limits: LimitKeys,
}

impl Metadata {
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(METADATA_FILE);
        Self::of(read_yaml(&path)?).with_context(|| path.display().to_string())
    }

    fn of(keys: Keys) -> Result<Self> {
        let version = match keys.problem_format_version.as_deref().unwrap_or("legacy") {
            "legacy" | "legacy-icpc" => Version::Legacy,
            "2023-07-draft" | "2023-07" | "2025-09-draft" | "draft" => Version::Draft,
            "2025-09" => Version::Current,
            other => {
                bail!("the format version {other:?} is not supported; use `legacy` or `2025-09`")
            }
        };
        let words_of = |list: Option<OneOrMany>| words(list.map(|list| list.0.join(" ")));
        let (kinds, validation) = (words_of(keys.r#type), words(keys.validation));
        let limits = keys.limits.unwrap_or_default();
        refuse_unknown("type", &kinds, &["pass-fail", "scoring", "interactive"])?;
        let validations = ["default", "custom", "interactive", "score"];
        refuse_unknown("validation", &validation, &validations)?;
        let says = |word: &str| kinds.iter().chain(&validation).any(|said| said == word);
        ensure!(
            !(says("pass-fail") && says("scoring")),
            "`type` cannot be both pass-fail and scoring; keep one"
        );
        ensure!(
            says("scoring") || !says("score"),
            "`validation` has `score`, which needs `type: scoring`; add that"
        );
        ensure!(
            limits.validation_passes.is_none(),
            "`validation_passes` is for multi-pass problems, which are not supported; remove it"
        );
        let objective = keys.grading.and_then(|grading| grading.objective);
        if let Some(objective) = objective.filter(|objective| objective != "max") {
            bail!(
                "`objective: {objective}` is not supported, as more points must be better; use `max`"
            );
        }
        let mut languages = words_of(keys.languages);
        if languages == ["all"] {
            languages.clear();
        }
        Ok(Self {
            version,
            is_scoring: says("scoring"),
            is_interactive: says("interactive"),
            has_custom_validator: (version == Version::Legacy || !validation.is_empty())
                .then(|| says("custom") || says("interactive")),
            validator_gives_scores: says("score")
                || (version != Version::Legacy && says("scoring")),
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

    pub fn defaults(&self) -> Defaults {
        let limits = &self.limits;
        let (conventions, accepted, too_slow) = match self.version {
            Version::Legacy => (Conventions::LegacyPackage, 5.0, 2.0),
            Version::Draft | Version::Current => (Conventions::Package, 2.0, 1.5),
        };
        let multipliers = &limits.time_multipliers;
        let accepted_key = multipliers.ac_to_time_limit.or(limits.time_multiplier);
        let too_slow_key = multipliers.time_limit_to_tle.or(limits.time_safety_margin);
        Defaults {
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

/// Of names in several languages, the English one.
fn title(name: &serde_json::Value) -> Option<String> {
    match name {
        serde_json::Value::Object(names) => title(names.get("en").or(names.values().next())?),
        serde_json::Value::String(name) => Some(name.clone()),
        other => Some(other.to_string()),
    }
}
