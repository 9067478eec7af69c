//! `[[manual]]` of `autograde.toml`.

use model::{Points, Worth};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A part of the grade that a person gives, at the marking desk or in `marks.csv`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManualItem {
    /// What is marked, such as "Report".
    #[serde(deserialize_with = "item_name")]
    pub name: String,
    /// The most that it is worth.
    #[serde(deserialize_with = "points")]
    pub points: Points,
    /// The items that the desk offers, each like `{ text = "No comments", points = -5 }`.
    #[serde(default, deserialize_with = "rubric")]
    pub rubric: Vec<RubricLine>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an item like { text = \"No comments\", points = -5 }"
)]
pub struct RubricLine {
    /// What the student reads.
    pub text: String,
    /// Negative for a deduction, and positive for a bonus.
    #[schemars(with = "f64")]
    pub points: Points,
}

fn rubric<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<RubricLine>, D::Error> {
    let lines = Vec::<RubricLine>::deserialize(input)?;
    for (index, RubricLine { text, points }) in lines.iter().enumerate() {
        let problem = if text.trim().is_empty() {
            "has no text; say what it is for"
        } else if lines[..index].iter().any(|earlier| earlier.text == *text) {
            "is there twice; reword one"
        } else if Worth::try_from(points.0.abs()).is_err() {
            "needs its points, like -5, or 2 for a bonus"
        } else {
            continue;
        };
        return Err(D::Error::custom(format!(
            "the rubric item {text:?} {problem}"
        )));
    }
    Ok(lines)
}

pub fn points<'de, D: Deserializer<'de>>(input: D) -> Result<Points, D::Error> {
    Worth::deserialize(input).map(|worth| worth.0)
}

fn item_name<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let name = String::deserialize(input)?.trim().to_owned();
    if name.is_empty() || ["id", "name"].contains(&name.to_lowercase().as_str()) {
        return Err(D::Error::custom(format!(
            "{name:?} cannot head a column of marks.csv; say what is marked, like \"Report\""
        )));
    }
    Ok(name)
}
