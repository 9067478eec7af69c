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
pub(super) struct GroupKeys {
    pub args: Option<Arguments>,
    #[serde(alias = "input_validator_flags")]
    pub input_validator_args: Option<Arguments>,
    #[serde(alias = "output_validator_flags")]
    pub output_validator_args: Option<Arguments>,
    pub full_feedback: Option<bool>,

    pub on_reject: Option<OnReject>,
    pub grader_flags: Option<String>,
    pub accept_score: Option<Score>,
    pub range: Option<Range>,
    grading: Option<String>,
    reject_score: Option<Score>,

    pub max_score: Option<MaxScore>,
    pub score_aggregation: Option<Aggregation>,
    pub require_pass: Option<OneOrMany>,
    static_validation_score: Option<IgnoredAny>,
    static_validator_args: Option<IgnoredAny>,

    // The rest do not bear on judging.
    description: IgnoredAny,
    hint: IgnoredAny,
    input_visualizer_args: IgnoredAny,
    output_visualizer_args: IgnoredAny,
}

impl GroupKeys {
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

    pub fn legacy_scoring_key(&self) -> Option<&'static str> {
        first_set([
            ("on_reject", self.on_reject.is_some()),
            ("grader_flags", self.grader_flags.is_some()),
            ("accept_score", self.accept_score.is_some()),
            ("range", self.range.is_some()),
        ])
    }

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
pub(super) struct Score(pub f64);

impl TryFrom<String> for Score {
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
            _ => Ok(Self(Some(Score::try_from(text)?.0))),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Range(pub f64, pub f64);

impl TryFrom<String> for Range {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        match text.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(least), Ok(most)] if least <= most && most >= 0.0 => Ok(Self(least, most)),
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
    /// `program` is a file's or a folder's name.
    pub fn of(arguments: Option<&Self>, program: &str) -> Vec<String> {
        let stem = program.rsplit_once('.').map_or(program, |(stem, _)| stem);
        let is_program = |name: &String| name == program || name == stem;
        match arguments {
            None => Vec::new(),
            Some(Self::ForAll(words)) => words.clone(),
            // The legacy format's map is { name, flags }.
            Some(Self::ByName(map)) if map.contains_key("flags") => {
                let names = Self::of(map.get("name"), program);
                let applies = names.is_empty() || names.iter().any(is_program);
                Self::of(map.get("flags").filter(|_| applies), program)
            }
            Some(Self::ByName(map)) => {
                let own = map.iter().find(|(name, _)| is_program(name));
                Self::of(own.map(|(_, arguments)| arguments), program)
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
