//! Fits a student's files into a project of the staff's, such as one with a `pom.xml`.

use crate::languages::{BuildSystem, SourceFile};
use crate::toolchain::planner::reference::ReferenceLayout;

/// Whether the path is kept for the staff or the build, as `target/` and `node_modules/` are.
pub fn is_reserved(name: &str, staff: &[SourceFile]) -> bool {
    let mut systems = staff
        .iter()
        .filter_map(|file| BuildSystem::with_project_file(&file.name));
    systems.any(|system| (system.reserved_paths)().is_match(name))
}

/// The folders around all of a student's files have been taken off, but the project needs the inner
/// ones, such as `src/main/java`.
pub fn needed_folders<'a>(
    wrapper: &'a str,
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
) -> Option<&'a str> {
    let is_project = |file: &SourceFile| BuildSystem::with_project_file(&file.name).is_some();
    if wrapper.is_empty() || !staff.iter().any(is_project) {
        return None;
    }
    let is_needed = |folders: &&str| {
        let start = format!("{folders}/");
        match reference {
            Some(layout) => layout.files.iter().any(|name| name.starts_with(&start)),
            None => start.starts_with("src/main/") || is_named_in(staff, &start),
        }
    };
    ends_of(wrapper).find(is_needed)
}

/// `a/b`, and then `b`.
pub fn ends_of(folders: &str) -> impl Iterator<Item = &str> {
    let inner = folders
        .match_indices('/')
        .map(|(slash, _)| &folders[slash + 1..]);
    [folders].into_iter().chain(inner)
}

/// Whether a path in one of the files begins with `start`, as `../src/calc.js` does with `src/`.
fn is_named_in(files: &[SourceFile], start: &str) -> bool {
    files.iter().flat_map(SourceFile::text).any(|text| {
        text.split(|c: char| c.is_whitespace() || "\"'(){}".contains(c))
            .any(|path| path.trim_start_matches(['.', '/']).starts_with(start))
    })
}
