//! Turns the policy into the Seatbelt profile of one run.
//!
//! Paths are parameters, so that no name is ever read as a rule. Past the opening denials
//! every rule allows, so their order does not matter.

use std::path::{Path, PathBuf};

use crate::policy::macos::{BASE, SYSTEM, WRITES};
use crate::wire::Setup;
use crate::{Job, console_commands};

pub struct Profile {
    pub text: String,
    /// The parameters, each of which is named by its index.
    pub paths: Vec<PathBuf>,
}

impl Profile {
    pub fn new(job: &Job, setup: &Setup) -> Self {
        let mut profile = Self {
            text: BASE.to_owned(),
            paths: Vec::new(),
        };
        let mut readable: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).collect();
        readable.extend_from_slice(&job.read);
        readable.push(console_commands::folder_in(&setup.scratch));
        // Seatbelt checks real paths, and `/tmp` and `/var` are links.
        for top in readable.iter().flat_map(|path| path.canonicalize()) {
            profile.allow_reading(&top, &setup.secrets);
        }
        profile.allow_working_in(&job.folder);
        profile
    }

    fn allow_reading(&mut self, top: &Path, secrets: &[PathBuf]) {
        let mut filters = format!("(subpath {})", self.parameter(top));
        for secret in secrets.iter().filter(|secret| secret.starts_with(top)) {
            filters += &format!(" (require-not (subpath {}))", self.parameter(secret));
        }
        self.text += &format!("(allow file-read* process-exec (require-all {filters}))\n");
    }

    fn allow_working_in(&mut self, folder: &Path) {
        let folder = self.parameter(folder);
        let below = format!("(subpath {folder})");
        self.text += &format!(
            "(allow file-read* process-exec {below})\n\
             (allow {WRITES} (require-all {below} (require-not (literal {folder}))))\n\
             (allow network-bind network-inbound (local unix-socket {below}))\n\
             (allow network-outbound (remote unix-socket {below}))\n"
        );
    }

    /// Adds a parameter, and returns the text that stands for it.
    fn parameter(&mut self, path: &Path) -> String {
        self.paths.push(path.to_owned());
        format!("(param \"{}\")", self.paths.len() - 1)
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
            is_for_containers: false,
            protection: Protection::OFF,
            secrets: vec![top.join("answers")],
            scratch: top.join("scratch"),
            folder: None,
        };
        let Profile { text, paths } = Profile::new(&job, &setup);
        let [tools, answers] = [&top, &setup.secrets[0]]
            .map(|path| paths.iter().position(|known| known == path).unwrap());
        let rule =
            format!("(subpath (param \"{tools}\")) (require-not (subpath (param \"{answers}\")))");
        assert!(
            text.contains(&rule) && !text.contains("allow default"),
            "{text}"
        );
        assert_eq!(text.matches('(').count(), text.matches(')').count());
    }
}
