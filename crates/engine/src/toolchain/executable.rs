//! Submissions that need no build: binaries, and scripts with a `#!` line.

use std::env::consts::ARCH;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use model::names::{base_name, is_leftover, stem};
use model::text::{head_of, listed};
use model::{Cause, Doubt, Obstacle};
use object::elf::{self, FileHeader64};
use object::read::elf::FileHeader;
use object::{Endianness, macho};
use sandbox::SYSTEM_PATH;

use super::choose::unclear_main;
use crate::languages::SourceFile;

pub const REBUILD: &str = "hand in its source, or build it on this machine";
const HEAD_BYTES: u64 = 256;
const THIS_MACHINE: elf::Machine = if cfg!(target_arch = "aarch64") {
    elf::EM_AARCH64
} else {
    elf::EM_X86_64
};

/// The words of a script's `#!` line, without `env`. None for a binary.
type Interpreter = Option<Vec<String>>;

/// What a file is, by its first bytes. The error says why such a program cannot start here.
fn recognise(path: &Path) -> Option<Result<Interpreter, String>> {
    let head = head_of(path, HEAD_BYTES).unwrap_or_default();
    let is_mac = cfg!(target_os = "macos");
    Some(if head.starts_with(&elf::ELFMAG) && is_mac {
        Err(format!("is a Linux program; {REBUILD}"))
    } else if let Some(is_program) = mach_o(&head) {
        match (is_mac, is_program) {
            (true, true) => Ok(None),
            (true, false) => Err("is an object file or a library, not a program".to_owned()),
            (false, _) => Err(format!("is a macOS program; {REBUILD}")),
        }
    } else if head.starts_with(&elf::ELFMAG) {
        let header = FileHeader64::<Endianness>::parse(&*head).ok();
        let native = Endianness::default();
        match header.map(|it| (it.e_type(native), it.e_machine(native))) {
            Some((elf::ET_REL, _)) => {
                Err("is an object file, not a program; link it, without -c".to_owned())
            }
            Some((_, THIS_MACHINE)) => Ok(None),
            _ => Err(format!(
                "is built for another kind of processor than {ARCH}; {REBUILD}"
            )),
        }
    } else if head.starts_with(b"MZ") && head.contains(&0) {
        Err(format!("is a Windows program; {REBUILD}"))
    } else {
        let text = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
        let words = text.lines().next().unwrap_or_default().split_whitespace();
        let words = words.skip_while(|word| base_name(word) == "env" || *word == "-S");
        Ok(Some(words.map(str::to_owned).collect()))
    })
}

/// For a file in macOS's format, whether it is a program: not an object, a library or a `.dSYM`.
fn mach_o(head: &[u8]) -> Option<bool> {
    let word = |at: usize| Some(u32::from_le_bytes(*head.get(at..)?.first_chunk()?));
    match word(0)? {
        macho::MH_MAGIC | macho::MH_MAGIC_64 => Some(word(12) == Some(2)),
        // For several processors. Where their count stands, a Java class has its version, 45 or more.
        macho::FAT_CIGAM if word(4)?.swap_bytes() < 45 => Some(true),
        _ => None,
    }
}

pub fn is_binary(path: &Path) -> bool {
    matches!(recognise(path), Some(Ok(None)))
}

/// Whether it was built, for this system or another.
pub fn is_program(path: &Path) -> bool {
    matches!(recognise(path), Some(Ok(None) | Err(_)))
}

pub fn has_run_bit(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

/// Whether a file that could start as it is lacks the permission to.
pub fn lacks_run_bit(path: &Path) -> bool {
    path.is_file() && !has_run_bit(path) && matches!(recognise(path), Some(Ok(_)))
}

/// The file that can start, or the likeliest of several.
pub fn choose(
    files: &[&SourceFile],
    named: Option<&str>,
) -> Result<(String, Interpreter, Option<Doubt>), Obstacle> {
    let is_wanted = |file: &SourceFile| {
        named.is_none_or(|name| file.name == name || base_name(&file.name) == name)
    };
    let (mut startable, mut refusals) = (Vec::new(), Vec::new());
    for &file in files.iter().filter(|file| is_wanted(file)) {
        match recognise(&file.path) {
            Some(Ok(start)) => startable.push((file.name.clone(), start)),
            Some(Err(reason)) => refusals.push(format!("{} {reason}", file.name)),
            None => {}
        }
    }
    startable.sort_by_key(|(name, _)| {
        (
            is_leftover(name),
            !matches!(stem(name), "main" | "a" | "run"),
        )
    });
    let names: Vec<&str> = startable.iter().map(|(name, _)| name.as_str()).collect();
    let doubt = (names.len() > 1).then(|| unclear_main(&names));
    let first = startable.into_iter().next();
    first.map(|(name, start)| (name, start, doubt)).ok_or_else(|| {
        Obstacle::upload(refusals.into_iter().next().unwrap_or_else(|| match files {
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
        Obstacle::Review (Cause::NotInstalled, format!("{script} cannot start: its `#!` line names {interpreter:?}, which is not installed in {SYSTEM_PATH}"))
    })
}

#[cfg(test)]
mod tests {
    use super::mach_o;

    #[test]
    fn only_a_program_of_macos_counts_as_one() {
        let of_kind = |kind| {
            mach_o(&[
                0xcf, 0xfa, 0xed, 0xfe, 12, 0, 0, 1, 0, 0, 0, 0, kind, 0, 0, 0,
            ])
        };
        assert_eq!(
            [2, 1, 6, 10].map(of_kind),
            [true, false, false, false].map(Some)
        );
        assert_eq!(mach_o(b"\xca\xfe\xba\xbe\0\0\0\x02"), Some(true));
        assert_eq!(mach_o(b"\xca\xfe\xba\xbe\0\0\0\x3d"), None);
    }
}
