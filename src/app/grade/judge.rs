//! The second stage of `grade`: runs the students' work.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use engine::assignment::Decisions;
use engine::intake::{Class, Gathered, Upload};
use engine::judge::Files;
use engine::runner::{Batch, Provenance, RawResults, Store, Submission, execute};
use engine::toolchain::BuildOptions;
use grades::marks::Bindings;
use model::{ReportKind, SubmissionReport};
use rayon::prelude::*;

use super::GradeOptions;
use super::prepare::Prepared;
use super::trials::{History, choose_attempts, histories_of};

pub struct JudgedClass {
    pub raw: RawResults,
    /// Each student's files, in the order of `raw`. They are removed when this is dropped.
    files: Vec<Option<Files>>,
}

impl JudgedClass {
    /// Where each student's files lie, if they could be unpacked.
    pub fn source_folders(&self) -> Vec<Option<PathBuf>> {
        let root_of = |files: &Option<Files>| Some(files.as_ref()?.root.clone());
        self.files.iter().map(root_of).collect()
    }
}

pub fn judge(
    request: &GradeOptions,
    prepared: &Prepared<'_>,
    mut class: Class,
) -> Result<JudgedClass> {
    let assignment = &prepared.workspace.assignment;
    let file_names: Arc<[String]> = assignment.file_names().into();
    for upload in &mut class.uploads {
        upload.expect(&file_names, assignment.subfolder.as_deref());
    }
    let mut histories = histories_of(&mut class, prepared)?;
    if let Some(shard) = request.shard {
        shard.keep_own(&mut histories);
    }

    if !prepared.chosen.is_empty() {
        // This replaces their stored results, which the run of the whole class then finds.
        let mut chosen = histories.clone();
        chosen.retain(|history| prepared.chosen.contains(&history.upload.id));
        let fresh = GradeOptions {
            fresh: true,
            shard: None,
            ..request.clone()
        };
        run(&fresh, prepared, &chosen)?;
    }

    let mut judged = run(request, prepared, &histories)?;
    let report = &mut judged.raw.unscored;
    report.lms = Some(class.lms.id());
    report.notes = class.notes;
    for (student, files) in report.submissions.iter_mut().zip(&judged.files) {
        if let Some(files) = files {
            add_rerun_command(student, files, request, &prepared.staff_files.decisions);
        }
    }
    Ok(judged)
}

fn submissions_of(uploads: Vec<Upload>, prepared: &Prepared<'_>) -> Result<Vec<Submission>> {
    let bound_work = Bindings::all_work(&prepared.workspace.assignment.root)?;
    let decisions = &prepared.staff_files.decisions;
    uploads
        .into_par_iter()
        .map(|upload| {
            if upload.is_missing {
                return Submission::new(Provenance::Class(upload));
            }
            let digest = upload.digest_as_stored(|digest| bound_work.contains(digest));
            submission_of(upload, digest, decisions)
        })
        .collect()
}

/// Applies the decisions that change what is judged: `main` and `folder`.
pub fn submission_of(upload: Upload, digest: String, decisions: &Decisions) -> Result<Submission> {
    let decision = decisions.for_student(&upload.id, &upload.name, &upload.origin.aliases);
    let mut submission = Submission::new(Provenance::Class(upload))?;
    submission.known.upload_digest = Some(digest);
    let Some(decision) = decision else {
        return Ok(submission);
    };
    submission.main = decision.main;
    if let Some(folder) = &decision.folder {
        let name = &submission.known.name;
        let fixed = Upload::from_path(folder)
            .with_context(|| format!("{}: the folder of {name}", Decisions::FILE_NAME))?;
        submission.source = Provenance::FixedByStaff(fixed);
    }
    Ok(submission)
}

fn run(
    request: &GradeOptions,
    prepared: &Prepared<'_>,
    histories: &[History],
) -> Result<JudgedClass> {
    let workspace = &prepared.workspace;
    let builds = BuildOptions {
        count: histories.len(),
        ignores_cache: request.fresh,
    };
    workspace.with_batch(builds, |batch| {
        let mut store = Store::open(&workspace.assignment.root, request.fresh)?;
        batch.preflight(true)?;
        let trials = Batch {
            store: Some(&store),
            ..batch
        };
        let uploads = choose_attempts(histories, trials, &prepared.staff_files.decisions)?;
        // An attempt is reported with the very results that it was chosen by.
        store.recall_new();
        let submissions = submissions_of(uploads, prepared)?;
        let store = Some(&store);
        let (mut raw, files) = execute(Batch { store, ..batch }, &submissions, ReportKind::Class)?;
        if let Some(shard) = request.shard {
            raw.unscored.shard = Some(shard.stamp(batch, prepared.class_digest()?)?);
        }
        Ok(JudgedClass { raw, files })
    })
}

/// Records how this student's work can be judged again by itself.
fn add_rerun_command(
    student: &mut SubmissionReport,
    files: &Gathered,
    request: &GradeOptions,
    decisions: &Decisions,
) {
    let work = match files.upload_names.first() {
        Some(archive) if files.from_archive => archive,
        _ => ".",
    };
    student.rerun = vec!["autograde".into(), "run".into(), work.into()];
    student.staff_flags = request.options.judging_words();
    let decision = decisions.for_student(&student.id, &student.name, &student.origin.aliases);
    if let Some(main) = decision.and_then(|decision| decision.main) {
        student.staff_flags.push(format!("--main={main}"));
    }
}
