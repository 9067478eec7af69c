//! The table of macOS, from `libproc.h`. It shows processes, so each stands for all its threads.

use std::ffi::{c_int, c_void};
use std::mem;
use std::time::Duration;

use model::Bytes;

use super::FileId;
use crate::wire::Activity;

pub const MAXRSS_UNIT: Bytes = Bytes(1);
/// `kern.maxprocperuid` is below this on every Mac.
const MAX_PROCESSES: usize = 16 << 10;

unsafe extern "C" {
    /// Fills in a numerator and a denominator.
    safe fn mach_timebase_info(ratio: &mut [u32; 2]) -> c_int;
}

/// `list` returns a count of ids, not of bytes.
fn listed(list: unsafe extern "C" fn(i32, *mut c_void, c_int) -> c_int, id: i32) -> Vec<i32> {
    let mut ids = vec![0; MAX_PROCESSES];
    // SAFETY: the call writes no more bytes than it is told of.
    let count = unsafe { list(id, ids.as_mut_ptr().cast(), size_of_val(&*ids) as c_int) };
    ids.truncate(usize::try_from(count).unwrap_or(0));
    ids
}

/// Only a warm start needs it, and macOS has none.
pub fn resident_in_files(_: i32) -> Bytes {
    Bytes(0)
}

pub fn children(process: i32) -> Vec<i32> {
    listed(libc::proc_listchildpids, process)
}

/// An orphan goes to launchd, so it is found by its group, or because it was seen before.
pub fn orphans(root: i32, seen: impl Iterator<Item = i32>) -> Vec<i32> {
    let living = seen.filter(|&process| task_info(process).is_some());
    living
        .chain(listed(libc::proc_listpgrppids, root))
        .collect()
}

pub fn threads(process: i32) -> impl Iterator<Item = i32> {
    [process].into_iter()
}

fn task_info(process: i32) -> Option<libc::proc_taskinfo> {
    let size = size_of::<libc::proc_taskinfo>() as c_int;
    // SAFETY: zeroes are valid, and the call writes no more bytes than it is told of.
    unsafe {
        let mut info: libc::proc_taskinfo = mem::zeroed();
        let buffer = (&raw mut info).cast();
        (libc::proc_pidinfo(process, libc::PROC_PIDTASKINFO, 0, buffer, size) == size)
            .then_some(info)
    }
}

fn usage(process: i32) -> libc::rusage_info_v2 {
    // SAFETY: zeroes are valid, and the call writes this version's structure, despite its type.
    unsafe {
        let mut usage: libc::rusage_info_v2 = mem::zeroed();
        libc::proc_pid_rusage(process, libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
        usage
    }
}

pub fn unlisted_threads(process: i32) -> usize {
    task_info(process).map_or(0, |info| info.pti_threadnum.max(1) as usize - 1)
}

pub fn own_cpu_time(process: i32) -> Duration {
    let usage = usage(process);
    from_ticks(usage.ri_user_time + usage.ri_system_time)
}

pub fn cpu_time_of_collected_children(process: i32) -> Duration {
    let usage = usage(process);
    from_ticks(usage.ri_child_user_time + usage.ri_child_system_time)
}

/// Mach's ticks are nanoseconds only on Intel.
fn from_ticks(ticks: u64) -> Duration {
    let mut ratio = [1, 1];
    mach_timebase_info(&mut ratio);
    let [numerator, denominator] = ratio;
    Duration::from_nanos(ticks) * numerator / denominator.max(1)
}

pub fn is_busy(task: i32) -> bool {
    task_info(task).is_some_and(|info| info.pti_numrunning > 0)
}

/// `vfork` is `fork` here.
pub fn shares_parents_memory(_: i32, _: i32) -> bool {
    false
}

pub fn has_left_launcher(_: i32) -> bool {
    true
}

/// The footprint counts compressed pages too, and none of the system's shared libraries.
pub fn resident(task: i32) -> Bytes {
    Bytes(usage(task).ri_phys_footprint)
}

pub fn proportional(task: i32) -> Bytes {
    resident(task)
}

pub fn stack_size(_: i32) -> Bytes {
    Bytes(0)
}

/// The table does not say, so any process may.
pub fn has_open(_: i32, _: FileId) -> bool {
    true
}

pub fn unlinked_files(_: i32, _: u64) -> impl Iterator<Item = (u64, Bytes)> {
    [].into_iter()
}

pub fn idle_activity(_: &[i32]) -> Activity {
    Activity::Waiting
}
