//! Which system calls are allowed, refused or brokered, and why.
//!
//! A call that no rule names is brokered, and the broker refuses what it does not know. That keeps
//! out memory that no process holds (memfd, System V). Calls whose arguments a filter cannot see
//! (`clone3`, `openat2`, io_uring) fail, as do all that later kernels add.
//!
//! A brokered call costs some 20 µs, so as few as possible are: those that open, change or run a
//! path, lock a file, aim at another process, allocate 1 GB or are refused.

use std::ffi::c_long;

use libc::*;

use super::groups::*;
use super::path_calls::{self, PathUse};
use super::rule::Action::{Allow, Broker, BrokerEvenWithKey, Fail, Kill, Pretend};
use super::rule::{Arg, Rule, Table, from, on};
use crate::policy::Policy;

/// The kernel refuses only allocations far above this.
pub const LARGE_ALLOCATION_BYTES: u32 = 1 << 30;
/// The number of a run's `FdChannel`: above those that programs pick, and within the smallest
/// table of descriptors.
pub const CHANNEL_FD: i32 = 47;
/// The flags of a filter that a program adds. They ask for no listener, so it can only deny more.
pub const ADDED_FILTER_FLAGS: u64 = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
/// The signals that a program expects while it works. Each can interrupt a call that waits for a
/// listener.
pub const EXPECTED_SIGNALS: [i32; 7] = [
    SIGCHLD, SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGIO,
];

/// From `pidfd_send_signal` on, calls are so new that libraries fall back to older ones.
const FIRST_NEW_CALL: u32 = 424;
const PR_GET_AUXV: i32 = 0x4155_5856;
pub(super) const SOCK_TYPE_MASK: i32 = 0xf;

/// These ask about a terminal, or concern the descriptor alone.
#[rustfmt::skip]
const HARMLESS_IOCTLS: [Ioctl; 7] = [TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX];
/// These concern the descriptor alone. Locks, leases and hints lie on a file that runs may share.
#[rustfmt::skip]
const HARMLESS_FCNTLS: [i32; 9] = [
    F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETPIPE_SZ, F_SETPIPE_SZ,
    F_GET_SEALS,
];
/// These concern the calling process alone, and gain it nothing.
#[rustfmt::skip]
const HARMLESS_PRCTLS: [i32; 16] = [
    PR_SET_NAME, PR_GET_NAME, PR_SET_VMA, PR_SET_PDEATHSIG, PR_GET_DUMPABLE, PR_CAPBSET_READ,
    PR_SET_TIMERSLACK, PR_GET_TIMERSLACK, PR_GET_PDEATHSIG, PR_GET_AUXV, PR_GET_NO_NEW_PRIVS,
    PR_SET_NO_NEW_PRIVS, PR_GET_SECCOMP, PR_GET_THP_DISABLE, PR_GET_CHILD_SUBREAPER,
    PR_SET_CHILD_SUBREAPER,
];
#[rustfmt::skip]
const NEW_NAMESPACES: i32 = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC
    | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

/// The filter of a confined program. `watched` are the calls that a limit of the machine's might
/// refuse. A process has one listener at most, so without ptrace this filter must broker them too.
pub fn confined(policy: Policy, watched: &[c_long]) -> Table {
    let mut rules = Vec::new();
    if policy.is_proxied() {
        rules.extend(for_proxy());
    }
    if policy.is_traced() {
        // A loop is not endless if a timer can end it.
        rules.push(on(SETTING_TIMER).always(Broker));
    } else {
        rules.extend(for_listener(policy, watched));
    }
    if policy.needs_fd_channel() {
        rules.extend(for_fd_channel());
    }
    with_common_rules(rules, policy)
}

