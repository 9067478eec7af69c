//! The registers of x86-64, and what only a proof of an endless loop needs.

use std::ffi::c_long;
use std::mem;

use rustix::io::Errno;

use super::{Call, Registers, Tracee, syscall};

impl Tracee {
    /// Runs one instruction. If anything else has come of that, the news is left to be taken.
    pub fn step(self) -> bool {
        let flags = libc::WEXITED | libc::WNOWAIT | libc::__WALL;
        // SAFETY: the request takes no data, and the kernel writes one `siginfo_t`.
        let is_trapped = unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            let args = [
                libc::P_PID as usize,
                self.0 as usize,
                &raw mut info as usize,
                flags as usize,
                0,
            ];
            self.ptrace(libc::PTRACE_SINGLESTEP, 0, 0).is_ok()
                && syscall(libc::SYS_waitid, args).is_ok()
                && (info.si_code, info.si_status()) == (libc::CLD_TRAPPED, libc::SIGTRAP)
        };
        is_trapped && self.collect().is_ok()
    }

    /// Fails before Linux 5.13.
    pub fn rseq_area(self) -> Result<std::ops::Range<u64>, Errno> {
        const PTRACE_GET_RSEQ_CONFIGURATION: u32 = 0x420f;
        // SAFETY: the request writes no more than the size that it is given.
        let [start, size, _] = unsafe { self.get::<[u64; 3]>(PTRACE_GET_RSEQ_CONFIGURATION, 24) }?;
        Ok(start..start.saturating_add(size & u64::from(u32::MAX)))
    }

    /// The soft one.
    pub fn limit(self, resource: rustix::process::Resource) -> Result<u64, Errno> {
        let mut limit = [0u64; 2];
        let args = [
            self.0 as usize,
            resource as usize,
            0,
            limit.as_mut_ptr() as usize,
        ];
        // SAFETY: the kernel writes two words.
        unsafe { syscall(libc::SYS_prlimit64, args) }.map(|_| limit[0])
    }

    /// The call that it has just left, if any, and its result.
    pub fn last_call(self) -> Option<(Call, i64)> {
        let registers = self.registers().ok().filter(|it| it.orig_rax as i64 >= 0)?;
        Some((Self::call_in(&registers), registers.rax as i64))
    }

    pub(super) fn call_in(r: &Registers) -> Call {
        Call {
            number: r.orig_rax as c_long,
            args: [r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9],
            stack_pointer: r.rsp,
        }
    }

    /// With whether it looks like one. Until there is a result, its register holds this error.
    pub(super) fn result_in(registers: &Registers) -> (i64, bool) {
        (
            registers.rax as i64,
            registers.rax as i64 != -i64::from(libc::ENOSYS),
        )
    }

    /// Skips the call that it is about to make, which then returns `result`.
    pub fn answer(self, result: i64) -> Result<(), Errno> {
        self.edit(|registers| (registers.orig_rax, registers.rax) = (u64::MAX, result as u64))
    }

    pub(super) fn set_number(self, number: c_long) -> Result<(), Errno> {
        self.edit(|registers| registers.orig_rax = number as u64)
    }

    pub fn set_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.edit(|r| *[&mut r.rdi, &mut r.rsi, &mut r.rdx, &mut r.r10][index] = value)
    }

    pub fn restore_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.set_argument(index, value)
    }

    pub fn set_result(self, result: i64) -> Result<(), Errno> {
        self.edit(|registers| registers.rax = result as u64)
    }

    /// Steps back over the two bytes of `syscall`, to make the call of `before` after all.
    pub fn repeat_call(self, before: Registers) -> Result<(), Errno> {
        self.edit(|registers| {
            *registers = Registers {
                rip: before.rip.wrapping_sub(2),
                rax: before.orig_rax,
                ..before
            }
        })
    }
}
