use std::sync::Arc;

use serde_json::json;

use super::super::comment::DeskComment;
use super::*;

const OLD: &str = "int smallest(int *values) {
    if (!values)
        return 0;
    return values[0];
}
int largest(int *values, int count) {
    if (!count)
        return 0;
    return values[count];
}
";

/// Comments on a line of the `old` file, and gives the comment once the `new` one has replaced it.
fn followed(old: (&str, &str), line: u32, new: (&str, &str)) -> Comment {
    let only = |(name, text): (&str, &str)| {
        let (name, file) = (
            name.to_owned(),
            Arc::new(FileLines::new(name, text.as_bytes())),
        );
        move |_: &SubmissionReport, asked: &str| (asked == name).then(|| Arc::clone(&file))
    };
    let student = SubmissionReport {
        sources: vec![new.0.to_owned()],
        ..SubmissionReport::default()
    };
    let written = json!({ "file": old.0, "line": line, "text": "Why?" });
    let mut comment: DeskComment = serde_json::from_value(written).unwrap();
    comment.add_quote(&student, &only(old));
    comment.follow(&student, false, &only(new));
    comment.for_student()
}

fn line_in(new: &str, line: u32) -> Option<u32> {
    followed(("a.c", OLD), line, ("a.c", new)).line
}

#[test]
fn a_comment_follows_code_that_is_moved_formatted_or_renamed() {
    let (first, second) = OLD.split_at(OLD.find("int largest").unwrap());
    for line in 1..=10 {
        assert_eq!(line_in(OLD, line), Some(line));
        assert_eq!(line_in(&format!("// New\n\n{OLD}"), line), Some(line + 2));
        let formatted = OLD.replace("    ", "\t").replace('\n', "\r\n\r\n");
        assert_eq!(line_in(&formatted, line), Some(line * 2 - 1));
    }
    assert_eq!(line_in(&format!("{second}{first}"), 3), Some(8));
    assert_eq!(line_in(&format!("{second}{first}"), 8), Some(3));
    let renamed = followed(("a.c", OLD), 9, ("b.c", OLD));
    assert_eq!(
        (renamed.file.unwrap(), renamed.line),
        ("b.c".into(), Some(9))
    );
}

#[test]
fn a_comment_whose_line_is_changed_or_doubled_says_where_it_was() {
    assert_eq!(line_in(&OLD.replacen("return 0", "abort()", 1), 3), None);
    assert_eq!(line_in(&OLD.repeat(2), 3), None);
    let fixed = OLD.replace("[count]", "[count - 1]");
    let comment = followed(("a.c", OLD), 9, ("a.c", &fixed));
    let text = "Why?\n(Written on line 9 of an earlier version: return values[count];)";
    assert_eq!((comment.line, &*comment.text), (None, text));
}

#[test]
fn no_deletion_puts_a_comment_on_another_line() {
    for kept in 0..1 << 10 {
        let numbered = (1..).zip(OLD.lines());
        let lines = Vec::from_iter(numbered.filter(|(number, _)| kept >> (number - 1) & 1 == 1));
        let new = String::from_iter(lines.iter().map(|(_, text)| format!("{text}\n")));
        for line in [1, 2, 4, 6, 7, 9] {
            if let Some(found) = line_in(&new, line) {
                assert_eq!(lines[found as usize - 1].0, line, "{new}");
            }
        }
    }
}

#[test]
fn a_comment_follows_its_cell() {
    let notebook = |cells: &[(&str, &str)]| {
        let cell = |(kind, source): &(&str, &str)| json!({ "cell_type": kind, "source": source });
        json!({ "cells": Vec::from_iter(cells.iter().map(cell)), "nbformat": 4 }).to_string()
    };
    let answer = ("markdown", "It grows with\nthe square of the size.");
    let code = ("code", "sizes = [1, 2, 4]\ntimes = measure(sizes)");
    let old = notebook(&[answer, code]);
    let line_in = |new: &str, line| followed(("a.ipynb", &old), line, ("a.ipynb", new)).line;
    let longer = notebook(&[("markdown", "# Title"), answer, code]);
    assert_eq!(
        [line_in(&longer, 1), line_in(&longer, 6)],
        [Some(3), Some(8)]
    );
    let rewritten = notebook(&[("markdown", "It grows with\nthe size."), code]);
    assert_eq!(line_in(&rewritten, 1), None);
}

#[test]
fn a_comment_without_a_quote_has_its_line_only_in_its_own_upload() {
    let file = Arc::new(FileLines::new("a.c", OLD.as_bytes()));
    for (is_same_work, line) in [(true, Some(3)), (false, None)] {
        let written = json!({ "file": "a.c", "line": 3, "text": "Why?" });
        let mut comment: DeskComment = serde_json::from_value(written).unwrap();
        let student = SubmissionReport::default();
        comment.follow(&student, is_same_work, &|_, _| Some(Arc::clone(&file)));
        assert_eq!(comment.for_student().line, line);
    }
}

#[test]
fn a_comment_never_moves_to_an_equal_line_of_another_function() {
    let (f, g) = (
        "def f(x):\n  y = x + 1\n  return y\n",
        "def g(x):\n  y = x * 2\n  return y\n",
    );
    let end = "print(f(int(input())), g(7))\n";
    let (old, new) = ([f, g, end].concat(), [g, f, end].concat());
    let moved = |line| followed(("a.py", &old), line, ("a.py", &new)).line;
    assert_eq!([5, 6].map(moved), [Some(2), None]);
}
