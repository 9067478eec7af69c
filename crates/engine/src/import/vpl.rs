//! `vpl_evaluate.cases`, as the built-in evaluator of Moodle's VPL 4.4 reads it.

use anyhow::{Result, ensure};
use model::text::pattern;
use toml::Table;

use super::draft::{Draft, usable};
use super::settings_text::{number, set};
use crate::compare::{Borrowed, NEXT_VPL_ANSWER};

const DEFAULT_MAX_GRADE: f64 = 10.0;
/// VPL's programs write to a terminal, which mixes the two streams.
const BOTH_STREAMS: &str = "{program} 2>&1";
/// Their lines end an input or output. Any other line is part of it.
const MAIN_KEYS: [&str; 4] = ["case", "input", "output", "gradereduction"];
const OTHER_KEYS: [&str; 7] = [
    "expectedexitcode",
    "failmessage",
    "inputend",
    "outputend",
    "programarguments",
    "programtorun",
    "variation",
];

/// What VPL keeps in the activity's settings, and not in the file.
#[derive(Default, PartialEq)]
pub struct Activity {
    pub max_grade: Option<f64>,
    pub variation: Option<String>,
}

#[derive(Default)]
struct Test<'a> {
    title: &'a str,
    input: String,
    answers: Vec<String>,
    reduction: Option<&'a str>,
    exit_code: Option<f64>,
    fail_message: &'a str,
    program: &'a str,
    arguments: &'a str,
    variation: &'a str,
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
    let chosen = activity.variation.as_deref().unwrap_or_default().trim();
    let is_chosen = |it: &Test<'_>| it.variation.eq_ignore_ascii_case(chosen);
    ensure!(
        chosen.is_empty() || tests.iter().any(is_chosen),
        "no case has the variation {chosen:?}; mend --variation"
    );
    for test in tests.extract_if(.., |it| !it.variation.is_empty() && !is_chosen(it)) {
        if chosen.is_empty() {
            let reason = format!(
                "it is for one variation; pass --variation {}",
                test.variation
            );
            draft.leave_out(test.title, &reason);
        }
    }

    let cost = |test: &Test<'_>| match test.reduction {
        Some(typed) if typed.ends_with('%') => max * leading_number(typed) / 100.0,
        Some(typed) => leading_number(typed),
        None => max / tests.len() as f64,
    };
    let costs: Vec<_> = tests.iter().map(|it| cost(it).clamp(0.0, max)).collect();
    let total: f64 = costs.iter().sum();
    let is_all_or_nothing = costs.len() > 1 && costs.iter().all(|it| *it == max);
    let is_over = total > max * (1.0 + 1e-9);
    let is_even = tests.iter().all(|it| it.reduction.is_none());
    // Rounding the running sum keeps the total.
    let (scale, mut paid) = (if is_over { max / total } else { 1.0 }, 0.0);
    for (test, cost) in tests.iter().zip(&costs) {
        let points = rounded(rounded(paid + cost * scale) - rounded(paid));
        paid += cost * scale;
        let name = draft.name(test.title);
        match case(test, &name, &mut draft) {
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
    if is_all_or_nothing || is_even {
        let mut group = toml::toml! { name = "tests" cases = "*" };
        if is_even {
            set(
                &mut group,
                "points",
                number(rounded(max * kept as f64 / tests.len() as f64)),
            );
        } else {
            set(&mut group, "points", number(max));
            set(&mut group, "scoring", "all");
        }
        draft.settings.tables.insert(0, ("group", group));
    } else if is_over {
        draft.note(format!(
            "The grade reductions add up to {}, and VPL takes them off {max} until nothing is left. Here each case earns its share of {max}, so a failure costs less",
            number(rounded(total))
        ));
    } else if kept > 0 && rounded(total) < rounded(max) {
        let mut table = toml::toml! { command = ": {program}" checker = "none" };
        let (name, rest) = (
            draft.name("compiles"),
            number(rounded(max - rounded(total))),
        );
        draft.note(format!(
            "The grade reductions leave {rest} of {max} to any program that compiles: that is the case {name:?}"
        ));
        set(&mut table, "name", name);
        set(&mut table, "points", rest);
        draft.settings.tables.push(("case", table));
    }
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
    if test.answers.iter().any(|it| it.contains(NEXT_VPL_ANSWER)) {
        return Err("a line of its answer starts with `output=`; write a [[case]] for it".into());
    }
    let mut table = Table::new();
    let mut answers = test.answers.clone();
    let command = match test.exit_code.map(|it| u8::try_from(it as i64)) {
        Some(Err(_)) => return Err("its exit code is not from 0 to 255; mend it".into()),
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
            Vec::from_iter(answers.iter().map(|it| it.trim_ascii())).join(NEXT_VPL_ANSWER);
        usable(Borrowed::Vpl, &expected)?;
        set(&mut table, "expected", expected);
    }
    if !test.input.is_empty() {
        set(&mut table, "input", &*test.input);
    }
    if !test.arguments.is_empty() {
        // A quote counts only at the start of an argument, and nothing is escaped.
        let words = pattern!(r#""([^"]*)"?|'([^']*)'?|([^ ]+)"#).captures_iter(test.arguments);
        let words = words.filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str()));
        set(&mut table, "args", Vec::from_iter(words));
    }
    if !test.fail_message.is_empty() {
        draft.note("A fail message is not shown. In VPL it stands in place of the input and the answer, so such a case is `hidden`");
        set(&mut table, "hidden", true);
    }
    Ok(table)
}

