//! `[[manual]]` and `[deadline]` of `autograde.toml`.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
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

/// The deadline says when work is due, and what late work costs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Deadline {
    /// The last minute that is on time, such as "2025-03-04 23:59". A date alone means 23:59.
    #[schemars(with = "String")]
    pub due: WallClock,
    /// The zone of `due` and of the times that the LMS shows, such as "Asia/Taipei" or "+08:00".
    #[serde(deserialize_with = "time_zone")]
    #[schemars(with = "String")]
    pub time_zone: TimeZone,
    /// What each started day costs: points, or a share such as "10%". Default: nothing.
    #[serde(default)]
    #[schemars(with = "Option<TypedAmount>")]
    pub penalty_per_day: Option<DailyPenalty>,
    /// What a percentage is taken of. Default: "maximum".
    #[serde(default)]
    pub percent_of: PercentOf,
    /// Work that is at most this late is on time. Later work is counted from `due`. Default: 0.
    #[serde(default)]
    pub grace_minutes: u16,
    /// Work that is later than this gets 0. Default: no limit.
    #[serde(default)]
    pub max_days_late: Option<u16>,
}

impl Deadline {
    pub fn penalises(&self) -> bool {
        self.penalty_per_day.is_some() || self.max_days_late.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PercentOf {
    /// The assignment's full marks.
    #[default]
    Maximum,
    /// What the student would get on time.
    Earned,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "TypedAmount")]
pub enum DailyPenalty {
    Points(Points),
    Percent(f64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write points, like 5, or a share, like \"10%\"")]
enum TypedAmount {
    Points(f64),
    Percent(String),
}

impl TryFrom<TypedAmount> for DailyPenalty {
    type Error = &'static str;
    fn try_from(typed: TypedAmount) -> Result<Self, Self::Error> {
        let penalty = match typed {
            TypedAmount::Points(points) => Worth::try_from(points)
                .ok()
                .map(|worth| Self::Points(worth.0)),
            TypedAmount::Percent(text) => parse_percent(&text).map(Self::Percent),
        };
        penalty.ok_or("write the points to take off, like 5, or a share up to 100%, like \"10%\"")
    }
}

fn parse_percent(text: &str) -> Option<f64> {
    let percent = text.trim().strip_suffix('%')?.trim().parse().ok()?;
    (0.0..=100.0).contains(&percent).then_some(percent)
}

/// A time on the course's clocks, typed as a TOML date or as text.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct WallClock(pub DateTime);

impl TryFrom<toml::Value> for WallClock {
    type Error = String;
    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = match value {
            toml::Value::String(text) => text.trim().replace('/', "-"),
            toml::Value::Datetime(time) => time.to_string(),
            other => other.to_string(),
        };
        match parse_date_time(&text) {
            Some(time) if (1970..3000).contains(&time.year()) => Ok(Self(time)),
            _ => Err(format!(
                "{text:?} is not a date; write it year first and with no zone, like \
                 \"2025-03-04 23:59\""
            )),
        }
    }
}

/// A date alone means its last minute.
fn parse_date_time(text: &str) -> Option<DateTime> {
    for format in ["%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %I:%M %p"] {
        if let Ok(time) = DateTime::strptime(format, text.replace('T', " ")) {
            return Some(time);
        }
    }
    Some(Date::strptime("%Y-%m-%d", text).ok()?.at(23, 59, 0, 0))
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

fn time_zone<'de, D: Deserializer<'de>>(input: D) -> Result<TimeZone, D::Error> {
    let name = String::deserialize(input)?;
    let parser = jiff::fmt::temporal::DateTimeParser::new();
    parser.parse_time_zone(name.trim()).map_err(|_| {
        D::Error::custom(format!(
            "{name:?} is not a time zone that this machine knows; write one like \"Asia/Taipei\" (needs tzdata) or \"+08:00\""
        ))
    })
}
