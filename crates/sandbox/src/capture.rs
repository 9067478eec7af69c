//! Runs one job, and takes in what it prints.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::Bytes;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::job::FOREIGN_CALL;
use super::wire::{Activity, Reply, wait};
use super::{Denial, Facts, Job, Launcher, Stop, os};

/// Most programs end before this, and then the worker wakes only once.
const QUIET_START: Duration = Duration::from_millis(2);
/// A program that waits this long is taken to need no core.
const LONG_WAIT: Duration = Duration::from_millis(30);
const PIPE_BYTES: usize = 64 << 10;
const WIDE_PIPE_BYTES: usize = 256 << 10;
const STDERR_HEAD_BYTES: usize = 64 << 10;
const STDERR_TAIL_BYTES: usize = 4 << 10;
/// How programs word the errors that a sandbox gives.
const REFUSALS: [&str; 4] = [
    "ermission denied",
    "peration not permitted",
    "AccessDeniedException",
    "open /proc/",
];

pub struct Run {
    pub facts: Facts,
    pub stderr: Stderr,
}

/// Both ends of standard error.
#[derive(Default)]
pub struct Stderr {
    pub head: Vec<u8>,
    /// May overlap `head`.
    pub tail: Vec<u8>,
    pub size: Bytes,
    /// Where the job asks for it.
    pub whole: Option<Vec<u8>>,
}

