//! Runs one job, and takes in what it prints.

use std::ffi::{OsStr, OsString};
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
use tracing::debug;

use super::job::FOREIGN_CALL;
use super::wire::{Activity, Reply};
use super::{Denial, Facts, Job, Launcher, Stop, os, poll};

/// Most programs end before this, and then the worker wakes only once.
const QUIET_START: Duration = Duration::from_millis(2);
/// A program that waits this long is taken to need no core.
const LONG_WAIT: Duration = Duration::from_millis(30);
const PIPE_BYTES: usize = 64 << 10;
const WIDE_PIPE_BYTES: usize = 256 << 10;
const STDERR_HEAD_BYTES: usize = 64 << 10;
const STDERR_TAIL_BYTES: usize = 4 << 10;
/// A program may go on printing for a moment, before its runtime does.
const MAX_LAST_WORDS_BYTES: usize = 4 << 20;
/// How programs word the errors that a sandbox gives.
const REFUSALS: [&str; 4] = [
    "ermission denied",
    "peration not permitted",
    "AccessDeniedException",
    "open /proc/",
];

pub struct Run {
    pub facts: Facts,
    pub stderr: HeadAndTail,
    /// What it printed after it was stopped. See [`Job::stack_signals`].
    pub last_words: Vec<u8>,
}

/// Both ends of a stream.
#[derive(Default)]
pub struct HeadAndTail {
    pub head: Vec<u8>,
    /// May overlap `head`.
    pub tail: Vec<u8>,
    pub size: Bytes,
    /// Where the job asks for it.
    pub whole: Option<Vec<u8>>,
}

impl HeadAndTail {
    pub fn edited(&self, edit: impl Fn(&[u8]) -> Vec<u8>) -> Self {
        Self {
            head: edit(&self.head),
            tail: edit(&self.tail),
            size: self.size,
            whole: None,
        }
    }

    pub fn holds(&self, text: &str) -> bool {
        [&self.head, &self.tail]
            .iter()
            .any(|end| memchr::memmem::find(end, text.as_bytes()).is_some())
    }
}

