//! Reading TOML and YAML files, with errors that point at the line and the fix.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use model::Bytes;
use model::text::{Source, TextFile, pattern, printable, printable_lines};
use serde::de::DeserializeOwned;

use super::settings::is_top_level_key;

const LARGEST_DOCUMENT: Bytes = Bytes::mib(1);
const MOST_QUOTED_CHARACTERS: usize = 120;

pub(super) fn read(path: &Path) -> Result<String> {
    let shown = path.display();
    ensure!(
        path.is_file(),
        "{shown} is not a file that can be read; mend or remove it"
    );
    let file = TextFile::new(path.to_owned(), false);
    let mut bytes = Vec::new();
    (file
        .open()?
        .take(LARGEST_DOCUMENT.0 + 1)
        .read_to_end(&mut bytes))
    .with_context(|| format!("cannot read {shown}"))?;
    ensure!(
        bytes.len() as u64 <= LARGEST_DOCUMENT.0,
        "{shown} is larger than {LARGEST_DOCUMENT}, the limit for settings; shorten it"
    );
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = good.split(|&byte| byte == b'\n').count();
        anyhow!("{shown}:{line}: this line is not UTF-8; save the file as UTF-8")
    })
}

pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let number = before.unwrap_or("").split('\n').count();
        let line = text.lines().nth(number - 1).unwrap_or("").trim();
        let mut message = with_suggestion(error.message());
        if let Some((key, _)) = unknown_key(error.message())
            && before.is_some_and(|before| before.lines().any(|line| line.starts_with('[')))
            && is_top_level_key(key)
        {
            message =
                format!("`{key}` does not belong in this table; move it above the first table");
        } else if line.contains(['“', '”', '‘', '’']) {
            message += "; use straight quotes (\")";
        } else if ["[group]", "[manual]", "[case]", "[suite]", "[check]"].contains(&line) {
            message = format!("there can be several of these, so write [{line}]");
        } else if message.starts_with("invalid type: string") && message.ends_with("expected f64") {
            message = "this must be a number, without quotes".to_owned();
        } else if pattern!("^invalid type: (?:integer|float|bool).*string$").is_match(&message) {
            message += "; put it in quotes";
        }
        let line: String = line.chars().take(MOST_QUOTED_CHARACTERS).collect();
        let (message, line) = (printable_lines(message), printable(line));
        anyhow!(
            "{}:{number}: {message}\n  {number} | {line}",
            path.display()
        )
    })
}

pub(super) fn read_yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match serde_saphyr::from_str::<Option<T>>(&read(path)?) {
        Ok(document) => Ok(document.unwrap_or_default()),
        Err(error) => {
            let line = error.location().map_or(1, |location| location.line());
            let message = with_suggestion(&error.without_snippet().to_string());
            Err(anyhow!("{}:{line}: {}", path.display(), printable(message)))
        }
    }
}

/// The key and the known ones, which serde gives only as text.
fn unknown_key(message: &str) -> Option<(&str, Vec<&str>)> {
    let (key, rest) = message.split_once("unknown field `")?.1.split_once('`')?;
    let rest = rest.split(" at line").next()?;
    let known = (rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
        .filter(|word| !["", "expected", "one", "of", "or"].contains(word));
    Some((key, known.collect()))
}

fn with_suggestion(message: &str) -> String {
    match unknown_key(message) {
        Some((key, known)) => match nearest(key, known.iter().copied()) {
            Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
            None => format!(
                "unknown key `{key}`; remove it, or choose from {}",
                known.join(", ")
            ),
        },
        None => message.to_owned(),
    }
}

/// The choice that `typed` is most likely a slip for.
pub(super) fn nearest<'a>(typed: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed
        .to_lowercase()
        .chars()
        .take(MOST_QUOTED_CHARACTERS)
        .collect();
    choices
        .map(|choice| (strsim::jaro_winkler(&typed, &choice.to_lowercase()), choice))
        .filter(|(likeness, _)| *likeness > 0.8)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, choice)| choice)
}
