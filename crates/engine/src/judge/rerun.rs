//! Runs a case again, to learn more about a failure.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::time::Duration;

use anyhow::Result;
use model::{Bytes, digest_of};
use sandbox::{Ending, Facts, Job, Launcher, Stop, sealed_input};

use super::Staff;
use super::attempt::Attempt;
use super::classify::{MAX_INFLATION, Requirements};
use super::folder::prepare;
use crate::assignment::Case;
use crate::compare::as_shown;
pub(crate) use crate::toolchain::Printed;

const RECOVERY_TIME: Duration = Duration::from_millis(250);
/// It will use all of this, and prompts come early.
const RECOVERY_TIME_AFTER_TIMEOUT: Duration = Duration::from_millis(40);
/// Many programs prompt for ever once their input has ended.
const MAX_PRINTED: Bytes = Bytes::kib(128);

pub struct Rerun<'a> {
    pub case: &'a Case,
    pub attempt: &'a Attempt<'a>,
    pub requirements: &'a Requirements,
    pub staff: &'a Staff<'a>,
}

impl Rerun<'_> {
    /// Shows what was still in a buffer.
    pub(crate) fn on_terminal(
        &self,
        first: &Facts,
        input: OwnedFd,
        output: &mut dyn Write,
        launcher: &mut Launcher,
    ) -> Result<Facts> {
        // This run starts afresh, and loads the libraries that a warm parent had.
        let language = self.attempt.program.definition();
        let start = language.map_or(Duration::ZERO, |language| language.runtime.start_time)
            + first.head_start * MAX_INFLATION;
        self.run(input, output, launcher, |job| {
            job.is_on_terminal = true;
            job.bounds.wall = start + RECOVERY_TIME;
            job.bounds.cpu = start
                + match first.stop {
                    // All that it prints comes before the loop.
                    Some(Stop::Endless) => first.usage.cpu.min(RECOVERY_TIME),
                    Some(Stop::Cpu) => RECOVERY_TIME_AFTER_TIMEOUT,
                    _ => RECOVERY_TIME,
                };
        })
    }

    /// What it prints for another input. It runs only if no case has shown that yet.
    pub(crate) fn on_input(&self, mut input: &[u8], launcher: &mut Launcher) -> Result<Printed> {
        let key = self.key(input, launcher);
        self.attempt.program.printed.get(key, || {
            let mut printed = Vec::new();
            let facts = self.run(sealed_input(&mut input)?, &mut printed, launcher, |job| {
                job.bounds.stdout = job.bounds.stdout.min(MAX_PRINTED);
            })?;
            // A shell gives a signal as a status above 128.
            let is_whole = facts.stop.is_none() && matches!(facts.ending, Ending::Exited(..128));
            Ok(Printed {
                text: self.case.judging.as_searched(as_shown(printed)),
                has_succeeded: is_whole && facts.ending == Ending::Exited(self.case.exit_status),
                was_cut_off: !is_whole,
            })
        })
    }

    /// Keeps the output of the case's own run, which has ended well.
    pub fn remember(&self, input: &[u8], output: &[u8], launcher: &Launcher) -> Result<()> {
        let printed = || {
            Ok(Printed {
                text: self.case.judging.as_searched(as_shown(output.to_vec())),
                has_succeeded: true,
                was_cut_off: false,
            })
        };
        // A file's content is not what `on_input` would give.
        if self.case.judging.output_file.is_none() {
            let kept = &self.attempt.program.printed;
            kept.get_now(self.key(input, launcher), printed)
                .transpose()?;
        }
        Ok(())
    }

    fn key(&self, input: &[u8], launcher: &Launcher) -> blake3::Hash {
        let case = self.case;
        // Where the input is also a file, that stays the case's own.
        let own_file = case.judging.input_file.as_ref().map(|_| &case.input);
        let setting = (&case.task, &case.args, &case.files, case.exit_status);
        // What was printed with the machine's settings at hand serves no other run.
        digest_of((
            input,
            own_file,
            setting,
            case.hidden,
            // The text is kept in the form in which the checker searches it.
            (case.judging.letter_case, case.judging.loose()),
            launcher.allows_system_settings(),
        ))
    }

    fn run(
        &self,
        input: OwnedFd,
        output: &mut dyn Write,
        launcher: &mut Launcher,
        change: impl FnOnce(&mut Job),
    ) -> Result<Facts> {
        let mut job = prepare(
            self.attempt.program,
            self.case,
            launcher.folder(),
            self.requirements.bounds(),
            &self.staff.tools.planner,
        )?;
        change(&mut job);
        let run = launcher.run_reporting_idle(&job, input, output, self.attempt.need_core)?;
        launcher.empty_folder()?;
        Ok(run.facts)
    }
}
