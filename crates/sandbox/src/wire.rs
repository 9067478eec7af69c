//! The messages between a worker and its launcher, each after its length.

use std::borrow::Cow;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::PathBuf;

use model::Protection;
use rustix::io::{Errno, FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Facts, Job};

#[cfg(target_os = "linux")]
const SEND_FLAGS: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_os = "linux")]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::CMSG_CLOEXEC;
// macOS has neither flag. There a launcher ignores `SIGPIPE`, and marks each file that it receives.
#[cfg(not(target_os = "linux"))]
const SEND_FLAGS: SendFlags = SendFlags::empty();
#[cfg(not(target_os = "linux"))]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::empty();

/// How many descriptors one message can carry.
pub const MAX_FILES: usize = 5;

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
    pub folder: Option<PathBuf>,
    /// Such a launcher runs the jobs in containers, and no others.
    pub is_for_containers: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Request<'a> {
    /// Comes with standard input, output and error.
    Start {
        job: Box<Cow<'a, Job>>,
        /// In a dialogue, the worker decides whose waiting counts.
        in_dialogue: bool,
    },
    Cancel,
    Quit,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Changed(Activity),
    /// The job is stopped, and its `stack_signals` follow once the worker has cancelled it.
    Stopping,
    Done(Box<Facts>),
    Failed(String),
    /// A line for the log.
    Log(String),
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
) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let bytes = [&body.len().to_ne_bytes(), &body[..]].concat();
    let mut sent = send_some(socket, &bytes, files)?;
    while sent < bytes.len() {
        sent += send_some(socket, &bytes[sent..], &[])?;
    }
    Ok(())
}

/// Sends the start of `bytes`, and says how much. On Linux it neither allocates nor sets `errno`.
pub fn send_some(
    socket: BorrowedFd<'_>,
    bytes: &[u8],
    files: &[BorrowedFd<'_>],
) -> Result<usize, Errno> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(files));
    }
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SEND_FLAGS))
}

/// Fails with `UnexpectedEof` once the other side is gone.
pub fn receive<T: DeserializeOwned>(socket: BorrowedFd<'_>) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = 0usize.to_ne_bytes();
    let files = receive_exact(socket, &mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    receive_exact(socket, &mut body)?;
    let message = postcard::from_bytes(&body).map_err(io::Error::other)?;
    Ok((message, files))
}

/// Fills the buffer, and returns the files that came with the bytes.
pub fn receive_exact(socket: BorrowedFd<'_>, mut buffer: &mut [u8]) -> io::Result<Vec<OwnedFd>> {
    let mut files = Vec::new();
    while !buffer.is_empty() {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = retry_on_intr(|| {
            recvmsg(
                socket,
                &mut [IoSliceMut::new(buffer)],
                &mut control,
                RECEIVE_FLAGS,
            )
        })?;
        if received.bytes == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = message {
                files.extend(received);
            }
        }
        buffer = &mut buffer[received.bytes..];
    }
    if RECEIVE_FLAGS.is_empty() {
        for file in &files {
            rustix::io::fcntl_setfd(file, FdFlags::CLOEXEC)?;
        }
    }
    Ok(files)
}
