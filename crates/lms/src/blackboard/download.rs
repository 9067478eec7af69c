//! Names are like `Lab 1_aexample_attempt_2025-03-04-17-05-59_main.c`, and each attempt has a
//! receipt. The word `attempt` is in the language of whoever downloaded the class.

use std::collections::HashMap;

use jiff::civil::DateTime;
use model::text::pattern;

use crate::download::{AttemptTime, Claim, Entry, Role};

/// The first line of a receipt fits into this.
const RECEIPT_HEAD_BYTES: u64 = 512;

/// An entry's name, in parts.
struct ParsedName<'n> {
    /// The assignment's title and the user name. Either may hold `_`.
    prefix: &'n str,
    attempt_word: &'n str,
    time: AttemptTime,
    role: Role,
}

struct Student {
    full_name: String,
    user_name: String,
}

pub(super) fn is_own_name(entry_name: &str) -> bool {
    pattern!(r"(?i)_attempt_\d{4}").is_match(entry_name)
}

pub(super) fn claims(entries: &[&dyn Entry]) -> Vec<Option<Claim>> {
    let names: Vec<_> = entries.iter().map(|entry| parse(entry.name())).collect();
    // The title is what all names start with.
    let prefixes = names.iter().flatten().map(|name| name.prefix);
    let common_prefix = prefixes.reduce(common_start).unwrap_or_default();
    let title_end = common_prefix.rfind('_');
    if !is_blackboard(&names, title_end.is_some()) {
        return vec![None; entries.len()];
    }

    let mut receipts = HashMap::new();
    for (entry, name) in entries.iter().zip(&names) {
        if let Some(name) = name
            && name.role == Role::Receipt
            && let Some(student) = student_on_receipt(*entry, name.prefix)
        {
            receipts.insert(name.prefix, student);
        }
    }
    let claim = |name: ParsedName| {
        let claim = match receipts.get(name.prefix) {
            Some(student) => Claim::new(&student.user_name, &student.full_name, name.role),
            None => {
                let separator = title_end.or(name.prefix.rfind('_'));
                let user_name = &name.prefix[separator.map_or(0, |at| at + 1)..];
                Claim::new(user_name, user_name, name.role)
            }
        };
        Claim {
            key: name.prefix.to_owned(),
            time: name.time,
            ..claim
        }
    };
    names.into_iter().map(|name| name.map(claim)).collect()
}

fn parse(entry_name: &str) -> Option<ParsedName<'_>> {
    let word_and_time = pattern!(r"_([^_\d]+)_(\d{4}(?:-\d\d){5})");
    word_and_time.captures_iter(entry_name).find_map(|found| {
        let span = found.get(0)?.range();
        let time = DateTime::strptime("%Y-%m-%d-%H-%M-%S", &found[2]).ok()?;
        let role = match &entry_name[span.end..] {
            ".txt" => Role::Receipt,
            rest => Role::Work(rest.strip_prefix('_').unwrap_or_default().to_owned()),
        };
        Some(ParsedName {
            prefix: &entry_name[..span.start],
            attempt_word: found.get(1)?.as_str(),
            time: AttemptTime {
                meanings: vec![time],
                written: found[2].to_owned(),
            },
            role,
        })
    })
}

/// Other systems also put a time after a word, but there the word may be the student's name.
fn is_blackboard(names: &[Option<ParsedName>], has_title: bool) -> bool {
    let names = || names.iter().flatten();
    if names().all(|name| name.attempt_word == "attempt") {
        return true;
    }
    let mut words = HashMap::new();
    for name in names() {
        if *words.entry(name.prefix).or_insert(name.attempt_word) != name.attempt_word {
            return false;
        }
    }
    has_title || names().any(|name| name.role == Role::Receipt)
}

fn common_start<'a>(left: &'a str, right: &str) -> &'a str {
    let same = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b);
    &left[..left.floor_char_boundary(same.count())]
}

/// Reads a first line like `Name: Ada Example (aexample)`. It must agree with the file's name.
fn student_on_receipt(receipt: &dyn Entry, prefix: &str) -> Option<Student> {
    let head = receipt.head(RECEIPT_HEAD_BYTES)?;
    let head = String::from_utf8_lossy(&head);
    let (_, student) = head.lines().next()?.split_once([':', '：'])?;
    let (full_name, user_name) = student.trim().strip_suffix(')')?.rsplit_once(" (")?;
    let agrees = !user_name.is_empty() && prefix.strip_suffix(user_name)?.ends_with('_');
    agrees.then(|| Student {
        full_name: full_name.to_owned(),
        user_name: user_name.to_owned(),
    })
}
