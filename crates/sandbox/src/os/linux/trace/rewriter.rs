//! Changes a call on its way into the kernel, and hides that on its way out.
//!
//! Only a file that is sent grants anything: whatever else the kernel then reads is checked anyway.

use std::collections::{HashMap, HashSet};
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::Errno;

use super::fd_channel::FdChannel;
use crate::os::linux::bpf;
use crate::os::linux::broker::Argument;
use crate::os::linux::caller::Caller;
use crate::os::linux::filter::Filter;
use crate::os::linux::tracee::{Registers, SpareStack, Tracee};
use crate::os::procinfo;
use crate::policy::linux::call::Call;
use crate::policy::linux::syscalls::{ADDED_FILTER_FLAGS, StopLevel};

/// What to undo when a thread's call returns. `saved` are the registers of the program's own call.
enum Pending {
    /// Code relies on a call leaving its arguments' registers alone.
    Rewritten { call: Call, changed: Vec<usize> },
    /// The thread adds a filter in place of its call, which it then makes anew.
    AddingFilter {
        saved: Box<Registers>,
        level: StopLevel,
    },
    /// The thread makes a `recvmsg` in place of its `open`.
    ReceivingFile {
        saved: Box<Registers>,
        control_address: u64,
    },
    /// The thread makes the rest of a call that had already moved `done` bytes.
    Finishing { saved: Box<Registers>, done: i64 },
}

pub struct Rewriter {
    fd_channel: Option<FdChannel>,
    /// What the first process starts with.
    first_level: StopLevel,
    /// By process.
    levels: HashMap<i32, StopLevel>,
    pending: HashMap<Tracee, Pending>,
    /// Whether a call's entry is shown after its stop at the filter, as by gVisor and before Linux
    /// 4.8. The first file that is sent tells that.
    shows_late_entries: bool,
    /// If so, the threads that have shown it.
    entered: HashSet<Tracee>,
}

impl Rewriter {
    pub fn new(fd_channel: Option<FdChannel>, first_level: StopLevel) -> Self {
        Self {
            fd_channel,
            first_level,
            levels: HashMap::new(),
            pending: HashMap::new(),
            shows_late_entries: false,
            entered: HashSet::new(),
        }
    }

    pub fn level(&self, process: i32) -> StopLevel {
        *self.levels.get(&process).unwrap_or(&self.first_level)
    }

    pub fn note_level(&mut self, process: i32, level: StopLevel) {
        self.levels.insert(process, level.max(self.level(process)));
    }

    pub fn forget(&mut self, task: Tracee) {
        self.levels.remove(&task.0);
        self.pending.remove(&task);
    }

    pub fn awaits_return(&self, task: Tracee) -> bool {
        self.pending.contains_key(&task)
    }

    /// Whether a stop in a call is its return, and not its entry. Before Linux 5.3, a call that
    /// fails with `ENOSYS` looks as if it had not been made yet.
    pub fn is_return(&mut self, task: Tracee, looks_so: bool) -> bool {
        match self.pending.get(&task) {
            None | Some(Pending::Finishing { .. }) => looks_so,
            // Its `recvmsg` never fails in that way.
            Some(Pending::ReceivingFile { .. }) => {
                self.shows_late_entries |= !looks_so;
                looks_so
            }
            Some(Pending::Rewritten { .. } | Pending::AddingFilter { .. }) => {
                let is_return = !self.shows_late_entries || self.entered.remove(&task) || looks_so;
                if !is_return {
                    self.entered.insert(task);
                }
                is_return
            }
        }
    }

    /// Returns whether the task now adds a filter, and will then make its call anew.
    pub fn raise_level(
        &mut self,
        task: Tracee,
        process: i32,
        call: &Call,
        level: StopLevel,
    ) -> bool {
        if self.level(process) >= level {
            return false;
        }
        let Ok(saved) = add_filter(task, call, level) else {
            self.note_level(process, level);
            return false;
        };
        self.pending.insert(
            task,
            Pending::AddingFilter {
                saved: Box::new(saved),
                level,
            },
        );
        true
    }

    /// The channel takes one file at a time, or two threads could get each other's.
    pub fn is_sending_file(&self) -> bool {
        self.pending
            .values()
            .any(|pending| matches!(pending, Pending::ReceivingFile { .. }))
    }

    /// Has the task's call return a descriptor of `file`.
    pub fn return_file(
        &mut self,
        task: Tracee,
        call: &Call,
        file: &OwnedFd,
        closes_on_exec: bool,
    ) -> Result<(), Errno> {
        self.fd_channel
            .as_ref()
            .ok_or(Errno::NOSYS)?
            .send(&[file.as_fd()])?;
        let receipt = FdChannel::prepare_receipt(SpareStack::new(task, call), closes_on_exec)?;
        let saved = Box::new(task.replace_call(libc::SYS_recvmsg, receipt.args)?);
        let control_address = receipt.control_address;
        self.pending.insert(
            task,
            Pending::ReceivingFile {
                saved,
                control_address,
            },
        );
        Ok(())
    }

