//! Reads where a program died from what its runtime printed.

use model::Place;
use model::text::pattern;
use regex_lite::Regex;

const MOST_FRAMES: usize = 30;
/// What came before the last of these was caught, or is only a consequence.
const STARTS: [&str; 4] = [
    "Exception in thread",
    "Caused by: ",
    "Unhandled ",
    "panic: ",
];

/// The places in a trace, the innermost first. Absolute paths are a library's, and are left out.
pub fn frames(trace: &str) -> Vec<Place> {
    // Most messages name no place, and these are quick to look for.
    let has_number = |it: &str| it.starts_with(|c: char| c.is_ascii_digit());
    let marks = [", line ", ": line ", ":line "];
    if !marks.iter().any(|it| trace.contains(it)) && !trace.split(':').skip(1).any(has_number) {
        return Vec::new();
    }
    let start = STARTS.iter().filter_map(|it| trace.rfind(it)).max();
    let innermost_first = [
        // The JVM and Node.
        pattern!(
            r"(?m)^\s+at (?:(\S+)\(|.* \(|)(?:file://)?(?<file>[^():\n]+):(?<line>\d+)(?::\d+)?\)?(?: \{)?$"
        ),
        // .NET and Mono.
        pattern!(r"(?m)^\s+at .* in (?<file>[^:\n]+):(?:line )?(?<line>\d+) ?$"),
        pattern!(r"(?m)^\t(?<file>[^:\n]+\.go):(?<line>\d+)\b"),
        pattern!(r"panicked at (?:'.*', )?(?<file>[^:\n]+):(?<line>\d+):"),
        pattern!(r"(?m)^[^:\n]*: (?<file>[^:\n]+):(?<line>\d+): .*Assertion"),
        // A failed test's message.
        pattern!(r"\(at (?<file>[^():\n]+):(?<line>\d+)(?::\d+)?\)$"),
        // A sanitizer's explanation.
        pattern!(r"\A(?<file>[^:\n]+\.(?:[ch]\w*|c\+\+|[it]pp|inl)):(?<line>\d+): "),
    ];
    let innermost_last = [
        pattern!(r#"(?m)^ *File "(?<file>[^"\n]+)", line (?<line>\d+)"#),
        // pytest.
        pattern!(r"(?m)^(?<file>[^:\n]+\.py):(?<line>\d+): (?:in |\w+$|$)"),
        pattern!(r"(?m)^(?<file>[^:\n]+): line (?<line>\d+): "),
    ];
    let parts = start.map(|at| &trace[at..]).into_iter().chain([trace]);
    let first = parts.flat_map(|part| innermost_first.iter().flat_map(|it| places(it, part)));
    let last = innermost_last
        .iter()
        .flat_map(|it| places(it, trace).into_iter().rev());
    let mut frames = Vec::new();
    for place in first.chain(last) {
        if frames.len() < MOST_FRAMES && !frames.contains(&place) {
            frames.push(place);
        }
    }
    frames
}

fn places(shape: &Regex, trace: &str) -> Vec<Place> {
    let place = |found: regex_lite::Captures<'_>| {
        // The JVM names no folder, and a student may well have a `Stack.java` too.
        let method = found.get(1).map_or("", |it| it.as_str());
        let is_library = ["java.", "jdk.", "sun.", "org.junit."]
            .iter()
            .any(|it| method.starts_with(it));
        let file = found["file"].trim_start_matches("./");
        (!is_library && !file.starts_with('/')).then_some(Place {
            file: file.to_owned(),
            line: found["line"].parse().ok().filter(|&line| line > 0)?,
        })
    };
    shape.captures_iter(trace).filter_map(place).collect()
}

/// The one of `files` that a trace means, which may give more folders than its name has, or fewer.
pub fn file_meant<'a>(path: &str, files: &[&'a str]) -> Option<&'a str> {
    let ends_in = |long: &str, short: &str| {
        (long.strip_suffix(short)).is_some_and(|it| it.is_empty() || it.ends_with('/'))
    };
    let shorter = files.iter().filter(|it| ends_in(path, it));
    let mut longer = files.iter().filter(|it| ends_in(it, path));
    let only_longer = longer.next().filter(|_| longer.next().is_none());
    shorter.max_by_key(|it| it.len()).or(only_longer).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fatal_frame_comes_first_and_a_library_has_none() {
        for (trace, expected) in [
            (
                "java.lang.Error\n\tat A.f(A.java:2)\nException in thread \"main\" X\n\tat java.base/java.util.Stack.pop(Stack.java:8)\n\tat A.main(A.java:5)\n",
                "A.java:5",
            ),
            (
                "Exception in thread \"main\" X\n\tat A.f(A.java:2)\nCaused by: Y\n\tat B.<clinit>(B.java:7)\n",
                "B.java:7",
            ),
            (
                "  File \"a.py\", line 9, in <module>\n  File \"b.py\", line 3, in f\n  File \"/usr/lib/python3/queue.py\", line 1, in g\n",
                "b.py:3",
            ),
            (
                "test_a.py:4: in test\n    f()\na.py:2: in f\n    1/0\n",
                "a.py:2",
            ),
            (
                "    at read (node:fs:4:1)\n    at Object.<anonymous> (my a.js:6:3)\n",
                "my a.js:6",
            ),
            ("   at A.Main() in A.cs:line 4\n", "A.cs:4"),
            ("a: a.c:12: main: Assertion `x' failed.\n", "a.c:12"),
        ] {
            assert_eq!(frames(trace)[0].to_string(), expected);
        }
        assert_eq!(frames("at 12:30\nvalue: 3: 4\n"), []);
    }

    #[test]
    fn a_name_that_fits_two_files_means_neither() {
        let files = ["a/A.java", "b/A.java", "b/B.java", "u.py", "tests/u.py"];
        let meant = ["A.java", "B.java", "x/tests/u.py", "u.py", "menu.py"]
            .map(|it| file_meant(it, &files));
        assert_eq!(
            meant,
            [
                None,
                Some("b/B.java"),
                Some("tests/u.py"),
                Some("u.py"),
                None
            ]
        );
    }
}
