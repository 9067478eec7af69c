//! Passes descriptors to a traced program, on any kernel. The launcher sends a file through a
//! socket, and turns the program's `open` into a `recvmsg`.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use crate::os::linux::caller::Caller;
use crate::os::linux::tracee::{SpareStack, Tracee};
use crate::policy::linux::syscalls::CHANNEL_FD;
use crate::wire;

/// A control message is a `cmsghdr`, which starts with its length, and then the descriptors.
const DESCRIPTOR_OFFSET: u64 = 16;
const CONTROL_BYTES: u64 = DESCRIPTOR_OFFSET + (wire::MAX_FILES as u64 * 4).next_multiple_of(8);

/// A pair of sockets through which a run gets the files that are opened for it.
pub struct FdChannel {
    pub ours: OwnedFd,
    /// Each of the run's processes has it as [`CHANNEL_FD`].
    pub theirs: OwnedFd,
}

/// A `recvmsg` that takes one message from the channel.
pub struct Receipt {
    pub args: [u64; 3],
    /// Where the kernel will put the control message.
    pub control_address: u64,
}

impl FdChannel {
    pub fn send(&self, files: &[BorrowedFd<'_>]) -> Result<(), Errno> {
        // A thread may have been killed before it took its own.
        while let Ok((1.., _)) = recv(&self.theirs, &mut [0], RecvFlags::DONTWAIT) {}
        wire::send_some(self.ours.as_fd(), b"f", files)?;
        Ok(())
    }

    /// Writes the structures of a `recvmsg` into the program's memory.
    pub fn prepare_receipt(mut stack: SpareStack, closes_on_exec: bool) -> Result<Receipt, Errno> {
        // The message's one byte follows the control message.
        let control_address = stack.push_words(&[0; CONTROL_BYTES as usize / 8 + 1])?;
        let iovec = stack.push_words(&[control_address + CONTROL_BYTES, 1])?;
        let msghdr = stack.push_words(&[0, 0, iovec, 1, control_address, CONTROL_BYTES, 0])?;
        let mut flags = libc::MSG_DONTWAIT;
        if closes_on_exec {
            flags |= libc::MSG_CMSG_CLOEXEC;
        }
        Ok(Receipt {
            args: [CHANNEL_FD as u64, msghdr, flags as u64],
            control_address,
        })
    }

    /// What the program's `open` returns, now that the `recvmsg` has returned `result`.
    pub fn result_of_open(task: Tracee, control_address: u64, result: i64) -> i64 {
        if result < 0 {
            return result;
        }
        let length = task.read_word(control_address);
        match (length, task.read_word(control_address + DESCRIPTOR_OFFSET)) {
            (Ok(1..), Ok(descriptor)) => i64::from(descriptor as i32),
            // The kernel drops a file for which there is no room.
            _ => -i64::from(libc::EMFILE),
        }
    }

    /// Renames the channel to `..` in a listing of descriptors, since `closefrom` reads that until
    /// it is empty.
    pub fn hide_in_listing(task: Tracee, address: u64, length: i64) -> Option<()> {
        let listing = task.read(address, length.try_into().ok()?).ok()?;
        // The name follows the type, which is a link's.
        let entry = [&[libc::DT_LNK], CHANNEL_FD.to_string().as_bytes(), b"\0"].concat();
        let name_offset = memchr::memmem::find(&listing, &entry)? + 1;
        task.write(address + name_offset as u64, b"..").ok()
    }
}
