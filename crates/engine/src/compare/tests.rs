use std::io::{BufRead, BufReader};

use model::DiffLine;
use model::text::TextFile;

use super::*;

fn mismatch(how: &str, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> Option<Mismatch> {
    compare(&how.parse().unwrap(), &expected.as_ref(), &actual.as_ref()).unwrap()
}

fn accepts(how: &str, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> bool {
    mismatch(how, expected, actual).is_none()
}

fn message(how: &str, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> String {
    mismatch(how, expected, actual).unwrap().message
}

/// Rows as `! 2:a[b] | 2:a[c]`, with the changes in brackets.
fn rows(how: &str, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> Vec<String> {
    let side = |line: &Option<DiffLine>| {
        line.as_ref().map_or(String::new(), |line| {
            let mut text = line.text.clone();
            for &(start, end) in line.changed.iter().rev() {
                text.insert(end as usize, ']');
                text.insert(start as usize, '[');
            }
            format!("{}:{text}", line.number)
        })
    };
    let diff = mismatch(how, expected, actual).unwrap().diff.unwrap();
    let rows = diff.rows.iter().map(|row| {
        let sign = if row.differs { '!' } else { '=' };
        format!("{sign} {} | {}", side(&row.expected), side(&row.actual))
    });
    rows.collect()
}

#[test]
fn comparisons_are_read_in_any_case() {
    let kattis = |case_sensitive, space_change_sensitive, absolute, relative| {
        Comparison::Kattis(KattisFlags {
            case_sensitive,
            space_change_sensitive,
            float_absolute_tolerance: absolute,
            float_relative_tolerance: relative,
        })
    };
    let rows = [
        (" Lines ", Comparison::Lines),
        ("EXACT", Comparison::Exact),
        ("tokens", Comparison::Tokens),
        ("Float: 0.001", Comparison::Float(1e-3)),
        ("float:1e-6", Comparison::Float(1e-6)),
        ("kattis", kattis(false, false, None, None)),
        (
            "Kattis FLOAT_TOLERANCE 1E-6 case_sensitive",
            kattis(true, false, Some(1e-6), Some(1e-6)),
        ),
        (
            "kattis float_tolerance 1 float_relative_tolerance 2 space_change_sensitive",
            kattis(false, true, Some(1.0), Some(2.0)),
        ),
    ];
    let mut digests = std::collections::HashSet::new();
    for (typed, meant) in rows {
        assert!(digests.insert(model::digest_of(&meant)), "{typed}");
        assert_eq!(typed.parse(), Ok(meant));
    }
}

#[test]
fn a_bad_comparison_names_the_fix() {
    for (typed, fix) in [
        ("line", "`lines`, `exact`, `tokens`"),
        ("lines:1", "`lines`, `exact`, `tokens`"),
        ("float", "float:1e-6"),
        ("float:-1", "from 0 up"),
        ("float:nan", "from 0 up"),
        ("float:0,001", "float:1e-6"),
        ("kattis float_tolerance", "float_tolerance 1e-6"),
        ("kattis ignore_case", "case_sensitive"),
    ] {
        let error = typed.parse::<Comparison>().unwrap_err();
        assert!(error.contains(fix), "{error}");
    }
}

#[test]
fn lines_ignores_only_spacing_at_the_ends() {
    for actual in ["3\n", "3 \n", "3", "3\n\n", "3\t\r\n \n"] {
        assert!(accepts("lines", "3\r\n", actual), "{actual:?}");
    }
    for actual in [" 3\n", "\n3\n", "3\n\n0", "33", "3\0"] {
        assert!(!accepts("lines", "3\r\n", actual), "{actual:?}");
    }
    assert!(!accepts("lines", "1 2", "1\n2"));
    assert!(accepts("tokens", "1 2", "1\n2"));
    assert!(!accepts("tokens", "1 2", "12"));
    assert!(!accepts("exact", "3\n", "3"));
}

#[test]
fn windows_expected_files_compare_like_clean_ones() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("1.out");
    let saved: [&[u8]; 3] = [b"3\r\n", b"\xef\xbb\xbf3\r\n", b"\xff\xfe3\0\r\0\n\0"];
    for (bytes, raw) in saved.into_iter().flat_map(|b| [(b, false), (b, true)]) {
        std::fs::write(&path, bytes).unwrap();
        let path = path.clone();
        let found = compare(
            &Comparison::Exact,
            &TextFile {
                inline: None,
                path,
                raw,
            },
            &b"3\n".to_vec(),
        );
        assert_eq!(found.unwrap().is_some(), raw);
    }
}

#[test]
fn floats_are_held_to_their_tolerance() {
    for (expected, actual, right) in [
        ("1.5", "nan", false),
        ("inf", "0", false),
        ("1e999", "1e998", false),
        ("0.0", "-0.0", true),
        ("nan inf", "nan\ninf", true),
        ("0.1", "0.100001", true),
        ("0.333333", "0.333334", true),
        ("0.1", "0.1000011", false),
        ("1000000", "1000001", false),
        ("1000000", "1000001.0", true),
        ("1000000", "1000001.1", false),
        ("0.5 1", ".5 +1.", true),
        ("1", "0x1", false),
        ("1", "1e", false),
        ("1", "1\0", false),
        ("1e308", "-1e308", false),
        ("area 2", "Area 2", false),
    ] {
        assert_eq!(
            accepts("float:1e-6", expected, actual),
            right,
            "{expected} {actual}"
        );
    }
    assert!(!accepts("float:0", "1", "1.0000000000000002"));
}

#[test]
fn kattis_flags_work_as_in_problemtools() {
    for (flags, expected, actual, right) in [
        ("", "Yes 1", "\x0byES\n1\n", true),
        ("", "1.0", "1", false),
        ("", "yes", "yes\0junk", true),
        ("", "yes", "yes \0", false),
        ("case_sensitive", "Yes", "yes", false),
        ("space_change_sensitive", "a b\n", "A B\n", true),
        ("space_change_sensitive", "a b\n", "a b", false),
        ("space_change_sensitive", "a b", "a\tb", false),
        (
            "space_change_sensitive float_tolerance 0.1",
            "1 2\n",
            "1.05 2.0\n",
            true,
        ),
        ("float_absolute_tolerance 1", "100", "101", true),
        ("float_absolute_tolerance 1", "100", "102", false),
        ("float_relative_tolerance 0.5", "100", "149", true),
        ("float_relative_tolerance 0.5", "0", "0.1", false),
        ("float_tolerance 0", "12 -0.5", "0x1.8p3 -0X.8", true),
        ("float_tolerance 0", "0", "0x", false),
        ("float_tolerance 0", "1 30 0", "1e+ 0x1e 0x.", true),
        ("float_tolerance 0", "1", "1e0e", false),
        ("float_tolerance 9", "inf nan", "INF NaN", true),
        ("float_tolerance 9", "inf", "infinity", false),
    ] {
        let accepted = accepts(&format!("kattis {flags}"), expected, actual);
        assert_eq!(accepted, right, "{flags} {expected:?} {actual:?}");
    }
}

#[test]
fn the_message_names_the_place_and_the_kind_of_mistake() {
    #[rustfmt::skip]
    let table = [
        ("lines", "a\nb 123\n", "a\nb 124\n", r#"line 2, column 5: expected "123", got "124""#),
        ("lines", "123\n", "12\n", r#"line 1, column 3: expected "123", got "12""#),
        ("lines", "王小明", "王小昌", r#"line 1, column 3: expected "王小明", got "王小昌" (U+660C in place of U+660E)"#),
        ("lines", "a\n", "", r#"the output is empty: line 1, column 1 should have "a""#),
        ("tokens", "a\n", " \n", r#"the output is empty but for white space: line 1, column 1 should have "a""#),
        ("lines", "a\nb\n", "a", r#"the output ends early: line 2, column 1 should have "b""#),
        ("lines", "a\n", "a\n\n\nb", r#"the output goes on after the expected end: line 4, column 1 has "b""#),
        ("lines", "1 2", "1\n2", "only the spacing differs, first at line 1, column 2: expected a space, got a line break"),
        ("exact", "1\n", "1", "only the spacing differs, first at line 1, column 2: expected a line break, got the end of the output"),
        ("lines", "Yes\n", "YES \n", r#"only the letter case differs, first at line 1, column 2: expected "Yes", got "YES""#),
        ("lines", "a, b", "A,b", r#"only the spacing and the letter case differ, first at line 1, column 1: expected "a,", got "A,b""#),
        ("lines", "Yes\n1\n", "yes\n2\n", r#"line 1, column 1: expected "Yes", got "yes""#),
        ("float:0.01", "x 1 2", "x\n1.001 2.5", r#"line 2, column 7: expected "2", got "2.5", which is off by 5.00e-1"#),
        ("float:0.01", "x 1", "X 1.001", r#"only the letter case differs, first at line 1, column 1: expected "x", got "X""#),
    ];
    for (how, expected, actual, said) in table {
        assert_eq!(message(how, expected, actual), said);
    }
}

#[test]
fn bytes_are_compared_raw_and_escaped_for_display() {
    assert!(accepts("lines", b"\xff\n", b"\xff"));
    assert_eq!(
        message("lines", b"a\xff", b"a\xfe\x1b"),
        r#"line 1, column 2: expected "a\xff", got "a\xfe\x1b""#
    );
    assert_eq!(
        rows("lines", b"a\xff", b"a\xfe"),
        [r"! 1:a[\xff] | 1:a[\xfe]"]
    );
}

#[test]
fn the_diff_shows_invisible_differences() {
    assert_eq!(rows("lines", "a b", "a  b"), ["! 1:a b | 1:a [·]b"]);
    assert_eq!(rows("exact", "a\n", "a"), ["! 1:a[↵] | 1:a"]);
    assert_eq!(rows("exact", "a\n", "a \r\n"), [r"! 1:a | 1:a[·\r]"]);
    assert_eq!(rows("exact", "a\n", "a\n\n"), ["= 1:a | 1:a", "!  | 2:[↵]"]);
    assert_eq!(
        rows("lines", "a b", "a\u{a0}b"),
        [r"! 1:a[·]b | 1:a[\u{a0}]b"]
    );
}

#[test]
fn the_diff_marks_only_what_counts() {
    assert_eq!(
        rows("float:0.1", "1 2 3\n4\n", "1.01 5 3.01\n4.01\n"),
        ["! 1:1 [2] 3 | 1:1.01 [5] 3.01", "= 2:4 | 2:4.01"]
    );
    assert_eq!(
        rows("lines", "a\nb\n", "x \nb \n\n"),
        ["! 1:[a] | 1:[x] ", "= 2:b | 2:b "]
    );
}

#[test]
fn the_diff_finds_missing_lines_and_keeps_answers_in_place() {
    assert_eq!(
        rows("lines", "a\nb\nc\nd\ne\nf\ng\n", "a\nb\nc\ne\nf\ng\n"),
        [
            "= 2:b | 2:b",
            "= 3:c | 3:c",
            "! 4:[d] | ",
            "= 5:e | 4:e",
            "= 6:f | 5:f"
        ]
    );
    assert_eq!(rows("lines", "a\nb\n", "a"), ["= 1:a | 1:a", "! 2:[b] | "]);
    assert_eq!(
        rows("lines", "1\n0\n0\n", "0\n0\n0\n")[0],
        "! 1:[1] | 1:[0]"
    );
}

#[test]
fn many_differing_lines_give_a_small_window() {
    let lines = |word: &str| String::from_iter((0..200_000).map(|n| format!("{word} {n}\n")));
    let rows = rows("lines", lines("a"), lines("b"));
    assert_eq!((rows.len(), &*rows[0]), (8, "! 1:[a] 0 | 1:[b] 0"));
}

#[test]
fn one_huge_line_gives_a_small_window() {
    let expected = vec![b'7'; 50_000_000];
    let mut actual = expected.clone();
    actual[2_000_000] = b'8';
    for how in ["lines", "float:1e-6"] {
        let found = mismatch(how, &expected, &actual).unwrap();
        assert!(
            found
                .message
                .starts_with("line 1, column 2000001: expected \"…777")
        );
        let line = found.diff.as_ref().unwrap().rows[0]
            .actual
            .as_ref()
            .unwrap();
        assert!(line.text.len() < 130 && line.text.starts_with('…') && line.text.ends_with('…'));
        let (start, end) = line.changed[0];
        assert_eq!(&line.text[start as usize..end as usize], "8");
    }
}

/// Hands out its bytes in chunks of one size.
struct Chunked<'a>(&'a [u8], usize);

impl Source for Chunked<'_> {
    fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(BufReader::with_capacity(self.1, self.0)))
    }
}

fn naive_parts(how: &str, text: &[u8]) -> Vec<Vec<u8>> {
    let mut parts: Vec<Vec<u8>> = match how {
        "exact" => return vec![text.to_vec()],
        "lines" => (text.split(|&byte| byte == b'\n'))
            .map(|line| line.trim_ascii_end().to_vec())
            .collect(),
        _ => (text.split(u8::is_ascii_whitespace))
            .filter(|token| !token.is_empty())
            .map(<[u8]>::to_vec)
            .collect(),
    };
    while parts.pop_if(|part| part.is_empty()).is_some() {}
    parts
}

#[test]
fn random_pairs_agree_with_the_definitions_in_any_chunks() {
    let long = "x".repeat(70);
    let pieces = [
        " ", " ", "\n", "\n", "\r", "\t", "a", "A", "1", "1.0", "é", "\0", &long,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..1500 {
        let count = random.usize(..12);
        let mut text = Vec::from_iter((0..count).map(|_| random.choice(pieces).unwrap()));
        let expected = text.concat().into_bytes();
        for _ in 0..random.usize(..3) {
            let at = random.usize(..=text.len());
            let removed = at..(at + random.usize(..2)).min(text.len());
            text.splice(removed, random.choice(pieces).filter(|_| random.bool()));
        }
        let actual = text.concat().into_bytes();
        for how in [
            "exact",
            "lines",
            "tokens",
            "float:0.1",
            "kattis space_change_sensitive",
        ] {
            let found = mismatch(how, &expected, &actual);
            let context = format!("{how} {:?} {:?}", str::from_utf8(&expected), text.concat());
            if ["exact", "lines", "tokens"].contains(&how) {
                let same = naive_parts(how, &expected) == naive_parts(how, &actual);
                assert_eq!(found.is_none(), same, "{context}");
            }
            let one = Chunked(&expected, random.usize(1..5));
            let other = Chunked(&actual, random.usize(1..5));
            let chunked = compare(&how.parse().unwrap(), &one, &other).unwrap();
            assert_eq!(chunked, found, "{context}");
            assert!(accepts(how, &actual, &actual), "{context}");
            match found {
                Some(found) => assert!(
                    found
                        .diff
                        .as_ref()
                        .unwrap()
                        .rows
                        .iter()
                        .any(|row| row.differs),
                    "{context}"
                ),
                None => accepted += 1,
            }
        }
    }
    assert!((2000..6000).contains(&accepted), "{accepted}");
}
