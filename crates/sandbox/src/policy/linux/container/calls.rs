//! The system calls of a run in a container.
//!
//! These rules come before those of `syscalls`, which decide the rest. So mounts, new namespaces,
//! keys, `memfd_create` and io_uring stay refused. So do inotify and POSIX message queues, whose
//! quotas all of a user's runs would share.

use std::ffi::c_long;

use libc::*;

use crate::policy::Policy;
use crate::policy::linux::groups::*;
use crate::policy::linux::path_calls::{self, PathUse};
use crate::policy::linux::rule::Action::{Allow, Broker, Pretend};
use crate::policy::linux::rule::{Arg, Rule, Table, on};
use crate::policy::linux::syscalls::{SOCK_TYPE_MASK, watching, with_common_rules};

/// These reach only what lies in the run's namespaces.
#[rustfmt::skip]
const CONTAINED: &[c_long] = &[
    SYS_fchmod, SYS_fchown,
    SYS_bind, SYS_listen, SYS_connect, SYS_sendto, SYS_sendmsg, SYS_sendmmsg,
    SYS_shmget, SYS_shmat, SYS_shmdt, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl,
    SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl,
    SYS_setpriority, SYS_getpriority, SYS_getuid, SYS_geteuid, SYS_rt_sigaction,
];

/// These use a terminal, and every terminal is the run's own. Changing its line discipline could
/// load a kernel module, and is not among them.
#[rustfmt::skip]
const TERMINAL_IOCTLS: &[Ioctl] = &[
    TCSETS, TCSETSW, TCSETSF, TCSETS2, TCSETSW2, TCSETSF2, TCSBRK, TCXONC, TCFLSH, TIOCSWINSZ,
    TIOCSCTTY, TIOCNOTTY, TIOCGPGRP, TIOCSPGRP, TIOCGSID, TIOCOUTQ, TIOCPKT, TIOCSIG,
    TIOCGPTN, TIOCSPTLCK, TIOCGPTPEER,
];
/// These ask about the loopback.
#[rustfmt::skip]
const NETWORK_IOCTLS: &[c_ulong] = &[
    SIOCGIFNAME, SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFBRDADDR, SIOCGIFNETMASK, SIOCGIFMTU,
    SIOCGIFHWADDR, SIOCGIFINDEX,
];

/// The filter of a program in a container. If it `notes_paths`, the launcher sees each file that is
/// opened or run, only to note those that the container lacks.
pub fn native(notes_paths: bool) -> Table {
    let mut rules = Vec::new();
    if notes_paths {
        let calls = [PathUse::Open, PathUse::Execute].map(path_calls::with_use);
        rules.push(on(&calls.concat()).always(Broker));
    }
    let terminal = TERMINAL_IOCTLS.iter().map(|&request| request as i32);
    let network = NETWORK_IOCTLS.iter().map(|&request| request as i32);
    let ioctls = Vec::from_iter(terminal.chain(network));
    rules.extend([
        on(&path_calls::numbers()).always(Allow),
        on(&[CONTAINED, CHANGING_PROCESS, ASKING_ABOUT_PROCESS].concat()).always(Allow),
        signals(&[SYS_tgkill, SYS_rt_tgsigqueueinfo], Arg(2)),
        signals(SIGNALLING, Arg(1)),
        on(&[SYS_ioctl]).when(Arg(1).is_any(&ioctls), Allow),
        on(&[SYS_fcntl]).when(Arg(1).is_any(&[F_SETOWN, F_GETOWN]), Allow),
    ]);
    rules.extend(sockets());
    with_common_rules(rules, Policy::CONTAINER)
}

/// The tracer lets go of a stopped process, and must be back before that wakes or ends.
fn signals(calls: &[c_long], signal: Arg) -> Rule {
    on(calls)
        .when(signal.is_any(&[SIGKILL, SIGCONT]), Broker)
        .otherwise(Allow)
}

/// A further filter. A brokered call fails while a process has no tracer, so this keeps one that
/// has been let go from starting another.
pub fn forking() -> Table {
    watching(FORKING)
}

fn sockets() -> [Rule; 2] {
    let (domain, kind, protocol) = (Arg(0), Arg(1), Arg(2));
    let internet = [
        domain.is_any(&[AF_INET, AF_INET6]),
        kind.masked_is_any(SOCK_TYPE_MASK, &[SOCK_STREAM, SOCK_DGRAM]),
        protocol.is_any(&[0, IPPROTO_TCP, IPPROTO_UDP]),
    ];
    // These list the run's own addresses and sockets.
    let netlink = [
        domain.is(AF_NETLINK),
        protocol.is_any(&[NETLINK_ROUTE, NETLINK_SOCK_DIAG]),
    ];
    let (level, option) = (Arg(1), Arg(2));
    let buffer_size = [level.is(SOL_SOCKET), option.is_any(&[SO_SNDBUF, SO_RCVBUF])];
    // A protocol's module could be loaded in this way.
    let module = [
        level.is(IPPROTO_TCP),
        option.is_any(&[TCP_ULP, TCP_CONGESTION]),
    ];
    [
        // Some other families, such as `AF_VSOCK`, know no namespaces.
        on(&[SYS_socket, SYS_socketpair])
            .when(domain.is(AF_UNIX), Allow)
            .when_all(internet, Allow)
            .when_all(netlink, Allow)
            .otherwise(Broker),
        on(&[SYS_setsockopt])
            .when_all(buffer_size, Pretend)
            .when_all(module, Pretend)
            .otherwise(Allow),
    ]
}
