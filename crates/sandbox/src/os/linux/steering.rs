//! Carries out the broker's decisions on traced threads.

use rustix::io::Errno;

use super::broker::Broker;
use super::caller::Call;
use super::calls::{self, MAPPING, STARTING, Use};
use super::detour::{Argument, Detours, Width};
use super::files::rename_in_answer;
use super::hatch::Hatch;
use super::leak_check::LeakChecks;
use super::lists::STARTING_RUNTIME;
use super::request::Decision;
use super::tracee::Tracee;
use super::view::View;
use crate::os::posix::tree::Tree;
use crate::os::table;

pub struct Steering<'a, 'run> {
    pub broker: &'a mut Broker<'run>,
    pub detours: Detours,
    /// What each of the run's processes must have before its next call.
    width: Width,
    /// The thread that is starting LeakSanitizer's helper.
    pub starts_helper: Option<Tracee>,
    pub leak_checks: LeakChecks,
}

impl<'a, 'run> Steering<'a, 'run> {
    pub fn new(broker: &'a mut Broker<'run>, hatch: Option<Hatch>) -> Self {
        Self {
            broker,
            detours: Detours::new(hatch),
            width: Width::Base,
            starts_helper: None,
            leak_checks: LeakChecks::default(),
        }
    }

    pub fn note_birth(&mut self, parent: i32, child: i32) {
        self.detours.note_width(child, self.detours.width(parent));
    }

    pub fn note_departure(&mut self, task: Tracee) {
        self.broker.note_departure(task.0);
        self.detours.forget(task);
        self.leak_checks.note_departure(task);
    }

    /// The id may have been another thread's until now.
    pub fn note_exec(&mut self, task: Tracee, tree: &mut Tree<'_>) {
        self.detours.forget(task);
        let _ = self.broker.check_code(task.0, tree);
    }

    /// Whether the task should stop as it next enters or leaves a call.
    pub fn follows(&self, task: Tracee, process: i32) -> bool {
        self.detours.awaits_return(task)
            || self.detours.width(process) < self.width
            || self.leak_checks.is_helper(task)
    }

    pub fn note_entry_or_return(&mut self, task: Tracee, tree: &mut Tree<'_>) {
        let process = tree.process_of(task.0);
        let Ok((result, looks_returned)) = task.result() else {
            return;
        };
        if !self.detours.has_returned(task, looks_returned) {
            if let Ok(now) = task.call()
                && !self.detours.awaits_return(task)
                && !self.detours.widen(task, process, &now, self.width)
                && self.leak_checks.is_wait(task, &now)
            {
                let _ = self.detours.rewrite(task, &now, &[]);
            }
            return;
        }
        let Some(call) = self.detours.note_return(task, process, result) else {
            return;
        };
        let failed_with = |errno: i32| result == -i64::from(errno);
        if MAPPING.contains(&call.number) && failed_with(libc::ENOMEM) {
            Broker::note_refused_mapping(&call, tree);
        } else if STARTING.contains(&call.number) {
            tree.evidence.lacked_processes |= failed_with(libc::EAGAIN);
            self.starts_helper.take_if(|starter| *starter == task);
        } else if call.number == libc::SYS_getdents64 {
            Hatch::hide(task, call.args[1], result);
        } else if self.leak_checks.is_wait(task, &call) {
            self.leak_checks.mend_wait(task, &call);
        } else if let Some(view) = &self.broker.view {
            rename_in_answer(task, &call, result, view);
        }
    }

    /// Returns false if the task must stay in its call for now.
    pub fn decide(&mut self, task: Tracee, tree: &mut Tree<'_>) -> bool {
        let process = tree.process_of(task.0);
        let decided = task.call().and_then(|call| {
            let is_runtime = STARTING_RUNTIME.contains(&call.number);
            let width = self.width.max(if is_runtime {
                Width::Opens
            } else {
                Width::Base
            });
            if self.broker.view.is_some() && self.detours.widen(task, process, &call, width) {
                return Ok(true);
            }
            let opens = |it: &calls::PathArgument| matches!(it.usage, Use::Open | Use::Write);
            if self.detours.is_giving()
                && calls::paths_of(call.number).is_some_and(|it| opens(&it[0]))
            {
                return Ok(false);
            }
            let decision = self.decision(task, &call, tree);
            if self.width < Width::Paths && self.broker.view.as_ref().is_some_and(View::is_in_use) {
                self.width = Width::Paths;
                for (&other, _) in tree
                    .tasks
                    .iter()
                    .filter(|it| self.detours.width(*it.1) < self.width && *it.1 != process)
                {
                    let _ = Tracee(other).interrupt();
                }
                if self.detours.widen(task, process, &call, self.width) {
                    return Ok(true);
                }
            }
            let fail = |error: Errno| task.answer(-i64::from(error.raw_os_error()));
            match decision {
                Decision::Pass => {}
                Decision::Wait => return Ok(false),
                Decision::Follow(changes) => self.detours.rewrite(task, &call, &changes)?,
                Decision::Give {
                    file,
                    closes_on_exec,
                } => self
                    .detours
                    .give(task, &call, &file, closes_on_exec)
                    .or_else(fail)?,
                Decision::Answer(answer) => {
                    answer.map_or_else(fail, |it| task.answer(it as i64))?
                }
            }
            Ok(true)
        });
        // An undecided call must not go ahead.
        decided
            .inspect_err(|_| self.broker.kill(process))
            .unwrap_or(true)
    }

    fn decision(&mut self, task: Tracee, call: &Call, tree: &mut Tree<'_>) -> Decision {
        let (number, first, untraced) = (call.number, call.args[0], libc::CLONE_UNTRACED as u64);
        match number {
            libc::SYS_clone if first & untraced != 0 => {
                self.starts_helper = (first & libc::CLONE_VM as u64 != 0).then_some(task);
                Decision::Follow(vec![(0, Argument::Number(first & !untraced))])
            }
            _ if MAPPING.contains(&number) || STARTING.contains(&number) => {
                tree.evidence.has_mapped |= number == libc::SYS_mmap;
                Decision::Follow(Vec::new())
            }
            libc::SYS_getdents64 if table::lists_descriptors(task.0, first as i32) => {
                Decision::Follow(Vec::new())
            }
            libc::SYS_getdents64 => Decision::Pass,
            libc::SYS_ptrace
                if let Some(answer) = self.leak_checks.answer(task, call, &tree.tasks) =>
            {
                Decision::Answer(answer)
            }
            _ => self.broker.decide(&task, call, tree),
        }
    }
}
