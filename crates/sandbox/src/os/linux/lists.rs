//! The system calls that the filter treats alike.

use std::ffi::c_long;

use libc::*;

#[rustfmt::skip]
pub const ALLOWED: &[c_long] = &[
    // Files that are open, and looks at others.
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

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub const ALLOWED_HERE: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_dup2, SYS_pipe,
    SYS_sendfile, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_getpgrp, SYS_time,
    SYS_alarm, SYS_pause, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
    SYS_getrlimit, SYS_setrlimit,
];
/// `sendfile`, `getrlimit` and `setrlimit`, which the `libc` crate does not name here.
#[cfg(target_arch = "aarch64")]
pub const ALLOWED_HERE: &[c_long] = &[SENDFILE, 163, 164];

#[cfg(target_arch = "x86_64")]
pub const FADVISE: c_long = SYS_fadvise64;
#[cfg(target_arch = "aarch64")]
pub const FADVISE: c_long = 223;

#[cfg(target_arch = "x86_64")]
pub const REPLACING: &[c_long] = &[SYS_dup2, SYS_dup3];
#[cfg(target_arch = "aarch64")]
pub const REPLACING: &[c_long] = &[SYS_dup3];

#[cfg(target_arch = "x86_64")]
pub const SENDFILE: c_long = SYS_sendfile;
#[cfg(target_arch = "aarch64")]
pub const SENDFILE: c_long = 71;
/// A C library makes one of these before any of a program's code runs.
#[cfg(target_arch = "x86_64")]
pub const STARTING_LIBRARY: &[c_long] = &[SYS_set_tid_address, SYS_arch_prctl];
#[cfg(target_arch = "aarch64")]
pub const STARTING_LIBRARY: &[c_long] = &[SYS_set_tid_address];

#[cfg(target_arch = "x86_64")]
pub const TIMING: &[c_long] = &[SYS_alarm, SYS_setitimer, SYS_timer_create];
/// Only a proof of an endless loop needs them, and there is none here.
#[cfg(target_arch = "aarch64")]
pub const TIMING: &[c_long] = &[];

#[rustfmt::skip]
pub const SIGNALLING: &[c_long] = &[
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
];
/// These read what a process has set for itself. Their first argument names it.
#[rustfmt::skip]
pub const ASKING: &[c_long] = &[
    SYS_getpgid, SYS_getsid, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_rr_get_interval,
];
/// Every runtime sets what `SIGPIPE` does as it starts, and a look at the user database follows one
/// of the others. The dynamic loader makes none of these calls.
pub const STARTING_RUNTIME: &[c_long] = &[SYS_rt_sigaction, SYS_getuid, SYS_geteuid, SYS_connect];
/// Libraries try these, and do as well without.
#[rustfmt::skip]
pub const PROBED: &[c_long] = &[
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind, SYS_pkey_alloc, SYS_sched_getattr,
    SYS_readahead, SYS_name_to_handle_at,
];
#[rustfmt::skip]
pub const ATTRIBUTES: &[c_long] = &[
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
];
