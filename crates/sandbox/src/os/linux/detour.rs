//! Changes a call on its way into the kernel, and hides that on its way out.
//!
//! Only a file that is given grants anything: whatever else the kernel then reads is checked anyway.

use std::collections::{HashMap, HashSet};
use std::os::fd::OwnedFd;

use rustix::io::Errno;

use super::caller::{Call, Caller};
use super::calls::{self, Use};
use super::filter::{ADDED_FILTER_FLAGS, Filter, HATCH};
use super::hatch::Hatch;
use super::tracee::{Registers, Tracee};
use crate::os::table;

/// Code may use this much below the stack pointer.
const RED_ZONE_BYTES: u64 = 128;

/// Which calls of a process stop for the launcher. A stop is dear, so it starts with few.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    #[default]
    Base,
    /// Also the opens that look like the dynamic loader's.
    Opens,
    /// All that take or give a path.
    Paths,
}

pub enum Argument {
    Number(u64),
    /// The address of these.
    Bytes(Vec<u8>),
}

enum Pending {
    /// Code relies on a call leaving its arguments' registers alone.
    Call(Call, Vec<usize>),
    /// The call that made way for another, after which its process has this width.
    Repeat(Box<Registers>, Width),
    /// The `open` that made way for a `recvmsg`, whose control message comes to this address.
    Gift(Box<Registers>, u64),
    /// The write whose rest is being written, and how much it had.
    Rest(Box<Registers>, i64),
}

pub struct Detours {
    /// With one, every process has the widest filter from its start.
    hatch: Option<Hatch>,
    /// By process.
    widths: HashMap<i32, Width>,
    pending: HashMap<Tracee, Pending>,
    /// Where a call's entry is shown after its stop at the filter, as by gVisor and before Linux
    /// 4.8: the threads that have shown it.
    entered: Option<HashSet<Tracee>>,
}

impl Detours {
    pub fn new(hatch: Option<Hatch>) -> Self {
        Self {
            hatch,
            widths: HashMap::new(),
            pending: HashMap::new(),
            entered: None,
        }
    }

    pub fn width(&self, process: i32) -> Width {
        match self.hatch {
            Some(_) => Width::Paths,
            None => self.widths.get(&process).copied().unwrap_or_default(),
        }
    }

    pub fn note_width(&mut self, process: i32, width: Width) {
        self.widths.insert(process, width.max(self.width(process)));
    }

    pub fn forget(&mut self, task: Tracee) {
        self.widths.remove(&task.0);
        self.pending.remove(&task);
    }

    pub fn awaits_return(&self, task: Tracee) -> bool {
        self.pending.contains_key(&task)
    }

    /// Before Linux 5.3, a call that fails with `ENOSYS` looks as if it had not been made yet.
    pub fn has_returned(&mut self, task: Tracee, looks_so: bool) -> bool {
        match self.pending.get(&task) {
            None | Some(Pending::Rest(..)) => looks_so,
            // Its `recvmsg` never fails so.
            Some(Pending::Gift(..)) => {
                self.entered = self.entered.take().or((!looks_so).then(HashSet::new));
                looks_so
            }
            Some(_) => (self.entered.as_mut())
                .is_none_or(|it| it.remove(&task) || looks_so || !it.insert(task)),
        }
    }

    /// Returns whether the task now adds a filter, and will then make its call anew.
    pub fn widen(&mut self, task: Tracee, process: i32, call: &Call, width: Width) -> bool {
        if self.width(process) >= width {
            return false;
        }
        let Ok(before) = add_filter(task, call, width) else {
            self.note_width(process, width);
            return false;
        };
        self.pending.insert(task, Pending::Repeat(before, width));
        true
    }

    /// The hatch takes one file at a time, or two threads could get each other's.
    pub fn is_giving(&self) -> bool {
        self.pending
            .values()
            .any(|it| matches!(it, Pending::Gift(..)))
    }

    /// Has the task's call return a descriptor of `file`.
    pub fn give(
        &mut self,
        task: Tracee,
        call: &Call,
        file: &OwnedFd,
        closes_on_exec: bool,
    ) -> Result<(), Errno> {
        let hatch = self.hatch.as_ref().ok_or(Errno::NOSYS)?;
        hatch.put(file)?;
        // Room for a `cmsghdr`, a descriptor and the byte; an `iovec` for that; and a `msghdr`.
        let put = |below: u64, words: &[u64]| {
            task.write_below(
                below,
                &Vec::from_iter(words.iter().flat_map(|it| it.to_ne_bytes())),
            )
        };
        let control = put(call.stack_pointer.wrapping_sub(RED_ZONE_BYTES), &[0; 4])?;
        let vector = put(control, &[control + 24, 1])?;
        let header = put(vector, &[0, 0, vector, 1, control, 24, 0])?;
        let flags = libc::MSG_DONTWAIT
            | if closes_on_exec {
                libc::MSG_CMSG_CLOEXEC
            } else {
                0
            };
        let before = task.replace_call(libc::SYS_recvmsg, [HATCH as u64, header, flags as u64])?;
        self.pending
            .insert(task, Pending::Gift(Box::new(before), control));
        Ok(())
    }

