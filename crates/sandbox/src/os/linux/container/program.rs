//! Turns the child of a container's `init` into the job's program.

use std::ffi::c_long;
use std::fs::File;
use std::io::BufReader;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::{io, mem, ptr};

use anyhow::{Context, Result};
use rustix::thread::CapabilitySet;

use super::init::Report;
use crate::os::linux::exec::Exec;
use crate::os::linux::filter::Filter;
use crate::os::linux::{prepare, sealed_input};
use crate::os::posix::rlimits::{self, ResourceLimit};
use crate::{Job, console_commands, wire};

pub struct Program {
    exec: Exec,
    folder: PathBuf,
    /// None for the container's `/dev/null`.
    input: Option<OwnedFd>,
    output: OwnedFd,
    errors: OwnedFd,
    limits: [ResourceLimit; 2],
    filters: Vec<Filter>,
}

impl Program {
    /// `watched` are further calls that the launcher must see.
    pub fn new(
        job: &Job,
        [input, output, errors]: &[OwnedFd; 3],
        scratch: &Path,
        watched: &[c_long],
    ) -> Result<Self> {
        // A course's own grader opens thousands of files, and what it lacks shows in its output.
        let notes_paths = job.folder_alias.is_none();
        let mut filters = Vec::new();
        if !watched.is_empty() {
            filters.push(Filter::watching(watched));
        }
        filters.extend(Filter::for_container(notes_paths));
        let env = job.environment(&console_commands::folder_in(scratch));
        Ok(Self {
            exec: Exec::new(job, &env)?,
            folder: job.home().to_owned(),
            input: private_input(input).context("cannot copy a run's input")?,
            output: output.try_clone()?,
            errors: errors.try_clone()?,
            limits: rlimits::for_job(job),
            filters,
        })
    }

    /// Waits for the launcher's word, and returns only if the program cannot start.
    pub fn start(&self, channel: &UnixStream) -> Report {
        match self.confine(channel) {
            Ok(()) => Report::NotStarted(self.exec.run().raw_os_error()),
            Err(error) => Report::Failed(format!("confining a program: {error:#}")),
        }
    }

    fn confine(&self, channel: &UnixStream) -> Result<()> {
        wire::receive::<()>(channel.as_fd())?;
        match &self.input {
            Some(input) => rustix::stdio::dup2_stdin(input)?,
            None => rustix::stdio::dup2_stdin(File::open("/dev/null")?)?,
        }
        rustix::stdio::dup2_stdout(&self.output)?;
        rustix::stdio::dup2_stderr(&self.errors)?;
        for limit in &self.limits {
            limit.apply()?;
        }
        std::env::set_current_dir(&self.folder)?;
        // SAFETY: this process has one thread, and the set is made before it is read.
        unsafe {
            let mut none = mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
        }
        prepare::drop_privileges(CapabilitySet::empty())?;
        for filter in &self.filters {
            filter.install().context("seccomp")?;
        }
        Ok(())
    }
}

/// A program can lock an open file, and change its mode and times. So it gets no file that another
/// run has too, and no device on a mount of the machine's.
fn private_input(input: &OwnedFd) -> io::Result<Option<OwnedFd>> {
    let file = File::from(input.try_clone()?);
    let kind = file.metadata()?.file_type();
    if kind.is_char_device() {
        Ok(None)
    } else if kind.is_file() {
        sealed_input(&mut BufReader::new(file)).map(Some)
    } else {
        Ok(Some(file.into()))
    }
}
