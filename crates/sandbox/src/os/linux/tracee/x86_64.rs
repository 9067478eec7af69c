//! The registers of x86-64, and what only a proof of an endless loop needs.

use std::ffi::c_long;
use std::mem::offset_of;
use std::ops::Range;

use rustix::io::Errno;
use rustix::process::Resource;

use super::{Call, CallFrame, Registers, SyscallStop, Tracee, peek, syscall};
use crate::policy::linux::container::i386;

impl CallFrame {
    pub const STACK_POINTER: usize = 7;
    pub const RETURN_ADDRESS: usize = 16;

    pub fn of(r: &Registers) -> Self {
        let mut registers = [0; 32];
        registers[..8].copy_from_slice(&[r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp]);
        registers[8..16].copy_from_slice(&[r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15]);
        Self {
            counter: r.rip,
            registers,
        }
    }

    /// The caller's registers, if this function has only just been called.
    pub fn before_call(mut self, read_word: impl Fn(u64) -> Option<u64>) -> Option<Self> {
        let top = self.registers[Self::STACK_POINTER];
        self.registers[Self::RETURN_ADDRESS] = read_word(top)?;
        self.registers[Self::STACK_POINTER] = top.wrapping_add(8);
        Some(self)
    }
}

impl Tracee {
    /// Runs one instruction. If anything else has come of that, the event is left to be collected.
    pub fn step(self) -> bool {
        // SAFETY: the request takes no data.
        if unsafe { self.ptrace(libc::PTRACE_SINGLESTEP, 0, 0) }.is_err() {
            return false;
        }
        let Ok(info) = peek(libc::P_PID, self.0, 0) else {
            return false;
        };
        // SAFETY: `waitid` has set this field.
        let signal = unsafe { info.si_status() };
        info.si_code == libc::CLD_TRAPPED && signal == libc::SIGTRAP && self.collect().is_ok()
    }

    /// Where the kernel writes the processor's number. This fails before Linux 5.13.
    pub fn rseq_area(self) -> Result<Range<u64>, Errno> {
        const PTRACE_GET_RSEQ_CONFIGURATION: u32 = 0x420f;
        // SAFETY: the request writes no more than the size that it is given.
        let [start, size, _] = unsafe { self.get::<[u64; 3]>(PTRACE_GET_RSEQ_CONFIGURATION, 24) }?;
        Ok(start..start.saturating_add(size & u64::from(u32::MAX)))
    }

    pub fn soft_limit(self, resource: Resource) -> Result<u64, Errno> {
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
        let registers = self.registers().ok()?;
        if (registers.orig_rax as i64) < 0 {
            return None;
        }
        Some((Self::call_in(&registers), registers.rax as i64))
    }

    pub(super) fn call_in(r: &Registers) -> Call {
        Call {
            number: r.orig_rax as c_long,
            args: [r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9],
            stack_pointer: r.rsp,
        }
    }

    /// Until a call has a result, that register holds `ENOSYS`.
    pub(super) fn syscall_stop_in(registers: &Registers) -> SyscallStop {
        let result = registers.rax as i64;
        SyscallStop {
            result,
            looks_like_return: result != -i64::from(libc::ENOSYS),
        }
    }

    pub(super) fn marked_number(arch: u32, number: c_long) -> c_long {
        if arch == i386::AUDIT_ARCH {
            c_long::from(number as u32) | i386::MARK
        } else {
            number
        }
    }

    pub(super) fn skip_call(self, result: i64) -> Result<(), Errno> {
        let edited = self.edit_registers(|registers| {
            registers.orig_rax = u64::MAX;
            registers.rax = result as u64;
        });
        // The registers of 32-bit code come in another layout, but each can be set alone.
        edited.or_else(|_| {
            self.set_register(offset_of!(Registers, orig_rax), -1)?;
            self.set_register(offset_of!(Registers, rax), result)
        })
    }

    fn set_register(self, offset: usize, value: i64) -> Result<(), Errno> {
        // SAFETY: the address is an offset among the registers, and the data is a number.
        unsafe { self.ptrace(libc::PTRACE_POKEUSER, offset, value as usize) }
    }

    pub(super) fn set_number(self, number: c_long) -> Result<(), Errno> {
        self.edit_registers(|registers| registers.orig_rax = number as u64)
    }

    pub fn set_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.edit_registers(|r| {
            let arguments = [&mut r.rdi, &mut r.rsi, &mut r.rdx, &mut r.r10];
            *arguments[index] = value;
        })
    }

    pub fn restore_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.set_argument(index, value)
    }

    pub fn set_result(self, result: i64) -> Result<(), Errno> {
        self.edit_registers(|registers| registers.rax = result as u64)
    }

    /// Steps back over the two bytes of `syscall`, to make the call of `saved` after all.
    pub fn repeat_call(self, saved: Registers) -> Result<(), Errno> {
        self.edit_registers(|registers| {
            *registers = Registers {
                rip: saved.rip.wrapping_sub(2),
                rax: saved.orig_rax,
                ..saved
            }
        })
    }
}
