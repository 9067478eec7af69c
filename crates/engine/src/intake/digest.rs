//! Tells one upload from another.
//!
//! `bindings.toml` stores these digests, so the function is fixed for good, and shares no list with
//! the tidying. Each file gives a record: its name, a zero byte, a letter for its kind, and the
//! BLAKE3 hash of its content. The digest is the hash of the sorted records.

use std::io::{self, Read, Seek};

use blake3::Hash;
use model::Obstacle;

use super::archive::zip;
use super::item::{Content, Data, Item, hashed};
use super::{Upload, names};

/// Of all files together, and as much as is ever graded. The largest past this count by their size.
const MOST_BYTES: u64 = 256 << 20;
/// A larger zip is listed from a copy on the disk. To 0.2.0 it was a file like any other.
const LARGE_ZIP_BYTES: u64 = 64 << 20;

/// What looking at a download, or updating a clone, leaves in it.
#[rustfmt::skip]
const TRACES: &[&str] = &[
    ".git", ".hg", ".svn", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__",
];

impl Upload {
    /// Of the names and contents that were handed in, damaged or not.
    pub fn digest(&self) -> String {
        self.digest_listing_up_to(MOST_BYTES).0
    }

    /// The same, unless the one that 0.2.0 gave this upload `is_stored`.
    pub fn digest_as_stored(&self, is_stored: impl Fn(&str) -> bool) -> String {
        let (digest, total_bytes) = self.digest_listing_up_to(MOST_BYTES);
        if total_bytes > LARGE_ZIP_BYTES {
            let (former, _) = self.digest_listing_up_to(LARGE_ZIP_BYTES);
            if is_stored(&former) {
                return former;
            }
        }
        digest
    }

    /// With the size of all its files.
    fn digest_listing_up_to(&self, largest_zip_bytes: u64) -> (String, u64) {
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
            let is_listed =
                name.to_ascii_lowercase().ends_with(".zip") && data.size <= largest_zip_bytes;
            let content = (total <= MOST_BYTES).then(|| content_of(&data, is_listed).ok());
            let by_size = || (b'S', blake3::hash(&data.size.to_le_bytes()));
            let (kind, content) = content.flatten().unwrap_or_else(by_size);
            records.push(record(&name, kind, content));
        }
        (hash_of(records).to_hex()[..32].to_owned(), total)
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

fn content_of(data: &Data, is_listed: bool) -> Result<(u8, Hash), Obstacle> {
    if is_listed {
        let mut copy = tempfile::spooled_tempfile(LARGE_ZIP_BYTES as usize);
        let size = data.read(|content| Ok(io::copy(content, &mut copy)?))?;
        if let Some(entries) = zipped(copy, size) {
            return Ok((b'Z', entries));
        }
    }
    data.read(|content| Ok((b'F', hashed(content)?)))
}

/// Without the order and times of its entries. Nothing is unpacked outside the sandbox, so each
/// counts by its packed bytes and its checksum.
fn zipped(file: impl Read + Seek, size: u64) -> Option<Hash> {
    let mut archive = zip::open(file).ok()?;
    let (mut records, mut unread) = (Vec::new(), size);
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
    use std::io::Write;
    use std::os::unix::fs::FileExt;

    use super::*;

    #[test]
    fn a_large_zip_that_is_packed_again_is_not_new() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hw.zip");
        let large = vec![0; LARGE_ZIP_BYTES as usize];
        let packed = |files: [(&str, &[u8]); 2]| {
            let mut zip = ::zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
            let options = ::zip::write::SimpleFileOptions::default();
            for (name, content) in files {
                let stored = options.compression_method(::zip::CompressionMethod::Stored);
                zip.start_file(name, stored).unwrap();
                zip.write_all(content).unwrap();
            }
            zip.finish().unwrap();
            Upload::from_path(&path).unwrap()
        };
        let first = packed([("main.c", b"1"), ("video", &large)]).digest();
        let upload = packed([("video", &large), ("main.c", b"1")]);
        assert_eq!(upload.digest_as_stored(|_| false), first);

        let whole = blake3::hash(&std::fs::read(&path).unwrap());
        let former = hash_of(vec![record("hw.zip", b'F', whole)]).to_hex()[..32].to_owned();
        assert_eq!(upload.digest_as_stored(|digest| digest == former), former);
    }

    #[test]
    fn a_small_change_in_a_large_upload_is_new_work() {
        let file = tempfile::NamedTempFile::with_suffix(".zip").unwrap();
        let digests = [b"+", b"-"].map(|change| {
            file.as_file()
                .write_all_at(change, LARGE_ZIP_BYTES)
                .unwrap();
            Upload::from_path(file.path()).unwrap().digest()
        });
        assert_ne!(digests[0], digests[1]);
    }
}
