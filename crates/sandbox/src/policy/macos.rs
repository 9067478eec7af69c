//! The policy on macOS, as the parts of a Seatbelt profile.
//!
//! A program may read and run [`SYSTEM`] and what its job names, except for the secrets that lie in
//! those. In its working folder it may also make [`WRITES`] and use Unix sockets.

/// Not all of `/System`, as the users' disk is mounted inside it.
#[rustfmt::skip]
pub const SYSTEM: &[&str] = &[
    "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share",
    "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
    "/Library/Developer/CommandLineTools", "/Applications/Xcode.app",
    "/Library/Preferences/com.apple.dt.Xcode.plist", "/private/var/db/xcode_select_link",
    "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld",
    "/private/etc/ssl/openssl.cnf",
    "/dev/random", "/dev/urandom",
];

/// What holds for every job. `default` leaves out the operations of the second denial, and the
/// loader opens `/`.
pub const BASE: &str = r#"(version 1)
(deny default)
(deny process-info* nvram* iokit-get-properties)
(allow process-fork file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "sysctl.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.secure_kernel"
    "kern.usrstack64" "kern.version" "vm.loadavg"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// A file's flags are left out, as they could keep it from being removed.
pub const WRITES: &str = "file-write-create file-write-data file-write-unlink file-write-mode \
    file-write-times file-write-xattr";
