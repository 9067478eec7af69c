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
use super::wire::Activity;
use super::{Facts, HeadAndTail, Job, Launcher, Run, poll};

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

    /// Its output, and its input while there is something to send.
    fn poll_fds(&self) -> Vec<PollFd<'_>> {
        let mut watched: Vec<_> = self.job.output_poll_fds().collect();
        if !self.unsent.is_empty()
            && let Some(stdin) = &self.stdin
        {
            watched.push(PollFd::new(stdin, PollFlags::OUT));
        }
        watched
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.unsent.extend(bytes);
        while !self.unsent.is_empty()
            && let Some(stdin) = &self.stdin
        {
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
        self.job.has_ended() || self.job.has_closed_output()
    }

    fn is_idle(&self) -> bool {
        self.job.has_ended() || self.job.activity != Activity::Computing
    }

    /// Whether it waits for input, and has had all there is.
    fn awaits_input(&self) -> bool {
        matches!(self.job.activity, Activity::Reading { .. })
            && !self.job.has_ended()
            && self.unsent.is_empty()
            && self.stdin.as_ref().map(rustix::io::ioctl_fionread) == Some(Ok(0))
    }

    fn reads_alone(&self) -> bool {
        self.job.activity == Activity::Reading { alone: true }
    }

    /// None until it has ended.
    fn judge(&self, judge: &Judge<'_>) -> Option<bool> {
        Some(judge(self.job.facts.as_ref()?, &self.job.stderr))
    }
}

/// Answers a question about how one side has ended.
type Judge<'a> = dyn Fn(&Facts, &HeadAndTail) -> bool + 'a;

struct Relay<'a> {
    program: Side<'a>,
    interactor: Side<'a>,
    transcript: VecDeque<(bool, u8)>,
    interactor_saw_end: bool,
    last_tick: Instant,
    /// How long neither side has computed or spoken.
    quiet: Duration,
    /// The sums of the quiet times in which it was that side's turn.
    program_waited: Duration,
    interactor_waited: Duration,
}

impl Relay<'_> {
    /// Waits a tick at most, and passes on what each side has said. Returns whether either spoke.
    fn pass_on(&mut self) -> Result<bool> {
        let mut watched = vec![
            self.program.job.reply_poll_fd(),
            self.interactor.job.reply_poll_fd(),
        ];
        watched.extend(self.program.poll_fds());
        watched.extend(self.interactor.poll_fds());
        poll::wait(&mut watched, Some(TICK))?;
        let program_has_reply = poll::is_ready(&watched[0]);
        let interactor_has_reply = poll::is_ready(&watched[1]);

        let (mut asked, mut answered) = (Vec::new(), Vec::new());
        self.interactor
            .job
            .collect(interactor_has_reply, &mut asked)?;
        self.program.job.collect(program_has_reply, &mut answered)?;
        self.program.send(&asked)?;
        self.interactor.send(&answered)?;
        self.record(false, &asked);
        self.record(true, &answered);
        Ok(!asked.is_empty() || !answered.is_empty())
    }

    fn record(&mut self, is_from_program: bool, said: &[u8]) {
        let end = &said[said.len().saturating_sub(TRANSCRIPT_BYTES)..];
        self.transcript
            .extend(end.iter().map(|&byte| (is_from_program, byte)));
        let excess = self.transcript.len().saturating_sub(TRANSCRIPT_BYTES);
        self.transcript.drain(..excess);
    }

    fn count_waiting(&mut self, has_spoken: bool) {
        let elapsed = self.last_tick.elapsed().min(TICK * 2);
        self.last_tick = Instant::now();
        if has_spoken || !self.program.is_idle() || !self.interactor.is_idle() {
            self.quiet = Duration::ZERO;
            return;
        }
        self.quiet += elapsed;
        let is_interactors_turn = !self.interactor.job.has_ended()
            && (self.program.job.has_ended() || self.program.awaits_input());
        if is_interactors_turn {
            self.interactor_waited += elapsed;
        } else {
            self.program_waited += elapsed;
        }
    }

    /// Closes the program's input once the interactor has no more to say.
    fn close_programs_input(&mut self) {
        let interactor = &self.interactor.job;
        let is_over =
            interactor.has_ended() || interactor.has_closed_output() && self.quiet >= TICK;
        if is_over && self.program.unsent.is_empty() {
            self.program.stdin = None;
        }
    }

    /// After a program's failure, this waits until the interactor asks for more.
    fn close_interactors_input(&mut self, has_failed: &Judge<'_>) {
        let interactor = &mut self.interactor;
        let has_had_all = self.program.is_silent() && interactor.unsent.is_empty();
        if !has_had_all || interactor.stdin.is_none() || interactor.job.has_ended() {
            return;
        }
        let ended_well = self.program.judge(has_failed) == Some(false);
        let wants_more =
            self.quiet >= TICK && interactor.awaits_input() || self.quiet >= DEADLOCK_WITH_THREADS;
        if ended_well || wants_more {
            interactor.stdin = None;
            self.interactor_saw_end = true;
        }
    }

    fn is_deadlocked(&self) -> bool {
        let are_alone = self.program.reads_alone() && self.interactor.reads_alone();
        let timeout = if are_alone {
            DEADLOCK_ALONE
        } else {
            DEADLOCK_WITH_THREADS
        };
        self.quiet >= timeout && self.program.awaits_input() && self.interactor.awaits_input()
    }

    fn stall(&self, program: &Job, interactor: &Job) -> Option<Stall> {
        if self.is_deadlocked() {
            Some(Stall::Deadlock)
        } else if self.program_waited > program.bounds.wall {
            Some(Stall::ProgramWaited)
        } else if self.interactor_waited > interactor.bounds.wall {
            Some(Stall::InteractorWaited)
        } else {
            None
        }
    }
}

/// Runs both jobs to their end. `has_failed` judges the program's ending. The program is stopped
/// once `is_final` says that the interactor's ending settles the case.
pub fn converse(
    (program_launcher, program): (&mut Launcher, &Job),
    (interactor_launcher, interactor): (&mut Launcher, &Job),
    has_failed: &Judge<'_>,
    is_final: &Judge<'_>,
) -> Result<Dialogue> {
    let mut relay = Relay {
        interactor: Side::start(interactor_launcher, interactor)?,
        program: Side::start(program_launcher, program)?,
        transcript: VecDeque::new(),
        interactor_saw_end: false,
        last_tick: Instant::now(),
        quiet: Duration::ZERO,
        program_waited: Duration::ZERO,
        interactor_waited: Duration::ZERO,
    };
    let mut stall = None;
    while !relay.program.job.has_ended() || !relay.interactor.job.has_ended() {
        let has_spoken = relay.pass_on()?;
        relay.count_waiting(has_spoken);
        relay.close_programs_input();
        relay.close_interactors_input(has_failed);
        if !relay.interactor_saw_end && relay.interactor.judge(is_final) == Some(true) {
            relay.program.job.cancel();
        }
        stall = stall.or(relay.stall(program, interactor));
        if stall.is_some() {
            relay.program.job.cancel();
            relay.interactor.job.cancel();
        }
    }
    Ok(Dialogue {
        program: relay.program.job.into_run()?,
        interactor: relay.interactor.job.into_run()?,
        interactor_saw_end: relay.interactor_saw_end,
        stall,
        transcript: relay.transcript,
    })
}
