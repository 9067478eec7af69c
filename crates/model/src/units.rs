//! Quantities, and how users type and read them.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// An amount of memory or output. MB and MiB both mean 2^20, as on judges.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Bytes(pub u64);

impl Bytes {
    pub const fn kib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 10))
    }

    pub const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 20))
    }

    pub const fn whole_kib(self) -> u64 {
        self.0 >> 10
    }

    pub const fn whole_mib(self) -> u64 {
        self.0 >> 20
    }
}

impl Add for Bytes {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Bytes {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shift, unit) = [(30, "GB"), (20, "MB"), (10, "KB")]
            .into_iter()
            .find(|(shift, _)| self.0 >> shift > 0)
            .unwrap_or((0, "B"));
        let count = self.0 as f64 / (1u64 << shift) as f64;
        f.pad(&format!("{} {unit}", rounded(count, 1)))
    }
}

impl FromStr for Bytes {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let scale = |unit: &str| match unit {
            "b" => Some(1.0),
            "k" | "kb" | "kib" => Some(1024.0),
            "m" | "mb" | "mib" => Some(1024f64.powi(2)),
            "g" | "gb" | "gib" => Some(1024f64.powi(3)),
            _ => None,
        };
        quantity(text, scale)
            .filter(|bytes| (1.0..=1024f64.powi(4)).contains(bytes))
            .map(|bytes| Self(bytes as u64))
            .ok_or_else(|| {
                format!("{text:?} is not a size from 1B to 1024GB; write a number and a unit, like \"32MB\"")
            })
    }
}

/// A span of time as users type it: `1s`, `500ms`, `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeSpan(pub Duration);

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = self.0.as_secs_f64() * 1000.0;
        f.pad(&match ms {
            ..10.0 => format!("{} ms", rounded(ms, 1)),
            10.0..999.5 => format!("{} ms", rounded(ms, 0)),
            _ => format!("{} s", rounded(ms / 1000.0, 2)),
        })
    }
}

impl FromStr for TimeSpan {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let scale = |unit: &str| match unit {
            "ms" => Some(0.001),
            "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
            "m" | "min" | "minute" | "minutes" => Some(60.0),
            _ => None,
        };
        quantity(text, scale)
            .filter(|seconds| (0.001..=3600.0).contains(seconds))
            .map(|seconds| Self(Duration::from_secs_f64(seconds)))
            .ok_or_else(|| {
                format!("{text:?} is not a time from 1ms to 60m; write a number and a unit, like \"1s\" or \"500ms\"")
            })
    }
}

fn quantity(text: &str, scale: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    Some(number.trim().parse::<f64>().ok()? * scale(unit)?)
}

fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (value * scale).round() / scale + 0.0
}

/// A score, or part of one. Shown to two decimals.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
pub struct Points(pub f64);

impl Points {
    pub const ZERO: Self = Self(0.0);

    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }
}

impl Hash for Points {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.to_bits().hash(hasher);
    }
}

impl Add for Points {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        [self, other].into_iter().sum()
    }
}

impl Sub for Points {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Points {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl Sum for Points {
    /// Rounded, so that seven shares of 15/7 make 15.
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(rounded(parts.map(|part| part.0).sum(), 6))
    }
}

impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&rounded(self.0, 2).to_string())
    }
}

impl Serialize for Points {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && self.0.fract() == 0.0 && self.0.abs() < 1e15 {
            serializer.serialize_i64(self.0 as i64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl JsonSchema for Points {
    fn schema_name() -> Cow<'static, str> {
        "Points".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number", "minimum": 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_typed() {
        for text in ["32MB", "32 MiB", "32m", " 32mb ", "32768KB"] {
            assert_eq!(text.parse(), Ok(Bytes::mib(32)), "{text}");
        }
        for text in ["32", "-1MB", "0MB", "MB", "1e99GB", "nanMB", "1,5GB"] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
        assert_eq!(Bytes::kib(3320).to_string(), "3.2 MB");
    }

    #[test]
    fn times_are_read_as_typed() {
        for text in ["1.5s", "1500ms", "1.5", "1.5 S"] {
            assert_eq!(text.parse(), Ok(TimeSpan(Duration::from_millis(1500))));
        }
        for text in ["0s", "-1s", "fast", "1h", "inf"] {
            assert!(text.parse::<TimeSpan>().is_err(), "{text}");
        }
    }

    #[test]
    fn shares_add_up_to_the_whole() {
        let total: Points = std::iter::repeat_n(Points(15.0 / 7.0), 7).sum();
        assert_eq!(serde_json::to_string(&total).unwrap(), "15");
    }
}
