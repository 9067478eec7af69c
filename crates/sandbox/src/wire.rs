//! The messages between a worker and its launcher, each after its length.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::time::Duration;

use model::Protection;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Facts, Job};

/// macOS has neither flag. There a launcher ignores `SIGPIPE`, and closes what it has inherited.
#[cfg(target_os = "linux")]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::NOSIGNAL, RecvFlags::CMSG_CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::empty(), RecvFlags::empty());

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
) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let bytes = [&body.len().to_ne_bytes(), &body[..]].concat();
    let mut sent = send_with(socket, &bytes, files)?;
    while sent < bytes.len() {
        sent += send_with(socket, &bytes[sent..], &[])?;
    }
    Ok(())
}

/// Sends the start of `bytes`, and says how much. On Linux it neither allocates nor sets `errno`.
pub fn send_with(
    socket: BorrowedFd<'_>,
    bytes: &[u8],
    files: &[BorrowedFd<'_>],
) -> Result<usize, Errno> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(files));
    }
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(bytes)], &mut control, FLAGS.0))
}

/// Fails with `UnexpectedEof` once the other side is gone.
pub fn receive<T: DeserializeOwned>(socket: BorrowedFd<'_>) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = 0usize.to_ne_bytes();
    let files = fill(socket, &mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    fill(socket, &mut body)?;
    Ok((
        postcard::from_bytes(&body).map_err(io::Error::other)?,
        files,
    ))
}

/// Returns the files that came with the bytes.
pub fn fill(socket: BorrowedFd<'_>, mut buffer: &mut [u8]) -> io::Result<Vec<OwnedFd>> {
    let mut files = Vec::new();
    while !buffer.is_empty() {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = retry_on_intr(|| {
            recvmsg(
                socket,
                &mut [IoSliceMut::new(buffer)],
                &mut control,
                FLAGS.1,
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
    for file in files.iter().filter(|_| FLAGS.1.is_empty()) {
        rustix::io::fcntl_setfd(file, FdFlags::CLOEXEC)?;
    }
    Ok(files)
}

/// Whether a short write would go through at once.
pub fn has_room(outlet: BorrowedFd<'_>) -> bool {
    !now(outlet, PollFlags::OUT).is_empty()
}

/// What holds of a file at this moment: those of `wanted`, and any error or hang-up.
pub fn now(file: BorrowedFd<'_>, wanted: PollFlags) -> PollFlags {
    let mut watched = [PollFd::from_borrowed_fd(file, wanted)];
    let _ = wait(&mut watched, Some(Duration::ZERO));
    watched[0].revents()
}

/// Waits until one of `watched` is ready. An interruption counts as a timeout.
pub fn wait(watched: &mut [PollFd<'_>], timeout: Option<Duration>) -> io::Result<()> {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match poll(watched, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
