//! Makes new cases: inputs from a generator, and their answers from a reference.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::{Assignment, Case, HelperProgram};
use engine::judge::{Attempt, Checking, Judge};
use engine::problems::Problem;
use engine::runner::{Provenance, Submission};
use engine::toolchain::Program;
use model::Verdict;
use model::log::hidden_work;
use model::text::Source;
use parking_lot::Mutex;
use sandbox::{Scratch, Worker};

const USUAL_FOLDER: &str = "generated";
const USUAL_NAME: &str = "generated/1";

pub struct SourceOfCases<'a> {
    judge: &'a Judge<'a>,
    /// None where the assignment has a generator of its own, or no problem.
    pub problem: Option<Problem>,
    generator: Option<&'a HelperProgram>,
    reference: Option<Program>,
    /// A folder below `testcases/` whose settings suit the new cases.
    pub folder: String,
    /// The name that gives a case those settings.
    name: String,
    /// Whether they are a group's, which a case elsewhere would not get.
    pub has_own_settings: bool,
}

impl<'a> SourceOfCases<'a> {
    /// `wanted` picks among the assignment's problems.
    pub fn new(
        judge: &'a Judge<'a>,
        wanted: Option<Problem>,
        worker: &mut Worker<'_>,
    ) -> Result<Self> {
        let assignment = judge.assignment;
        let generator = assignment.generator.as_ref().filter(|_| wanted.is_none());
        let (problem, template) = if generator.is_some() {
            (assignment.judging_for(USUAL_NAME).problem, None)
        } else {
            let (problem, template) = choose_problem(assignment, wanted)?;
            (Some(problem), template)
        };
        let folder = template
            .and_then(|case| case.name.rsplit_once('/'))
            .map_or(USUAL_FOLDER, |(folder, _)| folder);
        let mut source = Self {
            judge,
            problem,
            generator,
            reference: None,
            folder: folder.to_owned(),
            name: template.map_or(USUAL_NAME, |case| &case.name).to_owned(),
            has_own_settings: template.is_some(),
        };
        if let Some(path) = &assignment.reference {
            let _hidden = hidden_work();
            let (case, _files) = source.case(b"", None)?;
            let reference = Submission::new(Provenance::Staff(path.clone()))?;
            match reference.program_for(case, judge, worker.launcher()?)? {
                Ok(program) => source.reference = Some(program),
                Err(errors) => bail!("{} does not compile\n{errors}", path.display()),
            }
        }
        Ok(source)
    }

    pub fn input(&self, seed: u64, size: u32, worker: &mut Worker<'_>) -> Result<Vec<u8>> {
        let Some(generator) = self.generator else {
            let problem = self.problem.context("there is no generator")?;
            return Ok(problem.generate(seed, size));
        };
        let arguments = [seed.to_string(), size.to_string()];
        let no_input: &[u8] = &[];
        let staff = &self.judge.staff;
        match staff.run_helper(generator, &arguments, &no_input, worker)? {
            Ok(printed) => Ok(printed),
            Err(reason) => bail!(
                "with seed {seed} and size {size}, {} {reason}",
                generator.path.display()
            ),
        }
    }

    /// None where there is no reference solution and no built-in solver.
    pub fn answer(&self, input: &[u8], worker: &mut Worker<'_>) -> Result<Option<Vec<u8>>> {
        let judging = self.judge.assignment.judging_for(&self.name);
        if judging.interactor.is_some() {
            return Ok(Some(Vec::new()));
        }
        if let Some(reference) = &self.reference {
            return self.run_reference(reference, input, worker).map(Some);
        }
        let Some(problem) = self.problem else {
            return Ok(None);
        };
        let mut answer = Vec::new();
        problem
            .solve(&mut &*input, &mut answer)
            .context("a generated case is not valid")?;
        Ok(Some(answer))
    }

    fn run_reference(
        &self,
        reference: &Program,
        input: &[u8],
        worker: &mut Worker<'_>,
    ) -> Result<Vec<u8>> {
        let _hidden = hidden_work();
        let (mut case, _files) = self.case(input, None)?;
        case.make_room_for_answer();
        let answer = Mutex::new(Vec::new());
        let on_output = &|_: &Case, output: &dyn Source, _| {
            output.open()?.read_to_end(&mut answer.lock())?;
            Ok(())
        };
        let attempt = Attempt {
            checking: Checking::RunOnly,
            on_output,
            ..Attempt::solo(reference)
        };
        let judged = self.judge.judge_case(&case, &attempt, worker)?;
        ensure!(
            judged.verdict == Verdict::Accepted,
            "the reference solution fails on a generated case: {} {}",
            judged.verdict,
            judged.told_to_staff()
        );
        Ok(answer.into_inner())
    }

    /// A visible case, and the folder of its files.
    pub fn case(&self, input: &[u8], answer: Option<&[u8]>) -> Result<(Case, Scratch)> {
        let folder = self.judge.sandbox.new_folder()?;
        let write = |name, text| {
            let path = folder.join(name);
            fs::write(&path, text).map(|()| path)
        };
        let answer = answer.map(|text| write("case.out", text)).transpose()?;
        Ok((self.case_at(write("case.in", input)?, answer)?, folder))
    }

    pub fn case_at(&self, input: PathBuf, expected: Option<PathBuf>) -> Result<Case> {
        let case = self
            .judge
            .assignment
            .new_case(&self.name, input, expected)?;
        Ok(Case {
            hidden: false,
            chain: None,
            handed_in_points: None,
            ..case
        })
    }
}

/// With an existing case that has its settings, where no new name would get them.
fn choose_problem(
    assignment: &Assignment,
    wanted: Option<Problem>,
) -> Result<(Problem, Option<&Case>)> {
    let usual = assignment.judging_for(USUAL_NAME).problem;
    if let Some(problem) = usual.filter(|&usual| wanted.is_none_or(|wanted| wanted == usual)) {
        return Ok((problem, None));
    }
    // By the problem's name, its first case.
    let mut candidates: BTreeMap<String, (Problem, &Case)> = BTreeMap::new();
    for case in &assignment.cases {
        if let Some(problem) = case.judging.problem
            && wanted.is_none_or(|wanted| wanted == problem)
        {
            candidates
                .entry(problem.to_string())
                .or_insert((problem, case));
        }
    }
    let Some((name, (problem, case))) = candidates.pop_first() else {
        let problem = wanted.context(
            "there is no generator: set `generator` or `problem` in autograde.toml, or pass --problem",
        )?;
        return Ok((problem, None));
    };
    ensure!(
        candidates.is_empty(),
        "this assignment has several problems; choose one, as in `--problem {name}`"
    );
    Ok((problem, Some(case)))
}
