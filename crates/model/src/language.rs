//! What an assignment may say about a language.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A language table changes a built-in language, or adds another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageSettings {
    /// The endings of its source files, without the dot.
    #[serde(deserialize_with = "endings")]
    #[schemars(with = "Option<Words>")]
    pub endings: Option<Vec<String>>,
    /// The compiler's or interpreter's flags, which `{flags}` stands for.
    #[serde(deserialize_with = "words")]
    #[schemars(with = "Option<Words>")]
    pub flags: Option<Vec<String>>,
    /// The command that builds. Only what it writes to `{output}` or `{build}` is kept.
    #[serde(deserialize_with = "words")]
    #[schemars(with = "Option<Words>")]
    pub build: Option<Vec<String>>,
    /// The command that runs the program. Default for a new language: `{output}`.
    #[serde(deserialize_with = "words")]
    #[schemars(with = "Option<Words>")]
    pub run: Option<Vec<String>>,
    /// More folders that the toolchain may read.
    pub read: Vec<PathBuf>,
    /// A table of environment variables.
    pub env: BTreeMap<String, String>,
}

fn words<'de, D: Deserializer<'de>>(typed: D) -> Result<Option<Vec<String>>, D::Error> {
    Words::deserialize(typed).map(|words| Some(words.0))
}

fn endings<'de, D: Deserializer<'de>>(typed: D) -> Result<Option<Vec<String>>, D::Error> {
    let bare = |ending: &String| ending.trim_start_matches(['*', '.']).to_owned();
    Words::deserialize(typed).map(|words| Some(words.0.iter().map(bare).collect()))
}

/// A command or its arguments, typed as a list or as one string with a shell's quoting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(typed: D) -> Result<Self, D::Error> {
        let words = typed.deserialize_any(TextOrList(shlex::split))?;
        if words.iter().any(|word| word.contains('\0')) {
            return Err(de::Error::custom(
                "an argument cannot hold a NUL; remove it",
            ));
        }
        Ok(Self(words))
    }
}

/// Reads a list of strings, or one string that this function takes apart.
pub struct TextOrList(pub fn(&str) -> Option<Vec<String>>);

impl<'de> Visitor<'de> for TextOrList {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of strings, or one string")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Self::Value, E> {
        self.0(line)
            .ok_or_else(|| E::custom("a quote is not closed; close it, or write a list of words"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list))
    }
}

impl JsonSchema for Words {
    fn schema_name() -> Cow<'static, str> {
        "Words".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
    }
}