impl Write for HeadAndTail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = STDERR_HEAD_BYTES - self.head.len();
        self.head.extend(&bytes[..bytes.len().min(room)]);
        self.tail
            .extend(&bytes[bytes.len().saturating_sub(STDERR_TAIL_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(STDERR_TAIL_BYTES));
        if let Some(whole) = &mut self.whole {
            whole.extend(bytes);
        }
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
struct OutputPipe {
    /// None once the program has closed its end.
    pipe: Option<OwnedFd>,
    /// How many more bytes the program may write.
    room: u64,
    buffer: Vec<u8>,
    overflowed: bool,
    is_terminal: bool,
    /// Once set, it takes all that comes, which is then no output.
    last_words: Option<Vec<u8>>,
}

impl OutputPipe {
    /// Also returns the program's end.
    fn new(most: Bytes, is_terminal: bool) -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = if is_terminal {
            os::open_terminal()?
        } else {
            pipe()?
        };
        rustix::fs::fcntl_setfl(&ours, OFlags::NONBLOCK)?;
        let output = Self {
            pipe: Some(ours),
            room: most.0,
            buffer: Vec::with_capacity(PIPE_BYTES),
            overflowed: false,
            is_terminal,
            last_words: None,
        };
        Ok((output, theirs))
    }

    fn is_blocked(&self) -> bool {
        self.overflowed && self.last_words.is_none()
    }

    fn poll_fd(&self) -> Option<PollFd<'_>> {
        if self.is_blocked() {
            return None;
        }
        Some(PollFd::new(self.pipe.as_ref()?, PollFlags::IN))
    }

    /// Passes on all that is there now, up to the bound.
    fn drain(&mut self, into: &mut dyn Write) -> io::Result<()> {
        while !self.is_blocked()
            && let Some(pipe) = &self.pipe
        {
            self.buffer.clear();
            match rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut self.buffer)) {
                // A terminal tells its end by an error.
                Ok(0) | Err(Errno::IO) => self.pipe = None,
                Ok(_) if let Some(words) = &mut self.last_words => {
                    if words.len() >= MAX_LAST_WORDS_BYTES {
                        break;
                    }
                    words.extend(&self.buffer);
                }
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
    /// For the log.
    program: OsString,
    out: OutputPipe,
    err: OutputPipe,
    pub stderr: HeadAndTail,
    pub activity: Activity,
    /// Once it has ended.
    pub facts: Option<Facts>,
    cancelled: bool,
    asks_for_stack: bool,
}

impl<L: Deref<Target = Launcher>> Running<L> {
    pub fn start(launcher: L, job: &Job, stdin: OwnedFd, in_dialogue: bool) -> Result<Self> {
        let (out, their_out) = OutputPipe::new(job.bounds.stdout, job.is_on_terminal)?;
        let (err, their_err) = OutputPipe::new(job.bounds.stderr, false)?;
        debug!(folder = %job.folder.display(), cpu = ?job.bounds.cpu, memory = %job.bounds.memory, "running {:?}", job.argv);
        launcher.start(job, in_dialogue, [stdin, their_out, their_err])?;
        Ok(Self {
            launcher,
            program: job.argv.first().cloned().unwrap_or_default(),
            out,
            err,
            stderr: HeadAndTail {
                whole: job.keeps_stderr.then(Vec::new),
                ..HeadAndTail::default()
            },
            activity: Activity::Computing,
            facts: None,
            cancelled: false,
            asks_for_stack: !job.stack_signals.is_empty(),
        })
    }

    /// What to wait on for the launcher's next reply.
    pub fn reply_poll_fd(&self) -> PollFd<'_> {
        PollFd::from_borrowed_fd(self.launcher.socket(), PollFlags::IN)
    }

    pub fn output_poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.out.poll_fd().into_iter().chain(self.err.poll_fd())
    }

    pub fn has_closed_output(&self) -> bool {
        self.out.pipe.is_none()
    }

    /// Waits for a reply or for output, and takes in what is there.
    pub fn wait_and_collect(
        &mut self,
        timeout: Option<Duration>,
        stdout: &mut dyn Write,
    ) -> Result<()> {
        let mut watched = vec![self.reply_poll_fd()];
        watched.extend(self.output_poll_fds());
        poll::wait(&mut watched, timeout)?;
        let has_reply = poll::is_ready(&watched[0]);
        self.collect(has_reply, stdout)
    }

    /// Takes in the output that is there now, and one reply if there is any.
    pub fn collect(&mut self, has_reply: bool, stdout: &mut dyn Write) -> Result<()> {
        let reply = has_reply.then(|| self.launcher.next_reply()).transpose()?;
        self.out
            .drain(stdout)
            .context("cannot keep the program's output")?;
        self.err.drain(&mut self.stderr)?;
        match reply {
            Some(Reply::Changed(activity)) => self.activity = activity,
            Some(Reply::Stopping) => self.cancel(),
            Some(Reply::Done(mut facts)) => {
                // A program that overflowed is left blocked, so no later reason is its own doing.
                facts.stop = self.overflow().or(facts.stop);
                log_end(&self.program, &facts);
                self.facts = Some(*facts);
            }
            Some(Reply::Log(line)) => debug!("launcher: {line}"),
            Some(Reply::Failed(_)) | None => {}
        }
        if self.overflow().is_some() {
            self.cancel();
        }
        Ok(())
    }

    fn overflow(&self) -> Option<Stop> {
        if self.out.overflowed {
            Some(Stop::Stdout)
        } else if self.err.overflowed {
            Some(Stop::Stderr)
        } else {
            None
        }
    }

    pub fn has_ended(&self) -> bool {
        self.facts.is_some()
    }

    pub fn cancel(&mut self) {
        if !self.has_ended() && !self.cancelled {
            self.cancelled = true;
            if self.asks_for_stack {
                self.out.last_words = Some(Vec::new());
                self.err.last_words = Some(Vec::new());
            }
            self.launcher.cancel();
        }
    }

    pub fn into_run(self) -> Result<Run> {
        let mut facts = self.facts.context("the job has not ended")?;
        let stderr = self.stderr;
        if self.launcher.denies_unseen && REFUSALS.iter().any(|words| stderr.holds(words)) {
            let denial = Denial::described("perhaps a file, as its error says");
            facts.denied.push(denial);
        }
        // Without ptrace, only a shell tells how its child has ended.
        if facts.inner_endings.is_none() && stderr.holds("Bad system call") {
            facts.denied.push(Denial::described(FOREIGN_CALL));
        }
        let last_words = [self.out.last_words, self.err.last_words];
        Ok(Run {
            facts,
            stderr,
            last_words: last_words.map(Option::unwrap_or_default).join(&b'\n'),
        })
    }
}

/// A denial's target is left out, as a program can put a hidden input there.
fn log_end(program: &OsStr, facts: &Facts) {
    debug!(stop = ?facts.stop, cpu = ?facts.usage.cpu, wall = ?facts.usage.wall, memory = %facts.usage.memory, "{program:?} {}", facts.ending);
    for denial in &facts.denied {
        debug!(kind = ?denial.kind, "denied: {}", denial.call);
    }
    if let Some(limit) = &facts.machine_limit {
        debug!("{limit}");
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
        let mut running = Running::start(&*self, job, stdin, false)?;
        let mut watched = [running.reply_poll_fd()];
        poll::wait(&mut watched, Some(QUIET_START))?;
        let has_reply = poll::is_ready(&watched[0]);
        running.collect(has_reply, stdout)?;

        let mut last_activity = Activity::Computing;
        // None while it computes, and once `needs_core` has been told that it waits.
        let mut waiting_since: Option<Instant> = None;
        loop {
            if running.activity != last_activity {
                last_activity = running.activity;
                if running.activity == Activity::Computing {
                    waiting_since = None;
                    needs_core(true);
                } else {
                    waiting_since = Some(Instant::now());
                }
            }
            if waiting_since.is_some_and(|since| since.elapsed() >= LONG_WAIT) {
                waiting_since = None;
                needs_core(false);
            }
            if running.has_ended() {
                return running.into_run();
            }
            running.wait_and_collect(waiting_since.map(|_| LONG_WAIT), stdout)?;
        }
    }
}
