//! The system calls of 32-bit x86 code. Each falls under the rule of its 64-bit twin, which takes
//! the arguments that a rule tests in the same places.
//!
//! A call with no twin is refused. One is `socketcall`, whose arguments a filter cannot see.

use std::ffi::c_long;

use libc::*;

use crate::policy::linux::call::Call;
use crate::policy::linux::rule::Action::Allow;
use crate::policy::linux::rule::{Calls, Table};

pub const AUDIT_ARCH: u32 = 0x4000_0003;
/// A tracer sets this in the number of such a call, so that none is taken for a 64-bit one.
pub const MARK: c_long = 1 << 32;

/// What `fcntl64` adds to the three commands for locks, to take 64-bit offsets.
const WIDE_LOCKS: i32 = 7;

/// Each 64-bit call, with the numbers in `asm/unistd_32.h` of those that do the same. `ipc` stands
/// with `shmget`, and `set_thread_area` with `arch_prctl`.
#[rustfmt::skip]
const TWINS: &[(c_long, &[c_long])] = &[
    (SYS_accept4, &[364]), (SYS_access, &[33]), (SYS_alarm, &[27]),
    (SYS_arch_prctl, &[243, 244, 384]), (SYS_bind, &[361]), (SYS_brk, &[45]), (SYS_capget, &[184]),
    (SYS_chdir, &[12]), (SYS_chmod, &[15]), (SYS_chown, &[182, 212]),
    (SYS_clock_getres, &[266, 406]), (SYS_clock_gettime, &[265, 403]),
    (SYS_clock_nanosleep, &[267, 407]), (SYS_clone, &[120]), (SYS_close, &[6]),
    (SYS_close_range, &[436]), (SYS_connect, &[362]), (SYS_copy_file_range, &[377]),
    (SYS_creat, &[8]), (SYS_dup, &[41]), (SYS_dup2, &[63]), (SYS_dup3, &[330]),
    (SYS_epoll_create, &[254]), (SYS_epoll_create1, &[329]), (SYS_epoll_ctl, &[255]),
    (SYS_epoll_pwait, &[319]), (SYS_epoll_pwait2, &[441]), (SYS_epoll_wait, &[256]),
    (SYS_eventfd, &[323]), (SYS_eventfd2, &[328]), (SYS_execve, &[11]), (SYS_execveat, &[358]),
    (SYS_exit, &[1]), (SYS_exit_group, &[252]), (SYS_faccessat, &[307]), (SYS_faccessat2, &[439]),
    (SYS_fadvise64, &[250, 272]), (SYS_fallocate, &[324]), (SYS_fchdir, &[133]),
    (SYS_fchmod, &[94]), (SYS_fchmodat, &[306]), (SYS_fchown, &[95, 207]), (SYS_fchownat, &[298]),
    (SYS_fcntl, &[55, 221]), (SYS_fdatasync, &[148]), (SYS_fgetxattr, &[231]),
    (SYS_flistxattr, &[234]), (SYS_flock, &[143]), (SYS_fork, &[2]), (SYS_fsetxattr, &[228]),
    (SYS_fstat, &[108, 197]), (SYS_fstatfs, &[100, 269]), (SYS_fsync, &[118]),
    (SYS_ftruncate, &[93, 194]), (SYS_futex, &[240, 422]), (SYS_get_mempolicy, &[275]),
    (SYS_getcpu, &[318]), (SYS_getcwd, &[183]), (SYS_getdents, &[141]), (SYS_getdents64, &[220]),
    (SYS_getegid, &[50, 202]), (SYS_geteuid, &[49, 201]), (SYS_getgid, &[47, 200]),
    (SYS_getgroups, &[80, 205]), (SYS_getitimer, &[105]), (SYS_getpeername, &[368]),
    (SYS_getpgid, &[132]), (SYS_getpgrp, &[65]), (SYS_getpid, &[20]), (SYS_getppid, &[64]),
    (SYS_getpriority, &[96]), (SYS_getrandom, &[355]), (SYS_getresgid, &[171, 211]),
    (SYS_getresuid, &[165, 209]), (SYS_getrlimit, &[76, 191]), (SYS_getrusage, &[77]),
    (SYS_getsid, &[147]), (SYS_getsockname, &[367]), (SYS_getsockopt, &[365]), (SYS_gettid, &[224]),
    (SYS_gettimeofday, &[78]), (SYS_getuid, &[24, 199]), (SYS_getxattr, &[229]),
    (SYS_inotify_init1, &[332]), (SYS_ioctl, &[54]), (SYS_kill, &[37]), (SYS_lchown, &[16, 198]),
    (SYS_lgetxattr, &[230]), (SYS_link, &[9]), (SYS_linkat, &[303]), (SYS_listen, &[363]),
    (SYS_listxattr, &[232]), (SYS_llistxattr, &[233]), (SYS_lseek, &[19, 140]),
    (SYS_lsetxattr, &[227]), (SYS_lstat, &[107, 196]), (SYS_madvise, &[219]), (SYS_mbind, &[274]),
    (SYS_membarrier, &[375]), (SYS_memfd_create, &[356]), (SYS_mkdir, &[39]), (SYS_mkdirat, &[296]),
    (SYS_mknod, &[14]), (SYS_mknodat, &[297]), (SYS_mlock, &[150]), (SYS_mlock2, &[376]),
    (SYS_mlockall, &[152]), (SYS_mmap, &[90, 192]), (SYS_mprotect, &[125]), (SYS_mq_open, &[277]),
    (SYS_mremap, &[163]), (SYS_msgctl, &[402]), (SYS_msgget, &[399]), (SYS_msgrcv, &[401]),
    (SYS_msgsnd, &[400]), (SYS_msync, &[144]), (SYS_munlock, &[151]), (SYS_munlockall, &[153]),
    (SYS_munmap, &[91]), (SYS_name_to_handle_at, &[341]), (SYS_nanosleep, &[162]),
    (SYS_newfstatat, &[300]), (SYS_open, &[5]), (SYS_openat, &[295]), (SYS_pause, &[29]),
    (SYS_pipe, &[42]), (SYS_pipe2, &[331]), (SYS_pkey_alloc, &[381]), (SYS_poll, &[168]),
    (SYS_ppoll, &[309, 414]), (SYS_prctl, &[172]), (SYS_pread64, &[180]), (SYS_preadv, &[333]),
    (SYS_preadv2, &[378]), (SYS_prlimit64, &[340]), (SYS_pselect6, &[308, 413]),
    (SYS_ptrace, &[26]), (SYS_pwrite64, &[181]), (SYS_pwritev, &[334]), (SYS_pwritev2, &[379]),
    (SYS_read, &[3]), (SYS_readahead, &[225]), (SYS_readlink, &[85]), (SYS_readlinkat, &[305]),
    (SYS_readv, &[145]), (SYS_recvfrom, &[371]), (SYS_recvmmsg, &[337, 417]), (SYS_recvmsg, &[372]),
    (SYS_rename, &[38]), (SYS_renameat, &[302]), (SYS_renameat2, &[353]),
    (SYS_restart_syscall, &[0]), (SYS_rmdir, &[40]), (SYS_rseq, &[386]),
    (SYS_rt_sigaction, &[48, 67, 174]), (SYS_rt_sigpending, &[73, 176]),
    (SYS_rt_sigprocmask, &[126, 175]), (SYS_rt_sigqueueinfo, &[178]),
    (SYS_rt_sigreturn, &[119, 173]), (SYS_rt_sigsuspend, &[72, 179]),
    (SYS_rt_sigtimedwait, &[177, 421]), (SYS_rt_tgsigqueueinfo, &[335]),
    (SYS_sched_get_priority_max, &[159]), (SYS_sched_get_priority_min, &[160]),
    (SYS_sched_getaffinity, &[242]), (SYS_sched_getattr, &[352]), (SYS_sched_getparam, &[155]),
    (SYS_sched_getscheduler, &[157]), (SYS_sched_rr_get_interval, &[161, 423]),
    (SYS_sched_setaffinity, &[241]), (SYS_sched_yield, &[158]), (SYS_seccomp, &[354]),
    (SYS_select, &[82, 142]), (SYS_semctl, &[394]), (SYS_semget, &[393]), (SYS_semtimedop, &[420]),
    (SYS_sendfile, &[187, 239]), (SYS_sendmmsg, &[345]), (SYS_sendmsg, &[370]),
    (SYS_sendto, &[369]), (SYS_set_mempolicy, &[276]), (SYS_set_robust_list, &[311]),
    (SYS_set_tid_address, &[258]), (SYS_setgid, &[46, 214]), (SYS_setitimer, &[104]),
    (SYS_setpgid, &[57]), (SYS_setpriority, &[34, 97]), (SYS_setregid, &[71, 204]),
    (SYS_setresgid, &[170, 210]), (SYS_setresuid, &[164, 208]), (SYS_setreuid, &[70, 203]),
    (SYS_setrlimit, &[75]), (SYS_setsid, &[66]), (SYS_setsockopt, &[366]), (SYS_setuid, &[23, 213]),
    (SYS_setxattr, &[226]), (SYS_shmat, &[397]), (SYS_shmctl, &[396]), (SYS_shmdt, &[398]),
    (SYS_shmget, &[117, 395]), (SYS_shutdown, &[373]), (SYS_sigaltstack, &[186]),
    (SYS_signalfd4, &[327]), (SYS_socket, &[359]), (SYS_socketpair, &[360]), (SYS_splice, &[313]),
    (SYS_stat, &[106, 195]), (SYS_statfs, &[99, 268]), (SYS_statx, &[383]), (SYS_symlink, &[83]),
    (SYS_symlinkat, &[304]), (SYS_sysinfo, &[116]), (SYS_tee, &[315]), (SYS_tgkill, &[270]),
    (SYS_time, &[13]), (SYS_timer_create, &[259]), (SYS_timer_delete, &[263]),
    (SYS_timer_getoverrun, &[262]), (SYS_timer_gettime, &[261, 408]),
    (SYS_timer_settime, &[260, 409]), (SYS_timerfd_create, &[322]),
    (SYS_timerfd_gettime, &[326, 410]), (SYS_timerfd_settime, &[325, 411]), (SYS_times, &[43]),
    (SYS_tkill, &[238]), (SYS_truncate, &[92, 193]), (SYS_umask, &[60]), (SYS_uname, &[122]),
    (SYS_unlink, &[10]), (SYS_unlinkat, &[301]), (SYS_unshare, &[310]),
    (SYS_utimensat, &[30, 271, 320, 412]), (SYS_vfork, &[190]), (SYS_wait4, &[7, 114]),
    (SYS_waitid, &[284]), (SYS_write, &[4]), (SYS_writev, &[146]),
];

/// The same filter for 32-bit calls. It lets all others pass, as the native one decides those.
pub fn translate(mut table: Table) -> Table {
    table.foreign = Allow;
    for rule in &mut table.rules {
        // The newest calls have one number everywhere.
        if let Calls::These(calls) = &mut rule.calls {
            let twins = TWINS.iter().filter(|(native, _)| calls.contains(native));
            *calls = twins.flat_map(|(_, numbers)| *numbers).copied().collect();
        }
    }
    table
}

/// The 64-bit call that does the same as a marked one. None for any other call.
pub fn as_native(call: &Call) -> Option<Call> {
    let number = call.number ^ MARK;
    let &(native, _) = TWINS.iter().find(|(_, twins)| twins.contains(&number))?;
    let mut call = Call {
        number: native,
        args: call.args.map(|argument| u64::from(argument as u32)),
        ..*call
    };
    let narrow = call.int(1).wrapping_sub(WIDE_LOCKS);
    if native == SYS_fcntl && [F_GETLK, F_SETLK, F_SETLKW].contains(&narrow) {
        call.args[1] = narrow as u64;
    }
    Some(call)
}
