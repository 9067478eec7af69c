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
use rustix::pipe::{PipeFlags, pipe_with};

use super::capture::{Outlet, note_overflow};
use super::wire::{Activity, Event, wait};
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
    launcher: &'a Launcher,
    stdin: Option<OwnedFd>,
    unsent: VecDeque<u8>,
    out: Outlet,
    err: Outlet,
    stderr: Stderr,
    activity: Activity,
    facts: Option<Facts>,
    cancelled: bool,
}

impl<'a> Side<'a> {
    fn start(launcher: &'a Launcher, job: &Job) -> Result<Self> {
        let (their_in, stdin) = pipe_with(PipeFlags::CLOEXEC)?;
        rustix::fs::fcntl_setfl(&stdin, OFlags::NONBLOCK)?;
        let (out, their_out) = Outlet::new(job.bounds.stdout)?;
        let (err, their_err) = Outlet::new(job.bounds.stderr)?;
        launcher.start(job, true, [their_in, their_out, their_err])?;
        Ok(Self {
            launcher,
            stdin: Some(stdin),
            unsent: VecDeque::new(),
            out,
            err,
            stderr: Stderr::default(),
            activity: Activity::Computing,
            facts: None,
            cancelled: false,
        })
    }

    fn watch(&self) -> impl Iterator<Item = PollFd<'_>> {
        let stdin = self.stdin.as_ref().filter(|_| !self.unsent.is_empty());
        let stdin = stdin.map(|stdin| PollFd::new(stdin, PollFlags::OUT));
        [self.out.watch(), self.err.watch(), stdin]
            .into_iter()
            .flatten()
    }

    /// Returns what the side said.
    fn listen(&mut self, has_event: bool) -> Result<Vec<u8>> {
        let event = has_event.then(|| self.launcher.next_event()).transpose()?;
        let mut said = Vec::new();
        self.out.drain(&mut said)?;
        self.err.drain(&mut self.stderr)?;
        match event {
            Some(Event::Changed(activity)) => self.activity = activity,
            Some(Event::Done(mut facts)) => {
                note_overflow(&mut facts, &self.out, &self.err);
                self.facts = Some(facts);
            }
            _ => {}
        }
        if self.out.overflowed || self.err.overflowed {
            self.cancel();
        }
        Ok(said)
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

    fn cancel(&mut self) {
        if self.facts.is_none() && !std::mem::replace(&mut self.cancelled, true) {
            self.launcher.cancel();
        }
    }

    fn is_silent(&self) -> bool {
        self.facts.is_some() || self.out.is_closed()
    }

    fn is_idle(&self) -> bool {
        self.facts.is_some() || self.activity != Activity::Computing
    }

    /// Whether it waits for input and has had all there is: `Some(alone)`.
    fn starving(&self) -> Option<bool> {
        let unread = self.stdin.as_ref().map(rustix::io::ioctl_fionread);
        match (self.activity, &self.facts, unread) {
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
        let sockets = [program.launcher.socket(), interactor.launcher.socket()];
        let mut watched: Vec<_> = sockets
            .iter()
            .map(|s| PollFd::new(s, PollFlags::IN))
            .collect();
        watched.extend(program.watch().chain(interactor.watch()));
        wait(&mut watched, Some(TICK))?;
        let has_event = [0, 1].map(|side| !watched[side].revents().is_empty());
        let asked = interactor.listen(has_event[1])?;
        let answered = program.listen(has_event[0])?;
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
            let interactors_turn = interactor.facts.is_none()
                && (program.facts.is_some() || program.starving().is_some());
            *(if interactors_turn {
                &mut interactor_waited
            } else {
                &mut program_waited
            }) += elapsed;
        }

        if interactor.facts.is_some() && program.unsent.is_empty() {
            program.stdin = None;
        }
        if program.is_silent() && interactor.unsent.is_empty() && interactor.stdin.is_some() {
            let ended_well = program
                .facts
                .as_ref()
                .is_some_and(|facts| !has_failed(facts, &program.stderr));
            let wants_more = (quiet >= TICK && interactor.starving().is_some())
                || quiet >= DEADLOCK_WITH_THREADS;
            if interactor.facts.is_none() && (ended_well || wants_more) {
                interactor.stdin = None;
                interactor_saw_end = true;
            }
        }
        if interactor.out.is_closed() && program.unsent.is_empty() && quiet >= TICK {
            program.stdin = None;
        }
        if let Some(facts) = &interactor.facts
            && !interactor_saw_end
            && is_final(facts, &interactor.stderr)
        {
            program.cancel();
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
            program.cancel();
            interactor.cancel();
        }
        if let (Some(ours), Some(theirs)) = (&program.facts, &interactor.facts) {
            return Ok(Dialogue {
                program: Run {
                    facts: ours.clone(),
                    stderr: program.stderr,
                },
                interactor: Run {
                    facts: theirs.clone(),
                    stderr: interactor.stderr,
                },
                interactor_saw_end,
                stall,
                transcript,
            });
        }
    }
}
