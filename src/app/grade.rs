//! Judges and marks a class.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Decisions, Needs, Overrides, resolve_path};
use engine::intake::{Class, Upload, read_class};
use engine::judge::unpack;
use engine::runner::{Batch, Listener, Provenance, Store, Submission, execute, finish};
use engine::toolchain::BuildOptions;
use grades::marks::Bindings;
use grades::report::OutputFolder;
use lms::SheetOptions;
use model::text::{content_digest, shown};
use model::{ReportKind, digest_of};
use rayon::prelude::*;
use sandbox::Scratch;
use walkdir::WalkDir;

use super::added::{WorkAdder, find_student, withdrawn_ids};
use super::history::{GradingHistory, Invocation};
use super::last_report::LastReport;
use super::marking::{ClassOutcome, SourceChoice, StaffFiles};
use super::options::Options;
use super::shard::{Call, Shard};
use super::workspace::Workspace;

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
    /// Work to add to the class, for good.
    pub added: Vec<PathBuf>,
    /// Whose that work is.
    pub owner: Option<String>,
    /// The students to judge anew, while the others' rows stay.
    pub only: Vec<String>,
    /// Whether the reports may lose students.
    pub may_replace: bool,
}

/// All that `grade` reads before it runs anything.
pub struct Prepared<'a> {
    pub class: Class,
    pub staff_files: StaffFiles,
    /// The class, its mended folders and the copies of added work.
    work: Vec<PathBuf>,
    last: Option<LastReport>,
    /// The ids of those whom `only` names.
    chosen: HashSet<String>,
    _unpacked: Scratch,
    pub workspace: Workspace<'a>,
}

