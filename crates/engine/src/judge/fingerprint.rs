//! Digests of all that could change a case's verdict, other than the program.

use anyhow::Result;
use model::digest_of;
use model::text::content_digest;
use sandbox::Worker;

use super::Staff;
use super::shell::commands_of;
use crate::assignment::{Case, Checker, Suite};

/// Names and points are no part of it.
#[derive(Hash)]
pub struct Fingerprint {
    /// Equal on every machine and in every folder.
    pub portable: blake3::Hash,
    /// Of the checker and interactor, with their toolchains, of the tools of a shell line, and
    /// of the folders that a run may read.
    builds: Vec<blake3::Hash>,
}

impl Fingerprint {
    pub fn of(case: &Case, staff: &Staff<'_>, worker: &mut Worker<'_>) -> Result<Self> {
        let judging = &case.judging;
        let helpers = staff.validators(case, worker)?;
        let mut texts = Vec::new();
        for text in [&case.input].into_iter().chain(&case.expected) {
            texts.push((Some(""), text.digest()?));
        }
        for (name, text) in case.extra_outputs.texts() {
            texts.push((name, text.digest()?));
        }
        let mut files = Vec::new();
        for (name, path) in &case.files {
            files.push((name, content_digest(path)?));
        }
        let validators = judging
            .validators()
            .zip(&helpers)
            .map(|(validator, helper)| {
                (
                    &helper.files_digest,
                    &validator.program.args,
                    validator.protocol,
                    staff.assignment.checker_limits,
                )
            });
        // A loose checker also goes by what other cases expect.
        let rivals = judging.loose().map(|_| staff.assignment.rivals(case));
        let portable = digest_of((
            (rivals, staff.contrast(case)?),
            (case.input.raw, case.limits, &case.args, case.exit_status),
            (&judging.input_file, &judging.output_file),
            (case.handed_in_points.is_some(), judging.access.container),
            // Whether a printed score passes depends on the points.
            matches!(judging.checker, Checker::Score(_)).then_some(case.max_score),
            // A test may depend on those before it.
            (staff.assignment.suite_of(case)).map(Suite::digest),
            (&case.task, texts, judging.letter_case),
            files,
            Some(&judging.checker).filter(|checker| !matches!(checker, Checker::Program(_))),
            validators.collect::<Vec<_>>(),
        ));
        let planner = &staff.tools.planner;
        let tools = commands_of(case).map(|commands| digest_of(planner.tools_of(&commands)));
        // Such a grader gets a container only where the machine has them.
        let has_container = judging
            .program
            .is_gradescope()
            .then(|| digest_of(staff.tools.sandbox().check_containers().is_ok()));
        let mut folders: Vec<_> = judging.access.read.iter().collect();
        if judging.program.is_unbuilt {
            folders.extend(&judging.program.library);
        }
        let builds = helpers
            .iter()
            .map(|helper| helper.build_digest)
            .chain(tools)
            .chain(has_container)
            .chain(folders.into_iter().map(|folder| planner.stamp_of(folder)))
            .collect();
        Ok(Self { portable, builds })
    }
}
