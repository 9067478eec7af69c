//! What to run, and what came of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use model::{Bytes, ENDLESS, TimeSpan, Usage};
use serde::{Deserialize, Serialize};

pub const SYSTEM_PATH: &str = if cfg!(target_os = "macos") {
    "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"
} else {
    "/usr/local/bin:/usr/bin:/bin"
};
/// Older versions of macOS lack the second.
const LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};
/// The C library asks for huge pages only if it can read these.
pub const HUGE_PAGE_SETTINGS: &str = "/sys/kernel/mm/transparent_hugepage";
pub const USER: &str = "student";
/// The filter ends a process at such a call, with `SIGSYS`.
pub(super) const FOREIGN_CALL: &str = "a system call of 32-bit code";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The first is the program's path; `PATH` is not searched.
    pub argv: Vec<OsString>,
    /// The whole environment. Of two entries with one name, the later counts.
    pub env: Vec<(String, OsString)>,
    /// The working folder, and the only place where what a run writes outlasts it.
    pub folder: PathBuf,
    /// Files and folders to read and execute, besides the system's.
    #[serde(with = "super::any_path")]
    pub read: Vec<PathBuf>,
    /// One of `read` that holds the program. A run may write there, and no other run sees that.
    pub program_folder: Option<PathBuf>,
    /// Whether the run gets a loopback, a terminal, a process list and System V IPC of its own, and
    /// may run 32-bit code.
    pub is_in_container: bool,
    /// An absolute path, such as `/autograder`, by which the run knows its working folder.
    pub folder_alias: Option<PathBuf>,
    /// Whether standard output is a terminal, to which libraries write each line at once.
    pub is_on_terminal: bool,
    /// Whether all of standard error is wanted, and not only its ends.
    pub keeps_stderr: bool,
    /// Whether nobody waits for what other processes may print after the main one has ended.
    pub ends_with_main_process: bool,
    pub bounds: Bounds,
    /// With one, the run ends as soon as it is certain to need more CPU time than this: where its
    /// loop is proved endless, or nothing can have slowed it down.
    pub early_cpu_limit: Option<Duration>,
    /// Limits for each part of the run, within those of the whole.
    pub segment_limit: Option<SegmentLimit>,
    /// Whether to fill in [`Facts::stacks`].
    pub unwinds_stacks: bool,
    /// Sent in turn once the run has been stopped, to have a runtime print where it is. What follows
    /// is [`crate::Run::last_words`], and changes no fact. Only a tracer sends them.
    pub stack_signals: Vec<i32>,
    /// Whether it is a C compiler that starts no code of the student's. It is confined like any job,
    /// but nobody asks what it was denied, and it may have huge pages.
    pub is_plain_compiler: bool,
    /// Whether it gets a copy of each public setting of the machine's that it would be denied. Nobody
    /// may see what such a run prints.
    pub(super) may_read_system_settings: bool,
    /// Whether it is a shell line, in which other processes than the first start the program.
    pub is_shell_line: bool,
    /// Whether it is the probe, and the launcher's child may run that without `execve`.
    pub(super) may_probe_in_place: bool,
    /// With one, the job may be a fork of an interpreter that has already started.
    pub warm_start: Option<WarmStart>,
    /// Whether it is such an interpreter.
    pub(super) is_warm_parent: bool,
}

/// A file that an interpreter runs as it starts, just before it opens the program.
///
/// The hook loads what it likes, writes the names of those modules to descriptor 47, and stops itself
/// with `SIGSTOP`. Then it forks in a loop. A child reads from descriptor 3 its variables that start
/// with `AUTOGRADE_`, an empty word and its arguments, each ended by a zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WarmStart {
    /// The variable that lists the folders in which the interpreter finds the hook. The hook's comes
    /// first there.
    pub search_path: String,
    pub hook_name: String,
    pub hook: String,
}

impl Job {
    /// A job with the small fixed environment.
    pub fn new(argv: Vec<OsString>, folder: &Path, bounds: Bounds) -> Self {
        let env: [(&str, OsString); 6] = [
            ("PATH", SYSTEM_PATH.into()),
            ("HOME", folder.into()),
            ("TMPDIR", folder.into()),
            ("LANG", LOCALE.into()),
            ("USER", USER.into()),
            ("LOGNAME", USER.into()),
        ];
        Self {
            argv,
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            folder: folder.to_owned(),
            read: Vec::new(),
            program_folder: None,
            is_in_container: false,
            folder_alias: None,
            is_on_terminal: false,
            keeps_stderr: false,
            ends_with_main_process: false,
            bounds,
            early_cpu_limit: None,
            segment_limit: None,
            unwinds_stacks: false,
            stack_signals: Vec::new(),
            is_plain_compiler: false,
            may_read_system_settings: false,
            is_shell_line: false,
            may_probe_in_place: false,
            warm_start: None,
            is_warm_parent: false,
        }
    }

