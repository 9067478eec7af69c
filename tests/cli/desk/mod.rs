//! `mark`: the desk's server, and its page in Chromium and Firefox.

mod changes;
pub mod driver;
mod firefox;
mod mouse;
mod newcomer;
mod notebook;
mod page;
mod server;
mod slips;

use self::driver::{Chromium, Desk};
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

/// Runs `marking` at a desk for the class, and returns the grades that `grade` then gives.
fn grades_after(lab: &Lab, marking: impl FnOnce(&mut Chromium)) -> String {
    let desk = desk(lab, "class --marker kim");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    marking(page);
    page.pause().sees("#saved", "Saved");
    assert_eq!(page.complaints, [""; 0]);
    grades(&lab.run("grade"))
}

/// A PDF whose pages show their numbers.
fn pdf_of(pages: usize) -> String {
    let kids = String::from_iter((0..pages).map(|index| format!("{} 0 R ", 3 + 2 * index)));
    let font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {pages}/MediaBox[0 0 595 842]/Resources{font}>>"),
    ];
    for page in 1..=pages {
        let text = format!("BT /F 40 Tf 60 760 Td (Page {page}) Tj ET");
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/Contents {} 0 R>>",
            2 + 2 * page
        ));
        objects.push(format!(
            "<</Length {}>>\nstream\n{text}\nendstream",
            text.len()
        ));
    }
    let size = objects.len() + 1;
    let mut pdf = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let start = pdf.len();
    format!("{pdf}{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n")
}

impl Desk {
    /// Like `127.0.0.1:20000`.
    fn host(&self) -> &str {
        self.address.split('/').nth(2).unwrap()
    }
}
