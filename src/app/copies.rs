//! Compares the submissions of a class with each other.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Needs, resolve_path};
use engine::intake::{Upload, gather, read_class};
use engine::judge::unpack;
use engine::languages::is_code;
use engine::toolchain::Cache;
use grades::report::{COPIES_JSON, COPIES_PAGE, Copies, OutputFolder, Stale, write_copies};
use model::storage::cache_folder;
use model::text::{listed, shown};
use model::{Report, SubmissionReport, digest_of};
use rayon::prelude::*;
use sandbox::{Sandbox, own_executable};
use serde::{Deserialize, Serialize};
use source::copies::{SourceFiles, Work, compare, rarity_limit};

use super::options::Options;
use super::relative_path::relative;
use super::workspace::Workspace;

const USUAL_PAIRS: usize = 100;
/// Holds the [`Search`] of the page beside it, for `grade` to repeat.
const SEARCH_FILE: &str = "copies-search.json";

#[derive(Clone, Debug)]
pub struct CopiesOptions {
    pub options: Options,
    pub class: PathBuf,
    pub search: Search,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    pub earlier: Vec<PathBuf>,
    /// Besides the assignment's own.
    pub starters: Vec<PathBuf>,
    pub pairs: Option<usize>,
}

/// Returns the findings, and the folder of their pages.
pub fn copies(asked: &CopiesOptions) -> Result<(Copies, PathBuf)> {
    let options = asked
        .options
        .with(|flags| flags.class = Some(asked.class.clone()));
    let assignment = options.load(Needs::Nothing)?;
    OutputFolder::check(
        &assignment.reports,
        &[COPIES_PAGE, COPIES_JSON, SEARCH_FILE],
    )?;
    let mut search = asked.search.clone();
    let (works, notes) = read_classes(&options, &search, Some(&asked.class))?;
    let count = works.iter().filter(|work| work.has_source()).count();
    ensure!(
        count > 1,
        "{} has the source of {count} student(s); name an LMS download, or a folder with one entry per student",
        asked.class.display()
    );
    let mut found = compared(works, &assignment, &search)?;
    found.notes.extend(notes);
    for path in search.paths() {
        // So that the assignment can move.
        *path = relative(&resolve_path(path)?, &assignment.root)
            .to_string_lossy()
            .into_owned()
            .into();
    }
    let output = OutputFolder::begin(&assignment.reports)?;
    write_copies(&found, &output)?;
    output.write(SEARCH_FILE, |out| Ok(serde_json::to_writer(out, &search)?))?;
    output.commit(Stale::Keep)?;
    Ok((found, assignment.reports))
}

/// Repeats the last search on a class that has been judged, and says in a sentence what it found.
/// It returns the findings too, unless it failed. `sources` are the students' folders, in order.
pub(super) fn renew(
    report: &Report,
    sources: &[Option<PathBuf>],
    options: &Options,
    assignment: &Assignment,
    output: &OutputFolder,
) -> Result<(String, Option<Copies>)> {
    let page = output.path().join(COPIES_PAGE);
    let found = Search::last(assignment).and_then(|search| {
        let found = search_graded_class(report, sources, options, assignment, &search)?;
        Ok((found, search))
    });
    keep(SEARCH_FILE, output)?;
    let page_name = shown(&page);
    match found {
        Ok((found, mut search)) => {
            write_copies(&found, output)?;
            let mut sentence = found.conclusion();
            let others: Vec<String> = search.paths().map(|path| shown(path)).collect();
            if !others.is_empty() {
                sentence += &format!(" (with {}, as before)", listed(&others));
            }
            Ok((format!("{sentence}; see {page_name}"), Some(found)))
        }
        // No grade depends on the search, so its failure is only reported.
        Err(error) if page.exists() => {
            keep(COPIES_PAGE, output)?;
            keep(COPIES_JSON, output)?;
            let sentence = format!(
                "not looked for: {error:#}; {page_name} is as it was, and `autograde copies` writes it anew"
            );
            Ok((sentence, None))
        }
        Err(error) => Ok((format!("not looked for: {error:#}"), None)),
    }
}

/// A file of the grader's that is not written again would go.
fn keep(name: &str, output: &OutputFolder) -> Result<()> {
    let is_ours = OutputFolder::check(output.path(), &[name]).is_ok();
    match fs::read(output.path().join(name)) {
        Ok(old) if is_ours => output.write(name, |out| out.write_all(&old)),
        _ => Ok(()),
    }
}

impl Search {
    fn last(assignment: &Assignment) -> Result<Self> {
        let path = assignment.reports.join(SEARCH_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let read = || -> Result<Self> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
        let mut search = read().with_context(|| format!("cannot read {}", shown(&path)))?;
        for path in search.paths() {
            *path = assignment.root.join(&path);
        }
        Ok(search)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.earlier.iter_mut().chain(&mut self.starters)
    }
}

/// The works of `present` and of the earlier classes, and a note on each that cannot be opened.
fn read_classes(
    options: &Options,
    search: &Search,
    present: Option<&PathBuf>,
) -> Result<(Vec<Work>, Vec<String>)> {
    let mut named = Vec::new();
    for path in (options.overrides.class.iter())
        .chain(&search.earlier)
        .chain(&search.starters)
    {
        let real = path
            .canonicalize()
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            !named.contains(&real),
            "{} is named twice; name it once",
            path.display()
        );
        named.push(real);
    }
    let (mut works, mut notes) = (Vec::new(), Vec::new());
    if present.is_none() && search.earlier.is_empty() {
        return Ok((works, notes));
    }
    let mut assignment = options.load(Needs::Nothing)?;
    // A class is often kept in `submissions/`.
    (assignment.private).retain(|private| !named.iter().any(|path| path.starts_with(private)));
    assignment.needs_time_limit = false;
    let workspace = Workspace::new(options, assignment, &[], &|_| {})?;
    for class in present.into_iter().chain(&search.earlier) {
        let year = class.file_stem().unwrap_or_default().to_string_lossy();
        for (mut work, fault) in works_in(class, &workspace.assignment, &workspace.sandbox)? {
            if Some(class) != present {
                work.id = format!("{year}/{}", work.id);
                work.name = format!("{} of {year}", work.name);
                work.is_earlier = true;
                work.group = None;
            }
            if let Some(fault) = fault {
                notes.push(format!("{} is not compared: {fault}", work.name));
            }
            works.push(work);
        }
    }
    Ok((works, notes))
}

