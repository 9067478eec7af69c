//! Runs Python 2 on Python 3, as far as a course's programs use it.

use tree_sitter::Node;

use crate::languages::dialect::{Edit, Reading, Step, Trial};
use crate::languages::names::folder_of;
use crate::model::Cause;
use crate::syntax::{Grammar, parse, text_of, walk};
use crate::text::pattern;

const MODULE: &str = "python2_builtins";

pub fn step(trial: &Trial<'_>) -> Option<Step> {
    let uses_old_names = (trial.holds("raw_input") || trial.holds("xrange"))
        && trial.has(pattern!(r"(?m)^[^#\n]*\b(?:raw_input|xrange)\("))
        && !trial.has(pattern!(
            r"\b(?:raw_input|xrange)\s*=|def (?:raw_input|xrange)|import .*(?:raw_input|xrange)"
        ));
    let statement = pattern!(r#"(?m)(?:^|:)[ \t]*print(?:[ \t]+[\w"'\[-]|["'])"#);
    let prints =
        || trial.has(statement) && trial.code.values().any(|it| has_print_statement(&it.ascii));
    if !trial.steps.is_empty() || !(uses_old_names || prints()) || !trial.parses(Grammar::Python) {
        return None;
    }
    // Beside calls that only Python 3 has, a bare `print` is a slip.
    if trial.has(pattern!(r#"\bf["'][^"'\n]*\{|\bprint\(.*\b(?:end|sep)="#))
        && !trial.holds("__future__")
    {
        return None;
    }
    let step = trial.rewrite("a translation from Python 2", |_, text| edits(text))?;
    let module = format!("{}/{MODULE}.py", folder_of(trial.main));
    Some(step.with_file(module, include_str!("python2.py")).foreign())
}

/// The error quotes its line, which may be right Python 2 that is not translated.
pub fn read_failure(trial: &Trial<'_>) -> Reading {
    let rare = pattern!(
        r#"print\(\s*>>|\braise [\w.]+\s*,|`.+`|leading zeros in|call to 'exec'|\bur["']|parameters cannot be parenthesized"#
    );
    match !trial.steps.is_empty() && rare.is_match(trial.output) {
        true => Reading::Doubtful(
            Cause::OtherSystem,
            "it is Python 2, in a form that cannot be translated".to_owned(),
        ),
        false => Reading::Mistake,
    }
}

fn has_print_statement(text: &str) -> bool {
    let mut has = false;
    if let Some(tree) = parse(Grammar::Python, text) {
        walk(&tree, |step, _| {
            has |= step.node.kind() == "print_statement"
        });
    }
    has
}

fn edits(text: &str) -> Vec<Edit> {
    let Some(tree) = parse(Grammar::Python, text) else {
        return Vec::new();
    };
    let root = tree.root_node();
    let is_code = |it: &Node<'_>| !["comment", "future_import_statement"].contains(&it.kind());
    let last_future = root
        .children(&mut root.walk())
        .filter(|it| it.kind() == "future_import_statement")
        .last();
    let first = root
        .children(&mut root.walk())
        .filter(is_code)
        .find(|it| last_future.is_none_or(|future| future.end_byte() <= it.start_byte()));
    let start = first.map_or(text.len(), |it| it.start_byte());
    let mut edits = vec![(start..start, format!("from {MODULE} import *\n"))];
    let divides_as_3 = pattern!(r"__future__.*division").is_match(text);
    let mut closings = Vec::new();
    walk(&tree, |step, above| {
        let (node, parent) = (step.node, above.last().map(|it| it.node));
        let (start, end) = (node.start_byte(), node.end_byte());
        let mut put = |range, text: &str| edits.push((range, text.to_owned()));
        match (node.kind(), parent) {
            ("print", Some(parent)) if parent.kind() == "print_statement" => {
                let stays_in_line = text_of(parent, text).ends_with(',');
                put(end..end, "(");
                closings.push((
                    parent.end_byte(),
                    if stays_in_line { " end=' ')" } else { ")" },
                ));
            }
            ("identifier", Some(parent))
                if parent.kind() == "expression_statement" && text_of(node, text) == "print" =>
            {
                put(end..end, "()")
            }
            ("/", Some(parent)) if parent.kind() == "binary_operator" && !divides_as_3 => {
                put(parent.start_byte()..parent.start_byte(), " python2_divide(");
                put(start..end, ",");
                closings.push((parent.end_byte(), ")"));
            }
            ("/=", Some(parent)) if !divides_as_3 => {
                let target = parent.child(0).map_or("", |it| text_of(it, text));
                put(start..end, &format!("= python2_divide({target},"));
                closings.push((parent.end_byte(), ")"));
            }
            (",", Some(parent)) if parent.kind() == "except_clause" => put(start..end, " as "),
            ("<>", _) => put(start..end, "!="),
            ("integer", _) if text_of(node, text).ends_with(['l', 'L']) => put(end - 1..end, ""),
            _ => {}
        }
    });
    // The inner of two that end together was found later.
    edits.extend(
        closings
            .into_iter()
            .rev()
            .map(|(at, text)| (at..at, text.to_owned())),
    );
    // Python 2 let a tab stand for eight spaces.
    let indents = pattern!(r"(?m)^ *\t[ \t]*")
        .find_iter(text)
        .filter(|_| text.contains("\n "));
    edits.extend(indents.map(|it| {
        let width = it.as_str().chars().fold(0, |width, it| {
            if it == '\t' {
                width / 8 * 8 + 8
            } else {
                width + 1
            }
        });
        (it.range(), " ".repeat(width))
    }));
    edits
}
