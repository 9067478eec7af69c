//! A job that stays, and answers one request after another.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::fs::OFlags;

use super::capture::{Running, pipe};
use super::{HeadAndTail, Job, Launcher};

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
    pub fn ask(&mut self, request: &[u8], timeout: Duration) -> Result<(Vec<u8>, HeadAndTail)> {
        let sent = rustix::io::write(&self.stdin, request)?;
        ensure!(sent == request.len(), "the request is too long");
        let asked = Instant::now();
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            let left = timeout.saturating_sub(asked.elapsed());
            ensure!(!self.job.has_ended() && !left.is_zero(), "no answer");
            self.job.wait_and_collect(Some(left), &mut line)?;
        }
        Ok((line, std::mem::take(&mut self.job.stderr)))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use model::Bytes;

    use super::*;
    use crate::{Bounds, Ending, Facts, fake};

    #[test]
    fn each_answer_comes_alone_and_silence_is_an_error() {
        let sandbox = fake::sandbox(|_, [input, mut out, mut err]| {
            let lines = BufReader::new(input).lines().map_while(Result::ok);
            for line in lines.filter(|line| line != "hush") {
                write!(err, "about {line}").unwrap();
                writeln!(out, "{line}").unwrap();
            }
            Ok(Facts::of(Ending::Exited(0)))
        });
        let (launcher, long) = (sandbox.launcher().unwrap(), Duration::from_secs(60));
        let bounds = Bounds::new(long, Bytes::mib(1), Bytes::mib(1));
        let job = Job::new(Vec::new(), launcher.folder(), bounds);
        let mut service = Service::start(launcher, &job).unwrap();
        for word in ["one", "two"] {
            let request = format!("{word}\n").into_bytes();
            let (line, said) = service.ask(&request, long).unwrap();
            assert_eq!((line, said.head), (request, format!("about {word}").into()));
        }
        assert!(service.ask(b"hush\n", Duration::from_millis(20)).is_err());
    }
}
