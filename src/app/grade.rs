//! Judges and marks a class.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::marking::{Choice, ClassOutcome, StaffFiles};
use super::options::Options;
use super::remembered::{Grading, Memory};
use super::shard::{Call, Shard};
use super::workspace::Workspace;
use crate::assignment::{Assignment, Decisions, Needs, Overrides, planned};
use crate::intake::{Class, Upload, read_class};
use crate::judge::unpack;
use crate::marks::SheetOptions;
use crate::model::{ReportKind, digest_of};
use crate::report::OutputFolder;
use crate::runner::{Batch, Listener, Provenance, Store, Submission, execute, finish};
use crate::sandbox::Scratch;
use crate::text::content_digest;
use crate::toolchain::Builds;

#[derive(Clone, Debug, Default)]
pub struct GradeOptions {
    pub options: Options,
    pub class: PathBuf,
    pub sheet: Option<SheetOptions>,
    /// Whether to rerun all, whatever is stored.
    pub fresh: bool,
    pub shard: Option<Shard>,
    /// The causes and students whose reviews are settled as proposed.
    pub accepted: Vec<String>,
}

/// All that `grade` reads before it runs anything.
pub struct Prepared<'a> {
    pub class: Class,
    pub staff_files: StaffFiles,
    _unpacked: Scratch,
    pub workspace: Workspace<'a>,
}

pub fn grade(grade: &GradeOptions, listener: &Listener<'_>) -> Result<ClassOutcome> {
    let Prepared {
        workspace,
        mut staff_files,
        mut class,
        _unpacked,
    } = grade.prepare(listener)?;
    let (assignment, decisions) = (&workspace.assignment, &staff_files.decisions);
    grade
        .shard
        .inspect(|shard| shard.keep_own(&mut class.uploads));
    let course_names: Arc<[String]> = assignment.file_names().into();
    let submissions = class.uploads.into_par_iter().map(|mut upload| {
        upload.course_names = Arc::clone(&course_names);
        submission_of(upload, decisions)
    });
    let submissions = submissions.collect::<Result<Vec<_>>>()?;
    let builds = Builds {
        count: submissions.len(),
        are_fresh: grade.fresh,
    };
    let (mut raw, files) = workspace.with_batch(builds, move |batch| {
        let store = Some(&Store::open(&assignment.root, grade.fresh)?);
        batch.preflight(true)?;
        let (mut raw, files) = execute(Batch { store, ..batch }, &submissions, ReportKind::Class)?;
        if let Some(shard) = grade.shard {
            raw.unscored.shard =
                Some(shard.stamp(batch, grade.class_digest(assignment, decisions)?)?);
        }
        Ok((raw, files))
    })?;
    (raw.unscored.lms, raw.unscored.notes) = (Some(class.lms), class.notes);
    for (student, files) in raw.unscored.submissions.iter_mut().zip(&files) {
        if let Some(files) = files {
            let upload = files.upload_names.first().filter(|_| files.from_archive);
            student.rerun = ["autograde", "run", upload.map_or(".", |it| it)]
                .map(Into::into)
                .into();
            student.staff_flags = grade.options.judging_words();
            let decision =
                decisions.for_student(&student.id, &student.name, &student.origin.aliases);
            let main = decision.and_then(|it| Some(format!("--main={}", it.main?)));
            student.staff_flags.extend(main);
        }
    }
    let students = raw.unscored.submissions.iter();
    staff_files.judged_with = students
        .map(|it| (it.id.clone(), Choice::of(it, decisions)))
        .collect();
    let output = OutputFolder::begin(&assignment.reports)?;
    if grade.shard.is_some() {
        Call {
            sheet: grade.sheet.clone(),
            judged_with: staff_files.judged_with.clone(),
            ..Call::new(&grade.loading(), assignment)
        }
        .write_with(&raw, &output)?;
    }
    let sources: Vec<_> = files
        .iter()
        .map(|it| Some(it.as_ref()?.root.clone()))
        .collect();
    let auto = finish(raw, assignment);
    staff_files.publish(auto, &grade.accepted, &sources, assignment, output)
}