    /// An interruption cuts a waiting call short, as a signal would. This has the task make the rest
    /// of it, and says whether there was any. The task must have no handler that could be the cause.
    pub fn make_up(&mut self, task: Tracee) -> Result<bool, Errno> {
        let Some((call, result)) = task.last_call() else {
            return Ok(false);
        };
        let (before, [_, address, count, ..]) = (Box::new(task.registers()?), call.args);
        let (first, is_endless_file) = (call.args[0], || {
            table::is_endless_file(task.0, call.args[0] as i32)
        });
        let rest = match (call.number, u64::try_from(result)) {
            _ if result == -i64::from(libc::EINTR) => {
                return task.repeat_call(*before).map(|()| true);
            }
            (libc::SYS_getrandom, Ok(done @ 1..)) if done < address => {
                [first + done, address - done, count]
            }
            (libc::SYS_read, _) if !is_endless_file() => return Ok(false),
            (libc::SYS_read | libc::SYS_write | libc::SYS_sendto, Ok(done @ 1..))
                if done < count =>
            {
                [first, address + done, count - done]
            }
            (libc::SYS_writev, Ok(mut written @ 1..)) => {
                let mut parts = task.read(address, count as usize * 16)?;
                for [start, length] in parts.as_chunks_mut::<8>().0.as_chunks_mut().0 {
                    let done = written.min(u64::from_ne_bytes(*length));
                    *start = (u64::from_ne_bytes(*start) + done).to_ne_bytes();
                    *length = (u64::from_ne_bytes(*length) - done).to_ne_bytes();
                    written -= done;
                }
                [
                    first,
                    task.write_below(call.stack_pointer.wrapping_sub(RED_ZONE_BYTES), &parts)?,
                    count,
                ]
            }
            _ => return Ok(false),
        };
        task.repeat_call(*before)?;
        (0..)
            .zip(rest)
            .try_for_each(|(index, value)| task.set_argument(index, value))?;
        self.pending.insert(task, Pending::Rest(before, result));
        Ok(true)
    }

    /// Lets the call go ahead with other arguments, and waits for its return.
    pub fn rewrite(
        &mut self,
        task: Tracee,
        call: &Call,
        changes: &[(usize, Argument)],
    ) -> Result<(), Errno> {
        let mut top = call.stack_pointer.wrapping_sub(RED_ZONE_BYTES);
        for (index, argument) in changes {
            let value = match argument {
                Argument::Number(number) => *number,
                Argument::Bytes(bytes) => {
                    top = task.write_below(top, bytes)?;
                    top
                }
            };
            task.set_argument(*index, value)?;
        }
        let changed = changes.iter().map(|it| it.0).collect();
        self.pending.insert(task, Pending::Call(*call, changed));
        Ok(())
    }

    /// Returns the call as the program made it, if that is what has returned.
    pub fn note_return(&mut self, task: Tracee, process: i32, result: i64) -> Option<Call> {
        // Changing registers fails only if the task has been killed.
        match self.pending.remove(&task)? {
            Pending::Call(call, changed) => {
                let is_new_program =
                    result == 0 && matches!(call.number, libc::SYS_execve | libc::SYS_execveat);
                for index in changed.into_iter().filter(|_| !is_new_program) {
                    let _ = task.restore_argument(index, call.args[index]);
                }
                Some(call)
            }
            Pending::Repeat(before, width) => {
                self.note_width(process, width);
                let _ = task.repeat_call(*before);
                None
            }
            Pending::Rest(before, written) => {
                let _ = task.return_to(*before, written + result.max(0));
                None
            }
            Pending::Gift(before, control) => {
                let result = match [0, 16].map(|offset| task.read_word(control + offset)) {
                    _ if result < 0 => result,
                    [Ok(1..), Ok(descriptor)] => i64::from(descriptor as i32),
                    // The kernel drops a file for which there is no room.
                    _ => -i64::from(libc::EMFILE),
                };
                let _ = task.return_to(*before, result);
                None
            }
        }
    }
}

/// Has the task add a filter in place of its call, and returns the registers of that call.
fn add_filter(task: Tracee, call: &Call, width: Width) -> Result<Box<Registers>, Errno> {
    let mut stopped = calls::using(|usage| usage == Use::Open);
    if width == Width::Paths {
        stopped.extend(calls::using(|usage| usage == Use::Look));
        stopped.push(libc::SYS_getcwd);
    }
    let code = Filter::tracing(&stopped).code;
    let bytes = code.iter().flat_map(|it| {
        let ([a, b], [c, d, e, f]) = (it.code.to_ne_bytes(), it.k.to_ne_bytes());
        [a, b, it.jt, it.jf, c, d, e, f]
    });
    let top = call.stack_pointer.wrapping_sub(RED_ZONE_BYTES);
    let address = task.write_below(top, &Vec::from_iter(bytes))?;
    // A `struct sock_fprog`.
    let header = [code.len() as u64, address].map(u64::to_le_bytes).concat();
    let program = task.write_below(address, &header)?;
    let mode = libc::SECCOMP_SET_MODE_FILTER.into();
    let before = task.replace_call(libc::SYS_seccomp, [mode, ADDED_FILTER_FLAGS, program])?;
    Ok(Box::new(before))
}
