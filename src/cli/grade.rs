//! `autograde grade`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::args::{GradeArgs, SheetArgs};
use super::publish::assemble;
use super::publish_class::{Marks, Results};
use super::shard::{Call, short_digest, work_digest};
use super::terminal::Exit;
use super::workspace::{Workspace, judge_with_progress};
use crate::assignment::{Assignment, Needs};
use crate::intake::{Class, Upload, read_class};
use crate::marks::Decisions;
use crate::model::ReportKind;
use crate::report::{OutputFolder, student_stems};
use crate::runner::{Batch, Entry, Origin, Store};
use crate::toolchain::content_digest;

/// All that `grade` reads before it runs anything.
pub struct Prepared {
    pub workspace: Workspace,
    pub marks: Marks,
    pub class: Class,
}

pub fn prepare(args: &GradeArgs) -> Result<Prepared> {
    let mut assignment = args
        .flags
        .load(Needs::CasesAndExpected, Some(args.class.clone()))?;
    let marks = Marks::load(&assignment, &args.sheet)?;
    let mended = marks.decisions.folders();
    let top = args
        .class
        .canonicalize()
        .with_context(|| format!("cannot read {}", args.class.display()))?;
    // A class is often kept in `submissions/`.
    assignment.private.retain(|private| {
        !mended
            .iter()
            .chain([&top])
            .any(|work| work.starts_with(private))
    });
    let secrets: Vec<&Path> = mended
        .iter()
        .chain([&args.class])
        .chain(&args.sheet.worksheet)
        .map(PathBuf::as_path)
        .collect();
    let workspace = Workspace::new(&args.flags, assignment, &secrets)?;
    let sheet = args
        .sheet
        .worksheet
        .as_ref()
        .and_then(|path| path.canonicalize().ok());
    let is_private =
        |path: &Path| workspace.assignment.is_private(path) || sheet.as_deref() == Some(path);
    let class = read_class(&args.class, &workspace.sandbox.new_folder()?, &is_private)?;
    let students = class.uploads.iter().map(|upload| {
        (
            upload.id.as_str(),
            upload.name.as_str(),
            upload.origin.aliases.as_slice(),
        )
    });
    marks.decisions.check_unambiguous(students)?;
    Ok(Prepared {
        workspace,
        marks,
        class,
    })
}

pub fn grade(args: &GradeArgs) -> Result<Exit> {
    let Prepared {
        workspace,
        marks,
        class,
    } = prepare(args)?;
    let assignment = &workspace.assignment;
    let uploads = match args.shard {
        Some(shard) => shard.part_of(class.uploads),
        None => class.uploads,
    };
    let course_names: Arc<[String]> = assignment.file_names().into();
    let entries = uploads
        .into_iter()
        .map(|mut upload| {
            upload.course_names = Arc::clone(&course_names);
            entry_for(upload, &marks.decisions)
        })
        .collect::<Result<Vec<_>>>()?;
    let mut judge = workspace.judge(entries.len() >= 10)?;
    judge.builder.rebuilds = args.fresh;
    let store = Store::open(&assignment.root, args.fresh)?;
    let batch = Batch {
        store: Some(&store),
        ..Batch::new(&judge, workspace.jobs)
    };
    batch.preflight(true)?;
    let graded = judge_with_progress(batch, &entries)?;
    drop(entries);

    let (mut submissions, mut sources, mut faults, mut kept) =
        (Vec::new(), HashMap::new(), Vec::new(), Vec::new());
    for mut student in graded {
        let id = &student.report.id;
        faults.extend(student.fault.map(|fault| (id.clone(), fault)));
        if let Some(files) = student.files {
            sources.insert(id.clone(), files.gathered.root.clone());
            let upload = files
                .gathered
                .upload_names
                .first()
                .filter(|_| files.gathered.from_archive);
            student.report.rerun = ["autograde", "run", upload.map_or(".", String::as_str)]
                .map(str::to_owned)
                .into();
            kept.push(files);
        }
        submissions.push(student.report);
    }
    let mut report = assemble(
        assignment,
        &assignment.cases,
        ReportKind::Class,
        workspace.sandbox.protection(),
        submissions,
    )?;
    report.lms = Some(class.lms);
    report.notes = class.notes;
    if let Some(shard) = args.shard {
        let SheetArgs {
            worksheet,
            column,
            scale,
        } = args.sheet.clone();
        let (stems, faults, class) = (
            student_stems(&report),
            faults.clone(),
            Some(args.class.clone()),
        );
        let call = Call {
            class,
            worksheet,
            column,
            scale,
            stems,
            faults,
            ..Call::new(&args.flags, assignment)
        };
        let digest = work_digest(
            &judge,
            workspace.jobs,
            &class_digest(args, assignment, &marks.decisions)?,
        )?;
        report.shard = Some(shard.stamp(digest, &call)?);
    }
    marks.publish(
        assignment,
        Results {
            report,
            sources,
            faults,
        },
    )
}

fn entry_for(upload: Upload, decisions: &Decisions) -> Result<Entry> {
    let decision = decisions.for_student(&upload.id, &upload.name, &upload.origin.aliases);
    let mut entry = Entry::new(Origin::Class(upload))?;
    entry.main = decision.and_then(|decision| decision.main.clone());
    if let Some(folder) = decision.and_then(|decision| decision.folder.as_ref()) {
        let mended = Upload::from_path(folder).with_context(|| {
            format!(
                "{}: the folder of {}",
                Decisions::FILE_NAME,
                entry.report.name
            )
        })?;
        entry.origin = Origin::Mended(mended);
    }
    Ok(entry)
}

/// Covers the class's files, and the decisions that change what runs.
pub fn class_digest(
    args: &GradeArgs,
    assignment: &Assignment,
    decisions: &Decisions,
) -> Result<String> {
    let mut parts = Vec::new();
    for top in [args.class.canonicalize()?]
        .into_iter()
        .chain(decisions.folders())
    {
        let is_work = |path: &Path| {
            !path.ends_with(".git") && !assignment.is_private(path) && !OutputFolder::is_ours(path)
        };
        let entries = WalkDir::new(&top)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || is_work(entry.path()));
        for file in entries
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            // A file that cannot be read costs its student a review, on every machine.
            parts.push(format!(
                "{:?} {:?}",
                file.path().strip_prefix(&top)?,
                content_digest(file.path()).ok()
            ));
        }
    }
    parts.sort();
    parts.extend(decisions.mains());
    Ok(short_digest(&parts.concat()))
}