/// As C's `atof`.
fn leading_number(text: &str) -> f64 {
    let found = pattern!(r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?").find(text);
    found.and_then(|it| it.as_str().parse().ok()).unwrap_or(0.0)
}

/// Of a key, only the letters count.
fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once('=')?;
    let letters = key.chars().filter(char::is_ascii_alphabetic);
    Some((letters.collect::<String>().to_ascii_lowercase(), value))
}

fn read<'a>(text: &'a str, draft: &mut Draft) -> Vec<Test<'a>> {
    let (mut tests, mut test, mut is_begun) = (Vec::new(), Test::default(), false);
    let (mut input_end, mut output_end) = ("", "");
    let mut lines = (1..).zip(text.lines()).peekable();
    while let Some((at, line)) = lines.next() {
        let Some((key, value)) = key_and_value(line) else {
            continue;
        };
        // The lines from here to the end mark or, where none is set, to the next main key.
        let mut block = |end: &str| {
            let (mut text, mut line) = (String::new(), value);
            loop {
                if let Some((last, _)) = line.split_once(end).filter(|_| !end.is_empty()) {
                    return text + last;
                }
                text.extend([line, "\n"]);
                let key_of = |line| key_and_value(line).unwrap_or_default().0;
                let ends = |it: String| MAIN_KEYS.contains(&&*it) && (it != "input" || key != it);
                let goes_on = |it: &(usize, &'a str)| !end.is_empty() || !ends(key_of(it.1));
                let Some((at, next)) = lines.next_if(goes_on) else {
                    return text;
                };
                if end.is_empty() && OTHER_KEYS.contains(&&*key_of(next)) {
                    draft.note(format!(
                        "As in VPL, line {at} is part of the {key} above it; if it is meant as a setting, move it before `input=` and `output=`"
                    ));
                }
                line = next;
            }
        };
        let word = value.trim_ascii();
        match key.as_str() {
            "case" if is_begun => tests.push(std::mem::take(&mut test)),
            "case" => {}
            "input" => test.input += &block(input_end),
            "output" => test.answers.push(block(output_end)),
            "gradereduction" => test.reduction = Some(word),
            "expectedexitcode" => test.exit_code = Some(leading_number(word)),
            "failmessage" => test.fail_message = word,
            "programarguments" => test.arguments = word,
            "programtorun" => test.program = word,
            "variation" => test.variation = word,
            "inputend" => input_end = word,
            "outputend" => output_end = word,
            _ => draft.note(format!(
                "Line {at} is passed over, as VPL's built-in evaluator does not know it: {line}"
            )),
        }
        if key == "case" {
            test.title = word;
        }
        is_begun |= MAIN_KEYS.contains(&&*key);
    }
    tests.extend(is_begun.then_some(test));
    tests
}