pub fn grade(grade: &GradeOptions, listener: &Listener<'_>) -> Result<ClassOutcome> {
    let Prepared {
        workspace,
        mut staff_files,
        mut class,
        work,
        last,
        chosen,
        _unpacked,
    } = grade.prepare(listener)?;
    let (assignment, decisions) = (&workspace.assignment, &staff_files.decisions);
    grade
        .shard
        .inspect(|shard| shard.keep_own(&mut class.uploads));
    let course_names: Arc<[String]> = assignment.file_names().into();
    let bound_work = Bindings::all_work(&assignment.root)?;
    let submissions = class.uploads.into_par_iter().map(|mut upload| {
        upload.course_names = Arc::clone(&course_names);
        if let (Some(time), Some(deadline)) = (upload.received, &assignment.deadline) {
            upload.origin.submitted_at = Some(deadline.time_zone.to_datetime(time));
        }
        let digest = upload.digest_as_stored(|digest| bound_work.contains(digest));
        submission_of(upload, digest, decisions)
    });
    let submissions = submissions.collect::<Result<Vec<_>>>()?;
    if !chosen.is_empty() {
        judge_anew(&workspace, &submissions, &chosen)?;
    }
    let builds = BuildOptions {
        count: submissions.len(),
        ignores_cache: grade.fresh,
    };
    let (mut raw, files) = workspace.with_batch(builds, move |batch| {
        let store = Some(&Store::open(&assignment.root, grade.fresh)?);
        batch.preflight(true)?;
        let (mut raw, files) = execute(Batch { store, ..batch }, &submissions, ReportKind::Class)?;
        if let Some(shard) = grade.shard {
            raw.unscored.shard =
                Some(shard.stamp(batch, class_digest(&work, assignment, decisions)?)?);
        }
        Ok((raw, files))
    })?;
    (raw.unscored.lms, raw.unscored.notes) = (Some(class.lms.id()), class.notes);
    for (student, files) in raw.unscored.submissions.iter_mut().zip(&files) {
        if let Some(files) = files {
            student
                .notes
                .extend(files.repeats.date(&mut student.origin));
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
        .map(|it| (it.id.clone(), SourceChoice::of(it, decisions)))
        .collect();
    if let Some(last) = last.as_ref().filter(|_| !chosen.is_empty()) {
        last.ensure_others_unchanged(&raw.unscored, &chosen)?;
    }
    let options = grade.loading();
    let output = OutputFolder::begin(&assignment.reports)?;
    if grade.shard.is_some() {
        Call {
            sheet: grade.sheet.clone(),
            judged_with: staff_files.judged_with.clone(),
            ..Call::new(&options, assignment)
        }
        .write_with(&raw, &output)?;
    }
    let sources: Vec<_> = files
        .iter()
        .map(|it| Some(it.as_ref()?.root.clone()))
        .collect();
    let auto = finish(raw, assignment);
    let mut outcome = staff_files.publish(
        auto,
        &grade.accepted,
        &sources,
        (&options, assignment),
        output,
    )?;
    outcome.changes = last.map(|it| it.changes(&outcome.report));
    Ok(outcome)
}

/// Replaces what is stored for the students with these ids.
fn judge_anew(workspace: &Workspace<'_>, all: &[Submission], ids: &HashSet<String>) -> Result<()> {
    let chosen = Vec::from_iter(all.iter().filter(|it| ids.contains(&it.known.id)).cloned());
    let builds = BuildOptions {
        count: chosen.len(),
        ignores_cache: true,
    };
    workspace.with_batch(builds, |batch| {
        let store = Some(&Store::open(&workspace.assignment.root, true)?);
        batch.preflight(true)?;
        execute(Batch { store, ..batch }, &chosen, ReportKind::Class).map(drop)
    })
}

impl GradeOptions {
    /// The last call that graded a whole class of this assignment, if any did. What `options` set
    /// wins, and their `reports` say which class is meant. `grade` itself finds the added work.
    pub fn remembered(options: &Options) -> Result<Option<Self>> {
        let given = options.overrides.clone();
        let named = given.reports.as_deref().map(resolve_path).transpose()?;
        let root = options.root.as_deref().unwrap_or(".".as_ref());
        let history = GradingHistory::load(root, named.as_deref())?;
        let named = named.and_then(|it| history.for_reports(&it));
        let Some(last) = named.or(history.default_class()).cloned() else {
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

    /// Also remembers a call for the whole class, and what it adds.
    pub(super) fn prepare<'a>(&self, listener: &'a Listener<'a>) -> Result<Prepared<'a>> {
        let mut assignment = self.loading().load(Needs::CasesAndExpected)?;
        let is_whole = self.shard.is_none() && assignment.filter.is_empty();
        let history = GradingHistory::load(&assignment.root, Some(&assignment.reports))?;
        let (sheet, flags) = (self.sheet.as_ref(), &self.options.overrides);
        let mut invocation = Invocation::new(&self.class, &assignment.reports, sheet, flags)?;
        let mut additions = history.additions(&invocation, is_whole);
        let recalled = is_whole
            .then(|| history.recall_worksheet(&mut invocation, self.may_replace))
            .transpose()?;
        let sheet = sheet.or(invocation.worksheet.as_ref());
        let last = LastReport::read_or_redirect(&mut assignment, self.shard.map(|it| it.index));
        ensure!(
            self.only.is_empty() || last.is_some(),
            "{} holds no class whose other rows --only could keep; leave it out",
            shown(&assignment.reports)
        );

        let staff_files = StaffFiles::load(&assignment, sheet)?;
        let class = self.class.canonicalize();
        let class = class.with_context(|| format!("cannot read {}", self.class.display()))?;
        let mut work = [vec![class], staff_files.decisions.folders()].concat();
        // A class is often kept in `submissions/`.
        (assignment.private).retain(|private| !work.iter().any(|it| it.starts_with(private)));
        let sheets = invocation
            .worksheet
            .iter_mut()
            .flat_map(SheetOptions::paths);
        let sheets = Vec::from_iter(sheets.map(|it| it.clone()));
        let secrets = (work.iter().chain(&sheets).chain(&self.added)).chain([&history.home]);
        let secrets = Vec::from_iter(secrets.map(PathBuf::as_path));
        let workspace = Workspace::new(&self.options, assignment, &secrets, listener)?;
        let assignment = &workspace.assignment;
        let is_private =
            |path: &Path| assignment.is_private(path) || sheets.iter().any(|it| it == path);
        let unpacked = workspace.sandbox.new_folder()?;
        let unpack = |archive: &Path, into: &Path, limits| {
            unpack(archive, into, limits, &mut workspace.sandbox.launcher()?)
        };

        let worksheet = staff_files.worksheet.as_ref();
        let download = read_class(&self.class, &unpacked, &unpack, &is_private)?;
        let read_copy = |copy: &Path| read_class(copy, &unpacked, &unpack, &|_| false);
        let mut adder = WorkAdder::new(download, assignment, worksheet, last.as_ref(), &read_copy);
        additions.iter().try_for_each(|it| adder.apply(it))?;
        let mut copies = Vec::new();
        for path in &self.added {
            let copied = adder.copy(path, self.owner.as_deref(), &self.only, &history.home);
            if let Some((addition, folder)) =
                copied.with_context(|| format!("cannot add {}", path.display()))?
            {
                adder.apply(&addition)?;
                additions.push(addition.clone());
                copies.push((addition, folder));
            }
        }
        let mut class = adder.into_class();
        class.notes.extend(recalled.flatten());
        let students = (class.uploads.iter()).map(|it| (&*it.id, &*it.name, &*it.origin.aliases));
        staff_files.decisions.check_unambiguous(students)?;
        let chosen = self.only.iter().map(|typed| {
            let id = find_student(typed, &class.uploads, class.lms, worksheet)?.map(|it| it.id);
            let id = id.filter(|id| class.uploads.iter().any(|it| it.id == *id));
            id.with_context(|| {
                format!("--only: the class has no work of {typed:?}; give a student's id or name")
            })
        });
        let chosen = chosen.collect::<Result<_>>()?;
        if let Some(last) = last.as_ref().filter(|_| !self.may_replace) {
            let ids = class
                .uploads
                .iter()
                .flat_map(|it| it.origin.aliases.iter().chain([&it.id]));
            last.ensure_nobody_is_lost(ids.chain(withdrawn_ids(&additions)), &assignment.reports)?;
        }
        if is_whole {
            history.save(&invocation)?;
        }
        for (addition, folder) in copies {
            if is_whole {
                history.save_addition(&invocation, &addition)?;
            }
            drop(folder.keep());
        }
        work.extend(
            additions
                .into_iter()
                .map(|it| it.copy)
                .filter(|it| it.exists()),
        );
        Ok(Prepared {
            workspace,
            staff_files,
            class,
            work,
            last,
            chosen,
            _unpacked: unpacked,
        })
    }
}

impl Prepared<'_> {
    pub(super) fn class_digest(&self) -> Result<blake3::Hash> {
        class_digest(
            &self.work,
            &self.workspace.assignment,
            &self.staff_files.decisions,
        )
    }
}

/// Covers the files of `work`, and the decisions that change what runs.
fn class_digest(
    work: &[PathBuf],
    assignment: &Assignment,
    decisions: &Decisions,
) -> Result<blake3::Hash> {
    let mut files = Vec::new();
    for top in work {
        let is_work = |path: &Path| {
            let is_private = assignment.is_private(path) && !assignment.is_private(top);
            !path.ends_with(".git") && !is_private && !OutputFolder::is_ours(path)
        };
        let entries = WalkDir::new(top).into_iter();
        let entries = entries.filter_entry(|it| it.depth() == 0 || is_work(it.path()));
        for file in entries.flatten().filter(|it| it.file_type().is_file()) {
            // A file that cannot be read costs its student a review, on every machine.
            let content = content_digest(file.path()).ok().map(<[u8; 32]>::from);
            files.push((file.path().strip_prefix(top)?.to_owned(), content));
        }
    }
    files.sort();
    Ok(digest_of((files, decisions.choices())))
}

fn submission_of(upload: Upload, digest: String, decisions: &Decisions) -> Result<Submission> {
    let decision = decisions.for_student(&upload.id, &upload.name, &upload.origin.aliases);
    let decision = decision.as_ref();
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
