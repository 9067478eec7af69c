//! The launcher's part in a container while it runs: it decides the few calls that are brokered,
//! and notes what the run misses.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use model::Bytes;
use rustix::fs::StatVfsMountFlags;
use rustix::io::Errno;

use super::gauges::Gauges;
use super::layout::{Entry, Layout};
use crate::os::linux::broker::{Decision, Refusal, normalize, pretend_to_lock};
use crate::os::linux::caller::Caller;
use crate::os::linux::file_rules::FileRules;
use crate::os::linux::syscall::set_times;
use crate::os::linux::tracee::kill_child;
use crate::os::posix::tree::{PrivateFiles, Tree};
use crate::policy::linux::brokered::{Handling, Lock};
use crate::policy::linux::call::Call;
use crate::policy::linux::groups::FORKING;
use crate::policy::linux::path_calls::{PathArgument, PathUse};
use crate::{Denial, DenialKind, Facts, Job};

pub struct Guard<'a> {
    job: &'a Job,
    rules: &'a FileRules,
    layout: &'a Layout,
    init: i32,
    gauges: Gauges,
    /// The working folder's, which the run can change.
    permissions: Permissions,
    /// The machine's public settings that the run has missed, as it names them.
    missed_settings: BTreeSet<PathBuf>,
    /// Whether the run has sent `SIGKILL`. It names its targets by ids of its own.
    pub has_killed: bool,
    /// Whether the call that has just been decided sends a signal. The tracer resets it.
    pub is_signalling: bool,
}

impl<'a> Guard<'a> {
    pub(super) fn new(
        job: &'a Job,
        rules: &'a FileRules,
        layout: &'a Layout,
        init: i32,
        gauges: Gauges,
    ) -> Result<Self> {
        Ok(Self {
            job,
            rules,
            layout,
            init,
            gauges,
            permissions: job.folder.metadata()?.permissions(),
            missed_settings: BTreeSet::new(),
            has_killed: false,
            is_signalling: false,
        })
    }

    pub fn decide(
        &mut self,
        caller: &dyn Caller,
        call: &Call,
        tree: &mut Tree<'_>,
    ) -> Result<Decision, Errno> {
        #[cfg(target_arch = "x86_64")]
        let call = &crate::policy::linux::container::i386::as_native(call).unwrap_or(*call);
        match Handling::of(call) {
            Handling::Path(path_call) => self.note_path(caller, call, path_call.first_path(), tree),
            Handling::Lock(lock) => return decide_lock(caller, call, lock, tree),
            Handling::Signal { signal, .. } => {
                self.has_killed |= signal == libc::SIGKILL;
                self.is_signalling = true;
            }
            // This is 32-bit code, whose flags the tracer does not change.
            _ if call.number == libc::SYS_clone && call.int(0) & libc::CLONE_UNTRACED != 0 => {
                return Err(Errno::PERM);
            }
            _ if FORKING.contains(&call.number) => {}
            Handling::CheckDisk => tree.check_disk(),
            // The tracer looks at the result of a large one only in 64-bit code.
            _ if call.number == libc::SYS_mmap => {}
            Handling::Refuse { target, error } => {
                tree.denials.note(call.number, target);
                return Err(error);
            }
            _ => {
                tree.denials.note(call.number, "");
                return Err(Errno::PERM);
            }
        }
        Ok(Decision::Continue)
    }

    /// Notes a denial if the call would work on the machine, and will not in the container.
    fn note_path(
        &mut self,
        caller: &dyn Caller,
        call: &Call,
        argument: PathArgument,
        tree: &mut Tree<'_>,
    ) {
        let Some(path) = path_outside_folder(caller, call, argument) else {
            return;
        };
        let usage = call.use_of(argument);
        if self.serves(&path, usage) {
            return;
        }
        let Some(refusal) = Refusal::of(call.number, &path, usage, self.rules) else {
            return;
        };
        let is_given = matches!(self.layout.entry_of(&refusal.target), Some(Entry::ReadOnly));
        if is_given && !usage.writes() {
            return;
        }
        if refusal.kind == DenialKind::SystemSetting && refusal.target.is_file() {
            // Only the target has been checked, and the run can change a link of its own.
            self.missed_settings.insert(refusal.target.clone());
            if !self.layout.is_writable(&path) {
                self.missed_settings.insert(path);
            }
        }
        tree.denials.note_refusal(call.number, &refusal);
    }

    /// Whether the container has something of its own for this use of a path.
    fn serves(&self, path: &Path, usage: PathUse) -> bool {
        let exists = || {
            let root = PathBuf::from(format!("/proc/{}/root", self.init));
            let inner = path.strip_prefix("/").unwrap_or(path);
            root.join(inner).symlink_metadata().is_ok()
        };
        match self.layout.entry_of(path) {
            Some(Entry::Text(_) | Entry::Device) => true,
            Some(Entry::Writable(_)) => usage.creates() || exists(),
            Some(Entry::ReadOnly) => false,
            Some(Entry::Link(_)) => path.starts_with("/dev"),
            // A folder that only leads to others can be listed.
            None => path.starts_with("/proc") || path.starts_with("/dev/pts") || exists(),
        }
    }

    pub fn memory(&self, tree: &Tree<'_>) -> Bytes {
        self.gauges.memory(tree)
    }

    pub fn private_files(&self) -> PrivateFiles<'_> {
        PrivateFiles {
            folder: &self.rules.confinement.overlay.writable,
            provided: self.layout.provided,
        }
    }

    /// A working folder that the run has closed could be neither measured nor emptied.
    pub fn reopen_folder(&self) {
        // If this fails, emptying the folder does too, and says why.
        let _ = fs::set_permissions(&self.job.folder, self.permissions.clone());
    }

    /// Has the kernel end every process in the container.
    pub fn kill_all(&self) {
        kill_child(self.init);
    }

    /// Call this once the run is gone. Returns the public settings that it has missed.
    pub(super) fn finish(self, facts: &mut Facts) -> BTreeSet<PathBuf> {
        // The next run in this folder must find no message in its times.
        let _ = set_times(&self.job.folder, None);
        if self.gauges.has_missed_network() {
            facts.denied.push(Denial {
                call: "connect".to_owned(),
                target: "the network".to_owned(),
                kind: DenialKind::Other,
            });
        }
        self.missed_settings
    }
}

/// All that runs share is mounted read-only, and all else is the run's own.
fn decide_lock(
    caller: &dyn Caller,
    call: &Call,
    lock: Lock,
    tree: &mut Tree<'_>,
) -> Result<Decision, Errno> {
    let file = format!("/proc/{}/fd/{}", caller.id(), call.int(0));
    let mount = rustix::fs::statvfs(file).map_err(|_| Errno::BADF)?;
    if mount.f_flag.contains(StatVfsMountFlags::RDONLY) {
        return pretend_to_lock(caller, call, lock, &tree.tasks, &mut tree.denials);
    }
    Ok(Decision::Continue)
}

/// A call's path from the root. None for one that stays below the folder that it starts from.
fn path_outside_folder(
    caller: &dyn Caller,
    call: &Call,
    argument: PathArgument,
) -> Option<PathBuf> {
    let given = caller.read_path(call.args[argument.index]).ok()?;
    let given = Path::new(OsStr::from_bytes(&given));
    if given.is_absolute() {
        return Some(normalize(given));
    }
    if !given.starts_with("..") || call.folder_of(argument) != libc::AT_FDCWD {
        return None;
    }
    let folder = fs::read_link(format!("/proc/{}/cwd", caller.id())).ok()?;
    Some(normalize(&folder.join(given)))
}
