//! What a file really is, by its first bytes.

use std::env::consts::ARCH;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use model::names::base_name;
use model::text::{head_of, pattern, printable};
use model::{Cause, Doubt, ReviewCondition};
use object::elf::{self, FileHeader64};
use object::read::elf::FileHeader;
use object::{Endianness, macho};

use crate::languages::is_code;

/// The advice for a program that was built for another system.
pub const REBUILD: &str = "hand in its source, or build it on this machine";
/// How the file starts that Git leaves in place of one that it keeps in LFS.
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";
const PROGRAM_HEAD_BYTES: u64 = 256;
const DOCUMENT_HEAD_BYTES: u64 = 1024;
const IS_MAC: bool = cfg!(target_os = "macos");
const THIS_MACHINE: elf::Machine = if cfg!(target_arch = "aarch64") {
    elf::EM_AARCH64
} else {
    elf::EM_X86_64
};

/// A file that is meant to be started.
pub enum Executable {
    Binary,
    /// With the words of its `#!` line, without `env`.
    Script(Vec<String>),
    /// It was compiled, but cannot start here. The reason follows the file's name in a sentence.
    Unusable(String),
}

impl Executable {
    /// None for any other file.
    pub fn recognise(path: &Path) -> Option<Self> {
        let head = head_of(path, PROGRAM_HEAD_BYTES).unwrap_or_default();
        if head.starts_with(&elf::ELFMAG) {
            return Some(Self::of_elf(&head));
        }
        if let Some(is_program) = mach_o(&head) {
            return Some(Self::of_mach_o(is_program));
        }
        if head.starts_with(b"MZ") && head.contains(&0) {
            return Some(Self::Unusable(format!("is a Windows program; {REBUILD}")));
        }
        let text = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
        let words = text.lines().next().unwrap_or_default().split_whitespace();
        let words = words.skip_while(|word| base_name(word) == "env" || *word == "-S");
        Some(Self::Script(words.map(str::to_owned).collect()))
    }

    fn of_elf(head: &[u8]) -> Self {
        if IS_MAC {
            return Self::Unusable(format!("is a Linux program; {REBUILD}"));
        }
        let native = Endianness::default();
        match FileHeader64::<Endianness>::parse(head) {
            Ok(header) if header.e_type(native) == elf::ET_REL => {
                Self::Unusable("is an object file, not a program; link it, without -c".to_owned())
            }
            Ok(header) if header.e_machine(native) == THIS_MACHINE => Self::Binary,
            _ => Self::Unusable(format!(
                "is built for another kind of processor than {ARCH}; {REBUILD}"
            )),
        }
    }

    fn of_mach_o(is_program: bool) -> Self {
        if !IS_MAC {
            Self::Unusable(format!("is a macOS program; {REBUILD}"))
        } else if is_program {
            Self::Binary
        } else {
            Self::Unusable("is an object file or a library, not a program".to_owned())
        }
    }
}

/// For a file in macOS's format, whether it is a program: not an object, a library or a `.dSYM`.
fn mach_o(head: &[u8]) -> Option<bool> {
    const MH_EXECUTE: u32 = 2;
    const OLDEST_JAVA_CLASS: u32 = 45;
    let word_at = |offset: usize| Some(u32::from_le_bytes(*head.get(offset..)?.first_chunk()?));
    match word_at(0)? {
        macho::MH_MAGIC | macho::MH_MAGIC_64 => Some(word_at(12) == Some(MH_EXECUTE)),
        // A Java class starts alike, but has its version where this has a count of processors.
        macho::FAT_CIGAM if word_at(4)?.swap_bytes() < OLDEST_JAVA_CLASS => Some(true),
        _ => None,
    }
}

/// Whether it is a compiled program that can start on this machine.
pub fn is_binary(path: &Path) -> bool {
    matches!(Executable::recognise(path), Some(Executable::Binary))
}

/// Whether it was compiled, for this system or another.
pub fn is_compiled(path: &Path) -> bool {
    matches!(
        Executable::recognise(path),
        Some(Executable::Binary | Executable::Unusable(_))
    )
}

pub fn has_run_bit(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

/// Whether a file that could start as it is lacks the permission to.
pub fn lacks_run_bit(path: &Path) -> bool {
    path.is_file()
        && !has_run_bit(path)
        && matches!(
            Executable::recognise(path),
            Some(Executable::Binary | Executable::Script(_))
        )
}

/// What a file is, in words, if it is not plain text.
pub fn describe_non_text(path: &Path) -> Option<&'static str> {
    let head = head_of(path, DOCUMENT_HEAD_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&head);
    if text.starts_with("{\\rtf") {
        Some("a rich text (RTF) document")
    } else if text.starts_with(LFS_POINTER) {
        Some("a Git LFS pointer")
    } else if text.starts_with("%PDF") {
        Some("a PDF document")
    } else if text.starts_with("PK\x03\x04") {
        Some("a Word document or a zip archive")
    } else if is_compiled(path) {
        Some("a compiled program")
    } else if head.contains(&0) {
        Some("a binary file")
    } else if pattern!(r"(?i)^\s*<(?:!doctype html|html)").is_match(&text) {
        Some("a web page")
    } else if pattern!(r#"^\s*\{\s*"(?:cells|nbformat)""#).is_match(&text) {
        Some("a Jupyter notebook")
    } else {
        None
    }
}

/// A doubt if one of the source files is only a Git LFS pointer, as nobody can tell what it did.
pub fn doubt_about_pointers(root: &Path, files: &[String]) -> Option<Doubt> {
    let is_pointer = |name: &str| {
        let head = head_of(&root.join(name), LFS_POINTER.len() as u64);
        head.is_ok_and(|head| head == LFS_POINTER.as_bytes())
    };
    let name = printable(
        files
            .iter()
            .find(|name| is_code(name) && is_pointer(name))?,
    );
    let reason = format!(
        "{name} is a Git LFS pointer, and not source code; `git lfs pull` fetches the real file"
    );
    Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason))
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
