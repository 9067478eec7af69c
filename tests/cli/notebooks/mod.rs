//! Jupyter notebooks: as programs, as modules, and under the tests of otter and nbgrader.

mod nbgrader;
mod otter;
mod programs;
mod uploads;

use serde_json::{Value, json};

use crate::support::*;

fn code(source: &str) -> Value {
    json!({ "cell_type": "code", "source": source, "metadata": {}, "outputs": [] })
}

fn notebook_of(cells: &[Value]) -> String {
    json!({ "cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4 }).to_string()
}

/// The first cell is a title, so the code starts in cell 2.
fn notebook(sources: &[&str]) -> String {
    let mut cells = vec![json!({ "cell_type": "markdown", "source": "# Homework\nsorted(x)" })];
    cells.extend(sources.iter().map(|source| code(source)));
    notebook_of(&cells)
}

fn has_modules(modules: &str) -> bool {
    let mut python = std::process::Command::new("python3");
    let find = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
    let found = python.args(["-I", "-c", find]).args(modules.split(' '));
    found.status().is_ok_and(|status| status.success()) || skip(&format!("needs {modules}"))
}

/// A student's status, score and verdicts.
fn row(outcome: &Outcome, id: &str) -> String {
    let student = outcome.student(id);
    let (status, score) = (student["status"].as_str().unwrap(), &student["score"]);
    let row = format!("{status} {score} {}", verdicts_of(student));
    row.trim_end().to_owned()
}
