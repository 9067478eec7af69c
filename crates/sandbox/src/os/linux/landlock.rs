//! Landlock's system calls. The numbers are those of `linux/landlock.h`.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::Errno;

use super::pinned::Pinned;
use super::syscall::syscall;
use crate::policy::FIRST_ABI_WITH_SCOPES;

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const MAKE_CHAR: u64 = 1 << 6;
const MAKE_BLOCK: u64 = 1 << 11;
const REFER: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const RIGHTS_OF_ABI_1: u64 = (1 << 13) - 1;
/// The others apply to folders alone.
const RIGHTS_ON_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;

const SCOPE_SOCKETS_AND_SIGNALS: u64 = 0b11;
const CREATE_RULESET_VERSION: usize = 1;
const RULE_PATH_BENEATH: usize = 1;

#[derive(Clone, Copy)]
pub enum Access {
    List,
    /// List, read and execute.
    Read,
    /// All but making a device.
    Write,
}

/// `struct landlock_ruleset_attr`.
#[repr(C)]
struct RulesetAttributes {
    handled_access_fs: u64,
    handled_access_net: u64,
    scoped: u64,
}

/// `struct landlock_path_beneath_attr`.
#[repr(C, packed)]
struct PathBeneath {
    allowed_access: u64,
    parent_fd: RawFd,
}

/// The highest ABI up to `most` whose features work. RHEL 9 claims more than it has.
pub fn highest_abi(most: u32) -> Option<u32> {
    let args = [0, 0, CREATE_RULESET_VERSION];
    // SAFETY: with the version flag, the call reads no memory.
    let claimed = unsafe { syscall(libc::SYS_landlock_create_ruleset, args) }.ok()?;
    (1..=most.min(claimed as u32)).rfind(|&abi| Ruleset::new(abi).is_ok())
}

pub struct Ruleset {
    descriptor: OwnedFd,
    /// The rights that are denied where no rule allows them.
    handled: u64,
}

impl Ruleset {
    pub fn new(abi: u32) -> Result<Self, Errno> {
        // Later ABIs add sockets and ioctls, which seccomp denies.
        let handled = match abi {
            ..=1 => RIGHTS_OF_ABI_1,
            2 => RIGHTS_OF_ABI_1 | REFER,
            3.. => RIGHTS_OF_ABI_1 | REFER | TRUNCATE,
        };
        let scoped = if abi >= FIRST_ABI_WITH_SCOPES {
            SCOPE_SOCKETS_AND_SIGNALS
        } else {
            0
        };
        let attributes = RulesetAttributes {
            handled_access_fs: handled,
            handled_access_net: 0,
            scoped,
        };
        let args = [&raw const attributes as usize, size_of_val(&attributes), 0];
        // SAFETY: older kernels accept the longer structure while its tail is zero, and the new
        // descriptor has no other owner.
        let descriptor = unsafe {
            OwnedFd::from_raw_fd(syscall(libc::SYS_landlock_create_ruleset, args)? as RawFd)
        };
        Ok(Self {
            descriptor,
            handled,
        })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }

    pub fn allow(&self, file: &Pinned, access: Access) -> Result<(), Errno> {
        let mut rights = match access {
            Access::List => READ_DIR,
            Access::Read => READ_DIR | READ_FILE | EXECUTE,
            Access::Write => self.handled & !(MAKE_CHAR | MAKE_BLOCK),
        };
        if !file.kind()?.is_dir() {
            rights &= RIGHTS_ON_FILES;
        }
        let rule = PathBeneath {
            allowed_access: rights,
            parent_fd: file.descriptor(),
        };
        let args = [
            self.descriptor.as_raw_fd() as usize,
            RULE_PATH_BENEATH,
            &raw const rule as usize,
            0,
        ];
        // SAFETY: the rule has the layout that its type asks for, and outlives the call.
        unsafe { syscall(libc::SYS_landlock_add_rule, args) }.map(drop)
    }
}
