//! What the broker wants done with a call.

use std::os::fd::OwnedFd;

use rustix::io::Errno;

pub enum Decision {
    /// The call goes ahead as it is.
    Continue,
    /// The call goes ahead with the arguments at these indexes changed, and the launcher sees its
    /// result. Only a tracer can do this.
    Rewrite(Vec<(usize, Argument)>),
    /// The call is skipped, and returns this.
    Return(Result<usize, Errno>),
    /// The call is skipped, and returns a descriptor of this file.
    ReturnFile { file: OwnedFd, closes_on_exec: bool },
    /// The call waits, and is decided again once something else has happened.
    Retry,
}

pub enum Argument {
    Number(u64),
    /// The address of a copy of these.
    Bytes(Vec<u8>),
}

impl Decision {
    pub const SUCCEED: Self = Self::Return(Ok(0));

    pub fn fail(error: Errno) -> Self {
        Self::Return(Err(error))
    }

    /// The call goes ahead as it is, and the tracer sees its result.
    pub(crate) fn watch_result() -> Self {
        Self::Rewrite(Vec::new())
    }
}
