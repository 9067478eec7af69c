//! What a file or folder is, going by its name.
//!
//! Litter is what tools leave behind and nobody means to hand in: caches, backups and object files.

use model::names::has_ending;

use super::names::{file_name, join, parent, prefixes};
use crate::languages::is_code;

/// A `node_modules` with more files is left out.
const MAX_PACKAGE_FILES: usize = 2000;

#[rustfmt::skip]
const ARCHIVE_ENDINGS: &[&str] = &["zip", "zipx", "rar", "7z", "tar", "tgz", "txz", "tbz", "tbz2"];

/// Formats that are zip files inside.
#[rustfmt::skip]
const ZIPPED_DOCUMENT_ENDINGS: &[&str] = &[
    "docx", "docm", "dotx", "xlsx", "xlsm", "pptx", "pptm", "ppsx", "vsdx", "xps", "oxps", "odt",
    "ods", "odp", "odg", "pages", "numbers", "key", "epub", "hwpx", "xmind", "mlx", "slx", "ggb",
    "sb3", "jar", "war", "ear", "aar", "apk", "whl", "egg", "pyz", "npz", "pt", "pth", "keras",
    "nupkg", "vsix", "kmz", "3mf",
];

#[rustfmt::skip]
const CACHE_NAMES: &[&str] = &[
    "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".svn", ".hg", ".vs", ".metadata",
    ".gradle", ".history", ".cache", ".ccls-cache", "__pycache__", ".mypy_cache", ".pytest_cache",
    ".ruff_cache", ".ipynb_checkpoints", "CMakeFiles", "DerivedData",
];

/// What compilers and IDEs write beside the sources.
#[rustfmt::skip]
const OBJECT_ENDINGS: &[&str] = &[
    "o", "obj", "class", "pyc", "gch", "pch", "ipch", "pdb", "ilk", "idb", "tlog", "suo", "sdf", "ncb",
    "gcda", "gcno", "bak",
];

/// Of the copies that editors, `patch` and merges leave.
const BACKUP_ENDINGS: &[&str] = &["swp", "swo", "orig", "rej"];

const CACHE_FOLDER_ENDINGS: &[&str] = &["dsym", "xcodeproj", "xcworkspace"];

pub fn is_makefile(path: &str) -> bool {
    let name = file_name(path);
    name.eq_ignore_ascii_case("makefile") || name == "GNUmakefile"
}

pub fn is_named_like_archive(path: &str) -> bool {
    let before_ending = path.rsplit_once('.').map_or("", |(before, _)| before);
    has_ending(path, ARCHIVE_ENDINGS)
        || (has_ending(path, ["gz", "xz", "bz2", "zst"]) && has_ending(before_ending, ["tar"]))
}

pub fn is_zipped_document(path: &str) -> bool {
    has_ending(path, ZIPPED_DOCUMENT_ENDINGS)
}

/// A source, a notebook or an archive.
pub fn is_named_like_work(path: &str) -> bool {
    is_code(path) || has_ending(path, ["jar"]) || is_named_like_archive(path)
}

/// What a system or a tool keeps for itself.
fn is_cache(name: &str) -> bool {
    CACHE_NAMES.contains(&name)
        || ["._", ".#", "~$"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || name.ends_with(":Zone.Identifier")
        || has_ending(name, CACHE_FOLDER_ENDINGS)
}

/// A cache in which a program may keep data of its own.
pub fn may_hold_data(litter: &str) -> bool {
    matches!(file_name(litter), ".cache" | "__pycache__")
}

fn is_backup(name: &str) -> bool {
    name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || has_ending(name, BACKUP_ENDINGS)
}

/// What nobody means to pass on, whether student or staff.
pub fn is_litter(name: &str, is_folder: bool) -> bool {
    is_cache(name) || (!is_folder && is_backup(name))
}

/// The start of `path` that is litter whatever else the upload holds.
pub fn litter_in(path: &str) -> Option<&str> {
    prefixes(path).find(|prefix| {
        let name = file_name(prefix);
        is_cache(name) || name == "site-packages"
    })
}

/// For files only: a student's folder may well be called `hw.class` or `ada.o`.
pub fn is_object_or_backup(path: &str) -> bool {
    is_backup(file_name(path)) || has_ending(path, OBJECT_ENDINGS)
}

/// The `node_modules` that `path` lies in.
pub fn package_folder(path: &str) -> Option<&str> {
    prefixes(path).find(|prefix| file_name(prefix) == "node_modules")
}

pub fn has_too_many_packages<'a>(paths: impl Iterator<Item = &'a str>) -> bool {
    let mut packaged = paths.filter_map(package_folder);
    packaged.nth(MAX_PACKAGE_FILES).is_some()
}

/// A folder that tools fill, but where students also keep their sources.
pub fn is_tool_folder(path: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "bin", "obj", "out", "build", "dist", "target", "debug", "release", "x64", "x86", ".vscode",
        ".idea", ".settings", "nbproject",
    ];
    let name = file_name(path).to_ascii_lowercase();
    NAMES.contains(&name.as_str()) || name.starts_with("cmake-build-")
}

/// The part of a Python virtual environment that `path` lies in. The environment's own folder is
/// no such part, as students keep their programs there.
pub fn virtualenv_part(path: &str, exists: impl Fn(&str) -> bool) -> Option<&str> {
    #[rustfmt::skip]
    const PARTS: &[&str] = &[
        "bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc", "pyvenv.cfg",
    ];
    prefixes(path).find(|prefix| {
        let folder = parent(prefix);
        PARTS.contains(&file_name(prefix))
            && (matches!(file_name(folder), "venv" | ".venv")
                || exists(&join(folder, "pyvenv.cfg")))
    })
}
