//! What the name of a file in a submission says.

use super::outline::pattern;

pub const UNCLEAR_MAIN: &str = "it is not clear which file is the program";
const HEADER_ENDINGS: [&str; 8] = ["h", "hpp", "hh", "hxx", "h++", "tpp", "inl", "inc"];

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    let name = base_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// Whether a name says that the file is an old copy, a test or a tool.
pub fn is_leftover(name: &str) -> bool {
    let words = pattern!(
        r"(?i)(?:^|[^a-z])(?:old|bak|backup|copy|orig|draft|tmp|temp|unused|tests?|gen|generator|bench|benchmark|plot|conftest|tempcoderunnerfile|mvn)(?:[^a-z]|$)|(?-i:[a-z](?:Old|Test|Copy)\.)|(?:^|/)(?:setup\.py$|(?:build|out|dist|debug|release|obj|target)/)"
    );
    words.is_match(name)
}

/// A name that no program takes for an option or an argument file.
pub fn as_argument(name: &str) -> String {
    if name.starts_with(['-', '@']) {
        format!("./{name}")
    } else {
        name.to_owned()
    }
}

pub fn is_header(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        HEADER_ENDINGS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(ending))
    })
}
