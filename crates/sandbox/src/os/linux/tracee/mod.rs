//! One traced thread: waiting for it, and its registers and memory while it is stopped.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use std::ffi::c_long;
use std::mem;

use model::Bytes;
use rustix::io::Errno;

use super::caller::{Call, Caller};
use super::syscall::{kill, syscall};

const PTRACE_GET_SYSCALL_INFO: u32 = 0x420e;
const WORD: usize = size_of::<u64>();

pub type Registers = libc::user_regs_struct;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tracee(pub i32);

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

/// The next child or tracee with news, which stays uncollected, and whether it has ended.
pub fn next_with_news(block: bool) -> Result<Option<(Tracee, bool)>, Errno> {
    let flags =
        libc::WEXITED | libc::WNOWAIT | libc::__WALL | if block { 0 } else { libc::WNOHANG };
    // SAFETY: zeroes are a valid `siginfo_t`, and the kernel leaves its pid 0 if there is no news.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        let (all, address) = (libc::P_ALL as usize, &raw mut info as usize);
        syscall(libc::SYS_waitid, [all, 0, address, flags as usize, 0])?;
        let ended = matches!(
            info.si_code,
            libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED
        );
        Ok((info.si_pid() != 0).then(|| (Tracee(info.si_pid()), ended)))
    }
}

