//! Relays between a program and its interactor.
//!
//! Neither side can break the other's pipe, and the interactor learns of the program's failure
//! only once it has judged all that was said before. So no race decides who failed first.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::capture::{Running, pipe};
use super::wire::{Activity, wait};
use super::{Facts, Job, Launcher, Run, Stderr};

const TICK: Duration = Duration::from_millis(20);
/// How long both sides must be seen reading. With threads, a timer might still end the wait.
const DEADLOCK_ALONE: Duration = Duration::from_millis(200);
const DEADLOCK_WITH_THREADS: Duration = Duration::from_secs(1);
const TRANSCRIPT_BYTES: usize = 4 << 10;

pub struct Dialogue {
    pub program: Run,
    pub interactor: Run,
    /// Whether the interactor was told that the program's output had ended.
    pub interactor_saw_end: bool,
    pub stall: Option<Stall>,
    /// The last bytes said, each with whether the program said it.
    pub transcript: VecDeque<(bool, u8)>,
}

/// Why both sides were stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// Each waits for the other to speak.
    Deadlock,
    /// The program waited out its wall-clock cap while it was its turn.
    ProgramWaited,
    InteractorWaited,
}

struct Side<'a> {
    job: Running<&'a Launcher>,
    stdin: Option<OwnedFd>,
    unsent: VecDeque<u8>,
}

impl<'a> Side<'a> {
    fn start(launcher: &'a Launcher, job: &Job) -> Result<Self> {
        let (their_in, stdin) = pipe()?;
        rustix::fs::fcntl_setfl(&stdin, OFlags::NONBLOCK)?;
        Ok(Self {
            job: Running::start(launcher, job, their_in, true)?,
            stdin: Some(stdin),
            unsent: VecDeque::new(),
        })
    }

    fn watch(&self) -> impl Iterator<Item = PollFd<'_>> {
        let stdin = self.stdin.as_ref().filter(|_| !self.unsent.is_empty());
        let stdin = stdin.map(|stdin| PollFd::new(stdin, PollFlags::OUT));
        self.job.outlets().chain(stdin)
    }

    fn tell(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.unsent.extend(bytes);
        while let Some(stdin) = self.stdin.as_ref().filter(|_| !self.unsent.is_empty()) {
            match rustix::io::write(stdin, self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(Errno::AGAIN) => return Ok(()),
                Err(Errno::PIPE) => self.stdin = None,
                Err(error) => return Err(error.into()),
            }
        }
        self.unsent.clear();
        Ok(())
    }

    fn is_silent(&self) -> bool {
        self.job.facts.is_some() || self.job.has_closed_output()
    }

    fn is_idle(&self) -> bool {
        self.job.facts.is_some() || self.job.activity != Activity::Computing
    }

    /// Whether it waits for input and has had all there is: `Some(alone)`.
    fn starving(&self) -> Option<bool> {
        let unread = self.stdin.as_ref().map(rustix::io::ioctl_fionread);
        match (self.job.activity, &self.job.facts, unread) {
            (Activity::Reading { alone }, None, Some(Ok(0))) if self.unsent.is_empty() => {
                Some(alone)
            }
            _ => None,
        }
    }
}

/// Runs both jobs to their end. `has_failed` judges the program's ending. The program is stopped
/// once `is_final` says that the interactor's ending settles the case.
pub fn converse(
    program: (&mut Launcher, &Job),
    interactor: (&mut Launcher, &Job),
    has_failed: &dyn Fn(&Facts, &Stderr) -> bool,
    is_final: &dyn Fn(&Facts, &Stderr) -> bool,
) -> Result<Dialogue> {
    let (program_cap, interactor_cap) = (program.1.bounds.wall, interactor.1.bounds.wall);
    let mut interactor = Side::start(interactor.0, interactor.1)?;
    let mut program = Side::start(program.0, program.1)?;
    let mut transcript = VecDeque::new();
    let (mut stall, mut interactor_saw_end) = (None, false);
    // Times count only while neither side computes.
    let [mut quiet, mut program_waited, mut interactor_waited] = [Duration::ZERO; 3];
    let mut last_turn = Instant::now();
    loop {
        let sockets = [
            program.job.launcher.socket(),
            interactor.job.launcher.socket(),
        ];
        let mut watched: Vec<_> = sockets
            .iter()
            .map(|s| PollFd::new(s, PollFlags::IN))
            .collect();
        watched.extend(program.watch().chain(interactor.watch()));
        wait(&mut watched, Some(TICK))?;
        let has_event = [0, 1].map(|side| !watched[side].revents().is_empty());
        let (mut asked, mut answered) = (Vec::new(), Vec::new());
        interactor.job.listen(has_event[1], &mut asked)?;
        program.job.listen(has_event[0], &mut answered)?;
        program.tell(&asked)?;
        interactor.tell(&answered)?;
        for (from_program, said) in [(false, &asked), (true, &answered)] {
            let end = &said[said.len().saturating_sub(TRANSCRIPT_BYTES)..];
            transcript.extend(end.iter().map(|&byte| (from_program, byte)));
        }
        transcript.drain(..transcript.len().saturating_sub(TRANSCRIPT_BYTES));

        let elapsed = std::mem::replace(&mut last_turn, Instant::now())
            .elapsed()
            .min(TICK * 2);
        let both_idle = program.is_idle() && interactor.is_idle();
        if !both_idle || !asked.is_empty() || !answered.is_empty() {
            quiet = Duration::ZERO;
        } else {
            quiet += elapsed;
            let interactors_turn = interactor.job.facts.is_none()
                && (program.job.facts.is_some() || program.starving().is_some());
            *(if interactors_turn {
                &mut interactor_waited
            } else {
                &mut program_waited
            }) += elapsed;
        }

        if interactor.job.facts.is_some() && program.unsent.is_empty() {
            program.stdin = None;
        }
        if program.is_silent() && interactor.unsent.is_empty() && interactor.stdin.is_some() {
            let ended_well = program
                .job
                .facts
                .as_ref()
                .is_some_and(|facts| !has_failed(facts, &program.job.stderr));
            let wants_more = (quiet >= TICK && interactor.starving().is_some())
                || quiet >= DEADLOCK_WITH_THREADS;
            if interactor.job.facts.is_none() && (ended_well || wants_more) {
                interactor.stdin = None;
                interactor_saw_end = true;
            }
        }
        if interactor.job.has_closed_output() && program.unsent.is_empty() && quiet >= TICK {
            program.stdin = None;
        }
        if let Some(facts) = &interactor.job.facts
            && !interactor_saw_end
            && is_final(facts, &interactor.job.stderr)
        {
            program.job.cancel();
        }

        let patience = match (program.starving(), interactor.starving()) {
            (Some(true), Some(true)) => DEADLOCK_ALONE,
            (Some(_), Some(_)) => DEADLOCK_WITH_THREADS,
            _ => Duration::MAX,
        };
        let stalls = [
            (quiet >= patience, Stall::Deadlock),
            (program_waited > program_cap, Stall::ProgramWaited),
            (interactor_waited > interactor_cap, Stall::InteractorWaited),
        ];
        stall = stall.or(stalls
            .iter()
            .find(|(is_so, _)| *is_so)
            .map(|&(_, stall)| stall));
        if stall.is_some() {
            program.job.cancel();
            interactor.job.cancel();
        }
        if program.job.facts.is_some() && interactor.job.facts.is_some() {
            return Ok(Dialogue {
                program: program.job.into_run()?,
                interactor: interactor.job.into_run()?,
                interactor_saw_end,
                stall,
                transcript,
            });
        }
    }
}
