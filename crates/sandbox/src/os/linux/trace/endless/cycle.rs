//! Steps a thread until its whole state is the same again.
//!
//! Each page is saved before an instruction first touches it, so the rest of memory is known to be
//! unchanged, and its size does not matter.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::{Range, RangeInclusive};
use std::os::unix::fs::FileExt;

use iced_x86::InstructionInfoFactory;
use rustix::process::Resource;

use super::instruction::{Effect, MAX_INSTRUCTION_BYTES, effect_of};
use super::proof::Proof;
use crate::os::linux::trace::unwind::Memory;
use crate::os::linux::tracee::{Registers, Tracee};
use crate::os::procinfo::{self, Mapping};

/// `scanf` at the end of its input takes under a thousand.
const MAX_STEPS: u32 = 4000;
/// How often the registers may be the same while memory is not.
const MAX_NEAR_MISSES: u32 = 2;
const MAX_PAGES: usize = 256;
const MAX_ADDRESSES: usize = 200;
const PAGE_BYTES: u64 = 4096;
const NT_X86_XSTATE: u64 = 0x202;
const MAX_XSTATE_BYTES: usize = 16 << 10;
/// The trap and resume flags, which stepping sets.
const STEPPING_FLAGS: u64 = 1 << 8 | 1 << 16;
/// The kernel's `ERESTARTSYS` and its kin, as the result of a call.
const RESTART_RESULTS: RangeInclusive<i64> = -516..=-512;

