//! Numbers within a tolerance.

/// A longer token is text. The exact decimal form of any `f64` is shorter.
pub const MAX_NUMBER_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Tolerance {
    /// Absolute or relative, on decimal numbers.
    Either(f64),
    /// With the syntax and the arithmetic of problemtools' validator.
    Kattis {
        absolute: Option<f64>,
        relative: Option<f64>,
    },
}

impl Tolerance {
    /// Infinities and NaN are not numbers, so they compare as text.
    pub fn parse(self, token: &[u8]) -> Option<f64> {
        if token.len() > MAX_NUMBER_BYTES {
            return None;
        }
        let token = str::from_utf8(token).ok()?;
        let value = match self {
            Self::Either(_) => token.parse().ok(),
            Self::Kattis { .. } => token.parse().ok().or_else(|| like_scanf(token)),
        };
        value.filter(|value| value.is_finite())
    }

    /// Whether two words are different whole numbers, which no rounding explains.
    pub fn refuses_as_counts(self, expected: &[u8], actual: &[u8]) -> bool {
        let both = whole_number(expected).zip(whole_number(actual));
        matches!(self, Self::Either(_)) && both.is_some_and(|(one, other)| one != other)
    }

    pub fn accepts(self, expected: f64, actual: f64) -> bool {
        let error = (expected - actual).abs();
        match self {
            Self::Either(tolerance) => {
                let allowed = tolerance * expected.abs().max(1.0);
                // 0.100001 is within 1e-6 of 0.1, though their nearest doubles are not.
                let rounding = f64::EPSILON * expected.abs().max(actual.abs()).max(allowed);
                error <= allowed + (2.0 * rounding).min(allowed / 1000.0)
            }
            Self::Kattis { absolute, relative } => {
                absolute.is_some_and(|tolerance| error <= tolerance)
                    || relative.is_some_and(|tolerance| error <= tolerance * expected.abs())
            }
        }
    }
}

/// Whole numbers may have more digits than an `f64` tells apart.
pub fn is_same_number(one: &str, other: &str) -> bool {
    let value = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite());
    one == other
        || match whole_number(one.as_bytes()).zip(whole_number(other.as_bytes())) {
            Some((one, other)) => one == other,
            None => value(one).is_some_and(|one| Some(one) == value(other)),
        }
}

/// Whether it is below zero, and its digits.
fn whole_number(token: &[u8]) -> Option<(bool, &[u8])> {
    let digits = token.strip_prefix(b"-").or(token.strip_prefix(b"+"));
    let digits = digits.unwrap_or(token);
    digits.iter().all(u8::is_ascii_digit).then_some(())?;
    let digits = &digits[digits.iter().take_while(|digit| **digit == b'0').count()..];
    Some((token.starts_with(b"-") && !digits.is_empty(), digits))
}

/// What glibc's `scanf` reads besides decimal numbers: hexadecimal ones, and unfinished ones such
/// as `1e+` and `0x.`.
fn like_scanf(token: &str) -> Option<f64> {
    let unsigned = token.strip_prefix(['+', '-']).unwrap_or(token);
    let sign = if token.starts_with('-') { -1.0 } else { 1.0 };
    match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", ".")) => Some(0.0),
        Some(("0x" | "0X", rest)) => Some(sign * hexadecimal(finished(rest, ['p', 'P']))?),
        _ => finished(token, ['e', 'E']).parse().ok(),
    }
}

/// Without an exponent that has no digits.
fn finished(number: &str, exponent_letters: [char; 2]) -> &str {
    match number.split_once(exponent_letters) {
        Some((significand, "" | "+" | "-")) => significand,
        _ => number,
    }
}

/// The `1.8p3` of C's `0x1.8p3`.
fn hexadecimal(number: &str) -> Option<f64> {
    let (digits, exponent) = number.split_once(['p', 'P']).unwrap_or((number, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if whole.len() + fraction.len() == 0 || !exponent_digits.bytes().all(|b| b.is_ascii_digit()) {
        return None;
    }
    let mut exponent = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits past the precision matter only to break a tie in rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4.0;
        }
    }
    // In two halves, as the power alone may be out of range where the product is not.
    let exponent = exponent.clamp(-2000.0, 2000.0) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
