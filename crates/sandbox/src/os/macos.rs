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

use super::posix::plain::{Confine, Plain};
use super::posix::server;
use super::seatbelt::Profile;
use crate::wire::Setup;
use crate::{Job, folder};

pub const NEEDS: &str = "Seatbelt does not nest, so start autograde from an ordinary terminal";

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
        |setup, home| {
            let confine = setup.protection.sandbox.then_some(confine as Confine);
            Ok(Box::new(Plain::new(setup, home, confine)?))
        },
        |scratch| folder::remove_tree(&scratch),
    );
}

fn confine(job: &Job, setup: &Setup) -> io::Result<()> {
    let profile = Profile::new(job, setup);
    let words = (profile.paths.iter().enumerate()).flat_map(|(index, path)| {
        [
            CString::new(index.to_string()),
            CString::new(path.as_os_str().as_bytes()),
        ]
    });
    let (text, words) = (
        CString::new(profile.text)?,
        words.collect::<Result<Vec<_>, _>>()?,
    );
    let parameters = Vec::from_iter(words.iter().map(|it| it.as_ptr()).chain([ptr::null()]));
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
    struct At(File, u64);
    impl Read for At {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (self.0.read_at(buffer, self.1)).inspect(|&count| self.1 += count as u64)
        }
    }
    sealed_input(&mut BufReader::new(At(file.try_clone()?.into(), 0)))
}

/// Pipes grow by themselves here.
pub fn widen_pipe(_: &OwnedFd, _: usize) {}
