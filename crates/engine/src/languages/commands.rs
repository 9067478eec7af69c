//! A language's commands, which settings can change.
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `{flags}` | The language's flags, as several words |
//! | `{sources}` | The source files and the flags that they need, as several words |
//! | `{main}`, `{class}` | The main file, and its class |
//! | `{output}` | The executable |
//! | `{build}` | A folder for anything else that is built |
//! | `{encoding}` | The encoding of input and output |
//! | `{memory_mb}` | The memory limit. [`memory_placeholders`] derives a runtime's other sizes from it |

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::Bytes;
use model::names::has_ending;
use model::text::pattern;

/// A placeholder's name, and the words that it stands for.
pub type Placeholder = (&'static str, Vec<String>);
/// Of two with the same name, the first counts.
pub type Placeholders = Vec<Placeholder>;

#[derive(Clone, Debug, Hash)]
pub struct Commands {
    /// The name of the language.
    pub name: String,
    pub(crate) endings: Vec<String>,
    pub(crate) flags: Vec<String>,
    /// Empty where there is nothing to build.
    pub(crate) build: Vec<String>,
    pub(crate) run: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    /// More folders that both commands may read.
    pub(crate) read: Vec<PathBuf>,
    /// Whether the build command is the built-in one, so that the compiler's flags are known.
    pub(crate) has_default_build: bool,
}

impl Commands {
    /// The programs that the commands start, the compiler first.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &str> {
        let first_words = [self.build.first(), self.run.first()].into_iter().flatten();
        first_words
            .map(String::as_str)
            .filter(|word| !word.starts_with('{'))
    }

    /// Whether the file is one of its sources.
    pub(crate) fn owns(&self, file: &str) -> bool {
        has_ending(file, &self.endings)
    }

    pub(crate) fn is_c(&self) -> bool {
        self.name == "c"
    }

    /// Whether a flag or a word of the build command starts with `prefix`.
    pub(crate) fn has_flag(&self, prefix: &str) -> bool {
        self.flags
            .iter()
            .chain(&self.build)
            .any(|flag| flag.starts_with(prefix))
    }

    /// Whether its flags are there to refuse what a compiler would only warn of.
    pub(crate) fn is_strict(&self) -> bool {
        self.has_flag("-Werror") || self.has_flag("-pedantic-errors")
    }

    /// Whether `{sources}` may also hold flags for the built-in compiler.
    pub(crate) fn takes_flags(&self) -> bool {
        let gcc = pattern!(r"(?:^|[/-])(?:g?cc|[gc]\+\+)(?:-\d+)?$");
        let starts_gcc = || self.build.first().is_some_and(|tool| gcc.is_match(tool));
        self.has_default_build
            || (starts_gcc() && self.build.iter().any(|word| word == "{sources}"))
    }

    /// Whether the program reads its source files when it runs.
    pub(crate) fn runs_source(&self) -> bool {
        self.run
            .iter()
            .any(|word| word.contains("{main}") || word.contains("{sources}"))
    }
}

pub fn split_words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

/// The sizes that keep a runtime within the memory limit.
pub fn memory_placeholders(limit: Bytes) -> Placeholders {
    let memory_mb = limit.whole_mib().max(4);
    // New objects get room beside the limit, as the baseline pays for it.
    let young_mb = (memory_mb / 16).clamp(4, 32);
    // Node keeps three of these.
    let semi_mb = young_mb / 3;
    let heap_mb = memory_mb + young_mb;
    // Java allows no more than 1 GB, and Node must notice before the kernel does.
    let stack_kb = memory_mb.min(1024) * 900;
    vec![
        ("memory_mb", vec![memory_mb.to_string()]),
        ("young_mb", vec![young_mb.to_string()]),
        ("semi_mb", vec![semi_mb.to_string()]),
        ("heap_mb", vec![heap_mb.to_string()]),
        ("stack_kb", vec![stack_kb.to_string()]),
        ("heap_hex", vec![format!("{:x}", heap_mb << 20)]),
    ]
}

/// Fills in a command's placeholders. What is filled in is never looked at again.
pub fn expand(command: &[String], placeholders: &[Placeholder]) -> Vec<String> {
    command
        .iter()
        .flat_map(|word| expand_word(word, placeholders))
        .collect()
}

/// A word that is one placeholder becomes that placeholder's words. Any other stays one word.
pub fn expand_word(word: &str, placeholders: &[Placeholder]) -> Vec<String> {
    let value_of = |name: &str| {
        let (_, words) = placeholders.iter().find(|(known, _)| *known == name)?;
        Some(words)
    };
    if let Some(name) = word
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
        && let Some(words) = value_of(name)
    {
        return words.clone();
    }
    let mut pieces = word.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((name, rest)) = piece.split_once('}')
            && let Some(words) = value_of(name)
        {
            filled += &words.join(" ");
            filled += rest;
        } else {
            filled.push('{');
            filled += piece;
        }
    }
    vec![filled]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_is_not_a_placeholder() {
        let values = [
            ("sources", split_words("{main}.c b.c")),
            ("main", split_words("m")),
            ("flags", vec![]),
        ];
        let command = split_words("cc {flags} {sources} -D{main}={other}");
        assert_eq!(
            expand(&command, &values),
            ["cc", "{main}.c", "b.c", "-Dm={other}"]
        );
    }
}
