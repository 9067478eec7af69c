//! Real archives and folders for this module's tests.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use model::Obstacle;
use rars::ArchiveVersion;
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use super::{Gathered, UnpackLimits, Upload, extract, gather};

pub type Files<'a> = &'a [(&'a str, &'a [u8])];
pub type Packer = fn(Files) -> Vec<u8>;

pub const MAIN: &[u8] = b"int main(void) { return 0; }\n";
pub const OTHER: &[u8] = b"int main(void) { return 1; }\n";

pub const PACKERS: [(&str, Packer); 6] = [
    ("zip", zip),
    ("7z", seven_zip),
    ("rar5", |files| rar(ArchiveVersion::Rar50, files)),
    ("rar4", |files| rar(ArchiveVersion::Rar29, files)),
    ("tar", tar),
    ("tar.gz", |files| gzip(&tar(files))),
];

pub fn zip_with<N: AsRef<[u8]>>(options: SimpleFileOptions, files: &[(N, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        let options = options.name(name.as_ref());
        writer.start_file_with_options(options).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn zip(files: Files) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), files)
}

pub fn stored_zip<N: AsRef<[u8]>>(files: &[(N, &[u8])]) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    zip_with(options, files)
}

pub fn seven_zip(files: Files) -> Vec<u8> {
    let mut writer = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    for (name, content) in files {
        let entry = sevenz_rust2::ArchiveEntry::new_file(name);
        writer.push_archive_entry(entry, Some(*content)).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn rar(version: ArchiveVersion, files: Files) -> Vec<u8> {
    let mut builder = rars::Builder::new(version).solid(true);
    for (name, content) in files {
        let (name, content) = (name.as_bytes().to_vec(), content.to_vec());
        builder.add_bytes(name, content, None, None).unwrap();
    }
    builder.to_bytes().unwrap()
}

pub fn tar(files: Files) -> Vec<u8> {
    tar_with_links(files, &[])
}

pub fn tar_with_links(files: Files, links: &[(tar::EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o644);
    for (name, content) in files {
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    for (kind, name, target) in links {
        header.set_size(0);
        header.set_entry_type(*kind);
        builder.append_link(&mut header, name, target).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Changes the first place where `from` occurs.
pub fn replaced(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let at = memchr::memmem::find(bytes, from).unwrap();
    [&bytes[..at], to, &bytes[at + from.len()..]].concat()
}

pub fn unpack(path: &Path, into: &Path, limits: UnpackLimits) -> Result<Vec<String>, Obstacle> {
    extract(File::open(path).unwrap(), into, limits)
}

#[track_caller]
pub fn assert_review<T: std::fmt::Debug>(result: Result<T, Obstacle>, words: &str) {
    match result {
        Err(Obstacle::Review(_, reason)) => assert!(reason.contains(words), "{reason}"),
        other => panic!("wanted a review about {words:?}, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_noted(notes: &[String], words: &str) {
    assert!(notes.iter().any(|note| note.contains(words)), "{notes:?}");
}

/// Everything below `folder` that is not a folder, sorted.
pub fn files_in(folder: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            let below = files_in(&entry.path()).into_iter();
            files.extend(below.map(|file| format!("{name}/{file}")));
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}

/// A temporary folder.
pub struct TestDir(tempfile::TempDir);

impl TestDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn empty_folder(&self) -> PathBuf {
        let folder = tempfile::tempdir_in(self.0.path()).unwrap().keep();
        folder.canonicalize().unwrap()
    }

    pub fn folder(&self, files: Files) -> PathBuf {
        let folder = self.empty_folder();
        for (name, content) in files {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    pub fn file(&self, name: &str, content: &[u8]) -> PathBuf {
        self.folder(&[(name, content)]).join(name)
    }

    pub fn gather(&self, upload: &Upload) -> Result<Gathered, Obstacle> {
        let gathered = gather(upload, &self.empty_folder(), &unpack, &|_| false)?;
        let mut listed = gathered.files.clone();
        listed.sort();
        assert_eq!(files_in(&gathered.root), listed);
        Ok(gathered)
    }

    pub fn gather_path(&self, path: &Path) -> Result<Gathered, Obstacle> {
        self.gather(&Upload::from_path(path).unwrap())
    }
}

impl Gathered {
    pub(super) fn content(&self, name: &str) -> Vec<u8> {
        fs::read(self.root.join(name)).unwrap()
    }
}
