//! Invented reports.

use std::sync::Arc;
use std::time::Duration;

use model::Verdict::*;
use model::*;

/// Stands wherever students may not look.
pub const SECRET: &str = "SECRET";
pub const AWKWARD: &str = "::error::x\n  ::stop-commands::y ##[error]z \x1b[31m\0 ]]> \"'></pre><script>alert(1)</script> \u{ffff}\r::warning::w\n\n![i](x)";

/// Everybody's `main.cpp`.
pub fn source() -> String {
    let lines = (2..100).map(|number| format!("int line{number} = {number};\n"));
    format!(
        "// </div><script>alert(1)</script>\n{}",
        String::from_iter(lines)
    )
}

pub fn excerpt(text: &str) -> Option<Excerpt> {
    Some(Excerpt {
        text: text.into(),
        cut: false,
    })
}

pub fn case(name: &str) -> CaseInfo {
    let hidden = name.starts_with("secret/");
    CaseInfo {
        name: name.into(),
        full_name: None,
        group: None,
        hidden,
        released: false,
        extra_credit: false,
        visibility: Default::default(),
        max_score: Points(1.0),
        limits: Some(Limits {
            time: Duration::from_secs(1),
            memory: Bytes::mib(32),
            output: Bytes::mib(8),
        }),
        input: excerpt(if hidden {
            SECRET
        } else {
            "4 4\n12 11 12 13\n5 9 2 4\n1 0 12 5\n7 7 3 2\n"
        }),
    }
}

pub fn line(number: u64, text: &str, changed: &[(u32, u32)]) -> Option<DiffLine> {
    Some(DiffLine {
        number,
        text: text.into(),
        changed: changed.to_vec(),
    })
}

pub fn door_maze() -> MazePicture {
    MazePicture {
        maze_rows: 4,
        maze_columns: 4,
        origin: (1, 1),
        rows: ["cbcd", "5924", "10c5", "7732"].map(String::from).into(),
        start: (1, 1),
        exit: (4, 4),
        student_marks: Vec::new(),
        student_route: vec![vec![(1, 1), (2, 1), (3, 1), (3, 2), (3, 3), (3, 4), (4, 4)]],
        right_route: vec![vec![(1, 1), (2, 1), (3, 1), (3, 2), (3, 3), (4, 3), (4, 4)]],
        faults: vec![(3, 4)],
        fault_label: None,
    }
}

pub fn result(case: &CaseInfo, verdict: Verdict) -> CaseResult {
    let (message, mut detail) = match verdict {
        WrongAnswer => (
            "the step from (3,3) to (3,4) goes through a closed door",
            Some(Detail {
                diff: Some(Diff {
                    rows: vec![DiffRow {
                        differs: true,
                        expected: line(
                            1,
                            "(1,1)->(2,1)->(3,1)->(3,2)->(3,3)->(4,3)->(4,4)",
                            &[(36, 39)],
                        ),
                        actual: line(
                            1,
                            "(1,1)->(2,1)->(3,1)->(3,2)->(3,3)->(3,4)->(4,4)",
                            &[(36, 39)],
                        ),
                    }],
                }),
                output_digest: Some("d1".into()),
                picture: Some(door_maze()),
                ..Detail::default()
            }),
        ),
        RuntimeError => (
            "crashed with a segmentation fault (SIGSEGV)",
            Some(Detail {
                stderr: excerpt("visiting (1,1)\nvisiting (2,1)\n"),
                explanation: Some("main.cpp:41: write past the end of a heap array".into()),
                crash: Some(Place {
                    file: "main.cpp".into(),
                    line: 41,
                }),
                ..Detail::default()
            }),
        ),
        TimeLimit => ("used more than 1 s of CPU time", None),
        _ => ("", None),
    };
    let mut message = Some(message.to_owned()).filter(|it| !it.is_empty());
    if case.hidden && !verdict.passed() {
        message = Some(SECRET.into());
        detail.get_or_insert_default().stderr = excerpt(SECRET);
    }
    let ran = !matches!(verdict, CompileError | Skipped);
    let cpu_ms = ran.then_some(if verdict == TimeLimit { 1004.0 } else { 3.1 });
    CaseResult {
        name: case.name.clone(),
        verdict,
        score: Points(f64::from(verdict.passed())),
        message,
        hint: None,
        cpu_ms,
        wall_ms: cpu_ms.map(|ms| ms + 1.0),
        memory_kib: ran.then_some(3320),
        detail: detail.map(Arc::new),
    }
}

