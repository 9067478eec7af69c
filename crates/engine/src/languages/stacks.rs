//! Reads whole stacks from what a runtime printed: each call with its function, and with repeats.

use std::collections::HashMap;

use model::Place;
use model::text::pattern;
use regex_lite::Regex;

/// The JVM names no folder, and a student may well have a `Stack.java` too.
const JAVA_LIBRARIES: [&str; 4] = ["java.", "jdk.", "sun.", "org.junit."];

/// A function that has not returned, and the line that it is at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub place: Place,
    /// Empty if it is not known.
    pub function: String,
}

/// The innermost call comes first.
pub type Stack = Vec<Call>;

/// In a native program. An address has several calls where functions were inlined.
pub type CallsByAddress = HashMap<u64, Stack>;

/// A stack for each thread or error in `text`, those of running threads first. Absolute paths are
/// a library's, and are left out.
pub fn stacks(text: &str) -> Vec<Stack> {
    let text = String::from_iter(
        text.split_inclusive('\n')
            .filter(|line| may_be_in_stack(line)),
    );
    let mut threads: Vec<&str> = text.split("\n\n").collect();
    threads.sort_by_key(|thread| !thread.contains("RUNNABLE") && !thread.contains("[running"));
    let mut all = Vec::new();
    for thread in threads {
        let of_python =
            pattern!(r#"(?m)^ *File "(?<file>[^"\n]+)", line (?<line>\d+), in (?<function>.+)"#);
        let mut traceback = calls(of_python, thread);
        traceback.reverse();
        all.push(traceback);
        all.extend(shapes_with_innermost_first().map(|shape| calls(shape, thread)));
    }
    all.retain(|stack| !stack.is_empty());
    all
}

/// A program may print megabytes around its stack, and the patterns are slow.
fn may_be_in_stack(line: &str) -> bool {
    line.starts_with(char::is_whitespace)
        || line.starts_with("File \"")
        || line.ends_with(")\n")
        || line.contains("[running")
}

fn shapes_with_innermost_first() -> [&'static Regex; 5] {
    [
        // Python's `faulthandler`.
        pattern!(r#"(?m)^ *File "(?<file>[^"\n]+)", line (?<line>\d+) in (?<function>.+)"#),
        // The JVM.
        pattern!(r"(?m)^\tat (?<function>[^\s(]+)\((?<file>[^():\n]+):(?<line>\d+)\)"),
        // Node.
        pattern!(
            r"(?m)^ +at (?:async |new )?(?:(?<function>[^(\n]+) \()?(?:file://)?(?<file>[^():\n]+):(?<line>\d+):\d+"
        ),
        // .NET.
        pattern!(r"(?m)^ +at (?<function>[^(\n]+)\(.* in (?<file>[^:\n]+):line (?<line>\d+)"),
        // Go.
        pattern!(r"(?m)^(?<function>\S+)\(.*\)\n\t(?<file>[^:\n]+\.go):(?<line>\d+)"),
    ]
}

/// `shape` has the groups `file`, `line` and perhaps `function`.
pub(super) fn calls(shape: &Regex, text: &str) -> Stack {
    let mut stack = Vec::new();
    for found in shape.captures_iter(text) {
        let function = found.name("function").map_or("", |name| name.as_str());
        let file = found["file"].trim_start_matches("./");
        let is_library = file.starts_with('/')
            || JAVA_LIBRARIES
                .iter()
                .any(|start| function.starts_with(start));
        if !is_library && let Ok(line @ 1..) = found["line"].parse() {
            let file = file.to_owned();
            stack.push(Call::new(Place { file, line }, function));
        }
    }
    stack
}

impl Call {
    /// Takes the bare name from one like `Tree.insert` or `sum(int, int)`. A lambda has none.
    pub fn new(place: Place, function: &str) -> Self {
        let qualified = function.split('(').find(|part| !part.ends_with('.'));
        let name = qualified.unwrap_or_default().rsplit('.').next();
        let name = name.filter(|name| pattern!(r"^[\w:~]{1,80}$").is_match(name));
        let function = name.unwrap_or_default().to_owned();
        Self { place, function }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_thread_and_its_innermost_call_come_first() {
        for (text, expected) in [
            (
                "\"main\"\n   WAITING\n\tat A.main(A.java:3)\n\n\"T\"\n   RUNNABLE\n\tat java.io.X.y(X.java:1)\n\tat A$B.run(A.java:9)\n",
                "A.java:9 run",
            ),
            (
                "  File \"a.py\", line 9, in <module>\n  File \"a.py\", line 3, in f\n",
                "a.py:3 f",
            ),
            (
                "  File \"a.py\", line 3 in <lambda>\n  File \"a.py\", line 9 in f\n",
                "a.py:3 ",
            ),
            ("    at Tree.add (file://a.js:6:3)\n", "a.js:6 add"),
            ("main.(*T).add(0x1)\n\t./a.go:7 +0x1d\n", "a.go:7 add"),
            ("   at A.F(Int32 n) in A.cs:line 4\n", "A.cs:4 F"),
        ] {
            let Call { place, function } = &stacks(text)[0][0];
            assert_eq!(format!("{place} {function}"), expected);
        }
    }
}
