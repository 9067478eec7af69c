//! Carries what the tracer knows of a warm parent over to each of its forks.

use std::time::Duration;

use model::Bytes;

use super::Tracer;
use crate::Denial;
use crate::os::posix::tree::{Monitor, Tree};
use crate::os::procinfo;
use crate::policy::linux::syscalls::StopLevel;

/// What a warm parent has done for its children. Each is charged as if it had done that itself.
pub struct HeadStart {
    cpu: Duration,
    memory_in_files: Bytes,
    denials: Vec<Denial>,
    level: StopLevel,
}

impl Tracer<'_, '_> {
    /// Of a warm parent that has paused.
    pub fn head_start(&self, tree: &Tree<'_>) -> HeadStart {
        HeadStart {
            cpu: self.cpu(tree),
            memory_in_files: procinfo::resident_in_files(tree.root),
            denials: tree.denials.0.clone(),
            level: self.interceptor.rewriter.level(tree.root),
        }
    }

    /// The run's first process is a fork of a warm parent.
    pub fn take_over(&mut self, head_start: &HeadStart, tree: &mut Tree<'_>) {
        tree.head_start = head_start.cpu;
        self.interceptor
            .rewriter
            .note_level(tree.root, head_start.level);
        tree.parents_memory_in_files = head_start.memory_in_files;
        tree.denials.0.clone_from(&head_start.denials);
        tree.has_started = true;
    }
}
