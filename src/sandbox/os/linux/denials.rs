//! Keeps what the sandbox refused, in words that are the same for every run.

use std::ffi::c_long;
use std::path::{Path, PathBuf};

use super::calls::{self, Use};
use super::pinned::Pinned;
use super::rules::Rules;
use super::view::is_cache;
use crate::sandbox::os::posix::tree::Denials;

/// Libraries try these when they see fit, and do as well without.
const PROBED: &str = "/etc/inputrc /etc/nsswitch.conf /etc/selinux /run/nscd /run/systemd \
    /proc/filesystems /proc/sys/vm /proc/sys/kernel/ngroups_max /proc/sys/kernel/cap_last_cap \
    /proc/sys/crypto /sys/fs/cgroup /sys/fs/selinux /sys/kernel/mm";

impl Denials {
    pub fn note(&mut self, call: c_long, target: &str, is_trespass: bool) {
        self.note_named(calls::name(call), target, is_trespass);
    }

    /// Notes a use of a real path, if nothing but the sandbox stands in its way.
    pub fn note_path(&mut self, call: c_long, path: &Path, usage: Use, rules: &Rules) {
        if matches!(usage, Use::Look | Use::Enter | Use::Point) || usage.writes() && is_cache(path)
        {
            return;
        }
        let acts_on_name = matches!(&*calls::name(call), "unlink" | "rename" | "link");
        let real = |path: &Path, follow| Pinned::new(path, follow).ok()?.real_path();
        let real = match real(path, usage != Use::Make && !acts_on_name) {
            Some(_) if usage == Use::Make => return,
            Some(real) => real,
            None if usage.creates() => {
                let folder = path.parent().and_then(|folder| real(folder, true));
                let Some((folder, name)) = folder.zip(path.file_name()) else {
                    return;
                };
                folder.join(name)
            }
            None => return,
        };
        if !real.is_absolute()
            || rules.allows(&real, usage.writes() || usage == Use::Connect)
            || PROBED.split(' ').any(|it| real.starts_with(it))
        {
            return;
        }
        let (target, is_trespass) = describe(real, rules);
        // SELinux's library asks for this in every `ls` and `mkdir`.
        if target != Path::new("/proc/mounts") {
            self.note(call, &target.to_string_lossy(), is_trespass);
        }
    }
}

fn describe(real: PathBuf, rules: &Rules) -> (PathBuf, bool) {
    let site = &rules.site;
    if let Ok(inner) = real.strip_prefix(&site.scratch) {
        return match inner.iter().next() {
            _ if rules.allows(&real, false) => ("one of the grader's files".into(), false),
            None => ("..".into(), false),
            _ => ("another run's files".into(), true),
        };
    }
    if let Ok(inner) = real.strip_prefix("/proc")
        && let Some(number) = inner.iter().next().and_then(|it| it.to_str())
        && let Ok(process) = number.parse::<u32>()
    {
        let inner: PathBuf = inner.iter().skip(1).collect();
        // `/proc/mounts` and `/proc/net` are links into the folder of whoever follows them.
        let is_link = inner.starts_with("mounts") || inner.starts_with("net");
        return match process == std::process::id() && is_link {
            true => (Path::new("/proc").join(inner), false),
            false => (Path::new("/proc/PID").join(inner), true),
        };
    }
    let is_secret = site.secrets.iter().any(|secret| real.starts_with(secret));
    (real, is_secret)
}
