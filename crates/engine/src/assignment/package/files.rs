//! The names that the format gives a meaning.

use std::path::Path;

use crate::assignment::discover::{Found, Visit, case_data};

pub const METADATA_FILE: &str = "problem.yaml";
pub const LEGACY_GROUP_FILE: &str = "testdata.yaml";
pub const GROUP_FILE: &str = "test_group.yaml";

/// The format has files with other names treated as absent.
pub fn package_data(name: &str, path: &Path, is_folder: bool) -> Visit {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if name.starts_with('-') || !name.bytes().all(is_allowed) {
        Visit::Skip
    } else {
        case_data(name, path, is_folder)
    }
}

pub fn folder_of_group_file<'a>(file: &'a Found, group_file: &str) -> Option<&'a str> {
    let (folder, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
    (name == group_file).then_some(folder)
}

/// Our name for a language that a package names by its code.
pub fn language_name(code: &str) -> String {
    crate::languages::named(code)
        .map_or(code, |it| it.name)
        .into()
}
