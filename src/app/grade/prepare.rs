//! The first stage of `grade`: reads and checks everything, before any student's work runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Needs};
use engine::intake::{Class, read_class};
use engine::judge::unpack;
use engine::runner::Listener;
use grades::report::OutputFolder;
use lms::SheetOptions;
use model::digest_of;
use model::text::{content_digest, shown};
use sandbox::Scratch;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::GradeOptions;
use crate::app::added::{Addition, WorkAdder, find_student, withdrawn_ids};
use crate::app::history::{GradingHistory, Invocation};
use crate::app::last_report::LastReport;
use crate::app::marking::StaffFiles;
use crate::app::workspace::Workspace;

/// All that the later stages need, besides the class.
pub struct Prepared<'a> {
    pub staff_files: StaffFiles,
    /// Where students' work lies: the class, the fixed folders and the copies of added work.
    work: Vec<PathBuf>,
    /// The names of the additions that count.
    pub(super) additions: Vec<String>,
    /// The report that this call will replace.
    pub(super) last_report: Option<LastReport>,
    /// The ids of the students whom `--only` names.
    pub(super) chosen: HashSet<String>,
    /// Holds the class, if it came as an archive.
    unpacked: Scratch,
    pub workspace: Workspace<'a>,
}

/// What earlier calls left for this one.
struct Recalled {
    history: GradingHistory,
    /// This call, as it will be remembered.
    call: Invocation,
    /// Whether all students and all cases are graded. Only such a call is remembered.
    is_whole: bool,
    additions: Vec<Addition>,
    /// Says that an earlier call's worksheet is used.
    note: Option<String>,
}

/// Work that `--add` has copied. The copy is removed again unless the whole stage succeeds.
struct NewAddition {
    addition: Addition,
    folder: TempDir,
}

/// Also remembers a call for the whole class, and the work that it adds.
pub fn prepare<'a>(
    request: &GradeOptions,
    listener: &'a Listener<'a>,
) -> Result<(Prepared<'a>, Class)> {
    let assignment = request.options_with_class().load(Needs::CasesAndExpected)?;
    let mut recalled = Recalled::load(request, &assignment)?;
    let mut prepared = Prepared::open(request, assignment, &recalled, listener)?;

    let (mut class, new_additions) = prepared.read_class(request, &recalled)?;
    class.notes.extend(recalled.note.take());
    let added = new_additions.iter().map(|new| new.addition.clone());
    recalled.additions.extend(added);
    tracing::info!(students = class.uploads.len(), "read the class");

    prepared.check_decisions(&class)?;
    prepared.chosen = prepared.ids_of(&request.only, &class)?;
    if !request.may_replace {
        prepared.check_loses_nobody(&class, &recalled.additions)?;
    }

    recalled.save(new_additions)?;
    for addition in recalled.additions {
        if addition.copy.exists() {
            prepared.additions.push(addition.name());
            prepared.work.push(addition.copy);
        }
    }
    Ok((prepared, class))
}

impl Recalled {
    fn load(request: &GradeOptions, assignment: &Assignment) -> Result<Self> {
        let is_whole = request.shard.is_none() && assignment.filter.is_empty();
        let history = GradingHistory::load(&assignment.root, Some(&assignment.reports))?;
        let mut call = Invocation::new(
            &request.class,
            &assignment.reports,
            request.sheet.as_ref(),
            &request.options.overrides,
        )?;
        let additions = history.additions(&call, is_whole);
        let mut note = None;
        if is_whole {
            note = history.recall_worksheet(&mut call, request.may_replace)?;
        }
        Ok(Self {
            history,
            call,
            is_whole,
            additions,
            note,
        })
    }

    /// The LMS's sheets, which name every student.
    fn sheet_paths(&self) -> Vec<PathBuf> {
        let mut sheet = self.call.worksheet.clone();
        let paths = sheet.iter_mut().flat_map(SheetOptions::paths);
        paths.map(|path| path.clone()).collect()
    }

    fn save(&self, new_additions: Vec<NewAddition>) -> Result<()> {
        if self.is_whole {
            self.history.save(&self.call)?;
        }
        for NewAddition { addition, folder } in new_additions {
            if self.is_whole {
                self.history.save_addition(&self.call, &addition)?;
            }
            drop(folder.keep());
        }
        Ok(())
    }
}

