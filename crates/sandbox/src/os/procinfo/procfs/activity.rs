//! What a thread is doing, and how much CPU time its process has used.

use std::ffi::c_long;
use std::time::Duration;

use super::family::{children, has_called_exec};
use super::{Stat, read, stat_field, word_after};
use crate::wire::Activity;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It computes, or waits for a core.
    Running,
    /// It waits for a disk, or for the child of its `vfork`.
    DiskSleep,
    /// A signal has stopped it, and it has no tracer.
    Stopped,
    TracingStop,
    Zombie,
    Gone,
    Other,
}

pub fn state(task: i32) -> State {
    match stat_field(task, Stat::State) {
        Some('R') => State::Running,
        Some('D') => State::DiskSleep,
        Some('T') => State::Stopped,
        Some('t') => State::TracingStop,
        Some('Z') => State::Zombie,
        Some('X') | None => State::Gone,
        Some(_) => State::Other,
    }
}

/// Whether it computes, or waits for a core or a disk.
pub fn is_busy(task: i32) -> bool {
    match state(task) {
        State::Running => true,
        State::DiskSleep => children(task).into_iter().all(has_called_exec),
        _ => false,
    }
}

/// Whether it looks like the child of a `vfork` by that thread.
pub fn shares_parents_memory(process: i32, parent: i32) -> bool {
    !has_called_exec(process) && state(parent) == State::DiskSleep
}

/// The processor that it last ran on.
pub fn processor(task: i32) -> Option<u32> {
    stat_field(task, Stat::Processor)
}

/// The kernel's `CPUCLOCK_VIRT` and `CPUCLOCK_SCHED`.
#[derive(Clone, Copy)]
pub enum Clock {
    /// Outside the kernel, to the nearest tick.
    User = 1,
    Whole = 2,
}

/// The CPU time of all threads of a process, without its children. Works until it is collected.
pub fn cpu_time(process: i32, clock: Clock) -> Duration {
    // The kernel's MAKE_PROCESS_CPUCLOCK.
    let clock = !process << 3 | clock as i32;
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call writes one `timespec`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn own_cpu_time(process: i32) -> Duration {
    cpu_time(process, Clock::Whole)
}

pub fn cpu_time_of_collected_children(process: i32) -> Duration {
    let ticks_in = |field| stat_field::<u64>(process, field).unwrap_or(0);
    let ticks = ticks_in(Stat::ChildrenUserTicks) + ticks_in(Stat::ChildrenSystemTicks);
    Duration::from_secs(ticks) / rustix::param::clock_ticks_per_second() as u32
}

/// Each has a bit for each signal. A set that is not known is full.
pub struct SignalSets {
    pub caught: u64,
    pub blocked_or_ignored: u64,
    pub pending: u64,
}

pub fn signal_sets(task: i32) -> SignalSets {
    let status = read(task, "status");
    let set = |label| {
        let set =
            word_after(&status, label).and_then(|digits| u64::from_str_radix(digits, 16).ok());
        set.unwrap_or(u64::MAX)
    };
    SignalSets {
        caught: set("SigCgt:"),
        blocked_or_ignored: set("SigBlk:") | set("SigIgn:"),
        pending: set("SigPnd:") | set("ShdPnd:"),
    }
}

/// What these threads do, none of which computes.
pub fn idle_activity(tasks: &[i32]) -> Activity {
    let calls: Vec<_> = tasks.iter().copied().filter_map(BlockedCall::of).collect();
    if calls.iter().any(BlockedCall::awaits_input) && !calls.iter().any(BlockedCall::sleeps) {
        Activity::Reading {
            alone: tasks.len() == 1,
        }
    } else {
        Activity::Waiting
    }
}

/// The system call that a thread is blocked in.
struct BlockedCall {
    number: c_long,
    args: [u64; 6],
}

impl BlockedCall {
    fn of(task: i32) -> Option<Self> {
        let line = read(task, "syscall");
        let (number, rest) = line.split_once(' ')?;
        let parse_hex = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let words: Vec<u64> = rest.split(' ').map_while(parse_hex).collect();
        Some(Self {
            number: number.parse().ok()?,
            args: *words.first_chunk()?,
        })
    }

    fn sleeps(&self) -> bool {
        matches!(self.number, libc::SYS_nanosleep | libc::SYS_clock_nanosleep)
    }

    /// Whether it is a read, or an event loop with no timer.
    fn awaits_input(&self) -> bool {
        let has_no_timeout = self.args[3] as i32 == -1;
        match self.number {
            libc::SYS_read | libc::SYS_readv => true,
            libc::SYS_epoll_pwait => has_no_timeout,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => has_no_timeout,
            _ => false,
        }
    }
}
