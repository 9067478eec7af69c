//! Compares the submissions of a class with each other.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::options::Options;
use super::workspace::Workspace;
use crate::assignment::{Assignment, Needs};
use crate::copies::{SourceFile, Work, compare, hardly_anybody};
use crate::intake::{gather, read_class};
use crate::judge::unpack;
use crate::model::{Report, SubmissionReport, digest_of};
use crate::report::{COPIES, Copies, OutputFolder, Stale, write_copies};
use crate::sandbox::{Sandbox, own_executable};
use crate::text::listed;
use crate::toolchain::{Cache, cache_folder};

const USUAL_PAIRS: usize = 100;

#[derive(Clone, Debug)]
pub struct CopiesOptions {
    pub options: Options,
    pub class: PathBuf,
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
    let mut assignment = options.load(Needs::Nothing)?;
    OutputFolder::check(&assignment.reports, &COPIES)?;
    let classes = [std::slice::from_ref(&asked.class), &asked.earlier].concat();
    let mut seen = HashSet::new();
    for path in classes.iter().chain(&asked.starters) {
        let real = path
            .canonicalize()
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            seen.insert(real.clone()),
            "{} is named twice; name it once",
            path.display()
        );
        // A class is often kept in `submissions/`.
        assignment
            .private
            .retain(|private| !real.starts_with(private));
    }
    assignment.needs_time_limit = false;
    let Workspace {
        assignment,
        sandbox,
        ..
    } = Workspace::new(&options, assignment, &[], &|_| {})?;
    let (mut works, mut notes) = (Vec::new(), Vec::new());
    for (number, class) in classes.iter().enumerate() {
        let year = class.file_stem().unwrap_or_default().to_string_lossy();
        for (mut work, fault) in works_in(class, &assignment, &sandbox)? {
            if number > 0 {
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
    let count = works.iter().filter(|it| !it.files.is_empty()).count();
    ensure!(
        count > 1,
        "{} has the source of {count} student(s); name an LMS download, or a folder with one entry per student",
        asked.class.display()
    );
    let mut found = compared(
        works,
        &assignment,
        &asked.starters,
        asked.pairs.unwrap_or(USUAL_PAIRS),
    )?;
    found.notes.extend(notes);
    let output = OutputFolder::begin(&assignment.reports)?;
    write_copies(&found, &output)?;
    output.commit(Stale::Keep)?;
    Ok((found, assignment.reports))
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
    let (files, too_large) = folder.map(SourceFile::all_at).unwrap_or_default();
    Work {
        too_large,
        id: student.id.clone(),
        name: student.who(),
        group: student.origin.group.clone(),
        is_earlier: false,
        files,
    }
}

/// Of a class that has been judged. `sources` are the students' folders, in their order.
pub(super) fn of_graded(
    report: &Report,
    sources: &[Option<PathBuf>],
    assignment: &Assignment,
) -> Result<Copies> {
    let students = report.submissions.par_iter().zip(sources);
    let works = students.map(|(student, folder)| work_of(student, folder.as_deref()));
    let mut found = compared(works.collect(), assignment, &[], USUAL_PAIRS)?;
    let wrong = |student: usize| {
        let cases = report.submissions[student]
            .cases
            .iter()
            .filter(|it| !it.verdict.passed());
        cases.filter_map(|it| {
            Some((
                it.name.as_str(),
                it.detail.as_ref()?.output_digest.as_deref()?,
            ))
        })
    };
    let mut holders = HashMap::<_, usize>::new();
    (0..found.works.len())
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
            theirs.get(it.0) == Some(&it.1) && holders[it] <= hardly_anybody(found.works.len())
        };
        let cases = wrong(pair.works[0])
            .filter(is_rare)
            .map(|it| it.0.to_owned());
        found.same_wrong_outputs.insert(pair.works, cases.collect());
    }
    Ok(found)
}

/// A class that has not changed is not compared again.
fn compared(
    works: Vec<Work>,
    assignment: &Assignment,
    starters: &[PathBuf],
    pairs: usize,
) -> Result<Copies> {
    let given = [assignment.given_code()?, starters.to_vec()].concat();
    let given = Vec::from_iter(given.iter().flat_map(|it| SourceFile::all_at(it).0));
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
