//! Reads `vpl_evaluate.cases`, as the built-in evaluator of Moodle's VPL 4.4 does.

use std::iter::{Enumerate, Peekable};
use std::str::Lines;

use model::text::pattern;

use super::draft::Draft;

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

#[derive(Default)]
pub struct Test<'a> {
    pub title: &'a str,
    pub input: String,
    pub answers: Vec<String>,
    pub reduction: Option<&'a str>,
    pub exit_code: Option<f64>,
    pub fail_message: &'a str,
    pub program: &'a str,
    pub arguments: &'a str,
    pub variation: &'a str,
}

struct Reader<'a, 'd> {
    lines: Peekable<Enumerate<Lines<'a>>>,
    /// Takes the notes on lines that may not do what their author meant.
    draft: &'d mut Draft,
}

pub fn read<'a>(text: &'a str, draft: &mut Draft) -> Vec<Test<'a>> {
    let lines = text.lines().enumerate().peekable();
    let mut reader = Reader { lines, draft };
    let mut tests = Vec::new();
    let mut test = Test::default();
    let mut is_begun = false;
    let (mut input_end, mut output_end) = ("", "");
    while let Some((index, line)) = reader.lines.next() {
        let Some((key, value)) = key_and_value(line) else {
            continue;
        };
        let word = value.trim_ascii();
        match key.as_str() {
            "case" => {
                if is_begun {
                    tests.push(std::mem::take(&mut test));
                }
                test.title = word;
            }
            "input" => test.input += &reader.block(&key, value, input_end),
            "output" => test.answers.push(reader.block(&key, value, output_end)),
            "gradereduction" => test.reduction = Some(word),
            "expectedexitcode" => test.exit_code = Some(leading_number(word)),
            "failmessage" => test.fail_message = word,
            "programarguments" => test.arguments = word,
            "programtorun" => test.program = word,
            "variation" => test.variation = word,
            "inputend" => input_end = word,
            "outputend" => output_end = word,
            _ => reader.draft.note(format!(
                "Line {} is passed over, as VPL's built-in evaluator does not know it: {line}",
                index + 1
            )),
        }
        is_begun |= MAIN_KEYS.contains(&&*key);
    }
    if is_begun {
        tests.push(test);
    }
    tests
}

impl<'a> Reader<'a, '_> {
    /// The value of `key`, which begins with `first_line`. `end_mark` is empty where none is set.
    fn block(&mut self, key: &str, first_line: &'a str, end_mark: &str) -> String {
        if end_mark.is_empty() {
            return self.block_until_main_key(key, first_line);
        }
        let mut text = String::new();
        let later_lines = self.lines.by_ref().map(|(_, line)| line);
        for line in [first_line].into_iter().chain(later_lines) {
            if let Some((last, _)) = line.split_once(end_mark) {
                return text + last;
            }
            text.extend([line, "\n"]);
        }
        text
    }

    fn block_until_main_key(&mut self, key: &str, first_line: &str) -> String {
        let key_of = |line| key_and_value(line).unwrap_or_default().0;
        let belongs = |(_, line): &(usize, &'a str)| {
            let next_key = key_of(line);
            !MAIN_KEYS.contains(&&*next_key) || (key == "input" && next_key == "input")
        };
        let mut text = format!("{first_line}\n");
        while let Some((index, line)) = self.lines.next_if(belongs) {
            if OTHER_KEYS.contains(&&*key_of(line)) {
                self.draft.note(format!(
                    "As in VPL, line {} is part of the {key} above it; if it is meant as a setting, move it before `input=` and `output=`",
                    index + 1
                ));
            }
            text.extend([line, "\n"]);
        }
        text
    }
}

/// As C's `atof`.
pub fn leading_number(text: &str) -> f64 {
    let found = pattern!(r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?").find(text);
    found
        .and_then(|number| number.as_str().parse().ok())
        .unwrap_or(0.0)
}

/// Of a key, only the letters count.
fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once('=')?;
    let letters = key.chars().filter(char::is_ascii_alphabetic);
    Some((letters.collect::<String>().to_ascii_lowercase(), value))
}
