//! Tells the files of cases from other files that have the same endings.

use std::fs;
use std::path::Path;

use model::log::OrLog;
use model::text::head_of;

use crate::assignment::listing::ListedFile;

pub(super) const CASE_ENDINGS: [&str; 8] =
    ["in", "out", "ans", "err", "rc", "run", "toml", "files"];

/// Files of build tools that end in `.in`.
const BUILD_TEMPLATES: [&str; 6] = [
    "MANIFEST.in",
    "Makefile.in",
    "config.h.in",
    "configure.in",
    "requirements.in",
    "CMakeLists.txt.in",
];

/// How a script, an ELF, a Mach-O and a Windows executable begin.
const EXECUTABLE_STARTS: [&[u8]; 4] = [b"#!/", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90"];

pub(super) fn is_case_file(file: &ListedFile) -> bool {
    CASE_ENDINGS.iter().any(|ending| file.has_ending(ending)) && !is_compiled_program(file)
}

/// A compiler's `a.out` is not the answer to `a.in`.
pub(super) fn is_compiled_program(file: &ListedFile) -> bool {
    file.file_name() == "a.out" && is_executable(&file.path)
}

pub(super) fn is_build_template(path: &Path) -> bool {
    BUILD_TEMPLATES.iter().any(|name| path.ends_with(name))
}

pub(super) fn is_executable(path: &Path) -> bool {
    head_of(path, 4).is_ok_and(|head| {
        EXECUTABLE_STARTS
            .iter()
            .any(|start| head.starts_with(start))
    })
}

/// For searching a file of the staff's. One that cannot be read is empty.
pub(super) fn lossy_text(path: &Path) -> String {
    let _hidden = model::log::hidden_work();
    let bytes = fs::read(path).or_log("search a file of the assignment");
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
