//! The registers of ARM.

use std::ffi::c_long;

use rustix::io::Errno;

use super::{Call, CallFrame, Registers, SyscallStop, Tracee};

impl CallFrame {
    pub const STACK_POINTER: usize = 31;
    pub const RETURN_ADDRESS: usize = 30;

    pub fn of(own: &Registers) -> Self {
        let mut registers = [own.sp; 32];
        registers[..31].copy_from_slice(&own.regs);
        Self {
            counter: own.pc,
            registers,
        }
    }

    /// The caller's registers, if this function has only just been called.
    pub fn before_call(self, _read_word: impl Fn(u64) -> Option<u64>) -> Option<Self> {
        Some(self)
    }
}

impl Tracee {
    /// The filter ends a process at any foreign call, so none needs a mark.
    pub(super) fn marked_number(_arch: u32, number: c_long) -> c_long {
        number
    }

    /// Only the proof of an endless loop needs it, and ARM has no such proof.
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

    /// During the stop, the kernel shows in x7 whether it is the return.
    pub(super) fn syscall_stop_in(registers: &Registers) -> SyscallStop {
        SyscallStop {
            result: registers.regs[0] as i64,
            looks_like_return: registers.regs[7] == 1,
        }
    }

    pub(super) fn skip_call(self, result: i64) -> Result<(), Errno> {
        self.set_number(-1)?;
        self.set_result(result)
    }

    pub(super) fn set_number(self, number: c_long) -> Result<(), Errno> {
        const NT_ARM_SYSTEM_CALL: usize = 0x404;
        self.set_register_set(NT_ARM_SYSTEM_CALL, &(number as i32))
    }

    pub fn set_argument(self, index: usize, value: u64) -> Result<(), Errno> {
        self.edit_registers(|registers| registers.regs[index] = value)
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

    /// Steps back over the four bytes of `svc`, to make the call of `saved` after all.
    pub fn repeat_call(self, saved: Registers) -> Result<(), Errno> {
        self.edit_registers(|registers| {
            *registers = Registers {
                pc: saved.pc.wrapping_sub(4),
                ..saved
            }
        })
    }
}
