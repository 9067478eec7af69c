//! Regular expressions that are part of the code.

/// Compiled once, on first use.
#[macro_export]
macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<$crate::text::Regex> =
            std::sync::LazyLock::new(|| $crate::text::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