pub fn student(id: &str, name: &str, cases: &[CaseInfo], verdicts: &[Verdict]) -> SubmissionReport {
    let results: Vec<_> = (cases.iter().zip(verdicts))
        .map(|(case, verdict)| result(case, *verdict))
        .collect();
    SubmissionReport {
        id: id.into(),
        name: name.into(),
        status: Status::Graded,
        score: Some(results.iter().map(|it| it.score).sum()),
        max_score: Points(cases.len() as f64),
        builds: vec![BuildReport {
            language: "cpp".into(),
            files: vec!["main.cpp".into()],
            command: Some("g++ -O2 main.cpp".into()),
            ..BuildReport::default()
        }],
        cases: results,
        rerun: ["autograde", "run", "main.cpp"].map(String::from).into(),
        sources: vec!["main.cpp".into()],
        source_folder: Some(".".into()),
        ..SubmissionReport::default()
    }
}

fn report(kind: ReportKind, cases: Vec<CaseInfo>, submissions: Vec<SubmissionReport>) -> Report {
    Report {
        schema: REPORT_SCHEMA,
        kind,
        title: "Homework 3: Maze".into(),
        protection: Protection::by(model::Tier::Landlock, Some(4)),
        filter: Vec::new(),
        shard: None,
        lms: (kind == ReportKind::Class).then_some(LmsId::new("moodle")),
        notes: Vec::new(),
        cases,
        submissions,
    }
}

pub fn run(verdicts: &[Verdict]) -> Report {
    let cases: Vec<_> = (1..=verdicts.len())
        .map(|number| case(&format!("maze/{number}")))
        .collect();
    let student = student("main", "main", &cases, verdicts);
    report(ReportKind::Run, cases, vec![student])
}

pub fn finding(message: &str) -> Finding {
    Finding {
        rule: "stl-containers".into(),
        file: Some("main.cpp".into()),
        line: Some(3),
        message: message.into(),
        penalty: Points::ZERO,
    }
}

fn mark(student: &mut SubmissionReport, manual: Option<f64>) {
    student.mark = Some(Mark {
        comments: Vec::new(),
        manual: vec![ManualMark {
            rubric: Vec::new(),
            name: "Report".into(),
            score: manual.map(Points),
            max_score: Points(15.0),
        }],
        grade: student
            .score
            .zip(manual)
            .map(|(score, it)| score + Points(it)),
        max_grade: student.max_score + Points(15.0),
        ..Mark::default()
    });
}

/// Everybody fails the hidden case. Ada and Bo share their sources and a wrong output.
pub fn class() -> Report {
    let cases: Vec<_> = ["maze/1", "maze/2", "secret/3"].map(case).into();
    let unscored = |id, name, status| SubmissionReport {
        status,
        score: None,
        builds: Vec::new(),
        ..student(id, name, &cases, &[])
    };
    let mut students = vec![
        student(
            "11",
            "Ada Example",
            &cases,
            &[Accepted, WrongAnswer, RuntimeError],
        ),
        student(
            "12",
            "Bo O'Sample_Jr",
            &cases,
            &[Accepted, WrongAnswer, TimeLimit],
        ),
        student("13", "王 小明", &cases, &[Accepted, Accepted, WrongAnswer]),
        student("14", "=1+1", &cases, &[CompileError; 3]),
        unscored("15", "Éva Review", Status::Review),
        unscored("16", "Max Missing", Status::Missing),
    ];
    for (student, manual) in
        students
            .iter_mut()
            .zip([Some(12.0), None, Some(2.5), Some(0.0), None, None])
    {
        mark(student, manual);
    }
    students[0].source_digest = Some("same".into());
    students[1].source_digest = Some("same".into());
    students[1]
        .findings
        .push(finding("std::stack is an STL container"));
    students[3].builds[0].errors = excerpt("main.cpp:7:2: error: expected ';'\n");
    students[3].builds[0].diagnostics = vec![Diagnostic {
        file: "main.cpp".into(),
        line: 7,
        message: "expected ';'".into(),
    }];
    students[4].review_reason = Some("the archive is encrypted".into());
    let mut class = report(ReportKind::Class, cases, students);
    class.notes.push("stray.txt belongs to nobody".into());
    class
}

