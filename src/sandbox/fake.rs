//! A sandbox that starts no process, for the unit tests of the modules that use one.
//!
//! A thread stands in for each launcher, so all on the grader's side of the socket is the real code.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rustix::net::SendFlags;

use super::wire::{self, Reply, Request, Setup};
use super::{Ending, Facts, Job, Sandbox};
use crate::model::Usage;

/// Acts as the program, given its standard input, output and error. An error is the sandbox's own.
type Act = dyn Fn(&Job, [File; 3]) -> Result<Facts, String> + Send + Sync;

pub fn sandbox(
    act: impl Fn(&Job, [File; 3]) -> Result<Facts, String> + Send + Sync + 'static,
) -> Sandbox {
    let mut sandbox = Sandbox::new(super::protection(false).unwrap(), Vec::new()).unwrap();
    let act: Arc<Act> = Arc::new(act);
    sandbox.starter = Box::new(move |socket| {
        let act = Arc::clone(&act);
        std::thread::spawn(move || serve(&socket, &*act));
        Ok(None)
    });
    sandbox
}

/// The facts of a run that used nothing.
pub fn ended(ending: Ending) -> Facts {
    Facts {
        ending,
        stop: None,
        usage: Usage::default(),
        stack_overflow: false,
        refused_allocation: None,
        left_files: true,
        denied: Vec::new(),
        outside_limit: None,
    }
}

fn serve(socket: &OwnedFd, act: &Act) {
    let mut buffer = vec![0; wire::LARGEST_REQUEST_BYTES];
    wire::receive::<Setup>(socket.as_fd(), &mut buffer).unwrap();
    while let Ok((request, streams)) = wire::receive(socket.as_fd(), &mut buffer) {
        if let Request::Start { job, .. } = request {
            let streams = <[OwnedFd; 3]>::try_from(streams).unwrap().map(File::from);
            let event = act(&job, streams).map_or_else(Reply::Failed, Reply::Done);
            let _ = wire::send(socket.as_fd(), &event, &[], SendFlags::empty());
        }
    }
}
