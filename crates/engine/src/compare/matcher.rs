//! Compiles the patterns that expected outputs hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use regex::bytes::{Regex, RegexBuilder};

const MAX_PATTERN_BYTES: usize = 16 << 20;
const MAX_KEPT: usize = 200;

pub type Matcher = Arc<Regex>;

/// An error is its cause. Compiling takes longer than a tiny case, so a class shares the result.
pub fn compiled(pattern: &str) -> Result<Matcher, String> {
    static KEPT: Mutex<BTreeMap<String, Matcher>> = Mutex::new(BTreeMap::new());
    if let Some(matcher) = KEPT.lock().get(pattern) {
        return Ok(matcher.clone());
    }
    let matcher = Arc::new(build(pattern, MAX_PATTERN_BYTES).map_err(cause)?);
    let mut kept = KEPT.lock();
    if kept.len() < MAX_KEPT {
        kept.insert(pattern.to_owned(), matcher.clone());
    }
    Ok(matcher)
}

/// Only parses it.
pub fn check_syntax(pattern: &str) -> Result<(), String> {
    match build(pattern, 0) {
        Err(error @ regex::Error::Syntax(_)) => Err(cause(error)),
        _ => Ok(()),
    }
}

fn build(pattern: &str, max_bytes: usize) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).size_limit(max_bytes).build()
}

fn cause(error: regex::Error) -> String {
    let error = error.to_string();
    let cause = error.lines().last().unwrap_or_default();
    cause.trim_start_matches("error: ").to_owned()
}
