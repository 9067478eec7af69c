//! Reads what a compiler said.

use super::outline::pattern;
use crate::model::{Diagnostic, Excerpt};
use crate::text::{excerpt, printable};

const MOST_DIAGNOSTICS: usize = 10;

fn is_error(line: &str) -> bool {
    pattern!(r"(?:^|: )(?:fatal )?error\b|undefined reference|multiple definition|\*\*\*")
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

/// The errors that have a line in one of `files`.
pub fn diagnostics(output: &str, files: &[&str]) -> Vec<Diagnostic> {
    // gcc, javac and go; rustc; Python; Node.
    let shapes = [
        pattern!(r"(?m)^(?<file>[^:\n]+):(?<line>\d+):(?:\d+:)? (?<message>.+)"),
        pattern!(r"(?m)^error(?:\[\w+\])?: (?<message>.+)\n *--> (?<file>[^:\n]+):(?<line>\d+)"),
        pattern!(
            r#"File "(?<file>[^"\n]+)", line (?<line>\d+)\n(?:.*\n){0,3}?(?<message>\w+Error: .+)"#
        ),
        pattern!(r"(?m)^(?<file>[^:\n]+):(?<line>\d+)\n(?:.*\n){0,4}?(?<message>\w+Error: .+)"),
    ];
    let found = shapes
        .into_iter()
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

/// Why a failed C or C++ build may not be the student's mistake.
pub fn doubt_about_c(output: &str) -> Option<String> {
    if pattern!(
        r"(?m)^[^:\n]+\.c:.*error: (?:iostream|cstdio|vector|string|bits/stdc\+\+\.h): No such file"
    )
    .is_match(output)
    {
        return Some("it is C++ in a file that ends in .c; rename that to .cpp".to_owned());
    }
    let windows_header = pattern!(
        r"(?i)\b((?:conio|windows|winsock2?|direct|io|process|tchar|dos|crtdbg|intrin|stdafx|pch|corecrt\w*|graphics|_mingw)\.h)'?:? (?:No such file|file not found)"
    );
    let capitalised_header =
        pattern!(r"error: ((?i:(?:std\w+|string|math|ctype|time|limits|assert)\.h)): No such file");
    let windows_name = pattern!(
        r"[`'‘]((?:\w*(?:scanf|printf|cpy|cat|tok|open|gets|time|nlen)_s|_?getche?|_?kbhit|_?itoa|_?strn?icmp|_?strcmpi|_?strrev|_?strupr|_?strlwr|Sleep|__int64|_tmain|errno_t|_countof|gets))['’]"
    );
    for line in output.lines().filter(|line| is_error(line)) {
        let found = [windows_header, capitalised_header, windows_name]
            .into_iter()
            .find_map(|shape| shape.captures(line));
        let void_main = pattern!(r"main['’] must return ['‘]int")
            .is_match(line)
            .then_some("void main");
        let exception = line
            .contains("std::exception::exception(const char")
            .then_some("std::exception(text)");
        if let Some(name) = found
            .as_ref()
            .map(|found| &found[1])
            .or(void_main)
            .or(exception)
        {
            return Some(format!(
                "it uses `{name}`, which builds on Windows but not here"
            ));
        }
    }
    let library = pattern!(
        r"(?:No such file or directory|file not found)\n.*#\s*include\s*<([\w./+-]{1,80})>"
    )
    .captures(output)?;
    Some(format!(
        "it includes <{}>, which is not installed here",
        &library[1]
    ))
}

pub fn doubt_about_java(output: &str) -> Option<String> {
    if pattern!(r"error: .*(?:preview feature|not supported in -source)").is_match(output) {
        return Some("it needs a newer Java than the one that is installed here".to_owned());
    }
    let package =
        pattern!(r"error: package ([\w.]{1,80}) does not exist\n\s*import ").captures(output)?;
    Some(format!(
        "it imports {}, which is neither among its files nor installed here",
        &package[1]
    ))
}

pub fn is_link_failure(output: &str) -> bool {
    output.contains("undefined reference") || output.contains("undefined symbol")
}

pub fn defines_twice(output: &str) -> bool {
    pattern!(r"multiple definition of|duplicate symbol|duplicate class").is_match(output)
}

/// A failure that says nothing about the source.
pub fn machine_fault(output: &str) -> Option<&str> {
    let fault = pattern!(
        r"(?m)^[^ \n].*(?:No space left on device|Disk quota exceeded|internal compiler error|Killed signal terminated|Resource temporarily unavailable)"
    );
    // A source can say anything through `#error`.
    fault
        .find(output)
        .map(|found| found.as_str())
        .filter(|line| !line.contains("#error"))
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
        let found = diagnostics(output, &["a.c"]);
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
