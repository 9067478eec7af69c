//! The programs of one submission, and which cases each answers.

use anyhow::{Context, Result};
use model::names::{base_name, is_leftover};
use model::{Cause, Doubt, Obstacle, Stands, digest_of};
use sandbox::Launcher;

use crate::assignment::{Case, ProgramChoice};
use crate::judge::Judge;
use crate::problems::Problem;
use crate::toolchain::{BuildOutcome, Plan, Program, Sources, Tools, Unbuilt};

/// One of a submission's programs.
pub struct Part {
    how: How,
    pub digest: blake3::Hash,
    /// The indices of the cases that it answers.
    pub cases: Vec<usize>,
    /// Where its files may not have been taken as they were meant.
    pub doubt: Option<Doubt>,
}

#[derive(Hash)]
enum How {
    BuiltIn(Problem),
    Planned(Plan),
    Unbuilt(Unbuilt),
    /// Nothing was handed in for this exercise, as these words say.
    Absent(String),
}

impl Part {
    fn new(how: How, cases: Vec<usize>) -> Self {
        Self {
            digest: digest_of(&how),
            doubt: match &how {
                How::Unbuilt(files) => files.doubt.clone(),
                _ => None,
            },
            how,
            cases,
        }
    }

    pub fn plan(&self) -> Option<&Plan> {
        match &self.how {
            How::Planned(plan) => Some(plan),
            _ => None,
        }
    }

    pub fn absence(&self) -> Option<&str> {
        match &self.how {
            How::Absent(words) => Some(words),
            _ => None,
        }
    }

    pub fn build(
        &self,
        tools: &Tools<'_>,
        launcher: &mut Launcher,
    ) -> Result<(Option<BuildOutcome>, Option<Program>)> {
        Ok(match &self.how {
            How::BuiltIn(problem) => (None, Some(Program::own(&["solve", &problem.to_string()])?)),
            How::Planned(plan) => {
                let built = tools.build(plan, launcher)?;
                (Some(built.outcome), built.program)
            }
            How::Unbuilt(files) => {
                let folder = tools.sandbox().new_folder()?;
                (None, Some(Program::of_files(files, folder)?))
            }
            How::Absent(_) => (None, None),
        })
    }
}

pub fn built_in(cases: &[Case]) -> Result<Vec<Part>> {
    let lack = "there is no built-in solver for some cases; name a submission, as in `autograde run main.cpp`";
    let part = |(problem, cases): (Option<_>, _)| {
        Ok(Part::new(How::BuiltIn(problem.context(lack)?), cases))
    };
    by(cases, |case| case.judging.problem)
        .into_iter()
        .map(part)
        .collect()
}