impl Tracee {
    /// # Safety
    /// `data` and `address` must be what `request` expects.
    unsafe fn ptrace(self, request: u32, address: usize, data: usize) -> Result<(), Errno> {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            syscall(
                libc::SYS_ptrace,
                [request as usize, self.0 as usize, address, data],
            )
        }
        .map(drop)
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
        let options = libc::PTRACE_O_EXITKILL
            | libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_TRACEEXIT
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK
            | libc::PTRACE_O_TRACEVFORKDONE
            | (libc::PTRACE_O_TRACEEXEC * i32::from(stops_at_exec));
        // SAFETY: the data is a number.
        unsafe { self.ptrace(libc::PTRACE_SEIZE, 0, options as usize) }
    }

    /// Takes the news: a wait status, and the peak of the process and the children it waited for.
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

    /// Kills it, and returns once it is gone.
    pub fn end(self) {
        let _ = kill(self.0, libc::SIGKILL);
        while self
            .collect()
            .is_ok_and(|(status, _)| libc::WIFSTOPPED(status))
        {
            self.resume(0, false);
        }
    }

    /// Lets it run on. This fails only if it has been killed, which the next news tells.
    pub fn resume(self, signal: i32, stop_at_calls: bool) {
        let request = if stop_at_calls {
            libc::PTRACE_SYSCALL
        } else {
            libc::PTRACE_CONT
        };
        // SAFETY: the data is a number.
        let _ = unsafe { self.ptrace(request, 0, signal as usize) };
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
        // SAFETY: the vector describes the buffer.
        unsafe {
            self.ptrace(
                libc::PTRACE_GETREGSET,
                kind as usize,
                &raw mut vector as usize,
            )
        }?;
        set.truncate(vector.iov_len);
        Ok(set)
    }

    /// Leaves it stopped until it gets `SIGCONT`.
    pub fn leave_stopped(self) {
        // SAFETY: the request takes no data.
        let _ = unsafe { self.ptrace(libc::PTRACE_LISTEN, 0, 0) };
    }

    /// The thread that a fork, vfork or clone event is about.
    pub fn new_task(self) -> Result<i32, Errno> {
        // SAFETY: the request writes one `unsigned long`.
        unsafe { self.get::<u64>(libc::PTRACE_GETEVENTMSG, 0) }.map(|tid| tid as i32)
    }

    fn signal_info(self) -> Result<libc::siginfo_t, Errno> {
        // SAFETY: the request writes one `siginfo_t`.
        unsafe { self.get(libc::PTRACE_GETSIGINFO, 0) }
    }

    pub fn fault_address(self) -> Result<u64, Errno> {
        // SAFETY: the address field is plain data.
        self.signal_info().map(|it| unsafe { it.si_addr() } as u64)
    }

    /// Whether it is stopped by the filter.
    pub fn is_at_filter(self) -> bool {
        self.signal_info()
            .is_ok_and(|it| it.si_code >> 8 == libc::PTRACE_EVENT_SECCOMP)
    }

    /// Fails before Linux 5.3.
    fn call_info(self) -> Result<CallInfo, Errno> {
        // SAFETY: the request writes no more than the size that it is given.
        unsafe { self.get(PTRACE_GET_SYSCALL_INFO, size_of::<CallInfo>()) }
    }

    /// The call that it is about to make.
    pub fn call(self) -> Result<Call, Errno> {
        let told = self.call_info().map(|it| Call {
            number: it.number_or_result,
            args: it.args,
            stack_pointer: it.stack_pointer,
        });
        told.or_else(|_| self.registers().map(|it| Self::call_in(&it)))
    }

    /// At a call's entry or return: its result, and whether this looks like the return.
    pub fn result(self) -> Result<(i64, bool), Errno> {
        const PTRACE_SYSCALL_INFO_EXIT: u8 = 2;
        let told = self
            .call_info()
            .map(|it| (it.number_or_result, it.op == PTRACE_SYSCALL_INFO_EXIT));
        told.or_else(|_| self.registers().map(|it| Self::result_in(&it)))
    }

    pub fn registers(self) -> Result<Registers, Errno> {
        let set = self.register_set(libc::NT_PRSTATUS as u64, size_of::<Registers>())?;
        // SAFETY: there are enough bytes, and any are valid registers.
        (set.len() == size_of::<Registers>())
            .then(|| unsafe { set.as_ptr().cast::<Registers>().read_unaligned() })
            .ok_or(Errno::IO)
    }

    pub fn read_word(self, address: u64) -> Result<u64, Errno> {
        // SAFETY: the raw request writes one word.
        unsafe { self.get(libc::PTRACE_PEEKDATA, address as usize) }
    }

    /// The aligned words that hold a range, and how far into them it starts.
    fn words(address: u64, length: usize) -> (impl Iterator<Item = u64>, usize) {
        let skipped = address as usize % WORD;
        let offsets = (0..(skipped + length) as u64).step_by(WORD);
        let start = address - skipped as u64;
        (offsets.map(move |it| start.wrapping_add(it)), skipped)
    }

    /// Writes bytes that end below `top`, and returns where they start.
    pub fn write_below(self, top: u64, bytes: &[u8]) -> Result<u64, Errno> {
        let start = top.wrapping_sub(bytes.len() as u64) & !(WORD as u64 - 1);
        self.write(start, bytes).map(|()| start)
    }

    /// Makes another call in place of the one that it is about to make. Returns its registers.
    pub fn replace_call(self, number: c_long, args: [u64; 3]) -> Result<Registers, Errno> {
        let before = self.registers()?;
        (0..)
            .zip(args)
            .try_for_each(|(index, value)| self.set_argument(index, value))?;
        self.set_number(number)?;
        Ok(before)
    }

    /// Has the call that has returned give `result`, with the other registers as `before` it.
    pub fn return_to(self, before: Registers, result: i64) -> Result<(), Errno> {
        self.edit(|registers| *registers = before)?;
        self.set_result(result)
    }

    /// Changes the general registers.
    pub fn edit(self, change: impl FnOnce(&mut Registers)) -> Result<(), Errno> {
        let mut registers = self.registers()?;
        change(&mut registers);
        let vector = libc::iovec {
            iov_base: (&raw mut registers).cast(),
            iov_len: size_of::<Registers>(),
        };
        // SAFETY: the vector describes exactly that structure.
        unsafe {
            self.ptrace(
                libc::PTRACE_SETREGSET,
                libc::NT_PRSTATUS as usize,
                &raw const vector as usize,
            )
        }
    }
}

impl Caller for Tracee {
    fn id(&self) -> i32 {
        self.0
    }

    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let (words, skipped) = Self::words(address, length);
        let words = words.map(|at| self.read_word(at).map(u64::to_ne_bytes));
        let words: Vec<_> = words.collect::<Result<_, _>>().map_err(|_| Errno::FAULT)?;
        Ok(words.as_flattened()[skipped..][..length].to_vec())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        let (words, skipped) = Self::words(address, bytes.len());
        let length = (skipped + bytes.len()).next_multiple_of(WORD);
        let mut whole = self.read(address - skipped as u64, length)?;
        whole[skipped..][..bytes.len()].copy_from_slice(bytes);
        for (at, &word) in words.zip(whole.as_chunks::<WORD>().0) {
            // SAFETY: the address is the tracee's, and the data is a number.
            unsafe {
                self.ptrace(
                    libc::PTRACE_POKEDATA,
                    at as usize,
                    usize::from_ne_bytes(word),
                )
            }?;
        }
        Ok(())
    }

    fn stride(&self) -> u64 {
        WORD as u64
    }
}
