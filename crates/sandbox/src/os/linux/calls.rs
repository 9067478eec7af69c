//! The system calls that take paths, and the names of those that are refused.

use std::ffi::c_long;

use libc::*;

use super::caller::Call;

/// What a call does with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// As the flags in the next argument say.
    Open,
    /// Asks about it, which Landlock always allows.
    Look,
    Enter,
    /// Keeps it in a new link.
    Point,
    Read,
    Run,
    Connect,
    /// Fails if it is missing.
    Change,
    /// Fails if it is there.
    Make,
    /// Makes or changes it.
    Write,
}

/// The argument that holds a path, and whether the one before it is the folder to start from.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub index: usize,
    pub has_folder: bool,
    pub usage: Use,
}

pub type PathCall = (c_long, &'static str, &'static [PathArgument]);

const fn plain(index: usize, usage: Use) -> PathArgument {
    PathArgument {
        index,
        has_folder: false,
        usage,
    }
}

const fn at(index: usize, usage: Use) -> PathArgument {
    PathArgument {
        has_folder: true,
        ..plain(index, usage)
    }
}

#[rustfmt::skip]
const EVERYWHERE: &[PathCall] = &[
    (SYS_openat, "open", &[at(1, Use::Open)]),
    (SYS_newfstatat, "stat", &[at(1, Use::Look)]),
    (SYS_statx, "stat", &[at(1, Use::Look)]),
    (SYS_statfs, "statfs", &[plain(0, Use::Look)]),
    (SYS_faccessat, "access", &[at(1, Use::Look)]),
    (SYS_faccessat2, "access", &[at(1, Use::Look)]),
    (SYS_readlinkat, "readlink", &[at(1, Use::Look)]),
    (SYS_chdir, "chdir", &[plain(0, Use::Enter)]),
    (SYS_execve, "execve", &[plain(0, Use::Run)]),
    (SYS_execveat, "execve", &[at(1, Use::Run)]),
    (SYS_mkdirat, "mkdir", &[at(1, Use::Make)]),
    (SYS_mknodat, "mknod", &[at(1, Use::Make)]),
    (SYS_unlinkat, "unlink", &[at(1, Use::Change)]),
    (SYS_symlinkat, "symlink", &[plain(0, Use::Point), at(2, Use::Make)]),
    (SYS_linkat, "link", &[at(1, Use::Change), at(3, Use::Make)]),
    (RENAMEAT, "rename", &[at(1, Use::Change), at(3, Use::Write)]),
    (SYS_renameat2, "rename", &[at(1, Use::Change), at(3, Use::Write)]),
    (SYS_truncate, "truncate", &[plain(0, Use::Change)]),
    (SYS_fchmodat, "chmod", &[at(1, Use::Change)]),
    (SYS_fchownat, "chown", &[at(1, Use::Change)]),
    (SYS_utimensat, "utimensat", &[at(1, Use::Change)]),
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const HERE: &[PathCall] = &[
    (SYS_open, "open", &[plain(0, Use::Open)]),
    (SYS_creat, "open", &[plain(0, Use::Write)]),
    (SYS_stat, "stat", &[plain(0, Use::Look)]),
    (SYS_lstat, "stat", &[plain(0, Use::Look)]),
    (SYS_access, "access", &[plain(0, Use::Look)]),
    (SYS_readlink, "readlink", &[plain(0, Use::Look)]),
    (SYS_mkdir, "mkdir", &[plain(0, Use::Make)]),
    (SYS_mknod, "mknod", &[plain(0, Use::Make)]),
    (SYS_rmdir, "rmdir", &[plain(0, Use::Change)]),
    (SYS_unlink, "unlink", &[plain(0, Use::Change)]),
    (SYS_symlink, "symlink", &[plain(0, Use::Point), plain(1, Use::Make)]),
    (SYS_link, "link", &[plain(0, Use::Change), plain(1, Use::Make)]),
    (SYS_rename, "rename", &[plain(0, Use::Change), plain(1, Use::Write)]),
    (SYS_chmod, "chmod", &[plain(0, Use::Change)]),
    (SYS_chown, "chown", &[plain(0, Use::Change)]),
    (SYS_lchown, "chown", &[plain(0, Use::Change)]),
];
#[cfg(target_arch = "aarch64")]
const HERE: &[PathCall] = &[];

#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = SYS_renameat;
/// The `libc` crate does not name it here.
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;

#[cfg(target_arch = "x86_64")]
pub const STARTING: &[c_long] = &[SYS_clone, SYS_fork, SYS_vfork];
#[cfg(target_arch = "aarch64")]
pub const STARTING: &[c_long] = &[SYS_clone];

pub const MAPPING: &[c_long] = &[SYS_mmap, SYS_mremap, SYS_mprotect];
/// These can give back room on the disk, and name no path.
pub const FREEING: &[c_long] = &[SYS_close, SYS_ftruncate];

#[rustfmt::skip]
const NAMES: &[(c_long, &str)] = &[
    (SYS_socket, "socket"), (SYS_socketpair, "socketpair"), (SYS_bind, "bind"),
    (SYS_listen, "listen"), (SYS_connect, "connect"), (SYS_memfd_create, "memfd_create"),
    (SYS_shmget, "shmget"), (SYS_semget, "semget"), (SYS_msgget, "msgget"), (SYS_mq_open, "mq_open"),
    (SYS_mq_unlink, "mq_unlink"), (SYS_shmat, "shmat"), (SYS_shmdt, "shmdt"), (SYS_shmctl, "shmctl"),
    (SYS_semop, "semop"), (SYS_semtimedop, "semop"), (SYS_semctl, "semctl"), (SYS_msgsnd, "msgsnd"),
    (SYS_msgrcv, "msgrcv"), (SYS_msgctl, "msgctl"), (SYS_inotify_init1, "inotify_init"),
    (SYS_kill, "kill"), (SYS_tkill, "kill"), (SYS_tgkill, "kill"), (SYS_rt_sigqueueinfo, "sigqueue"),
    (SYS_rt_tgsigqueueinfo, "sigqueue"), (SYS_ptrace, "ptrace"), (SYS_prctl, "prctl"),
    (SYS_fcntl, "fcntl"), (SYS_prlimit64, "prlimit"), (SYS_setpriority, "setpriority"),
    (SYS_sched_setaffinity, "sched_setaffinity"), (SYS_sched_setscheduler, "sched_setscheduler"),
    (SYS_sched_setparam, "sched_setparam"), (SYS_fchmod, "chmod"), (SYS_fchown, "chown"),
    (SYS_process_vm_readv, "process_vm_readv"), (SYS_personality, "personality"),
    (SYS_flock, "flock"), (SYS_mincore, "mincore"), (SYS_getpriority, "getpriority"),
    (SYS_unshare, "unshare"), (SYS_sync, "sync"), (SYS_perf_event_open, "perf_event_open"),
];

pub fn path_calls() -> impl Iterator<Item = &'static PathCall> {
    EVERYWHERE.iter().chain(HERE)
}

