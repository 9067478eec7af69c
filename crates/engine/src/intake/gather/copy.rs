//! Writing the tidy copy.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use blake3::Hasher;
use model::Obstacle;
use model::names::has_ending;
use model::text::decoded;

use super::work::Work;
use crate::intake::item::{Data, hashed};
use crate::intake::{kinds, names, obstacle};
use crate::languages::is_code;

/// Writes the files below `root`, and returns their digest. What lies in `staging` is used up.
pub fn write(work: &mut Work, staging: &Path, root: &Path) -> Result<String, Obstacle> {
    let make_folder = |name: &str| {
        let place = root.join(name);
        fs::create_dir_all(&place).map_err(|error| obstacle::writing(name, &place, error))
    };
    let mut digest = Hasher::new();
    let mut converted = Vec::new();
    let mut last_folder = None;
    for (name, data) in &work.files {
        let folder = names::folder_of(name);
        if last_folder.replace(folder) != Some(folder) {
            make_folder(folder)?;
        }
        let was_utf16 = copy(name, data, staging, &root.join(name), &mut digest);
        if was_utf16.map_err(|error| error.about(name))? {
            converted.push(name);
        }
    }
    if work.files.keys().any(|name| kinds::is_makefile(name)) {
        let is_free =
            |folder: &&String| !names::prefixes(folder).any(|p| work.files.contains_key(p));
        for folder in work.folders.iter().filter(is_free) {
            make_folder(folder)?;
            digest.update(folder.as_bytes());
            digest.update(b"/\0");
        }
    }
    let note = names::note("Converted from UTF-16 to UTF-8:", converted);
    work.notes.extend(note);
    Ok(digest.finalize().to_hex().to_string())
}

/// Adds the file to `digest`, and returns whether it was UTF-16.
fn copy(
    name: &str,
    data: &Data,
    staging: &Path,
    place: &Path,
    digest: &mut Hasher,
) -> Result<bool, Obstacle> {
    data.read(|content| {
        let mut head = Vec::with_capacity(4);
        let read = content.take(4).read_to_end(&mut head);
        read.map_err(obstacle::reading)?;
        // An LMS keeps no run bits.
        let magic = if cfg!(target_os = "macos") {
            b"\xcf\xfa\xed\xfe"
        } else {
            b"\x7fELF"
        };
        let executable = data.executable || head == magic;
        let is_text = is_code(name) || kinds::is_makefile(name);
        let marked = encoding_rs::Encoding::for_bom(&head).filter(|_| is_text);
        let mut content = head.as_slice().chain(content);
        // Writing a video or a data file a second time takes far longer than reading it.
        let is_ready = |it: &&Path| it.starts_with(staging) && executable == data.executable;
        let ready = data.disk_path().filter(is_ready);
        let written = match marked {
            Some(_) => to_file(&mut decoded(content), name, place, executable)?,
            None if ready.is_some_and(|it| fs::hard_link(it, place).is_ok()) => {
                hashed(&mut content)?
            }
            None => to_file(&mut content, name, place, executable)?,
        };
        // Whether a source has run bits says only where it was packed.
        let runs = executable && (!is_code(name) || has_ending(name, ["sh"]));
        digest.update(name.as_bytes());
        digest.update(&[0, u8::from(runs)]);
        digest.update(written.as_bytes());
        Ok(marked.is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8))
    })
}

/// Returns the digest. Unlike `io::copy`, it tells a damaged upload from a full disk.
pub fn to_file(
    content: &mut dyn Read,
    name: &str,
    place: &Path,
    executable: bool,
) -> Result<blake3::Hash, Obstacle> {
    let unwritable = |error| obstacle::writing(name, place, error);
    let mut file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o755 } else { 0o644 })
        .open(place)
        .map_err(unwritable)?;
    let mut digest = Hasher::new();
    let mut buffer = [0; 64 << 10];
    loop {
        match content.read(&mut buffer) {
            Ok(0) => return Ok(digest.finalize()),
            Ok(count) => {
                digest.update(&buffer[..count]);
                file.write_all(&buffer[..count]).map_err(unwritable)?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(obstacle::reading(error)),
        }
    }
}
