//! Compares the submissions of a class with each other.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use engine::assignment::{Assignment, Needs, resolve_path};
use engine::intake::{gather, read_class};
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
        .with(|it| it.class = Some(asked.class.clone()));
    let assignment = options.load(Needs::Nothing)?;
    OutputFolder::check(
        &assignment.reports,
        &[COPIES_PAGE, COPIES_JSON, SEARCH_FILE],
    )?;
    let mut search = asked.search.clone();
    let (works, notes) = read_classes(&options, &search, Some(&asked.class))?;
    let count = works.iter().filter(|it| !it.files.is_empty()).count();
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
/// `sources` are the students' folders, in their order.
pub(super) fn renew(
    report: &Report,
    sources: &[Option<PathBuf>],
    options: &Options,
    assignment: &Assignment,
    output: &OutputFolder,
) -> Result<String> {
    let page = output.path().join(COPIES_PAGE);
    let found = Search::last(assignment).and_then(|mut search| {
        let found = of_graded(report, sources, options, assignment, &search)?;
        Ok((found, Vec::from_iter(search.paths().map(|it| shown(it)))))
    });
    keep(SEARCH_FILE, output)?;
    let page_name = shown(&page);
    Ok(match found {
        Ok((found, others)) => {
            write_copies(&found, output)?;
            let with =
                (!others.is_empty()).then(|| format!(" (with {}, as before)", listed(&others)));
            format!(
                "{}{}; see {page_name}",
                found.conclusion(),
                with.unwrap_or_default()
            )
        }
        // No grade depends on it.
        Err(error) if page.exists() => {
            keep(COPIES_PAGE, output)?;
            keep(COPIES_JSON, output)?;
            format!(
                "not looked for: {error:#}; {page_name} is as it was, and `autograde copies` writes it anew"
            )
        }
        Err(error) => format!("not looked for: {error:#}"),
    })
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
        search
            .paths()
            .for_each(|it| *it = assignment.root.join(&it));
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
    (assignment.private).retain(|private| !named.iter().any(|it| it.starts_with(private)));
    assignment.needs_time_limit = false;
    let workspace = Workspace::new(options, assignment, &[], &|_| {})?;
    for class in present.into_iter().chain(&search.earlier) {
        let year = class.file_stem().unwrap_or_default().to_string_lossy();
        for (mut work, fault) in works_in(class, &workspace.assignment, &workspace.sandbox)? {
            if Some(class) != present {
                (work.id, work.name) = (
                    format!("{year}/{}", work.id),
                    format!("{} of {year}", work.name),
                );
                (work.is_earlier, work.group) = (true, None);
            }
            notes.extend(fault.map(|it| format!("{} is not compared: {it}", work.name)));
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
    let uploads = read_class(class, &unpacked, &unpack, &is_private)?.uploads;
    let open = |upload| {
        let folder = sandbox.new_folder()?;
        let gathered = gather(&upload, &folder, &unpack, &is_private);
        let student = SubmissionReport {
            id: upload.id,
            name: upload.name,
            origin: upload.origin,
            ..SubmissionReport::default()
        };
        let work = work_of(&student, gathered.as_ref().ok().map(|it| it.root.as_path()));
        Ok((work, gathered.err().map(|it| it.to_string())))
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

fn of_graded(
    report: &Report,
    sources: &[Option<PathBuf>],
    options: &Options,
    assignment: &Assignment,
    search: &Search,
) -> Result<Copies> {
    let students = report.submissions.par_iter().zip(sources);
    let works = students.map(|(student, folder)| work_of(student, folder.as_deref()));
    let mut works: Vec<_> = works.collect();
    let (earlier, notes) = read_classes(options, search, None)?;
    works.extend(earlier);
    let mut found = compared(works, assignment, search)?;
    found.notes.extend(notes);
    let count = report.submissions.len();
    let wrong = |work: usize| {
        let cases = report
            .submissions
            .get(work)
            .into_iter()
            .flat_map(|it| &it.cases);
        let cases = cases.filter(|it| !it.verdict.passed());
        cases.filter_map(|it| {
            Some((
                it.name.as_str(),
                it.detail.as_ref()?.output_digest.as_deref()?,
            ))
        })
    };
    let mut holders = HashMap::<_, usize>::new();
    (0..count)
        .flat_map(wrong)
        .for_each(|it| *holders.entry(it).or_default() += 1);
    for pair in found
        .comparison
        .pairs
        .iter()
        .filter(|it| it.evidence.is_some())
    {
        let theirs = HashMap::<_, _>::from_iter(wrong(pair.works[1]));
        let is_rare = |it: &(&str, &str)| {
            theirs.get(it.0) == Some(&it.1) && holders[it] <= rarity_limit(count)
        };
        let cases = wrong(pair.works[0])
            .filter(is_rare)
            .map(|it| it.0.to_owned());
        found.same_wrong_outputs.insert(pair.works, cases.collect());
    }
    Ok(found)
}

/// A class that has not changed is not compared again.
fn compared(works: Vec<Work>, assignment: &Assignment, search: &Search) -> Result<Copies> {
    let pairs = search.pairs.unwrap_or(USUAL_PAIRS);
    let given = [assignment.given_code()?, search.starters.clone()].concat();
    let given = Vec::from_iter(
        given
            .iter()
            .flat_map(|it| SourceFiles::read(it, is_code).files),
    );
    let grader = own_executable().and_then(|it| it.modified()).ok();
    let (cache, key) = (
        Cache::new(cache_folder()),
        digest_of((grader, &works, &given, pairs)),
    );
    let comparison = cache.get(&key, None).map(|it| it.0).unwrap_or_else(|| {
        let comparison = compare(&works, &given, pairs);
        cache.put(&key, &comparison, Path::new(""), &[]);
        comparison
    });
    let cut = works.iter().filter(|it| !it.too_large.is_empty());
    let notes = cut.map(|it| {
        format!(
            "Of {}, too large to compare: {}",
            it.name,
            listed(&it.too_large)
        )
    });
    Ok(Copies {
        notes: notes.collect(),
        title: assignment.title.clone(),
        works,
        comparison,
        ..Copies::default()
    })
}
