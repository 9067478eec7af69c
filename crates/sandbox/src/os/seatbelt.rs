//! The profile that confines a run on macOS.
//!
//! Paths are parameters, so that no name is ever read as a rule. Past the opening denials
//! every rule allows, so their order does not matter.

use std::path::{Path, PathBuf};

use crate::wire::Setup;
use crate::{Job, commands};

/// Not all of `/System`, as the users' disk is mounted inside it.
const SYSTEM: &str = "/bin /sbin /usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share \
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple \
    /Library/Developer/CommandLineTools /Applications/Xcode.app \
    /Library/Preferences/com.apple.dt.Xcode.plist /private/var/db/xcode_select_link \
    /private/var/select /private/var/db/timezone /private/var/db/dyld /private/etc/ssl/openssl.cnf \
    /dev/random /dev/urandom";

/// The loader opens `/`. `default` leaves out the operations of the second rule.
const BASE: &str = r#"(version 1)
(deny default)
(deny process-info* nvram* iokit-get-properties)
(allow process-fork file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "sysctl.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.secure_kernel"
    "kern.usrstack64" "kern.version" "vm.loadavg"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// Not a file's flags, which could keep it from being removed.
const WRITES: &str = "file-write-create file-write-data file-write-unlink file-write-mode file-write-times file-write-xattr";

pub struct Profile {
    pub text: String,
    /// Each is named by its index.
    pub paths: Vec<PathBuf>,
}

impl Profile {
    pub fn new(job: &Job, setup: &Setup) -> Self {
        let mut profile = Self {
            text: BASE.to_owned(),
            paths: Vec::new(),
        };
        let commands = commands::folder_in(&setup.scratch);
        let given = job.read.iter().chain([&commands]).map(PathBuf::as_path);
        // Seatbelt checks real paths, and `/tmp` and `/var` are links.
        let readable = SYSTEM.split(' ').map(Path::new).chain(given);
        for top in readable.filter_map(|it| it.canonicalize().ok()) {
            let mut filters = profile.below(&top);
            for secret in setup.secrets.iter().filter(|it| it.starts_with(&top)) {
                filters += &format!(" (require-not {})", profile.below(secret));
            }
            profile.text += &format!("(allow file-read* process-exec (require-all {filters}))\n");
        }
        let own = profile.below(&job.folder);
        let itself = own.replace("subpath", "literal");
        profile.text += &format!(
            "(allow file-read* process-exec {own})\n\
             (allow {WRITES} (require-all {own} (require-not {itself})))\n\
             (allow network-bind network-inbound (local unix-socket {own}))\n\
             (allow network-outbound (remote unix-socket {own}))\n"
        );
        profile
    }

    fn below(&mut self, path: &Path) -> String {
        self.paths.push(path.to_owned());
        format!("(subpath (param \"{}\"))", self.paths.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use model::{Bytes, Protection};

    use super::*;
    use crate::Bounds;

    #[test]
    fn a_secret_is_cut_out_and_no_name_is_in_the_text() {
        let top = tempfile::Builder::new()
            .prefix("a\") (allow default")
            .tempdir()
            .unwrap();
        let top = top.path().canonicalize().unwrap();
        let bounds = Bounds::new(Duration::ZERO, Bytes(0), Bytes(0));
        let mut job = Job::new(Vec::new(), &top.join("work"), bounds);
        job.read.push(top.clone());
        let setup = Setup {
            protection: Protection::OFF,
            secrets: vec![top.join("answers")],
            scratch: top.join("scratch"),
            home: None,
        };
        let Profile { text, paths } = Profile::new(&job, &setup);
        let [tools, answers] =
            [&top, &setup.secrets[0]].map(|path| paths.iter().position(|it| it == path).unwrap());
        let rule =
            format!("(subpath (param \"{tools}\")) (require-not (subpath (param \"{answers}\")))");
        assert!(
            text.contains(&rule) && !text.contains("allow default"),
            "{text}"
        );
        assert_eq!(text.matches('(').count(), text.matches(')').count());
    }
}
