//! Why code that fails here may have worked where it was written.

use crate::languages::diagnostics::is_error;
use crate::text::{pattern, printable};

/// Why a failed C or C++ build may not be the student's mistake.
pub fn about_build(output: &str) -> Option<String> {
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

/// Its exit status is whatever a register held.
pub fn about_void_main(file: &str, text: &str) -> Option<String> {
    let habit = printable(pattern!(r"\bvoid\s+main\b").find(text)?.as_str());
    Some(format!("{file} has `{habit}`, which works only on Windows"))
}
