//! What settings can change of a language.
//!
//! In a command, `{flags}` and `{sources}` stand for several words. `{main}` is the main file,
//! `{class}` its class, `{output}` the executable and `{build}` a folder for anything else that is
//! built. `{memory_mb}` is the memory limit, and a runtime's other sizes follow from it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::Bytes;
use model::names::has_ending;
use model::text::pattern;

/// What each placeholder stands for.
pub type Placeholders = Vec<(&'static str, Vec<String>)>;

#[derive(Clone, Debug, Hash)]
pub struct Commands {
    pub name: String,
    pub endings: Vec<String>,
    pub flags: Vec<String>,
    /// Empty where there is nothing to build.
    pub build: Vec<String>,
    pub run: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub read: Vec<PathBuf>,
    /// Whether the build command is the built-in one, so that the compiler's flags are known.
    pub has_default_build: bool,
}

impl Commands {
    /// The programs that the commands start, the builder's first.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        let firsts = [&self.build, &self.run]
            .into_iter()
            .filter_map(|command| command.first());
        firsts
            .map(String::as_str)
            .filter(|word| !word.starts_with('{'))
    }

    pub fn owns(&self, file: &str) -> bool {
        has_ending(file, &self.endings)
    }

    pub fn has_flag(&self, start: &str) -> bool {
        (self.flags.iter().chain(&self.build)).any(|flag| flag.starts_with(start))
    }

    /// Whether its flags are there to refuse what a compiler would only warn of.
    pub fn is_strict(&self) -> bool {
        self.has_flag("-Werror") || self.has_flag("-pedantic-errors")
    }

    /// Whether `{sources}` may also hold flags for the built-in compiler.
    pub fn takes_flags(&self) -> bool {
        let is_gcc =
            |name: &String| pattern!(r"(?:^|[/-])(?:g?cc|[gc]\+\+)(?:-\d+)?$").is_match(name);
        self.has_default_build
            || self.build.first().is_some_and(is_gcc)
                && self.build.iter().any(|it| it == "{sources}")
    }

    /// Whether the program reads its source files when it runs.
    pub fn runs_source(&self) -> bool {
        self.run
            .iter()
            .any(|word| word.contains("{main}") || word.contains("{sources}"))
    }
}

pub fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

pub fn memory_values(limit: Bytes) -> Placeholders {
    let memory_mb = limit.whole_mib().max(4);
    // New objects get room beside the limit, as the baseline pays for it.
    let young_mb = (memory_mb / 16).clamp(4, 32);
    // Java allows no more than 1 GB, and Node must notice before the kernel does.
    let stack_kb = memory_mb.min(1024) * 900;
    let values = [
        ("memory_mb", memory_mb),
        ("young_mb", young_mb),
        // Node keeps three of these.
        ("semi_mb", young_mb / 3),
        ("heap_mb", memory_mb + young_mb),
        ("stack_kb", stack_kb),
    ];
    let mut values =
        Placeholders::from(values.map(|(name, value)| (name, vec![value.to_string()])));
    values.push((
        "heap_hex",
        vec![format!("{:x}", (memory_mb + young_mb) << 20)],
    ));
    values
}

/// Fills in a command's placeholders. What is filled in is never looked at again.
pub fn expand(command: &[String], values: &[(&str, Vec<String>)]) -> Vec<String> {
    let value_of = |name: &str| {
        values
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, words)| words)
    };
    let mut expanded = Vec::new();
    for word in command {
        if let Some(words) = word
            .strip_prefix('{')
            .and_then(|rest| value_of(rest.strip_suffix('}')?))
        {
            expanded.extend_from_slice(words);
            continue;
        }
        let mut pieces = word.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece
                .split_once('}')
                .and_then(|(name, rest)| Some((value_of(name)?, rest)))
            {
                Some((words, rest)) => filled += &(words.join(" ") + rest),
                None => filled += &format!("{{{piece}"),
            }
        }
        expanded.push(filled);
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_is_not_a_placeholder() {
        let values = [
            ("sources", words("{main}.c b.c")),
            ("main", words("m")),
            ("flags", vec![]),
        ];
        let command = words("cc {flags} {sources} -D{main}={other}");
        assert_eq!(
            expand(&command, &values),
            ["cc", "{main}.c", "b.c", "-Dm={other}"]
        );
    }
}
