//! How Moodle's Virtual Programming Lab compares. The form of an answer says which way it wants.

use super::cursor::is_space;
use super::foreign_pattern::posix;
use super::matcher::Matcher;

/// Separates the answers of a case that has several.
pub const NEXT_ANSWER: &str = "\noutput=";
const TOLERANCE: f64 = 1e-4;

pub enum Answer<'a> {
    Exact {
        text: &'a str,
        is_end: bool,
    },
    Pattern(Matcher),
    Numbers {
        all: Vec<Number>,
        is_end: bool,
    },
    /// The output's last words.
    Words(Vec<Vec<u8>>),
}

#[derive(Clone, Copy)]
pub enum Number {
    Whole(i64),
    Real(f64),
}

pub fn answers(expected: &str) -> Result<Vec<Answer<'_>>, String> {
    expected.split(NEXT_ANSWER).map(Answer::read).collect()
}

/// As VPL takes it from the terminal.
pub fn without_returns(mut output: Vec<u8>) -> Vec<u8> {
    if output.contains(&b'\n') {
        output.retain(|&byte| byte != b'\r');
    }
    let line_feed = |byte| if byte == b'\r' { b'\n' } else { byte };
    output.into_iter().map(line_feed).collect()
}

impl<'a> Answer<'a> {
    fn read(typed: &'a str) -> Result<Self, String> {
        let is_gap = |c: char| u8::try_from(c).is_ok_and(is_space);
        let typed = typed.trim_matches(is_gap);
        let is_end = typed.starts_with('*');
        let quoted = typed[usize::from(is_end)..].strip_prefix('"');
        if let Some(text) = quoted.and_then(|rest| rest.strip_suffix('"'))
            && !(is_end && text.is_empty())
        {
            return Ok(Self::Exact { text, is_end });
        }
        if let Some((text, flags)) = (typed.strip_prefix('/'))
            .filter(|rest| rest.len() > 1)
            .and_then(|rest| rest.rsplit_once('/'))
        {
            if !flags.chars().all(|flag| "im ".contains(flag)) {
                return Err("its flags may only be `i` and `m`".into());
            }
            return posix(text.as_bytes(), flags.contains('i'), flags.contains('m'))
                .map(Self::Pattern);
        }
        let mut parts = typed.split(|c| is_gap(c) || c == '*');
        Ok(
            if parts.all(|part| part.is_empty() || number(part).is_some()) {
                let all = numbers(typed.as_bytes());
                Self::Numbers { all, is_end }
            } else {
                Self::Words(words(typed.as_bytes()).map(<[u8]>::to_vec).collect())
            },
        )
    }

    pub fn accepts(&self, output: &[u8]) -> bool {
        match self {
            Self::Exact { text, is_end } => {
                let may_drop_line_feed = !text.is_empty() && !text.ends_with('\n');
                let shorter = output.strip_suffix(b"\n").filter(|_| may_drop_line_feed);
                let output = shorter.unwrap_or(output);
                output.ends_with(text.as_bytes()) && (*is_end || output.len() == text.len())
            }
            Self::Pattern(pattern) => {
                pattern.is_match(output.split(|&byte| byte == 0).next().unwrap_or_default())
            }
            Self::Numbers { all, is_end } => {
                let got = numbers(output);
                let mut pairs = all.iter().rev().zip(got.iter().rev());
                (got.len() == all.len() || *is_end && got.len() > all.len())
                    && pairs.all(|(wanted, got)| wanted.accepts(*got))
            }
            Self::Words(wanted) => {
                let mut got = words(output).rev();
                (wanted.iter().rev())
                    .all(|word| got.next().is_some_and(|got| got.eq_ignore_ascii_case(word)))
            }
        }
    }

    /// What it asks of the output.
    pub(crate) fn demand(&self) -> &'static str {
        match self {
            Self::Exact { is_end: false, .. } => "be exactly",
            Self::Exact { .. } => "end exactly with",
            Self::Pattern(_) => "match",
            Self::Numbers { is_end: false, .. } => "have just the numbers",
            Self::Numbers { .. } => "end with the numbers",
            Self::Words(_) => "end with the words",
        }
    }
}

impl Number {
    fn accepts(self, got: Self) -> bool {
        let (wanted, got) = match (self, got) {
            (Self::Whole(wanted), Self::Whole(got)) => return wanted == got,
            (Self::Whole(_), Self::Real(_)) => return false,
            (Self::Real(wanted), Self::Whole(got)) => (wanted, got as f64),
            (Self::Real(wanted), Self::Real(got)) => (wanted, got),
        };
        let scale = if wanted == 0.0 { 1.0 } else { wanted };
        ((wanted - got) / scale).abs() < TOLERANCE
    }
}

/// VPL takes whatever a C++ stream reads to its end. So `-` and `1e` are 0, and `5.` is not whole.
fn number(word: &str) -> Option<Number> {
    let unsigned = |text| str::strip_prefix(text, ['+', '-']).unwrap_or(text);
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let size = unsigned(word);
    if is_digits(size) {
        let beyond = match word {
            "+" | "-" => 0,
            _ if word.starts_with('-') => i64::MIN,
            _ => i64::MAX,
        };
        return Some(Number::Whole(word.parse().unwrap_or(beyond)));
    }
    if let Ok(value) = word.parse::<f64>()
        && !size.starts_with(char::is_alphabetic)
    {
        return Some(Number::Real(value.clamp(f64::MIN, f64::MAX)));
    }
    let lacks_exponent = (size.split_once(['e', 'E']))
        .is_some_and(|(_, exponent)| unsigned(exponent).is_empty())
        && format!("{word}0").parse::<f64>().is_ok();
    (lacks_exponent || matches!(word, "+." | "-.")).then_some(Number::Real(0.0))
}

fn numbers(text: &[u8]) -> Vec<Number> {
    let runs = text.split(|byte| !matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'));
    let words =
        runs.filter_map(|run| Some(str::from_utf8(run).ok()?.trim_start_matches(['e', 'E'])));
    words
        .filter(|word| !word.is_empty())
        .filter_map(number)
        .collect()
}

fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use model::text::pattern;

    use super::*;

    #[test]
    fn a_number_is_what_a_stream_reads_to_its_end() {
        let whole = pattern!(r"^[+-]?\d*$");
        let real = pattern!(r"^(?:[+-]\.|[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d*)?)$");
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["1", "25", ".", "+", "-", "e", "E", "inf", "nan"];
        for length in (1..7).cycle().take(20_000) {
            let word = String::from_iter((0..length).filter_map(|_| random.choice(parts)));
            match number(&word) {
                Some(Number::Whole(_)) => assert!(whole.is_match(&word), "{word}"),
                Some(Number::Real(value)) => {
                    assert!(real.is_match(&word), "{word}");
                    assert_eq!(
                        value,
                        word.parse().unwrap_or(0f64).clamp(f64::MIN, f64::MAX)
                    );
                }
                None => assert!(!whole.is_match(&word) && !real.is_match(&word), "{word}"),
            }
        }
    }
}