struct Stepper {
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
pub fn prove(task: Tracee) -> Proof {
    let Some(mut stepper) = Stepper::new(task) else {
        return Proof::NotFound;
    };
    match stepper.step_until_repeat() {
        Some(()) => Proof::Endless(stepper.addresses_in_executable()),
        None if stepper.is_disturbed => Proof::Disturbed,
        None => Proof::NotFound,
    }
}

/// Each method that returns None has met something that rules out a proof.
impl Stepper {
    fn new(task: Tracee) -> Option<Self> {
        let mut mappings = procinfo::mappings(task.0);
        let has_time_limit = [Resource::Cpu, Resource::Rttime]
            .into_iter()
            .any(|resource| task.soft_limit(resource) != Ok(u64::MAX));
        let shares_memory = mappings.iter().any(|mapping| mapping.is_shared);
        if has_time_limit || shares_memory || procinfo::signal_sets(task.0).pending != 0 {
            return None;
        }
        // The vDSO, its data and the old `vsyscall` page. No other name in brackets starts so.
        mappings.retain(|mapping| !mapping.name.to_string_lossy().starts_with("[v"));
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

    fn step_until_repeat(&mut self) -> Option<()> {
        let first = self.task.registers().ok()?;
        let first_vectors = self.vector_state()?;
        // A call that was interrupted is about to be made again, at another address.
        if first.orig_rax != u64::MAX && RESTART_RESULTS.contains(&(first.rax as i64)) {
            return None;
        }
        let mut factory = InstructionInfoFactory::new();
        let mut registers = first;
        let mut near_misses = 0;
        for _ in 0..MAX_STEPS {
            registers = self.run_instruction(&registers, &mut factory)?;
            if comparable(&registers) != comparable(&first) {
                continue;
            }
            if self.vector_state()? == first_vectors && self.is_memory_unchanged() {
                return Some(());
            }
            near_misses += 1;
            if near_misses == MAX_NEAR_MISSES {
                break;
            }
        }
        None
    }

    fn vector_state(&self) -> Option<Vec<u8>> {
        self.task.register_set(NT_X86_XSTATE, MAX_XSTATE_BYTES).ok()
    }

    fn is_memory_unchanged(&self) -> bool {
        self.pages
            .iter()
            .all(|(&start, saved)| self.read_page(start).as_ref() == Some(saved))
    }

    /// Returns the registers after it.
    fn run_instruction(
        &mut self,
        before: &Registers,
        factory: &mut InstructionInfoFactory,
    ) -> Option<Registers> {
        self.addresses.insert(before.rip);
        let code = self.code_at(before.rip)?;
        match effect_of(&code, before, factory)? {
            Effect::SystemCall => self.read_at_end_of_input(before),
            Effect::Pure(ranges) => {
                for range in ranges {
                    self.save_pages(range)?;
                }
                self.step()
            }
        }
    }

    fn step(&mut self) -> Option<Registers> {
        if !self.task.step() {
            self.is_disturbed = true;
            return None;
        }
        self.task.registers().ok()
    }

    /// The one call that is allowed: it reads the grader's sealed input, and gets nothing.
    fn read_at_end_of_input(&mut self, before: &Registers) -> Option<Registers> {
        let file = fs::read_link(format!("/proc/{}/fd/{}", self.task.0, before.rdi as u32)).ok()?;
        if before.rax != libc::SYS_read as u64 || file.as_os_str() != "/memfd:input (deleted)" {
            return None;
        }
        self.step()?;
        // The call has put the flags there, with that of stepping.
        self.task
            .edit_registers(|registers| registers.r11 &= !STEPPING_FLAGS)
            .ok()?;
        self.task.registers().ok().filter(|after| after.rax == 0)
    }

    /// Reads it as it is now, since a program may change its own code.
    fn code_at(&mut self, address: u64) -> Option<[u8; MAX_INSTRUCTION_BYTES]> {
        self.save_pages(address..address.checked_add(MAX_INSTRUCTION_BYTES as u64)?)?;
        let mut code = [0; MAX_INSTRUCTION_BYTES];
        self.memory.read_exact_at(&mut code, address).ok()?;
        Some(code)
    }

    /// Saves those pages of a range that have not been touched before.
    fn save_pages(&mut self, range: Range<u64>) -> Option<()> {
        if range.start < self.rseq.end && self.rseq.start < range.end {
            return None;
        }
        let first_page = range.start & !(PAGE_BYTES - 1);
        for page in (first_page..range.end).step_by(PAGE_BYTES as usize) {
            if self.pages.contains_key(&page) {
                continue;
            }
            let is_own = self
                .mappings
                .iter()
                .any(|mapping| mapping.range.contains(&page));
            if !is_own || self.pages.len() >= MAX_PAGES {
                return None;
            }
            self.pages.insert(page, self.read_page(page)?);
        }
        Some(())
    }

    /// With zeroes for the part that the kernel writes, which no step has used.
    fn read_page(&self, start: u64) -> Option<Vec<u8>> {
        let mut page = vec![0; PAGE_BYTES as usize];
        self.memory.read_exact_at(&mut page, start).ok()?;
        let offset_of = |address: u64| address.saturating_sub(start).min(PAGE_BYTES) as usize;
        page[offset_of(self.rseq.start)..offset_of(self.rseq.end)].fill(0);
        Some(page)
    }

    /// The cycle's addresses as the executable's debugging information counts them.
    fn addresses_in_executable(&self) -> Vec<u64> {
        let executable = procinfo::executable(self.task.0);
        let own: Vec<&Mapping> = self
            .mappings
            .iter()
            .filter(|mapping| mapping.name == executable)
            .collect();
        let bias = Memory::of(self.task).and_then(|memory| memory.load_bias(&executable));
        self.addresses
            .iter()
            .filter(|address| own.iter().any(|mapping| mapping.range.contains(address)))
            .take(MAX_ADDRESSES)
            .map(|address| address.wrapping_sub(bias.unwrap_or(0)))
            .collect()
    }
}

/// All that a program can see of the registers. No step can change a segment register.
#[rustfmt::skip]
fn comparable(r: &Registers) -> [u64; 18] {
    [
        r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
        r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
        r.rip, r.eflags & !STEPPING_FLAGS,
    ]
}
