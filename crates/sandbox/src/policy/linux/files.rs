//! Which files a program may use.
//!
//! It may write its working folder, its own copies of [`PRIVATE_FOLDERS`] and of its program's
//! folder, and [`WRITABLE_DEVICES`]. It may also read and run [`SYSTEM`] and what its job names,
//! except for the secrets that lie in those. All else is denied.

/// Not all of `/usr`, `/etc` or `/opt`, as courses keep things in `/usr/src` and the like.
#[rustfmt::skip]
pub const SYSTEM: &[&str] = &[
    "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/include",
    "/usr/share",
    "/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/usr/local/libexec",
    "/usr/local/include",
    "/bin", "/lib", "/lib32", "/lib64", "/nix/store",
    "/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/locale.alias", "/etc/mime.types",
    "/etc/ssl/openssl.cnf", "/etc/fonts", "/var/cache/fontconfig", "/usr/local/share/fonts",
    "/dev/random", "/dev/urandom",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
];

pub const WRITABLE_DEVICES: [&str; 2] = ["/dev/null", "/dev/zero"];

/// Runs would share these, so each run gets empty ones of its own.
pub const PRIVATE_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// The files of its `/proc` folder that the first process reads itself, and not as a copy. The
/// folder of a process outside the run is closed, as it could tell the grader's command line.
pub const LIVE_PROC_FILES: [&str; 3] = ["maps", "stat", "status"];

/// What a process can get a copy of, from the `/proc` folder of any process of its run.
#[rustfmt::skip]
pub const COPIED_PROC_FILES: &[&str] = &[
    "auxv", "cgroup", "children", "cmdline", "comm", "environ", "io", "limits", "maps", "mountinfo",
    "mounts", "numa_maps", "oom_score", "oom_score_adj", "sched", "schedstat", "smaps",
    "smaps_rollup", "stat", "statm", "status", "wchan",
];

/// What the proxy refuses even in a run's own `/proc` folders. `net` names the sockets of all runs,
/// and `pagemap` tells of pages that they share.
pub const CLOSED_PROC_FILES: [&str; 3] = ["mem", "net", "pagemap"];

/// Where the machine keeps the settings that libraries look at. They are denied, but a run whose
/// output nobody sees may get copies of those that every user can read.
pub const MACHINE_SETTINGS: [&str; 4] = ["/etc", "/proc", "/sys", "/var/cache"];

/// The same below a prefix that programs are installed in, such as `/usr/local` or conda's.
pub const PREFIX_SETTINGS: [&str; 5] = ["etc", "share", "var/cache", "ssl", "fonts"];

/// These are denied, but that is not noted. The C library, `ls` and the JVM try them whatever they
/// run, and do as well without. Noting them would have most failures run twice.
#[rustfmt::skip]
pub const DENIED_SILENTLY: &[&str] = &[
    "/etc/inputrc", "/etc/nsswitch.conf", "/etc/selinux", "/run/nscd", "/run/systemd",
    "/proc/filesystems", "/proc/mounts", "/proc/net/if_inet6", "/proc/sys/vm",
    "/proc/sys/kernel/ngroups_max", "/proc/sys/kernel/cap_last_cap", "/proc/sys/crypto",
    "/sys/fs/cgroup", "/sys/fs/selinux", "/sys/kernel/mm",
];
