//! Decides the calls that the filter cannot: those that depend on a path or on whose a process is.
//!
//! A call that passes is checked on its registers alone, which no other thread can change. One
//! that names a path is never passed: the launcher makes it itself, on a pinned file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::path::Arg;
use rustix::process::{Pid, getpgid};

use super::filter::SIGNALLING;
use super::live_folder::Pinned;
use super::syscall::{chmod, kill, syscall};
use super::temp_files::TempFiles;
use super::tracee::{CallInfo, Tracee};
use crate::model::Bytes;

const ON_PROCESS: [i64; 2] = [libc::SYS_prlimit64, libc::SYS_sched_setaffinity];
const CWD: u64 = libc::AT_FDCWD as u64;

pub struct Broker<'a> {
    folder: &'a Path,
    temp_files: TempFiles<'a>,
    departed: HashSet<i32>,
    /// Large allocations whose result is still to come.
    allocating: HashMap<Tracee, Bytes>,
    pub refused_allocation: Option<Bytes>,
}

enum Decision {
    Pass,
    Answer(Result<usize, Errno>),
}

impl<'a> Broker<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            temp_files: TempFiles::new(folder),
            departed: HashSet::new(),
            allocating: HashMap::new(),
            refused_allocation: None,
        }
    }

    pub fn note_departure(&mut self, task: Tracee) {
        self.departed.insert(task.0);
    }

    /// Whether the task should stop when its call returns.
    pub fn awaits_return(&self, task: Tracee) -> bool {
        self.allocating.contains_key(&task) || self.temp_files.awaits_return(task)
    }

    pub fn note_return(&mut self, task: Tracee) {
        self.temp_files.note_return(task);
        if let Some(size) = self.allocating.remove(&task)
            && task
                .call()
                .is_ok_and(|call| call.result() == -i64::from(libc::ENOMEM))
        {
            self.refused_allocation = Some(size);
        }
    }

    /// `tasks` maps each thread of the run to its process.
    pub fn decide(&mut self, task: Tracee, tasks: &BTreeMap<i32, i32>) {
        let answered = task
            .call()
            .and_then(|call| match self.decision(task, &call, tasks) {
                Decision::Pass => Ok(()),
                Decision::Answer(Ok(_)) => task.answer(0),
                Decision::Answer(Err(error)) => task.answer(-i64::from(error.raw_os_error())),
            });
        if answered.is_err() {
            // An undecided call must not go ahead.
            let _ = kill(task.0, libc::SIGKILL);
        }
    }

    fn decision(&mut self, task: Tracee, call: &CallInfo, tasks: &BTreeMap<i32, i32>) -> Decision {
        let [first, second, third, fourth, ..] = call.args;
        let set_mode = |file: Pinned, mode: u64| chmod(&file.path(), mode as u32 & 0o777);
        Decision::Answer(match call.number() {
            libc::SYS_mmap => {
                self.allocating.insert(task, Bytes(second));
                return Decision::Pass;
            }
            number if TempFiles::handles(number) => {
                let process = tasks.get(&task.0).copied().unwrap_or(task.0);
                self.temp_files.redirect(task, process, call);
                return Decision::Pass;
            }
            libc::SYS_kill if first as i32 <= 0 => {
                signal_group(task, first as i32, second as i32, tasks)
            }
            number if SIGNALLING.contains(&number) || ON_PROCESS.contains(&number) => {
                let target = first as i32;
                // A thread that called `execve` gives up its id without any news.
                let is_alive =
                    |process| Path::new(&format!("/proc/{process}/task/{target}")).exists();
                match tasks.get(&target) {
                    Some(process) if is_alive(process) => return Decision::Pass,
                    _ if call.number() == libc::SYS_kill && self.departed.contains(&target) => {
                        // As for any process: it works on a zombie, and fails once that is gone.
                        kill(target, 0)
                    }
                    _ => Err(Errno::PERM),
                }
            }
            libc::SYS_fchmod => self
                .pin(task, first, 0, true)
                .and_then(|file| set_mode(file, second)),
            libc::SYS_fchmodat => self
                .pin(task, first, second, true)
                .and_then(|file| set_mode(file, third)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => self
                .pin(task, CWD, first, true)
                .and_then(|file| set_mode(file, second)),
            libc::SYS_truncate => self
                .pin(task, CWD, first, true)
                .and_then(|file| truncate(&file, second)),
            libc::SYS_utimensat => {
                let follow = fourth as i32 & libc::AT_SYMLINK_NOFOLLOW == 0 || second == 0;
                self.pin(task, first, second, follow)
                    .and_then(|file| set_times(task, &file, third))
            }
            _ => Err(Errno::PERM),
        })
    }

    /// The file that a descriptor and a path (or none) name, if it lies in the working folder.
    fn pin(&self, task: Tracee, descriptor: u64, path: u64, follow: bool) -> Result<Pinned, Errno> {
        let mut full = PathBuf::from(match descriptor as i32 {
            libc::AT_FDCWD => format!("/proc/{}/cwd", task.0),
            descriptor => format!("/proc/{}/fd/{descriptor}", task.0),
        });
        if path != 0 {
            full.push(OsStr::from_bytes(&task.read_path(path)?));
        }
        Pinned::below(self.folder, &full, follow).ok_or_else(|| {
            if full.exists() {
                Errno::PERM
            } else {
                Errno::NOENT
            }
        })
    }
}

/// `kill` with 0, -1 or a group: signals those of the run's own processes that it names.
fn signal_group(
    task: Tracee,
    target: i32,
    signal: i32,
    tasks: &BTreeMap<i32, i32>,
) -> Result<usize, Errno> {
    let group_of = |task: i32| getpgid(Pid::from_raw(task)).ok().map(Pid::as_raw_pid);
    let is_named = |process: i32| match target {
        -1 => tasks.get(&task.0) != Some(&process),
        0 => group_of(process) == group_of(task.0),
        _ => group_of(process) == target.checked_neg(),
    };
    let named = tasks
        .iter()
        .filter(|&(task, &process)| *task == process && is_named(process));
    let mut result = Err(Errno::SRCH);
    for (&process, _) in named {
        result = kill(process, signal).or(result);
    }
    result
}

fn truncate(file: &Pinned, length: u64) -> Result<usize, Errno> {
    file.path().into_with_c_str(|path| {
        let args = [path.as_ptr() as usize, length as usize];
        // SAFETY: the path is a C string that outlives the call.
        unsafe { syscall(libc::SYS_truncate, args) }
    })
}

fn set_times(task: Tracee, file: &Pinned, address: u64) -> Result<usize, Errno> {
    let mut times = [0, libc::UTIME_NOW as u64, 0, libc::UTIME_NOW as u64];
    if address != 0 {
        for (word, offset) in times.iter_mut().zip((0..).step_by(8)) {
            *word = task.read_word(address.wrapping_add(offset))?;
        }
    }
    file.path().into_with_c_str(|path| {
        let (path, times) = (path.as_ptr() as usize, times.as_ptr() as usize);
        // SAFETY: the path is a C string, and the four words are two `timespec`s.
        unsafe { syscall(libc::SYS_utimensat, [CWD as usize, path, times, 0]) }
    })
}
