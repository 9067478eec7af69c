//! Adds to a failed test its own source, the student's line, and what the code printed.

use anyhow::Result;
use model::text::{excerpt, identifiers, pattern};
use model::{Place, TestSource, Verdict};
use sandbox::Launcher;

use super::DueTest;
use super::results::{Outcome, TestResult, names_file};
use super::run::{SuiteRun, TestRunner};
use crate::judge::attempt::both_ends;
use crate::judge::{Judged, failure_line};
use crate::languages::name_errors::definition_meant;
use crate::languages::stacks::Stack;
use crate::languages::traces::file_meant;
use crate::toolchain::Plan;

const MAX_LINES_BEFORE: usize = 12;
const MAX_LINES_AFTER: usize = 8;
const MAX_SOURCE_BYTES: usize = 2500;

/// For a test that has ended.
pub fn explain_result(
    judged: &mut Judged,
    test: &DueTest<'_>,
    result: &TestResult,
    ran: &SuiteRun,
    runner: &TestRunner<'_>,
    launcher: &mut Launcher,
) -> Result<()> {
    let is_kept_for_staff = !result.traits.visibility.is_visible() && !test.case.hidden;
    if result.outcome < Outcome::Failed || is_kept_for_staff || !may_explain(test, runner) {
        return Ok(());
    }
    let mut stacks = failure_line::printed_stacks(result.stack.as_bytes());
    failure_line::add_stack(judged, &stacks, runner.attempt.program);
    // The framework has caught an exception, and knows nothing of where it came from.
    if let Some(setting) = runner.framework.uncaught_setting
        && judged.verdict == Verdict::RuntimeError
        && runner.attempt.may_rerun
    {
        let again = runner
            .run_with(Some(setting), Some(&[test.name]), launcher)?
            .run;
        if again.facts.ending.is_crash() {
            stacks = failure_line::of_run(judged, &again, runner.attempt, runner.tools, launcher)?;
        }
    }
    // Otherwise the error arose in the test itself. A syntax error has a line, but no stack.
    if judged.verdict == Verdict::RuntimeError
        && judged.detail_mut().trace.is_empty()
        && !result.stack.is_empty()
        && !names_own_line(&result.message, runner)
    {
        let error = result.message.lines().next().unwrap_or_default();
        if let Some((place, words)) = definition_meant(error, runner.attempt.program.code()) {
            let detail = judged.detail_mut();
            (detail.trace, detail.activity) = (vec![place], Some(words));
        }
    }
    add_source_and_output(judged, test, &stacks, &result.message, ran, runner);
    Ok(())
}

/// For a test within which the run crashed or was stopped.
pub fn explain_interruption(
    judged: &mut Judged,
    test: &DueTest<'_>,
    ran: &SuiteRun,
    runner: &TestRunner<'_>,
    launcher: &mut Launcher,
) -> Result<()> {
    if may_explain(test, runner) {
        let mut stacks =
            failure_line::of_run(judged, &ran.run, runner.attempt, runner.tools, launcher)?;
        stacks.extend(failure_line::printed_stacks(&ran.run.stderr.tail));
        add_source_and_output(judged, test, &stacks, "", ran, runner);
    }
    Ok(())
}

fn names_own_line(message: &str, runner: &TestRunner<'_>) -> bool {
    let mut own = runner.attempt.program.code().iter();
    own.any(|code| names_file(message, &code.name))
}

/// Code that runs beside hidden tests could tell of them by what it prints, or by where it fails.
fn may_explain(test: &DueTest<'_>, runner: &TestRunner<'_>) -> bool {
    runner.attempt.finds_lines && (test.case.hidden || !test.case.is_secret())
}

fn add_source_and_output(
    judged: &mut Judged,
    test: &DueTest<'_>,
    stacks: &[Stack],
    message: &str,
    ran: &SuiteRun,
    runner: &TestRunner<'_>,
) {
    // A notebook's tests quote themselves, and its outputs are shown under its cells.
    let plan = runner.attempt.program.plan();
    let Some(plan) = plan.filter(|_| runner.framework.cell_tests.is_none()) else {
        return;
    };
    let detail = judged.detail_mut();
    let mut places = places_in_test(test.name, stacks, message).into_iter();
    detail.test_source = places.find_map(|place| source_at(&place, plan));
    if let Some(printed) = ran.printed.of(test.name) {
        let shown = both_ends(&printed.edited(|end| without_own_report(end, message)));
        detail.output = Some(shown).filter(|shown| !shown.text.trim().is_empty());
    }
}

