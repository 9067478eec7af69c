//! The format's rules for the names of files and languages.

use std::path::Path;

use crate::assignment::listing::{Visit, case_data};

/// Chooses the files of a listing. The format treats a file with any other name as absent.
pub(super) fn package_data(name: &str, path: &Path, is_folder: bool) -> Visit {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if name.starts_with('-') || !name.bytes().all(is_allowed) {
        Visit::Skip
    } else {
        case_data(name, path, is_folder)
    }
}

/// Our name for a language that a package names by its code.
pub(super) fn language_name(code: &str) -> String {
    match crate::languages::named(code) {
        Some(language) => language.name.to_owned(),
        None => code.to_owned(),
    }
}
