//! Regular expressions that are part of the code.

/// Compiled once, on first use.
macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
