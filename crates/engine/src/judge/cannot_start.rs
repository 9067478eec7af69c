//! Tells a program that lacks something here from one that failed by itself.

use memchr::memmem::find;
use model::text::excerpt;
use sandbox::{Ending, Run, without_scratch_paths};

use crate::languages::crash_messages;
use crate::toolchain::REBUILD;

/// The reason is the same on every case. Of a hidden case it quotes nothing, as a program could
/// pass the input off as the loader's words.
pub fn failure_to_start(Run { facts, stderr, .. }: &Run, is_hidden: bool) -> Option<String> {
    let first_line = stderr.head.split(|&byte| byte == b'\n').next();
    let loader_said = |text: &str| find(first_line.unwrap_or_default(), text.as_bytes()).is_some();
    let (cause, fix) = match facts.ending {
        Ending::NOT_FOUND => ("the loader that it names is not installed", REBUILD),
        Ending::NOT_PERMITTED => (
            "permission is denied",
            "if TMPDIR is mounted noexec, set it to another folder",
        ),
        Ending::NotStarted(_) => return Some(format!("the program {}; {REBUILD}", facts.ending)),
        Ending::Exited(127) if loader_said("error while loading shared libraries") => (
            "it needs a library that is not the system's (`ldd` names it)",
            REBUILD,
        ),
        Ending::Signalled(_) if loader_said("]: Library not loaded: ") => (
            "it needs a library that is not the system's (`otool -L` names it)",
            REBUILD,
        ),
        Ending::Exited(1) if loader_said("' not found (required by ") => {
            ("it was built for newer system libraries", REBUILD)
        }
        Ending::Exited(1..) if stderr.holds("LeakSanitizer has encountered a fatal error") => {
            return Some("its leak check needs ptrace, which this machine denies".to_owned());
        }
        Ending::Exited(1) => return lack_in(&String::from_utf8_lossy(&stderr.tail), is_hidden),
        Ending::Signalled(_) => return need(&String::from_utf8_lossy(&stderr.tail)),
        _ => return None,
    };
    Some(format!("the program cannot start, as {cause}; {fix}"))
}

/// What the end of a runtime's messages shows this machine to lack.
pub fn lack_in(text: &str, is_hidden: bool) -> Option<String> {
    if let Some(need) = need(text) {
        return Some(need);
    }
    let name = format!("`{}`", missing_module(text)?);
    let name = if is_hidden { "a module" } else { &name };
    Some(format!(
        "the program imports {name}, which is neither among its files nor installed here"
    ))
}

fn need(text: &str) -> Option<String> {
    // Not where it is a slip of the pen, or a name of the student's own module.
    let last = text
        .lines()
        .last()
        .filter(|line| !line.contains("Did you mean") && without_scratch_paths(line) == *line)?;
    let mut known = crash_messages(|words| words.needs);
    let (_, need) = known.find(|(start, _)| last.starts_with(start))?;
    Some(format!("the program needs {need}"))
}

fn missing_module(text: &str) -> Option<String> {
    let rest = text.lines().find_map(|line| {
        crash_messages(|words| words.missing_module).find_map(|start| line.strip_prefix(start))
    })?;
    Some(excerpt(rest.split('\'').next()?.as_bytes(), 1, 60).text)
}
