//! macOS: the portable back end, and Seatbelt.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::ptr;

use anyhow::Result;
use model::{Protection, Tier};

use super::posix::portable::{Confine, Portable};
use super::posix::server;
use super::seatbelt::Profile;
use crate::wire::Setup;
use crate::{Job, folder};

/// What to tell a user on whose machine the sandbox does not work.
pub const REQUIREMENTS: &str =
    "Seatbelt does not nest, so start autograde from an ordinary terminal";

unsafe extern "C" {
    /// In libSystem. `parameters` has names and values in turn, and ends in a null pointer.
    fn sandbox_init_with_parameters(
        profile: *const c_char,
        flags: u64,
        parameters: *const *const c_char,
        error: *mut *mut c_char,
    ) -> c_int;
}

pub fn candidates() -> Result<Vec<Protection>> {
    Ok(vec![Protection::by(Tier::Seatbelt, None)])
}

pub fn serve() {
    server::serve(
        |setup, own_folder| {
            let confine = setup.protection.sandbox.then_some(confine as Confine);
            Ok(Box::new(Portable::new(setup, own_folder, confine)?))
        },
        |scratch| folder::remove_tree(&scratch),
    );
}

fn confine(job: &Job, setup: &Setup) -> io::Result<()> {
    let profile = Profile::new(job, setup);
    let mut words = Vec::new();
    for (index, path) in profile.paths.iter().enumerate() {
        words.push(CString::new(index.to_string())?);
        words.push(CString::new(path.as_os_str().as_bytes())?);
    }
    let text = CString::new(profile.text)?;
    let mut parameters: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    parameters.push(ptr::null());
    let mut error = ptr::null_mut();
    // SAFETY: all are C strings that outlive the call, and so is any error. The process ends after
    // one, which frees it.
    unsafe {
        match sandbox_init_with_parameters(text.as_ptr(), 0, parameters.as_ptr(), &mut error) {
            0 => Ok(()),
            _ if error.is_null() => Err(io::Error::last_os_error()),
            _ => Err(io::Error::other(CStr::from_ptr(error).to_string_lossy())),
        }
    }
}

/// A copy for standard input that can be sought and mapped, has no path and cannot change.
pub fn sealed_input(content: &mut dyn BufRead) -> io::Result<OwnedFd> {
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(content, &mut copy)?;
    Ok(File::open(copy.path())?.into())
}

/// The same content, with a position of its own, which `/dev/fd` would not give.
pub fn reopen(file: &OwnedFd) -> io::Result<OwnedFd> {
    let reader = PositionedReader {
        file: file.try_clone()?.into(),
        position: 0,
    };
    sealed_input(&mut BufReader::new(reader))
}

/// Reads a file without moving the position that its descriptors share.
struct PositionedReader {
    file: File,
    position: u64,
}

impl Read for PositionedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// Pipes grow by themselves here.
pub fn widen_pipe(_: &OwnedFd, _: usize) {}
