//! Which system calls a program may make.
//!
//! A call that is not listed fails with `ENOSYS`, on which libraries fall back to an older one.
//! That keeps out calls whose arguments a filter cannot see (`clone3`, `openat2`, io_uring),
//! memory that no process holds (memfd, System V) and all that later kernels add.

use std::ffi::c_long;
use std::sync::atomic::Ordering;

use libc::*;

use super::bpf::{Code, finish, load, load_high, load_word, mask, unless, when, when_any};
use super::landlock::{FIRST_ABI_WITH_SIGNALS, FIRST_ABI_WITH_TRUNCATE};
use super::syscall::{KEY, syscall};

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

/// The kernel refuses only allocations far above this.
const WATCHED_ALLOCATION_BYTES: u32 = 1 << 30;
const TRACE: u32 = SECCOMP_RET_TRACE;
pub const ADDED_FILTER_FLAGS: u64 = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files. Landlock decides which.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_close, SYS_close_range, SYS_lseek, SYS_fstat, SYS_newfstatat,
    SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64, SYS_getcwd,
    SYS_chdir, SYS_fchdir, SYS_readlinkat, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat2,
    SYS_linkat, SYS_symlinkat, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_umask,
    SYS_dup, SYS_dup3, SYS_pipe2, SYS_splice, SYS_tee, SYS_copy_file_range,
    // Memory.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_membarrier, SYS_mlock, SYS_munlock,
    // Its own processes and threads.
    SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex,
    SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_setsid, SYS_setpgid,
    SYS_setrlimit, SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid, SYS_setresuid, SYS_setresgid,
    // Signals, timers and waiting.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime,
    SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete, SYS_timerfd_create,
    SYS_timerfd_settime, SYS_timerfd_gettime, SYS_eventfd2, SYS_ppoll, SYS_pselect6,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    // The two ends of a socket pair.
    SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockname,
    SYS_getpeername, SYS_getsockopt, SYS_setsockopt,
    // Questions.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_getpgid, SYS_getsid, SYS_getrlimit,
    SYS_getrusage, SYS_getpriority, SYS_getrandom, SYS_getcpu, SYS_capget, SYS_uname, SYS_sysinfo,
    SYS_times, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_sched_getaffinity,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_max,
    SYS_sched_get_priority_min,
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_creat, SYS_mkdir, SYS_rmdir,
    SYS_mknod, SYS_unlink, SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_dup2, SYS_pipe,
    SYS_sendfile, SYS_fadvise64, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_getpgrp, SYS_time,
    SYS_alarm, SYS_pause, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
];
/// `renameat`, `sendfile` and `fadvise64`, which the `libc` crate does not name here.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[38, 71, 223];

#[rustfmt::skip]
pub const SIGNALLING: &[c_long] = &[
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
];
#[rustfmt::skip]
const ATTRIBUTES: &[c_long] = &[
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
];

/// Installs the filter on this process and all that it will start.
pub fn install(landlock_abi: u32) -> Result<(), rustix::io::Errno> {
    let mut key = [0; 8];
    rustix::rand::getrandom(&mut key, rustix::rand::GetRandomFlags::empty())?;
    KEY.store(u64::from_ne_bytes(key), Ordering::Relaxed);
    let mut code = program(landlock_abi);
    let program = sock_fprog {
        len: code.len() as u16,
        filter: code.as_mut_ptr(),
    };
    // Without this flag, older kernels slow a filtered process down with Spectre mitigations.
    let flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW as usize;
    let mode = SECCOMP_SET_MODE_FILTER as usize;
    // SAFETY: the program outlives the call, which copies it.
    unsafe { syscall(SYS_seccomp, [mode, flags, &raw const program as usize]) }.map(drop)
}

/// A filter that stops `calls` for the launcher: its number of instructions, and their bytes.
pub fn tracing(calls: &[c_long]) -> (u64, Vec<u8>) {
    let code = [
        load_word(0),
        when_any(&numbers(calls), finish(TRACE)),
        allow(),
    ]
    .concat();
    let bytes = |it: &sock_filter| {
        [
            &it.code.to_le_bytes()[..],
            &[it.jt, it.jf],
            &it.k.to_le_bytes(),
        ]
        .concat()
    };
    (code.len() as u64, code.iter().flat_map(bytes).collect())
}