impl<'a> Prepared<'a> {
    /// Reads the staff's files, and starts a sandbox that hides them and the class.
    fn open(
        request: &GradeOptions,
        mut assignment: Assignment,
        recalled: &Recalled,
        listener: &'a Listener<'a>,
    ) -> Result<Self> {
        let shard_index = request.shard.map(|shard| shard.index);
        let last_report = LastReport::read_or_redirect(&mut assignment, shard_index);
        ensure!(
            request.only.is_empty() || last_report.is_some(),
            "{} holds no class whose other rows --only could keep; leave it out",
            shown(&assignment.reports)
        );
        let sheet = request.sheet.as_ref().or(recalled.call.worksheet.as_ref());
        let staff_files = StaffFiles::load(&assignment, sheet)?;

        let class = request
            .class
            .canonicalize()
            .with_context(|| format!("cannot read {}", request.class.display()))?;
        let mut work = vec![class];
        work.extend(staff_files.decisions.folders());
        // A class is often kept in `submissions/`, whose files would otherwise not be read.
        assignment
            .private
            .retain(|private| !work.iter().any(|path| path.starts_with(private)));

        let mut secrets = [&work[..], &recalled.sheet_paths(), &request.added].concat();
        secrets.push(recalled.history.home.clone());
        let secrets: Vec<&Path> = secrets.iter().map(PathBuf::as_path).collect();
        let workspace = Workspace::new(&request.options, assignment, &secrets, listener)?;
        Ok(Self {
            staff_files,
            work,
            additions: Vec::new(),
            last_report,
            chosen: HashSet::new(),
            unpacked: workspace.sandbox.new_folder()?,
            workspace,
        })
    }

    /// Lists the download, and lays the work that was added, earlier or now, over it.
    fn read_class(
        &self,
        request: &GradeOptions,
        recalled: &Recalled,
    ) -> Result<(Class, Vec<NewAddition>)> {
        let assignment = &self.workspace.assignment;
        let sheets = recalled.sheet_paths();
        let is_private =
            |path: &Path| assignment.is_private(path) || sheets.iter().any(|sheet| sheet == path);
        let unpack = |archive: &Path, into: &Path, limits| {
            let mut launcher = self.workspace.sandbox.launcher()?;
            unpack(archive, into, limits, &mut launcher)
        };
        let read_copy = |copy: &Path| read_class(copy, &self.unpacked, &unpack, &|_| false);
        let mut class = read_class(&request.class, &self.unpacked, &unpack, &is_private)?;
        class.open_folders(assignment.subfolder.as_deref());
        if let Some(course) = &self.staff_files.scheme.course {
            course.name_students(&mut class);
        }
        let mut adder = WorkAdder::new(
            class,
            assignment,
            self.staff_files.worksheet.as_ref(),
            self.last_report.as_ref(),
            &read_copy,
        );
        for addition in &recalled.additions {
            adder.apply(addition)?;
        }
        let mut new_additions = Vec::new();
        for path in &request.added {
            let owner = request.owner.as_deref();
            let copied = adder
                .copy(path, owner, &request.only, &recalled.history.home)
                .with_context(|| format!("cannot add {}", path.display()))?;
            if let Some((addition, folder)) = copied {
                adder.apply(&addition)?;
                new_additions.push(NewAddition { addition, folder });
            }
        }
        Ok((adder.into_class(), new_additions))
    }

    fn check_decisions(&self, class: &Class) -> Result<()> {
        let students = class
            .uploads
            .iter()
            .map(|upload| (&*upload.id, &*upload.name, &*upload.origin.aliases));
        self.staff_files.decisions.check_unambiguous(students)?;
        Ok(())
    }

    /// The ids of the students with these ids or names.
    fn ids_of(&self, typed_names: &[String], class: &Class) -> Result<HashSet<String>> {
        let worksheet = self.staff_files.worksheet.as_ref();
        let mut ids = HashSet::new();
        for typed in typed_names {
            let id = find_student(typed, &class.uploads, class.lms, worksheet)?
                .map(|student| student.id)
                .filter(|id| class.uploads.iter().any(|upload| upload.id == *id))
                .with_context(|| {
                    format!(
                        "--only: the class has no work of {typed:?}; give a student's id or name"
                    )
                })?;
            ids.insert(id);
        }
        Ok(ids)
    }

    /// Fails if the last report has a student who would now be left out.
    fn check_loses_nobody(&self, class: &Class, additions: &[Addition]) -> Result<()> {
        let Some(last_report) = &self.last_report else {
            return Ok(());
        };
        let ids = class
            .uploads
            .iter()
            .flat_map(|upload| upload.origin.aliases.iter().chain([&upload.id]));
        let reports = &self.workspace.assignment.reports;
        last_report.ensure_nobody_is_lost(ids.chain(withdrawn_ids(additions)), reports)
    }

    /// Covers the students' files, and the decisions that change what runs. Shards of one class
    /// have the same.
    pub fn class_digest(&self) -> Result<blake3::Hash> {
        let assignment = &self.workspace.assignment;
        let mut files = Vec::new();
        for top in &self.work {
            let is_work = |path: &Path| {
                let is_private = assignment.is_private(path) && !assignment.is_private(top);
                !path.ends_with(".git") && !is_private && !OutputFolder::is_ours(path)
            };
            let entries = WalkDir::new(top)
                .into_iter()
                .filter_entry(|entry| entry.depth() == 0 || is_work(entry.path()));
            for file in entries
                .flatten()
                .filter(|entry| entry.file_type().is_file())
            {
                // A file that cannot be read costs its student a review, on every machine.
                let content = content_digest(file.path()).ok().map(<[u8; 32]>::from);
                files.push((file.path().strip_prefix(top)?.to_owned(), content));
            }
        }
        files.sort();
        Ok(digest_of((files, self.staff_files.decisions.choices())))
    }
}
