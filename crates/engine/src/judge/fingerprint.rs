//! Digests of all that could change a case's verdict, other than the program.

use anyhow::Result;
use model::digest_of;
use model::text::content_digest;
use sandbox::Worker;

use super::Staff;
use super::shell::line_of;
use crate::assignment::{Case, Checker, Suite};

/// Names and points are no part of it.
#[derive(Hash)]
pub struct Fingerprint {
    /// Equal on every machine and in every folder.
    pub portable: blake3::Hash,
    /// Of the checker and interactor, with their toolchains, and of the tools of a shell line.
    builds: Vec<blake3::Hash>,
}

impl Fingerprint {
    pub fn of(case: &Case, staff: &Staff<'_>, worker: &mut Worker<'_>) -> Result<Self> {
        let (judging, helpers) = (&case.judging, staff.validators(case, worker)?);
        let texts = [&case.input].into_iter().chain(&case.expected);
        let texts = texts
            .map(|text| (Some(""), text))
            .chain(case.extra_outputs.texts());
        let texts = texts.map(|(name, text)| Ok((name, text.digest()?)));
        let files = case
            .files
            .iter()
            .map(|(name, path)| Ok((name, content_digest(path)?)));
        let validators = judging.validators().zip(&helpers).map(|(it, helper)| {
            (
                &helper.files_digest,
                &it.program.args,
                it.protocol,
                staff.assignment.checker_limits,
            )
        });
        // A loose checker also goes by what other cases expect.
        let rivals = judging.loose().map(|_| staff.assignment.rivals(case));
        let portable = digest_of((
            (rivals, staff.contrast(case)?),
            (case.input.raw, case.limits, &case.args, case.exit_status),
            (&judging.input_file, &judging.output_file),
            case.handed_in_points.is_some(),
            // A test may depend on those before it.
            (staff.assignment.suite_of(case)).map(Suite::digest),
            (&case.task, texts.collect::<Result<Vec<_>>>()?),
            files.collect::<Result<Vec<_>>>()?,
            Some(&judging.checker).filter(|it| !matches!(it, Checker::Program(_))),
            validators.collect::<Vec<_>>(),
        ));
        let tools = line_of(&case.task).map(|it| digest_of(staff.tools.planner.tools_of(it)));
        let builds = helpers
            .iter()
            .map(|it| it.build_digest)
            .chain(tools)
            .collect();
        Ok(Self { portable, builds })
    }
}