fn program(landlock_abi: u32) -> Code {
    let namespaces = CLONE_NEWNS
        | CLONE_NEWCGROUP
        | CLONE_NEWUTS
        | CLONE_NEWIPC
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET;
    let ioctls =
        [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| request as i32);
    let prctls = [
        PR_SET_NAME,
        PR_GET_NAME,
        PR_SET_VMA,
        PR_SET_PDEATHSIG,
        PR_GET_DUMPABLE,
        PR_CAPBSET_READ,
        PR_SET_TIMERSLACK,
    ];
    // F_SETOWN and F_SETOWN_EX would send signals, and a lease would hold up other processes.
    let fcntls = [F_SETOWN, 15, F_SETLEASE, F_NOTIFY];
    let mut code = [
        load_word(4),
        unless(BPF_JEQ, AUDIT_ARCH, finish(SECCOMP_RET_KILL_PROCESS)),
        load_word(0),
    ]
    .concat();
    let mut add = |calls: &[c_long], rule: Code| code.extend(when_any(&numbers(calls), rule));
    let traced_before = |abi: u32| {
        if landlock_abi < abi {
            refuse(TRACE)
        } else {
            allow()
        }
    };
    add(&[SYS_openat], open_rule(2));
    add(&[SYS_mmap], mmap_rule());
    add(&[SYS_ioctl], choose(1, &ioctls, allow(), deny(ENOTTY)));
    add(&[SYS_fcntl], choose(1, &fcntls, deny(EPERM), allow()));
    add(&[SYS_prctl], choose(0, &prctls, allow(), deny(EINVAL)));
    let clone = [
        load(0),
        when(BPF_JSET, (namespaces | CLONE_UNTRACED) as u32, deny(EPERM)),
        // A `vfork` child is taken to have no memory of its own.
        mask((CLONE_VFORK | CLONE_VM) as u32),
        when(BPF_JEQ, CLONE_VFORK as u32, deny(EPERM)),
        allow(),
    ];
    add(&[SYS_clone], clone.concat());
    // A datagram socket could be pointed at any other.
    let connected = when_any(&[SOCK_STREAM, SOCK_SEQPACKET], allow());
    let pair = [load(1), mask(0xf), connected, deny(EACCES)].concat();
    add(&[SYS_socketpair], choose(0, &[AF_UNIX], pair, deny(EACCES)));
    let own = choose(1, &[0], allow(), deny(EPERM));
    add(&[SYS_setpriority], choose(0, &[0], own, deny(EPERM)));
    // A further filter can only deny more, as these flags ask for no listener.
    let flags = [ADDED_FILTER_FLAGS as i32];
    add(&[SYS_seccomp], choose(1, &flags, allow(), deny(EINVAL)));
    add(&[SYS_socket], deny(EACCES));
    add(&[SYS_fallocate], deny(EOPNOTSUPP));
    add(&[SYS_truncate], traced_before(FIRST_ABI_WITH_TRUNCATE));
    let on_itself = choose(0, &[0], allow(), refuse(TRACE));
    add(&[SYS_prlimit64, SYS_sched_setaffinity], on_itself);
    add(SIGNALLING, traced_before(FIRST_ABI_WITH_SIGNALS));
    add(&[SYS_fchmod, SYS_fchmodat, SYS_utimensat], refuse(TRACE));
    add(&[SYS_ptrace, SYS_fchown, SYS_fchownat], deny(EPERM));
    add(ATTRIBUTES, deny(EOPNOTSUPP));
    #[cfg(target_arch = "x86_64")]
    {
        add(&[SYS_open], open_rule(1));
        add(&[SYS_chmod], refuse(TRACE));
        add(&[SYS_chown, SYS_lchown], deny(EPERM));
    }
    // The kernel skips the filter for a call that is allowed whatever its arguments.
    let mut allowed = [ALLOWED, ALLOWED_HERE].concat();
    allowed.sort_unstable();
    code.extend(allow_runs(&allowed));
    code.extend(deny(ENOSYS));
    code
}

/// Allows the sorted calls, a run of neighbours at a time, and goes on for any other.
fn allow_runs(calls: &[c_long]) -> Code {
    let runs = calls.chunk_by(|call, next| call + 1 == *next);
    runs.flat_map(|run| {
        let (first, last) = (run[0] as u32, run[run.len() - 1] as u32);
        when(BPF_JGE, first, unless(BPF_JGT, last, allow()))
    })
    .collect()
}

fn open_rule(flags: u32) -> Code {
    // Any of these could be making a temporary file.
    let is_new = O_EXCL | O_TRUNC | (O_TMPFILE & !O_DIRECTORY);
    // Landlock checks nothing for access mode 3, and before ABI 3 lets a reader truncate.
    let unchecked = [O_ACCMODE, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC];
    [
        load(flags),
        mask((O_ACCMODE | O_TRUNC) as u32),
        when_any(&unchecked, deny(EACCES)),
        load(flags),
        when(BPF_JSET, is_new as u32, refuse(TRACE)),
        allow(),
    ]
    .concat()
}

fn mmap_rule() -> Code {
    [
        load(2),
        unless(BPF_JSET, PROT_WRITE as u32, allow()),
        load(1),
        when(BPF_JGE, WATCHED_ALLOCATION_BYTES, finish(TRACE)),
        load_high(1),
        when(BPF_JEQ, 0, allow()),
        finish(TRACE),
    ]
    .concat()
}

fn numbers(calls: &[c_long]) -> Vec<i32> {
    calls.iter().map(|&call| call as i32).collect()
}

/// `then` where an argument is one of `values`.
fn choose(argument: u32, values: &[i32], then: Code, otherwise: Code) -> Code {
    [load(argument), when_any(values, then), otherwise].concat()
}

fn allow() -> Code {
    finish(SECCOMP_RET_ALLOW)
}

fn deny(errno: i32) -> Code {
    refuse(SECCOMP_RET_ERRNO | errno as u32)
}

/// Takes `action`, unless the call carries the launcher's key.
fn refuse(action: u32) -> Code {
    let key = KEY.load(Ordering::Relaxed);
    let high_half = [load_high(5), when(BPF_JEQ, (key >> 32) as u32, allow())].concat();
    [
        load(5),
        when(BPF_JEQ, key as u32, high_half),
        finish(action),
    ]
    .concat()
}
