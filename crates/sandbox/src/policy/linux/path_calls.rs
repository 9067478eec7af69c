//! The system calls that take paths, and what each does with them.

use std::ffi::c_long;

use libc::*;

use self::PathUse::*;
use super::groups::RENAMEAT;

pub struct PathCall {
    pub number: c_long,
    pub op: FileOp,
    /// There is at least one.
    pub paths: &'static [PathArgument],
}

/// What a call does, whichever of its variants a program makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileOp {
    Open,
    Stat,
    Statfs,
    Access,
    Readlink,
    Chdir,
    Execve,
    Mkdir,
    Mknod,
    /// ARM has only `unlinkat` for this.
    #[cfg_attr(target_arch = "aarch64", expect(dead_code))]
    Rmdir,
    Unlink,
    Symlink,
    Link,
    Rename,
    /// Landlock does not check all of these, so the launcher makes them on every tier.
    Set(Attribute),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Mode,
    Owner,
    Size,
    Times,
}

/// An argument that holds a path.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub index: usize,
    /// Whether the argument before it is the folder that a relative path starts from.
    pub has_folder: bool,
    pub usage: PathUse,
}

/// What a call does with one path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathUse {
    /// The flags in the next argument say which of the others it is.
    Open,
    /// Asks about the file, which is always allowed.
    Inspect,
    Enter,
    /// Stores the path in a new link.
    LinkTarget,
    Read,
    Execute,
    Connect,
    /// Changes the file, and fails if it is missing.
    Modify,
    /// Makes the file, and fails if it is there.
    Create,
    /// Makes or changes the file.
    Write,
}

#[rustfmt::skip]
const ON_EVERY_ARCH: &[PathCall] = &[
    call(SYS_openat, FileOp::Open, &[at(1, Open)]),
    call(SYS_newfstatat, FileOp::Stat, &[at(1, Inspect)]),
    call(SYS_statx, FileOp::Stat, &[at(1, Inspect)]),
    call(SYS_statfs, FileOp::Statfs, &[plain(0, Inspect)]),
    call(SYS_faccessat, FileOp::Access, &[at(1, Inspect)]),
    call(SYS_faccessat2, FileOp::Access, &[at(1, Inspect)]),
    call(SYS_readlinkat, FileOp::Readlink, &[at(1, Inspect)]),
    call(SYS_chdir, FileOp::Chdir, &[plain(0, Enter)]),
    call(SYS_execve, FileOp::Execve, &[plain(0, Execute)]),
    call(SYS_execveat, FileOp::Execve, &[at(1, Execute)]),
    call(SYS_mkdirat, FileOp::Mkdir, &[at(1, Create)]),
    call(SYS_mknodat, FileOp::Mknod, &[at(1, Create)]),
    call(SYS_unlinkat, FileOp::Unlink, &[at(1, Modify)]),
    call(SYS_symlinkat, FileOp::Symlink, &[plain(0, LinkTarget), at(2, Create)]),
    call(SYS_linkat, FileOp::Link, &[at(1, Modify), at(3, Create)]),
    call(RENAMEAT, FileOp::Rename, &[at(1, Modify), at(3, Write)]),
    call(SYS_renameat2, FileOp::Rename, &[at(1, Modify), at(3, Write)]),
    call(SYS_truncate, FileOp::Set(Attribute::Size), &[plain(0, Modify)]),
    call(SYS_fchmodat, FileOp::Set(Attribute::Mode), &[at(1, Modify)]),
    call(SYS_fchownat, FileOp::Set(Attribute::Owner), &[at(1, Modify)]),
    call(SYS_utimensat, FileOp::Set(Attribute::Times), &[at(1, Modify)]),
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ON_THIS_ARCH: &[PathCall] = &[
    call(SYS_open, FileOp::Open, &[plain(0, Open)]),
    call(SYS_creat, FileOp::Open, &[plain(0, Write)]),
    call(SYS_stat, FileOp::Stat, &[plain(0, Inspect)]),
    call(SYS_lstat, FileOp::Stat, &[plain(0, Inspect)]),
    call(SYS_access, FileOp::Access, &[plain(0, Inspect)]),
    call(SYS_readlink, FileOp::Readlink, &[plain(0, Inspect)]),
    call(SYS_mkdir, FileOp::Mkdir, &[plain(0, Create)]),
    call(SYS_mknod, FileOp::Mknod, &[plain(0, Create)]),
    call(SYS_rmdir, FileOp::Rmdir, &[plain(0, Modify)]),
    call(SYS_unlink, FileOp::Unlink, &[plain(0, Modify)]),
    call(SYS_symlink, FileOp::Symlink, &[plain(0, LinkTarget), plain(1, Create)]),
    call(SYS_link, FileOp::Link, &[plain(0, Modify), plain(1, Create)]),
    call(SYS_rename, FileOp::Rename, &[plain(0, Modify), plain(1, Write)]),
    call(SYS_chmod, FileOp::Set(Attribute::Mode), &[plain(0, Modify)]),
    call(SYS_chown, FileOp::Set(Attribute::Owner), &[plain(0, Modify)]),
    call(SYS_lchown, FileOp::Set(Attribute::Owner), &[plain(0, Modify)]),
];
#[cfg(target_arch = "aarch64")]
const ON_THIS_ARCH: &[PathCall] = &[];

const fn call(number: c_long, op: FileOp, paths: &'static [PathArgument]) -> PathCall {
    PathCall { number, op, paths }
}

const fn plain(index: usize, usage: PathUse) -> PathArgument {
    PathArgument {
        index,
        has_folder: false,
        usage,
    }
}

const fn at(index: usize, usage: PathUse) -> PathArgument {
    PathArgument {
        index,
        has_folder: true,
        usage,
    }
}

fn all() -> impl Iterator<Item = &'static PathCall> {
    ON_EVERY_ARCH.iter().chain(ON_THIS_ARCH)
}

