//! The grader's side of a launcher.

use std::borrow::Cow;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::net::{AddressFamily, SendFlags, SocketFlags, SocketType, socketpair};
use rustix::rand::GetRandomFlags;

use super::wire::{self, Reply, Request, Setup};
use super::{Job, Scratch, folder, os};
use crate::model::Protection;
use crate::text::pattern;

/// A program's message, with its files named as the student knows them.
pub fn without_scratch_paths(text: &str) -> String {
    let scratch_path = pattern!(r#"/(?:[^\s"'(/]+/)*autograde-[0-9a-f]{16}/[0-9a-f]{16}/"#);
    scratch_path.replace_all(text, "").into_owned()
}

/// Has something serve a launcher's end of the socket.
pub(super) type Starter = dyn Fn(OwnedFd) -> io::Result<Option<Child>> + Send + Sync;

/// What all launchers of one command share. Dropping it removes the scratch folder.
pub struct Sandbox {
    setup: Setup,
    folders_made: AtomicUsize,
    name_key: [u8; 32],
    pub(super) starter: Box<Starter>,
}

impl Sandbox {
    /// `secrets` are canonical paths to cut out of any readable folder that they lie in.
    pub fn new(protection: Protection, mut secrets: Vec<PathBuf>) -> Result<Self> {
        let parent = env::temp_dir();
        // Its path goes into commands.
        let is_text = parent
            .canonicalize()
            .map_or(true, |real| real.to_str().is_some());
        ensure!(
            is_text,
            "the name of {} is not UTF-8; set TMPDIR to another folder",
            parent.display()
        );
        let make = || -> std::io::Result<PathBuf> {
            let scratch = parent
                .canonicalize()?
                .join(format!("autograde-{:016x}", fastrand::u64(..)));
            fs::DirBuilder::new().mode(0o700).create(&scratch)?;
            Ok(scratch)
        };
        let scratch = make().with_context(|| {
            format!(
                "cannot make a folder in {}; set TMPDIR to one with room",
                parent.display()
            )
        })?;
        secrets.push(scratch.clone());
        let mut name_key = [0; 32];
        rustix::rand::getrandom(&mut name_key, GetRandomFlags::empty()).context("getrandom")?;
        Ok(Self {
            setup: Setup {
                protection,
                secrets,
                scratch,
            },
            folders_made: AtomicUsize::new(0),
            name_key,
            starter: Box::new(|socket| os::start_launcher(socket).map(Some)),
        })
    }

    pub fn protection(&self) -> Protection {
        self.setup.protection
    }

    pub fn scratch(&self) -> &Path {
        &self.setup.scratch
    }

    /// A new empty folder, whose path says nothing about the assignment and is never used again.
    pub fn new_folder(&self) -> Result<Scratch> {
        let number = self.folders_made.fetch_add(1, Ordering::Relaxed);
        // Landlock lets a program read a link whose path it knows, so no name may be guessed.
        let name = blake3::keyed_hash(&self.name_key, &number.to_le_bytes()).to_hex();
        let path = self.setup.scratch.join(&name[..16]);
        fs::create_dir(&path).with_context(|| {
            format!(
                "cannot make {}; free some space or set TMPDIR",
                path.display()
            )
        })?;
        Ok(Scratch(path))
    }

    pub fn launcher(&self) -> Result<Launcher> {
        let (socket, theirs) = socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let process =
            (self.starter)(theirs).context("cannot start a launcher; is /proc mounted?")?;
        wire::send(socket.as_fd(), &self.setup, &[], SendFlags::empty())
            .context("cannot set up a launcher")?;
        Ok(Launcher {
            socket,
            process,
            folder: self.new_folder()?,
        })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = folder::remove_tree(&self.setup.scratch);
    }
}

/// Runs one job at a time. After an error it must be dropped, which ends the job.
pub struct Launcher {
    socket: OwnedFd,
    process: Option<Child>,
    folder: Scratch,
}

impl Launcher {
    /// A working folder for this launcher's jobs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn empty_folder(&self) -> Result<()> {
        folder::empty(&self.folder)
            .with_context(|| format!("cannot empty {}", self.folder.display()))
    }

    pub(super) fn socket(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    pub(super) fn start(&self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<()> {
        let request = Request::Start {
            job: Cow::Borrowed(job),
            in_dialogue,
        };
        let streams = streams.each_ref().map(AsFd::as_fd);
        wire::send(self.socket(), &request, &streams, SendFlags::empty())
            .context("cannot hand a command to the launcher")
    }

    pub(super) fn cancel(&self) {
        // A launcher that is gone shows in the next event.
        let _ = wire::send(self.socket(), &Request::Cancel, &[], SendFlags::empty());
    }

    pub(super) fn next_event(&self) -> Result<Reply> {
        match wire::receive(self.socket(), &mut [0; 4096]) {
            Ok((Reply::Failed(reason), _)) => Err(anyhow!("the sandbox failed: {reason}")),
            Ok((event, _)) => Ok(event),
            Err(error) => Err(error).context("the launcher was ended from outside"),
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let _ = wire::send(self.socket(), &Request::Quit, &[], SendFlags::empty());
        let _ = self.process.as_mut().map(Child::wait);
    }
}
