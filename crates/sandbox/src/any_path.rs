//! Serde takes a path for UTF-8, which a file's name need not be.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(PathBuf::as_path).map(Path::as_os_str))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let names = Vec::<OsString>::deserialize(deserializer)?;
    Ok(names.into_iter().map(PathBuf::from).collect())
}
