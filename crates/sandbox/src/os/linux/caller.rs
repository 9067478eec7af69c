//! A thread that has stopped in a system call, whether for a tracer or for a listener.

use rustix::io::Errno;

pub trait Caller {
    fn id(&self) -> i32;
    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno>;
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno>;
    /// How many bytes cost no more to read than one. A power of two, and no more than a page.
    fn chunk_bytes(&self) -> u64;

    /// Reads a C string.
    fn read_path(&self, mut address: u64) -> Result<Vec<u8>, Errno> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            // An aligned chunk never reaches into a page that the string does not.
            let length = self.chunk_bytes() - address % self.chunk_bytes();
            let chunk = self.read(address, length as usize)?;
            if let Some(end) = memchr::memchr(0, &chunk) {
                path.extend(&chunk[..end]);
                return Ok(path);
            }
            path.extend(chunk);
            address = address.wrapping_add(length);
        }
        Err(Errno::NAMETOOLONG)
    }
}