impl Stderr {
    pub fn holds(&self, text: &str) -> bool {
        [&self.head, &self.tail]
            .iter()
            .any(|end| memchr::memmem::find(end, text.as_bytes()).is_some())
    }
}

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = STDERR_HEAD_BYTES - self.head.len();
        self.head.extend(&bytes[..bytes.len().min(room)]);
        self.tail
            .extend(&bytes[bytes.len().saturating_sub(STDERR_TAIL_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(STDERR_TAIL_BYTES));
        self.whole.iter_mut().for_each(|whole| whole.extend(bytes));
        self.size = self.size + Bytes(bytes.len() as u64);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn no_input() -> io::Result<OwnedFd> {
    Ok(File::open("/dev/null")?.into())
}

pub(super) fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

/// The grader's end of a pipe that a program writes to.
struct Outlet {
    pipe: Option<OwnedFd>,
    room: u64,
    buffer: Vec<u8>,
    overflowed: bool,
    is_terminal: bool,
}

impl Outlet {
    pub fn new(most: Bytes, is_terminal: bool) -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = match is_terminal {
            true => os::open_terminal()?,
            false => pipe()?,
        };
        rustix::fs::fcntl_setfl(&ours, OFlags::NONBLOCK)?;
        let buffer = Vec::with_capacity(PIPE_BYTES);
        Ok((
            Self {
                pipe: Some(ours),
                room: most.0,
                buffer,
                overflowed: false,
                is_terminal,
            },
            theirs,
        ))
    }

    pub fn watch(&self) -> Option<PollFd<'_>> {
        let pipe = self.pipe.as_ref().filter(|_| !self.overflowed)?;
        Some(PollFd::new(pipe, PollFlags::IN))
    }

    /// Passes on all that is there now, up to the bound.
    pub fn drain(&mut self, into: &mut dyn Write) -> io::Result<()> {
        while let Some(pipe) = self.pipe.as_ref().filter(|_| !self.overflowed) {
            self.buffer.clear();
            match rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut self.buffer)) {
                // A terminal tells its end by an error.
                Ok(0) | Err(Errno::IO) => self.pipe = None,
                Ok(count) => {
                    let kept = self.room.min(count as u64);
                    self.overflowed = kept < count as u64;
                    self.room -= kept;
                    into.write_all(&self.buffer[..kept as usize])?;
                    // A terminal gives a little at a time, however much it holds.
                    if count < self.buffer.capacity() && !self.is_terminal {
                        break;
                    } else if count == PIPE_BYTES {
                        os::widen_pipe(pipe, WIDE_PIPE_BYTES);
                        self.buffer = Vec::with_capacity(WIDE_PIPE_BYTES);
                    }
                }
                Err(Errno::AGAIN) => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

/// A job that has started, and what it has said so far.
pub(super) struct Running<L> {
    pub launcher: L,
    out: Outlet,
    err: Outlet,
    pub stderr: Stderr,
    pub activity: Activity,
    /// Once it has ended.
    pub facts: Option<Facts>,
    cancelled: bool,
}

impl<L: Deref<Target = Launcher>> Running<L> {
    pub fn start(launcher: L, job: &Job, stdin: OwnedFd, in_dialogue: bool) -> Result<Self> {
        let (out, their_out) = Outlet::new(job.bounds.stdout, job.is_on_terminal)?;
        let (err, their_err) = Outlet::new(job.bounds.stderr, false)?;
        launcher.start(job, in_dialogue, [stdin, their_out, their_err])?;
        Ok(Self {
            launcher,
            out,
            err,
            stderr: Stderr {
                whole: job.keeps_stderr.then(Vec::new),
                ..Stderr::default()
            },
            activity: Activity::Computing,
            facts: None,
            cancelled: false,
        })
    }

    pub fn outlets(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.out.watch().into_iter().chain(self.err.watch())
    }

    pub fn has_closed_output(&self) -> bool {
        self.out.pipe.is_none()
    }

    /// Takes in what is there now. `has_event` says that the launcher has news.
    pub fn listen(&mut self, has_event: bool, stdout: &mut dyn Write) -> Result<()> {
        let event = has_event.then(|| self.launcher.next_event()).transpose()?;
        (self.out.drain(stdout)).context("cannot keep the program's output")?;
        self.err.drain(&mut self.stderr)?;
        let overflow = (self.out.overflowed.then_some(Stop::Stdout))
            .or(self.err.overflowed.then_some(Stop::Stderr));
        match event {
            Some(Reply::Changed(activity)) => self.activity = activity,
            // A program that overflowed is left blocked, so no later reason is its own doing.
            Some(Reply::Done(facts)) => {
                self.facts = Some(Facts {
                    stop: overflow.or(facts.stop),
                    ..facts
                })
            }
            _ => {}
        }
        if overflow.is_some() {
            self.cancel();
        }
        Ok(())
    }

    pub fn cancel(&mut self) {
        if self.facts.is_none() && !std::mem::replace(&mut self.cancelled, true) {
            self.launcher.cancel();
        }
    }

    pub fn into_run(self) -> Result<Run> {
        let (mut facts, stderr) = (self.facts.context("the job has not ended")?, self.stderr);
        if self.launcher.denies_unseen && REFUSALS.iter().any(|it| stderr.holds(it)) {
            let denial = Denial::described("perhaps a file, as its error says");
            facts.denied.push(denial);
        }
        // Without ptrace, only a shell tells how its child has ended.
        if facts.inner_endings.is_none() && stderr.holds("Bad system call") {
            facts.denied.push(Denial::described(FOREIGN_CALL));
        }
        Ok(Run { facts, stderr })
    }
}

impl Launcher {
    pub fn run(&mut self, job: &Job, stdin: OwnedFd, stdout: &mut dyn Write) -> Result<Run> {
        self.run_reporting_idle(job, stdin, stdout, &|_| {})
    }

    /// Tells `needs_core` when the program has left its core idle for a while, and when it is back.
    pub fn run_reporting_idle(
        &mut self,
        job: &Job,
        stdin: OwnedFd,
        stdout: &mut dyn Write,
        needs_core: &dyn Fn(bool),
    ) -> Result<Run> {
        let (mut running, socket) = (Running::start(&*self, job, stdin, false)?, self.socket());
        let (mut waiting_since, mut starting) = (None::<Instant>, true);
        while running.facts.is_none() {
            let mut watched = vec![PollFd::new(&socket, PollFlags::IN)];
            if std::mem::take(&mut starting) {
                wait(&mut watched, Some(QUIET_START))?;
            } else {
                watched.extend(running.outlets());
                wait(&mut watched, waiting_since.map(|_| LONG_WAIT))?;
            }
            let (has_event, before) = (!watched[0].revents().is_empty(), running.activity);
            running.listen(has_event, stdout)?;
            if running.activity != before {
                waiting_since = (running.activity != Activity::Computing).then(Instant::now);
                if waiting_since.is_none() {
                    needs_core(true);
                }
            }
            if (waiting_since.take_if(|since| since.elapsed() >= LONG_WAIT)).is_some() {
                needs_core(false);
            }
        }
        running.into_run()
    }
}
