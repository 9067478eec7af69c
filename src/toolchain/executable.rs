//! Submissions that need no build: binaries, and scripts with a `#!` line.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::language::Language;
use super::names::{UNCLEAR_MAIN, base_name};
use super::plan::SourceFile;
use crate::model::Obstacle;
use crate::sandbox::SYSTEM_PATH;
use crate::text::listed;

pub const REBUILD: &str = "hand in its source, or build it on this machine";
const HEAD_BYTES: u64 = 256;
const THIS_MACHINE: u16 = if cfg!(target_arch = "aarch64") {
    183
} else {
    62
};

pub enum Start {
    Binary,
    /// The words of the `#!` line, without `env`.
    Script(Vec<String>),
}

/// What a file is, by its first bytes. The error says why such a program cannot start here.
fn recognise(path: &Path) -> Option<Result<Start, String>> {
    let mut head = Vec::new();
    File::open(path)
        .ok()?
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .ok()?;
    Some(match head[..] {
        [0x7f, b'E', b'L', b'F', class, ..] if head.len() > 20 => {
            let half = |at: usize| u16::from_le_bytes([head[at], head[at + 1]]);
            match (class, half(16), half(18)) {
                (_, 1, _) => {
                    Err("is an object file, not a program; link it, without -c".to_owned())
                }
                (2, _, THIS_MACHINE) => Ok(Start::Binary),
                _ => Err(format!(
                    "is built for another kind of processor than {}; {REBUILD}",
                    std::env::consts::ARCH
                )),
            }
        }
        [b'M', b'Z', ..] if head.contains(&0) => Err(format!("is a Windows program; {REBUILD}")),
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => Err(format!("is a macOS program; {REBUILD}")),
        [b'#', b'!', ..] => {
            let text = String::from_utf8_lossy(&head[2..]);
            let words = text.lines().next().unwrap_or_default().split_whitespace();
            let words = words.skip_while(|word| base_name(word) == "env" || *word == "-S");
            Ok(Start::Script(words.map(str::to_owned).collect()))
        }
        _ => return None,
    })
}

pub fn is_binary(path: &Path) -> bool {
    matches!(recognise(path), Some(Ok(Start::Binary)))
}

pub fn has_run_bit(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

/// Whether a file that is meant to start as it is lacks the permission to.
pub fn lacks_run_bit(path: &Path, languages: &[Language]) -> bool {
    let is_source = languages
        .iter()
        .any(|language| language.owns(&path.to_string_lossy()));
    !is_source && path.is_file() && !has_run_bit(path) && matches!(recognise(path), Some(Ok(_)))
}

/// The one file that can start.
pub fn choose<'a>(
    files: &[&'a SourceFile],
    named: Option<&str>,
) -> Result<(&'a SourceFile, Start), Obstacle> {
    let is_wanted = |file: &SourceFile| {
        named.is_none_or(|name| file.name == name || base_name(&file.name) == name)
    };
    let (mut startable, mut refusals) = (Vec::new(), Vec::new());
    for &file in files.iter().filter(|file| is_wanted(file)) {
        match recognise(&file.path) {
            Some(Ok(start)) => startable.push((file, start)),
            Some(Err(reason)) => refusals.push(format!("{} {reason}", file.name)),
            None => {}
        }
    }
    if startable.len() > 1 {
        let names = listed(startable.iter().map(|(file, _)| file.name.as_str()));
        return Err(Obstacle::Review(format!("{UNCLEAR_MAIN}: {names}")));
    }
    startable.pop().ok_or_else(|| {
        Obstacle::Review(refusals.into_iter().next().unwrap_or_else(|| match files {
            [] => "there are no files".to_owned(),
            _ => format!(
                "there is no program in {}: no executable, no `#!` line and no source in a known language \
                 ([language.NAME] in autograde.toml adds one)",
                listed(files.iter().map(|file| file.name.as_str()))
            ),
        }))
    })
}

/// A script may name only one of the system's own programs.
pub fn system_interpreter(script: &str, interpreter: &str) -> Result<PathBuf, Obstacle> {
    let candidates = std::env::split_paths(SYSTEM_PATH).map(|bin| bin.join(base_name(interpreter)));
    candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        Obstacle::Review(format!("{script} cannot start: its `#!` line names {interpreter:?}, which is not installed in {SYSTEM_PATH}"))
    })
}
