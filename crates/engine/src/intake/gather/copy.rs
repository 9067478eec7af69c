//! Writing the tidy copy.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use blake3::{Hash, Hasher};
use encoding_rs::{Encoding, UTF_8};
use model::Obstacle;
use model::log::OrLog;
use model::names::has_ending;
use model::text::decoded;

use super::file_set::FileSet;
use crate::intake::item::{FileData, hashed};
use crate::intake::{kinds, names, obstacle};
use crate::languages::is_code;

/// How this system's executables start.
const EXECUTABLE_MAGIC: &[u8] = if cfg!(target_os = "macos") {
    b"\xcf\xfa\xed\xfe"
} else {
    b"\x7fELF"
};

struct CopiedFile {
    hash: Hash,
    executable: bool,
    was_utf16: bool,
}

/// Writes the files below `root`, and returns their digest. Files in `staging` are linked rather
/// than copied, so they must not be used afterwards.
pub(super) fn write(work: &mut FileSet, staging: &Path, root: &Path) -> Result<String, Obstacle> {
    let make_folder = |name: &str| {
        let path = root.join(name);
        fs::create_dir_all(&path).map_err(|error| obstacle::writing(name, &path, error))
    };
    let mut digest = Hasher::new();
    let mut converted = Vec::new();
    let mut last_folder = None;
    for (name, data) in &work.files {
        let folder = names::parent(name);
        if last_folder != Some(folder) {
            make_folder(folder)?;
            last_folder = Some(folder);
        }
        let copied =
            copy(name, data, staging, &root.join(name)).map_err(|error| error.about(name))?;
        // Whether a source is executable says only where it was packed.
        let is_runnable = copied.executable && (!is_code(name) || has_ending(name, ["sh"]));
        digest.update(name.as_bytes());
        digest.update(&[0, u8::from(is_runnable)]);
        digest.update(copied.hash.as_bytes());
        if copied.was_utf16 {
            converted.push(name);
        }
    }
    // Only a Makefile can depend on an empty folder.
    if work.names().any(kinds::is_makefile) {
        for folder in &work.folders {
            if !names::prefixes(folder).any(|path| work.has(path)) {
                make_folder(folder)?;
                digest.update(folder.as_bytes());
                digest.update(b"/\0");
            }
        }
    }
    let note = names::note("Converted from UTF-16 to UTF-8:", converted);
    work.notes.extend(note);
    Ok(digest.finalize().to_hex().to_string())
}

/// A source that starts with a BOM becomes plain UTF-8.
fn copy(name: &str, data: &FileData, staging: &Path, to: &Path) -> Result<CopiedFile, Obstacle> {
    data.read(|content| {
        let mut head = Vec::with_capacity(4);
        content
            .take(4)
            .read_to_end(&mut head)
            .map_err(obstacle::reading)?;
        // An LMS does not keep the permission to execute.
        let executable = data.executable || head == EXECUTABLE_MAGIC;
        let is_text = is_code(name) || kinds::is_makefile(name);
        let bom = Encoding::for_bom(&head).filter(|_| is_text);
        let mut content = head.as_slice().chain(content);
        let hash = if bom.is_some() {
            to_file(&mut decoded(content), name, to, executable)?
        } else if executable == data.executable && link_if_staged(data, staging, to) {
            hashed(&mut content)?
        } else {
            to_file(&mut content, name, to, executable)?
        };
        Ok(CopiedFile {
            hash,
            executable,
            was_utf16: bom.is_some_and(|(encoding, _)| encoding != UTF_8),
        })
    })
}

/// Writing a video or a data file a second time takes far longer than reading it.
fn link_if_staged(data: &FileData, staging: &Path, to: &Path) -> bool {
    let Some(path) = data.disk_path().filter(|path| path.starts_with(staging)) else {
        return false;
    };
    let linked = fs::hard_link(path, to);
    linked.or_log("link an unpacked file").is_some()
}

/// Returns the content's hash. Unlike `io::copy`, it tells a damaged upload from a full disk.
pub(super) fn to_file(
    content: &mut dyn Read,
    name: &str,
    path: &Path,
    executable: bool,
) -> Result<Hash, Obstacle> {
    let unwritable = |error| obstacle::writing(name, path, error);
    let mut file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o755 } else { 0o644 })
        .open(path)
        .map_err(unwritable)?;
    let mut hasher = Hasher::new();
    let mut buffer = [0; 64 << 10];
    loop {
        match content.read(&mut buffer) {
            Ok(0) => return Ok(hasher.finalize()),
            Ok(count) => {
                hasher.update(&buffer[..count]);
                file.write_all(&buffer[..count]).map_err(unwritable)?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(obstacle::reading(error)),
        }
    }
}
