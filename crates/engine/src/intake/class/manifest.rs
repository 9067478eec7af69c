//! A download in which one file lists whose each entry is.

use std::io::Read;

use anyhow::{Context, Result};
use lms::Lms;
use lms::download::{ListedSubmission, Listing, Manifest, manifests};
use model::Bytes;
use model::text::decoded;

use super::claim::unowned_note;
use super::pulled;
use crate::intake::attempt::{Attempt, AttemptFiles, Moment};
use crate::intake::item::{Content, FileData, Item};
use crate::intake::{Upload, names};

/// A manifest may hold the output of every attempt's tests.
const MAX_MANIFEST: Bytes = Bytes::mib(512);

pub(super) struct ManifestFile {
    pub lms: &'static Lms,
    format: &'static Manifest,
    data: FileData,
}

impl ManifestFile {
    /// Takes the manifest out of `entries`, if they have one and a submission to go with it.
    pub fn take_from(entries: &mut Vec<Item>) -> Option<Self> {
        for (lms, format) in manifests() {
            if !entries
                .iter()
                .any(|entry| (format.is_submission)(&entry.name))
            {
                continue;
            }
            for (index, entry) in entries.iter().enumerate() {
                if entry.name == format.file_name
                    && let Content::File(data) = &entry.content
                {
                    let data = data.clone();
                    entries.remove(index);
                    return Some(Self { lms, format, data });
                }
            }
        }
        None
    }

    pub fn uploads(&self, entries: Vec<Item>, notes: &mut Vec<String>) -> Result<Vec<Upload>> {
        let file_name = self.format.file_name;
        let mut text = Vec::new();
        decoded(&self.data.head(MAX_MANIFEST.0)?[..]).read_to_end(&mut text)?;
        let listing = (self.format.parse)(&String::from_utf8_lossy(&text))
            .with_context(|| format!("its {file_name} is damaged; export the submissions again"))?;
        let mut listed = match listing {
            Listing::ByEntry(listed) => listed,
            Listing::Pulled(class) => return Ok(pulled::uploads(class, entries)?),
        };

        let mut uploads = Vec::new();
        for entry in entries {
            if !(self.format.is_submission)(&entry.name) {
                notes.push(unowned_note(&entry));
                continue;
            }
            let submission = listed.remove(&entry.name);
            let mut upload = Upload::of_item(entry);
            if let Some(submission) = submission {
                identify(&mut upload, submission);
            }
            if upload.origin.members.is_empty() {
                notes.push(format!("{file_name} does not say whose {} is", upload.id));
            }
            uploads.push(upload);
        }
        let mut absent: Vec<_> = listed.into_keys().collect();
        absent.sort();
        let start = format!("Listed in {file_name}, but not in the export:");
        notes.extend(names::note(&start, &absent));
        Ok(uploads)
    }
}

/// Each attempt has another folder, so the upload takes its id from its first member.
fn identify(upload: &mut Upload, submission: ListedSubmission) {
    let members = submission.members;
    let mut ids = members.iter().flat_map(|member| member.ids.clone());
    if let Some(id) = ids.next() {
        let folder = std::mem::replace(&mut upload.id, id);
        upload.origin.aliases = ids.chain([folder]).collect();
    }
    let names: Vec<_> = members.iter().map(|member| member.name.clone()).collect();
    if names.iter().any(|name| !name.is_empty()) {
        upload.name = names.join(", ");
    }
    if names.len() > 1 {
        upload.origin.aliases.extend(names);
    }
    upload.origin.members = members;
    if let Some(time) = submission.received {
        let only = (1, Some(Moment::Exact(time)), AttemptFiles::WithoutLast(0));
        upload.attempts = Attempt::series([only]);
    }
}
