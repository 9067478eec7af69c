//! What lets a report point into a submission's source.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::parts::Part;
use crate::judge::{Files, Judged};
use crate::languages::traces::{file_meant, frames};
use crate::model::{Place, SubmissionReport, Verdict};
use crate::toolchain::Plan;

/// Names the student's own code, and the line of it at which each failed case died.
pub fn locate(
    report: &mut SubmissionReport,
    files: &Files,
    parts: &[Part],
    results: &[Option<Judged>],
) {
    let plans = || parts.iter().filter_map(Part::plan);
    let code = plans().flat_map(Plan::own_code).map(|it| &it.name);
    let code = BTreeSet::from_iter(code.filter(|name| !plans().any(|it| it.is_supplied(name))));
    report.sources = files
        .files
        .iter()
        .filter(|it| code.contains(it))
        .cloned()
        .collect();
    for part in parts {
        let Some(all) = part.plan().map(Plan::file_names) else {
            continue;
        };
        let own = |frame: &Place| {
            let file = file_meant(&frame.file, &all)?.to_owned();
            report
                .sources
                .contains(&file)
                .then_some(Place { file, ..*frame })
        };
        for &case in &part.cases {
            let result = &mut report.cases[case];
            let (Some(judged), Some(detail)) = (&results[case], &mut result.detail) else {
                continue;
            };
            let failure = detail.failure.as_ref().map(|it| &it.text);
            let told = [detail.explanation.as_ref(), failure].into_iter().flatten();
            let frames = told
                .flat_map(|it| frames(it))
                .chain(judged.frames.iter().cloned());
            let place = frames.into_iter().find_map(|it| own(&it));
            if place.is_some() && result.verdict != Verdict::JudgeError {
                Arc::make_mut(detail).crash = place;
            }
        }
    }
}
