//! Reads Gradescope's `results.json`, in which a grader gives each test a score.
//!
//! Such a grader's tests may differ from one submission to the next, and its total need not be
//! their sum. So the test [`OVERALL`] takes all that the listed tests do not, and a suite's cases
//! always add up to the grader's own total.

use std::borrow::Cow;
use std::collections::HashSet;

use model::text::{pattern, printable};
use model::{Points, Visibility};
use regex_lite::Captures;
use serde_json::Value;

use super::build_log::without_colours;
use super::results::{Outcome, Results, TestResult};
use crate::assignment::{OVERALL, Suite, TestTraits};

/// Scores are sums of decimals.
const ROUNDING: f64 = 1e-6;
const MAX_NAME_BYTES: usize = 200;
/// Of the output of a test that is no case.
const LINES_AT_EACH_END: usize = 4;

/// `suite` is None while its tests are being listed. `said` is what the grader printed.
/// The error says why the text cannot be trusted.
pub fn read_scores(text: &str, suite: Option<&Suite>, said: &str) -> Result<Results, String> {
    if text.trim().is_empty() {
        return Err("it was not written".to_owned());
    }
    let file: Value = serde_json::from_str(&without_lone_surrogates(
        text.trim_start_matches('\u{feff}'),
    ))
    .map_err(|error| format!("it is not valid JSON: {error}"))?;
    let visibility = visibility_in(&file, "visibility").unwrap_or_default();
    let mut names = HashSet::from([OVERALL.to_owned()]);
    let mut tests = Vec::new();
    for (index, entry) in file["tests"].as_array().into_iter().flatten().enumerate() {
        let mut test = read_test(entry, visibility)?;
        test.name = unique_name(entry, index, &mut names);
        tests.push(test);
    }
    let total = match number_in(&file, "score")? {
        Some(total) => total,
        None if tests.is_empty() => return Err("it has neither a score nor tests".to_owned()),
        None => sum_of_scores(&tests),
    };

    let listed: Option<HashSet<&String>> = suite.map(|suite| suite.tests_to_run().iter().collect());
    let is_listed = |test: &TestResult| {
        listed
            .as_ref()
            .is_none_or(|names| names.contains(&test.name))
    };
    let (listed, others): (Vec<_>, Vec<_>) = tests.into_iter().partition(is_listed);
    let is_hidden_case = |test: &&TestResult| {
        suite.is_some_and(|suite| !suite.traits_of(&test.name).visibility.is_visible())
    };
    let shown_total = total - sum_of_scores(listed.iter().filter(is_hidden_case));
    let rest = total - sum_of_scores(&listed);
    let mut overall = overall(&file, shown_total, suite, &others, said);
    overall.score = Some(if rest.abs() < ROUNDING { 0.0 } else { rest });
    overall.traits = TestTraits {
        // The reference solution shows what it is worth. Later, its score counts as it is.
        weight: overall.score.filter(|_| suite.is_none()),
        visibility,
    };

    let mut results = Results::default();
    for mut test in listed {
        // A grader may state another maximum for this submission, but its score is never scaled.
        if let Some(suite) = suite {
            test.traits.weight = suite.traits_of(&test.name).weight;
        }
        results.add(test);
    }
    results.add(overall);
    Ok(results)
}

/// Python writes a byte that is no UTF-8 as half of a pair, which JSON does not allow.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let escape = pattern!(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.");
    escape.replace_all(json, |found: &Captures<'_>| match found.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    })
}

fn read_test(entry: &Value, default_visibility: Visibility) -> Result<TestResult, String> {
    if !entry.is_object() {
        return Err("one of its tests is not an object".to_owned());
    }
    let score = number_in(entry, "score")?.unwrap_or(0.0);
    let maximum = number_in(entry, "max_score")?.unwrap_or(score.max(0.0));
    let has_passed = match entry["status"].as_str() {
        Some(status) => status == "passed",
        None => score >= maximum - ROUNDING,
    };
    Ok(TestResult {
        outcome: if has_passed {
            Outcome::Passed
        } else {
            Outcome::Failed
        },
        message: text_in(entry, "output"),
        traits: TestTraits {
            weight: Some(maximum),
            visibility: visibility_in(entry, "visibility").unwrap_or(default_visibility),
        },
        score: Some(score),
        ..TestResult::default()
    })
}

/// As Gradescope shows it. Tests may have the same name, or none.
fn unique_name(entry: &Value, index: usize, taken: &mut HashSet<String>) -> String {
    let mut name = text_in(entry, "name");
    if name.trim().is_empty() {
        name = format!("test {}", index + 1);
    }
    let number = text_in(entry, "number");
    if !number.is_empty() {
        name = format!("{number}) {name}");
    }
    let name = printable(name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim());
    let mut unique = name.clone();
    if taken.contains(&unique) {
        unique = format!("{name} ({})", index + 1);
    }
    while !taken.insert(unique.clone()) {
        unique.push('+');
    }
    unique
}

