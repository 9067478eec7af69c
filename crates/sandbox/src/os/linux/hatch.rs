//! Hands descriptors to a traced program, on any kernel.

use std::os::fd::{AsFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::RecvFlags;

use super::caller::Caller;
use super::filter::HATCH;
use super::tracee::Tracee;
use crate::wire;

/// A pair of sockets through which a run gets the files that are opened for it.
pub struct Hatch {
    pub ours: OwnedFd,
    /// Each of the run's processes has it as [`HATCH`].
    pub theirs: OwnedFd,
}

impl Hatch {
    pub fn put(&self, file: &OwnedFd) -> Result<(), Errno> {
        // A thread may have been killed before it took its own.
        while matches!(
            rustix::net::recv(&self.theirs, &mut [0], RecvFlags::DONTWAIT),
            Ok((1.., _))
        ) {}
        wire::send_with(self.ours.as_fd(), b"f", &[file.as_fd()])?;
        Ok(())
    }

    /// Calls it `..` in a list of descriptors, which `closefrom` reads until it is empty.
    pub fn hide(task: Tracee, list: u64, length: i64) -> Option<()> {
        // The name follows the type, which is a link's.
        let entry = [&[libc::DT_LNK], HATCH.to_string().as_bytes(), b"\0"].concat();
        let at = memchr::memmem::find(&task.read(list, length.try_into().ok()?).ok()?, &entry)?;
        task.write(list + at as u64 + 1, b"..").ok()
    }
}
