//! Why a program that fails may still be right, so that a person should look.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use regex_lite::Regex;

use super::data::CASE_ENDINGS;
use super::plan::Plan;
use crate::languages::names::{base_name, has_ending};
use crate::model::{Cause, Doubt, Stands};
use crate::text::{pattern, printable};

impl Plan {
    /// `fixed_names` are those of the files that the program is to read and write.
    pub fn doubts(&self, fixed_names: &[&str]) -> Vec<Doubt> {
        // Where there is a Makefile, only the build knows whether the guess was needed.
        let has_makefile = self.compilation().is_some_and(|it| it.makefile.is_some());
        let main = self.main_doubt.clone().filter(|_| !has_makefile);
        let doubts = [
            main,
            self.upload_doubt.clone(),
            self.doubt_about_code(fixed_names),
        ];
        doubts.into_iter().flatten().collect()
    }

    fn doubt_about_code(&self, fixed_names: &[&str]) -> Option<Doubt> {
        self.language()?;
        self.own_code().find_map(|file| {
            let (name, text) = (&file.name, file.text().ok()?);
            if *name == self.main && text.trim().is_empty() {
                let reason = format!("{name} is empty, so the upload may have failed");
                return Some(Cause::Upload.doubt(Stands::UnlessOnePasses, reason));
            }
            let is_withheld = |it: &&str| has_ending(it, CASE_ENDINGS) && !fixed_names.contains(it) && text.contains(it) && !text.contains("ONLINE_JUDGE");
            if let Some(data) = self.file_names().into_iter().map(base_name).find(is_withheld) {
                let reason = format!("{name} names {data}, which is not copied, as it could stand in for a case's file");
                return Some(Cause::Upload.doubt(Stands::UnlessOnePasses, reason));
            }
            let misspelt = other_spelling(&text, fixed_names);
            if let Some(habit) = misspelt.filter(|it| it.contains('.') && ignores_case(&file.path)) {
                let reason = format!("{name} has `{}` in another letter case than the assignment, which works on this disk but not on Linux", printable(habit));
                return Some(Cause::OtherSystem.doubt(Stands::Always, reason));
            }
            let (habit, place) = (windows_path(&text).or(misspelt).map(|it| (it, "Windows")))
                .or_else(|| Some((own_file(&text, fixed_names)?, "its author's computer")))?;
            let reason = format!(
                "{name} has `{}`, which works only on {place}",
                printable(habit)
            );
            Some(Cause::OtherSystem.doubt(Stands::UnlessOnePasses, reason))
        })
    }
}

fn windows_path(text: &str) -> Option<&str> {
    // Most sources have neither, and these are quick to look for.
    (text.contains("\\\\") || text.contains(":\\") || text.contains(":/")).then_some(())?;
    let habits =
        pattern!(r#"["'][A-Za-z]:(?:\\\\|/|\\[A-Z])[^"'\n]{0,60}|"[\w.]+\\\\[\w\\]+\.\w{2,4}""#);
    outside_comments(habits, text).next()
}

/// A path in a home folder, or a file in place of a standard stream that the course has not named.
fn own_file<'a>(text: &'a str, fixed_names: &[&str]) -> Option<&'a str> {
    let is_guarded = text.contains("ONLINE_JUDGE");
    let marks = ["/home/", "/Users/", "freopen", "sys.stdin"];
    marks.iter().any(|it| text.contains(it)).then_some(())?;
    let habits = pattern!(
        r#"["']/(?:home|Users)/[^"'\n]{1,60}|\bfreopen\s*\(\s*"[^"\n]{1,60}"[^)\n]*\)|\bsys\.stdin\s*=\s*open\([^)\n]{1,60}\)"#
    );
    let is_meant =
        |habit: &str| fixed_names.iter().any(|it| habit.contains(it)) || habit.contains("/dev/");
    outside_comments(habits, text).find(|it| !is_guarded && !is_meant(it))
}

fn outside_comments<'a>(habits: &'static Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    let is_commented = |at: usize| {
        let line = text[..at].rsplit('\n').next();
        line.is_some_and(|line| line.contains("//") || line.contains('#'))
    };
    let found = habits
        .find_iter(text)
        .take(50)
        .filter(move |it| !is_commented(it.start()));
    found.map(|found| found.as_str().trim_matches(['"', '\'']))
}

/// Whether the file is also found with its name in the other letter case.
fn ignores_case(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let identity = |name| file.with_file_name(name).metadata().ok().map(|it| it.ino());
    identity(name.to_ascii_uppercase())
        .is_some_and(|it| identity(name.to_ascii_lowercase()) == Some(it))
}

/// One of `names` in another letter case.
fn other_spelling<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    text.split(['"', '\'']).find(|quoted| {
        !names.contains(quoted) && names.iter().any(|name| quoted.eq_ignore_ascii_case(name))
    })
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
