//! The CPU time of traced processes.

use std::time::Duration;

use crate::os::procinfo::{self, Clock};

#[derive(Clone, Copy, Default)]
pub struct CpuTime {
    pub whole: Duration,
    /// The part outside the kernel.
    pub user: Duration,
}

impl CpuTime {
    pub fn plus(self, other: Self) -> Self {
        Self {
            whole: self.whole + other.whole,
            user: self.user + other.user,
        }
    }

    pub fn plus_that_of(self, process: i32) -> Self {
        Self {
            whole: self.whole + procinfo::cpu_time(process, Clock::Whole),
            user: self.user + procinfo::cpu_time(process, Clock::User),
        }
    }
}