/// The filter of a C or C++ compiler, in place of the shared one. Landlock confines it all the
/// same, and nobody asks what it was denied, so an open that only reads is not brokered.
pub fn compiler(policy: Policy) -> Table {
    let rules = vec![
        on(&[SYS_openat]).when(Arg(2).has_none(O_ACCMODE | O_CREAT | O_TRUNC), Allow),
        // These would raise its `StopLevel`.
        on(&[SYS_rt_sigaction, SYS_getuid, SYS_geteuid]).always(Allow),
    ];
    with_common_rules(rules, policy)
}

/// The filter with the sandbox off. It refuses nothing, and brokers what a tracer must know.
pub fn unconfined() -> Table {
    let rules = vec![
        on(&[SYS_clone])
            .when(Arg(0).has_any(CLONE_UNTRACED), Broker)
            .otherwise(Allow),
        on(&[SYS_ptrace]).always(Broker),
        broker_sigkill(&[SYS_tgkill], Arg(2)),
        broker_sigkill(SIGNALLING, Arg(1)),
    ];
    Table {
        foreign: Allow,
        rules,
        otherwise: Allow,
    }
}

/// A further filter, which shows these calls to a tracer.
pub fn watching(calls: &[c_long]) -> Table {
    Table {
        foreign: Allow,
        rules: vec![on(calls).always(Broker)],
        otherwise: Allow,
    }
}

/// Which further calls of a traced process are brokered. It starts with none, and the launcher has
/// it add a filter when the next level is needed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopLevel {
    #[default]
    Base,
    /// Also the opens that look like the dynamic loader's. This is needed from the first call of
    /// [`STARTING_RUNTIME`] on.
    Opens,
    /// Also the calls that only ask about a path, or return one. All of a run's processes need this
    /// once it uses its own `/tmp` or program folder.
    Paths,
}

impl StopLevel {
    pub fn calls(self) -> Vec<c_long> {
        let mut calls = Vec::new();
        if self >= Self::Opens {
            calls.extend(path_calls::with_use(PathUse::Open));
        }
        if self >= Self::Paths {
            calls.extend(path_calls::with_use(PathUse::Inspect));
            calls.push(SYS_getcwd);
        }
        calls
    }
}

/// Adds the rules that hold on every tier. The filter is read from the top, so the calls that
/// programs make most come first. The kernel skips it for a call that is always allowed.
pub(super) fn with_common_rules(mut rules: Vec<Rule>, policy: Policy) -> Table {
    rules.extend(frequent_calls());
    rules.extend(network());
    rules.extend(other_processes(policy));
    rules.extend(side_channels());
    rules.extend([
        on(&[SYS_seccomp])
            .when(Arg(1).is(ADDED_FILTER_FLAGS as i32), Allow)
            .otherwise(Fail(EINVAL)),
        // A fork of a warm parent is confined in this way. It can only deny more.
        on(&[SYS_landlock_restrict_self]).when(Arg(1).is(0), Allow),
        // It could fill the disk between two samples.
        on(&[SYS_fallocate]).always(Fail(EOPNOTSUPP)),
        on(OPTIONAL).always(Fail(ENOSYS)),
        #[cfg(target_arch = "x86_64")]
        open(SYS_open, Arg(1)),
        on(&[ALLOWED, ALLOWED_ON_THIS_ARCH].concat()).always(Allow),
        from(FIRST_NEW_CALL).always(Fail(ENOSYS)),
    ]);
    Table {
        foreign: Kill,
        rules,
        otherwise: Broker,
    }
}

