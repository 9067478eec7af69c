//! Turns a package's keys, and the flags, into a [`Template`].

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result, ensure};

use super::keys::{Arguments, DataKeys};
use super::metadata::{Metadata, Version};
use super::programs::Programs;
use crate::assignment::case::{
    Checker, HelperProgram, Judging, JudgingPool, ProgramChoice, Protocol, Validator,
};
use crate::assignment::request::{GivenLimits, Request};
use crate::assignment::template::Template;
use crate::compare::{Comparison, KattisFlags};

/// What accepted solutions get while the real limit is being derived from them.
const GENEROUS_TIME_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct TemplateMaker<'a> {
    metadata: &'a Metadata,
    programs: &'a Programs,
    /// Those of the flags and of `autograde.toml`, which win over the package's.
    limits: GivenLimits,
    flag_checker: Option<Checker>,
    pool: JudgingPool,
}

impl<'a> TemplateMaker<'a> {
    pub fn new(request: &Request, metadata: &'a Metadata, programs: &'a Programs) -> Result<Self> {
        let flag_checker = request.flags.parsed_checker()?;
        ensure!(
            flag_checker.is_none() || !metadata.is_interactive,
            "--checker cannot replace an interactive package's validator; leave it out"
        );
        Ok(Self {
            metadata,
            programs,
            limits: request.flags.limits_over(&request.settings.case_keys()),
            flag_checker,
            pool: JudgingPool::default(),
        })
    }

    /// None if it must be derived from the accepted solutions.
    pub fn time_limit(&self) -> Option<Duration> {
        self.limits.time.or(self.metadata.time_limit)
    }

    /// The programs and files that the templates so far name.
    pub fn programs_used(&self) -> impl Iterator<Item = &PathBuf> {
        self.pool.paths()
    }

    /// For a case in `folder`, which is a path below `data/`.
    pub fn template(&mut self, folder: &str, keys: &DataKeys) -> Result<Template> {
        let metadata = self.metadata;
        let is_sample = folder.split('/').next() == Some("sample");
        // The legacy format forbids showing the files of an interactive sample.
        let may_show_samples = !(metadata.is_interactive && metadata.version == Version::Legacy);
        let is_shown = keys.full_feedback.unwrap_or(is_sample && may_show_samples);

        let args = Arguments::for_program(keys.args.as_ref(), "");
        let judging = self.judging(keys, &args)?;
        let time_limit = self.time_limit().unwrap_or(GENEROUS_TIME_LIMIT);
        let memory_limit = self.limits.memory.unwrap_or(metadata.memory_limit);
        Ok(Template {
            group: Some(folder.to_owned()),
            hidden: !is_shown,
            output_limit: self.limits.output.or(metadata.output_limit),
            args,
            ..Template::new(self.pool.share(judging), time_limit, memory_limit)
        })
    }

    fn judging(&self, keys: &DataKeys, program_args: &[String]) -> Result<Judging> {
        let (checker, interactor) = self.checker_and_interactor(keys)?;
        let program = ProgramChoice {
            supplied: self.programs.included.clone(),
            ..ProgramChoice::default()
        };
        let mut input_validators = Vec::new();
        for (name, path) in &self.programs.input_validators {
            let mut args = Arguments::for_program(keys.input_validator_args.as_ref(), name);
            args.extend_from_slice(program_args);
            input_validators.push(HelperProgram {
                path: path.clone(),
                args,
                success: Protocol::Kattis.success(),
            });
        }
        Ok(Judging {
            interactor,
            input_validators,
            ..Judging::new(checker, program)
        })
    }

    fn checker_and_interactor(&self, keys: &DataKeys) -> Result<(Checker, Option<Validator>)> {
        if let Some(checker) = &self.flag_checker {
            return Ok((checker.clone(), None));
        }
        let path = self.programs.output_validator.as_ref();
        let name = path
            .and_then(|path| path.file_name())
            .unwrap_or_default()
            .to_string_lossy();
        let mut args = self.metadata.validator_flags.clone();
        args.extend(Arguments::for_program(
            keys.output_validator_args.as_ref(),
            &name,
        ));

        let Some(path) = path else {
            let flags = KattisFlags::parse(&args).map_err(Error::msg)?;
            return Ok((Checker::Compare(Comparison::Kattis(flags)), None));
        };
        let validator = Validator::new(path.clone(), args, Protocol::Kattis);
        if self.metadata.is_interactive {
            Ok((Checker::InteractorDecides, Some(validator)))
        } else {
            Ok((Checker::Program(validator), None))
        }
    }
}
