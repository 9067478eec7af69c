//! The ways to compare, as settings spell them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

/// What counts as the same output. Identical bytes always do.
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    /// Ignores white space at the end of a line, and blank lines at the end.
    Lines,
    Exact,
    /// Ignores all spacing.
    Tokens,
    /// Like `Tokens`, and accepts a number within this absolute or relative error.
    Float(f64),
    /// The default output validator of Kattis problem packages.
    Kattis(KattisFlags),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KattisFlags {
    pub case_sensitive: bool,
    pub space_change_sensitive: bool,
    pub float_absolute_tolerance: Option<f64>,
    pub float_relative_tolerance: Option<f64>,
}

const KATTIS_FLAGS: [&str; 5] = [
    "case_sensitive",
    "space_change_sensitive",
    "float_tolerance",
    "float_absolute_tolerance",
    "float_relative_tolerance",
];

/// No tolerance is NaN.
impl Eq for Comparison {}

impl Hash for Comparison {
    /// As the settings spell it, since a tolerance has no hash.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.to_string().hash(hasher);
    }
}

impl KattisFlags {
    /// A repeated tolerance replaces the earlier one, as when a group adds to a package's flags.
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut flags = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = || tolerance(words.next(), &format!("{word} 1e-6")).map(Some);
            match word.to_ascii_lowercase().as_str() {
                "case_sensitive" => flags.case_sensitive = true,
                "space_change_sensitive" => flags.space_change_sensitive = true,
                "float_absolute_tolerance" => flags.float_absolute_tolerance = value()?,
                "float_relative_tolerance" => flags.float_relative_tolerance = value()?,
                "float_tolerance" => {
                    flags.float_absolute_tolerance = value()?;
                    flags.float_relative_tolerance = flags.float_absolute_tolerance;
                }
                _ => {
                    return Err(format!(
                        "{word:?} is not a flag of the default Kattis validator; choose from {}",
                        KATTIS_FLAGS.join(", ")
                    ));
                }
            }
        }
        Ok(flags)
    }
}

fn tolerance(word: Option<&str>, example: &str) -> Result<f64, String> {
    let word = word.map(str::trim).filter(|word| !word.is_empty());
    let word = word.ok_or_else(|| format!("a tolerance is missing; write it like `{example}`"))?;
    word.parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| {
            format!("{word:?} is not a tolerance; write a number from 0 up, like `{example}`")
        })
}

impl FromStr for Comparison {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (name, rest) = text
            .split_once(|c: char| c == ':' || c.is_whitespace())
            .unwrap_or((text, ""));
        let rest = rest.trim_start().trim_start_matches(':');
        match name.to_ascii_lowercase().as_str() {
            "lines" if rest.is_empty() => Ok(Self::Lines),
            "exact" if rest.is_empty() => Ok(Self::Exact),
            "tokens" if rest.is_empty() => Ok(Self::Tokens),
            "float" => tolerance(Some(rest), "float:1e-6").map(Self::Float),
            "kattis" => {
                let words: Vec<String> = rest.split_whitespace().map(str::to_owned).collect();
                KattisFlags::parse(&words).map(Self::Kattis)
            }
            _ => Err(format!(
                "{text:?} is not a comparison; choose `lines`, `exact`, `tokens`, \
                 `float:EPS` (like `float:1e-6`) or `kattis [FLAGS]`"
            )),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Lines => f.write_str("lines"),
            Self::Exact => f.write_str("exact"),
            Self::Tokens => f.write_str("tokens"),
            Self::Float(tolerance) => write!(f, "float:{tolerance:e}"),
            Self::Kattis(flags) if *flags == KattisFlags::default() => f.write_str("kattis"),
            Self::Kattis(flags) => write!(f, "kattis {flags}"),
        }
    }
}

impl fmt::Display for KattisFlags {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = Vec::new();
        if self.case_sensitive {
            words.push("case_sensitive".to_owned());
        }
        if self.space_change_sensitive {
            words.push("space_change_sensitive".to_owned());
        }
        match (self.float_absolute_tolerance, self.float_relative_tolerance) {
            (Some(absolute), Some(relative)) if absolute == relative => {
                words.push(format!("float_tolerance {absolute:e}"));
            }
            (absolute, relative) => {
                words.extend(absolute.map(|value| format!("float_absolute_tolerance {value:e}")));
                words.extend(relative.map(|value| format!("float_relative_tolerance {value:e}")));
            }
        }
        f.write_str(&words.join(" "))
    }
}
