//! Any bytes, as text that cannot steer a terminal or hide anything.

use std::fmt::Write;
use std::io::{self, Read};
use std::path::Path;

use super::Source;
use crate::Excerpt;

/// One line: control and invisible characters, and bytes that are not UTF-8, become escapes.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    escaped(bytes.as_ref(), &[])
}

/// Like [`printable`], but keeps line ends and tabs.
pub fn printable_lines(bytes: impl AsRef<[u8]>) -> String {
    escaped(bytes.as_ref(), &['\n', '\t'])
}

fn escaped(bytes: &[u8], kept: &[char]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                c if kept.contains(&c) => text.push(c),
                c if c.is_ascii_control() => text.extend((c as u8).escape_ascii().map(char::from)),
                c if c.is_control() || is_invisible(c) => text.extend(c.escape_unicode()),
                c => text.push(c),
            }
        }
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// Odd spaces, zero-width and direction marks, and what XML forbids.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{ad}' | '\u{61c}' | '\u{2000}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
        | '\u{205f}'..='\u{206f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// GitHub's runner obeys `::` at the start of a line, and `##[` anywhere.
pub fn without_log_commands(text: &str) -> String {
    let lines = text
        .split_inclusive('\n')
        .map(|line| match line.trim_start().starts_with("::") {
            true => line.replacen(':', r"\x3a", 1),
            false => line.to_owned(),
        });
    lines.collect::<String>().replace("##[", r"##\x5b")
}

/// The start of `bytes`, within both bounds.
pub fn excerpt(bytes: &[u8], max_lines: usize, max_bytes: usize) -> Excerpt {
    let mut end = bytes.len().min(max_bytes);
    if let Some(line_end) =
        memchr::memchr_iter(b'\n', &bytes[..end]).nth(max_lines.saturating_sub(1))
    {
        end = line_end + 1;
    }
    let shown = whole_end(bytes, end);
    Excerpt {
        text: printable_lines(shown),
        cut: shown.len() < bytes.len(),
    }
}

pub fn continues_character(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// At most `most` bytes, ending between characters.
pub fn whole_end(bytes: &[u8], most: usize) -> &[u8] {
    let between = |&end: &usize| !bytes.get(end).is_some_and(|&b| continues_character(b));
    let end = (most.saturating_sub(3)..=most).rfind(between);
    &bytes[..end.unwrap_or(most).min(bytes.len())]
}

/// The start of `source`, within both bounds.
pub fn excerpt_of(source: &dyn Source, max_lines: usize, max_bytes: usize) -> io::Result<Excerpt> {
    let mut start = Vec::new();
    source
        .open()?
        .take(max_bytes as u64 + 1)
        .read_to_end(&mut start)?;
    Ok(excerpt(&start, max_lines, max_bytes))
}

/// A command as a POSIX shell would take it.
pub fn shell_line<S: AsRef<str>>(words: &[S]) -> String {
    let quote = |word: &S| {
        let word = word.as_ref();
        let plain = |c: char| c.is_ascii_alphanumeric() || "+-=./:_,@".contains(c);
        if !word.is_empty() && word.chars().all(plain) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The first few of `names`, and how many more there are.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 10;
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(SHOWN)
        .map(|name| printable(name.as_ref()))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 case`, `2 cases`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A path as the caller would type it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_broken_bytes_are_escaped() {
        assert_eq!(printable(b"\x1b[31m\0\xff\r\n"), r"\x1b[31m\x00\xff\r\n");
        assert_eq!(printable("王\u{202e}\u{9b}"), r"王\u{202e}\u{9b}");
    }

    #[test]
    fn an_excerpt_ends_between_characters() {
        let cut = excerpt("王小明".as_bytes(), 9, 4);
        assert_eq!((cut.text.as_str(), cut.cut), ("王", true));
        assert_eq!(excerpt(b"a\nb\nc\n", 2, 99).text, "a\nb\n");
        assert!(!excerpt(b"a\nb\n", 2, 99).cut);
    }

    #[test]
    fn shell_words_are_quoted() {
        assert_eq!(
            shell_line(&["-std=c++17", "O'B $x"]),
            r"-std=c++17 'O'\''B $x'"
        );
    }
}
