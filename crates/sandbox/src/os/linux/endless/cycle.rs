//! Steps a thread until its whole state is the same again.
//!
//! Each page is saved before an instruction first touches it, so the rest of memory is known to be
//! unchanged, and its size does not matter.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use iced_x86::InstructionInfoFactory;
use rustix::process::Resource;

use super::instruction::{LONGEST_BYTES, Step, step_of};
use super::outcome::Outcome;
use crate::os::linux::tracee::{Registers, Tracee};
use crate::os::table::{self, Mapping};

/// `scanf` at the end of its input takes under a thousand.
const MOST_STEPS: u32 = 4000;
/// How often the registers may be the same while memory is not.
const MOST_NEAR_MISSES: u32 = 2;
const MOST_PAGES: usize = 256;
const MOST_ADDRESSES: usize = 200;
const PAGE_BYTES: u64 = 4096;
const NT_X86_XSTATE: u64 = 0x202;
const LARGEST_XSTATE_BYTES: usize = 16 << 10;
/// The trap and resume flags, which stepping sets.
const STEPPING_FLAGS: u64 = 1 << 8 | 1 << 16;

struct Walk {
    task: Tracee,
    memory: File,
    /// Those whose content only the thread itself can change.
    mappings: Vec<Mapping>,
    /// Where the kernel writes the processor's number, for `sched_getcpu`.
    rseq: Range<u64>,
    /// Each page that has been touched or run, as it was at the start.
    pages: BTreeMap<u64, Vec<u8>>,
    addresses: BTreeSet<u64>,
    is_disturbed: bool,
}

/// The task is stopped, alone in its run, and has never set a timer.
pub fn prove(task: Tracee) -> Outcome {
    let Some(mut walk) = Walk::new(task) else {
        return Outcome::Unknown;
    };
    match walk.come_round() {
        Some(()) => Outcome::Endless(walk.own_addresses()),
        None if walk.is_disturbed => Outcome::Disturbed,
        None => Outcome::Unknown,
    }
}

impl Walk {
    fn new(task: Tracee) -> Option<Self> {
        let mut mappings = table::mappings(task.0);
        let is_unlimited = [Resource::Cpu, Resource::Rttime]
            .iter()
            .all(|it| task.limit(*it) == Ok(u64::MAX));
        (is_unlimited
            && !mappings.iter().any(|it| it.is_shared)
            && table::signal_sets(task.0)[2] == 0)
            .then_some(())?;
        // The vDSO, its data and the old `vsyscall` page. No other name in brackets starts so.
        mappings.retain(|it| !it.name.to_string_lossy().starts_with("[v"));
        Some(Self {
            task,
            memory: File::open(format!("/proc/{}/mem", task.0)).ok()?,
            mappings,
            rseq: task.rseq_area().ok()?,
            pages: BTreeMap::new(),
            addresses: BTreeSet::new(),
            is_disturbed: false,
        })
    }

    /// None if there is no proof.
    fn come_round(&mut self) -> Option<()> {
        let (task, mut factory) = (self.task, InstructionInfoFactory::new());
        let vector_state = || task.register_set(NT_X86_XSTATE, LARGEST_XSTATE_BYTES).ok();
        let (first, first_vectors) = (task.registers().ok()?, vector_state()?);
        // A call that was interrupted is about to be made again, at another address.
        (first.orig_rax == u64::MAX || !(-516..=-512).contains(&(first.rax as i64)))
            .then_some(())?;
        let (mut registers, mut near_misses) = (first, 0);
        for _ in 0..MOST_STEPS {
            self.addresses.insert(registers.rip);
            let code = self.code_at(registers.rip)?;
            registers = match step_of(&code, &registers, &mut factory)? {
                Step::SystemCall => self.read_at_end(&registers)?,
                Step::Pure(ranges) => {
                    ranges.into_iter().try_for_each(|it| self.touch(it))?;
                    self.step()?
                }
            };
            if comparable(&registers) == comparable(&first) {
                let is_same =
                    |(page, saved): (&u64, &Vec<u8>)| self.page(*page).as_ref() == Some(saved);
                if vector_state()? == first_vectors && self.pages.iter().all(is_same) {
                    return Some(());
                }
                near_misses += 1;
                (near_misses < MOST_NEAR_MISSES).then_some(())?;
            }
        }
        None
    }

