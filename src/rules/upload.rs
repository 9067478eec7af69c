//! The rules on how an upload is packed.

use super::{Outcome, Rules, Subject};
use crate::assignment::rules::Rule;

/// `.tar.gz` stands before `.gz`.
const ARCHIVE_ENDINGS: [&str; 11] = [
    ".zip", ".rar", ".7z", ".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".gz", ".bz2", ".xz",
];

pub(super) fn check(rules: &Rules, subject: &Subject, outcome: &mut Outcome) {
    if let Some(pattern) = rules.archive_name.as_ref().filter(|_| subject.is_upload) {
        let names = subject.upload_names;
        let fits = |name: &String| {
            let whole_name = &pattern.whole_name;
            whole_name.is_match(without_ending(name)) || whole_name.is_match(name)
        };
        let is_unpacked = |name: &&String| without_ending(name) == *name;
        match names.iter().min_by_key(is_unpacked) {
            None => outcome.undecided(&[Rule::ArchiveName], "the upload's name is not known"),
            Some(_) if names.iter().any(fits) => {}
            Some(name) => {
                let wanted = &pattern.typed;
                let message = format!(
                    "the upload is named {name}; the course wants an archive named like {wanted}"
                );
                outcome.broken(Rule::ArchiveName, None, message);
            }
        }
    }
    for pattern in rules.required_files.iter().filter(|_| subject.is_whole) {
        let fits = |file: &String| pattern.in_any_folder.is_match(file);
        if !subject.files.iter().chain(subject.former_names).any(fits) {
            let message = format!("holds no {}, which the course requires", pattern.typed);
            outcome.broken(Rule::RequiredFiles, None, message);
        }
    }
}

fn without_ending(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let ending = ARCHIVE_ENDINGS.iter().find(|it| lower.ends_with(*it));
    &name[..name.len() - ending.map_or(0, |ending| ending.len())]
}
