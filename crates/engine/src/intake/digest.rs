//! Tells one upload from another.
//!
//! `bindings.toml` stores these digests, so the function is fixed for good, and shares no list with
//! the tidying. Each file gives a record: its name, a zero byte, a letter for its kind, and the
//! BLAKE3 hash of its content. The digest is the hash of the sorted records.

use std::io::{self, Read, Seek};

use blake3::Hash;
use model::Obstacle;
use model::log::OrLog;

use super::archive::zip;
use super::item::{Content, FileData, Item, hashed};
use super::{Upload, names};

/// How much is read of all files together. No larger upload is graded. Past this, the largest
/// files count only by their size.
const MAX_BYTES: u64 = 256 << 20;
/// A larger zip is listed from a copy on the disk. To 0.2.0 it was a file like any other.
const LARGE_ZIP_BYTES: u64 = 64 << 20;

/// What looking at a download, or updating a clone, leaves in it.
#[rustfmt::skip]
const IGNORED_NAMES: &[&str] = &[
    ".git", ".hg", ".svn", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__",
];

/// What a record's hash covers. The letters are part of the digest.
#[derive(Clone, Copy)]
#[repr(u8)]
enum RecordKind {
    File = b'F',
    Link = b'L',
    /// The size alone, of a file that is too large or cannot be read.
    Size = b'S',
    /// The records of a zip's entries.
    Zip = b'Z',
    /// An entry of a zip, still packed.
    Packed = b'P',
}

/// The name, kind and hash of one file, as the bytes that go into the digest.
type Record = Vec<u8>;

impl Upload {
    /// Of the names and contents that were handed in, damaged or not.
    pub fn digest(&self) -> String {
        Inventory::of(self).digest(MAX_BYTES)
    }

    /// The same, unless `is_stored` accepts the digest that 0.2.0 gave this upload.
    pub fn digest_as_stored(&self, is_stored: impl Fn(&str) -> bool) -> String {
        let inventory = Inventory::of(self);
        if inventory.total_bytes() > LARGE_ZIP_BYTES {
            let former = inventory.digest(LARGE_ZIP_BYTES);
            if is_stored(&former) {
                return former;
            }
        }
        inventory.digest(MAX_BYTES)
    }
}

/// All that an upload holds, not yet read.
#[derive(Default)]
struct Inventory {
    /// The smallest first.
    files: Vec<(String, FileData)>,
    links: Vec<Record>,
}

impl Inventory {
    fn of(upload: &Upload) -> Self {
        let mut pending = upload.parts.clone().unwrap_or_default();
        // Files of earlier attempts may be graded too. Each attempt is a folder that no upload has.
        for (age, parts) in upload.earlier_parts.iter().enumerate() {
            pending.push(Item {
                name: format!("\0{age}"),
                content: Content::ZippedFolder(parts.clone()),
            });
        }
        let mut inventory = Self::default();
        while let Some(Item { name, content }) = pending.pop() {
            if is_ignored(&name) {
                continue;
            }
            match content {
                Content::File(data) => inventory.files.push((name, data)),
                Content::Link(target) => {
                    let hash = blake3::hash(target.as_os_str().as_encoded_bytes());
                    inventory.links.push(record(&name, RecordKind::Link, hash));
                }
                Content::ZippedFolder(items) => pending.extend(in_folder(&name, items)),
                Content::Folder(_) => {
                    let children = content.children().or_log("list a folder of an upload");
                    pending.extend(in_folder(&name, children.unwrap_or_default()));
                }
                Content::Special => {}
            }
        }
        let files = &mut inventory.files;
        files.sort_by(|(a, left), (b, right)| (left.size, a).cmp(&(right.size, b)));
        inventory
    }

    fn total_bytes(&self) -> u64 {
        let sizes = self.files.iter().map(|(_, data)| data.size);
        sizes.fold(0, u64::saturating_add)
    }

    /// A zip of up to `largest_zip_bytes` counts by its entries.
    fn digest(&self, largest_zip_bytes: u64) -> String {
        let mut records = self.links.clone();
        let mut total = 0u64;
        for (name, data) in &self.files {
            total = total.saturating_add(data.size);
            if total <= MAX_BYTES
                && let Some(record) =
                    content_record(name, data, largest_zip_bytes).or_log("read a file of an upload")
            {
                records.push(record);
            } else {
                let hash = blake3::hash(&data.size.to_le_bytes());
                records.push(record(name, RecordKind::Size, hash));
            }
        }
        hash_of(records).to_hex()[..32].to_owned()
    }
}

fn in_folder(folder: &str, items: Vec<Item>) -> impl Iterator<Item = Item> {
    items.into_iter().map(move |item| Item {
        name: names::join(folder, &item.name),
        content: item.content,
    })
}

fn is_ignored(path: &str) -> bool {
    path.split('/').any(|name| {
        IGNORED_NAMES.contains(&name)
            || name.starts_with("._")
            || name.ends_with(":Zone.Identifier")
    })
}

/// Systems spell names outside ASCII differently, so each such folder or file is called `?`.
fn record(path: &str, kind: RecordKind, hash: Hash) -> Record {
    let names: Vec<_> = path
        .split('/')
        .map(|name| if name.is_ascii() { name } else { "?" })
        .collect();
    [
        names.join("/").as_bytes(),
        &[0, kind as u8],
        hash.as_bytes(),
    ]
    .concat()
}

fn hash_of(mut records: Vec<Record>) -> Hash {
    records.sort();
    blake3::hash(&records.concat())
}

fn content_record(name: &str, data: &FileData, largest_zip_bytes: u64) -> Result<Record, Obstacle> {
    if name.to_ascii_lowercase().ends_with(".zip") && data.size <= largest_zip_bytes {
        let mut copy = tempfile::spooled_tempfile(LARGE_ZIP_BYTES as usize);
        let size = data.read(|content| Ok(io::copy(content, &mut copy)?))?;
        if let Some(hash) = hash_of_zip(copy, size) {
            return Ok(record(name, RecordKind::Zip, hash));
        }
    }
    Ok(record(name, RecordKind::File, data.read(hashed)?))
}

/// Ignores the order and the times of the entries. Nothing is unpacked outside the sandbox, so each
/// counts by its packed bytes and its checksum. `None` if the file is not a readable zip.
fn hash_of_zip(file: impl Read + Seek, size: u64) -> Option<Hash> {
    let mut archive = zip::open(file).ok()?;
    let (mut records, mut unread) = (Vec::new(), size);
    for index in 0..archive.len() {
        let mut entry = archive.by_index_raw(index).ok()?;
        // Entries may overlap, so stop after as many bytes as the file has.
        unread = unread.checked_sub(entry.compressed_size())?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if !is_ignored(&name) && !name.ends_with('/') {
            let checksum = entry.crc32().to_le_bytes();
            let packed = hashed(&mut checksum.chain(&mut entry)).ok()?;
            records.push(record(&name, RecordKind::Packed, packed));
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
        let former =
            hash_of(vec![record("hw.zip", RecordKind::File, whole)]).to_hex()[..32].to_owned();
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
