//! Gradescope. Its export has a folder like `submission_101` for each entry of
//! `submission_metadata.yml`.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use model::Member;
use model::text::{composed, pattern};
use serde::Deserialize;
use serde_json::Value;

use crate::Lms;
use crate::download::{Download, Layout, ListedSubmission, Listing, Manifest};

pub(crate) static LMS: Lms = Lms {
    id: "gradescope",
    name: "Gradescope",
    download: Download::new(Layout::Manifest(Manifest {
        file_name: "submission_metadata.yml",
        is_submission,
        parse: parse_metadata,
    })),
    sheet: None,
    feedback: None,
    api: None,
};

/// The keys are Ruby's symbols.
#[derive(Deserialize)]
struct Metadata {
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
    student_number: Option<String>,
}

fn is_submission(entry_name: &str) -> bool {
    pattern!(r"^submission_\d+$").is_match(entry_name)
}

fn parse_metadata(yaml: &str) -> Result<Listing> {
    // The file holds the test output of every attempt, so it may exceed the parser's usual budget.
    let options = serde_saphyr::options! { budget: None, with_snippet: false };
    let all: HashMap<String, Metadata> = serde_saphyr::from_str_with_options(yaml, options)?;
    let mut submissions = HashMap::new();
    for (folder, metadata) in all {
        let submitters = metadata.submitters.unwrap_or_default();
        let mut members: Vec<_> = submitters.into_iter().map(member).collect();
        // A group keeps its id, whichever member hands in the work.
        members.sort_by(|a, b| a.ids.cmp(&b.ids));
        let received = metadata.created_at.as_ref().and_then(timestamp);
        submissions.insert(folder, ListedSubmission { members, received });
    }
    Ok(Listing::ByEntry(submissions))
}

fn member(submitter: Submitter) -> Member {
    let ids = [submitter.email, submitter.student_number]
        .into_iter()
        .flatten()
        .map(|id| id.trim().to_owned())
        .filter(|id| !id.is_empty());
    Member {
        name: composed(submitter.name.unwrap_or_default().trim()),
        ids: ids.collect(),
    }
}

/// Reads a time like `2025-03-04 17:05:59.123456000 -08:00`. With no offset, YAML means UTC.
fn timestamp(value: &Value) -> Option<Timestamp> {
    let text = value.get("utc").unwrap_or(value).as_str()?;
    let found = pattern!(r"^(\S{10})[T ]([\d:.]+) ?(Z|[-+][\d:]+)?$").captures(text)?;
    let offset = found.get(3).map_or("Z", |offset| offset.as_str());
    format!("{}T{}{offset}", &found[1], &found[2]).parse().ok()
}
