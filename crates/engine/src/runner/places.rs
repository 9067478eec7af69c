//! What lets a report point into a submission's source.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::log::OrLog;
use model::names::{has_ending, is_leftover};
use model::{CaseResult, Place, SubmissionReport, Verdict};

use super::parts::Part;
use crate::assignment::Case;
use crate::judge::{Files, Judged};
use crate::languages::traces::{cell_line, file_meant, frames};
use crate::toolchain::{Plan, Planner};

/// Names the student's own code, and the line of it at which each failed case died or a cell
/// was stopped.
pub fn locate(
    report: &mut SubmissionReport,
    files: &Files,
    planner: &Planner,
    parts: &[Part],
    cases: &[Case],
    results: &[Option<Judged>],
) {
    report.sources = own_sources(files, planner, parts);
    for name in &report.sources {
        let file = files.file(name).or_log("read a source file");
        if let Some(cells) = file.and_then(|file| file.code.cell_starts()) {
            report.notebooks.insert(name.clone(), cells);
        }
    }
    let mut cell_errors = Vec::new();
    for part in parts {
        let Some(plan) = part.plan() else { continue };
        let file_names = plan.file_names();
        let in_own_code = |frame: Place| {
            if let Some((notebook, place)) = cell_line(&frame) {
                let file = file_meant(notebook, &file_names)?.to_owned();
                let line = report.notebooks.get(&file)?.listing_line(place)?;
                return Some(Place { file, line });
            }
            let file = file_meant(&frame.file, &file_names)?.to_owned();
            let is_own = report.sources.contains(&file);
            is_own.then_some(Place { file, ..frame })
        };
        for &case in &part.cases {
            let result = &mut report.cases[case];
            let Some(judged) = &results[case] else {
                continue;
            };
            for error in &judged.cell_errors {
                let place = in_own_code(error.place.clone());
                cell_errors.extend(place.map(|place| (cases[case].hidden, place, &error.message)));
            }
            if !result.verdict.is_failure() || result.verdict == Verdict::JudgeError {
                continue;
            }
            if let Some(place) = all_frames(result, judged).into_iter().find_map(in_own_code) {
                let detail = Arc::make_mut(result.detail.get_or_insert_default());
                detail.crash = Some(place);
                detail.trace = detail.trace.drain(..).filter_map(in_own_code).collect();
            }
        }
    }
    add_notes(cell_errors, report);
}

/// Each error comes with whether its case is hidden. Then only the staff learn of it.
fn add_notes(mut cell_errors: Vec<(bool, Place, &String)>, report: &mut SubmissionReport) {
    cell_errors.sort();
    let mut told = BTreeSet::new();
    for (is_hidden, place, message) in cell_errors {
        let note = format!(
            "{}: {message}",
            report.place_in_words(&place.file, place.line)
        );
        if !told.insert(place) {
            continue;
        }
        if is_hidden {
            report.staff_notes.push(note);
        } else {
            report.notes.push(note);
        }
    }
}

fn own_sources(files: &Files, planner: &Planner, parts: &[Part]) -> Vec<String> {
    let plans: Vec<&Plan> = parts.iter().filter_map(Part::plan).collect();
    let planned: BTreeSet<&String> = plans
        .iter()
        .flat_map(|plan| plan.own_code())
        .map(|file| &file.name)
        .collect();
    // What a Makefile or a suite's command builds is not known.
    let may_use_any_file = parts
        .iter()
        .any(|part| part.plan().and_then(Plan::language).is_none());
    let looks_like_code = |name: &str| {
        (planner.language_of(name).is_some() || has_ending(name, ["h", "hpp"]))
            && !is_leftover(name)
    };
    let mut sources = files.files.clone();
    sources.retain(|name| {
        let is_code = planned.contains(name) || (may_use_any_file && looks_like_code(name));
        is_code && !plans.iter().any(|plan| plan.is_supplied(name))
    });
    sources
}

/// Every place that a failure names, the most telling first.
fn all_frames(result: &CaseResult, judged: &Judged) -> Vec<Place> {
    let detail = result.detail.as_deref();
    let explanation = detail.and_then(|detail| detail.explanation.as_ref());
    let failure = detail.and_then(|detail| Some(&detail.failure.as_ref()?.text));
    let mut all = explanation.map_or(Vec::new(), |text| frames(text));
    all.extend(detail.into_iter().flat_map(|detail| detail.trace.clone()));
    for text in [judged.message.as_ref(), failure].into_iter().flatten() {
        all.extend(frames(text));
    }
    all.extend(judged.frames.iter().cloned());
    all
}
