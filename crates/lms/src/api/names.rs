//! Turns the names that a server gives to files into paths that stay in their folder.

use std::collections::HashSet;
use std::path::PathBuf;

use model::text::composed;

/// File systems take 255, and a prefix may be added.
const MAX_NAME_BYTES: usize = 240;
const MAX_DEPTH: usize = 32;

/// A relative path for each name. None is another's, or another's folder, in any letter case.
pub(super) fn safe_paths<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    let key = |parts: &[String]| composed(&parts.join("/")).to_lowercase();
    let all: Vec<Vec<String>> = names.into_iter().map(safe_parts).collect();
    let mut taken = HashSet::new();
    for parts in &all {
        taken.extend((1..parts.len()).map(|depth| key(&parts[..depth])));
    }
    let mut paths = Vec::new();
    for mut parts in all {
        let last = parts.len() - 1;
        let name = parts[last].clone();
        let mut copy = 1;
        while !taken.insert(key(&parts)) {
            copy += 1;
            parts[last] = format!("{copy}-{name}");
        }
        paths.push(parts.iter().collect());
    }
    paths
}

/// At least one.
fn safe_parts(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for part in name.split('/').filter(|it| !matches!(*it, "" | "." | "..")) {
        // The end is kept, as it says what kind of file it is.
        let start = part.ceil_char_boundary(part.len().saturating_sub(MAX_NAME_BYTES));
        parts.push(part[start..].replace(|c: char| c.is_ascii_control(), "_"));
    }
    if parts.is_empty() {
        parts.push("unnamed".to_owned());
    }
    parts.split_off(parts.len().saturating_sub(MAX_DEPTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_gets_a_path_of_its_own_inside_the_folder() {
        let long = format!("{}.c", "é".repeat(200));
        let shortened = format!("{}.c", "é".repeat(119));
        let pairs = [
            ("/src/main.c", "src/main.c"),
            ("../../main.c", "main.c"),
            ("Main.c", "2-Main.c"),
            ("src", "2-src"),
            ("..", "unnamed"),
            ("a\0\n.c", "a__.c"),
            (&long, &shortened),
        ];
        assert_eq!(
            safe_paths(pairs.map(|pair| pair.0)),
            pairs.map(|pair| PathBuf::from(pair.1))
        );
    }
}