/// Twenty cases, half of them hidden.
pub fn large_class(size: usize, verdict: impl Fn(usize, usize) -> Verdict) -> Report {
    let cases: Vec<_> = (0..20)
        .map(|case| format!("{}/{case:02}-corridor", ["door-maze", "secret"][case / 10]))
        .map(|name| case(&name))
        .collect();
    let students = (0..size).map(|number| {
        let verdicts: Vec<_> = (0..20).map(|case| verdict(number, case)).collect();
        let (id, name) = (4700 + number, format!("Student Number{number} Example"));
        let mut student = student(&id.to_string(), &name, &cases, &verdicts);
        mark(&mut student, Some(10.0));
        student
    });
    let students = students.collect();
    report(ReportKind::Class, cases, students)
}

/// [`AWKWARD`] in every text.
pub fn awkward(kind: ReportKind) -> Report {
    let text = || AWKWARD.to_owned();
    let mut cases = vec![case(AWKWARD)];
    cases[0].input = excerpt(AWKWARD);
    let mut student = student(AWKWARD, AWKWARD, &cases, &[WrongAnswer]);
    student.cases[0].message = Some(text());
    student.cases[0].hint = Some(text());
    student.cases[0].detail = Some(Arc::new(Detail {
        failure: None,
        slip: None,
        diff: Some(Diff {
            rows: vec![DiffRow {
                differs: true,
                // The ranges split a command, split a character, and overrun the line.
                expected: line(1, "##[error]王", &[(1, 2), (9, 10), (50, 60)]),
                actual: line(1, AWKWARD, &[(0, 1)]),
            }],
        }),
        output: excerpt(AWKWARD),
        output_digest: Some(text()),
        stderr: excerpt(AWKWARD),
        picture: Some(MazePicture {
            rows: vec![text(), String::new()],
            student_marks: vec![text()],
            faults: vec![(0, u32::MAX)],
            ..door_maze()
        }),
        dialogue: vec![DialogueLine {
            from_program: true,
            text: text(),
        }],
        explanation: Some(text()),
        trace: Vec::new(),
        activity: Some(text()),
        test_source: None,
        judge_message: Some(text()),
        crash: Some(Place {
            file: "main.cpp".into(),
            line: 1,
        }),
    }));
    student.findings = vec![Finding {
        rule: text(),
        file: Some(text()),
        ..finding(AWKWARD)
    }];
    student.builds = vec![BuildReport {
        language: text(),
        files: vec![text()],
        command: Some(text()),
        errors: excerpt(AWKWARD),
        diagnostics: Vec::new(),
    }];
    student.handed_in_outputs = vec![HandedInOutput {
        case: text(),
        file: Some(text()),
        verdict: WrongAnswer,
        score: Points::ZERO,
        max_score: Points(5.0),
        message: Some(text()),
    }];
    (student.notes, student.rerun) = (vec![text()], vec![text()]);
    mark(&mut student, None);
    let mark = student.mark.as_mut().unwrap();
    mark.decisions.push(text());
    mark.manual[0].rubric.push(RubricItem {
        text: text(),
        points: Points(-1.0),
    });
    for file in [text(), "main.cpp".to_owned()] {
        mark.comments.push(Comment {
            file: Some(file),
            line: Some(1),
            text: text(),
        });
    }
    let mut students = vec![student.clone()];
    if kind == ReportKind::Class {
        student.id.push('2');
        student.status = Status::Review;
        student.review_reason = Some(text());
        students.push(student);
    }
    Report {
        title: text(),
        notes: vec![text()],
        filter: vec![text()],
        ..report(kind, cases, students)
    }
}
