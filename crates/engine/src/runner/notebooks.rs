//! Records what a submission's notebooks show, for the pages.

use anyhow::Result;
use model::NotebookOutputs;
use model::log::{OrLog, hidden_work_if};
use model::notebook::is_notebook;
use sandbox::Worker;

use super::parts::Part;
use super::session::{Session, Stored};
use super::submission::Submission;
use crate::judge::{Files, record_outputs};

impl Session<'_> {
    /// Each notebook runs once, with the first visible case that uses it, or else the first hidden
    /// one. That must come before any case runs, so that no trace of a hidden one can show.
    pub(super) fn notebook_outputs(
        &self,
        submission: &Submission,
        files: &Files,
        parts: &[Part],
        worker: &mut Worker<'_>,
    ) -> Result<Vec<NotebookOutputs>> {
        let mut recorded = Vec::new();
        if !self.batch.gives_feedback || submission.is_staffs() {
            return Ok(recorded);
        }
        for notebook in &files.files {
            if is_notebook(notebook)
                && let Some((part, case)) = self.case_for(notebook, parts)
                && (self.batch.is_in_shard)(case)
            {
                let stored = Stored::NotebookOutputs {
                    case,
                    file: notebook,
                };
                let mut outputs = self.load(stored, part);
                if outputs.is_none() {
                    outputs = self.record_notebook(notebook, files, case, worker);
                    if let Some(outputs) = &outputs {
                        self.save(stored, part, outputs)?;
                    }
                }
                recorded.extend(outputs);
            }
        }
        Ok(recorded)
    }

    fn case_for<'p>(&self, notebook: &str, parts: &'p [Part]) -> Option<(&'p Part, usize)> {
        let users = parts.iter().filter(|part| {
            part.plan()
                .is_some_and(|plan| plan.uses(notebook) && !plan.is_supplied(notebook))
        });
        users
            .flat_map(|part| part.cases.iter().map(move |&case| (part, case)))
            .min_by_key(|&(_, case)| (self.batch.cases[case].hidden, case))
    }

    /// The outputs are a courtesy, and a failure to get them changes nothing.
    fn record_notebook(
        &self,
        notebook: &str,
        files: &Files,
        case: usize,
        worker: &mut Worker<'_>,
    ) -> Option<NotebookOutputs> {
        let (case, tools) = (&self.batch.cases[case], self.batch.judge.tools);
        let _hidden = hidden_work_if(case.is_secret());
        worker
            .launcher()
            .and_then(|launcher| record_outputs(notebook, files, case, tools, launcher))
            .inspect_err(|_| worker.reset())
            .or_log("record a notebook's outputs")
    }
}
