//! Limits of the machine's, not of the job's, and whether a run may have met one.

use std::path::Path;

use model::Bytes;
use rustix::process::{Resource, getrlimit};

use super::inherited::{MOST_OPEN_FILES, within_hard_limit};
use crate::{Ending, Facts, Job, Stop, folder};

/// No Mac gives a program much more stack, and the usual default is 8 MB. So a program that overflows
/// this much would do so on its author's computer too.
const AMPLE_STACK: Bytes = Bytes::mib(63);

/// What a run has shown.
#[derive(Default)]
pub struct Evidence {
    /// Whether no call of the run's is seen, so that nothing shows that a limit was not met.
    pub is_blind: bool,
    /// Where a segmentation fault was is not known, so it may be the stack's end.
    pub has_crashed_unseen: bool,
    pub has_written: bool,
    was_disk_full: bool,
    /// By `SIGKILL`, and neither the launcher nor the run sent it.
    pub was_killed: bool,
    pub has_mapped: bool,
    pub lacked_memory: bool,
    pub lacked_processes: bool,
    /// The kernel doubles a process's table of open files as it fills, and never shrinks it.
    pub file_slots: u64,
    pub address_space: Bytes,
}

/// The hard limits that a launcher was started under. Most runs need no look at them.
pub struct Limits {
    /// The lower of `ulimit -v` and `-d`.
    pub memory: Option<(char, Bytes)>,
    pub processes: Option<u64>,
    open_files: u64,
}

impl Evidence {
    pub fn look_at_disk(&mut self, folder: &Path) {
        self.was_disk_full |= self.has_written && folder::is_full(folder);
    }
}

impl Limits {
    pub fn new() -> Self {
        let hard = |resource| getrlimit(resource).maximum;
        let memory = [('v', Resource::As), ('d', Resource::Data)]
            .into_iter()
            .filter_map(|(flag, resource)| Some((flag, Bytes(hard(resource)?))));
        Self {
            memory: memory.min_by_key(|it| it.1),
            processes: hard(Resource::Nproc),
            open_files: within_hard_limit(Resource::Nofile, MOST_OPEN_FILES),
        }
    }

    /// Adds to the facts what can be told only once the run's memory is known.
    pub fn conclude(&self, seen: &Evidence, facts: &mut Facts, job: &Job) {
        let stack = Bytes(within_hard_limit(Resource::Stack, job.bounds.stack.0));
        facts.stack_overflow |= seen.has_crashed_unseen && facts.usage.memory >= stack;
        facts.machine_limit = self.met(seen, facts, job);
    }

    /// The cause and the fix.
    fn met(&self, seen: &Evidence, facts: &Facts, job: &Job) -> Option<String> {
        let bounds = &job.bounds;
        if seen.was_disk_full {
            return Some("the disk of TMPDIR was full; free some space or set TMPDIR".to_owned());
        }
        let is_below = |resource, wanted| within_hard_limit(resource, wanted) < wanted;
        let has_crashed = facts.stop.is_none() && !facts.succeeded();
        let is_out_of_time = seen.was_killed || facts.ending == Ending::Signalled(libc::SIGXCPU);
        let memory_flag = self.memory.filter(|&(_, most)| {
            // Neither a stack that cannot grow nor a program too large to load shows as a call.
            let is_near = seen.address_space.0 > most.0 / 8 * 7 || !seen.has_mapped;
            // A runtime may read the limit, and give up.
            let is_low = most < bounds.memory + Bytes::mib(64);
            seen.lacked_memory || has_crashed && (is_near || is_low)
        });
        let stack = Bytes(within_hard_limit(Resource::Stack, bounds.stack.0));
        let may_have_overflowed = seen.has_crashed_unseen
            && (stack < Bytes::mib(32) || facts.usage.memory.0 > stack.0 / 2);
        let has_few_files = self.open_files < MOST_OPEN_FILES;
        let flags = [
            (
                's',
                (facts.stack_overflow || may_have_overflowed)
                    && facts.stop.is_none()
                    && stack < bounds.stack.min(AMPLE_STACK),
            ),
            (
                'f',
                facts.stop == Some(Stop::Disk) && is_below(Resource::Fsize, bounds.disk.0),
            ),
            (
                't',
                is_out_of_time && is_below(Resource::Cpu, bounds.cpu.as_secs() + 2),
            ),
            (
                'n',
                has_few_files
                    && (seen.file_slots >= self.open_files || seen.is_blind && has_crashed),
            ),
            ('u', seen.lacked_processes),
        ];
        let flag = flags.iter().find(|it| it.1).map(|it| it.0);
        if let Some(flag) = flag.or(memory_flag.map(|it| it.0)) {
            let other = if flag == 'u' {
                ", or a container's,"
            } else {
                ""
            };
            return Some(format!(
                "the hard limit of `ulimit -{flag}`{other} is below what a program may use; \
                 start autograde from a shell without it"
            ));
        }
        (seen.was_killed && facts.usage.memory <= bounds.memory).then(|| {
            "a program was killed from outside, as by a container's memory limit; \
             give autograde more memory, or lower `-j`"
                .to_owned()
        })
    }
}