fn frequent_calls() -> Vec<Rule> {
    vec![
        open(SYS_openat, Arg(2)),
        // This shows that a runtime is starting.
        on(&[SYS_rt_sigaction])
            .when(Arg(0).is(SIGPIPE), Broker)
            .otherwise(Allow),
        // A large allocation that the kernel refuses counts as running out of memory. The sixth
        // argument is an offset here, so it is never the key.
        on(&[SYS_mmap])
            .when(Arg(2).has_none(PROT_WRITE), Allow)
            .when(
                Arg(1).is_at_least(LARGE_ALLOCATION_BYTES),
                BrokerEvenWithKey,
            )
            .otherwise(Allow),
        on(&[SYS_ioctl])
            .when(
                Arg(1).is_any(&HARMLESS_IOCTLS.map(|request| request as i32)),
                Allow,
            )
            .otherwise(Fail(ENOTTY)),
        on(&[SYS_fcntl])
            .when(Arg(1).is_any(&HARMLESS_FCNTLS), Allow)
            .otherwise(Broker),
        on(&[SYS_prctl])
            .when(Arg(0).is_any(&HARMLESS_PRCTLS), Allow)
            // Sanitizers try these, and do as well without.
            .when(
                Arg(0).is_any(&[PR_SET_PTRACER, PR_SET_DUMPABLE]),
                Fail(EINVAL),
            )
            .otherwise(Broker),
        on(&[SYS_clone])
            .when(Arg(0).has_any(NEW_NAMESPACES), Fail(EPERM))
            // The child of a `vfork` is taken to have no memory of its own.
            .when(
                Arg(0).masked_is_any(CLONE_VFORK | CLONE_VM, &[CLONE_VFORK]),
                Fail(EPERM),
            )
            // The tracer takes this flag off, or the child would escape it.
            .when(Arg(0).has_any(CLONE_UNTRACED), Broker)
            .otherwise(Allow),
    ]
}

fn open(call: c_long, flags: Arg) -> Rule {
    // Landlock checks nothing for access mode 3, and before ABI 3 it lets a reader truncate.
    let unchecked = [O_ACCMODE, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC];
    let large_file = rustix::fs::OFlags::LARGEFILE.bits() as i32;
    on(&[call])
        .when(
            flags.masked_is_any(O_ACCMODE | O_TRUNC, &unchecked),
            Fail(EACCES),
        )
        .when(flags.has_any(O_PATH), Allow)
        // The dynamic loader opens in this way, and two stops would be a twentieth of a tiny case.
        .when(
            flags.masked_is_any(!large_file, &[O_RDONLY | O_CLOEXEC]),
            Allow,
        )
        .otherwise(Broker)
}

fn network() -> Vec<Rule> {
    let (domain, kind, protocol) = (Arg(0), Arg(1), Arg(2));
    let unix_stream = [
        domain.is(AF_UNIX),
        kind.masked_is_any(SOCK_TYPE_MASK, &[SOCK_STREAM, SOCK_SEQPACKET]),
    ];
    let tcp = [
        domain.is_any(&[AF_INET, AF_INET6]),
        protocol.is_any(&[0, IPPROTO_TCP]),
        kind.masked_is_any(SOCK_TYPE_MASK, &[SOCK_STREAM]),
    ];
    vec![
        // Libraries make a TCP socket only to see whether they can. It reaches nothing until it
        // connects or listens, whereas a datagram socket could be pointed at any other.
        on(&[SYS_socket, SYS_socketpair])
            .when_all(unix_stream, Allow)
            .when_all(tcp, Allow)
            .otherwise(Broker),
        // This flag connects a TCP socket.
        on(&[SYS_sendto, SYS_sendmmsg])
            .when(Arg(3).has_any(MSG_FASTOPEN), Broker)
            .otherwise(Allow),
        on(&[SYS_sendmsg])
            .when(Arg(2).has_any(MSG_FASTOPEN), Broker)
            .otherwise(Allow),
        // A protocol's option can send packets, and means nothing to a socket that never connects.
        on(&[SYS_setsockopt])
            .when(Arg(1).is(SOL_SOCKET), Allow)
            .otherwise(Pretend),
    ]
}

