//! The text of the files that a submission's page shows. `report.json` has only their names.

use std::path::{Component, Path};

use model::text::{head_of, source_text};
use model::{Bytes, SubmissionReport};
use serde::{Deserialize, Serialize};

use super::words::shortened;

const MOST_READ: Bytes = Bytes::mib(2);
const LONGEST_LINE_CHARS: usize = 1000;

/// Names and texts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources(pub(super) Vec<(String, String)>);

impl Sources {
    /// `folder` holds the student's own files and no others. What cannot be read is not shown.
    /// Which files these are does not depend on any case, so that it tells nothing of a hidden one.
    pub fn read(folder: Option<&Path>, submission: &SubmissionReport) -> Self {
        let comments = submission.mark.iter().flat_map(|it| &it.comments);
        let commented = comments.filter_map(|it| it.line.and(it.file.as_ref()));
        let found = submission
            .findings
            .iter()
            .filter_map(|it| it.line.and(it.file.as_ref()));
        let (mut files, mut room) = (Vec::new(), MOST_READ.0);
        for name in submission.sources.iter().chain(found).chain(commented) {
            let is_inside =
                (Path::new(name).components()).all(|it| matches!(it, Component::Normal(_)));
            let is_new = files.iter().all(|(known, _)| known != name);
            let path = folder
                .filter(|_| is_inside && is_new)
                .map(|it| it.join(name));
            let bytes = path.and_then(|it| head_of(&it, room + 1).ok());
            let Some(bytes) = bytes.filter(|it| it.len() as u64 <= room) else {
                continue;
            };
            let text = source_text(&bytes);
            if !text.contains('\0') {
                room -= bytes.len() as u64;
                let lines = text.split('\n').map(|it| shortened(it, LONGEST_LINE_CHARS));
                files.push((name.clone(), Vec::from_iter(lines).join("\n")));
            }
        }
        Self(files)
    }
}
