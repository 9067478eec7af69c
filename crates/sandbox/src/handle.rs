//! The grader's side of a launcher.

use std::borrow::Cow;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use model::Protection;
use model::log::OrLog;
use model::text::pattern;
use parking_lot::Mutex;

use super::policy::Policy;
use super::wire::{self, Reply, Request, Setup};
use super::{Job, Scratch, console_commands, folder, os};

/// A program's message, with its files named as the student knows them.
pub fn without_scratch_paths(text: &str) -> String {
    let scratch_path = pattern!(r#"/(?:[^\s"'(/]+/)*autograde-[0-9a-f]{16}/[0-9a-f]{16}/"#);
    scratch_path.replace_all(text, "").into_owned()
}

/// Has something serve a launcher's end of the socket.
pub(super) type Starter = dyn Fn(OwnedFd) -> io::Result<Option<Child>> + Send + Sync;

/// What all launchers of one command share. Dropping it removes the scratch folder.
pub struct Sandbox {
    pub(super) setup: Setup,
    /// The launcher that proved the protection, until a worker takes it.
    pub(super) spare: Mutex<Option<Launcher>>,
    pub(super) starter: Arc<Starter>,
    /// Whether a job can have a container, once that has been tried. The error is for the user.
    pub(super) container_trial: OnceLock<Result<(), String>>,
    /// Removes the scratch folder if the grader dies, even while there is no launcher.
    _janitor: Option<Connection>,
}

impl Sandbox {
    pub(super) fn unconfined(mut secrets: Vec<PathBuf>) -> Result<Self> {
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
        let no_room = || {
            format!(
                "cannot make a folder in {}; set TMPDIR to one with room",
                parent.display()
            )
        };
        let name = format!("autograde-{:016x}", fastrand::u64(..));
        let scratch = parent.canonicalize().with_context(no_room)?.join(name);
        let mut setup = Setup {
            protection: Protection::OFF,
            secrets: Vec::new(),
            scratch: scratch.clone(),
            folder: None,
            is_for_containers: false,
        };
        let janitor = Connection::new(&|socket| os::start_launcher(socket, true).map(Some), &setup);
        secrets.push(scratch.clone());
        setup.secrets = secrets;
        fs::DirBuilder::new()
            .mode(0o700)
            .create(&scratch)
            .with_context(no_room)?;
        let sandbox = Self {
            setup,
            spare: Mutex::default(),
            starter: Arc::new(|socket| os::start_launcher(socket, false).map(Some)),
            container_trial: OnceLock::new(),
            // Whatever keeps it from starting shows with the first launcher.
            _janitor: janitor.or_log("start the janitor"),
        };
        console_commands::make(&scratch).with_context(no_room)?;
        Ok(sandbox)
    }

    pub fn protection(&self) -> Protection {
        self.setup.protection
    }

    pub fn scratch(&self) -> &Path {
        &self.setup.scratch
    }

    /// A new empty folder, whose path says nothing about the assignment and is never used again.
    pub fn new_folder(&self) -> Result<Scratch> {
        let path = folder::new_path_in(&self.setup.scratch)?;
        fs::create_dir(&path).with_context(|| {
            format!(
                "cannot make {}; free some space or set TMPDIR",
                path.display()
            )
        })?;
        Ok(Scratch(path))
    }

    pub fn launcher(&self) -> Result<Launcher> {
        if let Some(spare) = self.spare.lock().take() {
            return Ok(spare);
        }
        let own_folder = self.new_folder()?;
        let setup = Setup {
            folder: Some(own_folder.to_path_buf()),
            ..self.setup.clone()
        };
        Ok(Launcher {
            connection: Connection::new(&*self.starter, &setup)?,
            for_containers: OnceLock::new(),
            is_in_container: AtomicBool::new(false),
            starter: Arc::clone(&self.starter),
            folder: self.new_folder()?,
            _own_folder: own_folder,
            allows_system_settings: false,
            denies_unseen: Policy::of(setup.protection).is_some_and(|policy| !policy.sees_paths()),
            setup,
        })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.spare.get_mut().take();
        folder::remove_tree(&self.setup.scratch).or_log("remove the scratch folder");
    }
}

/// A process that serves a socket until this is dropped.
struct Connection {
    socket: OwnedFd,
    process: Option<Child>,
}

impl Connection {
    fn new(starter: &Starter, setup: &Setup) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process =
            starter(theirs.into()).context("cannot start a launcher; is /proc mounted?")?;
        let connection = Self {
            socket: ours.into(),
            process,
        };
        wire::send(connection.socket.as_fd(), setup, &[]).context("cannot set up a launcher")?;
        Ok(connection)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        wire::send(self.socket.as_fd(), &Request::Quit, &[]).or_log("tell a launcher to quit");
        if let Some(process) = &mut self.process {
            process.wait().or_log("wait for a launcher");
        }
    }
}

/// Runs one job at a time. After an error it must be dropped, which ends the job.
pub struct Launcher {
    connection: Connection,
    /// A second process, which the first job in a container starts.
    for_containers: OnceLock<Connection>,
    /// Whether the latest job went to that one.
    is_in_container: AtomicBool,
    starter: Arc<Starter>,
    setup: Setup,
    folder: Scratch,
    /// Where the launcher keeps its own files.
    _own_folder: Scratch,
    allows_system_settings: bool,
    /// Whether a denial can go unseen, as the launcher cannot read paths.
    pub(super) denies_unseen: bool,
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

    /// While it does, its jobs may read the machine's public settings, so nobody may see their output.
    pub fn allow_system_settings(&mut self, is_allowed: bool) {
        self.allows_system_settings = is_allowed;
    }

    pub fn allows_system_settings(&self) -> bool {
        self.allows_system_settings
    }

    /// For work whose result is kept.
    pub fn without_system_settings<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_allowed = std::mem::take(&mut self.allows_system_settings);
        let result = work(self);
        self.allows_system_settings = was_allowed;
        result
    }

    pub(super) fn socket(&self) -> BorrowedFd<'_> {
        match self.for_containers.get() {
            Some(second) if self.is_in_container.load(Ordering::Relaxed) => second.socket.as_fd(),
            _ => self.connection.socket.as_fd(),
        }
    }

    pub(super) fn start(&self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<()> {
        if job.is_in_container && self.for_containers.get().is_none() {
            let setup = Setup {
                is_for_containers: true,
                ..self.setup.clone()
            };
            let connection = Connection::new(&*self.starter, &setup)?;
            self.for_containers.get_or_init(|| connection);
        }
        self.is_in_container
            .store(job.is_in_container, Ordering::Relaxed);
        let mut job = Cow::Borrowed(job);
        if self.allows_system_settings {
            job.to_mut().may_read_system_settings = true;
        }
        let request = Request::Start {
            job: Box::new(job),
            in_dialogue,
        };
        let streams = streams.each_ref().map(AsFd::as_fd);
        wire::send(self.socket(), &request, &streams)
            .context("cannot hand a command to the launcher")
    }

    pub(super) fn cancel(&self) {
        // A launcher that is gone shows in the next reply.
        wire::send(self.socket(), &Request::Cancel, &[]).or_log("cancel a command");
    }

    pub(super) fn next_reply(&self) -> Result<Reply> {
        match wire::receive(self.socket()) {
            Ok((Reply::Failed(reason), _)) => Err(anyhow!("the sandbox failed: {reason}")),
            Ok((reply, _)) => Ok(reply),
            Err(error) => Err(error).context("the launcher was ended from outside"),
        }
    }
}
