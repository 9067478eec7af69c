//! Runs Python 2 on Python 3, as far as a course's programs use it.

use model::Cause;
use model::names::{folder_of, joined};
use model::text::pattern;

use crate::languages::code::{Code, Edit, is_inside};
use crate::languages::evidence::{Diagnosis, Evidence};
use crate::languages::fix::Fix;

const MODULE: &str = "python2_builtins";

/// Whether Python 3 has stopped at a name or a statement of Python 2.
pub fn is_evident(evidence: &Evidence<'_>) -> bool {
    let old_name = pattern!(r"name '(?:raw_input|xrange|unichr|basestring)' is not defined");
    let misses_name = evidence.says(old_name) || may_catch_name_error(evidence);
    let is_refused = evidence.says(pattern!(
        "Missing parentheses|invalid (?:syntax|decimal|token)|leading zeros|be parenthesized|TabError|unindent"
    ));
    if !(misses_name || is_refused) || evidence.has_added_file(&format!("{MODULE}.py")) {
        return false;
    }
    let is_old = |code: &Code| {
        misses_name
            || code.has_node("print_statement")
            || code.has_tokens("raw_input (")
            || code.has_tokens("xrange (")
    };
    // A long traceback may be cut, and that of a hidden test is not kept.
    let mut suspects = evidence.code_named_in_errors();
    if suspects.is_empty() {
        suspects = evidence.code.iter().collect();
    }
    suspects
        .iter()
        .any(|code| may_be_python2(code) && is_old(code))
}

/// Whether its only way to read input is `raw_input`, under a `try` that would hide the error.
fn may_catch_name_error(evidence: &Evidence<'_>) -> bool {
    let tries_it = |code: &Code| {
        code.nodes(&["call"]).into_iter().any(|call| {
            code.field(call, "function") == "raw_input" && is_inside(call, "try_statement")
        })
    };
    let other_ways = ["input", "stdin", "fileinput", "open"];
    evidence.run.is_some()
        && !evidence.is_suite
        && evidence.has_tokens("raw_input (")
        && !other_ways.iter().any(|name| evidence.has_tokens(name))
        && evidence.code.iter().any(tries_it)
}

/// Beside forms that only Python 3 has, a bare `print` or an `xrange` is a slip.
fn may_be_python2(code: &Code) -> bool {
    let prints_with_options = code.nodes(&["call"]).into_iter().any(|call| {
        let arguments = call.child_by_field_name("arguments");
        let last = arguments.and_then(|list| list.named_children(&mut list.walk()).last());
        code.field(call, "function") == "print"
            && last.is_some_and(|argument| argument.kind() == "keyword_argument")
    });
    code.parses()
        && !code.has_node("interpolation")
        && (!prints_with_options || has_future(code, "print_function"))
}

fn has_future(code: &Code, feature: &str) -> bool {
    let mut imports = code.nodes(&["future_import_statement"]).into_iter();
    imports.any(|import| code.text(import).contains(feature))
}

pub fn translate(evidence: &Evidence<'_>) -> Option<Fix> {
    let mut fix = evidence.edit(|code| {
        if may_be_python2(code) {
            edits(code)
        } else {
            Vec::new()
        }
    })?;
    // Whichever folder the program starts in is among these.
    let files = evidence.code.iter().map(|code| code.name.as_str());
    let mut folders = Vec::from_iter(files.chain([evidence.main, ""]).map(folder_of));
    folders.sort_unstable();
    folders.dedup();
    for folder in folders {
        let module = joined(folder, &format!("{MODULE}.py"))?;
        fix = fix.with_file(module, include_str!("python2.py"));
    }
    Some(fix)
}

/// The error quotes its line, which may be right Python 2 that is not translated.
pub fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let rare = pattern!(
        r#"print\(\s*>>|\braise [\w.]+\s*,|`.+`|leading zeros in|call to 'exec'|\bur["']|parameters cannot be parenthesized"#
    );
    if evidence.has_added_file(&format!("{MODULE}.py")) && rare.is_match(evidence.output) {
        let reason = "it is Python 2, in a form that cannot be translated";
        return Diagnosis::Doubtful(Cause::OtherSystem, reason.to_owned());
    }
    Diagnosis::Mistake
}

fn edits(code: &Code) -> Vec<Edit> {
    let mut edits = Vec::from_iter(import_of_builtins(code));
    let divides_whole = !has_future(code, "division");
    let mut closings = Vec::new();
    for node in code.nodes(&["print", "identifier", "/", "/=", ",", "<>", "integer"]) {
        let Some(parent) = node.parent() else {
            continue;
        };
        let (text, end) = (code.text(node), node.end_byte());
        let mut replace = |new: &str| edits.push(Edit::replace(node.byte_range(), new));
        match (text, parent.kind()) {
            ("print", "print_statement") => {
                replace("print(");
                let stays_in_line = code.text(parent).ends_with(',');
                let closing = if stays_in_line { " end=' ')" } else { ")" };
                closings.push(Edit::insert(parent.end_byte(), closing));
            }
            ("print", "expression_statement") => replace("print()"),
            ("/", "binary_operator") if divides_whole => {
                replace(",");
                edits.push(Edit::insert(parent.start_byte(), " python2_divide("));
                closings.push(Edit::insert(parent.end_byte(), ")"));
            }
            ("/=", _) if divides_whole => {
                replace(&format!("= python2_divide({},", code.field(parent, "left")));
                closings.push(Edit::insert(parent.end_byte(), ")"));
            }
            (",", "except_clause") => replace(" as "),
            ("<>", _) => replace("!="),
            _ if node.kind() == "integer" && text.ends_with(['l', 'L']) => {
                edits.push(Edit::remove(end - 1..end));
            }
            _ => {}
        }
    }
    // The inner of two that end together was found later.
    edits.extend(closings.into_iter().rev());
    edits.extend(expanded_tabs(code));
    edits
}

/// It comes before all code, but after any import from `__future__`.
fn import_of_builtins(code: &Code) -> Option<Edit> {
    let module = *code.nodes(&["module"]).first()?;
    let futures = code.nodes(&["future_import_statement"]);
    let after = futures.last().map_or(0, |future| future.end_byte());
    let first = module
        .children(&mut module.walk())
        .find(|node| node.kind() != "comment" && node.start_byte() >= after)?;
    Some(Edit::insert(
        first.start_byte(),
        format!("from {MODULE} import *\n"),
    ))
}

/// Python 2 let a tab stand for up to eight spaces, in a file that also indents with spaces.
fn expanded_tabs(code: &Code) -> Vec<Edit> {
    let (mut edits, mut has_spaces) = (Vec::new(), false);
    for token in code.token_ranges() {
        let before = code.bytes[..token.start].iter().rev();
        let start = token.start - before.take_while(|byte| b" \t".contains(byte)).count();
        if start > 0 && code.bytes[start - 1] != b'\n' {
            continue;
        }
        let indent = &code.bytes[start..token.start];
        has_spaces |= indent.contains(&b' ');
        if indent.contains(&b'\t') {
            let width = indent.iter().fold(0, |width, byte| match byte {
                b'\t' => width / 8 * 8 + 8,
                _ => width + 1,
            });
            edits.push(Edit::replace(start..token.start, " ".repeat(width)));
        }
    }
    if has_spaces { edits } else { Vec::new() }
}
