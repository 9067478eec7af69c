//! Changes a call on its way into the kernel, and hides that on its way out.
//!
//! None of this grants anything: the filter and Landlock check whatever the kernel then reads.

use std::collections::HashMap;

use rustix::io::Errno;

use super::calls::{self, Use};
use super::filter::{ADDED_FILTER_FLAGS, tracing};
use super::tracee::{CallInfo, Registers, Tracee};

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
    Call(CallInfo, Vec<usize>),
    /// The call that made way for another, after which its process has this width.
    Repeat(Box<Registers>, Width),
}

#[derive(Default)]
pub struct Detours {
    /// By process.
    widths: HashMap<i32, Width>,
    pending: HashMap<Tracee, Pending>,
}

impl Detours {
    pub fn width(&self, process: i32) -> Width {
        self.widths.get(&process).copied().unwrap_or_default()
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

    /// Returns whether the task now adds a filter, and will then make its call anew.
    pub fn widen(&mut self, task: Tracee, process: i32, call: &CallInfo, width: Width) -> bool {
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

    /// Has the task make its call again, a moment later.
    pub fn postpone(&mut self, task: Tracee) -> Result<(), Errno> {
        let before = Box::new(task.replace_call(libc::SYS_sched_yield, [0; 3])?);
        self.pending
            .insert(task, Pending::Repeat(before, Width::Base));
        Ok(())
    }

    /// Lets the call go ahead with other arguments, and waits for its return.
    pub fn rewrite(
        &mut self,
        task: Tracee,
        call: &CallInfo,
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
    pub fn note_return(&mut self, task: Tracee, process: i32, result: i64) -> Option<CallInfo> {
        // Changing registers fails only if the task has been killed.
        match self.pending.remove(&task)? {
            Pending::Call(call, changed) => {
                let is_new_program =
                    result == 0 && matches!(call.number(), libc::SYS_execve | libc::SYS_execveat);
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
        }
    }
}

/// Has the task add a filter in place of its call, and returns the registers of that call.
fn add_filter(task: Tracee, call: &CallInfo, width: Width) -> Result<Box<Registers>, Errno> {
    let mut stopped = calls::using(|usage| usage == Use::Open);
    if width == Width::Paths {
        stopped.extend(calls::using(|usage| usage == Use::Look));
        stopped.push(libc::SYS_getcwd);
    }
    let code = tracing(&stopped);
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
