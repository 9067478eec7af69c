//! A thread that has stopped in a system call, however the launcher has learnt of that.

use std::ffi::c_long;

use rustix::io::Errno;

#[derive(Clone, Copy)]
pub struct Call {
    pub number: c_long,
    pub args: [u64; 6],
    /// Known only to a tracer.
    pub stack_pointer: u64,
}

pub trait Caller {
    fn id(&self) -> i32;
    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno>;
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno>;
    /// How much it costs no more to read at once. A power of two, and no more than a page.
    fn stride(&self) -> u64;

    fn read_path(&self, mut address: u64) -> Result<Vec<u8>, Errno> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            // An aligned piece never reaches into a page that the string does not.
            let piece = self.read(address, (self.stride() - address % self.stride()) as usize)?;
            let end = memchr::memchr(0, &piece);
            path.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Ok(path);
            }
            address = address.wrapping_add(piece.len() as u64);
        }
        Err(Errno::NAMETOOLONG)
    }
}
