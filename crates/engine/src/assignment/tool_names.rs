//! Finds the toolchains that the staff's scripts start, which their shell line does not name.

use std::collections::BTreeSet;
use std::fs;

use model::log::OrLog;
use model::text::pattern;

use super::case::NamedFile;

/// These may lie outside the system's folders, or need settings of their own.
const TOOLS: [&str; 17] = [
    "cargo", "cmake", "ctest", "dotnet", "g++", "gcc", "go", "gradle", "java", "javac", "mvn",
    "node", "npm", "npx", "python", "python3", "rustc",
];
/// A larger file is data.
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

pub(super) fn tools_named_in(files: &[NamedFile]) -> Vec<&'static str> {
    let is_script = pattern!(r"(?i)(?:^|/)[^./]+$|\.(?:sh|bash|py|pl|rb|mk|js)$");
    let mut found = BTreeSet::new();
    for (name, path) in files {
        let is_small = path
            .metadata()
            .is_ok_and(|file| file.len() <= MAX_SCRIPT_BYTES);
        if !is_small || !is_script.is_match(name) {
            continue;
        }
        let bytes = fs::read(path).or_log("read a script").unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        for word in text.split(|c: char| !c.is_alphanumeric() && !"+._-".contains(c)) {
            found.extend(TOOLS.into_iter().find(|tool| *tool == word));
        }
    }
    found.into_iter().collect()
}