    fn step(&mut self) -> Option<Registers> {
        self.is_disturbed = !self.task.step();
        (!self.is_disturbed).then(|| self.task.registers().ok())?
    }

    /// The one call that is allowed: it reads the grader's sealed input, and gets nothing.
    fn read_at_end(&mut self, before: &Registers) -> Option<Registers> {
        let input =
            fs::read_link(format!("/proc/{}/fd/{}", self.task.0, before.rdi as u32)).ok()?;
        (before.rax == libc::SYS_read as u64 && input.as_os_str() == "/memfd:input (deleted)")
            .then_some(())?;
        self.step()?;
        // The call has put the flags there, with that of stepping.
        self.task.edit(|it| it.r11 &= !STEPPING_FLAGS).ok()?;
        self.task.registers().ok().filter(|it| it.rax == 0)
    }

    /// As it is now, since a program may change its own code.
    fn code_at(&mut self, address: u64) -> Option<[u8; LONGEST_BYTES]> {
        self.touch(address..address.checked_add(LONGEST_BYTES as u64)?)?;
        let mut code = [0; _];
        self.memory
            .read_exact_at(&mut code, address)
            .ok()
            .map(|()| code)
    }

    fn touch(&mut self, range: Range<u64>) -> Option<()> {
        (range.end <= self.rseq.start || self.rseq.end <= range.start).then_some(())?;
        for page in (range.start & !(PAGE_BYTES - 1)..range.end).step_by(PAGE_BYTES as usize) {
            if !self.pages.contains_key(&page) {
                let is_own = self.mappings.iter().any(|it| it.range.contains(&page));
                (is_own && self.pages.len() < MOST_PAGES).then_some(())?;
                self.pages.insert(page, self.page(page)?);
            }
        }
        Some(())
    }

    /// With zeroes for the kernel's part, which no step has used.
    fn page(&self, start: u64) -> Option<Vec<u8>> {
        let mut page = vec![0; PAGE_BYTES as usize];
        self.memory.read_exact_at(&mut page, start).ok()?;
        let [from, to] = [self.rseq.start, self.rseq.end]
            .map(|it| it.saturating_sub(start).min(PAGE_BYTES) as usize);
        page[from..to].fill(0);
        Some(page)
    }

    /// As its executable's debugging information counts them.
    fn own_addresses(&self) -> Vec<u64> {
        const POSITION_INDEPENDENT: u8 = 3;
        let executable = fs::read_link(format!("/proc/{}/exe", self.task.0)).unwrap_or_default();
        let own = Vec::from_iter(
            self.mappings
                .iter()
                .filter(|it| it.name == executable)
                .map(|it| &it.range),
        );
        let start = own.first().map_or(0, |it| it.start);
        let base = start
            * u64::from(
                self.page(start)
                    .is_some_and(|header| header[16] == POSITION_INDEPENDENT),
            );
        let addresses = self
            .addresses
            .iter()
            .filter(|address| own.iter().any(|it| it.contains(address)));
        addresses.take(MOST_ADDRESSES).map(|it| it - base).collect()
    }
}

/// All that a program can see of them. No step can change a segment.
fn comparable(r: &Registers) -> [u64; 18] {
    [
        r.rip,
        r.rax,
        r.rbx,
        r.rcx,
        r.rdx,
        r.rsi,
        r.rdi,
        r.rbp,
        r.rsp,
        r.r8,
        r.r9,
        r.r10,
        r.r11,
        r.r12,
        r.r13,
        r.r14,
        r.r15,
        r.eflags & !STEPPING_FLAGS,
    ]
}
