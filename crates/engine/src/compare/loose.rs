//! The comparisons for programs that talk to people, whose wording is their own.

use std::io::{self, Read};

use model::text::Source;

use super::contains::LongerAnswers;
use super::foreign_checker::ForeignChecker;
use super::letter_case::LetterCase;
use super::lexer::{Numbers, as_shown, has_number};
use super::matcher::{Matcher, check_syntax, compiled};
use super::number::is_same_number;
use super::quoting::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loose {
    /// Holds each expected line, in order, as whole words and numbers.
    Contains,
    /// Has the same numbers in the same order. Where none is expected, it holds the words.
    Numbers,
    /// The expected text is a pattern for the whole output.
    Pattern,
    Anything,
    ForeignChecker(ForeignChecker),
}

impl Loose {
    /// Why `actual` is wrong, in one printable line.
    pub fn fault(self, expected: &dyn Source, actual: &dyn Source) -> io::Result<Option<String>> {
        match self {
            Self::Contains => LongerAnswers::default().missing_line(expected, actual),
            Self::Numbers => match wrong_number(expected, actual)? {
                None if !has_number(expected)? => Self::Contains.fault(expected, actual),
                fault => Ok(fault),
            },
            Self::Pattern => {
                let (text, output) = (read(expected)?, read(actual)?);
                let pattern = pattern(&text).map_err(io::Error::other)?;
                // A pattern may ask for a colour or a CR, so the very bytes come first.
                let is_match =
                    pattern.is_match(&output) || pattern.is_match(as_shown(output).as_bytes());
                let shown = || quoted(&String::from_utf8_lossy(&text));
                Ok((!is_match)
                    .then(|| format!("the output does not match the pattern {}", shown())))
            }
            Self::Anything => Ok(None),
            Self::ForeignChecker(how) => {
                let (text, output) = (read(expected)?, read(actual)?);
                let got = quoted(&String::from_utf8_lossy(&output));
                let lack = how.lack(&String::from_utf8_lossy(&text), output);
                Ok(lack.map_err(io::Error::other)?.map(|(demand, text)| {
                    format!("the output should {demand} {}, but is {got}", quoted(&text))
                }))
            }
        }
    }

    /// Like [`Self::fault`], where `ignore_case` may be set.
    pub(super) fn fault_with(
        self,
        letter_case: LetterCase,
        expected: &dyn Source,
        actual: &dyn Source,
    ) -> io::Result<Option<String>> {
        if self == Self::Pattern {
            let pattern = [letter_case.pattern_flag().as_bytes(), &read(expected)?].concat();
            return self.fault(&pattern, actual);
        }
        self.fault(&letter_case.folded(expected), &letter_case.folded(actual))
    }

    /// Why `expected` cannot serve, and the fix.
    pub(crate) fn fault_of_expected(self, expected: &dyn Source) -> io::Result<Option<String>> {
        Ok(match self {
            Self::Pattern => pattern(&read(expected)?).err(),
            Self::ForeignChecker(how) => {
                (how.lack(&String::from_utf8_lossy(&read(expected)?), Vec::new())).err()
            }
            _ => None,
        })
    }
}

fn read(source: &dyn Source) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.open()?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// White space at the end counts on neither side.
fn pattern(text: &[u8]) -> Result<Matcher, String> {
    let text = str::from_utf8(text).map_err(|_| "it is not UTF-8; save it in that encoding")?;
    let bare = text.trim_ascii_end();
    // A space after a backslash is asked for.
    let escapes = bare.len() - bare.trim_end_matches('\\').len();
    let is_escaped = escapes % 2 == 1 && text[bare.len()..].starts_with([' ', '\t']);
    let text = &text[..bare.len() + usize::from(is_escaped)];
    // Alone first, as `a)(b` would be a pattern within the brackets.
    (check_syntax(text).and_then(|()| compiled(&format!(r"(?mR)\A(?:{text})\s*\z")))).map_err(|cause| {
        format!("it is no pattern ({cause}); put a `\\` before each of ()[]{{}}*+?.|^$ that means itself")
    })
}

