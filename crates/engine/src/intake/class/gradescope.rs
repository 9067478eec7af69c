//! Gradescope's export: a folder `submission_101` for each entry of `submission_metadata.yml`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use model::text::{composed, decoded, pattern};
use model::{Bytes, Member};
use serde::Deserialize;
use serde_json::Value;

use super::claim::nobodys;
use crate::intake::Upload;
use crate::intake::item::{Data, Item};

pub const METADATA_FILE: &str = "submission_metadata.yml";
/// It holds the output of every attempt's tests.
const LARGEST_METADATA: Bytes = Bytes::mib(512);

/// The keys are Ruby's symbols.
#[derive(Deserialize)]
struct Submission {
    #[serde(rename = ":submitters")]
    submitters: Option<Vec<Submitter>>,
    #[serde(rename = ":created_at")]
    created_at: Option<Value>,
}

#[derive(Deserialize)]
struct Submitter {
    #[serde(rename = ":name")]
    name: Option<String>,
    #[serde(rename = ":email")]
    email: Option<String>,
    #[serde(rename = ":sid")]
    number: Option<String>,
}

pub fn is_submission(entry: &Item) -> bool {
    pattern!(r"^submission_\d+$").is_match(&entry.name)
}

pub fn uploads(
    entries: Vec<Item>,
    metadata: &Data,
    notes: &mut Vec<String>,
) -> Result<Vec<Upload>> {
    let options = serde_saphyr::options! { budget: None, with_snippet: false };
    let mut text = Vec::new();
    std::io::copy(
        &mut decoded(&metadata.head(LARGEST_METADATA.0)?[..]),
        &mut text,
    )?;
    let mut submissions: HashMap<String, Submission> =
        serde_saphyr::from_str_with_options(&String::from_utf8_lossy(&text), options)
            .with_context(|| {
                format!("its {METADATA_FILE} is damaged; export the submissions again")
            })?;
    let mut uploads = Vec::new();
    for entry in entries {
        if !is_submission(&entry) {
            notes.push(nobodys(&entry));
            continue;
        }
        let submission = submissions.remove(&entry.name);
        let mut upload = Upload::of_item(entry);
        if let Some(submission) = submission {
            submission.describe(&mut upload);
        }
        if upload.origin.members.is_empty() {
            notes.push(format!(
                "{METADATA_FILE} does not say whose {} is",
                upload.id
            ));
        }
        uploads.push(upload);
    }
    let mut absent = Vec::from_iter(submissions.into_keys());
    absent.sort();
    let note = format!("Listed in {METADATA_FILE}, but not in the export:");
    notes.extend(crate::intake::names::note(&note, &absent));
    Ok(uploads)
}

impl Submission {
    /// Each attempt has another folder, so the id is an e-mail address: a group's first.
    fn describe(self, upload: &mut Upload) {
        upload.received = self.created_at.as_ref().and_then(time);
        let members = self.submitters.into_iter().flatten().map(|it| Member {
            name: composed(it.name.unwrap_or_default().trim()),
            ids: ([it.email, it.number].into_iter().flatten())
                .map(|id| id.trim().to_owned())
                .filter(|id| !id.is_empty())
                .collect(),
        });
        let mut members = Vec::from_iter(members);
        members.sort_by(|a, b| a.ids.cmp(&b.ids));
        let names = Vec::from_iter(members.iter().map(|it| it.name.clone()));
        let mut ids = members.iter().flat_map(|it| it.ids.clone());
        if let Some(id) = ids.next() {
            let folder = std::mem::replace(&mut upload.id, id);
            upload.origin.aliases = ids.chain([folder]).collect();
        }
        if !names.concat().is_empty() {
            upload.name = names.join(", ");
        }
        if names.len() > 1 {
            upload.origin.aliases.extend(names);
        }
        upload.origin.members = members;
    }
}

/// Like `2025-03-04 17:05:59.123456000 -08:00`. With no offset, YAML means UTC.
fn time(value: &Value) -> Option<Timestamp> {
    let text = value.get("utc").unwrap_or(value).as_str()?;
    let found = pattern!(r"^(\S{10})[T ]([\d:.]+) ?(Z|[-+][\d:]+)?$").captures(text)?;
    let offset = found.get(3).map_or("Z", |it| it.as_str());
    format!("{}T{}{offset}", &found[1], &found[2]).parse().ok()
}
