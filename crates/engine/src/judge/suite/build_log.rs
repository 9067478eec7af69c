//! Finds in all that a suite's `command` printed why it reported no test.

use model::Excerpt;
use model::text::{excerpt, pattern};

use crate::languages::diagnostics::{first_errors, is_error};

const MAX_LINES: usize = 30;
const MAX_BYTES: usize = 3000;

/// Some tools colour their output even where it goes to no terminal.
pub fn without_colours(log: &str) -> String {
    pattern!(r"\x1b\[[0-9;]*m")
        .replace_all(log, "")
        .into_owned()
}

/// The first errors of a compiler or a linker, if there are any.
pub fn compile_errors(log: &str) -> Option<Excerpt> {
    let of_maven = pattern!(r"(?m)^\[ERROR\] .+:\[\d+,\d+\] ");
    let of_typescript = pattern!(r"(?m)^.*\berror TS\d+: ");
    if let Some(first) = of_maven.find(log).or(of_typescript.find(log)) {
        return Some(paragraph_at(log, first.start()));
    }
    let is_compile_error = |line: &str| {
        is_error(line)
            && pattern!(r"undefined reference|multiple definition|:\d+: .*error").is_match(line)
    };
    log.lines()
        .any(is_compile_error)
        .then(|| first_errors(log.as_bytes()))
}

/// What the build system or the test runner says went wrong.
pub fn other_errors(log: &str) -> Option<Excerpt> {
    let start = pattern!(
        r"(?m)^(?:\[ERROR\] |CMake Error|\* What went wrong:|.*Test suite failed to run|\w*Error\b|.*<<< (?:FAILURE|ERROR)|.*\bFAILED\b)"
    );
    Some(paragraph_at(log, start.find(log)?.start()))
}

/// Whether the staff's project asks for something that is not installed.
pub fn lacks_dependency(log: &str) -> bool {
    let words = pattern!(
        r"(?m)in offline mode|for offline mode|could not be resolved|Could not resolve (?:all|dependencies)|Could not create local repository|^Plugin \[id: .* was not found|Could NOT find|Could not find a package configuration file|(?:Download|Build) step for \S+ failed|ENOTCACHED|^sh: (?:\d+: )?\S+: (?:command )?not found"
    );
    words.is_match(log)
}

/// Whether a program on Node, or Gradle, says that it could not use the network.
pub fn missed_network(log: &str) -> bool {
    pattern!(r"EACCES|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|fetch failed|usable wildcard IP")
        .is_match(log)
}

/// It ends where Maven goes on to other matters.
fn paragraph_at(log: &str, start: usize) -> Excerpt {
    let rest = &log[start..];
    let end = pattern!(r"\n\[INFO\]|(?:\n\[ERROR\])? -> \[Help|\n\* Try:").find(rest);
    let text = &rest[..end.map_or(rest.len(), |end| end.start())];
    excerpt(
        text.replace("[ERROR] ", "").as_bytes(),
        MAX_LINES,
        MAX_BYTES,
    )
}
