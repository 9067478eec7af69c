//! The security policy: what a confined program may do, and why. This module only states it, and
//! the mechanisms in `os` enforce it. An audit starts here.
//!
//! | Question | Stated in | Enforced by |
//! |---|---|---|
//! | What does each tier change? | [`Policy::of`] | All of the below |
//! | Which system calls are allowed, refused or brokered? | `linux::syscalls` | The seccomp filter |
//! | What becomes of a brokered call? | `linux::brokered` | The broker, for the tracer or the listener |
//! | Which files may be read and written? | `linux::files` | Landlock, or the proxy |
//! | The same on macOS | `macos` | Seatbelt |
//! | What differs in a container? | `linux::container` | The kernel's namespaces, and its own filter |
//!
//! `docs/reference/sandbox.md` tells users what follows from it.

#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(any(target_os = "macos", test))]
pub mod macos;

use model::{Protection, Tier};

/// From this Landlock ABI on, a file can be moved from one folder into another.
pub const FIRST_ABI_WITH_MOVES: u32 = 2;
/// From this Landlock ABI on, signals and abstract sockets can be kept within a run.
pub const FIRST_ABI_WITH_SCOPES: u32 = 6;

/// What checks a program's use of files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileGuard {
    /// The call goes ahead, and the kernel checks it.
    Landlock,
    /// The launcher makes the call for the program. To check a path and then let the call go ahead
    /// would be a race. A second user would not do either: it could read world-readable answers,
    /// and could not reach a toolchain in root's home. Containers deny namespaces.
    Proxy,
    Seatbelt,
    /// The run has a root of its own, which holds only what it may use.
    Mounts,
}

/// How the launcher learns what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supervision {
    /// It sees each process start and end, and can change a call and see its result.
    Ptrace,
    /// It can answer a call or let it go ahead, and polls for processes.
    Notifications,
    /// It sees no call, and polls for processes.
    Polling,
}

/// The means that confine a launcher's programs. The mechanisms ask this, and never the tier.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub files: FileGuard,
    pub supervision: Supervision,
    /// Where there is Landlock, it is applied even behind the proxy.
    pub landlock_abi: Option<u32>,
}

impl Policy {
    /// Of a job in a container, on any tier.
    pub const CONTAINER: Self = Self {
        files: FileGuard::Mounts,
        supervision: Supervision::Ptrace,
        landlock_abi: None,
    };

    /// None with the sandbox off.
    pub fn of(protection: Protection) -> Option<Self> {
        let (files, supervision) = match protection.tier? {
            Tier::Landlock => (FileGuard::Landlock, Supervision::Ptrace),
            // Without ptrace, only the proxy can lead a path to the run's own `/tmp`.
            Tier::LandlockUntraced => (FileGuard::Proxy, Supervision::Notifications),
            // The program's memory cannot be read, so the proxy would not know the paths.
            Tier::LandlockBlind => (FileGuard::Landlock, Supervision::Notifications),
            Tier::Seatbelt => (FileGuard::Seatbelt, Supervision::Polling),
            Tier::Launcher => (FileGuard::Proxy, Supervision::Ptrace),
            Tier::LauncherUntraced => (FileGuard::Proxy, Supervision::Notifications),
        };
        Some(Self {
            files,
            supervision,
            landlock_abi: protection.landlock_abi,
        })
    }

    pub fn is_traced(self) -> bool {
        self.supervision == Supervision::Ptrace
    }

    pub(crate) fn is_proxied(self) -> bool {
        self.files == FileGuard::Proxy
    }

    /// Whether the launcher can read the paths that a program passes. If not, a run has no `/tmp`
    /// of its own, and a denial can go unseen.
    pub(crate) fn sees_paths(self) -> bool {
        self.is_traced() || self.is_proxied()
    }

    /// Whether programs inherit one filter from the launcher, which saves a third of a tiny case.
    /// A listener belongs to one run, and the proxy's filter would stop the launcher's own calls.
    pub(crate) fn shares_filter(self) -> bool {
        self.is_traced() && !self.is_proxied()
    }

    /// Whether a job may be a fork of a warm parent. That inherits the filter, and the tracer has it
    /// take on the job's own Landlock rules.
    pub(crate) fn allows_warm_start(self) -> bool {
        self.shares_filter()
    }

    /// Whether a program gets the files that the proxy opens through a socket. A listener has a
    /// request of its own for that.
    pub(crate) fn needs_fd_channel(self) -> bool {
        self.is_traced() && self.is_proxied()
    }

    /// Whether a program reads copies of most files in its `/proc` folder. Otherwise the proxy
    /// checks each one, or no path can be changed to lead to a copy.
    pub(crate) fn copies_proc_files(self) -> bool {
        self.is_traced() && !self.is_proxied()
    }

    /// Whether the launcher checks what `execve` has loaded. Without Landlock, a race can get it
    /// past the check of its path, and a program can name any loader.
    pub(crate) fn checks_loaded_code(self) -> bool {
        self.landlock_abi.is_none()
    }

    /// Whether the kernel keeps a run's signals within the run.
    pub(crate) fn scopes_signals(self) -> bool {
        self.landlock_abi >= Some(FIRST_ABI_WITH_SCOPES)
    }

    /// Whether a program can move a file from one of its folders into another.
    pub(crate) fn allows_moves(self) -> bool {
        self.landlock_abi >= Some(FIRST_ABI_WITH_MOVES) || self.is_proxied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_describe_each_tier_as_it_is_enforced() {
        for tier in [
            Tier::Landlock,
            Tier::LandlockUntraced,
            Tier::LandlockBlind,
            Tier::Seatbelt,
            Tier::Launcher,
            Tier::LauncherUntraced,
        ] {
            let policy = Policy::of(Protection::by(tier, None)).unwrap();
            assert_eq!(policy.is_traced(), tier.is_traced(), "{tier:?}");
            assert_eq!(policy.sees_paths(), !tier.denies_unseen(), "{tier:?}");
        }
    }
}
