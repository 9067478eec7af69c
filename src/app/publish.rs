//! From the raw results of one submission to the report that students see.

use std::path::{Path, PathBuf};

use anyhow::Result;
use grades::report::{self, OutputFolder, Sources, Stale};
use model::{AutoReport, Obstacle, ReportKind, StudentReport};
use serde::{Deserialize, Serialize};

const GRADESCOPE_FILE: &str = "results.json";

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct RunFormats {
    /// For the staff.
    pub show_hidden: bool,
    pub gradescope: bool,
}

pub struct RunOutcome {
    pub report: StudentReport,
    pub folder: PathBuf,
    /// Why there is no score.
    pub obstacle: Option<Obstacle>,
    pub is_redacted: bool,
}

impl RunFormats {
    /// Fails before any long work if the reports would replace somebody's files.
    pub(super) fn check(self, folder: &Path) -> Result<()> {
        let mut names = report::file_names(ReportKind::Run);
        names.extend(self.gradescope.then_some(GRADESCOPE_FILE));
        OutputFolder::check(folder, &names)
    }

    /// Does `work`, so that Gradescope finds no earlier results and no silence, however that ends.
    pub(super) fn guard<T>(self, reports: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.gradescope {
            return work();
        }
        let tell = |fault: &str| {
            let output = OutputFolder::begin(&report::folder_for_run(reports))?;
            output.write(GRADESCOPE_FILE, |out| {
                report::write_gradescope_fault(fault, out)
            })?;
            output.commit(Stale::Keep)
        };
        tell("it was stopped before it finished")?;
        work().inspect_err(|fault| drop(tell(&format!("{fault:#}"))))
    }

    pub(super) fn publish(
        self,
        mut auto: AutoReport,
        sources: &Sources,
        output: OutputFolder,
    ) -> Result<RunOutcome> {
        let report = match self.show_hidden {
            true => auto.unmarked.disclose(),
            false => auto.unmarked.redact(),
        };
        report::write_run(&report, sources, &output)?;
        let obstacle = auto.obstacles.pop().flatten();
        if self.gradescope {
            output.write(GRADESCOPE_FILE, |out| match &obstacle {
                Some(Obstacle::Fault(fault)) if report.submissions[0].cases.is_empty() => {
                    report::write_gradescope_fault(fault, out)
                }
                _ => report::write_gradescope(&report, out),
            })?;
        }
        let folder = output.path().to_owned();
        output.commit(Stale::Keep)?;
        Ok(RunOutcome {
            report,
            folder,
            obstacle,
            is_redacted: !self.show_hidden,
        })
    }
}
