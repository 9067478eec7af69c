//! Apple's developer tools. Those in `/usr/bin` are shims that ask `xcrun` for the real ones, which
//! is slow and writes a cache outside the sandbox.

use std::path::{Path, PathBuf};

use model::log::OrLog;
use sandbox::Job;

use super::probe::ask;

/// The chosen Xcode, or the Command Line Tools.
#[derive(Clone, Debug, Hash)]
pub struct Xcode {
    xcrun: PathBuf,
    sdk: PathBuf,
}

impl Xcode {
    pub fn find() -> Option<Self> {
        let xcrun = which::which("xcrun")
            .ok()
            .filter(|path| path.is_absolute())?;
        // Where the tools are missing, `xcrun` would open a dialog that offers them.
        ask(&xcrun.with_file_name("xcode-select"), "--print-path").or_log("find Xcode")?;
        let sdk = ask_for_path(&xcrun, "--show-sdk-path")?;
        Some(Self { xcrun, sdk })
    }

    /// The program that `path` would start, if it is one of the shims.
    pub(crate) fn program_behind(&self, path: &Path) -> Option<PathBuf> {
        let name = match path.strip_prefix(self.xcrun.parent()?).ok()?.to_str()? {
            "gcc" | "cc" | "clang" => "clang",
            "g++" | "c++" | "clang++" => "clang++",
            "make" => "make",
            _ => return None,
        };
        ask_for_path(&self.xcrun, &format!("--find {name}"))
    }

    pub(crate) fn add_to(&self, job: &mut Job) {
        // A Makefile, or Rust for its linker, may still start a shim.
        let cache = job.folder.join(".xcrun");
        job.env.push(("xcrun_db".to_owned(), cache.into()));
        job.env
            .push(("SDKROOT".to_owned(), self.sdk.clone().into()));
        let is_bundle = |folder: &&Path| folder.extension().is_some_and(|ending| ending == "app");
        let bundle = self.sdk.ancestors().find(is_bundle);
        job.read.push(bundle.unwrap_or(&self.sdk).to_owned());
    }
}

fn ask_for_path(xcrun: &Path, arguments: &str) -> Option<PathBuf> {
    let answer = ask(xcrun, arguments).or_log("ask xcrun for a path")?;
    let path = PathBuf::from(answer.lines().next()?);
    path.is_absolute().then_some(path)
}
