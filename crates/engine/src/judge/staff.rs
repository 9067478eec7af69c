//! The staff's own programs: checkers, interactors, generators and validators.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use model::text::{Source, excerpt};
use model::{Bytes, ReviewCondition, digest_of};
use parking_lot::Mutex;
use sandbox::{Bounds, Ending, Job, Launcher, Run, Sandbox, Worker, sealed_input};

use super::Judged;
use super::contrast::Contrast;
use super::fallback::with_fallbacks_for_staff;
use super::files::Files;
use super::folder::place;
use super::protocol::{ANSWER, INPUT, Role, checker_arguments};
use super::shared_input::Inputs;
use crate::assignment::{Assignment, Case, HelperProgram, ProgramChoice, Validator};
use crate::intake::Upload;
use crate::toolchain::{Memo, Program, Tools};

/// Builds each on first use.
pub struct Staff<'a> {
    pub assignment: &'a Assignment,
    pub(super) sandbox: &'a Sandbox,
    pub tools: &'a Tools<'a>,
    built: Memo<PathBuf, Arc<Helper>>,
    pub(super) inputs: Inputs,
    /// What a checker has said, by all that it was given. Most of a class prints the same.
    pub(super) answers: Mutex<HashMap<blake3::Hash, Judged>>,
    /// By a case's name and its expected text.
    pub(super) contrasts: Memo<(String, String), Option<Arc<Contrast>>>,
}

pub(super) struct Helper {
    program: Arc<Program>,
    /// Of its files alone, so equal on every machine.
    pub files_digest: String,
    pub build_digest: blake3::Hash,
}

impl<'a> Staff<'a> {
    pub(super) fn new(
        assignment: &'a Assignment,
        sandbox: &'a Sandbox,
        tools: &'a Tools<'a>,
    ) -> Self {
        Self {
            assignment,
            sandbox,
            tools,
            built: Memo::default(),
            inputs: Inputs::default(),
            answers: Mutex::default(),
            contrasts: Memo::default(),
        }
    }

    /// The case's checker program and interactor.
    pub(super) fn validators(
        &self,
        case: &Case,
        worker: &mut Worker<'_>,
    ) -> Result<Vec<Arc<Helper>>> {
        let programs = case
            .judging
            .validators()
            .map(|validator| &validator.program.path);
        programs
            .map(|path| self.helper(path, worker.staff_launcher()?))
            .collect()
    }

    fn helper(&self, path: &Path, launcher: &mut Launcher) -> Result<Arc<Helper>> {
        let build = || self.build(path, launcher).map(Arc::new);
        (self.built.get(path.to_owned(), build))
            .with_context(|| format!("cannot build {}", path.display()))
    }

    fn build(&self, path: &Path, launcher: &mut Launcher) -> Result<Helper> {
        let planner = &self.tools.planner;
        let mut files = Files::gather(
            &Upload::from_path(path)?,
            &|_| false,
            self.sandbox,
            launcher,
        )?;
        // `testlib.h` often lies a folder or two above the checkers.
        let is_inside = |folder: &&Path| folder.starts_with(&self.assignment.root);
        let above: Vec<&Path> = path.ancestors().skip(2).take_while(is_inside).collect();
        files.add_companions(path, &above, &|_| false, planner)?;
        let plan = planner.plan(&files.sources(None, &[]), &ProgramChoice::default())?;
        // Nobody reviews a guess about a checker.
        let doubts = plan.doubts(&[], false);
        if let Some(doubt) = doubts
            .iter()
            .find(|doubt| doubt.condition == ReviewCondition::Always)
        {
            bail!("{}; name one file, or call it main", doubt.reason);
        }
        let built = self.tools.build(&plan, launcher)?;
        let errors = built.outcome.errors();
        let program = (built.program).with_context(|| format!("fix these errors\n{errors}"))?;
        let fixed = with_fallbacks_for_staff(&program, self.tools, launcher)?;
        Ok(Helper {
            program: fixed.unwrap_or_else(|| Arc::new(program)),
            files_digest: files.digest.clone(),
            build_digest: digest_of(plan),
        })
    }

    /// A job for one of the staff's programs, without its arguments.
    fn helper_job(&self, helper: &HelperProgram, launcher: &mut Launcher) -> Result<Job> {
        let program = &self.helper(&helper.path, launcher)?.program;
        let limits = self.assignment.checker_limits;
        let bounds = Bounds::new(limits.time, limits.memory, limits.output);
        let memory = limits.memory
            + self
                .tools
                .baseline(program, limits.memory, launcher)?
                .memory;
        program.place_data_files(launcher.folder(), &[])?;
        Ok(program.job(launcher.folder(), Bounds { memory, ..bounds }))
    }

    /// Lays out copies of the case's files, and returns the job that reads them.
    pub(super) fn validator_job(
        &self,
        validator: &Validator,
        role: Role,
        case: &Case,
        launcher: &mut Launcher,
    ) -> Result<Job> {
        let mut job = self.helper_job(&validator.program, launcher)?;
        let no_answer: &[u8] = &[];
        let answer = case
            .expected
            .as_ref()
            .map_or(&no_answer as &dyn Source, |expected| expected);
        let placed =
            place(&case.input, &job.folder.join(INPUT))? + place(answer, &job.folder.join(ANSWER))?;
        job.bounds.disk = job.bounds.disk + Bytes(placed);
        job.argv
            .extend(checker_arguments(validator.protocol, &job.folder)?);
        job.argv
            .extend(validator.program.args.iter().map(Into::into));
        if role == Role::Interactor {
            job.bounds.stdout = job.bounds.stdout + case.limits.output + Bytes::mib(64);
        }
        Ok(job)
    }

    /// Runs a generator or an input validator. Returns what it printed, or why it failed.
    pub fn run_helper(
        &self,
        helper: &HelperProgram,
        more_args: &[String],
        input: &dyn Source,
        worker: &mut Worker<'_>,
    ) -> Result<Result<Vec<u8>, String>> {
        let launcher = worker.staff_launcher()?;
        let mut job = self.helper_job(helper, launcher)?;
        job.argv
            .extend(helper.args.iter().chain(more_args).map(Into::into));
        job.bounds.stdout = Bytes::mib(256);
        let mut printed = Vec::new();
        let Run { facts, stderr, .. } =
            launcher.run(&job, sealed_input(&mut input.open()?)?, &mut printed)?;
        launcher.empty_folder()?;
        if facts.stop.is_none() && facts.ending == Ending::Exited(helper.success) {
            return Ok(Ok(printed));
        }
        let said = if stderr.tail.is_empty() {
            &printed
        } else {
            &stderr.tail
        };
        let last_line = said
            .trim_ascii_end()
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let last_line = excerpt(last_line, 1, 300).text;
        let mut failure = facts.describe(&job.bounds);
        if !last_line.is_empty() {
            failure = format!("{failure}: {last_line}");
        }
        Ok(Err(failure))
    }
}
