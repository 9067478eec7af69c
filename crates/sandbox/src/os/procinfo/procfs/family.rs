//! Which threads and children a process has, and what they run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{Stat, list, number_after, read, read_bytes, stat_field};
use crate::folder;

const MAX_ANCESTORS: usize = 1 << 16;

/// The launcher's children that belong to no run: its warm parents.
static KEPT: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

pub fn keep_between_runs(process: i32) {
    KEPT.lock().insert(process);
}

/// Returns whether it was kept.
pub fn stop_keeping(process: i32) -> bool {
    KEPT.lock().remove(&process)
}

/// Whether the launcher keeps some children, and has no others. Whatever is left of a run descends
/// from one of the others, as the launcher inherits orphans.
pub fn has_only_kept_children() -> bool {
    let kept = KEPT.lock();
    let launcher = std::process::id() as i32;
    !kept.is_empty()
        && threads(launcher)
            .flat_map(children)
            .all(|child| kept.contains(&child))
}

/// The process of a thread that this launcher traces.
pub fn process_of_tracee(task: i32) -> Option<i32> {
    let status = read(task, "status");
    let is_ours = number_after(&status, "TracerPid:")? == u64::from(std::process::id());
    is_ours.then_some(number_after(&status, "Tgid:")? as i32)
}

/// The process of a thread that this launcher has started for a run, however indirectly.
pub fn process_of_descendant(task: i32) -> Option<i32> {
    let ancestors = std::iter::successors(parent(task), |&child| parent(child));
    let process = number_after(&read(task, "status"), "Tgid:")? as i32;
    let is_ours = ancestors
        .take(MAX_ANCESTORS)
        .any(|ancestor| ancestor as u32 == std::process::id());
    (is_ours && !KEPT.lock().contains(&process)).then_some(process)
}

/// `tasks` maps the run's known threads to their processes.
pub fn is_in_run(task: i32, tasks: &BTreeMap<i32, i32>) -> bool {
    // A thread that calls `execve` gives up its id without any event.
    let is_known = tasks
        .get(&task)
        .is_some_and(|process| Path::new(&format!("/proc/{process}/task/{task}")).exists());
    // A poll may not have seen it yet.
    is_known || process_of_descendant(task).is_some()
}

/// The id that a thread has in its own namespace.
pub fn innermost_id(task: i32) -> Option<i32> {
    let status = read(task, "status");
    let ids = status.lines().find(|line| line.starts_with("NSpid:"))?;
    ids.split_whitespace().last()?.parse().ok()
}

fn parent(task: i32) -> Option<i32> {
    stat_field(task, Stat::Parent)
}

fn parse_id(name: OsString) -> Option<i32> {
    name.to_str()?.parse().ok()
}

pub fn threads(process: i32) -> impl Iterator<Item = i32> {
    list(process, "task").into_iter().filter_map(parse_id)
}

/// None, as [`threads`] lists them all.
pub fn unlisted_threads(_: i32) -> usize {
    0
}

pub fn children(task: i32) -> Vec<i32> {
    static ARE_LISTED: LazyLock<bool> =
        LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    if *ARE_LISTED {
        let listing = read(task, &format!("task/{task}/children"));
        return listing
            .split_whitespace()
            .filter_map(|child| child.parse().ok())
            .collect();
    }
    // A kernel can be built without that file.
    let names = folder::list(Path::new("/proc")).into_iter().flatten();
    names
        .filter_map(parse_id)
        .filter(|&process| parent(process) == Some(task))
        .collect()
}

/// None, as the launcher inherits them.
pub fn orphans(_: i32, _: impl Iterator<Item = i32>) -> Vec<i32> {
    Vec::new()
}

pub fn has_called_exec(task: i32) -> bool {
    let flags: Option<u32> = stat_field(task, Stat::Flags);
    flags.is_none_or(|flags| flags & libc::PF_FORKNOEXEC as u32 == 0)
}

pub fn has_left_launcher(task: i32) -> bool {
    let launcher = std::process::id() as i32;
    // gVisor shows no flags.
    has_called_exec(task) && read_bytes(task, "cmdline") != read_bytes(launcher, "cmdline")
}

/// Whether a word of its command line is a path that leads into `folder`, which is a real path.
pub fn has_argument_in(process: i32, folder: &Path) -> bool {
    let working_folder = PathBuf::from(format!("/proc/{process}/cwd"));
    read_bytes(process, "cmdline")
        .split(|&byte| byte == 0)
        .any(|word| {
            let path = working_folder.join(OsStr::from_bytes(word));
            path.canonicalize()
                .is_ok_and(|real| real.starts_with(folder))
        })
}
