//! Judges one submission.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use engine::assignment::{Assignment, Case, Needs};
use engine::judge::Files;
use engine::runner::{Batch, Listener, RawResults, Skipping, Submission, execute, finish};
use engine::toolchain::BuildOptions;
use grades::report::{OutputFolder, Sources, Stale, folder_for_run};
use model::ReportKind;
use model::text::{Source, shown};

use super::options::Options;
use super::publish::{RunFormats, RunOutcome};
use super::shard::{Shard, ShardCall};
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

pub fn run(request: &RunOptions, listener: &Listener<'_>) -> Result<RunOutcome> {
    let reports = match &request.options.overrides.reports {
        Some(folder) => folder.clone(),
        None => request
            .options
            .root
            .clone()
            .unwrap_or_default()
            .join("reports"),
    };
    request
        .formats
        .guard(&reports, || load_and_judge(request, listener))
}

fn load_and_judge(request: &RunOptions, listener: &Listener<'_>) -> Result<RunOutcome> {
    let request = RunOptions {
        options: request.options.judging(request.submission.as_deref())?,
        ..request.clone()
    };
    let assignment = request.options.load(Needs::CasesAndExpected)?;
    let secrets = [
        request.submission.as_deref(),
        request.save_outputs.as_deref(),
    ];
    let secrets: Vec<&Path> = secrets.into_iter().flatten().collect();
    let workspace = Workspace::new(&request.options, assignment, &secrets, listener)?;

    let is_watching = request.last_failures.is_some();
    let builds = BuildOptions {
        count: if is_watching { usize::MAX } else { 1 },
        ignores_cache: false,
    };
    workspace.with_batch(builds, |batch| {
        let (raw, sources) = request.judge(batch)?;
        request.publish(raw, &sources, &workspace.assignment)
    })
}

impl RunOptions {
    /// Returns the results, and the source that the report shows.
    fn judge(&self, batch: Batch<'_>) -> Result<(RawResults, Sources)> {
        let mut submission = submission_at(self.submission.as_deref(), batch.judge)?;
        submission.main.clone_from(&self.main);
        submission.known.rerun = self.command();
        let is_staffs = submission.is_staffs();
        let reports = folder_for_run(&batch.judge.assignment.reports);
        self.formats.check(&reports)?;

        let (mut raw, files) = self.execute(batch, submission)?;
        if let Some(shard) = self.shard {
            let digest = files.as_ref().map(|files| &files.digest);
            let work = (digest, &self.main, self.formats.show_hidden);
            raw.unscored.shard = Some(shard.stamp(batch, work)?);
        }
        let report = &mut raw.unscored.submissions[0];
        report.source_folder = files.as_ref().and_then(|files| self.source_folder(files));
        let shown_files = files.as_ref().filter(|_| !is_staffs);
        let sources = Sources::read(shown_files.map(|files| &*files.root), report);
        Ok((raw, sources))
    }

    /// Runs the cases, and saves the outputs if that is asked for.
    fn execute(
        &self,
        batch: Batch<'_>,
        submission: Submission,
    ) -> Result<(RawResults, Option<Files>)> {
        let is_saved = |case: &Case| self.formats.show_hidden || !case.hidden;
        let saved_outputs = match &self.save_outputs {
            Some(folder) => Some(begin_saving(folder, batch.judge.assignment, is_saved)?),
            None => None,
        };
        let save = |case: &Case, output: &dyn Source, _| match &saved_outputs {
            Some(folder) if is_saved(case) => folder.write(&output_name(case), |out| {
                io::copy(&mut output.open()?, out).map(drop)
            }),
            _ => Ok(()),
        };
        let skipping = if self.fail_fast {
            Skipping::Everything
        } else if saved_outputs.is_some() {
            Skipping::Never
        } else {
            Skipping::WithinGroups
        };
        let batch = Batch {
            is_in_shard: &|case| self.shard.is_none_or(|shard| shard.holds(case)),
            skipping,
            first: self.last_failures.as_deref().unwrap_or_default(),
            on_output: &save,
            ..batch
        };
        batch.preflight(self.formats.show_hidden)?;
        let (raw, mut files) = execute(batch, &[submission], ReportKind::Run)?;
        if let Some(folder) = saved_outputs {
            folder.commit(Stale::Keep)?;
        }
        Ok((raw, files.pop().flatten()))
    }

    /// Where the user's own files lie, so that messages can point at them.
    fn source_folder(&self, files: &Files) -> Option<String> {
        let path = self.submission.as_ref()?;
        if files.from_archive {
            None
        } else if path.is_dir() {
            Some(shown(&path.join(&files.wrapper)))
        } else {
            Some(shown(&path.with_file_name("")))
        }
    }

    fn publish(
        &self,
        mut raw: RawResults,
        sources: &Sources,
        assignment: &Assignment,
    ) -> Result<RunOutcome> {
        let output = OutputFolder::begin(&folder_for_run(&assignment.reports))?;
        let Some(shard) = self.shard else {
            return self
                .formats
                .publish(finish(raw, assignment), sources, output);
        };
        // Students may read a shard's files too.
        if !self.formats.show_hidden {
            raw = raw.redact();
        }
        let call = ShardCall {
            formats: self.formats,
            sources: sources.clone(),
            ..ShardCall::new(&self.options, assignment)
        };
        call.write_with(&raw, &output)?;
        let mut auto = finish(raw, assignment);
        shard.keep_own(&mut auto.unmarked.cases);
        shard.keep_own(&mut auto.unmarked.submissions[0].cases);
        self.formats.publish(auto, sources, output)
    }

    /// The command that judges the same again.
    pub(super) fn command(&self) -> Vec<String> {
        let mut words = vec!["autograde".to_owned(), "run".to_owned()];
        if let Some(path) = &self.submission {
            words.push(path.display().to_string());
        }
        if let Some(main) = &self.main {
            words.push(format!("--main={main}"));
        }
        words.extend(self.options.judging_words());
        words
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
        .filter(|case| is_saved(case))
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
