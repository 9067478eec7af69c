//! Leads a thread from call to call, and waits for it each time. So it is only for a thread that has
//! run none of a student's code.

use std::ffi::c_long;

use rustix::io::Errno;

use super::{SYSCALL_TRAP, SpareStack, SyscallStop, Tracee};
use crate::os::linux::syscall::decode_result;
use crate::policy::linux::groups::FORKING;

impl Tracee {
    /// Has it make a call before its next one. `arguments` may put data on its stack.
    pub fn inject(
        self,
        number: c_long,
        arguments: impl FnOnce(SpareStack) -> Result<[u64; 3], Errno>,
    ) -> Result<i64, Errno> {
        self.run_to_entry()?;
        let args = arguments(SpareStack::new(self, &self.call()?))?;
        let saved = self.replace_call(number, args)?;
        let result = self.run_to_syscall_stop()?.result;
        self.repeat_call(saved)?;
        decode_result(result as isize).map(|value| value as i64)
    }

    /// Lets it run until it has forked. The new process is stopped, and is the launcher's own child.
    pub fn run_through_fork(self) -> Result<Self, Errno> {
        let call = loop {
            self.run_to_entry()?;
            let call = self.call()?;
            if FORKING.contains(&call.number) {
                break call;
            }
        };
        if call.number != libc::SYS_clone {
            return Err(Errno::NOSYS);
        }
        let flags = call.args[0];
        self.set_argument(0, flags | libc::CLONE_PARENT as u64)?;
        let child = Self(decode_result(self.run_to_syscall_stop()?.result as isize)? as i32);
        let restored = child.collect().and_then(|_| {
            self.restore_argument(0, flags)?;
            child.restore_argument(0, flags)
        });
        restored.inspect_err(|_| child.kill_and_wait())?;
        Ok(child)
    }

    fn run_to_entry(self) -> Result<(), Errno> {
        while self.run_to_syscall_stop()?.looks_like_return {}
        Ok(())
    }

    /// Signals are dropped, and a call that the broker would have to decide is refused.
    fn run_to_syscall_stop(self) -> Result<SyscallStop, Errno> {
        loop {
            self.resume_until_syscall(0);
            let (status, _) = self.collect()?;
            match (status >> 16, libc::WSTOPSIG(status)) {
                _ if !libc::WIFSTOPPED(status) => return Err(Errno::SRCH),
                (0, SYSCALL_TRAP) => return self.syscall_stop(),
                // The fault would only come again.
                (0, libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE) => {
                    return Err(Errno::FAULT);
                }
                (libc::PTRACE_EVENT_SECCOMP, _) => self.answer(Err(Errno::PERM))?,
                _ => {}
            }
        }
    }
}
