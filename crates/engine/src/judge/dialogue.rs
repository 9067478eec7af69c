//! Judges a dialogue between a program and an interactor.

use std::collections::VecDeque;
use std::io;

use anyhow::Result;
use model::text::excerpt;
use model::{DialogueLine, Verdict};
use sandbox::{Stall, Worker, converse, open_left_file};

use super::attempt::{Attempt, describe_run};
use super::blame::{blame, refuse_outside_limit};
use super::classify::{Requirements, waited};
use super::output::Output;
use super::protocol::{OUTPUT, Role, may_accept, read_verdict};
use super::shell::expose_ending;
use super::{Judged, Staff, failure_line};
use crate::assignment::{Case, Checker, Validator};

const SHOWN_LINES: usize = 12;
const FLUSH_HINT: &str =
    "flush the output after each line (`fflush(stdout)`, `std::endl`, `flush=True`)";

/// None if the case must be rerun alone.
pub fn judge_dialogue(
    case: &Case,
    interactor: &Validator,
    attempt: &Attempt<'_>,
    requirements: &Requirements,
    staff: &Staff<'_>,
    worker: &mut Worker<'_>,
) -> Result<Option<Judged>> {
    let (program_side, interactor_side) = worker.both()?;
    let job = attempt.prepare(
        case,
        program_side.folder(),
        requirements.bounds(),
        &staff.tools.planner,
    )?;
    let interactor_job =
        staff.validator_job(interactor, Role::Interactor, case, interactor_side)?;
    let has_failed = |facts: &_, stderr: &_| requirements.failure(facts, stderr).is_some();
    let has_rejected = |facts: &_, stderr: &_| !may_accept(interactor.protocol, facts, stderr);
    let mut dialogue = converse(
        (program_side, &job),
        (interactor_side, &interactor_job),
        &has_failed,
        &has_rejected,
    )?;
    let decision = read_verdict(
        interactor.protocol,
        Role::Interactor,
        &dialogue.interactor,
        &interactor_job,
    );
    let mut result = Output::new(None, staff.sandbox.scratch())?;
    if let Some(mut file) = open_left_file(&interactor_job.folder, OUTPUT) {
        io::copy(&mut file, &mut result)?;
    }
    program_side.empty_folder()?;
    interactor_side.empty_folder()?;
    expose_ending(&case.task, &mut dialogue.program.facts);
    let program = &dialogue.program;

    let decided_first = !decision.verdict.passed() && !dialogue.interactor_saw_end;
    let mut judged = match (
        dialogue.stall,
        requirements.failure(&program.facts, &program.stderr),
    ) {
        (Some(Stall::Deadlock), _) => Judged::saying(
            Verdict::TimeLimit,
            format!("the program and the interactor were both waiting to read; {FLUSH_HINT}"),
        ),
        (Some(Stall::ProgramWaited), _) => Judged::saying(
            Verdict::TimeLimit,
            format!("{}, and {FLUSH_HINT}", waited(job.bounds.wall)),
        ),
        (Some(Stall::InteractorWaited), _) => Judged::judge_error("the interactor hangs", None),
        (None, _) if decided_first => decision,
        (None, _) if requirements.deserves_rerun(&program.facts) => return Ok(None),
        (None, Some((verdict, message))) => Judged::saying(verdict, message),
        (None, None)
            if decision.verdict.passed()
                && !matches!(case.judging.checker, Checker::InteractorDecides) =>
        {
            let checked = staff.check(case, &result, false, worker)?;
            Judged {
                partial: checked
                    .partial
                    .or(decision.partial)
                    .filter(|_| checked.verdict.passed()),
                ..checked
            }
        }
        (None, None) => decision,
    };
    if !judged.verdict.passed() {
        judged.detail_mut().dialogue = last_lines(dialogue.transcript);
    }
    refuse_outside_limit(&judged, &dialogue.interactor)?;
    blame(
        &mut judged,
        program,
        &requirements.baseline.denied,
        case.hidden,
    )?;
    describe_run(&mut judged, program, requirements);
    failure_line::try_of_run(&mut judged, program, attempt, staff.tools, worker);
    Ok(Some(judged))
}

fn last_lines(transcript: VecDeque<(bool, u8)>) -> Vec<DialogueLine> {
    let transcript = Vec::from(transcript);
    let lines = transcript.chunk_by(|(speaker, byte), (next, _)| speaker == next && *byte != b'\n');
    let mut lines: Vec<DialogueLine> = (lines.rev().take(SHOWN_LINES))
        .map(|line| {
            let bytes: Vec<u8> = line.iter().map(|&(_, byte)| byte).collect();
            let shown = excerpt(bytes.trim_ascii_end(), 1, 100);
            DialogueLine {
                from_program: line[0].0,
                text: shown.text + if shown.cut { "…" } else { "" },
            }
        })
        .collect();
    lines.reverse();
    lines
}
