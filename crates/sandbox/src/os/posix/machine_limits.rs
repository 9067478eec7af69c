//! Limits of the machine's, not of the job's, and whether a run may have met one.

use std::path::Path;

use model::Bytes;
use rustix::process::{Resource, getrlimit};

use super::rlimits::{MAX_OPEN_FILES, within_hard_limit};
use crate::{Ending, Facts, Job, Stop, folder};

/// No Mac gives a program much more stack, and the usual default is 8 MB. So a program that
/// overflows this much would do so on its author's computer too.
const AMPLE_STACK: Bytes = Bytes::mib(63);

/// What a run has shown.
#[derive(Default)]
pub struct Evidence {
    /// Whether no call of the run's is seen, so that nothing shows that a limit was not met.
    pub sees_no_calls: bool,
    /// Where a segmentation fault was is not known, so it may be the stack's end.
    pub has_crashed_unseen: bool,
    pub may_have_written: bool,
    was_disk_full: bool,
    /// By `SIGKILL`, and neither the launcher nor the run sent it.
    pub was_killed_from_outside: bool,
    pub has_mapped: bool,
    pub lacked_memory: bool,
    pub lacked_processes: bool,
    /// The kernel doubles a process's table of open files as it fills, and never shrinks it.
    file_slots: u64,
    pub address_space: Bytes,
}

impl Evidence {
    pub(crate) fn check_disk(&mut self, folder: &Path) {
        self.was_disk_full |= self.may_have_written && folder::is_full(folder);
    }

    /// Takes the most that one of the run's processes has had.
    pub(crate) fn note_peaks(&mut self, file_slots: u64, address_space: Bytes) {
        self.file_slots = self.file_slots.max(file_slots);
        self.address_space = self.address_space.max(address_space);
    }
}

/// A limit that `ulimit` sets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ulimit {
    Stack,
    FileSize,
    CpuTime,
    OpenFiles,
    Processes,
    AddressSpace,
    Data,
}

impl Ulimit {
    fn advice(self) -> String {
        let name = match self {
            Self::Stack => "`ulimit -s`",
            Self::FileSize => "`ulimit -f`",
            Self::CpuTime => "`ulimit -t`",
            Self::OpenFiles => "`ulimit -n`",
            Self::Processes => "`ulimit -u`, or a container's,",
            Self::AddressSpace => "`ulimit -v`",
            Self::Data => "`ulimit -d`",
        };
        format!(
            "the hard limit of {name} is below what a program may use; \
             start autograde from a shell without it"
        )
    }
}

/// The hard limits that a launcher was started under. Most runs need no look at them.
pub struct MachineLimits {
    /// The lower of the two limits on memory.
    memory: Option<(Ulimit, Bytes)>,
    pub processes: Option<u64>,
    open_files: u64,
}

impl MachineLimits {
    pub fn new() -> Self {
        let hard = |resource| getrlimit(resource).maximum;
        let memory = [
            (Ulimit::AddressSpace, Resource::As),
            (Ulimit::Data, Resource::Data),
        ]
        .into_iter()
        .filter_map(|(ulimit, resource)| Some((ulimit, Bytes(hard(resource)?))));
        Self {
            memory: memory.min_by_key(|&(_, most)| most),
            processes: hard(Resource::Nproc),
            open_files: within_hard_limit(Resource::Nofile, MAX_OPEN_FILES),
        }
    }

    pub fn has_memory_limit(&self) -> bool {
        self.memory.is_some()
    }

    /// Adds to the facts what can be told only once the run's memory is known.
    pub fn conclude(&self, seen: &Evidence, facts: &mut Facts, job: &Job) {
        facts.stack_overflow |= seen.has_crashed_unseen && facts.usage.memory >= real_stack(job);
        facts.machine_limit = self.advice(seen, facts, job);
    }

    /// The cause and the fix.
    fn advice(&self, seen: &Evidence, facts: &Facts, job: &Job) -> Option<String> {
        if seen.was_disk_full {
            Some("the disk of TMPDIR was full; free some space or set TMPDIR".to_owned())
        } else if let Some(ulimit) = self.ulimit_met(seen, facts, job) {
            Some(ulimit.advice())
        } else if seen.was_killed_from_outside && facts.usage.memory <= job.bounds.memory {
            let advice = "a program was killed from outside, as by a container's memory limit; \
                give autograde more memory, or lower `-j`";
            Some(advice.to_owned())
        } else {
            None
        }
    }

    fn ulimit_met(&self, seen: &Evidence, facts: &Facts, job: &Job) -> Option<Ulimit> {
        let bounds = &job.bounds;
        let is_below = |resource, wanted| within_hard_limit(resource, wanted) < wanted;
        let has_crashed = facts.stop.is_none() && !facts.succeeded();
        if may_have_lacked_stack(seen, facts, job) {
            return Some(Ulimit::Stack);
        }
        if facts.stop == Some(Stop::Disk) && is_below(Resource::Fsize, bounds.disk.0) {
            return Some(Ulimit::FileSize);
        }
        let may_be_out_of_time =
            seen.was_killed_from_outside || facts.ending == Ending::Signalled(libc::SIGXCPU);
        if may_be_out_of_time && is_below(Resource::Cpu, bounds.cpu.as_secs() + 2) {
            return Some(Ulimit::CpuTime);
        }
        let may_be_out_of_files =
            seen.file_slots >= self.open_files || seen.sees_no_calls && has_crashed;
        if may_be_out_of_files && self.open_files < MAX_OPEN_FILES {
            return Some(Ulimit::OpenFiles);
        }
        if seen.lacked_processes {
            return Some(Ulimit::Processes);
        }
        let (ulimit, most) = self.memory?;
        // Neither a stack that cannot grow nor a program too large to load shows as a call.
        let is_near = seen.address_space.0 > most.0 / 8 * 7 || !seen.has_mapped;
        // A runtime may read the limit, and give up.
        let is_low = most < bounds.memory + Bytes::mib(64);
        (seen.lacked_memory || has_crashed && (is_near || is_low)).then_some(ulimit)
    }
}

/// The stack that a job's program really gets.
fn real_stack(job: &Job) -> Bytes {
    Bytes(within_hard_limit(Resource::Stack, job.bounds.stack.0))
}

fn may_have_lacked_stack(seen: &Evidence, facts: &Facts, job: &Job) -> bool {
    let stack = real_stack(job);
    let is_plausible = stack < Bytes::mib(32) || facts.usage.memory.0 > stack.0 / 2;
    let may_have_overflowed = facts.stack_overflow || seen.has_crashed_unseen && is_plausible;
    may_have_overflowed && facts.stop.is_none() && stack < job.bounds.stack.min(AMPLE_STACK)
}
