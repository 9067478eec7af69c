//! The grader's side of a launcher.

use std::borrow::Cow;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex_lite::Regex;
use rustix::net::{AddressFamily, SendFlags, SocketFlags, SocketType, socketpair};
use rustix::rand::GetRandomFlags;

use super::wire::{self, Event, Request, Setup};
use super::{Job, LAUNCHER_ARGUMENT, folder, launcher};
use crate::model::Protection;

/// Asks the kernel for no more than this Landlock ABI, to try what an older one does.
const ABI_VARIABLE: &str = "AUTOGRADE_LANDLOCK_ABI";

/// The protection that this machine gives, or why it gives none.
pub fn protection(sandbox: bool) -> Result<Protection> {
    if !sandbox {
        return Ok(Protection {
            sandbox,
            landlock_abi: None,
        });
    }
    let most = match env::var(ABI_VARIABLE) {
        Ok(text) => text
            .parse()
            .with_context(|| format!("{ABI_VARIABLE} must be a number"))?,
        Err(_) => u32::MAX,
    };
    let reason = match launcher::landlock_abi().map(|abi| abi.min(most)) {
        Ok(0) => format!("{ABI_VARIABLE} is 0"),
        Ok(abi) => {
            return Ok(Protection {
                sandbox,
                landlock_abi: Some(abi),
            });
        }
        Err(rustix::io::Errno::OPNOTSUPP) => "it is not in the kernel's `lsm=` list".to_owned(),
        Err(error) => format!("it needs Linux 5.13, and a container that allows it: {error}"),
    };
    bail!(
        "programs cannot be confined, as Landlock is not available ({reason}). \
         To run programs that you trust without it, pass `--sandbox off`"
    )
}

/// A program's message, with its files named as the student knows them.
pub fn without_scratch_paths(text: &str) -> String {
    static SCRATCH_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"/(?:[^\s"'(/]+/)*autograde-[0-9a-f]{16}/[0-9a-f]{16}/"#)
            .expect("a fixed pattern")
    });
    SCRATCH_PATH.replace_all(text, "").into_owned()
}

/// What all launchers of one command share. Dropping it removes the scratch folder.
pub struct Sandbox {
    setup: Setup,
    folders_made: AtomicUsize,
    name_key: [u8; 32],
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
        })
    }

    pub fn protection(&self) -> Protection {
        self.setup.protection
    }

    pub fn scratch(&self) -> &Path {
        &self.setup.scratch
    }

    /// A new empty folder, whose path says nothing about the assignment and is never used again.
    pub fn new_folder(&self) -> Result<PathBuf> {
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
        Ok(path)
    }

    pub fn launcher(&self) -> Result<Launcher> {
        let (socket, theirs) = socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let process = Command::new("/proc/self/exe")
            .arg0("launcher")
            .arg(LAUNCHER_ARGUMENT)
            .env_clear()
            .stdin(theirs)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start a launcher; is /proc mounted?")?;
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
    process: Child,
    folder: PathBuf,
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

    pub(super) fn next_event(&self) -> Result<Event> {
        match wire::receive(self.socket(), &mut [0; 4096]) {
            Ok((Event::Failed(reason), _)) => Err(anyhow!("the sandbox failed: {reason}")),
            Ok((event, _)) => Ok(event),
            Err(error) => Err(error).context("the launcher was ended from outside"),
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let _ = wire::send(self.socket(), &Request::Quit, &[], SendFlags::empty());
        let _ = self.process.wait();
    }
}
