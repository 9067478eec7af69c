//! The disagreements and their counts.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Plain, Verdicts};

/// Only what is needed of `report.json`, so that any release's can be read.
#[derive(Deserialize)]
pub struct Report {
    pub cases: Vec<Named>,
    pub submissions: Vec<Student>,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Student {
    pub id: String,
    review_reason: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    builds: Vec<Build>,
    cases: Vec<Judged>,
}

#[derive(Deserialize)]
struct Build {
    errors: Option<Excerpt>,
}

#[derive(Deserialize)]
struct Excerpt {
    text: String,
}

#[derive(Deserialize)]
struct Judged {
    name: String,
    verdict: String,
    message: Option<String>,
}

#[derive(Default)]
pub struct Tally {
    submissions: usize,
    agreeing: usize,
    better: usize,
    worse: usize,
    reviews: usize,
    /// Verdicts on cases that the plain tools cannot judge, or that autograde did not.
    not_compared: usize,
}

impl Tally {
    /// Prints each disagreement and review. A review counts with the verdicts that it proposes.
    pub fn of(report: &Report, plain: &[Verdicts]) -> Self {
        let mut tally = Self::default();
        for (student, verdicts) in report.submissions.iter().zip(plain) {
            tally.submissions += 1;
            if let Some(reason) = &student.review_reason {
                tally.reviews += 1;
                println!("{}: review: {}", student.id, one_line(reason));
            }
            // Cases that disagree in the same way are printed together.
            let mut disagreements: BTreeMap<String, Vec<&str>> = BTreeMap::new();
            for case in &student.cases {
                if let Some(how) = tally.count(student, case, verdicts.get(&case.name)) {
                    disagreements.entry(how).or_default().push(&case.name);
                }
            }
            if student.cases.is_empty() {
                tally.not_compared += report.cases.len();
            }
            for name in verdicts.keys() {
                if !report.cases.iter().any(|case| case.name == *name) {
                    tally.worse += 1;
                    let how = "worse: autograde has no such case; plain passes".to_owned();
                    disagreements.entry(how).or_default().push(name);
                }
            }
            for (how, cases) in disagreements {
                println!("{}: {how}\n    in {}", student.id, cases.join(", "));
            }
        }
        tally
    }

    /// Describes a disagreement.
    fn count(&mut self, student: &Student, case: &Judged, plain: Option<&Plain>) -> Option<String> {
        match (case.verdict.as_str(), plain) {
            ("SKIP", _) | (_, None) => self.not_compared += 1,
            ("AC", Some(Plain::Fails(cause))) => {
                self.better += 1;
                // Notes on the build come after those on the upload.
                let note = one_line(student.notes.last().map_or("no note", String::as_str));
                let cause = one_line(cause);
                return Some(format!(
                    "better: autograde AC ({note}); plain fails ({cause})"
                ));
            }
            ("AC", Some(Plain::Passes)) | (_, Some(Plain::Fails(_))) => self.agreeing += 1,
            (ours, Some(Plain::Passes)) => {
                self.worse += 1;
                let mut builds = student.builds.iter();
                let cause = match builds.find_map(|build| build.errors.as_ref()) {
                    Some(errors) => one_line(&errors.text),
                    None => one_line(case.message.as_deref().unwrap_or_default()),
                };
                return Some(format!("worse: autograde {ours} ({cause}); plain passes"));
            }
        }
        None
    }

    fn columns(&self) -> [usize; 7] {
        [
            self.submissions,
            self.agreeing + self.better + self.worse,
            self.agreeing,
            self.better,
            self.worse,
            self.reviews,
            self.not_compared,
        ]
    }
}

/// Students' text, made short and safe for a terminal.
fn one_line(text: &str) -> String {
    let letters = text.chars().take(240);
    letters
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect()
}

pub fn print_table(rows: &[(String, Tally)]) {
    println!(
        "\n| Class | Submissions | Verdicts | Agreeing | Better | Worse | Reviews | Not compared |\n{}|",
        "|---".repeat(8)
    );
    let print_row = |title: &str, counts: [usize; 7]| {
        println!(
            "| {title} | {} |",
            counts.map(|count| count.to_string()).join(" | ")
        );
    };
    let mut totals = [0; 7];
    for (title, tally) in rows {
        print_row(title, tally.columns());
        for (total, count) in totals.iter_mut().zip(tally.columns()) {
            *total += count;
        }
    }
    print_row("All", totals);
}
