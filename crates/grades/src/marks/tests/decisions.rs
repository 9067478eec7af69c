use super::*;

#[test]
fn a_set_score_settles_a_review_and_shows() {
    let course = Course::new("");
    course.write(
        "decisions.toml",
        utf16("['bob  SAMPLE']\r\nscore = 9\r\nreason = 'ran by hand'\r\n[99]\r\nmain = 'a.c'"),
    );
    let report = course.marked(ada_and_bob());
    let bob = &report.submissions[1];
    assert_eq!(
        (bob.status, bob.score, &bob.review_reason),
        (Status::Graded, Some(Points(9.0)), &None)
    );
    assert_eq!(
        bob.mark.as_ref().unwrap().decisions,
        ["the automatic score is set to 9: ran by hand"]
    );
    assert_eq!(grades(&report), [Some(12.5), Some(9.0)]);
    assert_says(&report.notes[0], "fit no student, and have no effect: 99");
}

#[test]
fn a_set_grade_needs_no_manual_marks() {
    let course = Course::new("[[manual]]\nname = 'Report'\npoints = 85");
    course.write(
        "decisions.toml",
        "[11]\ngrade = 0\nreason = 'copied'\n[12]\nscore = 9\nreason = 'x'",
    );
    assert_eq!(grades(&course.marked(ada_and_bob())), [Some(0.0), None]);
}

#[test]
fn a_filtered_run_gives_no_grade() {
    let mut report = ada_and_bob();
    report.filter.push("sample/*".to_owned());
    assert_eq!(grades(&Course::new("").marked(report)), [None, None]);
}

#[test]
fn main_and_folder_are_found_by_any_name() {
    let course = Course::new("");
    let root = course.folder.path().canonicalize().unwrap();
    fs::create_dir_all(root.join("corrected/ada")).unwrap();
    course.write(
        "decisions.toml",
        "[aexample]\nmain = '.\\src\\a.c'\nfolder = 'corrected\\ada'",
    );
    let decisions = Decisions::load(&root).unwrap();
    let decision = decisions
        .for_student("11", "Ada", &["AExample".to_owned()])
        .unwrap();
    assert_eq!(decision.main.as_deref(), Some("src/a.c"));
    assert_eq!(decisions.folders(), [root.join("corrected/ada")]);
    assert!(decisions.for_student("11", "Ada", &[]).is_none());
}

#[test]
fn namesakes_are_told_apart_by_id() {
    let course = Course::new("");
    let namesakes = || class("folder", &[("Ada", "Ada", None), ("Ada (2)", "Ada", None)]);
    course.write("decisions.toml", "[Ada]\nscore = 1\nreason = 'x'");
    assert_says(
        &course.error(namesakes()),
        r#"write ["id:Ada"] or ["id:Ada (2)"]"#,
    );
    course.write("decisions.toml", "['id:Ada']\nscore = 1\nreason = 'x'");
    assert_eq!(grades(&course.marked(namesakes())), [Some(1.0), None]);
}

#[test]
fn faults_are_named() {
    let course = Course::new("");
    for (text, message) in [
        (
            "\n[11]\nscore = 3",
            "line 2, [\"11\"]: a score or grade needs its reason",
        ),
        ("[11]\nscore = 16\nreason = 'x'", "above its maximum of 15"),
        ("[11]\nscore = nan\nreason = 'x'", "line 2"),
        ("[11]\nmian = 'a.c'", "unknown field `mian`"),
        ("score = 3", "headed by a student"),
        ("[11]\nfolder = 'absent'", "is not a folder"),
        ("[11]\nfolder = '.'", "holds the assignment itself"),
        ("[11]\nextension = 'soon'", "like \"2 days\""),
        ("[11]\nextension = -1", "like \"2 days\""),
        ("[11]\nextension = 1\ndays_late = 1", "keep one"),
        ("[11]\n['Ada Example']", "join their tables"),
        ("[ada]\n[ADA]", "the same student"),
        ("[11]\naccept = 'deneid'", "not-installed, build, denied"),
        (
            "[11]\nmain = 'a'\n[11]\nmain = 'b'",
            "line 3, [\"11\"]: [\"11\"] is the same student",
        ),
        (
            "[11]\nmain = 'a'\n['id:11']\nmain = 'b'",
            "join their tables",
        ),
        ("[11]\n[11]\naccept = 'rule'\n[12", "line 4"),
    ] {
        course.write("decisions.toml", text);
        assert_says(&course.error(ada_and_bob()), message);
    }
}
