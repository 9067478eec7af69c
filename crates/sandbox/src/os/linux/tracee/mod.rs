//! One traced thread: waiting for it, and its registers and memory while it is stopped.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod driving;
mod memory;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use std::ffi::c_long;
use std::mem;

use model::Bytes;
use rustix::io::Errno;

pub use self::memory::SpareStack;
use super::syscall::{kill, syscall};
use crate::policy::linux::call::Call;

/// The signal of a stop at a call's entry or return.
pub const SYSCALL_TRAP: i32 = libc::SIGTRAP | 0x80;
const PTRACE_GET_SYSCALL_INFO: u32 = 0x420e;
const PTRACE_SYSCALL_INFO_EXIT: u8 = 2;

pub type Registers = libc::user_regs_struct;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tracee(pub i32);

/// A function's registers while a stack is walked.
#[derive(Clone, Copy)]
pub struct CallFrame {
    /// The address of its next instruction.
    pub counter: u64,
    /// By their numbers in DWARF.
    pub registers: [u64; 32],
}

/// `struct ptrace_syscall_info`.
#[repr(C)]
struct CallInfo {
    op: u8,
    arch: u32,
    instruction_pointer: u64,
    stack_pointer: u64,
    number_or_result: i64,
    args: [u64; 6],
    filter_data: u64,
}

/// A stop at a call's entry or return.
pub struct SyscallStop {
    pub result: i64,
    /// Before Linux 5.3 this is only a guess.
    pub looks_like_return: bool,
}

/// A child or tracee has stopped or ended. The event stays until [`Tracee::collect`] takes it.
#[derive(Clone, Copy)]
pub struct Event {
    pub task: Tracee,
    pub has_ended: bool,
}

/// The next event, if there is one now.
pub fn poll_event() -> Option<Event> {
    next_event(libc::WNOHANG)
}

/// None once no child or tracee is left.
pub fn wait_for_event() -> Option<Event> {
    next_event(0)
}

/// Once a child has been collected, its id may be another's.
pub fn is_child(process: i32) -> bool {
    peek(libc::P_PID, process, libc::WNOHANG).is_ok()
}

pub fn kill_child(child: i32) {
    if is_child(child) {
        let _ = kill(child, libc::SIGKILL);
    }
}

fn next_event(flags: i32) -> Option<Event> {
    let info = peek(libc::P_ALL, 0, flags).ok()?;
    // SAFETY: `waitid` sets this field, or leaves it 0 if there is no event.
    let task = unsafe { info.si_pid() };
    let has_ended = matches!(
        info.si_code,
        libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED
    );
    (task != 0).then_some(Event {
        task: Tracee(task),
        has_ended,
    })
}

/// A `waitid` that leaves the event to be collected.
fn peek(kind: libc::idtype_t, id: i32, flags: i32) -> Result<libc::siginfo_t, Errno> {
    let flags = flags | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
    // SAFETY: zeroes are a valid `siginfo_t`, and the kernel writes one.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        let args = [
            kind as usize,
            id as usize,
            &raw mut info as usize,
            flags as usize,
            0,
        ];
        syscall(libc::SYS_waitid, args)?;
        Ok(info)
    }
}

impl Tracee {
    /// # Safety
    /// `data` and `address` must be what `request` expects.
    unsafe fn ptrace(self, request: u32, address: usize, data: usize) -> Result<(), Errno> {
        let args = [request as usize, self.0 as usize, address, data];
        // SAFETY: the caller vouches for the arguments.
        unsafe { syscall(libc::SYS_ptrace, args) }.map(drop)
    }

    /// Reads what `request` writes through its data pointer.
    ///
    /// # Safety
    /// The request must write no more than a `T`, for which any bytes are valid.
    unsafe fn get<T>(self, request: u32, address: usize) -> Result<T, Errno> {
        // SAFETY: the caller vouches for the size and for every bit pattern.
        unsafe {
            let mut value: T = mem::zeroed();
            self.ptrace(request, address, &raw mut value as usize)?;
            Ok(value)
        }
    }

