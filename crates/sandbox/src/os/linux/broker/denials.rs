//! Works out what the sandbox refuses, and notes it in words that are the same for every run.

use std::ffi::c_long;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::view::is_python_cache;
use crate::os::linux::file_rules::FileRules;
use crate::os::linux::pinned::Pinned;
use crate::os::posix::tree::Denials;
use crate::os::procinfo;
use crate::policy::linux::call::display_name;
use crate::policy::linux::files::DENIED_SILENTLY;
use crate::policy::linux::path_calls::{PathCall, PathUse};
use crate::{Denial, DenialKind};

impl Denials {
    pub fn note(&mut self, call: c_long, target: &str) {
        self.note_as(DenialKind::Other, call, target);
    }

    pub fn note_as(&mut self, kind: DenialKind, call: c_long, target: &str) {
        self.add(Denial {
            call: display_name(call).to_owned(),
            target: target.to_owned(),
            kind,
        });
    }

    pub fn note_refusal(&mut self, call: c_long, refusal: &Refusal) {
        self.note_as(refusal.kind, call, &refusal.target.to_string_lossy());
    }
}

/// A use of a path that nothing but the sandbox stands in the way of.
pub struct Refusal {
    /// The real path, or words for one that differs among runs.
    pub target: PathBuf,
    pub kind: DenialKind,
}

impl Refusal {
    /// None if the use is allowed, would fail anywhere, or is not worth noting.
    pub fn of(call: c_long, path: &Path, usage: PathUse, rules: &FileRules) -> Option<Self> {
        let is_always_allowed = matches!(
            usage,
            PathUse::Inspect | PathUse::Enter | PathUse::LinkTarget
        );
        if is_always_allowed || usage.writes() && is_python_cache(path) {
            return None;
        }
        let real = real_target(call, path, usage)?;
        let only_reads = matches!(usage, PathUse::Read | PathUse::Execute);
        let is_allowed = if only_reads {
            rules.may_read(&real)
        } else {
            rules.may_write(&real)
        };
        if is_allowed || !real.is_absolute() {
            return None;
        }
        let mut refusal = Self::describe(real, rules);
        if DENIED_SILENTLY
            .iter()
            .any(|top| refusal.target.starts_with(top))
        {
            return None;
        }
        if refusal.kind != DenialKind::Reading {
            return Some(refusal);
        }
        match rules.settings_folder_of(&refusal.target) {
            // The student's own computer refuses these too.
            Some(top) if usage.writes() || !is_public(&refusal.target, top) => return None,
            Some(_) if usage == PathUse::Read => refusal.kind = DenialKind::SystemSetting,
            _ if !only_reads || refusal.target.starts_with("/dev") => {
                refusal.kind = DenialKind::Other
            }
            _ => {}
        }
        Some(refusal)
    }

    fn new(target: impl Into<PathBuf>, kind: DenialKind) -> Self {
        Self {
            target: target.into(),
            kind,
        }
    }

    /// Any path that is nobody's secret gets the kind `Reading`.
    fn describe(real: PathBuf, rules: &FileRules) -> Self {
        let confinement = &rules.confinement;
        if real.starts_with(&confinement.scratch) {
            if rules.may_read(&real) {
                Self::new("one of the grader's files", DenialKind::Other)
            } else if real == confinement.scratch {
                Self::new("..", DenialKind::Other)
            } else {
                Self::new("another run's files", DenialKind::Trespass)
            }
        } else if let Some((process, inner)) = procinfo::split_proc_path(&real) {
            // `/proc/mounts` and `/proc/net` are links into the folder of whoever follows them.
            let is_link = inner.starts_with("mounts") || inner.starts_with("net");
            if is_link && process as u32 == std::process::id() {
                Self::new(Path::new("/proc").join(inner), DenialKind::Reading)
            } else {
                Self::new(Path::new("/proc/PID").join(inner), DenialKind::Trespass)
            }
        } else if confinement
            .secrets
            .iter()
            .any(|secret| real.starts_with(secret))
        {
            Self::new(real, DenialKind::Trespass)
        } else {
            Self::new(real, DenialKind::Reading)
        }
    }
}

/// None if the call would fail without the sandbox too, as the file is or is not there.
fn real_target(call: c_long, path: &Path, usage: PathUse) -> Option<PathBuf> {
    let real_path = |path: &Path, follows_link| Pinned::new(path, follows_link).ok()?.real_path();
    let acts_on_link = PathCall::find(call).is_some_and(|call| call.op.acts_on_link());
    match real_path(path, usage != PathUse::Create && !acts_on_link) {
        Some(_) if usage == PathUse::Create => None,
        None if usage.creates() => Some(real_path(path.parent()?, true)?.join(path.file_name()?)),
        found => found,
    }
}

/// Whether every user may read a path, and each folder from `top` down to it.
fn is_public(real: &Path, top: &Path) -> bool {
    let mut steps = real.ancestors().take_while(|step| step.starts_with(top));
    steps.all(|step| {
        step.metadata()
            .is_ok_and(|file| file.mode() & libc::S_IROTH != 0)
    })
}