/// The likeliest first: the test's own function, any other call, and what its message names.
fn places_in_test(name: &str, stacks: &[Stack], message: &str) -> Vec<Place> {
    let words = Vec::from_iter(identifiers(name));
    let mut calls = Vec::from_iter(stacks.iter().flatten());
    calls.sort_by_key(|call| call.function.is_empty() || !words.contains(&call.function.as_str()));
    let mut places = Vec::from_iter(calls.into_iter().map(|call| call.place.clone()));
    for found in pattern!(r"(?m)(?:^|at )([^\s:]+\.\w+):(\d+)").captures_iter(message) {
        let file = found[1].to_owned();
        places.extend(found[2].parse().ok().map(|line| Place { file, line }));
    }
    places
}

/// GoogleTest prints each failure too, under a line like `a.cpp:4: Failure`.
fn without_own_report(printed: &[u8], message: &str) -> Vec<u8> {
    let text = String::from_utf8_lossy(printed);
    let mut parts = pattern!(r"(?:[\w./-]+:\d+|unknown file): Failure\n").split(&text);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_reported = |line: &&str| message.contains(line.trim_end());
        kept.extend(part.split_inclusive('\n').skip_while(is_reported));
    }
    kept.into_bytes()
}

/// None unless `place` is in a file of the staff's that is no secret.
fn source_at(place: &Place, plan: &Plan) -> Option<TestSource> {
    let name = file_meant(&place.file, &plan.file_names())?;
    let text = plan.visible_staff_file(name)?.text().ok()?;
    let code = quote(&text, usize::try_from(place.line).ok()?.checked_sub(1)?)?;
    Some(TestSource {
        place: Place {
            file: name.to_owned(),
            line: place.line,
        },
        code: excerpt(code.as_bytes(), usize::MAX, MAX_SOURCE_BYTES),
    })
}

/// From the head of the test that holds the line at `index`, to the end of that statement.
fn quote(text: &str, index: usize) -> Option<String> {
    let lines = Vec::from_iter(text.lines());
    let indent = |line: &str| line.len() - line.trim_start().len();
    let head = pattern!(r"\b(?:def|void|fn|func) |^\s*(?:TEST|TYPED_TEST|SCENARIO|(?:test|it)\()");
    let failed = *lines.get(index)?;
    let (mut first, mut depth) = (index, indent(failed));
    let mut is_at_head = head.is_match(failed);
    while !is_at_head && first > 0 && index - first < MAX_LINES_BEFORE {
        let line = lines[first - 1];
        let is_blank = line.trim().is_empty();
        // Outside any function, the lines before belong to something else.
        if depth == 0 && lines[first].trim() != "{" {
            break;
        }
        first -= 1;
        if !is_blank && indent(line) <= depth {
            is_at_head = head.is_match(line);
            depth = indent(line);
        }
    }
    let opened = |line: &str| {
        line.matches(['(', '[']).count() as i64 - line.matches([')', ']']).count() as i64
    };
    let (mut last, mut open) = (index, opened(failed));
    while open > 0 && last + 1 < lines.len() && last - index < MAX_LINES_AFTER {
        last += 1;
        open += opened(lines[last]);
    }
    let shown = lines[first..=last]
        .iter()
        .filter(|line| !line.trim().is_empty());
    let margin = shown.map(|line| indent(line)).min()?;
    let width = (last + 1).to_string().len();
    let mut code = String::new();
    for (at, line) in lines.iter().enumerate().take(last + 1).skip(first) {
        let mark = if at == index { '>' } else { ' ' };
        let line = line.get(margin..).unwrap_or_default();
        code += format!("{mark} {:width$}  {line}", at + 1).trim_end();
        code.push('\n');
    }
    Some(code)
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_quote_holds_nothing_of_the_tests_around_it() {
        let text = "class T:\n  def test_a(self):\n    a()\n\n  def test_b(self):\n    x = f(1)\n    same(x,\n      2)\n    b()\n";
        let expected = "  5  def test_b(self):\n  6    x = f(1)\n> 7    same(x,\n  8      2)\n";
        assert_eq!(quote(text, 6).unwrap(), expected);
        assert_eq!(quote("import a\nimport b\n", 1).unwrap(), "> 2  import b\n");
        assert_eq!(quote(text, 99), None);
    }
}
