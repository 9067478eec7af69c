//! Judges one submission.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, Case, Needs};
use engine::runner::{Batch, Listener, Skipping, execute, finish};
use engine::toolchain::BuildOptions;
use grades::report::{OutputFolder, Sources, Stale, folder_for_run};
use model::ReportKind;
use model::text::{Source, shown};

use super::options::Options;
use super::publish::{RunFormats, RunOutcome};
use super::shard::{Call, Shard};
use super::workspace::{Workspace, submission_at};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub options: Options,
    /// By default the built-in solver, else the reference solution, else the starter.
    pub submission: Option<PathBuf>,
    pub main: Option<String>,
    pub fail_fast: bool,
    pub save_outputs: Option<PathBuf>,
    pub formats: RunFormats,
    pub shard: Option<Shard>,
    /// In a series of runs: the cases that failed last time, which run first.
    pub last_failures: Option<Vec<String>>,
}

pub fn run(run: &RunOptions, listener: &Listener<'_>) -> Result<RunOutcome> {
    let usual = run.options.root.clone().unwrap_or_default().join("reports");
    let reports = run.options.overrides.reports.as_ref().unwrap_or(&usual);
    run.formats.guard(reports, || load_and_judge(run, listener))
}

fn load_and_judge(run: &RunOptions, listener: &Listener<'_>) -> Result<RunOutcome> {
    let secrets = run.submission.iter().chain(&run.save_outputs);
    let secrets: Vec<&Path> = secrets.map(PathBuf::as_path).collect();
    let run = RunOptions {
        options: run.options.judging(run.submission.as_deref())?,
        ..run.clone()
    };
    let assignment = run.options.load(Needs::CasesAndExpected)?;
    let builds = BuildOptions {
        count: run.last_failures.as_ref().map_or(1, |_| usize::MAX),
        ignores_cache: false,
    };
    Workspace::new(&run.options, assignment, &secrets, listener)?
        .with_batch(builds, |batch| run.judge(batch))
}

impl RunOptions {
    fn judge(&self, batch: Batch<'_>) -> Result<RunOutcome> {
        let (assignment, formats) = (batch.judge.assignment, self.formats);
        let mut submission = submission_at(self.submission.as_deref(), batch.judge)?;
        (submission.main, submission.known.rerun) = (self.main.clone(), self.command());
        let reports = folder_for_run(&assignment.reports);
        formats.check(&reports)?;

        let is_saved = |case: &Case| formats.show_hidden || !case.hidden;
        let saved =
            (self.save_outputs.as_deref()).map(|folder| begin_saving(folder, assignment, is_saved));
        let saved = saved.transpose()?;
        let batch = Batch {
            is_in_shard: &|case| self.shard.is_none_or(|shard| shard.holds(case)),
            skipping: match (self.fail_fast, &saved) {
                (true, _) => Skipping::Everything,
                // Every output is wanted.
                (false, Some(_)) => Skipping::Never,
                (false, None) => Skipping::WithinGroups,
            },
            first: self.last_failures.as_deref().unwrap_or_default(),
            on_output: &|case: &Case, output: &dyn Source, _| match &saved {
                Some(folder) if is_saved(case) => folder.write(&output_name(case), |out| {
                    io::copy(&mut output.open()?, out).map(drop)
                }),
                _ => Ok(()),
            },
            ..batch
        };
        batch.preflight(formats.show_hidden)?;
        let is_staffs = submission.is_staffs();
        let (mut raw, mut files) = execute(batch, &[submission], ReportKind::Run)?;
        let files = files.pop().flatten();
        if let (Some(path), Some(files)) = (
            &self.submission,
            files.as_ref().filter(|it| !it.from_archive),
        ) {
            let folder = if path.is_dir() {
                path.join(&files.wrapper)
            } else {
                path.with_file_name("")
            };
            raw.unscored.submissions[0].source_folder = Some(shown(&folder));
        }
        let work = (
            files.as_ref().map(|it| &it.digest),
            &self.main,
            formats.show_hidden,
        );
        raw.unscored.shard = self.shard.map(|it| it.stamp(batch, work)).transpose()?;
        saved.map(|folder| folder.commit(Stale::Keep)).transpose()?;

        let own_files = files.as_ref().filter(|_| !is_staffs);
        let sources = Sources::read(own_files.map(|it| &*it.root), &raw.unscored.submissions[0]);
        let output = OutputFolder::begin(&reports)?;
        let Some(shard) = self.shard else {
            return formats.publish(finish(raw, assignment), &sources, output);
        };
        // Students may read a shard's files too.
        if !formats.show_hidden {
            raw = raw.redact();
        }
        Call {
            formats,
            sources: sources.clone(),
            ..Call::new(&self.options, assignment)
        }
        .write_with(&raw, &output)?;
        let mut own = finish(raw, assignment);
        shard.keep_own(&mut own.unmarked.cases);
        shard.keep_own(&mut own.unmarked.submissions[0].cases);
        formats.publish(own, &sources, output)
    }

    /// The command that judges the same again.
    pub(super) fn command(&self) -> Vec<String> {
        let mut words = vec!["autograde".to_owned(), "run".to_owned()];
        words.extend(self.submission.iter().map(|it| it.display().to_string()));
        words.extend(self.main.iter().map(|main| format!("--main={main}")));
        [words, self.options.judging_words()].concat()
    }
}

fn begin_saving(
    folder: &Path,
    assignment: &Assignment,
    is_saved: impl Fn(&Case) -> bool,
) -> Result<OutputFolder> {
    refuse_answer_folder(folder, assignment)?;
    let names: Vec<String> = assignment
        .cases
        .iter()
        .filter(|it| is_saved(it))
        .map(output_name)
        .collect();
    OutputFolder::check(folder, &Vec::from_iter(names.iter().map(String::as_str)))?;
    OutputFolder::begin(folder)
}

/// There, a student's outputs would be taken for the expected ones from then on.
fn refuse_answer_folder(folder: &Path, assignment: &Assignment) -> Result<()> {
    let real = folder
        .canonicalize()
        .or_else(|_| std::path::absolute(folder))?;
    let answers = [
        &assignment.testcases,
        &assignment.expected,
        &assignment.root.join("expected"),
    ];
    ensure!(
        !answers.contains(&&real),
        "outputs saved in {} would be taken for the expected ones; name another folder, or use `autograde bless`",
        folder.display()
    );
    Ok(())
}

fn output_name(case: &Case) -> String {
    format!("{}.out", case.name)
}
