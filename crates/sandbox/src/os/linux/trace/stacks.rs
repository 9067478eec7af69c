//! What a thread's stack tells as the thread crashes or ends.

use super::unwind::own_frames;
use crate::os::linux::caller::Caller;
use crate::os::linux::tracee::Tracee;
use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::{Ending, Stop};

/// A fault this close to the stack pointer is the stack running out.
const NEAR_STACK_BYTES: u64 = 64 << 10;
/// A program may catch its crashes, or have many threads.
const MAX_UNWOUND: usize = 8;

#[derive(Default)]
pub struct Stacks {
    unwound: usize,
    /// The stacks of crashes are the first of the tree's.
    crashes: usize,
}

impl Stacks {
    /// The task is about to get this signal.
    pub fn note_signal(&mut self, tree: &mut Tree<'_>, task: Tracee, signal: i32) {
        if tree.is_dumping_stack {
            return;
        }
        if signal == libc::SIGSEGV
            && let Ok(address) = task.fault_address()
            && let Ok(call) = task.call()
        {
            tree.stack_overflow = address.abs_diff(call.stack_pointer) < NEAR_STACK_BYTES
                || task.read(call.stack_pointer, 1).is_err();
        }
        if Ending::Signalled(signal).is_crash()
            && let Some(stack) = self.unwind(tree, task)
        {
            tree.stacks.insert(self.crashes, stack);
            self.crashes += 1;
        }
    }

    /// The task has failed or been killed, and still has its memory.
    pub fn note_exit(&mut self, tree: &mut Tree<'_>, task: Tracee) {
        note_deep_thread_stack(tree, task);
        let Some(stack) = self.unwind(tree, task) else {
            return;
        };
        // The first thread mostly waits for the others.
        if task.0 == tree.root {
            tree.stacks.push(stack);
        } else {
            tree.stacks.insert(self.crashes, stack);
        }
    }

    fn unwind(&mut self, tree: &Tree<'_>, task: Tracee) -> Option<Vec<u64>> {
        let folder = tree.job.program_folder.as_ref()?;
        if !tree.job.unwinds_stacks
            || self.unwound == MAX_UNWOUND
            || !procinfo::executable(task.0).starts_with(folder)
        {
            return None;
        }
        self.unwound += 1;
        own_frames(task)
    }
}

/// A thread's stack is no `VmStk`, so whether it took the memory shows only as the thread ends.
fn note_deep_thread_stack(tree: &mut Tree<'_>, task: Tracee) {
    let limit = tree.job.bounds.stack.0;
    if tree.stop == Some(Stop::Memory)
        && let Ok(call) = task.call()
        && let Some(stack) = procinfo::guarded_mapping(task.0, call.stack_pointer)
    {
        let is_full_size = stack.end - stack.start > limit / 4 * 3;
        let is_mostly_used = call.stack_pointer - stack.start < limit / 2;
        tree.stack_overflow |= is_full_size && is_mostly_used;
    }
}
