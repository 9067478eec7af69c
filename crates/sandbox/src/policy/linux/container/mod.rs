//! What a run in a container may do.
//!
//! The kernel's namespaces keep it apart, so it may use paths, sockets, signals and System V IPC
//! freely: they lead to nothing but its own. `calls` refuses what no namespace covers, and `i386`
//! applies the same rules to 32-bit code.
//!
//! Its root is new and read-only. That holds, each at its usual path:
//!
//! - what `files` lets any run read, and [`ALSO_READABLE`], all read-only and without the secrets;
//! - the folders that `files` lets it write, which lie on the grader's disk and are measured there;
//! - [`DEVICES`], terminals of its own, a read-only `/proc` of its own, and [`made_files`].

pub mod calls;
#[cfg(target_arch = "x86_64")]
pub mod i386;

use std::path::Path;

use libc::*;
use model::Bytes;

use crate::job::USER;

pub const NAMESPACES: i32 =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;

/// The run's user and group, which are the grader's outside. It is not 0, or `execve` would give a
/// program capabilities.
pub const USER_ID: u32 = 1000;
pub const HOST_NAME: &str = "autograde";

/// Outside a container, any link can be followed. Debian's `cc` and `java` lead through the first.
pub const ALSO_READABLE: [&str; 5] = [
    "/etc/alternatives",
    "/sbin",
    "/etc/protocols",
    "/etc/services",
    // `ps` looks here.
    "/sys/devices/system/node",
];

/// These are mounted read-only, which protects a device's mode and times, and lets it be written.
#[rustfmt::skip]
pub const DEVICES: [&str; 6] = [
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
];

/// Each link, with its target.
pub const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

/// All containers draw their terminals from one pool of the machine's.
pub const TERMINAL_OPTIONS: &str = "newinstance,ptmxmode=0666,mode=0620,max=32";

/// What stays visible in `/proc`, besides the run's processes. The rest tells of the whole machine,
/// and under root some of it would be readable without any capability.
#[rustfmt::skip]
pub const OPEN_IN_PROC: &[&str] = &[
    "self", "thread-self", "mounts", "net", "sysvipc", "sys", "tty",
    "cpuinfo", "filesystems", "loadavg", "meminfo", "stat", "uptime", "version",
];

/// A socket's buffers are memory that no process holds. They cannot grow much past this, so each
/// socket counts as this much.
pub const SOCKET_MEMORY: Bytes = Bytes::kib(256);
/// So few are not counted.
pub const FREE_SOCKETS: u64 = 32;

/// The least, the first and the largest size of a TCP socket's two buffers.
pub const NETWORK_SETTINGS: [(&str, &str); 2] = [
    ("/proc/sys/net/ipv4/tcp_rmem", "4096 131072 131072"),
    ("/proc/sys/net/ipv4/tcp_wmem", "4096 16384 131072"),
];
/// The loopback's usual packets are too large for those buffers, and would stall a transfer.
pub const PACKET_BYTES: i32 = 1500;

/// The files that stand in for the machine's, each with its content.
pub fn made_files(home: &Path) -> [(&'static str, String); 7] {
    let (id, home) = (USER_ID, home.display());
    let lookups = "passwd: files\ngroup: files\nhosts: files dns\n";
    [
        (
            "/etc/passwd",
            format!("{USER}:x:{id}:{id}:{USER}:{home}:/bin/sh\n"),
        ),
        ("/etc/group", format!("{USER}:x:{id}:\n")),
        ("/etc/hostname", format!("{HOST_NAME}\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n")),
        ("/etc/host.conf", String::new()),
        ("/etc/nsswitch.conf", lookups.to_owned()),
        // No route leads there, so asking for any other name fails at once, and shows as a denial.
        ("/etc/resolv.conf", "nameserver 192.0.2.1\n".to_owned()),
    ]
}
