//! Points as the settings give them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::Points;

/// A number of points that is checked as it is read, so that an error has its line.
#[derive(Clone, Copy, Debug, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Worth(pub Points);

impl TryFrom<f64> for Worth {
    type Error = String;
    fn try_from(points: f64) -> Result<Self, String> {
        if (0.0..=1e9).contains(&points) {
            Ok(Self(Points(points)))
        } else {
            Err(format!(
                "{points} is not a number of points; write one from 0 to 1000000000"
            ))
        }
    }
}

impl JsonSchema for Worth {
    fn schema_name() -> Cow<'static, str> {
        "Worth".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number", "minimum": 0, "maximum": 1e9 })
    }
}