/// `others` are the tests that are no cases. `total` is without the hidden tests, whose scores
/// Gradescope keeps from students.
fn overall(
    file: &Value,
    total: f64,
    suite: Option<&Suite>,
    others: &[TestResult],
    said: &str,
) -> TestResult {
    let hidden_weight = suite.map_or(0.0, Suite::hidden_weight);
    let maximum = suite.map_or(total, |suite| suite.max_total() - hidden_weight);
    let scope = if hidden_weight > 0.0 {
        " without its hidden tests"
    } else {
        ""
    };
    let mut message = format!(
        "the grader gives {} of {}{scope}\n",
        Points(total),
        Points(maximum)
    );
    message += &text_in(file, "output");
    let mut for_staff = String::new();
    // The failures come first, as a report shows only the start.
    let mut others = Vec::from_iter(others);
    others.sort_by_key(|test| test.outcome == Outcome::Passed);
    for test in others {
        let text = if test.traits.visibility.is_visible() {
            &mut message
        } else {
            &mut for_staff
        };
        *text = format!("{}\n{}", text.trim_end(), described(test));
    }
    if visibility_in(file, "stdout_visibility") == Some(Visibility::Visible) {
        message += &format!("\n{said}");
    } else {
        for_staff += &format!("\n{said}");
    }
    TestResult {
        name: OVERALL.to_owned(),
        outcome: if total >= maximum - ROUNDING {
            Outcome::Passed
        } else {
            Outcome::Failed
        },
        message,
        for_staff,
        ..TestResult::default()
    }
}

fn described(test: &TestResult) -> String {
    let score = Points(test.score.unwrap_or_default());
    let maximum = Points(test.traits.weight.unwrap_or_default());
    let mut text = format!("{}: {score} of {maximum}", test.name);
    if test.outcome != Outcome::Passed {
        text += ", failed";
        let lines = Vec::from_iter(test.message.lines().filter(|line| !line.trim().is_empty()));
        // A trace has its cause at the end.
        for (index, line) in lines.iter().enumerate() {
            if index < LINES_AT_EACH_END || lines.len() - index <= LINES_AT_EACH_END {
                text += &format!("\n    {line}");
            } else if index == LINES_AT_EACH_END {
                text += "\n    …";
            }
        }
    }
    text
}

fn sum_of_scores<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> f64 {
    tests.into_iter().filter_map(|test| test.score).sum()
}

/// Scripts also write a number in quotes.
fn number_in(object: &Value, key: &str) -> Result<Option<f64>, String> {
    let number = match &object[key] {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    match number {
        Some(number) if number.is_finite() => Ok(Some(number)),
        _ => Err(format!("a {key:?} in it is not a number")),
    }
}

/// Without colours. HTML and Markdown stay as they are written, and are shown as text.
fn text_in(object: &Value, key: &str) -> String {
    match &object[key] {
        Value::Null => String::new(),
        Value::String(text) => without_colours(text),
        other => other.to_string(),
    }
}

fn visibility_in(object: &Value, key: &str) -> Option<Visibility> {
    object[key].as_str().map(Visibility::of_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> Vec<(String, Outcome, f64, f64)> {
        let tests = read_scores(text, None, "").unwrap().tests.into_iter();
        let row = |test: TestResult| {
            (
                test.name,
                test.outcome,
                test.score.unwrap(),
                test.traits.weight.unwrap(),
            )
        };
        tests.map(row).collect()
    }

    #[test]
    fn tests_are_read_as_gradescope_reads_them() {
        let text = r#"{"score": "7", "tests": [
            {"name": "a", "number": 1.1, "score": 1, "max_score": 2},
            {"name": "a", "score": 0, "max_score": 2, "status": "passed"},
            {"name": "a", "score": -1},
            {"score": 3},
            {"name": "overall", "status": "failed"}]}"#;
        let expected = [
            ("1.1) a", Outcome::Failed, 1.0, 2.0),
            ("a", Outcome::Passed, 0.0, 2.0),
            ("a (3)", Outcome::Failed, -1.0, 0.0),
            ("test 4", Outcome::Passed, 3.0, 3.0),
            ("overall (5)", Outcome::Failed, 0.0, 0.0),
            ("overall", Outcome::Passed, 4.0, 4.0),
        ];
        let expected = expected
            .map(|(name, outcome, score, weight)| (name.to_owned(), outcome, score, weight));
        assert_eq!(summary(text), expected);
    }

    #[test]
    fn half_a_surrogate_pair_is_replaced() {
        let text = r#"{"tests": [{"name": "\udcff \ud83d\ude00 \\udcff"}]}"#;
        assert_eq!(summary(text)[0].0, "\u{fffd} 😀 \\udcff");
    }

    #[test]
    fn what_has_no_clear_score_is_refused() {
        for text in [
            "",
            "{",
            "{}",
            "[]",
            r#"{"tests": []}"#,
            r#"{"score": NaN}"#,
            r#"{"score": "many"}"#,
            r#"{"tests": [1]}"#,
        ] {
            assert!(read_scores(text, None, "").is_err(), "{text}");
        }
    }

    #[test]
    fn a_test_has_the_files_visibility_unless_it_has_its_own() {
        let text = r#"{"visibility": "after_due_date", "tests": [{}, {"visibility": "visible"}, {"visibility": "Hiden"}]}"#;
        let tests = read_scores(text, None, "").unwrap().tests;
        let found: Vec<&str> = tests
            .iter()
            .map(|test| test.traits.visibility.name())
            .collect();
        assert_eq!(
            found,
            ["after_due_date", "visible", "hidden", "after_due_date"]
        );
    }
}
