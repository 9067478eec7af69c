//! Reads what a run says of its tests: a runner's lines, JUnit XML or TAP.

use std::collections::HashMap;
use std::time::Duration;

use roxmltree::{Document, Node};

use crate::text::{pattern, printable};

/// The worse comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Started,
    Passed,
    Skipped,
    Failed,
    /// By an exception, and not by an assertion.
    Died,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Told {
    pub name: String,
    pub outcome: Outcome,
    pub time: Duration,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Results {
    /// In the order that they began.
    pub tests: Vec<Told>,
    /// Each keeps the tests whose names begin with its own from running.
    pub breaks: Vec<Told>,
    /// How the names begin of the tests whose file was being imported when the run ended.
    pub loading: Option<String>,
    places: HashMap<String, usize>,
}

impl Results {
    pub fn of(&self, name: &str) -> Option<&Told> {
        let own = self.places.get(name).map(|&at| &self.tests[at]);
        own.or_else(|| self.breaks.iter().find(|it| name.starts_with(&it.name)))
    }

    /// Of two tests with one name, the worse counts.
    fn add(&mut self, told: Told) {
        let next = self.tests.len();
        match *self.places.entry(told.name.clone()).or_insert(next) {
            at if at == next => self.tests.push(told),
            at if told.outcome > self.tests[at].outcome => self.tests[at] = told,
            // The second of that name has begun, and may never end.
            at if self.tests[at].outcome == Outcome::Passed => self.tests[at] = told,
            _ => {}
        }
    }

    /// A last line that was cut short does not count.
    pub fn of_runner(text: &str) -> Self {
        let mut results = Self::default();
        for line in text
            .split_inclusive('\n')
            .filter_map(|it| it.strip_suffix('\n'))
        {
            let [kind, micros, name, message] = Vec::from_iter(line.split('\t'))[..] else {
                continue;
            };
            let told = Told {
                name: name.to_owned(),
                outcome: match kind {
                    "start" => Outcome::Started,
                    "pass" => Outcome::Passed,
                    "skip" => Outcome::Skipped,
                    "fail" => Outcome::Failed,
                    _ => Outcome::Died,
                },
                time: Duration::from_micros(micros.parse().unwrap_or(0)),
                message: unescaped(message),
            };
            results.loading = (kind == "load").then(|| name.to_owned());
            match kind {
                "load" | "loaded" => {}
                "broken" => results.breaks.push(told),
                _ => results.add(told),
            }
        }
        results
    }

    pub fn of_command(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let tests = match text.starts_with('<') {
            true => junit(text),
            false => tap(text),
        };
        let mut results = Self::default();
        tests.into_iter().for_each(|it| results.add(it));
        results
    }
}

pub fn unescaped(text: &str) -> String {
    let parts = text.split(r"\\");
    Vec::from_iter(parts.map(|it| it.replace(r"\n", "\n").replace(r"\t", "\t"))).join(r"\")
}

fn junit(text: &str) -> Vec<Told> {
    let Ok(document) = Document::parse(text) else {
        return Vec::new();
    };
    let told = |case: Node<'_, '_>| {
        let child = |tag: &str| case.children().find(|it| it.has_tag_name(tag));
        let marks = [
            ("error", Outcome::Died),
            ("failure", Outcome::Failed),
            ("skipped", Outcome::Skipped),
        ];
        let mark = marks.iter().find_map(|it| Some((child(it.0)?, it.1)));
        let plain = match case.attribute("status") {
            Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        let message = mark.and_then(|(it, _)| it.attribute("message").or(it.text()));
        let parts = ["classname", "name"].map(|it| case.attribute(it).filter(|it| !it.is_empty()));
        let seconds = case.attribute("time").and_then(|it| it.parse().ok());
        Told {
            name: printable(Vec::from_iter(parts.into_iter().flatten()).join(".")),
            outcome: mark.map_or(plain, |it| it.1),
            time: Duration::try_from_secs_f64(seconds.unwrap_or(0.0)).unwrap_or_default(),
            message: message.unwrap_or_default().to_owned(),
        }
    };
    let cases = document
        .descendants()
        .filter(|it| it.has_tag_name("testcase"));
    cases.map(told).collect()
}

/// Subtests, which are indented, are part of their test.
fn tap(text: &str) -> Vec<Told> {
    let point = pattern!(r"^(not )?ok\b *(\d*) *(?:- )?(.*?)(?i: *# *(skip|todo).*)?$");
    let mut tests: Vec<Told> = Vec::new();
    for line in text.lines().take_while(|it| !it.starts_with("Bail out!")) {
        if let Some(found) = point.captures(line) {
            let number = Some(found[2].to_owned()).filter(|it| !it.is_empty());
            tests.push(Told {
                name: match found[3].trim() {
                    "" => number.unwrap_or_else(|| (tests.len() + 1).to_string()),
                    name => printable(name),
                },
                outcome: match (found.get(4), found.get(1)) {
                    (Some(_), _) => Outcome::Skipped,
                    (_, Some(_)) => Outcome::Failed,
                    _ => Outcome::Passed,
                },
                time: Duration::ZERO,
                message: String::new(),
            });
        } else if let Some(last) = tests.last_mut().filter(|_| line.starts_with(['#', ' '])) {
            let words = line.trim_start_matches(['#', ' ']);
            if !["---", "..."].contains(&words) {
                last.message += &format!("{words}\n");
            }
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    fn outcomes(results: &Results) -> Vec<(&str, Outcome)> {
        Vec::from_iter(results.tests.iter().map(|it| (&*it.name, it.outcome)))
    }

    #[test]
    fn only_a_whole_line_passes_and_the_worse_of_twins_counts() {
        let lines = "fail\t1\ta\tx\\n\\\\n\npass\t1\ta\t\npass\t1\tb\t\nstart\t0\tb\t\nbroken\t0\tc/\tno\npass\t1\td\t";
        let results = Results::of_runner(lines);
        assert_eq!(outcomes(&results), [("a", Failed), ("b", Started)]);
        assert_eq!(results.tests[0].message, "x\n\\n");
        assert_eq!(results.of("c/one").unwrap().outcome, Died);
        assert_eq!(results.of("d"), None);
    }

    #[test]
    fn tap_and_junit_xml_are_read() {
        let tap = "1..5\nok 1 - a\nnot ok 2 b\n# got 3\n    ok 1 - inner\nok 3 - c # SKIP no\nok 4\nokay\nBail out!\nok 5 - e\n";
        let expected = [("a", Passed), ("b", Failed), ("c", Skipped), ("4", Passed)];
        assert_eq!(outcomes(&Results::of_command(tap)), expected);
        let xml = r#"<testsuite><testcase classname="T" name="a" time="-1"/><testcase name="b"><failure>x &lt; 1</failure></testcase><testcase name="c" status="notrun"/></testsuite>"#;
        let results = Results::of_command(xml);
        assert_eq!(
            outcomes(&results),
            [("T.a", Passed), ("b", Failed), ("c", Skipped)]
        );
        assert_eq!(results.tests[1].message, "x < 1");
        assert!(Results::of_command(&xml[..60]).tests.is_empty());
    }
}
