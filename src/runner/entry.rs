//! A submission, from its upload to the plans of its programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use crate::assignment::{Case, ProgramChoice};
use crate::intake::Upload;
use crate::judge::{Bench, Files, Judge};
use crate::model::{Bytes, Obstacle, SubmissionReport};
use crate::problems::Problem;
use crate::toolchain::{BuildOutcome, Plan, Program, Sources};

/// Something to judge.
#[derive(Clone)]
pub struct Entry {
    pub origin: Origin,
    /// Its id, name, notes and whatever else is known before it is judged.
    pub report: SubmissionReport,
    pub main: Option<String>,
}

#[derive(Clone)]
pub enum Origin {
    BuiltIn,
    /// Handed in to a class.
    Class(Upload),
    /// The TA's repair of an upload, which is not packed like one.
    Mended(Upload),
    /// Named on the command line. The assignment's own files stay out of it.
    Path(PathBuf),
    /// One of the assignment's own solutions.
    Staff(PathBuf),
}

/// How to get one of a submission's programs.
pub enum Part {
    BuiltIn(Problem),
    Planned(Box<Plan>),
}

pub struct Opened {
    pub files: Option<Arc<Files>>,
    pub parts: Vec<Part>,
    /// For each case, the index of its program.
    pub part_of_case: Vec<usize>,
}

impl Entry {
    pub fn new(origin: Origin) -> anyhow::Result<Self> {
        let known = |upload: &Upload| SubmissionReport {
            id: upload.id.clone(),
            name: upload.name.clone(),
            origin: upload.origin.clone(),
            notes: upload.notes.clone(),
            ..SubmissionReport::default()
        };
        let report = match &origin {
            Origin::BuiltIn => SubmissionReport {
                id: "built-in".to_owned(),
                name: "built-in solver".to_owned(),
                ..SubmissionReport::default()
            },
            Origin::Class(upload) | Origin::Mended(upload) => known(upload),
            Origin::Path(path) | Origin::Staff(path) => known(&Upload::from_path(path)?),
        };
        Ok(Self {
            origin,
            report,
            main: None,
        })
    }

    /// An obstacle comes with the files, if it got that far, for a person to look at.
    pub fn open(
        &self,
        judge: &Judge<'_>,
        cases: &[Case],
        bench: &mut Bench<'_>,
    ) -> Result<Opened, (Obstacle, Option<Arc<Files>>)> {
        let Some(files) = self
            .gather(judge, bench)
            .map_err(|obstacle| (obstacle, None))?
            .map(Arc::new)
        else {
            let problems: Option<Vec<Problem>> =
                cases.iter().map(|case| case.judging.problem).collect();
            let problems = problems.context("there is no built-in solver for some cases; name a submission, as in `autograde run main.cpp`");
            let (problems, part_of_case) =
                distinct(problems.map_err(|fault| (fault.into(), None))?);
            return Ok(Opened {
                files: None,
                parts: problems.into_iter().map(Part::BuiltIn).collect(),
                part_of_case,
            });
        };
        let (choices, part_of_case) = distinct(cases.iter().map(|case| &case.judging.program));
        let sources = files.sources(self.main.as_deref(), judge.assignment.rules.languages());
        let parts = choices.into_iter().map(|choice| {
            self.plan(judge, &sources, choice)
                .map(|plan| Part::Planned(Box::new(plan)))
        });
        match parts.collect() {
            Ok(parts) => Ok(Opened {
                parts,
                files: Some(files),
                part_of_case,
            }),
            Err(obstacle) => Err((obstacle, Some(files))),
        }
    }

    /// The program that would answer `case`, or its compiler's errors.
    pub fn program_for(
        &self,
        judge: &Judge<'_>,
        case: &Case,
        bench: &mut Bench<'_>,
    ) -> anyhow::Result<Result<Program, String>> {
        let opened = self
            .open(judge, std::slice::from_ref(case), bench)
            .map_err(|(obstacle, _)| obstacle)?;
        let (build, program) = opened
            .parts
            .first()
            .context("there is no program")?
            .build(judge, bench)?;
        Ok(program.ok_or_else(|| {
            build
                .and_then(|build| build.report.errors)
                .unwrap_or_default()
                .text
        }))
    }

    fn plan(
        &self,
        judge: &Judge<'_>,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        if choice.sources.is_empty() {
            return judge.builder.plan(sources, choice);
        }
        // Of several programs, a named main file settles only the one that it belongs to.
        judge.builder.plan(sources, choice).or_else(|_| {
            judge.builder.plan(
                &Sources {
                    main: None,
                    ..*sources
                },
                choice,
            )
        })
    }

    /// A tidy copy of its files. None for the built-in solver.
    pub fn gather(
        &self,
        judge: &Judge<'_>,
        bench: &mut Bench<'_>,
    ) -> Result<Option<Files>, Obstacle> {
        let assignment = judge.assignment;
        let files = match &self.origin {
            Origin::BuiltIn => return Ok(None),
            Origin::Class(upload) | Origin::Mended(upload) => judge.gather(
                upload,
                &|path| assignment.is_private(path),
                bench.launcher()?,
            )?,
            Origin::Path(path) | Origin::Staff(path) => {
                let real = path.canonicalize()?;
                // Whoever names one of the assignment's own solutions may already read it.
                let is_own =
                    matches!(self.origin, Origin::Staff(_)) || assignment.is_private(&real);
                let is_private = |path: &Path| !is_own && assignment.is_private(path);
                let mut files =
                    judge.gather(&Upload::from_path(path)?, &is_private, bench.launcher()?)?;
                if real.is_file() {
                    judge.add_companions(&mut files, &real, &[], &is_private)?;
                }
                files
            }
        };
        if let Some(most) = assignment.code_limit {
            let gathered = &files.gathered;
            let sizes = gathered.files.iter().filter(|name| {
                judge
                    .builder
                    .languages()
                    .iter()
                    .any(|language| language.owns(name))
            });
            let size = Bytes(
                sizes
                    .filter_map(|name| gathered.root.join(name).metadata().ok())
                    .map(|file| file.len())
                    .sum(),
            );
            if size > most {
                return Err(Obstacle::Review(format!(
                    "its source has {size}, and the package allows {most}"
                )));
            }
        }
        Ok(Some(files))
    }
}

impl Part {
    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Planned(plan) => Some(plan),
            Self::BuiltIn(_) => None,
        }
    }

    pub fn digest(&self) -> blake3::Hash {
        match self {
            Self::Planned(plan) => plan.digest,
            Self::BuiltIn(problem) => blake3::hash(problem.to_string().as_bytes()),
        }
    }

    pub fn build(
        &self,
        judge: &Judge<'_>,
        bench: &mut Bench<'_>,
    ) -> anyhow::Result<(Option<BuildOutcome>, Option<Program>)> {
        Ok(match self {
            Self::BuiltIn(problem) => (None, Some(Program::own(&["solve", &problem.to_string()])?)),
            Self::Planned(plan) => {
                let built = judge.builder.build(plan, bench.launcher()?)?;
                (Some(built.outcome), built.program)
            }
        })
    }
}

/// The different items in order of first appearance, and each item's index among them.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let mut seen: Vec<T> = Vec::new();
    let index_of = |item: T| {
        seen.iter()
            .position(|other| *other == item)
            .unwrap_or_else(|| {
                seen.push(item);
                seen.len() - 1
            })
    };
    let indices = items.into_iter().map(index_of).collect();
    (seen, indices)
}