impl GradeOptions {
    /// The last call that graded a whole class of this assignment, if any did. What `options` set
    /// wins, and their `reports` say which class is meant. `grade` itself finds the added work.
    pub fn remembered(options: &Options) -> Result<Option<Self>> {
        let memory = Memory::load(options.root.as_deref().unwrap_or(".".as_ref()))?;
        let given = options.overrides.clone();
        let named = given.reports.as_deref().map(planned).transpose()?;
        let named = named.and_then(|it| memory.of_reports(&it));
        let Some(last) = named.or(memory.usual()).cloned() else {
            return Ok(None);
        };
        let overrides = Overrides {
            testcases: given.testcases.or(last.flags.testcases),
            expected: given.expected.or(last.flags.expected),
            reports: given.reports.or(Some(last.reports)),
            time_limit: given.time_limit.or(last.flags.time_limit),
            memory_limit: given.memory_limit.or(last.flags.memory_limit),
            output_limit: given.output_limit.or(last.flags.output_limit),
            checker: given.checker.or(last.flags.checker),
            problem: given.problem.or(last.flags.problem),
            ..given
        };
        Ok(Some(Self {
            options: options.with(|it| *it = overrides),
            class: last.download,
            sheet: last.worksheet,
            ..Self::default()
        }))
    }

    fn loading(&self) -> Options {
        self.options.with(|it| it.class = Some(self.class.clone()))
    }

    pub(super) fn prepare<'a>(&self, listener: &'a Listener<'a>) -> Result<Prepared<'a>> {
        let mut assignment = self.loading().load(Needs::CasesAndExpected)?;
        let staff_files = StaffFiles::load(&assignment, self.sheet.as_ref())?;
        let work = self.work(&staff_files.decisions)?;
        // A class is often kept in `submissions/`.
        (assignment.private).retain(|private| !work.iter().any(|it| it.starts_with(private)));
        let sheet = self
            .sheet
            .as_ref()
            .and_then(|it| it.path.canonicalize().ok());
        let secrets: Vec<&Path> = work.iter().chain(&sheet).map(PathBuf::as_path).collect();
        let workspace = Workspace::new(&self.options, assignment, &secrets, listener)?;
        let is_private =
            |path: &Path| workspace.assignment.is_private(path) || sheet.as_deref() == Some(path);
        let unpacked = workspace.sandbox.new_folder()?;
        let unpack = |archive: &Path, into: &Path, limits| {
            unpack(archive, into, limits, &mut workspace.sandbox.launcher()?)
        };
        let class = read_class(&self.class, &unpacked, &unpack, &is_private)?;
        let students = (class.uploads.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        staff_files.decisions.check_unambiguous(students)?;
        let assignment = &workspace.assignment;
        if self.shard.is_none() && assignment.filter.is_empty() {
            let (sheet, flags) = (self.sheet.as_ref(), &self.options.overrides);
            let grading = Grading::new(&self.class, &assignment.reports, sheet, flags)?;
            Memory::load(&assignment.root)?.keep(&grading)?;
        }
        Ok(Prepared {
            workspace,
            staff_files,
            class,
            _unpacked: unpacked,
        })
    }

    /// The class and its mended folders.
    fn work(&self, decisions: &Decisions) -> Result<Vec<PathBuf>> {
        let class = self.class.canonicalize();
        let class = class.with_context(|| format!("cannot read {}", self.class.display()))?;
        Ok([vec![class], decisions.folders()].concat())
    }

    /// Covers the class's files, and the decisions that change what runs.
    pub(super) fn class_digest(
        &self,
        assignment: &Assignment,
        decisions: &Decisions,
    ) -> Result<blake3::Hash> {
        let is_work = |path: &Path| {
            !path.ends_with(".git") && !assignment.is_private(path) && !OutputFolder::is_ours(path)
        };
        let mut files = Vec::new();
        for top in self.work(decisions)? {
            let entries = WalkDir::new(&top).into_iter();
            let entries = entries.filter_entry(|it| it.depth() == 0 || is_work(it.path()));
            for file in entries.flatten().filter(|it| it.file_type().is_file()) {
                // A file that cannot be read costs its student a review, on every machine.
                let content = content_digest(file.path()).ok().map(<[u8; 32]>::from);
                files.push((file.path().strip_prefix(&top)?.to_owned(), content));
            }
        }
        files.sort();
        Ok(digest_of((files, decisions.choices())))
    }
}

fn submission_of(upload: Upload, decisions: &Decisions) -> Result<Submission> {
    let decision = decisions.for_student(&upload.id, &upload.name, &upload.origin.aliases);
    let decision = decision.as_ref();
    let digest = upload.digest();
    let mut submission = Submission::new(Provenance::Class(upload))?;
    submission.known.upload_digest = Some(digest);
    submission.main = decision.and_then(|decision| decision.main.clone());
    if let Some(folder) = decision.and_then(|decision| decision.folder.as_ref()) {
        let whose = || {
            format!(
                "{}: the folder of {}",
                Decisions::FILE_NAME,
                submission.known.name
            )
        };
        submission.source = Provenance::Mended(Upload::from_path(folder).with_context(whose)?);
    }
    Ok(submission)
}
