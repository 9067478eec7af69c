//! What lets a report point into a submission's source.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::names::{has_ending, is_leftover};
use model::{Place, SubmissionReport, Verdict};

use super::parts::Part;
use crate::judge::{Files, Judged};
use crate::languages::traces::{file_meant, frames};
use crate::toolchain::{Plan, Planner};

/// Names the student's own code, and the line of it at which each failed case died.
pub fn locate(
    report: &mut SubmissionReport,
    (files, planner): (&Files, &Planner),
    parts: &[Part],
    results: &[Option<Judged>],
) {
    let plans = || parts.iter().filter_map(Part::plan);
    let named = BTreeSet::from_iter(plans().flat_map(Plan::own_code).map(|it| &it.name));
    // What a Makefile or a suite's command builds is not known.
    let is_open = parts
        .iter()
        .any(|it| it.plan().and_then(Plan::language).is_none());
    let is_code = |name: &String| {
        let looks_so = || planner.language_of(name).is_some() || has_ending(name, ["h", "hpp"]);
        named.contains(name) || is_open && looks_so() && !is_leftover(name)
    };
    let is_own = |name: &&String| is_code(name) && !plans().any(|it| it.is_supplied(name));
    report.sources = files.files.iter().filter(is_own).cloned().collect();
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
            let Some(judged) = results[case]
                .as_ref()
                .filter(|_| result.verdict.is_failure())
            else {
                continue;
            };
            let detail = result.detail.as_deref();
            let failure = detail.and_then(|it| Some(&it.failure.as_ref()?.text));
            let told = [
                detail.and_then(|it| it.explanation.as_ref()),
                judged.message.as_ref(),
                failure,
            ]
            .into_iter()
            .flatten();
            let frames = told
                .flat_map(|it| frames(it))
                .chain(judged.frames.iter().cloned());
            let place = frames.into_iter().find_map(|it| own(&it));
            if place.is_some() && result.verdict != Verdict::JudgeError {
                Arc::make_mut(result.detail.get_or_insert_default()).crash = place;
            }
        }
    }
}
