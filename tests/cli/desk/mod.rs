//! `mark`: the desk's server, and its page in Chromium.

mod changes;
pub mod driver;
mod notebook;
mod page;
mod server;
mod slips;

use self::driver::Desk;
use crate::support::*;

const GROUP: &str = "[[group]]\nname = 'all'\ncases = '*'\npoints = 10\n";
const SETTINGS: &str = r#"
[[manual]]
name = "Code"
points = 20
rubric = [{ text = "No checks", points = -5 }, { text = "Unclear", points = -2 }]
"#;

/// Ada is right, Bob and Cy are wrong alike, and Dee has two programs. The cases give 10 points.
fn class() -> Lab {
    let lab = Lab::of_sums(1);
    let wrong = SUM_C.replace("a + b", "a * 0 - 1");
    lab.write("autograde.toml", format!("{GROUP}{SETTINGS}"))
        .write(
            "class/ada-example/main.c",
            format!("// By Ada-Example\n{SUM_C}"),
        )
        .write("class/bob/main.c", &wrong)
        .write("class/cy/main.c", format!("{wrong}\n"))
        .write("class/dee/one.c", SUM_C)
        .write("class/dee/two.c", &wrong);
    lab
}

fn desk(lab: &Lab, arguments: &str) -> Desk {
    Desk::start(lab.command(&format!("mark --no-open {arguments}")))
}

fn grades(outcome: &Outcome) -> String {
    let grades = outcome
        .students()
        .iter()
        .map(|it| it["mark"]["grade"].to_string());
    Vec::from_iter(grades).join(" ")
}

impl Desk {
    /// Like `127.0.0.1:20000`.
    fn host(&self) -> &str {
        self.address.split('/').nth(2).unwrap()
    }
}
