//! Tells one upload from another.
//!
//! `bindings.toml` stores these digests, so the function is fixed for good, and shares no list with
//! the tidying. Each file gives a record: its name, a zero byte, a letter for its kind, and the
//! BLAKE3 hash of its content. The digest is the hash of the sorted records.

use std::io::{Cursor, Read};

use blake3::Hash;

use super::archive::zip;
use super::item::{Content, Data, Item, hashed};
use super::{Obstacle, Upload, names};

/// Of all files together, and as much as is ever graded. The largest past this count by their size.
const MOST_BYTES: u64 = 256 << 20;
/// A zip is listed in memory. A larger one counts like any other file.
const LARGEST_LISTED_BYTES: u64 = 64 << 20;

/// What looking at a download, or updating a clone, leaves in it.
#[rustfmt::skip]
const TRACES: &[&str] = &[
    ".git", ".hg", ".svn", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__",
];

impl Upload {
    /// Of the names and contents that were handed in, damaged or not.
    pub fn digest(&self) -> String {
        let (mut files, mut records) = (Vec::new(), Vec::new());
        let mut open = self.parts.clone().unwrap_or_default();
        // Files of earlier attempts may be graded too. Each attempt is a folder that no upload has.
        for (age, parts) in self.earlier_parts.iter().enumerate() {
            open.push(Item {
                name: format!("\0{age}"),
                content: Content::ZippedFolder(parts.clone()),
            });
        }
        while let Some(Item { name, content }) = open.pop() {
            let below = match content {
                _ if is_trace(&name) => continue,
                Content::File(data) => {
                    files.push((name, data));
                    continue;
                }
                Content::Link(target) => {
                    let target = blake3::hash(target.as_os_str().as_encoded_bytes());
                    records.push(record(&name, b'L', target));
                    continue;
                }
                Content::ZippedFolder(below) => below,
                other => other.children().unwrap_or_default(),
            };
            open.extend(below.into_iter().map(|it| Item {
                name: names::join(&name, &it.name),
                ..it
            }));
        }
        files.sort_by(|(a, left), (b, right)| (left.size, a).cmp(&(right.size, b)));
        let mut total = 0u64;
        for (name, data) in files {
            total = total.saturating_add(data.size);
            let content = (total <= MOST_BYTES).then(|| content_of(&name, &data).ok());
            let by_size = || (b'S', blake3::hash(&data.size.to_le_bytes()));
            let (kind, content) = content.flatten().unwrap_or_else(by_size);
            records.push(record(&name, kind, content));
        }
        hash_of(records).to_hex()[..32].to_owned()
    }
}

fn is_trace(name: &str) -> bool {
    let mut parts = name.split('/');
    parts.any(|it| TRACES.contains(&it) || it.starts_with("._") || it.ends_with(":Zone.Identifier"))
}

/// Systems spell names outside ASCII differently, so each such folder or file is called `?`.
fn record(name: &str, kind: u8, content: Hash) -> Vec<u8> {
    let parts = name
        .split('/')
        .map(|it| if it.is_ascii() { it } else { "?" });
    let name = Vec::from_iter(parts).join("/");
    [name.as_bytes(), &[0, kind], content.as_bytes()].concat()
}

fn hash_of(mut records: Vec<Vec<u8>>) -> Hash {
    records.sort();
    blake3::hash(&records.concat())
}

fn content_of(name: &str, data: &Data) -> Result<(u8, Hash), Obstacle> {
    if data.size > LARGEST_LISTED_BYTES || !name.to_ascii_lowercase().ends_with(".zip") {
        return data.read(|content| Ok((b'F', hashed(content)?)));
    }
    let bytes = data.head(LARGEST_LISTED_BYTES)?;
    Ok(zipped(&bytes).map_or_else(|| (b'F', blake3::hash(&bytes)), |it| (b'Z', it)))
}

/// Without the order and times of its entries. Nothing is unpacked outside the sandbox, so each
/// counts by its packed bytes and its checksum.
fn zipped(bytes: &[u8]) -> Option<Hash> {
    let mut archive = zip::open(Cursor::new(bytes)).ok()?;
    let (mut records, mut unread) = (Vec::new(), bytes.len() as u64);
    for index in 0..archive.len() {
        let mut entry = archive.by_index_raw(index).ok()?;
        // Entries may overlap.
        unread = unread.checked_sub(entry.compressed_size())?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if !is_trace(&name) && !name.ends_with('/') {
            let checksum = entry.crc32().to_le_bytes();
            let packed = hashed(&mut checksum.chain(&mut entry)).ok()?;
            records.push(record(&name, b'P', packed));
        }
    }
    Some(hash_of(records))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;

    #[test]
    fn a_small_change_in_a_large_upload_is_new_work() {
        let file = tempfile::NamedTempFile::with_suffix(".zip").unwrap();
        let digests = [b"+", b"-"].map(|change| {
            file.as_file()
                .write_all_at(change, LARGEST_LISTED_BYTES)
                .unwrap();
            Upload::from_path(file.path()).unwrap().digest()
        });
        assert_ne!(digests[0], digests[1]);
    }
}