    pub fn seize(self, stops_at_exec: bool) -> Result<(), Errno> {
        let mut options = libc::PTRACE_O_EXITKILL
            | libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_TRACEEXIT
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK
            | libc::PTRACE_O_TRACEVFORKDONE;
        if stops_at_exec {
            options |= libc::PTRACE_O_TRACEEXEC;
        }
        // SAFETY: the data is a number.
        unsafe { self.ptrace(libc::PTRACE_SEIZE, 0, options as usize) }
    }

    /// Takes its event: a wait status, and the peak of the process and the children it waited for.
    pub fn collect(self) -> Result<(i32, Bytes), Errno> {
        let mut status = 0i32;
        // SAFETY: zeroes are a valid `rusage`, and the kernel writes one of each.
        unsafe {
            let mut usage: libc::rusage = mem::zeroed();
            let args = [
                self.0 as usize,
                &raw mut status as usize,
                libc::__WALL as usize,
                &raw mut usage as usize,
            ];
            syscall(libc::SYS_wait4, args)?;
            Ok((status, Bytes::kib(usage.ru_maxrss as u64)))
        }
    }

    pub fn kill_and_wait(self) {
        let _ = kill(self.0, libc::SIGKILL);
        // One that has stopped at its exit takes no signal.
        self.resume(0);
        while let Ok((status, _)) = self.collect()
            && libc::WIFSTOPPED(status)
        {
            self.resume(0);
        }
    }

    /// Lets it run on, with a signal or 0. This fails only if it has been killed, which its next
    /// event tells.
    pub fn resume(self, signal: i32) {
        // SAFETY: the data is a number.
        let _ = unsafe { self.ptrace(libc::PTRACE_CONT, 0, signal as usize) };
    }

    /// The same, until it next enters or leaves a call.
    pub fn resume_until_syscall(self, signal: i32) {
        // SAFETY: the data is a number.
        let _ = unsafe { self.ptrace(libc::PTRACE_SYSCALL, 0, signal as usize) };
    }

    /// Ends the tracing. If a signal has stopped it, it stays so.
    pub fn detach(self) -> Result<(), Errno> {
        // SAFETY: the request takes no data.
        unsafe { self.ptrace(libc::PTRACE_DETACH, 0, 0) }
    }

    /// Has it stop soon. A call that it waits in goes on afterwards.
    pub fn interrupt(self) -> Result<(), Errno> {
        // SAFETY: the request takes no data.
        unsafe { self.ptrace(libc::PTRACE_INTERRUPT, 0, 0) }
    }

    /// Up to `room` bytes of one kind of registers.
    pub fn register_set(self, kind: u64, room: usize) -> Result<Vec<u8>, Errno> {
        let mut set = vec![0u8; room];
        let mut vector = libc::iovec {
            iov_base: set.as_mut_ptr().cast(),
            iov_len: room,
        };
        let vector_address = &raw mut vector as usize;
        // SAFETY: the vector describes the buffer.
        unsafe { self.ptrace(libc::PTRACE_GETREGSET, kind as usize, vector_address) }?;
        set.truncate(vector.iov_len);
        Ok(set)
    }

    /// Leaves it stopped until it gets `SIGCONT`.
    pub fn leave_stopped(self) {
        // SAFETY: the request takes no data.
        let _ = unsafe { self.ptrace(libc::PTRACE_LISTEN, 0, 0) };
    }

    fn event_message(self) -> Result<u64, Errno> {
        // SAFETY: the request writes one `unsigned long`.
        unsafe { self.get(libc::PTRACE_GETEVENTMSG, 0) }
    }

    /// The thread that a fork, vfork or clone event is about.
    pub fn new_task(self) -> Result<i32, Errno> {
        self.event_message().map(|tid| tid as i32)
    }

    /// At an exit event: whether it ends by a signal or with a status other than 0.
    pub fn has_failed(self) -> bool {
        self.event_message().is_ok_and(|status| status != 0)
    }

