//! A folder that a running program can still change.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use model::Bytes;
use rustix::io::Errno;

use crate::folder::list;

/// The size and number of all that lies below `top`. Counting stops past `most_files`.
/// `visit` gets each file, and each folder that cannot be listed, with whether it is such a folder.
pub fn measure(top: &Path, most_files: u32, visit: &mut dyn FnMut(&Path, bool)) -> (Bytes, u32) {
    let (mut size, mut files) = (Bytes(0), 0);
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = match list(&folder) {
            Ok(entries) => entries,
            Err(Errno::NAMETOOLONG) => {
                return (size, u32::MAX);
            }
            // A folder that cannot be listed could hold anything.
            Err(Errno::ACCESS) => {
                visit(&folder, true);
                continue;
            }
            Err(_) => continue,
        };
        for path in entries.map(|name| folder.join(name)) {
            files += 1;
            if files > most_files {
                return (size, files);
            }
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => pending.push(path),
                Ok(metadata) => {
                    size = size + Bytes(metadata.size());
                    visit(&path, false);
                }
                Err(error) if error.raw_os_error() == Some(libc::ENAMETOOLONG) => {
                    return (size, u32::MAX);
                }
                Err(_) => {}
            }
        }
    }
    (size, files)
}
