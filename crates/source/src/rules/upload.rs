//! The rules on how an upload is packed.

use model::text::folded;

use super::{RuleOutcome, Rules, Subject};
use crate::rules::settings::{FilePattern, NamePattern, Rule};

/// `.tar.gz` stands before `.gz`.
const ARCHIVE_ENDINGS: [&str; 11] = [
    ".zip", ".rar", ".7z", ".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".gz", ".bz2", ".xz",
];

pub(super) fn check(rules: &Rules, subject: &Subject, outcome: &mut RuleOutcome) {
    if subject.is_upload
        && let Some(pattern) = &rules.archive_name
    {
        check_archive_name(pattern, subject.upload_names, outcome);
    }
    if subject.is_whole {
        check_required_files(&rules.required_files, subject, outcome);
    }
}

fn check_archive_name(pattern: &NamePattern, names: &[String], outcome: &mut RuleOutcome) {
    let fits = |name: &str| pattern.whole_name.is_match(name);
    if names
        .iter()
        .any(|name| fits(name) || fits(without_ending(name)))
    {
        return;
    }
    let archive = names.iter().find(|&name| without_ending(name) != name);
    let Some(name) = archive.or(names.first()) else {
        outcome.undecided(&[Rule::ArchiveName], "the upload's name is not known");
        return;
    };
    let wanted = &pattern.typed;
    let message =
        format!("the upload is named {name}; the course wants an archive named like {wanted}");
    outcome.broken(Rule::ArchiveName, None, message);
}

fn check_required_files(required: &[FilePattern], subject: &Subject, outcome: &mut RuleOutcome) {
    let is_spare = |file: &&String| !required.iter().any(|it| it.in_any_folder.is_match(file));
    for pattern in required {
        let mut names = subject.files.iter().chain(subject.former_names);
        if names.any(|name| pattern.in_any_folder.is_match(name)) {
            continue;
        }
        let mut message = format!("holds no {}, which the course requires", pattern.typed);
        if let Some(near) = nearest(&pattern.typed, subject.files.iter().filter(is_spare)) {
            message += &format!("; if {near} is meant, rename it");
        }
        outcome.broken(Rule::RequiredFiles, None, message);
    }
}

/// The file that is likeliest to be `wanted` with a typo, more words, or another ending or folder.
fn nearest<'a>(wanted: &str, files: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let bare = |path: &str| folded(path.trim().rsplit(['/', '\\']).next().unwrap_or(path));
    let wanted = bare(wanted);
    let is_glob = wanted.contains(['*', '?', '[', '{']);
    if is_glob {
        return None;
    }
    let (stem, ending) = wanted.rsplit_once('.').unwrap_or((&wanted, ""));
    let distance = |file: &'a String| {
        let name = bare(file);
        let (own_stem, own_ending) = name.rsplit_once('.').unwrap_or((&name, ""));
        let distance = strsim::osa_distance(&name, &wanted);
        let is_typo = distance <= (stem.len() / 3).min(2);
        let has_more_words = stem.len() >= 3 && own_stem.contains(stem) && own_ending == ending;
        let has_other_ending = own_stem == stem || own_stem == wanted;
        (is_typo || has_more_words || has_other_ending)
            .then_some(((!is_typo, own_ending != ending, distance), file))
    };
    Some(files.filter_map(distance).min()?.1)
}

fn without_ending(name: &str) -> &str {
    let lower = name.to_ascii_lowercase();
    let ending = ARCHIVE_ENDINGS.iter().find(|it| lower.ends_with(*it));
    &name[..name.len() - ending.map_or(0, |ending| ending.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_name_is_found_and_a_far_one_is_not() {
        let near = |wanted, files: &str| {
            let files = Vec::from_iter(files.split('|').map(String::from));
            nearest(wanted, files.iter()).cloned()
        };
        for name in [
            "Reprot.pdf",
            "a/report .PDF",
            "hw3_report.pdf",
            "Report.docx",
            "Report.pdf.txt",
            "Report",
        ] {
            assert_eq!(
                near("Report.pdf", &format!("main.cpp|{name}")).unwrap(),
                name
            );
        }
        assert_eq!(
            near("Report.pdf", "Report.tex|Raport.pdf").unwrap(),
            "Raport.pdf"
        );
        assert_eq!(near("src/main.c", "main.c").unwrap(), "main.c");
        assert_eq!(near("Report.pdf", "task.pdf|sort.cpp"), None);
        assert_eq!(near("a.c", "b.c"), None);
        assert_eq!(near("*.pdf", "a.pdx"), None);
    }
}
