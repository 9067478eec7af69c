//! Reads the log of a framework's runner. `languages/frameworks/mod.rs` describes its lines.

use std::time::Duration;

use model::Visibility;

use super::results::{Outcome, Results, TestResult};
use crate::assignment::TestTraits;
use crate::languages::frameworks::STACK_MARK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Enter,
    Broken,
    Cell,
    Prepare,
    Start,
    End(Outcome),
    Done,
}

#[derive(Debug)]
pub struct Event {
    pub kind: Kind,
    /// As the log has it, escapes included.
    pub name: String,
    time: Duration,
    message: String,
    /// How long the log is with this line.
    log_bytes: u64,
    remarks: Remarks,
}

/// What a test says of itself, in the lines before its end.
#[derive(Clone, Copy, Debug, Default)]
struct Remarks {
    traits: TestTraits,
    score: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Log {
    pub events: Vec<Event>,
    /// What the tested code has done to the framework or to this log, to follow "the code".
    pub tampering: Option<String>,
}

impl Event {
    /// Whether the test is this event's subject, or one of them.
    pub(crate) fn concerns(&self, test: &str) -> bool {
        match self.kind {
            Kind::Enter | Kind::Broken | Kind::Done => test.starts_with(&self.name),
            Kind::Cell => true,
            Kind::Prepare | Kind::Start | Kind::End(_) => test == self.name,
        }
    }
}

impl Log {
    /// A last line that was cut short does not count.
    pub fn read(bytes: &[u8], tag: &str) -> Self {
        let (mut log, mut log_bytes) = (Self::default(), 0);
        let mut remarks = Remarks::default();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            log_bytes += line.len() as u64;
            let line = String::from_utf8_lossy(line);
            let is_whole = line.ends_with('\n');
            let fields: Vec<&str> = line.trim_end_matches('\n').split('\t').collect();
            match fields[..] {
                [first, ..] if !is_whole && (first == tag || tag.starts_with(first)) => {}
                [first, "tampered", _, _, what] if first == tag => {
                    log.tampering = Some(format!("replaces `{what}` of the test framework"));
                }
                [first, "weight", _, _, number] if first == tag => {
                    remarks.traits.weight = finite(number);
                }
                [first, "score", _, _, number] if first == tag => remarks.score = finite(number),
                [first, "visibility", _, _, word] if first == tag => {
                    remarks.traits.visibility = Visibility::of_word(word);
                }
                [first, kind, micros, name, message]
                    if first == tag
                        && let Some(kind) = kind_of(kind) =>
                {
                    log.events.push(Event {
                        kind,
                        name: name.to_owned(),
                        time: Duration::from_micros(micros.parse().unwrap_or(0)),
                        message: unescaped(message),
                        log_bytes,
                        remarks: std::mem::take(&mut remarks),
                    });
                }
                _ => log.tampering = Some("writes to the file of the tests' results".to_owned()),
            }
        }
        log
    }

    /// How many events there were while the log had this length.
    pub(crate) fn count_at(&self, log_bytes: u64) -> usize {
        (self.events).partition_point(|event| event.log_bytes <= log_bytes)
    }

    pub fn is_done(&self) -> bool {
        (self.events.last()).is_some_and(|event| event.kind == Kind::Done)
    }

    /// The tests that the first `count` events have begun, in order.
    pub fn started(&self, count: usize) -> Vec<&str> {
        let starts = self.events[..count].iter();
        let starts = starts.filter(|event| event.kind == Kind::Start);
        starts.map(|event| event.name.as_str()).collect()
    }

    /// By the first `count` events.
    pub fn results(&self, count: usize) -> Results {
        let mut results = Results::default();
        for event in &self.events[..count] {
            let parts = event.message.rsplit_once(STACK_MARK);
            let (message, stack) = parts.unwrap_or((&event.message, ""));
            let result = |outcome| TestResult {
                name: event.name.clone(),
                outcome,
                time: event.time,
                message: message.to_owned(),
                stack: stack.to_owned(),
                for_staff: String::new(),
                traits: event.remarks.traits,
                score: event.remarks.score,
            };
            match event.kind {
                Kind::End(outcome) => results.add(result(outcome)),
                Kind::Broken => results.breaks.push(result(Outcome::Died)),
                _ => {}
            }
        }
        results
    }
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn kind_of(word: &str) -> Option<Kind> {
    Some(match word {
        "enter" => Kind::Enter,
        "broken" => Kind::Broken,
        "cell" => Kind::Cell,
        "prepare" => Kind::Prepare,
        "start" => Kind::Start,
        "pass" => Kind::End(Outcome::Passed),
        "skip" => Kind::End(Outcome::Skipped),
        "fail" => Kind::End(Outcome::Failed),
        "error" => Kind::End(Outcome::Died),
        "done" => Kind::Done,
        _ => return None,
    })
}

fn unescaped(text: &str) -> String {
    let parts = text.split(r"\\");
    let parts = parts.map(|part| part.replace(r"\n", "\n").replace(r"\t", "\t"));
    parts.collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_line_counts_and_twins_must_all_pass() {
        let lines = "T\tfail\t1\ta\tx\\n\\\\n\nT\tpass\t1\ta\t\nT\tpass\t1\tb\t\nT\tbroken\t0\tc/\tno\nT\tpass\t1\td\t";
        let log = Log::read(lines.as_bytes(), "T");
        let results = log.results(log.events.len());
        let outcome = |name, count| results.of(name, count).map(|result| result.outcome);
        assert_eq!(log.tampering, None);
        assert_eq!(results.of("a", 2).unwrap().message, "x\n\\n");
        assert_eq!(outcome("b", 1), Some(Outcome::Passed));
        assert_eq!(outcome("b", 2), None);
        assert_eq!(outcome("c/one", 1), Some(Outcome::Died));
        assert_eq!(outcome("d", 1), None);
    }

    #[test]
    fn a_line_without_the_tag_is_not_the_runners() {
        for forged in ["pass\t1\ta\t\n", "X\tpass\t1\ta\t\n", "ok"] {
            let log = Log::read(forged.as_bytes(), "T");
            assert!(log.tampering.is_some() && log.events.is_empty(), "{forged}");
        }
    }
}
