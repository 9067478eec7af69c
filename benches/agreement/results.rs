//! What the frameworks print or write, as each test's name and verdict.

use regex::Regex;
use roxmltree::{Document, Node};

use crate::Plain;

#[derive(Clone, Copy)]
pub enum Format {
    JunitXml,
    Catch2Xml,
    Tap,
    Unittest,
    Libtest,
    Go,
}

pub type Results = Vec<(String, Plain)>;

pub fn read(format: Format, texts: &[String]) -> Results {
    let mut results = Results::new();
    for text in texts {
        results.extend(match format {
            Format::JunitXml => elements(text, "testcase", junit_case),
            Format::Catch2Xml => elements(text, "TestCase", catch2_case),
            Format::Tap => lines(text, r"^\s*(?<verdict>ok|not ok) \d+ (?:- )?(?<name>.*)(?<group>\n.*\n.*\n *type: 'suite')?$"),
            Format::Unittest => lines(
                text,
                r"^test\w* \((?<name>[\w.]+)\)(?:\n.*)?? \.\.\. (?<verdict>ok|FAIL|ERROR|expected failure)$",
            ),
            Format::Libtest => lines(text, r"^test (?<name>\S+) .*\.\.\. (?<verdict>ok|FAILED)$"),
            Format::Go => lines(text, r"^--- (?<verdict>PASS|FAIL): (?<name>\S+)"),
        });
    }
    results
}

fn lines(text: &str, pattern: &str) -> Results {
    let pattern = Regex::new(&format!("(?m){pattern}")).unwrap();
    let mut results = Results::new();
    for line in pattern.captures_iter(text) {
        let verdict = match &line["verdict"] {
            // Node reports a `describe` as it does a test.
            _ if line.name("group").is_some() || line["name"].contains("# SKIP") => continue,
            "ok" | "PASS" | "expected failure" => Plain::Passes,
            other => Plain::Fails(format!("the framework says {other}")),
        };
        results.push((line["name"].to_owned(), verdict));
    }
    results
}

fn elements(text: &str, tag: &str, read: fn(Node) -> (String, Plain)) -> Results {
    let Ok(document) = Document::parse(text) else {
        return Results::new();
    };
    let cases = document.descendants().filter(|node| node.has_tag_name(tag));
    cases.map(read).collect()
}

fn junit_case(case: Node) -> (String, Plain) {
    let [class, name] = ["classname", "name"].map(|key| case.attribute(key).unwrap_or_default());
    // JUnit writes `adds(int)[2]` for `adds[2]`.
    let name = match (name.split_once('('), name.rsplit_once(')')) {
        (Some((method, _)), Some((_, rest))) if !method.contains('[') => format!("{method}{rest}"),
        _ => name.to_owned(),
    };
    let is_fault = |node: &Node| ["failure", "error", "skipped"].contains(&node.tag_name().name());
    let verdict = match case.children().find(is_fault) {
        Some(fault) => Plain::Fails(fault.attribute("message").unwrap_or("it fails").to_owned()),
        None => Plain::Passes,
    };
    (format!("{class}.{name}"), verdict)
}

fn catch2_case(case: Node) -> (String, Plain) {
    let passes = case.children().any(|node| {
        node.has_tag_name("OverallResult") && node.attribute("success") == Some("true")
    });
    let verdict = if passes {
        Plain::Passes
    } else {
        Plain::Fails("the framework says that it failed".to_owned())
    };
    (case.attribute("name").unwrap_or_default().into(), verdict)
}

/// Whether the framework's name and autograde's mean one test. Either may have more in front, such
/// as a file or a package.
pub fn is(frameworks: &str, ours: &str) -> bool {
    let [one, other] = [frameworks, ours].map(|name| {
        let dotted = name.replace("::", ".").replace(" > ", ".");
        format!(".{}", dotted.replace(['/', '$'], "."))
    });
    one.ends_with(&other) || other.ends_with(&one)
}

/// Tests of one name pass if all do.
pub fn verdict_of(test: &str, results: &Results) -> Option<Plain> {
    let named = results.iter().filter(|(name, _)| is(name, test));
    let verdicts = named.map(|(_, verdict)| verdict);
    verdicts
        .min_by_key(|verdict| matches!(verdict, Plain::Passes))
        .cloned()
}