    /// An interruption cuts a waiting call short, as a signal would. This has the task make the rest
    /// of it, and says whether there was any. The task must have no handler that could be the cause.
    pub fn finish_interrupted_call(&mut self, task: Tracee) -> Result<bool, Errno> {
        let Some((call, result)) = task.last_call() else {
            return Ok(false);
        };
        let saved = task.registers()?;
        if result == -i64::from(libc::EINTR) {
            task.repeat_call(saved)?;
            return Ok(true);
        }
        let Ok(done @ 1..) = u64::try_from(result) else {
            return Ok(false);
        };
        let Some(args) = arguments_for_rest(task, &call, done)? else {
            return Ok(false);
        };
        task.repeat_call(saved)?;
        task.set_arguments(args)?;
        self.pending.insert(
            task,
            Pending::Finishing {
                saved: Box::new(saved),
                done: result,
            },
        );
        Ok(true)
    }

    /// Lets the call go ahead with other arguments, and waits for its return.
    pub fn rewrite(
        &mut self,
        task: Tracee,
        call: &Call,
        changes: &[(usize, Argument)],
    ) -> Result<(), Errno> {
        let mut stack = SpareStack::new(task, call);
        let mut changed = Vec::new();
        for (index, argument) in changes {
            let value = match argument {
                Argument::Number(number) => *number,
                Argument::Bytes(bytes) => stack.push(bytes)?,
            };
            task.set_argument(*index, value)?;
            changed.push(*index);
        }
        self.pending.insert(
            task,
            Pending::Rewritten {
                call: *call,
                changed,
            },
        );
        Ok(())
    }

    /// Returns the call as the program made it, if that is what has returned.
    pub fn note_return(&mut self, task: Tracee, process: i32, result: i64) -> Option<Call> {
        // Changing registers fails only if the task has been killed.
        match self.pending.remove(&task)? {
            Pending::Rewritten { call, changed } => {
                let is_exec = matches!(call.number, libc::SYS_execve | libc::SYS_execveat);
                let is_new_program = is_exec && result == 0;
                if !is_new_program {
                    for index in changed {
                        let _ = task.restore_argument(index, call.args[index]);
                    }
                }
                return Some(call);
            }
            Pending::AddingFilter { saved, level } => {
                self.note_level(process, level);
                let _ = task.repeat_call(*saved);
            }
            Pending::Finishing { saved, done } => {
                let _ = task.return_to(*saved, done + result.max(0));
            }
            Pending::ReceivingFile {
                saved,
                control_address,
            } => {
                let result = FdChannel::result_of_open(task, control_address, result);
                let _ = task.return_to(*saved, result);
            }
        }
        None
    }
}

/// Has the task add a filter in place of its call, and returns the registers of that call.
fn add_filter(task: Tracee, call: &Call, level: StopLevel) -> Result<Registers, Errno> {
    let code = Filter::watching(&level.calls()).code;
    let mut stack = SpareStack::new(task, call);
    let instructions = stack.push(&bpf::to_bytes(&code))?;
    // This is a `struct sock_fprog`.
    let program = stack.push_words(&[code.len() as u64, instructions])?;
    let mode = libc::SECCOMP_SET_MODE_FILTER.into();
    task.replace_call(libc::SYS_seccomp, [mode, ADDED_FILTER_FLAGS, program])
}

/// The arguments with which a call that has moved `done` bytes moves the rest. None if nothing is
/// left, or the call might have come up short anyway.
fn arguments_for_rest(task: Tracee, call: &Call, done: u64) -> Result<Option<[u64; 3]>, Errno> {
    let [first, second, third, ..] = call.args;
    Ok(match call.number {
        libc::SYS_getrandom if done < second => Some([first + done, second - done, third]),
        libc::SYS_read if !procinfo::is_endless_file(task.0, call.int(0)) => None,
        libc::SYS_read | libc::SYS_write | libc::SYS_sendto if done < third => {
            Some([first, second + done, third - done])
        }
        libc::SYS_writev => {
            let mut vectors = task.read(second, third as usize * size_of::<libc::iovec>())?;
            skip_in_vectors(&mut vectors, done);
            Some([first, SpareStack::new(task, call).push(&vectors)?, third])
        }
        _ => None,
    })
}

/// Takes the first `count` bytes out of what an array of `iovec`s describes.
fn skip_in_vectors(vectors: &mut [u8], mut count: u64) {
    let (words, _) = vectors.as_chunks_mut::<8>();
    for [start, length] in words.as_chunks_mut().0 {
        let skipped = count.min(u64::from_ne_bytes(*length));
        *start = (u64::from_ne_bytes(*start) + skipped).to_ne_bytes();
        *length = (u64::from_ne_bytes(*length) - skipped).to_ne_bytes();
        count -= skipped;
    }
}
