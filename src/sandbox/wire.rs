//! The messages between a worker and its launcher, one per packet.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::{PollFd, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Facts, Job};
use crate::model::Protection;

/// No packet is larger than a socket's default buffer.
pub const LARGEST_REQUEST_BYTES: usize = 256 << 10;

pub const LARGEST_REPLY_BYTES: usize = 16 << 10;

/// The first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub protection: Protection,
    /// Cut out of any readable folder that they lie in.
    #[serde(with = "super::any_path")]
    pub secrets: Vec<PathBuf>,
    /// Removed if the grader dies.
    pub scratch: PathBuf,
    /// The launcher's own folder. A janitor has none: it only waits for the grader's death.
    pub home: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Request<'a> {
    /// Comes with standard input, output and error.
    Start {
        job: Box<std::borrow::Cow<'a, Job>>,
        /// In a dialogue, the worker decides whose waiting counts.
        in_dialogue: bool,
    },
    Cancel,
    Quit,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Changed(Activity),
    Done(Facts),
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    Computing,
    Waiting,
    /// Waiting for input. Unless it is `alone`, another thread might still wake.
    Reading {
        alone: bool,
    },
}

pub fn send(
    socket: BorrowedFd<'_>,
    message: &impl Serialize,
    files: &[BorrowedFd<'_>],
    flags: SendFlags,
) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(files));
    }
    let flags = flags | SendFlags::NOSIGNAL;
    rustix::io::retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&bytes)], &mut control, flags))?;
    Ok(())
}

/// Fails with `UnexpectedEof` once the other side is gone.
pub fn receive<T: DeserializeOwned>(
    socket: BorrowedFd<'_>,
    buffer: &mut [u8],
) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        recvmsg(
            socket,
            &mut [IoSliceMut::new(buffer)],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    if received.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut files = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            files.extend(received);
        }
    }
    let message = postcard::from_bytes(&buffer[..received.bytes]).map_err(io::Error::other)?;
    Ok((message, files))
}

/// Waits until one of `watched` is ready. An interruption counts as a timeout.
pub fn wait(watched: &mut [PollFd<'_>], timeout: Option<Duration>) -> io::Result<()> {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match poll(watched, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
