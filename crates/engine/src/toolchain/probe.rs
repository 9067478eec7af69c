//! Finds a program on the PATH, and asks it about itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};
use model::text::printable;

use crate::languages::Language;

pub fn find(name: &str, language: &Language) -> Result<PathBuf> {
    // A relative entry of PATH could lead into a submission.
    let mut found = which::which_all(name).into_iter().flatten();
    found
        .find(|path| path.is_absolute())
        .ok_or_else(|| missing(language, &format!("`{name}` is not on the PATH")))
}

pub fn missing(language: &Language, cause: &str) -> anyhow::Error {
    let fix = match language.probe.install {
        "" => format!(
            "Install it, or change [language.{}] in autograde.toml",
            language.name
        ),
        command => format!("Install it, for example with `{command}`"),
    };
    anyhow!("the {} toolchain is missing: {cause}. {fix}", language.name)
}

/// Runs the user's own program, unconfined: a shim needs the home folder to make its choice.
pub fn ask(program: &Path, arguments: &str) -> Result<String> {
    // Shims obey files in the current folder, which may be a student's.
    let output = Command::new(program)
        .args(arguments.split(' '))
        .current_dir("/")
        .stdin(Stdio::null())
        .output()?;
    let answer = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        bail!(
            "{} fails with \"{}\"",
            program.display(),
            printable(
                answer
                    .lines()
                    .find(|line| line.contains(char::is_alphabetic))
                    .unwrap_or_default()
            )
        );
    }
    Ok(answer)
}
