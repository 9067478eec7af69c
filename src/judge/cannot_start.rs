//! Tells a program that never reached its own code from one that failed.

use memchr::memmem::find;

use crate::sandbox::{Ending, Run, Stderr};
use crate::text::excerpt;
use crate::toolchain::REBUILD;

/// The reason is the same on every case. Of a hidden case it quotes nothing, as a program could
/// pass the input off as the loader's words.
pub fn failure_to_start(Run { facts, stderr }: &Run, is_hidden: bool) -> Option<String> {
    let first_line = stderr.head.split(|&byte| byte == b'\n').next();
    let loader_said = |text: &str| find(first_line.unwrap_or_default(), text.as_bytes()).is_some();
    let (cause, fix) = match facts.ending {
        Ending::NotStarted(libc::ENOENT) => ("the loader that it names is not installed", REBUILD),
        Ending::NotStarted(libc::EACCES) => (
            "permission is denied",
            "if TMPDIR is mounted noexec, set it to another folder",
        ),
        Ending::NotStarted(_) => return Some(format!("the program {}; {REBUILD}", facts.ending)),
        Ending::Exited(127) if loader_said("error while loading shared libraries") => (
            "it needs a library that is not the system's (`ldd` names it)",
            REBUILD,
        ),
        Ending::Exited(1) if loader_said("' not found (required by ") => {
            ("it was built for newer system libraries", REBUILD)
        }
        Ending::Exited(1) if find(&stderr.tail, b"\nImportError: attempted relative").is_some() => {
            (
                "it is a package that imports with `from .`",
                "import its modules by their plain names",
            )
        }
        Ending::Exited(1) => {
            let name = format!("`{}`", missing_module(stderr)?);
            let name = if is_hidden { "a module" } else { &name };
            return Some(format!(
                "the program imports {name}, which is neither among its files nor installed here"
            ));
        }
        _ => return None,
    };
    Some(format!("the program cannot start, as {cause}; {fix}"))
}

/// As Python and Node name it.
fn missing_module(stderr: &Stderr) -> Option<String> {
    let starts = [
        "ModuleNotFoundError: No module named '",
        "Error: Cannot find module '",
    ];
    let text = String::from_utf8_lossy(&stderr.tail);
    let rest = text
        .lines()
        .find_map(|line| starts.iter().find_map(|start| line.strip_prefix(start)))?;
    Some(excerpt(rest.split('\'').next()?.as_bytes(), 1, 60).text)
}
