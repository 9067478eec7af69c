//! Why a program that passes nothing may still be right, so that a person should look.

use super::plan::Plan;
use crate::model::{Cause, Doubt, Stands};
use crate::text::{listed, pattern, printable};

impl Plan {
    /// `fixed_names` are those of the files that the program is to read and write.
    pub fn doubts(&self, fixed_names: &[&str]) -> Vec<Doubt> {
        let cause = if self.rivals.is_empty() {
            Cause::OtherSystem
        } else {
            Cause::Main
        };
        let reason = self.doubt_about_failing(fixed_names);
        Vec::from_iter(reason.map(|it| cause.doubt(Stands::UnlessOnePasses, it)))
    }

    fn doubt_about_failing(&self, fixed_names: &[&str]) -> Option<String> {
        let main = &self.main;
        if !self.rivals.is_empty() {
            let rivals = listed(&self.rivals);
            return Some(format!(
                "{main} was taken as the program, but it may be {rivals}"
            ));
        }
        let own_doubt = self.language()?.definition.doubt_about_failing;
        self.own_code().find_map(|file| {
            let (name, text) = (&file.name, file.text().ok()?);
            if name == main && text.is_empty() {
                return Some(format!("{main} is empty, so the upload may have failed"));
            }
            own_doubt(name, &text).or_else(|| {
                let habit =
                    printable(windows_habit(&text).or_else(|| other_spelling(&text, fixed_names))?);
                Some(format!("{name} has `{habit}`, which works only on Windows"))
            })
        })
    }
}

fn windows_habit(text: &str) -> Option<&str> {
    let habits = pattern!(
        r#"%I64[dux]|["'][A-Za-z]:[\\/][^"'\n]{0,60}|"[\w.]+\\\\[\w\\]+\.\w{2,4}"|\b(?:_tmain|wmain|WinMain)\b"#
    );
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
    habit.map(|found| found.as_str().trim_matches(['"', '\'']))
}

/// One of `names` in another letter case.
fn other_spelling<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    text.split(['"', '\'']).find(|quoted| {
        names
            .iter()
            .any(|name| quoted != name && quoted.eq_ignore_ascii_case(name))
    })
}
