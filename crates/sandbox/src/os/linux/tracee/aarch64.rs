//! The registers of ARM.

use std::ffi::c_long;

use rustix::io::Errno;

use super::{Call, Registers, Tracee};

impl Tracee {
    /// Only a glance needs it, and there is none here.
    pub fn last_call(self) -> Option<(Call, i64)> {
        None
    }

    pub(super) fn call_in(registers: &Registers) -> Call {
        Call {
            number: registers.regs[8] as c_long,
            args: std::array::from_fn(|index| registers.regs[index]),
            stack_pointer: registers.sp,
        }
    }

    /// With whether it is one, which the kernel shows in x7 during the stop.
    pub(super) fn result_in(registers: &Registers) -> (i64, bool) {
        (registers.regs[0] as i64, registers.regs[7] == 1)
    }

    /// Skips the call that it is about to make, which then returns `result`.
    pub fn answer(self, result: i64) -> Result<(), Errno> {
        self.set_number(-1)?;
        self.set_argument(0, result as u64)
    }

    pub(super) fn set_number(self, number: c_long) -> Result<(), Errno> {
        const NT_ARM_SYSTEM_CALL: usize = 0x404;
        let mut number = number as i32;
        let vector = libc::iovec {
            iov_base: (&raw mut number).cast(),
            iov_len: size_of::<i32>(),
        };
        // SAFETY: this register set is one `int`.
        unsafe {
            self.ptrace(
                libc::PTRACE_SETREGSET,
                NT_ARM_SYSTEM_CALL,
                &raw const vector as usize,
            )
        }
    }

    pub fn set_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.edit(|registers| registers.regs[index] = value)
    }

    /// The first argument's register now holds the result.
    pub fn restore_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        match index {
            0 => Ok(()),
            _ => self.set_argument(index, value),
        }
    }

    pub fn set_result(self, result: i64) -> Result<(), Errno> {
        self.set_argument(0, result as u64)
    }

    /// Steps back over the four bytes of `svc`, to make the call of `before` after all.
    pub fn repeat_call(self, before: Registers) -> Result<(), Errno> {
        self.edit(|registers| {
            *registers = Registers {
                pc: before.pc.wrapping_sub(4),
                ..before
            }
        })
    }
}