pub fn paths_of(number: c_long) -> Option<&'static [PathArgument]> {
    path_calls().find(|it| it.0 == number).map(|it| it.2)
}

/// What a call does with each of its paths.
pub fn uses_of(call: &Call) -> impl Iterator<Item = Use> {
    paths_of(call.number)
        .into_iter()
        .flatten()
        .map(|it| match it.usage {
            Use::Open => Use::of_open(call.args[it.index + 1] as i32),
            usage => usage,
        })
}

/// The calls whose first path is used as `is_wanted` says.
pub fn using(is_wanted: impl Fn(Use) -> bool) -> Vec<c_long> {
    let calls = path_calls().filter(|it| is_wanted(it.2[0].usage));
    calls.map(|it| it.0).collect()
}

pub fn name(number: c_long) -> String {
    let mut names = (path_calls().map(|it| (it.0, it.1))).chain(NAMES.iter().copied());
    // A program chooses the number, so it could carry a few bits of the input.
    let found = names.find(|it| it.0 == number);
    found.map_or("a rare system call", |it| it.1).to_owned()
}

impl Use {
    pub fn of_open(flags: i32) -> Self {
        if flags & O_PATH != 0 {
            Self::Look
        } else if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL {
            Self::Make
        } else if flags & O_CREAT != 0 {
            Self::Write
        } else if flags & O_ACCMODE != O_RDONLY {
            Self::Change
        } else {
            Self::Read
        }
    }

    pub fn creates(self) -> bool {
        matches!(self, Self::Make | Self::Write)
    }

    pub fn writes(self) -> bool {
        self.creates() || self == Self::Change
    }
}
