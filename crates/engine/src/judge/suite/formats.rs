//! Reads the file that a suite's `command` writes: JUnit XML, or TAP up to version 14.

use std::time::Duration;

use model::text::{pattern, printable};
use roxmltree::{Document, Node, ParsingOptions};

use super::results::{Outcome, Results, TestResult};

/// The error says why the text cannot be trusted.
pub fn read_results(text: &str) -> Result<Results, String> {
    let text = text.trim_start_matches('\u{feff}');
    match text.trim_start().starts_with('<') {
        true => read_junit(text.trim_start()),
        false => read_tap(text),
    }
}

fn read_junit(text: &str) -> Result<Results, String> {
    // Writers copy what a test printed, though XML has no place for control characters.
    let control = pattern!(
        r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|(?i:&#x0*(?:[0-8BCEF]|1[\dA-F]);)"
    );
    let text = control.replace_all(text, "\u{fffd}");
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(&text, options)
        .map_err(|error| format!("it is not valid XML: {error}"))?;
    let mut results = Results::default();
    for node in document.descendants() {
        if node.has_tag_name("testcase") {
            results.add(junit_result(node));
        }
    }
    Ok(results)
}

fn junit_result(case: Node<'_, '_>) -> TestResult {
    let marks = [
        ("error", Outcome::Died),
        ("failure", Outcome::Failed),
        ("skipped", Outcome::Skipped),
    ];
    let mark = marks.into_iter().find_map(|(tag, outcome)| {
        let child = case.children().find(|child| child.has_tag_name(tag))?;
        Some((child, outcome))
    });
    let unmarked = match case.attribute("status") {
        Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
        Some("fail" | "failed") => Outcome::Failed,
        _ => Outcome::Passed,
    };
    let mut parts = Vec::from_iter(
        ["classname", "name"]
            .map(|key| case.attribute(key))
            .into_iter()
            .flatten(),
    );
    parts.retain(|part| !part.is_empty());
    // CTest and Jest write the name in both places.
    parts.dedup();
    let seconds = case.attribute("time").and_then(|time| time.parse().ok());
    TestResult {
        name: printable(parts.join(".")),
        outcome: mark.map_or(unmarked, |(_, outcome)| outcome),
        time: Duration::try_from_secs_f64(seconds.unwrap_or(0.0)).unwrap_or_default(),
        message: mark
            .map(|(mark, _)| junit_message(case, mark))
            .unwrap_or_default(),
        ..TestResult::default()
    }
}

/// `mark` is the element that says that `case` has not passed.
fn junit_message(case: Node<'_, '_>, mark: Node<'_, '_>) -> String {
    let short = mark.attribute("message").filter(|text| !text.is_empty());
    let message = short.or(mark.text()).unwrap_or_default();
    let output = case
        .children()
        .find(|child| child.has_tag_name("system-out"));
    // Only CTest has this status. It knows no more of a failure than what the test printed.
    if case.attribute("status") == Some("fail")
        && let Some(output) = output.and_then(|output| output.text())
    {
        let banners =
            pattern!(r"(?m)^(?:Running main\(\)|Note: Google Test|\[[-= A-Z]{10}\]).*\n?");
        let output = banners.replace_all(output, "");
        return format!("{}\n{output}", short.unwrap_or("the test failed"));
    }
    match mark.attribute("type") {
        // Surefire leaves the exception's name out of the message.
        Some(kind) if kind.ends_with("Exception") && !message.contains(kind) => {
            format!("{kind}: {message}")
        }
        // Node's traces go on through the test runner.
        _ => pattern!(r"\n +at .*(?:/node_modules/|\bnode:|\(<anonymous>\)).*")
            .replace_all(message, "")
            .into_owned(),
    }
}

/// Subtests, which are indented, are part of their test. A stream that ends short of its plan is
/// read as far as it goes.
fn read_tap(text: &str) -> Result<Results, String> {
    let point = pattern!(r"^(not )?ok(?:\s+(\d+))?(?:\s+-)?(\s.*)?$");
    let (mut tests, mut planned) = (Vec::<TestResult>::new(), None);
    // What follows a test explains it, until the next one's subtests begin.
    let mut is_explaining = false;
    for line in text.lines() {
        if pattern!(r"(?i)^bail out!").is_match(line) {
            break;
        } else if let Some(plan) = pattern!(r"^1\.\.(\d+)\s*(?:#.*)?$").captures(line) {
            // Several programs may write one stream after another.
            let count = plan[1].parse().unwrap_or(usize::MAX);
            planned = Some(planned.unwrap_or(0usize).saturating_add(count));
        } else if let Some(found) = point.captures(line) {
            let (description, is_excused) =
                tap_description(found.get(3).map_or("", |rest| rest.as_str()));
            let number = found.get(2).map(|number| number.as_str().to_owned());
            tests.push(TestResult {
                name: match description.as_str() {
                    "" => number.unwrap_or_else(|| (tests.len() + 1).to_string()),
                    name => printable(name),
                },
                outcome: match (is_excused, found.get(1)) {
                    (true, _) => Outcome::Skipped,
                    (false, Some(_)) => Outcome::Failed,
                    (false, None) => Outcome::Passed,
                },
                ..TestResult::default()
            });
            is_explaining = true;
        } else if line.trim_start().starts_with("# Subtest") {
            is_explaining = false;
        } else if let Some(last) = tests.last_mut()
            && is_explaining
            && line.starts_with(['#', ' '])
        {
            let words = line.trim_start_matches(['#', ' ']);
            if !["---", "..."].contains(&words) {
                last.message += &format!("{words}\n");
            }
        }
    }
    if let Some(planned) = planned.filter(|&planned| planned < tests.len()) {
        let count = tests.len();
        return Err(format!("it plans {planned} tests, and reports {count}"));
    }
    let mut results = Results::default();
    results.missing = planned.map_or(0, |planned| planned - tests.len());
    tests.into_iter().for_each(|test| results.add(test));
    Ok(results)
}

/// The text after a test's number without its escapes, and whether it has `SKIP` or `TODO`. Only
/// the first `#` that follows white space and is not escaped can begin such a directive.
fn tap_description(rest: &str) -> (String, bool) {
    let (mut description, mut comment) = (rest, "");
    if let Some(mark) = pattern!(r"(?:\s|\\\\)#").find(rest) {
        (description, comment) = (&rest[..mark.end() - 1], rest[mark.end()..].trim_start());
    }
    let is_excused = pattern!(r"(?i)^(?:skip|todo)").is_match(comment);
    // Some writers add each test's time, which is no part of a name.
    if !is_excused && !comment.starts_with("time=") {
        description = rest;
    }
    let plain = pattern!(r"\\([\\#])").replace_all(description.trim(), "$1");
    (plain.into_owned(), is_excused)
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    fn outcomes(text: &str) -> Vec<(String, Outcome)> {
        let tests = read_results(text).unwrap().tests.into_iter();
        tests.map(|test| (test.name, test.outcome)).collect()
    }

    fn named(expected: &[(&str, Outcome)]) -> Vec<(String, Outcome)> {
        let named = |&(name, outcome): &(&str, Outcome)| (name.to_owned(), outcome);
        expected.iter().map(named).collect()
    }

    #[test]
    fn tap_is_read_by_its_specification() {
        let tap = "TAP version 14\r\n1..9\r\nok 1 - a\r\nnot ok 2 b\n# got 3\n# Subtest: c\n    ok 1 - inner\n\
            ok 3 - c # SKIP no\nok 4\nokay\nok, then\nnot ok 5 - d \\# todo\nok 6 - e # f # todo\n\
            ok 7 - g\\\\# TODO\nok 8 - issue#skip # time=3ms\nBAIL OUT!\nok 9 - h\n";
        let expected = [
            ("a", Passed),
            ("b", Failed),
            ("c", Skipped),
            ("4", Passed),
            ("d # todo", Failed),
            ("e # f # todo", Passed),
            ("g\\", Skipped),
            ("issue#skip", Passed),
        ];
        assert_eq!(outcomes(tap), named(&expected));
        assert_eq!(read_results(tap).unwrap().tests[1].message, "got 3\n");
        assert!(read_results("ok\nok\n1..1\n").is_err());
    }

    #[test]
    fn junit_xml_is_read_as_tools_write_it() {
        let xml = "<?xml version=\"1.0\"?><!DOCTYPE testsuite><testsuite><testcase classname=\"T\" name=\"a\" time=\"-1\"/>\
            <testcase name=\"b\"><failure>\x1bx &lt; 1&#27;&#x1b;&#10;</failure></testcase><testcase name=\"c\" status=\"notrun\"/></testsuite>";
        let expected = [("T.a", Passed), ("b", Failed), ("c", Skipped)];
        assert_eq!(outcomes(xml), named(&expected));
        let message = &read_results(xml).unwrap().tests[1].message;
        assert_eq!(message, "\u{fffd}x < 1\u{fffd}\u{fffd}\n");
        assert!(read_results(&xml[..90]).is_err());
    }
}
