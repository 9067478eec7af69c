//! Waits for descriptors, or asks whether they are ready.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// Waits until one of `watched` is ready. An interruption counts as a timeout.
pub fn wait(watched: &mut [PollFd<'_>], timeout: Option<Duration>) -> io::Result<()> {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match poll(watched, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Whether [`wait`] has found it ready.
pub fn is_ready(watched: &PollFd<'_>) -> bool {
    !watched.revents().is_empty()
}

/// What holds of a file at this moment: those of `wanted`, and any error or hang-up.
pub fn events_now(file: BorrowedFd<'_>, wanted: PollFlags) -> PollFlags {
    let mut watched = [PollFd::from_borrowed_fd(file, wanted)];
    // After a failure, there are no events.
    let _ = wait(&mut watched, Some(Duration::ZERO));
    watched[0].revents()
}

/// Whether a short write would go through at once.
pub fn has_room(file: BorrowedFd<'_>) -> bool {
    !events_now(file, PollFlags::OUT).is_empty()
}
