//! The files in the reports folder.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;

use model::Verdict::*;
use model::{Report, ReportKind, ShardStamp};

use super::sample::{self, SECRET};
use super::{is_installed, python, read, rendered, summary, written};
use crate::report::*;

#[test]
fn only_the_announced_files_are_written() {
    for report in [sample::run(&[Accepted]), sample::class()] {
        let dir = written(&report);
        let entries = fs::read_dir(&dir).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let names: HashSet<String> = names.filter(|name| !name.starts_with('.')).collect();
        let announced = file_names(report.kind)
            .into_iter()
            .map(|name| name.to_string());
        let is_for_other_lms = |name: &String| {
            ["canvas-", "brightspace-"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        assert_eq!(
            names,
            announced.filter(|it| !is_for_other_lms(it)).collect()
        );
    }
}

#[test]
fn json_reads_back_and_another_schema_is_named() {
    for report in [sample::class(), sample::awkward(ReportKind::Run)] {
        let dir = written(&report);
        assert_eq!(read_json(&dir.path().join("report.json")).unwrap(), report);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, cause) in [
        (r#"{"schema":2}"#, "has schema 2"),
        (r#"{"schema":1,"#, "not a whole report"),
    ] {
        fs::write(&file, text).unwrap();
        assert!(
            read_json(file.path())
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn grades_keep_names_as_text_and_invent_no_zero() {
    let expected = "\u{feff}\
id,name,status,grade,max_grade,score,max_score,manual: Report,days_late,late_penalty,rules_broken,note,case: maze/1,case: maze/2,case: secret/3
11,Ada Example,graded,13,18,1,3,12,,,,,AC,WA,RE
12,Bo O'Sample_Jr,graded,,18,1,3,,,,stl-containers,a manual mark is blank,AC,WA,TLE
13,王 小明,graded,4.5,18,2,3,2.5,,,,,AC,AC,WA
14,'=1+1,graded,0,18,0,3,0,,,,,CE,CE,CE
15,Éva Review,review,,18,,3,,,,,the archive is encrypted,,,
16,Max Missing,missing,,18,,3,,,,,,,,
";
    assert_eq!(read(&written(&sample::class()), "grades.csv"), expected);
}

#[test]
fn a_feedback_page_holds_nothing_hidden_and_nobody_else() {
    let report = sample::class();
    let dir = written(&report);
    for (student, stem) in report.submissions.iter().zip(student_stems(&report)) {
        let page = read(&dir, &format!("feedback/{stem}.html"));
        for other in &report.submissions {
            assert_eq!(page.contains(&other.name), other.id == student.id);
        }
        for withheld in [
            SECRET,
            "stray.txt",
            "dentical",
            "not for students",
            "<script",
        ] {
            assert!(!page.contains(withheld), "{withheld} in {stem}");
        }
    }
    let staff = read(&dir, "staff/Ada-Example-11.html");
    assert!(staff.contains(SECRET) && staff.contains("not for students"));
    let review = read(&dir, "feedback/Éva-Review-15.html");
    assert!(review.contains("No score yet") && !review.contains(" / 3"));
}

#[test]
fn no_format_of_a_redacted_run_holds_a_hidden_case() {
    let everything = |report: &Report| {
        let dir = written(report);
        let files = file_names(ReportKind::Run).into_iter();
        let mut texts: Vec<String> = files.map(|name| read(&dir, name)).collect();
        texts.extend([write_gradescope, write_github_summary].map(|it| rendered(it, report)));
        texts.push(summary(report));
        texts
    };
    let mut report = sample::class();
    report.kind = ReportKind::Run;
    report.submissions.truncate(1);
    assert!(everything(&report).iter().all(|it| it.contains(SECRET)));
    for text in everything(&report.redact()) {
        assert!(
            text.contains("secret/3") && !text.contains(SECRET),
            "{text}"
        );
    }
}

#[test]
fn moodles_zip_has_a_page_for_each_who_handed_in() {
    if !is_installed("python3") {
        return;
    }
    let mut report = sample::class();
    report.submissions[3].id = "Default group".into();
    assert!(summary(&report).contains("leaves out =1+1 (Default group)"));
    let script = "
import zipfile
archive = zipfile.ZipFile('moodle-feedback.zip')
assert archive.testzip() is None
names = archive.namelist()
assert archive.read(names[0]) == open('feedback/Ada-Example-11.html', 'rb').read()
print(*names, sep='\\n')";
    let expected = "\
Ada Example_11_assignsubmission_file_/feedback.html
Bo O Sample Jr_12_assignsubmission_file_/feedback.html
王 小明_13_assignsubmission_file_/feedback.html
Éva Review_15_assignsubmission_file_/feedback.html
";
    assert_eq!(python(&written(&report), script), expected);
}

#[test]
fn part_of_the_work_gives_nothing_to_upload() {
    let (mut filtered, mut shard) = (sample::class(), sample::class());
    filtered.filter.push("maze/*".into());
    shard.shard = Some(ShardStamp {
        index: 1,
        count: 2,
        work_digest: String::new(),
    });
    for report in [&filtered, &shard] {
        assert!(!written(report).path().join("moodle-feedback.zip").exists());
    }
    assert!(read(&written(&filtered), "grades.csv").contains("11,Ada Example,graded,,18,"));
    assert!(summary(&filtered).contains("not a whole grade"));
}

#[test]
fn junit_parses_and_its_counts_agree() {
    if !is_installed("python3") {
        return;
    }
    let script = "
import xml.etree.ElementTree as tree
root = tree.parse('junit.xml').getroot()
names = [(test.get('classname'), test.get('name')) for test in root.iter('testcase')]
assert len(set(names)) == len(names)
for suite in root:
    counts = [len(list(suite.iter(tag))) for tag in ['testcase', 'failure', 'error', 'skipped']]
    assert counts == [int(suite.get(key)) for key in ['tests', 'failures', 'errors', 'skipped']]
    print(*counts, suite.get('time'))
print(*[failure.text for failure in root.iter('failure')])";
    let parsed = |report| python(&written(&report), script);
    let run = parsed(sample::run(&[Accepted, TimeLimit, JudgeError, Skipped]));
    assert!(run.starts_with("4 1 1 1 1.013\n"), "{run}");
    assert!(parsed(sample::class()).contains("1 0 1 0 0.000\n1 0 0 1 0.000\n"));
    for kind in [ReportKind::Run, ReportKind::Class] {
        assert!(parsed(sample::awkward(kind)).contains(r#"\x00 ]]> "'></pre><script>"#));
    }
}

#[test]
fn stems_are_safe_and_unique() {
    let mut report = sample::class();
    let long = "長".repeat(200);
    let ids = [
        "a b",
        "A/B",
        "a-b-2",
        "../..",
        "",
        "NUL",
        &long,
        &format!("{long}2"),
    ];
    report.submissions = ids.map(|id| sample::student(id, id, &[], &[])).into();
    let stems = student_stems(&report);
    let expected = [
        "a-b",
        "A-B-2",
        "a-b-2-2",
        "student",
        "student-2",
        "student-NUL",
    ];
    assert_eq!(stems[..6], expected);
    assert!(stems[6] != stems[7] && stems[7].len() < 80);
}

#[test]
fn a_run_does_not_replace_a_classs_grades() {
    let dir = written(&sample::class());
    let folder = OutputFolder::begin(dir.path()).unwrap();
    let error = write_run(
        &sample::run(&[Accepted]).redact(),
        &Default::default(),
        &folder,
    )
    .unwrap_err();
    assert!(error.to_string().contains("holds a class's grades"));
    assert_eq!(folder_for_run(dir.path()), dir.path().join("run"));
    let dir = written(&sample::run(&[Accepted]));
    assert_eq!(folder_for_run(dir.path()), dir.path());
}

#[test]
fn the_rerun_command_selects_just_its_case() {
    let mut report = sample::run(&[WrongAnswer]);
    report.cases[0].name = "-it's [1]*".into();
    let page = read(&written(&report), "report.html");
    assert!(page.contains(r"autograde run main.cpp '--filter=-it'\''s [[]1[]][*]'"));
}

#[test]
fn the_page_of_a_thousand_students_stays_under_five_megabytes() {
    // The worst case: long names, every case failed, thousands of groups, large pictures.
    let mut report = sample::large_class(1000, |_, _| WrongAnswer);
    let mut random = fastrand::Rng::with_seed(1);
    let mut picture = sample::door_maze();
    picture.rows = (0..40)
        .map(|_| (0..40).map(|_| random.digit(16)).collect())
        .collect();
    for (number, student) in report.submissions.iter_mut().enumerate() {
        student.name = format!("María de los Ángeles {} Fernández-Ejemplo", student.name);
        student.source_digest = Some((number / 2).to_string());
        for result in &mut student.cases {
            let detail = Arc::make_mut(result.detail.as_mut().unwrap());
            detail.output_digest = Some((number / 20).to_string());
            detail.picture = (number < 20).then(|| picture.clone());
        }
    }
    let mut page = Vec::new();
    let view = ReportView::new(&report);
    let stems = student_stems(&report);
    let pages = StudentPages::new(&view, &stems, "reports".as_ref());
    html::write_class(&view, &pages, None, &mut page).unwrap();
    assert!(page.len() < 5_000_000, "{}", page.len());
}
