//! Says where in the student's code a program was as it failed. That changes no verdict.
//!
//! The stack is that of the judged run itself. The sandbox walks a native one, and a runtime prints
//! its own, by itself or when the sandbox asks.

use std::collections::BTreeSet;

use anyhow::Result;
use model::log::OrLog;
use model::text::listed;
use model::{Place, STACK_OVERFLOW, Verdict, tally};
use sandbox::{Ending, Launcher, Run, Worker, without_scratch_paths};

use super::native_stack::{self, NativeStacks};
use super::{Attempt, Judged};
use crate::languages::exits::exits_with;
use crate::languages::stacks::{Call, Stack, stacks};
use crate::languages::traces::{cell_line, file_meant};
use crate::toolchain::{Plan, Program, Tools};

const MAX_TRACE: usize = 5;
/// Python prints no more of one line in a row.
const REPEATS_IN_OVERFLOW: usize = 3;
/// A stack this deep is taken to be what has used the memory.
const REPEATS_IN_DEEP_STACK: usize = 40;
/// Lines of a loop that lie so close are named as one range.
const MAX_GAP_LINES: u32 = 3;

/// For a run that has crashed or was stopped. Returns its stacks, which may hold the staff's calls.
pub fn of_run(
    judged: &mut Judged,
    run: &Run,
    attempt: &Attempt<'_>,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<Vec<Stack>> {
    use Verdict::{MemoryLimit, OutputLimit, RuntimeError, TimeLimit};
    let has_place = matches!(
        judged.verdict,
        RuntimeError | TimeLimit | MemoryLimit | OutputLimit
    );
    let Some(plan) = attempt
        .program
        .plan()
        .filter(|_| has_place && attempt.finds_lines)
    else {
        return Ok(Vec::new());
    };
    let mut native = NativeStacks::default();
    // A Rust panic prints its line, and has left its stack by the time that it exits.
    let has_told = matches!(run.facts.ending, Ending::Exited(_)) && !judged.frames.is_empty();
    if !has_told {
        native = native_stack::read(&run.facts, attempt.program, tools, launcher)?;
    }
    let mut all = native.stacks;
    all.extend(printed_stacks(&run.last_words));
    if has_overflowed(judged, attempt.program) {
        all.extend(printed_stacks(&run.stderr.head));
    }
    add_stack(judged, &all, attempt.program);

    let cycle = own_calls(&native.cycle, plan);
    let stack = first_own_stack(&all, plan);
    if let Some((start, words)) = loop_in_words(&cycle, &stack) {
        let detail = judged.detail_mut();
        detail
            .trace
            .retain(|place| !cycle.iter().any(|call| call.place == *place));
        detail.trace.insert(0, start);
        detail.activity = Some(words);
    } else if run.facts.stop.is_some()
        && let Some(call) = stack.first()
    {
        let words = match call.function.as_str() {
            "" => "the program was here when it was stopped".to_owned(),
            name => format!("the program was here, in `{name}`, when it was stopped"),
        };
        judged.detail_mut().activity.get_or_insert(words);
    }
    Ok(all)
}

/// The same, for a run whose verdict stands even if this fails.
pub fn try_of_run(
    judged: &mut Judged,
    run: &Run,
    attempt: &Attempt<'_>,
    tools: &Tools<'_>,
    worker: &mut Worker<'_>,
) {
    worker
        .launcher()
        .and_then(|launcher| of_run(judged, run, attempt, tools, launcher))
        .inspect_err(|_| worker.reset())
        .or_log("find the lines of a stack");
}

/// For a program that has ended by itself with a failing status, and has left no trace.
pub fn of_exit(judged: &mut Judged, run: &Run, attempt: &Attempt<'_>) {
    let (Ending::Exited(status @ 1..), Verdict::RuntimeError) = (run.facts.ending, judged.verdict)
    else {
        return;
    };
    let uncaught = attempt
        .program
        .crash_messages()
        .map_or(&[][..], |messages| messages.uncaught);
    let has_died = !judged.frames.is_empty() || uncaught.iter().any(|sign| run.stderr.holds(sign));
    if !attempt.finds_lines || has_died {
        return;
    }
    let detail = judged.detail_mut();
    let mut exits = Vec::from_iter(detail.trace.first().cloned());
    if exits.is_empty() {
        exits = exits_with(status, attempt.program.code());
        detail.trace.extend(exits.first().cloned());
    }
    detail.activity = match &exits[..] {
        [] => None,
        [_] => Some(format!("the program ends here, with exit status {status}")),
        [_, others @ ..] => Some(format!(
            "the program ends with exit status {status}, here or at {}",
            listed(others.iter().map(Place::to_string))
        )),
    };
}

pub fn printed_stacks(text: &[u8]) -> Vec<Stack> {
    stacks(&without_scratch_paths(&String::from_utf8_lossy(text)))
}

/// Takes the first of `stacks` that has calls of the student's, and names a runaway recursion.
pub fn add_stack(judged: &mut Judged, stacks: &[Stack], program: &Program) {
    let Some(plan) = program.plan() else { return };
    let mut calls = first_own_stack(stacks, plan);
    if calls.is_empty() {
        return;
    }
    let min_repeats = if has_overflowed(judged, program) {
        Some(REPEATS_IN_OVERFLOW)
    } else {
        (judged.verdict == Verdict::MemoryLimit).then_some(REPEATS_IN_DEEP_STACK)
    };
    let detail = judged.detail_mut();
    if let Some(min_repeats) = min_repeats
        && let Some((start, words)) = recursion_in_words(&calls, min_repeats)
    {
        calls = vec![start];
        detail.activity = Some(words);
    }
    for Call { place, .. } in calls {
        if detail.trace.len() < MAX_TRACE && !detail.trace.contains(&place) {
            detail.trace.push(place);
        }
    }
}

