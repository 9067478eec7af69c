use model::Cause;
use model::Verdict::{self, *};

use super::testing::FakeCourse;
use super::*;
use crate::assignment::ProgramChoice;
use crate::intake::Upload;

/// How the one case went, and how often it was run.
fn judged(settings: &str, deeds: &str) -> (Result<Judged>, usize) {
    let course = FakeCourse::new(settings, &[("1", deeds)]);
    let judged = course.with_judge(|judge| {
        let (worker, upload) = (
            &mut Worker::new(judge.sandbox),
            Upload::from_path(&course.program())?,
        );
        let files = Files::gather(&upload, &|_| false, judge.sandbox, worker.launcher()?)?;
        let plan =
            (judge.tools.planner).plan(&files.sources(None, &[]), &ProgramChoice::default())?;
        let program = judge
            .tools
            .build(&plan, worker.launcher()?)?
            .program
            .unwrap();
        let (case, alone) = (
            &course.assignment.cases[0],
            Attempt {
                may_rerun: true,
                ..Attempt::solo(&program)
            },
        );
        match judge.try_case(
            case,
            &Attempt {
                is_alone: false,
                ..alone
            },
            worker,
        )? {
            Some(judged) => Ok(judged),
            None => judge.judge_case(case, &alone, worker),
        }
    });
    (judged, course.runs().len())
}

fn verdict(deeds: &str) -> Verdict {
    judged("", deeds).0.unwrap().verdict
}

#[test]
fn each_fact_gives_its_verdict() {
    for (deeds, wanted) in [
        ("print ok", Accepted),
        ("print ok, compute 1000, hold 32", Accepted),
        ("print no", WrongAnswer),
        ("print ok, exit 3", RuntimeError),
        ("print ok, crash", RuntimeError),
        ("print ok, hold 33", MemoryLimit),
        ("print ok, compute 5000", TimeLimit),
        ("print ok, wait", TimeLimit),
        ("print ok, flood", OutputLimit),
    ] {
        assert_eq!(verdict(deeds), wanted, "{deeds}");
    }
}

#[test]
fn of_several_failures_the_documented_one_is_given() {
    assert_eq!(verdict("flood, hold 99, compute 5000, crash"), OutputLimit);
    assert_eq!(verdict("hold 99, compute 5000, crash"), MemoryLimit);
    assert_eq!(verdict("compute 5000, crash"), TimeLimit);
}

#[test]
fn a_runtimes_last_words_count_only_when_it_dies() {
    assert_eq!(verdict("complain MemoryError, exit 1"), MemoryLimit);
    assert_eq!(verdict("complain std::bad_alloc, crash"), MemoryLimit);
    assert_eq!(verdict("complain MemoryError, print ok"), Accepted);
    let deep = judged("", "complain RecursionError, exit 1").0.unwrap();
    assert!(deep.message.unwrap().contains("stack overflow"));
}

#[test]
fn only_a_run_within_the_margin_is_repeated_alone() {
    for (deeds, wanted) in [
        ("print ok, compute 900, share", (Accepted, 2)),
        ("print ok, compute 1100", (TimeLimit, 2)),
        ("print ok, compute 2100", (TimeLimit, 1)),
        ("print ok, compute 400, share", (Accepted, 1)),
        ("starve", (JudgeError, 2)),
    ] {
        let (judged, runs) = judged("", deeds);
        assert_eq!((judged.unwrap().verdict, runs), wanted, "{deeds}");
    }
}

#[test]
fn the_wanted_exit_status_is_the_only_right_one() {
    let verdict = |deeds| judged("exit_status = 2", deeds).0.unwrap().verdict;
    assert_eq!(verdict("print ok, exit 2"), Accepted);
    assert_eq!(verdict("print ok"), RuntimeError);
    assert_eq!(
        verdict("print ok, complain goroutine 1 [running]:, exit 2"),
        RuntimeError
    );
    assert_eq!(
        verdict("print ok, complain no goroutine here, exit 2"),
        Accepted
    );
}

#[test]
fn the_machines_fault_is_no_verdict_unless_the_case_is_passed() {
    for deeds in ["break", "kill", "fill, print no", "fill, crash"] {
        assert!(judged("", deeds).0.is_err(), "{deeds}");
    }
    assert_eq!(verdict("fill, print ok"), Accepted);
}

#[test]
fn only_a_failure_after_a_harmless_denial_is_in_doubt() {
    for (deeds, cause, notes) in [
        ("print no", None, 0),
        ("open /etc/hosts, print ok", None, 0),
        ("open /etc/hosts, print no", Some(Cause::Denied), 0),
        ("open /etc/hosts, compute 5000", Some(Cause::Denied), 0),
        ("pry /course/1.out, print no", None, 1),
        ("pry /course/1.out, print ok", None, 1),
        ("vanish", Some(Cause::NotInstalled), 0),
    ] {
        let judged = judged("", deeds).0.unwrap();
        assert_eq!(judged.is_final(), cause.is_none(), "{deeds}");
        assert_eq!(judged.doubt.map(|it| it.cause), cause, "{deeds}");
        assert_eq!(judged.staff_notes.len(), notes, "{deeds}");
    }
}

#[test]
fn a_program_that_was_stopped_shows_what_was_in_its_buffer() {
    let output = |deeds| {
        judged("", deeds)
            .0
            .unwrap()
            .detail
            .unwrap()
            .output
            .clone()
            .unwrap()
            .text
    };
    assert_eq!(output("print a, buffer b, crash"), "a\nb\n");
    assert_eq!(output("print a, buffer b, compute 5000"), "a\nb\n");
    assert_eq!(output("buffer other, print a, crash"), "a\n");
    assert_eq!(verdict("buffer ok, wait"), TimeLimit);
}

#[test]
fn a_doubt_quotes_nothing_of_a_hidden_case() {
    let deeds = "complain ModuleNotFoundError: No module named 'secret', exit 1";
    let reason = |settings| judged(settings, deeds).0.unwrap().doubt.unwrap().reason;
    assert!(reason("").contains("secret"));
    assert!(!reason("hidden = true").contains("secret"));
}
