//! Walks the stack of a stopped thread, by the tables that compilers make for exceptions.
//!
//! The tables are read from the thread's own memory, so nothing in them is trusted.

use std::collections::BTreeMap;
use std::fs::File;
use std::mem;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, RegisterRule, UnwindContext,
    UnwindSection,
};

use crate::os::linux::tracee::{CallFrame, Tracee};
use crate::os::procinfo::{self, Mapping};

/// Enough to get out of a library, and to see a recursion.
const MAX_FRAMES: usize = 100;
const MAX_FILES: usize = 6;
const MAX_TABLE_BYTES: u64 = 2 << 20;
const MAX_SEGMENTS: u64 = 32;
/// ARM may sign a return address in the bits above these.
const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// The addresses in the executable of the calls that the thread is in, the innermost first. They
/// are counted as its debugging information counts them.
pub fn own_frames(task: Tracee) -> Option<Vec<u64>> {
    let memory = Memory::of(task)?;
    let executable = procinfo::executable(task.0);
    let mut tables: BTreeMap<&Path, Option<Tables>> = BTreeMap::new();
    let mut frame = CallFrame::of(&task.registers().ok()?);
    let mut addresses = Vec::new();
    for depth in 0..MAX_FRAMES {
        // A return address may already belong to the next line.
        let address = frame.counter.wrapping_sub(u64::from(depth > 0));
        let mut caller = None;
        if let Some(mapping) = memory.mapping_at(address).filter(|mapping| mapping.is_code)
            && tables.len() < MAX_FILES
        {
            let file = mapping.name.as_path();
            if file == executable {
                addresses.push(address.wrapping_sub(memory.load_bias(file)?));
            }
            let of_file = tables.entry(file).or_insert_with(|| memory.tables(file));
            caller = of_file
                .as_ref()
                .and_then(|tables| tables.caller_of(frame, address, &memory));
        }
        // A call through a bad pointer, or into a linker's stub, has made no frame yet.
        if caller.is_none() && depth == 0 {
            caller = frame.before_call(|address| memory.number::<8>(address));
        }
        let Some(caller) = caller else { break };
        frame = caller;
        frame.counter = mem::take(&mut frame.registers[CallFrame::RETURN_ADDRESS]) & ADDRESS_BITS;
    }
    Some(addresses)
}

/// A process's memory, and the ELF files that are loaded into it.
pub struct Memory {
    file: File,
    mappings: Vec<Mapping>,
}

/// One file's `.eh_frame_hdr` and `.eh_frame`.
struct Tables {
    bases: BaseAddresses,
    index: Vec<u8>,
    frames: Vec<u8>,
}

impl Memory {
    pub fn of(task: Tracee) -> Option<Self> {
        Some(Self {
            file: File::open(format!("/proc/{}/mem", task.0)).ok()?,
            mappings: procinfo::mappings(task.0),
        })
    }

    fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        let mut mappings = self.mappings.iter();
        mappings.find(|mapping| mapping.range.contains(&address))
    }

    fn number<const BYTES: usize>(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes[..BYTES], address).ok()?;
        Some(u64::from_le_bytes(bytes))
    }

    fn rest_of_mapping(&self, address: u64) -> Option<Vec<u8>> {
        let length = self.mapping_at(address)?.range.end - address;
        let mut bytes = vec![0; length.min(MAX_TABLE_BYTES) as usize];
        self.file.read_exact_at(&mut bytes, address).ok()?;
        Some(bytes)
    }

    fn start_of(&self, file: &Path) -> Option<u64> {
        let first = self.mappings.iter().find(|mapping| mapping.name == file)?;
        Some(first.range.start)
    }

    /// The address that a file itself gives for its first segment of this kind.
    fn segment(&self, file: &Path, kind: u32) -> Option<u64> {
        use libc::{Elf64_Ehdr, Elf64_Phdr};
        let start = self.start_of(file)?;
        let at = |base: u64, offset: usize| base.wrapping_add(offset as u64);
        let table = self.number::<8>(at(start, mem::offset_of!(Elf64_Ehdr, e_phoff)))?;
        let count = self.number::<2>(at(start, mem::offset_of!(Elf64_Ehdr, e_phnum)))?;
        let header = (0..count.min(MAX_SEGMENTS) as usize)
            .map(|index| at(start.wrapping_add(table), index * size_of::<Elf64_Phdr>()))
            .find(|&header| self.number::<4>(header) == Some(kind.into()))?;
        self.number::<8>(at(header, mem::offset_of!(Elf64_Phdr, p_vaddr)))
    }

    /// How far a file lies from the addresses that it gives itself.
    pub fn load_bias(&self, file: &Path) -> Option<u64> {
        let first = self.segment(file, libc::PT_LOAD)?;
        Some(self.start_of(file)?.wrapping_sub(first))
    }

    fn tables(&self, file: &Path) -> Option<Tables> {
        let own_address = self.segment(file, libc::PT_GNU_EH_FRAME)?;
        let index_address = own_address.wrapping_add(self.load_bias(file)?);
        let index = self.rest_of_mapping(index_address)?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index_address);
        let parsed = EhFrameHdr::new(&index, LittleEndian).parse(&bases, 8);
        let frames_address = parsed.ok()?.eh_frame_ptr().direct().ok()?;
        Some(Tables {
            bases: bases.set_eh_frame(frames_address),
            frames: self.rest_of_mapping(frames_address)?,
            index,
        })
    }
}

impl Tables {
    /// The registers as the caller of the code at `address` has them.
    fn caller_of(&self, frame: CallFrame, address: u64, memory: &Memory) -> Option<CallFrame> {
        let index = EhFrameHdr::new(&self.index, LittleEndian);
        let index = index.parse(&self.bases, 8).ok()?;
        let frames = EhFrame::new(&self.frames, LittleEndian);
        let mut context = UnwindContext::new();
        let table = index.table()?;
        let find_common = EhFrame::cie_from_offset;
        let row = table
            .unwind_info_for_address(&frames, &self.bases, &mut context, address, find_common)
            .ok()?;
        let value_of = |register: &gimli::Register| frame.registers.get(usize::from(register.0));
        let CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return None;
        };
        let frame_start = value_of(register)?.wrapping_add_signed(*offset);
        let mut caller = frame;
        caller.registers[CallFrame::STACK_POINTER] = frame_start;
        for (register, rule) in row.registers() {
            let value = match rule {
                // A push that has overflowed the stack has saved nothing.
                RegisterRule::Offset(offset) => {
                    memory.number::<8>(frame_start.wrapping_add_signed(*offset))
                }
                RegisterRule::Register(other) => value_of(other).copied(),
                _ => None,
            };
            if let Some(value) = value
                && let Some(slot) = caller.registers.get_mut(usize::from(register.0))
            {
                *slot = value;
            }
        }
        Some(caller)
    }
}
