//! Gives each student of a class the attempt that counts, and judges those that the choice needs.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, AttemptChoice, Decisions, files_at};
use engine::intake::{Class, Upload};
use engine::judge::Files;
use engine::languages::is_code;
use engine::runner::{Batch, Event, Provenance, Submission, execute, finish_attempts};
use grades::marks::{Ledger, OwnDeadline, mark_class};
use jiff::tz::TimeZone;
use model::text::{content_digest, plural};
use model::{
    AttemptKind, AutoReport, Cause, Points, Protection, REPORT_SCHEMA, Report, ReportKind, Status,
    SubmissionReport, digest_of,
};

use super::attempts::{Chooser, Needed, Trial, note_on};
use super::prepare::Prepared;

/// Their files stay on the disk until all are judged.
const MAX_TRIALS_AT_ONCE: usize = 256;

/// A student's work, before one attempt is chosen.
#[derive(Clone)]
pub(super) struct History {
    pub upload: Upload,
    /// Only for a student who has several attempts to choose from.
    own: Option<OwnDeadline>,
}

/// Takes the uploads out of `class`, and adds their remarks to its notes.
pub(super) fn histories_of(class: &mut Class, prepared: &Prepared<'_>) -> Result<Vec<History>> {
    let mut deadlines = own_deadlines(class, prepared)?.into_iter();
    class.notes.extend(notes_on(class, prepared));
    let mut histories = Vec::new();
    for upload in std::mem::take(&mut class.uploads) {
        let own = deadlines.next().flatten();
        if let Some(AttemptChoice::Named(typed)) = own.as_ref().map(OwnDeadline::attempt) {
            let count = upload
                .attempts
                .iter()
                .filter(|it| it.is_called(&typed))
                .count();
            ensure!(
                count == 1,
                "{}: {} has {} called {typed:?}; write an attempt's number, or the id of a commit that leads to HEAD",
                Decisions::FILE_NAME,
                upload.name,
                if count == 0 {
                    "no attempt"
                } else {
                    "several commits"
                }
            );
        }
        let own = own.filter(|_| upload.attempts.len() > 1);
        histories.push(History { upload, own });
    }
    Ok(histories)
}

/// Marks the class before it is judged, as only marking knows every extension and slip day.
fn own_deadlines(class: &Class, prepared: &Prepared<'_>) -> Result<Vec<Option<OwnDeadline>>> {
    let (assignment, staff_files) = (&prepared.workspace.assignment, &prepared.staff_files);
    if assignment.deadline.is_none() || class.uploads.iter().all(|it| it.attempts.len() < 2) {
        return Ok(Vec::new());
    }
    let unjudged = |upload: &Upload| SubmissionReport {
        id: upload.id.clone(),
        name: upload.name.clone(),
        origin: upload.origin.clone(),
        status: if upload.is_missing {
            Status::Missing
        } else {
            Status::Review
        },
        ..SubmissionReport::default()
    };
    let unmarked = Report {
        schema: REPORT_SCHEMA,
        kind: ReportKind::Class,
        title: String::new(),
        protection: Protection::OFF,
        filter: assignment.filter.clone(),
        shard: None,
        lms: Some(class.lms.id()),
        notes: Vec::new(),
        cases: Vec::new(),
        submissions: class.uploads.iter().map(unjudged).collect(),
    };
    let obstacles = Vec::new();
    let marked = mark_class(
        &AutoReport {
            unmarked,
            obstacles,
        },
        &staff_files.scheme,
        &Ledger::read(&assignment.root, &assignment.manual)?,
        staff_files.worksheet.as_ref(),
    )?;
    Ok(marked.details.into_iter().map(|it| it.deadline).collect())
}

/// Each remark once, with all whom it is about.
fn notes_on(class: &Class, prepared: &Prepared<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    let mut attempts = class.uploads.iter().flat_map(|upload| &upload.attempts);
    if prepared.workspace.assignment.deadline.is_some()
        && attempts.any(|attempt| attempt.kind == AttemptKind::Commit)
    {
        notes
            .push("The times are the dates of commits, which students can set as they like".into());
    }
    let mut names_by_summary: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for upload in &class.uploads {
        for remark in &upload.remarks {
            let names = names_by_summary.entry(&remark.summary).or_default();
            names.push(&upload.name);
        }
    }
    for (summary, names) in names_by_summary {
        let count = plural(names.len(), "student");
        notes.push(format!("{summary} ({count}): {}", names.join(", ")));
    }
    notes
}

