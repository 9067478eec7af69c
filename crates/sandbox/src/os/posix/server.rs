//! The launcher process: it serves one worker, a job at a time.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::prepare;
use crate::wire::{self, Reply, Request, Setup};
use crate::{Facts, Job};

/// A way to start and supervise programs.
pub trait BackEnd {
    fn run(&mut self, job: &Job, in_dialogue: bool, streams: [OwnedFd; 3]) -> Result<Facts>;
}

/// Serves the socket that is standard input, until told to quit or the grader dies.
pub fn serve(
    start: fn(&Setup, &Path) -> Result<Box<dyn BackEnd>>,
    remove_tree: fn(PathBuf) -> io::Result<()>,
) {
    let socket = rustix::stdio::stdin();
    // SAFETY: this is the first thing that the process does.
    unsafe { prepare::close_inherited() };
    let Ok((setup, _)) = wire::receive::<Setup>(socket) else {
        return;
    };
    let mut back_end = match &setup.folder {
        Some(folder) => prepare::become_launcher().and_then(|()| start(&setup, folder)),
        None => {
            prepare::become_janitor();
            Err(anyhow!("a janitor runs no jobs"))
        }
    };
    loop {
        let outcome = match wire::receive(socket) {
            Ok((Request::Start { job, in_dialogue }, streams)) => {
                match (&mut back_end, streams.try_into()) {
                    (Ok(back_end), Ok(streams)) => back_end.run(&job, in_dialogue, streams),
                    (Err(error), _) => Err(anyhow!("{error:#}")),
                    _ => Err(anyhow!(
                        "too many open files; raise `ulimit -n` or lower `-j`"
                    )),
                }
            }
            // The job that it was meant for has ended.
            Ok((Request::Cancel, _)) => continue,
            Ok((Request::Quit, _)) => return,
            Err(_) => break,
        };
        let reply = outcome
            .map(Box::new)
            .map_or_else(|error| Reply::Failed(format!("{error:#}")), Reply::Done);
        if wire::send(socket, &reply, &[]).is_err() {
            break;
        }
    }
    // Other launchers do the same, and may be in the way for a moment.
    for _ in 0..20 {
        if remove_tree(setup.scratch.clone()).is_ok() || !setup.scratch.exists() {
            break;
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(10..100)));
    }
}
