use super::testing::FakeCourse;
use super::*;
use crate::assignment::ProgramChoice;
use crate::intake::Upload;
use crate::model::Verdict::{self, *};

/// How the one case went, and how often it was run.
fn judged(settings: &str, deeds: &str) -> (Result<Judged, Obstacle>, usize) {
    let course = FakeCourse::new(settings, &[("1", deeds)]);
    let judged = course.with_judge(|judge| {
        let (bench, upload) = (
            &mut Bench::new(judge.sandbox),
            Upload::from_path(&course.program())?,
        );
        let files = Files::gather(&upload, &|_| false, judge.sandbox, bench.launcher()?)?;
        let plan =
            (judge.tools.planner).plan(&files.sources(None, &[]), &ProgramChoice::default())?;
        let program = judge
            .tools
            .build(&plan, bench.launcher()?)?
            .program
            .unwrap();
        judge.judge_case(&course.assignment.cases[0], &Attempt::solo(&program), bench)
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
}

#[test]
fn what_is_not_the_programs_doing_is_no_verdict() {
    assert!(matches!(
        judged("", "vanish").0,
        Err(Obstacle::Review(_, _))
    ));
    assert!(matches!(judged("", "break").0, Err(Obstacle::Fault(_))));
}

#[test]
fn a_missing_module_is_not_named_on_a_hidden_case() {
    let deeds = "complain ModuleNotFoundError: No module named 'secret', exit 1";
    let reason = |settings| judged(settings, deeds).0.unwrap_err().to_string();
    assert!(reason("").contains("secret"));
    assert!(!reason("hidden = true").contains("secret"));
}
