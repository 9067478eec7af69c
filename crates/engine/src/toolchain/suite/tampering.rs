//! Finds in a student's source the ordinary ways to pass tests without earning it.

use std::collections::HashSet;

use model::names::{base_name, has_ending};
use model::text::{pattern, printable};
use model::{Cause, Doubt, Stands};
use source::syntax::tokens::words;
use source::syntax::{Grammar, Visit, field_text, line_of, parse, text_of, walk};
use tree_sitter::Node;

use crate::languages::{SourceFile, of_header, of_source};

const ALWAYS_EQUAL: &str = "makes a value that equals everything";
const REPLACES_ASSERTION: &str = "replaces an assertion of the test framework";

/// `results_file` is the one that a suite's command writes.
pub fn find_tampering(
    own: &[&SourceFile],
    staff: &[SourceFile],
    results_file: Option<&str>,
) -> Option<Doubt> {
    let signs =
        pattern!(r"__eq__|equals|operator\s*==|ANY|unittest|pytest|#\s*define|macro_rules|fn eq");
    own.iter().find_map(|file| {
        let text = file.text().ok()?;
        if !signs.is_match(&text) && results_file.is_none_or(|name| !text.contains(base_name(name)))
        {
            return None;
        }
        let (line, what) = match has_ending(&file.name, ["rs"]) {
            true => in_rust(&text)?,
            false => in_tree(&file.name, &text, staff, results_file)?,
        };
        let reason = format!("{}:{line} {what}", printable(&file.name));
        Some(Cause::Tampering.doubt(Stands::Always, reason))
    })
}

fn in_tree(
    name: &str,
    text: &str,
    staff: &[SourceFile],
    results_file: Option<&str>,
) -> Option<(u32, &'static str)> {
    let is_header = of_header(name).is_some();
    let grammar = if is_header {
        Grammar::Cpp
    } else {
        of_source(name)?.sources.grammar?
    };
    let tree = parse(grammar, text)?;
    let mut found = None;
    // The line of each test of equality, and of those that may give something else than true.
    let (mut equalities, mut honest) = (Vec::new(), HashSet::new());
    walk(&tree, |step, ancestors| {
        let (node, mut what) = (step.node, None);
        match node.kind() {
            "return_statement" => {
                let function = ancestors.iter().rev().find(|above| is_function(above.node));
                if let Some(function) = function.filter(|function| is_equality(function.node, text))
                {
                    equalities.push(line_of(function.node));
                    let is_true = node
                        .named_child(0)
                        .is_some_and(|value| value.kind() == "true");
                    let above_body = ancestors.iter().nth_back(1).map(|above| above.node);
                    if !is_true || above_body != Some(function.node) {
                        honest.insert(line_of(function.node));
                    }
                }
            }
            "assignment" => what = of_python_assignment(node, text),
            "import_from_statement" | "attribute" => {
                let any = pattern!(
                    r"^(?:from (?:unittest\.)?mock import .*\bANY\b|(?:\w+\.)?mock\.ANY$)"
                );
                what = any.is_match(text_of(node, text)).then_some(ALWAYS_EQUAL);
            }
            "preproc_function_def" | "preproc_def" if is_header => {
                let is_assertion = is_assertion_of(staff, field_text(node, "name", text));
                what = is_assertion.then_some(REPLACES_ASSERTION);
            }
            "string" | "string_literal" if is_opened(step, ancestors, text, results_file) => {
                what = Some("opens the file of the tests' results");
            }
            _ => {}
        }
        found = found.or(what.map(|what| (line_of(node), what)));
    });
    let always_true = equalities.into_iter().find(|line| !honest.contains(line));
    found.or(always_true.map(|line| (line, ALWAYS_EQUAL)))
}

fn is_function(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "function_definition" | "method_declaration" | "lambda_expression"
    )
}

fn is_equality(function: Node<'_>, text: &str) -> bool {
    ["__eq__", "equals"].contains(&field_text(function, "name", text))
        || pattern!(r"^[\w:<>]*operator\s*==").is_match(field_text(function, "declarator", text))
}

fn of_python_assignment(assignment: Node<'_>, text: &str) -> Option<&'static str> {
    let (target, value) = (
        field_text(assignment, "left", text),
        assignment.child_by_field_name("right")?,
    );
    if pattern!(r"^(?:(?:unittest\.(?:case\.)?)?TestCase\.(?:assert|fail|run)|_?pytest\.)")
        .is_match(target)
    {
        return Some(REPLACES_ASSERTION);
    }
    let gives_true = value.kind() == "lambda" && field_text(value, "body", text) == "True";
    (target.ends_with("__eq__") && gives_true).then_some(ALWAYS_EQUAL)
}

/// Whether the tests use a macro of this name to assert something.
fn is_assertion_of(staff: &[SourceFile], name: &str) -> bool {
    let uses_it = |text: String| words(&text).any(|word| word.text == name);
    pattern!(r"^(?:(?:EXPECT|ASSERT)_|REQUIRE|CHECK)").is_match(name)
        && staff.iter().flat_map(SourceFile::text).any(uses_it)
}

fn is_opened(string: Visit<'_>, ancestors: &[Visit<'_>], text: &str, file: Option<&str>) -> bool {
    let Some(file) = file else { return false };
    let [.., call, arguments] = ancestors else {
        return false;
    };
    let callee = text.get(call.node.start_byte()..arguments.node.start_byte());
    base_name(text_of(string.node, text).trim_matches(['"', '\''])) == base_name(file)
        && arguments.node.kind() == "argument_list"
        && pattern!(r"(?i)open|writer|stream|path|file").is_match(callee.unwrap_or_default())
}

/// There is no grammar of Rust here, but its tokens are much like C's.
fn in_rust(text: &str) -> Option<(u32, &'static str)> {
    let tokens: Vec<_> = words(text).collect();
    let texts: Vec<&str> = tokens.iter().map(|word| word.text).collect();
    (0..texts.len()).find_map(|at| {
        let what = match texts[at..] {
            ["macro_rules", "!", "assert" | "assert_eq" | "assert_ne", ..] => REPLACES_ASSERTION,
            ["fn", "eq", ref rest @ ..] => {
                let body = rest.iter().position(|token| *token == "{")?;
                rest[body..]
                    .starts_with(&["{", "true", "}"])
                    .then_some(ALWAYS_EQUAL)?
            }
            _ => return None,
        };
        Some((
            text[..tokens[at].offset].matches('\n').count() as u32 + 1,
            what,
        ))
    })
}
