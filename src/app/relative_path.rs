//! Paths for files that must stay valid when the assignment moves.

use std::path::{Path, PathBuf};

/// The path from `base`, if it is below that. Any other path stays as it is.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        Ok(rest) => rest.to_owned(),
        Err(_) => path.to_owned(),
    }
}
