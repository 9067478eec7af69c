//! Keeps what the sandbox refused, in words that are the same for every run.

use std::ffi::c_long;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::calls::{self, Use};
use super::pinned::Pinned;
use super::rules::Rules;
use super::view::is_cache;
use crate::os::posix::tree::Denials;
use crate::{Denial, DenialKind};

/// The C library, `ls` and the JVM try these whatever they run, and do as well without. Noting them
/// would have most failures run twice.
const PROBED: &str = "/etc/inputrc /etc/nsswitch.conf /etc/selinux /run/nscd /run/systemd \
    /proc/filesystems /proc/mounts /proc/net/if_inet6 /proc/sys/vm /proc/sys/kernel/ngroups_max \
    /proc/sys/kernel/cap_last_cap /proc/sys/crypto /sys/fs/cgroup /sys/fs/selinux /sys/kernel/mm";

/// A use of a path that nothing but the sandbox stands in the way of.
pub struct Refusal {
    /// The real path, or words for one that differs among runs.
    pub target: PathBuf,
    pub kind: DenialKind,
}

impl Denials {
    pub fn note(&mut self, call: c_long, target: &str) {
        self.note_as(DenialKind::Other, call, target);
    }

    pub fn note_as(&mut self, kind: DenialKind, call: c_long, target: &str) {
        self.add(Denial {
            call: calls::name(call),
            target: target.to_owned(),
            kind,
        });
    }

    pub fn note_refusal(&mut self, call: c_long, refusal: &Refusal) {
        self.note_as(refusal.kind, call, &refusal.target.to_string_lossy());
    }
}

impl Refusal {
    pub fn of(call: c_long, path: &Path, usage: Use, rules: &Rules) -> Option<Self> {
        if matches!(usage, Use::Look | Use::Enter | Use::Point) || usage.writes() && is_cache(path)
        {
            return None;
        }
        let real = real_target(call, path, usage)?;
        let only_reads = matches!(usage, Use::Read | Use::Run);
        if !real.is_absolute() || rules.allows(&real, !only_reads) {
            return None;
        }
        let mut refusal = describe(real, rules);
        if PROBED.split(' ').any(|it| refusal.target.starts_with(it)) {
            return None;
        }
        if refusal.kind != DenialKind::Reading {
            return Some(refusal);
        }
        match rules.settings_folder_of(&refusal.target) {
            // The student's own computer refuses these too.
            Some(top) if usage.writes() || !is_public(&refusal.target, top) => return None,
            Some(_) if usage == Use::Read => refusal.kind = DenialKind::SystemSetting,
            _ if !only_reads || refusal.target.starts_with("/dev") => {
                refusal.kind = DenialKind::Other;
            }
            _ => {}
        }
        Some(refusal)
    }
}

/// None if the call would fail without the sandbox too, as the file is or is not there.
fn real_target(call: c_long, path: &Path, usage: Use) -> Option<PathBuf> {
    let acts_on_name = matches!(&*calls::name(call), "unlink" | "rename" | "link");
    let real = |path: &Path, follow| Pinned::new(path, follow).ok()?.real_path();
    match real(path, usage != Use::Make && !acts_on_name) {
        Some(_) if usage == Use::Make => None,
        None if usage.creates() => Some(real(path.parent()?, true)?.join(path.file_name()?)),
        found => found,
    }
}

/// Whether every user may read a path, and each folder from `top` down to it.
fn is_public(real: &Path, top: &Path) -> bool {
    let mut steps = real.ancestors().take_while(|step| step.starts_with(top));
    steps.all(|step| step.metadata().is_ok_and(|file| file.mode() & 0o004 != 0))
}

/// Any path that is nobody's secret counts as one to read.
fn describe(real: PathBuf, rules: &Rules) -> Refusal {
    let site = &rules.site;
    let (target, kind) = if let Ok(inner) = real.strip_prefix(&site.scratch) {
        match inner.iter().next() {
            _ if rules.allows(&real, false) => {
                ("one of the grader's files".into(), DenialKind::Other)
            }
            None => ("..".into(), DenialKind::Other),
            _ => ("another run's files".into(), DenialKind::Trespass),
        }
    } else if let Ok(inner) = real.strip_prefix("/proc")
        && let Some(number) = inner.iter().next().and_then(|it| it.to_str())
        && let Ok(process) = number.parse::<u32>()
    {
        let inner: PathBuf = inner.iter().skip(1).collect();
        // `/proc/mounts` and `/proc/net` are links into the folder of whoever follows them.
        let is_link = inner.starts_with("mounts") || inner.starts_with("net");
        match process == std::process::id() && is_link {
            true => (Path::new("/proc").join(inner), DenialKind::Reading),
            false => (Path::new("/proc/PID").join(inner), DenialKind::Trespass),
        }
    } else if site.secrets.iter().any(|secret| real.starts_with(secret)) {
        (real, DenialKind::Trespass)
    } else {
        (real, DenialKind::Reading)
    };
    Refusal { target, kind }
}
