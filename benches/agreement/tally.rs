//! The disagreements and their counts.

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
    pub source_folder: Option<String>,
    review_reason: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    builds: Vec<Build>,
    cases: Vec<Judged>,
}

#[derive(Deserialize)]
struct Build {
    errors: Option<String>,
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
    /// Verdicts on cases that the plain tools cannot judge, or that autograde skipped.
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
                println!("review  {}: {}", student.id, one_line(reason));
            }
            for case in &student.cases {
                tally.count(student, case, verdicts.get(&case.name));
            }
            for name in verdicts.keys() {
                if !report.cases.iter().any(|case| case.name == *name) {
                    tally.worse += 1;
                    println!("worse   {} {name}: autograde has no such case", student.id);
                }
            }
        }
        tally
    }

    fn count(&mut self, student: &Student, case: &Judged, plain: Option<&Plain>) {
        let (id, name, ours) = (&student.id, &case.name, case.verdict.as_str());
        match (ours, plain) {
            ("SKIP", _) | (_, None) => self.not_compared += 1,
            ("AC", Some(Plain::Passes)) => self.agreeing += 1,
            ("AC", Some(Plain::Fails(cause))) => {
                self.better += 1;
                let (cause, notes) = (one_line(cause), one_line(&student.notes.join(" ")));
                println!("better  {id} {name}: autograde AC ({notes}); plain fails ({cause})");
            }
            (_, Some(Plain::Fails(_))) => self.agreeing += 1,
            (_, Some(Plain::Passes)) => {
                self.worse += 1;
                let errors = student
                    .builds
                    .iter()
                    .find_map(|build| build.errors.as_ref());
                let cause = one_line(errors.or(case.message.as_ref()).map_or("", String::as_str));
                println!("worse   {id} {name}: autograde {ours} ({cause}); plain passes");
            }
        }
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
