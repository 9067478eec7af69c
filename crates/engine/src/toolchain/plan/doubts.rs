//! Why a program that fails may still be right, so that a person should look.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use model::names::{base_name, has_ending};
use model::text::{pattern, printable};
use model::{Cause, Doubt, ReviewCondition};

use super::Plan;
use super::data_files::CASE_ENDINGS;
use crate::languages::Code;

/// Code that has none of these names opens no file, whatever its strings say.
const FILE_OPENERS: &str = "open fopen fopen_s freopen freopen_s ifstream ofstream fstream File FileReader \
    FileWriter FileInputStream FileOutputStream PrintWriter Files Paths Path pathlib read_csv loadtxt \
    genfromtxt chdir fs Open ReadFile Create StreamReader StreamWriter";
const MAX_QUOTED_PATH: usize = 60;

impl Plan {
    /// `case_files` are the names of the files that the program is to read and write.
    pub(crate) fn doubts(&self, case_files: &[&str], has_built: bool) -> Vec<Doubt> {
        let mut doubts = self.upload_doubts.clone();
        // Where there is a Makefile, only the build knows whether the main file had to be guessed.
        if self
            .compilation()
            .is_none_or(|compilation| compilation.makefile.is_none())
        {
            doubts.extend(self.main_doubt.clone());
        }
        doubts.extend(self.doubt_about_code(case_files, has_built));
        doubts
    }

    fn doubt_about_code(&self, case_files: &[&str], has_built: bool) -> Option<Doubt> {
        let all_code = self.code(&self.narrowest_recipe()?.files, &[]);
        let is_empty_main =
            |code: &Code| code.name == self.main && code.bytes.trim_ascii().is_empty();
        if all_code.iter().any(is_empty_main) {
            let reason = format!("{} is empty, so the upload may have failed", self.main);
            return Some(Cause::Upload.doubt(ReviewCondition::UnlessOnePasses, reason));
        }
        if !has_built || !all_code.iter().any(opens_files) {
            return None;
        }
        let token_counts = count_tokens(&all_code);
        all_code.iter().find_map(|code| {
            let tokens = without_unused_strings(code.tokens(), &token_counts);
            self.doubt_about_paths(&code.name, &tokens, case_files)
        })
    }

    /// Looks in the `tokens` of the file `name` for a path that cannot work here.
    fn doubt_about_paths(&self, name: &str, tokens: &[&str], case_files: &[&str]) -> Option<Doubt> {
        let strings: Vec<&str> = tokens.iter().filter_map(|token| unquoted(token)).collect();
        // What lies under such a guard is left out of a fallback's build.
        let is_guarded = tokens.contains(&"ONLINE_JUDGE");
        if !is_guarded && let Some(data) = self.withheld_file_among(&strings, case_files) {
            let reason = format!(
                "{name} names {data}, which is not copied, as it could take the place of a case's file"
            );
            return Some(Cause::Upload.doubt(ReviewCondition::UnlessOnePasses, reason));
        }

        let file = self.files.iter().find(|file| file.name == name)?;
        let miscased = strings.iter().copied().find(|string| {
            !case_files.contains(string)
                && case_files
                    .iter()
                    .any(|right| string.eq_ignore_ascii_case(right))
        });
        if let Some(path) = miscased
            && path.contains('.')
            && ignores_case(&file.path)
        {
            let reason = format!(
                "{name} has `{}` in another letter case than the assignment, \
                 which works on this disk but not on Linux",
                printable(path)
            );
            return Some(Cause::OtherSystem.doubt(ReviewCondition::Always, reason));
        }

        let windows_shape = pattern!(r"^[A-Za-z]:(?:\\\\|/|\\[A-Z])|^[\w.]+\\\\[\w\\]+\.\w{2,4}$");
        let windows_path = strings
            .iter()
            .copied()
            .find(|string| windows_shape.is_match(string));
        let (path, place) = match windows_path.or(miscased) {
            Some(path) => (path, "Windows"),
            None if is_guarded => return None,
            None => (personal_path(tokens, case_files)?, "its author's computer"),
        };
        let path = printable(&path[..path.floor_char_boundary(MAX_QUOTED_PATH)]);
        let reason = format!("{name} has `{path}`, which works only on {place}");
        Some(Cause::OtherSystem.doubt(ReviewCondition::UnlessOnePasses, reason))
    }

    /// A file that one of `strings` names, and that no run gets because of its ending.
    fn withheld_file_among(&self, strings: &[&str], case_files: &[&str]) -> Option<&str> {
        self.files
            .iter()
            .map(|file| base_name(&file.name))
            .find(|name| {
                has_ending(name, CASE_ENDINGS)
                    && !case_files.contains(name)
                    && strings.iter().any(|string| base_name(string) == *name)
            })
    }
}

pub(super) fn opens_files(code: &Code) -> bool {
    FILE_OPENERS.split(' ').any(|name| code.has_tokens(name))
}

pub(super) fn count_tokens(all_code: &[Code]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for token in all_code.iter().flat_map(Code::tokens) {
        *counts.entry(token).or_insert(0) += 1;
    }
    counts
}

/// Blanks each string that is the value of a variable which nothing uses.
pub(super) fn without_unused_strings<'a>(
    mut tokens: Vec<&'a str>,
    counts: &HashMap<&str, usize>,
) -> Vec<&'a str> {
    for index in 0..tokens.len() {
        if unquoted(tokens[index]).is_some()
            && let Some(variable) = variable_set_after(&tokens[..index])
            && counts.get(variable) == Some(&1)
        {
            tokens[index] = "";
        }
    }
    tokens
}

/// The variable or macro that gets its value from whatever follows `tokens`.
fn variable_set_after<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    match tokens {
        [.., "define", name]
        | [.., name, "[", "]", "="]
        | [.., name, ":", "&", "str", "="]
        | [.., name, ":", "="]
        | [.., name, "="] => Some(name),
        _ => None,
    }
}

/// What a string holds, if the token is one.
pub(super) fn unquoted(token: &str) -> Option<&str> {
    let start = token.find(['"', '\''])?;
    Some(token[start..].trim_matches(['"', '\'']))
}

/// A path in a home folder, or a file in place of a standard stream that the course has not named.
fn personal_path<'a>(tokens: &[&'a str], case_files: &[&str]) -> Option<&'a str> {
    for (index, token) in tokens.iter().enumerate() {
        let Some(path) = unquoted(token) else {
            continue;
        };
        let before = &tokens[..index];
        let is_personal = path.starts_with("/home/")
            || path.starts_with("/Users/")
            || before.ends_with(&["freopen", "("])
            || before.ends_with(&["stdin", "=", "open", "("]);
        let is_meant =
            path.starts_with("/dev/") || case_files.iter().any(|name| path.contains(name));
        if is_personal && !is_meant {
            return Some(path);
        }
    }
    None
}

/// Whether the file is also found with its name in the other letter case.
fn ignores_case(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let upper = file.with_file_name(name.to_ascii_uppercase()).metadata();
    let lower = file.with_file_name(name.to_ascii_lowercase()).metadata();
    matches!((upper, lower), (Ok(upper), Ok(lower)) if upper.ino() == lower.ino())
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_disk_ignores_case_where_both_spellings_are_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let [lower, upper] = ["main.c", "MAIN.C"].map(|it| folder.path().join(it));
        fs::write(&lower, "").unwrap();
        if !upper.exists() {
            assert!(!super::ignores_case(&lower));
            fs::hard_link(&lower, &upper).unwrap();
        }
        assert!(super::ignores_case(&lower));
    }
}
