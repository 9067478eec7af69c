//! Turns the tests of Moodle's Virtual Programming Lab (VPL) into cases.

use anyhow::{Result, ensure};
use model::text::pattern;
use toml::Table;

use super::draft::{Draft, usable};
use super::settings_text::{number, set};
use super::vpl_file::{Test, leading_number, read};
use crate::compare::{ForeignChecker, NEXT_VPL_ANSWER};

const DEFAULT_MAX_GRADE: f64 = 10.0;
/// VPL's programs write to a terminal, which mixes the two streams.
const BOTH_STREAMS: &str = "{program} 2>&1";

/// What VPL keeps in the activity's settings, and not in the file.
#[derive(Default, PartialEq)]
pub struct Activity {
    pub max_grade: Option<f64>,
    pub variation: Option<String>,
}

pub fn convert(text: &str, activity: &Activity) -> Result<Draft> {
    let mut draft = Draft::default();
    let text = text.replace('\r', "");
    let mut tests = read(&text, &mut draft);
    ensure!(
        !tests.is_empty(),
        "it has no `case=` line, and is not GitHub Classroom's either; name a vpl_evaluate.cases, an autograding.json or a classroom.yml"
    );
    let max = activity.max_grade.unwrap_or(DEFAULT_MAX_GRADE);
    ensure!(
        max > 0.0 && max <= 1e6,
        "--max-grade is {max}; give the activity's maximum grade, like 100"
    );
    let variation = activity.variation.as_deref().unwrap_or_default().trim();
    keep_variation(&mut tests, variation, &mut draft)?;
    add_cases(&tests, max, &mut draft);

    set(&mut draft.settings.top, "output_limit", "256KB");
    if activity.max_grade.is_none() {
        draft.note(format!(
            "The maximum grade is not in the file, and is taken as {max}; --max-grade gives another"
        ));
    }
    draft.note("The activity's limits, scripts and files are not in the file; set `time_limit`, `memory_limit`, `files` and `build_files` if it has any");
    draft.note("VPL also passes a program if what it prints after the last line of input was sent is right, which depends on timing. Here the whole output counts");
    Ok(draft)
}

/// Keeps the tests that are for every variation, or for the chosen one.
fn keep_variation(tests: &mut Vec<Test<'_>>, chosen: &str, draft: &mut Draft) -> Result<()> {
    let is_chosen = |test: &Test<'_>| test.variation.eq_ignore_ascii_case(chosen);
    ensure!(
        chosen.is_empty() || tests.iter().any(is_chosen),
        "no case has the variation {chosen:?}; fix --variation"
    );
    for test in tests.extract_if(.., |test| !test.variation.is_empty() && !is_chosen(test)) {
        if chosen.is_empty() {
            let reason = format!(
                "it is for one variation; pass --variation {}",
                test.variation
            );
            draft.leave_out(test.title, &reason);
        }
    }
    Ok(())
}

/// VPL takes each failed test's reduction off the maximum grade. Here passed cases earn points.
fn add_cases(tests: &[Test<'_>], max: f64, draft: &mut Draft) {
    let reduction_of = |test: &Test<'_>| match test.reduction {
        Some(typed) if typed.ends_with('%') => max * leading_number(typed) / 100.0,
        Some(typed) => leading_number(typed),
        None => max / tests.len() as f64,
    };
    let reductions: Vec<f64> = tests
        .iter()
        .map(|test| reduction_of(test).clamp(0.0, max))
        .collect();
    let total: f64 = reductions.iter().sum();
    let is_even = tests.iter().all(|test| test.reduction.is_none());
    let is_all_or_nothing = tests.len() > 1 && reductions.iter().all(|&reduction| reduction == max);
    let is_over_max = total > max * (1.0 + 1e-9);
    let scale = if is_over_max { max / total } else { 1.0 };

    let mut running_sum = 0.0;
    for (test, reduction) in tests.iter().zip(reductions) {
        // Rounding the running sum keeps the total.
        let before = rounded(running_sum);
        running_sum += reduction * scale;
        let points = rounded(rounded(running_sum) - before);
        let name = draft.name(test.title);
        match case(test, &name, draft) {
            Ok(mut table) => {
                set(&mut table, "name", name);
                if !is_all_or_nothing && !is_even {
                    set(&mut table, "points", number(points));
                }
                draft.settings.tables.push(("case", table));
            }
            Err(reason) => draft.leave_out(&name, &reason),
        }
    }

    let kept = draft.settings.tables.len();
    let mut group = toml::toml! { name = "tests" cases = "*" };
    if is_even {
        let points = rounded(max * kept as f64 / tests.len() as f64);
        set(&mut group, "points", number(points));
        draft.settings.tables.insert(0, ("group", group));
    } else if is_all_or_nothing {
        set(&mut group, "points", number(max));
        set(&mut group, "scoring", "all");
        draft.settings.tables.insert(0, ("group", group));
    } else if is_over_max {
        draft.note(format!(
            "The grade reductions add up to {}, and VPL takes them off {max} until nothing is left. Here each case earns its share of {max}, so a failure costs less",
            number(rounded(total))
        ));
    } else if kept > 0 && rounded(total) < rounded(max) {
        add_case_for_compiling(max - rounded(total), max, draft);
    }
}

