//! A job's `execve`, made ready so that the call itself neither allocates nor touches `errno`.

use std::collections::BTreeMap;
use std::ffi::{CString, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::time::Timespec;

use super::syscall::syscall;
use crate::Job;
use crate::os::posix::{BUSY_RETRIES, BUSY_WAIT};

pub struct Exec {
    program: CString,
    argv: CStringList,
    env: CStringList,
}

impl Exec {
    pub fn new(job: &Job, env: &BTreeMap<String, OsString>) -> Result<Self> {
        let mut program = PathBuf::from(job.argv.first().context("the command is empty")?);
        // Outside a container, nothing redirects this first call.
        if !job.is_in_container
            && let Ok(inner) = program.strip_prefix(job.home())
        {
            program = job.folder.join(inner);
        }
        let env = env
            .iter()
            .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
        Ok(Self {
            program: CString::new(program.as_os_str().as_bytes())?,
            argv: CStringList::new(job.argv.iter().map(|word| word.as_bytes().to_vec()))?,
            env: CStringList::new(env)?,
        })
    }

    pub fn argv(&self) -> &[CString] {
        &self.argv.strings
    }

    /// Returns only if it fails.
    pub fn run(&self) -> Errno {
        let args = [
            self.program.as_ptr() as usize,
            self.argv.pointers.as_ptr() as usize,
            self.env.pointers.as_ptr() as usize,
        ];
        let pause = Timespec {
            tv_sec: 0,
            tv_nsec: BUSY_WAIT.subsec_nanos().into(),
        };
        for _ in 0..BUSY_RETRIES {
            // SAFETY: both lists hold C strings and end in a null pointer.
            match unsafe { syscall(libc::SYS_execve, args) } {
                Err(Errno::TXTBSY) | Ok(_) => {
                    let _ = rustix::thread::nanosleep(&pause);
                }
                Err(error) => return error,
            }
        }
        Errno::TXTBSY
    }
}

/// A list of strings as `execve` takes it.
struct CStringList {
    strings: Vec<CString>,
    /// One for each string, and then a null pointer.
    pointers: Vec<*const c_char>,
}

impl CStringList {
    fn new(items: impl Iterator<Item = Vec<u8>>) -> Result<Self> {
        let strings = items.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings
            .iter()
            .map(|string| string.as_ptr())
            .chain([ptr::null()])
            .collect();
        Ok(Self { strings, pointers })
    }
}