    #[cfg(target_os = "linux")]
    pub(super) fn variable(&self, wanted: &str) -> Option<&OsString> {
        let found = self.env.iter().rfind(|(name, _)| name == wanted);
        found.map(|(_, value)| value)
    }

    /// The name by which the run knows its working folder.
    pub(super) fn home(&self) -> &Path {
        self.folder_alias.as_ref().unwrap_or(&self.folder)
    }

    /// For a launcher that has no means to give the working folder another name.
    pub(super) fn refuse_alias(&self) -> Result<()> {
        let Some(alias) = &self.folder_alias else {
            return Ok(());
        };
        bail!(
            "a run cannot be given the folder {} here, as that takes Linux, ptrace and the sandbox. \
             Leave out `--sandbox off`, or grade on a Linux machine or virtual one that allows ptrace",
            alias.display()
        )
    }

    /// Each name once, with `commands` first in `PATH`, and the working folder as the run knows it.
    pub(super) fn environment(&self, commands: &Path) -> BTreeMap<String, OsString> {
        let mut env = BTreeMap::from_iter(self.env.iter().cloned());
        if let Some(path) = env.get_mut("PATH") {
            *path = [commands.as_os_str(), path].join(":".as_ref());
        }
        for value in env.values_mut() {
            if *value == self.folder {
                *value = self.home().into();
            }
        }
        env
    }
}

/// Past any of these, the whole tree is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub cpu: Duration,
    /// Time spent waiting for a core, or for the grader to read, does not count.
    pub wall: Duration,
    pub memory: Bytes,
    pub stack: Bytes,
    pub stdout: Bytes,
    pub stderr: Bytes,
    /// All files that it writes together.
    pub disk: Bytes,
    pub files: u32,
    /// Processes and threads alive at once.
    pub tasks: u32,
}

impl Bounds {
    /// Roomy in all but the given three.
    pub fn new(cpu: Duration, memory: Bytes, output: Bytes) -> Self {
        Self {
            cpu,
            wall: cpu * 2 + Duration::from_secs(1),
            memory,
            stack: memory,
            stdout: output,
            stderr: output.max(Bytes::mib(8)),
            disk: output.max(Bytes::mib(64)),
            files: 2000,
            tasks: 512,
        }
    }
}

/// A new segment begins each time that the run adds to its log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentLimit {
    /// The name of a file in the working folder.
    pub log: String,
    pub cpu: Duration,
    pub wall: Duration,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Segment {
    /// How long the log was meanwhile.
    pub log_bytes: u64,
    pub cpu: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    /// How the first process ended. After a [`Stop`], that is usually the launcher's signal.
    pub ending: Ending,
    /// How each start of the program in a shell line ended, without repeats. Only a tracer sees that.
    pub inner_endings: Option<Vec<Ending>>,
    pub stop: Option<Stop>,
    pub usage: Usage,
    /// The stack ran out, or held most of the memory when that ran out.
    pub stack_overflow: bool,
    /// The kernel refused an allocation of this size.
    pub refused_allocation: Option<Bytes>,
    /// Whether the working folder holds anything.
    pub left_files: bool,
    /// The first few that differ.
    pub denied: Vec<Denial>,
    /// A limit of the machine's, not of the job's, that the run may have met: its cause and fix.
    pub machine_limit: Option<String>,
    /// After [`Stop::Endless`], the addresses in its executable that it repeats.
    pub cycle: Vec<u64>,
    /// Where threads were as they crashed, failed or were stopped, the most telling first. Each has
    /// addresses in the program's executable, from the innermost call. Only a tracer sees them.
    pub stacks: Vec<Vec<u64>>,
    /// The CPU time that a warm parent took to start, which is a part of `usage`.
    pub head_start: Duration,
    /// Set if the run went on after its stop: how much of its log was written before.
    pub log_bytes: Option<u64>,
    /// Under a [`SegmentLimit`], those that were long enough to measure, and the last that was seen.
    pub segments: Vec<Segment>,
}

/// A call that the sandbox refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// The system call's name, which holds nothing of the program's.
    pub call: String,
    /// What it was aimed at, such as a path. A program can put its input here.
    pub target: String,
    pub kind: DenialKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DenialKind {
    /// It aimed at the assignment, the class, another run or another process.
    Trespass,
    /// Reading one of the machine's public settings, which [`crate::Launcher::allow_system_settings`] allows.
    SystemSetting,
    /// Reading any other path.
    Reading,
    Other,
}

impl Denial {
    /// Of a call that the sandbox can only describe.
    pub(super) fn described(words: &str) -> Self {
        Self {
            call: words.to_owned(),
            target: String::new(),
            kind: DenialKind::Other,
        }
    }

