//! Makes new cases: inputs from a generator, and their answers from a reference.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use engine::assignment::{Assignment, Case, HelperProgram};
use engine::judge::{Attempt, Checking, Judge};
use engine::problems::Problem;
use engine::runner::{Provenance, Submission};
use engine::toolchain::Program;
use model::Verdict;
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
        let (problem, template) = match generator {
            Some(_) => (assignment.judging_for(USUAL_NAME).problem, None),
            None => choose_problem(assignment, wanted)
                .map(|(problem, template)| (Some(problem), template))?,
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
            name: template.map_or(USUAL_NAME, |it| &it.name).to_owned(),
            has_own_settings: template.is_some(),
        };
        if let Some(path) = &assignment.reference {
            let (case, _files) = source.case(b"", None)?;
            let program = Submission::new(Provenance::Staff(path.clone()))?.program_for(
                case,
                judge,
                worker.launcher()?,
            );
            source.reference = Some(
                program?
                    .map_err(|errors| anyhow!("{} does not compile\n{errors}", path.display()))?,
            );
        }
        Ok(source)
    }

    pub fn input(&self, seed: u64, size: u32, worker: &mut Worker<'_>) -> Result<Vec<u8>> {
        let Some(generator) = self.generator else {
            return self
                .problem
                .map(|problem| problem.generate(seed, size))
                .context("there is no generator");
        };
        let no_input: &[u8] = &[];
        let printed = self.judge.staff.run_helper(
            generator,
            &[seed.to_string(), size.to_string()],
            &no_input,
            worker,
        )?;
        printed.map_err(|reason| {
            anyhow!(
                "with seed {seed} and size {size}, {} {reason}",
                generator.path.display()
            )
        })
    }

    /// None where there is no reference solution and no built-in solver.
    pub fn answer(&self, input: &[u8], worker: &mut Worker<'_>) -> Result<Option<Vec<u8>>> {
        let answer = Mutex::new(Vec::new());
        match (&self.reference, self.problem) {
            _ if self
                .judge
                .assignment
                .judging_for(&self.name)
                .interactor
                .is_some() => {}
            (Some(program), _) => {
                let (mut case, _files) = self.case(input, None)?;
                case.make_room_for_answer();
                let on_output = &|_: &Case, output: &dyn Source, _| {
                    Ok(output.open()?.read_to_end(&mut answer.lock()).map(drop)?)
                };
                let attempt = Attempt {
                    checking: Checking::RunOnly,
                    on_output,
                    ..Attempt::solo(program)
                };
                let judged = self.judge.judge_case(&case, &attempt, worker)?;
                if judged.verdict != Verdict::Accepted {
                    bail!(
                        "the reference solution fails on a generated case: {} {}",
                        judged.verdict,
                        judged.told_to_staff()
                    );
                }
            }
            (None, Some(problem)) => problem
                .solve(&mut &*input, &mut *answer.lock())
                .context("a generated case is not valid")?,
            (None, None) => return Ok(None),
        }
        Ok(Some(answer.into_inner()))
    }

    /// A visible case, and the folder of its files.
    pub fn case(&self, input: &[u8], answer: Option<&[u8]>) -> Result<(Case, Scratch)> {
        let folder = self.judge.sandbox.new_folder()?;
        let write = |name, text| {
            let path = folder.join(name);
            fs::write(&path, text).map(|()| path)
        };
        let answer = answer.map(|it| write("case.out", it)).transpose()?;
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
    let with_problem = assignment
        .cases
        .iter()
        .rev()
        .filter_map(|case| Some((case.judging.problem?, case)));
    let found: BTreeMap<String, (Problem, &Case)> = with_problem
        .map(|(problem, case)| (problem.to_string(), (problem, case)))
        .collect();
    let mut fitting = found
        .values()
        .filter(|(problem, _)| wanted.is_none_or(|wanted| wanted == *problem));
    match (fitting.next(), fitting.next(), wanted) {
        (Some(&(problem, case)), None, _) => Ok((problem, Some(case))),
        (Some(_), Some(_), _) => bail!(
            "this assignment has several problems; choose one, as in `--problem {}`",
            found.keys().next().map_or("", String::as_str)
        ),
        (None, _, Some(wanted)) => Ok((wanted, None)),
        (None, _, None) => bail!(
            "there is no generator: set `generator` or `problem` in autograde.toml, or pass --problem"
        ),
    }
}
