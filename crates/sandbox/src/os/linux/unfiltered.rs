//! A thread of the launcher that has no filter. It makes the standard library's calls that change
//! files, which carry no key, and starts a job that brings a filter of its own.

use std::io;
use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

type Task = Box<dyn FnOnce() + Send>;

const STACK_BYTES: usize = 256 << 10;

static TASKS: OnceLock<Sender<Task>> = OnceLock::new();

/// Call it before the filter is installed, which then holds for the calling thread alone.
pub fn start() -> io::Result<()> {
    let (sender, tasks) = channel::<Task>();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || tasks.into_iter().for_each(|task| task()))?;
    TASKS.get_or_init(|| sender);
    Ok(())
}

/// Runs a task on that thread, or on this one if the launcher has no filter.
pub fn run<T: Send + 'static>(
    task: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let Some(tasks) = TASKS.get() else {
        return task();
    };
    let (sender, result) = channel();
    let _ = tasks.send(Box::new(move || drop(sender.send(task()))));
    result.recv().map_err(io::Error::other)?
}
