//! Why a program that passes nothing may still be right, so that a person should look.

use super::names::{base_name, is_header};
use super::outline::pattern;
use super::plan::Plan;
use crate::text::{listed, printable};

impl Plan {
    /// `fixed_names` are those of the files that the program is to read and write.
    pub fn doubt_about_failing(&self, fixed_names: &[&str]) -> Option<String> {
        if !self.rivals.is_empty() {
            let rivals = listed(&self.rivals);
            return Some(format!(
                "{} was taken as the program, but it may be {rivals}",
                self.main
            ));
        }
        let language = &self.project()?.toolchain.language;
        let name = base_name(&self.main);
        if language.name == "go" && (name.starts_with(['_', '.']) || name.ends_with("_test.go")) {
            return Some(format!(
                "Go builds no program from a file named like {name}"
            ));
        }
        let main = self.files.iter().find(|file| file.name == self.main);
        if main.is_some_and(|main| main.digest == blake3::hash(b"")) {
            return Some(format!(
                "{} is empty, so the upload may have failed",
                self.main
            ));
        }
        let is_code = |name: &str| language.owns(name) || is_header(name);
        let mut own_code = self
            .files
            .iter()
            .filter(|file| !file.supplied && is_code(&file.name));
        own_code.find_map(|file| {
            let text = file.text().ok()?;
            let habit = windows_habit(&text, language.name == "c")
                .or_else(|| other_spelling(&text, fixed_names))?;
            Some(format!(
                "{} has `{}`, which works only on Windows",
                file.name,
                printable(habit)
            ))
        })
    }
}

fn windows_habit(text: &str, is_c: bool) -> Option<&str> {
    let habits = pattern!(
        r#"%I64[dux]|["'][A-Za-z]:[\\/][^"'\n]{0,60}|"[\w.]+\\\\[\w\\]+\.\w{2,4}"|\b(?:_tmain|wmain|WinMain)\b"#
    );
    // Its exit status is then whatever a register held.
    let void_main = pattern!(r"\bvoid\s+main\b").find(text).filter(|_| is_c);
    let is_commented = |at: usize| {
        text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains("//") || line.contains('#'))
    };
    let habit = habits
        .find_iter(text)
        .take(50)
        .find(|found| !is_commented(found.start()));
    void_main
        .or(habit)
        .map(|found| found.as_str().trim_matches(['"', '\'']))
}

/// One of `names` in another letter case.
fn other_spelling<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    text.split(['"', '\'']).find(|quoted| {
        names
            .iter()
            .any(|name| quoted != name && quoted.eq_ignore_ascii_case(name))
    })
}