pub fn plan(named: &Sources<'_>, cases: &[Case], judge: &Judge<'_>) -> Result<Vec<Part>, Obstacle> {
    let (planner, unnamed) = (
        &judge.tools.planner,
        &Sources {
            main: None,
            ..*named
        },
    );
    let choices = by(cases, |case| &case.judging.program);
    // Of several programs, a named main file settles only the one that it belongs to.
    let (mut parts, mut absent, mut misnamed, mut is_name_used) =
        (Vec::new(), Vec::new(), None, false);
    for (choice, cases) in &choices {
        let how = if choice.is_unbuilt {
            How::Unbuilt(planner.unbuilt(named, choice)?)
        } else if named.matching(&choice.sources)?.is_empty() && !choice.sources.is_empty() {
            absent.push((parts.len(), *choice));
            How::Absent(named.no_match_message(&choice.sources))
        } else {
            How::Planned(match planner.plan(named, choice) {
                Err(obstacle) if named.main.is_some() && !choice.sources.is_empty() => {
                    misnamed = Some(obstacle);
                    planner.plan(unnamed, choice)?
                }
                planned => planned.inspect(|_| is_name_used = true)?,
            })
        };
        parts.push(Part::new(how, cases.clone()));
    }

    let mut unclaimed = match absent.is_empty() {
        true => Vec::new(),
        false => unclaimed(named, &parts, judge)?,
    };
    for (at, choice) in absent {
        let is_named = |file: &str| {
            named
                .main
                .is_some_and(|it| [file, base_name(file)].contains(&it))
        };
        let likeness = |file: &str| {
            let likeness = choice
                .sources
                .iter()
                .map(|it| strsim::jaro(&it.to_lowercase(), &base_name(file).to_lowercase()));
            (is_named(file), (likeness.fold(0.0, f64::max) * 1e6) as u32)
        };
        let Some(best) = (0..unclaimed.len())
            .rev()
            .max_by_key(|&it| likeness(unclaimed[it]))
        else {
            parts[at].doubt = misnamed_file(named, choice);
            continue;
        };
        let file = unclaimed.remove(best);
        let taken = ProgramChoice {
            sources: vec![globset::escape(file)],
            ..choice.clone()
        };
        let reason = format!(
            "no file matches {}, so {file} was taken for it",
            choice.sources.join(", ")
        );
        is_name_used |= is_named(file);
        parts[at] = Part {
            doubt: (!is_named(file)).then(|| Cause::Main.doubt(Stands::Always, reason)),
            ..Part::new(
                How::Planned(planner.plan(unnamed, &taken)?),
                parts[at].cases.clone(),
            )
        };
    }
    // Under a filter, the named file may be another exercise's.
    let is_there = |main: &str| {
        named
            .files
            .iter()
            .any(|it| base_name(it).eq_ignore_ascii_case(base_name(main)))
    };
    let is_elsewhere = !judge.assignment.filter.is_empty() && named.main.is_some_and(is_there);
    if let Some(obstacle) = misnamed.filter(|_| !is_name_used && !is_elsewhere) {
        return Err(obstacle);
    }
    match parts.iter().find_map(Part::absence) {
        Some(lack) if parts.iter().all(|it| it.plan().is_none()) => Err(Obstacle::upload(lack)),
        _ => Ok(parts),
    }
}

/// A file that is named for the exercise and is no source, such as `ex2.c.txt`.
fn misnamed_file(sources: &Sources<'_>, choice: &ProgramChoice) -> Option<Doubt> {
    let any_ending = |glob: &String| {
        let stem = base_name(glob)
            .split('.')
            .next()
            .filter(|it| it.contains(char::is_alphanumeric))?;
        Some([stem.to_owned(), format!("{stem}.*")])
    };
    let globs = Vec::from_iter(choice.sources.iter().filter_map(any_ending).flatten());
    let file = *sources
        .matching(&globs)
        .ok()
        .filter(|_| !globs.is_empty())?
        .first()?;
    let reason = format!(
        "no file matches {}, but there is {file}",
        choice.sources.join(", ")
    );
    Some(Cause::Upload.doubt(Stands::Always, reason))
}

/// The sources that belong to no exercise.
fn unclaimed<'a>(sources: &Sources<'a>, parts: &[Part], judge: &Judge<'_>) -> Result<Vec<&'a str>> {
    let mut files = Vec::from_iter(sources.files.iter().map(String::as_str));
    files.retain(|file| {
        let is_used = |plan: &Plan| plan.uses(file) || plan.is_supplied(base_name(file));
        judge.tools.planner.language_of(file).is_some()
            && !parts.iter().filter_map(Part::plan).any(is_used)
    });
    for choice in judge
        .assignment
        .program_choices()
        .filter(|it| !it.is_unbuilt && !it.sources.is_empty())
    {
        let claimed = sources.matching(&choice.sources)?;
        files.retain(|file| !claimed.iter().any(|it| it == file));
    }
    files.sort_by_key(|file| is_leftover(file));
    Ok(files)
}

/// Each different `key` with the indices of its cases, in order of first appearance.
fn by<'a, K: PartialEq>(cases: &'a [Case], key: impl Fn(&'a Case) -> K) -> Vec<(K, Vec<usize>)> {
    let mut groups: Vec<(K, Vec<usize>)> = Vec::new();
    for (index, key) in cases.iter().map(key).enumerate() {
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, cases)) => cases.push(index),
            None => groups.push((key, vec![index])),
        }
    }
    groups
}
