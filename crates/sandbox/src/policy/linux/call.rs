//! A system call as a program has made it, and the name that a denial gives it.

use std::ffi::c_long;

use libc::*;

use super::path_calls::{FileOp, PathArgument, PathCall, PathUse};

#[derive(Clone, Copy)]
pub struct Call {
    pub number: c_long,
    pub args: [u64; 6],
    /// Only a tracer knows it.
    pub stack_pointer: u64,
}

impl Call {
    /// An argument as the kernel reads an `int`.
    pub fn int(&self, index: usize) -> i32 {
        self.args[index] as i32
    }

    pub(crate) fn file_op(&self) -> Option<FileOp> {
        PathCall::find(self.number).map(|call| call.op)
    }

    /// What it does with one of its paths. This is never [`PathUse::Open`].
    pub fn use_of(&self, path: PathArgument) -> PathUse {
        match path.usage {
            PathUse::Open => PathUse::of_open(self.int(path.index + 1)),
            usage => usage,
        }
    }

    /// What it does with each of its paths, if it has any.
    pub(crate) fn path_uses(&self) -> impl Iterator<Item = PathUse> {
        let paths = PathCall::find(self.number).map_or(&[][..], |call| call.paths);
        paths.iter().map(|&path| self.use_of(path))
    }

    /// The descriptor of the folder that one of its paths starts from, if that is relative.
    pub fn folder_of(&self, path: PathArgument) -> i32 {
        if path.has_folder {
            self.int(path.index - 1)
        } else {
            AT_FDCWD
        }
    }
}

/// Of the calls that can be denied and take no path.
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

/// A call's name, for people only.
pub fn display_name(number: c_long) -> &'static str {
    if let Some(call) = PathCall::find(number) {
        return call.op.name();
    }
    match NAMES.iter().find(|(known, _)| *known == number) {
        Some((_, name)) => name,
        // A program chooses the number, so it could carry a few bits of the input.
        None => "a rare system call",
    }
}