    fn signal_info(self) -> Result<libc::siginfo_t, Errno> {
        // SAFETY: the request writes one `siginfo_t`.
        unsafe { self.get(libc::PTRACE_GETSIGINFO, 0) }
    }

    pub fn fault_address(self) -> Result<u64, Errno> {
        let info = self.signal_info()?;
        // SAFETY: the address field is plain data.
        Ok(unsafe { info.si_addr() } as u64)
    }

    /// Whether it is stopped by the filter.
    pub fn is_at_filter(self) -> bool {
        self.signal_info()
            .is_ok_and(|info| info.si_code >> 8 == libc::PTRACE_EVENT_SECCOMP)
    }

    /// Fails before Linux 5.3.
    fn call_info(self) -> Result<CallInfo, Errno> {
        // SAFETY: the request writes no more than the size that it is given.
        unsafe { self.get(PTRACE_GET_SYSCALL_INFO, size_of::<CallInfo>()) }
    }

    /// The call that it is about to make.
    pub fn call(self) -> Result<Call, Errno> {
        match self.call_info() {
            Ok(info) => Ok(Call {
                number: Self::marked_number(info.arch, info.number_or_result),
                args: info.args,
                stack_pointer: info.stack_pointer,
            }),
            Err(_) => Ok(Self::call_in(&self.registers()?)),
        }
    }

    pub fn syscall_stop(self) -> Result<SyscallStop, Errno> {
        match self.call_info() {
            Ok(info) => Ok(SyscallStop {
                result: info.number_or_result,
                looks_like_return: info.op == PTRACE_SYSCALL_INFO_EXIT,
            }),
            Err(_) => Ok(Self::syscall_stop_in(&self.registers()?)),
        }
    }

    pub fn registers(self) -> Result<Registers, Errno> {
        let set = self.register_set(libc::NT_PRSTATUS as u64, size_of::<Registers>())?;
        if set.len() != size_of::<Registers>() {
            return Err(Errno::IO);
        }
        // SAFETY: there are enough bytes, and any are valid registers.
        Ok(unsafe { set.as_ptr().cast::<Registers>().read_unaligned() })
    }

    /// Skips the call that it is about to make, which then returns `result`.
    pub fn answer(self, result: Result<usize, Errno>) -> Result<(), Errno> {
        self.skip_call(match result {
            Ok(value) => value as i64,
            Err(error) => -i64::from(error.raw_os_error()),
        })
    }

    /// Sets the first three arguments.
    pub fn set_arguments(self, args: [u64; 3]) -> Result<(), Errno> {
        for (index, value) in args.into_iter().enumerate() {
            self.set_argument(index, value)?;
        }
        Ok(())
    }

    /// Makes another call in place of the one that it is about to make. Returns the old registers.
    pub fn replace_call(self, number: c_long, args: [u64; 3]) -> Result<Registers, Errno> {
        let saved = self.registers()?;
        self.set_arguments(args)?;
        self.set_number(number)?;
        Ok(saved)
    }

    /// Has the call that has returned give `result`, with the other registers as they were `saved`.
    pub fn return_to(self, saved: Registers, result: i64) -> Result<(), Errno> {
        self.edit_registers(|registers| *registers = saved)?;
        self.set_result(result)
    }

    pub fn edit_registers(self, change: impl FnOnce(&mut Registers)) -> Result<(), Errno> {
        let mut registers = self.registers()?;
        change(&mut registers);
        self.set_register_set(libc::NT_PRSTATUS as usize, &registers)
    }

    fn set_register_set<T>(self, kind: usize, set: &T) -> Result<(), Errno> {
        let mut vector = libc::iovec {
            iov_base: std::ptr::from_ref(set).cast_mut().cast(),
            iov_len: size_of::<T>(),
        };
        // SAFETY: the vector describes exactly `set`, which the kernel only reads.
        unsafe { self.ptrace(libc::PTRACE_SETREGSET, kind, &raw mut vector as usize) }
    }
}
