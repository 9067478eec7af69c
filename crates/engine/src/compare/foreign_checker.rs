//! The comparisons of other graders, so that an imported course keeps its verdicts.

use super::foreign_pattern::javascript;
use super::vpl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignChecker {
    Vpl,
    ClassroomExact,
    ClassroomIncluded,
    ClassroomPattern,
}

impl ForeignChecker {
    /// What the output fails to do, and the text that this is about. An error is `expected`'s fault.
    pub(super) fn lack(
        self,
        expected: &str,
        output: Vec<u8>,
    ) -> Result<Option<(&'static str, String)>, String> {
        let broken = |cause| format!("its pattern cannot be used ({cause}); write it another way");
        if self == Self::Vpl {
            let answers = vpl::answers(expected).map_err(broken)?;
            let output = vpl::without_returns(output);
            let first = expected.split(vpl::NEXT_ANSWER).next().unwrap_or_default();
            let first = first.trim().trim_start_matches('*').trim_matches('"');
            let is_right = answers.iter().any(|answer| answer.accepts(&output));
            let lack = answers.first().filter(|_| !is_right);
            return Ok(lack.map(|answer| (answer.demand(), first.to_owned())));
        }
        let (wanted, output) = (tidy(expected), tidy(&String::from_utf8_lossy(&output)));
        let (is_right, demand) = match self {
            Self::ClassroomPattern => {
                let pattern = javascript(expected).map_err(broken)?;
                (pattern.is_match(output.as_bytes()), "match")
            }
            Self::ClassroomIncluded => (output.contains(&wanted), "include"),
            _ => (output == wanted, "be exactly"),
        };
        Ok((!is_right).then_some((demand, wanted)))
    }
}

/// As Classroom does it, with JavaScript's idea of white space.
fn tidy(text: &str) -> String {
    let is_space = |c: char| (c.is_whitespace() && c != '\u{85}') || c == '\u{feff}';
    text.trim_matches(is_space).replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(how: ForeignChecker, rows: &[(&str, &str, bool)]) {
        for &(expected, output, is_right) in rows {
            let lack = how.lack(expected, output.into()).unwrap();
            assert_eq!(lack.is_none(), is_right, "{expected:?} {output:?}");
        }
    }

    #[test]
    fn vpl_compares_by_the_form_of_the_answer() {
        check(
            ForeignChecker::Vpl,
            &[
                ("7", "The sum is 7\n", true),
                ("7", "The sum is 7.\n", false),
                ("7", "3 + 4 = 7", false),
                ("0 7", "sum - 7", true),
                ("* 7", "3 + 4 = 7", true),
                ("* 7 7", "7", false),
                ("2.0", "2", true),
                ("100.0", "100.009", true),
                ("100.0", "100.011", false),
                ("0.0", "0.00009", true),
                ("", "no digits", true),
                ("Is prime", "Number? 7 IS, prime!\n", true),
                ("is prime", "is prime indeed", false),
                ("olá", "OLÁ", false),
                ("\"a b\"", "a b\r\n", true),
                ("\"a b\"", "a b\n\n", false),
                ("\"a\n\"", "a", false),
                ("\"\"", "\n", false),
                ("\"b\"", "ab", false),
                ("*\"b\"", "ab\n", true),
                ("1\noutput=one", "One", true),
                ("1\noutput=one", "two", false),
                ("/^a.b$/", "a\nb", true),
                ("/^a$/", "a\n", false),
                ("/^B$/ im", "a\nb\nc", true),
                ("/a[^x]b/m", "a\nb", false),
                (r"/\d/", "7", false),
                (r"/^[]\[:digit:]a-c-]+$/", r"]\7b-", true),
                ("/^(a|b)+?c{,2})$/", "c)", true),
                ("/a/b/", "a/b", true),
            ],
        );
        for broken in ["/a/g", r"/(a)\1/", "/*a/", "/[a/", "/(a/", "/a{/"] {
            assert!(
                ForeignChecker::Vpl.lack(broken, Vec::new()).is_err(),
                "{broken}"
            );
        }
    }

    #[test]
    fn classroom_trims_both_sides_and_reads_patterns_as_javascript() {
        check(
            ForeignChecker::ClassroomExact,
            &[("a\r\nb\n", "\n a\nb ", true), ("a\nb", "a \nb", false)],
        );
        check(
            ForeignChecker::ClassroomIncluded,
            &[("7\n", "17.5", true), ("a b", "a  b", false)],
        );
        check(
            ForeignChecker::ClassroomPattern,
            &[
                (r"^\d+$", "12\n", true),
                (r"^\d+$", "1\n2", false),
                ("a\n", "a\n", false),
                ("a.b", "a\nb", false),
                ("a[^]b", "a\nb", true),
                ("a[]", "a", false),
                (r"^\w$", "é", false),
                (r"{a}\/[[\w-.&&]{3}\<", "{a}/[-&<", true),
                (r"(?<n>\u00e9)\s\S+?\b", "é x", true),
            ],
        );
        for broken in ["(?=a)", r"(a)\1", "(?i)a", "[a", "a)("] {
            let lack = ForeignChecker::ClassroomPattern.lack(broken, Vec::new());
            assert!(lack.is_err(), "{broken}");
        }
    }
}
