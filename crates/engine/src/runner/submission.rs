//! A submission, from its upload to the plans of its programs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use model::text::composed;
use model::{Bytes, Obstacle, Origin, Status, SubmissionReport};
use sandbox::Launcher;

use super::parts::{self, Part};
use crate::assignment::Case;
use crate::intake::{Remark, Upload};
use crate::judge::{Files, Judge};
use crate::toolchain::Program;

/// Something to judge.
#[derive(Clone)]
pub struct Submission {
    pub source: Provenance,
    /// Its id, name, notes and whatever else is known before it is judged.
    pub known: SubmissionReport,
    pub main: Option<String>,
}

#[derive(Clone)]
pub enum Provenance {
    BuiltIn,
    /// Handed in to a class.
    Class(Upload),
    /// The TA's repair of an upload, which is not packed like one.
    FixedByStaff(Upload),
    /// Named on the command line. The assignment's own files stay out of it.
    Path(PathBuf),
    /// One of the assignment's own solutions.
    Staff(PathBuf),
}

impl Submission {
    pub fn new(source: Provenance) -> Result<Self> {
        let report_of = |upload: &Upload| SubmissionReport {
            id: upload.id.clone(),
            name: upload.name.clone(),
            origin: Origin {
                upload_names: upload.top_names(),
                ..upload.origin.clone()
            },
            notes: upload.notes.clone(),
            staff_notes: upload.remarks.iter().map(Remark::to_string).collect(),
            status: if upload.is_missing {
                Status::Missing
            } else {
                Status::Review
            },
            ..SubmissionReport::default()
        };
        let known = match &source {
            Provenance::BuiltIn => SubmissionReport {
                id: "built-in".to_owned(),
                name: "built-in solver".to_owned(),
                ..SubmissionReport::default()
            },
            Provenance::Class(upload) | Provenance::FixedByStaff(upload) => report_of(upload),
            Provenance::Path(path) | Provenance::Staff(path) => {
                report_of(&Upload::from_path(path)?)
            }
        };
        Ok(Self {
            source,
            known,
            main: None,
        })
    }

    pub fn is_staffs(&self) -> bool {
        matches!(self.source, Provenance::Staff(_))
    }

    pub(crate) fn is_in_class(&self) -> bool {
        matches!(
            self.source,
            Provenance::Class(_) | Provenance::FixedByStaff(_)
        )
    }

    /// A tidy copy of its files. None for the built-in solver.
    pub(super) fn gather(
        &self,
        judge: &Judge<'_>,
        launcher: &mut Launcher,
    ) -> Result<Option<Files>, Obstacle> {
        let Judge {
            assignment,
            sandbox,
            tools,
            ..
        } = *judge;
        let files = match &self.source {
            Provenance::BuiltIn => return Ok(None),
            Provenance::Class(upload) | Provenance::FixedByStaff(upload) => Files::gather(
                upload,
                &|path| assignment.is_private(path),
                sandbox,
                launcher,
            )?,
            Provenance::Path(path) | Provenance::Staff(path) => {
                // Whoever names one of the assignment's own solutions may already read it.
                let is_own = self.is_staffs() || assignment.is_private(&path.canonicalize()?);
                let is_private = |path: &Path| !is_own && assignment.is_private(path);
                let mut files =
                    Files::gather(&Upload::from_path(path)?, &is_private, sandbox, launcher)?;
                files.add_companions(path, &[], &is_private, &tools.planner)?;
                files
            }
        };
        if let Some(limit) = assignment.code_limit {
            let code =
                (files.files.iter()).filter(|name| tools.planner.language_of(name).is_some());
            let sizes = code.flat_map(|name| files.root.join(name).metadata());
            let size = Bytes(sizes.map(|file| file.len()).sum());
            if size > limit {
                let reason = format!("its source has {size}, and the package allows {limit}");
                return Err(Obstacle::upload(reason));
            }
        }
        Ok(Some(files))
    }

    /// The programs that `cases` need.
    pub(super) fn plan(
        &self,
        files: Option<&Files>,
        cases: &[Case],
        judge: &Judge<'_>,
    ) -> Result<Vec<Part>, Obstacle> {
        let Some(files) = files else {
            return Ok(parts::built_in(cases)?);
        };
        let main = self.main.as_deref().map(composed);
        let sources = files.sources(main.as_deref(), judge.assignment.rules.languages());
        parts::plan(&sources, &self.known, cases, judge)
    }

    /// The program that would answer `case`, or its compiler's errors.
    pub fn program_for(
        &self,
        case: Case,
        judge: &Judge<'_>,
        launcher: &mut Launcher,
    ) -> Result<Result<Program, String>> {
        let files = self.gather(judge, launcher)?;
        let part = self.plan(files.as_ref(), &[case], judge)?.pop();
        let part = part.context("there is no program")?;
        let built = part.build(judge.tools, launcher)?;
        Ok(match built.program {
            Some(program) => Ok(program.keeping(files)),
            None => Err(built.outcome.unwrap_or_default().errors().to_owned()),
        })
    }
}
