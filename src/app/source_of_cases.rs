//! Makes new cases: inputs from a generator, and their answers from a reference.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;

use crate::assignment::{Assignment, Case, HelperProgram};
use crate::judge::{Attempt, Checking, Judge};
use crate::model::Verdict;
use crate::problems::Problem;
use crate::runner::{Provenance, Submission};
use crate::sandbox::{Bench, Scratch};
use crate::text::Source;
use crate::toolchain::Program;

const USUAL_FOLDER: &str = "generated";

/// Which cases to make.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub count: u32,
    /// The first case's. Each further case takes the next.
    pub seed: u64,
    pub size: u32,
}

pub struct SourceOfCases<'a> {
    judge: &'a Judge<'a>,
    /// None where the assignment has a generator of its own, or no problem.
    pub problem: Option<Problem>,
    generator: Option<&'a HelperProgram>,
    reference: Option<Program>,
    /// A folder below `testcases/` whose settings suit the new cases.
    pub folder: String,
    /// An existing case with those settings, where no new name would get them.
    template: Option<&'a Case>,
    scratch: Scratch,
}

impl<'a> SourceOfCases<'a> {
    /// `wanted` picks among the assignment's problems.
    pub fn new(
        judge: &'a Judge<'a>,
        wanted: Option<Problem>,
        bench: &mut Bench<'_>,
    ) -> Result<Self> {
        let assignment = judge.assignment;
        let generator = assignment.generator.as_ref().filter(|_| wanted.is_none());
        let (problem, template) = match generator {
            Some(_) => (
                assignment.judging_for(&format!("{USUAL_FOLDER}/1")).problem,
                None,
            ),
            None => choose_problem(assignment, wanted)
                .map(|(problem, template)| (Some(problem), template))?,
        };
        let folder = template
            .and_then(|case| case.name.rsplit_once('/'))
            .map_or(USUAL_FOLDER, |(folder, _)| folder);
        let scratch = judge.sandbox.new_folder()?;
        let mut source = Self {
            judge,
            problem,
            generator,
            reference: None,
            folder: folder.to_owned(),
            template,
            scratch,
        };
        if let Some(path) = &assignment.reference {
            let case = source.case(b"", None)?;
            let program = Submission::new(Provenance::Staff(path.clone()))?.program_for(
                case,
                judge,
                bench.launcher()?,
            );
            source.reference = Some(
                program?
                    .map_err(|errors| anyhow!("{} does not compile\n{errors}", path.display()))?,
            );
        }
        Ok(source)
    }

    /// Whether its cases take a group's settings, which a case elsewhere would not get.
    pub fn has_own_settings(&self) -> bool {
        self.template.is_some()
    }

    pub fn input(&self, seed: u64, size: u32, bench: &mut Bench<'_>) -> Result<Vec<u8>> {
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
            bench,
        )?;
        printed.map_err(|reason| {
            anyhow!(
                "with seed {seed} and size {size}, {} {reason}",
                generator.path.display()
            )
        })
    }

    /// None where there is no reference solution and no built-in solver.
    pub fn answer(&self, input: &[u8], bench: &mut Bench<'_>) -> Result<Option<Vec<u8>>> {
        let answer = Mutex::new(Vec::new());
        let mut case = self.case(input, None)?;
        match (&self.reference, self.problem) {
            _ if case.judging.interactor.is_some() => {}
            (Some(program), _) => {
                case.make_room_for_answer();
                let on_output = &|_: &Case, output: &dyn Source, _| {
                    Ok(output.open()?.read_to_end(&mut answer.lock()).map(drop)?)
                };
                let attempt = Attempt {
                    checking: Checking::RunOnly,
                    on_output,
                    ..Attempt::solo(program)
                };
                let judged = self.judge.judge_case(&case, &attempt, bench)?;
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

    /// A visible case of its own, whose files last until the next call.
    pub fn case(&self, input: &[u8], answer: Option<&[u8]>) -> Result<Case> {
        let (input_path, answer_path) =
            (self.scratch.join("case.in"), self.scratch.join("case.out"));
        fs::write(&input_path, input)
            .and_then(|()| fs::write(&answer_path, answer.unwrap_or_default()))?;
        self.case_at(input_path, answer.map(|_| answer_path))
    }

    pub fn case_at(&self, input: PathBuf, expected: Option<PathBuf>) -> Result<Case> {
        let name = self
            .template
            .map_or(format!("{USUAL_FOLDER}/1"), |case| case.name.clone());
        let case = self.judge.assignment.new_case(&name, input, expected)?;
        Ok(Case {
            hidden: false,
            chain: None,
            handed_in_points: None,
            ..case
        })
    }
}

fn choose_problem(
    assignment: &Assignment,
    wanted: Option<Problem>,
) -> Result<(Problem, Option<&Case>)> {
    let usual = assignment.judging_for(&format!("{USUAL_FOLDER}/1")).problem;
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