    /// Whether it is of a kind that a container allows, as long as it stays within the run.
    pub fn needs_container(&self) -> bool {
        let calls = [
            "socket",
            "bind",
            "listen",
            "shmget",
            "semget",
            "msgget",
            FOREIGN_CALL,
        ];
        calls.contains(&self.call.as_str())
            || ["/dev/ptmx", "/dev/tty"].contains(&self.target.as_str())
    }

    pub fn is_trespass(&self) -> bool {
        self.kind == DenialKind::Trespass
    }
}

impl Facts {
    /// Of a run that used nothing.
    pub fn of(ending: Ending) -> Self {
        Self {
            ending,
            inner_endings: None,
            stop: None,
            usage: Usage::default(),
            stack_overflow: false,
            refused_allocation: None,
            left_files: true,
            denied: Vec::new(),
            machine_limit: None,
            cycle: Vec::new(),
            stacks: Vec::new(),
            head_start: Duration::ZERO,
            log_bytes: None,
            segments: Vec::new(),
        }
    }

    pub fn succeeded(&self) -> bool {
        self.stop.is_none() && self.ending == Ending::Exited(0)
    }

    /// Why the program is no longer running, to follow its name in a sentence.
    pub fn describe(&self, bounds: &Bounds) -> String {
        match self.stop {
            None => self.ending.to_string(),
            Some(Stop::Cpu) => format!("used more than {} of CPU time", TimeSpan(bounds.cpu)),
            Some(Stop::Endless) => ENDLESS.to_owned(),
            Some(Stop::Wall) => format!("was still waiting after {}", TimeSpan(bounds.wall)),
            Some(Stop::Starved) => "got too little of a busy machine to finish".to_owned(),
            Some(Stop::Memory) => format!("used more than {} of memory", bounds.memory),
            Some(Stop::Stdout) => format!("wrote more than {} of output", bounds.stdout),
            Some(Stop::Stderr) => format!("printed more than {} to standard error", bounds.stderr),
            Some(Stop::Disk) => format!("wrote more than {} to files", bounds.disk),
            Some(Stop::Files) => format!("made more than {} files", bounds.files),
            Some(Stop::Tasks) => format!("started more than {} processes or threads", bounds.tasks),
            Some(Stop::Cancelled) => "was stopped".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(u8),
    Signalled(i32),
    /// `execve` failed with this error number.
    NotStarted(i32),
}

impl Ending {
    /// By the signal that limits and the kernel's OOM killer use.
    pub const KILLED: Self = Self::Signalled(libc::SIGKILL);
    pub const SEGFAULT: Self = Self::Signalled(libc::SIGSEGV);
    /// The program, or the loader that it names, is not there.
    pub const NOT_FOUND: Self = Self::NotStarted(libc::ENOENT);
    pub const NOT_PERMITTED: Self = Self::NotStarted(libc::EACCES);

    pub(super) fn of_wait_status(status: i32) -> Self {
        if libc::WIFEXITED(status) {
            Self::Exited(libc::WEXITSTATUS(status) as u8)
        } else {
            Self::Signalled(libc::WTERMSIG(status))
        }
    }

    /// Whether it is by a signal that a program brings on itself.
    pub fn is_crash(self) -> bool {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
        matches!(
            self,
            Self::Signalled(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGTRAP)
        )
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(f, "ended with exit status {status}"),
            Self::NotStarted(errno) => {
                write!(
                    f,
                    "could not start: {}",
                    std::io::Error::from_raw_os_error(errno)
                )
            }
            Self::Signalled(signal) => {
                let name = signal_hook::low_level::signal_name(signal);
                let name = name.map_or_else(|| format!("signal {signal}"), str::to_owned);
                let cause = match signal {
                    libc::SIGSEGV => {
                        "crashed with a segmentation fault: it used memory that is not its own"
                    }
                    libc::SIGBUS => "crashed with a bus error: it used memory that is not there",
                    libc::SIGABRT => {
                        "aborted, as after a failed assertion or an uncaught exception"
                    }
                    libc::SIGFPE => "crashed on arithmetic, such as a division by zero",
                    libc::SIGILL | libc::SIGTRAP => {
                        "crashed on an illegal instruction, as when a function ends without returning its value"
                    }
                    _ => "was ended by a signal",
                };
                write!(f, "{cause} ({name})")
            }
        }
    }
}

/// Why the tree was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    Cpu,
    /// It has been proved never to end.
    Endless,
    Wall,
    /// Within its bounds, but only because it hardly got to run.
    Starved,
    Memory,
    Stdout,
    Stderr,
    Disk,
    Files,
    Tasks,
    Cancelled,
}
