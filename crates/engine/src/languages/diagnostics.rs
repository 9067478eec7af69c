//! Reads what a compiler said.

use model::text::{excerpt, pattern, printable};
use model::{Diagnostic, Excerpt};
use regex_lite::{Captures, Regex};

const MAX_DIAGNOSTICS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 300;
/// Before the first error, such as "In function 'main':".
const MAX_CONTEXT_LINES: usize = 6;
const MAX_ERROR_LINES: usize = 30;
const MAX_ERROR_BYTES: usize = 3000;

pub fn is_error(line: &str) -> bool {
    let error = pattern!(
        r"(?:^|: )(?:fatal )?error\b|undefined reference|multiple definition|^Undefined symbols|^duplicate symbol|\*\*\*"
    );
    error.is_match(line)
}

/// The first errors, without the warnings before them.
pub fn first_errors(output: &[u8]) -> Excerpt {
    let lines: Vec<&[u8]> = output.split_inclusive(|&byte| byte == b'\n').collect();
    let is_compilers_error =
        |line: &&[u8]| !line.starts_with(b"make") && is_error(&String::from_utf8_lossy(line));
    let first_error = lines.iter().position(is_compilers_error).unwrap_or(0);

    let context =
        pattern!(r"(?i)\bin (?:\w+ )*(?:function|instantiation|file included)|required from");
    let context_count = lines[..first_error]
        .iter()
        .rev()
        .take(MAX_CONTEXT_LINES)
        .take_while(|line| context.is_match(&String::from_utf8_lossy(line)))
        .count();
    let shown = lines[first_error - context_count..].concat();
    excerpt(&shown, MAX_ERROR_LINES, MAX_ERROR_BYTES)
}

/// The errors that have a line in one of `files`, in gcc's shape or in `other_shape`.
pub(super) fn diagnostics(
    output: &str,
    files: &[&str],
    other_shape: Option<&Regex>,
) -> Vec<Diagnostic> {
    let gcc_shape = pattern!(r"(?m)^(?<file>[^:\n]+):(?<line>\d+):(?:\d+:)? (?<message>.+)");
    std::iter::once(gcc_shape)
        .chain(other_shape)
        .flat_map(|shape| shape.captures_iter(output))
        .filter_map(|found| diagnostic_of(&found, files))
        .take(MAX_DIAGNOSTICS)
        .collect()
}

/// None for a warning, a note, or an error in another file.
fn diagnostic_of(found: &Captures<'_>, files: &[&str]) -> Option<Diagnostic> {
    let file = found["file"].trim_start_matches("./");
    let message = &found["message"];
    let is_remark = [" ", "warning", "note"]
        .iter()
        .any(|start| message.starts_with(start));
    if is_remark || !files.contains(&file) {
        return None;
    }
    let message = message
        .trim_start_matches("fatal ")
        .trim_start_matches("error: ");
    Some(Diagnostic {
        file: file.to_owned(),
        line: found["line"].parse().ok()?,
        message: printable(String::from_iter(message.chars().take(MAX_MESSAGE_CHARS))),
    })
}

pub fn is_link_failure(output: &str) -> bool {
    // Linkers differ in whether they start "undefined symbol" with a capital.
    output.contains("undefined reference") || output.contains("ndefined symbol")
}

pub fn defines_twice(output: &str) -> bool {
    pattern!(r"multiple definition of|duplicate symbol|duplicate class").is_match(output)
}

/// The words of a failure that says nothing about the source.
pub fn machine_fault(output: &str) -> Option<&str> {
    let fault = pattern!(
        r"^\S.*?(No space left on device|Disk quota exceeded|internal compiler error|Killed signal terminated|Resource temporarily unavailable|Too many open files|error while loading shared libraries|frontend command failed)"
    );
    // A source can say anything through `#error`.
    let mut lines = output.lines().filter(|line| !line.contains("#error"));
    lines.find_map(|line| Some(fault.captures(line)?.get(1)?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_shown_before_warnings() {
        let output =
            "a.c:1:1: warning: x\n  1 | y\na.c: In function 'main':\na.c:3:5: error: bad\n";
        assert!(
            first_errors(output.as_bytes())
                .text
                .starts_with("a.c: In function")
        );
        let found = diagnostics(output, &["a.c"], None);
        assert_eq!(
            found,
            [Diagnostic {
                file: "a.c".into(),
                line: 3,
                message: "bad".into()
            }]
        );
    }
}