/// The work that counts for each student.
pub(super) fn choose_attempts(
    histories: &[History],
    batch: Batch<'_>,
    decisions: &Decisions,
) -> Result<Vec<Upload>> {
    let assignment = batch.judge.assignment;
    let zone = assignment.deadline.as_ref().map(|it| &it.time_zone);
    let max_score = assignment.max_score();
    let mut trials = vec![HashMap::new(); histories.len()];
    let mut chosen: Vec<Option<Upload>> = vec![None; histories.len()];
    loop {
        let mut needed = Vec::new();
        for (student, History { upload, own }) in histories.iter().enumerate() {
            if chosen[student].is_some() {
                continue;
            }
            let Some(own) = own else {
                chosen[student] = Some(as_it_stands(upload, zone));
                continue;
            };
            let chooser = Chooser {
                attempts: &upload.attempts,
                own,
                trials: &trials[student],
                max_score,
                has_manual_parts: !assignment.manual.is_empty(),
            };
            match chooser.choose() {
                Ok(choice) => chosen[student] = Some(chooser.apply(choice, upload)),
                Err(Needed(attempts)) => needed.extend(attempts.iter().map(|&it| (student, it))),
            }
        }
        let Some(zone) = zone.filter(|_| !needed.is_empty()) else {
            return Ok(chosen.into_iter().flatten().collect());
        };
        for wanted in needed.chunks(MAX_TRIALS_AT_ONCE) {
            let works = wanted.iter().map(|&(student, attempt)| {
                let upload = &histories[student].upload;
                upload.as_of(&upload.attempts[attempt], zone)
            });
            let results = judge_attempts(works, batch, decisions)?;
            for (&(student, attempt), trial) in wanted.iter().zip(results) {
                trials[student].insert(attempt, trial);
            }
        }
    }
}

fn as_it_stands(upload: &Upload, zone: Option<&TimeZone>) -> Upload {
    let mut work = upload.clone();
    if let Some(last) = upload.attempts.first() {
        work.date_by(last, zone);
        work.notes.extend(note_on(&work, None));
    }
    work
}

fn judge_attempts(
    works: impl Iterator<Item = Upload>,
    batch: Batch<'_>,
    decisions: &Decisions,
) -> Result<Vec<Trial>> {
    let mut submissions = Vec::new();
    for work in works {
        let decision = decisions.for_student(&work.id, &work.name, &work.origin.aliases);
        let mut submission = Submission::new(Provenance::Class(work))?;
        // Only a student of a class has one, and a course's grader is told so.
        submission.known.upload_digest = Some(String::new());
        submission.main = decision.and_then(|decision| decision.main);
        submissions.push(submission);
    }
    tracing::info!(
        attempts = submissions.len(),
        "judging attempts to choose from"
    );
    // An attempt that fails may not be the one that counts.
    let listener = &|event: Event<'_>| {
        if !matches!(event, Event::Failed { .. } | Event::DidNotCompile { .. }) {
            (batch.listener)(event);
        }
    };
    let (raw, files) = execute(Batch { listener, ..batch }, &submissions, ReportKind::Run)?;
    let reports = finish_attempts(raw, batch.judge.assignment);
    let starter = starter_digests(batch.judge.assignment)?;
    let trial_of = |(report, files): (SubmissionReport, Option<Files>)| Trial {
        is_untouched: files
            .as_ref()
            .is_some_and(|files| is_untouched(files, &starter, &report)),
        score: report.score.or(report.proposal.map(|it| it.score)),
        is_review: report.status == Status::Review,
        is_fault: report.review_cause == Some(Cause::Grader),
        source_digest: report.source_digest,
        files_digest: files.as_ref().map(digest_of_visible),
    };
    Ok(reports.into_iter().zip(files).map(trial_of).collect())
}

/// Leaves out `.gitignore`, `.github/` and the like.
fn digest_of_visible(files: &Files) -> blake3::Hash {
    let is_visible = |name: &&String| !name.split('/').any(|part| part.starts_with('.'));
    let content = |name: &String| {
        content_digest(&files.root.join(name))
            .ok()
            .map(<[u8; 32]>::from)
    };
    let visible = files.files.iter().filter(is_visible);
    digest_of(Vec::from_iter(visible.map(|name| (name, content(name)))))
}

fn starter_digests(assignment: &Assignment) -> Result<HashSet<blake3::Hash>> {
    let mut digests = HashSet::new();
    for given in assignment.given_code()? {
        for (_, path) in files_at(&given)? {
            digests.insert(content_digest(&path)?);
        }
    }
    Ok(digests)
}

/// An executable is work too, though it is no code.
fn is_untouched(files: &Files, starter: &HashSet<blake3::Hash>, report: &SubmissionReport) -> bool {
    let mut code = files.files.iter().filter(|name| is_code(name)).peekable();
    if code.peek().is_none() {
        return report.score.is_none_or(|score| score == Points::ZERO);
    }
    code.all(|name| content_digest(&files.root.join(name)).is_ok_and(|it| starter.contains(&it)))
}
