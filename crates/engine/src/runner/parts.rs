//! The programs of one submission, and which cases each answers.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use model::names::{base_name, is_leftover};
use model::{Cause, Doubt, Obstacle, ReviewCondition, SubmissionReport, digest_of};
use sandbox::Launcher;

use crate::assignment::{Case, ProgramChoice};
use crate::judge::Judge;
use crate::problems::Problem;
use crate::toolchain::{BuildOutcome, Plan, Program, Sources, Tools, Unbuilt};

/// One of a submission's programs.
pub struct Part {
    kind: PartKind,
    pub digest: blake3::Hash,
    /// The indices of the cases that it answers.
    pub cases: Vec<usize>,
    /// Where its files may not have been taken as they were meant.
    pub doubt: Option<Doubt>,
}

#[derive(Hash)]
enum PartKind {
    BuiltIn(Problem),
    Planned(Plan),
    Unbuilt(Unbuilt),
    /// Nothing was handed in for this exercise, as these words say.
    Absent(String),
}

impl Part {
    fn new(kind: PartKind, cases: Vec<usize>) -> Self {
        Self {
            digest: digest_of(&kind),
            doubt: match &kind {
                PartKind::Unbuilt(files) => files.doubt.clone(),
                _ => None,
            },
            kind,
            cases,
        }
    }

    pub fn plan(&self) -> Option<&Plan> {
        match &self.kind {
            PartKind::Planned(plan) => Some(plan),
            _ => None,
        }
    }

    pub(crate) fn absence(&self) -> Option<&str> {
        match &self.kind {
            PartKind::Absent(words) => Some(words),
            _ => None,
        }
    }

    pub fn build(&self, tools: &Tools<'_>, launcher: &mut Launcher) -> Result<BuiltPart> {
        let mut built = BuiltPart::default();
        match &self.kind {
            PartKind::BuiltIn(problem) => {
                built.program = Some(Program::own(&["solve", &problem.to_string()])?);
            }
            PartKind::Planned(plan) => {
                let build = tools.build(plan, launcher)?;
                built.outcome = Some(build.outcome);
                built.program = build.program;
            }
            PartKind::Unbuilt(files) => {
                built.program = Some(Program::of_files(files, tools.sandbox().new_folder()?)?);
            }
            PartKind::Absent(_) => {}
        }
        Ok(built)
    }
}

#[derive(Default)]
pub struct BuiltPart {
    /// None where there is nothing to build.
    pub outcome: Option<BuildOutcome>,
    pub program: Option<Program>,
}

pub fn built_in(cases: &[Case]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (problem, cases) in group_by(cases, |case| case.judging.problem) {
        let problem = problem.context(
            "there is no built-in solver for some cases; name a submission, as in `autograde run main.cpp`",
        )?;
        parts.push(Part::new(PartKind::BuiltIn(problem), cases));
    }
    Ok(parts)
}

/// One part for each program that `cases` ask for.
pub fn plan(
    sources: &Sources<'_>,
    student: &SubmissionReport,
    cases: &[Case],
    judge: &Judge<'_>,
) -> Result<Vec<Part>, Obstacle> {
    let mut planner = PartPlanner {
        sources,
        student,
        judge,
        is_main_used: false,
        main_error: None,
    };
    let choices = group_by(cases, |case| &case.judging.program);
    let mut parts = Vec::new();
    for (choice, cases) in &choices {
        parts.push(Part::new(planner.plan(choice)?, cases.clone()));
    }
    if parts.iter().any(|part| part.absence().is_some()) {
        let mut unclaimed = planner.unclaimed_files(&parts)?;
        for (part, (choice, _)) in parts.iter_mut().zip(&choices) {
            if part.absence().is_some() {
                planner.guess_file(part, choice, &mut unclaimed)?;
            }
        }
    }
    planner.ensure_main_is_used()?;
    if let Some(absence) = parts.iter().find_map(Part::absence)
        && parts.iter().all(|part| part.plan().is_none())
    {
        return Err(Obstacle::upload(absence));
    }
    Ok(parts)
}

/// Of several programs, a main file that a person has named settles only the one that it belongs to.
struct PartPlanner<'a> {
    sources: &'a Sources<'a>,
    student: &'a SubmissionReport,
    judge: &'a Judge<'a>,
    is_main_used: bool,
    /// Why the named file did not do for some program.
    main_error: Option<Obstacle>,
}

impl<'a> PartPlanner<'a> {
    fn plan(&mut self, choice: &ProgramChoice) -> Result<PartKind, Obstacle> {
        let (sources, planner) = (self.sources, &self.judge.tools.planner);
        if choice.is_unbuilt {
            return Ok(PartKind::Unbuilt(self.judge.unbuilt(
                sources,
                choice,
                self.student,
            )?));
        }
        let is_one_exercise = !choice.sources.is_empty();
        if is_one_exercise && sources.matching(&choice.sources)?.is_empty() {
            return Ok(PartKind::Absent(sources.no_match_message(&choice.sources)));
        }
        match planner.plan(sources, choice) {
            Ok(plan) => {
                self.is_main_used = true;
                Ok(PartKind::Planned(plan))
            }
            Err(obstacle) if sources.main.is_some() && is_one_exercise => {
                self.main_error = Some(obstacle);
                self.plan_without_main(choice)
            }
            Err(obstacle) => Err(obstacle),
        }
    }

