//! The ways to compare, as settings spell them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::str::FromStr;

use super::foreign_checker::ForeignChecker;
use super::loose::Loose;

/// What counts as the same output.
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
    Loose(Loose),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KattisFlags {
    pub case_sensitive: bool,
    pub space_change_sensitive: bool,
    pub float_absolute_tolerance: Option<f64>,
    pub float_relative_tolerance: Option<f64>,
}

/// Those that take no value.
const NAMED: [(&str, Comparison); 11] = [
    ("lines", Comparison::Lines),
    ("exact", Comparison::Exact),
    ("tokens", Comparison::Tokens),
    ("contains", Comparison::Loose(Loose::Contains)),
    ("numbers", Comparison::Loose(Loose::Numbers)),
    ("regex", Comparison::Loose(Loose::Pattern)),
    ("none", Comparison::Loose(Loose::Anything)),
    ("vpl", Comparison::of(ForeignChecker::Vpl)),
    (
        "classroom:exact",
        Comparison::of(ForeignChecker::ClassroomExact),
    ),
    (
        "classroom:included",
        Comparison::of(ForeignChecker::ClassroomIncluded),
    ),
    (
        "classroom:regex",
        Comparison::of(ForeignChecker::ClassroomPattern),
    ),
];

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
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        discriminant(self).hash(hasher);
        match self {
            Self::Lines | Self::Exact | Self::Tokens => {}
            Self::Loose(loose) => loose.hash(hasher),
            Self::Float(tolerance) => tolerance.to_bits().hash(hasher),
            Self::Kattis(flags) => {
                flags
                    .float_absolute_tolerance
                    .map(f64::to_bits)
                    .hash(hasher);
                flags
                    .float_relative_tolerance
                    .map(f64::to_bits)
                    .hash(hasher);
                (flags.case_sensitive, flags.space_change_sensitive).hash(hasher);
            }
        }
    }
}

/// As the settings spell it.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(tolerance) => write!(f, "float:{tolerance:e}"),
            Self::Kattis(flags) => write!(f, "kattis{flags}"),
            _ => match NAMED.iter().find(|(_, named)| named == self) {
                Some((name, _)) => f.write_str(name),
                None => Ok(()),
            },
        }
    }
}

/// Each flag that is set, after a space.
impl fmt::Display for KattisFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.case_sensitive {
            f.write_str(" case_sensitive")?;
        }
        if self.space_change_sensitive {
            f.write_str(" space_change_sensitive")?;
        }
        if let Some(tolerance) = self.float_absolute_tolerance {
            write!(f, " float_absolute_tolerance {tolerance:e}")?;
        }
        if let Some(tolerance) = self.float_relative_tolerance {
            write!(f, " float_relative_tolerance {tolerance:e}")?;
        }
        Ok(())
    }
}

impl Comparison {
    pub const fn of(tool: ForeignChecker) -> Self {
        Self::Loose(Loose::ForeignChecker(tool))
    }

    /// Whether it gives another tool's verdicts, which no setting may change.
    pub(crate) fn is_foreign(&self) -> bool {
        matches!(self, Self::Loose(Loose::ForeignChecker(_)))
    }

    /// Whether output that is the expected file, byte for byte, is right.
    pub(crate) fn accepts_expected(&self) -> bool {
        use ForeignChecker::{ClassroomPattern, Vpl};
        !matches!(
            self,
            Self::Loose(Loose::Pattern | Loose::ForeignChecker(Vpl | ClassroomPattern))
        )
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
        let plain = text.trim_end_matches(':');
        if let Some((_, named)) = NAMED
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(plain))
        {
            return Ok(named.clone());
        }
        let (name, rest) = text
            .split_once(|c: char| c == ':' || c.is_whitespace())
            .unwrap_or((text, ""));
        let rest = rest.trim_start().trim_start_matches(':');
        match name.to_ascii_lowercase().as_str() {
            "float" => match tolerance(Some(rest), "float:1e-6")? {
                error @ ..1.0 => Ok(Self::Float(error)),
                // Either the exponent lacks its minus, or it is a number of decimals.
                error => {
                    let decimals = if error < 16.0 && !rest.contains(['e', 'E']) {
                        error
                    } else {
                        error.log10()
                    };
                    Err(format!(
                        "{text:?} lets a number be off by its own size, so nearly all would pass; write `float:1e-{:.0}`",
                        decimals.max(1.0)
                    ))
                }
            },
            "kattis" => {
                let words: Vec<String> = rest.split_whitespace().map(str::to_owned).collect();
                KattisFlags::parse(&words).map(Self::Kattis)
            }
            _ => Err(format!(
                "{text:?} is not a comparison; choose `lines`, `exact`, `tokens`, `contains`, `numbers`, `regex`, `none`, \
                 `float:EPS` (like `float:1e-6`) or `kattis [FLAGS]`"
            )),
        }
    }
}
