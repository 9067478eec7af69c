//! Files of a student's that have the name of one of the staff's, or of each other.

use std::collections::HashSet;

use model::log::OrLog;
use model::names::{base_name, folder_of, is_leftover, stem};
use model::text::{listed, pattern, printable};
use model::{Cause, Doubt, ReviewCondition};

use crate::languages::{SourceFile, is_code};

/// Such a name means something else in each folder.
pub fn is_generic_name(name: &str) -> bool {
    pattern!(r"(?:^|/)(?:__init__|main|mod|index)\.\w+$").is_match(name)
}

/// Whether they have one name that is not generic, in any folder and letter case.
pub fn have_same_name(one: &SourceFile, other: &SourceFile) -> bool {
    base_name(&one.name).eq_ignore_ascii_case(base_name(&other.name)) && !is_generic_name(&one.name)
}

/// Whether a student's file is the staff's, perhaps edited or in another folder. Code that shares
/// its name but not most of its lines is the student's own.
pub fn is_copy(own: &SourceFile, staff: &SourceFile) -> bool {
    if !have_same_name(own, staff) {
        return false;
    }
    if !is_code(&own.name) {
        return true;
    }
    let staff_lines = telling_lines(staff);
    let shared_count = staff_lines.intersection(&telling_lines(own)).count();
    shared_count * 2 > staff_lines.len()
}

/// Its lines without their spaces, except those that any file may have, such as includes.
fn telling_lines(file: &SourceFile) -> HashSet<String> {
    let text = file.text().or_log("read a source").unwrap_or_default();
    text.lines()
        .filter(|line| pattern!(r"^\s*(?:#\s*define|[^#\s].*\w)").is_match(line))
        .map(|line| line.split_whitespace().collect())
        .collect()
}

/// Whether `path` lies somewhere below a folder named `folder`.
pub fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// Whether a student's file lies where the staff's must, or in a package that would be found first.
pub fn is_in_the_way(own: &str, staff: &str) -> bool {
    let package = staff.rsplit_once('.').map_or(staff, |(start, _)| start);
    own == staff
        || is_below(staff, own)
        || is_below(own, staff)
        || own == format!("{package}/__init__.py")
}

/// For a file that the student's code uses, and whose name the tests need.
pub fn doubt_about_clash(name: &str) -> Doubt {
    let name = printable(name);
    let reason =
        format!("its code uses its own {name}, and the tests need that name for something else");
    Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason)
}

/// Of two different files with one name, the tests may have found the wrong one.
pub fn doubt_about_duplicates(mut own: Vec<&SourceFile>, staff: &[SourceFile]) -> Option<Doubt> {
    let staff_code = staff.iter().filter(|file| is_code(&file.name));
    let tests: String = staff_code.flat_map(SourceFile::text).collect();
    let is_used =
        |file: &SourceFile| file.name.ends_with("lib.rs") || tests.contains(stem(&file.name));
    let is_named_with_folder = |file: &SourceFile| {
        let (folder, stem) = (base_name(folder_of(&file.name)), stem(&file.name));
        let is_joined_by = |separator| tests.contains(&format!("{folder}{separator}{stem}"));
        !folder.is_empty()
            && folder != "src"
            && [".", "/", " import "].into_iter().any(is_joined_by)
    };
    own.retain(|file| is_code(&file.name) && !is_leftover(&file.name));
    own.sort_by_key(|file| base_name(&file.name).to_lowercase());
    let [one, other] = own.array_windows().find(|[one, other]| {
        have_same_name(one, other)
            && one.digest != other.digest
            && is_used(one)
            && !is_named_with_folder(one)
            && !is_named_with_folder(other)
    })?;
    let names = listed([&one.name, &other.name]);
    let reason = format!("the tests could use either of two files: {names}");
    Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason))
}
