//! Reading TOML and YAML files, with errors that point at the line and the fix.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use model::Bytes;
use model::text::{Source, TextFile, pattern, printable, printable_lines};
use serde::de::DeserializeOwned;

use super::settings::is_top_level_key;

const MAX_DOCUMENT: Bytes = Bytes::mib(1);
const MAX_QUOTED_CHARACTERS: usize = 120;
/// The least Jaro-Winkler similarity at which a word is taken for a typo of another.
const TYPO_SIMILARITY: f64 = 0.8;
/// Headings that need double brackets.
const LIST_HEADINGS: [&str; 5] = ["[group]", "[manual]", "[case]", "[suite]", "[check]"];

pub(super) fn read_text(path: &Path) -> Result<String> {
    let shown = path.display();
    ensure!(
        path.is_file(),
        "{shown} is not a file that can be read; fix or remove it"
    );
    let file = TextFile::new(path.to_owned(), false);
    let mut bytes = Vec::new();
    file.open()?
        .take(MAX_DOCUMENT.0 + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {shown}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_DOCUMENT.0,
        "{shown} is larger than {MAX_DOCUMENT}, the limit for settings; shorten it"
    );
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        anyhow!("{shown}:{line}: this line is not UTF-8; save the file as UTF-8")
    })
}

pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let before = before.unwrap_or("");
        let number = before.split('\n').count();
        let line = text.lines().nth(number - 1).unwrap_or("").trim();
        let is_in_table = before.lines().any(|line| line.starts_with('['));
        let message = printable_lines(explain_toml_error(error.message(), line, is_in_table));
        let quoted: String = line.chars().take(MAX_QUOTED_CHARACTERS).collect();
        anyhow!(
            "{}:{number}: {message}\n  {number} | {}",
            path.display(),
            printable(quoted)
        )
    })
}

/// Rewords the parser's message for the mistakes that people often make.
fn explain_toml_error(original: &str, line: &str, is_in_table: bool) -> String {
    if is_in_table
        && let Some(UnknownKey { key, .. }) = UnknownKey::in_message(original)
        && is_top_level_key(key)
    {
        return format!("`{key}` does not belong in this table; move it above the first table");
    }
    let message = with_suggestion(original);
    if line.contains(['“', '”', '‘', '’']) {
        format!("{message}; use straight quotes (\")")
    } else if LIST_HEADINGS.contains(&line) {
        format!("there can be several of these, so write [{line}]")
    } else if message.starts_with("invalid type: string") && message.ends_with("expected f64") {
        "this must be a number, without quotes".to_owned()
    } else if pattern!("^invalid type: (?:integer|float|bool).*string$").is_match(&message) {
        format!("{message}; put it in quotes")
    } else {
        message
    }
}

/// An empty file gives the default.
pub(super) fn read_yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match serde_saphyr::from_str::<Option<T>>(&read_text(path)?) {
        Ok(document) => Ok(document.unwrap_or_default()),
        Err(error) => {
            let line = error.location().map_or(1, |location| location.line());
            let message = with_suggestion(&error.without_snippet().to_string());
            Err(anyhow!("{}:{line}: {}", path.display(), printable(message)))
        }
    }
}

/// The parts of serde's "unknown field" error, which it gives only as text.
struct UnknownKey<'a> {
    key: &'a str,
    known: Vec<&'a str>,
}

impl<'a> UnknownKey<'a> {
    fn in_message(message: &'a str) -> Option<Self> {
        let (_, rest) = message.split_once("unknown field `")?;
        let (key, rest) = rest.split_once('`')?;
        let choices = rest.split(" at line").next()?;
        let known = choices
            .split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
            .filter(|word| !["", "expected", "one", "of", "or"].contains(word))
            .collect();
        Some(Self { key, known })
    }
}

fn with_suggestion(message: &str) -> String {
    let Some(UnknownKey { key, known }) = UnknownKey::in_message(message) else {
        return message.to_owned();
    };
    match nearest(key, known.iter().copied()) {
        Some(meant) => format!("unknown key `{key}`; did you mean `{meant}`?"),
        None => format!(
            "unknown key `{key}`; remove it, or choose from {}",
            known.join(", ")
        ),
    }
}

/// The choice that `typed` is most likely a typo of. Of equally likely ones, the first.
pub(super) fn nearest<'a>(typed: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let typed: String = typed.chars().take(MAX_QUOTED_CHARACTERS).collect();
    let mut best = None;
    let mut best_similarity = TYPO_SIMILARITY;
    for choice in choices {
        let similarity = strsim::jaro_winkler(&typed, &choice.to_lowercase());
        if similarity > best_similarity {
            best = Some(choice);
            best_similarity = similarity;
        }
    }
    best
}
