//! What the name of a file in a submission says.

use crate::text::pattern;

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

/// `relative` as seen from `folder`, without `.` and `..`. None if it leads outside.
pub fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" => return None,
            "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a name says that the file is an old copy, a test or a tool.
pub fn is_leftover(name: &str) -> bool {
    let words = pattern!(
        r"(?i)(?:^|[^a-z])(?:old|bak|backup|copy|orig|draft|tmp|temp|unused|scratch|tests?|gen|generator|bench|benchmark|plot|conftest|tempcoderunnerfile|mvn)(?:[^a-z]|$)|(?-i:[a-z](?:Old|Test|Copy)\.)|(?:^|/)(?:setup\.py$|(?:build|out|dist|debug|release|obj|target)/)"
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

/// Whether the name has one of `endings`, in any letter case.
pub fn has_ending(name: &str, endings: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    endings
        .into_iter()
        .any(|known| known.as_ref().eq_ignore_ascii_case(ending))
}
