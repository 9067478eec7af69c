//! Reads what a compiler said.

use model::text::{excerpt, pattern, printable};
use model::{Diagnostic, Excerpt};
use regex_lite::Regex;

const MOST_DIAGNOSTICS: usize = 10;

pub fn is_error(line: &str) -> bool {
    pattern!(r"(?:^|: )(?:fatal )?error\b|undefined reference|multiple definition|^Undefined symbols|^duplicate symbol|\*\*\*")
        .is_match(line)
}

/// The first errors, without the warnings before them.
pub fn first_errors(output: &[u8]) -> Excerpt {
    let lines: Vec<&[u8]> = output.split_inclusive(|&byte| byte == b'\n').collect();
    let text = |at: usize| String::from_utf8_lossy(lines[at]);
    let first = (0..lines.len()).find(|&at| is_error(&text(at)) && !text(at).starts_with("make"));
    let is_context = |at: &usize| {
        pattern!(r"(?i)\bin (?:\w+ )*(?:function|instantiation|file included)|required from")
            .is_match(&text(*at))
    };
    let start = first.map_or(0, |first| {
        (0..first)
            .rev()
            .take(6)
            .take_while(is_context)
            .last()
            .unwrap_or(first)
    });
    excerpt(&lines[start..].concat(), 30, 3000)
}

/// The errors that have a line in one of `files`, in gcc's shape or in `shape`.
pub fn diagnostics(output: &str, files: &[&str], shape: Option<&Regex>) -> Vec<Diagnostic> {
    let as_gcc = pattern!(r"(?m)^(?<file>[^:\n]+):(?<line>\d+):(?:\d+:)? (?<message>.+)");
    let found = [as_gcc]
        .into_iter()
        .chain(shape)
        .flat_map(|shape| shape.captures_iter(output))
        .filter_map(|found| {
            let (file, message) = (found["file"].trim_start_matches("./"), &found["message"]);
            let is_remark = message.starts_with(' ')
                || ["warning", "note"]
                    .iter()
                    .any(|kind| message.starts_with(kind));
            let message = message
                .trim_start_matches("fatal ")
                .trim_start_matches("error: ");
            (files.contains(&file) && !is_remark).then_some(())?;
            let message = printable(message.chars().take(300).collect::<String>());
            Some(Diagnostic {
                file: file.to_owned(),
                line: found["line"].parse().ok()?,
                message,
            })
        });
    found.take(MOST_DIAGNOSTICS).collect()
}

pub fn is_link_failure(output: &str) -> bool {
    ["undefined reference", "ndefined symbol"]
        .iter()
        .any(|it| output.contains(it))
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