fn add_case_for_compiling(points: f64, max: f64, draft: &mut Draft) {
    let name = draft.name("compiles");
    let points = number(rounded(points));
    draft.note(format!(
        "The grade reductions leave {points} of {max} to any program that compiles: that is the case {name:?}"
    ));
    let mut table = toml::toml! { command = ": {program}" checker = "none" };
    set(&mut table, "name", name);
    set(&mut table, "points", points);
    draft.settings.tables.push(("case", table));
}

/// To a thousandth, which is finer than VPL shows a grade.
fn rounded(points: f64) -> f64 {
    (points * 1000.0).round() / 1000.0
}

/// The keys of one `[[case]]`, or why there can be none.
fn case(test: &Test<'_>, name: &str, draft: &mut Draft) -> Result<Table, String> {
    if !["", "vpl_test", "./vpl_test"].contains(&test.program) {
        return Err(format!(
            "it runs {:?} in place of the student's program; write a [[case]] with a `command`, or a [[check]]",
            test.program
        ));
    }
    if test
        .answers
        .iter()
        .any(|answer| answer.contains(NEXT_VPL_ANSWER))
    {
        return Err("a line of its answer starts with `output=`; write a [[case]] for it".into());
    }
    let mut table = Table::new();
    let mut answers = test.answers.clone();
    let command = match test.exit_code.map(|code| u8::try_from(code as i64)) {
        Some(Err(_)) => return Err("its exit code is not from 0 to 255; fix it".into()),
        None if answers.is_empty() => {
            return Err("it has no output and no exit code, so nothing passes it".into());
        }
        None => format!("{BOTH_STREAMS} || true"),
        Some(Ok(code)) if answers.is_empty() => {
            set(&mut table, "exit_status", code);
            BOTH_STREAMS.to_owned()
        }
        Some(Ok(code)) => {
            draft.note(format!(
                "As in VPL, {name:?} passes by its output or by its exit code. To ask for both, set command = \"{{program}}\" and exit_status = {code}"
            ));
            answers.push(format!("*\"exit code {code}\""));
            format!("{BOTH_STREAMS}; test $? != {code} || echo exit code {code}")
        }
    };
    set(&mut table, "command", command);
    let checker = if answers.is_empty() { "none" } else { "vpl" };
    set(&mut table, "checker", checker);
    if !answers.is_empty() {
        let expected =
            Vec::from_iter(answers.iter().map(|answer| answer.trim_ascii())).join(NEXT_VPL_ANSWER);
        usable(ForeignChecker::Vpl, &expected)?;
        set(&mut table, "expected", expected);
    }
    if !test.input.is_empty() {
        set(&mut table, "input", &*test.input);
    }
    if !test.arguments.is_empty() {
        // A quote counts only at the start of an argument, and nothing is escaped.
        let words = pattern!(r#""([^"]*)"?|'([^']*)'?|([^ ]+)"#).captures_iter(test.arguments);
        let words =
            words.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()));
        set(&mut table, "args", Vec::from_iter(words));
    }
    if !test.fail_message.is_empty() {
        draft.note("A fail message is not shown. In VPL it takes the place of the input and the answer, so such a case is `hidden`");
        set(&mut table, "hidden", true);
    }
    Ok(table)
}
