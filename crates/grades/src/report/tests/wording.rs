//! What a student's page says of marks, figures and source.

use model::Verdict::*;
use model::*;

use super::{read, sample, summary, written};
use crate::report::{Sources, html};

#[test]
fn comments_and_rubric_items_reach_the_page_and_the_text() {
    let mut class = sample::class();
    let mark = class.submissions[2].mark.as_mut().unwrap();
    mark.manual[0].rubric = vec![RubricItem {
        text: "No figures".into(),
        points: Points(-2.5),
    }];
    let comment = |file: Option<&str>, line, text: &str| Comment {
        file: file.map(String::from),
        line,
        text: text.into(),
    };
    mark.comments = vec![
        comment(None, None, "Well done"),
        comment(Some("main.cpp"), Some(5), "Name this"),
        comment(Some("gone.cpp"), Some(1), "Not lost"),
    ];
    let dir = written(&class);
    let page = read(&dir, "feedback/王-小明-13.html");
    let order = [
        "Well done",
        "Not lost",
        "#source-1-5",
        ">Report<",
        "No figures",
        "−2.5",
        "line5",
        "Name this",
        "line6",
    ];
    assert!(order.map(|it| page.find(it).expect(it)).is_sorted());
    let text = "  Report: 2.5 / 15\n    −2.5 No figures\n  Comment: Well done\n  Comment on main.cpp:5: Name this\n";
    assert!(read(&dir, "report.txt").contains(text));
    assert!(!read(&dir, "feedback/Ada-Example-11.html").contains("Well done"));
}

#[test]
fn no_figure_is_a_meaningless_zero() {
    let mut report = sample::run(&[WrongAnswer]);
    report.cases[0].max_score = Points::ZERO;
    let student = &mut report.submissions[0];
    (student.max_score, student.cases[0].memory_kib) = (Points::ZERO, Some(0));
    student.findings.push(sample::finding("no"));
    let dir = written(&report);
    let all = read(&dir, "report.html") + &read(&dir, "report.txt") + &summary(&report);
    for words in ["0 / 0", "0 B", "No score yet"] {
        assert!(!all.contains(words), "{words}");
    }
    assert!(all.contains("minimal; the limit is 32 MB") && all.contains("worth no points"));
}

#[test]
fn a_long_file_shows_only_its_marked_lines_and_none_of_a_hidden_case() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("main.cpp"), sample::source().repeat(100)).unwrap();
    let mut report = sample::run(&[RuntimeError]);
    report.submissions[0].findings.push(sample::finding("no"));
    report.cases[0].hidden = true;
    let sources = Sources::read(Some(dir.path()), &report.submissions[0]);
    let lines = |report: StudentReport| {
        let mut page = Vec::new();
        html::write_run(&report, &sources, &mut page).unwrap();
        String::from_utf8(page)
            .unwrap()
            .matches("id=\"source-1-")
            .count()
    };
    assert_eq!(
        [lines(report.clone().disclose()), lines(report.redact())],
        [10, 5]
    );
}

#[test]
fn no_file_outside_the_students_folder_is_shown() {
    let dir = tempfile::tempdir().unwrap();
    let (own, other) = (dir.path().join("own"), dir.path().join("other.c"));
    std::fs::create_dir(&own).unwrap();
    std::fs::write(&other, "int x;").unwrap();
    let sources = vec!["../other.c".to_owned(), other.display().to_string()];
    let student = SubmissionReport {
        sources,
        ..SubmissionReport::default()
    };
    assert_eq!(Sources::read(Some(&own), &student).texts, []);
}
