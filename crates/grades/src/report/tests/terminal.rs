//! What a terminal and a CI service show.

use model::Verdict::*;
use model::{Diagnostic, Points, ReportKind, Status};

use super::{read, rendered, sample, summary, written};
use crate::report::{
    write_github_annotations, write_github_summary, write_gradescope, write_summary,
};

#[test]
fn a_run_shows_each_failure_and_then_the_totals() {
    let report = sample::run(&[Accepted, WrongAnswer, TimeLimit, RuntimeError]);
    let expected = "\
Built: main.cpp (cpp)

WA   maze/2  the step from (3,3) to (3,4) goes through a closed door
     expected 1 │ (1,1)->(2,1)->(3,1)->(3,2)->(3,3)->(4,3)->(4,4)
     got      1 │ (1,1)->(2,1)->(3,1)->(3,2)->(3,3)->(3,4)->(4,4)
                                                      ^

TLE  maze/3  used more than 1 s of CPU time

RE   maze/4  crashed with a segmentation fault (SIGSEGV)
     main.cpp:41: write past the end of a heap array
     standard error
     │ visiting (1,1)
     │ visiting (2,1)

1 of 4 cases passed, 1 WA, 1 TLE, 1 RE
Score: 1 / 4
Slowest case: 1 s (maze/3)
Largest memory: 3.2 MB (maze/1)
";
    assert_eq!(summary(&report), expected);
    assert!(rendered(write_summary, &report).contains("\x1b[31m"));
}

#[test]
fn many_failures_are_no_flood_and_the_file_has_them_all() {
    let report = sample::run(&[WrongAnswer; 1000]);
    let text = summary(&report);
    assert!(text.lines().count() < 60, "{text}");
    assert!(text.contains("and 975 more, in report.txt"));
    assert!(read(&written(&report), "report.txt").contains("WA   maze/1000  the step"));
}

#[test]
fn a_compile_error_is_shown_once() {
    let mut report = sample::run(&[CompileError; 50]);
    report.submissions[0].builds[0].errors = sample::excerpt("main.cpp:7: expected ';'\n");
    let text = summary(&report);
    assert_eq!(text.matches("expected ';'").count(), 1);
    assert!(
        text.contains("CE   50 cases") && !text.contains("maze/"),
        "{text}"
    );
}

#[test]
fn a_class_starts_with_what_needs_a_person() {
    let text = summary(&sample::class());
    let mut rest = text.as_str();
    for part in [
        "1 student to review\n  1 student: the upload is damaged",
        "Éva Review (15): the archive is encrypted",
        "decisions.toml",
        "1 student with a zero\n  1 did not compile: =1+1 (14)\n",
        "mark still to give (`autograde mark`, or marks.csv), and so no final grade yet\n  Bo O'Sample_Jr (12)\n",
        "nothing handed in\n  Max Missing (16)",
        "out of 3: median 1, mean 1\n",
        "30-39%    2",
        "0-9%    1",
        "4 of 4  secret/3",
        "3 of 4  maze/2",
        "Everybody fails secret/3",
        "Identical sources\n  Ada Example (11), Bo O'Sample_Jr (12)",
        "stray.txt",
        "6 students: 4 graded, 1 to review, 1 missing",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part} in {text}"))
            .1;
    }
    assert_eq!(text.matches("Everybody").count(), 1);
}

#[test]
fn no_text_steers_a_terminal_or_a_ci_runner() {
    for kind in [ReportKind::Run, ReportKind::Class] {
        let report = sample::awkward(kind);
        assert!(!rendered(write_summary, &report).contains("\x1b[31m\0"));
        for text in [summary(&report), read(&written(&report), "report.txt")] {
            assert!(text.contains(r"\x1b[31m\x00"));
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
            assert!(!text.contains("##["), "{text}");
            assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
        }
    }
    let commands = rendered(write_github_annotations, &sample::awkward(ReportKind::Run));
    assert_eq!(commands.lines().count(), 1);
    assert!(!commands.contains("##[") && !commands.contains(['\r', '\x1b']));
}

#[test]
fn annotations_point_at_lines() {
    let mut report = sample::run(&[CompileError]);
    let student = &mut report.submissions[0];
    student.source_folder = Some("./hw,1/".into());
    student.findings = vec![sample::finding("no stack"); 20];
    student.builds[0].diagnostics.push(Diagnostic {
        file: "a:b.c".into(),
        line: 7,
        message: "100%\nwrong".into(),
    });
    let commands = rendered(write_github_annotations, &report);
    let commands: Vec<_> = commands.lines().collect();
    let expected = [
        "::error file=hw%2C1/a%3Ab.c,line=7,title=Compile error::100%25%0Awrong",
        "::error file=hw%2C1/main.cpp,line=3,title=Rule stl-containers::no stack",
    ];
    assert_eq!((&commands[..2], commands.len()), (&expected[..], 10));
}

#[test]
fn the_step_summary_is_bounded_and_holds_no_markup_of_a_student() {
    let text = rendered(write_github_summary, &sample::awkward(ReportKind::Run));
    assert!(!text.contains("<script") && text.matches("</pre>").count() == 1);
    // An empty line ends an HTML block other than `pre`, and Markdown would begin.
    let table = text.split_once("</pre>\n\n").unwrap().1;
    assert_eq!(table.trim_end().lines().count(), 1);

    let mut report = sample::run(&[WrongAnswer; 2000]);
    let long = ("\"".repeat(5000) + "\n").repeat(20);
    report.submissions[0].notes = vec![long.clone(); 30];
    for result in &mut report.submissions[0].cases[..200] {
        (result.name, result.message) = (long.clone(), Some(long.clone()));
    }
    assert!(rendered(write_github_summary, &report).len() < 1 << 20);
}

#[test]
fn gradescope_gets_plain_text_and_no_score_for_a_review() {
    let parse = |report: &_| -> serde_json::Value {
        serde_json::from_str(&rendered(write_gradescope, report)).unwrap()
    };
    let mut report = sample::run(&[Accepted, WrongAnswer]);
    report.submissions[0].score = Some(Points(0.5));
    let results = parse(&report);
    assert_eq!(results["score"], 0.5);
    assert_eq!(results["output_format"], "text");
    assert_eq!(results["tests"][0]["status"], "passed");
    assert_eq!(results["tests"][1]["max_score"], 1);
    assert!(
        results["tests"][1]["output"]
            .as_str()
            .unwrap()
            .contains("expected 1 │")
    );

    report.submissions[0].status = Status::Review;
    let results = parse(&report);
    assert!(results.get("score").is_none() && results["tests"][1].get("score").is_none());
    assert!(write_gradescope(&sample::class().redact(), &mut Vec::new()).is_err());
}
