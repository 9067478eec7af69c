//! `[deadline]` of `autograde.toml`, and its defaults in `course.toml`.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use model::{Points, Worth};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The deadline says when work is due, and what late work costs. `course.toml` may give defaults
/// for all keys but `due`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Deadline")]
pub struct DeadlineKeys {
    /// The last minute that is on time, such as "2025-03-04 23:59". A date alone means 23:59.
    #[schemars(with = "String")]
    pub(in crate::assignment) due: Option<WallClock>,
    /// The zone of `due` and of the times that the LMS shows, such as "Asia/Taipei" or "+08:00".
    #[serde(default, deserialize_with = "time_zone")]
    #[schemars(with = "Option<String>")]
    time_zone: Option<TimeZone>,
    /// Which attempt or commit counts. Default: "last".
    attempt: Option<AttemptRule>,
    /// What each started day costs: points, or a share such as "10%". Default: nothing.
    #[schemars(with = "Option<TypedAmount>")]
    penalty_per_day: Option<Amount>,
    /// What each started hour costs, in place of `penalty_per_day`.
    #[schemars(with = "Option<TypedAmount>")]
    penalty_per_hour: Option<Amount>,
    /// The most that lateness takes off. Default: no limit.
    #[schemars(with = "Option<TypedAmount>")]
    max_penalty: Option<Amount>,
    /// What a percentage is taken of. Default: "maximum".
    percent_of: Option<PercentOf>,
    /// Work that is at most this late is on time. Later work is counted from `due`. Default: 0.
    grace_minutes: Option<u16>,
    /// Work that is later than this, after any slip days, gets 0. Default: no limit.
    max_days_late: Option<u16>,
    /// The most slip days that a student may spend on this assignment. Default: no limit.
    max_slip_days: Option<u16>,
}

/// The keys, with all defaults applied.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "DeadlineKeys")]
pub struct Deadline {
    pub due: WallClock,
    pub time_zone: TimeZone,
    pub attempt: AttemptRule,
    pub penalty: Option<Penalty>,
    pub max_penalty: Option<Amount>,
    pub percent_of: PercentOf,
    pub grace_minutes: u16,
    pub max_days_late: Option<u16>,
    pub max_slip_days: Option<u16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AttemptRule {
    /// The newest.
    #[default]
    Last,
    /// The newest that is on time, with slip days if those gain points; or else the newest.
    OnTime,
    /// The one with the highest automatic score, less its penalty.
    Best,
}

#[derive(Clone, Copy, Debug)]
pub enum Penalty {
    PerDay(Amount),
    PerHour(Amount),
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
pub enum Amount {
    Points(Points),
    Percent(f64),
}

impl DeadlineKeys {
    /// Takes the keys that it lacks from `defaults`.
    pub(in crate::assignment) fn or(self, defaults: &Self) -> Self {
        let has_penalty = self.penalty_per_day.is_some() || self.penalty_per_hour.is_some();
        let penalties = if has_penalty { &self } else { defaults };
        Self {
            penalty_per_day: penalties.penalty_per_day,
            penalty_per_hour: penalties.penalty_per_hour,
            due: self.due,
            time_zone: self.time_zone.or(defaults.time_zone.clone()),
            attempt: self.attempt.or(defaults.attempt),
            max_penalty: self.max_penalty.or(defaults.max_penalty),
            percent_of: self.percent_of.or(defaults.percent_of),
            grace_minutes: self.grace_minutes.or(defaults.grace_minutes),
            max_days_late: self.max_days_late.or(defaults.max_days_late),
            max_slip_days: self.max_slip_days.or(defaults.max_slip_days),
        }
    }
}

impl TryFrom<DeadlineKeys> for Deadline {
    type Error = &'static str;
    fn try_from(keys: DeadlineKeys) -> Result<Self, Self::Error> {
        let penalty = match (keys.penalty_per_day, keys.penalty_per_hour) {
            (Some(_), Some(_)) => {
                return Err(
                    "[deadline] has both `penalty_per_day` and `penalty_per_hour`; keep one",
                );
            }
            (day, hour) => day.map(Penalty::PerDay).or(hour.map(Penalty::PerHour)),
        };
        if keys.max_penalty.is_some() && penalty.is_none() {
            return Err("[deadline] has a `max_penalty`, but no penalty; add `penalty_per_day`");
        }
        Ok(Self {
            due: (keys.due).ok_or("[deadline] lacks `due`; add due = \"2025-03-04 23:59\"")?,
            time_zone: (keys.time_zone)
                .ok_or("[deadline] lacks `time_zone`; add one, like time_zone = \"Asia/Taipei\"")?,
            attempt: keys.attempt.unwrap_or_default(),
            penalty,
            max_penalty: keys.max_penalty,
            percent_of: keys.percent_of.unwrap_or_default(),
            grace_minutes: keys.grace_minutes.unwrap_or(0),
            max_days_late: keys.max_days_late,
            max_slip_days: keys.max_slip_days,
        })
    }
}

impl Deadline {
    pub fn instant(&self) -> Timestamp {
        // Every year that `due` may have is within the range of a timestamp.
        self.time_zone.to_timestamp(self.due.0).unwrap_or_default()
    }

    pub fn penalises(&self) -> bool {
        self.penalty.is_some() || self.max_days_late.is_some()
    }

    /// Slip days are not wasted where lateness costs nothing, and no other attempt would count.
    pub fn takes_slip_days(&self) -> bool {
        let is_enforced = self.penalises() || self.attempt == AttemptRule::OnTime;
        is_enforced && self.max_slip_days != Some(0)
    }
}

impl Amount {
    /// `base` is what a percentage is taken of.
    pub fn of(self, base: Points) -> Points {
        match self {
            Self::Points(points) => points,
            Self::Percent(percent) => base * (percent / 100.0),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write points, like 5, or a share, like \"10%\"")]
enum TypedAmount {
    Points(f64),
    Percent(String),
}

impl TryFrom<TypedAmount> for Amount {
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

fn time_zone<'de, D: Deserializer<'de>>(input: D) -> Result<Option<TimeZone>, D::Error> {
    let name = String::deserialize(input)?;
    let parser = jiff::fmt::temporal::DateTimeParser::new();
    parser.parse_time_zone(name.trim()).map(Some).map_err(|_| {
        D::Error::custom(format!(
            "{name:?} is not a time zone that this machine knows; write one like \"Asia/Taipei\" (needs tzdata) or \"+08:00\""
        ))
    })
}
