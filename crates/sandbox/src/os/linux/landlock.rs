//! Landlock's calls. The numbers are those of `linux/landlock.h`.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::Errno;

use super::pinned::Pinned;
use super::syscall::syscall;

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
pub const READ_DIR: u64 = 1 << 3;
const MAKE_DEVICE: u64 = 1 << 6 | 1 << 11;
const TRUNCATE: u64 = 1 << 14;
const FOR_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
const SCOPE_SOCKETS_AND_SIGNALS: u64 = 0b11;

pub const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
pub const WRITE: u64 = !MAKE_DEVICE;

pub const FIRST_ABI_WITH_MOVES: u32 = 2;
const FIRST_ABI_WITH_TRUNCATE: u32 = 3;
pub const FIRST_ABI_WITH_SIGNALS: u32 = 6;

/// The highest ABI up to `most` whose features work. RHEL 9 claims more than it has.
pub fn abi(most: u32) -> Option<u32> {
    // SAFETY: with the version flag, the call reads no memory.
    let claimed = unsafe { syscall(libc::SYS_landlock_create_ruleset, [0, 0, 1]) }.ok()?;
    (1..=most.min(claimed as u32)).rfind(|&abi| Ruleset::new(abi).is_ok())
}

pub struct Ruleset {
    descriptor: OwnedFd,
    handled: u64,
}

impl Ruleset {
    pub fn new(abi: u32) -> Result<Self, Errno> {
        // ABI 2 adds moving between folders, and 3 truncation. Seccomp denies sockets and ioctls.
        let handled = (1 << (12 + abi.min(FIRST_ABI_WITH_TRUNCATE))) - 1;
        let scoped = SCOPE_SOCKETS_AND_SIGNALS * u64::from(abi >= FIRST_ABI_WITH_SIGNALS);
        let attributes = [handled, 0, scoped];
        // SAFETY: older kernels accept the longer structure while its tail is zero, and the new
        // descriptor has no other owner.
        let descriptor = unsafe {
            let args = [attributes.as_ptr() as usize, size_of_val(&attributes), 0];
            OwnedFd::from_raw_fd(syscall(libc::SYS_landlock_create_ruleset, args)? as RawFd)
        };
        Ok(Self {
            descriptor,
            handled,
        })
    }

    pub fn descriptor(&self) -> RawFd {
        self.descriptor.as_raw_fd()
    }

    pub fn allow(&self, file: &Pinned, access: u64) -> Result<(), Errno> {
        #[repr(C, packed)]
        struct PathBeneath(u64, RawFd);

        let possible = self.handled
            & if file.kind()?.is_dir() {
                u64::MAX
            } else {
                FOR_FILES
            };
        let rule = PathBeneath(access & possible, file.descriptor());
        let args = [self.descriptor() as usize, 1, &raw const rule as usize, 0];
        // SAFETY: the rule has the layout of `landlock_path_beneath_attr`, which is rule type 1.
        unsafe { syscall(libc::SYS_landlock_add_rule, args) }.map(drop)
    }
}