pub fn numbers() -> Vec<c_long> {
    all().map(|call| call.number).collect()
}

/// The numbers of the calls that use their first path in this way.
pub fn with_use(usage: PathUse) -> Vec<c_long> {
    all()
        .filter(|call| call.first_path().usage == usage)
        .map(|call| call.number)
        .collect()
}

impl PathCall {
    pub fn find(number: c_long) -> Option<&'static Self> {
        all().find(|call| call.number == number)
    }

    pub fn first_path(&self) -> PathArgument {
        self.paths[0]
    }
}

impl FileOp {
    /// Whether it acts on a link itself, and not on the link's target.
    pub fn acts_on_link(self) -> bool {
        matches!(self, Self::Unlink | Self::Rename | Self::Link)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Stat => "stat",
            Self::Statfs => "statfs",
            Self::Access => "access",
            Self::Readlink => "readlink",
            Self::Chdir => "chdir",
            Self::Execve => "execve",
            Self::Mkdir => "mkdir",
            Self::Mknod => "mknod",
            Self::Rmdir => "rmdir",
            Self::Unlink => "unlink",
            Self::Symlink => "symlink",
            Self::Link => "link",
            Self::Rename => "rename",
            Self::Set(Attribute::Mode) => "chmod",
            Self::Set(Attribute::Owner) => "chown",
            Self::Set(Attribute::Size) => "truncate",
            Self::Set(Attribute::Times) => "utimensat",
        }
    }
}

impl PathUse {
    pub fn of_open(flags: i32) -> Self {
        if flags & O_PATH != 0 {
            Inspect
        } else if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL {
            Create
        } else if flags & O_CREAT != 0 {
            Write
        } else if flags & O_ACCMODE != O_RDONLY {
            Modify
        } else {
            Read
        }
    }

    pub fn creates(self) -> bool {
        matches!(self, Create | Write)
    }

    pub fn writes(self) -> bool {
        matches!(self, Create | Write | Modify)
    }
}
