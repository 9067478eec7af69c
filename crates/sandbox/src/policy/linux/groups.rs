//! The groups of system calls that the policy treats alike.

use std::ffi::c_long;

pub use arch::*;
use libc::*;

/// Allowed whatever their arguments, unless a tier's own rule comes first.
#[rustfmt::skip]
pub const ALLOWED: &[c_long] = &[
    // Files that are open, and questions about others.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_pwritev2, SYS_close, SYS_close_range, SYS_lseek, SYS_fstat, SYS_newfstatat,
    SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64, SYS_getcwd,
    SYS_fchdir, SYS_readlinkat, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_umask,
    SYS_dup, SYS_dup3, SYS_pipe2, SYS_splice, SYS_tee, SYS_copy_file_range,
    // Memory.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync,
    SYS_membarrier, SYS_mlock, SYS_munlock, SYS_mlock2, SYS_mlockall, SYS_munlockall,
    // Its own processes and threads.
    SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex,
    SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_setsid, SYS_setpgid,
    SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid, SYS_setresuid, SYS_setresgid,
    // Signals, timers and waiting.
    SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime,
    SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete, SYS_timerfd_create,
    SYS_timerfd_settime, SYS_timerfd_gettime, SYS_eventfd2, SYS_ppoll, SYS_pselect6,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    // Sockets, which only the launcher connects.
    SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    SYS_accept, SYS_accept4, SYS_recvmmsg,
    // Questions.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid,
    SYS_getgroups, SYS_getrusage, SYS_getrandom, SYS_getcpu, SYS_capget, SYS_uname, SYS_sysinfo,
    SYS_times, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_sched_get_priority_max,
    SYS_sched_get_priority_min,
];

#[rustfmt::skip]
pub const SIGNALLING: &[c_long] = &[
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
];

/// These change the process that their first argument names.
pub const CHANGING_PROCESS: &[c_long] = &[SYS_prlimit64, SYS_sched_setaffinity];

/// These read what a process has set for itself. Their first argument names it.
#[rustfmt::skip]
pub const ASKING_ABOUT_PROCESS: &[c_long] = &[
    SYS_getpgid, SYS_getsid, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_rr_get_interval,
];

/// Every runtime sets what `SIGPIPE` does as it starts, and a look at the user database follows one
/// of the others. The dynamic loader makes none of these calls.
pub const STARTING_RUNTIME: &[c_long] = &[SYS_rt_sigaction, SYS_getuid, SYS_geteuid, SYS_connect];

/// Libraries try these, and do as well without.
#[rustfmt::skip]
pub const OPTIONAL: &[c_long] = &[
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind, SYS_pkey_alloc, SYS_sched_getattr,
    SYS_readahead, SYS_name_to_handle_at,
];

#[rustfmt::skip]
pub const EXTENDED_ATTRIBUTES: &[c_long] = &[
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
];

/// A limit on memory can refuse these.
pub const MAPPING: &[c_long] = &[SYS_mmap, SYS_mremap, SYS_mprotect];

/// These can give back room on the disk, and name no path.
pub const FREEING_DISK: &[c_long] = &[SYS_close, SYS_ftruncate];

#[cfg(target_arch = "x86_64")]
mod arch {
    use libc::*;

    pub const FADVISE: c_long = SYS_fadvise64;
    pub const RENAMEAT: c_long = SYS_renameat;
    pub const SENDFILE: c_long = SYS_sendfile;

    #[rustfmt::skip]
    pub const ALLOWED_ON_THIS_ARCH: &[c_long] = &[
        SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_dup2, SYS_pipe,
        SYS_sendfile, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_getpgrp, SYS_time,
        SYS_alarm, SYS_pause, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
        SYS_getrlimit, SYS_setrlimit,
    ];
    pub const FORKING: &[c_long] = &[SYS_clone, SYS_fork, SYS_vfork];
    pub const REPLACING_DESCRIPTOR: &[c_long] = &[SYS_dup2, SYS_dup3];
    /// A C library makes one of these before any of a program's code runs.
    pub const STARTING_LIBC: &[c_long] = &[SYS_set_tid_address, SYS_arch_prctl];
    pub const SETTING_TIMER: &[c_long] = &[SYS_alarm, SYS_setitimer, SYS_timer_create];
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use libc::*;

    // The `libc` crate does not name these calls here.
    pub const FADVISE: c_long = 223;
    pub const RENAMEAT: c_long = 38;
    pub const SENDFILE: c_long = 71;
    const GETRLIMIT: c_long = 163;
    const SETRLIMIT: c_long = 164;

    pub const ALLOWED_ON_THIS_ARCH: &[c_long] = &[SENDFILE, GETRLIMIT, SETRLIMIT];
    pub const FORKING: &[c_long] = &[SYS_clone];
    pub const REPLACING_DESCRIPTOR: &[c_long] = &[SYS_dup3];
    /// A C library makes this before any of a program's code runs.
    pub const STARTING_LIBC: &[c_long] = &[SYS_set_tid_address];
    /// Only the proof of an endless loop needs to see timers, and ARM has no such proof.
    pub const SETTING_TIMER: &[c_long] = &[];
}
