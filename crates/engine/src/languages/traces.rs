//! Reads where a program died from what its runtime printed.

use model::Place;
use model::notebook::CellLine;
use model::text::pattern;
use regex_lite::Regex;

use super::stacks::calls;

const MAX_FRAMES: usize = 30;
/// What came before the last of these was caught, or is only a consequence.
const TRACE_STARTS: [&str; 6] = [
    "Exception in thread",
    "Caused by: ",
    "Unhandled ",
    "panic: ",
    "panicked at ",
    // Node points at the source of an uncaught error.
    "^\n\n",
];

/// The places in a trace, the innermost first. Absolute paths are a library's, and are left out.
pub fn frames(trace: &str) -> Vec<Place> {
    if !may_name_a_line(trace) {
        return Vec::new();
    }
    let last_start = TRACE_STARTS
        .iter()
        .filter_map(|start| trace.rfind(start))
        .max();
    let last_trace = last_start.map(|start| &trace[start..]);
    let mut all = Vec::new();
    for part in last_trace.into_iter().chain([trace]) {
        for shape in shapes_with_innermost_first() {
            all.extend(places(shape, part));
        }
    }
    for shape in shapes_with_innermost_last() {
        all.extend(places(shape, trace).into_iter().rev());
    }
    let mut frames = Vec::new();
    for place in all {
        if frames.len() < MAX_FRAMES && !frames.contains(&place) {
            frames.push(place);
        }
    }
    frames
}

/// Node ends each trace with ten lines of its own, which would push the error out of an excerpt.
pub fn without_nodes_frames(stderr: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(stderr);
    let frame = pattern!(r"(?m)^    at (?:.* \()?node:.*\d\)?\n");
    frame.replace_all(&text, "").into_owned().into_bytes()
}

/// Most messages name no place, and this is quicker to see than with the patterns.
fn may_name_a_line(trace: &str) -> bool {
    let starts_with_digit = |text: &str| text.starts_with(|letter: char| letter.is_ascii_digit());
    [", line ", ": line ", ":line "]
        .iter()
        .any(|mark| trace.contains(mark))
        || trace.split(':').skip(1).any(starts_with_digit)
}

fn shapes_with_innermost_first() -> [&'static Regex; 9] {
    [
        // A test of a notebook. The cell is a part of the file's name.
        pattern!(r"(?m)(?:^|\()at (?<file>.+, cell \d+), line (?<line>\d+)\)?$"),
        // The JVM and Node.
        pattern!(
            r"(?m)^\s+at (?:(?<function>\S+)\(|.* \(|)(?:file://)?(?<file>[^():\n]+):(?<line>\d+)(?::\d+)?\)?(?: \{)?$"
        ),
        // .NET and Mono.
        pattern!(r"(?m)^\s+at .* in (?<file>[^:\n]+):(?:line )?(?<line>\d+) ?$"),
        // Python's `faulthandler`.
        pattern!(r#"(?m)^ *File "(?<file>[^"\n]+)", line (?<line>\d+) in "#),
        // Go.
        pattern!(r"(?m)^\t(?<file>[^:\n]+\.go):(?<line>\d+)\b"),
        // Rust.
        pattern!(r"panicked at (?:'.*', )?(?<file>[^:\n]+):(?<line>\d+):"),
        // C's `assert`.
        pattern!(r"(?m)^[^:\n]*: (?<file>[^:\n]+):(?<line>\d+): .*Assertion"),
        // A failed test's message.
        pattern!(r"\(at (?<file>[^():\n]+):(?<line>\d+)(?::\d+)?\)$"),
        // A sanitizer's explanation.
        pattern!(r"\A(?<file>[^:\n]+\.(?:[ch]\w*|c\+\+|[it]pp|inl)):(?<line>\d+): "),
    ]
}

fn shapes_with_innermost_last() -> [&'static Regex; 3] {
    [
        // Python.
        pattern!(r#"(?m)^ *File "(?<file>[^"\n]+)", line (?<line>\d+)"#),
        // pytest.
        pattern!(r"(?m)^(?<file>[^:\n]+\.py):(?<line>\d+): (?:in |\w+$|$)"),
        // A shell.
        pattern!(r"(?m)^(?<file>[^:\n]+): line (?<line>\d+): "),
    ]
}

fn places(shape: &Regex, trace: &str) -> Vec<Place> {
    let calls = calls(shape, trace).into_iter();
    calls.map(|call| call.place).collect()
}

/// The notebook and the line of its cell, where a trace has a place like `hw.ipynb, cell 3`.
pub fn cell_line(frame: &Place) -> Option<(&str, CellLine)> {
    let (file, cell) = frame.file.rsplit_once(", cell ")?;
    let (cell, line) = (cell.parse().ok()?, frame.line);
    Some((file, CellLine { cell, line }))
}

/// The one of `files` that a trace means by `path`, which may have more folders or fewer.
pub fn file_meant<'a>(path: &str, files: &[&'a str]) -> Option<&'a str> {
    let ends_with_path = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|start| start.is_empty() || start.ends_with('/'))
    };
    let shorter = files.iter().filter(|file| ends_with_path(path, file));
    if let Some(longest) = shorter.max_by_key(|file| file.len()) {
        return Some(longest);
    }
    let longer: Vec<&str> = files
        .iter()
        .copied()
        .filter(|file| ends_with_path(file, path))
        .collect();
    match longer[..] {
        [only] => Some(only),
        _ => None,
    }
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
            (
                "SyntaxError\n    at f (a.js:1:3)\nx.y;\n  ^\n\nTypeError\n    at g (a.js:3:3)\n",
                "a.js:3",
            ),
            (
                "thread 'w' panicked at a.rs:2:5:\nno\nthread 'main' panicked at a.rs:9:1:\n",
                "a.rs:9",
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