fn has_overflowed(judged: &Judged, program: &Program) -> bool {
    let message = format!("\n{}", judged.message.as_deref().unwrap_or_default());
    let signs = program
        .crash_messages()
        .map_or(&[][..], |messages| messages.out_of_stack);
    message.contains(STACK_OVERFLOW) || signs.iter().any(|sign| message.contains(sign))
}

fn first_own_stack(stacks: &[Stack], plan: &Plan) -> Stack {
    let mut own = stacks.iter().map(|stack| own_calls(stack, plan));
    own.find(|calls| !calls.is_empty()).unwrap_or_default()
}

/// Those in the student's files, by the names that these have in the plan.
fn own_calls(stack: &[Call], plan: &Plan) -> Stack {
    let names = plan.file_names();
    let mut own = Vec::new();
    for mut call in stack.iter().cloned() {
        let cell = cell_line(&call.place);
        let path = cell.map_or(call.place.file.as_str(), |(notebook, _)| notebook);
        let Some(file) = file_meant(path, &names).filter(|file| !plan.is_supplied(file)) else {
            continue;
        };
        if cell.is_none() {
            call.place.file = file.to_owned();
        }
        // A macro of a hidden file can name a function.
        if plan.has_hidden_files()
            && plan
                .language()
                .is_some_and(|it| it.definition.has_headers())
        {
            call.function.clear();
        }
        own.push(call);
    }
    own
}

/// The first line that calls again, and the functions that go round.
fn recursion_in_words(calls: &[Call], min_repeats: usize) -> Option<(Call, String)> {
    let by_name = tally(calls.iter().map(|call| &call.function));
    let by_place = tally(calls.iter().map(|call| &call.place));
    let repeats = |call: &Call| match call.function.as_str() {
        // Only its line tells one nameless function from another.
        "" => by_place[&call.place],
        _ => by_name[&call.function],
    };
    let repeated = Vec::from_iter(calls.iter().filter(|call| repeats(call) >= min_repeats));
    // Where the stack happens to end must not decide among the calls of one cycle.
    let start = repeated
        .iter()
        .min_by_key(|call| (by_place[&call.place] == 1, &call.place))?;
    let named = repeated.iter().filter(|call| !call.function.is_empty());
    let names = BTreeSet::from_iter(named.map(|call| format!("`{}`", call.function)));
    let who = match names.len() {
        0 => "this function calls itself".to_owned(),
        1 => format!("{} calls itself", listed(names)),
        _ => format!("{} call each other", listed(names)),
    };
    let words = format!("{who} too deeply; look for a base case that is never reached");
    Some(((*start).clone(), words))
}

/// The loop's first line, and words such as `the program repeats lines 14 to 16 for ever`.
fn loop_in_words(cycle: &[Call], stack: &[Call]) -> Option<(Place, String)> {
    let places = BTreeSet::from_iter(cycle.iter().map(|call| &call.place));
    // The loop is in the outermost function that goes round, and that may call into other files.
    let on_stack = stack.iter().map(|call| &call.place);
    let outermost = on_stack.rev().find(|place| places.contains(place));
    let file = &outermost.or(places.last().copied())?.file;
    let in_file = places.iter().filter(|place| place.file == *file);
    let lines: Vec<u32> = in_file.map(|place| place.line).collect();
    let ranges: Vec<&[u32]> = lines
        .chunk_by(|line, next| next - line <= MAX_GAP_LINES)
        .collect();
    let in_words = ranges.iter().map(|range| match range {
        [first, .., last] => format!("{first} to {last}"),
        _ => range[0].to_string(),
    });
    let noun = if lines.len() > 1 { "lines" } else { "line" };
    let words = format!("the program repeats {noun} {} for ever", listed(in_words));
    // The functions that a loop calls mostly stand above it.
    let (file, line) = (file.clone(), ranges.last()?[0]);
    Some((Place { file, line }, words))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(file: &str, line: u32) -> Call {
        let file = file.to_owned();
        Call::new(Place { file, line }, "")
    }

    #[test]
    fn nameless_functions_recur_only_at_one_line() {
        let nested = [3, 7, 11].map(|line| call("a.cpp", line));
        assert_eq!(recursion_in_words(&nested, REPEATS_IN_OVERFLOW), None);
        let recurring = [2, 3, 3, 3, 11].map(|line| call("a.cpp", line));
        let (start, _) = recursion_in_words(&recurring, REPEATS_IN_OVERFLOW).unwrap();
        assert_eq!(start.place.line, 3);
    }

    #[test]
    fn a_loop_is_in_the_file_that_calls_the_others() {
        let cycle = [call("main.c", 5), call("main.c", 6), call("util.c", 2)];
        let stack = [call("util.c", 2), call("main.c", 6), call("start.c", 9)];
        let (start, words) = loop_in_words(&cycle, &stack).unwrap();
        assert_eq!(start.to_string(), "main.c:5");
        assert_eq!(words, "the program repeats lines 5 to 6 for ever");
    }
}
