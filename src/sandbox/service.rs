//! A job that stays, and answers one request after another.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;

use super::capture::{Running, pipe};
use super::wire::wait;
use super::{Job, Launcher, Stderr};

/// Its bounds hold for its whole life. After an error it must be dropped, which ends the job.
pub struct Service {
    job: Running<Box<Launcher>>,
    stdin: OwnedFd,
}

impl Service {
    pub fn start(launcher: Launcher, job: &Job) -> Result<Self> {
        let (theirs, stdin) = pipe()?;
        rustix::fs::fcntl_setfl(&stdin, OFlags::NONBLOCK)?;
        let job = Running::start(Box::new(launcher), job, theirs, false)?;
        Ok(Self { job, stdin })
    }

    pub fn launcher(&self) -> &Launcher {
        &self.job.launcher
    }

    /// Returns the next line of standard output, and what went to standard error before it.
    /// `request` must fit a pipe.
    pub fn ask(&mut self, request: &[u8], patience: Duration) -> Result<(Vec<u8>, Stderr)> {
        let sent = rustix::io::write(&self.stdin, request)?;
        ensure!(sent == request.len(), "the request is too long");
        let (asked, mut line) = (Instant::now(), Vec::new());
        while !line.ends_with(b"\n") {
            let left = patience.saturating_sub(asked.elapsed());
            ensure!(self.job.facts.is_none() && !left.is_zero(), "no answer");
            let socket = self.job.launcher.socket();
            let mut watched = vec![PollFd::new(&socket, PollFlags::IN)];
            watched.extend(self.job.outlets());
            wait(&mut watched, Some(left))?;
            let has_event = !watched[0].revents().is_empty();
            self.job.listen(has_event, &mut line)?;
        }
        Ok((line, std::mem::take(&mut self.job.stderr)))
    }
}