    fn plan_without_main(&self, choice: &ProgramChoice) -> Result<PartKind, Obstacle> {
        let sources = Sources {
            main: None,
            ..*self.sources
        };
        let plan = self.judge.tools.planner.plan(&sources, choice)?;
        Ok(PartKind::Planned(plan))
    }

    /// Gives an exercise that has no file the one of `unclaimed` whose name is the most alike.
    fn guess_file(
        &mut self,
        part: &mut Part,
        choice: &ProgramChoice,
        unclaimed: &mut Vec<&str>,
    ) -> Result<(), Obstacle> {
        let main = self.sources.main;
        let is_main = |file: &str| main == Some(file) || main == Some(base_name(file));
        let best = (0..unclaimed.len()).min_by_key(|&index| {
            let file = unclaimed[index];
            Reverse((is_main(file), likeness(file, &choice.sources)))
        });
        let Some(best) = best else {
            part.doubt = misnamed_file(self.sources, choice);
            return Ok(());
        };
        let file = unclaimed.remove(best);
        let guess = ProgramChoice {
            sources: vec![globset::escape(file)],
            ..choice.clone()
        };
        *part = Part::new(self.plan_without_main(&guess)?, part.cases.clone());
        if is_main(file) {
            self.is_main_used = true;
        } else {
            let globs = choice.sources.join(", ");
            let reason = format!("no file matches {globs}, so {file} was taken for it");
            part.doubt = Some(Cause::Main.doubt(ReviewCondition::Always, reason));
        }
        Ok(())
    }

    /// The sources that belong to no exercise, with side files last.
    fn unclaimed_files(&self, parts: &[Part]) -> Result<Vec<&'a str>> {
        let mut files: Vec<&str> = self.sources.files.iter().map(String::as_str).collect();
        files.retain(|file| {
            let is_used = |plan: &Plan| plan.uses(file) || plan.is_supplied(base_name(file));
            self.judge.tools.planner.language_of(file).is_some()
                && !parts.iter().filter_map(Part::plan).any(is_used)
        });
        for choice in self.judge.assignment.program_choices() {
            if !choice.is_unbuilt && !choice.sources.is_empty() {
                let claimed = self.sources.matching(&choice.sources)?;
                files.retain(|file| !claimed.iter().any(|name| name == file));
            }
        }
        files.sort_by_key(|file| is_leftover(file));
        Ok(files)
    }

    fn ensure_main_is_used(self) -> Result<(), Obstacle> {
        let exists = |main: &str| {
            let mut files = self.sources.files.iter();
            files.any(|file| base_name(file).eq_ignore_ascii_case(base_name(main)))
        };
        // Under a filter, the named file may be another exercise's.
        let may_be_filtered_out =
            !self.judge.assignment.filter.is_empty() && self.sources.main.is_some_and(exists);
        match self.main_error {
            Some(obstacle) if !self.is_main_used && !may_be_filtered_out => Err(obstacle),
            _ => Ok(()),
        }
    }
}

/// How alike a file's name is to the nearest of `globs`, in millionths.
fn likeness(file: &str, globs: &[String]) -> u32 {
    let name = base_name(file).to_lowercase();
    let similarities = globs
        .iter()
        .map(|glob| strsim::jaro(&glob.to_lowercase(), &name));
    (similarities.fold(0.0, f64::max) * 1e6) as u32
}

/// A file that is named for the exercise and is no source, such as `ex2.c.txt`.
fn misnamed_file(sources: &Sources<'_>, choice: &ProgramChoice) -> Option<Doubt> {
    let mut with_any_ending = Vec::new();
    for glob in &choice.sources {
        let stem = base_name(glob).split('.').next().unwrap_or_default();
        if stem.contains(char::is_alphanumeric) {
            with_any_ending.extend([stem.to_owned(), format!("{stem}.*")]);
        }
    }
    if with_any_ending.is_empty() {
        return None;
    }
    let file = *sources.matching(&with_any_ending).ok()?.first()?;
    let globs = choice.sources.join(", ");
    let reason = format!("no file matches {globs}, but there is {file}");
    Some(Cause::Upload.doubt(ReviewCondition::Always, reason))
}

/// Each different `key` with the indices of its cases, in order of first appearance.
fn group_by<'a, K: PartialEq>(
    cases: &'a [Case],
    key: impl Fn(&'a Case) -> K,
) -> Vec<(K, Vec<usize>)> {
    let mut groups: Vec<(K, Vec<usize>)> = Vec::new();
    for (index, key) in cases.iter().map(key).enumerate() {
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, cases)) => cases.push(index),
            None => groups.push((key, vec![index])),
        }
    }
    groups
}
