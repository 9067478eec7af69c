//! Values that check themselves as they are read, so that an error has its line.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use model::text::composed;
use model::{Bytes, TextOrList, TimeSpan, Words};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::assignment::case::Protocol;
use crate::compare::Comparison;
use crate::problems::Problem;

/// A value that is typed as text, or as a bare number.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<T>(pub T);

impl Parsed<TimeSpan> {
    pub fn duration(self) -> Duration {
        let Self(TimeSpan(duration)) = self;
        duration
    }
}

impl Parsed<Bytes> {
    pub fn bytes(self) -> Bytes {
        self.0
    }
}

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(typed: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "write this value as text in quotes")]
        enum Typed {
            Text(String),
            Number(f64),
        }
        let text = match Typed::deserialize(typed)? {
            Typed::Text(text) => text,
            Typed::Number(number) => number.to_string(),
        };
        text.parse().map(Self).map_err(de::Error::custom)
    }
}

macro_rules! schema {
    ($type:ty, $name:literal, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

schema!(Parsed<TimeSpan>, "Time", { "type": ["string", "number"], "examples": ["1s", "500ms"] });
schema!(Parsed<Bytes>, "Size", { "type": "string", "examples": ["32MB", "1GB"] });
schema!(Parsed<Problem>, "Problem", { "enum": Problem::ALL.map(|problem| problem.to_string()) });
schema!(Parsed<CheckerKey>, "Comparison", {
    "type": "string",
    "examples": ["lines", "exact", "tokens", "float:1e-6", "contains", "numbers", "regex", "none"]
});
schema!(OneOrMany, "OneOrMany", { "type": ["string", "array"], "items": { "type": "string" } });

/// Text, or a table.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum TextOr<S, T> {
    Text(S),
    Table(T),
}

// An untagged enum would lose the errors of both forms.
impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for TextOr<S, T> {
    fn deserialize<D: Deserializer<'de>>(typed: D) -> Result<Self, D::Error> {
        typed.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<S, T>(PhantomData<(S, T)>);

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<S, T> {
    type Value = TextOr<S, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a table like { program = \"name.cpp\" }")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        S::deserialize(StrDeserializer::new(text)).map(TextOr::Text)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(TextOr::Table)
    }
}

/// One string, or a list of them.
#[derive(Clone, Debug, Default)]
pub struct OneOrMany(pub Vec<String>);

impl OneOrMany {
    /// A key that is not set has none.
    pub fn items(key: &Option<Self>) -> &[String] {
        key.as_ref().map_or(&[], |list| &list.0)
    }
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(typed: D) -> Result<Self, D::Error> {
        typed
            .deserialize_any(TextOrList(|text| Some(vec![text.to_owned()])))
            .map(Self)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "OneOrMany")]
pub struct Globs(pub Vec<String>);

impl TryFrom<OneOrMany> for Globs {
    type Error = String;
    fn try_from(typed: OneOrMany) -> Result<Self, String> {
        for glob in &typed.0 {
            globset::Glob::new(glob).map_err(|error| {
                format!(
                    "{glob:?} is not a glob ({}); write one like \"ex01.*\"",
                    error.kind()
                )
            })?;
        }
        Ok(Self(typed.0.iter().map(|glob| composed(glob)).collect()))
    }
}

/// The name of a file in the working folder.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct FileName(pub String);

impl TryFrom<String> for FileName {
    type Error = String;
    fn try_from(typed: String) -> Result<Self, String> {
        let name = typed.trim_start_matches("./");
        if ["", ".", ".."].contains(&name) || name.contains(['/', '\0']) || name.len() > 255 {
            return Err(format!(
                "{typed:?} is not a file in the working folder; write a plain name, like \"p3.in\""
            ));
        }
        Ok(Self(name.to_owned()))
    }
}

/// It may become a file's name, as under `--save-outputs`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct CaseName(pub String);

impl TryFrom<String> for CaseName {
    type Error = String;
    fn try_from(typed: String) -> Result<Self, String> {
        let is_odd = |part: &str| ["", ".", ".."].contains(&part.trim()) || part.len() > 200;
        if typed.split('/').any(is_odd) || typed.contains(char::is_control) {
            return Err(format!(
                "{typed:?} cannot name a case; write a short name, like \"usage\" or \"errors/1\""
            ));
        }
        Ok(Self(typed))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ShellLine(pub String);

impl TryFrom<String> for ShellLine {
    type Error = &'static str;
    fn try_from(typed: String) -> Result<Self, Self::Error> {
        match typed.trim() {
            "" => Err("this is empty; write a shell line, like \"{program} 3 4\""),
            line if line.contains('\0') => Err("a command cannot hold a NUL; remove it"),
            line => Ok(Self(line.to_owned())),
        }
    }
}

/// A program of the staff's, with its arguments.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramKey {
    /// A source file, a binary or a folder.
    pub program: PathBuf,
    /// More command-line arguments.
    #[serde(default)]
    pub args: Words,
}

/// A program of the staff's that gives a verdict.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { program = \"name.cpp\", protocol = \"testlib\" }"
)]
pub struct ValidatorKey {
    /// A source file, a binary or a folder.
    pub program: PathBuf,
    pub protocol: Protocol,
    /// More command-line arguments.
    #[serde(default)]
    pub args: Words,
}

/// A checker as one piece of text, which is how the flag has it.
#[derive(Clone, Debug)]
pub enum CheckerKey {
    Compare(Comparison),
    Program(ValidatorKey),
}

impl FromStr for CheckerKey {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let error = match text.parse() {
            Ok(comparison) => return Ok(Self::Compare(comparison)),
            Err(error) => error,
        };
        let (name, path) = text.trim().split_once(':').unwrap_or_default();
        let protocol = match name.to_ascii_lowercase().as_str() {
            "testlib" => Protocol::Testlib,
            "kattis" => Protocol::Kattis,
            _ => {
                return Err(format!(
                    "{error}, or a program as `testlib:PATH` or `kattis:PATH`"
                ));
            }
        };
        Ok(Self::Program(ValidatorKey {
            program: path.trim().into(),
            protocol,
            args: Words::default(),
        }))
    }
}
