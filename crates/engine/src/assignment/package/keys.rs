//! `testdata.yaml`, `test_group.yaml` and a case's `NAME.yaml`.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use model::Worth;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::assignment::settings::OneOrMany;

/// The keys of all three files, since drafts of the format mix them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DataKeys {
    pub args: Option<Arguments>,
    #[serde(alias = "input_validator_flags")]
    pub input_validator_args: Option<Arguments>,
    #[serde(alias = "output_validator_flags")]
    pub output_validator_args: Option<Arguments>,
    pub full_feedback: Option<bool>,

    // Scoring in the legacy format.
    pub on_reject: Option<OnReject>,
    grader_flags: Option<String>,
    pub accept_score: Option<TypedScore>,
    pub range: Option<ScoreRange>,
    grading: Option<String>,
    reject_score: Option<TypedScore>,

    // Scoring in the 2025-09 format.
    pub max_score: Option<MaxScore>,
    pub score_aggregation: Option<Aggregation>,
    pub require_pass: Option<OneOrMany>,
    static_validation_score: Option<IgnoredAny>,
    static_validator_args: Option<IgnoredAny>,

    // The rest do not affect judging.
    description: IgnoredAny,
    hint: IgnoredAny,
    input_visualizer_args: IgnoredAny,
    output_visualizer_args: IgnoredAny,
}

impl DataKeys {
    /// These keys, and those of `outer` that are inherited.
    pub fn within(self, outer: &Self) -> Self {
        let outer = outer.clone();
        Self {
            args: self.args.or(outer.args),
            input_validator_args: self.input_validator_args.or(outer.input_validator_args),
            output_validator_args: self.output_validator_args.or(outer.output_validator_args),
            full_feedback: self.full_feedback.or(outer.full_feedback),
            on_reject: self.on_reject.or(outer.on_reject),
            grader_flags: self.grader_flags.or(outer.grader_flags),
            accept_score: self.accept_score.or(outer.accept_score),
            range: self.range.or(outer.range),
            ..self
        }
    }

    pub fn grader_flags(&self) -> impl Iterator<Item = &str> {
        self.grader_flags
            .as_deref()
            .unwrap_or("")
            .split_whitespace()
    }

    pub fn has_grader_flag(&self, flag: &str) -> bool {
        self.grader_flags().any(|given| given == flag)
    }

    /// The first key or flag that makes no sense in a pass-fail problem.
    pub fn key_for_scoring_problems(&self) -> Option<&'static str> {
        let flag = |name| (name, self.has_grader_flag(name));
        self.current_scoring_key().or(first_set([
            ("accept_score", self.accept_score.is_some()),
            flag("always_accept"),
            flag("accept_if_any_accepted"),
        ]))
    }

    /// The first key that is set and that only the legacy format has.
    pub fn legacy_scoring_key(&self) -> Option<&'static str> {
        first_set([
            ("on_reject", self.on_reject.is_some()),
            ("grader_flags", self.grader_flags.is_some()),
            ("accept_score", self.accept_score.is_some()),
            ("range", self.range.is_some()),
        ])
    }

    /// The first key that is set and that only the 2025-09 format has.
    pub fn current_scoring_key(&self) -> Option<&'static str> {
        first_set([
            ("max_score", self.max_score.is_some()),
            ("score_aggregation", self.score_aggregation.is_some()),
            ("require_pass", self.require_pass.is_some()),
        ])
    }

    pub fn refuse_unsupported(&self) -> Result<()> {
        let grading = self.grading.as_deref().unwrap_or("default");
        ensure!(
            grading == "default",
            "`grading: {grading}` is not supported; use the default grader's `grader_flags`"
        );
        ensure!(
            self.reject_score.is_none_or(|score| score.0 == 0.0),
            "a `reject_score` other than 0 is not supported; remove it"
        );
        ensure!(
            self.static_validation_score.is_none() && self.static_validator_args.is_none(),
            "static validation is not supported; remove `static_validation_score` and its arguments"
        );
        Ok(())
    }
}

fn first_set<const N: usize>(keys: [(&'static str, bool); N]) -> Option<&'static str> {
    let (key, _) = keys.into_iter().find(|(_, is_set)| *is_set)?;
    Some(key)
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum OnReject {
    Break,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Aggregation {
    PassFail,
    Sum,
    Min,
}

/// Read as text, since packages quote their numbers or not as they please.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct TypedScore(pub f64);

impl TryFrom<String> for TypedScore {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        match text.trim().parse::<f64>() {
            Ok(number) => Worth::try_from(number).map(|_| Self(number)),
            Err(_) => Err(format!("{text:?} is not a score; write a number")),
        }
    }
}

/// None for `unbounded`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct MaxScore(pub Option<f64>);

impl TryFrom<String> for MaxScore {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "unbounded" => Ok(Self(None)),
            _ => Ok(Self(Some(TypedScore::try_from(text)?.0))),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ScoreRange {
    pub least: f64,
    pub most: f64,
}

impl TryFrom<String> for ScoreRange {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        match text.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(least), Ok(most)] if least <= most && most >= 0.0 => Ok(Self { least, most }),
            _ => Err(format!(
                "{text:?} is not a range; write the lowest and highest score, like `0 100`"
            )),
        }
    }
}

/// Arguments as a line, a list, or a map that gives each validator its own.
#[derive(Clone, Debug)]
pub(super) enum Arguments {
    ForAll(Vec<String>),
    ByName(BTreeMap<String, Arguments>),
}

impl Arguments {
    /// The arguments for the program whose file or folder has this name.
    pub fn for_program(arguments: Option<&Self>, program: &str) -> Vec<String> {
        let stem = program.rsplit_once('.').map_or(program, |(stem, _)| stem);
        let is_program = |name: &String| name == program || name == stem;
        match arguments {
            None => Vec::new(),
            Some(Self::ForAll(words)) => words.clone(),
            // The legacy format's map is { name, flags }.
            Some(Self::ByName(map)) if map.contains_key("flags") => {
                let names = Self::for_program(map.get("name"), program);
                let applies = names.is_empty() || names.iter().any(is_program);
                Self::for_program(map.get("flags").filter(|_| applies), program)
            }
            Some(Self::ByName(map)) => {
                let own = map.iter().find(|(name, _)| is_program(name));
                Self::for_program(own.map(|(_, arguments)| arguments), program)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Arguments {
    fn deserialize<D: Deserializer<'de>>(typed: D) -> Result<Self, D::Error> {
        typed.deserialize_any(ArgumentsVisitor)
    }
}

struct ArgumentsVisitor;

impl<'de> Visitor<'de> for ArgumentsVisitor {
    type Value = Arguments;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of arguments")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Arguments, E> {
        let words = line.split_whitespace().map(str::to_owned);
        Ok(Arguments::ForAll(words.collect()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Arguments, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Arguments, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Arguments, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Arguments::ForAll)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Arguments, A::Error> {
        BTreeMap::deserialize(MapAccessDeserializer::new(map)).map(Arguments::ByName)
    }
}