/// A call that names its process by 0 means the caller. The broker checks any other.
fn other_processes(policy: Policy) -> Vec<Rule> {
    let mut rules = vec![
        on(&[SYS_setpriority, SYS_getpriority])
            .when_all([Arg(0).is(PRIO_PROCESS as i32), Arg(1).is(0)], Allow)
            .otherwise(Broker),
        on(&[CHANGING_PROCESS, ASKING_ABOUT_PROCESS].concat())
            .when(Arg(0).is(0), Allow)
            .otherwise(Broker),
    ];
    if policy.scopes_signals() {
        // Runtimes signal their own threads all the time.
        rules.push(broker_sigkill(&[SYS_tgkill], Arg(2)));
    }
    rules
}

/// The launcher must tell a run's own `SIGKILL` from one that comes from outside.
fn broker_sigkill(calls: &[c_long], signal: Arg) -> Rule {
    on(calls).when(signal.is(SIGKILL), Broker).otherwise(Allow)
}

/// Ways for one run to leave a message for another.
fn side_channels() -> Vec<Rule> {
    vec![
        // One run could drop chosen pages from the kernel's cache, and another find out which.
        on(&[FADVISE]).always(Pretend),
        on(&[SYS_preadv2])
            .when(Arg(5).has_any(RWF_NOWAIT), Fail(EOPNOTSUPP))
            .otherwise(Allow),
        on(EXTENDED_ATTRIBUTES).always(Fail(EOPNOTSUPP)),
    ]
}

/// The proxy must see every call that takes a path.
fn for_proxy() -> Vec<Rule> {
    vec![
        // A further filter could keep a call from being brokered.
        on(&[SYS_seccomp]).always(Fail(EINVAL)),
        // These hold a pipe's lock, which could hold up the launcher.
        on(&[SYS_splice, SYS_tee, SENDFILE]).always(Fail(EINVAL)),
        // `fstat` is made in this way, and asking about a file needs no check.
        on(&[SYS_newfstatat])
            .when(Arg(3).has_any(AT_EMPTY_PATH), Allow)
            .otherwise(Broker),
        on(&[SYS_statx])
            .when(Arg(2).has_any(AT_EMPTY_PATH), Allow)
            .otherwise(Broker),
        on(&path_calls::with_use(PathUse::Open)).always(Broker),
        on(&path_calls::with_use(PathUse::Inspect)).always(Broker),
    ]
}

/// A program must keep its `FdChannel`, even if it closes all its descriptors.
fn for_fd_channel() -> Vec<Rule> {
    vec![
        // The launcher edits their results: a redirected path, and the channel among the
        // descriptors.
        on(&[SYS_getcwd, SYS_getdents64]).always(Broker),
        on(&[SYS_close_range]).always(Fail(ENOSYS)),
        on(&[SYS_close])
            .when(Arg(0).is(CHANNEL_FD), Pretend)
            .otherwise(Allow),
        on(&[SYS_fcntl, SYS_ioctl]).when(Arg(0).is(CHANNEL_FD), Pretend),
        on(REPLACING_DESCRIPTOR)
            .when(Arg(1).is(CHANNEL_FD), Broker)
            .otherwise(Allow),
    ]
}

/// Without ptrace, the launcher learns of a run only by its calls.
fn for_listener(policy: Policy, watched: &[c_long]) -> Vec<Rule> {
    let mut rules = Vec::new();
    if policy.checks_loaded_code() {
        rules.push(on(STARTING_LIBC).always(Broker));
    }
    // A signal can make a brokered call fail, so none is brokered without need.
    let mut watched = watched.to_vec();
    watched.retain(|call| !FORKING.contains(call));
    let signals = [&EXPECTED_SIGNALS[..], &[SIGPIPE]].concat();
    rules.extend([
        on(&[SYS_getuid, SYS_geteuid]).always(Allow),
        on(&[SYS_rt_sigaction])
            .when(Arg(0).is_any(&signals), Broker)
            .otherwise(Allow),
        on(&watched).always(Broker),
        // This is the last chance to read a process's CPU time and peak memory.
        on(&[SYS_exit_group]).always(Broker),
    ]);
    rules
}
