//! Finds a program on the PATH, and asks it about itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};
use model::text::printable;
use tracing::debug;

use crate::languages::Language;

pub fn find_on_path(name: &str, language: &Language) -> Result<PathBuf> {
    let mut found = which::which_all(name).into_iter().flatten();
    // A relative entry of PATH could lead into a submission.
    found
        .find(|path| path.is_absolute())
        .ok_or_else(|| missing_toolchain(language, &format!("`{name}` is not on the PATH")))
}

pub fn missing_toolchain(language: &Language, cause: &str) -> anyhow::Error {
    let name = &language.name;
    let fix = match (language.probe.install, language.probe.apt_package) {
        (Some(command), _) => format!("Install it, for example with `{command}`"),
        (None, Some(package)) => {
            format!("Install it, for example with `sudo apt install {package}`")
        }
        (None, None) => format!("Install it, or change [language.{name}] in autograde.toml"),
    };
    anyhow!("the {name} toolchain is missing: {cause}. {fix}")
}

/// Runs one of the user's own programs, and returns all that it prints. It is not confined, as a
/// shim needs the home folder to make its choice.
pub fn ask(program: &Path, arguments: &str) -> Result<String> {
    debug!(program = %program.display(), arguments, "probing");
    let output = Command::new(program)
        .args(arguments.split(' '))
        // Shims obey files in the current folder, which may be a student's.
        .current_dir("/")
        .stdin(Stdio::null())
        .output()?;
    let answer = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let complaint = answer
            .lines()
            .find(|line| line.contains(char::is_alphabetic));
        let complaint = printable(complaint.unwrap_or_default());
        bail!("{} fails with \"{complaint}\"", program.display());
    }
    Ok(answer)
}
