//! A sandbox that starts no process, for the unit tests of the modules that use one.
//!
//! A thread stands in for each launcher, so all on the grader's side of the socket is the real code.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use super::wire::{self, Reply, Request, Setup};
use super::{Facts, Job, Sandbox};

/// Acts as the program, given its standard input, output and error. An error is the sandbox's own.
type Act = dyn Fn(&Job, [File; 3]) -> Result<Facts, String> + Send + Sync;

pub fn sandbox(
    act: impl Fn(&Job, [File; 3]) -> Result<Facts, String> + Send + Sync + 'static,
) -> Sandbox {
    let mut sandbox = Sandbox::new(false, Vec::new()).unwrap();
    let act: Arc<Act> = Arc::new(act);
    sandbox.starter = Arc::new(move |socket| {
        let act = Arc::clone(&act);
        std::thread::spawn(move || serve(&socket, &*act));
        Ok(None)
    });
    sandbox
}

fn serve(socket: &OwnedFd, act: &Act) {
    wire::receive::<Setup>(socket.as_fd()).unwrap();
    while let Ok((request, streams)) = wire::receive(socket.as_fd()) {
        if let Request::Start { job, .. } = request {
            let streams = <[OwnedFd; 3]>::try_from(streams).unwrap().map(File::from);
            let reply = act(&job, streams)
                .map(Box::new)
                .map_or_else(Reply::Failed, Reply::Done);
            let _ = wire::send(socket.as_fd(), &reply, &[]);
        }
    }
}
