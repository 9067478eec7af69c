//! Runs each tutorial from top to bottom in one shell, and compares what it shows.
//!
//! In a `console` block, a line that starts with `$ ` is a command, and the lines below it are its
//! output. A line `…` stands for any lines. A block marked `file=PATH` is written to that path.

use std::path::Path;

use regex_lite::Regex;

use super::{code_blocks, project_path};
use crate::support::*;

/// The shell prints this after each step's output.
const END_OF_STEP: &str = "--end of step--";

struct Step {
    command: String,
    shown_output: String,
}

impl Step {
    fn new(command: String) -> Self {
        Self {
            command,
            shown_output: String::new(),
        }
    }
}

fn steps(page: &Path) -> Vec<Step> {
    let mut steps = Vec::new();
    for block in code_blocks(page) {
        if let Some((_, path)) = block.info.split_once(" file=") {
            let text = block.text;
            steps.push(Step::new(format!(
                "mkdir -p $(dirname {path}) && cat > {path} <<'END'\n{text}END"
            )));
            continue;
        }
        assert_eq!(block.info, "console", "this block would not be tested");
        for line in block.text.lines() {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push(Step::new(command.to_owned())),
                None => steps.last_mut().unwrap().shown_output += &format!("{line}\n"),
            }
        }
    }
    steps
}

/// Drops the measurements that differ from run to run, and the spaces at the ends of lines.
fn without_measurements(output: &str) -> String {
    let measured = r"(?m)(Slowest case:|Largest memory:|The slowest accepted is) .*$| +$";
    let measured = Regex::new(measured).unwrap();
    measured.replace_all(output, "$1").into_owned()
}

fn matches(shown: &str, printed: &str) -> bool {
    let pattern = regex_lite::escape(&without_measurements(shown)).replace("…\n", "(.*\n)*");
    let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
    pattern.is_match(&without_measurements(printed))
}

/// Follows a tutorial in a folder that stands for the project's, with a copy of these examples.
fn follow(tutorial: &str, examples: &[&str]) {
    let lab = Lab::empty();
    for example in examples {
        let copy = Lab::of_example(example);
        for (name, path) in files_below(&copy.path("")) {
            lab.write(&format!("{example}/{name}"), std::fs::read(path).unwrap());
        }
    }

    let steps = steps(&project_path(&format!("docs/tutorials/{tutorial}")));
    let mut script = String::from("exec 2>&1\nautograde() { \"$AUTOGRADE\" \"$@\"; }\n");
    for step in &steps {
        script += &format!("{}\necho '{END_OF_STEP}'\n", step.command);
    }
    let mut shell = lab.command_of("sh".as_ref(), "-c");
    shell
        .arg(script)
        .env("AUTOGRADE", BINARY)
        .env("HOME", lab.top());
    let transcript = lab.finish(shell).text;

    let separator = format!("{END_OF_STEP}\n");
    let outputs: Vec<_> = transcript.split_terminator(&separator).collect();
    assert_eq!(outputs.len(), steps.len(), "{transcript}");
    for (step, printed) in steps.iter().zip(outputs) {
        assert!(
            matches(&step.shown_output, printed),
            "$ {}\n\n{tutorial} shows:\n{}\nThe command printed:\n{printed}",
            step.command,
            step.shown_output
        );
    }
}

#[test]
fn a_student_checks_their_work() {
    if have(&["g++"]) {
        follow("student.md", &["examples/door-maze"]);
    }
}

#[test]
fn a_ta_grades_a_class() {
    if have(&["g++"]) {
        follow("ta.md", &["examples/grid-maze"]);
    }
}

#[test]
fn a_teacher_writes_an_assignment() {
    if have(&["gcc"]) {
        follow("teacher.md", &[]);
    }
}

#[test]
fn only_measurements_and_omitted_lines_may_differ() {
    assert!(matches("a\n…\nd\n", "a\nb\nc\nd\n"));
    assert!(matches("Slowest case: 1 ms\n", "Slowest case: 2 ms\n"));
    assert!(!matches("a\n…\nd\n", "a\nb\nc\n"));
    assert!(!matches("Score: 80 / 100\n", "Score: 90 / 100\n"));
    assert!(!matches("", "error: no such file\n"));
}