fn wrong_number(expected: &dyn Source, actual: &dyn Source) -> io::Result<Option<String>> {
    let (mut expected, mut output) = (Numbers::new(expected)?, Numbers::new(actual)?);
    let has = |(got, line): (&str, u64)| format!("line {line} has {}", quoted(got));
    let mut count = 0u64;
    while let Some((wanted, _)) = expected.take()? {
        count += 1;
        let fault = match output.take()? {
            Some((got, _)) if is_same_number(wanted, got) => continue,
            Some(got) => has(got),
            None => "the output has no more".to_owned(),
        };
        let wanted = quoted(wanted);
        return Ok(Some(format!(
            "number {count} should be {wanted}, but {fault}"
        )));
    }
    let surplus = output.take()?.map(has);
    Ok(surplus.map(|it| it + " after the last expected number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(how: Loose, rows: &[(&str, &str, bool)]) {
        for &(expected, actual, is_right) in rows {
            let fault = how.fault(&expected.as_bytes(), &actual.as_bytes()).unwrap();
            assert_eq!(
                fault.is_none(),
                is_right,
                "{expected:?} {actual:?} {fault:?}"
            );
        }
    }

    #[test]
    fn contains_finds_whole_words_and_numbers_in_order() {
        check(
            Loose::Contains,
            &[
                ("7", "Enter a, b: The sum is 7.\n", true),
                ("7", "17", false),
                ("7", "-7", false),
                ("7", "7.5", false),
                ("7", "0.7 .7 70 7e3 x7", false),
                ("7.5%", "Enter a fraction7.5%\n", true),
                ("7\n7", "Enter a number7", false),
                ("7", "Enter a number17", false),
                ("1", "Enter num1: 5", false),
                ("7", "x=7kg", true),
                ("7", "和为7。", true),
                ("7", "10-7", true),
                ("-7", "10-7", false),
                ("-7", "is: -7", true),
                ("7", "well...7", true),
                ("7", "Enter a...-7", false),
                ("-7", "It is (in m)-7", true),
                ("-7", "is-7", true),
                ("prime", "primes", false),
                ("olá", "olás", false),
                ("Sum: 7", "Sum:7", true),
                ("Sum: 7", "Sum:\n7", false),
                ("a\nb", "a b", true),
                ("a\nb", "b\na", false),
                ("a\na", "a", false),
                ("\na\n\nb\n", "a\r\nx\nb", true),
                ("a b", "a x b", false),
                ("yes", "Yes", false),
                ("", "", true),
                ("a", "", false),
                ("$50.00", "-$50.00", false),
                ("50.00", "Total: \u{2212}€50.00", false),
                ("-$50.00", "Total: $-50.00", true),
                ("$50.00", "Tea - $50.00", true),
                ("7", "\u{2212}7 \u{2013}7", false),
                (
                    "7",
                    "7,500 or 1,7 or 7/2 or 1/7 or 2^7 or 7² or 1.2.7",
                    false,
                ),
                ("500", "1,500.25 or 1,500,000", false),
                ("7", "7,5 then 7", true),
                ("7", "3,7,9", true),
                ("7", "(3,7)", true),
                ("7", "Case 1:7, done", true),
                ("3\n7", "3,7", true),
                ("3, 7", "3,7", true),
                ("100\n200\n300", "100,200,300", true),
                ("7", "\x1b[32m7\x1b[0m", true),
                ("32", "\x1b[32m7\x1b[0m", false),
                ("is 7", "is \x1b[1m7\x1b[m", true),
                ("7", "-\x1b[31m7", false),
                ("olá", "ola\u{301}", true),
            ],
        );
    }

    #[test]
    fn a_part_of_another_answer_is_not_the_answer() {
        let expected = [
            "prime",
            "not prime",
            "found",
            "found twice",
            "Result: found",
            "7",
            "7 left",
        ];
        let rivals = LongerAnswers::among(&expected.map(str::to_owned));
        for (expected, output, is_right) in [
            ("prime", "9 is not prime", false),
            ("prime", "Not  prime!", false),
            ("prime", "9 is not a prime number", false),
            ("prime", "7 is prime", true),
            ("prime", "prime or not: prime", true),
            ("prime", "prime or not\nprime", true),
            ("not prime", "9 is not prime", true),
            ("prime\nnot prime", "not prime\nnot prime", false),
            ("prime\nnot prime", "prime, not prime", true),
            ("found", "found twice", false),
            ("found", "Result: found", true),
            ("7", "7 left", true),
        ] {
            assert_eq!(rivals.holds(output, expected), is_right, "{output:?}");
        }
    }

    #[test]
    fn a_prompt_in_latin_1_does_not_hide_the_answer() {
        let output = b"N\xfamero: m\xc3\xa9dia 7\r\nfim\r\n";
        for (how, expected) in [
            (Loose::Contains, "média 7\nfim"),
            (Loose::Pattern, ".*média 7\nfim"),
            (Loose::Pattern, "Número: (?s).*"),
        ] {
            let fault = how.fault(&expected.as_bytes(), &output.as_slice());
            assert_eq!(fault.unwrap(), None, "{expected}");
        }
    }

    #[test]
    fn numbers_are_compared_by_value_whatever_surrounds_them() {
        check(
            Loose::Numbers,
            &[
                ("Sum: 7\n2.5", "sum=7.00, mean 2.50.", true),
                ("7", "7 7", false),
                ("7 8", "8 7", false),
                ("7 8", "7", false),
                ("-7", "7", false),
                ("0", "-0.0", true),
                ("1 2", "[1,2]", true),
                ("1000", "1e3", true),
                ("3 7", "3-7", true),
                ("9007199254740993", "9007199254740992", false),
                ("0.5", "is .5", true),
                ("impossible", "", false),
                ("impossible", "possible", false),
                ("impossible", "That is impossible!", true),
                ("impossible", "impossible: 0", false),
                ("", "no digits", true),
                ("$50.00", "-$50.00", false),
                ("-50", "Balance: -R$ 50.00", true),
                ("5 10", "$5-$10", true),
                ("7", "\u{2212}7", false),
                ("-7", "\u{2212}7", true),
                ("7", "\x1b[1;32m7\x1b[0m", true),
                ("1e999", "1e998", false),
                ("7", "R$7", true),
            ],
        );
    }

    #[test]
    fn a_pattern_covers_the_whole_output_in_linear_time() {
        let many = "a".repeat(200_000) + "!";
        check(
            Loose::Pattern,
            &[
                ("Sum: \\d+\n", "Sum: 12 \n\n", true),
                ("Sum: 7 \t\n \n", "Sum: 7\n", true),
                ("7\\ \n", "7 \n", true),
                ("7\\ \n", "7\n", false),
                ("7\\\\ \n", "7\\", true),
                ("a\nb\n", "a\r\nb\r\n", true),
                ("a\\r\\nb", "a\r\nb", true),
                ("a\\r\\nb", "a\nb", false),
                ("Sum: 7", "\u{feff}Sum: \x1b[32m7\x1b[0m\n", true),
                ("7", "17", false),
                ("a|b", "ab", false),
                ("\\d", "\\d", false),
                ("^a$\n^b$", "a\nb\n", true),
                ("(?s).*is 7\\b.*", "Enter:\nIt is 7.\nBye", true),
                ("(a+)+", &many, false),
            ],
        );
        for broken in ["a)(b", "(?=a)", "[", "(a{1000}){1000}{1000}"] {
            let fault = Loose::Pattern
                .fault_of_expected(&broken.as_bytes())
                .unwrap();
            assert!(fault.unwrap().starts_with("it is no pattern"), "{broken}");
        }
    }
}
