//! Digests of all that could change a case's verdict, other than the program.

use anyhow::Result;

use super::{Bench, Judge};
use crate::assignment::{Case, Checker};
use crate::toolchain::content_digest;

impl Judge<'_> {
    /// Equal on every machine and in every folder. Names and points are no part of it.
    pub fn portable_digest(&self, case: &Case, bench: &mut Bench<'_>) -> Result<blake3::Hash> {
        let judging = &case.judging;
        let mut parts = vec![format!(
            "{:?}",
            (
                case.input.raw,
                case.limits,
                &case.args,
                case.exit_status,
                case.handed_in_points.is_some(),
                &judging.input_file,
                &judging.output_file
            )
        )];
        for file in [&case.input].into_iter().chain(&case.expected) {
            parts.push(content_digest(&file.path)?.to_string());
        }
        for (name, path) in &case.files {
            parts.push(format!("{name} {}", content_digest(path)?));
        }
        if !matches!(judging.checker, Checker::Program(_)) {
            parts.push(format!("{:?}", judging.checker));
        }
        for validator in case.judging.validators() {
            let helper = self.helper(&validator.program.path, bench.staff_launcher()?)?;
            parts.push(format!(
                "{:?}",
                (
                    &helper.files_digest,
                    &validator.program.args,
                    validator.protocol,
                    self.assignment.checker_limits
                )
            ));
        }
        Ok(blake3::hash(format!("{parts:?}").as_bytes()))
    }

    /// Also covers the toolchains that built the case's checker and interactor.
    pub fn case_digest(&self, case: &Case, bench: &mut Bench<'_>) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new_keyed(self.portable_digest(case, bench)?.as_bytes());
        for validator in case.judging.validators() {
            hasher.update(
                self.helper(&validator.program.path, bench.staff_launcher()?)?
                    .build_digest
                    .as_bytes(),
            );
        }
        Ok(hasher.finalize())
    }

    /// Builds the case's checker and interactor, if that is still to do.
    pub fn build_validators(&self, case: &Case, bench: &mut Bench<'_>) -> Result<()> {
        case.judging.validators().try_for_each(|validator| {
            self.helper(&validator.program.path, bench.staff_launcher()?)
                .map(drop)
        })
    }
}