/// Each with why it could not be opened.
fn works_in(
    class: &Path,
    assignment: &Assignment,
    sandbox: &Sandbox,
) -> Result<Vec<(Work, Option<String>)>> {
    let unpacked = sandbox.new_folder()?;
    let unpack = |archive: &Path, into: &Path, limits| {
        unpack(archive, into, limits, &mut sandbox.launcher()?)
    };
    let is_private = |path: &Path| assignment.is_private(path);
    let mut class = read_class(class, &unpacked, &unpack, &is_private)?;
    class.open_folders(assignment.subfolder.as_deref());
    let mut uploads = class.uploads;
    uploads.retain(|upload| !upload.is_missing);
    let open = |mut upload: Upload| {
        upload.expect(&Arc::default(), assignment.subfolder.as_deref());
        let folder = sandbox.new_folder()?;
        let gathered = gather(&upload, &folder, &unpack, &is_private);
        let student = SubmissionReport {
            id: upload.id,
            name: upload.name,
            origin: upload.origin,
            ..SubmissionReport::default()
        };
        let work = work_of(
            &student,
            gathered.as_ref().ok().map(|files| files.root.as_path()),
        );
        Ok((work, gathered.err().map(|fault| fault.to_string())))
    };
    uploads.into_par_iter().map(open).collect()
}

fn work_of(student: &SubmissionReport, folder: Option<&Path>) -> Work {
    let SourceFiles { files, too_large } = folder
        .map(|folder| SourceFiles::read(folder, is_code))
        .unwrap_or_default();
    Work {
        too_large,
        id: student.id.clone(),
        name: student.who(),
        group: student.origin.group.clone(),
        is_earlier: false,
        files,
    }
}

fn search_graded_class(
    report: &Report,
    sources: &[Option<PathBuf>],
    options: &Options,
    assignment: &Assignment,
    search: &Search,
) -> Result<Copies> {
    let students = report.submissions.par_iter().zip(sources);
    let mut works: Vec<Work> = students
        .map(|(student, folder)| work_of(student, folder.as_deref()))
        .collect();
    let (earlier, notes) = read_classes(options, search, None)?;
    works.extend(earlier);
    let mut found = compared(works, assignment, search)?;
    found.notes.extend(notes);
    add_same_wrong_outputs(&mut found, &report.submissions);
    Ok(found)
}

/// For each listed pair, notes the cases on which both print one wrong output that few others do.
fn add_same_wrong_outputs(found: &mut Copies, students: &[SubmissionReport]) {
    let mut students_with = HashMap::<(&str, &str), usize>::new();
    for output in students.iter().flat_map(wrong_outputs) {
        *students_with.entry(output).or_default() += 1;
    }
    // The works of earlier classes come after the students, and have no outputs.
    let outputs_of = |work: usize| students.get(work).into_iter().flat_map(wrong_outputs);
    let max_students = rarity_limit(students.len());
    for pair in &found.comparison.pairs {
        let [first, second] = pair.works;
        let of_second: HashSet<(&str, &str)> = outputs_of(second).collect();
        let cases = outputs_of(first)
            .filter(|output| of_second.contains(output) && students_with[output] <= max_students)
            .map(|(case, _)| case.to_owned());
        found.same_wrong_outputs.insert(pair.works, cases.collect());
    }
}

/// The name of each failed case, with the digest of its output.
fn wrong_outputs(student: &SubmissionReport) -> impl Iterator<Item = (&str, &str)> {
    let results = student.cases.iter();
    results.filter_map(|result| Some((result.name.as_str(), result.wrong_output_digest()?)))
}

/// A class that has not changed is not compared again.
fn compared(works: Vec<Work>, assignment: &Assignment, search: &Search) -> Result<Copies> {
    let pairs = search.pairs.unwrap_or(USUAL_PAIRS);
    let mut given = Vec::new();
    for path in assignment.given_code()?.iter().chain(&search.starters) {
        given.extend(SourceFiles::read(path, is_code).files);
    }
    let grader = own_executable().and_then(|file| file.modified()).ok();
    let key = digest_of((grader, &works, &given, pairs));
    let cache = Cache::new(cache_folder());
    let comparison = match cache.get(&key, None) {
        Some((comparison, _)) => comparison,
        None => {
            let comparison = compare(&works, &given, pairs);
            cache.put(&key, &comparison, Path::new(""), &[]);
            comparison
        }
    };
    Ok(Copies {
        notes: notes_on_large_files(&works),
        title: assignment.title.clone(),
        works,
        comparison,
        ..Copies::default()
    })
}

/// Those who hand in the same library share a note.
fn notes_on_large_files(works: &[Work]) -> Vec<String> {
    let mut owners = BTreeMap::<&[String], Vec<&str>>::new();
    for work in works.iter().filter(|work| !work.too_large.is_empty()) {
        owners.entry(&work.too_large).or_default().push(&work.name);
    }
    let note = |(files, names)| {
        format!(
            "Of {}, too large to compare: {}",
            listed(names),
            listed(files)
        )
    };
    owners.into_iter().map(note).collect()
}
