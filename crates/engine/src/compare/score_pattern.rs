//! Finds the score that a course's own driver prints.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

/// A regular expression with one group for the points, or with a second for their maximum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScorePattern {
    text: String,
    gives_maximum: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrintedScore {
    pub points: f64,
    pub out_of: Option<f64>,
}

impl ScorePattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn gives_maximum(&self) -> bool {
        self.gives_maximum
    }

    /// From the last match. None if there is none, or its groups are not numbers.
    pub(crate) fn find(&self, output: &[u8]) -> Option<PrintedScore> {
        let groups = compile(&self.text).ok()?.captures_iter(output).last()?;
        let number = |index: usize| {
            let text = str::from_utf8(groups.get(index)?.as_bytes()).ok()?;
            text.trim()
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
        };
        let out_of = if self.gives_maximum() {
            Some(number(2).filter(|&maximum| maximum > 0.0)?)
        } else {
            None
        };
        Some(PrintedScore {
            points: number(1)?,
            out_of,
        })
    }
}

impl FromStr for ScorePattern {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let regex = compile(typed)
            .map_err(|error| format!("this is not a regular expression; fix it\n{error}"))?;
        // The whole match counts as a group too.
        if !matches!(regex.captures_len(), 2 | 3) {
            return Err(r"write one group for the points, or a second for their maximum, as in 'Score = (\d+)/(\d+)'".into());
        }
        Ok(Self {
            text: typed.to_owned(),
            gives_maximum: regex.captures_len() == 3,
        })
    }
}

fn compile(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str, output: &str) -> Option<(f64, Option<f64>)> {
        let score = pattern
            .parse::<ScorePattern>()
            .unwrap()
            .find(output.as_bytes())?;
        Some((score.points, score.out_of))
    }

    #[test]
    fn the_last_match_counts_and_must_hold_numbers() {
        let share = r"^Score = (\S+)/(\S+)$";
        assert_eq!(
            find(share, "Score = 9/9\r\nScore = 1.5/9\r\nbye"),
            Some((1.5, Some(9.0)))
        );
        assert_eq!(find(r"got (-?\d+)", "got -2"), Some((-2.0, None)));
        for output in [
            "",
            "Score = 1/0",
            "Score = nan/9",
            "Score = 9/9\nScore = x/9",
        ] {
            assert_eq!(find(share, output), None, "{output}");
        }
        for wrong in ["Score", "(a)(b)(c)", "(a"] {
            assert!(wrong.parse::<ScorePattern>().is_err(), "{wrong}");
        }
    }
}
