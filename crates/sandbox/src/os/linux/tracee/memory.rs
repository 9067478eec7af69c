//! The memory of a stopped thread, which ptrace reads and writes a word at a time.

use rustix::io::Errno;

use super::Tracee;
use crate::os::linux::caller::Caller;
use crate::policy::linux::call::Call;

const WORD_BYTES: usize = size_of::<u64>();
/// Code may use this much below the stack pointer.
const RED_ZONE_BYTES: u64 = 128;

impl Tracee {
    pub fn read_word(self, address: u64) -> Result<u64, Errno> {
        // SAFETY: the raw request writes one word.
        unsafe { self.get(libc::PTRACE_PEEKDATA, address as usize) }
    }

    fn write_word(self, address: u64, word: usize) -> Result<(), Errno> {
        // SAFETY: the address is the tracee's, and the data is a number.
        unsafe { self.ptrace(libc::PTRACE_POKEDATA, address as usize, word) }
    }

    /// Reads the aligned words that hold a range.
    fn read_words(self, address: u64, length: usize) -> Result<Words, Errno> {
        let skipped = address as usize % WORD_BYTES;
        let start = address - skipped as u64;
        let mut bytes = Vec::new();
        for offset in (0..skipped + length).step_by(WORD_BYTES) {
            let word = self.read_word(start.wrapping_add(offset as u64));
            bytes.extend(word.map_err(|_| Errno::FAULT)?.to_ne_bytes());
        }
        Ok(Words {
            start,
            skipped,
            bytes,
        })
    }
}

struct Words {
    start: u64,
    /// How many of the bytes come before the range.
    skipped: usize,
    bytes: Vec<u8>,
}

impl Caller for Tracee {
    fn id(&self) -> i32 {
        self.0
    }

    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let words = self.read_words(address, length)?;
        Ok(words.bytes[words.skipped..][..length].to_vec())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        let mut words = self.read_words(address, bytes.len())?;
        words.bytes[words.skipped..][..bytes.len()].copy_from_slice(bytes);
        let mut address = words.start;
        for &word in words.bytes.as_chunks().0 {
            self.write_word(address, usize::from_ne_bytes(word))?;
            address = address.wrapping_add(WORD_BYTES as u64);
        }
        Ok(())
    }

    fn chunk_bytes(&self) -> u64 {
        WORD_BYTES as u64
    }
}

/// The unused part of a stopped thread's stack, where the launcher puts the arguments of a call.
pub struct SpareStack {
    task: Tracee,
    top: u64,
}

impl SpareStack {
    pub fn new(task: Tracee, call: &Call) -> Self {
        Self {
            task,
            top: call.stack_pointer.wrapping_sub(RED_ZONE_BYTES),
        }
    }

    /// Returns the address of the copy, which is aligned to a word.
    pub fn push(&mut self, bytes: &[u8]) -> Result<u64, Errno> {
        self.top = self.top.wrapping_sub(bytes.len() as u64) & !(WORD_BYTES as u64 - 1);
        self.task.write(self.top, bytes)?;
        Ok(self.top)
    }

    pub fn push_words(&mut self, words: &[u64]) -> Result<u64, Errno> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        self.push(&bytes)
    }
}
