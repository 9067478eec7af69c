//! Why a program that fails may still be right, so that a person should look.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use model::names::{base_name, has_ending};
use model::text::{head_of, pattern, printable};
use model::{Cause, Doubt, Stands};

use super::data::CASE_ENDINGS;
use super::plan::Plan;
use crate::languages::{Code, is_code};

pub const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";
/// Code that has none of these names opens no file, whatever its strings say.
const OPENERS: &str = "open fopen fopen_s freopen freopen_s ifstream ofstream fstream File FileReader \
    FileWriter FileInputStream FileOutputStream PrintWriter Files Paths Path pathlib read_csv loadtxt \
    genfromtxt chdir fs Open ReadFile Create StreamReader StreamWriter";

/// Git leaves a pointer in place of a file that it keeps in LFS, so nobody can tell what that did.
pub fn doubt_about_pointers(root: &Path, files: &[String]) -> Option<Doubt> {
    let is_pointer = |name: &&String| {
        let head = head_of(&root.join(name), LFS_POINTER.len() as u64);
        head.is_ok_and(|head| head == LFS_POINTER.as_bytes())
    };
    let name = printable(files.iter().filter(|name| is_code(name)).find(is_pointer)?);
    let reason = format!(
        "{name} is a Git LFS pointer, and not source code; `git lfs pull` fetches the real file"
    );
    Some(Cause::Upload.doubt(Stands::UnlessAllPass, reason))
}

impl Plan {
    /// `fixed_names` are those of the files that the program is to read and write.
    pub fn doubts(&self, fixed_names: &[&str], has_built: bool) -> Vec<Doubt> {
        // Where there is a Makefile, only the build knows whether the guess was needed.
        let has_makefile = self.compilation().is_some_and(|it| it.makefile.is_some());
        let main = self.main_doubt.clone().filter(|_| !has_makefile);
        let mut doubts = self.upload_doubts.clone();
        doubts.extend(main);
        doubts.extend(self.doubt_about_code(fixed_names, has_built));
        doubts
    }

    fn doubt_about_code(&self, fixed_names: &[&str], has_built: bool) -> Option<Doubt> {
        let recipes = &self.compilation()?.arranged.recipes;
        let narrowest = recipes.iter().min_by_key(|recipe| recipe.files.len())?;
        let code = self.code(&narrowest.files, &[]);
        let is_empty = |code: &Code| code.name == self.main && code.bytes.trim_ascii().is_empty();
        if code.iter().any(is_empty) {
            let reason = format!("{} is empty, so the upload may have failed", self.main);
            return Some(Cause::Upload.doubt(Stands::UnlessOnePasses, reason));
        }
        let opens_files = |code: &Code| OPENERS.split(' ').any(|name| code.has_tokens(name));
        if !has_built || !code.iter().any(opens_files) {
            return None;
        }
        let mut uses = HashMap::new();
        for token in code.iter().flat_map(Code::tokens) {
            *uses.entry(token).or_insert(0) += 1;
        }
        code.iter().find_map(|code| {
            let mut tokens = code.tokens();
            for at in 0..tokens.len() {
                if in_quotes(tokens[at]).is_none() {
                    continue;
                }
                if variable_set_after(&tokens[..at]).is_some_and(|name| uses.get(name) == Some(&1))
                {
                    tokens[at] = "";
                }
            }
            self.doubt_about_paths(&code.name, &tokens, fixed_names)
        })
    }

    /// `tokens` are those of the file `name`, without the values of variables that nothing uses.
    fn doubt_about_paths(
        &self,
        name: &str,
        tokens: &[&str],
        fixed_names: &[&str],
    ) -> Option<Doubt> {
        let strings = Vec::from_iter(tokens.iter().filter_map(|token| in_quotes(token)));
        // What lies under such a guard is left out of a fallback's build.
        let is_guarded = tokens.contains(&"ONLINE_JUDGE");
        let is_withheld = |file: &&str| {
            has_ending(file, CASE_ENDINGS)
                && !fixed_names.contains(file)
                && strings.iter().any(|string| base_name(string) == *file)
        };
        let mut files = self.file_names().into_iter().map(base_name);
        if let Some(data) = files.find(is_withheld).filter(|_| !is_guarded) {
            let reason = format!(
                "{name} names {data}, which is not copied, as it could stand in for a case's file"
            );
            return Some(Cause::Upload.doubt(Stands::UnlessOnePasses, reason));
        }
        let misspelt = strings.iter().copied().find(|string| {
            !fixed_names.contains(string)
                && (fixed_names.iter()).any(|fixed| string.eq_ignore_ascii_case(fixed))
        });
        let file = self.files.iter().find(|file| file.name == *name)?;
        if let Some(habit) = misspelt.filter(|it| it.contains('.') && ignores_case(&file.path)) {
            let reason = format!(
                "{name} has `{}` in another letter case than the assignment, which works on this disk but not on Linux",
                printable(habit)
            );
            return Some(Cause::OtherSystem.doubt(Stands::Always, reason));
        }
        let windows_path = pattern!(r"^[A-Za-z]:(?:\\\\|/|\\[A-Z])|^[\w.]+\\\\[\w\\]+\.\w{2,4}$");
        let on_windows = strings.iter().copied().find(|it| windows_path.is_match(it));
        let (habit, place) = match on_windows.or(misspelt) {
            Some(habit) => (habit, "Windows"),
            None if is_guarded => return None,
            None => (own_file(tokens, fixed_names)?, "its author's computer"),
        };
        let habit = printable(&habit[..habit.len().min(60)]);
        let reason = format!("{name} has `{habit}`, which works only on {place}");
        Some(Cause::OtherSystem.doubt(Stands::UnlessOnePasses, reason))
    }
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
fn in_quotes(token: &str) -> Option<&str> {
    let start = token.find(['"', '\''])?;
    Some(token[start..].trim_matches(['"', '\'']))
}

/// A path in a home folder, or a file in place of a standard stream that the course has not named.
fn own_file<'a>(tokens: &[&'a str], fixed_names: &[&str]) -> Option<&'a str> {
    (0..tokens.len()).find_map(|at| {
        let (before, path) = (&tokens[..at], in_quotes(tokens[at])?);
        let is_own = path.starts_with("/home/")
            || path.starts_with("/Users/")
            || before.ends_with(&["freopen", "("])
            || before.ends_with(&["stdin", "=", "open", "("]);
        let is_meant =
            path.starts_with("/dev/") || fixed_names.iter().any(|fixed| path.contains(fixed));
        (is_own && !is_meant).then_some(path)
    })
}

/// Whether the file is also found with its name in the other letter case.
fn ignores_case(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let identity = |name| file.with_file_name(name).metadata().ok().map(|it| it.ino());
    identity(name.to_ascii_uppercase())
        .is_some_and(|it| identity(name.to_ascii_lowercase()) == Some(it))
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
