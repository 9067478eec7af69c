//! Raw system calls that pass the launcher's own filter.
//!
//! The filter lets through any call whose unused sixth argument is a random key. Only the
//! launcher's memory holds that key, and `execve` leaves none of it to a program.

use std::arch::asm;
use std::ffi::c_long;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::io::Errno;
use rustix::path::Arg;

use crate::os::posix::rlimits::ResourceLimit;

static KEY: AtomicU64 = AtomicU64::new(0);

/// Call this before any filter is compiled.
pub fn choose_key() -> Result<(), Errno> {
    let mut key = [0; 8];
    rustix::rand::getrandom(&mut key, rustix::rand::GetRandomFlags::empty())?;
    KEY.store(u64::from_ne_bytes(key), Ordering::Relaxed);
    Ok(())
}

pub fn key() -> u64 {
    KEY.load(Ordering::Relaxed)
}

/// Touches no `errno`, so a child that shares the launcher's memory may call it. The key is wiped
/// from its register, or later calls with fewer arguments would carry it too.
///
/// # Safety
/// The arguments must be valid for the call.
pub unsafe fn syscall<const N: usize>(number: c_long, given: [usize; N]) -> Result<usize, Errno> {
    const { assert!(N <= 5) };
    let mut args = [0; 5];
    args[..N].copy_from_slice(&given);
    let key = key();
    let result: isize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the arguments.
    unsafe {
        asm!("syscall", "xor r9d, r9d", inlateout("rax") number as isize => result,
            in("rdi") args[0], in("rsi") args[1], in("rdx") args[2], in("r10") args[3],
            in("r8") args[4], inout("r9") key => _, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the arguments.
    unsafe {
        asm!("svc 0", "mov x5, xzr", in("x8") number, inlateout("x0") args[0] => result, in("x1") args[1],
            in("x2") args[2], in("x3") args[3], in("x4") args[4], inout("x5") key => _, options(nostack));
    }
    decode_result(result)
}

/// The kernel returns an error as its negative number.
pub fn decode_result(result: isize) -> Result<usize, Errno> {
    match result {
        -4095..0 => Err(Errno::from_raw_os_error(-result as i32)),
        _ => Ok(result as usize),
    }
}

pub fn kill(pid: i32, signal: i32) -> Result<usize, Errno> {
    // SAFETY: the call takes no pointers.
    unsafe { syscall(libc::SYS_kill, [pid as usize, signal as usize]) }
}

pub fn process_group(pid: i32) -> Result<i32, Errno> {
    // SAFETY: the call takes no pointers.
    unsafe { syscall(libc::SYS_getpgid, [pid as usize]) }.map(|group| group as i32)
}

/// This works on a child that has not called `execve`.
pub fn make_group_leader(child: i32) -> Result<usize, Errno> {
    // SAFETY: the call takes no pointers.
    unsafe { syscall(libc::SYS_setpgid, [child as usize, 0]) }
}

/// The process 0 is the caller.
pub fn set_limit(process: i32, limit: &ResourceLimit) -> Result<usize, Errno> {
    let values = [limit.soft, limit.hard];
    let args = [
        process as usize,
        limit.resource as usize,
        values.as_ptr() as usize,
        0,
    ];
    // SAFETY: the kernel reads two words.
    unsafe { syscall(libc::SYS_prlimit64, args) }
}

pub fn chmod(path: &Path, mode: u32) -> Result<usize, Errno> {
    path.into_with_c_str(|path| {
        let args = [
            libc::AT_FDCWD as usize,
            path.as_ptr() as usize,
            mode as usize,
        ];
        // SAFETY: the path is a C string that outlives the call.
        unsafe { syscall(libc::SYS_fchmodat, args) }
    })
}

pub fn truncate(path: &Path, length: u64) -> Result<usize, Errno> {
    path.into_with_c_str(|path| {
        // SAFETY: the path is a C string that outlives the call.
        unsafe {
            syscall(
                libc::SYS_truncate,
                [path.as_ptr() as usize, length as usize],
            )
        }
    })
}

/// The two `timespec`s that `utimensat` takes.
pub type FileTimes = [u8; size_of::<[libc::timespec; 2]>()];

/// With no `times`, both become the present.
pub fn set_times(path: &Path, times: Option<&FileTimes>) -> Result<usize, Errno> {
    path.into_with_c_str(|path| {
        let times = times.map_or(0, |times| times.as_ptr() as usize);
        let args = [libc::AT_FDCWD as usize, path.as_ptr() as usize, times, 0];
        // SAFETY: the path is a C string, and any times are two `timespec`s.
        unsafe { syscall(libc::SYS_utimensat, args) }
    })
}
